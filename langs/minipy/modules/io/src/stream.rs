//! What the methods of all streams share: their receiver, their common arguments, and calls to another layer.

use std::ops::Deref;

use minipy_builtins::objects::class::checked_text;
use minipy_core::buffers::access::{BytesLike, WritableBytes};
use minipy_core::containers::dict::Dict;
use minipy_core::objects::class::full_name;
use minipy_core::objects::dictionaries::instance_dict;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{Class, Derived, class_of, instance_part, new_instance, plain};
use minipy_core::protocol::calls::{attribute, call_method, lookup_special, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::convert::{NativeParameter, from_argument};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error_about, unless_raised, value_error};
use minipy_core::runtime::recursion::{check_interrupt, repr_once};
use minipy_core::runtime::resources;
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, new_str, present, repr_text, type_name};
use minipy_core::text::bytes::Bytes;
use minipy_core::{error, method};
use tracewright::{Gc, Object, Str, Value, heap, intern, new};

use crate::catalogue;

/// A stream as the program sees it, and its state.
pub(crate) struct Stream<T> {
    pub object: Value,
    pub state: Gc<T>,
}

impl<T> Clone for Stream<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stream<T> {}

impl<T: Object> Deref for Stream<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T: Object> NativeParameter for Stream<T> {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        Stream::of(bound.take_named())
    }
}

impl<T: Object> Stream<T> {
    /// One of a built-in class gets its finaliser only when it has something to close.
    pub fn new(class: Gc<Class>, state: Gc<T>) -> Self {
        let object =
            Value::object(new!(Derived { base: Value::object(state), instance: new_instance(class) }));
        Stream { object: if class.is_builtin { object } else { watched(object) }, state }
    }

    #[inline]
    pub fn of(object: Value) -> PyResult<Self> {
        Ok(Stream { object, state: from_argument(object)? })
    }

    /// The stream, if it is of exactly a built-in class with this state.
    #[inline]
    pub fn exact(object: Value) -> Option<Self> {
        let state = object.downcast::<Derived>()?.base.downcast()?;
        class_of(object).is_builtin.then_some(Stream { object, state })
    }

    /// The stream, if calling this method of it is sure to run the built-in one.
    #[inline]
    pub fn untouched(object: Value, method: &str) -> Option<Self> {
        let stream = Stream::exact(object)?;
        instance_part(object)?.attributes.get(intern(method)).is_empty().then_some(stream)
    }
}

/// How CPython's messages name the stream's class.
pub(crate) fn class_name(stream: Value) -> String {
    let class = class_of(stream);
    if class.is_builtin { full_name(class) } else { type_name(stream) }
}

/// Runs `describe`, unless it is already running for this stream, as when that is its own `name`.
pub(crate) fn repr_of_stream(stream: Value, describe: impl FnOnce() -> PyResult<String>) -> PyResult<String> {
    repr_once(stream, describe)?
        .ok_or_else(|| error!(RuntimeError, "reentrant call inside {}.__repr__", class_name(stream)))
}

/// ` name='…'`, or nothing if the stream has no such attribute or is detached.
pub(crate) fn shown_attribute(stream: Value, name: &str) -> PyResult<String> {
    match unless_raised(Exc::ValueError, optional_attribute(stream, name))?.flatten() {
        Some(value) => Ok(format!(" {name}={}", repr_text(value)?)),
        None => Ok(String::new()),
    }
}

pub(crate) const NOT_PICKLED: Member = method!("__getstate__()", |this: Value| -> PyResult {
    Err(error!(TypeError, "cannot pickle '{}' instances", type_name(this)))
});

/// A copy of the object's `__dict__`, or None if that is empty.
pub(crate) fn saved_attributes(object: Value) -> PyResult {
    let attributes: Gc<Dict> = from_argument(instance_dict(object)?)?;
    Ok(if attributes.len() == 0 { NONE } else { Value::object(attributes.copy()?) })
}

/// Undoes [`saved_attributes`]. `ordinal` says which item of the state it was.
pub(crate) fn restore_attributes(object: Value, saved: Value, ordinal: &str) -> PyResult<()> {
    if saved == NONE {
        return Ok(());
    } else if !plain(saved).is::<Dict>() {
        return Err(error!(
            TypeError,
            "{ordinal} item of state should be a dict, got a {}",
            type_name(saved)
        ));
    }
    from_argument::<Gc<Dict>>(instance_dict(object)?)?.update(saved)
}

/// The state of an object that was pickled when its class was written in Python. That was its whole `__dict__`.
pub(crate) struct OldState(Gc<Dict>);

impl OldState {
    pub fn of(state: Value) -> PyResult<Option<OldState>> {
        state.downcast::<Dict>().map(|fields| fields.copy().map(OldState)).transpose()
    }

    pub fn take(&self, field: &str) -> PyResult<Option<Value>> {
        self.0.remove(new_str(field))
    }

    /// What has not been taken was the program's own.
    pub fn restore_rest(self, object: Value) -> PyResult<()> {
        restore_attributes(object, Value::object(self.0), "the")
    }
}

/// An optional argument that is neither absent nor None.
#[inline]
pub(crate) fn given(argument: Value) -> Option<Value> {
    present(argument).filter(|&value| value != NONE)
}

/// An optional argument that is an integer or None.
#[inline]
pub(crate) fn optional_size(argument: Value) -> PyResult<Option<i64>> {
    let Some(value) = given(argument) else { return Ok(None) };
    if value.as_int().is_none() && lookup_special(value, Special::Index).is_none() {
        return Err(type_error_about("argument should be integer or None, not '{}'", value));
    }
    index(value).map(Some)
}

/// The most that a read may give. None or a negative number sets no limit, and gives [`NO_LIMIT`].
#[inline]
pub(crate) fn limit_of(argument: Value) -> PyResult<usize> {
    Ok(optional_size(argument)?.and_then(|size| size.try_into().ok()).unwrap_or(NO_LIMIT))
}

pub(crate) const NO_LIMIT: usize = usize::MAX;

/// An optional argument that is a string or None.
pub(crate) fn optional_text(function: &str, name: &str, argument: Value) -> PyResult<Option<Gc<Str>>> {
    let Some(value) = given(argument) else { return Ok(None) };
    let Some(text) = plain(value).downcast::<Str>() else {
        return Err(error!(
            TypeError,
            "{function}() argument '{name}' must be str or None, not {}",
            type_name(value)
        ));
    };
    checked_text(text)?;
    if text.as_bytes().contains(&0) { Err(value_error("embedded null character")) } else { Ok(Some(text)) }
}

/// The contents of a `bytes`, or of an instance of a subclass.
pub(crate) fn data_of(value: Value) -> Option<Gc<Str>> {
    plain(value).downcast::<Bytes>().map(|bytes| bytes.data)
}

/// What a binary stream's `write` was given.
#[inline]
pub(crate) fn data_to_write(value: Value) -> PyResult<Gc<Str>> {
    if let Some(bytes) = value.downcast::<Bytes>() {
        return Ok(bytes.data);
    }
    BytesLike::of_contiguous(value).map(|data| data.0)
}

/// Does `readinto`, given a function that reads up to so many bytes, or gives `None` if it would block.
pub(crate) fn fill(target: Value, read: impl FnOnce(usize) -> PyResult<Option<Gc<Str>>>) -> PyResult {
    let target = WritableBytes::of(target)?;
    let count = read(target.len()).and_then(|data| match data {
        Some(data) if data.len() > target.len() => Err(error!(
            ValueError,
            "read() returned too much data: {} bytes requested, {} returned",
            target.len(),
            data.len()
        )),
        Some(data) => target.write(0, data.as_bytes()).and(Ok(Value::int(data.len() as i64))),
        None => Ok(NONE),
    });
    target.release().and(count)
}

/// Appends to a vector whose size the program controls.
#[inline]
pub(crate) fn append(target: &mut Vec<u8>, data: &[u8]) -> PyResult<()> {
    target.try_reserve(data.len()).map_err(|_| memory_error())?;
    target.extend_from_slice(data);
    Ok(())
}

pub(crate) fn ask(stream: Value, question: &str) -> PyResult<bool> {
    truth(call_method(stream, question, &[])?)
}

pub(crate) fn is_closed(stream: Value) -> PyResult<bool> {
    truth(attribute(stream, "closed")?)
}

/// Calls a method of a lower layer, and again for as long as it says that a signal broke it off.
pub(crate) fn call_patiently(stream: Value, method: &str, arguments: &[Value]) -> PyResult {
    loop {
        match call_method(stream, method, arguments) {
            Err(error) if error.is(Exc::InterruptedError) => check_interrupt()?,
            outcome => return outcome,
        }
    }
}

/// The outcome of two steps of which the second ran even if the first failed, as in `try` and `finally`.
pub(crate) fn both<T>(first: PyResult<T>, second: PyResult<()>) -> PyResult<()> {
    if let (Err(earlier), Err(later)) = (&first, &second) {
        later.follow(Value::object(*earlier));
    }
    second.and(first.map(drop))
}

pub(crate) fn closed_error() -> Gc<Exception> {
    value_error("I/O operation on closed file.")
}

pub(crate) fn uninitialised_error() -> Gc<Exception> {
    value_error("I/O operation on uninitialized object")
}

/// After a stream has been set up on another. What is written to it shows only when it is flushed or dropped.
pub(crate) fn watch_layer(stream: Value, lower: Value, writes: bool) {
    if writes && plain(lower).family() != catalogue::BYTES_IO {
        heap::Resource::open(stream, resources::kind::LAYER, 0);
    }
    watched(stream);
}

/// After a stream has been closed or detached. Only a subclass can have more to do when it dies.
pub(crate) fn retire(stream: Value) {
    heap::Resource::close(stream);
    if class_of(stream).is_builtin {
        heap::cancel_finaliser(stream);
    }
}
