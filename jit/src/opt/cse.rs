//! The `cse` pass: shares pure operations, checked arithmetic and immutable loads that have equal operands.
//!
//! Entries never go stale, so a peeled body reuses whatever its preamble computed from invariants.

use super::passes::Pass;
use super::pipeline::{Optimiser, Role};
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// Two ids, packed so as to hash in one step.
    operands: u64,
    opcode: Opcode,
    detail: Detail,
}

impl Key {
    fn new(opcode: Opcode, args: &[OpId], detail: Detail) -> Key {
        let [first, second] = [0, 1].map(|index| args.get(index).map_or(0, |arg| u64::from(arg.0)));
        let exchange = commutes(opcode) && first > second;
        Key { operands: if exchange { second << 32 | first } else { first << 32 | second }, opcode, detail }
    }
}

fn commutes(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Add | Mul | MulHigh | UMulHigh | And | Or | Xor | Eq | Ne | AddChecked | MulChecked)
        || matches!(opcode, Min | Max | FAdd | FMul | FEq | FNe)
}

impl Optimiser<'_> {
    /// The earlier value of a pure operation, or else a new one.
    pub fn shared(&mut self, opcode: Opcode, args: &[OpId]) -> OpId {
        self.find(opcode, args, Detail::None).unwrap_or_else(|| {
            let value = self.append(Op::new(opcode, args, Detail::None));
            self.remember(opcode, args, Detail::None, value);
            value
        })
    }

    pub fn find(&self, opcode: Opcode, args: &[OpId], detail: Detail) -> Option<OpId> {
        self.expressions.get(&Key::new(opcode, args, detail)).map(|&value| self.resolve(value))
    }

    pub fn remember(&mut self, opcode: Opcode, args: &[OpId], detail: Detail, value: OpId) {
        if self.has(Pass::Cse) {
            self.expressions.entry(Key::new(opcode, args, detail)).or_insert(value);
        }
    }

    /// Moves a constant to the right where the order is free, so that rules look in one place.
    pub fn constant_last(&self, opcode: Opcode, left: OpId, right: OpId) -> (OpId, OpId) {
        let is_constant = |value| self.known(value).role == Role::Constant;
        if is_constant(left) && !is_constant(right) && commutes(opcode) {
            (right, left)
        } else {
            (left, right)
        }
    }
}
