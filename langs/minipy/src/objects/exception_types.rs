//! The tree of built-in exceptions, and what some of them add to `BaseException`.

use std::io::{self, ErrorKind};

use super::exception::{BASE_EXCEPTION, exception_text, initialise_exception};
use crate::prelude::*;
use crate::text::{DECODE_ERROR, ENCODE_ERROR, TRANSLATE_ERROR};

macro_rules! exceptions {
    ($($name:ident($base:ident) $(= $members:ident)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Traced)]
        pub(crate) enum Exc { $($name,)* }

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

pub(crate) fn stop_value(stop: E) -> Value {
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
    rare_attribute!("name", Exception, none),
    rare_attribute!("obj", Exception, none),
];

const NAME_ERROR: &[Member] = &[initialiser!("name"), rare_attribute!("name", Exception, none)];

const IMPORT_ERROR: &[Member] = &[
    initialiser!("name", "path"),
    rare_attribute!("msg", Exception, |e: E| e.argument(0)),
    rare_attribute!("name", Exception, none),
    rare_attribute!("path", Exception, none),
];

/// The arguments are the message and `(filename, lineno, offset, text, end_lineno, end_offset)`.
fn location(error: E, position: usize) -> Value {
    let details = error.argument(1).downcast::<Frozen<Value>>();
    details.and_then(|details| details.as_slice().get(position).copied()).unwrap_or(NONE)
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

fn os_error_kind(kind: ErrorKind) -> Exc {
    match kind {
        ErrorKind::WouldBlock => Exc::BlockingIOError,
        ErrorKind::BrokenPipe => Exc::BrokenPipeError,
        ErrorKind::ConnectionAborted => Exc::ConnectionAbortedError,
        ErrorKind::ConnectionRefused => Exc::ConnectionRefusedError,
        ErrorKind::ConnectionReset => Exc::ConnectionResetError,
        ErrorKind::AlreadyExists => Exc::FileExistsError,
        ErrorKind::NotFound => Exc::FileNotFoundError,
        ErrorKind::Interrupted => Exc::InterruptedError,
        ErrorKind::IsADirectory => Exc::IsADirectoryError,
        ErrorKind::NotADirectory => Exc::NotADirectoryError,
        ErrorKind::PermissionDenied => Exc::PermissionError,
        ErrorKind::TimedOut => Exc::TimeoutError,
        _ => Exc::OSError,
    }
}

/// The system's description of an error, without the number that Rust appends.
pub(crate) fn describe_os_error(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(text.as_str(), |(description, _)| description).to_owned()
}

pub(crate) fn os_error(error: &io::Error) -> E {
    let number = error.raw_os_error().map_or(NONE, |number| Value::int(number.into()));
    let args = Frozen::from_slice(&[number, new_str(&describe_os_error(error))]);
    new_exception(exception_class(os_error_kind(error.kind())), args)
}

/// `OSError(number, ...)` makes the subclass that goes with the number.
fn new_os_error(class: Gc<Class>, args: Args, _: Keywords) -> E {
    let number =
        (args.len() >= 2).then(|| args.get(0).as_int()).flatten().and_then(|n| i32::try_from(n).ok());
    let class = match number.filter(|_| class == exception_class(Exc::OSError)) {
        Some(number) => exception_class(os_error_kind(io::Error::from_raw_os_error(number).kind())),
        None => class,
    };
    new_exception(class, Frozen::of(args))
}

fn initialise_os_error(error: E, args: Args, keywords: Keywords) -> PyResult<()> {
    let has_file = (3..=5).contains(&args.len()) && args.get(2) != NONE;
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
    method!("__init__(*args, **kwargs)", initialise_os_error),
    method!("__str__()", os_error_text),
    rare_attribute!("errno", Exception, |e| os_error_part(e, 0)),
    rare_attribute!("strerror", Exception, |e| os_error_part(e, 1)),
    rare_attribute!("filename", Exception, none),
    rare_attribute!("filename2", Exception, none),
];
