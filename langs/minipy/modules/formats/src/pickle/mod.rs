//! The module `_pickle`.

pub(crate) mod buffer;
mod globals;
pub(crate) mod input;
pub(crate) mod memo;
mod output;
pub(crate) mod pickler;
mod read;
mod rebuild;
mod reduce;
pub(crate) mod text;
pub(crate) mod unpickler;
mod write;

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception::{Exception, exception_class, new_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::{call_with, call3};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::{builtin_class, module_state};
use minipy_core::runtime::values::{NONE, Tuple, new_str, new_tuple, present, singleton_tuple};
use minipy_core::{constant, function};
use tracewright::{Args, Array, Frozen, Gc, Object, Str, Value, Vector, intern, new};

use crate::catalogue;

/// The numbers that `pickletools` documents.
mod opcode {
    crate::byte_constants! {
        MARK = b'(' STOP = b'.' POP = b'0' POP_MARK = b'1' DUP = b'2' FLOAT = b'F' INT = b'I' BININT = b'J'
        BININT1 = b'K' LONG = b'L' BININT2 = b'M' NONE = b'N' PERSID = b'P' BINPERSID = b'Q' REDUCE = b'R'
        STRING = b'S' BINSTRING = b'T' SHORT_BINSTRING = b'U' UNICODE = b'V' BINUNICODE = b'X' APPEND = b'a'
        BUILD = b'b' GLOBAL = b'c' DICT = b'd' EMPTY_DICT = b'}' APPENDS = b'e' GET = b'g' BINGET = b'h'
        INST = b'i' LONG_BINGET = b'j' LIST = b'l' EMPTY_LIST = b']' OBJ = b'o' PUT = b'p' BINPUT = b'q'
        LONG_BINPUT = b'r' SETITEM = b's' TUPLE = b't' EMPTY_TUPLE = b')' SETITEMS = b'u' BINFLOAT = b'G'
        BINBYTES = b'B' SHORT_BINBYTES = b'C' PROTO = 0x80 NEWOBJ = 0x81 EXT1 = 0x82 EXT2 = 0x83 EXT4 = 0x84
        TUPLE1 = 0x85 TUPLE2 = 0x86 TUPLE3 = 0x87 NEWTRUE = 0x88 NEWFALSE = 0x89 LONG1 = 0x8A LONG4 = 0x8B
        SHORT_BINUNICODE = 0x8C BINUNICODE8 = 0x8D BINBYTES8 = 0x8E EMPTY_SET = 0x8F ADDITEMS = 0x90
        FROZENSET = 0x91 NEWOBJ_EX = 0x92 STACK_GLOBAL = 0x93 MEMOIZE = 0x94 FRAME = 0x95 BYTEARRAY8 = 0x96
        NEXT_BUFFER = 0x97 READONLY_BUFFER = 0x98
    }
}

const HIGHEST_PROTOCOL: u8 = 5;

#[derive(Clone, Copy, PartialEq)]
enum ErrorKind {
    Pickle,
    Pickling,
    Unpickling,
}

/// What the picklers of one VM share.
#[derive(Object)]
struct Shared {
    /// By [`ErrorKind`], each once it has been needed.
    errors: Gc<Array<Option<Gc<Class>>>>,
    set_state: Gc<Str>,
}

fn shared() -> Gc<Shared> {
    module_state(|| new!(Shared { errors: Array::new(3), set_state: intern("__setstate__") }))
}

fn error_class(kind: ErrorKind) -> PyResult<Gc<Class>> {
    if let Some(class) = shared().errors.get(kind as usize) {
        return Ok(class);
    }
    let base = if kind == ErrorKind::Pickle {
        exception_class(Exc::Exception)
    } else {
        error_class(ErrorKind::Pickle)?
    };
    let (name, fields) =
        (new_str(["PickleError", "PicklingError", "UnpicklingError"][kind as usize]), Dict::new());
    fields.set(new_str("__module__"), new_str("_pickle"))?;
    let meta = Value::object(builtin_class(family::CLASS));
    let class = from_argument(call3(meta, name, new_tuple(&[Value::object(base)]), Value::object(fields))?)?;
    shared().errors.set(kind as usize, Some(class));
    Ok(class)
}

#[cold]
fn refusal(kind: ErrorKind, message: &str) -> Gc<Exception> {
    error_class(kind)
        .map_or_else(|error| error, |class| new_exception(class, singleton_tuple(new_str(message))))
}

fn pickling_error(message: impl AsRef<str>) -> Gc<Exception> {
    refusal(ErrorKind::Pickling, message.as_ref())
}

fn unpickling_error(message: impl AsRef<str>) -> Gc<Exception> {
    refusal(ErrorKind::Unpickling, message.as_ref())
}

/// An argument, unless it was left out or is None.
fn given(value: Value) -> Option<Value> {
    present(value).filter(|&value| value != NONE)
}

/// `callee(*arguments, **keywords)`
fn call_spread(callee: Value, arguments: Tuple, keywords: Gc<Dict>) -> PyResult {
    let (names, values) = (Vector::new(), Vector::new());
    for (name, value) in keywords.iter() {
        let name = plain(name).downcast::<Str>().ok_or_else(|| type_error("keywords must be strings"))?;
        names.try_push(Value::object(name.interned()))?;
        values.try_push(value)?;
    }
    let (names, values) = (Some(names.to_frozen()), values.to_frozen());
    Args::with(arguments.as_slice(), |arguments| {
        Args::with(values.as_slice(), |values| call_with(callee, arguments, Keywords { names, values }))
    })
}

fn as_pair(value: Value) -> Option<(Value, Value)> {
    match *plain(value).downcast::<Frozen<Value>>()?.as_slice() {
        [first, second] => Some((first, second)),
        _ => None,
    }
}

/// The class, after that of its memo.
fn class_with_memo(family: u8, memo: u8) -> PyResult<Gc<Class>> {
    class_on_demand(memo).and_then(|_| class_on_demand(family))
}

pub(crate) const PICKLE: ModuleDef = ModuleDef {
    name: "_pickle",
    members: &[
        function!("dump(obj, file, protocol=, *, fix_imports=, buffer_callback=)", pickler::dump),
        function!("dumps(obj, protocol=, *, fix_imports=, buffer_callback=)", pickler::dumps),
        function!("load(file, *, fix_imports=, encoding=, errors=, buffers=)", unpickler::load),
        function!("loads(data, /, *, fix_imports=, encoding=, errors=, buffers=)", unpickler::loads),
        constant!("PickleBuffer", || class_on_demand(catalogue::PICKLE_BUFFER)),
        constant!("Pickler", || class_with_memo(catalogue::PICKLER, catalogue::PICKLER_MEMO)),
        constant!("Unpickler", || class_with_memo(catalogue::UNPICKLER, catalogue::UNPICKLER_MEMO)),
        constant!("PickleError", || error_class(ErrorKind::Pickle)),
        constant!("PicklingError", || error_class(ErrorKind::Pickling)),
        constant!("UnpicklingError", || error_class(ErrorKind::Unpickling)),
    ],
};
