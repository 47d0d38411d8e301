//! Turns what two crates know into plain arrays of numbers, for `src/unicode` and `src/multibyte` to include.
//!
//! Their own tables are code and pointers, which would swell the binary and be relocated at each start.

use std::fmt::Debug;
use std::path::PathBuf;
use std::{env, fs, io};

use intl::unicode::{self, NormalizationForm};

fn characters() -> impl Iterator<Item = (u32, char)> {
    ('\0'..=char::MAX).map(|character| (character.into(), character))
}

fn table<T: Debug>(name: &str, rows: impl IntoIterator<Item = T>) -> String {
    format!("static {name}: &[{}] = &{:?};\n", std::any::type_name::<T>(), Vec::from_iter(rows))
}

/// The first code point of each run that has one value, with that value.
fn runs<T: PartialEq>(property: impl Fn(char) -> T) -> Vec<(u32, T)> {
    let mut rows: Vec<_> = characters().map(|(code, character)| (code, property(character))).collect();
    rows.dedup_by(|row, before| row.1 == before.1);
    rows
}

fn unicode_tables() -> String {
    let width = |character| {
        let name = unicode::east_asian_width(character).abbr().as_bytes();
        [name[0], name.get(1).copied().unwrap_or(b' ')]
    };
    // Unihan gives two values for this numeral. Python takes the first, and the crate the second.
    let value_of = |it| if it == '兆' { Some(1e6) } else { Some(unicode::numeric_value(it)?.as_f64()) };
    let numbers = characters().filter_map(|(code, it)| Some((code, value_of(it)?)));
    let mappings = characters().filter(|&(_, it)| !('가'..='힣').contains(&it)).flat_map(|(code, it)| {
        let parts = unicode::raw_decomposition(it, NormalizationForm::Nfkd).map(|parts| parts.to_vec());
        parts.into_iter().flatten().map(move |part| (code, u32::from(part)))
    });
    [
        table("WIDTHS", runs(width)),
        table("MIRRORED", runs(unicode::is_bidi_mirrored)),
        table("IN_VERSION_3_2", runs(|it| unicode::age(it).is_some_and(|age| age <= (3, 2)))),
        table("NUMBERS", numbers),
        table("DECOMPOSITIONS", mappings),
    ]
    .concat()
}

/// Each row has a code in EUC, the character there, and the one that combines with it or else zero.
fn jis_plane(name: &str, prefix: u32) -> String {
    let rows = (0xA1A1..=0xFEFE_u16).filter_map(|code| {
        let mut text = kradical_jis::jis213_to_utf8(prefix << 16 | u32::from(code))?.chars().map(u32::from);
        Some((code, text.next()?, text.next().unwrap_or(0)))
    });
    table(name, rows)
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("unicode.rs"), unicode_tables())?;
    fs::write(out.join("jis_x_0213.rs"), jis_plane("FIRST_PLANE", 0) + &jis_plane("SECOND_PLANE", 0x8F))
}
