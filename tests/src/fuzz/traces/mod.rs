//! Fuzzes the optimiser and the back ends with random traces.
//!
//! The unoptimised trace in the evaluator is the oracle. The optimised one must leave by the same exit, with
//! the same state and heap, having shown its callees the same things, and with facts that are true. That is
//! checked on the recorded inputs, on others, and with guards made to fail although their conditions hold.

mod generate;
mod runner;
mod world;

use super::{catching, shrink};
use fastrand::Rng;
use generate::{Case, Step, generate, steps};
use runner::{Runner, WORDS};
use std::ops::Range;
use tracewright_jit::ir::*;
use tracewright_jit::mock::Mock;
use tracewright_jit::opt::{Passes, optimise};
use tracewright_jit::verify;
use world::World;

/// The mock frees memory only when it is dropped.
const CASES_PER_MOCK: usize = 200;
const ROUNDS: i64 = 6;
const FORCED_GUARDS: usize = 3;

#[derive(Default)]
struct Tally {
    traces: u64,
    peeled: u64,
    /// Peeled loops that went round their body at least twice.
    repeated: u64,
    with_virtuals: u64,
    runs: u64,
}

pub(super) fn run(seeds: Range<u64>) -> Result<String, String> {
    let mut tally = Tally::default();
    for first in seeds.clone().step_by(CASES_PER_MOCK) {
        let mock = Mock::new();
        let runners = Runner::all(mock.runtime());
        for seed in (first..seeds.end).take(CASES_PER_MOCK) {
            let steps = steps(&mut Rng::with_seed(seed));
            if let Err(failure) = catching(|| check(&mock, &runners, seed, &steps, &mut tally)) {
                // A panic may leave a back end in any state, so each attempt has its own.
                let attempt = |steps: &[Step]| {
                    catching(|| {
                        check(&mock, &Runner::all(mock.runtime()), seed, steps, &mut Tally::default())
                    })
                };
                let smallest = shrink(steps, |steps| attempt(steps).is_err());
                return Err(format!("seed {seed}: {}", attempt(&smallest).err().unwrap_or(failure)));
            }
        }
    }
    let Tally { traces, peeled, repeated, with_virtuals, runs } = tally;
    Ok(format!(
        "{traces} traces in {runs} comparisons: {with_virtuals} had virtual objects in exits, {peeled} were peeled, \
         and {repeated} ran their body twice or more"
    ))
}

/// An optimised trace, for fuzzers that need one. Its constants are dangling.
pub(super) fn sample(seed: u64) -> Trace {
    let mock = Mock::new();
    let mut random = Rng::with_seed(seed);
    let world = World::new(&mock, &mut random);
    let case = generate(&world, &Runner::all(mock.runtime())[0], seed, &steps(&mut random));
    optimised(&world, &case, passes(&mut random))
}

fn passes(random: &mut Rng) -> Passes {
    let dropped = [0, 0, 0, 0, 1, 1, 3, 9][random.usize(..8)];
    let names = (0..dropped).map(|_| Passes::NAMES[random.usize(..Passes::NAMES.len())]);
    names.fold(Passes::ALL, |passes, name| passes.without(name).expect("the name is listed"))
}

fn optimised(world: &World<'_>, case: &Case, passes: Passes) -> Trace {
    // SAFETY: the generator guards every access, and the mock frees nothing.
    unsafe { optimise(&case.trace, passes, &world.mock.runtime(), &mut |_| ()) }
}

fn check(
    mock: &Mock,
    runners: &[Runner],
    seed: u64,
    steps: &[Step],
    tally: &mut Tally,
) -> Result<(), String> {
    let mut random = Rng::with_seed(!seed);
    let world = World::new(mock, &mut random);
    let passes = passes(&mut random);
    let case = generate(&world, &runners[0], random.u64(..), steps);
    let before = &case.trace;
    verify(before).map_err(|error| format!("the generator made a malformed trace: {error}\n{before}"))?;
    let after = &catching(|| Ok(optimised(&world, &case, passes)))
        .map_err(|panic| format!("{panic}\nfrom:\n{before}"))?;
    verify(after).map_err(|error| format!("{error}\nbefore:\n{before}\nafter:\n{after}"))?;

    let mut compare = |before: &Trace, after: &Trace, inputs: &[u64], countdown: i64| {
        let outcome = |runner: &Runner, trace| {
            let ending = runner.run(&world, trace, inputs, countdown);
            let sorts = ending.tag.map_or(&case.sorts, |tag| &case.exit_sorts[tag as usize]);
            ending.describe(&world, sorts)
        };
        let expected = outcome(&runners[0], before);
        runners.iter().try_for_each(|runner| {
            tally.runs += 1;
            match outcome(runner, after) {
                actual if actual == expected => Ok(()),
                actual => Err(format!(
                    "{} differs, with {passes:?}, inputs {inputs:x?} and countdown {countdown}\n\
                     before:\n{before}\nafter:\n{after}\nexpected {expected}\nbut got {actual}",
                    runner.name
                )),
            }
        })
    };

    compare(before, after, &case.inputs, ROUNDS)?;
    let rounds = ROUNDS - mock.context().countdown.get();
    let is_assumption = |op: &Op| op.opcode.info().class == Class::Guard && op.exit.is_none();
    if !before.ops.iter().any(is_assumption) {
        for changes in [1, 3] {
            let mut inputs = case.inputs.clone();
            for _ in 0..changes {
                let index = random.usize(..WORDS);
                inputs[index] = world.word(case.sorts[index], &mut random);
            }
            compare(before, after, &inputs, ROUNDS)?;
        }
    }
    let label = after.ops.iter().position(|op| op.opcode == Opcode::Label);
    let (preamble, body) = after.ops.split_at(label.unwrap_or(after.ops.len()));
    let guards: Vec<u32> = preamble.iter().filter(|op| op.exit.is_some()).map(|op| op.origin).collect();
    for origin in random.choose_multiple(guards, FORCED_GUARDS) {
        let is_hoisted = label.is_some() && !body.iter().any(|op| op.exit.is_some() && op.origin == origin);
        let countdown = if is_hoisted { 0 } else { random.i64(0..ROUNDS) };
        compare(&failing_at(before, origin), &failing_at(after, origin), &case.inputs, countdown)?;
    }

    let is_object = |each: &Virtual| matches!(each, Virtual::Object { .. });
    tally.traces += 1;
    tally.peeled += u64::from(label.is_some());
    tally.repeated += u64::from(label.is_some() && rounds >= 3);
    tally.with_virtuals += u64::from(after.exits.iter().any(|exit| exit.virtuals.iter().any(is_object)));
    Ok(())
}

/// A trace that also leaves when the countdown runs out at a guard of this origin, by that guard's exit.
fn failing_at(trace: &Trace, origin: u32) -> Trace {
    let mut result = Trace { ops: Vec::new(), ..trace.clone() };
    let mut moved: Vec<OpId> = Vec::new();
    for op in &trace.ops {
        if op.origin == origin && op.exit.is_some() {
            result.push(Op { exit: op.exit, ..Op::new(Opcode::Countdown, &[], Detail::None) });
        }
        let args = op.args.iter().map(|arg| moved[arg.index()]).collect();
        moved.push(result.push(Op { args, ..*op }));
    }
    result.exits.iter_mut().for_each(|exit| exit.renumber(|value| moved[value.index()]));
    result
}
