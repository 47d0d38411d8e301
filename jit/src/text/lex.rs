//! Splits one line of the text form into tokens.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Integer(u64),
    Float(f64),
    Quoted(String),
    Symbol(&'static str),
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Name(text) | Token::Symbol(text) => write!(out, "`{text}`"),
            Token::Integer(bits) => write!(out, "`{}`", *bits as i64),
            Token::Float(number) => write!(out, "`{number:?}`"),
            Token::Quoted(text) => write!(out, "{text:?}"),
        }
    }
}

const SYMBOLS: [&str; 17] =
    ["->", "..", "=", ",", ";", ":", "(", ")", "[", "]", "{", "}", "+", "#", "@", "$", "^"];

pub(super) fn tokens(line: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next() {
        if rest.starts_with("//") {
            break;
        }
        let (token, length) = if let Some(&symbol) = SYMBOLS.iter().find(|&&each| rest.starts_with(each)) {
            (Token::Symbol(symbol), symbol.len())
        } else if first == '-' || first.is_ascii_digit() {
            number(rest)?
        } else if first == '"' {
            quoted(rest)?
        } else {
            match name_length(rest) {
                0 => return Err(format!("unexpected character {first:?}")),
                length => (Token::Name(&rest[..length]), length),
            }
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// The length of the name, such as `Map::find`, that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 0;
    loop {
        match bytes[end..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => end += 1,
            [b'0'..=b'9', ..] if end > 0 => end += 1,
            [b':', b':', ..] if end > 0 => end += 2,
            _ => return end,
        }
    }
}

fn number(text: &str) -> Result<(Token<'_>, usize), String> {
    let bytes = text.as_bytes();
    let sign = usize::from(bytes[0] == b'-');
    let hexadecimal = text[sign..].starts_with("0x");
    let mut end = sign;
    loop {
        match bytes[end..] {
            [byte, ..] if byte.is_ascii_alphanumeric() => end += 1,
            [b'.', b'0'..=b'9', ..] => end += 1,
            [b'-', ..] if !hexadecimal && bytes[end - 1] == b'e' => end += 1,
            _ => break,
        }
    }
    let digits = &text[sign..end];
    let token = if !hexadecimal && digits.contains(['.', 'e']) {
        text[..end].parse().ok().map(Token::Float)
    } else {
        let magnitude = if hexadecimal { u64::from_str_radix(&digits[2..], 16) } else { digits.parse() };
        magnitude
            .ok()
            .filter(|&magnitude| sign == 0 || magnitude <= 1 << 63)
            .map(|magnitude| Token::Integer(if sign == 0 { magnitude } else { magnitude.wrapping_neg() }))
    };
    token.map(|token| (token, end)).ok_or_else(|| format!("`{}` is not a 64-bit number", &text[..end]))
}

fn quoted(text: &str) -> Result<(Token<'_>, usize), String> {
    let mut contents = String::new();
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return Ok((Token::Quoted(contents), at + 1)),
            '\\' => contents.extend(characters.next().map(|(_, next)| if next == 'n' { '\n' } else { next })),
            _ => contents.push(character),
        }
    }
    Err("the closing quote is missing".into())
}
