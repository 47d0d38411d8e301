//! Files and paths: the Rust half of `lib/File.cv`, and printing.

use std::cell::RefCell;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::OFlags;

use super::*;
use crate::modules::as_path;
use crate::streams::{self, Interruptible, flush_stdout, write_stdout};

pub const FILE: Rows = builtins! {
    "init" => open(0, 1, 2),
    "read" => read(0, 1),
    "write" => write(0, 1),
    "flush" => flush(0),
    "seek" => seek(0, 1),
    "fileno" => fileno(0),
    "close" => close(0),
};

pub const FUNCTIONS: Rows = builtins! {
    "print" => print(..),
    "println" => println(..),
    "read_line" => read_line(0),
    "standard_file" => standard_file(0, 1),
    "file_kind" => file_kind(0),
    "iter_dir_entries" => iter_dir_entries(0),
    "canon_path" => canon_path(0),
};

enum Stream {
    Input,
    Output,
    Errors,
    /// Only reading is buffered, so nothing is lost if the file is never closed.
    Disk(BufReader<Interruptible<fs::File>>),
    Closed,
}

/// What a `File` keeps in its hidden slot.
#[derive(Object)]
struct Handle {
    stream: Native<RefCell<Stream>>,
}

fn file_error(error: io::Error) -> Stop {
    if streams::is_interrupt(&error) { interrupted() } else { raise_text("File", format!("{error}.")) }
}

fn path_error(path: Gc<Str>) -> impl Fn(io::Error) -> Stop {
    move |error| {
        file_error(if streams::is_interrupt(&error) {
            error
        } else {
            io::Error::other(format!("'{path}': {error}"))
        })
    }
}

/// Gives the new handle.
fn attach(file: Gc<Instance>, stream: Stream) -> Value {
    let handle = Value::object(new!(Handle { stream: RefCell::new(stream) }));
    file.attributes.set_hidden(NULL, handle);
    handle
}

fn with_stream<T>(file: Gc<Instance>, action: impl FnOnce(&mut Stream) -> io::Result<T>) -> Attempt<T> {
    let Some(handle) = file.attributes.get_hidden(NULL).downcast::<Handle>() else {
        return Err(type_error("File", Value::object(file)));
    };
    let result = match &mut *handle.stream.borrow_mut() {
        Stream::Closed => Err(io::Error::other("The file is closed")),
        stream => action(stream),
    };
    result.map_err(file_error)
}

/// Reads up to `limit` bytes, or to the end of the line.
fn take_bytes(file: Gc<Instance>, limit: u64, by_line: bool) -> Attempt<Gc<Str>> {
    let mut bytes = Vec::new();
    let mut fill = |reader: &mut dyn BufRead| {
        let mut reader = reader.take(limit.min(MAX_BYTES as u64 + 1));
        if by_line { reader.read_until(b'\n', &mut bytes) } else { reader.read_to_end(&mut bytes) }
    };
    with_stream(file, |stream| match stream {
        Stream::Input => streams::with_stdin(fill),
        Stream::Disk(reader) => fill(reader),
        _ => Err(io::Error::other("The file is not open for reading")),
    })?;
    if bytes.len() > MAX_BYTES {
        Err(vm_error("The String would be too long."))
    } else {
        Ok(Str::try_new(&bytes)?)
    }
}

#[opaque]
fn open(file: Gc<Instance>, path: Gc<Str>, mode: Gc<Str>) -> Attempt<()> {
    let letters = mode.to_string().replace(['b', 't'], "");
    let (access, start) = match letters.strip_suffix('+').unwrap_or(&letters) {
        "r" => (OFlags::RDONLY, OFlags::empty()),
        "w" => (OFlags::WRONLY, OFlags::CREATE | OFlags::TRUNC),
        "a" => (OFlags::WRONLY, OFlags::CREATE | OFlags::APPEND),
        _ => return Err(raise_text("File", format!("'{mode}' is not a mode."))),
    };
    let access = if letters.ends_with('+') { OFlags::RDWR } else { access };
    let opened = on_clean_stack(|| streams::open(as_path(path.as_bytes()), access | start))
        .map_err(path_error(path))?;
    let is_ordinary = opened.metadata().is_ok_and(|metadata| metadata.is_file());
    streams::watch(attach(file, Stream::Disk(BufReader::new(Interruptible(opened)))), is_ordinary);
    Ok(())
}

#[opaque]
fn standard_file(class: Gc<Class>, number: i64) -> Gc<Instance> {
    let file = Instance::new(class.fields);
    attach(
        file,
        if number == 0 {
            Stream::Input
        } else if number == 1 {
            Stream::Output
        } else {
            Stream::Errors
        },
    );
    file
}

#[opaque]
fn read(file: Gc<Instance>, count: Option<i64>) -> Attempt<Gc<Str>> {
    let count = count.map_or(Ok(u64::MAX), u64::try_from);
    take_bytes(file, count.map_err(|_| raise_text("File", "Cannot read a negative number of bytes."))?, false)
}

#[opaque]
fn read_line(file: Gc<Instance>) -> Attempt<Option<Gc<Str>>> {
    Ok(Some(take_bytes(file, u64::MAX, true)?).filter(|line| !line.is_empty()))
}

#[opaque(writes())]
fn write(file: Gc<Instance>, text: Gc<Str>) -> Attempt<()> {
    with_stream(file, |stream| match stream {
        Stream::Output => write_stdout(text.as_bytes()),
        Stream::Errors => {
            flush_stdout().and_then(|()| Interruptible(io::stderr()).write_all(text.as_bytes()))
        }
        Stream::Disk(reader) => {
            if !reader.buffer().is_empty() {
                let position = reader.stream_position()?;
                reader.seek(SeekFrom::Start(position))?;
            }
            reader.get_mut().write_all(text.as_bytes())
        }
        _ => Err(io::Error::other("The file is not open for writing")),
    })
}

#[opaque(writes())]
fn flush(file: Gc<Instance>) -> Attempt<()> {
    with_stream(file, |stream| if matches!(stream, Stream::Output) { flush_stdout() } else { Ok(()) })
}

#[opaque(writes())]
fn seek(file: Gc<Instance>, position: i64) -> Attempt<()> {
    with_stream(file, |stream| match stream {
        Stream::Disk(reader) if position >= 0 => reader.seek(SeekFrom::Start(position as u64)).map(drop),
        _ => Err(io::Error::other("Cannot seek there")),
    })
}

#[opaque(writes())]
fn fileno(file: Gc<Instance>) -> Attempt<i64> {
    with_stream(file, |stream| match stream {
        Stream::Disk(reader) => Ok(reader.get_ref().0.as_raw_fd().into()),
        Stream::Input => Ok(0),
        Stream::Output => Ok(1),
        _ => Ok(2),
    })
}

#[opaque(writes())]
fn close(file: Gc<Instance>) -> Attempt<()> {
    flush(file)?;
    close_handle(file.attributes.get_hidden(NULL));
    Ok(())
}

/// Closes a file by its [`Handle`]. This is the VM's only finaliser.
pub fn close_handle(value: Value) {
    if let Some(handle) = value.downcast::<Handle>() {
        handle.stream.replace(Stream::Closed);
        streams::forget(value);
    }
}

#[opaque]
fn print(args: Args) -> Attempt<()> {
    (0..args.len()).try_for_each(|index| write_stdout(text(args.get(index))?.as_bytes()).map_err(file_error))
}

#[opaque]
fn println(args: Args) -> Attempt<()> {
    print(args).and_then(|()| write_stdout(b"\n").map_err(file_error))
}

/// Fails if there is nothing at `path`.
#[opaque(writes())]
fn file_kind(path: Gc<Str>) -> Option<Value> {
    let metadata = fs::metadata(as_path(path.as_bytes())).ok()?;
    Some(string(if metadata.is_file() {
        "file"
    } else if metadata.is_dir() {
        "directory"
    } else {
        "other"
    }))
}

#[opaque]
fn iter_dir_entries(path: Gc<Str>) -> Attempt<Choice> {
    let names = streams::with_a_descriptor(|| fs::read_dir(as_path(path.as_bytes())))
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(path_error(path))?;
    names.sort();
    Choice::each(names.iter().map(|name| string(name.as_bytes())))
}

#[opaque(writes())]
fn canon_path(path: Gc<Str>) -> Attempt {
    Ok(string(as_path(path.as_bytes()).canonicalize().map_err(path_error(path))?.as_os_str().as_bytes()))
}
