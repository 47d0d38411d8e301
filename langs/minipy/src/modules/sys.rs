//! The `sys` module, and its two output streams.

use crate::containers::List;
use crate::prelude::*;

/// `sys.stdout` or `sys.stderr`.
#[derive(Object)]
#[object(family = family::STREAM)]
pub(crate) struct Stream {
    descriptor: i64,
}

impl Stream {
    pub fn is_stdout(&self) -> bool {
        self.descriptor == 1
    }
}

type S = Gc<Stream>;

fn write(stream: S, text: Value) -> PyResult<usize> {
    let Some(text) = plain(text).downcast::<Str>() else {
        return Err(type_error_about("write() argument must be str, not {}", text));
    };
    let write = if stream.is_stdout() { write_stdout } else { write_stderr };
    write(text.as_bytes()).map(|()| text.char_count())
}

fn is_terminal(stream: S) -> bool {
    use std::io::{IsTerminal, stderr, stdout};
    if stream.is_stdout() { stdout().is_terminal() } else { stderr().is_terminal() }
}

pub(crate) const STREAM: TypeDef = TypeDef::new(
    "TextIOWrapper",
    &[
        method!("write(text, /)", write),
        method!("writelines(lines, /)", |s: S, lines: Value| for_each(lines, |line| write(s, line)
            .map(drop))),
        method!("flush()", |s: S| if s.is_stdout() { flush_stdout() } else { Ok(()) }),
        method!("fileno()", |s: S| s.descriptor),
        method!("isatty()", is_terminal),
        getter!("name", |s: S| if s.is_stdout() { "<stdout>" } else { "<stderr>" }),
        getter!("encoding", |_: S| "utf-8"),
    ],
)
.module("_io");

pub(crate) fn string_list(strings: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    let list = List::new();
    strings.into_iter().for_each(|string| list.push(new_str(string.as_ref())));
    Value::object(list)
}

fn exit(status: Option<Value>) -> PyResult {
    Err(status.map_or_else(|| bare_error(Exc::SystemExit), |status| error_with(Exc::SystemExit, status)))
}

fn exception_info() -> Value {
    match vm().handled.get().downcast::<Exception>() {
        Some(e) => new_tuple(&[Value::object(e.class.get()), Value::object(e), or_none(e.traceback.get())]),
        None => new_tuple(&[NONE; 3]),
    }
}

fn set_recursion_limit(limit: i64) -> PyResult<()> {
    if limit < 1 {
        return Err(value_error("recursion limit must be greater or equal than 1"));
    }
    let limit = i32::try_from(limit)
        .map_err(|_| error!(OverflowError, "Python int too large to convert to C int"))?;
    set_depth_limit(limit as _);
    Ok(())
}

const MEMBERS: &[Member] = &[
    function!("exit(status=, /)", exit),
    function!("exc_info()", exception_info),
    function!("exception()", || present(vm().handled.get()).unwrap_or(NONE)),
    function!("get_int_max_str_digits()", crate::numbers::digit_limit),
    function!("set_int_max_str_digits(maxdigits)", crate::numbers::set_digit_limit),
    function!("getrecursionlimit()", || depth_limit() as i64),
    function!("setrecursionlimit(limit, /)", set_recursion_limit),
    function!("intern(string, /)", |string: Gc<Str>| string.interned()),
    constant!("modules", || vm().modules),
    constant!("maxsize", || i64::MAX),
    constant!("maxunicode", || char::MAX as i64),
    constant!("byteorder", || if cfg!(target_endian = "little") { "little" } else { "big" }),
    constant!("platform", || if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS }),
    constant!("version", || concat!("3.14.0 (minipy ", env!("CARGO_PKG_VERSION"), ")")),
    function!("_getframe(depth=, /)", current_frame),
    function!("_format_exception(exception, /)", |error: Gc<Exception>| Reporter::default().report(error)),
    function!("__getattr__(name, /)", load_from_sys),
    constant!("_native_modules", || string_list(super::MODULES.iter().map(|module| module.name))),
    constant!("_coroutine_type", || builtin_class(family::COROUTINE)),
];

pub(crate) fn start_sys(arguments: &[String], path: &[String]) -> PyResult<()> {
    let sys = vm().sys;
    register_module("sys", sys)?;
    fill_namespace(sys, MEMBERS)?;
    sys.set(intern("argv"), string_list(arguments));
    sys.set(intern("path"), string_list(path));
    for (descriptor, names) in [(1, ["stdout", "__stdout__"]), (2, ["stderr", "__stderr__"])] {
        let stream = Value::object(new!(Stream { descriptor: descriptor }));
        names.into_iter().for_each(|name| sys.set(intern(name), stream));
    }
    Ok(())
}
