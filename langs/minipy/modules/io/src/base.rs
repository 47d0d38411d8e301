//! `_IOBase` and `_TextIOBase`. They have no state but a flag, and do all their work through other methods.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::exception::{exception_class, new_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{
    Class, class_of, is_subclass, new_instance, plain, rare_field, set_rare_field,
};
use minipy_core::protocol::calls::{call_method, call3, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, bare_error, warn};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::{builtin_class, vm};
use minipy_core::runtime::values::{NONE, TRUE, new_str, new_tuple, repr_text, singleton_tuple, type_name};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Frozen, Gc, Str, Value, heap};

use crate::file::FileState;
use crate::module::streams;
use crate::stream::{NO_LIMIT, append, call_patiently, closed_error, data_of, is_closed, limit_of};
use crate::{buffered, catalogue, lines, print, text};

pub(crate) fn unsupported_class() -> PyResult<Gc<Class>> {
    if let Some(class) = streams().unsupported.get() {
        return Ok(class);
    }
    let bases = [Exc::OSError, Exc::ValueError].map(|kind| Value::object(exception_class(kind)));
    let fields = Dict::new();
    fields.set(new_str("__module__"), new_str("io"))?;
    let meta = Value::object(builtin_class(family::CLASS));
    let class = call3(meta, new_str("UnsupportedOperation"), new_tuple(&bases), Value::object(fields))?;
    streams().unsupported.set(class.downcast());
    from_argument(class)
}

#[cold]
pub(crate) fn unsupported<T>(message: &str) -> PyResult<T> {
    Err(new_exception(unsupported_class()?, singleton_tuple(new_str(message))))
}

/// A method that a base class has only so as to refuse it.
macro_rules! refused {
    ($name:literal, $parameters:literal) => {
        ::minipy_core::method!(concat!($name, $parameters), |_: ::tracewright::Value| {
            $crate::base::unsupported::<()>($name)
        })
    };
}
pub(crate) use refused;

/// Checks that a stream says that it is `readable`, `writable` or `seekable`.
pub(crate) fn require_that(stream: Value, ability: &str) -> PyResult<bool> {
    if call_method(stream, ability, &[])? == TRUE {
        Ok(true)
    } else {
        unsupported(&format!("File or stream is not {ability}."))
    }
}

fn is_marked_closed(this: Value) -> bool {
    rare_field(this, "closed").is_some()
}

pub(crate) fn check_open(this: Value) -> PyResult {
    match optional_attribute(this, "closed")? {
        Some(closed) if truth(closed)? => Err(closed_error()),
        _ => Ok(this),
    }
}

fn close(this: Value) -> PyResult<()> {
    if is_marked_closed(this) {
        return Ok(());
    }
    let flushed = call_method(this, "flush", &[]);
    set_rare_field(this, "closed", TRUE);
    flushed.map(drop)
}

/// `__del__`
fn finalise(this: Value) -> PyResult<()> {
    // One that was never set up, or was detached, has nothing to close.
    if is_closed(this).unwrap_or(true) {
        return Ok(());
    }
    let file = file_beneath(this);
    if file.is_some_and(|file| file.owns_descriptor())
        && let Err(error) = warn_of_unclosed(this)
    {
        report_unraisable(error, this);
    }
    let close = || call_method(this, "close", &[]).map(drop);
    // The collection that found this stream has also found any others that were dropped. So its last write need not
    // ask for another, and finalisers are held back while it closes.
    let is_plain = class_of(this).is_builtin && file.is_some_and(|file| file.is_regular());
    if is_plain { heap::hold_finalisers(close) } else { close() }
}

fn file_beneath(stream: Value) -> Option<Gc<FileState>> {
    let buffer = plain(stream).downcast::<text::Text>().map_or(stream, |text| text.buffer.get());
    plain(plain(buffer).downcast::<buffered::Buffered>().map_or(buffer, |buffered| buffered.raw.get()))
        .downcast()
}

fn warn_of_unclosed(stream: Value) -> PyResult<()> {
    if !heeds_resource_warnings()? {
        return Ok(());
    }
    warn(Exc::ResourceWarning, &format!("unclosed file {}", repr_text(stream)?))
}

/// Whether the filters might not ignore one. They do by default, and a warning costs more than closing a file.
fn heeds_resource_warnings() -> PyResult<bool> {
    let Some(module) = vm().modules.get(new_str("warnings"))? else { return Ok(false) };
    let Some(filters) = optional_attribute(module, "filters")? else { return Ok(false) };
    for filter in to_tuple(filters)?.iter().filter_map(Value::downcast::<Frozen<Value>>) {
        if let &[action, message, category, module, line] = filter.as_slice()
            && category
                .downcast()
                .is_some_and(|class| is_subclass(exception_class(Exc::ResourceWarning), class))
        {
            if action.downcast::<Str>().is_none_or(|action| action.as_bytes() != b"ignore") {
                return Ok(true);
            } else if [message, module, line] == [NONE, NONE, Value::int(0)] {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn read_line(this: Value, size: Value) -> PyResult {
    let (limit, can_peek, mut line) =
        (limit_of(size)?, optional_attribute(this, "peek")?.is_some(), Vec::new());
    let get = |method, count: usize| {
        let answer = call_patiently(this, method, &[Value::int(count as i64)])?;
        data_of(answer).ok_or_else(|| {
            error!(OSError, "{method}() should have returned a bytes object, not '{}'", type_name(answer))
        })
    };
    while line.len() < limit && line.last() != Some(&b'\n') {
        let mut wanted = 1;
        if can_peek {
            let ahead = get("peek", 1)?;
            wanted = lines::first_line(ahead.as_bytes(), limit - line.len()).len().max(1);
        }
        let piece = get("read", wanted)?;
        if piece.is_empty() {
            break;
        }
        append(&mut line, piece.as_bytes())?;
        check_interrupt()?;
    }
    Ok(new_bytes(&line))
}

pub(crate) fn next_line(this: Value) -> PyResult {
    let line = call_method(this, "readline", &[])?;
    if length(line)? > 0 { Ok(line) } else { Err(bare_error(Exc::StopIteration)) }
}

fn read_lines(this: Value, hint: Value) -> PyResult<Gc<List>> {
    let (hint, lines, mut total) = (limit_of(hint)?, List::new(), 0_usize);
    let iterator = iterate(this)?;
    while let Some(line) = next(iterator)? {
        lines.push(line);
        if hint != NO_LIMIT && hint > 0 {
            total = total.saturating_add(length(line)? as usize);
            if total > hint {
                break;
            }
        }
        check_interrupt()?;
    }
    Ok(lines)
}

fn write_lines(this: Value, lines: Value) -> PyResult<()> {
    check_open(this)?;
    match print::Output::of(this) {
        print::Output::Other(_) => for_each(lines, |line| call_patiently(this, "write", &[line]).map(drop)),
        output => for_each(lines, |line| output.write(line)),
    }
}

pub(crate) const IO_BASE: TypeDef = TypeDef::new(
    "_IOBase",
    &[
        constant!("__doc__", || "The base class of all streams."),
        // Unlike `object.__new__`, it takes any arguments and allows abstract methods.
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| watched(Value::object(
            new_instance(class)
        ))),
        getter!("__dict__", traced instance_dict(this), replace_instance_dict),
        getter!("closed", is_marked_closed),
        method!("__del__()", finalise),
        method!("__enter__()", check_open),
        method!("__exit__(*details)", |this: Value| call_method(this, "close", &[])),
        method!("__iter__()", check_open),
        method!("__next__()", next_line),
        method!("_checkClosed(*args)", |this: Value| check_open(this).map(drop)),
        method!("_checkReadable(*args)", |this: Value| require_that(this, "readable")),
        method!("_checkSeekable(*args)", |this: Value| require_that(this, "seekable")),
        method!("_checkWritable(*args)", |this: Value| require_that(this, "writable")),
        method!("close()", close),
        method!("flush()", |this: Value| if is_marked_closed(this) { Err(closed_error()) } else { Ok(()) }),
        method!("isatty()", |this: Value| check_open(this).and(Ok(false))),
        method!("readable()", |_: Value| false),
        method!("seekable()", |_: Value| false),
        method!("writable()", |_: Value| false),
        method!("tell()", |this: Value| call_method(this, "seek", &[Value::int(0), Value::int(1)])),
        method!("readline(size=, /)", read_line),
        method!("readlines(hint=, /)", read_lines).role(Role::Collects),
        method!("writelines(lines, /)", write_lines).role(Role::Drains),
        refused!("fileno", "()"),
        refused!("seek", "(offset, whence=, /)"),
        refused!("truncate", "(size=, /)"),
    ],
)
.module("_io")
.subclassable()
.with_dict()
.stateless();

/// One of the three classes that derive from `_IOBase`.
pub(crate) const fn base_type(name: &'static str, members: &'static [Member]) -> TypeDef {
    stream_type(name, catalogue::IO_BASE, members).stateless()
}

pub(crate) const fn stream_type(name: &'static str, base: u8, members: &'static [Member]) -> TypeDef {
    TypeDef::new(name, members).module("_io").base(base).subclassable().with_dict()
}

pub(crate) const TEXT_IO_BASE: TypeDef = base_type(
    "_TextIOBase",
    &[
        constant!("__doc__", || "The base class of text streams."),
        getter!("encoding", |_: Value| NONE),
        getter!("errors", |_: Value| NONE),
        getter!("newlines", |_: Value| NONE),
        refused!("detach", "()"),
        refused!("read", "(size=, /)"),
        refused!("readline", "(size=, /)"),
        refused!("write", "(s, /)"),
    ],
);
