//! Walking the guest stack, through interpreted, compiled and inlined frames.

use std::ops::Range;

use super::exposed::Exposed;
use super::probes::Probe;
use crate::frame::Slots;
use crate::frame::records::{Entry, Outline, Record};
use crate::heap::{Array, Gc, Stack, Storable, Value};
use crate::vm::{StackState, context, mutator};

/// A guest call in progress. Use it only until the opaque function that asked for it returns, and until its stack runs
/// again.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Caller {
    /// The object of its [`Frame::position`](crate::Frame::position).
    pub code: Value,
    /// The number of its [`Frame::position`](crate::Frame::position).
    pub position: u32,
    /// What [`call_depth`] gives while it is the innermost call.
    pub depth: usize,
    /// Its slots, unless it is running as machine code or on another stack. [`get`](Caller::get) and [`set`](Caller::set) reach
    /// them either way.
    pub slots: Option<Slots>,
    slot_count: u16,
    home: Home,
    whose: Whose,
}

/// The stack that is walked. Without an object it is the running one.
#[derive(Clone, Copy)]
pub(super) struct Whose(pub Option<Gc<Stack>>);

impl Whose {
    fn parked(self) -> Option<Gc<Stack>> {
        self.0.filter(|stack| !stack.is_mounted())
    }

    pub fn state(&self) -> &StackState {
        match &self.0 {
            Some(stack) if !stack.is_mounted() => stack.saved.peek(),
            _ => &mutator().stack,
        }
    }

    /// Follows any change to what the stack's frames hold.
    pub fn note_change(self) {
        if let Some(stack) = self.parked() {
            stack.note_change();
        }
    }

    fn depth(self) -> u64 {
        self.parked().map_or(context().depth.get(), |stack| stack.saved.parked_depth.get().into())
    }

    fn record(self, depth: u64) -> Record {
        Entry::at(self.state().records.get() as u64, depth).read()
    }
}

/// Where a frame's slots are.
#[derive(Clone, Copy)]
enum Home {
    Memory(Slots),
    /// In the frame at `depth` of a run of machine code.
    Exposed {
        address: u64,
        innermost: u64,
        depth: u64,
    },
}

impl Caller {
    /// How many slots it has.
    pub fn slot_count(self) -> u16 {
        self.slot_count
    }

    /// Reads a slot. One that is not [live](crate::Frame::is_live) may be empty.
    ///
    /// # Panics
    /// If there is no such slot.
    pub fn get(self, slot: u16) -> Value {
        let mut found = Value::EMPTY;
        self.read(slot..slot + 1, |value| found = value);
        found
    }

    /// Copies some slots, more quickly than by reading each.
    ///
    /// # Panics
    /// If there are no such slots.
    pub fn copy(self, slots: Range<u16>) -> Gc<Array<Value>> {
        let (values, mut indices) = (Array::new(slots.len()), 0..);
        self.read(slots, |value| values.set(indices.next().unwrap_or_default(), value));
        values
    }

    /// Writes a slot. If the call is running as machine code, it goes on in the interpreter.
    ///
    /// # Panics
    /// If there is no such slot.
    pub fn set(self, slot: u16, value: Value) {
        assert!(slot < self.slot_count, "slot {slot} is out of range");
        mutator().foreign_writes.set(mutator().foreign_writes.get() + 1);
        match self.home {
            Home::Memory(slots) => {
                slots.set(slot, value);
                self.whose.note_change();
            }
            Home::Exposed { address, innermost, depth } => {
                exposed(self.whose, address, innermost).write(depth, slot, value)
            }
        }
    }

    fn read(self, slots: Range<u16>, mut visit: impl FnMut(Value)) {
        assert!(slots.end <= self.slot_count, "slots {slots:?} are out of range");
        match self.home {
            Home::Memory(memory) => slots.for_each(|slot| visit(memory.get(slot))),
            Home::Exposed { address, innermost, depth } => {
                exposed(self.whose, address, innermost).read(depth, slots, visit)
            }
        }
    }
}

fn exposed(whose: Whose, address: u64, innermost: u64) -> Exposed {
    let is_there = |record| matches!(record, Record::Compiled(found) if found == address);
    assert!(
        innermost <= whose.depth() && is_there(whose.record(innermost)),
        "this `Caller` has outlived the call that it was found in"
    );
    // SAFETY: the entry is one that the walk found, and is unchanged.
    unsafe { Exposed::at(whose, address, innermost) }
}

/// Makes [`callers`] work in this VM, and the collections that the guest asks for exact, at the cost of a few
/// stores before each call that compiled code makes. Call it before any guest code runs.
pub fn track_callers() {
    mutator().tracks_callers.set(true);
    super::exact::install();
}

/// How many frames are in progress. It is for opaque functions that declare no `writes`.
pub fn call_depth() -> usize {
    context().depth.get() as usize
}

/// Each guest call in progress that has a [`Frame::position`](crate::Frame::position), innermost first, whether it
/// is interpreted, compiled or inlined. It is for opaque functions that declare no `writes`. The calls keep the
/// values alive.
///
/// # Panics
/// Unless [`track_callers`] has been called, and if the iterator is used beneath another call than it was made in.
pub fn callers() -> impl Iterator<Item = Caller> {
    walk(Whose(None))
}

impl Stack {
    /// As [`callers`], for any thread or fiber. One that has not started or has ended has none.
    ///
    /// # Panics
    /// Unless [`track_callers`] has been called, and if the iterator is used after the stack has moved on.
    pub fn callers(&self) -> impl Iterator<Item = Caller> + use<> {
        let is_running = self.is_mounted();
        walk(Whose(Some(Gc::of(self))))
            .map(move |call| Caller { slots: call.slots.filter(|_| is_running), ..call })
    }
}

/// As [`callers`], and while a tool is attached also the frames without a position. Their code is a probe.
pub(crate) fn all_callers() -> impl Iterator<Item = Caller> {
    walk_all(Whose(None))
}

pub(super) fn walk(whose: Whose) -> impl Iterator<Item = Caller> {
    walk_all(whose).filter(|call| !call.code.is::<Probe>())
}

fn walk_all(whose: Whose) -> impl Iterator<Item = Caller> {
    assert!(mutator().tracks_callers.get(), "`callers` needs `track_callers`");
    // A frame that shares its caller's slots has their current values, perhaps in registers. So the caller's are read
    // from that frame.
    let mut borrowed = None;
    frames(whose).filter_map(move |(depth, outline, own)| {
        let home = borrowed.unwrap_or(own);
        borrowed = outline.shares_slots.then_some(home);
        (outline.code != 0).then(|| Caller {
            // SAFETY: the code is an object of a call in progress, which its frame or its trace keeps alive.
            code: unsafe { Value::from_word(outline.code) },
            position: outline.position,
            depth: depth as usize,
            slots: if let Home::Memory(slots) = home { Some(slots) } else { None },
            slot_count: outline.slot_count,
            home,
            whose,
        })
    })
}

/// Every frame with its depth, innermost first.
fn frames(whose: Whose) -> impl Iterator<Item = (u64, Outline, Home)> {
    let mut run: Option<Exposed> = None;
    let innermost_call = move || (whose.depth(), whose.state().segment.get());
    let start = innermost_call();
    (1..=start.0).rev().map(move |depth| {
        assert!(innermost_call() == start, "a walk of `callers` has left the call that it was started in");
        let inside = match run.take_if(|run| run.outermost_depth() <= depth) {
            Some(inside) => inside,
            None => match whose.record(depth) {
                Record::Interpreted(outline, slots) => return (depth, outline, Home::Memory(slots)),
                // SAFETY: the walk has stepped over the stale entries, so this one's call is in progress.
                Record::Compiled(address) => unsafe { Exposed::at(whose, address, depth) },
            },
        };
        let home = Home::Exposed { address: inside.address(), innermost: inside.innermost_depth(), depth };
        (depth, run.insert(inside).outline(depth), home)
    })
}

/// The runs of machine code that are in progress, innermost first.
pub(super) fn machine_runs(whose: Whose) -> impl Iterator<Item = Exposed> {
    frames(whose).filter_map(move |(_, _, home)| match home {
        Home::Exposed { address, innermost, depth } if depth == innermost => {
            Some(exposed(whose, address, innermost))
        }
        _ => None,
    })
}
