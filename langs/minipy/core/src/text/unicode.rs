//! Python's classes of characters, by code point, as of Unicode 16.0.

use unicode_general_category::GeneralCategory as Category;

/// The digits that are not decimal ones, such as superscripts and circled digits.
#[rustfmt::skip]
const OTHER_DIGITS: [(u32, u32); 20] = [
    (0xB2, 0xB3), (0xB9, 0xB9), (0x1369, 0x1371), (0x19DA, 0x19DA), (0x2070, 0x2070), (0x2074, 0x2079),
    (0x2080, 0x2089), (0x2460, 0x2468), (0x2474, 0x247C), (0x2488, 0x2490), (0x24EA, 0x24EA), (0x24F5, 0x24FD),
    (0x24FF, 0x24FF), (0x2776, 0x277E), (0x2780, 0x2788), (0x278A, 0x2792), (0x10A40, 0x10A43),
    (0x10E60, 0x10E68), (0x11052, 0x1105A), (0x1F100, 0x1F10A),
];

/// The letters that have a numeric value.
const IDEOGRAPHIC_NUMERALS: &str = "\
    㐅㒃㠪㭍一七万三两九二五亖京亿什仟仨伍佰俩倆億兆兩八六十千卄卅卌叁参參叄四壱壹幺廾廿弌弍弎弐拐拾捌柒\
    洞漆玖百皕秭肆萬貮貳贰鈎钩阡陆陌陸零\u{f96b}\u{f973}\u{f978}\u{f9b2}\u{f9d1}\u{f9d3}\u{f9fd}\
    \u{20001}\u{20064}\u{200e2}\u{20121}\u{2092a}\u{20983}\u{2098c}\u{2099c}\u{20aea}\u{20afd}\u{20b19}\
    \u{22390}\u{22998}\u{23b1b}\u{2626d}\u{2f890}";

#[inline]
pub fn category(code: u32) -> Category {
    char::from_u32(code).map_or(Category::Surrogate, unicode_general_category::get_general_category)
}

#[inline]
pub fn is_space(code: u32) -> bool {
    (0x1C..=0x1F).contains(&code) || char::from_u32(code).is_some_and(char::is_whitespace)
}

pub fn is_line_break(code: u32) -> bool {
    matches!(code, 0x0A..=0x0D | 0x1C..=0x1E | 0x85 | 0x2028 | 0x2029)
}

#[inline]
pub fn is_letter(code: u32) -> bool {
    use Category::*;
    matches!(
        category(code),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

#[inline]
pub fn is_decimal(code: u32) -> bool {
    category(code) == Category::DecimalNumber
}

/// Unicode puts decimal digits in runs from zero to nine.
#[inline]
pub fn decimal_value(code: u32) -> Option<u8> {
    let run = (0..=code).rev().take_while(|&code| is_decimal(code)).count();
    run.checked_sub(1).map(|before| (before % 10) as u8)
}

pub fn is_digit(code: u32) -> bool {
    is_decimal(code) || OTHER_DIGITS.iter().any(|&(first, last)| (first..=last).contains(&code))
}

#[inline]
pub fn is_numeric(code: u32) -> bool {
    matches!(category(code), Category::DecimalNumber | Category::LetterNumber | Category::OtherNumber)
        || code >= 0x3400
            && char::from_u32(code).is_some_and(|character| IDEOGRAPHIC_NUMERALS.contains(character))
}

#[inline]
pub fn is_printable(code: u32) -> bool {
    use Category::*;
    let is_hidden = matches!(category(code), Control | Format | Surrogate | PrivateUse | Unassigned);
    code == u32::from(b' ') || !(is_hidden || is_space(code))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    None,
    Lower,
    Upper,
    Title,
}

/// Rust's own methods follow the toolchain's version of Unicode, so the few that are not letters are listed here.
#[inline]
#[rustfmt::skip]
pub fn case_of(code: u32) -> Case {
    match (category(code), code) {
        (Category::LowercaseLetter, _) => Case::Lower,
        (Category::UppercaseLetter, _) => Case::Upper,
        (Category::TitlecaseLetter, _) => Case::Title,
        (Category::Unassigned, _) | (_, ..0xAA) => Case::None,
        (_, 0x2160..=0x216F | 0x24B6..=0x24CF | 0x1F130..=0x1F149 | 0x1F150..=0x1F169 | 0x1F170..=0x1F189) => Case::Upper,
        (_, 0xAA | 0xBA | 0x2B0..=0x2B8 | 0x2C0..=0x2C1 | 0x2E0..=0x2E4 | 0x345 | 0x37A | 0x10FC | 0x1D2C..=0x1DBF
            | 0x2071 | 0x207F | 0x2090..=0x209C | 0x2170..=0x217F | 0x24D0..=0x24E9 | 0x2C7C..=0x2C7D
            | 0xA69C..=0xA69D | 0xA770 | 0xA7F2..=0xA7F4 | 0xA7F8..=0xA7F9 | 0xAB5C..=0xAB5F | 0xAB69 | 0x10780
            | 0x10783..=0x107BA | 0x1E030..=0x1E06D) => Case::Lower,
        _ => Case::None,
    }
}

pub fn is_case_ignorable(code: u32) -> bool {
    use Category::*;
    const WITHIN_WORDS: &str = "'.:\u{b7}\u{387}\u{55f}\u{5f4}\u{2018}\u{2019}\u{2024}\u{2027}\u{fe13}\u{fe52}\u{fe55}\u{ff07}\u{ff0e}\u{ff1a}";
    matches!(category(code), NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol)
        || char::from_u32(code).is_some_and(|character| WITHIN_WORDS.contains(character))
}
