//! The much used half of `sys`, whose other half is `lib/_sys.py`, and the module `_runtime`.

use minipy_builtins::functions::compiling::list_scopes;
use minipy_builtins::objects::frame::current_frame;
use minipy_compiler::{Mode, Options};
use minipy_core::buffers::access::BytesLike;
use minipy_core::numbers::decimal::set_digit_limit;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::builtin::adopt;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::{attribute, call0, call2};
use minipy_core::protocol::items::contains;
use minipy_core::runtime::bootstrap::fill_namespace;
use minipy_core::runtime::declare::{Member, ModuleDef};
use minipy_core::runtime::errors::{PyResult, bare_error, error_with, value_error};
use minipy_core::runtime::finder::{built_in_names, import_built_in, importing, load_file, refuse_extension};
use minipy_core::runtime::import::{import_module, register_module};
use minipy_core::runtime::lazy::{library, missing_from};
use minipy_core::runtime::load::{compile_module, compile_source, default_options};
use minipy_core::runtime::settings;
use minipy_core::runtime::settings::{flag_count, to_os_string};
use minipy_core::runtime::state::{builtin_class, vm};
use minipy_core::runtime::values::{NONE, new_tuple, or_none, present, string_list, text_of};
use minipy_core::runtime::{code_cache, embedded, family};
use minipy_core::text::bytes::new_bytes;
use minipy_core::tracing::audit::{audit, is_audited};
use minipy_core::{constant, error, function};
use minipy_io::standard::install_stream_named;
use tracewright::{Args, Frozen, Gc, Str, Value, depth_limit, set_depth_limit};

use crate::cli::report::Reporter;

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
    function!("get_int_max_str_digits()", || vm().digit_limit.get()),
    function!("set_int_max_str_digits(maxdigits)", set_digit_limit),
    function!("getrecursionlimit()", || depth_limit() as i64),
    function!("setrecursionlimit(limit, /)", set_recursion_limit),
    function!("intern(string, /)", |string: Gc<Str>| string.interned()),
    constant!(
        "__doc__",
        || "The interpreter's own state: its arguments, streams, modules, limits and hooks."
    ),
    constant!("modules", || vm().modules),
    constant!("maxsize", || i64::MAX),
    constant!("maxunicode", || char::MAX as i64),
    constant!("byteorder", || if cfg!(target_endian = "little") { "little" } else { "big" }),
    constant!("platform", || if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS }),
    constant!("version", || concat!("3.14.0 (minipy ", env!("CARGO_PKG_VERSION"), ") [Rust]")),
    function!("audit(event, /, *args)", |event: Gc<Str>, arguments: Args| {
        if is_audited() { audit(&text_of(event), Frozen::of(arguments).as_slice()) } else { Ok(()) }
    }),
    function!("_getframe(depth=, /)", current_frame),
    function!("__getattr__(name, /)", load_from_sys),
    function!("__dir__()", || call0(library("_sys", "list_names")?)),
];

pub(crate) fn start_sys() -> PyResult<()> {
    register_module("sys", vm().sys)?;
    fill_namespace(vm().sys, MEMBERS)
}

/// What the built-in modules that are written in Python need to know of the VM.
pub(crate) const RUNTIME: ModuleDef = ModuleDef {
    name: "_runtime",
    members: &[
        constant!("library", || embedded::FOLDER),
        constant!("cache_prefix", || settings::cache_prefix().map_or(NONE, settings::from_os_string)),
        constant!("coroutine_type", || builtin_class(family::COROUTINE)),
        constant!("traceback_type", || builtin_class(family::TRACEBACK)),
        function!("flag(letter, /)", |letter: Gc<Str>| letter
            .as_bytes()
            .first()
            .map_or(0, |&letter| flag_count(letter))),
        function!("built_in_names()", || string_list(built_in_names())),
        function!("import_built_in(name, /)", |name: Gc<Str>| import_built_in(&text_of(name))),
        function!("importing(name, function, argument, /)", |name: Gc<Str>, function, argument| {
            importing(&text_of(name), || call2(function, Value::object(name), argument))
        }),
        function!("load_file(name, path, /)", |name: Gc<Str>, path: Gc<Str>| {
            load_file(&text_of(name), to_os_string(path).as_ref(), false)
        }),
        function!("refuse_extension(name, path, /)", |name: Gc<Str>, path| refuse_extension(
            &text_of(name),
            path
        )),
        function!("code_of_file(path, /)", |path: Gc<Str>| compile_module(
            to_os_string(path).as_ref(),
            vm().builtins
        )),
        function!(
            "compile_module(source, path, level, /)",
            |source: BytesLike, path: Gc<Str>, level: i64| {
                let defaults = default_options(Mode::Module);
                let optimisation = u8::try_from(level).map_or(defaults.optimisation, |level| level.min(2));
                compile_source(
                    &source,
                    to_os_string(path).as_ref(),
                    Options { optimisation, ..defaults },
                    vm().builtins,
                )
            }
        ),
        function!("source_hash(key, source)", |key: i64, source: BytesLike| {
            new_bytes(&code_cache::source_hash(key as u64, &source))
        }),
        constant!("cache_tag", || code_cache::TAG),
        constant!("magic", || i64::from(code_cache::MAGIC)),
        function!("list_scopes(source, filename, mode, /)", list_scopes),
        function!("format_exception(exception, /)", |error: Gc<Exception>| Reporter::default().report(error)),
    ],
};

/// `sys.__getattr__`.
fn load_from_sys(name: Gc<Str>) -> PyResult {
    // Imports and introspection probe for these, and must not load anything.
    if matches!(name.as_bytes(), b"__path__" | b"__file__" | b"__all__") {
        return Err(missing_from("sys", name));
    }
    if let Some(stream) = install_stream_named(name) {
        return stream;
    }
    let module = import_module("_sys")?;
    if !contains(attribute(module, "__all__")?, Value::object(name))? {
        return Err(missing_from("sys", name));
    }
    let value = get_attribute(module, name.interned())?;
    adopt(vm().sys, value);
    vm().sys.set(name.interned(), value);
    Ok(value)
}
