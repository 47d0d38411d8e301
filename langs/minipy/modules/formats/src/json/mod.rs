//! The module `_json`: the library's accelerators for encoding and decoding.
//!
//! The library calls `make_encoder` and `make_scanner` and then their results. Here each result is a function
//! bound to its settings.

mod decode;
mod encode;

use minipy_core::function;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::function::BoundMethod;
use minipy_core::runtime::declare::{Member, ModuleDef};
use minipy_core::runtime::values::Tuple;
use tracewright::{Args, Gc, Str, Value, new};

const ENCODE: Member = function!("encode(settings, value, level, /)", encode::encode);
const SCAN: Member = function!("scan_once(settings, string, idx)", decode::scan_once);

fn bound(member: &'static Member, settings: Tuple) -> Gc<BoundMethod> {
    new!(BoundMethod {
        function: Value::object(Builtin::new(member, None)),
        receiver: Value::object(settings)
    })
}

pub(crate) const JSON: ModuleDef = ModuleDef {
    name: "_json",
    members: &[
        function!("encode_basestring(s, /)", |text: Gc<Str>| encode::quoted(text, false)),
        function!("encode_basestring_ascii(s, /)", |text: Gc<Str>| encode::quoted(text, true)),
        function!("scanstring(s, end, strict=, /)", decode::scan_string),
        function!("make_encoder(*settings)", |settings: Args| encode::checked_settings(settings)
            .map(|settings| bound(&ENCODE, settings))),
        function!("make_scanner(context)", |context: Value| decode::settings_of(context)
            .map(|settings| bound(&SCAN, settings))),
    ],
};
