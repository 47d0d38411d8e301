//! Fibers: stacks of guest calls that are suspended and resumed by hand.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::thread::{self, Thread};
use crate::heap::{self, External, Gc, Mut, Native, Own, Stack, Value};
use crate::vm::{Shape, WARM_SPARES, mutator, vm};
use crate::{Object, Traced, new, traced};

/// About what a waiting fiber takes of the machine's memory, page tables included.
const USUAL_BYTES: usize = 24 << 10;
/// What it counts for towards the next collection. The full amount would bring a major one every few hundred fibers.
const CHARGED_BYTES: usize = 2 << 10;

/// A stack that must get its pages from the system costs about as much as a collection's reading this much of the roots.
const WORTH_IN_ROOT_BYTES: usize = 16 << 10;

type Answer = Result<Value, FiberError>;

/// A call stack that can be suspended from any depth, through compiled code and native callers.
///
/// ```
/// use tracewright::{Fiber, Resumed, Value};
///
/// fn count(_state: Value, _first: Value) -> Value {
///     for number in 1..3 {
///         Fiber::suspend(Value::int(number)).unwrap();
///     }
///     Value::int(0)
/// }
///
/// let fiber = Fiber::new(count, Value::EMPTY);
/// assert_eq!(fiber.resume(Value::EMPTY), Ok(Resumed::Suspended(Value::int(1))));
/// assert_eq!(fiber.resume(Value::EMPTY), Ok(Resumed::Suspended(Value::int(2))));
/// assert_eq!(fiber.resume(Value::EMPTY), Ok(Resumed::Finished(Value::int(0))));
/// ```
#[derive(Object)]
pub struct Fiber {
    body: Native<fn(Value, Value) -> Value>,
    /// The body's first argument, until it starts.
    state: Mut<Value>,
    status: Mut<FiberStatus>,
    /// These are there from its start to its end.
    stack: Mut<Option<Gc<Stack>>>,
    thread: Mut<Option<Gc<Thread>>>,
    started: Native<RefCell<Option<Started>>>,
    yielder: Native<Cell<*const Yielder<Answer, Value>>>,
    /// While it runs, the fiber that resumed it, if any did.
    pub(super) resumer: Mut<Option<Gc<Fiber>>>,
}

/// Where a [`Fiber`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub enum FiberStatus {
    /// It has never been resumed.
    New,
    /// It is running, or has resumed another that is.
    Running,
    /// It is waiting in [`Fiber::suspend`].
    Suspended,
    /// Its body has returned.
    Finished,
}

/// Why [`Fiber::resume`] has returned.
#[derive(Clone, Copy, Debug, PartialEq, Traced)]
pub enum Resumed {
    /// The fiber has passed this to [`Fiber::suspend`].
    Suspended(Value),
    /// Its body has returned this.
    Finished(Value),
}

/// Why a switch was refused, or has come back with no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
#[non_exhaustive]
pub enum FiberError {
    /// The fiber to be resumed is running.
    Running,
    /// It has finished.
    Finished,
    /// It was started by another thread.
    OtherThread,
    /// There is no memory for its stack.
    OutOfMemory,
    /// No fiber is running, so none can be suspended.
    NoFiber,
    /// Nothing can resume this fiber any more. Its body should return soon, without suspending again.
    Abandoned,
}

impl fmt::Display for FiberError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            FiberError::Running => "the fiber is running",
            FiberError::Finished => "the fiber has finished",
            FiberError::OtherThread => "the fiber belongs to another thread",
            FiberError::OutOfMemory => "there is no memory for another fiber",
            FiberError::NoFiber => "no fiber is running",
            FiberError::Abandoned => "the fiber has been abandoned",
        })
    }
}

impl std::error::Error for FiberError {}

/// It owns nothing: the memory is the [`Stack`]'s.
struct NativeStack(Range<usize>);

// SAFETY: the range is mapped and aligned, and stays so until the coroutine is done. The poll keeps guest code well
// within it, and it has a guard page too, unless it is one of very many on an old system.
unsafe impl corosensei::stack::Stack for NativeStack {
    fn base(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.0.end).expect("nothing is mapped at zero")
    }

    fn limit(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.0.start).expect("nothing is mapped at zero")
    }
}

struct Started {
    coroutine: Coroutine<Answer, Value, std::thread::Result<Value>, NativeStack>,
    _memory: External,
}

impl Drop for Started {
    fn drop(&mut self) {
        // SAFETY: if the body has not returned, its stack's memory is never used again, so its frames are only leaked.
        unsafe { self.coroutine.force_reset() };
    }
}

#[traced]
impl Fiber {
    /// A fiber that will call `body` with `state` and the value of the first [`resume`](Fiber::resume). Until then it has
    /// no stack, and belongs to no thread.
    #[native]
    pub fn new(body: fn(Value, Value) -> Value, state: Value) -> Gc<Fiber> {
        new!(Fiber {
            body,
            state,
            status: FiberStatus::New,
            stack: None,
            thread: None,
            started: RefCell::default(),
            yielder: Cell::new(std::ptr::null()),
            resumer: None,
        })
    }

    /// Where it stands.
    pub fn status(&self) -> FiberStatus {
        self.status.get()
    }

    /// Its stack, from its start until its end.
    pub fn stack(&self) -> Option<Gc<Stack>> {
        self.stack.get()
    }

    /// The innermost fiber that this thread is running.
    #[opaque(writes())]
    pub fn current() -> Option<Gc<Fiber>> {
        thread::current().fiber.get()
    }

    /// Runs the fiber until it suspends or finishes. `value` is what its [`suspend`](Fiber::suspend) gives, or else its
    /// body's second argument.
    ///
    /// # Panics
    /// If the body does.
    #[opaque]
    pub fn resume(&self, value: Value) -> Result<Resumed, FiberError> {
        self.resume_with(Ok(value))
    }

    /// Goes back to the [`resume`](Fiber::resume) of the innermost fiber, which gives `value`. It returns with the value
    /// of the next.
    ///
    /// If the fiber is found dead meanwhile, or its thread ends, it is resumed once more with [`FiberError::Abandoned`],
    /// so that its calls can return. Should it suspend again, its stack is never freed.
    #[opaque]
    pub fn suspend(value: Value) -> Result<Value, FiberError> {
        let fiber = thread::current().fiber.get().ok_or(FiberError::NoFiber)?;
        let (stack, yielder) = (Stack::current(), fiber.yielder.get());
        // SAFETY: the fiber is running, and its yielder lasts as long as its body.
        let answer = stack.leave_for(|| unsafe { (*yielder).suspend(value) });
        stack.mount(mutator());
        answer
    }
}

impl Fiber {
    #[inline(always)]
    fn resume_with(&self, answer: Answer) -> Result<Resumed, FiberError> {
        let (mutator, thread) = (mutator(), thread::current());
        match self.status.get() {
            FiberStatus::Suspended if self.thread.get() == Some(thread) => {}
            FiberStatus::Suspended => return Err(FiberError::OtherThread),
            FiberStatus::New => self.start(thread)?,
            FiberStatus::Running => return Err(FiberError::Running),
            FiberStatus::Finished => return Err(FiberError::Finished),
        }
        mutator.runs.update(|count| count + 1);
        self.status.set(FiberStatus::Running);
        self.resumer.set(thread.fiber.get());
        thread.fiber.set(Some(Gc::of(self)));

        let (own, mut started) = (Stack::current(), self.started.borrow_mut());
        let coroutine = &mut started.as_mut().expect("the fiber has started").coroutine;
        let outcome = own.leave_for(|| coroutine.resume(answer));
        drop(started);

        thread.fiber.set(self.resumer.get());
        self.resumer.set(None);
        match outcome {
            CoroutineResult::Yield(value) => {
                self.status.set(FiberStatus::Suspended);
                own.mount(mutator);
                Ok(Resumed::Suspended(value))
            }
            CoroutineResult::Return(result) => {
                self.end();
                own.mount(mutator);
                Ok(Resumed::Finished(result.unwrap_or_else(|panic| resume_unwind(panic))))
            }
        }
    }

    #[inline(never)]
    fn start(&self, thread: Gc<Thread>) -> Result<(), FiberError> {
        if vm().spare_stacks.fibers_in_use() >= heap::limit() / USUAL_BYTES {
            return Err(FiberError::OutOfMemory);
        }
        let (stack, native) =
            Stack::with_shape(Shape::FIBER, Value::object(thread)).map_err(|_| FiberError::OutOfMemory)?;
        let this = Gc::of(self);
        let body = move |yielder: &Yielder<Answer, Value>, first: Answer| {
            this.yielder.set(yielder);
            // Nothing unwinds past the start of a stack.
            catch_unwind(AssertUnwindSafe(|| {
                stack.mount(mutator());
                let state = this.state.get();
                this.state.set(Value::EMPTY);
                (*this.body)(state, first.expect("a new fiber is not abandoned"))
            }))
        };
        let coroutine = Coroutine::with_stack(NativeStack(native), body);
        self.started.replace(Some(Started { coroutine, _memory: External::new(CHARGED_BYTES) }));
        self.stack.set(Some(stack));
        self.thread.set(Some(thread));
        thread.fibers.push(Value::object(this));
        heap::finalise_own(Own {
            includes: Value::is::<Fiber>,
            finalise: abandon,
            catch_up: unwind_abandoned,
        });
        heap::finalise_later(Value::object(this));
        reclaim_stacks_early();
        // Otherwise they would pile up, if it is always another thread that collects.
        if !thread.abandoned.is_empty() {
            mutator().ask_for_event();
        }
        Ok(())
    }

    #[inline(never)]
    fn end(&self) {
        self.status.set(FiberStatus::Finished);
        self.started.take();
        self.stack.get().inspect(|stack| stack.end());
        self.stack.set(None);
        self.thread.set(None);
        heap::cancel_finaliser(Value::object(Gc::of(self)));
    }

    fn unwind(&self) {
        if self.status.get() == FiberStatus::Suspended {
            // If it will not end, there is nobody to tell.
            _ = self.resume_with(Err(FiberError::Abandoned));
        }
    }
}

/// Only a collection finds the fibers that have been dropped. This asks for one while their stacks can all still keep
/// their pages for the next fibers.
fn reclaim_stacks_early() {
    let rise = &vm().spare_stacks.rise;
    if rise.get() >= WARM_SPARES / 2 && heap::hasten_collection(rise.get() * WORTH_IN_ROOT_BYTES) {
        rise.set(0);
    }
}

/// The finaliser of a fiber. One of another thread is left for that to unwind.
fn abandon(fiber: Value) {
    let fiber: Gc<Fiber> = fiber.downcast().expect("only fibers are given");
    let Some(owner) = fiber.thread.get().filter(|owner| !owner.is_finished()) else { return };
    owner.abandoned.push(fiber);
    unwind_abandoned();
}

fn unwind_abandoned() {
    let abandoned = thread::current().abandoned;
    while let Some(fiber) = abandoned.pop() {
        fiber.unwind();
    }
}

/// Unwinds the suspended fibers of the calling thread, which is about to end. It gives the first panic among them.
pub(crate) fn end_fibers() -> std::thread::Result<()> {
    if vm().spare_stacks.fibers_in_use() == 0 {
        return Ok(());
    }
    let thread = thread::current();
    // The weak list has lost those that have been found dead.
    let fibers = thread.fibers.iter().chain(heap::own_due()).filter_map(Value::downcast::<Fiber>);
    for fiber in fibers.filter(|fiber| fiber.thread.get() == Some(thread)) {
        heap::cancel_finaliser(Value::object(fiber));
        thread.abandoned.push(fiber);
    }
    let mut outcome = Ok(());
    while let Err(panic) = catch_unwind(unwind_abandoned) {
        outcome = outcome.and(Err(panic));
    }
    outcome
}
