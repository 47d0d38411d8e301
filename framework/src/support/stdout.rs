//! Standard output, buffered by line on a terminal and otherwise by block. Each thread has its own buffer.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};

const BLOCK_SIZE: usize = 8192;

thread_local! {
    static PENDING: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static IS_TERMINAL: bool = io::stdout().is_terminal();
}

/// Writes to standard output. Call [`flush_stdout`] before the VM ends.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let is_full = PENDING.with_borrow_mut(|pending| {
        pending.extend_from_slice(bytes);
        pending.len() >= BLOCK_SIZE
    });
    if is_full || IS_TERMINAL.with(|&is| is) && bytes.contains(&b'\n') { flush_stdout() } else { Ok(()) }
}

/// Writes out what is buffered. What cannot be written is dropped, so a closed pipe is reported once.
pub fn flush_stdout() -> io::Result<()> {
    PENDING.with_borrow_mut(|pending| {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(pending).and_then(|()| stdout.flush());
        pending.clear();
        written
    })
}
