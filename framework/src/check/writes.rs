//! Finds undeclared writes, by comparing the objects near a call's arguments before and after it.
//!
//! Only what some trace reads is compared. A write to anything else, such as a cache, can mislead no trace. For the
//! author's own types, that is decided field by field. But one `Array` or `Table` is a guest's list while the next is a
//! cache, so for containers it is decided object by object: a write counts once a recording reads that container,
//! whether before the write or after it.

use hashbrown::{HashMap, HashSet};
use tracewright_jit::runtime::value as tags;

use crate::heap::{self, HEADER_SIZE, Marker, Pins};
use crate::hints::{Hinted, Part, Written};
use crate::observe::Load;
use crate::vm::vm;

/// How many objects a call's snapshot holds, and how many bytes of each.
#[derive(Clone, Copy)]
pub struct Reach {
    objects: usize,
    bytes: usize,
}

impl Reach {
    pub const NEAR: Reach = Reach { objects: 12, bytes: 512 };
    pub const FAR: Reach = Reach { objects: 300, bytes: 64 << 10 };
}

const RECENT_OBJECTS: usize = 100;

/// A function, and what it wrote.
type Culprit = (&'static Hinted, String);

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
    pub parts: HashSet<Part>,
    /// The containers that recordings have read, and those of the others that have had an undeclared write.
    read: HashSet<usize>,
    suspects: HashMap<usize, Vec<Culprit>>,
    /// Objects that recordings have read lately. They stand for what a function reaches by way of a static.
    recent: Vec<usize>,
}

pub struct Snapshot {
    objects: Pins,
    /// An object, an offset in it, and the end in `bytes` of what was there.
    places: Vec<(usize, usize, usize)>,
    bytes: Vec<u8>,
    /// The number of collections when it was taken, and how many places are still there after another.
    collections: u64,
    lasting: usize,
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

/// Whether an object is one of the framework's containers, which have no named fields or are one of these.
fn is_container(object: usize) -> bool {
    // SAFETY: only objects are passed.
    let fields = unsafe { heap::fields(object) };
    fields.first().is_none_or(|first| ["Vector::", "Table::"].iter().any(|ty| first.name.starts_with(ty)))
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
        for offset in
            (HEADER_SIZE..heap::size_of_object(object as usize).min(Reach::NEAR.bytes) & !7).step_by(8)
        {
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
    /// Notes a read. It gives the functions that have written to the object, if that only now turns out to matter.
    pub fn add(&mut self, Load { object, offset, size, is_items }: Load) -> Vec<Culprit> {
        let (fields, field) =
            (self.fields.entry(kind(object)).or_default(), Field { offset, size, is_items });
        if !fields.contains(&field) {
            fields.push(field);
        }
        self.recent.retain(|&other| other != object);
        self.recent.truncate(RECENT_OBJECTS - 1);
        self.recent.insert(0, object);
        if is_container(object) {
            self.read.insert(object);
        }
        self.suspects.remove(&object).unwrap_or_default()
    }

    pub fn forget_the_dead(&mut self, marker: &Marker) {
        self.recent.retain(|&object| marker.is_marked(object));
        self.read.retain(|&object| marker.is_marked(object));
        self.suspects.retain(|&object, _| marker.is_marked(object));
    }

    /// Copies what a call with these values might write.
    pub fn snapshot(&self, values: &[u64], reach: Reach) -> Snapshot {
        let (objects, collections) = (Pins::new(), vm().collections.get());
        let mut snapshot =
            Snapshot { objects, places: Vec::new(), bytes: Vec::new(), collections, lasting: 0 };
        let reached = snapshot.objects.with(|objects| {
            gather(objects, values, reach.objects);
            objects.clone()
        });
        reached.iter().for_each(|&object| self.copy_fields(object as usize, reach, &mut snapshot));
        snapshot.lasting = snapshot.places.len();
        // These are not pinned. One may be dead, and hold the memory that the call is about to collect for.
        for &object in self.recent.iter().take(reach.objects / 3) {
            self.copy_fields(object, reach, &mut snapshot);
        }
        snapshot
    }

    fn copy_fields(&self, object: usize, reach: Reach, snapshot: &mut Snapshot) {
        for field in self.fields.get(&kind(object)).into_iter().flatten() {
            let room = heap::size_of_object(object).saturating_sub(field.offset);
            let count = room.min(if field.is_items { reach.bytes } else { field.size });
            // SAFETY: the bytes are in the object's cell.
            snapshot.bytes.extend(unsafe { bytes(object + field.offset, count) });
            snapshot.places.push((object, field.offset, snapshot.bytes.len()));
        }
    }

    /// Describes a change since the snapshot that `declared` does not cover, and that a trace may be misled by.
    pub fn undeclared_write(
        &mut self,
        snapshot: &Snapshot,
        declared: &[Written],
        hinted: &'static Hinted,
    ) -> Option<String> {
        let (mut start, has_collected) = (0, vm().collections.get() != snapshot.collections);
        let count = if has_collected { snapshot.lasting } else { snapshot.places.len() };
        for &(object, offset, end) in &snapshot.places[..count] {
            let before = &snapshot.bytes[std::mem::replace(&mut start, end)..end];
            // SAFETY: the snapshot has kept the object alive, or nothing has been freed.
            let is_same = unsafe { bytes(object + offset, before.len()) } == before;
            if is_same || declared.iter().any(|written| written.covers(kind(object), offset, &self.parts)) {
                continue;
            }
            // SAFETY: as above.
            let fault = match unsafe { heap::field_name(object, offset) } {
                Some(name) => format!("wrote `{name}`, which it does not declare"),
                None => "wrote an `Array` or a `Buffer` that it does not declare".to_owned(),
            };
            if !is_container(object) || self.read.contains(&object) {
                return Some(fault);
            }
            let culprits = self.suspects.entry(object).or_default();
            if !culprits.iter().any(|culprit| std::ptr::eq(culprit.0, hinted)) {
                culprits.push((hinted, fault));
            }
        }
        None
    }
}
