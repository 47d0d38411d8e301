//! From a finished recording to running code: checking it, optimising it, compiling it and logging it.

use std::cell::RefCell;
use std::io::Write;
use std::time::Instant;

use tracewright_jit::backend::{Attach, CompileError};
use tracewright_jit::ir::Opcode;

use super::tree::{Code, Tree};
use super::{Recording, engine};
use crate::heap::Word;
use crate::record::Recorded;
use crate::{Location, report};

/// How often a trace that leaves its loop is dropped, in the hope of recording a whole round.
const MAX_RETRIES: u32 = 2;
const STALE: &str = "a value that it took for constant has changed";

/// Compiles a recording, or notes that it came to nothing. `describe` names the place where it started.
pub(super) fn conclude(
    goal: &Recording,
    recorded: Result<Recorded, &'static str>,
    describe: &dyn Fn() -> Location,
) {
    let (engine, anchor, start) = (engine(), goal.tree.anchor, Instant::now());
    // Code may have been compiled for the same place, or invalidated, while the recording was in a call.
    let is_wanted = match goal.guard {
        Some(guard) => {
            goal.tree.is_valid() && !engine.code(guard.code).with_guard(guard.op, |guard| guard.has_bridge)
        }
        None => !anchor.has_code(),
    };
    if !is_wanted || recorded.as_ref().is_ok_and(|recorded| should_retry(goal, recorded)) {
        return;
    }
    if let Err(reason) = recorded.and_then(|recorded| compile(goal, recorded, describe)) {
        engine.count(|stats| stats.aborts += 1);
        log(|| format!("# abort: {}: {reason}\n\n", describe()));
        if let Some(notes) = &goal.notes {
            report::aborted(notes, describe(), reason, reason == STALE);
        }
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
fn should_retry(goal: &Recording, recorded: &Recorded) -> bool {
    let anchor = goal.tree.anchor;
    let jumps = recorded.trace.ops.last().is_some_and(|last| last.opcode == Opcode::Jump);
    let has_code = |site: crate::Gc<crate::Site>| site.anchor.get().is_some_and(|target| target.has_code());
    let stays = jumps && goal.last_site.is_some_and(|site| site == anchor.site || has_code(site));
    let retries =
        goal.guard.is_none() && anchor.site.is_loop.get() && !stays && anchor.retries.get() < MAX_RETRIES;
    if retries {
        anchor.retries.set(anchor.retries.get() + 1);
        anchor.site.countdown.set(0);
    }
    retries
}

fn compile(
    goal: &Recording,
    recorded: Recorded,
    describe: &dyn Fn() -> Location,
) -> Result<(), &'static str> {
    let (engine, tree) = (engine(), goal.tree);
    let Recorded { mut trace, resumes, dependencies, pins } = recorded;
    if !dependencies.iter().all(|dependency| dependency.holds()) || goal.depth_limit != crate::depth_limit() {
        return Err(STALE);
    }
    trace.entry = goal.guard.is_none().then(|| tree.anchor.target());
    // SAFETY: the trace's constants are pinned, and it has just run with them.
    let mut optimised = unsafe {
        tracewright_jit::opt::optimise(&trace, engine.options.passes, &engine.runtime, &mut |word| {
            pins.push(word)
        })
    };

    let id = engine.new_code_id();
    log(|| {
        let what = match goal.guard {
            Some(guard) => format!("bridge {} from guard {} of {}", id.0, guard.op.0, guard.code.0),
            None => format!("trace {}", id.0),
        };
        format!("# {what}: {}\n## recorded\n{trace}\n## optimised\n{optimised}\n", describe())
    });
    let candidate =
        goal.notes.as_ref().and_then(|notes| report::Candidate::new(notes, &trace, &mut optimised));
    let attach = goal.guard.map_or(Attach::Entry { keep_alive: tree.to_word() }, Attach::Bridge);
    let bytes = engine.backend.compile(id, &optimised, attach).map_err(|error| {
        engine.release_code_id(id);
        match error {
            CompileError::Limit(limit) => limit,
            CompileError::Memory(error) => {
                engine.give_up(&error);
                "there is no executable memory"
            }
        }
    })?;

    if let Some(candidate) = candidate {
        let machine_code = engine.backend.machine_code(id).unwrap_or_default().1;
        candidate.accept(id, goal.guard, describe(), machine_code, &tree.validity);
    }
    if engine.options.maps_for_perf
        && let Some((address, _)) = engine.backend.machine_code(id)
    {
        let what = if goal.guard.is_some() { "bridge" } else { "trace" };
        report::name_code(address, bytes, &format!("{} [{what} {}]", describe(), id.0));
    }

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
    dependencies.iter().for_each(|dependency| dependency.watch(&tree.validity));
    Ok(())
}

fn log(text: impl FnOnce() -> String) {
    if let Some(file) = &engine().options.log {
        // A log that cannot be written is no reason to stop the program.
        let _ = (&**file).write_all(text().as_bytes());
    }
}
