//! The instructions that a trace is lowered to. Each is one short sequence on any machine, and leaves nothing
//! in the flags or the scratch registers for the next.

use super::registers::{Home, Location, Register, RegisterSet};
use crate::ir::{ExitId, OpId, Opcode, Repr, Shape};
use smallvec::SmallVec;

/// What an instruction does. The operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An arithmetic, checked, boxing or converting operation of the IR, or `poll` or `countdown`. A constant
    /// operand of a commutative one comes second. Unboxing that has an exit also guards the kind.
    Op(Opcode),
    /// With an exit, leaves unless the test holds. Otherwise gives 1 if it holds and 0 if not.
    Test(Test),
    /// `[number]`: doubles it and adds 1, which is the tagging of an integer that is known to fit.
    Tag,
    /// `[value]`, which may be known not to be zero.
    GuardKind {
        kind: u32,
        nonzero: bool,
    },
    /// `[base]` or `[base, index]`; the index counts items of this representation.
    Load {
        offset: i32,
        repr: Repr,
    },
    /// `[value, base]` or `[value, base, index]`, with no barrier.
    Store {
        offset: i32,
        repr: Repr,
    },
    /// `[object]` or `[object, index]`: the write barrier for such a store.
    Barrier {
        offset: i32,
    },
    /// `[number, object]` or `[number, object, index]`: the same, if the tagged number is boxed.
    BarrierIfBoxed {
        offset: i32,
    },
    /// `[number, object]` or `[number, object, index]`: boxes for such a store, and runs the barrier on its slow
    /// path, which is the only one to give a pointer.
    BoxForStore {
        is_float: bool,
        offset: i32,
    },
    /// An allocation, with the offset of its run's cursor and the size of its class unless it is large.
    New {
        header: u64,
        bytes: u64,
        run: Option<(i32, i32)>,
    },
    /// `[length]`, which it also stores.
    NewArray(Shape),
    /// `[value]`: stores it so many words above the stack pointer. Machines see it as a copy.
    PackItem(u32),
    /// The address so many words above the stack pointer.
    PackAddress(u32),
    /// Adds to [`crate::Context::depth`], around a call that is made from within inlined guest calls.
    Deepen(i32),
    /// Calls a C function.
    Call {
        address: usize,
    },
    /// `[address, arguments..]`: calls a C function that may be variadic, and has so many floats among its arguments.
    CallC {
        floats: u8,
        gives_float: bool,
    },
    /// Word 1 of the result of the [`Kind::Call`] just before it. Machines see it as a copy.
    SecondResult,
    /// Calls the code in a target's cell, passing the cell too, or else the root trace. If that stops, calls
    /// [`crate::Runtime::complete`].
    CallTrace {
        cell: Option<usize>,
    },
    /// Builds the frame of an entry trace.
    Enter {
        keep_alive: u64,
    },
    /// Where a jump to an entry trace comes, with so many bytes of slots. It completes the frame, and goes to
    /// [`Kind::Start`].
    Arrive {
        keep_alive: u64,
        bytes: i32,
    },
    /// Lowers the stack pointer at the start of a bridge.
    Grow(i32),
    /// Marks where [`Kind::Restart`] goes, after the frame is built.
    Start {
        aligned: bool,
    },
    /// Marks the head of the loop.
    Label,
    Repeat,
    /// Marks a `poll` that has been moved to just before the label.
    Recheck,
    /// Goes back to the label if `poll` would pass, and to [`Kind::Recheck`] if not: one branch for two.
    PollAndRepeat,
    /// Shrinks the frame to the root trace's, and goes to [`super::Root::start`].
    Restart,
    /// Cuts the frame to so many bytes of slots, and goes to the arrival in a target's cell, passing the cell too.
    Jump {
        cell: usize,
        bytes: i32,
    },
    /// `[word]`: drops the frame and returns.
    Finish,
}

impl Kind {
    pub fn is_call(self) -> bool {
        matches!(self, Kind::Call { .. } | Kind::CallC { .. } | Kind::CallTrace { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    /// `[a, b]`, of which a constant comes second.
    Compare(Condition),
    /// `[a, b]`: whether `a & b` is zero, or whether it is not.
    Bits { zero: bool },
    /// `[a, b]`: whether a float comparison of the IR has this outcome.
    Float { opcode: Opcode, outcome: bool },
    /// `[base, b]`: compares a field with `b`. A narrow field meets only `Equal` and `NotEqual`, and a
    /// constant that it can hold.
    Memory { condition: Condition, offset: i32, repr: Repr },
}

/// A comparison of words. `Below` and `Above` are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    Greater,
    LessOrEqual,
    Below,
    AboveOrEqual,
    Above,
    BelowOrEqual,
}

impl Condition {
    pub fn negated(self) -> Condition {
        use Condition::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            Less => GreaterOrEqual,
            GreaterOrEqual => Less,
            Greater => LessOrEqual,
            LessOrEqual => Greater,
            Below => AboveOrEqual,
            AboveOrEqual => Below,
            Above => BelowOrEqual,
            BelowOrEqual => Above,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Equal | NotEqual => self,
            Less => Greater,
            Greater => Less,
            LessOrEqual => GreaterOrEqual,
            GreaterOrEqual => LessOrEqual,
            Below => Above,
            Above => Below,
            BelowOrEqual => AboveOrEqual,
            AboveOrEqual => BelowOrEqual,
        }
    }
}

/// Where an instruction can take an operand from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Register,
    /// Any location, though a register is best.
    Flexible,
    /// Any location, with no reason to load it first.
    Anywhere,
    /// The constant itself.
    Immediate,
    Fixed(Location),
}

/// What a machine asks of the register allocator for one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Constraints {
    pub needs: [Need; 3],
    /// How many of the leading operands may share a register with the result. The instruction must still have
    /// them intact if it leaves.
    pub shared: u8,
    /// Overwritten. No operand is in one of these, but the result may be.
    pub clobbers: RegisterSet,
    /// Where the result is cheapest.
    pub prefers: Option<Register>,
}

impl Constraints {
    /// These needs, for as many operands, of which the first `shared` may share the result's register.
    pub fn new(needs: &[Need], shared: u8) -> Constraints {
        let needs = std::array::from_fn(|index| needs.get(index).copied().unwrap_or(Need::Register));
        Constraints { needs, shared, clobbers: RegisterSet::EMPTY, prefers: None }
    }
}

/// An instruction with its registers.
#[derive(Clone, Debug)]
pub struct Placed {
    pub kind: Kind,
    pub operands: SmallVec<[Location; 3]>,
    pub result: Option<Register>,
    /// The number of its exit among the guards of the trace.
    pub guard: Option<u32>,
    /// That of the operation that it is made for.
    pub origin: u32,
}

/// What the write barrier needs to know of a store.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    pub object: Location,
    /// The number of the register that holds the index of an item.
    pub index: Option<u8>,
    pub offset: i32,
}

impl Holder {
    /// From the operands `[object]` or `[object, index]`.
    pub fn new(operands: &[Location], offset: i32) -> Holder {
        Holder { object: operands[0], index: operands.get(1).map(|index| index.register()), offset }
    }
}

impl Placed {
    /// An instruction with no operands, result or exit.
    pub(super) fn bare(kind: Kind) -> Placed {
        Placed { kind, operands: SmallVec::new(), result: None, guard: None, origin: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub value: OpId,
    pub need: Need,
}

#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub kind: Kind,
    pub operands: SmallVec<[Operand; 3]>,
    pub result: Option<OpId>,
    /// The guard that it implements, and that guard's exit.
    pub exit: Option<(OpId, ExitId)>,
    /// For a call: its operation, and the exit whose values must all have slots while it runs.
    pub exposes: Option<(OpId, ExitId)>,
    pub origin: u32,
    pub shared: u8,
    pub clobbers: RegisterSet,
    pub prefers: Option<Register>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ValueInfo {
    pub is_float: bool,
    pub constant: Option<u64>,
}

/// A lowered trace. Values keep the numbers of their operations, and further constants follow.
#[derive(Debug, Default)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    pub values: Vec<ValueInfo>,
    /// Where each input arrives: nowhere, if the trace does not want it.
    pub inputs: Vec<Home>,
    /// The values that the operands of the label, and of the repeat, become.
    pub params: Vec<OpId>,
    /// What a `rejoin` of its loop hands back: the carried values and the parameters. It is empty if there can be none.
    pub rejoined: Vec<OpId>,
    /// The live values of each exit.
    pub exits: Vec<Vec<OpId>>,
    pub pack_words: u32,
    /// How many slots the closing jump fills.
    pub jump_slots: u32,
}

impl Program {
    /// The values that a call exposes, which are those of its guard that exist before it.
    pub fn exposed_by(&self, call: &Instruction) -> impl Iterator<Item = OpId> + use<'_> {
        let (first_result, live) =
            call.exposes.map_or((OpId(0), &[][..]), |(call, exit)| (call, &self.exits[exit.index()]));
        live.iter().copied().take_while(move |&value| value < first_result)
    }

    pub fn live_at(&self, instruction: &Instruction) -> &[OpId] {
        instruction.exit.map_or(&[], |(_, exit)| &self.exits[exit.index()])
    }
}
