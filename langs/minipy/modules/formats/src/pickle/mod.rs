//! The module `_pickling`: the loops of the pickler and the unpickler.
//!
//! `lib/_pickle.py` has their classes, and what is seldom on a hot path: finding globals, and the text forms.

mod input;
mod output;
mod read;
mod write;

use minipy_core::function;
use minipy_core::objects::exception::{Exception, to_exception};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::new_str;
use tracewright::{Frozen, Gc, Value};

/// The numbers that `pickletools` documents.
mod opcode {
    macro_rules! numbered {
        ($($name:ident = $number:literal)*) => { $(pub const $name: u8 = $number;)* };
    }

    numbered! {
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

/// Calls a function or class of `lib/_pickle.py`.
fn in_python(name: &'static str, arguments: &[Value]) -> PyResult {
    call(library("_pickle", name)?, arguments)
}

fn as_pair(value: Value) -> Option<(Value, Value)> {
    match *plain(value).downcast::<Frozen<Value>>()?.as_slice() {
        [first, second] => Some((first, second)),
        _ => None,
    }
}

#[cold]
fn refusal(class: &'static str, message: &str) -> Gc<Exception> {
    in_python(class, &[new_str(message)]).and_then(to_exception).unwrap_or_else(|error| error)
}

pub(crate) const PICKLING: ModuleDef = ModuleDef {
    name: "_pickling",
    members: &[
        function!("save(obj, protocol, fix_imports, table, write=, hooks=, /)", write::save),
        function!("memo_key(obj, /)", write::memo_key),
        function!("load(unpickler, memo, source, readline=, peek=, /)", read::load),
    ],
};
