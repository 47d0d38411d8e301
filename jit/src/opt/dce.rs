//! The `dce` pass: drops operations and parameters that nothing uses, and allocations that are only stored
//! into. Checked arithmetic always stays, since its exit is an effect.
//!
//! Without the pass, the sweep still drops unused constants and exits, and at last the assumptions.

use super::passes::{Pass, Passes};
use super::pipeline::Stage;
use crate::ir::*;
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

/// Which operations are needed.
pub(super) fn liveness<'a>(trace: &Trace, passes: Passes, stage: Stage, arena: &'a Bump) -> &'a [bool] {
    let size = trace.ops.len();
    let mut marker =
        Marker { live: arena.alloc_slice_fill_copy(size, false), pending: ArenaVec::new_in(arena) };
    // Links each allocation to the stores into it, as a list: `next_store[allocation]` is one store,
    // `next_store[store]` another. Such a store is needed only if its allocation is.
    let next_store = arena.alloc_slice_fill_copy(size, None::<OpId>);
    let exit_seen = arena.alloc_slice_fill_copy(trace.exits.len(), false);
    let mut label = 0;
    for (id, op) in trace.iter() {
        let class = op.opcode.info().class;
        let is_root = match (op.opcode, class) {
            (Opcode::Const, _) => false,
            (Opcode::Input, _) => true,
            (_, Class::Guard) => op.exit.is_some() || stage == Stage::First,
            (Opcode::Label, _) => {
                label = id.index();
                true
            }
            (Opcode::StoreRaw, _) => true,
            _ if !passes.has(Pass::Dce) => true,
            (_, Class::Write) if matches!(trace[op.args[0]].opcode, Opcode::New | Opcode::NewArray) => {
                next_store[id.index()] = next_store[op.args[0].index()].replace(id);
                false
            }
            (_, Class::Call) => {
                !matches!(op.detail, Detail::Call { callee, .. } if trace[callee].effects == Effects::Elidable)
            }
            _ => matches!(class, Class::Write | Class::Control),
        };
        if is_root {
            marker.mark(id);
        }
    }
    while let Some(id) = marker.pending.pop() {
        let op = &trace[id];
        match op.opcode {
            Opcode::Label | Opcode::Repeat => {}
            Opcode::Param => {
                for end in [label, size - 1].map(|end| &trace.ops[end]) {
                    if matches!(end.opcode, Opcode::Label | Opcode::Repeat) {
                        marker.mark(end.args[id.index() - label - 1]);
                    }
                }
            }
            _ => op.args.iter().for_each(|&arg| marker.mark(arg)),
        }
        if let Some(store) = next_store[id.index()] {
            marker.mark(store);
        }
        if let Some(exit) = op.exit
            && !std::mem::replace(&mut exit_seen[exit.index()], true)
        {
            trace[exit].each_value(|value| marker.mark(value));
        }
    }
    marker.live
}

struct Marker<'a> {
    live: &'a mut [bool],
    pending: ArenaVec<'a, OpId>,
}

impl Marker<'_> {
    fn mark(&mut self, id: OpId) {
        if !std::mem::replace(&mut self.live[id.index()], true) {
            self.pending.push(id);
        }
    }
}

/// Removes what is not needed, and renumbers the rest in the same order.
pub(super) fn sweep(trace: Trace, passes: Passes, stage: Stage, arena: &Bump) -> Trace {
    let live = liveness(&trace, passes, stage, arena);
    let Trace { ops, mut exits, callees, entry } = trace;
    let new_ids = arena.alloc_slice_fill_copy(ops.len(), OpId(0));
    let new_exits = arena.alloc_slice_fill_copy(exits.len(), None);
    let size = live.iter().filter(|&&is_live| is_live).count();
    let mut swept =
        Trace { ops: Vec::with_capacity(size), exits: Vec::with_capacity(exits.len()), callees, entry };
    let mut label = 0;
    for (index, mut op) in ops.into_iter().enumerate().filter(|(index, _)| live[*index]) {
        if op.opcode == Opcode::Label {
            label = index;
        }
        if matches!(op.opcode, Opcode::Label | Opcode::Repeat) {
            op.args =
                op.args.iter().zip(&live[label + 1..]).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
        }
        for arg in &mut op.args {
            *arg = new_ids[arg.index()];
        }
        op.exit = op.exit.map(|old| {
            *new_exits[old.index()].get_or_insert_with(|| {
                let mut exit = std::mem::take(&mut exits[old.index()]);
                exit.facts.retain(|(value, _)| live[value.index()]);
                exit.renumber(|value| new_ids[value.index()]);
                swept.push_exit(exit)
            })
        });
        new_ids[index] = swept.push(op);
    }
    if cfg!(debug_assertions)
        && let Err(error) = crate::verify(&swept)
    {
        panic!("the optimiser made a malformed trace: {error}\n{swept}");
    }
    swept
}
