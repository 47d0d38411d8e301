//! The modules `_multiprocessing` and `_posixshmem`: the semaphores and the memory that processes share.

use std::sync::Arc;
use std::time::Duration;

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Instance;
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::resources::{Subject, kind};
use minipy_core::runtime::values::{NONE, present};
use minipy_core::threads::current_thread;
use minipy_core::{constant, constructor, function, getter, method, static_method};
use minipy_sys::sharing::{self, Semaphore};
use tracewright::{Args, Gc, Mut, Native, Object, Str, Value, new};

use crate::arguments::{NANOSECONDS, c_int, given, time_in};
use crate::catalogue;
use crate::path::{Path, c_string};
use crate::system::{checked, persisting, waiting};
use crate::tables::looking;

/// The kinds of `SemLock`.
const RECURSIVE: i32 = 0;
const COUNTING: i32 = 1;

pub(crate) const MULTIPROCESSING: ModuleDef = ModuleDef {
    name: "_multiprocessing",
    members: &[
        constant!("SemLock", || class_on_demand(catalogue::SEM_LOCK)),
        constant!("flags", Dict::new),
        function!("_hold(connection, descriptor, /)", |owner: Value, number: Value| {
            connection(owner, number).map_or(Ok(()), |subject| subject.hold(kind::CHANNEL, true))
        }),
        function!("_let_go(connection, descriptor, /)", |owner: Value, number: Value| {
            connection(owner, number).into_iter().for_each(Subject::let_go)
        }),
        function!("sem_unlink(name, /)", |name: Gc<Str>| checked(Semaphore::unlink(&c_string(
            name.as_bytes()
        )?))),
    ],
};

pub(crate) const SHARED_MEMORY: ModuleDef = ModuleDef {
    name: "_posixshmem",
    members: &[
        looking!("shm_open(path, flags, mode=)", |name: Gc<Str>, flags: Value, mode: Option<Value>| {
            let (flags, mode) = (c_int(flags)?, mode.map_or(Ok(0o777), c_int)?);
            let path = Path::of(Value::object(name), "shm_open")?;
            path.call(|place| sharing::open_memory(&place.name, flags, mode as _)).map(i64::from)
        }),
        function!("shm_unlink(path, /)", |name: Gc<Str>| {
            let path = Path::of(Value::object(name), "shm_unlink")?;
            path.call(|place| sharing::unlink_memory(&place.name))
        }),
    ],
};

/// A `Connection` is listed as a socket is, so that one that is dropped is closed before anything waits for that.
fn connection(owner: Value, descriptor: Value) -> Option<Subject> {
    let number = descriptor.as_int().filter(|_| owner.is::<Instance>())?;
    Some(Subject { owner, ..Subject::socket(number) })
}

#[derive(Object)]
#[object(family = catalogue::SEM_LOCK)]
struct SemLock {
    /// A thread that waits has a share of it.
    semaphore: Native<Arc<Semaphore>>,
    kind: i32,
    max_value: i32,
    /// None once it has been unlinked.
    name: Value,
    /// How many times this process has taken it, less how many times it has released it.
    count: Mut<i64>,
    /// The `ident` of the thread that took it last.
    last_owner: Mut<i64>,
}

type L = Gc<SemLock>;

fn kind_in(value: Value) -> PyResult<i32> {
    match c_int(value)? {
        kind @ (RECURSIVE | COUNTING) => Ok(kind),
        _ => Err(value_error("unrecognized kind")),
    }
}

fn wrap(semaphore: Semaphore, kind: i32, max_value: i32, name: Value) -> L {
    new!(SemLock { semaphore: Arc::new(semaphore), kind, max_value, name, count: 0, last_owner: 0 })
}

fn create(kind: Value, value: Value, max_value: Value, name: Gc<Str>, unlinks: bool) -> PyResult<L> {
    let (kind, value, max_value) = (kind_in(kind)?, c_int(value)?, c_int(max_value)?);
    let path = c_string(name.as_bytes())?;
    // The system refuses what a negative value becomes.
    let semaphore = persisting(|| Semaphore::create(&path, value as _))?;
    if unlinks {
        checked(Semaphore::unlink(&path))?;
    }
    Ok(wrap(semaphore, kind, max_value, if unlinks { NONE } else { Value::object(name) }))
}

/// The handle is an address in some other process, so only the name can be trusted.
fn rebuild(_handle: Value, kind: Value, max_value: Value, name: Value) -> PyResult<L> {
    let (kind, max_value) = (kind_in(kind)?, c_int(max_value)?);
    let name = given(name).ok_or_else(|| value_error("a semaphore that has no name cannot be rebuilt"))?;
    let path = c_string(from_argument::<Gc<Str>>(name)?.as_bytes())?;
    Ok(wrap(persisting(|| Semaphore::open(&path))?, kind, max_value, name))
}

fn is_mine(this: L) -> bool {
    this.count.get() > 0 && this.last_owner.get() == current_thread().ident
}

fn value_of(this: L) -> PyResult<i64> {
    checked(this.semaphore.lend().value()).map(i64::from)
}

fn acquire(this: L, blocks: Value, timeout: Value) -> PyResult<bool> {
    let blocks = present(blocks).map_or(Ok(true), truth)?;
    let timeout = given(timeout).map(|timeout| time_in(timeout, NANOSECONDS, f64::ceil)).transpose()?;
    let timeout = timeout.map(|time| Duration::from_nanos(time.clamp(0, u64::MAX.into()) as u64));
    let is_taken =
        this.kind == RECURSIVE && is_mine(this) || checked(this.semaphore.lend().take(Some(Duration::ZERO)))?;
    if !is_taken {
        let semaphore = this.semaphore.lend().clone();
        let timeout = if blocks { timeout } else { Some(Duration::ZERO) };
        if waiting(timeout, |time| Ok(semaphore.take(time)?.then_some(())))?.is_none() {
            return Ok(false);
        }
    }
    this.count.set(this.count.get() + 1);
    this.last_owner.set(current_thread().ident);
    Ok(true)
}

fn release(this: L) -> PyResult<()> {
    if this.kind == RECURSIVE && !is_mine(this) {
        return Err(new_error(Exc::AssertionError, "attempt to release recursive lock not owned by thread"));
    } else if this.kind == COUNTING && value_of(this)? >= this.max_value.into() {
        return Err(value_error("semaphore or lock released too many times"));
    }
    if this.kind == COUNTING || this.count.get() == 1 {
        checked(this.semaphore.lend().post())?;
    }
    this.count.set(this.count.get() - 1);
    Ok(())
}

pub(crate) const SEM_LOCK: TypeDef = TypeDef::new(
    "SemLock",
    &[
        constructor!("SemLock(kind, value, maxvalue, name, unlink)", create).role(Role::Collects),
        static_method!("_rebuild(handle, kind, maxvalue, name, /)", rebuild).role(Role::Collects),
        constant!("SEM_VALUE_MAX", || i64::from(i32::MAX)),
        method!("acquire(block=, timeout=)", acquire).role(Role::Collects),
        method!("release()", release),
        method!("__enter__()", |this: L| acquire(this, Value::EMPTY, NONE)).role(Role::Collects),
        method!("__exit__(*details)", |this: L, _: Args| release(this)),
        method!("_count()", |this: L| this.count.get()),
        method!("_is_mine()", is_mine),
        method!("_get_value()", value_of),
        method!("_is_zero()", |this: L| Ok(value_of(this)? == 0)),
        method!("_after_fork()", |this: L| this.count.set(0)),
        getter!("handle", |this: L| this.semaphore.lend().address()),
        getter!("kind", |this: L| i64::from(this.kind)),
        getter!("maxvalue", |this: L| i64::from(this.max_value)),
        getter!("name", |this: L| this.name),
    ],
)
.module("_multiprocessing")
.subclassable();
