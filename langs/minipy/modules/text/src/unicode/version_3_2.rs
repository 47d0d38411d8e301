//! What Unicode has changed since version 3.2, for the characters that it had then. `None` means no change.

#[rustfmt::skip]
pub(super) fn category(code: u32) -> Option<&'static str> {
    Some(match code {
        0xAA | 0xBA | 0x294 | 0x2071 | 0x207F => "Ll",
        0x10D0..=0x10F8 | 0x13A0..=0x13F4 | 0x1885..=0x1886 | 0xA015 | 0x10341 => "Lo",
        0x17B4..=0x17B5 => "Mc",
        0x6DE => "Me",
        0x1734 | 0x302E..=0x302F => "Mn",
        0x1369..=0x1371 => "Nd",
        0x2183 => "Nl",
        0x30FB | 0xFF65 => "Pc",
        0xAD => "Pd",
        0x23B5 | 0xFD3F => "Pe",
        0x5BE | 0x166D | 0x23B6 => "Po",
        0x23B4 | 0xFD3E => "Ps",
        0x2B9..=0x2BA | 0x2C6..=0x2CF | 0x2EC | 0x374 => "Sk",
        0x2308..=0x230B => "Sm",
        0xA7 | 0xB6 | 0xF14 | 0x2118 | 0x2132 => "So",
        0x200B => "Zs",
        _ => return None,
    })
}

/// The mathematical alphabets of Greek have 58 characters each.
fn is_partial_differential(code: u32) -> bool {
    (0x1D6DB..=0x1D7C3).step_by(58).any(|each| each == code)
}

fn is_nabla(code: u32) -> bool {
    (0x1D6C1..=0x1D7A9).step_by(58).any(|each| each == code)
}

#[rustfmt::skip]
pub(super) fn bidirectional(code: u32) -> Option<&'static str> {
    Some(match code {
        0x6DD => "AL",
        0x70F | 0xFFF9..=0xFFFB => "BN",
        0x2460..=0x2487 | 0x24EA => "EN",
        0x2F | 0xFF0F => "ES",
        0x2B | 0x2D | 0x207A..=0x207B | 0x208A..=0x208B | 0x2212 | 0xFB29 | 0xFE62..=0xFE63 | 0xFF0B | 0xFF0D => "ET",
        0x17B4..=0x17B5 | 0x1885..=0x1886 => "L",
        _ if is_partial_differential(code) || is_nabla(code) => "L",
        0x6DE | 0xCBF | 0xCC6 | 0x1734 | 0x302E..=0x302F => "NSM",
        0xAD | 0x2044 | 0x2132 | 0x2800..=0x28FF => "ON",
        0x202F => "WS",
        _ => return None,
    })
}

pub(super) fn width(code: u32) -> Option<&'static [u8]> {
    matches!(code, 0x231A..=0x231B | 0x25FD..=0x25FE | 0x2630..=0x2637 | 0x2648..=0x2653).then_some(b"N")
}

pub(super) fn is_mirrored(code: u32) -> Option<bool> {
    match code {
        0x29A1 => Some(true),
        0xF3A..=0xF3D | 0x169B..=0x169C | 0x226D | 0xFE59..=0xFE5E | 0xFE64..=0xFE65 => Some(false),
        _ => is_partial_differential(code).then_some(false),
    }
}

/// Superscripts, subscripts and Ethiopic's digits.
pub(super) fn was_decimal(code: u32) -> bool {
    matches!(code, 0xB2 | 0xB3 | 0xB9 | 0x1369..=0x1371 | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089)
}

pub(super) fn numeric(code: u32) -> Option<Option<f64>> {
    const LATER_NUMERALS: &str = "৸㐅㒃㠪㭍两亖什仨俩倆卄卌叄幺廾拐洞漆皕秭貳鈎钩阡𐍁𐍊";
    match char::from_u32(code)? {
        '৴'..='৷' => Some(Some(f64::from(code - u32::from('৴') + 1))),
        '兆' => Some(Some(1e12)),
        '垓' => Some(Some(1e20)),
        '\u{F900}'..='\u{FAFF}' | '\u{20000}'.. => Some(None),
        character => LATER_NUMERALS.contains(character).then_some(None),
    }
}

/// The decompositions that Corrigendum 4 later mended.
pub(super) fn decomposition(character: char) -> Option<char> {
    Some(match character {
        '\u{2F868}' => '\u{2136A}',
        '\u{2F874}' => '\u{5F33}',
        '\u{2F91F}' => '\u{43AB}',
        '\u{2F95F}' => '\u{7AAE}',
        '\u{2F9BF}' => '\u{4D57}',
        _ => return None,
    })
}
