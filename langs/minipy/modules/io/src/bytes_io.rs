//! `BytesIO`.

use minipy_core::buffers::export::may_be_viewed;
use minipy_core::buffers::view::{MemoryView, native_view};
use minipy_core::containers::list::List;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::bootstrap::itself;
use minipy_core::runtime::convert::{from_argument, into_outcome};
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, bare_error, type_error_about, value_error};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, new_tuple, type_name};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::empty_str;
use minipy_core::{constant, constructor, error, getter, method, static_method};
use tracewright::{Frozen, Gc, Mut, Object, Str, Value, new, opaque, traced};

use crate::base::stream_type;
use crate::stream::{
    NO_LIMIT, OldState, Stream, class_name, closed_error, data_to_write, fill, given, limit_of,
    optional_size, restore_attributes, saved_attributes,
};
use crate::{catalogue, lines};

/// It has its contents in one form or both. A stream that is only read never copies them, and `getvalue` copies
/// them only if they have changed.
#[derive(Object)]
#[object(family = catalogue::BYTES_IO)]
struct Memory {
    fixed: Mut<Option<Gc<Bytes>>>,
    growing: Mut<Option<Gc<ByteArray>>>,
    /// It may be past the end.
    position: Mut<usize>,
    is_closed: Mut<bool>,
}

type M = Gc<Memory>;

impl Memory {
    #[inline]
    fn check_open(&self) -> PyResult<bool> {
        if self.is_closed.get() { Err(closed_error()) } else { Ok(true) }
    }

    /// Whether a view from `getbuffer` may be left.
    fn is_viewed(&self) -> bool {
        self.growing.get().is_some_and(|array| array.export.get().is_some() && may_be_viewed(&array.export))
    }

    #[inline]
    fn check_unviewed(&self) -> PyResult<()> {
        self.growing.get().map_or(Ok(()), |array| array.check_resizable())
    }

    fn len(&self) -> usize {
        match (self.fixed.get(), self.growing.get()) {
            (Some(bytes), _) => bytes.data.len(),
            (None, array) => array.map_or(0, |array| array.items.get().len()),
        }
    }

    /// The contents in the form that can be changed, which they are about to be.
    #[inline]
    fn changing(&self) -> PyResult<Gc<ByteArray>> {
        let array = match (self.growing.get(), self.fixed.get()) {
            (Some(array), _) => array,
            (None, Some(bytes)) => ByteArray::new(bytes.data.as_bytes())?,
            (None, None) => ByteArray::new(&[])?,
        };
        self.growing.set(Some(array));
        self.fixed.set(None);
        Ok(array)
    }

    fn replace(&self, contents: Value) -> PyResult<()> {
        let fixed = match given(contents) {
            Some(contents) if !contents.is::<Bytes>() => bytes_of(data_to_write(contents)?).downcast(),
            contents => contents.and_then(Value::downcast),
        };
        self.check_unviewed()?;
        self.fixed.set(fixed);
        self.growing.set(None);
        self.position.set(0);
        Ok(())
    }

    fn value(&self) -> PyResult {
        self.check_open()?;
        let array = match (self.fixed.get(), self.growing.get()) {
            (Some(bytes), _) => return Ok(Value::object(bytes)),
            (None, None) => return Ok(bytes_of(empty_str())),
            (None, Some(array)) => array,
        };
        let value = bytes_of(array.cells().to_str()?);
        if !self.is_viewed() {
            self.fixed.set(value.downcast());
        }
        Ok(value)
    }

    #[inline]
    fn read(&self, limit: usize, is_by_line: bool) -> PyResult<Gc<Str>> {
        self.check_open()?;
        let start = self.position.get().min(self.len());
        let end = start + limit.min(self.len() - start);
        let data = match (self.fixed.get(), self.growing.get()) {
            (Some(bytes), _) => {
                let rest = &bytes.data.as_bytes()[start..end];
                let piece = if is_by_line { lines::first_line(rest, NO_LIMIT) } else { rest };
                if piece.len() == bytes.data.len() { bytes.data } else { Str::try_new(piece)? }
            }
            (None, Some(array)) => {
                let items = array.items.get();
                let rest = &items.as_cells()[start..end];
                let line_end = is_by_line.then(|| rest.iter().position(|byte| byte.get() == b'\n')).flatten();
                Str::try_build(line_end.map_or(rest.len(), |at| at + 1), |target| {
                    array.cells().read(start, target)
                })?
            }
            (None, None) => empty_str(),
        };
        self.position.set(self.position.get() + data.len());
        Ok(data)
    }
}

fn blank(class: Gc<Class>) -> Value {
    let state = new!(Memory { fixed: None, growing: None, position: 0, is_closed: false });
    Stream::new(class, state).object
}

fn initialise(this: M, contents: Value) -> PyResult<()> {
    this.replace(contents).map(|()| this.is_closed.set(false))
}

/// One of exactly this class has nothing to finalise.
fn construct(contents: Value) -> PyResult {
    let stream = blank(builtin_class(catalogue::BYTES_IO));
    initialise(from_argument(stream)?, contents).and(Ok(stream))
}

#[opaque]
fn read(this: M, size: Value) -> PyResult {
    this.read(limit_of(size)?, false).map(bytes_of)
}

#[opaque]
fn read_line(this: M, size: Value) -> PyResult {
    this.read(limit_of(size)?, true).map(bytes_of)
}

#[opaque]
fn advance(this: M) -> PyResult {
    let line = this.read(NO_LIMIT, true)?;
    if line.is_empty() { Err(bare_error(Exc::StopIteration)) } else { Ok(bytes_of(line)) }
}

fn read_lines(this: M, hint: Value) -> PyResult<Gc<List>> {
    let (hint, lines, start) = (limit_of(hint)?, List::new(), this.position.get());
    while hint == 0 || this.position.get() - start < hint {
        let line = this.read(NO_LIMIT, true)?;
        if line.is_empty() {
            break;
        }
        lines.push(bytes_of(line));
    }
    Ok(lines)
}

#[opaque]
fn write_quickly(this: M, data: Value) -> PyResult {
    if this.is_viewed() { Ok(Value::EMPTY) } else { into_outcome(write(this, data)) }
}

#[inline]
fn write(this: M, data: Value) -> PyResult<usize> {
    let data = data_to_write(data)?;
    this.check_unviewed()?;
    this.check_open()?;
    if data.is_empty() {
        return Ok(0);
    }
    let (start, array) = (this.position.get(), this.changing()?);
    let end = start + data.len();
    if end > i64::MAX as usize {
        return Err(error!(OverflowError, "new buffer size too large"));
    }
    let items = array.items.get().try_reserve(end.saturating_sub(array.items.get().len()))?;
    array.items.set(items);
    if start == items.len() {
        items.extend_from_slice(data.as_bytes());
    } else {
        items.resize(end.max(items.len()), 0);
        items.copy_from(start, data.as_bytes(), 0..data.len());
    }
    this.position.set(end);
    Ok(data.len())
}

#[opaque]
fn seek(this: M, offset: i64, whence: Option<i64>) -> PyResult<usize> {
    this.check_open()?;
    let origin = match whence.unwrap_or(0) {
        0 if offset < 0 => return Err(error!(ValueError, "negative seek value {offset}")),
        0 => 0,
        1 => this.position.get(),
        2 => this.len(),
        whence => return Err(error!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)")),
    };
    let position =
        offset.checked_add(origin as i64).ok_or_else(|| error!(OverflowError, "new position too large"))?;
    this.position.set(position.max(0) as usize);
    Ok(this.position.get())
}

#[traced]
fn tell(this: M) -> PyResult<usize> {
    if this.is_closed.get() {
        Err(value_error("I/O operation on closed file."))
    } else {
        Ok(this.position.get())
    }
}

fn truncate(this: M, size: Value) -> PyResult<usize> {
    let size = optional_size(size)?.unwrap_or(this.position.get() as i64);
    this.check_unviewed()?;
    this.check_open()?;
    let size = usize::try_from(size).map_err(|_| error!(ValueError, "negative size value {size}"))?;
    if size < this.len() {
        this.changing()?.items.get().truncate(size);
    }
    Ok(size)
}

/// The view's `obj` is the stream, as the guest must not have the array itself.
fn view(stream: Value) -> PyResult<Gc<MemoryView>> {
    let this: M = from_argument(stream)?;
    this.check_open()?;
    Ok(native_view(Value::object(this.changing()?))?.expect("an array has memory").lent_by(stream))
}

fn close(this: M) -> PyResult<()> {
    this.replace(NONE).map(|()| this.is_closed.set(true))
}

fn restore(this: Stream<Memory>, state: Value) -> PyResult<()> {
    if let Some(old) = OldState::of(state)? {
        this.replace(old.take("_data")?.unwrap_or(NONE))?;
        old.take("_position")?.map(|position| seek(this.state, index(position)?, None)).transpose()?;
        return old.restore_rest(this.object);
    }
    let Some(parts) = plain(state).downcast::<Frozen<Value>>().filter(|parts| parts.len() >= 3) else {
        let (class, found) = (class_name(this.object), type_name(state));
        return Err(error!(TypeError, "{class}.__setstate__ argument should be 3-tuple, got {found}"));
    };
    this.check_open()?;
    this.replace(bytes_of(data_to_write(parts.get(0))?))?;
    let position = exact_int(parts.get(1))
        .ok_or_else(|| type_error_about("second item of state must be an integer, not {}", parts.get(1)))?;
    this.position
        .set(index(position)?.try_into().map_err(|_| value_error("position value cannot be negative"))?);
    restore_attributes(this.object, parts.get(2), "third")
}

pub(crate) const BYTES_IO: TypeDef = stream_type(
    "BytesIO",
    catalogue::BUFFERED_IO_BASE,
    &[
        constant!("__doc__", || "Bytes in memory."),
        constructor!("BytesIO(initial_bytes=)", construct),
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(initial_bytes=)", initialise),
        method!("__iter__()", traced itself(this)),
        method!("__next__()", traced advance(this)),
        method!("__getstate__()", |this: Stream<Memory>| -> PyResult {
            Ok(new_tuple(&[
                this.value()?,
                Value::int(this.position.get() as i64),
                saved_attributes(this.object)?,
            ]))
        }),
        method!("__setstate__(state, /)", restore),
        getter!("closed", |this: M| this.is_closed.get()),
        method!("close()", close).role(Role::Collects),
        method!("flush()", |this: M| this.check_open().map(drop)),
        method!("isatty()", |this: M| this.check_open().and(Ok(false))),
        method!("readable()", |this: M| this.check_open()),
        method!("seekable()", |this: M| this.check_open()),
        method!("writable()", |this: M| this.check_open()),
        method!("getbuffer()", view),
        method!("getvalue()", |this: M| this.value()),
        method!("read(size=, /)", traced read(this, size)),
        method!("read1(size=, /)", traced read(this, size)),
        method!("readinto(buffer, /)", |this: M, target| fill(target, |size| this
            .read(size, false)
            .map(Some))),
        method!("readline(size=, /)", traced read_line(this, size)),
        method!("readlines(size=, /)", read_lines),
        method!("write(b, /)", write, traced write_quickly(this, data)).role(Role::Collects),
        method!("writelines(lines, /)", |this: M, lines| {
            // Dropped views are found now, as that look would not see an iterator that only this function holds.
            _ = this.check_unviewed();
            this.check_open().and_then(|_| for_each(lines, |line| write(this, line).map(drop)))
        })
        .role(Role::Drains),
        method!("seek(pos, whence=, /)", traced seek(this, offset, whence)),
        method!("tell()", traced tell(this)),
        method!("truncate(size=, /)", truncate).role(Role::Collects),
    ],
)
.blank(blank);
