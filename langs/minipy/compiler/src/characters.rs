//! The names of characters, and those that identifiers may hold, as of Unicode 16.0.
//!
//! They are here because source text needs them first. The VM asks the same functions.

use unicode_xid::UnicodeXID;

/// The crate of names derives those of Han ideographs and of Hangul syllables, but not these. As in CPython, they can be
/// looked up, though `name_of` does not give them.
const TANGUT: &str = "TANGUT IDEOGRAPH-";
const HAN: &str = "CJK UNIFIED IDEOGRAPH-";

pub fn is_tangut(character: char) -> bool {
    matches!(character, '\u{17000}'..='\u{187F7}' | '\u{18D00}'..='\u{18D08}')
}

/// The character's own name, never an alias.
pub fn name_of(character: char) -> Option<String> {
    unicode_names2::name(character).map(|name| name.to_string())
}

/// The character with this name or alias, in either case.
pub fn named(name: &str) -> Option<char> {
    let has_prefix =
        |prefix: &str| name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
    let Some(prefix) = [TANGUT, HAN].into_iter().find(|prefix| has_prefix(prefix)) else {
        return unicode_names2::character(name);
    };
    let character = char::from_u32(u32::from_str_radix(&name[prefix.len()..], 16).ok()?)?;
    let own = if is_tangut(character) {
        format!("{TANGUT}{:X}", u32::from(character))
    } else {
        name_of(character)?
    };
    own.eq_ignore_ascii_case(name).then_some(character)
}

/// Whether an identifier may hold the character, at its start or later.
#[inline]
pub fn fits_identifier(character: char, is_first: bool) -> bool {
    if is_first { character == '_' || character.is_xid_start() } else { character.is_xid_continue() }
}
