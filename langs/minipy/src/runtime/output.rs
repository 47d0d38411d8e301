//! Standard output, buffered as CPython's is: by line on a terminal, and otherwise by block.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};

use crate::modules::Stream;
use crate::prelude::*;

const BLOCK_SIZE: usize = 8192;

struct Output {
    pending: Vec<u8>,
    by_line: bool,
}

thread_local! {
    static OUTPUT: RefCell<Output> =
        RefCell::new(Output { pending: Vec::new(), by_line: io::stdout().is_terminal() });
}

pub(crate) fn write_stdout(bytes: &[u8]) -> PyResult<()> {
    let is_due = OUTPUT.with_borrow_mut(|output| {
        output.pending.extend_from_slice(bytes);
        output.pending.len() >= BLOCK_SIZE || output.by_line && bytes.contains(&b'\n')
    });
    if is_due { flush_stdout() } else { Ok(()) }
}

/// What cannot be written is dropped, so that a closed pipe is reported once.
pub(crate) fn flush_stdout() -> PyResult<()> {
    let written = OUTPUT.with_borrow_mut(|output| {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(&output.pending).and_then(|()| stdout.flush());
        output.pending.clear();
        written
    });
    written.map_err(|error| os_error(&error))
}

pub(crate) fn write_stderr(bytes: &[u8]) -> PyResult<()> {
    io::stderr().write_all(bytes).map_err(|error| os_error(&error))
}

/// The object whose `write` method `print(file=file)` calls, or `None` for the real standard output.
pub(crate) fn print_target(file: Option<Value>) -> PyResult<Option<Value>> {
    let target = file.filter(|&file| file != NONE).or_else(|| present(vm().sys.get(intern("stdout"))));
    let target = target.ok_or_else(|| error!(RuntimeError, "lost sys.stdout"))?;
    Ok(Some(target).filter(|target| !target.downcast::<Stream>().is_some_and(|stream| stream.is_stdout())))
}
