//! The module `_system`: system calls on bytes and numbers. `posix`, `select` and `subprocess` are built on it.
//!
//! It owns the descriptors that it has opened. Of those that the process inherited, only 0 to 2 can be used.

mod descriptors;
mod paths;
mod processes;

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::containers::List;
use crate::prelude::*;
use crate::text::{new_bytes, to_bytes};

pub(crate) const SYSTEM: ModuleDef = ModuleDef {
    name: "_system",
    members: &[
        function!("open(path, flags, mode, /)", descriptors::open),
        function!("close(fd, /)", descriptors::close),
        function!("dup(fd, /)", descriptors::duplicate),
        function!("pipe()", descriptors::pipe),
        function!("read(fd, length, /)", descriptors::read),
        function!("write(fd, data, /)", descriptors::write),
        function!("lseek(fd, position, whence, /)", descriptors::seek),
        function!("ftruncate(fd, length, /)", descriptors::truncate),
        function!("fsync(fd, /)", descriptors::synchronise),
        function!("fstat(fd, /)", descriptors::status),
        function!("isatty(fd, /)", descriptors::is_terminal),
        function!("get_blocking(fd, /)", descriptors::is_blocking),
        function!("set_blocking(fd, blocking, /)", descriptors::set_blocking),
        function!("poll(requests, timeout, /)", descriptors::poll),
        function!("open_flags()", descriptors::open_flags),
        function!("stat(path, follow, /)", paths::status),
        function!("access(path, mode, /)", paths::is_accessible),
        function!("listdir(path, /)", paths::list),
        function!("mkdir(path, mode, /)", paths::make_folder),
        function!("chmod(path, mode, /)", paths::set_mode),
        function!("utime(path, accessed, modified, /)", paths::set_times),
        function!("rmdir(path, /)", |path: Value| checked(std::fs::remove_dir(os_string(path)?))),
        function!("unlink(path, /)", |path: Value| checked(std::fs::remove_file(os_string(path)?))),
        function!("chdir(path, /)", |path: Value| checked(std::env::set_current_dir(os_string(path)?))),
        function!("rename(old, new, /)", paths::rename),
        function!("link(old, new, is_symbolic, /)", paths::link),
        function!("readlink(path, /)", paths::read_link),
        function!("getcwd()", paths::current_folder),
        function!("environment()", processes::environment),
        function!("identity()", processes::identity),
        function!("uname()", processes::system_names),
        function!("umask(mask, /)", processes::set_mask),
        function!("spawn(program, arguments, environment, folder, streams, /)", processes::spawn),
        function!("waitpid(pid, options, /)", processes::wait),
        function!("kill(pid, signal, /)", processes::kill),
        function!("exit(status, /)", processes::exit),
        function!("strerror(code, /)", |code: i64| describe_os_error(&io::Error::from_raw_os_error(
            code as i32
        ))),
    ],
};

/// A call that Ctrl-C broke off raises `KeyboardInterrupt`.
fn checked<T>(result: Result<T, impl Into<io::Error>>) -> PyResult<T> {
    result.or_else(|error| check_interrupt().and_then(|()| Err(os_error(&error.into()))))
}

fn os_string(bytes: Value) -> PyResult<OsString> {
    let bytes = to_bytes(bytes)?.as_bytes().to_vec();
    if bytes.contains(&0) { Err(value_error("embedded null byte")) } else { Ok(OsString::from_vec(bytes)) }
}

fn from_os(text: impl AsRef<std::ffi::OsStr>) -> Value {
    new_bytes(text.as_ref().as_bytes())
}

fn list_of<T>(items: impl IntoIterator<Item = T>, convert: impl Fn(T) -> Value) -> Value {
    let list = List::of(Args::NONE);
    items.into_iter().for_each(|item| list.push(convert(item)));
    Value::object(list)
}

fn numbers(items: impl IntoIterator<Item = i64>) -> Value {
    list_of(items, Value::int)
}

/// Mode, inode, device, links, owner, group, size, block size, blocks, and three times in nanoseconds.
fn status_numbers(status: &std::fs::Metadata) -> Value {
    use std::os::unix::fs::MetadataExt;
    let [mode, owner, group] = [status.mode(), status.uid(), status.gid()].map(u64::from);
    let counts = [
        mode,
        status.ino(),
        status.dev(),
        status.nlink(),
        owner,
        group,
        status.size(),
        status.blksize(),
        status.blocks(),
    ];
    let times = [
        (status.atime(), status.atime_nsec()),
        (status.mtime(), status.mtime_nsec()),
        (status.ctime(), status.ctime_nsec()),
    ];
    let nanoseconds = times.map(|(seconds, rest)| seconds.saturating_mul(1_000_000_000).saturating_add(rest));
    numbers(counts.map(|count| count as i64).into_iter().chain(nanoseconds))
}
