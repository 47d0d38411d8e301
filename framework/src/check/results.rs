//! Whether an elidable function's results agree with those that it gave before.

use std::hash::BuildHasher;

use smallvec::SmallVec;
use tracewright_jit::runtime::{object, value as tags};

use crate::heap::{self, Frozen, HEADER_SIZE, Marker, Storable, Str, Value};

const MEMO_ENTRIES: u64 = 4096;
/// The most pairs of objects that one comparison looks into. Beyond that it assumes that they agree.
const MAX_OBJECTS: usize = 256;

struct Entry {
    /// The function's address and its arguments.
    key: SmallVec<[u64; 6]>,
    results: SmallVec<[u64; 4]>,
    /// What any of those words point into. The entry goes when one dies, as its address may be used again.
    objects: SmallVec<[usize; 4]>,
}

/// Recent calls, each in the place that its hash picks.
#[derive(Default)]
pub struct Memo(hashbrown::HashMap<u64, Entry>);

impl Memo {
    pub fn agrees(&mut self, function: usize, arguments: &[u64], results: &[u64]) -> bool {
        let key: SmallVec<_> = [function as u64].iter().chain(arguments).copied().collect();
        let place = foldhash::fast::FixedState::default().hash_one(&key) % MEMO_ENTRIES;
        if let Some(earlier) = self.0.get(&place).filter(|earlier| earlier.key == key) {
            return agree(&earlier.results, results);
        }
        let objects =
            arguments.iter().chain(results).filter_map(|&word| heap::object_containing(word as usize));
        self.0.insert(place, Entry { key, results: results.into(), objects: objects.collect() });
        true
    }

    pub fn forget_the_dead(&mut self, marker: &Marker) {
        self.0.retain(|_, entry| entry.objects.iter().all(|&object| marker.is_marked(object)));
    }
}

fn is_object(word: u64) -> bool {
    heap::object_containing(word as usize) == Some(word as usize)
}

/// Whether two results are the same, or are objects with equal contents.
pub fn agree(earlier: &[u64], later: &[u64]) -> bool {
    let mut budget = MAX_OBJECTS;
    earlier.iter().zip(later).all(|(&a, &b)| same(a, b, &mut budget))
}

fn same(a: u64, b: u64, budget: &mut usize) -> bool {
    a == b || is_object(a) && is_object(b) && alike(a, b, budget)
}

/// Compares only what is certain to be immutable, and to have no padding. Anything else is taken to agree.
fn alike(a: u64, b: u64, budget: &mut usize) -> bool {
    let Some(left) = budget.checked_sub(1) else { return true };
    *budget = left;
    // SAFETY: both are objects.
    let (kinds, values) = unsafe { ([a, b].map(|it| tags::kind(it)), [a, b].map(|it| Value::from_word(it))) };
    if kinds[0] != kinds[1] {
        return false;
    }
    let mut same_at = |offset: usize, bytes: usize| {
        let [a, b] = [a, b].map(|object| {
            let mut word = 0_u64;
            // SAFETY: both objects have a scalar of this size there, and the host is little-endian.
            unsafe { (&raw mut word).cast::<u8>().copy_from((object as usize + offset) as *const u8, bytes) };
            word
        });
        same(a, b, budget)
    };
    if kinds[0] <= tags::SPECIAL {
        return same_at(object::PAYLOAD as usize, size_of::<u64>());
    }
    if let [Some(a), Some(b)] = values.map(Value::downcast::<Str>) {
        return a.as_bytes() == b.as_bytes();
    }
    if let [Some(a), Some(b)] = values.map(Value::downcast::<Frozen<u8>>) {
        return a.as_slice() == b.as_slice();
    }
    if let [Some(a), Some(b)] = values.map(Value::downcast::<Frozen<i64>>) {
        return a.as_slice() == b.as_slice();
    }
    if let [Some(a), Some(b)] = values.map(Value::downcast::<Frozen<Value>>) {
        return a.len() == b.len()
            && a.iter().zip(b.iter()).all(|(a, b)| same(a.to_word(), b.to_word(), budget));
    }
    // SAFETY: it is an object.
    unsafe { heap::fields(a as usize) }
        .iter()
        .all(|field| same_at(HEADER_SIZE + field.offset, field.scalar_bytes))
}
