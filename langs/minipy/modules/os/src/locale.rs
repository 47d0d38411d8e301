//! The module `_locale`.

use std::ffi::{CString, c_char};

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, check_room, value_error};
use minipy_core::runtime::values::{NONE, new_str};
use minipy_core::text::utf8;
use minipy_core::{constant, function};
use minipy_sys::locale::{self, Convention};
use tracewright::{Gc, Str, Value};

use crate::arguments::{Int, given};
use crate::path::{Name, decoded, encoded};
use crate::system::checked;
use crate::tables::{ErrorClass, constants, int, list_of};

const ERROR: ErrorClass = ErrorClass { module: "locale", name: "Error", base: Exc::Exception };
/// What collating takes for each byte of a text, at the most in practice.
const COLLATING_BYTES: usize = 64;

pub(crate) const LOCALE: ModuleDef = ModuleDef {
    name: "_locale",
    members: &[
        constant!("Error", || ERROR.class()),
        function!("setlocale(category, locale=, /)", set_locale),
        function!("localeconv()", conventions),
        function!("nl_langinfo(key, /)", |Int(item): Int| information(item)),
        function!("getencoding()", || information(libc::CODESET)),
        function!("strcoll(os1, os2, /)", |a, b| PyResult::Ok(int(locale::collate(codes(&a)?, codes(&b)?)))),
        function!("strxfrm(string, /)", sort_key),
        function!("gettext(msg, /)", |message| translate(NONE, message, Int(libc::LC_MESSAGES))),
        function!("dgettext(domain, msg, /)", |domain, message| {
            translate(domain, message, Int(libc::LC_MESSAGES))
        }),
        function!("dcgettext(domain, msg, category, /)", translate),
        function!("textdomain(domain, /)", |domain| {
            checked(locale::default_domain(optional_text(domain)?.as_deref())).map(|name| decoded(&name))
        }),
        function!("bindtextdomain(domain, dir, /)", bind_folder),
        function!("bind_textdomain_codeset(domain, codeset)", bind_encoding),
        constants! {
            LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_ALL
            ABDAY_1 ABDAY_2 ABDAY_3 ABDAY_4 ABDAY_5 ABDAY_6 ABDAY_7 DAY_1 DAY_2 DAY_3 DAY_4 DAY_5 DAY_6 DAY_7
            ABMON_1 ABMON_2 ABMON_3 ABMON_4 ABMON_5 ABMON_6 ABMON_7 ABMON_8 ABMON_9 ABMON_10 ABMON_11 ABMON_12
            MON_1 MON_2 MON_3 MON_4 MON_5 MON_6 MON_7 MON_8 MON_9 MON_10 MON_11 MON_12
            AM_STR PM_STR D_T_FMT D_FMT T_FMT T_FMT_AMPM ERA ERA_D_FMT ERA_D_T_FMT ERA_T_FMT ALT_DIGITS
            CODESET RADIXCHAR THOUSEP CRNCYSTR YESEXPR NOEXPR;
            CHAR_MAX = c_char::MAX,
        },
    ],
};

fn without_nul(text: Gc<Str>) -> PyResult<Gc<Str>> {
    if text.as_bytes().contains(&0) { Err(value_error("embedded null character")) } else { Ok(text) }
}

/// A `str` as a C string.
pub(crate) fn c_text(text: Gc<Str>) -> PyResult<CString> {
    crate::path::c_string(encoded(Value::object(without_nul(text)?))?.as_bytes())
}

fn optional_text(text: Value) -> PyResult<Option<CString>> {
    given(text).map(|text| c_text(from_argument(text)?)).transpose()
}

fn text_from(category: i32, bytes: &[u8]) -> Value {
    locale::decode(category, bytes).map_or_else(|| decoded(bytes), |text| new_str(&text))
}

fn set_locale(Int(category): Int, name: Value) -> PyResult {
    let name = optional_text(name)?;
    let complaint = if name.is_some() { "unsupported locale setting" } else { "locale query failed" };
    let setting = locale::set(category, name.as_deref()).ok_or_else(|| ERROR.with(&[new_str(complaint)]))?;
    Ok(decoded(&setting))
}

/// A last size of zero means that the one before it repeats.
fn group_sizes(sizes: &[u8]) -> Value {
    let is_open = sizes.last().is_some_and(|&last| last != c_char::MAX as u8);
    list_of(sizes.iter().map(|&size| int(size as c_char)).chain(is_open.then(|| int(0))))
}

fn conventions() -> PyResult<Gc<Dict>> {
    let all = Dict::new();
    for (name, convention) in locale::conventions() {
        let value = match convention {
            Convention::Text(category, bytes) => text_from(category, &bytes),
            Convention::Groups(sizes) => group_sizes(&sizes),
            Convention::Number(number) => int(number),
        };
        all.set(new_str(name), value)?;
    }
    Ok(all)
}

fn information(item: i32) -> PyResult {
    let (category, texts) =
        locale::information(item).ok_or_else(|| value_error("unsupported langinfo constant"))?;
    Ok(text_from(category, &texts.join(&b';')))
}

fn codes(text: &Gc<Str>) -> PyResult<impl Iterator<Item = u32>> {
    check_room(without_nul(*text)?.len().saturating_mul(COLLATING_BYTES))?;
    Ok(utf8::code_points(text.as_bytes()))
}

fn sort_key(text: Gc<Str>) -> PyResult<Gc<Str>> {
    let mut key = Vec::new();
    for code in locale::sort_key(codes(&text)?) {
        if code > char::MAX.into() {
            return Err(value_error("the locale's key for this text is beyond the range of characters"));
        }
        utf8::push(&mut key, code);
    }
    Ok(Str::try_new(&key)?)
}

fn translate(domain: Value, message: Gc<Str>, Int(category): Int) -> PyResult {
    let translation = locale::translate(optional_text(domain)?.as_deref(), &c_text(message)?, category);
    Ok(text_from(libc::LC_CTYPE, &translation))
}

fn bind_folder(domain: Gc<Str>, folder: Value) -> PyResult {
    if domain.is_empty() {
        return Err(ERROR.with(&[new_str("domain must be a non-empty string")]));
    }
    let folder = given(folder).map(Name::of).transpose()?;
    Ok(decoded(&checked(locale::domain_folder(&c_text(domain)?, folder.as_deref()))?))
}

fn bind_encoding(domain: Gc<Str>, encoding: Value) -> PyResult {
    let encoding = locale::domain_encoding(&c_text(domain)?, optional_text(encoding)?.as_deref());
    Ok(encoding.as_deref().map_or(NONE, decoded))
}
