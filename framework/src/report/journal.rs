//! What has happened to every trace of this thread, dead ones included. It holds no guest object.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use tracewright_jit::backend::{CodeId, GuardId};
use tracewright_jit::ir::{Op, OpId, Opcode, Trace};

use super::instrument::{Counters, instrument};
use super::notes::{Fold, LineId, NoteId, Notes, Places};
use super::sampler::{PHASES, Phase, switch_to};
use crate::driver::Validity;
use crate::{Location, Options};

/// An entry of [`Journal::traces`].
pub(super) type TraceId = usize;

/// A trace that was compiled.
pub(super) struct Compiled {
    pub start: LineId,
    /// The guard that it is the bridge of, in the parent's `optimised`.
    pub parent: Option<(TraceId, OpId)>,
    pub root: TraceId,
    /// Both are without the contents of their exits.
    pub recorded: Trace,
    pub optimised: Trace,
    /// The number of each optimised operation in the trace that was compiled.
    compiled_ids: Vec<OpId>,
    pub machine_code: Vec<u8>,
    pub counters: Box<Counters>,
    /// Its own. Those of its calls follow.
    pub meter: usize,
    /// How often each guard went back to the interpreter.
    pub deopts: HashMap<OpId, u64>,
    pub bridges: Vec<(OpId, TraceId)>,
    /// For a root: the field whose change discarded its tree.
    pub invalidated_by: Option<&'static str>,
    validity: Weak<Validity>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Cause {
    /// A `Quasi` of this name changed.
    Changed(&'static str),
    Aborted(&'static str),
}

/// A recording that came to nothing, or a tree that was discarded.
pub(super) struct Setback {
    pub cause: Cause,
    pub note: NoteId,
    pub start: LineId,
    pub operations: usize,
    pub trace: Option<TraceId>,
}

pub(super) struct Journal {
    pub threshold: u32,
    pub bridge_threshold: u32,
    pub is_enabled: bool,
    pub places: Places,
    pub traces: Vec<Compiled>,
    pub setbacks: Vec<Setback>,
    /// The nanoseconds of each meter, once the journal is closed.
    pub times: Vec<f64>,
    /// The driver reuses its numbers.
    latest: HashMap<CodeId, TraceId>,
    /// By the address of a `Quasi`: the trees that have folded it.
    readers: HashMap<usize, Vec<(TraceId, Fold)>>,
    /// The `Quasi` that was last seen to have changed.
    last_change: Option<usize>,
}

thread_local! {
    static JOURNAL: RefCell<Option<Box<Journal>>> = const { RefCell::new(None) };
}

/// Lends the journal, if a report is wanted.
#[inline]
pub(super) fn with<R>(action: impl FnOnce(&mut Journal) -> R) -> Option<R> {
    JOURNAL.with_borrow_mut(|journal| journal.as_deref_mut().map(action))
}

impl Journal {
    pub fn open(options: &Options) {
        JOURNAL.set(Some(Box::new(Journal {
            threshold: options.threshold,
            bridge_threshold: options.bridge_threshold,
            is_enabled: options.enabled,
            places: Places::new(),
            traces: Vec::new(),
            setbacks: Vec::new(),
            times: vec![0.0; PHASES],
            latest: HashMap::new(),
            readers: HashMap::new(),
            last_change: None,
        })));
    }

    pub fn close(&mut self, samples: Vec<f64>) {
        self.times.iter_mut().zip(samples).for_each(|(time, sampled)| *time = sampled);
    }

    fn guard(&self, guard: GuardId) -> Option<(TraceId, OpId)> {
        let trace = *self.latest.get(&guard.code)?;
        Some((trace, OpId(self.traces[trace].compiled_ids.binary_search(&guard.op).ok()? as u32)))
    }

    pub fn time(&self, phase: Phase) -> f64 {
        self.times[phase as usize]
    }

    pub fn total_time(&self) -> f64 {
        self.times.iter().sum()
    }

    /// The time in a trace's own code, and in the functions that it calls.
    pub fn times_of(&self, trace: &Compiled) -> (f64, f64) {
        (self.times[trace.meter], self.times[trace.meter + 1..][..calls(&trace.optimised)].iter().sum())
    }

    /// How often each guard of a trace failed, into a bridge or not.
    pub fn failures(&self, trace: &Compiled) -> HashMap<OpId, u64> {
        let mut failures = trace.deopts.clone();
        for &(guard, bridge) in &trace.bridges {
            *failures.entry(guard).or_default() += self.traces[bridge].counters.entries.get();
        }
        failures
    }

    /// How often each optimised operation of a trace was reached.
    pub fn runs(&self, trace: &Compiled) -> Vec<u64> {
        let (failures, mut reaching) = (self.failures(trace), trace.counters.entries.get());
        let runs = trace.optimised.iter().map(|(id, op)| {
            let left = match op.opcode {
                Opcode::Label => trace.counters.rounds.get(),
                _ => reaching.saturating_sub(failures.get(&id).copied().unwrap_or(0)),
            };
            std::mem::replace(&mut reaching, left)
        });
        runs.collect()
    }
}

fn calls(trace: &Trace) -> usize {
    trace.ops.iter().filter(|op| op.opcode == Opcode::Call).count()
}

fn without_exits(trace: &Trace) -> Trace {
    Trace {
        ops: trace.ops.iter().map(Op::clone).collect(),
        callees: trace.callees.clone(),
        ..Trace::default()
    }
}

/// A trace that is about to be compiled.
pub(crate) struct Candidate<'a> {
    notes: &'a Notes,
    trace: Compiled,
}

impl<'a> Candidate<'a> {
    /// Instruments `optimised`.
    #[cold]
    pub fn new(notes: &'a Notes, recorded: &Trace, optimised: &mut Trace) -> Option<Candidate<'a>> {
        with(|journal| {
            let (meter, counters, plain) = (journal.times.len(), Box::default(), without_exits(optimised));
            journal.times.resize(meter + 1 + calls(optimised), 0.0);
            let trace = Compiled {
                start: LineId::default(),
                parent: None,
                root: 0,
                recorded: without_exits(recorded),
                optimised: plain,
                compiled_ids: instrument(optimised, &counters, meter),
                machine_code: Vec::new(),
                counters,
                meter,
                deopts: HashMap::new(),
                bridges: Vec::new(),
                invalidated_by: None,
                validity: Weak::new(),
            };
            Candidate { notes, trace }
        })
    }

    /// Enters it in the journal, now that it has code.
    #[cold]
    pub fn accept(
        self,
        code: CodeId,
        guard: Option<GuardId>,
        start: Location,
        machine_code: Vec<u8>,
        validity: &Rc<Validity>,
    ) {
        with(|journal| {
            let (id, parent) = (journal.traces.len(), guard.and_then(|guard| journal.guard(guard)));
            let root = parent.map_or(id, |(parent, _)| journal.traces[parent].root);
            if let Some((parent, guard)) = parent {
                journal.traces[parent].bridges.push((guard, id));
            }
            for &fold in &self.notes.folds {
                journal.readers.entry(fold.address).or_default().push((root, fold));
            }
            let (start, validity) = (journal.places.line(start), Rc::downgrade(validity));
            journal.traces.push(Compiled { start, parent, root, machine_code, validity, ..self.trace });
            journal.latest.insert(code, id);
            journal.last_change = None;
        });
    }
}

/// A guard with no bridge has failed.
#[inline]
pub(crate) fn guard_failed(guard: GuardId) {
    with(|journal| {
        switch_to(Phase::Crossing);
        if let Some((trace, guard)) = journal.guard(guard) {
            *journal.traces[trace].deopts.entry(guard).or_default() += 1;
        }
    });
}

/// The `Quasi` at `address` has another value than a trace or a recording read.
#[cold]
pub(crate) fn changed(address: usize) {
    with(|journal| {
        journal.last_change = Some(address);
        for (root, fold) in journal.readers.remove(&address).unwrap_or_default() {
            let trace = &mut journal.traces[root];
            // The address of a dead tree's constant may have been given to another object.
            if trace.validity.strong_count() > 0 && trace.invalidated_by.is_none() {
                trace.invalidated_by = Some(fold.field);
                journal.setbacks.push(Setback {
                    cause: Cause::Changed(fold.field),
                    note: fold.note,
                    start: trace.start,
                    operations: trace.recorded.ops.len(),
                    trace: Some(root),
                });
            }
        }
    });
}

/// A recording has come to nothing. `is_stale` tells that something it took for constant had changed.
#[cold]
pub(crate) fn aborted(notes: &Notes, start: Location, reason: &'static str, is_stale: bool) {
    with(|journal| {
        let change = journal.last_change.take().filter(|_| is_stale);
        let (cause, note) = match notes.folds.iter().find(|fold| Some(fold.address) == change) {
            Some(fold) => (Cause::Changed(fold.field), fold.note),
            None => (Cause::Aborted(reason), notes.latest),
        };
        let start = journal.places.line(start);
        journal.setbacks.push(Setback { cause, note, start, operations: notes.operations, trace: None });
    });
}
