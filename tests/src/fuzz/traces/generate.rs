//! Builds a well-typed, memory-safe trace from a list of steps. Any list is valid, so steps can be removed.
//!
//! Like a recorder, it looks at what values are in the first round and picks guards that pass there.

use super::runner::{ELSEWHERE, ENTRY, Runner, WORDS};
use super::world::{self, Layout, Sort, World};
use fastrand::Rng;
use tracewright_jit::ir::Opcode::*;
use tracewright_jit::ir::*;
use tracewright_jit::runtime::value;

/// One action of an imaginary interpreter, with the seed for its choices.
#[derive(Clone, Copy)]
pub struct Step {
    action: usize,
    seed: u64,
}

/// Each trace draws on its own mix of actions, so that some are all arithmetic and others all heap.
pub fn steps(random: &mut Rng) -> Vec<Step> {
    let mut mix = vec![random.usize(..ACTIONS.len())];
    for action in 0..ACTIONS.len() {
        mix.extend(std::iter::repeat_n(action, [0, 0, 1, 1, 2, 5][random.usize(..6)]));
    }
    let most = [10, 30, 30, 90][random.usize(..4)];
    (0..random.usize(2..most))
        .map(|_| Step { action: mix[random.usize(..mix.len())], seed: random.u64(..) })
        .collect()
}

type Action = fn(&mut Generator<'_>) -> Option<()>;

const ACTIONS: &[Action] = &[
    |generator| generator.arithmetic(),
    |generator| generator.arithmetic(),
    |generator| generator.division(),
    |generator| generator.checked(),
    |generator| generator.float_arithmetic(),
    |generator| generator.comparison().map(drop),
    |generator| generator.branch(),
    |generator| generator.promote(),
    |generator| generator.box_number(),
    |generator| generator.unbox_number(),
    |generator| generator.update_variable(),
    |generator| generator.load(),
    |generator| generator.load(),
    |generator| generator.store(),
    |generator| generator.update_field(),
    |generator| generator.allocate(),
    |generator| generator.call(),
    |generator| generator.assign(),
    |generator| generator.assign(),
    |generator| generator.checkpoint(),
];

pub struct Case {
    pub trace: Trace,
    pub inputs: Vec<u64>,
    /// The sorts of the inputs, and of the words that the trace ends with.
    pub sorts: Vec<Sort>,
    /// The sorts in each exit's state, by its tag.
    pub exit_sorts: Vec<Vec<Sort>>,
}

pub fn generate(world: &World<'_>, evaluator: &Runner, seed: u64, steps: &[Step]) -> Case {
    let mut random = Rng::with_seed(seed);
    let sorts: Vec<Sort> =
        (0..WORDS).map(|_| if random.u8(..4) == 0 { Sort::Int } else { Sort::Value }).collect();
    let inputs = sorts.iter().map(|&sort| world.word(sort, &mut random)).collect();
    let trace = Trace { callees: world::callees(), entry: Some(ENTRY), ..Trace::default() };
    let case = Case { trace, inputs, sorts: sorts.clone(), exit_sorts: Vec::new() };
    let is_loop = random.u8(..4) != 0;
    let (values, variables) = (Vec::new(), Vec::new());
    let mut generator = Generator { world, evaluator, random, case, values, variables, exit: None, is_loop };
    for sort in sorts {
        let input = generator.push(Op::input(Type::Word));
        generator.variables.push(input);
        generator.offer(sort, input);
    }
    let finishes = generator.random.bool();
    for step in steps {
        generator.random = Rng::with_seed(step.seed);
        ACTIONS[step.action](&mut generator);
    }
    generator.exit = None;
    generator.guard(Countdown, &[], Detail::None);
    let jump = |target| (Jump, Detail::Target { target, depth: 0 });
    let (opcode, detail) = match (is_loop, finishes) {
        (true, _) => jump(ENTRY),
        (false, false) => jump(ELSEWHERE),
        (false, true) => (Finish, Detail::None),
    };
    generator.push(Op::new(opcode, &generator.variables, detail));
    generator.case
}

struct Generator<'a> {
    world: &'a World<'a>,
    evaluator: &'a Runner,
    random: Rng,
    case: Case,
    /// What later steps may use.
    values: Vec<(Sort, OpId)>,
    /// What the trace would hand on if it ended here.
    variables: Vec<OpId>,
    exit: Option<ExitId>,
    is_loop: bool,
}

impl Generator<'_> {
    fn arithmetic(&mut self) -> Option<()> {
        let opcode =
            self.choose(&[Add, Add, Add, Sub, Sub, Mul, And, And, Or, Xor, Shl, Shr, Sar, MulHigh, UMulHigh]);
        let args = self.operands(Sort::Int);
        let result = if self.chance(50) { self.op(Depth, &[]) } else { self.op(opcode, &args) };
        self.offer(Sort::Int, result)
    }

    fn division(&mut self) -> Option<()> {
        let opcode = self.choose(&[Div, Rem, UDiv, URem, FloorDiv, FloorMod]);
        let [dividend, divisor] = self.operands(Sort::Int);
        let is_safe = |bits| opcode.evaluate(&[i64::MIN as u64, bits]).is_some();
        if !self.case.trace[divisor].as_constant().is_some_and(is_safe) {
            self.peek(divisor).filter(|&bits| bits as i64 > 0)?;
            let zero = self.word(0);
            let is_positive = self.op(Lt, &[zero, divisor]);
            self.guard(Guard, &[is_positive], Detail::None);
        }
        let result = self.op(opcode, &[dividend, divisor]);
        self.offer(Sort::Int, result)
    }

    fn checked(&mut self) -> Option<()> {
        let opcode = self.choose(&[AddChecked, SubChecked, MulChecked]);
        let args = self.operands(Sort::Int);
        if !self.chance(10) {
            opcode.evaluate(&[self.peek(args[0])?, self.peek(args[1])?])?;
        }
        let result = self.guard(opcode, &args, Detail::None);
        self.offer(Sort::Int, result)
    }

    fn float_arithmetic(&mut self) -> Option<()> {
        let opcode = self.choose(&[
            FAdd,
            FSub,
            FMul,
            FDiv,
            FNeg,
            FAbs,
            FSqrt,
            IntToFloat,
            FloatToInt,
            FloatToBits,
            BitsToFloat,
        ]);
        let sort = |ty| if ty == Type::Float { Sort::Float } else { Sort::Int };
        let types = opcode.info().operands?;
        let args = self.operands(sort(types[0]));
        if opcode == FloatToBits {
            self.exclude_nan(args[0])?;
        }
        let result = self.op(opcode, &args[..types.len()]);
        self.offer(sort(opcode.info().result?), result)
    }

    /// Which NaN an operation gives is not defined, so a trace must not look at the bits of one.
    fn exclude_nan(&mut self, number: OpId) -> Option<()> {
        let is_number = self.op(FEq, &[number, number]);
        self.peek(is_number).filter(|&truth| truth == 1)?;
        self.guard(Guard, &[is_number], Detail::None);
        Some(())
    }

    fn comparison(&mut self) -> Option<OpId> {
        let (opcode, args) = match self.random.u8(..8) {
            0 => (self.choose(&[FEq, FNe, FLt, FLe]), self.operands(Sort::Float)),
            // Boxes have no identity, so one side is an object or an immediate.
            1 => (self.choose(&[Eq, Ne]), [self.pick(Sort::Value), self.object()?.0]),
            2 => {
                let word = self.choose(&[0, 1, 3, 4, 5]);
                (self.choose(&[Eq, Ne]), [self.pick(Sort::Value), self.word(word)])
            }
            _ => (self.choose(&[Eq, Ne, Lt, Le, ULt, ULe]), self.operands(Sort::Int)),
        };
        let result = self.op(opcode, &args);
        self.offer(Sort::Int, result);
        Some(result)
    }

    fn branch(&mut self) -> Option<()> {
        let condition = match self.random.u8(..8) {
            0 => self.pick(Sort::Value),
            1 | 2 => self.pick(Sort::Int),
            _ => self.comparison()?,
        };
        let opcode = if self.peek(condition)? != 0 { Guard } else { GuardNot };
        if !self.is_loop && self.chance(4) {
            self.op(opcode, &[condition]);
        } else if self.chance(40) {
            self.guard(if opcode == Guard { GuardNot } else { Guard }, &[condition], Detail::None);
        } else {
            self.guard(opcode, &[condition], Detail::None);
        }
        Some(())
    }

    fn promote(&mut self) -> Option<()> {
        let sort = self.choose(&[Sort::Int, Sort::Value]);
        let subject = self.pick(sort);
        let word = self.peek(subject)?;
        if sort == Sort::Value {
            // Other objects are made anew in each run, and floats may be NaNs.
            (self.world.objects.contains(&word) || word == 0 || word & 1 == 1).then_some(())?;
            if self.random.bool() {
                self.guard(GuardKind, &[subject], Detail::Bits(world::kind(word).into()));
            }
        }
        let constant = self.word(word as i64);
        let is_same = self.op(Eq, &[subject, constant]);
        self.guard(Guard, &[is_same], Detail::None);
        Some(())
    }

    fn box_number(&mut self) -> Option<()> {
        let (opcode, sort) = self.choose(&[(BoxInt, Sort::Int), (BoxFloat, Sort::Float)]);
        let number = self.pick(sort);
        let boxed = self.op(opcode, &[number]);
        self.offer(Sort::Value, boxed)
    }

    fn unbox_number(&mut self) -> Option<()> {
        let boxed = self.pick(Sort::Value);
        self.unboxed(boxed).map(drop)
    }

    fn unboxed(&mut self, boxed: OpId) -> Option<(Sort, OpId)> {
        let (opcode, sort) = match self.guard_kind(boxed, |kind| kind < world::NODE)? {
            value::INT => (UnboxInt, Sort::Int),
            value::FLOAT => (UnboxFloat, Sort::Float),
            _ => return None,
        };
        let number = self.op(opcode, &[boxed]);
        self.offer(sort, number);
        Some((sort, number))
    }

    /// Something like `x + 1`, of the same sort and kind as `x`.
    fn successor(&mut self, sort: Sort, old: OpId) -> Option<OpId> {
        let new = if sort == Sort::Value {
            let (sort, number) = self.unboxed(old)?;
            let number = self.successor(sort, number)?;
            self.op(if sort == Sort::Int { BoxInt } else { BoxFloat }, &[number])
        } else {
            let amount = if self.chance(3) { self.pick(sort) } else { self.constant(sort) };
            match (sort, self.choose(&[Add, Sub, AddChecked, SubChecked])) {
                (Sort::Float, _) => self.op(FAdd, &[old, amount]),
                (_, opcode @ (Add | Sub)) => self.op(opcode, &[old, amount]),
                (_, opcode) => self.guard(opcode, &[old, amount], Detail::None),
            }
        };
        self.offer(sort, new);
        Some(new)
    }

    fn update_variable(&mut self) -> Option<()> {
        let index = self.random.usize(..WORDS);
        self.variables[index] = self.successor(self.case.sorts[index], self.variables[index])?;
        Some(())
    }

    /// Mostly keeps a variable's kind, or few loops would run a second round.
    fn assign(&mut self) -> Option<()> {
        let sort = self.choose(&[Sort::Int, Sort::Value, Sort::Value]);
        let new = self.pick(sort);
        let kind =
            if sort == Sort::Value && !self.chance(4) { self.peek(new).map(world::kind) } else { None };
        let fits = |&index: &usize| {
            self.case.sorts[index] == sort
                && kind.is_none_or(|kind| world::kind(self.case.inputs[index]) == kind)
        };
        let index = self.random.choice((0..WORDS).filter(fits).collect::<Vec<_>>())?;
        self.variables[index] = new;
        Some(())
    }

    fn checkpoint(&mut self) -> Option<()> {
        self.exit = None;
        if self.random.bool() {
            self.guard(Poll, &[], Detail::None);
        }
        Some(())
    }

    fn object(&mut self) -> Option<(OpId, &'static Layout)> {
        (0..3).find_map(|_| {
            let object = self.pick(Sort::Value);
            Some((object, world::layout(self.guard_kind(object, |kind| kind >= world::NODE)?)?))
        })
    }

    /// The operands that name a field or an item, after the guards that make it valid.
    fn place(&mut self) -> Option<(Vec<OpId>, Field)> {
        let (object, layout) = self.object()?;
        let Some(items) = layout.items else {
            let popular = if self.random.bool() { 3 } else { layout.fields.len() };
            return Some((vec![object], self.choose(&layout.fields[..popular])));
        };
        let length = self.push(Op::new(Load, &[object], Detail::Field(world::LENGTH)));
        self.offer(Sort::Int, length);
        let bound = self.peek(length).filter(|&length| length > 0)?;
        let mut index = self.pick(Sort::Int);
        if self.peek(index)? >= bound {
            index = if self.chance(3) {
                let bound = self.word(bound as i64);
                self.op(FloorMod, &[index, bound])
            } else {
                let index = self.random.u64(..bound);
                self.word(index as i64)
            };
        }
        let is_inside = self.op(ULt, &[index, length]);
        self.guard(Guard, &[is_inside], Detail::None);
        Some((vec![object, index], items))
    }

    fn read(&mut self, place: &[OpId], field: Field) -> OpId {
        let loaded =
            self.push(Op::new(if place.len() == 1 { Load } else { LoadItem }, place, Detail::Field(field)));
        self.offer(Sort::of(field), loaded);
        loaded
    }

    fn write(&mut self, place: &[OpId], field: Field, stored: OpId) {
        let opcode = if place.len() == 1 { Store } else { StoreItem };
        self.push(Op::new(opcode, &[place, &[stored]].concat(), Detail::Field(field)));
    }

    fn load(&mut self) -> Option<()> {
        let (place, field) = self.place()?;
        self.read(&place, field);
        Some(())
    }

    fn store(&mut self) -> Option<()> {
        let (place, field) = self.place().filter(|place| place.1.mutable)?;
        for _ in 0..self.choose(&[1, 1, 1, 2]) {
            let stored = self.pick(Sort::of(field));
            self.write(&place, field, stored);
        }
        Some(())
    }

    fn update_field(&mut self) -> Option<()> {
        let (place, field) = self.place().filter(|place| place.1.mutable)?;
        let old = self.read(&place, field);
        let new = self.successor(Sort::of(field), old)?;
        self.write(&place, field, new);
        Some(())
    }

    fn allocate(&mut self) -> Option<()> {
        let layout = &world::LAYOUTS[self.choose(&[0, 0, 0, 1, 1, 2, 2, 3, 4, 5])];
        let mut places: Vec<(Option<i64>, Field)> =
            layout.fields.iter().map(|&field| (None, field)).collect();
        let length = layout.items.map(|items| {
            if items.mutable && self.chance(4) {
                let args = [self.pick(Sort::Int), self.word(3)];
                return self.op(And, &args);
            }
            let length = self.random.i64(0..5);
            places.extend((0..length).map(|index| (Some(index), items)));
            self.word(length)
        });
        let opcode = if length.is_some() { NewArray } else { New };
        let object = self.push(Op::new(opcode, length.as_slice(), Detail::Shape(layout.shape)));
        for (index, field) in places {
            if !field.mutable || self.chance(2) {
                let place: Vec<OpId> =
                    [object].into_iter().chain(index.map(|index| self.word(index))).collect();
                let stored = self.pick(Sort::of(field));
                self.write(&place, field, stored);
            }
        }
        self.offer(Sort::Value, object)
    }

    fn call(&mut self) -> Option<()> {
        let callee = self.choose(&[world::MIX, world::MIX, world::BUMP, world::SCRAMBLE, world::OBSERVE]);
        let args = match callee {
            world::MIX => self.operands(Sort::Int).to_vec(),
            world::BUMP => {
                let (node, _) = self.object().filter(|object| object.1.shape.kind() == world::NODE)?;
                vec![node, self.pick(Sort::Int)]
            }
            world::SCRAMBLE => vec![self.pick(Sort::Value)],
            _ => {
                let packed = self.operands(Sort::Value);
                vec![self.op(Pack, &packed)]
            }
        };
        let call = self.push(Op::new(Call, &args, Detail::Call { callee, depth: 0 }));
        for index in 1..3 {
            if callee == world::MIX && self.random.bool() {
                let result = self.push(Op::new(Result, &[call], Detail::Bits(index)));
                self.offer(Sort::Int, result);
            }
        }
        self.offer(if callee == world::SCRAMBLE { Sort::Value } else { Sort::Int }, call)
    }

    /// Guards on the kind that a value has in the first round, if that kind is wanted.
    fn guard_kind(&mut self, subject: OpId, wanted: fn(u32) -> bool) -> Option<u32> {
        let kind = self.peek(subject).map(world::kind).filter(|&kind| wanted(kind))?;
        if !self.is_loop && self.chance(4) {
            self.push(Op::new(GuardKind, &[subject], Detail::Bits(kind.into())));
        } else {
            self.guard(GuardKind, &[subject], Detail::Bits(kind.into()));
        }
        Some(kind)
    }

    fn guard(&mut self, opcode: Opcode, args: &[OpId], detail: Detail) -> OpId {
        if self.exit.is_none() || self.chance(5) {
            let mut state: Vec<_> =
                self.case.sorts.iter().copied().zip(self.variables.iter().copied()).collect();
            let most = self.choose(&[2, 4, 4, 24]);
            for _ in 0..self.random.usize(..most) {
                let sort = self.choose(&[Sort::Int, Sort::Float, Sort::Value]);
                state.push((sort, self.pick(sort)));
            }
            let tag = self.case.exit_sorts.len() as u32;
            self.case.exit_sorts.push(state.iter().map(|each| each.0).collect());
            let state = state.iter().map(|each| Source::Value(each.1)).collect();
            self.exit = Some(self.case.trace.push_exit(Exit { tag, state, ..Exit::default() }));
        }
        self.push(Op { exit: self.exit, ..Op::new(opcode, args, detail) })
    }

    /// A word as it is in the first round, unless the trace has left by now.
    fn peek(&mut self, value: OpId) -> Option<u64> {
        self.op(Finish, &[value]);
        let ending = self.evaluator.run(self.world, &self.case.trace, &self.case.inputs, 0);
        self.case.trace.ops.pop();
        ending.tag.is_none().then(|| ending.words[0])
    }

    /// Prefers recent values, so that operations build on each other.
    fn pick(&mut self, sort: Sort) -> OpId {
        let candidates: Vec<OpId> =
            self.values.iter().filter(|each| each.0 == sort).map(|each| each.1).collect();
        if candidates.is_empty() || self.chance(12) {
            return self.constant(sort);
        }
        let recent = if self.random.bool() { candidates.len().saturating_sub(3) } else { 0 };
        self.choose(&candidates[recent..])
    }

    fn operands(&mut self, sort: Sort) -> [OpId; 2] {
        let mut args =
            [self.pick(sort), if self.random.bool() { self.constant(sort) } else { self.pick(sort) }];
        if self.chance(5) {
            args.reverse();
        }
        args
    }

    fn constant(&mut self, sort: Sort) -> OpId {
        let bits = self.world.word(sort, &mut self.random);
        self.push(Op::constant(if sort == Sort::Float { Type::Float } else { Type::Word }, bits))
    }

    fn word(&mut self, number: i64) -> OpId {
        self.push(Op::constant(Type::Word, number as u64))
    }

    fn op(&mut self, opcode: Opcode, args: &[OpId]) -> OpId {
        self.push(Op::new(opcode, args, Detail::None))
    }

    /// Every operation has an origin of its own, by which a guard is found again after optimisation.
    fn push(&mut self, op: Op) -> OpId {
        let origin = self.case.trace.ops.len() as u32;
        self.case.trace.push(Op { origin, ..op })
    }

    fn offer(&mut self, sort: Sort, value: OpId) -> Option<()> {
        self.values.push((sort, value));
        Some(())
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// True once in so many times.
    fn chance(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }
}
