//! From a finished recording to running code: checking it, optimising it, and assembling it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use tracewright_jit::backend::{Attach, CompileError};
use tracewright_jit::ir::Opcode;

use super::engine::{engine, give_up};
use super::tree::{Anchor, Code, Tree};
use crate::frame::Location;
use crate::heap::Storable;
use crate::hints::Dependent;
use crate::observe::{Compilation, Product, tell};
use crate::record::{Goal, Recorded};
use crate::vm::{mutator, options};

/// How often a trace that leaves its loop is dropped, in the hope of recording a whole round.
const MAX_RETRIES: u32 = 2;
const STALE: &str = "a value that it took for constant has changed";

/// Compiles a recording, or notes that it came to nothing. `describe` names the place where it started.
pub(super) fn conclude(
    goal: &Goal,
    recorded: Result<Recorded, &'static str>,
    describe: &dyn Fn() -> Location,
) {
    let (engine, anchor, start) = (engine(), Tree::of(goal).anchor, Instant::now());
    // Code may have been compiled for the same place, or invalidated, while the recording was in a call.
    let is_wanted = match goal.guard {
        Some(guard) => {
            Tree::of(goal).is_valid()
                && !engine.code(guard.code).with_guard(guard.op, |guard| guard.has_bridge)
        }
        None => !anchor.has_code(),
    };
    if !is_wanted || recorded.as_ref().is_ok_and(|recorded| should_retry(goal, recorded)) {
        return;
    }
    let changed = recorded.iter().flat_map(|recorded| &recorded.dependencies).find(|read| !read.holds());
    let changed = changed.map(|read| read.address);
    let is_stale = changed.is_some() || goal.depth_limit != mutator().depth_limit.get();
    let compiled =
        recorded.and_then(|recorded| if is_stale { Err(STALE) } else { compile(goal, recorded, describe) });
    if let Err(reason) = compiled {
        engine.count(|stats| stats.aborts += 1);
        tell(|observer| observer.aborted(describe, reason, changed));
        match goal.guard {
            Some(guard) => engine.code(guard.code).with_guard(guard.op, |guard| guard.setbacks += 1),
            None => {
                anchor.note_setback();
                anchor.wait();
            }
        }
    }
    engine.count(|stats| stats.compile_time += start.elapsed());
}

/// Whether a loop's trace caught the round in which the loop ended. It would make the real body a bridge.
fn should_retry(goal: &Goal, recorded: &Recorded) -> bool {
    let anchor = Tree::of(goal).anchor;
    let jumps = recorded.trace.ops.last().is_some_and(|last| last.opcode == Opcode::Jump);
    let has_code = |site| Anchor::of(site).is_some_and(|target| target.has_code());
    let stays = jumps && goal.last_site.is_some_and(|site| site == anchor.site || has_code(site));
    let retries =
        goal.guard.is_none() && anchor.site.is_loop.get() && !stays && anchor.retries.get() < MAX_RETRIES;
    if retries {
        anchor.retries.set(anchor.retries.get() + 1);
        anchor.site.countdown.set(0);
    }
    retries
}

fn compile(goal: &Goal, recorded: Recorded, describe: &dyn Fn() -> Location) -> Result<(), &'static str> {
    let (engine, tree) = (engine(), Tree::of(goal));
    let Recorded { mut trace, resumes, dependencies, pins } = recorded;
    trace.entry = goal.guard.is_none().then(|| tree.anchor.target());
    // SAFETY: the trace's constants are pinned, and it has just run with them.
    let mut optimised = unsafe {
        tracewright_jit::opt::optimise(&trace, options().passes, &engine.runtime, &mut |word| pins.push(word))
    };

    let id = engine.new_code_id();
    let compilation = Compilation { id, guard: goal.guard, start: describe, recorded: &trace };
    tell(|observer| observer.optimised(&compilation, &mut optimised));
    let attach = goal.guard.map_or(Attach::Entry { keep_alive: tree.to_word() }, Attach::Bridge);
    let bytes = engine.backend.compile(id, &optimised, attach).map_err(|error| {
        engine.release_code_id(id);
        match error {
            CompileError::Limit(limit) => limit,
            CompileError::Memory(error) => {
                give_up(&error);
                "there is no executable memory"
            }
        }
    })?;

    let product = Product {
        machine_code: &|| engine.backend.machine_code(id),
        tree: Rc::downgrade(tree.validity()) as _,
    };
    tell(|observer| observer.compiled(&compilation, &product));

    Tree::adopt_constants(tree, &optimised);
    tree.constants.extend(tree, &goal.needed);
    tree.add(id);
    engine.add_code(
        id,
        Code { tree, trace: optimised, resumes, chain: goal.chain, guards: RefCell::default() },
    );
    engine.count(|stats| stats.code_bytes += bytes as u64);
    match goal.guard {
        Some(guard) => {
            engine.code(guard.code).with_guard(guard.op, |guard| guard.has_bridge = true);
            tree.family.bridges.set(tree.family.bridges.get() + 1);
            engine.count(|stats| stats.bridges += 1);
        }
        None => {
            tree.anchor.install(tree);
            engine.count(|stats| stats.loops += 1);
        }
    }
    let reader: Rc<dyn Dependent> = tree.validity().clone();
    dependencies.iter().for_each(|dependency| dependency.watch(&reader));
    Ok(())
}
