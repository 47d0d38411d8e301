//! `FileIO`: a descriptor, with no buffer.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use minipy_builtins::text::codec::convert::encode_as;
use minipy_builtins::text::codec::form_named;
use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{Class, plain, set_rare_field, versioned_of};
use minipy_core::protocol::calls::{call_method, call_unbound, call2};
use minipy_core::protocol::conversions::{exact_int, index, try_index};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, memory_error, type_error, type_error_about, unless_raised, value_error, warn,
};
use minipy_core::runtime::resources::{self, Identity, Subject, kind};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, as_bool, present, text_of, type_name};
use minipy_core::text::bytes::bytes_of;
use minipy_core::{constant, error, getter, method, static_method};
use minipy_os::system::descriptors;
use rustix::fs::{FileType, OFlags};
use rustix::io::Errno;
use tracewright::{Gc, Mut, Object, Str, Traced, Value, intern, new};

use crate::base::{stream_type, unsupported};
use crate::catalogue;
use crate::module::DEFAULT_BUFFER_SIZE;
use crate::stream::{
    NO_LIMIT, NOT_PICKLED, Stream, both, class_name, closed_error, data_of, data_to_write, fill, given,
    limit_of, repr_of_stream, retire, shown_attribute,
};

const CLOSED: i64 = -1;
const MAX_BLOCK_SIZE: usize = 8 << 20;

/// The letter of a mode that says what happens to the file on opening it.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(crate) enum Intent {
    Read,
    Write,
    Create,
    Append,
}

#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub intent: Intent,
    /// It has a `+`.
    pub is_update: bool,
}

impl Mode {
    /// `others` are the letters that mean nothing here.
    pub fn parse(text: Gc<Str>, others: &[u8]) -> PyResult<Mode> {
        let (mut intent, mut is_update) = (None, false);
        let unclear =
            || value_error("Must have exactly one of create/read/write/append mode and at most one plus");
        for letter in text.as_bytes() {
            let is_repeated = match letter {
                b'r' => intent.replace(Intent::Read).is_some(),
                b'w' => intent.replace(Intent::Write).is_some(),
                b'x' => intent.replace(Intent::Create).is_some(),
                b'a' => intent.replace(Intent::Append).is_some(),
                b'+' => std::mem::replace(&mut is_update, true),
                _ if others.contains(letter) => false,
                _ => return Err(error!(ValueError, "invalid mode: {}", text_of(text))),
            };
            if is_repeated {
                return Err(unclear());
            }
        }
        Ok(Mode { intent: intent.ok_or_else(unclear)?, is_update })
    }

    pub fn reads(self) -> bool {
        self.is_update || self.intent == Intent::Read
    }

    pub fn writes(self) -> bool {
        self.is_update || self.intent != Intent::Read
    }

    fn flags(self) -> OFlags {
        let access = match (self.reads(), self.writes()) {
            (true, true) => OFlags::RDWR,
            (true, false) => OFlags::RDONLY,
            (false, _) => OFlags::WRONLY,
        };
        let opening = match self.intent {
            Intent::Read => OFlags::empty(),
            Intent::Write => OFlags::CREATE | OFlags::TRUNC,
            Intent::Create => OFlags::CREATE | OFlags::EXCL,
            Intent::Append => OFlags::CREATE | OFlags::APPEND,
        };
        access | opening | OFlags::CLOEXEC
    }

    fn text(self) -> &'static str {
        match (self.intent, self.is_update) {
            (Intent::Read, false) => "rb",
            (Intent::Write, false) => "wb",
            (Intent::Read | Intent::Write, true) => "rb+",
            (Intent::Create, false) => "xb",
            (Intent::Create, true) => "xb+",
            (Intent::Append, false) => "ab",
            (Intent::Append, true) => "ab+",
        }
    }
}

#[derive(Object)]
#[object(family = catalogue::FILE_IO)]
pub(crate) struct FileState {
    number: Mut<i64>,
    intent: Mut<Intent>,
    is_update: Mut<bool>,
    closes_descriptor: Mut<bool>,
    /// This field and the next three say what the file was when it was opened.
    is_regular: Mut<bool>,
    key: Mut<u64>,
    size: Mut<usize>,
    block_size: Mut<usize>,
}

pub(crate) type File = Stream<FileState>;

impl FileState {
    pub fn mode(&self) -> Mode {
        Mode { intent: self.intent.get(), is_update: self.is_update.get() }
    }

    pub fn is_closed(&self) -> bool {
        self.number.get() == CLOSED
    }

    pub fn owns_descriptor(&self) -> bool {
        !self.is_closed() && self.closes_descriptor.get()
    }

    pub fn is_regular(&self) -> bool {
        self.is_regular.get()
    }

    pub fn buffer_size(&self) -> usize {
        self.block_size.get().clamp(DEFAULT_BUFFER_SIZE, MAX_BLOCK_SIZE)
    }

    fn number(&self) -> PyResult<i64> {
        if self.is_closed() {
            Err(value_error("I/O operation on closed file"))
        } else {
            Ok(self.number.get())
        }
    }

    fn number_to_read(&self) -> PyResult<i64> {
        let number = self.number()?;
        if self.mode().reads() { Ok(number) } else { unsupported("File not open for reading") }
    }

    fn number_to_write(&self) -> PyResult<i64> {
        let number = self.number()?;
        if self.mode().writes() { Ok(number) } else { unsupported("File not open for writing") }
    }

    pub fn is_terminal(&self) -> bool {
        !self.is_regular.get() && descriptors::is_terminal(self.number.get())
    }

    pub fn is_seekable(&self) -> PyResult<bool> {
        let number = self.number()?;
        Ok(self.is_regular.get() || descriptors::seek(number, 0, 1).is_ok())
    }

    fn seek_to_start_of_appending(&self) -> PyResult<()> {
        if self.intent.get() == Intent::Append && self.is_seekable()? {
            descriptors::seek(self.number()?, 0, 2)?;
        }
        Ok(())
    }
}

impl File {
    fn subject(self) -> Subject {
        let identity = Identity { key: self.key.get(), is_regular: self.is_regular.get() };
        Subject { number: self.number.get(), owner: self.object, identity: Some(identity) }
    }

    /// Looks for the dropped resources that a write to `stream` could observe, for a layer above it that cannot
    /// have finalisers run once it has begun.
    pub fn prepare_to_write(stream: Value) -> PyResult<()> {
        match plain(stream).downcast() {
            Some(state) => File { object: stream, state }.subject().before_writing(),
            None if plain(stream).family() == catalogue::BYTES_IO => Ok(()),
            None => {
                resources::before_writing_elsewhere();
                Ok(())
            }
        }
    }

    /// Appends what one call gives, and counts it. Like `write`, it gives `None` where it would block.
    pub fn read_onto(self, data: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        self.number_to_read()?;
        self.subject().before_reading()?;
        unless_raised(Exc::BlockingIOError, descriptors::read_onto(self.number_to_read()?, data, limit))
    }

    /// Appends the rest of the file. Gives `false` if it stopped because it would block.
    pub fn read_rest_onto(self, data: &mut Vec<u8>) -> PyResult<bool> {
        let mut expected = self.size.get();
        if expected > DEFAULT_BUFFER_SIZE {
            expected = expected.saturating_sub(self.seek(0, 1).unwrap_or(0) as usize);
        }
        // With a byte to spare, the read that finds the end needs no more room.
        data.try_reserve_exact(if expected == 0 { 8192 } else { expected + 1 })
            .map_err(|_| memory_error())?;
        loop {
            let room = data.capacity() - data.len();
            match self.read_onto(data, if room == 0 { data.len() } else { room })? {
                Some(1..) => {}
                end => return Ok(end.is_some()),
            }
        }
    }

    pub fn write(self, data: &[u8]) -> PyResult<Option<usize>> {
        self.number_to_write()?;
        self.subject().before_writing()?;
        unless_raised(Exc::BlockingIOError, descriptors::write_from(self.number_to_write()?, data))
    }

    pub fn seek(self, offset: i64, whence: i64) -> PyResult<i64> {
        if whence > 1 {
            self.subject().before_examining();
        }
        descriptors::seek(self.number()?, offset, whence)
    }

    fn let_go(self) -> PyResult<()> {
        let (is_owner, number) = (self.owns_descriptor(), self.number.get());
        self.subject().let_go();
        self.number.set(CLOSED);
        if is_owner { descriptors::close(number) } else { Ok(()) }
    }

    pub fn blank(class: Gc<Class>) -> File {
        let state = new!(FileState {
            number: CLOSED,
            intent: Intent::Write,
            is_update: false,
            closes_descriptor: true,
            is_regular: false,
            key: 0,
            size: 0,
            block_size: 0,
        });
        Stream::new(class, state)
    }

    /// Stands for a descriptor, of which `status` is what `fstat` says.
    pub fn attach(self, number: i64, mode: Mode, closes: bool, status: Option<&rustix::fs::Stat>) {
        self.number.set(number);
        self.intent.set(mode.intent);
        self.is_update.set(mode.is_update);
        self.closes_descriptor.set(closes);
        let regular = status.filter(|status| FileType::from_raw_mode(status.st_mode).is_file());
        self.is_regular.set(regular.is_some());
        self.key.set(status.map_or(0, |status| Identity::of(status).key));
        self.size.set(regular.map_or(0, |status| status.st_size as usize));
        self.block_size.set(status.map_or(0, |status| status.st_blksize as usize));
    }

    pub fn open(self, target: Target, mode: Mode, closes: bool, opener: Value) -> PyResult<()> {
        self.let_go()?;
        let Target { name, lent, path } = target;
        let number = match (lent, given(opener)) {
            (Some(number), _) => number,
            _ if !closes => return Err(value_error("Cannot use closefd=False with file name")),
            (None, Some(opener)) => call_opener(opener, name, mode)?,
            (None, None) => {
                let path = OsStr::from_bytes(path.as_deref().map_or(&[], Str::as_bytes));
                descriptors::open_path(path, mode.flags(), 0o666).map_err(|error| about(error, name))?
            }
        };
        let outcome = self.adopt(number, name, mode, closes, lent.is_some() || given(opener).is_some());
        if outcome.is_err() {
            self.closes_descriptor.set(lent.is_none());
            self.number.set(number);
            // The first error says more.
            _ = self.let_go();
        }
        outcome
    }

    /// A descriptor that `is_lent` was opened by the program, perhaps for more than `mode` says.
    fn adopt(self, number: i64, name: Value, mode: Mode, closes: bool, is_lent: bool) -> PyResult<()> {
        let status = descriptors::status_of(number)?;
        if FileType::from_raw_mode(status.st_mode).is_dir() {
            return Err(about(os_error(&Errno::ISDIR.into()), name));
        }
        self.attach(number, mode, closes, Some(&status));
        set_attribute(self.object, intern("name"), name)?;
        self.seek_to_start_of_appending()?;
        watched(self.object);
        match (self.is_regular.get(), mode.writes() || is_lent && descriptors::is_writable(number)) {
            _ if !closes && !mode.writes() => Ok(()),
            (true, true) => self.subject().hold(kind::WRITER, closes),
            (true, false) => self.subject().hold(kind::READER, closes),
            (false, true) => self.subject().hold(kind::SENDER, closes),
            (false, false) => self.subject().hold(kind::CHANNEL, closes),
        }
    }
}

/// What is about to be opened: a descriptor that the program has `lent`, or else a path.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    name: Value,
    lent: Option<i64>,
    path: Option<Gc<Str>>,
}

impl Target {
    /// It also looks for the dropped files that opening this one could observe.
    pub fn of(name: Value, mode: Mode) -> PyResult<Target> {
        let lent = descriptor_in(name)?;
        let path = lent.is_none().then(|| path_in(name)).transpose()?;
        if let Some(path) = path {
            resources::before_opening(OsStr::from_bytes(path.as_bytes()), mode.writes());
        }
        Ok(Target { name, lent, path })
    }
}

fn about(error: Gc<Exception>, name: Value) -> Gc<Exception> {
    if error.is(Exc::OSError) {
        set_rare_field(Value::object(error), "filename", name);
    }
    error
}

fn descriptor_in(name: Value) -> PyResult<Option<i64>> {
    if as_bool(name).is_some() {
        warn(Exc::RuntimeWarning, "bool is used as a file descriptor")?;
    }
    match try_index(name)?.and_then(Value::as_int).and_then(|number| i32::try_from(number).ok()) {
        Some(..0) => Err(value_error("negative file descriptor")),
        number => Ok(number.map(i64::from)),
    }
}

/// `os.fspath`
pub(crate) fn file_system_path(name: Value) -> PyResult {
    let is_path = |value| plain(value).is::<Str>() || data_of(value).is_some();
    if is_path(name) {
        return Ok(name);
    }
    let Some(method) = given(versioned_of(name).lookup(intern("__fspath__"))) else {
        return Err(type_error_about("expected str, bytes or os.PathLike object, not {}", name));
    };
    let path = call_unbound(method, name, Value::EMPTY, Value::EMPTY)?;
    if is_path(path) {
        return Ok(path);
    }
    let (class, found) = (type_name(name), type_name(path));
    Err(error!(TypeError, "expected {class}.__fspath__() to return str or bytes, not {found}"))
}

fn path_in(name: Value) -> PyResult<Gc<Str>> {
    let path = file_system_path(name)?;
    let is_bytes = data_of(path).is_some();
    let mut path = data_of(path).map_or_else(|| from_argument(path), Ok)?;
    if !is_bytes && path.len() != path.char_count() {
        let utf8 = form_named(None).expect("UTF-8 is built in");
        path = encode_as(utf8, path, Some(intern("surrogateescape")), Vec::new())?;
    }
    if path.as_bytes().contains(&0) { Err(value_error("embedded null byte")) } else { Ok(path) }
}

fn call_opener(opener: Value, name: Value, mode: Mode) -> PyResult<i64> {
    let number = call2(opener, name, Value::int(mode.flags().bits().into()))?;
    match index(exact_int(number).ok_or_else(|| type_error("expected integer from opener"))?)? {
        number @ ..0 => Err(error!(ValueError, "opener returned {number}")),
        number => descriptors::set_inheritable(number, false).and(Ok(number)),
    }
}

pub(crate) fn mode_text(function: &str, mode: Value) -> PyResult<Gc<Str>> {
    let Some(mode) = present(mode) else { return Ok(vm().characters.get(b'r')) };
    let text = plain(mode).downcast();
    text.ok_or_else(|| error!(TypeError, "{function}() argument 'mode' must be str, not {}", type_name(mode)))
}

fn initialise(this: File, name: Value, mode: Value, closes: Option<bool>, opener: Value) -> PyResult<()> {
    let mode = Mode::parse(mode_text("FileIO", mode)?, b"b")?;
    this.open(Target::of(name, mode)?, mode, closes.unwrap_or(true), opener)
}

fn read_up_to(this: File, limit: usize) -> PyResult<Option<Gc<Str>>> {
    let mut data = Vec::new();
    let has_answer = match limit {
        NO_LIMIT => this.read_rest_onto(&mut data)? || !data.is_empty(),
        _ => this.read_onto(&mut data, limit.min(i32::MAX as usize))?.is_some(),
    };
    Ok(if has_answer { Some(Str::try_new(&data)?) } else { None })
}

fn read(this: File, size: Value) -> PyResult {
    Ok(read_up_to(this, limit_of(size)?)?.map_or(NONE, bytes_of))
}

fn write(this: File, data: Value) -> PyResult {
    Ok(this.write(data_to_write(data)?.as_bytes())?.map_or(NONE, |count| Value::int(count as i64)))
}

fn truncate(this: File, size: Value) -> PyResult<i64> {
    this.number_to_write()?;
    let size = given(size).map_or_else(|| this.seek(0, 1), index)?;
    this.subject().before_examining();
    descriptors::truncate(this.number()?, size)?;
    this.size.set(0);
    Ok(size)
}

fn close(this: File) -> PyResult<()> {
    if this.is_closed() {
        return Ok(());
    }
    let is_plain = File::untouched(this.object, "flush").is_some();
    let flushed = if is_plain { Ok(NONE) } else { call_method(this.object, "flush", &[]) };
    retire(this.object);
    both(flushed, this.let_go())
}

fn describe(this: File) -> PyResult<String> {
    let class = class_name(this.object);
    if this.is_closed() {
        return Ok(format!("<{class} [closed]>"));
    }
    repr_of_stream(this.object, || {
        let mut name = shown_attribute(this.object, "name")?;
        if name.is_empty() {
            name = format!(" fd={}", this.number.get());
        }
        let closes = if this.closes_descriptor.get() { "True" } else { "False" };
        Ok(format!("<{class}{name} mode='{}' closefd={closes}>", this.mode().text()))
    })
}

pub(crate) const FILE_IO: TypeDef = stream_type(
    "FileIO",
    catalogue::RAW_IO_BASE,
    &[
        constant!("__doc__", || "A file of the system, with no buffer."),
        static_method!("__new__(cls, /, *args, **kwargs)", |class| File::blank(class).object),
        method!("__init__(file, mode=, closefd=, opener=)", initialise).role(Role::Collects),
        method!("__repr__()", describe),
        NOT_PICKLED,
        getter!("closed", |this: File| this.is_closed()),
        getter!("closefd", |this: File| this.closes_descriptor.get()),
        getter!("mode", |this: File| this.mode().text()),
        getter!("_blksize", |this: File| this.block_size.get()),
        method!("close()", close),
        method!("fileno()", |this: File| this.number()),
        method!("flush()", |this: File| if this.is_closed() { Err(closed_error()) } else { Ok(()) }),
        method!("isatty()", |this: File| this.number().map(descriptors::is_terminal)),
        method!("readable()", |this: File| this.number().map(|_| this.mode().reads())),
        method!("writable()", |this: File| this.number().map(|_| this.mode().writes())),
        method!("seekable()", |this: File| this.is_seekable()),
        method!("read(size=, /)", read).role(Role::Collects),
        method!("readall()", |this: File| read(this, NONE)).role(Role::Collects),
        method!("readinto(buffer, /)", |this: File, target| fill(target, |size| read_up_to(this, size))),
        method!("write(b, /)", write).role(Role::Collects),
        method!("seek(pos, whence=, /)", |this: File, offset, whence: Option<i64>| this
            .seek(offset, whence.unwrap_or(0))),
        method!("tell()", |this: File| this.seek(0, 1)),
        method!("truncate(size=, /)", truncate),
    ],
);
