//! What the driver keeps of one compiled trace: how to resume at each guard, and how often that has happened.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use tracewright_jit::ir::{OpId, Opcode, PackedGuards, Trace, UnpackedGuard};
use tracewright_jit::opt::{LoopHead, Optimised};

use super::tree::{MAX_SETBACKS, Tree};
use crate::heap::Gc;
use crate::record::Resume;
use crate::vm::options;

/// A path is unusual if another is taken this many times as often.
const RARITY: u32 = 4;

pub(super) struct Code {
    pub tree: Gc<Tree>,
    /// As [`Goal::chain`](crate::record::Goal::chain).
    pub chain: u8,
    /// As [`Goal::is_astray`](crate::record::Goal::is_astray).
    is_astray: bool,
    settled_guards: Box<[OpId]>,
    /// The label, if it is a peeled loop, and how often guards after that have failed.
    label: Option<OpId>,
    failures_in_body: Cell<u32>,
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
    pub head: Option<LoopHead>,
    /// Those of its exits, in order.
    tags: Vec<u32>,
    settled_guards: Vec<OpId>,
    label: Option<OpId>,
    packed: PackedGuards,
}

impl Digest {
    pub fn of(recorded: &Trace, Optimised { trace, head }: Optimised) -> Digest {
        let trace = &trace;
        let in_head = head.iter().flat_map(LoopHead::constants).copied();
        let compared = trace.ops.iter().filter(|op| matches!(op.opcode, Opcode::Eq | Opcode::Ne));
        let mut tags: Vec<u32> = trace.exits.iter().map(|exit| exit.tag).collect();
        tags.sort_unstable();
        Digest {
            constants: trace.ops.iter().filter_map(|op| op.as_constant()).chain(in_head).collect(),
            head,
            keys: compared.flat_map(|op| &op.args).filter_map(|&id| trace[id].as_constant()).collect(),
            tags,
            label: trace.label(),
            settled_guards: super::variants::settled_guards(recorded, trace),
            packed: PackedGuards::of(trace),
        }
    }
}

impl Code {
    /// `resumes` are those of the recording, of which the optimised trace needs only some.
    pub fn new(tree: Gc<Tree>, chain: u8, is_astray: bool, digest: Digest, resumes: Vec<Resume>) -> Code {
        let resumes = (0..).zip(resumes).filter(|(tag, _)| digest.tags.binary_search(tag).is_ok()).collect();
        let settled_guards = digest.settled_guards.into();
        Code {
            tree,
            chain,
            is_astray,
            settled_guards,
            label: digest.label,
            failures_in_body: Cell::new(0),
            packed: digest.packed,
            resumes,
            guards: RefCell::default(),
        }
    }

    /// Whether a bridge at this guard would be [astray](super::variants).
    pub fn leads_astray(&self, id: OpId) -> bool {
        self.is_astray || self.settled_guards.binary_search(&id).is_ok()
    }

    /// Whether a guard that has become hot shows that the loop was recorded in an unusual round. It is in the first round, and
    /// hardly any run has got past that.
    pub fn is_seldom_passed(&self, id: OpId) -> bool {
        self.label.is_some_and(|label| id < label)
            && self.failures_in_body.get() < options().bridge_threshold / RARITY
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
        if self.label.is_some_and(|label| id > label) {
            self.failures_in_body.update(|count| count.saturating_add(1));
        }
        self.with_guard(id, |guard| {
            let threshold = u64::from(options().bridge_threshold) << guard.setbacks.min(MAX_SETBACKS);
            guard.failures = (guard.failures + 1) % threshold;
            guard.failures == 0 && !guard.is_awaited
        })
    }
}
