//! The character sets, each made on first use.
//!
//! The web's encodings are Microsoft's, which extend the national standards. Python has both, so each set here is one
//! of the web's, less what was added and with what was changed put back. A set of 94 by 94 has the codes of EUC.

use std::sync::LazyLock;

use encoding_rs::{BIG5 as WEB_BIG5, EUC_JP, EUC_KR, GB18030 as WEB_GB18030, SHIFT_JIS};

use crate::multibyte::table::{Draft, Table};

include!(concat!(env!("OUT_DIR"), "/jis_x_0213.rs"));

pub(super) type Charset = LazyLock<Table>;

pub(super) fn is_euc(code: u16) -> bool {
    code.to_be_bytes().iter().all(|byte| (0xA1..=0xFE).contains(byte))
}

fn is_private(character: u32) -> bool {
    (0xE000..0xF900).contains(&character)
}

/// The codes of GB 18030-2000 that are for private use, and that later editions gave real characters.
#[rustfmt::skip]
const ONCE_PRIVATE: &[(u16, u32)] = &[
    (0xA3A0, 0xE5E5), (0xA6D9, 0xE78D), (0xA6DA, 0xE78E), (0xA6DB, 0xE78F), (0xA6DC, 0xE790), (0xA6DD, 0xE791),
    (0xA6DE, 0xE792), (0xA6DF, 0xE793), (0xA6EC, 0xE794), (0xA6ED, 0xE795), (0xA6F3, 0xE796), (0xA8BC, 0xE7C7),
    (0xFE59, 0xE81E), (0xFE61, 0xE826), (0xFE66, 0xE82B), (0xFE67, 0xE82C), (0xFE6D, 0xE832), (0xFE7E, 0xE843),
    (0xFE90, 0xE854), (0xFEA0, 0xE864),
];

fn gb_18030() -> Draft {
    let mut draft = Draft::of_web(WEB_GB18030, &[]);
    ONCE_PRIVATE.iter().for_each(|&(code, character)| draft.set(code, [character, 0]));
    draft
}

fn gbk() -> Draft {
    let added = [0xA2E3..=0xA2E3, 0xA8BF..=0xA8BF, 0xA989..=0xA995, 0xFE50..=0xFEA0];
    gb_18030().keeping(|_, character| !is_private(character)).without(&added)
}

/// Its codes of two bytes.
pub(super) static GB_18030: Charset = LazyLock::new(|| gb_18030().finish());
pub(super) static GBK: Charset = LazyLock::new(|| gbk().finish());
pub(super) static GB_2312: Charset = LazyLock::new(|| {
    let draft =
        gbk().keeping(|code, _| is_euc(code)).without(&[0xA2A1..=0xA2AA, 0xA6E0..=0xA6F5, 0xA8BB..=0xA8C0]);
    draft.with([(0xA1A4, '\u{30FB}'), (0xA1AA, '\u{2015}')]).finish()
});

pub(super) static CP_949: Charset = LazyLock::new(|| Draft::of_web(EUC_KR, &[]).finish());
pub(super) static KS_X_1001: Charset =
    LazyLock::new(|| Draft::of_web(EUC_KR, &[]).keeping(|code, _| is_euc(code)).finish());

/// The signs of JIS X 0208 that Microsoft reads as others.
const JIS_SIGNS: [(u16, char); 6] = [
    (0xA1C1, '\u{301C}'),
    (0xA1C2, '\u{2016}'),
    (0xA1DD, '\u{2212}'),
    (0xA1F1, '¢'),
    (0xA1F2, '£'),
    (0xA2CC, '¬'),
];

pub(super) static JIS_X_0208: Charset = LazyLock::new(|| {
    let draft = Draft::of_web(EUC_JP, &[]).keeping(|code, _| is_euc(code));
    draft.without(&[0xADA1..=0xADFE, 0xF9A1..=0xFCFE]).with(JIS_SIGNS).finish()
});
pub(super) static JIS_X_0212: Charset =
    LazyLock::new(|| Draft::of_web(EUC_JP, &[0x8F]).with([(0xA2B7, '~')]).finish());
pub(super) static CP_932: Charset = LazyLock::new(|| {
    let signs = JIS_SIGNS.map(|(code, sign)| (super::japanese::shifted(code, false), sign));
    Draft::of_web(SHIFT_JIS, &[]).finish().also_writing(signs)
});

fn listed(rows: &[(u16, u32, u32)]) -> Draft {
    let mut draft = Draft::empty();
    rows.iter().for_each(|&(code, character, mark)| draft.set(code, [character, mark]));
    draft
}

fn first_plane() -> Draft {
    // The crate also has the signs that NEC's row repeats, and some others as Apple reads them.
    let draft = listed(FIRST_PLANE).without(&[0xADF0..=0xADF2, 0xADF4..=0xADF7, 0xADFA..=0xADFC]);
    draft.with([
        (0xA1B1, '\u{FFE3}'),
        (0xA1BD, '\u{2015}'),
        (0xA1EF, '\u{FFE5}'),
        (0xA2D6, '\u{2985}'),
        (0xA2D7, '\u{2986}'),
    ])
}

/// The two planes of an edition of JIS X 0213.
pub(super) type Planes = [Charset; 2];

pub(super) static JIS_X_0213_2004: Planes =
    [LazyLock::new(|| first_plane().finish()), LazyLock::new(|| listed(SECOND_PLANE).finish())];
pub(super) static JIS_X_0213_2000: Planes = [
    LazyLock::new(|| {
        let is_later = |code| matches!(code, 0xAEA1 | 0xAFFE | 0xCFD4 | 0xCFFE | 0xF4A7 | 0xFEFA..);
        first_plane().keeping(|code, _| !is_later(code)).finish()
    }),
    LazyLock::new(|| listed(SECOND_PLANE).with([(0xFDBB, '\u{9B1D}')]).finish()),
];

/// The signs of Big5 that Microsoft reads as others.
#[rustfmt::skip]
const BIG5_SIGNS: [(u16, char); 11] = [
    (0xA145, '\u{2022}'), (0xA14E, '\u{FF64}'), (0xA1C2, '\u{203E}'), (0xA1E3, '\u{223C}'), (0xA1F2, '\u{2641}'),
    (0xA1F3, '\u{2609}'), (0xA241, '\u{FF0F}'), (0xA242, '\u{FF3C}'), (0xA244, '¥'), (0xA246, '¢'), (0xA247, '£'),
];
/// Two numerals, which come among the signs and again among the ideographs.
const NUMERALS: [u16; 2] = [0xA451, 0xA4CA];
const SLASHES: [u16; 2] = [0xA241, 0xA242];

/// Big5 with ETEN's kana, Cyrillic and numbers where Unicode's table has them, and nothing of Hong Kong's.
fn taiwanese() -> Draft {
    let codes = (0xC6A1..=0xC6FE).chain(0xC740..=0xC77E).chain(0xC7A1..=0xC7FC);
    let cyrillic = "ДЕЁЖЗИЙКЛМ".chars().chain('У'..='е').chain(['ё']).chain('ж'..='я');
    let kana = "ヾゝゞ々".chars().chain('ぁ'..='ん').chain('ァ'..='ヶ');
    let added = kana.chain(cyrillic).chain('①'..='⑩').chain('⑴'..='⑽');
    let foreign = [0x8140..=0xA0FE, 0xA3C0..=0xA3E0, 0xC6A1..=0xC8FE, 0xFA40..=0xFEFE];
    Draft::of_web(WEB_BIG5, &[]).without(&foreign).with(codes.zip(added))
}

pub(super) static BIG5: Charset = LazyLock::new(|| {
    let draft = taiwanese().without(&[0xA3E1..=0xA3E1, 0xF9D6..=0xF9FE]).with(BIG5_SIGNS);
    draft.finish().preferring(NUMERALS).preferring(SLASHES)
});
pub(super) static CP_950: Charset = LazyLock::new(|| {
    let table = taiwanese().with([(0xF9FE, '\u{2593}')]).finish().preferring(NUMERALS);
    let extras: Vec<_> =
        BIG5_SIGNS.into_iter().filter(|&(_, sign)| table.code(sign.into()).is_none()).collect();
    table.also_writing(extras)
});

/// HKSCS-2004. The web has the edition of 2008, and reads codes too that Hong Kong withdrew as duplicates.
pub(super) static BIG5_HKSCS: Charset = LazyLock::new(|| {
    /// The withdrawn codes that repeat another of Hong Kong's. The rest repeat one of Big5.
    #[rustfmt::skip]
    const WITHDRAWN: [u16; 19] = [
        0x8FCC, 0x9244, 0x92C8, 0x9644, 0x96ED, 0x9BEC, 0x9F66, 0x9FD8, 0xA063, 0xA0D5, 0xA0E4, 0xC6CF, 0xC6D3, 0xC6D5,
        0xC6D7, 0xFB48, 0xFBF9, 0xFC6C, 0xFE52,
    ];
    const BOXES: [u16; 8] = [0xF9E9, 0xF9EA, 0xF9EB, 0xF9F9, 0xF9FA, 0xF9FB, 0xF9FC, 0xF9FD];
    let is_big5 = |code| matches!(code, 0xA140..0xC6A1 | 0xC940..0xF9DD);
    let web = Draft::of_web(WEB_BIG5, &[]).without(&[0x877A..=0x87DF, 0xA3C0..=0xA3E1]);
    let big5 = web.clone().keeping(|code, _| is_big5(code)).finish();
    let draft = web.keeping(|code, character| {
        is_big5(code) || BOXES.contains(&code) || big5.code(character).is_none() && !WITHDRAWN.contains(&code)
    });
    draft.with(BIG5_SIGNS).finish().preferring(NUMERALS).preferring(SLASHES).preferring(BOXES)
});
