//! The operating system's side of files: calls that Ctrl-C can end, standard output's buffer, and the closing of
//! files that a program has dropped.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, LineWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use tracewright::heap::{self, Effort, Resource, Resources};
use tracewright::{Value, take_interrupt};

use crate::builtins::close_handle;
use crate::vm::vm;

/// The kinds of resource. Nothing but its descriptor shows that an ordinary file is open. With any other, such as a
/// named pipe, there may be a process that waits for it to close.
const ORDINARY: u8 = 0;
const SHARED: u8 = 1;

/// How long a read waits before it suspects a dropped file.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// Standard input and output.
pub struct Standard {
    input: RefCell<BufReader<Interruptible<io::Stdin>>>,
    output: RefCell<Box<dyn Write>>,
}

impl Standard {
    pub fn new() -> Standard {
        let output: Box<dyn Write> = match Interruptible(io::stdout()) {
            stdout if stdout.0.is_terminal() => Box::new(LineWriter::new(stdout)),
            stdout => Box::new(BufWriter::new(stdout)),
        };
        Standard {
            input: RefCell::new(BufReader::new(Interruptible(io::stdin()))),
            output: RefCell::new(output),
        }
    }
}

/// An unbuffered descriptor. Rust's own streams carry on after a signal, but this one gives up after Ctrl-C.
pub struct Interruptible<T>(pub T);

/// Repeats a system call that a signal has broken off, unless Ctrl-C has come.
fn unless_interrupted<T>(mut call: impl FnMut() -> Result<T, Errno>) -> io::Result<T> {
    Ok(retry_on_intr(|| if take_interrupt() { Err(Errno::CANCELED) } else { call() })?)
}

/// Whether it was Ctrl-C that ended a call.
pub fn is_interrupt(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::CANCELED)
}

impl<T: AsFd> Read for Interruptible<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        close_dropped_if(|| poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&PATIENCE)) == Ok(0));
        unless_interrupted(|| rustix::io::read(&self.0, &mut *buffer))
    }
}

impl<T: AsFd> Write for Interruptible<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_interrupted(|| rustix::io::write(&self.0, bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: Seek> Seek for Interruptible<T> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// Reads standard input, once any prompt has been shown.
pub fn with_stdin<T>(read: impl FnOnce(&mut dyn io::BufRead) -> io::Result<T>) -> io::Result<T> {
    flush_stdout()?;
    read(&mut *vm().streams.lend().input.borrow_mut())
}

pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    vm().streams.lend().output.borrow_mut().write_all(bytes)
}

/// Writes out what the program has printed. What cannot be written stays, so a failure is seen at the end too.
pub fn flush_stdout() -> io::Result<()> {
    vm().streams.lend().output.borrow_mut().flush()
}

/// Opens a file, whose handle is then to be passed to [`watch`].
pub fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    close_dropped_if(|| path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo()));
    let open = || unless_interrupted(|| rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::from(0o666)));
    with_a_descriptor(open).map(File::from)
}

/// Runs something that needs a free descriptor. If there is none, those of dropped files are freed for it.
pub fn with_a_descriptor<T>(mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_short =
        |error: &io::Error| matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE));
    for effort in [Effort::Early, Effort::Urgent] {
        match action() {
            Err(error) if is_short(&error) => close_dropped(&[ORDINARY, SHARED], effort),
            outcome => return outcome,
        }
    }
    action()
}

/// Has an open file's handle finalised if the program drops it.
pub fn watch(handle: Value, is_ordinary: bool) {
    heap::finalise_later(handle);
    Resource::open(handle, if is_ordinary { ORDINARY } else { SHARED }, 0);
}

/// Undoes [`watch`], for a file that has been closed.
pub fn forget(handle: Value) {
    heap::cancel_finaliser(handle);
    Resource::close(handle);
}

/// Closes the dropped files that another process may be waiting on, if this one is about to wait in turn.
fn close_dropped_if(is_to_wait: impl FnOnce() -> bool) {
    if Resources::of(&[SHARED]).count() > 0 && is_to_wait() {
        close_dropped(&[SHARED], Effort::Urgent);
    }
}

fn close_dropped(kinds: &[u8], effort: Effort) {
    Resources::of(kinds).release(effort, close_handle);
}
