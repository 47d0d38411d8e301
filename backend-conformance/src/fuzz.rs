//! Random trees of traces: loops, calls and jumps under register pressure, with bridges grown where guards
//! fail. In a debug build this also drives the checker of register allocations.
//!
//! `CONFORMANCE_SEEDS=START..END` runs other seeds than the usual ones.

use crate::control::{mix_pack, mixer};
use crate::operations::{FLOATS, WORDS};
use crate::world::{Constructor, Outcome, World, canonical, compare, word_at};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use tracewright_jit::backend::{CodeId, GuardId, Stop};
use tracewright_jit::ir::Opcode::*;
use tracewright_jit::ir::*;
use tracewright_jit::runtime::object;

/// What a value may be used for. Addresses and NaNs differ between runs, so they never become plain words.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sort {
    Word,
    Float,
    Object,
    BoxedInt,
}

/// Every object has eight words, then a float, then a boxed integer.
const SHAPE: Shape = Shape { header: 16, size: 96, item_size: 0 };
const FLOAT_FIELD: Field = Field { alias: Alias(2), offset: 80, repr: Repr::F64, mutable: true };
const REF_FIELD: Field = Field { alias: Alias(3), offset: 88, repr: Repr::Ref, mutable: true };

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

type Signature = (TargetId, Vec<Sort>);

struct Generator<'a> {
    random: &'a mut Random,
    targets: &'a [Signature],
    /// A constant object.
    global: u64,
    trace: Trace,
    values: Vec<(OpId, Sort)>,
    /// How far back operands are picked, which sets the register pressure.
    reach: usize,
    has_calls: bool,
    /// The sorts of each guard's live values.
    guards: Vec<(OpId, Vec<Sort>)>,
}

impl Generator<'_> {
    fn constant(&mut self, word: u64) -> OpId {
        self.trace.push(Op::constant(Type::Word, word))
    }

    fn operand(&mut self, sort: Sort) -> OpId {
        let known = self.values.iter().rev().filter(|value| value.1 == sort).take(self.reach);
        let known: Vec<_> = known.map(|value| value.0).collect();
        if !known.is_empty() && self.random.below(6) > 0 {
            return self.random.pick(&known);
        }
        match sort {
            Sort::Word => {
                let word = self.random.pick(&WORDS);
                self.constant(word as u64)
            }
            Sort::Float => self.trace.push(Op::constant(Type::Float, self.random.pick(&FLOATS).to_bits())),
            Sort::Object => self.constant(self.global),
            Sort::BoxedInt => self.constant(85),
        }
    }

    fn operands(&mut self, sorts: &[Sort]) -> Vec<OpId> {
        sorts.iter().map(|&sort| self.operand(sort)).collect()
    }

    fn emit(&mut self, opcode: Opcode, args: &[OpId], detail: Detail) -> OpId {
        let mut op = Op::new(opcode, args, detail);
        if opcode.info().class == Class::Guard {
            let count = self.random.below(self.reach + 1).min(self.values.len());
            let recent = &self.values[self.values.len().saturating_sub(2 * self.reach)..];
            let mut live: Vec<_> = (0..count).map(|_| self.random.pick(recent)).collect();
            live.extend(recent.iter().filter(|value| args.contains(&value.0) && count.is_multiple_of(2)));
            live.sort_unstable_by_key(|value| value.0);
            live.dedup();
            let state = live.iter().map(|value| Source::Value(value.0)).collect();
            op.exit = Some(self.trace.push_exit(Exit { state, ..Exit::default() }));
            self.guards.push((OpId(self.trace.ops.len() as u32), live.iter().map(|value| value.1).collect()));
        }
        self.trace.push(op)
    }

    fn define(&mut self, sort: Sort, opcode: Opcode, args: &[OpId], detail: Detail) -> OpId {
        let id = self.emit(opcode, args, detail);
        self.values.push((id, sort));
        id
    }

    fn compute(&mut self, sort: Sort, opcodes: &[Opcode], sorts: &[Sort]) -> OpId {
        let (opcode, args) = (self.random.pick(opcodes), self.operands(sorts));
        self.define(sort, opcode, &args, Detail::None)
    }

    fn masked(&mut self, mask: u64) -> OpId {
        let args = [self.operand(Sort::Word), self.constant(mask)];
        self.emit(And, &args, Detail::None)
    }

    fn leaves(&mut self, opcode: Opcode, sorts: &[Sort]) {
        for &sort in sorts {
            let ty = if sort == Sort::Float { Type::Float } else { Type::Word };
            let id = self.trace.push(Op { ty, ..Op::new(opcode, &[], Detail::None) });
            self.values.push((id, sort));
        }
    }

    fn call(&mut self, address: usize, args: &[OpId]) {
        self.trace.callees.push(Callee { name: "mix".into(), address, effects: Effects::Anything });
        let detail = Detail::Call {
            callee: CalleeId(self.trace.callees.len() as u32 - 1),
            depth: self.random.below(2) as u32,
        };
        let call = self.define(Sort::Word, Call, args, detail);
        self.define(Sort::Word, Result, &[call], Detail::Bits(1));
    }

    fn step(&mut self) {
        const WORDS: &[Sort] = &[Sort::Word; 6];
        const FLOATS: &[Sort] = &[Sort::Float; 2];
        let repr = self.random.pick(&[Repr::I64, Repr::I64, Repr::U8, Repr::I16, Repr::U32]);
        let items = Detail::Field(Field { alias: Alias(1), offset: 16, repr, mutable: true });
        match self.random.below(if self.has_calls { 28 } else { 25 }) {
            0..=4 => _ = self.compute(Sort::Word, &[Add, Sub, Mul, And, Or, Xor, Add, Xor], &WORDS[..2]),
            5 => _ = self.compute(Sort::Word, &[Shl, Shr, Sar, MulHigh, UMulHigh, Min, Max], &WORDS[..2]),
            6 => {
                let parts = [self.masked(0xFFFF), self.constant(1)];
                let args = [self.operand(Sort::Word), self.emit(Add, &parts, Detail::None)];
                let opcode = self.random.pick(&[Div, Rem, UDiv, URem, FloorDiv, FloorMod]);
                self.define(Sort::Word, opcode, &args, Detail::None);
            }
            7 => {
                self.compute(Sort::Word, &[AddChecked, AddChecked, SubChecked, MulChecked], &WORDS[..2]);
            }
            8 => _ = self.compute(Sort::Word, &[Eq, Ne, Lt, Le, ULt, ULe], &WORDS[..2]),
            9..=11 => _ = self.compute(Sort::Float, &[FAdd, FSub, FMul, FDiv], FLOATS),
            12 => _ = self.compute(Sort::Float, &[FNeg, FAbs, FSqrt], &FLOATS[..1]),
            13 => _ = self.compute(Sort::Float, &[IntToFloat], &WORDS[..1]),
            14 => match self.random.below(2) {
                0 => _ = self.compute(Sort::Word, &[FloatToInt], &FLOATS[..1]),
                _ => _ = self.compute(Sort::Word, &[FEq, FNe, FLt, FLe], FLOATS),
            },
            15 => {
                let (opcode, sort) = self.random.pick(&[
                    (Ne, Sort::Word),
                    (Ne, Sort::Word),
                    (Le, Sort::Word),
                    (And, Sort::Word),
                    (FNe, Sort::Float),
                    (FLt, Sort::Float),
                ]);
                let args = self.operands(&[sort; 2]);
                let test = self.emit(opcode, &args, Detail::None);
                self.emit(Guard, &[test], Detail::None);
            }
            16 => _ = self.compute(Sort::BoxedInt, &[BoxInt], &WORDS[..1]),
            17 => {
                let boxed = self.operand(Sort::BoxedInt);
                let kind = self.random.pick(&[1, 1, 1, 1, 1, 1, 2, 16]);
                self.emit(GuardKind, &[boxed], Detail::Bits(kind));
                self.define(Sort::Word, UnboxInt, &[boxed], Detail::None);
            }
            18 => {
                let number = self.operand(Sort::Float);
                let boxed = self.emit(BoxFloat, &[number], Detail::None);
                self.emit(GuardKind, &[boxed], Detail::Bits(2));
                self.define(Sort::Float, UnboxFloat, &[boxed], Detail::None);
            }
            19 => _ = self.define(Sort::Object, New, &[], Detail::Shape(SHAPE)),
            20 => {
                let args = [self.operand(Sort::Object), self.masked(7)];
                self.define(Sort::Word, LoadItem, &args, items);
            }
            21 => {
                let args = [self.operand(Sort::Object), self.masked(7), self.operand(Sort::Word)];
                self.emit(StoreItem, &args, items);
            }
            22 => {
                let (sort, field) =
                    self.random.pick(&[(Sort::Float, FLOAT_FIELD), (Sort::BoxedInt, REF_FIELD)]);
                if sort == Sort::BoxedInt && self.random.below(2) == 0 {
                    self.compute(sort, &[BoxInt], &WORDS[..1]);
                }
                let args = self.operands(&[Sort::Object, sort]);
                self.emit(Store, &args, Detail::Field(field));
            }
            23 => {
                let holder = self.operand(Sort::Object);
                self.define(Sort::Float, Load, &[holder], Detail::Field(FLOAT_FIELD));
            }
            24 => {
                let holder = self.operand(Sort::Object);
                let args = [self.emit(Load, &[holder], items), self.operand(Sort::Word)];
                let test = self.emit(Ne, &args, Detail::None);
                self.emit(Guard, &[test], Detail::None);
            }
            25 => {
                let arity = self.random.below(7);
                let args = self.operands(&WORDS[..arity]);
                self.call(mixer(arity), &args);
            }
            26 => {
                let count = self.random.below(7);
                let words = self.operands(&WORDS[..count]);
                let args = [self.emit(Pack, &words, Detail::None), self.constant(count as u64)];
                self.call(mix_pack as *const () as usize, &args);
            }
            _ => {
                let (detail, args) = self.transfer();
                let call = self.define(Sort::Word, CallTrace, &args, detail);
                self.define(Sort::Word, Result, &[call], Detail::Bits(1));
            }
        }
    }

    fn transfer(&mut self) -> (Detail, Vec<OpId>) {
        let (target, sorts) = &self.targets[self.random.below(self.targets.len())];
        (Detail::Target { target: *target, depth: 0 }, self.operands(sorts))
    }

    /// The countdown, which never gets a bridge, bounds every loop and recursion.
    fn block(&mut self) {
        self.emit(Countdown, &[], Detail::None);
        for _ in 0..self.random.below(3 * self.reach + 10) {
            self.step();
        }
    }

    fn body(&mut self) {
        self.block();
        match self.random.below(3) {
            0 => {
                let count = self.random.below(self.reach + 2);
                let sorts =
                    random_sorts(self.random, count, &[Sort::Word, Sort::Word, Sort::Float, Sort::Object]);
                let firsts = self.operands(&sorts);
                self.emit(Label, &firsts, Detail::None);
                self.leaves(Param, &sorts);
                if count.is_multiple_of(2) {
                    self.emit(Poll, &[], Detail::None);
                }
                self.block();
                let nexts = self.operands(&sorts);
                self.emit(Repeat, &nexts, Detail::None)
            }
            1 => {
                let (detail, args) = self.transfer();
                self.emit(Jump, &args, detail)
            }
            _ => {
                let words = self.operands(&[Sort::Word; 2]);
                self.emit(Finish, &words, Detail::None)
            }
        };
    }
}

fn random_sorts(random: &mut Random, count: usize, from: &[Sort]) -> Vec<Sort> {
    (0..count).map(|_| random.pick(from)).collect()
}

/// The part of a value that is the same in every run.
fn observe(sort: Sort, word: u64) -> Vec<u64> {
    match sort {
        Sort::Float => vec![canonical(word)],
        Sort::BoxedInt if word & 1 == 0 && word != 0 => vec![word_at(word), word_at(word + 8)],
        Sort::Object => {
            let words = (2..10).map(|index| word_at(word + 8 * index));
            words
                .chain(observe(Sort::Float, word_at(word + 80)))
                .chain(observe(Sort::BoxedInt, word_at(word + 88)))
                .collect()
        }
        _ => vec![word],
    }
}

struct Forest {
    random: Random,
    targets: Vec<Signature>,
    global: u64,
    /// The sorts of each guard's live values, and whether it may have a bridge.
    guards: HashMap<GuardId, (Vec<Sort>, bool)>,
}

impl Forest {
    /// Compiles the entry traces of a seed.
    fn plant(world: &World, seed: u64) -> Forest {
        let mut random = Random(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let target = |_| {
            let count = random.pick(&[0, 2, 6, 12, 24]);
            let sorts =
                random_sorts(&mut random, count, &[Sort::Word, Sort::Word, Sort::Object, Sort::BoxedInt]);
            (world.backend.new_target(count), sorts)
        };
        let targets: Vec<_> = (0..=seed % 3).map(target).collect();
        let global = world.mock.object(SHAPE.header, SHAPE.size as usize);
        let mut forest = Forest { random, targets: targets.clone(), global, guards: HashMap::new() };
        for (target, sorts) in &targets {
            forest.grow(world, sorts, Some(*target), None);
        }
        forest
    }

    fn grow(&mut self, world: &World, inputs: &[Sort], entry: Option<TargetId>, bridge: Option<GuardId>) {
        let (reach, has_calls) = (self.random.pick(&[2, 5, 12, 20, 40]), self.random.below(2) == 0);
        let trace = Trace { entry, ..Trace::default() };
        let (random, targets, global) = (&mut self.random, &self.targets[..], self.global);
        let mut generator = Generator {
            random,
            targets,
            global,
            trace,
            values: Vec::new(),
            reach,
            has_calls,
            guards: Vec::new(),
        };
        generator.leaves(Input, inputs);
        generator.body();
        let code = world.compile(&generator.trace, bridge);
        for (op, sorts) in generator.guards {
            self.guards.insert(GuardId { code, op }, (sorts, generator.trace[op].opcode != Countdown));
        }
    }

    /// Notes a stop, and lets its guard grow a bridge.
    fn stopped(&mut self, world: &World, about: &str, stop: Stop, words: &[u64]) {
        let Stop::Guard(guard) = stop else { panic!("every target has code") };
        let (sorts, may_bridge) = self.guards[&guard].clone();
        assert_eq!(sorts.len(), words.len());
        world.see(
            about,
            (guard, sorts.iter().zip(words).map(|(&sort, &word)| observe(sort, word)).collect::<Vec<_>>()),
        );
        if may_bridge && self.guards.len() < 400 {
            self.grow(world, &sorts, None, Some(guard));
        }
    }
}

fn random_tree(world: &Rc<World>, seed: u64) {
    let about = format!("seed {seed}");
    let forest = Forest::plant(world, seed);
    let (targets, global) = (forest.targets.clone(), forest.global);
    let forest = Rc::new(RefCell::new(forest));
    let (weak, shared, label) = (Rc::downgrade(world), forest.clone(), about.clone());
    world.mock.on_complete(move || {
        let world = weak.upgrade().expect("the world is running");
        let mut words = Vec::new();
        let stop = world.backend.take_stop(&mut words);
        shared.borrow_mut().stopped(&world, &label, stop, &words);
        world.mock.context().results[1].set(world.mock.context().depth.get());
        words.len() as u64
    });

    for (target, sorts) in targets.iter().cycle().take(20) {
        let input = |&sort: &Sort| match sort {
            Sort::Object => {
                world.mock.object(SHAPE.header | u64::from(object::UNLOGGED) << 32, SHAPE.size as usize)
            }
            _ => forest.borrow_mut().random.below(1000) as u64 * 2 + 1,
        };
        let inputs: Vec<_> = sorts.iter().map(input).collect();
        world.mock.context().countdown.set(12);
        match world.run(*target, &inputs, 2) {
            Outcome::Stopped(stop, words) => forest.borrow_mut().stopped(world, &about, stop, &words),
            finished => world.see(&about, finished),
        }
        world.see(&about, observe(Sort::Object, global));
    }
}

fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("CONFORMANCE_SEEDS").unwrap_or_else(|_| "0..300".to_owned());
    let bounds: Vec<u64> =
        seeds.split("..").map(|bound| bound.parse().expect("seeds are START..END")).collect();
    bounds[0]..bounds[1]
}

/// Runs random trees as they grow.
pub fn random_trees(constructor: Constructor) {
    for seed in seeds() {
        compare(constructor, |world| random_tree(world, seed));
    }
}

/// Compiles random trees without running them, which any host can do. Gives their machine code.
pub fn assemble_random_trees(constructor: Constructor) -> Vec<Vec<u8>> {
    let mut codes = Vec::new();
    for seed in seeds() {
        let world = World::new(constructor);
        let mut forest = Forest::plant(&world, seed);
        let mut guards: Vec<_> =
            forest.guards.iter().map(|(&guard, (sorts, _))| (guard, sorts.clone())).collect();
        guards.sort_unstable_by_key(|(guard, _)| (guard.code.0, guard.op));
        for (guard, sorts) in guards.into_iter().step_by(7) {
            forest.grow(&world, &sorts, None, Some(guard));
        }
        codes.extend(
            (0..world.new_code().0).filter_map(|code| Some(world.backend.machine_code(CodeId(code))?.1)),
        );
    }
    codes
}
