//! Makes an optimised trace count its runs and tell the sampler what it is doing.

use std::cell::Cell;

use tracewright_jit::ir::{Alias, Detail, Field, Op, OpId, Opcode, Repr, Trace, Type};

use super::notes::{PathId, Places};
use super::sampler::{Meter, Work, meter_address};
use super::stacks::Stacks;
use crate::record::Role;

/// No pass runs after this one, so the alias need not be distinct.
const WORD: Field = Field { alias: Alias(0), offset: 0, repr: Repr::I64, mutable: true };

/// The origin of a loop's label, by which it is found in the machine code. It has no place, and no role has these bits.
pub(super) const LABEL_ORIGIN: u32 = (1 << Role::BITS) - 1;

/// Compiled code holds the addresses of these.
#[derive(Default)]
pub(super) struct Counters {
    pub entries: Cell<u64>,
    /// How often the body of a peeled loop began.
    pub rounds: Cell<u64>,
}

fn constant(trace: &mut Trace, word: usize) -> OpId {
    trace.push(Op::constant(Type::Word, word as u64))
}

fn count(trace: &mut Trace, counter: &Cell<u64>) {
    let (address, one) = (constant(trace, counter.as_ptr() as usize), constant(trace, 1));
    let old = trace.push(Op::new(Opcode::Load, &[address], Detail::Field(WORD)));
    let new = trace.push(Op::new(Opcode::Add, &[old, one], Detail::None));
    trace.push(Op::new(Opcode::Store, &[address, new], Detail::Field(WORD)));
}

fn select(trace: &mut Trace, meter: usize) {
    let operands = [constant(trace, meter_address()), constant(trace, meter)];
    trace.push(Op::new(Opcode::Store, &operands, Detail::Field(WORD)));
}

/// Stores a path in the outermost frame's cell, as [`Stacks::set`] does.
fn publish(trace: &mut Trace, stacks: &Stacks, path: PathId, places: &Places) {
    let with = |trace: &mut Trace, opcode, left, right| {
        let right = constant(trace, right);
        trace.push(Op::new(opcode, &[left, right], Detail::None))
    };
    let [records, depth] =
        [Opcode::Records, Opcode::Depth].map(|opcode| trace.push(Op::new(opcode, &[], Detail::None)));
    let hash = with(trace, Opcode::Mul, records, Stacks::FACTOR);
    let first = with(trace, Opcode::Shr, hash, Stacks::SHIFT);
    let index = trace.push(Op::new(Opcode::Add, &[first, depth], Detail::None));
    let offset = with(trace, Opcode::And, index, Stacks::CELLS - 1);
    let offset = with(trace, Opcode::Mul, offset, size_of::<u64>());
    let address = with(trace, Opcode::Add, offset, stacks.address());
    let word = constant(trace, Stacks::word(path, places) as usize);
    trace.push(Op::new(Opcode::Store, &[address, word], Detail::Field(WORD)));
}

/// Instruments a trace in place, and gives the new number of each operation. Its meters are added to `meters`.
pub(super) fn instrument(
    trace: &mut Trace,
    counters: &Counters,
    meters: &mut Vec<Meter>,
    places: &Places,
    stacks: Option<&Stacks>,
) -> Vec<OpId> {
    let mut new_ids: Vec<OpId> = Vec::with_capacity(trace.ops.len());
    let path_of = |op: &Op| Some(places.origin(op.origin).path).filter(|&path| places[path].length > 0);
    let mut start = |trace: &mut Trace, work| {
        select(trace, meters.len());
        meters.push(Meter { work, time: 0.0 });
    };
    let mut path = trace.ops.iter().find_map(path_of).unwrap_or_default();
    let (mut counter, mut selected, mut is_first) = (Some(&counters.entries), None, trace.entry.is_some());
    for (id, mut op) in (0..).map(OpId).zip(std::mem::take(&mut trace.ops)) {
        // These must stay next to what they follow.
        if !matches!(op.opcode, Opcode::Input | Opcode::Param | Opcode::Result | Opcode::Const) {
            // Only a profile needs a meter for each line.
            if let Some(stacks) = stacks {
                path = path_of(&op).unwrap_or(path);
                // A collection or a failing guard may come before any call. A bridge finds the cell set.
                if std::mem::take(&mut is_first) {
                    publish(trace, stacks, places.prefixes(path).last().unwrap_or_default(), places);
                }
            }
            if selected.replace(path) != Some(path) {
                start(trace, Work::Own(path));
            }
            if let Some(counter) = counter.take() {
                count(trace, counter);
            }
        }
        let call = match (op.opcode, op.detail) {
            (Opcode::Call | Opcode::CallC | Opcode::CallCFloat, _) => Some((Work::Call(id), path)),
            (Opcode::CallTrace, Detail::Target { depth, .. }) => {
                // The callee may have been inlined as far as its loop.
                let callers = places.prefixes(path).find(|&callers| places[callers].length <= depth);
                Some((Work::Transfer, callers.unwrap_or_default()))
            }
            _ => None,
        };
        if let Some((work, callers)) = call {
            if let Some(stacks) = stacks {
                publish(trace, stacks, callers, places);
            }
            start(trace, work);
            selected = None;
        }
        if op.opcode == Opcode::Label {
            op.origin = LABEL_ORIGIN;
            (counter, selected) = (Some(&counters.rounds), selected.filter(|_| stacks.is_none()));
        }
        op.args.iter_mut().for_each(|arg| *arg = new_ids[arg.index()]);
        new_ids.push(trace.push(op));
    }
    trace.exits.iter_mut().for_each(|exit| exit.renumber(|id| new_ids[id.index()]));
    debug_assert_eq!(tracewright_jit::verify(trace), Ok(()));
    new_ids
}
