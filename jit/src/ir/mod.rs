//! Linear traces in SSA form.
//!
//! A trace is its inputs, then operations, then one terminator. A peeled loop has one `label`, followed by
//! its `param`s; operations after the label may use any value from before it.
//!
//! There are two types: 64-bit words and floats. Pointers and tagged values are words, since the collector
//! scans registers, stacks and a trace's constants conservatively. Narrow integers are held extended, and
//! truth values are 0 or 1.

mod exit;
mod memory;
mod opcode;
mod packed;

pub use exit::{DelayedStore, Exit, Fact, Source, Virtual};
pub use memory::{Alias, Callee, Effects, Field, Repr, Returned, Shape};
pub use opcode::{Class, Info, Opcode, Type};
pub use packed::{PackedGuards, UnpackedGuard};

use smallvec::SmallVec;
use std::ops::Index;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An operation, and the value that it gives.
    OpId,
    /// An entry of [`Trace::exits`].
    ExitId,
    /// An entry of [`Trace::callees`].
    CalleeId,
    /// An entry of [`Exit::virtuals`].
    VirtualId,
    /// A place that traces jump to or call, whether or not it has code yet.
    TargetId,
}

/// What an operation needs besides its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    None,
    /// A constant's bits, a value kind, or the index of a result.
    Bits(u64),
    Field(Field),
    Shape(Shape),
    /// `depth` guest calls are inlined here; [`crate::Context::depth`] is raised by it during the call.
    Call {
        callee: CalleeId,
        depth: u32,
    },
    Target {
        target: TargetId,
        depth: u32,
    },
}

pub type Operands = SmallVec<[OpId; 4]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub opcode: Opcode,
    pub ty: Type,
    pub args: Operands,
    pub detail: Detail,
    /// Where a guard leaves. A `guard`, `guard_not` or `guard_kind` without one is an assumption: it is
    /// known to hold, teaches the optimiser, and gives no code.
    pub exit: Option<ExitId>,
    /// The front end's note of where the operation came from. Passes carry it along.
    pub origin: u32,
}

impl Op {
    /// An operation whose type follows from its opcode or its field.
    pub fn new(opcode: Opcode, args: &[OpId], detail: Detail) -> Op {
        let ty = match (opcode.info().result, detail) {
            (Some(ty), _) => ty,
            (None, Detail::Field(field)) => field.repr.ty(),
            (None, _) => Type::Word,
        };
        Op { opcode, ty, args: Operands::from_slice(args), detail, exit: None, origin: 0 }
    }

    pub fn constant(ty: Type, bits: u64) -> Op {
        Op { ty, ..Op::new(Opcode::Const, &[], Detail::Bits(bits)) }
    }

    pub fn input(ty: Type) -> Op {
        Op { ty, ..Op::new(Opcode::Input, &[], Detail::None) }
    }

    pub fn as_constant(&self) -> Option<u64> {
        match (self.opcode, self.detail) {
            (Opcode::Const, Detail::Bits(bits)) => Some(bits),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub ops: Vec<Op>,
    pub exits: Vec<Exit>,
    pub callees: Vec<Callee>,
    /// The target that this trace is the code of, if it is no bridge. A closing jump to it makes a loop.
    pub entry: Option<TargetId>,
}

impl Trace {
    pub fn push(&mut self, op: Op) -> OpId {
        self.ops.push(op);
        OpId(self.ops.len() as u32 - 1)
    }

    pub fn push_exit(&mut self, exit: Exit) -> ExitId {
        self.exits.push(exit);
        ExitId(self.exits.len() as u32 - 1)
    }

    /// The guard whose values an `expose` shows.
    pub fn guard_after(&self, expose: OpId) -> Option<OpId> {
        let distance = self.ops[expose.index()..].iter().position(|op| op.exit.is_some())?;
        Some(OpId(expose.0 + distance as u32))
    }

    /// Its label, if it is a peeled loop.
    pub fn label(&self) -> Option<OpId> {
        self.iter().find(|(_, op)| op.opcode == Opcode::Label).map(|(id, _)| id)
    }

    /// The values that the exits of its loop carry.
    pub fn carried(&self) -> &[OpId] {
        self.exits.iter().find_map(|exit| exit.carried.as_deref()).unwrap_or_default()
    }

    /// The latest operation before `id` that is `wanted`.
    pub fn latest_before(&self, id: OpId, wanted: impl Fn(&Op) -> bool) -> Option<OpId> {
        self.ops[..id.index()].iter().rposition(wanted).map(|index| OpId(index as u32))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (OpId, &Op)> {
        self.ops.iter().enumerate().map(|(index, op)| (OpId(index as u32), op))
    }
}

impl Index<OpId> for Trace {
    type Output = Op;

    fn index(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }
}

impl Index<ExitId> for Trace {
    type Output = Exit;

    fn index(&self, id: ExitId) -> &Exit {
        &self.exits[id.index()]
    }
}

impl Index<CalleeId> for Trace {
    type Output = Callee;

    fn index(&self, id: CalleeId) -> &Callee {
        &self.callees[id.index()]
    }
}
