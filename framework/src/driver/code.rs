//! What the driver keeps of one compiled trace: how to resume at each guard, and how often that has happened.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use tracewright_jit::ir::{OpId, Opcode, PackedGuards, Trace, UnpackedGuard};

use super::tree::{MAX_SETBACKS, Tree};
use crate::heap::Gc;
use crate::record::Resume;
use crate::vm::options;

pub(super) struct Code {
    pub tree: Gc<Tree>,
    /// As [`Goal::chain`](crate::record::Goal::chain).
    pub chain: u8,
    packed: PackedGuards,
    /// For the tags that the exits have, in order.
    resumes: Box<[(u32, Resume)]>,
    guards: RefCell<HashMap<OpId, Guard>>,
}

/// A guard that has failed, or been looked at.
#[derive(Default)]
pub(super) struct Guard {
    unpacked: Option<Rc<UnpackedGuard>>,
    failures: u64,
    pub setbacks: u32,
    pub has_bridge: bool,
    /// Its bridge is being compiled in the background.
    pub is_awaited: bool,
}

/// All that the driver needs of an optimised trace.
pub(super) struct Digest {
    pub constants: Vec<u64>,
    /// The constants that it compares with.
    pub keys: Vec<u64>,
    /// Those of its exits, in order.
    tags: Vec<u32>,
    packed: PackedGuards,
}

impl Digest {
    pub fn of(trace: &Trace) -> Digest {
        let compared = trace.ops.iter().filter(|op| matches!(op.opcode, Opcode::Eq | Opcode::Ne));
        let mut tags: Vec<u32> = trace.exits.iter().map(|exit| exit.tag).collect();
        tags.sort_unstable();
        Digest {
            constants: trace.ops.iter().filter_map(|op| op.as_constant()).collect(),
            keys: compared.flat_map(|op| &op.args).filter_map(|&id| trace[id].as_constant()).collect(),
            tags,
            packed: PackedGuards::of(trace),
        }
    }
}

impl Code {
    /// `resumes` are those of the recording, of which the optimised trace needs only some.
    pub fn new(tree: Gc<Tree>, chain: u8, digest: Digest, resumes: Vec<Resume>) -> Code {
        let resumes = (0..).zip(resumes).filter(|(tag, _)| digest.tags.binary_search(tag).is_ok()).collect();
        Code { tree, chain, packed: digest.packed, resumes, guards: RefCell::default() }
    }

    pub fn guard(&self, id: OpId) -> Rc<UnpackedGuard> {
        self.with_guard(id, |guard| {
            guard.unpacked.get_or_insert_with(|| self.packed.unpack(id).into()).clone()
        })
    }

    pub fn resume(&self, guard: &UnpackedGuard) -> &Resume {
        &self.resumes[self.resumes.partition_point(|&(tag, _)| tag < guard.exit.tag)].1
    }

    pub fn with_guard<R>(&self, id: OpId, inspect: impl FnOnce(&mut Guard) -> R) -> R {
        inspect(self.guards.borrow_mut().entry(id).or_default())
    }

    pub fn note_bridge(&self, id: OpId) {
        self.with_guard(id, |guard| (guard.has_bridge, guard.unpacked) = (true, None));
    }

    /// Counts a failure, and tells whether it is time to record a bridge. The count then starts again.
    pub fn count_failure(&self, id: OpId) -> bool {
        self.with_guard(id, |guard| {
            let threshold = u64::from(options().bridge_threshold) << guard.setbacks.min(MAX_SETBACKS);
            guard.failures = (guard.failures + 1) % threshold;
            guard.failures == 0 && !guard.is_awaited
        })
    }
}
