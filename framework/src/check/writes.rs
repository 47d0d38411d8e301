//! Finds undeclared writes, by comparing the objects near a call's arguments before and after it.
//!
//! Only fields that some trace reads are compared. A write to any other, such as a cache, can mislead no trace.

use std::any::TypeId;

use hashbrown::{HashMap, HashSet};
use tracewright_jit::runtime::value as tags;

use crate::heap::{self, Array, Buffer, Gc, HEADER_SIZE, Marker, Object, Str};
use crate::record::{Pins, Written};

/// How many objects a call's snapshot holds, and how many bytes of each.
struct Reach {
    objects: usize,
    bytes: usize,
}

const NEAR: Reach = Reach { objects: 12, bytes: 512 };
const FAR: Reach = Reach { objects: 300, bytes: 64 << 10 };
/// So many calls after each recording look far, and then one in so many.
const FAR_CALLS: u64 = 16;
const FAR_PERIOD: u64 = 1021;
const RECENT_OBJECTS: usize = 100;

#[derive(PartialEq)]
struct Field {
    offset: usize,
    size: usize,
    is_items: bool,
}

#[derive(Default)]
pub struct Watched {
    /// The mutable fields that traces read, by their object's kind.
    fields: HashMap<u32, Vec<Field>>,
    /// The [`item_kind`] of each array of handles that traces read.
    item_kinds: HashSet<u32>,
    pub parts: HashSet<(TypeId, u32, usize)>,
    /// Objects that recordings have read lately. They stand for what a function reaches by way of a static.
    recent: Vec<usize>,
}

pub struct Snapshot {
    objects: Pins,
    /// An object, an offset in it, and the end in `bytes` of what was there.
    places: Vec<(usize, usize, usize)>,
    bytes: Vec<u8>,
}

fn kind(object: usize) -> u32 {
    // SAFETY: only objects are passed.
    unsafe { tags::kind(object as u64) }
}

/// # Safety
/// The bytes are in a live object, and nothing writes them while the slice is used.
unsafe fn bytes<'a>(address: usize, count: usize) -> &'a [u8] {
    // SAFETY: the caller promises it.
    unsafe { std::slice::from_raw_parts(address as *const u8, count) }
}

/// The kind of the items in an array of handles. All such arrays have one kind of their own, so this is what
/// tells a cache from an array that traces read.
fn item_kind(object: usize) -> Option<u32> {
    let start = match kind(object) {
        kind if kind == Array::<Gc<Str>>::kind() => Array::<Gc<Str>>::ITEMS,
        kind if kind == Buffer::<Gc<Str>>::kind() => Buffer::<Gc<Str>>::ITEMS,
        _ => return None,
    };
    // SAFETY: the word is in the object's cell, where all is zero but the handles.
    let item = |offset: usize| unsafe { *((object + offset) as *const usize) };
    (start..heap::size_of_object(object)).step_by(8).map(item).find(|&handle| handle != 0).map(kind)
}

/// Adds the objects that `words` point into, and then, breadth first, those that these may point to.
fn gather(objects: &mut Vec<u64>, words: &[u64], most: usize) {
    let add = |objects: &mut Vec<u64>, word: u64| {
        if word >= 4096
            && let Some(object) = heap::object_containing(word as usize)
            && !objects.contains(&(object as u64))
        {
            objects.push(object as u64);
        }
    };
    let mut next = objects.len();
    words.iter().for_each(|&word| add(objects, word));
    while let Some(&object) = objects.get(next) {
        for offset in (HEADER_SIZE..heap::size_of_object(object as usize).min(NEAR.bytes) & !7).step_by(8) {
            if objects.len() >= most {
                return;
            }
            // SAFETY: the word is in the object's cell.
            let word = unsafe { ((object as usize + offset) as *const u64).read_volatile() };
            if tags::is_pointer(word) {
                add(objects, word);
            }
        }
        next += 1;
    }
}

impl Watched {
    pub fn add(&mut self, object: usize, offset: usize, size: usize, is_items: bool) {
        let (fields, field) =
            (self.fields.entry(kind(object)).or_default(), Field { offset, size, is_items });
        if !fields.contains(&field) {
            fields.push(field);
        }
        self.item_kinds.extend(item_kind(object));
        self.recent.retain(|&other| other != object);
        self.recent.truncate(RECENT_OBJECTS - 1);
        self.recent.insert(0, object);
    }

    pub fn forget_the_dead(&mut self, marker: &Marker) {
        self.recent.retain(|&object| marker.is_marked(object));
    }

    /// Copies what a call with these values might write. `calls` is the number made since it was recorded.
    pub fn snapshot(&self, values: &[u64], calls: u64) -> Snapshot {
        let is_far = calls < FAR_CALLS || calls.is_multiple_of(FAR_PERIOD);
        let reach = if is_far { FAR } else { NEAR };
        let mut snapshot = Snapshot { objects: Pins::new(), places: Vec::new(), bytes: Vec::new() };
        snapshot.objects.with(|objects| {
            gather(objects, values, reach.objects);
            objects.extend(self.recent.iter().take(reach.objects / 3).map(|&object| object as u64));
            for object in objects.iter().map(|&object| object as usize) {
                for field in self.fields.get(&kind(object)).into_iter().flatten() {
                    let room = heap::size_of_object(object).saturating_sub(field.offset);
                    let count = room.min(if field.is_items { reach.bytes } else { field.size });
                    // SAFETY: the bytes are in the object's cell.
                    snapshot.bytes.extend(unsafe { bytes(object + field.offset, count) });
                    snapshot.places.push((object, field.offset, snapshot.bytes.len()));
                }
            }
        });
        snapshot
    }

    /// Describes a change since the snapshot that `declared` does not cover.
    pub fn undeclared_write(&self, snapshot: &Snapshot, declared: &[Written]) -> Option<String> {
        let mut start = 0;
        snapshot.places.iter().find_map(|&(object, offset, end)| {
            let before = &snapshot.bytes[std::mem::replace(&mut start, end)..end];
            // SAFETY: the snapshot has kept the object alive.
            let is_same = unsafe { bytes(object + offset, before.len()) } == before;
            if is_same || declared.iter().any(|written| written.covers(kind(object), offset, &self.parts)) {
                return None;
            }
            if item_kind(object).is_some_and(|kind| !self.item_kinds.contains(&kind)) {
                return None;
            }
            // SAFETY: as above.
            Some(match unsafe { heap::field_name(object, offset) } {
                Some(name) => format!("wrote `{name}`, which it does not declare"),
                None => "wrote an `Array` or a `Buffer` that it does not declare".to_owned(),
            })
        })
    }
}
