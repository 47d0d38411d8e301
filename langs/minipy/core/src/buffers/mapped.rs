//! The storage of `mmap.mmap`.

use std::cell::RefCell;
use std::io;

use minipy_sys::Mapping;
use rustix::io::Errno;
use tracewright::{Gc, Mut, Native, Object, Weak};

use crate::objects::exception::Exception;
use crate::objects::exception_types::os_error;
use crate::runtime::errors::{PyResult, value_error};
use crate::runtime::family;

#[derive(Object)]
#[object(family = family::MAPPED_FILE)]
pub struct MappedFile {
    /// `None` once it is closed.
    pub open: Native<RefCell<Option<OpenMap>>>,
    /// Zero once it is closed, and never before.
    pub length: Mut<usize>,
    /// It may be past the end, after a resize.
    pub position: Mut<usize>,
    pub is_read_only: bool,
    pub export: Mut<Option<Gc<Weak>>>,
}

/// What an `mmap` holds until it is closed.
pub struct OpenMap {
    pub mapping: Mapping,
    /// A descriptor of its own for the file, if it keeps one.
    pub descriptor: Option<i64>,
    /// The arguments that it was made with.
    pub access: i64,
    pub flags: i32,
    pub offset: i64,
    pub tracks_descriptor: bool,
}

impl Drop for OpenMap {
    fn drop(&mut self) {
        // The program may have closed the number itself, and there is no one to tell.
        _ = self.descriptor.map(minipy_sys::close);
    }
}

impl MappedFile {
    #[inline]
    pub fn check_open(&self) -> PyResult<()> {
        if self.length.get() == 0 { Err(closed()) } else { Ok(()) }
    }

    /// `action` must run no guest code.
    #[inline]
    pub fn with_open<T>(&self, action: impl FnOnce(&mut OpenMap) -> T) -> PyResult<T> {
        self.open.borrow_mut().as_mut().map(action).ok_or_else(closed)
    }

    /// Fails if it is closed, or if an access has found that the file no longer reaches to `end`.
    #[inline]
    pub fn check_intact(&self, end: usize) -> PyResult<()> {
        if end <= self.with_open(|open| open.mapping.intact())? {
            Ok(())
        } else {
            Err(os_error(&io::Error::from(Errno::FAULT)))
        }
    }
}

fn closed() -> Gc<Exception> {
    value_error("mmap closed or invalid")
}
