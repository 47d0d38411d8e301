//! The module `_system`: system calls on bytes and numbers. `posix`, `select` and `subprocess` are built on it.
//!
//! A descriptor is any number that the process has open. To it, the embedded library is a folder that cannot be written.

pub mod descriptors;
mod paths;
mod processes;
mod signals;
mod sockets;
mod terminals;

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use minipy_builtins::text::bytes::to_bytes;
use minipy_core::containers::list::List;
use minipy_core::function;
use minipy_core::objects::exception_types::{describe_os_error, os_error};
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::text::bytes::new_bytes;
use rustix::io::Errno;
use tracewright::{Args, Value};

/// A function that may look for dropped resources.
macro_rules! looking {
    ($($row:tt)+) => { function!($($row)+).role(Role::Collects) };
}

pub(crate) const SYSTEM: ModuleDef = ModuleDef {
    name: "_system",
    members: &[
        looking!("open(path, flags, mode, /)", descriptors::open),
        looking!("close(fd, /)", |fd| {
            resources::before_writing_elsewhere();
            descriptors::close(fd)
        }),
        looking!("dup(fd, /)", descriptors::duplicate),
        looking!("dup2(fd, target, /)", descriptors::duplicate_to),
        function!("get_inheritable(fd, /)", descriptors::is_inheritable),
        function!("set_inheritable(fd, inheritable, /)", descriptors::set_inheritable),
        function!("fchmod(fd, mode, /)", descriptors::set_mode),
        function!("terminal_size(fd, /)", descriptors::terminal_size),
        function!("tcgetattr(fd, /)", terminals::settings),
        function!("tcsetattr(fd, when, flags, characters, /)", terminals::configure),
        function!("tcflush(fd, queue, /)", terminals::discard),
        function!("tcdrain(fd, /)", terminals::drain),
        looking!("openpty()", terminals::open_pair),
        looking!("lock(fd, operation, is_by_process, /)", descriptors::lock),
        function!("status_flags(fd, flags=, /)", descriptors::status_flags),
        looking!("pipe()", descriptors::pipe),
        looking!("read(fd, length, /)", descriptors::read),
        looking!("write(fd, data, /)", descriptors::write),
        looking!("lseek(fd, position, whence, /)", |fd, offset, whence| descriptors::examining(fd, || {
            descriptors::seek(fd, offset, whence)
        })),
        looking!("ftruncate(fd, length, /)", |fd, length| descriptors::examining(fd, || {
            descriptors::truncate(fd, length)
        })),
        looking!("fsync(fd, /)", |fd| descriptors::examining(fd, || descriptors::synchronise(fd))),
        looking!("fstat(fd, /)", descriptors::status),
        function!("isatty(fd, /)", descriptors::is_terminal),
        function!("get_blocking(fd, /)", descriptors::is_blocking),
        function!("set_blocking(fd, blocking, /)", descriptors::set_blocking),
        looking!("poll(requests, timeout, /)", descriptors::poll),
        function!("open_flags()", descriptors::open_flags),
        looking!("stat(path, follow, /)", paths::status),
        looking!("access(path, mode, /)", paths::is_accessible),
        looking!("listdir(path, /)", paths::list),
        looking!("mkdir(path, mode, /)", paths::make_folder),
        looking!("chmod(path, mode, /)", paths::set_mode),
        looking!("utime(path, accessed, modified, follow, /)", paths::set_times),
        looking!("chown(path, user, group, follow, /)", paths::set_owner),
        looking!("mkfifo(path, mode, /)", paths::make_pipe),
        looking!("statvfs(path, /)", paths::volume),
        looking!("rmdir(path, /)", paths::remove_folder),
        looking!("unlink(path, /)", |path: Value| checked(std::fs::remove_file(path_for_call(path)?))),
        looking!("chdir(path, /)", |path: Value| checked(std::env::set_current_dir(path_for_call(path)?))),
        looking!("rename(old, new, /)", paths::rename),
        looking!("link(old, new, is_symbolic, /)", paths::link),
        looking!("readlink(path, /)", paths::read_link),
        function!("getcwd()", paths::current_folder),
        function!("environment()", processes::environment),
        function!("identity()", processes::identity),
        function!("uname()", processes::system_names),
        function!("umask(mask, /)", processes::set_mask),
        looking!("spawn(program, arguments, environment, folder, streams, group, /)", processes::spawn),
        looking!("exec(program, arguments, environment, /)", processes::replace),
        function!("getpid()", || i64::from(std::process::id())),
        function!("getpgid(pid, /)", processes::group_of),
        function!("getrusage(children, /)", processes::usage),
        function!("limit(resource, soft=, hard=, /)", processes::limit),
        function!("set_signal(number, action, /)", signals::set_action),
        looking!("pause()", signals::pause),
        function!("timer(which, first=, interval=, /)", signals::timer),
        looking!("socket(family, kind, /)", sockets::open),
        looking!("socketpair(family, kind, /)", sockets::open_pair),
        function!("hold_socket(socket, fd, /)", sockets::hold),
        function!("let_go_socket(socket, fd, /)", |owner, number| {
            resources::Subject { number, owner, identity: None }.let_go()
        }),
        looking!("before_waiting_for_lock(is_endless, /)", resources::before_waiting_for_lock),
        looking!("bind(fd, address, /)", sockets::bind),
        looking!("connect(fd, address, /)", sockets::connect),
        function!("listen(fd, backlog, /)", sockets::listen),
        looking!("accept(fd, /)", sockets::accept),
        function!("shutdown(fd, how, /)", sockets::shut_down),
        function!("socket_name(fd, is_peer, /)", sockets::name),
        function!("socket_option(fd, level, option, value=, /)", sockets::option),
        looking!("send(fd, data, flags, address, /)", sockets::send),
        looking!("receive(fd, length, flags, /)", sockets::receive),
        function!("resolve(host, is_numeric, /)", sockets::resolve),
        function!("pack_address(text, /)", sockets::pack),
        function!("unpack_address(packed, /)", sockets::unpack),
        looking!("waitpid(pid, options, /)", processes::wait),
        looking!("kill(pid, signal, /)", processes::kill),
        looking!("exit(status, /)", processes::exit),
        function!("strerror(code, /)", |code: i64| describe_os_error(&io::Error::from_raw_os_error(
            code as i32
        ))),
    ],
};

fn checked<T>(result: Result<T, impl Into<io::Error>>) -> PyResult<T> {
    result.map_err(|error| os_error(&error.into()))
}

/// Makes a call, and again after running the handler of a signal that broke it off, or after releasing a dropped
/// resource that made it fail.
fn persisting<T, E: Into<io::Error>>(mut call: impl FnMut() -> Result<T, E>) -> PyResult<T> {
    loop {
        let error = match call() {
            Ok(result) => return Ok(result),
            Err(error) => error.into(),
        };
        match Errno::from_io_error(&error) {
            Some(Errno::INTR) => check_interrupt()?,
            Some(code) if resources::after_failure(code) => {}
            _ => return Err(os_error(&error)),
        }
    }
}

/// The same, for a call that may block, before which a signal that has already come is handled.
fn retrying<T, E: Into<io::Error>>(call: impl FnMut() -> Result<T, E>) -> PyResult<T> {
    check_interrupt()?;
    persisting(call)
}

/// A path for a call that is about to be made.
fn path_for_call(bytes: Value) -> PyResult<OsString> {
    resources::before_naming();
    os_string(bytes)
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
