//! The module `_editor`: reading a line from the terminal, with editing. `lib/_line_editing.py` keeps the history and
//! finds the completions.

use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::handle::{Handle, new_handle, with_state};
use minipy_core::protocol::calls::call0;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, bare_error};
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, boolean, empty_tuple, new_str, pair, text_of};
use minipy_core::threads::current_thread;
use minipy_core::{error, function};
use rustyline::completion::{Completer, Pair};
use rustyline::config::{BellStyle, Configurer};
use rustyline::error::ReadlineError;
use rustyline::history::{History, MemHistory};
use rustyline::{CompletionType, Config, Context, EditMode, Editor, Helper};
use tracewright::{Gc, Mut, Object, Str, Value, new, thread};

use crate::key_bindings::{command_named, key_named};
use crate::standard::take_open_line;

/// The editor's way back to Python.
struct Callbacks;

type LineEditor = Editor<Callbacks, MemHistory>;

/// There is one editor, as the crate keeps its handlers of signals in statics.
#[derive(Object)]
struct Editing {
    editor: Mut<Option<Gc<Handle>>>,
    /// Gives the new text before the cursor, and then any words to list.
    complete: Mut<Value>,
    /// The texts before and after the cursor.
    line: Mut<Value>,
}

fn editing() -> Gc<Editing> {
    module_state(|| new!(Editing { editor: None, complete: NONE, line: pair(new_str(""), new_str("")) }))
}

fn note_line(line: &str, cursor: usize) {
    let (before, after) = line.split_at(cursor);
    editing().line.set(pair(new_str(before), new_str(after)));
}

impl Completer for Callbacks {
    type Candidate = Pair;

    /// The editor puts in what its candidates have in common, and lists them if there are several.
    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let mut texts: Vec<String> = thread::with_lock(|| {
            note_line(line, cursor);
            let texts = call0(editing().complete.get()).and_then(to_tuple);
            texts.unwrap_or(empty_tuple()).iter().filter_map(Value::downcast).map(text_of).collect()
        });
        let replacement = texts.first().cloned().unwrap_or_default();
        if texts.len() > 1 {
            texts.remove(0);
        }
        Ok((0, texts.into_iter().map(|display| Pair { display, replacement: replacement.clone() }).collect()))
    }
}

impl rustyline::hint::Hinter for Callbacks {
    type Hint = String;

    /// It is asked after each change.
    fn hint(&self, line: &str, cursor: usize, _: &Context) -> Option<String> {
        thread::with_lock(|| note_line(line, cursor));
        None
    }
}

impl Helper for Callbacks {}

impl rustyline::highlight::Highlighter for Callbacks {}

impl rustyline::validate::Validator for Callbacks {}

fn failure(error: ReadlineError) -> Gc<Exception> {
    match error {
        ReadlineError::Eof => bare_error(Exc::EOFError),
        ReadlineError::Io(error) => os_error(&error),
        other => error!(OSError, "{other}"),
    }
}

fn new_editor() -> rustyline::Result<LineEditor> {
    let config = Config::builder().max_history_size(usize::MAX)?.history_ignore_dups(false)?;
    let config = config.completion_type(CompletionType::List).completion_show_all_if_ambiguous(true).build();
    let history = MemHistory::with_config(&config);
    let mut editor = LineEditor::with_history(config, history)?;
    editor.enable_synchronized_output(false);
    editor.set_helper(Some(Callbacks));
    Ok(editor)
}

fn with_editor<T>(action: impl FnOnce(&mut LineEditor) -> PyResult<T>) -> PyResult<T> {
    let editor = match editing().editor.get() {
        Some(editor) => editor,
        None => new_handle(new_editor().map_err(failure)?, 0),
    };
    editing().editor.set(Some(editor));
    with_state(editor, action)
}

fn configure(is_vi: bool, has_bell: bool, brackets_pastes: bool, most_listed: i64) -> PyResult<()> {
    with_editor(|editor| {
        editor.set_edit_mode(if is_vi { EditMode::Vi } else { EditMode::Emacs });
        editor.set_bell_style(if has_bell { BellStyle::Audible } else { BellStyle::None });
        editor.enable_bracketed_paste(brackets_pastes);
        editor.set_completion_prompt_limit(most_listed.try_into().unwrap_or(usize::MAX));
        Ok(())
    })
}

/// Binds a key to a command, or if there is none to a text. Gives whether both are known.
fn bind(key: Gc<Str>, command: Gc<Str>, text: Gc<Str>) -> PyResult<bool> {
    let Some((key, command)) = key_named(&text_of(key)).zip(command_named(&text_of(command), text_of(text)))
    else {
        return Ok(false);
    };
    with_editor(|editor| Ok(editor.bind_sequence(key, command))).and(Ok(true))
}

/// Adds to the lines that the arrow keys go through, or replaces them.
fn remember(lines: Value, replaces: bool) -> PyResult<()> {
    let lines = to_tuple(lines)?;
    with_editor(|editor| {
        if replaces {
            editor.clear_history().map_err(failure)?;
        }
        lines.iter().try_for_each(|line| {
            editor.history_mut().add_owned(text_of(from_argument(line)?)).map(drop).map_err(failure)
        })
    })
}

/// Gives the line, or else whether it was Ctrl-C or `SIGINT` that broke off the editing.
fn read_line(prompt: Gc<Str>, before: Gc<Str>, after: Gc<Str>, complete: Value) -> PyResult {
    with_editor(|editor| {
        editing().complete.set(complete);
        let (prompt, before, after) = (text_of(prompt), text_of(before), text_of(after));
        let mut edit = || editor.readline_with_initial(&prompt, (&before, &after));
        // The editor would go on waiting after a signal, whose handler must run.
        let outcome = match current_thread().is_main() {
            true => thread::blocking(|| minipy_sys::relaying_signals(edit)),
            false => (thread::blocking(&mut edit), false),
        };
        match outcome {
            (Ok(line), _) => Ok(new_str(&line)),
            (Err(ReadlineError::Interrupted), was_relayed) => Ok(boolean(!was_relayed)),
            // A byte that is not UTF-8 is dropped.
            (Err(ReadlineError::Io(error)), _) if error.kind() == std::io::ErrorKind::InvalidData => {
                Ok(boolean(false))
            }
            (Err(error), _) => Err(failure(error)),
        }
    })
}

pub(crate) const EDITOR: ModuleDef = ModuleDef {
    name: "_editor",
    members: &[
        function!("configure(is_vi, has_bell, brackets_pastes, most_listed, /)", configure),
        function!("bind(key, command, text, /)", bind),
        function!("remember(lines, replaces, /)", remember),
        function!("read_line(prompt, before, after, complete, /)", read_line),
        function!("line()", || editing().line.get()),
        function!("take_open_line()", take_open_line),
    ],
};
