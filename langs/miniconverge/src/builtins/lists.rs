//! The methods of `List`, and the rules for indices, which Strings share.

use std::ops::Range;

use super::*;
use crate::calls::{call_with, elements, split};

pub const LIST: Rows = builtins! {
    "len" => len(0),
    "get" => list_get(0, 1),
    "set" => list_set(0, 1, 2),
    "append" => append(0, 1),
    "pop" => pop(0),
    "iter" => iter(0, 1, 2),
    "riter" => riter(0, 1, 2),
    "get_slice" => get_slice(0, 1, 2),
    "set_slice" => set_slice(0, 1, 2, 3),
    "del" => del(0, 1),
    "del_slice" => del_slice(0, 1, 2),
    "insert" => insert(0, 1, 2),
    "extend" => extend(0, 1),
    "+" => add(0, 1),
    "*" => repeat(0, 1),
};

pub const FUNCTIONS: Rows = builtins! {
    "sort" => sort_list(0, 1),
};

#[traced]
pub fn out_of_bounds(index: i64, length: usize) -> Stop {
    error("Bounds", Value::int(index), Value::int(length as i64))
}

#[traced]
#[inline(always)]
fn adjust(index: i64, length: usize) -> i64 {
    if index < 0 { index + length as i64 } else { index }
}

#[traced]
pub fn element_index(index: i64, length: usize) -> Attempt<usize> {
    let index = adjust(index, length);
    if (index as usize) < length { Ok(index as usize) } else { Err(out_of_bounds(index, length)) }
}

#[traced]
fn slice_bound(index: i64, length: usize) -> Attempt<usize> {
    let index = adjust(index, length);
    if index as usize <= length { Ok(index as usize) } else { Err(out_of_bounds(index, length)) }
}

#[traced]
pub fn slice_bounds(start: Option<i64>, end: Option<i64>, length: usize) -> Attempt<(i64, i64)> {
    let start = if let Some(start) = start { slice_bound(start, length)? as i64 } else { 0 };
    let end = if let Some(end) = end { slice_bound(end, length)? as i64 } else { length as i64 };
    if start > end { Err(error("Indices", Value::int(start), Value::int(end))) } else { Ok((start, end)) }
}

pub fn slice_range(start: Option<i64>, end: Option<i64>, length: usize) -> Attempt<Range<usize>> {
    slice_bounds(start, end, length).map(|(start, end)| start as usize..end as usize)
}

#[traced]
fn len(list: Gc<List>) -> i64 {
    list.len() as i64
}

#[traced]
#[inline(always)]
pub fn list_get(list: Gc<List>, index: i64) -> Attempt {
    let index = adjust(index, list.len());
    if let Some(element) = list.items.get().get(index as usize) {
        Ok(element)
    } else {
        Err(out_of_bounds(index, list.len()))
    }
}

#[traced]
#[inline(always)]
pub fn list_set(list: Gc<List>, index: i64, value: Value) -> Attempt<()> {
    let index = adjust(index, list.len());
    if list.items.get().set(index as usize, value) { Ok(()) } else { Err(out_of_bounds(index, list.len())) }
}

#[traced]
fn append(list: Gc<List>, value: Value) -> Attempt<()> {
    list.push(value)
}

#[traced]
fn pop(list: Gc<List>) -> Attempt {
    if let Some(last) = list.items.get().pop() { Ok(last) } else { Err(out_of_bounds(-1, 0)) }
}

#[traced]
fn iter(list: Gc<List>, start: Option<i64>, end: Option<i64>) -> Attempt<Choice> {
    let (next, end) = slice_bounds(start, end, list.len())?;
    Ok(Choice { source: Value::object(list), next, end })
}

#[traced]
fn riter(list: Gc<List>, start: Option<i64>, end: Option<i64>) -> Attempt<Choice> {
    let (end, next) = slice_bounds(start, end, list.len())?;
    Ok(Choice { source: Value::object(list), next, end })
}

#[opaque(writes())]
fn get_slice(list: Gc<List>, start: Option<i64>, end: Option<i64>) -> Attempt<Gc<List>> {
    Ok(List::new(Buffer::try_copy_of(list.items.get(), slice_range(start, end, list.len())?)?))
}

#[opaque(writes(List::items, Buffer<Value>))]
fn set_slice(list: Gc<List>, start: Option<i64>, end: Option<i64>, source: Gc<List>) -> Attempt<()> {
    let range = slice_range(start, end, list.len())?;
    list.reserve(source.len().saturating_sub(range.len()))?.splice(
        range,
        source.items.get(),
        0..source.len(),
    );
    Ok(())
}

#[opaque(writes(Buffer<Value>))]
fn del(list: Gc<List>, index: i64) -> Attempt<()> {
    list.items.get().remove(element_index(index, list.len())?);
    Ok(())
}

#[opaque(writes(Buffer<Value>))]
fn del_slice(list: Gc<List>, start: Option<i64>, end: Option<i64>) -> Attempt<()> {
    slice_range(start, end, list.len()).map(|range| list.items.get().remove_range(range))
}

#[opaque(writes(List::items, Buffer<Value>))]
fn insert(list: Gc<List>, index: i64, value: Value) -> Attempt<()> {
    let index = slice_bound(index, list.len())?;
    list.reserve(1)?.insert(index, value);
    Err(Stop::Fail)
}

#[traced]
fn extend(list: Gc<List>, iterable: Value) -> Attempt<()> {
    let more = elements(iterable)?;
    set_slice(list, Some(list.len() as i64), None, more)
}

#[traced]
fn add(list: Gc<List>, iterable: Value) -> Attempt<Gc<List>> {
    joined(list, elements(iterable)?)
}

#[opaque(writes())]
fn joined(first: Gc<List>, second: Gc<List>) -> Attempt<Gc<List>> {
    let items = room_for(first.len() + second.len())?;
    items.extend_from(first.items.get(), 0..first.len());
    items.extend_from(second.items.get(), 0..second.len());
    Ok(List::new(items))
}

#[opaque(writes())]
fn repeat(list: Gc<List>, times: i64) -> Attempt<Gc<List>> {
    let length = list.len().saturating_mul(times.max(0) as usize);
    let items = room_for(length)?;
    while items.len() < length {
        items.extend_from(list.items.get(), 0..list.len());
    }
    Ok(List::new(items))
}

fn room_for(length: usize) -> Attempt<Gc<Buffer<Value>>> {
    if length > MAX_ELEMENTS {
        Err(vm_error("The List would be too long."))
    } else {
        Ok(Buffer::try_with_capacity(length)?)
    }
}

#[opaque]
fn sort_list(list: Gc<List>, before: Value) -> Attempt<()> {
    let items = Buffer::try_copy_of(list.items.get(), 0..list.len())?;
    let is_before = |a, b| succeeds(call_with(split(before), a, b));
    match sort(items, is_before) {
        Ok(()) => list.items.set(items),
        Err(SortError::Comparison(stop)) => return Err(stop),
        Err(SortError::OutOfMemory) => return Err(OutOfMemory.into()),
    }
    Ok(())
}
