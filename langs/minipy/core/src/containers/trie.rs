//! An immutable map whose keys are objects, known by their addresses. A change makes a new map, which shares all but
//! one path with the old.
//!
//! Each level of the tree branches on five bits of a key's code. No two live objects have the same code, so there are
//! no collisions to handle, and a path has 13 levels at most.

use tracewright::{Frozen, Gc, Object, Value, Vector, new, traced};

use crate::runtime::errors::PyResult;

const BITS: u32 = 5;

#[derive(Object)]
pub struct Trie {
    /// A bit for each of the 32 branches that is in use.
    used: u32,
    /// For each of those bits, from the lowest, a [`Leaf`] or a `Trie` of two keys or more.
    branches: Gc<Frozen<Value>>,
    count: usize,
}

#[derive(Object)]
struct Leaf {
    key: Value,
    value: Value,
}

/// The bit of the branch that a key takes at a depth. Multiplying by an odd number loses nothing of the address, and
/// mixes it into the high bits, which are used first.
fn bit_of(key: Value, depth: u32) -> u32 {
    let code = key.identity().wrapping_mul(0x9E37_79B9_7F4A_7C15);
    1 << (code << (depth * BITS) >> (u64::BITS - BITS))
}

#[traced]
impl Trie {
    #[native]
    pub fn new() -> Gc<Trie> {
        new!(Trie { used: 0, branches: Frozen::from_slice(&[]), count: 0 })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The key's value, or empty.
    #[elidable]
    pub fn get(&self, key: Value) -> Value {
        let (mut branch, mut depth) = (self.branch(bit_of(key, 0)), 1);
        while let Some(inner) = branch.downcast::<Trie>() {
            branch = inner.branch(bit_of(key, depth));
            depth += 1;
        }
        branch.downcast::<Leaf>().filter(|leaf| leaf.key == key).map_or(Value::EMPTY, |leaf| leaf.value)
    }

    /// A map in which the key has this value, or has none if that is empty.
    #[opaque(writes())]
    pub fn with(&self, key: Value, value: Value) -> Gc<Trie> {
        self.changed(key, value, 0)
    }
}

impl Trie {
    /// The keys and values, in turn.
    pub fn entries(&self) -> PyResult<Gc<Vector<Value>>> {
        let entries = Vector::new();
        entries.try_reserve(2 * self.count)?;
        self.list_in(entries);
        Ok(entries)
    }

    fn list_in(&self, entries: Gc<Vector<Value>>) {
        for branch in self.branches.iter() {
            if let Some(inner) = branch.downcast::<Trie>() {
                inner.list_in(entries);
            } else if let Some(leaf) = branch.downcast::<Leaf>() {
                entries.push(leaf.key);
                entries.push(leaf.value);
            }
        }
    }

    fn position_of(&self, bit: u32) -> usize {
        (self.used & (bit - 1)).count_ones() as usize
    }

    /// Empty if it is not in use.
    fn branch(&self, bit: u32) -> Value {
        if self.used & bit == 0 { Value::EMPTY } else { self.branches.get(self.position_of(bit)) }
    }

    fn changed(&self, key: Value, value: Value, depth: u32) -> Gc<Trie> {
        let bit = bit_of(key, depth);
        let old = self.branch(bit);
        let inner = match old.downcast::<Leaf>() {
            Some(other) if other.key != key => {
                Some(Trie::new().with_branch(bit_of(other.key, depth + 1), old))
            }
            _ => old.downcast::<Trie>(),
        };
        let branch = match inner.map(|inner| inner.changed(key, value, depth + 1)) {
            Some(inner) if inner.count == 1 => inner.branches.get(0),
            Some(inner) => Value::object(inner),
            None if value.is_empty() => Value::EMPTY,
            None => Value::object(new!(Leaf { key: key, value: value })),
        };
        self.with_branch(bit, branch)
    }

    /// A copy with one branch replaced, or dropped if `branch` is empty.
    fn with_branch(&self, bit: u32, branch: Value) -> Gc<Trie> {
        let count_of =
            |branch: Value| branch.downcast::<Trie>().map_or(usize::from(!branch.is_empty()), |it| it.count);
        let (position, old) = (self.position_of(bit), self.branch(bit));
        let (dropped, added) = (usize::from(!old.is_empty()), usize::from(!branch.is_empty()));
        let branches = Frozen::from_fn(self.branches.len() + added - dropped, |at| {
            if at < position {
                self.branches.get(at)
            } else if at < position + added {
                branch
            } else {
                self.branches.get(at + dropped - added)
            }
        });
        let used = if branch.is_empty() { self.used & !bit } else { self.used | bit };
        new!(Trie { used: used, branches: branches, count: self.count + count_of(branch) - count_of(old) })
    }
}
