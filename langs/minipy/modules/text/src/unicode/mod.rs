//! The module `unicodedata`.

mod normal;
mod properties;
mod version_3_2;

use minipy_compiler::characters;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::declare::{Member, ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{new_str, text_of};
use minipy_core::text::{unicode, utf8};
use minipy_core::{constant, error, function, getter, method};
use tracewright::{Gc, Object, Str, Value, intern, new};

use crate::catalogue;
use crate::unicode::properties::Version;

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

fn or_default(found: Option<Value>, default: Option<Value>, complaint: &'static str) -> PyResult {
    found.or(default).ok_or_else(|| value_error(complaint))
}

fn name(version: Version, code: Code, default: Option<Value>) -> PyResult {
    let name = version.assigned(code.0).and_then(characters::name_of);
    or_default(name.map(|name| new_str(&name)), default, "no such name")
}

/// Version 3.2 has no aliases.
fn lookup(version: Version, name: Value) -> PyResult<String> {
    let Some(name) = plain(name).downcast().map(text_of) else {
        return Err(type_error_about("argument must be str, not {}", name));
    };
    let is_own = |&character: &char| {
        characters::name_of(character)
            .map_or(characters::is_tangut(character), |own| own.eq_ignore_ascii_case(&name))
    };
    let found = characters::named(&name).filter(|character| version == Version::Current || is_own(character));
    found.map(String::from).ok_or_else(|| error!(KeyError, "undefined character name '{name}'"))
}

fn decimal(version: Version, code: Code, default: Option<Value>) -> PyResult {
    or_default(version.decimal(code.0).map(|digit| Value::int(digit.into())), default, "not a decimal")
}

fn digit(_: Version, code: Code, default: Option<Value>) -> PyResult {
    let value = Version::Current.numeric(code.0).filter(|_| unicode::is_digit(code.0));
    or_default(value.map(|value| Value::int(value as i64)), default, "not a digit")
}

fn numeric(version: Version, code: Code, default: Option<Value>) -> PyResult {
    or_default(version.numeric(code.0).map(Value::float), default, "not a numeric character")
}

/// The object `ucd_3_2_0`.
#[derive(Object)]
#[object(family = catalogue::OLD_DATABASE)]
struct OldDatabase {}

/// Each query is both a function of the module, and a method of the old database.
macro_rules! queries {
    ($($signature:literal => |$version:ident $(, $name:ident: $type:ty)*| $answer:expr,)*) => {
        const FUNCTIONS: &[Member] = &[
            $(function!($signature, |$($name: $type),*| {
                let $version = Version::Current;
                $answer
            }),)*
            constant!("unidata_version", || {
                let (major, minor, patch) = unicode_general_category::UNICODE_VERSION;
                format!("{major}.{minor}.{patch}")
            }),
            constant!("UCD", || class_on_demand(catalogue::OLD_DATABASE)),
            constant!("ucd_3_2_0", || class_on_demand(catalogue::OLD_DATABASE).map(|_| new!(OldDatabase {}))),
        ];

        const METHODS: &[Member] = &[
            $(method!($signature, |_: Gc<OldDatabase>, $($name: $type),*| {
                let $version = Version::Old;
                $answer
            }),)*
            getter!("unidata_version", |_: Gc<OldDatabase>| "3.2.0"),
        ];
    };
}

queries! {
    "name(chr, default=, /)" => |version, code: Code, default: Option<Value>| name(version, code, default),
    "lookup(name, /)" => |version, name: Value| lookup(version, name),
    "decimal(chr, default=, /)" => |version, code: Code, default: Option<Value>| decimal(version, code, default),
    "digit(chr, default=, /)" => |version, code: Code, default: Option<Value>| digit(version, code, default),
    "numeric(chr, default=, /)" => |version, code: Code, default: Option<Value>| numeric(version, code, default),
    "category(chr, /)" => |version, code: Code| intern(version.category(code.0)),
    "bidirectional(chr, /)" => |version, code: Code| version.bidirectional(code.0),
    "combining(chr, /)" => |version, code: Code| i64::from(version.combining(code.0)),
    "east_asian_width(chr, /)" => |version, code: Code| intern(version.width(code.0)),
    "mirrored(chr, /)" => |version, code: Code| i64::from(version.is_mirrored(code.0)),
    "decomposition(chr, /)" => |version, code: Code| version.decomposition(code.0),
    "normalize(form, unistr, /)" => |version, form: Gc<Str>, text: Gc<Str>| normal::normalise(version, form, text),
    "is_normalized(form, unistr, /)" => |version, form: Gc<Str>, text: Gc<Str>| {
        normal::normalise(version, form, text).map(|normal| normal.equals(text))
    },
}

pub(crate) const OLD_DATABASE: TypeDef = TypeDef::new("UCD", METHODS).module("unicodedata");
pub(crate) const UNICODE_DATA: ModuleDef = ModuleDef { name: "unicodedata", members: FUNCTIONS };
