//! What `lib/_sqlite_methods.py` and `lib/_sqlite_blob.py` need of a connection.

use std::ffi::CString;

use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::protocol::calls::call;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::values::{NONE, boolean, new_str, pair};
use minipy_core::text::bytes::bytes_of;
use minipy_sys_sqlite::{Backup, Database, Error, Handle, Hook, Routine};
use tracewright::heap::Effort;
use tracewright::{Gc, Str, Value};

use crate::connection::{Link, Usable};
use crate::errors::{Attempt, Fault};
use crate::values::c_string;

fn c_int(number: i64) -> PyResult<i32> {
    number.try_into().map_err(|_| error!(OverflowError, "Python int too large to convert to C int"))
}

/// Gives SQLite a number for a routine by means of `define`. `key` is the same for a routine that it replaces.
fn register(
    this: Link,
    key: String,
    routine: Value,
    define: impl Fn(&Database, usize) -> Result<(), Error>,
) -> PyResult<()> {
    let key = new_str(&key.to_ascii_lowercase());
    this.persist(|database| {
        let callbacks = this.callbacks.get();
        let fresh = Value::int(callbacks.routines.len() as i64);
        let number = callbacks.numbers.set_default(key, fresh)?.as_int().expect("it is a number") as usize;
        if number == callbacks.routines.len() {
            callbacks.routines.push(NONE);
        }
        define(database, number)?;
        callbacks.routines.set(number, routine);
        Ok(())
    })
}

/// `kind` is `scalar`, `aggregate`, `window`, or anything else to remove the function.
pub(crate) fn define_function(
    Usable(this): Usable,
    name: Gc<Str>,
    count: i64,
    kind: Gc<Str>,
    routine: Value,
    is_deterministic: bool,
) -> PyResult<()> {
    let (name, count) = (c_string(name)?, c_int(count)?);
    let kind = match kind.as_bytes() {
        b"scalar" => Some(Routine::Scalar),
        b"aggregate" => Some(Routine::Aggregate),
        b"window" => Some(Routine::Window),
        _ => None,
    };
    register(this, format!("{count} {name:?}"), routine, |database, number| {
        database.define_function(&name, count, kind, is_deterministic, number)
    })
}

pub(crate) fn define_collation(Usable(this): Usable, name: Gc<Str>, order: Value) -> PyResult<()> {
    let name = c_string(name)?;
    register(this, format!("{name:?}"), order, |database, number| {
        database.define_collation(&name, (order != NONE).then_some(number))
    })
}

pub(crate) fn set_hook(
    Usable(this): Usable,
    name: Gc<Str>,
    function: Value,
    count: Option<i64>,
) -> PyResult<()> {
    let count = c_int(count.unwrap_or(0))?;
    this.in_turn(|database| {
        let callbacks = this.callbacks.get();
        let (hook, field) = match name.as_bytes() {
            b"authorizer" => (Hook::Authorizer, &callbacks.authorizer),
            b"trace" => (Hook::Trace, &callbacks.trace),
            _ => (Hook::Progress(count), &callbacks.progress),
        };
        database.set_hook(hook, function != NONE)?;
        field.set(function);
        Ok(())
    })
}

/// None for an unknown category.
pub(crate) fn limit(Usable(this): Usable, category: i64, value: i64) -> PyResult {
    let (category, value) = (c_int(category)?, c_int(value)?);
    let before = this.in_turn(|database| Ok(database.limit(category, value)?))?;
    Ok(before.map_or(NONE, |before| Value::int(before.into())))
}

pub(crate) fn configure(Usable(this): Usable, option: i64, value: Option<bool>) -> PyResult {
    let option = c_int(option)?;
    let state = this.in_turn(|database| Ok(database.configure(option, value)?))?;
    state.map(boolean).ok_or_else(|| error!(ValueError, "unknown config 'op': {option}"))
}

/// None if the database cannot be read.
pub(crate) fn serialize(Usable(this): Usable, name: Gc<Str>) -> PyResult {
    let name = c_string(name)?;
    let contents = this.in_turn(|database| Ok(database.serialize(&name, Str::try_new)?))?;
    Ok(contents.transpose()?.map_or(NONE, bytes_of))
}

pub(crate) fn deserialize(Usable(this): Usable, data: Value, name: Gc<Str>) -> PyResult<()> {
    let (data, name) = (BytesLike::of_contiguous(data)?, c_string(name)?);
    this.persist(|database| Ok(database.deserialize(&name, &data)?))
}

pub(crate) fn allow_extensions(Usable(this): Usable, are_allowed: bool) -> PyResult<()> {
    this.in_turn(|database| Ok(database.allow_extensions(are_allowed)?))
}

pub(crate) fn load_extension(Usable(this): Usable, path: Gc<Str>, function: Option<Gc<Str>>) -> PyResult<()> {
    let (path, function) = (c_string(path)?, function.map(c_string).transpose()?);
    this.in_turn(|database| Ok(database.load_extension(&path, function.as_deref())?))
}

/// After each step, calls `report` with its code, the pages that are left, all the pages, and whether it was blocked.
pub(crate) fn back_up(
    Usable(source): Usable,
    Usable(target): Usable,
    name: Gc<Str>,
    pages: i64,
    report: Value,
) -> PyResult<()> {
    if source.state == target.state {
        return Err(value_error("target cannot be the same connection instance"));
    }
    let (name, pages) = (c_string(name)?, c_int(pages)?);
    // They are taken in a fixed order, so that two backups cannot each wait for the other.
    let mut links = [source, target];
    links.sort_by_key(|link| link.object.identity());
    let in_both_turns =
        |work: &mut dyn FnMut() -> Attempt<()>| links[0].in_turn(|_| links[1].attempt(|_| work()));
    source.before_statement()?;
    if target.readings.get() > 0 {
        target.look_for_rivals(Effort::Urgent);
    }
    source.with_database(|from| {
        target.with_database(|into| {
            let mut backup: Option<Backup> = None;
            let mut outcome =
                in_both_turns(&mut || Ok(from.back_up(&name, into).map(|it| backup = Some(it))?));
            while let (Ok(()), Some(backup)) = (outcome, &mut backup) {
                let mut progress = None;
                outcome = in_both_turns(&mut || Ok(backup.step(pages).map(|it| progress = Some(it))?));
                let (Ok(()), Some(progress)) = (outcome, progress) else { break };
                let [code, left, all] =
                    [progress.code, progress.remaining, progress.total].map(|it| Value::int(it.into()));
                if progress.is_blocked() {
                    source.look_for_rivals(Effort::Full);
                    target.look_for_rivals(Effort::Full);
                }
                outcome = call(report, &[code, left, all, boolean(progress.is_blocked())]).map(drop);
                if progress.is_over() {
                    break;
                }
            }
            outcome
                .and(in_both_turns(&mut || backup.take().map_or(Ok(()), Backup::finish).map_err(Fault::from)))
        })
    })
}

/// The blob's handle and its length. `owner` is listed as a resource until [`close_blob`].
pub(crate) fn open_blob(
    Usable(this): Usable,
    owner: Value,
    database: Gc<Str>,
    table: Gc<Str>,
    column: Gc<Str>,
    row: i64,
    is_writable: bool,
) -> PyResult {
    let names: [CString; 3] = [c_string(database)?, c_string(table)?, c_string(column)?];
    this.before_statement()?;
    let (handle, length) = this.persist(|database| {
        Ok(database.open_blob(names.each_ref().map(|name| &**name), row, is_writable)?)
    })?;
    this.list(owner);
    Ok(pair(Value::int(handle.0 as i64), Value::int(length as i64)))
}

pub(crate) fn close_blob(this: Link, owner: Value, handle: i64) -> PyResult<()> {
    this.strike_off(owner);
    this.in_turn(|database| Ok(database.release(Handle(handle as u64))?))
}

pub(crate) fn read_blob(Usable(this): Usable, handle: i64, offset: i64, length: i64) -> PyResult {
    let mut room = Vec::new();
    room.try_reserve_exact(length as usize).map_err(|_| memory_error())?;
    room.resize(length as usize, 0);
    this.in_turn(|database| Ok(database.read_blob(Handle(handle as u64), offset as usize, &mut room)?))?;
    Ok(bytes_of(Str::try_new(&room)?))
}

pub(crate) fn write_blob(Usable(this): Usable, handle: i64, offset: i64, data: BytesLike) -> PyResult<()> {
    this.in_turn(|database| Ok(database.write_blob(Handle(handle as u64), offset as usize, &data)?))
}
