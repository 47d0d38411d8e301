//! The thread that optimises and assembles traces while the guest goes on.
//!
//! It is given a recorded trace and a back end's plan, and gives back code that is not yet installed. All that it reads of
//! the heap are the kinds and the immutable fields of the trace's constants, which the waiting job pins, and objects never
//! move. A trace in which it could fold a call is handed back, as only the VM's thread may run the VM's functions.
//!
//! A program's first traces are compiled at once, so a small one never starts the thread, and repeats exactly. So do
//! all programs in a debug build, where tests count traces.

use std::cell::{OnceCell, Ref, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tracewright_jit::backend::CompileError;
use tracewright_jit::codegen::{Assembled, Plan};
use tracewright_jit::ir::Trace;
use tracewright_jit::opt::{self, Linking, Passes};
use tracewright_os::{limits, signals};

use super::code::Digest;
use super::compile::Job;
use super::engine::engine;
use crate::vm::options;

/// With this many traces waiting, the VM's thread compiles the next one itself.
const MAX_WAITING: usize = 8;

pub(super) enum Answer {
    Compiled(Result<Box<Assembled>, CompileError>, Box<Digest>),
    Declined(Trace),
}

pub(super) struct Finished {
    pub answer: Answer,
    pub time: Duration,
}

#[derive(Default)]
pub(super) struct Background {
    /// `None` if there can be none.
    worker: RefCell<OnceCell<Option<Worker>>>,
    /// In the order of their answers.
    waiting: RefCell<VecDeque<Job>>,
    /// How many answers can be taken. Reading it is quicker than asking the channel.
    finished: Arc<AtomicUsize>,
}

struct Worker {
    /// `None` ends the thread.
    requests: Sender<Option<(Trace, Linking, Plan)>>,
    answers: Receiver<Finished>,
    thread: JoinHandle<()>,
}

fn work(trace: Trace, linking: &Linking, plan: &Plan, passes: Passes) -> Answer {
    // SAFETY: the job pins the trace's constants until its answer is taken, and the VM waits for this thread before it ends.
    match unsafe { opt::optimise_without_calls(&trace, passes, linking) } {
        Some(optimised) => Answer::Compiled(
            plan.assemble(&optimised.trace).map(Box::new),
            Box::new(Digest::of(&trace, optimised)),
        ),
        None => Answer::Declined(trace),
    }
}

impl Worker {
    fn start(finished: Arc<AtomicUsize>) -> Option<Worker> {
        let has_room = || {
            limits::address_space().is_none() && thread::available_parallelism().is_ok_and(|it| it.get() > 1)
        };
        if options().background != Some(true) && !has_room() {
            return None;
        }
        let ((requests, inbox), (outbox, answers), passes) = (channel(), channel(), options().passes);
        let serve = move || {
            while let Ok(Some((trace, linking, plan))) = inbox.recv() {
                let start = Instant::now();
                let answer = work(trace, &linking, &plan, passes);
                finished.fetch_add(1, Ordering::Relaxed);
                // Nobody listens once the VM has ended.
                _ = outbox.send(Finished { answer, time: start.elapsed() });
            }
        };
        // The thread starts with every signal blocked, so that they reach the VM's.
        let mask = signals::block();
        let thread = thread::Builder::new().name("jit".to_owned()).spawn(serve);
        mask.apply();
        Some(Worker { requests, answers, thread: thread.ok()? })
    }
}

impl Background {
    /// Whether the next trace is to be [submitted](Self::submit).
    pub fn has_room(&self) -> bool {
        let is_wanted = options()
            .background
            .unwrap_or_else(|| !cfg!(debug_assertions) && engine().budget.has_spent_allowance());
        is_wanted
            && !options().shows_traces()
            && self.waiting.borrow().len() < MAX_WAITING
            && self.worker.borrow().get_or_init(|| Worker::start(self.finished.clone())).is_some()
    }

    fn worker(&self) -> Ref<'_, Worker> {
        Ref::map(self.worker.borrow(), |it| {
            it.get().and_then(Option::as_ref).expect("the thread has been started")
        })
    }

    pub fn submit(&self, job: Job, trace: Trace, plan: Plan) {
        let linking = job.linking.clone();
        self.waiting.borrow_mut().push_back(job);
        self.worker().requests.send(Some((trace, linking, plan))).expect("the JIT's thread is running");
    }

    #[inline]
    pub fn has_finished(&self) -> bool {
        self.finished.load(Ordering::Relaxed) > 0
    }

    /// The oldest job, if it is finished or the caller `waits` for it.
    pub fn take(&self, waits: bool) -> Option<(Job, Finished)> {
        let job = self.waiting.borrow_mut().pop_front_if(|_| waits || self.has_finished())?;
        let finished = self.worker().answers.recv().expect("the JIT's thread is running");
        self.finished.fetch_sub(1, Ordering::Relaxed);
        Some((job, finished))
    }

    /// Waits for the thread to end, and drops its work. The next trace starts another.
    pub fn end(&self) {
        if let Some(Some(worker)) = self.worker.take().into_inner() {
            // If the thread has panicked, that has been reported.
            _ = worker.requests.send(None);
            _ = worker.thread.join();
        }
        drop(self.waiting.take());
    }
}
