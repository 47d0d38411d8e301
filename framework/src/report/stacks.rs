//! The guest's stack, in a form that the sampler's thread can read at any moment.
//!
//! Each depth of each stack has a *cell*, which holds a path. An interpreted frame stores its line there before each
//! step. Before a call, compiled code stores the lines of all its frames in the cell of the outermost. The cells of the
//! others are stale, so a reading starts at the outermost call, and steps over them.
//!
//! All threads and fibers share one table, at places that are hashed from their ids. So a switch costs nothing, and a
//! reading that races with one stays within bounds. Where two stacks overlap, a few samples get wrong callers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::notes::{PathId, Places};

/// The most cells that a reading takes from the outer end of a stack.
const REACH: usize = 256;

#[derive(Clone)]
pub(super) struct Stacks(Arc<Box<[AtomicU64]>>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Reading {
    /// Outermost first. In a very deep stack, the empty path stands for those that are left out.
    pub callers: Vec<PathId>,
    /// What the cell at the current depth holds, unless one of `callers` covers that depth.
    pub innermost: Option<PathId>,
}

impl Stacks {
    pub const CELLS: usize = 1 << 22;
    pub const FACTOR: usize = 0x9e37_79b9_7f4a_7c15;
    pub const SHIFT: usize = (usize::BITS - Stacks::CELLS.ilog2()) as usize;

    pub fn new() -> Stacks {
        // SAFETY: zero is a valid atomic. Pages of zeros take no memory until they are written.
        Stacks(Arc::new(unsafe { Box::new_zeroed_slice(Stacks::CELLS).assume_init() }))
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// What a cell holds for a path.
    pub fn word(path: PathId, places: &Places) -> u64 {
        u64::from(places[path].length) << 32 | u64::from(path.0)
    }

    fn cell(&self, stack: u64, depth: u64) -> &AtomicU64 {
        let first = (stack as usize).wrapping_mul(Stacks::FACTOR) >> Stacks::SHIFT;
        &self.0[(first + depth as usize) % Stacks::CELLS]
    }

    pub fn set(&self, stack: u64, depth: u64, word: u64) {
        self.cell(stack, depth).store(word, Relaxed);
    }

    pub fn read(&self, stack: u64, depth: u64) -> Reading {
        let (mut reading, mut next) = (Reading::default(), 1);
        while next <= depth {
            if reading.callers.len() == REACH && next < depth {
                reading.callers.push(PathId::default());
                next = depth;
            }
            let word = self.cell(stack, next).load(Relaxed);
            if next == depth {
                reading.innermost = Some(PathId(word as u32));
            } else {
                reading.callers.push(PathId(word as u32));
            }
            next += (word >> 32).max(1);
        }
        reading
    }
}
