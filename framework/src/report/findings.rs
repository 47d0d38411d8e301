//! Turns the journal into advice, ranked by an estimate of the time that each fault cost.
//!
//! Counts are exact. Sampled times are used where there are any, with a floor for each event, so that a short
//! run ranks its findings as a long one would.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use tracewright_jit::ir::{Detail, Op, OpId, Opcode, Trace};

use super::journal::{Cause, Compiled, Journal, Setback, TraceId};
use super::notes::{NoteId, Places};
use super::page::Count;
use super::residue::{advice_on_call, definition, why_it_escapes};
use crate::record::Role;
use crate::vm::Phase;

const MOST_FINDINGS: usize = 25;
/// The part of the first finding's cost below which another is left out.
const LEAST_SHARE: f64 = 0.005;
/// How often a call or an allocation must run to be worth a finding.
const HOT: u64 = 1000;
/// The number of values from which a promotion has too many. `specialise` stays below it.
const MANY_VALUES: usize = 8;
/// How many bridges' worth of failures at one place are too many.
const MANY_BRIDGES: u64 = 8;

/// Stands for the name of any array's type.
const ARRAY: &str = "an array";

/// The least that each event is taken to cost, in nanoseconds.
mod least {
    pub const CALL: f64 = 2.0;
    pub const ALLOCATION: f64 = 3.0;
    /// Passing the tests for all of a promotion's values.
    pub const UNPROMOTED: f64 = 10.0;
    pub const DEOPT: f64 = 200.0;
    /// Getting the pages of a fiber's stack from the system.
    pub const COLD_FIBER: f64 = 8_000.0;
    pub const RECORDING: f64 = 30_000.0;
    /// Interpreting what a recording has one operation for.
    pub const OPERATION: f64 = 3.0;
}

/// In its texts, backquotes surround code.
pub(super) struct Finding {
    pub title: String,
    pub evidence: String,
    pub advice: &'static str,
    pub note: NoteId,
    /// A trace that shows it.
    pub trace: Option<TraceId>,
    /// In nanoseconds.
    pub cost: f64,
}

pub(super) fn of(journal: &Journal) -> Vec<Finding> {
    let mut findings = [guards, calls_and_allocations, setbacks]
        .into_iter()
        .flat_map(|find| find(journal))
        .collect::<Vec<_>>();
    findings.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    findings.truncate(MOST_FINDINGS);
    let worst = findings.first().map_or(0.0, |first| first.cost);
    findings.retain(|finding| finding.cost >= worst * LEAST_SHARE);
    findings
}

/// What is to be said of the run as a whole. In these too, backquotes surround code.
pub(super) fn remarks(journal: &Journal, findings: &[Finding]) -> Vec<&'static str> {
    let interpreting = journal.time(Phase::Interpreting);
    let is_mostly_interpreted = interpreting > (journal.total_time() / 2.0).max(5e7);
    let is_explained = findings.first().is_some_and(|first| first.cost > interpreting / 4.0);
    let mut remarks = Vec::new();
    // The system's time for a new stack is sampled as that of whatever runs on it.
    let is_slowed_by_fibers =
        journal.cold_fibers >= HOT && journal.cold_fibers as f64 * least::COLD_FIBER > interpreting / 8.0;
    if is_slowed_by_fibers {
        remarks.push(
            "Many fibers needed new memory for their stacks, which takes some 20 µs each. That happens when over a \
             hundred wait at once, or are dropped only after a long wait. Run a fiber to its end once it is known to \
             be unwanted, or use a generator where a frame suspends only itself.",
        );
    }
    if journal.time(Phase::Collecting) > (journal.total_time() / 3.0).max(5e7) {
        remarks.push(
            "Over a third of the time went to the collector, whose work is in the objects that survive.",
        );
    }
    if !journal.is_enabled {
        remarks.push("The JIT was off.");
    } else if journal.traces.is_empty() && journal.setbacks.is_empty() {
        remarks.push(
            "Nothing became hot. If the program has a long loop, check that its back edge returns `Flow::Loop`, \
             with the same `Site` in each round.",
        );
    } else {
        if findings.is_empty() {
            remarks.push("Hot code has no calls, allocations or failing guards to speak of.");
        }
        if is_mostly_interpreted && !is_explained && !is_slowed_by_fibers {
            remarks.push(
                "Most of the time went to the interpreter and the functions that it calls, and no finding explains \
                 that. Check that every kind of loop returns `Flow::Loop` and every tail call `Flow::TailCall`, \
                 and then look with `perf`.",
            );
        }
        if journal.places.lines.iter().all(|place| place.line == 0) {
            remarks.push("Implement `Frame::location` to see guest functions and lines here.");
        }
    }
    remarks
}

fn recording_cost(journal: &Journal) -> f64 {
    let recordings = journal.traces.len() + journal.setbacks.len();
    (journal.time(Phase::Compiling) / recordings as f64).max(least::RECORDING)
}

/// The guards that one line of the interpreter made for one line of the guest.
#[derive(Default)]
struct Guards {
    deopts: u64,
    /// Those beyond what it takes to earn each guard a bridge.
    excess: u64,
    bridges: u64,
    /// The longest chain of bridges in which each is for another value of one run of this promotion.
    chain: usize,
    /// The time in the traces that follow once this promotion has given up, if it has.
    unpromoted: Option<f64>,
    /// The most failures in one trace, and that trace.
    worst: Option<(u64, TraceId)>,
}

/// Whether a guard of a bridge belongs to the very promotion that the bridge is for, which has this origin. A later one
/// from the same line, as in a second call of one function, tests another value.
fn is_retry(bridge: &Trace, guard: OpId, origin: u32) -> bool {
    let guards = bridge.iter().filter(|(_, op)| op.exit.is_some());
    let mut retries =
        guards.skip_while(|(_, op)| op.origin != origin).take_while(|(_, op)| op.origin == origin);
    retries.any(|(id, _)| id == guard)
}

fn guards(journal: &Journal) -> Vec<Finding> {
    let patience = u64::from(journal.bridge_threshold);
    let mut places: BTreeMap<NoteId, Guards> = BTreeMap::new();
    // For each trace: the origin of the promotion that it is a bridge of, and how many values that has failed for.
    let mut chains: Vec<Option<(u32, usize)>> = Vec::new();
    // For each trace: the promotion that had given up before it, or within it.
    let mut given_up: Vec<Option<NoteId>> = Vec::new();
    for (id, trace) in journal.traces.iter().enumerate() {
        for (&guard, &deopts) in &trace.deopts {
            if !Role::Exit.is_of(&trace.optimised[guard]) {
                let place = places.entry(journal.places.note_of(&trace.optimised[guard])).or_default();
                place.deopts += deopts;
                place.excess += deopts.saturating_sub(patience);
                place.worst = place.worst.max(Some((deopts, id)));
            }
        }
        chains.push(trace.parent.and_then(|(parent, guard)| {
            let ops = &journal.traces[parent].optimised;
            let place = places.entry(journal.places.note_of(&ops[guard])).or_default();
            place.bridges += 1;
            Role::Promotion.is_of(&ops[guard]).then(|| {
                let before = chains[parent].filter(|&(origin, _)| is_retry(ops, guard, origin));
                let length = 1 + before.map_or(0, |chain| chain.1);
                place.chain = place.chain.max(length);
                (ops[guard].origin, length)
            })
        }));
        given_up.push(trace.parent.and_then(|(parent, guard)| {
            let (guard, is_long) =
                (&journal.traces[parent].optimised[guard], |(_, length)| length >= MANY_VALUES);
            let is_last = || !trace.optimised.ops.iter().any(|op| op.origin == guard.origin);
            given_up[parent].or_else(|| {
                (chains[id].is_some_and(is_long) && is_last()).then(|| journal.places.note_of(guard))
            })
        }));
        if let Some(note) = given_up[id] {
            let (own, calls) = journal.times_of(trace);
            let time = (own + calls).max(trace.counters.entries.get() as f64 * least::UNPROMOTED);
            *places.entry(note).or_default().unpromoted.get_or_insert(0.0) += time;
        }
    }

    let all_deopts: u64 = journal.traces.iter().flat_map(|trace| trace.deopts.values()).sum();
    let deopt_cost =
        (journal.time(Phase::Crossing) / all_deopts as f64).clamp(least::DEOPT, 10.0 * least::DEOPT);
    let finding = |(note, Guards { deopts, excess, bridges, chain, unpromoted, worst }): (NoteId, Guards)| {
        let is_settled = excess <= MANY_BRIDGES * patience;
        let (title, evidence, advice) = if chain + 1 >= MANY_VALUES {
            let (values, rest) = match unpromoted {
                Some(_) => (chain, ", and the others share code in which it is no constant"),
                None => (chain + 1, if is_settled { "" } else { ", and the others are interpreted" }),
            };
            (
                "A promotion sees too many values",
                format!(
                    "{values} values have code of their own{rest}. It left compiled code {} times.",
                    Count(deopts)
                ),
                "Promote only what varies little at one place in a guest program: a closure's code and not the \
                 closure, an object's map and not the object. Where a few values are usual but many are possible, \
                 use `specialise`, and leave the rest to an `#[opaque]` function. Slot indices, `TracedFn` calls and \
                 green fields are promoted too, and so is the code of each guest call.",
            )
        } else if chain > 0 && is_settled && bridges < MANY_BRIDGES {
            return None;
        } else if chain > 0 && bridges >= MANY_BRIDGES {
            (
                "A promotion is repeated on many paths",
                format!(
                    "No copy of it has code for over {} values, but its copies have {} bridges in all. It left compiled \
                     code {} times.",
                    chain + 1,
                    Count(bridges),
                    Count(deopts)
                ),
                "All that follows a promotion is compiled apart for each value, so several in a row multiply, as \
                 in inlined calls. If the value folds little away, leave it unpromoted, or call an `#[opaque]` \
                 function that does the work.",
            )
        } else if deopts >= MANY_BRIDGES * patience.min(HOT) {
            let evidence =
                format!("It left compiled code {} times, and has {} bridges.", Count(deopts), Count(bridges));
            let advice = if is_settled {
                "Each path through a branch is compiled apart, with all that follows it. If the branch depends on \
                 data and guards little work, compute the result without a branch, or move it into an \
                 `#[elidable]` or `#[opaque(writes(..))]` function."
            } else {
                "It gets no bridge that lasts: look for an aborted trace or an invalidation nearby, or a loop \
                 with too many paths. Moving the branch into an `#[opaque]` function removes the guard."
            };
            ("A guard keeps failing", evidence, advice)
        } else {
            return None;
        };
        let cost =
            deopts as f64 * deopt_cost + bridges as f64 * recording_cost(journal) + unpromoted.unwrap_or(0.0);
        Some(Finding {
            title: title.to_owned(),
            evidence,
            advice,
            note,
            trace: worst.map(|worst| worst.1),
            cost,
        })
    };
    places.into_iter().filter_map(finding).collect()
}

/// What one line of the interpreter calls or allocates, in all the traces that have it.
#[derive(Default)]
struct Residue {
    runs: u64,
    time: f64,
    notes: BTreeSet<NoteId>,
    /// The runs, the trace, the operation and the note of its hottest copy.
    hottest: (u64, TraceId, usize, NoteId),
}

/// Where an allocation was asked for. One that a loop carries round, or that a bridge inherits, is made later,
/// and has the note of that place.
fn birthplace(journal: &Journal, id: TraceId, op: &Op) -> NoteId {
    let lineage = std::iter::successors(Some(id), |&id| journal.traces[id].parent.map(|parent| parent.0));
    let recorded = lineage.flat_map(|id| journal.traces[id].recorded.ops.iter().rev());
    let alike = recorded.filter(|each| each.detail == op.detail).map(|op| journal.places.note_of(op));
    let asked = alike.filter(|&note| !journal.places[note].rust.is_empty());
    let own = journal.places.note_of(op);
    asked.clone().find(|&note| note == own).or(asked.clone().next()).unwrap_or(own)
}

fn calls_and_allocations(journal: &Journal) -> Vec<Finding> {
    let mut residues: BTreeMap<(&str, bool, &str), Residue> = BTreeMap::new();
    for (id, trace) in journal.traces.iter().enumerate() {
        let call_times: HashMap<OpId, f64> = journal.call_times(trace).collect();
        for ((index, op), runs) in trace.optimised.ops.iter().enumerate().zip(journal.runs(trace)) {
            let (name, time) = match op.detail {
                Detail::Call { callee, .. } => {
                    (&*trace.optimised[callee].name, call_times.get(&OpId(index as u32)))
                }
                Detail::Shape(shape) if shape.item_size == 0 => {
                    (journal.places.type_name(shape.kind()), None)
                }
                Detail::Shape(_) => (ARRAY, None),
                _ => continue,
            };
            // A call of C is the guest's own work.
            if runs == 0 || matches!(op.opcode, Opcode::CallC | Opcode::CallCFloat) {
                continue;
            }
            let is_call = op.opcode == Opcode::Call;
            let note = if is_call { journal.places.note_of(op) } else { birthplace(journal, id, op) };
            let residue = residues.entry((journal.places[note].rust, is_call, name)).or_default();
            residue.notes.insert(note);
            residue.runs += runs;
            residue.time += time.unwrap_or(&0.0);
            residue.hottest = residue.hottest.max((runs, id, index, note));
        }
    }

    let allocations: u64 = residues.iter().filter(|each| !each.0.1).map(|each| each.1.runs).sum();
    // Opaque functions allocate too, so only so much of the collector's time can be due to these.
    let allocation_cost =
        least::ALLOCATION + (journal.time(Phase::Collecting) / allocations as f64).min(20.0);
    let finding = |((_, _, name), residue): ((_, _, &str), _)| {
        let Residue { runs, time, notes, hottest: (_, id, index, note) } = residue;
        let made = match notes.len() {
            1 => format!("It was made {} times", Count(runs)),
            lines => format!("It was made {} times for {lines} guest lines", Count(runs)),
        };
        let (trace, op): (&Compiled, _) = (&journal.traces[id], OpId(index as u32));
        let (title, evidence, advice, cost) = match trace.optimised[op].detail {
            Detail::Call { callee, .. } => (
                format!("A call of `{name}` is left in hot code"),
                format!("{made}.{}", definition(&trace.optimised[callee], &journal.places)),
                advice_on_call(&trace.optimised, op, &trace.optimised[callee], &journal.places),
                time.max(runs as f64 * least::CALL),
            ),
            _ => {
                let (reason, advice) = why_it_escapes(&trace.optimised, op, &journal.places);
                let quote = if name == ARRAY { "" } else { "`" };
                let title = format!("An allocation of {quote}{name}{quote} is left in hot code");
                (title, format!("{made}, {reason}."), advice, runs as f64 * allocation_cost)
            }
        };
        Finding { title, evidence, advice, note, trace: Some(id), cost }
    };
    residues.into_iter().filter(|each| each.1.runs >= HOT).map(finding).collect()
}

/// The most that a site's wait grows by.
const MOST_DOUBLINGS: i32 = 11;

/// How often one `Quasi` must change to be a fault. A variable that is set once more, or a class that is finished late,
/// is none.
const MANY_CHANGES: usize = 3;
/// The same, for changes of one field of several objects that all hit one loop.
const MANY_SCATTERED_CHANGES: usize = 8;
/// How often recording may be given up without remark, if it succeeds in the end.
const FEW_ABORTS: u64 = 2;

/// The most changes of a field that hit one group of traces. A single change may discard many, so a setback counts only if
/// its trace read the field after the last one that counted.
fn most_changes<K: Ord>(journal: &Journal, cause: Cause, group: impl Fn(&Setback) -> K) -> usize {
    let mut groups: BTreeMap<K, (usize, usize)> = BTreeMap::new();
    for (time, setback) in journal.setbacks.iter().enumerate().filter(|(_, setback)| setback.cause == cause) {
        let (changes, since) = groups.entry(group(setback)).or_default();
        if setback.fold.is_some_and(|fold| fold.time >= *since) {
            (*changes, *since) = (*changes + 1, time + 1);
        }
    }
    groups.into_values().map(|(changes, _)| changes).max().unwrap_or(0)
}

fn keeps_changing(journal: &Journal, cause: Cause) -> bool {
    most_changes(journal, cause, |setback| setback.fold.map(|fold| fold.address)) >= MANY_CHANGES
        || most_changes(journal, cause, |setback| setback.start) >= MANY_SCATTERED_CHANGES
}

/// Whether each place where a recording was given up for this cause has been compiled since.
fn has_recovered(journal: &Journal, cause: Cause, note: NoteId) -> bool {
    let mut aborts = journal.setbacks.iter().filter(|setback| (setback.cause, setback.note) == (cause, note));
    aborts.all(|abort| journal.traces[abort.next_trace..].iter().any(|trace| trace.start == abort.start))
}

fn setbacks(journal: &Journal) -> Vec<Finding> {
    // A field that many lines have folded is one fault, which is shown at the first of them.
    let mut causes = BTreeMap::new();
    let mut waits = BTreeMap::new();
    for setback in &journal.setbacks {
        // Each one leaves its loop in the interpreter for twice as many rounds as the one before.
        let doublings = waits.entry(setback.start).or_insert(0);
        *doublings = MOST_DOUBLINGS.min(*doublings + 1);
        let rounds = f64::from(journal.threshold) * 2f64.powi(*doublings);
        let key = (setback.cause, matches!(setback.cause, Cause::Aborted(_)).then_some(setback.note));
        let (note, count, waited, trace) = causes.entry(key).or_insert((setback.note, 0u64, 0.0f64, None));
        *count += 1;
        *waited += rounds * setback.operations as f64 * least::OPERATION;
        if trace.is_none() || setback.note == *note {
            *trace = setback.trace.or(*trace);
        }
    }
    let finding = |((cause, _), (note, count, waited, trace)): (_, (_, u64, f64, _))| {
        let (title, evidence, advice) = match cause {
            Cause::Changed(_) if !keeps_changing(journal, cause) => return None,
            Cause::Aborted(_) if count <= FEW_ABORTS && has_recovered(journal, cause, note) => return None,
            Cause::Changed(field) => (
                format!("Changes of `{field}` keep invalidating code"),
                format!("{} traces took it for a constant, as here, and were thrown away.", Count(count)),
                "A `Quasi` suits what changes a few times at most. Make it a `Mut`, or keep values that are \
                 written again in an `object::Cell`, which turns mutable by itself.",
            ),
            Cause::Aborted(reason) => (
                "A trace was aborted".to_owned(),
                format!("Recording was given up {} times: {reason}.", Count(count)),
                advice_on_abort(reason),
            ),
        };
        let cost = waited.min(journal.time(Phase::Interpreting)) + count as f64 * recording_cost(journal);
        Some(Finding { title, evidence, advice, note, trace, cost })
    };
    causes.into_iter().filter_map(finding).collect()
}

fn advice_on_abort(reason: &str) -> &'static str {
    if reason.contains("too long") {
        "A trace can be cut only between steps. Move a long `#[traced(unroll)]` loop into an `#[opaque]` \
         function, or make it a `Frame` whose step is one round."
    } else if reason.contains("slots") {
        "Implement `Frame::is_live`, so that dead slots are not carried along."
    } else if reason.contains("recursion") {
        "The guest reached its depth limit while this was being recorded. It is tried again later."
    } else {
        "The code stays in the interpreter, and is tried again after twice as long each time."
    }
}

impl Places {
    pub fn type_name(&self, kind: u32) -> &'static str {
        self.types.get(&kind).unwrap_or(&"object")
    }
}
