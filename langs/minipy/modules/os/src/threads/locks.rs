//! The types `_thread.lock` and `_thread.RLock`. Taking one that is free and releasing it are a few instructions of a trace.

use std::time::Duration;

use minipy_core::objects::class::full_name;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Opened, Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, value_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{NONE, Tuple, boolean, pair, present};
use minipy_core::threads::lock::Lock;
use minipy_core::threads::{are_stopped, current_thread};
use minipy_core::{constructor, method};
use tracewright::{Args, Gc, Mut, Object, Value, new, traced};

use crate::arguments::{NANOSECONDS, timeout_in, unsigned};
use crate::catalogue;

/// Reads the arguments of `acquire`, either of which may be absent.
fn time_to_wait(blocking: Value, timeout: Value) -> PyResult<Option<Duration>> {
    let blocks = present(blocking).map_or(Ok(true), truth)?;
    let time = present(timeout).map(|timeout| timeout_in(timeout, NANOSECONDS)).transpose()?;
    match time.filter(|&time| time != -NANOSECONDS) {
        None => Ok((!blocks).then_some(Duration::ZERO)),
        Some(_) if !blocks => Err(value_error("can't specify a timeout for a non-blocking call")),
        Some(..0) => Err(value_error("timeout value must be a non-negative number")),
        Some(time) => Ok(Some(Duration::from_nanos(time as u64))),
    }
}

/// Whether the arguments of `acquire` are sure to be valid.
#[traced]
#[inline(always)]
fn are_plain(blocking: Value, timeout: Value) -> bool {
    (blocking.is_empty() || blocking == boolean(true) || blocking == boolean(false))
        && (timeout.is_empty() || timeout == Value::int(-1))
}

fn describe(this: Value, is_held: bool, details: &str) -> String {
    let (state, address) = (if is_held { "locked" } else { "unlocked" }, id_of(this).as_int().unwrap_or(0));
    format!("<{state} {} object {details}at {address:#x}>", full_name(class_of(this)))
}

#[derive(Object)]
#[object(family = catalogue::LOCK)]
pub(super) struct Plain {
    lock: Gc<Lock>,
}

#[traced]
pub(super) fn new_lock() -> Gc<Plain> {
    new!(Plain { lock: Lock::new() })
}

fn acquire(this: Gc<Plain>, blocking: Value, timeout: Value) -> PyResult<bool> {
    this.lock.acquire(time_to_wait(blocking, timeout)?)
}

#[traced]
fn acquire_quickly(this: Gc<Plain>, blocking: Value, timeout: Value) -> Value {
    if are_plain(blocking, timeout) && this.lock.try_acquire() { boolean(true) } else { Value::EMPTY }
}

#[traced]
fn release(this: Gc<Plain>) -> PyResult<()> {
    if !this.lock.is_held() {
        return Err(new_error(Exc::RuntimeError, "release unlocked lock"));
    }
    this.lock.release();
    Ok(())
}

#[traced]
fn is_locked(this: Gc<Plain>) -> bool {
    this.lock.is_held()
}

/// Declares `__exit__`, whose arguments make no difference.
macro_rules! exit {
    ($name:ident, $release:ident) => {
        #[traced]
        fn $name(args: Args, _names: Option<Tuple>) -> PyResult<Opened> {
            $release(from_argument(if args.is_empty() { NONE } else { args.get(0) })?)?;
            Ok(Opened::Done(NONE))
        }
    };
}
exit!(leave, release);
exit!(leave_recursive, release_recursive);

pub(crate) const LOCK: TypeDef = TypeDef::new(
    "lock",
    &[
        constructor!("lock()", traced new_lock()),
        method!("acquire(blocking=, timeout=)", acquire, traced acquire_quickly(this, blocking, timeout))
            .role(Role::Collects),
        method!("acquire_lock(blocking=, timeout=)", acquire).role(Role::Collects),
        method!("__enter__(blocking=, timeout=)", acquire, traced acquire_quickly(this, blocking, timeout))
            .role(Role::Collects),
        method!("release()", traced release(this)),
        method!("release_lock()", release),
        method!("__exit__(*details)", open leave),
        method!("locked()", traced is_locked(this)),
        method!("locked_lock()", is_locked),
        method!("_at_fork_reinit()", |this: Gc<Plain>| this.lock.release()),
        method!("__repr__()", |this: Gc<Plain>| describe(Value::object(this), is_locked(this), "")),
    ],
)
.module("_thread");

#[derive(Object)]
#[object(family = catalogue::RECURSIVE_LOCK)]
struct Recursive {
    lock: Gc<Lock>,
    /// The `ident` of the thread that holds it, or zero.
    owner: Mut<i64>,
    count: Mut<i64>,
}

type R = Gc<Recursive>;

#[traced]
fn is_owned(this: R) -> bool {
    this.owner.get() == current_thread().ident
}

#[traced]
fn enter(this: R) {
    this.owner.set(current_thread().ident);
    this.count.set(this.count.get().wrapping_add(1));
}

fn acquire_recursive(this: R, blocking: Value, timeout: Value) -> PyResult<bool> {
    let timeout = time_to_wait(blocking, timeout)?;
    Ok((is_owned(this) || this.lock.acquire(timeout)?).then(|| enter(this)).is_some())
}

#[traced]
fn acquire_recursive_quickly(this: R, blocking: Value, timeout: Value) -> Value {
    if !are_plain(blocking, timeout) || !is_owned(this) && !this.lock.try_acquire() {
        return Value::EMPTY;
    }
    enter(this);
    boolean(true)
}

#[traced]
fn release_recursive(this: R) -> PyResult<()> {
    if !is_owned(this) {
        return Err(new_error(Exc::RuntimeError, "cannot release un-acquired lock"));
    }
    this.count.set(this.count.get().wrapping_sub(1));
    if this.count.get() == 0 {
        free(this);
    }
    Ok(())
}

#[traced]
fn free(this: R) {
    this.count.set(0);
    this.owner.set(0);
    this.lock.release();
}

fn release_and_save(this: R) -> PyResult {
    let saved = pair(Value::int(this.count.get()), Value::int(this.owner.get()));
    release_recursive(this)?;
    if is_owned(this) {
        free(this);
    }
    Ok(saved)
}

/// A condition must end its wait with the lock, so the exception of a signal's handler is kept until then.
fn restore(this: R, saved: Value) -> PyResult<()> {
    let Some(&[count, owner]) = plain(saved).downcast().as_ref().map(|saved: &Tuple| saved.as_slice()) else {
        return Err(new_error(Exc::TypeError, "_acquire_restore() argument must be a tuple of two items"));
    };
    let (count, owner, mut outcome) = (unsigned(count)?, unsigned(owner)?, Ok(()));
    while let Err(error) = this.lock.acquire(None) {
        if are_stopped() {
            return Err(error);
        }
        outcome = Err(error);
    }
    this.count.set(count);
    this.owner.set(owner);
    outcome
}

pub(crate) const RECURSIVE_LOCK: TypeDef = TypeDef::new(
    "RLock",
    &[
        constructor!("RLock(*args, **kwargs)", |_: Args, _: Keywords| {
            new!(Recursive { lock: Lock::new(), owner: 0, count: 0 })
        }),
        method!(
            "acquire(blocking=, timeout=)",
            acquire_recursive,
            traced acquire_recursive_quickly(this, blocking, timeout)
        )
        .role(Role::Collects),
        method!(
            "__enter__(blocking=, timeout=)",
            acquire_recursive,
            traced acquire_recursive_quickly(this, blocking, timeout)
        )
        .role(Role::Collects),
        method!("release()", traced release_recursive(this)),
        method!("__exit__(*details)", open leave_recursive),
        method!("locked()", |this: R| this.lock.is_held()),
        method!("_is_owned()", traced is_owned(this)),
        method!("_recursion_count()", |this: R| if is_owned(this) { this.count.get() } else { 0 }),
        method!("_release_save()", release_and_save),
        method!("_acquire_restore(state, /)", restore).role(Role::Collects),
        method!("_at_fork_reinit()", free),
        method!("__repr__()", |this: Value| {
            let state: R = from_argument(this)?;
            let details = format!("owner={} count={} ", state.owner.get(), state.count.get());
            Ok(describe(this, state.lock.is_held(), &details))
        }),
    ],
)
.module("_thread")
.subclassable();
