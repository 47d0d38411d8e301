//! Whether an elidable function's results agree with those that it gave before.

use std::hash::BuildHasher;

use smallvec::SmallVec;
use tracewright_jit::runtime::value as tags;

use crate::heap::{self, HEADER_SIZE, Marker, Str, Value, Word};

const MEMO_ENTRIES: u64 = 4096;
/// The most pairs of objects that one comparison looks into. Beyond that it assumes that they agree.
const MAX_OBJECTS: usize = 256;

struct Entry {
    /// The function's number and its arguments.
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
    let mut same =
        |(&a, &b): (&u64, &u64)| a == b || is_object(a) && is_object(b) && alike(a, b, &mut budget);
    earlier.iter().zip(later).all(&mut same)
}

fn alike(a: u64, b: u64, budget: &mut usize) -> bool {
    let Some(left) = budget.checked_sub(1) else { return true };
    *budget = left;
    // SAFETY: both are objects.
    let (kinds, values) = unsafe { ([a, b].map(|it| tags::kind(it)), [a, b].map(|it| Value::from_word(it))) };
    if kinds[0] != kinds[1] {
        return false;
    }
    if let [Some(a), Some(b)] = values.map(Value::downcast::<Str>) {
        return a.as_bytes() == b.as_bytes();
    }
    // A struct's padding may hold anything, but a word's first byte is hardly ever padding.
    let compared = if kinds[0] <= tags::SPECIAL { u64::MAX } else { 0xff };
    let size = heap::size_of_object(a as usize).min(heap::size_of_object(b as usize));
    (HEADER_SIZE..size & !7).step_by(8).all(|offset| {
        // SAFETY: the word is within both objects' cells.
        let [a, b] =
            [a, b].map(|object| unsafe { ((object as usize + offset) as *const u64).read_volatile() });
        a == b || if is_object(a) && is_object(b) { alike(a, b, budget) } else { (a ^ b) & compared == 0 }
    })
}
