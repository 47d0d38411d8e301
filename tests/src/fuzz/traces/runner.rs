//! Runs a trace once on a back end, from a fresh copy of the world.

use super::world::{self, Sort, World};
use tracewright_jit::backend::{Attach, CodeId, Stop};
use tracewright_jit::ir::*;
use tracewright_jit::{Backend, Evaluator, Runtime};
use tracewright_x86_64::X86_64;

/// Every trace has this many inputs, and hands on as many words if it jumps or finishes.
pub const WORDS: usize = 6;

pub const ENTRY: TargetId = TargetId(0);
pub const ELSEWHERE: TargetId = TargetId(1);

pub struct Runner {
    pub name: &'static str,
    backend: Box<dyn Backend>,
}

/// How a run ended.
pub struct Ending {
    /// The tag of the exit, or `None` at the end of the trace.
    pub tag: Option<u32>,
    pub words: Vec<u64>,
    pub false_facts: Vec<Fact>,
}

impl Runner {
    /// The evaluator, then the host's back end if it has one.
    pub fn all(runtime: Runtime) -> Vec<Runner> {
        let mut backends: Vec<(_, Box<dyn Backend>)> =
            vec![("the evaluator", Box::new(Evaluator::new(runtime)))];
        if cfg!(target_arch = "x86_64") {
            backends.push(("x86-64", Box::new(X86_64::new(runtime).expect("executable memory is allowed"))));
        }
        let runners = backends.into_iter().map(|(name, backend)| {
            assert_eq!([backend.new_target(WORDS), backend.new_target(WORDS)], [ENTRY, ELSEWHERE]);
            Runner { name, backend }
        });
        runners.collect()
    }

    pub fn run(&self, world: &World<'_>, trace: &Trace, inputs: &[u64], countdown: i64) -> Ending {
        const CODE: CodeId = CodeId(0);
        world.reset();
        let context = world.mock.context();
        context.countdown.set(countdown);
        self.backend.compile(CODE, trace, Attach::Entry { keep_alive: 0 }).expect("a small trace compiles");
        let mut ending = Ending { tag: None, words: Vec::new(), false_facts: Vec::new() };
        context.set_inputs(inputs.iter().copied());
        // SAFETY: generated traces guard all their accesses, and the mock frees nothing.
        if let Some(first) = unsafe { self.backend.run(ENTRY) } {
            ending.words.push(first);
            ending.words.extend(context.results[1..WORDS].iter().map(|word| word.get()));
        } else if let Stop::Guard(guard) = self.backend.take_stop(&mut ending.words) {
            let exit = &trace[trace[guard.op].exit.expect("a guard that fails has an exit")];
            let (live, words) = (exit.live(trace), &ending.words);
            let word_of = |value: OpId| {
                let handed = || words[live.binary_search(&value).expect("facts are of live values")];
                trace[value].as_constant().unwrap_or_else(handed)
            };
            let is_false = |&&(value, fact): &&(OpId, Fact)| match fact {
                Fact::Kind(kind) => world::kind(word_of(value)) != kind,
                Fact::Range(low, high) => !(low..=high).contains(&(word_of(value) as i64)),
            };
            let false_facts = exit.facts.iter().filter(is_false).map(|fact| fact.1).collect();
            ending = Ending { tag: Some(exit.tag), words: world.rebuild(exit, word_of), false_facts };
        }
        self.backend.clear_target(ENTRY);
        self.backend.free(CODE);
        ending
    }
}

impl Ending {
    pub fn describe(&self, world: &World<'_>, sorts: &[Sort]) -> String {
        let state = world.describe(sorts.iter().copied().zip(self.words.iter().copied()));
        format!("exit {:?}, false facts {:?}, state {state}", self.tag, self.false_facts)
    }
}
