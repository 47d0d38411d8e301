//! The C library's locale: choosing it, and what it says of numbers, names, order and letters.
//!
//! The environment's `LC_CTYPE` takes effect at the first call of [`start`], so that most programs never load it.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, Once, PoisonError};
use std::{io, ptr};

pub use libc::LC_TIME;
use libc::wchar_t;

use crate::accounts::alone;
use crate::status::{copy_of, text_or_null};

unsafe extern "C" {
    fn wcscoll(a: *const wchar_t, b: *const wchar_t) -> c_int;
    fn wcsxfrm(target: *mut wchar_t, source: *const wchar_t, room: usize) -> usize;
    fn mbstowcs(target: *mut wchar_t, source: *const c_char, room: usize) -> usize;
    fn dcgettext(domain: *const c_char, message: *const c_char, category: c_int) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, codeset: *const c_char) -> *const c_char;
}

fn call_setlocale(category: c_int, name: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the call checks the category, and gives null or a string, which is copied at once. A thread that is in the
    // library meanwhile is safe, as the data of a locale that has been set is never unloaded.
    alone(|| unsafe { copy_of(libc::setlocale(category, text_or_null(name))) })
}

fn change(category: c_int, name: &CStr) -> Option<Vec<u8>> {
    call_setlocale(category, Some(name))?;
    // An environment that names no locale means UTF-8, as it does for files.
    if name.is_empty()
        && matches!(category, libc::LC_ALL | libc::LC_CTYPE)
        && std::env::var_os("LC_ALL").is_none_or(|all| all.is_empty())
        && call_setlocale(libc::LC_CTYPE, None).is_some_and(|name| name == b"C")
    {
        call_setlocale(libc::LC_CTYPE, Some(c"C.UTF-8"));
    }
    Letters::note_current();
    call_setlocale(category, None)
}

/// Gives `LC_CTYPE` the environment's setting, unless that has been done.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| _ = change(libc::LC_CTYPE, c"").or_else(|| change(libc::LC_CTYPE, c"C.UTF-8")));
}

/// Sets a category, if there is a name, and gives its setting. `None` if there is no such category or locale.
pub fn set(category: c_int, name: Option<&CStr>) -> Option<Vec<u8>> {
    start();
    name.map_or_else(|| call_setlocale(category, None), |name| change(category, name))
}

/// Text that came from a category, unless it is not in the encoding of that category's locale.
pub fn decode(category: c_int, bytes: &[u8]) -> Option<String> {
    if bytes.is_ascii() {
        return String::from_utf8(bytes.into()).ok();
    }
    let (name, source) = (CString::new(call_setlocale(category, None)?).ok()?, CString::new(bytes).ok()?);
    let mut wide = vec![0; bytes.len()];
    // SAFETY: the conversion writes within the given room. The new locale is this thread's alone, and is no longer in
    // use when it is freed.
    let length = unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, name.as_ptr(), ptr::null_mut());
        if locale.is_null() {
            return None;
        }
        let previous = libc::uselocale(locale);
        let length = mbstowcs(wide.as_mut_ptr(), source.as_ptr(), wide.len());
        libc::uselocale(previous);
        libc::freelocale(locale);
        length
    };
    wide.get(..length)?.iter().map(|&code| char::from_u32(code as _)).collect()
}

/// One of the things that `localeconv` tells.
pub enum Convention {
    /// A mark or a symbol, and the category whose encoding it has.
    Text(c_int, Vec<u8>),
    /// The sizes of groups of digits, from the right. The last repeats, unless it is `c_char::MAX`.
    Groups(Vec<u8>),
    /// A count, a flag or a position.
    Number(c_char),
}

/// What `localeconv` tells, by the names of its fields.
pub fn conventions() -> Vec<(&'static str, Convention)> {
    use libc::{LC_MONETARY, LC_NUMERIC};

    // SAFETY: the call gives a structure of C strings and numbers, which is copied before the locale can change.
    alone(|| unsafe {
        let all = &*libc::localeconv();
        let text = |category, field| Convention::Text(category, copy_of(field).unwrap_or_default());
        let groups = |field| Convention::Groups(copy_of(field).unwrap_or_default());
        vec![
            ("int_curr_symbol", text(LC_MONETARY, all.int_curr_symbol)),
            ("currency_symbol", text(LC_MONETARY, all.currency_symbol)),
            ("mon_decimal_point", text(LC_MONETARY, all.mon_decimal_point)),
            ("mon_thousands_sep", text(LC_MONETARY, all.mon_thousands_sep)),
            ("mon_grouping", groups(all.mon_grouping)),
            ("positive_sign", text(LC_MONETARY, all.positive_sign)),
            ("negative_sign", text(LC_MONETARY, all.negative_sign)),
            ("int_frac_digits", Convention::Number(all.int_frac_digits)),
            ("frac_digits", Convention::Number(all.frac_digits)),
            ("p_cs_precedes", Convention::Number(all.p_cs_precedes)),
            ("p_sep_by_space", Convention::Number(all.p_sep_by_space)),
            ("n_cs_precedes", Convention::Number(all.n_cs_precedes)),
            ("n_sep_by_space", Convention::Number(all.n_sep_by_space)),
            ("p_sign_posn", Convention::Number(all.p_sign_posn)),
            ("n_sign_posn", Convention::Number(all.n_sign_posn)),
            ("decimal_point", text(LC_NUMERIC, all.decimal_point)),
            ("thousands_sep", text(LC_NUMERIC, all.thousands_sep)),
            ("grouping", groups(all.grouping)),
        ]
    })
}

/// The decimal point, the separator of groups of digits, and their sizes as in [`Convention::Groups`].
pub fn punctuation() -> (String, String, Vec<u8>) {
    // SAFETY: as for `conventions`.
    let [point, separator, groups] = alone(|| unsafe {
        let all = &*libc::localeconv();
        [all.decimal_point, all.thousands_sep, all.grouping].map(|field| copy_of(field).unwrap_or_default())
    });
    let text = |bytes: &[u8]| decode(libc::LC_NUMERIC, bytes);
    (text(&point).unwrap_or_else(|| ".".into()), text(&separator).unwrap_or_default(), groups)
}

/// The texts of an item of `nl_langinfo`, with their category. `None` unless the item is one of POSIX's, as the others
/// may be numbers. Only `ALT_DIGITS` and `ERA` have other than one text.
pub fn information(item: libc::nl_item) -> Option<(c_int, Vec<Vec<u8>>)> {
    /// glibc's item for the number of eras.
    const ERA_COUNT: libc::nl_item = libc::ERA_T_FMT + 1;

    start();
    let category = match item {
        libc::CODESET => libc::LC_CTYPE,
        libc::RADIXCHAR | libc::THOUSEP => libc::LC_NUMERIC,
        libc::CRNCYSTR => libc::LC_MONETARY,
        libc::YESEXPR | libc::NOEXPR => libc::LC_MESSAGES,
        libc::ABDAY_1..=libc::ERA | libc::ERA_D_FMT..=libc::ERA_T_FMT => libc::LC_TIME,
        _ => return None,
    };
    // SAFETY: each of these items is a string. In glibc, that of the eras is followed by the other eras, and that of the
    // digits, unless it is empty, by 99 more. They are copied before the locale can change.
    alone(|| unsafe {
        let count = match item {
            libc::ERA if cfg!(target_env = "gnu") => libc::nl_langinfo(ERA_COUNT) as usize as u32,
            libc::ALT_DIGITS if cfg!(target_env = "gnu") => 100,
            _ => 1,
        };
        let (mut next, mut texts) = (libc::nl_langinfo(item), Vec::new());
        for _ in 0..count {
            let Some(text) = copy_of(next).filter(|text| !text.is_empty()) else { break };
            next = next.add(text.len() + 1);
            texts.push(text);
        }
        Some((category, texts))
    })
}

fn wide_string(codes: impl Iterator<Item = u32>) -> Vec<wchar_t> {
    codes.chain([0]).map(|code| code as _).collect()
}

/// Negative, zero or positive, as the first text sorts before, with or after the second. Each ends at any zero.
pub fn collate(a: impl Iterator<Item = u32>, b: impl Iterator<Item = u32>) -> c_int {
    let (a, b) = (wide_string(a), wide_string(b));
    // SAFETY: both end with a zero.
    unsafe { wcscoll(a.as_ptr(), b.as_ptr()) }
}

/// Numbers that sort as [`collate`] sorts the text.
pub fn sort_key(text: impl Iterator<Item = u32>) -> Vec<u32> {
    let text = wide_string(text);
    let mut key = vec![0; 4 * text.len()];
    loop {
        // SAFETY: the text ends with a zero, and the call writes within the given room.
        let length = unsafe { wcsxfrm(key.as_mut_ptr(), text.as_ptr(), key.len()) };
        if length < key.len() {
            return key[..length].iter().map(|&code| code as _).collect();
        }
        key.resize(length + 1, 0);
    }
}

/// A message's translation, or else the message.
pub fn translate(domain: Option<&CStr>, message: &CStr, category: c_int) -> Vec<u8> {
    start();
    // SAFETY: the call checks the category, and gives a string, which is copied at once.
    alone(|| unsafe { copy_of(dcgettext(text_or_null(domain), message.as_ptr(), category)) })
        .unwrap_or_default()
}

/// Sets the domain that [`translate`] uses by default, if one is given, and gives that in use.
pub fn default_domain(domain: Option<&CStr>) -> io::Result<Vec<u8>> {
    // SAFETY: the call copies its argument, and gives null or a string.
    alone(|| unsafe { copy_of(textdomain(text_or_null(domain))) }).ok_or_else(io::Error::last_os_error)
}

/// Sets the folder of a domain's catalogues, if one is given, and gives that in use.
pub fn domain_folder(domain: &CStr, folder: Option<&CStr>) -> io::Result<Vec<u8>> {
    // SAFETY: the call copies its arguments, and gives null or a string.
    alone(|| unsafe { copy_of(bindtextdomain(domain.as_ptr(), text_or_null(folder))) })
        .ok_or_else(io::Error::last_os_error)
}

/// Sets the encoding of a domain's translations, if one is given, and gives any that has been set.
pub fn domain_encoding(domain: &CStr, encoding: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the call copies its arguments, and gives null or a string.
    alone(|| unsafe { copy_of(bind_textdomain_codeset(domain.as_ptr(), text_or_null(encoding))) })
}

/// What a locale with an 8-bit encoding says of each byte.
#[derive(PartialEq, Eq)]
pub struct Letters {
    /// Whether it is a letter or a digit.
    pub is_alphanumeric: [bool; 256],
    /// Its lower case.
    pub lower: [u8; 256],
    /// Its upper case.
    pub upper: [u8; 256],
}

static LETTERS: AtomicPtr<Letters> = AtomicPtr::new(ptr::null_mut());

impl Letters {
    /// Those of `LC_CTYPE`, unless it has no letters beyond ASCII. Equal ones have the same address.
    #[inline]
    pub fn current() -> Option<&'static Letters> {
        // SAFETY: the pointer is null, or to a table that is never changed or freed.
        unsafe { LETTERS.load(Acquire).as_ref() }
    }

    fn note_current() {
        static SEEN: Mutex<Vec<&'static Letters>> = Mutex::new(Vec::new());

        // SAFETY: these calls take any byte.
        let letters = unsafe {
            Letters {
                is_alphanumeric: std::array::from_fn(|byte| libc::isalnum(byte as c_int) != 0),
                lower: std::array::from_fn(|byte| libc::tolower(byte as c_int) as u8),
                upper: std::array::from_fn(|byte| libc::toupper(byte as c_int) as u8),
            }
        };
        if !letters.is_alphanumeric[0x80..].contains(&true) {
            return LETTERS.store(ptr::null_mut(), Release);
        }
        let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        let at = seen.iter().position(|known| **known == letters).unwrap_or(seen.len());
        if at == seen.len() {
            seen.push(Box::leak(Box::new(letters)));
        }
        LETTERS.store(ptr::from_ref(seen[at]).cast_mut(), Release);
    }
}
