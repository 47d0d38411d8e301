//! The native half of `unicodedata`.

use minipy_builtins::text::case::map_runs;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{new_str, text_of};
use minipy_core::text::{unicode, utf8};
use minipy_core::{constant, error, function};
use tracewright::{Gc, Str, Value, intern};
use unicode_normalization::UnicodeNormalization;

/// The parameter for a string of one character.
struct Code(u32);

impl NativeParameter for Code {
    fn take(bound: &mut Bound) -> PyResult<Code> {
        let value = bound.take_named();
        match plain(value).downcast::<Str>() {
            Some(text) if text.char_count() == 1 => Ok(Code(utf8::decode(text.as_bytes()))),
            Some(text) => Err(error!(
                TypeError,
                "argument must be a unicode character, not a string of length {}",
                text.char_count()
            )),
            None => Err(type_error_about("argument must be a unicode character, not {}", value)),
        }
    }
}

impl Code {
    /// The crates follow newer versions of Unicode than Python does, so what it lacks is left out.
    fn assigned(&self) -> Option<char> {
        char::from_u32(self.0).filter(|_| unicode::category(self.0).abbreviation() != "Cn")
    }
}

fn or_default(found: Option<Value>, default: Option<Value>, complaint: &'static str) -> PyResult {
    found.or(default).ok_or_else(|| value_error(complaint))
}

fn name(code: Code, default: Option<Value>) -> PyResult {
    let name = code.assigned().and_then(unicode_names2::name);
    or_default(name.map(|name| new_str(&name.to_string())), default, "no such name")
}

fn lookup(name: Gc<Str>) -> PyResult<String> {
    let found = unicode_names2::character(&text_of(name));
    found.map(String::from).ok_or_else(|| error!(KeyError, "undefined character name '{name}'"))
}

fn decimal(code: Code, default: Option<Value>) -> PyResult {
    or_default(unicode::decimal_value(code.0).map(|digit| Value::int(digit.into())), default, "not a decimal")
}

fn bidirectional(code: Code) -> String {
    match code.assigned() {
        Some(character) => format!("{:?}", unicode_bidi::bidi_class(character)),
        None if char::from_u32(code.0).is_none() => "L".into(),
        None => String::new(),
    }
}

fn normalize(form: Gc<Str>, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let convert: fn(&str) -> String = match form.as_bytes() {
        b"NFC" => |text| text.nfc().collect(),
        b"NFD" => |text| text.nfd().collect(),
        b"NFKC" => |text| text.nfkc().collect(),
        b"NFKD" => |text| text.nfkd().collect(),
        _ => return Err(value_error("invalid normalization form")),
    };
    if text.len() == text.char_count() {
        return Ok(text);
    }
    Ok(Str::try_new(&map_runs(text.as_bytes(), convert))?)
}

pub(crate) const UNICODE_DATA: ModuleDef = ModuleDef {
    name: "_unicodedata",
    members: &[
        constant!("unidata_version", || {
            let (major, minor, patch) = unicode_general_category::UNICODE_VERSION;
            format!("{major}.{minor}.{patch}")
        }),
        function!("code_of(chr, /)", |code: Code| i64::from(code.0)),
        function!("name(chr, default=, /)", name),
        function!("lookup(name, /)", lookup),
        function!("decimal(chr, default=, /)", decimal),
        function!("category(chr, /)", |code: Code| intern(unicode::category(code.0).abbreviation())),
        function!("bidirectional(chr, /)", bidirectional),
        function!("combining(chr, /)", |code: Code| {
            i64::from(code.assigned().map_or(0, unicode_normalization::char::canonical_combining_class))
        }),
        function!("normalize(form, unistr, /)", normalize),
        function!("is_normalized(form, unistr, /)", |form, text| normalize(form, text)
            .map(|it| it.equals(text))),
    ],
};
