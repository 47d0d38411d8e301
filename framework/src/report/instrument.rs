//! Makes an optimised trace count its runs and tell the sampler what it is doing.

use std::cell::Cell;

use tracewright_jit::ir::{Alias, Detail, Field, Op, OpId, Opcode, Repr, Trace, Type};

use super::sampler::meter_address;

/// No pass runs after this one, so the alias need not be distinct.
const WORD: Field = Field { alias: Alias(0), offset: 0, repr: Repr::I64, mutable: true };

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

/// Instruments a trace in place, and gives the new number of each operation. The trace's meter is `meter`, and
/// those of its `call`s follow in order.
pub(super) fn instrument(trace: &mut Trace, counters: &Counters, meter: usize) -> Vec<OpId> {
    let mut new_ids: Vec<OpId> = Vec::with_capacity(trace.ops.len());
    let (mut counter, mut has_left, mut call_meter) = (Some(&counters.entries), true, meter);
    for mut op in std::mem::take(&mut trace.ops) {
        // These must stay next to what they follow.
        if !matches!(op.opcode, Opcode::Input | Opcode::Param | Opcode::Result | Opcode::Const) {
            if std::mem::take(&mut has_left) {
                select(trace, meter);
            }
            if let Some(counter) = counter.take() {
                count(trace, counter);
            }
        }
        match op.opcode {
            Opcode::Call | Opcode::CallC | Opcode::CallCFloat => {
                call_meter += 1;
                select(trace, call_meter);
                has_left = true;
            }
            Opcode::CallTrace => has_left = true,
            Opcode::Label => counter = Some(&counters.rounds),
            _ => {}
        }
        op.args.iter_mut().for_each(|arg| *arg = new_ids[arg.index()]);
        new_ids.push(trace.push(op));
    }
    trace.exits.iter_mut().for_each(|exit| exit.renumber(|id| new_ids[id.index()]));
    debug_assert_eq!(tracewright_jit::verify(trace), Ok(()));
    new_ids
}
