//! The module `mmap`: making a map, and the system calls on a whole one. `access` has reading and writing.

mod access;

use std::cell::RefCell;
use std::io;

use minipy_builtins::memory_view::{EXPORT, RELEASE};
use minipy_core::buffers::export::check_unviewed;
use minipy_core::buffers::mapped::{MappedFile, OpenMap};
use minipy_core::objects::class::full_name;
use minipy_core::objects::exception::{Exception, exception_class};
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::layout::class_of;
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::resources::{Subject, after_failure, kind};
use minipy_core::{constant, constructor, error, getter, method};
use minipy_sys::Mapping;
use rustix::fs::FileType;
use rustix::io::Errno;
use tracewright::heap::{self, Resource};
use tracewright::{Args, Gc, Value, new};

const ACCESS_DEFAULT: i64 = 0;
const ACCESS_READ: i64 = 1;
const ACCESS_WRITE: i64 = 2;
const ACCESS_COPY: i64 = 3;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
/// What the collector is told that a map of a file takes. Its pages are the system's cache, but a process may have only
/// so many maps.
const FILE_MAP_COST: usize = 1 << 16;

type M = Gc<MappedFile>;

fn failure(error: impl Into<io::Error>) -> Gc<Exception> {
    os_error(&error.into())
}

fn c_int(number: i64) -> PyResult<i32> {
    let side = if number < 0 { "less than minimum" } else { "greater than maximum" };
    number.try_into().map_err(|_| error!(OverflowError, "signed integer is {side}"))
}

/// Makes the three agree: a program gives either `access`, or `flags` and `prot`.
fn settle_access(access: i64, flags: i32, protection: i32) -> PyResult<(i64, i32, i32)> {
    if access != ACCESS_DEFAULT && (flags, protection) != (libc::MAP_SHARED, READ_WRITE) {
        return Err(value_error("mmap can't specify both access and flags, prot."));
    }
    Ok(match access {
        ACCESS_READ => (access, libc::MAP_SHARED, libc::PROT_READ),
        ACCESS_WRITE => (access, libc::MAP_SHARED, READ_WRITE),
        ACCESS_COPY => (access, libc::MAP_PRIVATE, READ_WRITE),
        ACCESS_DEFAULT if protection & READ_WRITE == READ_WRITE => (access, flags, protection),
        ACCESS_DEFAULT if protection & libc::PROT_WRITE != 0 => (ACCESS_WRITE, flags, protection),
        ACCESS_DEFAULT => (ACCESS_READ, flags, protection),
        _ => return Err(value_error("mmap invalid access parameter.")),
    })
}

/// How much of the file to map, where a `length` of zero means all from `offset` on.
fn length_in_file(number: i64, length: i64, offset: i64) -> PyResult<i64> {
    let file = minipy_sys::borrow(number).map_err(failure)?;
    Subject::of(number).before_examining();
    let status = rustix::fs::fstat(file).map_err(failure)?;
    match (length, status.st_size) {
        _ if !FileType::from_raw_mode(status.st_mode).is_file() => Ok(length),
        (0, 0) => Err(value_error("cannot mmap an empty file")),
        (0, size) if offset >= size => Err(value_error("mmap offset is greater than file size")),
        (0, size) => Ok(size - offset),
        (_, size) if length > size - offset => Err(value_error("mmap length is greater than file size")),
        _ => Ok(length),
    }
}

fn duplicate(number: i64) -> PyResult<i64> {
    let file = minipy_sys::borrow(number).map_err(failure)?;
    let attempt = || rustix::io::fcntl_dupfd_cloexec(file, 0);
    let copy = attempt().or_else(|error| if after_failure(error) { attempt() } else { Err(error) });
    Ok(std::os::fd::IntoRawFd::into_raw_fd(copy.map_err(failure)?).into())
}

fn construct(
    number: i64,
    length: i64,
    flags: Option<i64>,
    protection: Option<i64>,
    access: Option<i64>,
    offset: Option<i64>,
    tracks_descriptor: Option<Value>,
) -> PyResult<M> {
    let (descriptor, offset) = (c_int(number)?, offset.unwrap_or(0));
    let (flags, protection) =
        (flags.map_or(Ok(libc::MAP_SHARED), c_int)?, protection.map_or(Ok(READ_WRITE), c_int)?);
    let tracks_descriptor = tracks_descriptor.map_or(Ok(true), truth)?;
    if length < 0 || offset < 0 {
        return Err(error!(
            OverflowError,
            "memory mapped {} must be positive",
            if length < 0 { "length" } else { "offset" }
        ));
    }
    let (access, flags, protection) = settle_access(access.unwrap_or(ACCESS_DEFAULT), flags, protection)?;
    let is_anonymous = descriptor == -1;
    let length = if is_anonymous { length } else { length_in_file(number, length, offset)? } as usize;
    let flags = if is_anonymous { flags | libc::MAP_ANONYMOUS } else { flags };
    let attempt = || Mapping::new(length, protection, flags, descriptor, offset);
    let mapping = attempt().or_else(|error| {
        if Errno::from_io_error(&error) != Some(Errno::NOMEM) {
            return Err(error);
        }
        // Maps that the program has dropped may hold the room.
        heap::collect();
        attempt()
    });
    let mapping = mapping.map_err(failure)?;
    let descriptor = (tracks_descriptor && !is_anonymous).then(|| duplicate(number)).transpose()?;
    let map = new!(MappedFile {
        open: RefCell::new(Some(OpenMap { mapping, descriptor, access, flags, offset, tracks_descriptor })),
        length: length,
        position: 0,
        is_read_only: access == ACCESS_READ,
        export: None,
    });
    heap::note_external(if is_anonymous { length } else { FILE_MAP_COST });
    if descriptor.is_some() {
        Resource::open(Value::object(map), kind::READER, 0);
    }
    Ok(map)
}

fn close(map: M) -> PyResult<()> {
    check_unviewed(&map.export, "cannot close exported pointers exist")?;
    Resource::close(Value::object(map));
    map.length.set(0);
    map.open.take();
    Ok(())
}

fn file_size(map: M) -> PyResult<i64> {
    let number = map.with_open(|open| open.descriptor)?.unwrap_or(-1);
    Ok(rustix::fs::fstat(minipy_sys::borrow(number).map_err(failure)?).map_err(failure)?.st_size)
}

fn resize(map: M, size: i64) -> PyResult<()> {
    map.check_open()?;
    check_unviewed(&map.export, "mmap can't resize with extant buffers exported.")?;
    map.with_open(|open| {
        let is_shared_memory = open.descriptor.is_none() && open.flags & libc::MAP_PRIVATE == 0;
        if !open.tracks_descriptor {
            return Err(value_error("mmap can't resize with trackfd=False."));
        } else if matches!(open.access, ACCESS_READ | ACCESS_COPY) {
            return Err(type_error("mmap can't resize a readonly or copy-on-write memory map."));
        }
        let end = open
            .offset
            .checked_add(size)
            .filter(|_| size >= 0)
            .ok_or_else(|| value_error("new size out of range"))?;
        if is_shared_memory && size as usize > map.length.get() {
            return Err(value_error("mmap: can't expand a shared anonymous mapping"));
        }
        if let Some(number) = open.descriptor {
            rustix::fs::ftruncate(minipy_sys::borrow(number).map_err(failure)?, end as u64)
                .map_err(failure)?;
        }
        open.mapping.resize(size as usize).map_err(failure)
    })??;
    map.length.set(size as usize);
    Ok(())
}

fn flush(map: M, offset: Option<i64>, size: Option<i64>) -> PyResult<()> {
    map.check_open()?;
    let (offset, size) = (offset.unwrap_or(0), size.unwrap_or(map.length.get() as i64));
    let range = access::inside(map, offset, size).ok_or_else(|| value_error("flush values out of range"))?;
    map.with_open(|open| match open.access {
        ACCESS_READ | ACCESS_COPY => Ok(()),
        _ => open.mapping.flush(range).map_err(failure),
    })?
}

fn advise(map: M, advice: i64, start: Option<i64>, length: Option<i64>) -> PyResult<()> {
    map.check_open()?;
    let (advice, size) = (c_int(advice)?, map.length.get() as i64);
    let (start, length) = (start.unwrap_or(0), length.unwrap_or(size));
    if !(0..size).contains(&start) {
        return Err(value_error("madvise start out of bounds"));
    } else if length < 0 {
        return Err(value_error("madvise length invalid"));
    }
    let end = start.checked_add(length).ok_or_else(|| error!(OverflowError, "madvise length too large"))?;
    map.with_open(|open| open.mapping.advise(start as usize..end.min(size) as usize, advice))?
        .map_err(failure)
}

fn describe(this: Value) -> PyResult<String> {
    let (map, class): (M, _) = (from_argument(this)?, class_of(this));
    let name = if class.is_builtin { full_name(class) } else { class.name.get().to_string() };
    let Ok((access, offset)) = map.with_open(|open| (open.access, open.offset)) else {
        return Ok(format!("<{name} closed=True>"));
    };
    let (access, length, position) =
        (["DEFAULT", "READ", "WRITE", "COPY"][access as usize], map.length.get(), map.position.get());
    Ok(format!(
        "<{name} closed=False, access=ACCESS_{access}, length={length}, pos={position}, offset={offset}>"
    ))
}

pub(crate) const MAPPED_FILE: TypeDef = TypeDef::new(
    "mmap",
    &[
        constructor!("mmap(fileno, length, flags=, prot=, access=, offset=, *, trackfd=)", construct)
            .role(Role::Collects),
        EXPORT,
        RELEASE,
        method!("__repr__()", describe),
        method!("__len__()", traced access::length(map)),
        method!("__getitem__(key, /)", traced access::item(map, key)),
        method!("__setitem__(key, value, /)", traced access::assign(map, key, value)),
        method!("__delitem__(key, /)", access::delete),
        method!("__iter__()", |map| access::iterate(map, false)),
        method!("__reversed__()", |map| access::iterate(map, true)),
        method!("__enter__()", |this: Value| from_argument::<M>(this)?.check_open().and(Ok(this))),
        method!("__exit__(*details)", |map: M, _: Args| close(map)),
        getter!("closed", |map: M| map.length.get() == 0),
        method!("close()", close),
        method!("find(sub, start=, end=, /)", |map, part, start, end| access::find(
            map, part, start, end, false
        )),
        method!("rfind(sub, start=, end=, /)", |map, part, start, end| access::find(
            map, part, start, end, true
        )),
        method!("flush(offset=, size=, /)", flush),
        method!("madvise(option, start=, length=, /)", advise),
        method!("move(dest, src, count, /)", access::move_bytes),
        method!("read(n=, /)", access::read),
        method!("read_byte()", traced access::read_byte(map)),
        method!("readline()", traced access::read_line(map)),
        method!("resize(newsize, /)", resize),
        method!("seek(pos, whence=, /)", access::seek),
        method!("seekable()", |_: M| true),
        method!("size()", file_size),
        method!("tell()", |map: M| map.check_open().map(|()| map.position.get())),
        method!("write(bytes, /)", access::write),
        method!("write_byte(byte, /)", access::write_byte),
    ],
)
.subclassable()
.module("mmap");

macro_rules! with_c_constants {
    ($($name:ident)*; $($row:expr,)*) => {
        &[$($row,)* $(constant!(stringify!($name), || i64::from(libc::$name)),)*]
    };
}

pub(crate) const MMAP: ModuleDef = ModuleDef {
    name: "mmap",
    members: with_c_constants! {
        PROT_EXEC PROT_READ PROT_WRITE
        MAP_SHARED MAP_PRIVATE MAP_DENYWRITE MAP_EXECUTABLE MAP_ANON MAP_ANONYMOUS MAP_POPULATE MAP_STACK MAP_NORESERVE
        MADV_NORMAL MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MADV_DONTNEED MADV_FREE MADV_REMOVE MADV_DONTFORK
        MADV_DOFORK MADV_HWPOISON MADV_MERGEABLE MADV_UNMERGEABLE MADV_HUGEPAGE MADV_NOHUGEPAGE MADV_DONTDUMP
        MADV_DODUMP;
        #[cfg(target_arch = "x86_64")]
        constant!("MAP_32BIT", || i64::from(libc::MAP_32BIT)),
        constant!("mmap", || class_on_demand(family::MAPPED_FILE)),
        constant!("error", || exception_class(Exc::OSError)),
        constant!("PAGESIZE", rustix::param::page_size),
        constant!("ALLOCATIONGRANULARITY", rustix::param::page_size),
        constant!("ACCESS_DEFAULT", || ACCESS_DEFAULT),
        constant!("ACCESS_READ", || ACCESS_READ),
        constant!("ACCESS_WRITE", || ACCESS_WRITE),
        constant!("ACCESS_COPY", || ACCESS_COPY),
    },
};
