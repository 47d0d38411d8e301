//! `BufferedReader`, `BufferedWriter` and `BufferedRandom`. They share their state and differ in their methods.

use std::cell::{RefCell, RefMut};

use minipy_core::buffers::access::stored_bytes;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of};
use minipy_core::protocol::calls::{attribute, call_method};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, bare_error, check_room, unless_raised, value_error};
use minipy_core::runtime::values::{NONE, repr_text};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::string::empty_str;
use minipy_core::threads::claims::{claim, is_claimed};
use minipy_core::threads::{are_stopped, writing};
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Buffer, Gc, Loan, Mut, Native, Object, Str, Value, heap, new, opaque, traced_fn};

use crate::base::{next_line, require_that, stream_type, unsupported};
use crate::file::{File, FileState};
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::raw::Raw;
use crate::store::Store;
use crate::stream::{
    NO_LIMIT, NOT_PICKLED, Stream, ask, both, class_name, data_to_write, fill, given, limit_of,
    optional_size, repr_of_stream, retire, shown_attribute, uninitialised_error, watch_layer,
};
use crate::{catalogue, lines};

#[derive(Object)]
#[object(family = catalogue::BUFFERED_READER)]
pub(crate) struct Buffered {
    /// Empty until `__init__` has run, and None after `detach`.
    pub raw: Mut<Value>,
    /// The state of the raw stream, if that is exactly a `FileIO`.
    file: Mut<Option<Gc<FileState>>>,
    writes: bool,
    /// What any other raw stream was last given to read into.
    pub room: Mut<Option<Gc<Buffer<u8>>>>,
    /// It is borrowed for the whole of an operation, so that a handler or a raw stream cannot start another.
    /// The stream is claimed meanwhile, so that other threads wait.
    store: Native<RefCell<Store>>,
}

pub(crate) type BufferedStream = Stream<Buffered>;

impl Buffered {
    fn set_raw(&self, raw: Value) {
        self.raw.set(raw);
        self.file.set(File::exact(raw).map(|file| file.state));
    }

    /// A quick answer for the common case. If it is `false`, the raw stream must be asked.
    #[inline(always)]
    pub fn is_surely_open(&self) -> bool {
        self.file.get().is_some_and(|file| !file.is_closed())
    }
}

impl BufferedStream {
    pub fn blank(class: Gc<Class>) -> BufferedStream {
        let writes = class.layout != catalogue::BUFFERED_READER;
        Stream::new(
            class,
            new!(Buffered {
                raw: Value::EMPTY,
                file: None,
                writes: writes,
                room: None,
                store: RefCell::default()
            }),
        )
    }

    /// `raw` is known to be able to do what this class needs.
    pub fn attach(self, raw: Value, capacity: usize) -> PyResult<()> {
        *self.lock()? = Store::new(capacity);
        self.set_raw(raw);
        Ok(())
    }

    pub fn initialise(self, raw: Value, capacity: Option<i64>) -> PyResult<()> {
        self.set_raw(Value::EMPTY);
        let abilities: &[&str] = match class_of(self.object).layout {
            catalogue::BUFFERED_READER => &["readable"],
            catalogue::BUFFERED_WRITER => &["writable"],
            _ => &["seekable", "readable", "writable"],
        };
        abilities.iter().try_for_each(|ability| require_that(raw, ability).map(drop))?;
        let capacity = usize::try_from(capacity.unwrap_or(DEFAULT_BUFFER_SIZE as i64)).unwrap_or(0);
        if capacity == 0 {
            return Err(value_error("buffer size must be strictly positive"));
        }
        check_room(capacity)?;
        self.attach(raw, capacity)?;
        watch_layer(self.object, raw, self.writes);
        Ok(())
    }

    #[inline]
    fn raw(self) -> PyResult<Raw> {
        match self.raw.get() {
            raw if raw.is_empty() => Err(uninitialised_error()),
            NONE => Err(value_error("raw stream has been detached")),
            raw => Ok(Raw(raw, Gc::of(&*self))),
        }
    }

    #[inline]
    pub fn is_closed(self) -> PyResult<bool> {
        self.raw()?.is_closed()
    }

    /// The raw stream, unless it is closed. What was read from it before that can still be had.
    #[inline]
    fn open_raw(self, activity: &str) -> PyResult<Raw> {
        let raw = self.raw()?;
        if !self.is_surely_open() && raw.is_closed()? && self.lock()?.unread().is_empty() {
            return Err(error!(ValueError, "{activity} closed file"));
        }
        Ok(raw)
    }

    #[inline]
    fn lock(&self) -> PyResult<Loan<RefMut<'_, Store>>> {
        self.store.try_borrow_mut().or_else(|_| self.lock_in_turn())
    }

    #[cold]
    fn lock_in_turn(&self) -> PyResult<Loan<RefMut<'_, Store>>> {
        let _claimed = claim(self.object)?;
        self.store.try_borrow_mut().map_err(|_| {
            let description = repr_text(self.object).unwrap_or_else(|_| class_name(self.object));
            error!(RuntimeError, "reentrant call inside {description}")
        })
    }

    /// The store of a stream that is open, even if another thread was closing it.
    #[inline]
    fn lock_open(&self, activity: &str) -> PyResult<Loan<RefMut<'_, Store>>> {
        self.open_raw(activity)?;
        self.store.try_borrow_mut().or_else(|_| {
            let _claimed = claim(self.object)?;
            self.open_raw(activity).and_then(|_| self.lock())
        })
    }

    /// Whether an exit or a fork has ended a thread in the middle of an operation. Nothing can then be done with the stream.
    fn is_stranded(self) -> bool {
        self.store.try_borrow_mut().is_err() && (are_stopped() || !is_claimed(self.object))
    }

    /// Does an operation that may call the raw stream. `activity` starts the message if that is closed.
    ///
    /// A finaliser that wrote to this stream meanwhile would be refused, and its output lost. So those that the
    /// operation could observe run before it, and the rest after it.
    fn working<T>(self, activity: &str, action: impl FnOnce(&mut Store, Raw) -> PyResult<T>) -> PyResult<T> {
        let work = || {
            let _claimed = claim(self.object)?;
            let raw = self.open_raw(activity)?;
            action(&mut *self.lock()?, raw)
        };
        if !self.writes {
            return work();
        }
        File::prepare_to_write(self.raw()?.0)?;
        writing(|| heap::hold_finalisers(work))
    }

    /// So many bytes, if they are buffered.
    #[inline]
    fn held(self, size: usize) -> PyResult<Option<Gc<Str>>> {
        let mut store = self.lock_open("read of")?;
        if size <= store.unread().len() { store.take(size).map(Some) } else { Ok(None) }
    }

    /// It gives `None` where it would block.
    pub fn read(self, size: usize) -> PyResult<Option<Gc<Str>>> {
        if let Some(data) = self.held(size)? {
            return Ok(Some(data));
        }
        self.working(
            "read of",
            |store, raw| if size == NO_LIMIT { store.read_rest(raw) } else { store.read(raw, size) },
        )
    }

    /// What is buffered, or else what one read gives.
    pub fn read_once(self, limit: usize) -> PyResult<Option<Gc<Str>>> {
        self.working("read of", |store, raw| {
            let limit = if limit == NO_LIMIT { store.capacity() } else { limit };
            if limit > 0 && store.unread().is_empty() && store.fetch(raw, limit)?.is_none() {
                return Ok(None);
            }
            store.take(limit).map(Some)
        })
    }

    /// A whole line, if one is buffered.
    #[inline]
    pub fn held_line(self, limit: usize) -> PyResult<Option<Gc<Str>>> {
        let mut store = self.lock_open("readline of")?;
        let line @ [.., b'\n'] = lines::first_line(store.unread(), limit) else { return Ok(None) };
        let length = line.len();
        store.take(length).map(Some)
    }

    #[inline]
    fn read_line(self, limit: usize) -> PyResult<Gc<Str>> {
        let held = self.held_line(limit)?;
        held.map_or_else(|| self.working("readline of", |store, raw| store.read_line(raw, limit)), Ok)
    }

    /// Buffers the data if there is room, and tells whether there was.
    #[inline]
    fn keep(self, data: Gc<Str>) -> PyResult<bool> {
        let mut store = self.lock_open("write to")?;
        if store.has_room_for(data.len()) { store.keep(data.as_bytes()).and(Ok(true)) } else { Ok(false) }
    }

    /// Takes over the bytes that a text stream has gathered. If it fails, each is still in one place or the other.
    pub fn absorb(self, gathered: &RefCell<Vec<u8>>) -> PyResult<()> {
        let mut store = self.lock_open("write to")?;
        if store.has_room_for(gathered.borrow().len()) {
            return store.absorb(gathered);
        }
        drop(store);
        self.working("write to", |store, raw| {
            store.rewind(raw)?;
            if !store.has_room_for(gathered.borrow().len()) {
                store.flush(raw)?;
            }
            store.absorb(gathered)?;
            if store.has_room_for(0) { Ok(()) } else { store.flush(raw) }
        })
    }

    pub fn flush(self) -> PyResult<()> {
        if self.is_stranded() {
            return Ok(());
        }
        if self.lock_open("flush of")?.is_empty() {
            return Ok(());
        }
        self.working("flush of", |store, raw| store.flush(raw).and_then(|()| store.rewind(raw)))
    }

    fn pass_on(self, method: &str) -> PyResult {
        call_method(self.raw()?.0, method, &[])
    }
}

#[opaque]
fn read_quickly(this: Value, size: Value) -> PyResult {
    let Some(size @ 0..) = size.as_int() else { return Ok(Value::EMPTY) };
    Ok(BufferedStream::of(this)?.held(size as usize)?.map_or(Value::EMPTY, bytes_of))
}

fn read(this: Value, size: Value) -> PyResult {
    let size = match optional_size(size)? {
        None | Some(-1) => NO_LIMIT,
        Some(size) => size.try_into().map_err(|_| value_error("read length must be non-negative or -1"))?,
    };
    Ok(BufferedStream::of(this)?.read(size)?.map_or(NONE, bytes_of))
}

fn read_once(this: BufferedStream, size: Option<i64>) -> PyResult {
    let data = this.read_once(size.and_then(|size| size.try_into().ok()).unwrap_or(NO_LIMIT))?;
    Ok(bytes_of(data.unwrap_or_else(empty_str)))
}

/// A target that is small goes through the buffer, and one that is large takes a read of its own.
fn read_once_into(this: BufferedStream, target: Value) -> PyResult {
    fill(target, |size| {
        this.working("readinto of", |store, raw| {
            let (missing, is_empty) = (size.saturating_sub(store.unread().len()), store.unread().is_empty());
            if missing > store.capacity() || missing > 0 && is_empty {
                let count = store.fetch(raw, missing.max(store.capacity()))?;
                if count.is_none() && is_empty {
                    return Ok(None);
                }
            }
            store.take(size).map(Some)
        })
    })
}

fn peek(this: BufferedStream, _size: Option<i64>) -> PyResult {
    this.working("peek of", |store, raw| {
        if store.unread().is_empty() {
            store.fetch(raw, store.capacity())?;
        }
        Ok(bytes_of(Str::try_new(store.unread())?))
    })
}

#[opaque]
fn read_line_quickly(this: Value, size: Value) -> PyResult {
    if !size.is_empty() && size.as_int().is_none() {
        return Ok(Value::EMPTY);
    }
    Ok(BufferedStream::of(this)?.held_line(limit_of(size)?)?.map_or(Value::EMPTY, bytes_of))
}

fn read_line(this: Value, size: Value) -> PyResult {
    BufferedStream::of(this)?.read_line(limit_of(size)?).map(bytes_of)
}

#[opaque]
fn advance(this: Value) -> PyResult {
    let Some(stream) = BufferedStream::exact(this) else { return next_line(this) };
    let line = stream.read_line(NO_LIMIT)?;
    if line.is_empty() { Err(bare_error(Exc::StopIteration)) } else { Ok(bytes_of(line)) }
}

#[opaque]
fn write_quickly(this: Value, data: Value) -> PyResult {
    if !(1..DEFAULT_BUFFER_SIZE).contains(&stored_bytes(data)) {
        return Ok(Value::EMPTY);
    }
    let data = data_to_write(data)?;
    Ok(if BufferedStream::of(this)?.keep(data)? { Value::int(data.len() as i64) } else { Value::EMPTY })
}

fn write(this: BufferedStream, data: Value) -> PyResult<usize> {
    let data = data_to_write(data)?;
    if !this.keep(data)? {
        this.working("write to", |store, raw| store.write(raw, data.as_bytes()))?;
    }
    Ok(data.len())
}

fn seek(this: BufferedStream, offset: Value, whence: Option<i64>) -> PyResult<i64> {
    let (raw, whence) = (this.raw()?, whence.unwrap_or(0));
    // The last two are `SEEK_DATA` and `SEEK_HOLE`.
    if !(0..=4).contains(&whence) {
        return Err(error!(ValueError, "whence value {whence} unsupported"));
    }
    this.open_raw("seek of")?;
    if !ask(raw.0, "seekable")? {
        return unsupported("File or stream is not seekable.");
    }
    let offset = unless_raised(Exc::OverflowError, index(offset))?;
    let offset = offset.ok_or_else(|| value_error("cannot fit 'int' into an offset-sized integer"))?;
    this.working("seek of", |store, raw| store.seek(raw, offset, whence))
}

fn tell(this: BufferedStream) -> PyResult<i64> {
    Ok(this.raw()?.tell()?.saturating_add(this.lock()?.lead()).max(0))
}

fn truncate(this: BufferedStream, size: Value) -> PyResult {
    let raw = this.open_raw("truncate of")?;
    if !this.writes {
        return unsupported("truncate");
    }
    this.flush()?;
    call_method(raw.0, "truncate", &[given(size).unwrap_or(NONE)])
}

fn close(this: BufferedStream) -> PyResult<()> {
    if this.is_stranded() {
        retire(this.object);
        return Ok(());
    }
    let _claimed = claim(this.object)?;
    drop(this.lock()?);
    if this.is_closed()? {
        retire(this.object);
        return Ok(());
    }
    let raw = this.raw()?;
    let flushed = call_method(this.object, "flush", &[]);
    let mut store = this.lock()?;
    let closed = heap::hold_finalisers(|| call_method(raw.0, "close", &[])).map(|_| retire(this.object));
    *store = Store::new(store.capacity());
    this.room.set(None);
    both(flushed, closed)
}

fn detach(this: BufferedStream) -> PyResult {
    let raw = this.raw()?;
    call_method(this.object, "flush", &[])?;
    this.set_raw(NONE);
    retire(this.object);
    Ok(raw.0)
}

fn describe(this: Value) -> PyResult<String> {
    repr_of_stream(this, || Ok(format!("<{}{}>", class_name(this), shown_attribute(this, "name")?)))
}

/// What a `for` loop gets next from a `BufferedReader`, if that needs no reading.
#[opaque]
#[inline]
fn held_item(file: Value) -> PyResult<Option<Value>> {
    Ok(BufferedStream::of(file)?.held_line(NO_LIMIT)?.map(bytes_of))
}

type B = BufferedStream;

macro_rules! buffered_type {
    ($name:literal, $doc:literal, $($rest:tt)*) => {
        buffered_type!(@ $name [
            constant!("__doc__", || $doc),
            static_method!("__new__(cls, /, *args, **kwargs)", |class| B::blank(class).object),
            method!("__init__(raw, buffer_size=)", B::initialise),
            method!("__repr__()", describe),
            NOT_PICKLED,
            getter!("raw", |this: B| given(this.raw.get()).unwrap_or(NONE)),
            getter!("closed", B::is_closed),
            getter!("name", |this: B| attribute(this.raw()?.0, "name")),
            getter!("mode", |this: B| attribute(this.raw()?.0, "mode")),
            method!("close()", close).role(Role::Collects),
            method!("detach()", detach),
            method!("fileno()", |this: B| this.pass_on("fileno")),
            method!("isatty()", |this: B| this.pass_on("isatty")),
            method!("seekable()", |this: B| this.pass_on("seekable")),
            method!("seek(target, whence=, /)", seek),
            method!("tell()", tell),
            method!("truncate(pos=, /)", truncate),
        ] $($rest)*)
    };
    (@ $name:literal [$($rows:tt)*] reading $($rest:tt)*) => {
        buffered_type!(@ $name [
            $($rows)*
            method!("__next__()", traced advance(this)),
            method!("readable()", |this: B| this.pass_on("readable")),
            method!("peek(size=, /)", peek),
            method!("read(size=, /)", read, traced read_quickly(this, size)).role(Role::Collects),
            method!("read1(size=, /)", read_once).role(Role::Collects),
            method!("readinto(buffer, /)", |this: B, target| fill(target, |size| this.read(size))),
            method!("readinto1(buffer, /)", read_once_into),
            method!("readline(size=, /)", read_line, traced read_line_quickly(this, size)).role(Role::Collects),
        ] $($rest)*)
    };
    (@ $name:literal [$($rows:tt)*] writing) => {
        buffered_type!(@ $name [
            $($rows)*
            method!("writable()", |this: B| this.pass_on("writable")),
            method!("write(buffer, /)", write, traced write_quickly(this, data)).role(Role::Collects),
        ] with method!("flush()", B::flush).role(Role::Collects))
    };
    (@ $name:literal [$($rows:tt)*] with $flush:expr) => {
        stream_type($name, catalogue::BUFFERED_IO_BASE, &[$($rows)* $flush])
    };
}

pub(crate) const BUFFERED_READER: TypeDef = buffered_type!(
    "BufferedReader",
    "A buffer for reading a raw stream.",
    reading with method!("flush()", |this: B| this.pass_on("flush"))
)
.held_item(traced_fn!(|file| held_item(file)));
pub(crate) const BUFFERED_WRITER: TypeDef =
    buffered_type!("BufferedWriter", "A buffer for writing to a raw stream.", writing);
pub(crate) const BUFFERED_RANDOM: TypeDef = buffered_type!(
    "BufferedRandom",
    "A buffer for reading and writing a raw stream that can seek.",
    reading writing
);
