//! From a finished recording to running code: checking it, optimising it, and assembling it.

use std::rc::Rc;
use std::time::Instant;

use tracewright_jit::backend::{Attach, CodeId, CompileError, GuardId};
use tracewright_jit::ir::{Opcode, Trace};
use tracewright_jit::opt::{Linking, optimise_linked};

use super::background::{Answer, Finished};
use super::code::{Code, Digest};
use super::engine::{engine, give_up};
use super::inlining::compile_again;
use super::rejoining::{self, OpenLoop};
use super::tree::{Anchor, Tree};
use crate::frame::Location;
use crate::heap::{self, Gc, Pins, Storable};
use crate::hints::{Dependency, Dependent};
use crate::observe::{Compilation, Product, tell};
use crate::record::{Goal, Recorded, Resume, Vocabulary};
use crate::vm::{mutator, options};

/// How often a trace that leaves its loop is dropped, in the hope of recording a whole round.
pub(super) const MAX_RETRIES: u32 = 2;
/// How often a loop that was recorded in an unusual round is recorded again. If no path is usual, each try is in vain.
const MAX_RESAMPLINGS: u32 = 1;
/// The memory that a trace takes, for each byte of its machine code.
const EXTERNAL_BYTES_PER_BYTE: usize = 8;
const STALE: &str = "a value that it took for constant has changed";

/// The guard that a trace is for, or else the site of its tree.
#[derive(Clone, Copy)]
struct Place {
    tree: Gc<Tree>,
    guard: Option<GuardId>,
}

impl Place {
    /// Code may have been compiled for the same place, or invalidated, since the recording began.
    fn wants_code(self) -> bool {
        match self.guard {
            Some(guard) => {
                self.tree.is_valid()
                    && !engine()
                        .code(guard.code)
                        .with_guard(guard.op, |guard| guard.has_bridge || guard.is_awaited)
            }
            None => !self.tree.anchor.has_code() && !self.tree.anchor.is_awaited.get(),
        }
    }

    /// Says whether its trace is being compiled in the background.
    fn set_awaited(self, is_awaited: bool) {
        match self.guard {
            Some(guard) => {
                engine().code(guard.code).with_guard(guard.op, |guard| guard.is_awaited = is_awaited)
            }
            None => self.tree.anchor.set_awaited(is_awaited),
        }
    }

    fn note_setback(self) {
        engine().count(|stats| stats.aborts += 1);
        match self.guard {
            Some(guard) => engine().code(guard.code).with_guard(guard.op, |guard| guard.setbacks += 1),
            None => {
                self.tree.anchor.note_setback();
                self.tree.anchor.wait();
            }
        }
    }
}

/// What the driver needs to attach a trace once it has been compiled.
pub(super) struct Job {
    id: CodeId,
    place: Place,
    /// As in the [`Goal`].
    chain: u8,
    is_astray: bool,
    era: u32,
    needed: Vec<u64>,
    pub(super) linking: Linking,
    resumes: Vec<Resume>,
    vocabulary: Vocabulary,
    dependencies: Vec<Dependency>,
    /// They retain the tree, the constants and what is needed.
    pins: Pins,
}

/// Compiles a recording, or notes that it came to nothing. `describe` names the place where it started.
pub(super) fn conclude(
    goal: &mut Goal,
    recorded: Result<Recorded, &'static str>,
    describe: &dyn Fn() -> Location,
) {
    let (place, start) = (Place { tree: Tree::of(goal), guard: goal.guard }, Instant::now());
    place.tree.anchor.end_recording();
    if !place.wants_code() || recorded.as_ref().is_ok_and(|recorded| should_retry(goal, recorded)) {
        return;
    }
    let anchor = place.tree.anchor;
    if goal.outweighs_loop
        && goal.last_site == Some(anchor.site)
        && anchor.resamplings.get() < MAX_RESAMPLINGS
    {
        anchor.resamplings.set(anchor.resamplings.get() + 1);
        return compile_again(place.tree);
    }
    if goal.guard.is_none() && goal.last_site == Some(place.tree.anchor.site) {
        place.tree.family.waypoints.replace(std::mem::take(&mut goal.passed));
    }
    let mut changed = None;
    let compiled = recorded.and_then(|recorded| {
        let (job, trace) = Job::new(goal, recorded);
        changed = job.changed();
        if job.is_stale() {
            return Err(job.give_up(STALE));
        }
        let plan =
            engine().background.has_room().then(|| engine().backend.plan(job.id, &trace, job.attach()));
        match plan.flatten() {
            Some(plan) => {
                place.set_awaited(true);
                engine().background.submit(job, trace, plan);
                Ok(())
            }
            None => job.compile(&trace, describe),
        }
    });
    if let Err(reason) = compiled {
        tell(|observer| observer.aborted(describe, reason, changed));
        place.note_setback();
    }
    engine().count(|stats| stats.compile_time += start.elapsed());
}

/// Attaches all traces that are on their way, and ends the thread that compiles them.
pub(crate) fn rest_background() {
    attach_all();
    engine().background.end();
}

/// Attaches the traces that have been compiled in the background.
#[inline]
pub(super) fn attach_finished() {
    if engine().background.has_finished() {
        attach(false);
    }
}

/// The same, but it waits for them all.
pub(super) fn attach_all() {
    attach(true);
}

#[inline(never)]
fn attach(waits: bool) {
    while let Some((job, Finished { answer, time })) = engine().background.take(waits) {
        let (place, start) = (job.place, Instant::now());
        place.set_awaited(false);
        if !place.wants_code() {
            engine().release_code_id(job.id);
            continue;
        }
        let attached = match answer {
            _ if job.is_stale() => Err(job.give_up(STALE)),
            Answer::Declined(trace) => {
                job.compile(&trace, &|| unreachable!("no observer watches these traces"))
            }
            Answer::Compiled(assembled, digest) => {
                match assembled.and_then(|code| engine().backend.install(*code)) {
                    Ok(bytes) => {
                        job.finish(*digest, bytes);
                        Ok(())
                    }
                    Err(error) => Err(job.give_up(reason_for(error))),
                }
            }
        };
        attached.unwrap_or_else(|_| place.note_setback());
        engine().count(|stats| stats.compile_time += time + start.elapsed());
    }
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

fn reason_for(error: CompileError) -> &'static str {
    match error {
        CompileError::Limit(limit) => limit,
        CompileError::Memory(error) => {
            give_up(&error);
            "there is no executable memory"
        }
    }
}

impl Job {
    fn new(goal: &mut Goal, recorded: Recorded) -> (Job, Trace) {
        let Recorded { mut trace, resumes, dependencies, vocabulary, pins } = recorded;
        let linking = rejoining::linking(goal, &trace.ops[trace.ops.len() - 1], &pins);
        let place = Place { tree: Tree::of(goal), guard: goal.guard };
        trace.entry = place.guard.is_none().then(|| place.tree.anchor.target());
        pins.push(place.tree.to_word());
        let needed = std::mem::take(&mut goal.needed);
        let Goal { chain, is_astray, era, .. } = *goal;
        (
            Job {
                id: engine().new_code_id(),
                place,
                chain,
                is_astray,
                era,
                needed,
                linking,
                resumes,
                vocabulary,
                dependencies,
                pins,
            },
            trace,
        )
    }

    /// The address of a field that the recording took for constant, and that has changed.
    fn changed(&self) -> Option<usize> {
        self.dependencies.iter().find(|read| !read.holds()).map(|read| read.address)
    }

    fn is_stale(&self) -> bool {
        self.changed().is_some() || self.era != mutator().era.get()
    }

    fn attach(&self) -> Attach {
        self.place.guard.map_or(Attach::Entry { keep_alive: self.place.tree.to_word() }, Attach::Bridge)
    }

    fn give_up(self, reason: &'static str) -> &'static str {
        engine().release_code_id(self.id);
        reason
    }

    /// Does the whole job on this thread.
    fn compile(self, trace: &Trace, describe: &dyn Fn() -> Location) -> Result<(), &'static str> {
        let (engine, id) = (engine(), self.id);
        // SAFETY: the trace's constants are pinned, and it has run with them.
        let mut optimised = unsafe {
            optimise_linked(trace, options().passes, &self.linking, &engine.runtime, &mut |word| {
                self.pins.push(word)
            })
        };
        let compilation = Compilation { id, guard: self.place.guard, start: describe, recorded: trace };
        tell(|observer| observer.optimised(&compilation, &mut optimised.trace));
        let bytes = match engine.backend.compile(id, &optimised.trace, self.attach()) {
            Ok(bytes) => bytes,
            Err(error) => return Err(self.give_up(reason_for(error))),
        };
        let product = Product {
            machine_code: &|| engine.backend.machine_code(id),
            origins: &|| engine.backend.origins(id, &optimised.trace, self.attach()),
            tree: Rc::downgrade(self.place.tree.validity()) as _,
        };
        tell(|observer| observer.compiled(&compilation, &product));
        self.finish(Digest::of(trace, optimised), bytes);
        Ok(())
    }

    /// Adds the trace to its tree, once the back end has installed it.
    fn finish(self, mut digest: Digest, bytes: usize) {
        let (engine, Place { tree, guard }) = (engine(), self.place);
        Tree::adopt_constants(tree, &digest.constants, &digest.keys);
        tree.constants.extend(tree, &self.needed);
        tree.add(self.id);
        if let Some(head) = digest.head.take() {
            tree.open_loop.peek().get_or_init(|| OpenLoop { head: head.into(), vocabulary: self.vocabulary });
        }
        engine.add_code(self.id, Code::new(tree, self.chain, self.is_astray, digest, self.resumes));
        // Only a collection frees a dead tree's code and resume data, so their size counts towards the next one.
        heap::note_external(EXTERNAL_BYTES_PER_BYTE * bytes);
        engine.count(|stats| stats.code_bytes += bytes as u64);
        match guard {
            Some(guard) => {
                engine.code(guard.code).note_bridge(guard.op);
                tree.family.bridges.set(tree.family.bridges.get() + 1);
                engine.count(|stats| stats.bridges += 1);
            }
            None => {
                tree.anchor.install(tree);
                engine.count(|stats| stats.loops += 1);
            }
        }
        let reader: Rc<dyn Dependent> = tree.validity().clone();
        self.dependencies.iter().for_each(|dependency| dependency.watch(&reader));
    }
}
