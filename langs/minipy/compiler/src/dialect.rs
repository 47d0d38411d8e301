//! Where the parser reads a different language from CPython's: it refuses a few texts, and accepts some more.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{Options, SyntaxError, SyntaxErrorKind, characters};

/// How many fields of one f-string may enclose each other, through their format specifications.
const MAX_FIELD_DEPTH: usize = 3;

/// The text with a number in place of each `\N{...}` that the parser does not know, if it has such a one.
///
/// Escaped line breaks, which stand for nothing, pad each to its old length. So every range stays right.
pub(crate) fn with_known_names(text: &str, tokens: &Tokens) -> Option<String> {
    let mut changed: Option<String> = None;
    let has_names = |token: &&ruff_python_ast::token::Token| {
        matches!(token.kind(), TokenKind::String | TokenKind::FStringMiddle | TokenKind::TStringMiddle)
            && token.string_flags().is_some_and(|flags| !flags.is_raw_string() && !flags.is_byte_string())
    };
    for token in tokens.iter().filter(has_names) {
        let mut rest = &text[token.range()];
        while let Some((_, escape)) = rest.split_once('\\') {
            rest = escape.strip_prefix('\\').unwrap_or(escape);
            let Some(named) = escape.strip_prefix("N{") else { continue };
            let Some((name, after)) = named.split_once('}') else { break };
            rest = after;
            if let Some(character) = characters::named(name)
                && unicode_names2::character(name).is_none()
            {
                let (end, length) = (token.end().to_usize() - after.len(), "\\N{}".len() + name.len());
                let number = format!("\\U{:08X}", u32::from(character));
                let padded = "\\\n".repeat((length - number.len()) / 2) + &number;
                changed.get_or_insert_with(|| text.into()).replace_range(end - length..end, &padded);
            }
        }
    }
    changed
}

/// An expression, like a statement, starts in the first column.
pub(crate) fn check_margin(source: &Source) -> Result<(), SyntaxError> {
    let mut offset = 0;
    for line in source.text.split_inclusive('\n') {
        let code = line.trim_start_matches([' ', '\t', '\x0C']);
        let margin = &line[..line.len() - code.len()];
        if code.is_empty() || code.starts_with(['\n', '#']) {
            offset += line.len();
        } else if margin.ends_with([' ', '\t']) {
            let error = source.error_at(offset + margin.len() - 1, "unexpected indent");
            return Err(SyntaxError { kind: SyntaxErrorKind::Indentation, ..error });
        } else {
            break;
        }
    }
    Ok(())
}

/// Refuses what the parser has let through.
pub(crate) fn check_tokens(source: &Source, tokens: &Tokens, options: Options) -> Result<(), SyntaxError> {
    // For each open bracket or f-string: how many fields of one f-string are open there, and whether it is text.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for token in tokens.iter() {
        match (token.kind(), open.last_mut()) {
            (TokenKind::Name, _) => check_identifier(source, token.range())?,
            (TokenKind::Int, _) => check_integer(source, token.range(), options.digit_limit)?,
            (TokenKind::FStringStart | TokenKind::TStringStart, _) => open.push((0, true)),
            (TokenKind::Lbrace, Some((MAX_FIELD_DEPTH, true))) => {
                return Err(source.error(token.range(), "f-string: expressions nested too deeply"));
            }
            (TokenKind::Lbrace, Some(&mut (depth, true))) => open.push((depth + 1, false)),
            (TokenKind::Lbrace | TokenKind::Lpar | TokenKind::Lsqb, Some(_)) => open.push((0, false)),
            (TokenKind::Colon, Some((1.., is_text))) => *is_text = true,
            (TokenKind::Rbrace | TokenKind::Rpar | TokenKind::Rsqb, _)
            | (TokenKind::FStringEnd | TokenKind::TStringEnd, _) => _ = open.pop(),
            _ => {}
        }
    }
    Ok(())
}

/// The parser follows a later version of Unicode, which has more letters.
fn check_identifier(source: &Source, range: TextRange) -> Result<(), SyntaxError> {
    let name = &source.text[range];
    if name.is_ascii() {
        return Ok(());
    }
    match name.char_indices().find(|&(at, character)| !characters::fits_identifier(character, at == 0)) {
        Some((at, character)) => Err(source.error(
            TextRange::empty(range.start() + TextSize::new(at as u32)),
            format!("invalid non-printable character U+{:04X}", u32::from(character)),
        )),
        None => Ok(()),
    }
}

/// Converting decimal digits takes quadratic time. Any other base starts with a zero.
fn check_integer(source: &Source, range: TextRange, limit: usize) -> Result<(), SyntaxError> {
    let literal = &source.text[range];
    let count = literal.bytes().filter(u8::is_ascii_digit).count();
    if limit == 0 || count <= limit || literal.starts_with('0') {
        return Ok(());
    }
    let message = format!(
        "Exceeds the limit ({limit} digits) for integer string conversion: value has {count} digits; use \
         sys.set_int_max_str_digits() to increase the limit - Consider hexadecimal for huge integer literals to \
         avoid decimal conversion limits."
    );
    Err(source.error(range, message))
}
