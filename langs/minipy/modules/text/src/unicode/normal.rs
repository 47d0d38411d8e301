//! The four normal forms.
//!
//! Unicode never changes how a character normalises once it has it. So any later tables serve for a version, if the
//! characters that it lacks are left alone.

use minipy_core::runtime::errors::{PyResult, check_room, memory_error, value_error};
use minipy_core::text::utf8;
use tracewright::{Gc, Str};
use unicode_normalization::char::{compose, decompose_canonical, decompose_compatible};
use unicode_normalization::{IsNormalized, is_nfc_quick, is_nfd_quick, is_nfkc_quick, is_nfkd_quick};

use crate::unicode::properties::Version;
use crate::unicode::version_3_2;

/// The most characters that one decomposes to.
const LONGEST: usize = 18;

/// A code point and its combining class.
type Classed = (u32, u8);

pub(super) fn normalise(version: Version, form: Gc<Str>, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let (is_compatible, composes) = match form.as_bytes() {
        b"NFC" => (false, true),
        b"NFD" => (false, false),
        b"NFKC" => (true, true),
        b"NFKD" => (true, false),
        _ if text.is_empty() => return Ok(text),
        _ => return Err(value_error("invalid normalization form")),
    };
    let is_normal = |text: &str| {
        IsNormalized::Yes
            == match (is_compatible, composes) {
                (false, true) => is_nfc_quick(text.chars()),
                (false, false) => is_nfd_quick(text.chars()),
                (true, true) => is_nfkc_quick(text.chars()),
                (true, false) => is_nfkd_quick(text.chars()),
            }
    };
    if text.len() == text.char_count() || str::from_utf8(text.as_bytes()).is_ok_and(is_normal) {
        return Ok(text);
    }
    let mut codes = decomposed(version, text.as_bytes(), is_compatible)?;
    check_room(codes.len() * size_of::<Classed>())?;
    codes.chunk_by_mut(|a, b| a.1 != 0 && b.1 != 0).for_each(|marks| marks.sort_by_key(|mark| mark.1));
    if composes {
        recompose(&mut codes);
    }
    let mut out = Vec::with_capacity(text.len());
    codes.iter().for_each(|&(code, _)| utf8::push(&mut out, code));
    Ok(Str::try_new(&out)?)
}

/// As in CPython, only this step depends on the version. A host name must come out the same in both.
fn decomposed(version: Version, text: &[u8], is_compatible: bool) -> PyResult<Vec<Classed>> {
    let mut codes = Vec::new();
    for code in utf8::code_points(text) {
        codes.try_reserve(LONGEST).map_err(|_| memory_error())?;
        let mut push = |code: u32| codes.push((code, Version::Current.combining(code)));
        match if code < 0xA0 { None } else { version.assigned(code) } {
            None => push(code),
            Some(it)
                if version == Version::Old
                    && let Some(part) = version_3_2::decomposition(it) =>
            {
                push(part.into())
            }
            Some(it) if is_compatible => decompose_compatible(it, |part| push(part.into())),
            Some(it) => decompose_canonical(it, |part| push(part.into())),
        }
    }
    Ok(codes)
}

/// Joins each character to the last one of class zero, unless one between them has as high a class.
fn recompose(codes: &mut Vec<Classed>) {
    let composite = |first, second| {
        let joined = compose(char::from_u32(first)?, char::from_u32(second)?)?;
        Version::Current.assigned(joined.into()).map(u32::from)
    };
    let (mut kept, mut starter): (usize, Option<usize>) = (0, None);
    for at in 0..codes.len() {
        let (code, class) = codes[at];
        if let Some(starter) = starter
            && code >= 0x300
            && (starter + 1 == kept || codes[kept - 1].1 < class)
            && let Some(joined) = composite(codes[starter].0, code)
        {
            codes[starter].0 = joined;
            continue;
        }
        if class == 0 {
            starter = Some(kept);
        }
        codes[kept] = (code, class);
        kept += 1;
    }
    codes.truncate(kept);
}
