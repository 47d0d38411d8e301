//! The properties of characters.
//!
//! The general category says which characters Unicode 16.0 has. Some of the other tables are of a later version, so
//! they are asked only about those characters, and what that version changed is undone.

use minipy_compiler::characters;
use minipy_core::text::unicode;
use unicode_general_category::GeneralCategory;
use unicode_normalization::char::{canonical_combining_class, decompose_canonical};

use crate::unicode::version_3_2 as old;

include!(concat!(env!("OUT_DIR"), "/unicode.rs"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Current,
    /// 3.2, by which IDNA and stringprep are defined.
    Old,
}

fn in_runs<T>(runs: &[(u32, T)], code: u32) -> &T {
    &runs[runs.partition_point(|run| run.0 <= code) - 1].1
}

fn rows_for<T>(table: &[(u32, T)], code: u32) -> impl Iterator<Item = &T> {
    let rest = &table[table.partition_point(|row| row.0 < code)..];
    rest.iter().take_while(move |row| row.0 == code).map(|row| &row.1)
}

impl Version {
    #[inline]
    fn has(self, code: u32) -> bool {
        unicode::category(code) != GeneralCategory::Unassigned
            && (self == Version::Current || *in_runs(IN_VERSION_3_2, code))
    }

    /// The character, unless it is a surrogate or this version lacks it.
    #[inline]
    pub fn assigned(self, code: u32) -> Option<char> {
        char::from_u32(code).filter(|_| self.has(code))
    }

    /// What version 3.2 says, if this is that version and it differs.
    fn formerly<T>(self, property: fn(u32) -> Option<T>, code: u32) -> Option<T> {
        if self == Version::Old { property(code) } else { None }
    }

    pub fn category(self, code: u32) -> &'static str {
        if !self.has(code) && char::from_u32(code).is_some() {
            return "Cn";
        }
        self.formerly(old::category, code).unwrap_or_else(|| unicode::category(code).abbreviation())
    }

    pub fn bidirectional(self, code: u32) -> String {
        match (self.formerly(old::bidirectional, code), self.assigned(code)) {
            (Some(class), _) => class.into(),
            (None, Some(character)) => format!("{:?}", unicode_bidi::bidi_class(character)),
            (None, None) if char::from_u32(code).is_none() => "L".into(),
            (None, None) => String::new(),
        }
    }

    #[inline]
    pub fn combining(self, code: u32) -> u8 {
        if code < 0x300 { 0 } else { self.assigned(code).map_or(0, canonical_combining_class) }
    }

    pub fn width(self, code: u32) -> &'static [u8] {
        // These blocks are set aside for ideographs.
        let is_reserved = matches!(code, 0xF900..=0xFAFF | 0x2_0000..=0x2_FFFD | 0x3_0000..=0x3_FFFD);
        match self.formerly(old::width, code) {
            Some(width) => width,
            None if self.assigned(code).is_some() => in_runs(WIDTHS, code).trim_ascii_end(),
            None if is_reserved && !Version::Current.has(code) => b"W",
            None => b"N",
        }
    }

    pub fn is_mirrored(self, code: u32) -> bool {
        self.formerly(old::is_mirrored, code).unwrap_or_else(|| self.has(code) && *in_runs(MIRRORED, code))
    }

    pub fn decimal(self, code: u32) -> Option<u8> {
        if self == Version::Old && old::was_decimal(code) {
            return self.numeric(code).map(|value| value as u8);
        }
        unicode::decimal_value(code).filter(|_| self.has(code))
    }

    pub fn numeric(self, code: u32) -> Option<f64> {
        let current = || {
            rows_for(NUMBERS, code).next().copied().filter(|_| self.has(code) && unicode::is_numeric(code))
        };
        self.formerly(old::numeric, code).unwrap_or_else(current)
    }

    /// One step of it, in hexadecimal, after a tag if it is not canonical.
    pub fn decomposition(self, code: u32) -> String {
        let Some(character) = self.assigned(code) else { return String::new() };
        let (mut parts, mut canonical): (Vec<u32>, _) =
            (rows_for(DECOMPOSITIONS, code).copied().collect(), Vec::new());
        decompose_canonical(character, |part| canonical.push(u32::from(part)));
        let is_canonical = canonical != [code];
        // The table leaves out Hangul syllables.
        if parts.is_empty() && is_canonical {
            parts = canonical;
        }
        let tag = (!is_canonical && !parts.is_empty()).then(|| format!("<{}>", compatibility_tag(character)));
        Vec::from_iter(tag.into_iter().chain(parts.iter().map(|part| format!("{part:04X}")))).join(" ")
    }
}

/// How a character differs from its decomposition. No crate has that, but nearly every name says it.
#[rustfmt::skip]
fn compatibility_tag(character: char) -> &'static str {
    const ENDINGS: &[(&str, &str)] = &[
        ("ISOLATED FORM", "isolated"), ("INITIAL FORM", "initial"), ("MEDIAL FORM", "medial"), ("FINAL FORM", "final"),
    ];
    const BEGINNINGS: &[(&str, &str)] = &[
        ("FULLWIDTH", "wide"), ("HALFWIDTH", "narrow"), ("CIRCLED", "circle"), ("SQUARE", "square"), ("SMALL", "small"),
        ("PRESENTATION FORM", "vertical"), ("MODIFIER", "super"), ("SUPERSCRIPT", "super"),
        ("IDEOGRAPHIC ANNOTATION", "super"), ("MATHEMATICAL", "font"), ("ARABIC MATHEMATICAL", "font"),
        ("DOUBLE-STRUCK", "font"), ("SCRIPT", "font"), ("BLACK-LETTER", "font"), ("PLANCK", "font"),
        ("OUTLINED", "font"), ("SEGMENTED", "font"), ("RAISED", "super"),
    ];
    let name = characters::name_of(character).unwrap_or_default();
    match u32::from(character) {
        0xA0 | 0xF0C | 0x2007 | 0x2011 | 0x202F => "noBreak",
        0xAA | 0xBA | 0x2120 | 0x2122 | 0x2D6F => "super",
        0x2DC | 0x2170..=0x217F | 0x3036 => "compat",
        0x2139 | 0xFB20..=0xFB29 => "font",
        0x3000 => "wide",
        0x309F | 0x30FF => "vertical",
        0x3250 | 0x32CF => "square",
        0xFDFA..=0xFDFC => "isolated",
        0xFE71 => "medial",
        _ if name.contains("SUBSCRIPT") => "sub",
        _ if let Some((_, tag)) = ENDINGS.iter().find(|row| name.ends_with(row.0)) => tag,
        _ if let Some((_, tag)) = BEGINNINGS.iter().find(|row| name.starts_with(row.0)) => tag,
        _ if name.contains("FRACTION") => "fraction",
        _ => "compat",
    }
}
