//! Shadows: what a trace knows of a Rust value.
//!
//! A scalar's shadow is an operation. A reference has the shadow of what it points to, and a field that
//! lives in the heap, such as a `Mut`, has that of its object. Aggregates are never changed once made.

use smallvec::SmallVec;
use tracewright_jit::ir::OpId;

use super::Recorder;

/// A constant, an operation, or an aggregate of shadows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shadow(u32);

/// The shadow of a value that is the same whenever the trace runs.
pub const CONST: Shadow = Shadow(0);

const AGGREGATE: u32 = 1 << 31;

impl Shadow {
    pub(super) fn of(id: OpId) -> Shadow {
        Shadow(id.0 + 1)
    }

    pub(crate) fn op(self) -> Option<OpId> {
        (self != CONST && self.0 & AGGREGATE == 0).then(|| OpId(self.0 - 1))
    }
}

type Parts = SmallVec<[(u64, Shadow); 4]>;

/// Each aggregate lists its parts that are no constants, by key.
#[derive(Default)]
pub(super) struct Aggregates(Vec<Parts>);

impl Recorder {
    pub(super) fn parts(&self, shadow: Shadow) -> Parts {
        self.borrow_parts(shadow).into()
    }

    fn borrow_parts(&self, shadow: Shadow) -> &[(u64, Shadow)] {
        if shadow.0 & AGGREGATE == 0 { &[] } else { &self.aggregates.0[(shadow.0 & !AGGREGATE) as usize] }
    }

    fn add_aggregate(&mut self, parts: Parts) -> Shadow {
        if parts.is_empty() || !self.recording {
            return CONST;
        }
        self.aggregates.0.push(parts);
        Shadow(AGGREGATE | (self.aggregates.0.len() as u32 - 1))
    }

    /// The shadow of one field of an aggregate.
    #[inline(never)]
    pub fn part(&self, whole: Shadow, key: u64) -> Shadow {
        self.borrow_parts(whole).iter().find(|part| part.0 == key).map_or(CONST, |part| part.1)
    }

    /// The shadow of an aggregate with these fields.
    #[inline(never)]
    pub fn aggregate(&mut self, keys: &[u64], parts: &[Shadow]) -> Shadow {
        let parts = keys.iter().copied().zip(parts.iter().copied());
        self.add_aggregate(parts.filter(|part| part.1 != CONST).collect())
    }

    /// The shadow of an aggregate after the field that `path` leads to is assigned.
    #[inline(never)]
    pub fn replace(&mut self, whole: Shadow, path: &[u64], new: Shadow) -> Shadow {
        let [key, deeper @ ..] = path else { return new };
        let old = self.part(whole, *key);
        let new = self.replace(old, deeper, new);
        if new == old {
            return whole;
        }
        let mut parts = self.parts(whole);
        parts.retain(|part| part.0 != *key);
        parts.extend((new != CONST).then_some((*key, new)));
        self.add_aggregate(parts)
    }

    /// Whether no part of a value can differ between runs.
    pub(crate) fn is_constant(&self, shadow: Shadow) -> bool {
        match shadow.op() {
            Some(id) => self.shadow(id) == CONST,
            None => self.borrow_parts(shadow).iter().all(|part| self.is_constant(part.1)),
        }
    }
}
