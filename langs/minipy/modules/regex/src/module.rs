//! The module `_sre`: what the library's compiler of patterns calls.

use minipy_core::containers::list::List;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error};
use minipy_core::runtime::values::type_name;
use minipy_core::{constant, error, function};
use tracewright::{Gc, Object, Value, elidable};

use crate::catalogue;
use crate::engine::{Fold, upper};
use crate::pattern::Pattern;
use crate::substitution::Template;

/// The version of the code's format, which the library checks.
const MAGIC: i64 = 20_230_612;
const CODE_SIZE: i64 = size_of::<u32>() as i64;

fn typed<T: Object>(argument: Value, title: &str, expected: &str) -> PyResult<Gc<T>> {
    let complaint = || error!(TypeError, "{title} must be {expected}, not {}", type_name(argument));
    plain(argument).downcast().ok_or_else(complaint)
}

fn compile(
    source: Value,
    flags: i64,
    code: Value,
    groups: i64,
    numbers: Value,
    names: Value,
) -> PyResult<Gc<Pattern>> {
    let code: Gc<List> = typed(code, "compile() argument 'code'", "list")?;
    let numbers = typed(numbers, "compile() argument 'groupindex'", "dict")?;
    let names = typed(names, "compile() argument 'indexgroup'", "tuple")?;
    let flags = i32::try_from(flags)
        .map_err(|_| error!(OverflowError, "Python int too large to convert to C int"))?;
    let mut words = Vec::new();
    words.try_reserve_exact(code.len()).map_err(|_| memory_error())?;
    for item in code.iter() {
        let number = exact_int(item).ok_or_else(|| type_error("an integer is required"))?;
        let word = number.as_int().and_then(|number| u32::try_from(number).ok());
        words.push(word.ok_or_else(|| error!(OverflowError, "regular expression code size limit exceeded"))?);
    }
    Pattern::new(source, flags, words, groups as usize, numbers, names)
}

#[elidable]
fn ascii_lower(character: i64) -> i64 {
    Fold::Ascii.apply(character as u32).into()
}

#[elidable]
fn unicode_lower(character: i64) -> i64 {
    Fold::Unicode.apply(character as u32).into()
}

#[elidable]
fn is_ascii_cased(character: i64) -> bool {
    u8::try_from(character).is_ok_and(|byte| byte.is_ascii_alphabetic())
}

#[elidable]
fn is_unicode_cased(character: i64) -> bool {
    let character = character as u32;
    Fold::Unicode.apply(character) != character || upper(character) != character
}

pub(crate) const SRE: ModuleDef = ModuleDef {
    name: "_sre",
    members: &[
        constant!("MAGIC", || MAGIC),
        constant!("CODESIZE", || CODE_SIZE),
        constant!("MAXREPEAT", || i64::from(u32::MAX)),
        constant!("MAXGROUPS", || i64::from(i32::MAX / 2)),
        // Only old pickles name it.
        constant!("Scanner", || class_on_demand(catalogue::MATCH_ITERATOR)),
        function!("getcodesize()", || CODE_SIZE),
        function!("compile(pattern, flags, code, groups, groupindex, indexgroup)", compile),
        function!("template(pattern, items, /)", |_: Value, items| {
            Template::new(typed(items, "template() argument 2", "list")?)
        }),
        function!("ascii_tolower(character, /)", traced ascii_lower(character)),
        function!("unicode_tolower(character, /)", traced unicode_lower(character)),
        function!("ascii_iscased(character, /)", traced is_ascii_cased(character)),
        function!("unicode_iscased(character, /)", traced is_unicode_cased(character)),
    ],
};
