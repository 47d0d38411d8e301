//! `PickleBuffer`: a buffer that protocol 5 may leave out of the pickle.

use minipy_builtins::memory_view::granted;
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::{MemoryView, Shape, export_view};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::{constructor, error, method};
use tracewright::{Frozen, Gc, Object, Value, intern, new};

use crate::catalogue;

#[derive(Object)]
#[object(family = catalogue::PICKLE_BUFFER)]
pub(super) struct PickleBuffer {
    view: Gc<MemoryView>,
}

type P = Gc<PickleBuffer>;

impl PickleBuffer {
    pub fn view(&self) -> PyResult<Gc<MemoryView>> {
        self.view
            .live()
            .and(Ok(self.view))
            .map_err(|_| value_error("operation forbidden on released PickleBuffer object"))
    }
}

pub(super) fn view_of_buffer(object: Value) -> PyResult<Gc<MemoryView>> {
    export_view(object)?.ok_or_else(|| type_error_about("a bytes-like object is required, not '{}'", object))
}

fn export(this: P, flags: i64) -> PyResult<Gc<MemoryView>> {
    let view = granted(this.view()?, flags)?;
    view.reshaped(view.shape())
}

fn raw(this: P) -> PyResult<Gc<MemoryView>> {
    let view = this.view()?;
    if !view.is_contiguous() {
        return Err(error!(BufferError, "cannot extract raw buffer from non-contiguous buffer"));
    }
    let (rows, inner) = (view.byte_count(), Some(Frozen::from_slice(&[])));
    view.reshaped(Shape { format: intern("B"), scalar: Scalar::U8, rows, stride: 1, inner, ..view.shape() })
}

pub(crate) const PICKLE_BUFFER: TypeDef = TypeDef::new(
    "PickleBuffer",
    &[
        constructor!("PickleBuffer(buffer, /)", |object| view_of_buffer(object)
            .map(|view| new!(PickleBuffer { view: view }))),
        method!("__buffer__(flags, /)", export),
        method!("__release_buffer__(buffer, /)", |_: P, view: Gc<MemoryView>| view.release()),
        method!("raw()", raw),
        method!("release()", |this: P| this.view.release()),
    ],
)
.module("pickle");
