//! The resume log, which lets a failed guard go on in the middle of a step, and the shadows of slots.
//!
//! A guard can fail deep inside a step, in Rust functions that compiled code has no frames for. So the step is run again
//! from its start, by its twin, which is fed what the compiled code saw and skips what it did.
//!
//! | Term | Meaning |
//! |---|---|
//! | snapshot | A frame's words and its slots, as they were at its last merge point |
//! | event | Something that a step cannot work out again from the snapshot: a mutable load, an allocation, the result of a call, a choice of a hint. A store is an event with no words |
//! | commit | The point just after an effect. A guard keeps the events up to the last one |
//! | state | One stack of words: for each inlined call, outermost first, its snapshot and then its events |
//!
//! # An example
//!
//! This step adds to a counter, and then tests a limit:
//!
//! ```text
//! let old = counter.value.get();     // event 1: the word `old`
//! counter.value.set(old + 1);        // event 2: no words; commit
//! let limit = counter.limit.get();   // event 3: the word `limit`
//! if old >= limit { ... }            // a guard, as it was false in the recording
//! ```
//!
//! The guard's state is `[pc, slot 0, slot 1, old]`, with two events. The third came after the commit, and is left out.
//! Say that it fails with `old` 9. The driver rebuilds the frame and its slots from the first three words, and calls
//! the step's twin:
//!
//! | The twin reaches | Events left | It does |
//! |---|--:|---|
//! | `value.get()` | 2 | Takes 9 from the state. The field holds 10 by now |
//! | `old + 1` | 1 | Computes it, as ever |
//! | `value.set(..)` | 1 | Nothing, as compiled code has stored it. Replay ends here |
//! | `limit.get()` | 0 | Loads it. No effect has come since compiled code did, so it is the same |
//! | `old >= limit` | 0 | Takes the other branch, and runs on to the next merge point |
//!
//! As all that follows a commit is done again for real, a guard may fail even though its condition holds.
//!
//! If the guard is hot, the twin records as it goes. What is replayed becomes the bridge's inputs, and its first real
//! guard is the test of `limit`, now the other way round.
//!
//! If the step had been in an inlined call, its caller's snapshot and events would come first. The caller's twin
//! replays up to `run`, finds no events left, and so knows that this is the call that was in progress. A frame that
//! *waits* for a [`Flow::call`](crate::Flow::call) is not stepped again: its snapshot is from the moment of that call, its
//! first event is the note, and its second, once the callee is done, the output.

use std::rc::Rc;

use smallvec::SmallVec;
use tracewright_jit::ir::{Exit, ExitId, OpId, Source, Type};

use super::{CONST, Recorder, Shadow, SlotId, Writes};
use crate::frame::Slots;
use crate::frame::records::Outline;
use crate::heap::{Storable, Value};
use crate::hints::Words;

/// A guest call that is in progress within a trace.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Activation {
    /// Where its words start on the stack.
    start: u32,
    events: u32,
    /// The address of the site that it was entered by.
    pub site: usize,
    /// How many more back edges it may take before its loop is called in place of being inlined.
    pub back_edges: u8,
    pub waits: bool,
    /// Its first event is a notice of the driver's, which takes the place of a step.
    pub has_notice: bool,
    /// How many words of its snapshot come before the slots.
    frame_words: u8,
    /// The number by which the recorder knows its first slot.
    first_slot: u32,
    outline: Outline,
}

impl Activation {
    fn new(start: usize, site: usize, back_edges: u8) -> Activation {
        let (start, outline) = (start as u32, Outline::BLANK);
        Activation {
            start,
            events: 0,
            site,
            back_edges,
            waits: false,
            has_notice: false,
            frame_words: 0,
            first_slot: 0,
            outline,
        }
    }

    fn position_of(&self, slot: u16) -> usize {
        self.start as usize + usize::from(self.frame_words) + usize::from(slot)
    }
}

/// How the state of a guard divides into activations.
pub(crate) struct Resume {
    /// Neighbouring guards share these.
    outer: Rc<[Activation]>,
    innermost: Activation,
    /// Whether the guard belongs to the step with which its trace starts.
    pub in_first_step: bool,
    /// For an exposed guard: the slots that have been written since their snapshots, each with the position of
    /// its present value. Those follow the log.
    changed: Box<[(SlotId, u32)]>,
}

pub(super) struct Log {
    pub state: Vec<OpId>,
    activations: SmallVec<[Activation; 4]>,
    /// The height of the stack, and the events of the innermost activation, at the last commit.
    committed: (usize, u32),
    exit: Option<ExitId>,
    pub resumes: Vec<Resume>,
    in_first_step: bool,
    /// The activation whose twins are running.
    level: usize,
    /// In replay: the next word, and the events left at this level.
    cursor: usize,
    events_left: u32,
    slot_base: usize,
    /// `None` for a slot that is dead.
    slots: Vec<Option<OpId>>,
    /// What was written to the frames from outside while they were compiled.
    writes: Option<Writes>,
}

impl Log {
    pub fn new(slot_base: usize) -> Log {
        Log {
            state: Vec::new(),
            activations: SmallVec::new(),
            committed: (0, 0),
            exit: None,
            resumes: Vec::new(),
            in_first_step: true,
            level: 0,
            cursor: 0,
            events_left: 0,
            slot_base,
            slots: Vec::new(),
            writes: None,
        }
    }

    fn address_of(&self, SlotId { level, slot }: SlotId) -> *mut Value {
        let first = self.activations[usize::from(level)].first_slot;
        (self.slot_base as *mut Value).wrapping_add(first as usize + usize::from(slot))
    }
}

impl Resume {
    /// The state at the start of a trace: one activation with no events.
    pub fn at_entry(site: usize) -> Resume {
        let innermost = Activation::new(0, site, 0);
        Resume { outer: Rc::default(), innermost, in_first_step: true, changed: Box::default() }
    }

    fn activation(&self, level: usize) -> &Activation {
        self.outer.get(level).unwrap_or(&self.innermost)
    }

    /// The addresses of the sites of its inlined calls, outermost first. A notice is recorded whether or not its call is
    /// inlined.
    pub fn inlined_sites(&self) -> impl Iterator<Item = usize> {
        (1..self.levels()).map(|level| self.activation(level)).filter(|it| !it.has_notice).map(|it| it.site)
    }

    /// The number of its frames.
    pub fn levels(&self) -> usize {
        self.outer.len() + 1
    }

    pub fn outline(&self, level: usize) -> Outline {
        self.activation(level).outline
    }

    /// Where the state of an exposed guard has values that their slots no longer hold.
    pub fn outdated(&self) -> impl Iterator<Item = usize> {
        self.changed.iter().map(|(slot, _)| self.activation(slot.level.into()).position_of(slot.slot))
    }

    /// Where the state of an exposed guard has the present value of a slot.
    pub fn position_of(&self, slot: SlotId) -> usize {
        let changed = self.changed.iter().find(|changed| changed.0 == slot);
        changed.map_or(self.activation(slot.level.into()).position_of(slot.slot), |it| it.1 as usize)
    }
}

impl Recorder {
    /// Starts to replay the state whose words have been loaded. The writes are made when it is used up.
    pub(crate) fn start_replay(&mut self, resume: &Resume, writes: Option<Writes>) {
        self.log.writes = writes;
        self.log.activations.extend_from_slice(&resume.outer);
        self.log.activations.push(resume.innermost);
        self.log.events_left = resume.activation(0).events;
        self.replaying = true;
        self.commit();
    }

    /// The number of inlined calls around the running twin.
    pub(crate) fn level(&self) -> usize {
        self.log.level
    }

    pub(crate) fn in_first_step(&self) -> bool {
        self.log.in_first_step
    }

    pub(crate) fn activations(&mut self) -> &mut [Activation] {
        &mut self.log.activations
    }

    /// Opens an activation, which needs a snapshot before anything else is recorded.
    pub(crate) fn push_activation(&mut self, site: usize, back_edges: u8) {
        self.log.activations.push(Activation::new(self.log.state.len(), site, back_edges));
        self.log.level += 1;
    }

    /// Closes an activation. Its caller must log and commit the result.
    pub(crate) fn pop_activation(&mut self) {
        let finished = self.log.activations.pop().expect("a call is in progress");
        self.log.state.truncate(finished.start as usize);
        self.log.level -= 1;
    }

    /// In replay: whether the call being made is the one that was in progress. If so, enters it.
    pub(crate) fn enter_replayed_call(&mut self) -> bool {
        let enters = self.log.events_left == 0;
        if enters {
            self.log.level += 1;
            self.log.events_left = self.log.activations[self.log.level].events;
        }
        enters
    }

    /// Notes where the running activation has its slots in this run.
    pub(crate) fn place_slots(&mut self, slots: Slots) {
        let offset = if slots.count() == 0 { 0 } else { self.slot_number(slots.base() as usize) };
        self.log.activations[self.log.level].first_slot = offset as u32;
    }

    /// Cuts the innermost activation back to a frame and its slots.
    pub(crate) fn snapshot(&mut self, frame: &[OpId], outline: Outline, slots: Slots) {
        let empty = self.constant(0);
        self.place_slots(slots);
        let slots = self.slot_range(slots.base() as usize, slots.count().into());
        let log = &mut self.log;
        let innermost = log.activations.last_mut().expect("a call is in progress");
        let frame_words = frame.len() as u8;
        *innermost =
            Activation { events: 0, waits: false, has_notice: false, frame_words, outline, ..*innermost };
        log.state.truncate(innermost.start as usize);
        log.state.extend(frame);
        log.state.extend(log.slots[slots].iter().map(|slot| slot.unwrap_or(empty)));
        self.commit();
    }

    pub(crate) fn end_step(&mut self) {
        self.log.in_first_step = false;
    }

    /// The words of the innermost activation's snapshot, and then of its events.
    pub(crate) fn innermost_words(&self) -> &[OpId] {
        &self.log.state[self.log.activations[self.log.level].start as usize..]
    }

    pub(crate) fn log(&mut self, words: &[OpId]) {
        self.log.state.extend(words);
        self.log.activations[self.log.level].events += 1;
    }

    /// Marks an effect: no later guard repeats what has been logged so far.
    pub(crate) fn commit(&mut self) {
        let innermost = self.log.activations.last().expect("a call is in progress");
        self.log.committed = (self.log.state.len(), innermost.events);
        self.log.exit = None;
    }

    /// The exit for the last commit, and whether this is its first use.
    pub(crate) fn exit(&mut self) -> (ExitId, bool) {
        let log = &mut self.log;
        if let Some(exit) = log.exit {
            return (exit, false);
        }
        let (&innermost, outer) = log.activations.split_last().expect("a call is in progress");
        let innermost = Activation { events: log.committed.1, ..innermost };
        let previous =
            log.resumes.last().map(|resume| &resume.outer).filter(|previous| previous[..] == *outer);
        let outer = previous.map_or_else(|| outer.into(), Rc::clone);
        let state = log.state[..log.committed.0].iter().map(|&id| Source::Value(id)).collect();
        let exit = self.trace.push_exit(Exit { tag: log.resumes.len() as u32, state, ..Exit::default() });
        log.resumes.push(Resume {
            outer,
            innermost,
            in_first_step: log.in_first_step,
            changed: Box::default(),
        });
        log.exit = Some(exit);
        (exit, true)
    }

    /// A new exit for the last commit, which also carries these values.
    pub(crate) fn exit_carrying(&mut self, values: Vec<OpId>) -> ExitId {
        self.log.exit = None;
        let (exit, _) = self.exit();
        self.trace.exits[exit.index()].carried = Some(values);
        exit
    }

    /// Each slot of the outermost `levels` frames, with its address and the operation whose value it holds.
    pub(super) fn slots_now(
        &self,
        levels: usize,
    ) -> impl Iterator<Item = (SlotId, *mut Value, Option<OpId>)> {
        (0..).zip(&self.log.activations[..levels]).flat_map(move |(level, activation)| {
            (0..activation.outline.slot_count).map(move |slot| {
                let number = activation.first_slot as usize + usize::from(slot);
                let (id, value) = (SlotId { level, slot }, self.log.slots.get(number).copied().flatten());
                (id, self.log.address_of(id), value)
            })
        })
    }

    /// If slots have been written since their snapshots, makes an exit for the last commit that also has their
    /// present values, and gives true. A bridge cannot start from such an exit.
    pub(super) fn prepare_exposed_exit(&mut self) -> bool {
        let (log, levels) = (&self.log, self.log.activations.len());
        let changed: Vec<(SlotId, OpId)> = self
            .slots_now(levels)
            .filter_map(|(id, _, value)| Some((id, value?)))
            .filter(|&(id, value)| {
                log.state[log.activations[usize::from(id.level)].position_of(id.slot)] != value
            })
            .collect();
        if changed.is_empty() {
            return false;
        }
        let (exit, _) = self.exit();
        let Exit { tag, state, .. } = &mut self.trace.exits[exit.index()];
        let positions = changed.iter().zip(state.len() as u32..);
        self.log.resumes[*tag as usize].changed =
            positions.map(|(slot, position)| (slot.0, position)).collect();
        state.extend(changed.iter().map(|slot| Source::Value(slot.1)));
        true
    }

    /// The next word of the replay, with its operation if recording.
    pub(crate) fn replay_word(&mut self) -> (u64, Option<OpId>) {
        self.log.cursor += 1;
        (self.replayed.get(self.log.cursor - 1), self.log.state.get(self.log.cursor - 1).copied())
    }

    #[inline(never)]
    pub(crate) fn replay_words(&mut self, count: usize) -> (Words<u64>, Words<Shadow>) {
        let (mut words, mut shadows) = (Words::default(), [CONST; _]);
        for index in 0..count {
            let (word, id) = self.replay_word();
            (words[index], shadows[index]) = (word, id.map_or(CONST, |id| self.shadow(id)));
        }
        (words, shadows)
    }

    /// Ends the replay of a snapshot. Guards are real from the end of the log on.
    pub(crate) fn replayed_snapshot(&mut self) {
        self.replaying = self.log.events_left > 0 || self.log.level + 1 < self.log.activations.len();
        if self.replaying {
            return;
        }
        // Replay is over. Its words are roots, and would keep alive what the guest drops while the recording goes on.
        self.replayed.with(Vec::clear);
        for (slot, word) in self.log.writes.take().iter().flat_map(Writes::iter) {
            // SAFETY: every frame has been rebuilt with its slots, and the word is that of a value.
            unsafe { self.log.address_of(slot).write(Value::from_word(word)) };
        }
    }

    pub(crate) fn replayed_event(&mut self) {
        self.log.events_left -= 1;
        self.replayed_snapshot();
    }

    #[inline(never)]
    pub(crate) fn operands(&mut self, shadows: &[Shadow], words: &[u64]) -> SmallVec<[OpId; 8]> {
        let operand = |(&shadow, &word): (&Shadow, &u64)| match shadow.op() {
            Some(id) => self.operand(shadow, word, self.op(id).ty),
            None => self.operand(CONST, word, Type::Word),
        };
        shadows.iter().zip(words).map(operand).collect()
    }

    fn slot_number(&self, address: usize) -> usize {
        let offset = address.checked_sub(self.log.slot_base);
        offset.expect("these slots belong to a frame outside the trace") / size_of::<u64>()
    }

    /// The numbers by which the recorder knows `count` slots at `address`.
    fn slot_range(&mut self, address: usize, count: usize) -> std::ops::Range<usize> {
        if count == 0 {
            return 0..0;
        }
        let start = self.slot_number(address);
        if self.log.slots.len() < start + count {
            self.log.slots.resize(start + count, None);
        }
        start..start + count
    }

    /// The operation whose value a slot holds, unless the slot is dead or new, and so empty.
    pub(crate) fn slot(&mut self, address: usize) -> &mut Option<OpId> {
        let index = self.slot_range(address, 1).start;
        &mut self.log.slots[index]
    }
}
