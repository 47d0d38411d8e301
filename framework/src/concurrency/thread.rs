//! Threads that share one heap and its compiled code, and take turns under one lock.
//!
//! A thread keeps the lock until it [blocks](blocking), or until its next poll after another has waited for the
//! [interval](switch_interval). So all code between two polls is atomic. A VM with one thread never touches the lock.
//!
//! ```
//! use tracewright::{Value, thread};
//!
//! let doubler = thread::spawn(|number| Value::int(2 * number.as_int().unwrap()), Value::int(21)).unwrap();
//! assert_eq!(doubler.join().as_int(), Some(42));
//! ```

use std::any::Any;
use std::cell::Cell;
use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use tracewright_os::{limits, signals};

use super::fiber::{Fiber, end_fibers};
pub use super::fork::fork;
use crate::collections::{Vector, WeakList};
use crate::heap::{self, Gc, Mut, Native, Root, Stack, Storable, Value, turns};
use crate::vm::{Away, Mutator, Shape, mutator, set_standing, standing, vm};
use crate::{Object, new};

/// Address space for a thread's native stack, and the least under a limit on that.
const STACK_BYTES: usize = 64 << 20;
const LEAST_STACK_BYTES: usize = 4 << 20;

/// A thread of this VM.
#[derive(Object)]
pub struct Thread {
    stack: Gc<Stack>,
    handle: Native<Cell<Option<std::thread::Thread>>>,
    system_id: Mut<u64>,
    /// The body's argument, and in the end its result.
    value: Mut<Value>,
    panic: Native<Cell<Option<Box<dyn Any + Send>>>>,
    is_finished: Mut<bool>,
    /// The system's own note of an `unpark` is not enough, as a wait for the lock uses that up.
    is_unparked: Mut<bool>,
    joiners: Gc<Vector<Gc<Thread>>>,
    /// The innermost of its fibers that are running.
    pub(super) fiber: Mut<Option<Gc<Fiber>>>,
    /// Those that it has started.
    pub(super) fibers: Gc<WeakList>,
    /// Those of them that another thread has found dead.
    pub(super) abandoned: Gc<Vector<Gc<Fiber>>>,
}

impl Thread {
    fn on(stack: Gc<Stack>) -> Gc<Thread> {
        let thread = new!(Thread {
            stack,
            handle: Cell::default(),
            system_id: 0,
            value: Value::EMPTY,
            panic: Cell::default(),
            is_finished: false,
            is_unparked: false,
            joiners: Vector::new(),
            fiber: None,
            fibers: WeakList::new(),
            abandoned: Vector::new(),
        });
        stack.thread.set(Value::object(thread));
        super::sharing().threads.push(Value::object(thread));
        thread
    }

    pub(super) fn is_first(&self) -> bool {
        self.stack.to_word() == mutator().first_stack.get()
    }

    /// In a child process, ends a thread that was not copied.
    pub(super) fn forsake(&self) {
        let fibers = std::iter::successors(self.fiber.get(), |fiber| fiber.resumer.get());
        fibers.filter_map(|fiber| fiber.stack()).chain([self.stack]).for_each(|stack| stack.forsake());
        self.is_finished.set(true);
    }

    /// Its `pthread_t`, which another thread may have once this one [is finished](Thread::is_finished).
    pub fn system_id(&self) -> u64 {
        self.system_id.get()
    }

    /// The stack that it is running: its own, or a fiber's.
    pub fn stack(&self) -> Gc<Stack> {
        self.fiber.get().and_then(|fiber| fiber.stack()).unwrap_or(self.stack)
    }

    /// Whether its body has returned.
    pub fn is_finished(&self) -> bool {
        self.is_finished.get()
    }

    /// Ends its [`park`], or else its next one.
    pub fn unpark(&self) {
        self.is_unparked.set(true);
        let handle = self.handle.take();
        handle.iter().for_each(std::thread::Thread::unpark);
        self.handle.set(handle);
    }

    /// Waits for its body to return, and gives the result. No signal ends the wait.
    ///
    /// # Panics
    /// If the body did, or a fiber that its end unwound, or if this is the calling thread.
    pub fn join(&self) -> Value {
        assert!(Gc::of(self) != current(), "a thread cannot join itself");
        self.joiners.push(current());
        while !self.is_finished() {
            park(None);
        }
        self.joiners.clear();
        self.panic.take().map_or(self.value.get(), |panic| resume_unwind(panic))
    }
}

/// The calling thread.
#[inline]
pub fn current() -> Gc<Thread> {
    let stack = Stack::current();
    stack.thread.get().downcast().unwrap_or_else(|| adopt(stack))
}

#[cold]
fn adopt(stack: Gc<Stack>) -> Gc<Thread> {
    let thread = Thread::on(stack);
    thread.handle.set(Some(std::thread::current()));
    thread.system_id.set(tracewright_os::thread::id());
    thread
}

/// Whether the VM has no other thread, not even one that is yet to run.
pub fn is_alone() -> bool {
    // The count leaves out the first thread, which a child process may lack.
    let first = || super::sharing().threads.iter().next().and_then(Value::downcast::<Thread>);
    vm().threads.get()
        == usize::from(vm().is_forked.get() && first().is_some_and(|first| first.is_finished()))
}

/// Starts a thread that calls `body` with `argument`, once it has the lock.
///
/// The VM does not wait for it. If it is still running when the VM's first thread ends, it stops for good where it next
/// needs the lock, and the VM's memory is not freed.
pub fn spawn(body: fn(Value) -> Value, argument: Value) -> io::Result<Gc<Thread>> {
    spawn_with_stack(0, body, argument)
}

/// As [`spawn`], with a native stack of at least this size. The default is 64 MB, or 4 MB under a limit on address space.
pub fn spawn_with_stack(bytes: usize, body: fn(Value) -> Value, argument: Value) -> io::Result<Gc<Thread>> {
    super::share();
    let stack = Stack::with_shape(Shape::of_other_thread(), Value::EMPTY)?.0;
    let thread = Thread::on(stack);
    thread.value.set(argument);
    // Neither may be sent, but the new thread uses them only once it has the lock.
    let root = Box::into_raw(Box::new(Root::new(stack)));
    let words = (std::ptr::from_ref(mutator()).addr(), stack.to_word(), root.addr());
    let serve = move || {
        // SAFETY: the VM is not freed while it counts this thread, and the root keeps the stack alive.
        unsafe {
            let (mutator, stack) = (&*(words.0 as *const Mutator), Gc::<Stack>::from_word(words.1));
            let base = 0_usize;
            let native =
                tracewright_os::thread::stack().start..std::ptr::from_ref(std::hint::black_box(&base)).addr();
            mutator.vm.lock.acquire(&mutator.context.stack_limit);
            set_standing((mutator, None));
            stack.saved.set_native(native);
            turns::take_over(mutator, &stack);
            turns::keep_stressing(mutator);
            run_body(body);
            drop(Box::from_raw(words.2 as *mut Root<Gc<Stack>>));
            // The thread's own variables are dropped without the lock.
            leave(mutator, (std::ptr::null(), Some(Away { mutator: std::ptr::null(), stack: 0 })));
        }
    };
    let usual = if limits::address_space().is_some() { LEAST_STACK_BYTES } else { STACK_BYTES };
    let waiting = vm().lock.waiting();
    match std::thread::Builder::new().stack_size(bytes.max(usual)).spawn(serve) {
        Ok(handle) => {
            vm().threads.update(|count| count + 1);
            thread.system_id.set(handle.as_pthread_t() as _);
            thread.handle.set(Some(handle.thread().clone()));
            turns::await_newcomer(mutator(), waiting);
            Ok(thread)
        }
        Err(error) => {
            stack.end();
            // SAFETY: no thread has been given the box.
            drop(unsafe { Box::from_raw(root) });
            Err(error)
        }
    }
}

#[inline(never)]
fn run_body(body: fn(Value) -> Value) {
    let thread = current();
    let take_argument = || {
        let argument = thread.value.get();
        thread.value.set(Value::EMPTY);
        argument
    };
    match catch_unwind(AssertUnwindSafe(|| body(take_argument()))) {
        Ok(result) => thread.value.set(result),
        Err(panic) => thread.panic.set(Some(panic)),
    }
    finish(thread);
}

fn finish(thread: Gc<Thread>) {
    // Nothing may unwind from here, or the thread would end with the lock held.
    if let Err(panic) = end_fibers() {
        thread.panic.set(thread.panic.take().or(Some(panic)));
    }
    thread.is_finished.set(true);
    thread.joiners.iter().for_each(|joiner| joiner.unpark());
}

/// Ends the thread's stack, and gives up the lock.
///
/// # Safety
/// The thread holds the lock, is counted, and has no frames in the VM. It may stand as `standing` says afterwards.
unsafe fn leave(mutator: &Mutator, standing: (*const Mutator, Option<Away>)) {
    signals::resign();
    Stack::current().end();
    mutator.vm.threads.update(|count| count - 1);
    // The VM may be freed as soon as the lock is.
    let lock = mutator.vm.lock.clone();
    // SAFETY: the caller promises it.
    unsafe { set_standing(standing) };
    lock.release(true);
}

/// Runs `call` within the VM of this mutator, on whichever thread C code has called back on. It gives `None` if that is a
/// new thread and there is no memory for its stack.
///
/// # Safety
/// The VM has not ended, and [`share`](super::share) has been called in it.
#[cfg(feature = "foreign")]
pub(crate) unsafe fn enter<R>(mutator: &'static Mutator, call: &mut dyn FnMut() -> R) -> Option<R> {
    #[inline(never)]
    fn visit<R>(call: &mut dyn FnMut() -> R) -> R {
        let (_root, result) = (Root::new(Stack::current()), call());
        finish(current());
        result
    }

    let before = standing();
    match before {
        (present, _) if std::ptr::eq(present, mutator) => return Some(call()),
        // SAFETY: the thread has given up this VM's lock.
        (_, Some(away)) if std::ptr::eq(away.mutator, mutator) => {
            return Some(unsafe { turns::back_for(away, call) });
        }
        _ => {}
    }
    mutator.vm.lock.acquire(&mutator.context.stack_limit);
    // SAFETY: the thread holds the lock until it stands as it did. Allocation never collects, so the stack of another
    // may stay mounted until this one has its own.
    unsafe {
        set_standing((mutator, None));
        let Ok((stack, _)) = Stack::with_shape(Shape::of_other_thread(), Value::EMPTY) else {
            set_standing(before);
            mutator.vm.lock.release(true);
            return None;
        };
        mutator.vm.threads.update(|count| count + 1);
        let base = std::ptr::from_ref(std::hint::black_box(&before)).addr();
        stack.saved.set_native(tracewright_os::thread::stack().start..base);
        turns::take_over(mutator, &stack);
        turns::keep_stressing(mutator);
        let result = visit(call);
        leave(mutator, before);
        Some(result)
    }
}

/// Runs `call` without the lock, so that other threads run meanwhile. Use it for whatever may wait or take long.
///
/// No guest value is `Send`, so none can enter the closure. It may borrow the bytes of a [`Str`](crate::Str), which stay
/// in place. To use the VM from within, call [`with_lock`]; anything else that needs the VM panics.
///
/// To its caller it is as if guest code had run: it is a [safepoint](crate::heap), and in traced code it needs an
/// `#[opaque]` function with no `writes`.
///
/// ```compile_fail,E0277
/// let name = tracewright::intern("name");
/// tracewright::thread::blocking(move || name.len());
/// ```
#[inline]
pub fn blocking<R>(call: impl FnOnce() -> R + Send) -> R {
    heap::safepoint();
    turns::away(call)
}

/// Within [`blocking`], takes the lock back for the length of `call`. Elsewhere it only makes the call.
///
/// If it spawns the VM's first other thread, that cannot run during the rest of the blocking call.
///
/// No guest value can leave it, even through a variable that it has captured:
///
/// ```compile_fail,E0277
/// use tracewright::thread::{blocking, with_lock};
///
/// blocking(|| {
///     let mut name = None;
///     with_lock(|| name = Some(tracewright::intern("name")));
/// });
/// ```
pub fn with_lock<R: Send>(call: impl FnOnce() -> R + Send) -> R {
    match standing() {
        // SAFETY: only a blocking call leaves a thread so.
        (present, Some(away)) if present.is_null() && !away.mutator.is_null() => unsafe {
            turns::back_for(away, call)
        },
        _ => call(),
    }
}

/// Waits without the lock until this thread is [unparked](Thread::unpark) or interrupted, or the time is up. It may also
/// end for no reason, so call it in a loop that tests for what is awaited.
///
/// It is for building a language's own locks and channels: their state needs no other guard than the VM's lock.
pub fn park(timeout: Option<Duration>) {
    let thread = current();
    if !thread.is_unparked.get() {
        blocking(|| timeout.map_or_else(std::thread::park, std::thread::park_timeout));
    }
    thread.is_unparked.set(false);
}

/// Lets the threads that are waiting for the lock run first. It is as [`blocking`] to its caller.
pub fn yield_now() {
    mutator().runs.update(|count| count + 1);
    turns::hand_over();
    turns::keep_stressing(mutator());
}

/// Keeps the lock from now on, even while blocking, so that no other thread runs again. It is for a program's exit.
pub fn stop_others() {
    vm().is_shared.set(false);
    mutator().thread_stress.set(0);
    vm().lock.close();
}

/// How long a thread waits for the lock before its holder is made to hand it over. It starts at 5 ms. Threads get the lock
/// in the order in which they came, so one may wait that long for each that is ahead of it.
pub fn switch_interval() -> Duration {
    vm().lock.interval()
}

/// Sets the [`switch_interval`].
pub fn set_switch_interval(interval: Duration) {
    vm().lock.set_interval(interval);
}
