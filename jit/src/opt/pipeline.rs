//! The state that the forward passes share, and the dispatch of each operation to them.
//!
//! A value is an operation of the output. What is known of it holds from the point that emission has
//! reached, not before. A value may be found equal to another and forwarded to it, so an id that was kept
//! across the emission of anything else goes through [`Optimiser::resolve`] before use.

use super::bounds::{Bounds, Orderings};
use super::passes::{Pass, Passes};
use super::{calls, cse, dce, delay, escape, exits, heap};
use crate::Runtime;
use crate::ir::*;
use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};

/// What becomes of an elidable call whose arguments turn out to be constants.
#[derive(Clone, Copy)]
pub(super) enum Calls<'a> {
    /// `keep` is given each word of its result that may be a pointer.
    Made {
        runtime: &'a Runtime,
        keep: &'a dyn Fn(u64),
    },
    Left {
        was_needed: &'a std::cell::Cell<bool>,
    },
}

/// What all stages of one optimisation share.
pub(super) struct Session<'a> {
    pub passes: Passes,
    pub calls: Calls<'a>,
    pub arena: &'a Bump,
    /// The fields that are the lengths of arrays.
    pub lengths: HashSet<Alias>,
    pub depth_limit: i64,
    /// Whether a peeled loop is to have a [`super::LoopHead`].
    pub opens_loops: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// The output is optimised again, so it keeps assumptions, divisions and boxes as they are.
    First,
    Last,
}

/// How much the optimiser may read of the memory that a constant points at. Reading is safe only if the constant
/// really is the sort of object that the operation expects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// The facts contradict each other, so this code never runs.
    Nothing,
    /// Only an object's kind may be read. In a peeled body, a constant from the first round reaches operations that
    /// were never recorded with it, and the guard that would stop it may not have been folded.
    Kinds,
    Everything,
}

/// A guard was emitted that cannot pass, so nothing more may be.
pub(super) struct AlwaysLeaves;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Constant,
    /// Made by boxing, so an exit can name the number instead.
    Box,
    /// An allocation that has not been made, with its index among the virtual objects.
    Virtual(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Known {
    /// The value that stands for this one, or this one itself.
    pub forward: OpId,
    pub role: Role,
    pub bounds: Bounds,
    pub kind: Option<u32>,
    /// The number in this value, if an operation gives it.
    pub unboxed: Option<OpId>,
    /// The latest exit that names this value, and which virtual it is there.
    pub mention: Option<(ExitId, VirtualId)>,
}

#[derive(Clone)]
pub(super) struct Optimiser<'a> {
    pub session: &'a Session<'a>,
    pub stage: Stage,
    pub trust: Trust,

    pub source: &'a Trace,
    /// Which operations of the source are worth emitting.
    pub wanted: &'a [bool],
    /// Which of them are stores that are worth delaying.
    pub overwritten: &'a [bool],
    /// The value of each operation of the source.
    pub values: Vec<OpId>,
    pub origin: u32,

    pub ops: Vec<Op>,
    pub exits: Vec<Exit>,
    pub known: Vec<Known>,

    pub constants: HashMap<(Type, u64), OpId>,
    pub expressions: HashMap<cse::Key, OpId>,
    pub elidable_calls: HashMap<calls::Key, OpId>,
    /// What guards have shown of pairs of values, the smaller id first.
    pub relations: HashMap<(OpId, OpId), Orderings>,
    pub heap: heap::Cache,
    pub objects: Vec<escape::Object<'a>>,
    /// No two of them overlap.
    pub delayed: Vec<delay::Delayed>,
    /// What each exit is to carry.
    pub carried: Option<Vec<OpId>>,
    pub latest_exit: Option<exits::Translation>,
    /// Whether there has been a `poll` since the last call or label.
    pub polled: bool,
}

impl<'a> Optimiser<'a> {
    /// Starts an output with the inputs of `source`.
    pub fn new(source: &'a Trace, session: &'a Session<'a>, stage: Stage) -> Optimiser<'a> {
        let size = source.ops.len();
        let mut optimiser = Optimiser {
            session,
            stage,
            trust: Trust::Everything,
            source,
            wanted: dce::liveness(source, session.passes, Stage::First, session.arena),
            overwritten: delay::overwritten(source, session.arena),
            values: vec![OpId(u32::MAX); size],
            origin: 0,
            ops: Vec::with_capacity(size),
            exits: Vec::new(),
            known: Vec::with_capacity(size),
            constants: HashMap::with_capacity(size / 8),
            expressions: HashMap::with_capacity(size / 4),
            elidable_calls: HashMap::new(),
            relations: HashMap::new(),
            heap: heap::Cache::default(),
            objects: Vec::new(),
            delayed: Vec::new(),
            carried: None,
            latest_exit: None,
            polled: false,
        };
        for (id, op) in source.iter().take_while(|(_, op)| op.opcode == Opcode::Input) {
            optimiser.origin = op.origin;
            optimiser.values[id.index()] = optimiser.append(op.clone());
        }
        optimiser
    }

    /// Emits all that lies between the source's inputs and its terminator.
    pub fn emit_round(&mut self) -> Result<(), AlwaysLeaves> {
        let source = self.source;
        for (id, op) in source.iter().take(source.ops.len() - 1) {
            if self.wanted[id.index()] {
                self.origin = op.origin;
                self.emit(id, op)?;
            }
        }
        self.settle_all();
        Ok(())
    }

    fn emit(&mut self, id: OpId, op: &Op) -> Result<(), AlwaysLeaves> {
        use Opcode::*;
        let arg = |index: usize| self.value_of(op.args[index]);
        let place = |field, index| heap::Place { object: arg(0), index, field };
        self.values[id.index()] = match (op.opcode, op.detail) {
            // Results are emitted with their call.
            (Input | Result, _) => return Ok(()),
            (Const, Detail::Bits(bits)) => self.constant(op.ty, bits),
            (Guard | GuardNot, _) => {
                let condition = self.strengthened_condition(op);
                return self.guard(condition, op.opcode == Guard, op.exit);
            }
            (GuardKind, Detail::Bits(kind)) => return self.guard_kind(arg(0), kind as u32, op.exit),
            (AddChecked | SubChecked | MulChecked, _) => self.checked(op.opcode, arg(0), arg(1), op.exit)?,
            (Poll | Countdown, _) => {
                self.poll_or_countdown(op);
                return Ok(());
            }
            (Load, Detail::Field(field)) => self.load(place(field, None)),
            (LoadItem, Detail::Field(field)) => self.load(place(field, Some(arg(1)))),
            (Store | StoreItem, Detail::Field(field)) => {
                let place = place(field, (op.opcode == StoreItem).then(|| arg(1)));
                self.store(place, arg(op.args.len() - 1), self.overwritten[id.index()]);
                return Ok(());
            }
            (LoadRaw, Detail::Field(field)) => self.load_raw(op, field),
            (StoreRaw, _) => {
                self.store_raw(op);
                return Ok(());
            }
            (New, Detail::Shape(shape)) => self.allocate(shape, None),
            (NewArray, Detail::Shape(shape)) => self.allocate(shape, Some(arg(0))),
            (Pack, _) => self.append_forcing(op),
            (Expose, _) => {
                // The operands are here only to make their objects escape. They stay through the first stage, or
                // the second would make those objects virtual again.
                let args = self.forced_operands(op);
                let args = if self.stage == Stage::First { args } else { Operands::new() };
                self.append(Op { args, ..*op })
            }
            (Call | CallC | CallCFloat | CallTrace, _) => self.call(id, op),
            (BoxInt | BoxFloat, _) => self.box_number(op.opcode, arg(0)),
            (UnboxInt | UnboxFloat, _) => self.unbox(op.opcode, arg(0)),
            _ => match op.args.len() {
                0 => self.shared(op.opcode, &[]),
                1 => self.unary(op.opcode, arg(0)),
                _ => self.binary(op.opcode, arg(0), arg(1)),
            },
        };
        Ok(())
    }

    pub fn terminator(&self) -> &'a Op {
        &self.source.ops[self.source.ops.len() - 1]
    }

    pub fn emit_terminator(&mut self) {
        self.origin = self.terminator().origin;
        self.append_forcing(&Op { exit: None, ..self.terminator().clone() });
    }

    /// The output, before the sweep.
    pub fn into_trace(mut self) -> Trace {
        for object in &self.objects {
            self.ops[object.id.index()] = erased();
        }
        Trace {
            ops: self.ops,
            exits: self.exits,
            callees: self.source.callees.clone(),
            entry: self.source.entry,
        }
    }

    pub fn finish(self) -> Trace {
        let (session, stage) = (self.session, self.stage);
        dce::sweep(self.into_trace(), session.passes, stage, session.arena)
    }

    pub fn unary(&mut self, opcode: Opcode, operand: OpId) -> OpId {
        let operand = self.force(operand);
        self.fold(opcode, &[operand])
            .or_else(|| self.reduce_unary(opcode, operand))
            .unwrap_or_else(|| self.shared(opcode, &[operand]))
    }

    pub fn binary(&mut self, opcode: Opcode, left: OpId, right: OpId) -> OpId {
        let (left, right) = (self.refresh(left), self.refresh(right));
        let (left, right) = self.constant_last(opcode, left, right);
        if let Some(value) = self.fold(opcode, &[left, right]) {
            return value;
        }
        if let Some(truth) = self.decide_comparison(opcode, left, right) {
            return self.word(truth.into());
        }
        let (left, right) = (self.force(left), self.force(right));
        // Rewriting may hide the bounds, so they come from the operation as it was given.
        let bounds = self.result_bounds(opcode, left, right);
        if let Some(number) = bounds.single() {
            return self.word(number);
        }
        let value = self.reduce(opcode, left, right).unwrap_or_else(|| self.shared(opcode, &[left, right]));
        // Only the results of binary operations are narrowed here. `merge` relies on any other value's bounds
        // coming from its own load or guards.
        if self.ops[value.index()].args.len() == 2 {
            self.narrow_to(value, bounds);
        }
        self.resolve(value)
    }

    /// Emits an operation whose right operand is a constant.
    pub fn binary_with(&mut self, opcode: Opcode, left: OpId, right: i64) -> OpId {
        let right = self.word(right);
        self.binary(opcode, left, right)
    }

    /// Adds an operation to the output as it is.
    pub fn append(&mut self, op: Op) -> OpId {
        let id = OpId(self.ops.len() as u32);
        if op.exit.is_some() || matches!(op.opcode.info().class, Class::Call | Class::Control) {
            self.heap.observed = id.0;
        }
        self.ops.push(Op { origin: self.origin, ..op });
        let (role, bounds) = (Role::Plain, Bounds::ANY);
        self.known.push(Known { forward: id, role, bounds, kind: None, unboxed: None, mention: None });
        id
    }

    /// Adds an operation of the source whose operands escape.
    pub fn append_forcing(&mut self, op: &Op) -> OpId {
        let args = self.forced_operands(op);
        self.append(Op { args, ..*op })
    }

    pub fn forced_operands(&mut self, op: &Op) -> Operands {
        op.args.iter().map(|&arg| self.force(self.value_of(arg))).collect()
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> OpId {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let id = self.append(Op::constant(ty, bits));
        self.constants.insert((ty, bits), id);
        let known = &mut self.known[id.index()];
        known.role = Role::Constant;
        if ty == Type::Word {
            known.bounds = Bounds::exactly(bits as i64);
            known.kind = super::fold::immediate_kind(bits);
        }
        id
    }

    pub fn word(&mut self, number: i64) -> OpId {
        self.constant(Type::Word, number as u64)
    }

    pub fn has(&self, pass: Pass) -> bool {
        self.session.passes.has(pass)
    }

    /// The value of an operation of the source.
    pub fn value_of(&self, source: OpId) -> OpId {
        self.resolve(self.values[source.index()])
    }

    pub fn resolve(&self, mut value: OpId) -> OpId {
        while self.known(value).forward != value {
            value = self.known(value).forward;
        }
        value
    }

    pub fn known(&self, value: OpId) -> &Known {
        &self.known[value.index()]
    }

    pub fn bounds(&self, value: OpId) -> Bounds {
        self.known(value).bounds
    }

    pub fn bits_of(&self, value: OpId) -> Option<u64> {
        if self.known(value).role == Role::Constant { self.ops[value.index()].as_constant() } else { None }
    }

    pub fn number_of(&self, value: OpId) -> Option<i64> {
        self.bits_of(value).map(|bits| bits as i64)
    }

    /// The opcode and operands of a value, if it has two.
    pub fn as_binary(&self, value: OpId) -> Option<(Opcode, OpId, OpId)> {
        let op = &self.ops[value.index()];
        let &[left, right] = &op.args[..] else { return None };
        Some((op.opcode, self.resolve(left), self.resolve(right)))
    }

    /// The other operand and the constant, if a value is made by `opcode` with a constant on the right.
    pub fn as_applied(&self, opcode: Opcode, value: OpId) -> Option<(OpId, i64)> {
        let (_, left, right) = self.as_binary(value).filter(|parts| parts.0 == opcode)?;
        Some((left, self.number_of(right)?))
    }
}

/// What replaces an operation that is taken back: the sweep always drops unused constants.
pub(super) fn erased() -> Op {
    Op::constant(Type::Word, 0)
}
