//! Rust's state behind an object whose class is written in Python, such as a hash or a compressor.

use std::any::Any;
use std::cell::RefCell;

use tracewright::{Gc, Native, Object, heap, new};

use crate::error;
use crate::runtime::declare::TypeDef;
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::family;

#[derive(Object)]
#[object(family = family::HANDLE)]
pub struct Handle {
    state: Native<RefCell<Box<dyn Any>>>,
}

/// `size` is about how much memory the state owns.
pub fn new_handle(state: impl Any, size: usize) -> Gc<Handle> {
    heap::note_external(size);
    let state: Box<dyn Any> = Box::new(state);
    new!(Handle { state: RefCell::new(state) })
}

pub fn with_state<S: Any, T>(handle: Gc<Handle>, action: impl FnOnce(&mut S) -> PyResult<T>) -> PyResult<T> {
    let mut state =
        handle.state.try_borrow_mut().map_err(|_| error!(RuntimeError, "the object is in use"))?;
    action(state.downcast_mut().ok_or_else(|| type_error("the handle is of another kind"))?)
}

pub const HANDLE: TypeDef = TypeDef::new("handle", &[]);
