//! Slicing a list and searching it, which may run guest code.

use tracewright::{Buffer, Gc, Value, opaque, traced};

use crate::containers::keys::Probe;
use crate::containers::list::{List, bulk, check_room_for, to_list};
use crate::containers::sequence;
use crate::containers::slice::Slice;
use crate::protocol::calls::lookup_special;
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::special::Special;

#[traced]
impl List {
    #[inline]
    pub fn get_slice(&self, slice: Gc<Slice>) -> PyResult<Gc<List>> {
        let span = slice.unpack()?.within(self.len());
        check_room_for(span.count)?;
        Ok(List::holding(bulk::select(self.items.get(), span)))
    }

    #[inline]
    pub fn set_slice(&self, slice: Gc<Slice>, iterable: Value) -> PyResult<()> {
        let bounds = slice.unpack()?;
        let source = match iterable.downcast::<List>() {
            Some(list) => list,
            None => assigned_items(iterable)?,
        };
        let span = bounds.within(self.len());
        if span.step != 1 {
            self.overwrite(span, source.items.get())
        } else if self.copy_over(span.start as usize, span.count, source.items.get()) {
            Ok(())
        } else {
            self.replace(span.start as usize, span.count, source.items.get())
        }
    }

    #[inline]
    pub fn find(&self, wanted: Value) -> PyResult<Option<usize>> {
        if let Some(ints) = self.items.get().downcast::<Buffer<i64>>()
            && let Some(number) = wanted.as_int()
        {
            return Ok(bulk::find_int(ints, number));
        }
        match bulk::probe(self.items.get(), wanted) {
            Probe::Found(position) => Ok(Some(position)),
            Probe::Missing => Ok(None),
            Probe::Unsure => search(Gc::of(self), wanted),
        }
    }
}

#[opaque]
fn search(list: Gc<List>, wanted: Value) -> PyResult<Option<usize>> {
    sequence::find(list, wanted, 0, usize::MAX)
}

#[traced]
fn assigned_items(iterable: Value) -> PyResult<Gc<List>> {
    if lookup_special(iterable, Special::Iter).is_none()
        && lookup_special(iterable, Special::GetItem).is_none()
    {
        return Err(type_error("must assign iterable to extended slice"));
    }
    to_list(iterable)
}
