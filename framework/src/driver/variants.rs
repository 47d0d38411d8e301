//! Second versions of a loop, for when what it took for settled is different throughout another run of it.
//!
//! Say a loop was traced over a list of integers, and is now given one of floats. The guard on the list's kind fails in the
//! first round, its bridge finishes that round and goes back to the loop's start, and the guard fails again. No round would
//! ever reach the peeled body. So a bridge that has gone *astray* in this way leads to a *variant*: a site of the driver's
//! own at the same position, whose traces come back to it wherever the VM names the original.

use tracewright_jit::ir::{Class, Detail, Effects, OpId, Opcode, Trace};

use super::engine::engine;
use super::tree::{Family, Position, Tree};
use crate::frame::Site;
use crate::heap::Gc;
use crate::record::Goal;

/// A bridge that goes astray from the last one leads back to the original.
const MAX_VARIANTS: u8 = 2;

/// The guards of a peeled loop's first round that test only what the loop never changes.
pub(super) fn settled_guards(recorded: &Trace, optimised: &Trace) -> Vec<OpId> {
    let Some(label) = optimised.label().map(OpId::index) else { return Vec::new() };
    let (preamble, handed_on) = (&optimised.ops[..label], &recorded.ops[recorded.ops.len() - 1].args);
    let mut written = hashbrown::HashSet::new();
    let mut writes_anything = false;
    for op in preamble {
        match (op.opcode.info().class, op.detail) {
            (Class::Write, Detail::Field(field)) => _ = written.insert(field.alias),
            (_, Detail::Call { callee, .. }) if let Effects::Writes(aliases) = &optimised[callee].effects => {
                written.extend(aliases);
            }
            (_, Detail::Call { callee, .. }) if optimised[callee].effects == Effects::Elidable => {}
            (class, _) => writes_anything |= class == Class::Call,
        }
    }
    let mut is_settled: Vec<bool> = Vec::with_capacity(label);
    for (index, op) in preamble.iter().enumerate() {
        let by_itself = match (op.opcode, op.detail) {
            (Opcode::Input, _) => {
                handed_on[index].index() == index || recorded[handed_on[index]].as_constant().is_some()
            }
            (Opcode::Load | Opcode::LoadItem, Detail::Field(field)) => {
                !field.mutable || !writes_anything && !written.contains(&field.alias)
            }
            (opcode, _) => matches!(opcode.info().class, Class::Leaf | Class::Pure | Class::Guard),
        };
        is_settled.push(by_itself && op.args.iter().all(|arg| is_settled[arg.index()]));
    }
    let guards = optimised.iter().take(label).filter(|(id, op)| op.exit.is_some() && is_settled[id.index()]);
    guards.map(|(id, _)| id).collect()
}

/// The site that a trace goes on at, when its outermost frame has come to `site`.
pub(super) fn destination(goal: &Goal, site: Gc<Site>, mut position: Position) -> Gc<Site> {
    let tree = Tree::of(goal);
    let (own, number) = (tree.anchor.site, tree.anchor.site.variant.get());
    if site != tree.family.root || number == 0 && site != own {
        return site;
    }
    if !goal.is_astray {
        return own;
    }
    if number == MAX_VARIANTS || engine().budget.is_broad() {
        return site;
    }
    position.push(number.into());
    let variant = Family::cut(tree.family, position);
    variant.variant.set(number + 1);
    variant.is_loop.set(true);
    variant
}
