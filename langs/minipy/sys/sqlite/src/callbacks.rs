//! What SQLite calls in the middle of its work.

use std::cmp::Ordering;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::rc::Rc;
use std::sync::Once;
use std::time::{Duration, Instant};

use libsqlite3_sys as ffi;
use tracewright::thread::with_lock;

use crate::database::{CURRENT, Carried, Database, Result, Shared};
use crate::value::{Datum, bytes, read, string};

/// How many of SQLite's instructions go by between looks at the clock, and how long between questions to the host.
const STRIDE: c_int = 20_000;
const INTERVAL: Duration = Duration::from_millis(50);

/// What a database calls back, always with the VM's lock. Functions and collations are known by numbers of its choosing.
pub trait Host {
    /// Runs a function, or one stage of an aggregate.
    fn call(&self, call: Call, arguments: Arguments);
    /// Orders two texts.
    fn compare(&self, collation: usize, a: &[u8], b: &[u8]) -> Ordering;
    /// Gives SQLite's code for whether an action is allowed.
    fn authorize(&self, action: i32, details: [Option<&[u8]>; 4]) -> i32;
    /// Is told of a statement that starts. Its parameters are filled in unless that would make it too long.
    fn trace(&self, sql: &[u8], is_expanded: bool);
    /// Tells whether to stop, for [`Hook::Progress`].
    fn progress(&self) -> bool;
    /// Tells whether to stop. Without that hook, it is asked now and then during a long statement.
    fn is_interrupted(&self) -> bool;
    /// Tells whether to sleep for so long, which is for another connection's lock.
    fn may_pause(&self, time: Duration) -> bool;
}

/// The methods of [`Host`] that are called only on request.
#[derive(Clone, Copy)]
pub enum Hook {
    /// [`Host::authorize`].
    Authorizer,
    /// [`Host::trace`].
    Trace,
    /// [`Host::progress`], after every so many instructions.
    Progress(i32),
}

/// The kinds of function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    /// Of one row.
    Scalar,
    /// Of a group of rows.
    Aggregate,
    /// An aggregate from which rows can be taken out again.
    Window,
}

/// What a function is to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Give a scalar function's result.
    Whole,
    /// Take a row in.
    Step,
    /// Take a row out.
    Inverse,
    /// Give the result so far.
    Value,
    /// Give the result, and forget the group.
    Final,
}

/// One call of a function.
pub struct Call<'a> {
    /// The host's number for it.
    pub function: usize,
    /// What it is to do.
    pub stage: Stage,
    /// The host's own note on an aggregate's group, which starts as zero.
    pub group: &'a mut u64,
    /// Where its result goes.
    pub reply: Reply<'a>,
}

/// A function's arguments. One is missing if memory runs out.
pub struct Arguments<'a>(std::slice::Iter<'a, *mut ffi::sqlite3_value>);

impl<'a> Iterator for Arguments<'a> {
    type Item = Option<Datum<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Option<Datum<'a>>> {
        // SAFETY: an argument lasts as long as the call, and is read once.
        self.0.next().map(|&value| unsafe { read(value, false) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Arguments<'_> {}

/// Takes a function's result, which is otherwise `NULL`.
pub struct Reply<'a>(&'a *mut ffi::sqlite3_context);

impl Reply<'_> {
    /// Gives a value.
    pub fn give(&mut self, value: Datum) {
        let (raw, copy) = (*self.0, ffi::SQLITE_TRANSIENT());
        // SAFETY: the call is under way, and SQLite copies the bytes.
        unsafe {
            match value {
                Datum::Null => ffi::sqlite3_result_null(raw),
                Datum::Integer(number) => ffi::sqlite3_result_int64(raw, number),
                Datum::Real(number) => ffi::sqlite3_result_double(raw, number),
                Datum::Text(text) => ffi::sqlite3_result_text64(
                    raw,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    copy,
                    ffi::SQLITE_UTF8 as u8,
                ),
                Datum::Blob(data) => {
                    ffi::sqlite3_result_blob64(raw, data.as_ptr().cast(), data.len() as u64, copy)
                }
            }
        }
    }

    /// Makes the statement fail with this message.
    pub fn fail(&mut self, message: &str) {
        // SAFETY: as for `give`.
        unsafe { ffi::sqlite3_result_error(*self.0, message.as_ptr().cast(), message.len() as c_int) }
    }

    /// Makes it fail for want of memory.
    pub fn fail_for_memory(&mut self) {
        // SAFETY: the call is under way.
        unsafe { ffi::sqlite3_result_error_nomem(*self.0) }
    }

    /// Makes it fail because a value is too large.
    pub fn fail_for_size(&mut self) {
        // SAFETY: the call is under way.
        unsafe { ffi::sqlite3_result_error_toobig(*self.0) }
    }
}

/// What SQLite keeps for a function or a collation.
struct Registration {
    shared: *const Shared,
    number: usize,
}

/// Calls the host, unless it is mute. If `bars`, it can run no statement meanwhile.
///
/// # Safety
/// `shared` is that of a database within which this thread is.
unsafe fn visit<R>(shared: *const Shared, bars: bool, ask: impl FnOnce(&dyn Host) -> R) -> Option<R> {
    // SAFETY: the caller promises it.
    if unsafe { (*shared).is_mute.get() } {
        return None;
    }
    let carried = Carried((shared, ask));
    let answer = with_lock(move || {
        let (shared, ask) = carried.open();
        // SAFETY: the caller promises it.
        let shared = unsafe { &*shared };
        CURRENT.set(ptr::null());
        shared.bars.update(|count| count + usize::from(bars));
        let answer = ask(&*shared.host);
        shared.bars.update(|count| count - usize::from(bars));
        CURRENT.set(shared);
        Carried(answer)
    });
    Some(answer.open())
}

/// # Safety
/// The arguments are those that SQLite gave to a function that was registered here.
unsafe fn call(
    raw: *mut ffi::sqlite3_context,
    stage: Stage,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: the caller promises it. SQLite zeroes a group's memory, and aligns it for any type.
    unsafe {
        let Registration { shared, number } = *ffi::sqlite3_user_data(raw).cast();
        let mut none = 0;
        let group = match stage {
            Stage::Whole => &mut none,
            _ => {
                match ffi::sqlite3_aggregate_context(raw, size_of::<u64>() as c_int).cast::<u64>().as_mut() {
                    Some(group) => group,
                    None => return ffi::sqlite3_result_error_nomem(raw),
                }
            }
        };
        let values = if count > 0 { std::slice::from_raw_parts(values, count as usize) } else { &[] };
        let call = Call { function: number, stage, group, reply: Reply(&raw) };
        visit(shared, false, |host| host.call(call, Arguments(values.iter())));
    }
}

macro_rules! entry_points {
    (with arguments: $($name:ident => $stage:ident),*; without: $($bare:ident => $bare_stage:ident),*) => {
        $(unsafe extern "C" fn $name(raw: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
            // SAFETY: only SQLite calls this.
            unsafe { call(raw, Stage::$stage, count, values) }
        })*
        $(unsafe extern "C" fn $bare(raw: *mut ffi::sqlite3_context) {
            // SAFETY: only SQLite calls this.
            unsafe { call(raw, Stage::$bare_stage, 0, ptr::null_mut()) }
        })*
    };
}

entry_points!(with arguments: whole => Whole, step => Step, inverse => Inverse; without: value => Value, last => Final);

unsafe extern "C" fn forget(registration: *mut c_void) {
    // SAFETY: SQLite gives each registration back once.
    drop(unsafe { Box::from_raw(registration.cast::<Registration>()) });
}

unsafe extern "C" fn compare(
    data: *mut c_void,
    m: c_int,
    a: *const c_void,
    n: c_int,
    b: *const c_void,
) -> c_int {
    // SAFETY: SQLite passes the registration, and two texts with their lengths.
    unsafe {
        let Registration { shared, number } = *data.cast();
        let (a, b) = (bytes(a.cast(), m as usize), bytes(b.cast(), n as usize));
        visit(shared, true, |host| host.compare(number, a, b) as c_int).unwrap_or(0)
    }
}

type Text = *const c_char;

unsafe extern "C" fn authorize(
    shared: *mut c_void,
    action: c_int,
    a: Text,
    b: Text,
    c: Text,
    d: Text,
) -> c_int {
    // SAFETY: SQLite passes what it was given, and C strings or null.
    unsafe {
        let details = [a, b, c, d].map(|text| string(text));
        visit(shared.cast(), true, |host| host.authorize(action, details)).unwrap_or(ffi::SQLITE_DENY)
    }
}

unsafe extern "C" fn trace(
    _: c_uint,
    shared: *mut c_void,
    statement: *mut c_void,
    sql: *mut c_void,
) -> c_int {
    // SAFETY: for the one event that is asked for, SQLite passes the statement and its text. The expansion is ours to free.
    unsafe {
        let expanded = ffi::sqlite3_expanded_sql(statement.cast());
        let text = string(expanded).or_else(|| string(sql.cast())).unwrap_or_default();
        visit(shared.cast(), false, |host| host.trace(text, !expanded.is_null()));
        ffi::sqlite3_free(expanded.cast());
    }
    0
}

unsafe extern "C" fn progress(shared: *mut c_void) -> c_int {
    // SAFETY: SQLite passes what it was given.
    unsafe { visit(shared.cast(), true, |host| host.progress()) }.unwrap_or(false).into()
}

/// Taking the VM's lock may mean waiting for other threads, so it is seldom done.
unsafe extern "C" fn tick(shared: *mut c_void) -> c_int {
    let (shared, now) = (shared.cast::<Shared>(), Instant::now());
    // SAFETY: SQLite passes what it was given, and only the thread within the database touches this field.
    unsafe {
        let asked = (*shared).asked.get().unwrap_or(now);
        let is_due = now - asked >= INTERVAL;
        (*shared).asked.set(Some(if is_due { now } else { asked }));
        (is_due && visit(shared, true, |host| host.is_interrupted()) == Some(true)).into()
    }
}

/// SQLite counts the time that it asks for. So a wait whose pauses are skipped runs out at once.
unsafe extern "C" fn pause(_: *mut ffi::sqlite3_vfs, microseconds: c_int) -> c_int {
    let (shared, time) = (CURRENT.get(), Duration::from_micros(microseconds as u64));
    // SAFETY: it is set only while this thread is running SQLite's code for that database.
    if shared.is_null() || unsafe { visit(shared, true, |host| host.may_pause(time)) } != Some(false) {
        std::thread::sleep(time);
    }
    microseconds
}

/// Has SQLite sleep through [`pause`]. A handler for busy databases would be undone by `PRAGMA busy_timeout`.
pub(crate) fn watch_pauses() {
    static ONCE: Once = Once::new();
    // SAFETY: the list is of writable statics, and this copy of SQLite has no database open yet.
    ONCE.call_once(|| unsafe {
        let mut next = ffi::sqlite3_vfs_find(ptr::null());
        while let Some(system) = next.as_mut() {
            system.xSleep = Some(pause);
            next = system.pNext;
        }
    });
}

impl Database {
    fn register(&self, number: usize) -> *mut c_void {
        Box::into_raw(Box::new(Registration { shared: Rc::as_ptr(&self.0), number })).cast()
    }

    /// Turns a hook on or off.
    pub fn set_hook(&self, hook: Hook, is_on: bool) -> Result<()> {
        let entry = self.enter()?;
        let (raw, shared) = (entry.raw.get(), Rc::as_ptr(&self.0).cast_mut().cast());
        // SAFETY: the shared part outlives the database. No hook becomes null, as SQLite may be about to call it again.
        entry.check(unsafe {
            match hook {
                Hook::Authorizer if is_on || entry.bars.get() > 0 => {
                    ffi::sqlite3_set_authorizer(raw, Some(authorize), shared)
                }
                Hook::Authorizer => ffi::sqlite3_set_authorizer(raw, None, shared),
                Hook::Trace => ffi::sqlite3_trace_v2(
                    raw,
                    if is_on { ffi::SQLITE_TRACE_STMT } else { 0 },
                    Some(trace),
                    shared,
                ),
                Hook::Progress(count) if is_on && count > 0 => {
                    ffi::sqlite3_progress_handler(raw, count, Some(progress), shared);
                    ffi::SQLITE_OK
                }
                Hook::Progress(_) => {
                    ffi::sqlite3_progress_handler(raw, STRIDE, Some(tick), shared);
                    ffi::SQLITE_OK
                }
            }
        })
    }

    /// Defines a function that has so many parameters, or any number for -1. With no routine, it removes one.
    pub fn define_function(
        &self,
        name: &CStr,
        parameters: i32,
        routine: Option<Routine>,
        is_deterministic: bool,
        number: usize,
    ) -> Result<()> {
        let entry = self.enter_to_run()?;
        let flags = ffi::SQLITE_UTF8 | if is_deterministic { ffi::SQLITE_DETERMINISTIC } else { 0 };
        let (raw, name, data) = (entry.raw.get(), name.as_ptr(), self.register(number));
        // SAFETY: SQLite gives the registration to `forget` when it has done with it, even if the call fails.
        entry.check(unsafe {
            let define = |whole, step, last| {
                ffi::sqlite3_create_function_v2(
                    raw,
                    name,
                    parameters,
                    flags,
                    data,
                    whole,
                    step,
                    last,
                    Some(forget),
                )
            };
            match routine {
                None => define(None, None, None),
                Some(Routine::Scalar) => define(Some(whole), None, None),
                Some(Routine::Aggregate) => define(None, Some(step), Some(last)),
                Some(Routine::Window) => ffi::sqlite3_create_window_function(
                    raw,
                    name,
                    parameters,
                    flags,
                    data,
                    Some(step),
                    Some(last),
                    Some(value),
                    Some(inverse),
                    Some(forget),
                ),
            }
        })
    }

    /// Defines a collation, or with no number removes one.
    pub fn define_collation(&self, name: &CStr, number: Option<usize>) -> Result<()> {
        let entry = self.enter_to_run()?;
        let (raw, data, order) =
            (entry.raw.get(), self.register(number.unwrap_or(0)), number.map(|_| compare as _));
        // SAFETY: SQLite gives the registration to `forget` when it has done with it, but not if this call fails.
        unsafe {
            let code = ffi::sqlite3_create_collation_v2(
                raw,
                name.as_ptr(),
                ffi::SQLITE_UTF8,
                data,
                order,
                Some(forget),
            );
            entry.check(code).inspect_err(|_| forget(data))
        }
    }
}
