//! Changing case, and testing what kind of characters a text has. In `bytes`, only ASCII has any.

use std::ops::Range;

use minipy_compiler::characters::fits_identifier;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::shared::Text;
use minipy_core::text::unicode::{self, Case, case_of};
use minipy_core::text::{string, utf8};
use tracewright::{Gc, Str, elidable, opaque, traced};

/// Maps each run of `bytes` that has no surrogates.
fn map_runs(bytes: &[u8], map: impl Fn(&str) -> String) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        out.extend(map(chunk.valid()).as_bytes());
        out.extend(chunk.invalid());
    }
    out
}

/// Appends the character that is at `place` in the text, in the given case.
fn push_in_case(out: &mut Vec<u8>, text: &[u8], place: Range<usize>, case: Case) {
    let unit = &text[place.clone()];
    let ends_word = || {
        meets_cased(utf8::code_points(&text[..place.start]).rev())
            && !meets_cased(utf8::code_points(&text[place.end..]))
    };
    let codes = match (char::from_u32(utf8::decode(unit)), case) {
        (Some('Σ'), Case::Lower) if ends_word() => ['ς'.into(), 0, 0],
        (Some(character), Case::Lower) => {
            let [first, second] = unicode_case_mapping::to_lowercase(character);
            [first, second, 0]
        }
        (Some(character), Case::Upper) => unicode_case_mapping::to_uppercase(character),
        (Some(character), Case::Title) => unicode_case_mapping::to_titlecase(character),
        _ => [0; 3],
    };
    // The tables give zero for a character that maps to itself.
    match codes {
        [0, ..] => out.extend_from_slice(unit),
        _ => codes.into_iter().take_while(|&code| code != 0).for_each(|code| utf8::push(out, code)),
    }
}

/// The case is upper or lower.
fn all_in_case(text: &[u8], case: Case) -> Vec<u8> {
    let (mut out, mut at) = (Vec::with_capacity(text.len()), 0);
    while let Some(&lead) = text.get(at) {
        match (lead, case) {
            (..0x80, Case::Upper) => out.push(lead.to_ascii_uppercase()),
            (..0x80, _) => out.push(lead.to_ascii_lowercase()),
            _ => push_in_case(&mut out, text, at..at + utf8::width(lead), case),
        }
        at += utf8::width(lead);
    }
    out
}

#[opaque(writes())]
fn change_case(this: Text, to_upper: bool) -> Gc<Str> {
    let bytes = match (this.is_narrow(), to_upper) {
        (true, _)
            if this.data.len() > 1
                && let Ok(changed) = Str::try_build(this.data.len(), |target| {
                    target.copy_from_slice(this.bytes());
                    if to_upper { target.make_ascii_uppercase() } else { target.make_ascii_lowercase() }
                }) =>
        {
            return changed;
        }
        (true, true) => this.bytes().to_ascii_uppercase(),
        (true, false) => this.bytes().to_ascii_lowercase(),
        (false, true) => all_in_case(this.bytes(), Case::Upper),
        (false, false) => all_in_case(this.bytes(), Case::Lower),
    };
    string::shared_str(&bytes)
}

#[traced]
pub(crate) fn lower(this: Text) -> PyResult {
    check_room(this.data.len().wrapping_mul(3))?;
    Ok(this.wrap(change_case(this, false)))
}

#[traced]
pub(crate) fn upper(this: Text) -> PyResult {
    check_room(this.data.len().wrapping_mul(3))?;
    Ok(this.wrap(change_case(this, true)))
}

pub(super) fn fold(this: Text) -> PyResult {
    check_room(3 * this.data.len())?;
    this.make(&map_runs(this.bytes(), caseless::default_case_fold_str))
}

/// Whether the first character that counts for case has one.
fn meets_cased(mut codes: impl Iterator<Item = u32>) -> bool {
    codes.find(|&code| !unicode::is_case_ignorable(code)).is_some_and(|code| case_of(code) != Case::None)
}

/// Gives each character the case that `choose` picks from its own and that of the one before, if any.
fn recase(this: Text, choose: impl Fn(Option<Case>, Case) -> Case) -> PyResult {
    check_room(2 * this.data.len())?;
    let (mut out, mut previous, mut offset) = (Vec::with_capacity(this.data.len()), None, 0);
    if this.is_narrow() {
        out.extend(this.bytes().iter().map(|byte| {
            let case = if byte.is_ascii_lowercase() {
                Case::Lower
            } else if byte.is_ascii_uppercase() {
                Case::Upper
            } else {
                Case::None
            };
            match choose(previous.replace(case), case) {
                Case::Lower => byte.to_ascii_lowercase(),
                _ => byte.to_ascii_uppercase(),
            }
        }));
        return this.make(&out);
    }
    for unit in this.units(this.bytes()) {
        let case = case_of(this.code(unit));
        push_in_case(&mut out, this.bytes(), offset..offset + unit.len(), choose(previous, case));
        offset += unit.len();
        previous = Some(case);
    }
    this.make(&out)
}

pub(crate) fn title(this: Text) -> PyResult {
    recase(
        this,
        |previous, _| if previous.is_none_or(|case| case == Case::None) { Case::Title } else { Case::Lower },
    )
}

pub(crate) fn capitalize(this: Text) -> PyResult {
    recase(this, |previous, _| if previous.is_none() { Case::Title } else { Case::Lower })
}

pub(crate) fn swap_case(this: Text) -> PyResult {
    recase(this, |_, case| match case {
        Case::Lower => Case::Upper,
        Case::Upper => Case::Lower,
        Case::Title | Case::None => Case::None,
    })
}

/// False for an empty text.
pub(super) fn all_are(this: Text, test: impl Fn(u32) -> bool) -> bool {
    !this.data.is_empty() && this.units(this.bytes()).all(|unit| test(this.code(unit)))
}

/// Tests of one ASCII character, the staple of hand-written scanners, compile to a comparison or two.
macro_rules! classes {
    ($($name:ident, $slow:ident: |$byte:ident| $quick:expr, |$this:ident| $general:expr;)*) => {$(
        #[traced]
        pub(super) fn $name(this: Text) -> bool {
            if this.data.len() == 1 && this.is_str {
                let $byte = this.data.byte(0);
                return $quick;
            }
            $slow(this)
        }

        #[elidable]
        fn $slow($this: Text) -> bool {
            $general
        }
    )*};
}

classes! {
    is_digits, all_digits: |byte| byte.wrapping_sub(b'0') < 10, |this| all_are(this, unicode::is_digit);
    is_alphabetic, all_letters: |byte| (byte | 0x20).wrapping_sub(b'a') < 26, |this| all_are(this, unicode::is_letter);
    is_alphanumeric, all_alphanumeric: |byte| ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10),
        |this| all_are(this, |code| unicode::is_letter(code) || unicode::is_numeric(code));
    is_blank, all_blank: |byte| (byte.wrapping_sub(b'\t') < 5) | (byte.wrapping_sub(0x1C) < 5),
        |this| !this.data.is_empty() && this.units(this.bytes()).all(|unit| this.is_space(unit));
    is_lower, all_lower: |byte| byte.wrapping_sub(b'a') < 26, |this| has_only(this, Case::Lower);
    is_upper, all_upper: |byte| byte.wrapping_sub(b'A') < 26, |this| has_only(this, Case::Upper);
}

fn cases(this: &Text) -> impl Iterator<Item = Case> {
    this.units(this.bytes()).map(|unit| case_of(this.code(unit)))
}

fn has_only(this: Text, wanted: Case) -> bool {
    let mut cased = cases(&this).filter(|&case| case != Case::None).peekable();
    cased.peek().is_some() && cased.all(|case| case == wanted)
}

pub(crate) fn is_title(this: Text) -> bool {
    let previous = std::iter::once(Case::None).chain(cases(&this));
    let mut cased = previous.zip(cases(&this)).filter(|&(_, case)| case != Case::None).peekable();
    cased.peek().is_some() && cased.all(|(previous, case)| (previous != Case::None) == (case == Case::Lower))
}

pub(super) fn is_identifier(this: Gc<Str>) -> bool {
    let mut characters =
        utf8::code_points(this.as_bytes()).map(|code| char::from_u32(code).unwrap_or_default());
    characters.next().is_some_and(|first| fits_identifier(first, true))
        && characters.all(|character| fits_identifier(character, false))
}
