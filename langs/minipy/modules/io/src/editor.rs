//! The module `_editor`: reading a line from the terminal, with editing, history and completion.

use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::handle::{Handle, new_handle, with_state};
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, bare_error};
use minipy_core::runtime::settings::to_os_string;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{empty_tuple, new_str, text_of};
use minipy_core::{error, function};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use tracewright::{Gc, Mut, Object, Str, Value, new, thread};

use crate::standard::finish_line;

const HISTORY_LINES: usize = 1000;

/// It asks the function in [`Prompt`].
struct Completions;

#[derive(Object)]
struct Prompt {
    /// A function from the text before the cursor to the word that it ends in, and that word's completions.
    complete: Mut<Value>,
}

fn prompt() -> Gc<Prompt> {
    module_state(|| new!(Prompt { complete: Value::EMPTY }))
}

type LineEditor = Editor<Completions, FileHistory>;

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let words: Vec<String> = thread::with_lock(|| {
            let words = call1(prompt().complete.get(), new_str(&line[..cursor])).and_then(to_tuple);
            words.unwrap_or(empty_tuple()).iter().filter_map(Value::downcast).map(text_of).collect()
        });
        let mut words = words.into_iter();
        let before = words.next().and_then(|word| line[..cursor].strip_suffix(&word));
        Ok((before.map_or(cursor, str::len), words.collect()))
    }
}

impl Helper for Completions {}

impl rustyline::highlight::Highlighter for Completions {}

impl rustyline::validate::Validator for Completions {}

impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}

fn failure(error: ReadlineError) -> Gc<Exception> {
    match error {
        ReadlineError::Eof => bare_error(Exc::EOFError),
        ReadlineError::Interrupted => bare_error(Exc::KeyboardInterrupt),
        ReadlineError::Io(error) => os_error(&error),
        other => error!(OSError, "{other}"),
    }
}

/// `history` is a file's name, or None.
fn open(complete: Value, history: Value) -> PyResult<Gc<Handle>> {
    let config = Config::builder().max_history_size(HISTORY_LINES).map_err(failure)?;
    let config = config.completion_type(CompletionType::List).auto_add_history(true).build();
    let mut editor = LineEditor::with_config(config).map_err(failure)?;
    prompt().complete.set(complete);
    editor.set_helper(Some(Completions));
    // History is a convenience: a file that is missing or cannot be written is no reason to stop.
    if let Some(file) = history.downcast() {
        _ = editor.load_history(&to_os_string(file));
    }
    Ok(new_handle(editor, 0))
}

fn read_line(editor: Gc<Handle>, prompt: Gc<Str>, initial: Gc<Str>, history: Value) -> PyResult<String> {
    finish_line()?;
    with_state(editor, |editor: &mut LineEditor| {
        let (prompt, initial) = (text_of(prompt), text_of(initial));
        let line =
            thread::blocking(|| editor.readline_with_initial(&prompt, (&initial, ""))).map_err(failure)?;
        if let Some(file) = history.downcast() {
            _ = editor.append_history(&to_os_string(file));
        }
        Ok(line)
    })
}

pub(crate) const EDITOR: ModuleDef = ModuleDef {
    name: "_editor",
    members: &[
        function!("open(complete, history, /)", open),
        function!("read_line(editor, prompt, initial, history, /)", read_line),
    ],
};
