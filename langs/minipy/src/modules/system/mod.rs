//! The module `_system`: system calls on bytes and numbers. `posix`, `select` and `subprocess` are built on it.
//!
//! It owns the descriptors that it has opened. To it, the embedded library is a folder that cannot be written.

mod descriptors;
mod paths;
mod processes;
mod signals;
mod sockets;
mod terminals;

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use rustix::io::Errno;

use crate::containers::List;
use crate::prelude::*;
use crate::text::{new_bytes, to_bytes};

pub(crate) const SYSTEM: ModuleDef = ModuleDef {
    name: "_system",
    members: &[
        function!("open(path, flags, mode, /)", descriptors::open),
        function!("close(fd, /)", descriptors::close),
        function!("dup(fd, /)", descriptors::duplicate),
        function!("dup2(fd, target, /)", descriptors::duplicate_to),
        function!("get_inheritable(fd, /)", descriptors::is_inheritable),
        function!("set_inheritable(fd, inheritable, /)", descriptors::set_inheritable),
        function!("fchmod(fd, mode, /)", descriptors::set_mode),
        function!("terminal_size(fd, /)", descriptors::terminal_size),
        function!("tcgetattr(fd, /)", terminals::settings),
        function!("tcsetattr(fd, when, flags, characters, /)", terminals::configure),
        function!("tcflush(fd, queue, /)", terminals::discard),
        function!("tcdrain(fd, /)", terminals::drain),
        function!("openpty()", terminals::open_pair),
        function!("lock(fd, operation, is_by_process, /)", descriptors::lock),
        function!("status_flags(fd, flags=, /)", descriptors::status_flags),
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
        function!("utime(path, accessed, modified, follow, /)", paths::set_times),
        function!("chown(path, user, group, follow, /)", paths::set_owner),
        function!("mkfifo(path, mode, /)", paths::make_pipe),
        function!("statvfs(path, /)", paths::volume),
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
        function!("spawn(program, arguments, environment, folder, streams, group, /)", processes::spawn),
        function!("exec(program, arguments, environment, /)", processes::replace),
        function!("getpid()", || i64::from(std::process::id())),
        function!("getpgid(pid, /)", processes::group_of),
        function!("getrusage(children, /)", processes::usage),
        function!("limit(resource, soft=, hard=, /)", processes::limit),
        function!("set_signal(number, action, /)", signals::set_action),
        function!("pause()", signals::pause),
        function!("timer(which, first=, interval=, /)", signals::timer),
        function!("socket(family, kind, /)", sockets::open),
        function!("socketpair(family, kind, /)", sockets::open_pair),
        function!("bind(fd, address, /)", sockets::bind),
        function!("connect(fd, address, /)", sockets::connect),
        function!("listen(fd, backlog, /)", sockets::listen),
        function!("accept(fd, /)", sockets::accept),
        function!("shutdown(fd, how, /)", sockets::shut_down),
        function!("socket_name(fd, is_peer, /)", sockets::name),
        function!("socket_option(fd, level, option, value=, /)", sockets::option),
        function!("send(fd, data, flags, address, /)", sockets::send),
        function!("receive(fd, length, flags, /)", sockets::receive),
        function!("resolve(host, is_numeric, /)", sockets::resolve),
        function!("pack_address(text, /)", sockets::pack),
        function!("unpack_address(packed, /)", sockets::unpack),
        function!("waitpid(pid, options, /)", processes::wait),
        function!("kill(pid, signal, /)", processes::kill),
        function!("exit(status, /)", processes::exit),
        function!("strerror(code, /)", |code: i64| describe_os_error(&io::Error::from_raw_os_error(
            code as i32
        ))),
    ],
};

fn checked<T>(result: Result<T, impl Into<io::Error>>) -> PyResult<T> {
    result.map_err(|error| os_error(&error.into()))
}

/// Makes a call that may block. If a signal breaks it off, the handler runs, and then the call is made again.
fn retrying<T>(mut call: impl FnMut() -> Result<T, Errno>) -> PyResult<T> {
    loop {
        check_interrupt()?;
        match call() {
            Err(Errno::INTR) => {}
            result => return checked(result),
        }
    }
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

/// Mode, inode, device, links, owner, group, size, block size, blocks, a special file's device, and three
/// times in nanoseconds.
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between processors")]
fn status_numbers(status: &rustix::fs::Stat) -> Value {
    let time = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
    numbers([
        status.st_mode as i64,
        status.st_ino as i64,
        status.st_dev as i64,
        status.st_nlink as i64,
        status.st_uid as i64,
        status.st_gid as i64,
        status.st_size as i64,
        status.st_blksize as i64,
        status.st_blocks as i64,
        status.st_rdev as i64,
        time(status.st_atime as i64, status.st_atime_nsec as i64),
        time(status.st_mtime as i64, status.st_mtime_nsec as i64),
        time(status.st_ctime as i64, status.st_ctime_nsec as i64),
    ])
}
