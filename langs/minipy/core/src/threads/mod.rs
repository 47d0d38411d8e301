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

use std::io;
use std::time::{Duration, Instant};

pub use tracewright::thread::is_alone;
use tracewright::{Frozen, Gc, Mut, Object, Value, WeakList, new, thread, traced};

use self::claims::Claim;
use self::strand::Strand;
use crate::containers::dict::Dict;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, Tuple};
use crate::tracing::hooks::Hooks;

/// How long a fork or the end of a program waits for other threads to finish a write, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(1);
const NAP: Duration = Duration::from_micros(200);

/// What belongs to one thread, and not to the whole VM.
#[derive(Object)]
pub struct Thread {
    system: Gc<thread::Thread>,
    /// What `get_ident` gives. A later thread may have the same.
    pub ident: i64,
    /// The kernel's number for it.
    pub native_id: Mut<i32>,
    /// It counts the VM's threads from one.
    pub serial: i64,
    /// What the built-in modules that are written in Python keep for it.
    pub notes: Gc<Dict>,
    /// `firstiter` and `finalizer`, each of which may be None.
    pub async_generator_hooks: Mut<Tuple>,
    pub hooks: Gc<Hooks>,
    /// The claim that it is waiting for.
    awaited: Mut<Option<Gc<Claim>>>,
}

/// What a VM knows of all its threads.
#[derive(Object)]
pub(crate) struct Threads {
    all: Gc<WeakList>,
    latest_serial: Mut<i64>,
    main_serial: Mut<i64>,
    /// By the identity of what is claimed.
    claims: Gc<Dict>,
    /// How many are within [`writing`].
    writers: Mut<usize>,
    /// The only thread that may start a write, as it is about to end the program or to fork.
    sole_writer: Mut<Option<Gc<Thread>>>,
    are_stopped: Mut<bool>,
}

impl Threads {
    pub fn new() -> Gc<Threads> {
        new!(Threads {
            all: WeakList::new(),
            latest_serial: 0,
            main_serial: 1,
            claims: Dict::new(),
            writers: 0,
            sole_writer: None,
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
            hooks: Hooks::new(),
            awaited: None,
        });
        self.all.push(Value::object(thread));
        thread
    }
}

impl Thread {
    pub fn is_main(&self) -> bool {
        self.serial == vm().threads.main_serial.get()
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

/// Does an operation on a stream that a fork or the end of the program should not break off.
pub fn writing<T>(operation: impl FnOnce() -> T) -> T {
    let threads = vm().threads;
    while threads.sole_writer.get().is_some_and(|sole| sole != current_thread()) && !claims::holds_any() {
        thread::park(Some(NAP));
    }
    threads.writers.set(threads.writers.get() + 1);
    let outcome = operation();
    threads.writers.set(threads.writers.get().saturating_sub(1));
    outcome
}

/// Lets other threads run until none is in the middle of a write.
fn await_writers() {
    let (threads, start) = (vm().threads, Instant::now());
    while threads.writers.get() > 0 && !is_alone() && start.elapsed() < PATIENCE {
        threads.sole_writer.set(Some(current_thread()));
        thread::park(Some(NAP));
    }
    threads.sole_writer.set(None);
}

/// Copies the process, and gives the child's id in the parent. In the child, this thread is the main one.
pub fn fork() -> io::Result<Option<u32>> {
    await_writers();
    let child = thread::fork()?;
    if child.is_none() {
        let (threads, own) = (vm().threads, current_thread());
        own.native_id.set(rustix::thread::gettid().as_raw_pid());
        threads.main_serial.set(own.serial);
        threads.writers.set(0);
        claims::keep_only_own();
    }
    Ok(child)
}

/// Stops the threads that are left at the end of the program.
pub fn stop_daemons() {
    await_writers();
    thread::stop_others();
    vm().threads.are_stopped.set(true);
}

/// Whether [`stop_daemons`] has been called. No other thread will then release what it holds.
pub fn are_stopped() -> bool {
    vm().threads.are_stopped.get()
}
