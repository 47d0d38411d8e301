//! Gives each value of a trace a word of the evaluator's frame, reusing those of dead values.
//!
//! Reuse keeps frames small, so that deep recursion fits, and lets the collector free what is dead.

use crate::ir::{OpId, Opcode, Trace, Type};

pub(super) struct Layout {
    /// For each operation that has a value and is no constant, its word. A `pack` has its items after that,
    /// and an `expose` the name of its guard.
    pub slots: Vec<u32>,
    /// [`crate::ir::Exit::live`] of each exit.
    pub live: Vec<Vec<OpId>>,
    pub words: usize,
}

impl Layout {
    pub fn of(trace: &Trace) -> Layout {
        let live: Vec<_> = trace.exits.iter().map(|exit| exit.live(trace)).collect();
        let uses = |index: usize| {
            let op = &trace.ops[index];
            op.args.iter().chain(op.exit.map_or(&[][..], |exit| &live[exit.index()])).map(|id| id.index())
        };
        let count = trace.ops.len();
        let label = trace.label().map_or(count, OpId::index);
        let mut last_use: Vec<usize> = (0..count).collect();
        for index in 0..count {
            for value in uses(index) {
                last_use[value] = if value < label && label < index { count } else { index };
            }
        }

        let mut slots = vec![0; count];
        let (mut words, mut free) = (0, Vec::new());
        for (index, op) in trace.ops.iter().enumerate() {
            if op.ty != Type::Void && op.opcode != Opcode::Const {
                // These cannot reuse a dead value's word. Inputs and parameters are all written at once, before the
                // operation's own turn. A `pack` or an `expose` needs the words after its own too.
                let apart =
                    matches!(op.opcode, Opcode::Input | Opcode::Param | Opcode::Pack | Opcode::Expose);
                slots[index] = if apart { None } else { free.pop() }.unwrap_or_else(|| {
                    words += 1;
                    words - 1
                });
                match op.opcode {
                    Opcode::Pack => words += op.args.len() as u32,
                    Opcode::Expose => words += 1,
                    _ => {}
                }
            }
            for value in uses(index).chain([index]) {
                let op = &trace.ops[value];
                if last_use[value] == index && op.ty != Type::Void && op.opcode != Opcode::Const {
                    last_use[value] = count;
                    free.push(slots[value]);
                }
            }
        }
        Layout { slots, live, words: words as usize }
    }
}
