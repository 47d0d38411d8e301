//! The parameters of system calls: C's integers, descriptors, owners and lengths of time.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use minipy_core::error;
use minipy_core::numbers::big::{from_magnitude, to_big};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call0, optional_attribute};
use minipy_core::protocol::conversions::{exact_int, index, try_index};
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, type_error_about, value_error, warn};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{NONE, Tuple, as_bool, present, type_name};
use tracewright::Value;

use crate::system::descriptors::file;

pub(crate) const NANOSECONDS: i64 = 1_000_000_000;

/// An optional argument that is neither absent nor None.
pub(crate) fn given(value: Value) -> Option<Value> {
    present(value).filter(|&value| value != NONE)
}

/// Any integer, or the nearest that fits.
pub(crate) fn wide(value: Value) -> PyResult<i128> {
    let Some(number) = try_index(value)? else { return index(value).map(i128::from) };
    Ok(number.as_int().map(i128::from).unwrap_or_else(|| {
        let number = to_big(number);
        i128::try_from(&number).unwrap_or(if number < 0.into() { i128::MIN } else { i128::MAX })
    }))
}

pub(crate) fn from_wide(number: impl Into<i128>) -> Value {
    let number = number.into();
    i64::try_from(number).map_or_else(|_| from_magnitude(number < 0, number.unsigned_abs()), Value::int)
}

pub(crate) fn c_int(value: Value) -> PyResult<i32> {
    i32::try_from(wide(value)?).map_err(|_| error!(OverflowError, "Python int too large to convert to C int"))
}

/// One of C's unsigned integers.
pub(crate) fn unsigned<T: TryFrom<i128>>(value: Value) -> PyResult<T> {
    match wide(value)? {
        ..0 => Err(value_error("Cannot convert negative int")),
        number => {
            T::try_from(number).map_err(|_| error!(OverflowError, "Python int too large for C unsigned type"))
        }
    }
}

/// C's `int`.
pub(crate) struct Int<const DEFAULT: i32 = 0>(pub i32);

impl<const DEFAULT: i32> NativeParameter for Int<DEFAULT> {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        present(bound.take_named()).map_or(Ok(DEFAULT), c_int).map(Int)
    }
}

/// A truth that holds unless it is given.
pub(crate) struct Usually(pub bool);

impl NativeParameter for Usually {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        Ok(Usually(<Option<bool> as NativeParameter>::take(bound)?.unwrap_or(true)))
    }
}

/// A descriptor's number, where a `bool` is probably a mistake.
pub(crate) fn descriptor_number(value: Value) -> PyResult<i32> {
    if as_bool(value).is_some() {
        warn(Exc::RuntimeWarning, "bool is used as a file descriptor")?;
    }
    c_int(value)
}

/// A descriptor, or an object whose `fileno` gives one.
pub(crate) struct Descriptor(pub i32);

impl Descriptor {
    pub fn of(value: Value) -> PyResult<Descriptor> {
        let number = if exact_int(value).is_some() {
            descriptor_number(value)?
        } else {
            let method = optional_attribute(value, "fileno")?;
            let method =
                method.ok_or_else(|| type_error("argument must be an int, or have a fileno() method."))?;
            c_int(exact_int(call0(method)?).ok_or_else(|| type_error("fileno() returned a non-integer"))?)?
        };
        match number {
            ..0 => Err(error!(ValueError, "file descriptor cannot be a negative integer ({number})")),
            _ => Ok(Descriptor(number)),
        }
    }
}

impl NativeParameter for Descriptor {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        Descriptor::of(bound.take_named())
    }
}

/// A `dir_fd`: where a relative path starts. It is [`libc::AT_FDCWD`] unless it is given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Folder(pub i32);

impl Folder {
    pub const CURRENT: Folder = Folder(libc::AT_FDCWD);

    pub fn file(self) -> BorrowedFd<'static> {
        if self == Folder::CURRENT { rustix::fs::CWD } else { file(self.0) }
    }
}

impl NativeParameter for Folder {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        let Some(value) = given(bound.take_named()) else { return Ok(Folder::CURRENT) };
        if try_index(value)?.is_none() {
            return Err(type_error_about("argument should be integer or None, not {}", value));
        }
        descriptor_number(value).map(Folder)
    }
}

/// The number of a user or of a group. Python's -1, for none, is `u32::MAX`.
pub(crate) struct Id<const IS_GROUP: bool>(pub u32);
pub(crate) type UserId = Id<false>;
pub(crate) type GroupId = Id<true>;

impl<const IS_GROUP: bool> Id<IS_GROUP> {
    pub fn of(value: Value) -> PyResult<u32> {
        let kind = if IS_GROUP { "gid" } else { "uid" };
        let number = try_index(value)?;
        match wide(
            number.ok_or_else(|| error!(TypeError, "{kind} should be integer, not {}", type_name(value)))?,
        )? {
            ..-1 => Err(error!(OverflowError, "{kind} is less than minimum")),
            number @ -1..0xFFFF_FFFF => Ok(number as u32),
            _ => Err(error!(OverflowError, "{kind} is greater than maximum")),
        }
    }
}

impl<const IS_GROUP: bool> NativeParameter for Id<IS_GROUP> {
    fn take(bound: &mut Bound) -> PyResult<Self> {
        Self::of(bound.take_named()).map(Id)
    }
}

pub(crate) fn from_id(id: u32) -> Value {
    Value::int(if id == u32::MAX { -1 } else { id.into() })
}

/// A time that is an `int` or a `float`, in nanoseconds. `unit` is how many of those it counts as one, and `round`
/// says where a part of one goes.
pub(crate) fn time_in(value: Value, unit: i64, round: fn(f64) -> f64) -> PyResult<i128> {
    let Some(time) = plain(value).as_float() else {
        let number = try_index(value)?;
        let number = number.ok_or_else(|| {
            type_error_about("'{}' object cannot be interpreted as an integer or float", value)
        });
        return Ok(wide(number?)?.saturating_mul(unit.into()));
    };
    if time.is_nan() {
        return Err(value_error("Invalid value NaN (not a number)"));
    }
    let whole = (time.trunc() as i128).saturating_mul(unit.into());
    Ok(whole.saturating_add(round(time.fract() * unit as f64) as i128))
}

/// A timeout in nanoseconds, which is never rounded to zero.
pub(crate) fn timeout_in(value: Value, unit: i64) -> PyResult<i64> {
    let time = time_in(value, unit, |part| part.abs().ceil().copysign(part))?;
    i64::try_from(time).map_err(|_| error!(OverflowError, "timestamp out of range for platform time_t"))
}

/// A timeout in seconds. `complaint` is for a negative one.
pub(crate) fn duration(value: Value, complaint: &'static str) -> PyResult<Duration> {
    let time = u64::try_from(timeout_in(value, NANOSECONDS)?);
    time.map(Duration::from_nanos).map_err(|_| value_error(complaint))
}

/// The items of a tuple or of an instance of a subclass.
pub(crate) fn tuple_in(value: Value) -> Option<Tuple> {
    plain(value).downcast()
}

/// Converts each item of an iterable to something that holds no guest value.
pub(crate) fn each<T>(iterable: Value, mut convert: impl FnMut(Value) -> PyResult<T>) -> PyResult<Vec<T>> {
    let mut items = Vec::new();
    for_each(iterable, |item| {
        items.try_reserve(1).map_err(|_| memory_error())?;
        convert(item).map(|item| items.push(item))
    })?;
    Ok(items)
}
