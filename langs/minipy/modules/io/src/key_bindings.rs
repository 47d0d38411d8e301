//! The line editor's keys and commands, by the names that an `inputrc` file has for them.

use rustyline::{Anchor, At, Cmd, Event, KeyCode, KeyEvent, Modifiers, Movement, Word};

const ESCAPE: char = '\x1b';

/// What follows `ESC [` or `ESC O`.
fn special_key(code: &str) -> Option<KeyEvent> {
    let (code, modifiers) = match code.split_once(';') {
        Some(("1", rest)) if let Some(code) = rest.strip_prefix('5') => (code, Modifiers::CTRL),
        Some(("1", rest)) if let Some(code) = rest.strip_prefix('3') => (code, Modifiers::ALT),
        _ => (code, Modifiers::NONE),
    };
    let key = match code {
        "A" => KeyCode::Up,
        "B" => KeyCode::Down,
        "C" => KeyCode::Right,
        "D" => KeyCode::Left,
        "H" | "1~" => KeyCode::Home,
        "F" | "4~" => KeyCode::End,
        "Z" => KeyCode::BackTab,
        "2~" => KeyCode::Insert,
        "3~" => KeyCode::Delete,
        "5~" => KeyCode::PageUp,
        "6~" => KeyCode::PageDown,
        "P" | "Q" | "R" | "S" => KeyCode::F(code.as_bytes()[0] - b'O'),
        _ => return None,
    };
    Some(KeyEvent(key, modifiers))
}

/// The key that sends these characters.
pub(crate) fn key_named(sent: &str) -> Option<Event> {
    let plain = |character| KeyEvent::new(character, Modifiers::NONE);
    Some(match *sent.chars().collect::<Vec<_>>() {
        [only] => plain(only).into(),
        [ESCAPE, key] => KeyEvent::alt(key).into(),
        [ESCAPE, '[' | 'O', ..] => special_key(&sent[2..])?.into(),
        [prefix @ '\x18', key] => Event::KeySeq(vec![plain(prefix), plain(key)]),
        _ => return None,
    })
}

/// The command with no name inserts the text.
pub(crate) fn command_named(name: &str, text: String) -> Option<Cmd> {
    let (word_before, word_after) =
        (Movement::BackwardWord(1, Word::Emacs), Movement::ForwardWord(1, At::AfterEnd, Word::Emacs));
    Some(match name {
        "" => Cmd::Insert(1, text),
        "abort" => Cmd::Abort,
        "accept-line" => Cmd::AcceptLine,
        "backward-char" => Cmd::Move(Movement::BackwardChar(1)),
        "backward-delete-char" => Cmd::Kill(Movement::BackwardChar(1)),
        "backward-kill-line" | "unix-line-discard" => Cmd::Kill(Movement::BeginningOfLine),
        "backward-kill-word" => Cmd::Kill(word_before),
        "backward-word" => Cmd::Move(word_before),
        "beginning-of-history" => Cmd::BeginningOfHistory,
        "beginning-of-line" => Cmd::Move(Movement::BeginningOfLine),
        "capitalize-word" => Cmd::CapitalizeWord,
        "clear-screen" => Cmd::ClearScreen,
        "complete" | "menu-complete" => Cmd::Complete,
        "delete-char" => Cmd::Kill(Movement::ForwardChar(1)),
        "downcase-word" => Cmd::DowncaseWord,
        "end-of-history" => Cmd::EndOfHistory,
        "end-of-line" => Cmd::Move(Movement::EndOfLine),
        "forward-char" => Cmd::Move(Movement::ForwardChar(1)),
        "forward-word" => Cmd::Move(word_after),
        "history-search-backward" => Cmd::HistorySearchBackward,
        "history-search-forward" => Cmd::HistorySearchForward,
        "kill-line" => Cmd::Kill(Movement::EndOfLine),
        "kill-whole-line" => Cmd::Kill(Movement::WholeLine),
        "kill-word" => Cmd::Kill(word_after),
        "next-history" => Cmd::NextHistory,
        "previous-history" => Cmd::PreviousHistory,
        "quoted-insert" => Cmd::QuotedInsert,
        "redraw-current-line" => Cmd::Repaint,
        "reverse-search-history" => Cmd::ReverseSearchHistory,
        "tab-insert" => Cmd::Insert(1, "\t".into()),
        "transpose-chars" => Cmd::TransposeChars,
        "transpose-words" => Cmd::TransposeWords(1),
        "undo" => Cmd::Undo(1),
        "unix-word-rubout" => Cmd::Kill(Movement::BackwardWord(1, Word::Big)),
        "upcase-word" => Cmd::UpcaseWord,
        "yank" => Cmd::Yank(1, Anchor::Before),
        "yank-pop" => Cmd::YankPop,
        _ => return None,
    })
}
