//! The tree of built-in exceptions, and what some of them add to `BaseException`.

use std::io::{self, ErrorKind};

use tracewright::{Args, Frozen, Gc, Traced, Value, intern};

use crate::containers::tuple::to_tuple;
use crate::objects::attribute::set_attribute;
use crate::objects::exception::{
    BASE_EXCEPTION, Exception, exception_class, exception_text, initialise_exception, new_exception,
    reduce_exception,
};
use crate::objects::layout::{Class, instance_part, plain, rare_field, set_rare_field};
use crate::protocol::calls::attribute;
use crate::protocol::conversions::{exact_int, repr, to_str};
use crate::runtime::declare::{Member, TypeDef};
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::signature::Keywords;
use crate::runtime::special::{Special, special_name};
use crate::runtime::values::{NONE, empty_tuple, new_str, repr_text, text_of, type_name};
use crate::text::codec_errors::{DECODE_ERROR, ENCODE_ERROR, TRANSLATE_ERROR};
use crate::{error, method, rare_attribute, static_method};

macro_rules! exceptions {
    ($($name:ident($base:ident) $(= $members:ident)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Traced)]
        pub enum Exc { $($name,)* }

        /// Each with its base, which comes before it.
        pub(crate) const EXCEPTIONS: &[(Exc, Exc, TypeDef)] = &[$((
            Exc::$name,
            Exc::$base,
            TypeDef::new(stringify!($name), exceptions!(@ $($members)?)).subclassable().public(),
        ),)*];
    };
    (@) => { &[] };
    (@ $members:ident) => { $members };
}

exceptions! {
    BaseException(BaseException) = BASE_EXCEPTION,
    GeneratorExit(BaseException),
    KeyboardInterrupt(BaseException),
    SystemExit(BaseException) = SYSTEM_EXIT,
    Exception(BaseException),
    ArithmeticError(Exception),
    FloatingPointError(ArithmeticError),
    OverflowError(ArithmeticError),
    ZeroDivisionError(ArithmeticError),
    AssertionError(Exception),
    AttributeError(Exception) = ATTRIBUTE_ERROR,
    BufferError(Exception),
    EOFError(Exception),
    ImportError(Exception) = IMPORT_ERROR,
    ModuleNotFoundError(ImportError),
    LookupError(Exception),
    IndexError(LookupError),
    KeyError(LookupError) = KEY_ERROR,
    MemoryError(Exception),
    NameError(Exception) = NAME_ERROR,
    UnboundLocalError(NameError),
    OSError(Exception) = OS_ERROR,
    BlockingIOError(OSError),
    ChildProcessError(OSError),
    ConnectionError(OSError),
    BrokenPipeError(ConnectionError),
    ConnectionAbortedError(ConnectionError),
    ConnectionRefusedError(ConnectionError),
    ConnectionResetError(ConnectionError),
    FileExistsError(OSError),
    FileNotFoundError(OSError),
    InterruptedError(OSError),
    IsADirectoryError(OSError),
    NotADirectoryError(OSError),
    PermissionError(OSError),
    ProcessLookupError(OSError),
    TimeoutError(OSError),
    ReferenceError(Exception),
    RuntimeError(Exception),
    NotImplementedError(RuntimeError),
    PythonFinalizationError(RuntimeError),
    RecursionError(RuntimeError),
    StopAsyncIteration(Exception),
    StopIteration(Exception) = STOP_ITERATION,
    SyntaxError(Exception) = SYNTAX_ERROR,
    IndentationError(SyntaxError),
    TabError(IndentationError),
    _IncompleteInputError(SyntaxError),
    SystemError(Exception),
    TypeError(Exception),
    ValueError(Exception),
    UnicodeError(ValueError),
    UnicodeDecodeError(UnicodeError) = DECODE_ERROR,
    UnicodeEncodeError(UnicodeError) = ENCODE_ERROR,
    UnicodeTranslateError(UnicodeError) = TRANSLATE_ERROR,
    Warning(Exception),
    BytesWarning(Warning),
    DeprecationWarning(Warning),
    EncodingWarning(Warning),
    FutureWarning(Warning),
    ImportWarning(Warning),
    PendingDeprecationWarning(Warning),
    ResourceWarning(Warning),
    RuntimeWarning(Warning),
    SyntaxWarning(Warning),
    UnicodeWarning(Warning),
    UserWarning(Warning),
}

type E = Gc<Exception>;

fn none(_: E) -> Value {
    NONE
}

pub(super) fn stop_value(stop: E) -> Value {
    rare_field(Value::object(stop), "value").unwrap_or_else(|| stop.argument(0))
}

const STOP_ITERATION: &[Member] = &[rare_attribute!("value", Exception, stop_value)];

const SYSTEM_EXIT: &[Member] = &[rare_attribute!("code", Exception, |e: E| match e.args.get().len() {
    0 | 1 => e.argument(0),
    _ => Value::object(e.args.get()),
})];

const KEY_ERROR: &[Member] = &[method!("__str__()", |e: E| match e.args.get().as_slice() {
    &[key] => repr(key),
    _ => exception_text(e),
})];

/// An `__init__` that also takes some of the exception's fields as keywords.
fn initialise_with(fields: &[&'static str], exception: E, args: Args, keywords: Keywords) -> PyResult<()> {
    if instance_part(Value::object(exception)).is_some() {
        fields.iter().for_each(|field| set_rare_field(Value::object(exception), field, Value::EMPTY));
    }
    for (name, value) in keywords.iter() {
        let Some(field) = fields.iter().find(|field| field.as_bytes() == name.as_bytes()) else {
            let (class, name) = (type_name(Value::object(exception)), text_of(name));
            return Err(error!(TypeError, "{class}() got an unexpected keyword argument '{name}'"));
        };
        set_rare_field(Value::object(exception), field, value);
    }
    initialise_exception(exception, args, Keywords::NONE)
}

macro_rules! initialiser {
    ($($field:literal),*) => {
        method!("__init__(*args, **kwargs)", |e: E, args: Args, keywords: Keywords| {
            initialise_with(&[$($field),*], e, args, keywords)
        })
    };
}

const ATTRIBUTE_ERROR: &[Member] = &[
    initialiser!("name", "obj"),
    method!("__reduce__()", |e: E| reduce_exception(e, e.args.get(), &["name"])),
    rare_attribute!("name", Exception, none),
    rare_attribute!("obj", Exception, none),
];

const NAME_ERROR: &[Member] = &[initialiser!("name"), rare_attribute!("name", Exception, none)];

const IMPORT_ERROR: &[Member] = &[
    initialiser!("name", "path", "name_from"),
    method!("__reduce__()", |e: E| reduce_exception(e, e.args.get(), &["name", "path", "name_from"])),
    method!("__str__()", |e: E| rare_field(Value::object(e), "msg")
        .and_then(Value::downcast)
        .map_or_else(|| exception_text(e), Ok)),
    rare_attribute!("msg", Exception, |e: E| if e.args.get().len() == 1 { e.argument(0) } else { NONE }),
    rare_attribute!("name_from", Exception, none),
    rare_attribute!("name", Exception, none),
    rare_attribute!("path", Exception, none),
];

/// The arguments are the message and `(filename, lineno, offset, text, end_lineno, end_offset)`.
fn location(error: E, position: usize) -> Value {
    let details =
        plain(error.argument(1)).downcast::<Frozen<Value>>().filter(|_| error.args.get().len() == 2);
    details.and_then(|details| details.as_slice().get(position).copied()).unwrap_or(NONE)
}

fn initialise_syntax_error(error: E, args: Args, keywords: Keywords) -> PyResult<()> {
    if let &[_, details] = args.as_slice() {
        let details = to_tuple(details)?;
        match details.len() {
            given @ ..=3 => {
                return Err(error!(TypeError, "function takes at least 4 arguments ({given} given)"));
            }
            5 => return Err(type_error("end_offset must be provided when end_lineno is provided")),
            given @ 8.. => {
                return Err(error!(TypeError, "function takes at most 7 arguments ({given} given)"));
            }
            _ => {}
        }
        let fields = ["filename", "lineno", "offset", "text", "end_lineno", "end_offset", "_metadata"];
        fields
            .into_iter()
            .zip(details.iter())
            .for_each(|(field, value)| set_rare_field(Value::object(error), field, value));
    }
    initialise_exception(error, args, keywords)
}

fn syntax_error_text(error: Value) -> PyResult<String> {
    let message = text_of(to_str(attribute(error, "msg")?)?);
    let file = attribute(error, "filename")?.downcast().map(text_of);
    let file = file.as_deref().and_then(|file| file.rsplit('/').next());
    Ok(match (file, attribute(error, "lineno")?.as_int()) {
        (Some(file), Some(line)) => format!("{message} ({file}, line {line})"),
        (Some(file), None) => format!("{message} ({file})"),
        (None, Some(line)) => format!("{message} (line {line})"),
        (None, None) => message,
    })
}

const SYNTAX_ERROR: &[Member] = &[
    method!("__init__(*args, **kwargs)", initialise_syntax_error),
    method!("__str__()", syntax_error_text),
    rare_attribute!("msg", Exception, |e: E| e.argument(0)),
    rare_attribute!("filename", Exception, |e| location(e, 0)),
    rare_attribute!("lineno", Exception, |e| location(e, 1)),
    rare_attribute!("offset", Exception, |e| location(e, 2)),
    rare_attribute!("text", Exception, |e| location(e, 3)),
    rare_attribute!("end_lineno", Exception, |e| location(e, 4)),
    rare_attribute!("print_file_and_line", Exception, none),
    rare_attribute!("_metadata", Exception, none),
    rare_attribute!("end_offset", Exception, |e| location(e, 5)),
];

fn os_error_kind(error: &io::Error) -> Exc {
    use rustix::io::Errno;
    match (error.kind(), Errno::from_io_error(error)) {
        (ErrorKind::WouldBlock, _) | (_, Some(Errno::ALREADY | Errno::INPROGRESS)) => Exc::BlockingIOError,
        (ErrorKind::BrokenPipe, _) | (_, Some(Errno::SHUTDOWN)) => Exc::BrokenPipeError,
        (_, Some(Errno::CHILD)) => Exc::ChildProcessError,
        (_, Some(Errno::SRCH)) => Exc::ProcessLookupError,
        (ErrorKind::ConnectionAborted, _) => Exc::ConnectionAbortedError,
        (ErrorKind::ConnectionRefused, _) => Exc::ConnectionRefusedError,
        (ErrorKind::ConnectionReset, _) => Exc::ConnectionResetError,
        (ErrorKind::AlreadyExists, _) => Exc::FileExistsError,
        (ErrorKind::NotFound, _) => Exc::FileNotFoundError,
        (ErrorKind::Interrupted, _) => Exc::InterruptedError,
        (ErrorKind::IsADirectory, _) => Exc::IsADirectoryError,
        (ErrorKind::NotADirectory, _) => Exc::NotADirectoryError,
        (ErrorKind::PermissionDenied, _) => Exc::PermissionError,
        (ErrorKind::TimedOut, _) => Exc::TimeoutError,
        _ => Exc::OSError,
    }
}

/// The system's description of an error, without the number that Rust appends.
pub fn describe_os_error(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(text.as_str(), |(description, _)| description).to_owned()
}

pub fn os_error(error: &io::Error) -> E {
    let number = error.raw_os_error().map_or(NONE, |number| Value::int(number.into()));
    let args = Frozen::from_slice(&[number, new_str(&describe_os_error(error))]);
    new_exception(exception_class(os_error_kind(error)), args)
}

/// `OSError(number, ...)` makes the subclass that goes with the number.
fn new_os_error(class: Gc<Class>, args: Args, keywords: Keywords) -> PyResult<E> {
    let number =
        (args.len() >= 2).then(|| args.get(0).as_int()).flatten().and_then(|n| i32::try_from(n).ok());
    let class = match number.filter(|_| class == exception_class(Exc::OSError)) {
        Some(number) => exception_class(os_error_kind(&io::Error::from_raw_os_error(number))),
        None => class,
    };
    let error = new_exception(class, empty_tuple());
    if waits_for_init(class) { Ok(error) } else { initialise_os_error(error, args, keywords).and(Ok(error)) }
}

/// Whether the arguments are left for `OSError.__init__` to read. They are if a subclass overrides `__init__` and not
/// `__new__`: it may take any arguments, and passes on those that are meant for `OSError`.
fn waits_for_init(class: Gc<Class>) -> bool {
    let overrides = |method| {
        let name = special_name(method);
        class.versioned.lookup(name) != exception_class(Exc::OSError).versioned.lookup(name)
    };
    overrides(Special::Init) && !overrides(Special::New)
}

fn reduce_os_error(error: E) -> PyResult {
    let file = |field| rare_field(Value::object(error), field).filter(|&file| file != NONE);
    let args = match (error.args.get().as_slice(), file("filename"), file("filename2")) {
        (&[number, text], Some(first), Some(second)) => {
            Frozen::from_slice(&[number, text, first, NONE, second])
        }
        (&[number, text], Some(only), None) => Frozen::from_slice(&[number, text, only]),
        _ => error.args.get(),
    };
    reduce_exception(error, args, &[])
}

fn initialise_os_error(error: E, args: Args, keywords: Keywords) -> PyResult<()> {
    let has_count = args.len() >= 3 && error.is(Exc::BlockingIOError) && exact_int(args.get(2)).is_some();
    if has_count {
        set_attribute(Value::object(error), intern("characters_written"), args.get(2))?;
    }
    let has_file = (3..=5).contains(&args.len()) && args.get(2) != NONE && !has_count;
    if has_file {
        set_rare_field(Value::object(error), "filename", args.get(2));
    }
    if has_file && args.len() == 5 {
        set_rare_field(Value::object(error), "filename2", args.get(4));
    }
    initialise_exception(error, if has_file { args.take(2) } else { args }, keywords)
}

fn os_error_part(error: E, position: usize) -> Value {
    if (2..=5).contains(&error.args.get().len()) { error.argument(position) } else { NONE }
}

fn os_error_text(error: E) -> PyResult<String> {
    let field = |name| attribute(Value::object(error), name);
    let (number, description, file) = (field("errno")?, field("strerror")?, field("filename")?);
    if file == NONE && (number == NONE || description == NONE) {
        return exception_text(error).map(text_of);
    }
    let mut text = format!("[Errno {}] {}", text_of(to_str(number)?), text_of(to_str(description)?));
    for (separator, file) in [(": ", file), (" -> ", field("filename2")?)] {
        if file != NONE {
            text = format!("{text}{separator}{}", repr_text(file)?);
        }
    }
    Ok(text)
}

const OS_ERROR: &[Member] = &[
    static_method!("__new__(cls, /, *args, **kwargs)", new_os_error),
    method!("__init__(*args, **kwargs)", |e: E, args: Args, keywords: Keywords| {
        if waits_for_init(e.class.get()) { initialise_os_error(e, args, keywords) } else { Ok(()) }
    }),
    method!("__str__()", os_error_text),
    method!("__reduce__()", reduce_os_error),
    rare_attribute!("errno", Exception, |e| os_error_part(e, 0)),
    rare_attribute!("strerror", Exception, |e| os_error_part(e, 1)),
    rare_attribute!("filename", Exception, none),
    rare_attribute!("filename2", Exception, none),
];
