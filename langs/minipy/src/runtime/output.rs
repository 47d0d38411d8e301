//! Standard output and standard error.

use std::io::{self, Write};

use crate::modules::Stream;
use crate::prelude::*;

pub(crate) fn write_stdout(bytes: &[u8]) -> PyResult<()> {
    support::write_stdout(bytes).map_err(|error| os_error(&error))
}

pub(crate) fn flush_stdout() -> PyResult<()> {
    support::flush_stdout().map_err(|error| os_error(&error))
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
