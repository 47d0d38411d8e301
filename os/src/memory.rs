//! Address space, and the pages behind it.

use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;

use nix::sys::mman::{self, MapFlags, ProtFlags};
use nix::unistd::{SysconfVar, sysconf};

/// What may be done with a page. None is ever writable and executable at once.
#[derive(Clone, Copy)]
pub enum Access {
    None,
    ReadWrite,
    ReadExecute,
}

impl Access {
    fn flags(self) -> ProtFlags {
        match self {
            Access::None => ProtFlags::PROT_NONE,
            Access::ReadWrite => ProtFlags::PROT_READ | ProtFlags::PROT_WRITE,
            Access::ReadExecute => ProtFlags::PROT_READ | ProtFlags::PROT_EXEC,
        }
    }
}

/// Zeroed address space, whose pages take memory only once they are touched. It is unmapped when dropped.
pub struct Reservation(Range<usize>);

impl Reservation {
    pub fn new(bytes: usize, access: Access) -> io::Result<Reservation> {
        // SAFETY: the system chooses the address.
        let start = unsafe { map(None, bytes, access, MapFlags::MAP_NORESERVE)? };
        Ok(Reservation(start..start + bytes))
    }

    #[inline]
    pub fn addresses(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the reservation owns the mapping.
        unsafe { unmap(self.addresses()) };
    }
}

/// # Safety
/// If `address` is given, nothing needs what is mapped there.
unsafe fn map(address: Option<usize>, bytes: usize, access: Access, flags: MapFlags) -> io::Result<usize> {
    let bytes = NonZeroUsize::new(bytes).ok_or(io::ErrorKind::InvalidInput)?;
    let (address, flags) = (address.and_then(NonZeroUsize::new), flags | MapFlags::MAP_PRIVATE);
    // SAFETY: an anonymous mapping disturbs only what the caller has given up.
    Ok(unsafe { mman::mmap_anonymous(address, bytes, access.flags(), flags) }?.as_ptr() as usize)
}

fn pointer_to(pages: &Range<usize>) -> NonNull<libc::c_void> {
    NonNull::new(pages.start as *mut _).expect("nothing is mapped at zero")
}

pub fn page_size() -> usize {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().expect("every system has a page size") as usize
}

/// `bytes` of zeroed memory, aligned to its size, which is a power of two. Give it back with [`unmap`].
pub fn map_aligned(bytes: usize) -> Option<usize> {
    // SAFETY: the system chooses the address.
    let start = unsafe { map(None, 2 * bytes, Access::ReadWrite, MapFlags::empty()) }.ok()?;
    // Of the aligned places, the highest touches the previous mapping, which lets the system merge the two.
    let aligned = (start + bytes) & !(bytes - 1);
    // SAFETY: both ends belong to the new mapping.
    unsafe {
        unmap(start..aligned);
        unmap(aligned + bytes..start + 2 * bytes);
    }
    Some(aligned)
}

/// # Safety
/// The pages are mapped, and will not be used again.
pub unsafe fn unmap(pages: Range<usize>) {
    if !pages.is_empty() {
        // SAFETY: the caller promises the pages. If the system refuses, they are only wasted.
        let _ = unsafe { mman::munmap(pointer_to(&pages), pages.len()) };
    }
}

/// # Safety
/// The pages are mapped, and nothing will use them in a way that `access` forbids.
pub unsafe fn protect(pages: &Range<usize>, access: Access) -> io::Result<()> {
    // SAFETY: the caller promises it.
    Ok(unsafe { mman::mprotect(pointer_to(pages), pages.len(), access.flags()) }?)
}

/// Makes any access to the pages a fault, without splitting their mapping as [`protect`] does. Tells whether the system can:
/// Linux has been able to since 6.13.
///
/// # Safety
/// The pages are mapped, and nothing will use them.
pub unsafe fn install_guard(pages: &Range<usize>) -> bool {
    const MADV_GUARD_INSTALL: libc::c_int = 102;
    // SAFETY: the caller promises the pages.
    cfg!(target_os = "linux")
        && unsafe { libc::madvise(pointer_to(pages).as_ptr(), pages.len(), MADV_GUARD_INSTALL) } == 0
}

/// Gives back the memory of whole pages, but keeps their addresses. Tells whether they now read as zero.
///
/// # Safety
/// The pages are mapped for writing, and their contents are not needed.
pub unsafe fn discard(pages: Range<usize>) -> bool {
    // SAFETY: the caller promises the pages.
    unsafe {
        // macOS takes the advice as a hint, and may keep the contents.
        if cfg!(target_os = "macos") {
            return renew(pages);
        }
        is_whole_pages(&pages)
            && mman::madvise(pointer_to(&pages), pages.len(), mman::MmapAdvise::MADV_DONTNEED).is_ok()
    }
}

/// As [`discard`], and also frees the tables that described the pages. That costs more once, but makes later
/// discards of the same range quick.
///
/// # Safety
/// As for [`discard`].
pub unsafe fn renew(pages: Range<usize>) -> bool {
    let flags = MapFlags::MAP_FIXED | MapFlags::MAP_NORESERVE;
    // SAFETY: the caller has given up the contents.
    is_whole_pages(&pages) && unsafe { map(Some(pages.start), pages.len(), Access::ReadWrite, flags) }.is_ok()
}

fn is_whole_pages(range: &Range<usize>) -> bool {
    (range.start | range.end).is_multiple_of(page_size())
}

/// Asks for huge pages, which spare a growing heap most of its page faults. macOS has no such advice.
pub fn prefer_huge_pages(_pages: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and may be refused.
    let _ = unsafe { mman::madvise(pointer_to(&_pages), _pages.len(), mman::MmapAdvise::MADV_HUGEPAGE) };
}

/// Refuses huge pages, for a sparse mapping in which one touched word would otherwise cost two megabytes.
pub fn avoid_huge_pages(_pages: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and may be refused.
    let _ = unsafe { mman::madvise(pointer_to(&_pages), _pages.len(), mman::MmapAdvise::MADV_NOHUGEPAGE) };
}

/// Whether the process's limits leave `bytes` of writable address space.
pub fn can_map(bytes: usize) -> bool {
    Reservation::new(bytes, Access::ReadWrite).is_ok()
}
