//! `struct.iter_unpack`.

use minipy_core::buffers::view::{MemoryView, export_view};
use minipy_core::objects::layout::prefer_constant;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::next;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{Tuple, new_str};
use minipy_core::text::bytes::Bytes;
use minipy_core::{method, next};
use tracewright::{Gc, Mut, Object, Value, new, opaque, traced};

use crate::catalogue;
use crate::packing::layout::Layout;
use crate::packing::read::{contiguous, record_at, record_in};
use crate::packing::refuse;

#[derive(Object)]
#[object(family = catalogue::UNPACK_ITERATOR)]
pub(super) struct Records {
    /// `None` once it is exhausted.
    layout: Mut<Option<Gc<Layout>>>,
    /// A `bytes`, or else a view.
    source: Mut<Value>,
    offset: Mut<usize>,
    size: Mut<usize>,
}

fn exhausted() -> Gc<Records> {
    new!(Records { layout: None, source: Value::EMPTY, offset: 0, size: 0 })
}

fn start(this: Gc<Records>, layout: Gc<Layout>, buffer: Value) -> PyResult<()> {
    if layout.size == 0 {
        return Err(refuse!("cannot iteratively unpack with a struct of length 0"));
    }
    let (source, size) = match buffer.downcast::<Bytes>() {
        Some(bytes) => (buffer, bytes.data.len()),
        None => {
            contiguous(buffer, export_view(buffer)?).map(|view| (Value::object(view), view.byte_count()))?
        }
    };
    this.source.set(source);
    if !size.is_multiple_of(layout.size) {
        finish(this)?;
        return Err(refuse!("iterative unpacking requires a buffer of a multiple of {} bytes", layout.size));
    }
    this.layout.set(Some(layout));
    this.offset.set(0);
    this.size.set(size);
    Ok(())
}

pub(super) fn iter_unpack(layout: Gc<Layout>, buffer: Value) -> PyResult<Gc<Records>> {
    let records = exhausted();
    start(records, layout, buffer).and(Ok(records))
}

#[opaque]
fn finish(this: Gc<Records>) -> PyResult<()> {
    let view = this.source.get().downcast::<MemoryView>();
    this.layout.set(None);
    this.source.set(Value::EMPTY);
    view.map_or(Ok(()), |view| view.release())
}

#[opaque]
fn record_of_view(layout: Gc<Layout>, source: Value, offset: usize) -> PyResult<Tuple> {
    let view: Gc<MemoryView> = from_argument(source)?;
    record_in(layout, view.memory()?, view.offset + offset)
}

#[traced]
fn advance(this: Gc<Records>) -> PyResult<Option<Value>> {
    let Some(layout) = this.layout.get() else { return Ok(None) };
    let (layout, offset, source) = (prefer_constant(layout), this.offset.get(), this.source.get());
    if offset >= this.size.get() {
        finish(this)?;
        return Ok(None);
    }
    this.offset.set(offset + layout.size);
    let values = match source.downcast::<Bytes>() {
        Some(bytes) => record_at(layout, bytes.data, offset)?,
        None => record_of_view(layout, source, offset)?,
    };
    Ok(Some(Value::object(values)))
}

fn remaining(this: Gc<Records>) -> usize {
    this.layout.get().map_or(0, |layout| (this.size.get() - this.offset.get()) / layout.size)
}

/// Early versions of minipy pickled the iterator, with these slots.
fn restore(this: Gc<Records>, state: Value) -> PyResult<()> {
    let slots = get_item(state, Value::int(1))?;
    let slot = |name| get_item(slots, new_str(name));
    let Some(offset) = next(slot("_offsets")?)?.map(index).transpose()? else { return Ok(()) };
    let layout = Layout::of(slot("_format")?)?;
    start(this, layout, slot("_buffer")?)?;
    this.offset.set((offset as usize / layout.size * layout.size).min(this.size.get()));
    Ok(())
}

pub(crate) const UNPACK_ITERATOR: TypeDef = TypeDef::new(
    "unpack_iterator",
    &[
        next!(traced advance(this)),
        method!("__length_hint__()", remaining),
        method!("__setstate__(state, /)", restore),
    ],
)
.blank(|_| Value::object(exhausted()))
.module("_struct");
