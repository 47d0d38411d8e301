//! Standard output, buffered by line on a terminal and otherwise by block. Each VM has its own buffer.

use std::io::{self, IsTerminal, Write};

use crate::vm::vm;

const BLOCK_SIZE: usize = 8192;

/// Writes to standard output. Call [`flush_stdout`] before the VM ends.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    vm().stdout.borrow_mut().extend_from_slice(bytes);
    let is_full = vm().stdout.borrow().len() >= BLOCK_SIZE;
    let is_terminal = *vm().stdout_is_terminal.get_or_init(|| io::stdout().is_terminal());
    if is_full || is_terminal && bytes.contains(&b'\n') { flush_stdout() } else { Ok(()) }
}

/// Writes out what is buffered. What cannot be written is dropped, so a closed pipe is reported once.
pub fn flush_stdout() -> io::Result<()> {
    let (mut pending, mut stdout) = (vm().stdout.borrow_mut(), io::stdout().lock());
    let written = stdout.write_all(&pending).and_then(|()| stdout.flush());
    pending.clear();
    written
}
