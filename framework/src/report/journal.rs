//! What has happened to every trace of a VM, dead ones included. It holds no guest object.

use std::any::Any;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Weak;

use hashbrown::HashMap;
use tracewright_jit::backend::{CodeId, GuardId};
use tracewright_jit::ir::{Op, OpId, Opcode, Trace};

use super::instrument::{Counters, instrument};
use super::notes::{Fold, LineId, NoteId, Notes, Places};
use super::sampler::{Meter, Samples, Work};
use super::sources::Sources;
use super::stacks::Stacks;
use crate::frame::Location;
use crate::observe::{Compilation, Product};
use crate::options::Options;
use crate::vm::{Phase, vm};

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
    /// As [`Product::origins`].
    pub origins: Vec<(usize, u32)>,
    /// The guest lines that it passes through.
    pub lines: BTreeSet<LineId>,
    pub counters: Box<Counters>,
    pub meters: Range<usize>,
    /// How often each guard went back to the interpreter.
    pub deopts: HashMap<OpId, u64>,
    pub bridges: Vec<(OpId, TraceId)>,
    /// For a root: the field whose change discarded its tree.
    pub invalidated_by: Option<&'static str>,
    /// As [`Product::tree`].
    tree: Weak<dyn Any>,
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
    /// The read of the `Quasi` that has changed.
    pub fold: Option<Fold>,
    /// The first trace to be compiled after it.
    pub next_trace: TraceId,
}

pub(super) struct Journal {
    pub threshold: u32,
    pub bridge_threshold: u32,
    pub is_enabled: bool,
    /// Only the page shows machine code.
    keeps_code: bool,
    pub places: Places,
    pub traces: Vec<Compiled>,
    pub setbacks: Vec<Setback>,
    pub sources: Sources,
    pub meters: Vec<Meter>,
    /// Empty until the journal is closed.
    pub samples: Samples,
    /// How many fibers started on a stack that had no pages. It too is set then.
    pub cold_fibers: u64,
    /// The driver reuses its numbers.
    latest: HashMap<CodeId, TraceId>,
    /// By the address of a `Quasi`: the traces that have folded it.
    readers: HashMap<usize, Vec<(TraceId, Fold)>>,
}

impl Journal {
    pub fn new(options: &Options) -> Journal {
        Journal {
            threshold: options.threshold,
            bridge_threshold: options.bridge_threshold,
            is_enabled: options.enabled,
            keeps_code: options.report.is_some(),
            places: Places::new(),
            traces: Vec::new(),
            setbacks: Vec::new(),
            sources: Sources::default(),
            meters: (0..Phase::COUNT).map(|_| Meter { work: Work::Phase, time: 0.0 }).collect(),
            samples: Samples::new(),
            cold_fibers: 0,
            latest: HashMap::new(),
            readers: HashMap::new(),
        }
    }

    pub fn close(&mut self, mut samples: Samples) {
        samples.retain(|&(meter, _), time| meter != Phase::Profiling as usize && *time > 0.0);
        samples.iter().for_each(|(&(meter, _), time)| self.meters[meter].time += time);
        self.samples = samples;
        self.cold_fibers = vm().spare_stacks.cold_starts.get();
    }

    fn guard(&self, guard: GuardId) -> Option<(TraceId, OpId)> {
        let trace = *self.latest.get(&guard.code)?;
        Some((trace, OpId(self.traces[trace].compiled_ids.binary_search(&guard.op).ok()? as u32)))
    }

    pub fn time(&self, phase: Phase) -> f64 {
        self.meters[phase as usize].time
    }

    pub fn total_time(&self) -> f64 {
        self.meters.iter().map(|meter| meter.time).sum()
    }

    /// The time in a trace's own code, and in the functions that it calls.
    pub fn times_of(&self, trace: &Compiled) -> (f64, f64) {
        let all: f64 = self.meters[trace.meters.clone()].iter().map(|meter| meter.time).sum();
        let calls: f64 = self.call_times(trace).map(|call| call.1).sum();
        ((all - calls).max(0.0), calls)
    }

    pub fn call_times(&self, trace: &Compiled) -> impl Iterator<Item = (OpId, f64)> {
        self.meters[trace.meters.clone()].iter().filter_map(|meter| match meter.work {
            Work::Call(op) => Some((op, meter.time)),
            _ => None,
        })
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

fn without_exits(trace: &Trace) -> Trace {
    Trace {
        ops: trace.ops.iter().map(Op::clone).collect(),
        callees: trace.callees.clone(),
        ..Trace::default()
    }
}

/// What observing the driver adds.
impl Journal {
    /// Instruments a trace that is about to be compiled.
    pub fn prepare(&mut self, recorded: &Trace, optimised: &mut Trace, stacks: Option<&Stacks>) -> Compiled {
        let (first, counters, plain) = (self.meters.len(), Box::default(), without_exits(optimised));
        let compiled_ids = instrument(optimised, &counters, &mut self.meters, &self.places, stacks);
        Compiled {
            start: LineId::default(),
            parent: None,
            root: 0,
            recorded: without_exits(recorded),
            optimised: plain,
            compiled_ids,
            machine_code: Vec::new(),
            origins: Vec::new(),
            lines: BTreeSet::new(),
            counters,
            meters: first..self.meters.len(),
            deopts: HashMap::new(),
            bridges: Vec::new(),
            invalidated_by: None,
            tree: Weak::<()>::new(),
        }
    }

    /// Enters a recording's trace, now that it has code.
    pub fn accept(
        &mut self,
        notes: &mut Notes,
        compilation: &Compilation,
        start: Location,
        product: &Product,
    ) {
        let (id, parent) = (self.traces.len(), compilation.guard.and_then(|guard| self.guard(guard)));
        let root = parent.map_or(id, |(parent, _)| self.traces[parent].root);
        if let Some((parent, guard)) = parent {
            self.traces[parent].bridges.push((guard, id));
        }
        for &fold in &notes.folds {
            self.readers.entry(fold.address).or_default().push((id, fold));
        }
        let start = self.places.line(start);
        let (machine_code, origins) = match self.keeps_code {
            true => ((product.machine_code)().unwrap_or_default().1, (product.origins)()),
            false => Default::default(),
        };
        let candidate = notes.candidate.take().expect("a trace is optimised before it is compiled");
        self.traces.push(Compiled {
            start,
            parent,
            root,
            machine_code,
            origins,
            lines: std::mem::take(&mut notes.lines),
            tree: product.tree.clone(),
            ..candidate
        });
        self.latest.insert(compilation.id, id);
    }

    pub fn guard_failed(&mut self, guard: GuardId) {
        if let Some((trace, guard)) = self.guard(guard) {
            *self.traces[trace].deopts.entry(guard).or_default() += 1;
        }
    }

    /// The `Quasi` at `address` has another value than a trace read.
    pub fn changed(&mut self, address: usize) {
        for (reader, fold) in self.readers.remove(&address).unwrap_or_default() {
            let (root, next_trace) = (self.traces[reader].root, self.traces.len());
            let trace = &mut self.traces[root];
            // The address of a dead tree's constant may have been given to another object.
            if trace.tree.strong_count() > 0 && trace.invalidated_by.is_none() {
                trace.invalidated_by = Some(fold.field);
                self.setbacks.push(Setback {
                    cause: Cause::Changed(fold.field),
                    note: fold.note,
                    start: trace.start,
                    operations: trace.recorded.ops.len(),
                    trace: Some(reader),
                    fold: Some(fold),
                    next_trace,
                });
            }
        }
    }

    pub fn aborted(&mut self, notes: &Notes, start: Location, reason: &'static str, changed: Option<usize>) {
        let fold = notes.folds.iter().copied().find(|fold| Some(fold.address) == changed);
        let (cause, note) = match fold {
            Some(fold) => (Cause::Changed(fold.field), fold.note),
            None => (Cause::Aborted(reason), notes.latest),
        };
        let (start, operations, next_trace) = (self.places.line(start), notes.operations, self.traces.len());
        self.setbacks.push(Setback { cause, note, start, operations, trace: None, fold, next_trace });
    }
}
