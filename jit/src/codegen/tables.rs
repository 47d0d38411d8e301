//! What a back end remembers of its targets, its code and the latest stop. Compiled code holds addresses into
//! these tables, so they never move.

use super::allocate::Head;
use super::registers::{Home, Location};
use super::{Environment, Root, context};
use crate::Runtime;
use crate::backend::{CodeId, GuardId};
use crate::ir::{OpId, TargetId};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

/// What jumps and calls to a target go through.
#[repr(C)]
pub(super) struct TargetCell {
    /// The address of its code, or of [`super::Routines::no_code`].
    pub code: Cell<usize>,
    /// The address of its [`super::Kind::Arrive`], or of [`super::Routines::no_arrival`].
    pub arrival: Cell<usize>,
    pub jump_bytes: Cell<usize>,
    pub target: TargetId,
    pub inputs: Cell<usize>,
}

/// What the bridges of an entry trace share.
#[derive(Clone)]
pub(super) struct Tree {
    pub target: TargetId,
    pub root: Root,
    /// Where the root has its inputs at its start.
    pub inputs: Vec<Home>,
    /// The address at which a round of its loop starts, and what is expected there.
    pub head: (usize, Head),
}

pub(super) struct Code {
    pub range: Range<usize>,
    pub tree: Rc<Tree>,
    pub slots: u32,
    pub frame_bytes: i32,
    /// For each guard, in order, its operation and where the homes of its live values start.
    pub guards: Vec<(OpId, u32)>,
    pub homes: Vec<Home>,
    /// As [`super::Assembly::exits`], sorted.
    pub exits: Vec<(u32, u32)>,
}

impl Code {
    pub fn guard_number(&self, op: OpId) -> usize {
        self.guards.binary_search_by_key(&op, |guard| guard.0).expect("the operation is a guard with an exit")
    }

    pub fn homes_at(&self, guard: usize) -> &[Home] {
        let end = self.guards.get(guard + 1).map_or(self.homes.len(), |next| next.1 as usize);
        &self.homes[self.guards[guard].1 as usize..end]
    }

    /// The addresses of the branches that a guard takes when it fails.
    pub fn branches_of(&self, guard: usize) -> impl Iterator<Item = usize> {
        let first = self.exits.partition_point(|exit| (exit.0 as usize) < guard);
        let own = self.exits[first..].iter().take_while(move |exit| exit.0 as usize == guard);
        own.map(|exit| self.range.start + exit.1 as usize)
    }
}

pub(super) struct Tables {
    pub targets: RefCell<Vec<Rc<TargetCell>>>,
    pub free_targets: RefCell<Vec<TargetId>>,
    pub codes: RefCell<HashMap<CodeId, Code>>,
    /// Set by compiled code, if the latest stop was at a target with no code.
    pub reached_cell: Cell<*const TargetCell>,
    /// Otherwise, the guard that failed, and its live values.
    pub failed_guard: Cell<Option<GuardId>>,
    pub words: RefCell<Vec<u64>>,
    size_classes: [[u16; 2]; Environment::SMALL_BYTES / 8 + 1],
}

impl Tables {
    pub fn new(runtime: &Runtime) -> Box<Tables> {
        let class = |words: usize| {
            let (class, size) = (runtime.size_class)(words.max(1) * 8)?;
            Some([u16::try_from(context::cursor(class)).ok()?, u16::try_from(size).ok()?])
        };
        Box::new(Tables {
            targets: RefCell::default(),
            free_targets: RefCell::default(),
            codes: RefCell::default(),
            reached_cell: Cell::new(std::ptr::null()),
            failed_guard: Cell::new(None),
            words: RefCell::default(),
            size_classes: std::array::from_fn(|words| class(words).unwrap_or_default()),
        })
    }

    pub fn environment(&self, runtime: Runtime) -> Environment {
        Environment {
            runtime,
            leave: Tables::leave as *const () as usize,
            tables: self as *const Tables as usize,
            reached_cell: self.reached_cell.as_ptr() as usize,
            size_classes: self.size_classes.as_ptr() as usize,
        }
    }

    /// # Safety
    /// As [`Environment::leave`] describes, `saved` points at the registers, below the guard's frame.
    unsafe extern "C" fn leave(&self, code: u32, guard: u32, saved: *const u64) -> usize {
        let codes = self.codes.borrow();
        let record = &codes[&CodeId(code)];
        let frame_top = (Environment::SAVED_BYTES + record.frame_bytes as usize) / 8;
        let mut words = self.words.borrow_mut();
        words.clear();
        words.extend(record.homes_at(guard as usize).iter().map(|home| {
            let index = match home.best() {
                Some(Location::Register(register)) => register.index(),
                Some(Location::Slot(slot)) => frame_top - 1 - slot.0 as usize,
                _ => unreachable!("a live value is in a register or a slot"),
            };
            // SAFETY: the index is that of a saved register or of a slot of the frame.
            unsafe { *saved.add(index) }
        }));
        self.reached_cell.set(std::ptr::null());
        self.failed_guard.set(Some(GuardId { code: CodeId(code), op: record.guards[guard as usize].0 }));
        record.frame_bytes as usize
    }
}
