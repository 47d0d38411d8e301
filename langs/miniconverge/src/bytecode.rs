//! The register bytecode.
//!
//! An instruction succeeds and goes on, fails, or raises. Where the last two lead is known at compile
//! time, so bounds and `try` cost nothing to enter. An instruction writes only when it succeeds.
//!
//! A call's *window* is a run of slots: the function, the receiver (`EMPTY` if there is none), then the
//! arguments. A *choice* is the three slots that hold a [`Choice`](crate::choice::Choice).

use std::cell::OnceCell;

use tracewright::object::Cell;
use tracewright::parts::Member;
use tracewright::support::{Effects, Liveness};
use tracewright::{Frozen, Gc, Native, Object, Site, Str, Traced, Value};

use crate::modules::Module;
use crate::syntax::Position;
use crate::syntax::ast::{Comparison, Operator};

pub type Slot = u16;

/// A slot or, from `FIRST_CONSTANT` up, an entry of `Code::constants`.
pub type Operand = u16;
pub const FIRST_CONSTANT: Operand = 1 << 15;

/// The handler of an instruction that no `try` surrounds.
pub const NO_HANDLER: u32 = u32::MAX;

#[derive(Object)]
pub struct Code {
    pub name: Gc<Str>,
    pub module: Gc<Module>,
    pub is_bound: bool,
    pub is_generator: bool,
    /// While a generator runs, this slot holds where to save its frame, if it may be resumed.
    pub generator: Slot,
    /// A frame starts with the parameters, the list for `*rest`, and the variables that it captures.
    pub parameters: u16,
    pub required: u16,
    pub has_rest: bool,
    pub captures: u16,
    /// How many slots are variables. Temporaries follow them.
    pub variables: u16,
    pub slots: u16,
    pub entry: Gc<Point>,
    pub instructions: Gc<Frozen<Instruction>>,
    pub positions: Gc<Frozen<Position>>,
    pub constants: Gc<Frozen<Value>>,
    pub liveness: Native<OnceCell<Liveness>>,
    /// The name of each variable that has a slot, for the debugger.
    pub names: Native<Vec<(String, Slot)>>,
}

/// Where a trace may start: at a function's entry, a loop's header, or after a `yield`.
#[derive(Object)]
pub struct Point {
    pub pc: u32,
    pub site: Gc<Site>,
}

#[derive(Clone, Copy, Traced)]
pub struct Instruction {
    pub op: Op,
    pub on_failure: u32,
    /// The `Catch` that takes its exceptions.
    pub handler: u32,
}

#[derive(Clone, Copy, Traced)]
#[rustfmt::skip]
pub enum Op {
    Move { to: Slot, from: Operand },
    Constant { to: Slot, value: Value },
    Global { to: Slot, cell: Gc<Cell> },
    SetGlobal { cell: Gc<Cell>, value: Operand },
    /// Makes a variable that closures can share, with the value, if any, that is in `from`.
    Share { to: Slot, from: Slot },
    Shared { to: Slot, variable: Slot },
    SetShared { variable: Slot, value: Operand },
    /// Succeeds if no argument was passed for the parameter.
    Missing { parameter: Slot },
    Import { to: Slot, module: Gc<Module> },
    Definition { to: Slot, module: Operand, name: Gc<Str> },
    GetSlot { to: Slot, object: Operand, member: Gc<Member> },
    SetSlot { object: Operand, member: Gc<Member>, value: Operand },
    Exbi { to: Slot, class: Operand, name: Gc<Str>, receiver: Operand },

    // The commonest operators are spared the second dispatch of `Binary`.
    Add { to: Slot, left: Operand, right: Operand },
    Subtract { to: Slot, left: Operand, right: Operand },
    Multiply { to: Slot, left: Operand, right: Operand },
    Get { to: Slot, left: Operand, right: Operand },
    Binary { operator: Operator, to: Slot, left: Operand, right: Operand },
    Compare { comparison: Comparison, to: Slot, left: Operand, right: Operand },
    SetItem { to: Slot, object: Operand, index: Operand, value: Operand },
    /// Fills a window with the slot of an operator, which Converge looks up before it evaluates the right operand.
    /// For a built-in operator the function is `EMPTY`.
    Fetch { window: Slot, operator: Operator, object: Operand },
    /// The `Call` that goes with a `Fetch`.
    Apply { to: Slot, operator: Operator, window: Slot, right: Operand },

    List { to: Slot, first: Slot, count: u16 },
    Append { list: Slot, value: Operand },
    /// Makes a Set or a Dict from a List of members, or of keys and values.
    Collect { to: Slot, list: Slot, is_set: bool },
    Unpack { first: Slot, count: u16, list: Operand },
    Closure { to: Slot, first: Slot, code: Gc<Code> },

    /// Fills the first two slots of a window from a value.
    Callee { window: Slot, from: Operand },
    /// Fills the first two slots of a window from a slot of an object.
    Method { window: Slot, object: Operand, member: Gc<Member> },
    Call { to: Slot, window: Slot, count: u16 },
    /// A call in a `for` header, followed by a `Retry` and a `Next`. If the callee is a generator it
    /// fills the choice and goes to the `Next`. If not, it empties the choice and skips both.
    Start { to: Slot, window: Slot, count: u16, choice: Slot },
    /// Where later failures land. Fails if the choice is empty, and otherwise loops to its `Next`.
    Retry { choice: Slot, next: u32, site: Gc<Site> },
    Next { to: Slot, choice: Slot },
    Loop { header: u32, site: Gc<Site> },
    /// Always fails, which makes it the forward jump.
    Jump,

    Return { value: Operand },
    /// Hands a value to the caller. A generator's `return` is a `Yield` with no `resume`.
    Yield { value: Operand, generator: Slot, resume: Option<Gc<Point>> },
    /// Makes the call fail.
    Fail,
    Raise { exception: Operand },
    /// Raises the exception of an `ndif` that has run out of conditions.
    Unmatched,
    /// Raises the exception of a failed `assert`.
    Untrue,
    /// Raising puts the `GuestError` in `unwinding`, and this then takes the exception from it.
    Catch { exception: Slot, unwinding: Slot },
    Reraise { unwinding: Slot },
}

impl Code {
    /// A variable keeps its value alive until the call ends, as a file would otherwise be closed while one holds it.
    pub fn is_live(&self, pc: u32, slot: Slot) -> bool {
        let instructions = (0..self.instructions.len() as u32).zip(self.instructions.as_slice());
        let analyse = || Liveness::new(instructions.map(|(pc, instruction)| instruction.effects(pc)));
        slot < self.variables || self.liveness.lend().get_or_init(analyse).is_live(pc, slot)
    }
}

impl Instruction {
    fn effects(&self, pc: u32) -> Effects {
        let run = |first: Slot, count: u16| (first..first + count).collect();
        let (mut reads, writes, may_fail) = match self.op {
            Op::Constant { to, .. } | Op::Global { to, .. } | Op::Import { to, .. } => {
                (vec![], vec![to], false)
            }
            Op::Move { to, from }
            | Op::Share { to, from }
            | Op::Shared { to, variable: from }
            | Op::Definition { to, module: from, .. }
            | Op::GetSlot { to, object: from, .. }
            | Op::Collect { to, list: from, .. }
            | Op::Catch { exception: to, unwinding: from } => (vec![from], vec![to], false),
            Op::SetGlobal { value, .. }
            | Op::Return { value }
            | Op::Raise { exception: value }
            | Op::Reraise { unwinding: value } => (vec![value], vec![], false),
            Op::SetShared { variable: object, value }
            | Op::SetSlot { object, value, .. }
            | Op::Append { list: object, value } => (vec![object, value], vec![], false),
            Op::Missing { parameter: slot } => (vec![slot], vec![], true),
            Op::Add { to, left, right }
            | Op::Subtract { to, left, right }
            | Op::Exbi { to, class: left, receiver: right, .. } => (vec![left, right], vec![to], false),
            Op::Multiply { to, left, right }
            | Op::Get { to, left, right }
            | Op::Binary { to, left, right, .. }
            | Op::Compare { to, left, right, .. } => (vec![left, right], vec![to], true),
            Op::Yield { value, generator, .. } => (vec![value, generator], vec![generator], false),
            Op::SetItem { to, object, index, value } => (vec![object, index, value], vec![to], true),
            Op::Apply { to, window, right, .. } => (vec![window, window + 1, right], vec![to], true),
            Op::List { to, first, count } => (run(first, count), vec![to], false),
            Op::Closure { to, first, code } => (run(first, code.captures), vec![to], false),
            Op::Unpack { first, count, list } => (vec![list], run(first, count), false),
            Op::Callee { window, from: object }
            | Op::Method { window, object, .. }
            | Op::Fetch { window, object, .. } => (vec![object], run(window, 2), false),
            Op::Call { to, window, count } => (run(window, count + 2), vec![to], true),
            // A `Start` may go to the `Next` or skip it. For liveness it always skips it, since the `Next` either
            // writes `to` as well or fails.
            Op::Start { to, window, count, choice } => {
                let (reads, writes) = (run(window, count + 2), vec![to, choice, choice + 1, choice + 2]);
                return Effects {
                    reads,
                    writes,
                    successors: vec![pc + 3],
                    escapes: vec![self.on_failure, self.handler],
                };
            }
            Op::Retry { choice, .. } => (vec![choice], vec![], true),
            Op::Next { to, choice } => (run(choice, 3), vec![to], true),
            Op::Jump => (vec![], vec![], true),
            Op::Loop { .. } | Op::Fail | Op::Unmatched | Op::Untrue => (vec![], vec![], false),
        };
        reads.retain(|&operand| operand < FIRST_CONSTANT);
        let successors = match self.op {
            Op::Retry { next: target, .. } | Op::Loop { header: target, .. } => vec![target],
            Op::Jump | Op::Return { .. } | Op::Yield { resume: None, .. } | Op::Fail => vec![],
            Op::Raise { .. } | Op::Unmatched | Op::Untrue | Op::Reraise { .. } => vec![],
            _ => vec![pc + 1],
        };
        let escapes = if may_fail { vec![self.on_failure, self.handler] } else { vec![self.handler] };
        Effects { reads, writes, successors, escapes }
    }
}
