//! Turns the journal into advice, ranked by an estimate of the time that each fault cost.
//!
//! Counts are exact. Sampled times are used where there are any, with a floor for each event, so that a short
//! run ranks its findings as a long one would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tracewright_jit::ir::{Callee, Detail, Effects, Op, OpId, Opcode, Trace};

use super::journal::{Cause, Compiled, Journal, TraceId};
use super::notes::{NoteId, Places};
use super::page::Count;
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
    pub const DEOPT: f64 = 200.0;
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
        if is_mostly_interpreted && !is_explained {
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
    bridges: u64,
    /// The longest chain of bridges in which each leaves the one before at this promotion.
    chain: usize,
    trace: Option<TraceId>,
}

fn guards(journal: &Journal) -> Vec<Finding> {
    let mut places: BTreeMap<NoteId, Guards> = BTreeMap::new();
    // For each trace: the promotion that it is a bridge of, and how many of those led to it.
    let mut chains: Vec<Option<(NoteId, usize)>> = Vec::new();
    for (id, trace) in journal.traces.iter().enumerate() {
        for (&guard, &deopts) in &trace.deopts {
            if !Role::Exit.is_of(&trace.optimised[guard]) {
                let place = places.entry(NoteId::of(&trace.optimised[guard])).or_default();
                place.deopts += deopts;
                place.trace.get_or_insert(id);
            }
        }
        chains.push(trace.parent.and_then(|(parent, guard)| {
            let guard = &journal.traces[parent].optimised[guard];
            let (note, place) = (NoteId::of(guard), places.entry(NoteId::of(guard)).or_default());
            place.bridges += 1;
            Role::Promotion.is_of(guard).then(|| {
                let length = 1 + chains[parent].filter(|chain| chain.0 == note).map_or(0, |chain| chain.1);
                place.chain = place.chain.max(length);
                (note, length)
            })
        }));
    }

    let all_deopts: u64 = journal.traces.iter().flat_map(|trace| trace.deopts.values()).sum();
    let deopt_cost =
        (journal.time(Phase::Crossing) / all_deopts as f64).clamp(least::DEOPT, 10.0 * least::DEOPT);
    let patience = u64::from(journal.bridge_threshold);
    let finding = |(note, Guards { deopts, bridges, chain, trace }): (NoteId, Guards)| {
        let is_settled = deopts <= (bridges + MANY_BRIDGES) * patience;
        let (title, evidence, advice) = if chain + 1 >= MANY_VALUES {
            let rest = if is_settled { "" } else { ", and the others are interpreted" };
            (
                "A promotion sees too many values",
                format!(
                    "{} values have code of their own{rest}. It left compiled code {} times.",
                    chain + 1,
                    Count(deopts)
                ),
                "Promote only what varies little at one place in a guest program: a closure's code and not the \
                 closure, an object's map and not the object. Where a few values are usual but many are possible, \
                 use `specialise`, and leave the rest to an `#[opaque]` function. Slot indices, `TracedFn` calls and \
                 green fields are promoted too, and so is the code of each guest call.",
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
        let cost = deopts as f64 * deopt_cost + bridges as f64 * recording_cost(journal);
        Some(Finding { title: title.to_owned(), evidence, advice, note, trace, cost })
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
    let alike = recorded.filter(|each| each.detail == op.detail).map(NoteId::of);
    let asked = alike.filter(|note| !journal.places.notes[note.0 as usize].rust.is_empty());
    asked.clone().find(|&note| note == NoteId::of(op)).or(asked.clone().next()).unwrap_or(NoteId::of(op))
}

fn calls_and_allocations(journal: &Journal) -> Vec<Finding> {
    let mut residues: BTreeMap<(&str, bool, &str), Residue> = BTreeMap::new();
    for (id, trace) in journal.traces.iter().enumerate() {
        let mut call_times = journal.times[trace.meter + 1..].iter();
        for ((index, op), runs) in trace.optimised.ops.iter().enumerate().zip(journal.runs(trace)) {
            let (name, time) = match op.detail {
                Detail::Call { callee, .. } => (&*trace.optimised[callee].name, call_times.next()),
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
            let note = if is_call { NoteId::of(op) } else { birthplace(journal, id, op) };
            let residue =
                residues.entry((journal.places.notes[note.0 as usize].rust, is_call, name)).or_default();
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
                advice_on_call(&trace.optimised, op, &trace.optimised[callee].effects),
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

fn definition(callee: &Callee, places: &Places) -> String {
    let found = places.callees.iter().find(|(key, _)| (key.0, key.1) == (&callee.name, callee.address));
    found.map_or(String::new(), |(_, place)| {
        format!(" The function is at `{}`.", Path::new(place).components().collect::<PathBuf>().display())
    })
}

fn advice_on_call(trace: &Trace, call: OpId, effects: &Effects) -> &'static str {
    let arguments = &trace[call].args;
    let is_constant = !arguments.is_empty() && arguments.iter().all(|&id| trace[id].as_constant().is_some());
    match effects {
        Effects::Writes(_) | Effects::Anything if is_constant => {
            "Its arguments are constants. If it makes an error in case one is needed, use `ok_or_else` in place of \
             `ok_or`. If it looks something up, make it `#[elidable]`, with a version as an argument if the answer \
             can change; `tracewright::object` does that for globals and methods."
        }
        Effects::Elidable => {
            "It is `#[elidable]`, but an argument is no constant. If that argument varies little here, `promote` \
             it and the call folds away."
        }
        Effects::Writes(_) => {
            "If its common case is short, do that in `#[traced]` code and call it only for the rest. If its \
             result depends on its arguments alone, make it `#[elidable]`."
        }
        Effects::Anything => {
            "It is `#[opaque]`, so every mutable field is loaded again after it, and its arguments must be \
             allocated. Make it `#[traced]` if it is short, or `#[elidable]` if its result depends on its \
             arguments alone. Failing that, declare its `writes(..)`."
        }
    }
}

fn why_it_escapes(trace: &Trace, object: OpId, places: &Places) -> (String, &'static str) {
    let cause = |op: &Op| match (op.opcode, op.detail) {
        (Opcode::Store | Opcode::StoreItem, Detail::Field(field)) if op.args.last() == Some(&object) => {
            Some((
                places
                    .fields
                    .get(&field.alias)
                    .map_or("to be stored in an array".into(), |name| format!("to be stored in `{name}`")),
                "An object is left out only if nothing that lasts points to it. Keep short-lived values in slots or \
             locals, and look at why its holder is allocated.",
            ))
        }
        _ if !op.args.contains(&object) => None,
        (Opcode::Call | Opcode::Pack, _) => Some((
            "to be passed to a call".into(),
            "Trace the callee, or pass it the fields that it needs in place of the object.",
        )),
        (Opcode::Jump | Opcode::CallTrace | Opcode::Label | Opcode::Repeat | Opcode::Finish, _) => Some((
            "as it is alive where the trace ends or calls another".into(),
            "If the guest keeps or returns it, nothing is wrong. If it is a stale temporary, implement \
             `Frame::is_live`. Keep the state of a loop in slots, and not in an object.",
        )),
        _ => None,
    };
    trace.ops[object.index()..].iter().find_map(cause).unwrap_or((
        "as its size or an index into it is no constant".into(),
        "An array is left out only if its length and every index are constants. `promote` them if they vary little.",
    ))
}

/// The most that a site's wait grows by.
const MOST_DOUBLINGS: i32 = 11;

fn setbacks(journal: &Journal) -> Vec<Finding> {
    // A field that many lines have folded is one fault, which is shown at the first of them.
    let mut causes = BTreeMap::new();
    let (mut waits, mut repeats) = (BTreeMap::new(), BTreeMap::new());
    for setback in &journal.setbacks {
        // Each one leaves its loop in the interpreter for twice as many rounds as the one before.
        let doublings = waits.entry(setback.start).or_insert(0);
        *doublings = MOST_DOUBLINGS.min(*doublings + 1);
        let rounds = f64::from(journal.threshold) * 2f64.powi(*doublings);
        let key = (setback.cause, matches!(setback.cause, Cause::Aborted(_)).then_some(setback.note));
        let (_, count, waited, trace) = causes.entry(key).or_insert((setback.note, 0u64, 0.0f64, None));
        *repeats.entry((setback.cause, setback.start)).or_insert(0) += 1;
        *count += 1;
        *waited += rounds * setback.operations as f64 * least::OPERATION;
        *trace = setback.trace.or(*trace);
    }
    let finding = |((cause, _), (note, count, waited, trace)): (_, (_, u64, f64, _))| {
        let (title, evidence, advice) = match cause {
            // A variable that is set once more, or a class that is finished late, is no fault.
            Cause::Changed(_) if !repeats.iter().any(|(key, &times)| key.0 == cause && times >= 3) => {
                return None;
            }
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
