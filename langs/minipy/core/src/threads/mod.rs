//! Python's threads, which take turns under the framework's lock.
//!
//! | Term | Meaning |
//! |---|---|
//! | thread | A thread of the system that has run Python. C code may have started it |
//! | strand | One stack of calls: a thread's own, or a greenlet's |
//! | claim | A thread's sole use of something, such as a stream, during which other threads run |
//!
//! Native code is atomic unless it blocks or calls Python. So is the Python of the built-in modules.

pub mod claims;
pub mod lock;
pub mod strand;

use std::time::{Duration, Instant};

use tracewright::{Frozen, Gc, Mut, Object, Value, WeakList, new, thread, traced};

use self::claims::Claim;
use self::strand::Strand;
use crate::containers::dict::Dict;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple};

/// How long the end of a program waits for daemon threads to finish a write, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(1);
const NAP: Duration = Duration::from_micros(200);
const MAIN: i64 = 1;

/// What belongs to one thread, and not to the whole VM.
#[derive(Object)]
pub struct Thread {
    system: Gc<thread::Thread>,
    /// What `get_ident` gives. A later thread may have the same.
    pub ident: i64,
    /// The kernel's number for it.
    pub native_id: i32,
    /// It counts the VM's threads from one.
    pub serial: i64,
    /// What the built-in modules that are written in Python keep for it.
    pub notes: Gc<Dict>,
    /// `firstiter` and `finalizer`, each of which may be None.
    pub async_generator_hooks: Mut<Tuple>,
    /// The claim that it is waiting for.
    awaited: Mut<Option<Gc<Claim>>>,
}

/// What a VM knows of all its threads.
#[derive(Object)]
pub(crate) struct Threads {
    all: Gc<WeakList>,
    latest_serial: Mut<i64>,
    /// By the identity of what is claimed.
    claims: Gc<Dict>,
    /// How many are within [`writing`].
    writers: Mut<usize>,
    /// The program is ending, so only the main thread may start a write.
    is_ending: Mut<bool>,
    are_stopped: Mut<bool>,
}

impl Threads {
    pub fn new() -> Gc<Threads> {
        new!(Threads {
            all: WeakList::new(),
            latest_serial: 0,
            claims: Dict::new(),
            writers: 0,
            is_ending: false,
            are_stopped: false,
        })
    }

    /// Makes the record of the calling thread.
    pub fn enrol(&self) -> Gc<Thread> {
        self.latest_serial.set(self.latest_serial.get() + 1);
        let system = thread::current();
        let thread = new!(Thread {
            system,
            ident: system.system_id() as i64,
            native_id: rustix::thread::gettid().as_raw_pid(),
            serial: self.latest_serial.get(),
            notes: Dict::new(),
            async_generator_hooks: Frozen::from_slice(&[NONE, NONE]),
            awaited: None,
        });
        self.all.push(Value::object(thread));
        thread
    }
}

impl Thread {
    pub fn is_main(&self) -> bool {
        self.serial == MAIN
    }

    /// The strand that it is running, or was when it lost the lock.
    pub fn strand(&self) -> Option<Gc<Strand>> {
        self.system.stack().state().downcast()
    }
}

#[traced]
#[inline(always)]
pub fn current_thread() -> Gc<Thread> {
    vm().strand.get().thread
}

/// Those that have not ended, oldest first.
pub fn live_threads() -> impl Iterator<Item = Gc<Thread>> {
    vm().threads.all.iter().filter_map(Value::downcast::<Thread>).filter(|it| !it.system.is_finished())
}

pub fn thread_with_ident(ident: i64) -> Option<Gc<Thread>> {
    live_threads().find(|thread| thread.ident == ident)
}

pub(crate) fn is_alone() -> bool {
    vm().threads.latest_serial.get() == MAIN || live_threads().nth(1).is_none()
}

/// Does an operation on a stream that the end of the program should not break off.
pub fn writing<T>(operation: impl FnOnce() -> T) -> T {
    let threads = vm().threads;
    while threads.is_ending.get() && !current_thread().is_main() && !claims::holds_any() {
        thread::park(None);
    }
    threads.writers.set(threads.writers.get() + 1);
    let outcome = operation();
    threads.writers.set(threads.writers.get() - 1);
    outcome
}

/// Stops the threads that are left at the end of the program, between two writes if it can.
pub fn stop_daemons() {
    let (threads, start) = (vm().threads, Instant::now());
    threads.is_ending.set(true);
    while threads.writers.get() > 0 && !is_alone() && start.elapsed() < PATIENCE {
        thread::blocking(|| std::thread::sleep(NAP));
    }
    thread::stop_others();
    threads.are_stopped.set(true);
}

/// Whether [`stop_daemons`] has been called. No other thread will then release what it holds.
pub fn are_stopped() -> bool {
    vm().threads.are_stopped.get()
}
