//! Builds a well-typed, memory-safe trace from a list of steps. Any list is valid, so steps can be removed.
//!
//! Like a recorder, it looks at what values are in the first round and picks guards that pass there.

mod actions;

use super::runner::{ELSEWHERE, ENTRY, Runner, WORDS};
use super::world::{self, Sort, World};
use actions::ACTIONS;
use fastrand::Rng;
use tracewright_jit::ir::Opcode::*;
use tracewright_jit::ir::*;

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
    let variable_count = random.usize(2..=WORDS);
    let (values, variables) = (Vec::new(), Vec::new());
    let mut generator =
        Generator { world, evaluator, random, case, values, variables, exit: None, variable_count, is_loop };
    for sort in sorts {
        let input = generator.push(Op::input(Type::Word));
        generator.variables.push(input);
        if generator.variables.len() <= variable_count {
            generator.offer(sort, input);
        }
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
    /// How many of the variables are in use.
    variable_count: usize,
    is_loop: bool,
}

impl Generator<'_> {
    /// Guards on the kind that a value has in the first round, if that kind is wanted.
    fn guard_kind(&mut self, subject: OpId, wanted: fn(u32) -> bool) -> Option<u32> {
        let word = self.peek(subject).filter(|&word| wanted(world::kind(word)))?;
        let kind = world::kind(word);
        if self.chance(4) {
            self.exclude(subject, word);
        }
        if !self.is_loop && self.chance(4) {
            self.push(Op::new(GuardKind, &[subject], Detail::Bits(kind.into())));
        } else {
            self.guard(GuardKind, &[subject], Detail::Bits(kind.into()));
        }
        Some(kind)
    }

    /// Guards that a value is not some immediate, other than the word that it is in the first round.
    fn exclude(&mut self, subject: OpId, word: u64) {
        let other = self.choose(&[0, 0, 1, 3, 4]);
        if other != word {
            let other = self.word(other as i64);
            let differs = self.op(Ne, &[subject, other]);
            self.guard(Guard, &[differs], Detail::None);
        }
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
        let variable = self.variable();
        if self.case.sorts[variable] == sort && self.chance(4) {
            return self.variables[variable];
        }
        let candidates: Vec<OpId> =
            self.values.iter().filter(|each| each.0 == sort).map(|each| each.1).collect();
        if candidates.is_empty() || self.chance(12) {
            return self.constant(sort);
        }
        let recent = if self.random.bool() { candidates.len().saturating_sub(3) } else { 0 };
        self.choose(&candidates[recent..])
    }

    fn variable(&mut self) -> usize {
        self.random.usize(..self.variable_count)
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
