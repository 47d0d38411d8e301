//! Turns a trace into instructions: fuses tests into guards and unboxing into kind guards, folds constant
//! indices, spells out barriers and the calling conventions, and drops what is then unused.

use super::allocate::Head;
use super::barrier::{Barrier, Barriers};
use super::instruction::*;
use super::registers::{Home, Location, Register, RegisterSet, Registers};
use super::{Machine, context};
use crate::Runtime;
use crate::backend::{CodeId, GuardId};
use crate::ir::{Class, Detail, ExitId, Field, Op, OpId, Opcode, Repr, Shape, TargetId, Trace, Type};
use crate::runtime::{object, value};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

/// How many operations after a kind guard its unboxing may be, and still be done with it.
const UNBOX_WINDOW: usize = 12;

/// What lowering needs to know of the machine. It is data and not a type parameter, so that rustc compiles lowering
/// once for all machines.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub registers: Registers,
    pub compares_memory: bool,
    pub constrain: fn(Kind, &[Option<u64>], usize) -> Constraints,
}

impl Rules {
    pub fn of<M: Machine>() -> Rules {
        Rules { registers: M::REGISTERS, compares_memory: M::COMPARES_MEMORY, constrain: M::constrain }
    }
}

/// How the trace is reached, and how it reaches others.
pub(super) struct Linkage<'a> {
    pub code: CodeId,
    /// For a bridge, where its parent has the inputs.
    pub inputs: Option<&'a [Home]>,
    /// The target whose code is the root of this tree.
    pub own_target: Option<TargetId>,
    /// For a bridge, where the root has its inputs at [`Kind::Start`].
    pub root_inputs: Option<&'a [Home]>,
    /// For a bridge, what the root expects at the head of its loop.
    pub head: Option<&'a Head>,
    pub cell: &'a dyn Fn(TargetId) -> usize,
}

type Values = SmallVec<[OpId; 3]>;

struct Lowering<'a> {
    trace: &'a Trace,
    rules: &'a Rules,
    runtime: &'a Runtime,
    linkage: &'a Linkage<'a>,
    program: Program,
    constants: HashMap<(bool, u64), OpId>,
    /// How often each value is an operand or is live at an exit.
    uses: Vec<u32>,
    label: Option<OpId>,
    /// The latest operation that may have changed memory.
    last_write: Option<OpId>,
    nonzero: Vec<bool>,
    /// For each operation, whether it is an unboxing that has already been emitted as part of its kind guard.
    done: Vec<bool>,
    barriers: Barriers,
    /// The stack words taken by `pack`s that a call may still read, and the last operation that uses one of them.
    packed: u32,
    packed_until: usize,
    /// The first stack word that a `pack` may use. If the trace exposes a guard, word 0 is kept for that guard's
    /// name.
    first_packed: u32,
    /// What the next call exposes.
    exposed: Option<ExitId>,
    /// That of the operation that is being lowered.
    origin: u32,
}

pub(super) fn lower(trace: &Trace, rules: &Rules, runtime: &Runtime, linkage: &Linkage) -> Program {
    let count = trace.ops.len();
    let values =
        trace.ops.iter().map(|op| ValueInfo { is_float: op.ty == Type::Float, constant: op.as_constant() });
    let first_packed = trace.ops.iter().any(|op| op.opcode == Opcode::Expose).into();
    let mut lowering = Lowering {
        trace,
        rules,
        runtime,
        linkage,
        program: Program {
            instructions: Vec::with_capacity(count),
            values: values.collect(),
            exits: trace.exits.iter().map(|exit| exit.live(trace)).collect(),
            pack_words: first_packed,
            ..Program::default()
        },
        constants: HashMap::new(),
        uses: vec![0; count],
        label: None,
        last_write: None,
        nonzero: vec![false; count],
        done: vec![false; count],
        barriers: Barriers::new(trace),
        packed: first_packed,
        packed_until: 0,
        first_packed,
        exposed: None,
        origin: 0,
    };
    lowering.count_uses();
    lowering.place_inputs();
    for (id, op) in trace.iter() {
        lowering.origin = op.origin;
        lowering.operation(id, op);
        lowering.barriers.observe(trace, id, op);
    }
    drop_unused(&mut lowering.program);
    lowering.program
}

fn is_assumption(op: &Op) -> bool {
    op.opcode.info().class == Class::Guard && op.exit.is_none()
}

fn drop_unused(program: &mut Program) {
    let mut used = vec![false; program.values.len()];
    let mut kept = vec![true; program.instructions.len()];
    for (instruction, kept) in program.instructions.iter_mut().zip(&mut kept).rev() {
        if instruction.result.is_some_and(|result| !used[result.index()]) {
            if instruction.kind.is_call() {
                instruction.result = None;
            } else if instruction.exit.is_none() {
                *kept = false;
                continue;
            }
        }
        let live = instruction.exit.map_or(&[][..], |(_, exit)| &program.exits[exit.index()]);
        for value in instruction.operands.iter().map(|operand| &operand.value).chain(live) {
            used[value.index()] = true;
        }
    }
    let mut kept = kept.into_iter();
    program.instructions.retain(|_| kept.next() == Some(true));
}

impl Lowering<'_> {
    fn count_uses(&mut self) {
        let operands = self.trace.ops.iter().filter(|op| !is_assumption(op)).flat_map(|op| &op.args);
        for value in operands.chain(self.program.exits.iter().flatten()) {
            self.uses[value.index()] += 1;
        }
    }

    /// An entry trace has its inputs where a jump puts them. After a call it copies them there from the context.
    fn place_inputs(&mut self) {
        for index in 0..self.trace.ops.iter().take_while(|op| op.opcode == Opcode::Input).count() {
            self.program.inputs.push(match self.linkage.inputs {
                _ if self.uses[index] == 0 => Home::NOWHERE,
                Some(homes) => homes[index],
                None => Home::at(self.rules.registers.place_of_input(index)),
            });
        }
    }

    fn bits(&self, value: OpId) -> Option<u64> {
        self.program.values[value.index()].constant
    }

    /// One value for each constant, so that a register that holds it serves all its uses.
    fn intern(&mut self, is_float: bool, bits: u64) -> OpId {
        let values = &mut self.program.values;
        *self.constants.entry((is_float, bits)).or_insert_with(|| {
            values.push(ValueInfo { is_float, constant: Some(bits) });
            OpId(values.len() as u32 - 1)
        })
    }

    fn operand(&mut self, value: OpId, need: Need) -> Operand {
        let info = self.program.values[value.index()];
        match info.constant {
            Some(bits) if need != Need::Immediate => {
                Operand { value: self.intern(info.is_float, bits), need }
            }
            _ => Operand { value, need },
        }
    }

    fn context(&mut self) -> OpId {
        self.intern(false, self.runtime.context as u64)
    }

    fn push(&mut self, kind: Kind, values: &[OpId], result: Option<OpId>) -> &mut Instruction {
        let constants: SmallVec<[_; 3]> = values.iter().map(|&value| self.bits(value)).collect();
        let Constraints { needs, shared, clobbers, prefers } =
            (self.rules.constrain)(kind, &constants, self.runtime.context as usize);
        let operands = values.iter().zip(needs).map(|(&value, need)| self.operand(value, need)).collect();
        self.program.instructions.push_mut(Instruction {
            kind,
            operands,
            result,
            exit: None,
            exposes: None,
            origin: self.origin,
            shared,
            clobbers,
            prefers,
        })
    }

    fn push_guard(&mut self, kind: Kind, values: &[OpId], result: Option<OpId>, guard: OpId) {
        self.push(kind, values, result).exit = self.trace[guard].exit.map(|exit| (guard, exit));
    }

    /// Appends an instruction whose operands the machine has no say in.
    fn push_control(
        &mut self,
        kind: Kind,
        operands: impl IntoIterator<Item = (OpId, Need)>,
    ) -> &mut Instruction {
        let operands = operands.into_iter().map(|(value, need)| self.operand(value, need)).collect();
        let clobbers = RegisterSet::EMPTY;
        let instruction = Instruction {
            kind,
            operands,
            result: None,
            exit: None,
            exposes: None,
            origin: self.origin,
            shared: 0,
            clobbers,
            prefers: None,
        };
        self.program.instructions.push_mut(instruction)
    }

    fn operation(&mut self, id: OpId, op: &Op) {
        use Opcode::*;
        let args = &op.args[..];
        match (op.opcode, op.detail) {
            (Const | Input | Param, _) => {}
            (UnboxInt | UnboxFloat | Result, _) if self.done[id.index()] => {}
            (Guard | GuardNot, _) => self.guard(id, op),
            (GuardKind, Detail::Bits(kind)) => self.guard_kind(id, args[0], kind as u32),
            (Eq | Ne | Lt | Le | ULt | ULe | FEq | FNe | FLt | FLe, _) => {
                let (test, values) = self.comparison(id, true, false);
                self.push(Kind::Test(test), &values, Some(id));
            }
            (Load | LoadItem | LoadRaw | Depth | DepthLimit | Records | Result, _) => {
                let (values, offset, repr) = self.read(id).expect("the operation reads memory");
                self.push(Kind::Load { offset, repr }, &values, Some(id));
            }
            (BitsToFloat, _)
                if let Some((values, offset, repr)) = self.movable_read(args[0])
                    && repr.size() == 8 =>
            {
                self.push(Kind::Load { offset, repr: Repr::F64 }, &values, Some(id));
            }
            (Or, _)
                if let Some(number) = self.doubled(args[0])
                    && self.bits(args[1]) == Some(1) =>
            {
                self.push(Kind::Tag, &[number], Some(id));
            }
            (Store | StoreItem | StoreRaw, Detail::Field(field)) => self.store(args, field),
            (New, Detail::Shape(shape)) => self.allocate(id, shape, 0),
            (NewArray, Detail::Shape(shape)) => match self.bits(args[0]).map(u32::try_from) {
                Some(Ok(length)) => {
                    self.allocate(id, shape, length);
                    self.push(Kind::Store { offset: object::PAYLOAD, repr: Repr::I64 }, &[args[0], id], None);
                }
                _ => _ = self.push(Kind::NewArray(shape), args, Some(id)),
            },
            (Pack, _) => self.pack(id, args),
            (Expose, _) => self.expose(id),
            (Call, Detail::Call { callee, depth }) => {
                let Registers { c_arguments, caller_saved, .. } = self.rules.registers;
                let kind = Kind::Call { address: self.trace[callee].address };
                let needs = c_arguments.map(|register| Need::Fixed(Location::Register(register)));
                self.call(id, kind, args.iter().copied().zip(needs).collect(), depth, caller_saved);
            }
            (CallC | CallCFloat, Detail::Call { depth, .. }) => self.call_c(id, op, depth),
            (CallTrace, Detail::Target { target, depth }) => {
                let cell = (Some(target) != self.linkage.own_target).then(|| (self.linkage.cell)(target));
                let operands = self.trace_arguments(args);
                self.call(id, Kind::CallTrace { cell }, operands, depth, self.rules.registers.allocatable);
            }
            (Label | Repeat, _) => self.loop_edge(id, op),
            (Rejoin, _) => self.rejoin(args),
            (Jump, Detail::Target { target, .. }) => self.jump(target, args),
            (Finish, _) => {
                for (index, &word) in args.iter().enumerate().skip(1) {
                    self.store_in_context(context::result(index), word);
                }
                let first = args.first().copied().unwrap_or_else(|| self.intern(false, 0));
                self.push_control(Kind::Finish, [(first, Need::Anywhere)]);
            }
            (opcode, _) => {
                let mut values = Values::from_slice(args);
                let commutes = matches!(
                    opcode,
                    Add | Mul
                        | MulHigh
                        | UMulHigh
                        | Min
                        | Max
                        | And
                        | Or
                        | Xor
                        | AddChecked
                        | MulChecked
                        | FAdd
                        | FMul
                );
                if commutes && self.bits(args[0]).is_some() {
                    values.reverse();
                }
                self.push_guard(Kind::Op(opcode), &values, (op.ty != Type::Void).then_some(id), id);
            }
        }
        if matches!(op.opcode.info().class, Class::Write | Class::Call | Class::Control) {
            self.last_write = Some(id);
        }
    }

    /// Whether an operation was made in this round of the loop, so that repeating it here costs no more.
    fn is_local(&self, value: OpId) -> bool {
        self.label < Some(value)
    }

    fn guard(&mut self, id: OpId, op: &Op) {
        let (mut value, mut wanted) = (op.args[0], op.opcode == Opcode::Guard);
        // The loop strips comparisons with zero from the condition. This says whether each value on the way has no
        // other use, so that fusing the test into the guard computes nothing twice.
        let mut exclusive = true;
        loop {
            exclusive &= self.uses[value.index()] == 1 && self.is_local(value);
            let tested = &self.trace[value];
            match (tested.opcode, &tested.args[..]) {
                (Opcode::Eq | Opcode::Ne, &[inner, zero])
                    if self.bits(zero) == Some(0) && self.is_local(value) =>
                {
                    (value, wanted) = (inner, wanted == (tested.opcode == Opcode::Ne));
                }
                _ => break,
            }
        }
        self.nonzero[value.index()] |= wanted;
        if op.exit.is_none() {
            return;
        }
        use Opcode::*;
        let (test, values) = match (self.trace[value].opcode, &self.trace[value].args[..]) {
            (Eq | Ne | Lt | Le | ULt | ULe | FEq | FNe | FLt | FLe, _) if self.is_local(value) => {
                self.comparison(value, wanted, exclusive)
            }
            (And, &[a, b]) if exclusive => (
                Test::Bits { zero: !wanted },
                if self.bits(a).is_some() { smallvec![b, a] } else { smallvec![a, b] },
            ),
            _ => {
                let zero = self.intern(false, 0);
                self.compare(
                    if wanted { Condition::NotEqual } else { Condition::Equal },
                    value,
                    zero,
                    exclusive,
                )
            }
        };
        self.push_guard(Kind::Test(test), &values, None, id);
    }

    /// The test that a comparison of the IR has this outcome.
    fn comparison(&mut self, id: OpId, outcome: bool, exclusive: bool) -> (Test, Values) {
        let Op { opcode, ref args, .. } = self.trace[id];
        let condition = match opcode {
            Opcode::Eq => Condition::Equal,
            Opcode::Ne => Condition::NotEqual,
            Opcode::Lt => Condition::Less,
            Opcode::Le => Condition::LessOrEqual,
            Opcode::ULt => Condition::Below,
            Opcode::ULe => Condition::BelowOrEqual,
            _ => return (Test::Float { opcode, outcome }, Values::from_slice(args)),
        };
        self.compare(if outcome { condition } else { condition.negated() }, args[0], args[1], exclusive)
    }

    fn compare(&mut self, condition: Condition, a: OpId, b: OpId, exclusive: bool) -> (Test, Values) {
        let orders = [(condition, a, b), (condition.swapped(), b, a)];
        for (condition, loaded, other) in orders {
            if self.rules.compares_memory
                && exclusive
                && let Some((address, offset, repr)) = self.movable_read(loaded)
                && let [base] = address[..]
                && (repr.size() == 8
                    || matches!(condition, Condition::Equal | Condition::NotEqual)
                        && self.bits(other).is_some_and(|bits| repr.normalise(bits) == bits))
            {
                return (Test::Memory { condition, offset, repr }, smallvec![base, other]);
            }
        }
        let (condition, a, b) = orders[usize::from(self.bits(a).is_some())];
        (Test::Compare(condition), smallvec![a, b])
    }

    fn guard_kind(&mut self, id: OpId, tested: OpId, kind: u32) {
        let nonzero = std::mem::replace(&mut self.nonzero[tested.index()], kind != value::EMPTY);
        if self.trace[id].exit.is_none() {
            return;
        }
        let opcode = if kind == value::INT { Opcode::UnboxInt } else { Opcode::UnboxFloat };
        let unboxing = (id.index()..self.trace.ops.len())
            .map(|index| (OpId(index as u32), &self.trace.ops[index]))
            .take(if matches!(kind, value::INT | value::FLOAT) { UNBOX_WINDOW } else { 0 })
            .take_while(|(_, op)| !matches!(op.opcode.info().class, Class::Call | Class::Control))
            .find(|(id, op)| op.opcode == opcode && op.args[0] == tested && !self.done[id.index()]);
        match unboxing {
            Some((unboxed, _)) if self.uses[unboxed.index()] > 0 => {
                self.done[unboxed.index()] = true;
                self.push_guard(Kind::Op(opcode), &[tested], Some(unboxed), id);
            }
            _ => self.push_guard(Kind::GuardKind { kind, nonzero }, &[tested], None, id),
        }
    }

    /// The number that `sum` adds to itself, if nothing else needs the sum.
    fn doubled(&self, sum: OpId) -> Option<OpId> {
        let Op { opcode, ref args, .. } = self.trace[sum];
        (opcode == Opcode::Add && args[0] == args[1] && self.uses[sum.index()] == 1).then(|| args[0])
    }

    /// As [`Self::read`], if the one operation that uses the value is the present one, and may do the reading itself.
    fn movable_read(&mut self, id: OpId) -> Option<(Values, i32, Repr)> {
        if self.uses.get(id.index()) == Some(&1) && self.last_write < Some(id) { self.read(id) } else { None }
    }

    /// The base, any index, the offset and the representation of what an operation reads from memory.
    fn read(&mut self, id: OpId) -> Option<(Values, i32, Repr)> {
        let op = &self.trace[id];
        match (op.opcode, op.detail) {
            (Opcode::Load | Opcode::LoadItem | Opcode::LoadRaw, Detail::Field(field)) => {
                let (values, offset) = self.address(&op.args, field);
                Some((values, offset, field.repr))
            }
            (Opcode::Depth, _) => Some((smallvec![self.context()], context::DEPTH, Repr::I64)),
            (Opcode::DepthLimit, _) => Some((smallvec![self.context()], context::DEPTH_LIMIT, Repr::I64)),
            (Opcode::Records, _) => Some((smallvec![self.context()], context::RECORDS, Repr::I64)),
            (Opcode::Result, Detail::Bits(index)) if !self.done[id.index()] => {
                Some((smallvec![self.context()], context::result(index as usize), Repr::I64))
            }
            _ => None,
        }
    }

    /// Moves a constant index, or the constant part of one, into the offset.
    fn address(&self, place: &[OpId], field: Field) -> (Values, i32) {
        let shifted = |items: OpId| {
            let items = i32::try_from(self.bits(items)? as i64).ok()?;
            items.checked_mul(field.repr.size() as i32)?.checked_add(field.offset)
        };
        if let &[base, index] = place {
            if let Some(offset) = shifted(index) {
                return (smallvec![base], offset);
            }
            if let (Opcode::Add, &[variable, constant]) =
                (self.trace[index].opcode, &self.trace[index].args[..])
                && self.uses[index.index()] == 1
                && let Some(offset) = shifted(constant)
            {
                return (smallvec![base, variable], offset);
            }
        }
        (Values::from_slice(place), field.offset)
    }

    fn store(&mut self, args: &[OpId], field: Field) {
        let (&stored, place) = args.split_last().expect("a store has a value");
        let (mut values, offset) = self.address(place, field);
        let known_offset = (values.len() == 1).then_some(offset);
        if self.trace[stored].opcode == Opcode::FloatToBits
            && field.repr == Repr::I64
            && self.is_local(stored)
        {
            values.insert(0, self.trace[stored].args[0]);
            self.push(Kind::Store { offset, repr: Repr::F64 }, &values, None);
            return;
        }
        values.insert(0, stored);
        let mut barrier = match field.repr {
            Repr::Ref => self.barriers.for_store(place[0], known_offset, stored),
            _ => Barrier::None,
        };
        let just_boxed = |last: &mut Instruction| {
            last.result == Some(stored) && matches!(last.kind, Kind::Op(Opcode::BoxInt | Opcode::BoxFloat))
        };
        if barrier == Barrier::IfBoxed
            && !values[1..].contains(&stored)
            && let Some(boxing) = self.program.instructions.pop_if(just_boxed)
        {
            let kind = Kind::BoxForStore { is_float: boxing.kind == Kind::Op(Opcode::BoxFloat), offset };
            self.push(kind, &[&[boxing.operands[0].value], &values[1..]].concat(), Some(stored));
            barrier = Barrier::None;
        }
        self.push(Kind::Store { offset, repr: field.repr }, &values, None);
        match barrier {
            Barrier::None => {}
            Barrier::IfBoxed => _ = self.push(Kind::BarrierIfBoxed { offset }, &values, None),
            Barrier::Full => _ = self.push(Kind::Barrier { offset }, &values[1..], None),
        }
    }

    fn store_in_context(&mut self, offset: i32, word: OpId) {
        let context = self.context();
        self.push(Kind::Store { offset, repr: Repr::I64 }, &[word, context], None);
    }

    fn allocate(&mut self, id: OpId, shape: Shape, length: u32) {
        let bytes =
            (u64::from(shape.size) + u64::from(length) * u64::from(shape.item_size)).next_multiple_of(8);
        let class = (self.runtime.size_class)(bytes as usize);
        let run = class.map(|(class, size)| (context::cursor(class), size as i32));
        self.nonzero[id.index()] = true;
        self.push(Kind::New { header: shape.header, bytes, run }, &[], Some(id));
    }

    fn pack(&mut self, id: OpId, words: &[OpId]) {
        let start = self.packed;
        for (&word, position) in words.iter().zip(start..) {
            self.push_control(Kind::PackItem(position), [(word, Need::Anywhere)]);
        }
        self.push(Kind::PackAddress(start), &[], Some(id));
        self.packed += words.len() as u32;
        self.program.pack_words = self.program.pack_words.max(self.packed);
        let mut remaining = self.uses[id.index()] as usize;
        for (index, op) in self.trace.ops.iter().enumerate().skip(id.index()) {
            let count = op.args.iter().filter(|&&arg| arg == id).count();
            if count > 0 {
                self.packed_until = self.packed_until.max(index);
            }
            remaining = remaining.saturating_sub(count);
            if remaining == 0 {
                break;
            }
        }
    }

    fn expose(&mut self, id: OpId) {
        let guard = self.trace.guard_after(id).expect("the trace is verified");
        let name = self.intern(false, GuardId { code: self.linkage.code, op: guard }.to_word());
        self.push_control(Kind::PackItem(0), [(name, Need::Anywhere)]);
        self.push(Kind::PackAddress(0), &[], Some(id));
        self.exposed = self.trace[guard].exit;
    }

    /// Stores the words that fit no register, and says where the others go.
    fn trace_arguments(&mut self, words: &[OpId]) -> Vec<(OpId, Need)> {
        let registers = self.rules.registers.trace_arguments;
        for (index, &word) in words.iter().enumerate().skip(registers.len()) {
            self.store_in_context(context::argument(index), word);
        }
        words
            .iter()
            .zip(registers)
            .map(|(&word, &register)| (word, Need::Fixed(Location::Register(register))))
            .collect()
    }

    /// It must be read before any other instruction can take its register.
    fn take_second_result(&mut self, call: OpId) {
        let following = (call.0 + 1..).map(OpId).zip(&self.trace.ops[call.index() + 1..]);
        for (id, op) in following.take_while(|(_, op)| matches!(op.opcode, Opcode::Const | Opcode::Result)) {
            if (op.opcode, op.detail) == (Opcode::Result, Detail::Bits(1)) {
                self.done[id.index()] = true;
                let prefers = Some(self.rules.registers.second_result);
                let read = self.push_control(Kind::SecondResult, []);
                (read.result, read.prefers) = (Some(id), prefers);
            }
        }
    }

    fn call_c(&mut self, id: OpId, op: &Op, depth: u32) {
        let Registers { c_address, c_arguments, caller_saved, .. } = self.rules.registers;
        let (mut words, mut floats) = (std::iter::once(c_address).chain(c_arguments), 0);
        let place = |&value: &OpId| {
            let register = if self.trace[value].ty == Type::Float {
                floats += 1;
                Register::float(floats - 1)
            } else {
                words.next().expect("the trace is verified")
            };
            (value, Need::Fixed(Location::Register(register)))
        };
        let operands = op.args.iter().map(place).collect();
        self.call(
            id,
            Kind::CallC { floats, gives_float: op.ty == Type::Float },
            operands,
            depth,
            caller_saved,
        );
    }

    fn call(&mut self, id: OpId, kind: Kind, operands: Vec<(OpId, Need)>, depth: u32, clobbers: RegisterSet) {
        let gives_float = self.trace[id].ty == Type::Float;
        let prefers = Some(if gives_float { Register::float(0) } else { self.rules.registers.result });
        if depth != 0 {
            self.push_control(Kind::Deepen(depth as i32), []);
        }
        let exposes = self.exposed.take().map(|exit| (id, exit));
        let call = self.push_control(kind, operands);
        (call.result, call.clobbers, call.prefers, call.exposes) = (Some(id), clobbers, prefers, exposes);
        if matches!(kind, Kind::Call { .. }) {
            self.take_second_result(id);
        }
        if depth != 0 {
            self.push_control(Kind::Deepen(-(depth as i32)), []);
        }
        if id.index() >= self.packed_until {
            self.packed = self.first_packed;
        }
    }

    fn loop_edge(&mut self, id: OpId, op: &Op) {
        let label = *self.label.get_or_insert(id);
        let params = (label.0 + 1..).map(OpId);
        let carried = op.args.iter().zip(params).filter(|(_, param)| self.uses[param.index()] > 0);
        let (operands, params): (Vec<_>, _) =
            carried.map(|(&arg, param)| ((arg, Need::Anywhere), param)).unzip();
        self.program.params = params;
        if self.trace.exits.iter().any(|exit| exit.carried.is_some()) {
            let params = (label.0 + 1..).map(OpId).take(op.args.len());
            self.program.rejoined = self.trace.carried().iter().copied().chain(params).collect();
        }
        self.push_control(if label == id { Kind::Label } else { Kind::Repeat }, operands);
    }

    fn rejoin(&mut self, values: &[OpId]) {
        let head = self.linkage.head.expect("only a bridge rejoins a loop");
        let mut operands = Vec::new();
        for (&value, home) in values.iter().zip(&head.homes) {
            let places = [home.register().map(Location::Register), home.slot().map(Location::Slot)];
            operands.extend(places.into_iter().flatten().map(|place| (value, Need::Fixed(place))));
        }
        for &(register, bits) in &head.constants {
            operands
                .push((self.intern(register.is_float(), bits), Need::Fixed(Location::Register(register))));
        }
        self.push_control(Kind::Restart, operands);
    }

    fn jump(&mut self, target: TargetId, words: &[OpId]) {
        if Some(target) == self.linkage.own_target {
            let homes = self.linkage.root_inputs.unwrap_or(&self.program.inputs);
            let operands: Vec<_> = words
                .iter()
                .zip(homes)
                .filter_map(|(&word, home)| Some((word, Need::Fixed(home.best()?))))
                .collect();
            self.push_control(Kind::Restart, operands);
        } else {
            let registers = self.rules.registers;
            let (cell, bytes) = ((self.linkage.cell)(target), registers.jump_bytes(words.len()));
            let places = (0..).map(|index| Need::Fixed(registers.place_of_input(index)));
            self.program.jump_slots = bytes as u32 / 8;
            self.push_control(Kind::Jump { cell, bytes }, words.iter().copied().zip(places));
        }
    }
}
