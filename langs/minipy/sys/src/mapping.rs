//! Memory maps whose file may shrink.
//!
//! Touching a page past the end of a mapped file raises `SIGBUS`. Here every access is a copy, during which a
//! thread-local names the map. The signal's handler puts blank pages in place of the lost ones and notes where they
//! start, so the copy finishes, and [`Mapping::intact`] tells that it was in vain.
//!
//! No reference into the memory is ever made, as another process may change it at any time.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering, compiler_fence};
use std::{io, ptr};

/// The advice that makes pages raise `SIGSEGV`, which no handler here mends.
const MADV_GUARD_INSTALL: c_int = 102;

/// Mapped memory, which is unmapped when this is dropped.
pub struct Mapping {
    start: *mut u8,
    length: usize,
    is_writable: bool,
    /// Where the pages start that the file has lost, if any access has met them.
    lost_from: AtomicUsize,
}

thread_local! {
    /// The map that this thread is reading or writing.
    static IN_USE: Cell<*const Mapping> = const { Cell::new(ptr::null()) };
}

/// The size of a page, and what `SIGBUS` did before it was first caught here.
static GUARD: OnceLock<(usize, libc::sigaction)> = OnceLock::new();

fn checked(status: c_int) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn mapped(address: *mut c_void) -> io::Result<*mut u8> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address.cast()) }
}

fn invalid() -> io::Error {
    io::Error::from_raw_os_error(libc::EINVAL)
}

impl Mapping {
    /// `mmap`, at an address that the system chooses. The memory is always readable.
    pub fn new(
        length: usize,
        protection: i32,
        flags: i32,
        descriptor: i32,
        offset: i64,
    ) -> io::Result<Mapping> {
        if flags & libc::MAP_FIXED != 0 {
            return Err(invalid());
        }
        GUARD.get_or_init(catch_bus_errors);
        let protection = protection | libc::PROT_READ;
        // SAFETY: without `MAP_FIXED`, it replaces no memory.
        let start =
            mapped(unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, descriptor, offset) })?;
        let is_writable = protection & libc::PROT_WRITE != 0;
        Ok(Mapping { start, length, is_writable, lost_from: AtomicUsize::new(usize::MAX) })
    }

    /// How many bytes are not known to be past the end of the file. The rest read as zeros, and writes to them are lost.
    #[inline]
    pub fn intact(&self) -> usize {
        self.length.min(self.lost_from.load(Ordering::Relaxed))
    }

    /// Where it starts, until it is resized.
    pub fn address(&self) -> usize {
        self.start as usize
    }

    /// The address of `count` bytes at `offset`. Panics if they are not all inside.
    #[inline]
    fn at(&self, offset: usize, count: usize) -> *mut u8 {
        assert!(offset <= self.length && count <= self.length - offset, "the range is outside the map");
        self.start.wrapping_add(offset)
    }

    /// # Safety
    /// Both ranges are valid, but for pages that this map's file has lost.
    #[inline]
    unsafe fn copy(&self, source: *const u8, target: *mut u8, count: usize) {
        IN_USE.set(self);
        compiler_fence(Ordering::SeqCst);
        // SAFETY: the caller promises the ranges, and the handler replaces lost pages.
        unsafe { ptr::copy(source, target, count) };
        compiler_fence(Ordering::SeqCst);
        IN_USE.set(ptr::null());
    }

    /// Fills `target` from `offset` on. Panics if the range is outside.
    #[inline]
    pub fn read(&self, offset: usize, target: &mut [u8]) {
        // SAFETY: `at` checks the range.
        unsafe { self.copy(self.at(offset, target.len()), target.as_mut_ptr(), target.len()) }
    }

    /// Copies `source` to `offset`. Panics if the range is outside, or the map is not writable.
    #[inline]
    pub fn write(&self, offset: usize, source: &[u8]) {
        assert!(self.is_writable, "the map is not writable");
        // SAFETY: `at` checks the range.
        unsafe { self.copy(source.as_ptr(), self.at(offset, source.len()), source.len()) }
    }

    /// Copies `count` bytes from one offset to another, where the ranges may overlap. Panics as `write` does.
    pub fn copy_within(&self, from: usize, to: usize, count: usize) {
        assert!(self.is_writable, "the map is not writable");
        // SAFETY: `at` checks both ranges.
        unsafe { self.copy(self.at(from, count), self.at(to, count), count) }
    }

    /// `msync`, which waits for the writes. Panics if the range is outside.
    pub fn flush(&self, range: Range<usize>) -> io::Result<()> {
        // SAFETY: the range is mapped, and the call changes none of it.
        checked(unsafe { libc::msync(self.at(range.start, range.len()).cast(), range.len(), libc::MS_SYNC) })
    }

    /// `madvise`. Panics if the range is outside.
    pub fn advise(&self, range: Range<usize>, advice: i32) -> io::Result<()> {
        if advice == MADV_GUARD_INSTALL {
            return Err(invalid());
        }
        // SAFETY: the range is this map's. Some advice changes its contents, to which nothing refers.
        checked(unsafe { libc::madvise(self.at(range.start, range.len()).cast(), range.len(), advice) })
    }

    /// `mremap`, which may move the memory.
    pub fn resize(&mut self, length: usize) -> io::Result<()> {
        // SAFETY: the range is this map's, and nothing else has its address.
        self.start =
            mapped(unsafe { libc::mremap(self.start.cast(), self.length, length, libc::MREMAP_MAYMOVE) })?;
        self.length = length;
        Ok(())
    }

    /// Puts blank pages from `address` to the end, if that is in this map. It is safe in a signal's handler.
    fn replace_lost(&self, address: usize, page_size: usize) -> bool {
        let offset = (address & !(page_size - 1)).wrapping_sub(self.start.addr());
        if offset >= self.intact() {
            return false;
        }
        let (start, count) = (self.start.wrapping_add(offset).cast(), self.intact() - offset);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        self.lost_from.store(offset, Ordering::Relaxed);
        // SAFETY: the pages are this map's own.
        unsafe {
            libc::mmap(start, count, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) != libc::MAP_FAILED
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this map's, and nothing else has its address.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

fn catch_bus_errors() -> (usize, libc::sigaction) {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        (rustix::param::page_size(), earlier)
    }
}

/// A signal that no map explains gets the earlier action.
extern "C" fn on_bus_error(signal: c_int, details: *mut libc::siginfo_t, _: *mut c_void) {
    let Some((page_size, earlier)) = GUARD.get() else { return };
    // SAFETY: the system fills in the details. `IN_USE` is null, or a map that the interrupted code has borrowed.
    // `sigaction` and `raise` may be called in a handler.
    unsafe {
        let is_fault = (*details).si_code > 0;
        let in_use = IN_USE.get().as_ref().filter(|_| is_fault);
        if in_use.is_some_and(|mapping| mapping.replace_lost((*details).si_addr().addr(), *page_size)) {
            return;
        }
        libc::sigaction(signal, earlier, ptr::null_mut());
        // A fault comes again by itself, when the instruction is retried.
        if !is_fault {
            libc::raise(signal);
        }
    }
}
