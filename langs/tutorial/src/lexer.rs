//! Splits source text into tokens.

use crate::bytecode::Fault;

/// A word, a number, a string with its quotes, or a symbol. The last token is empty.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, Fault> {
    let (mut tokens, mut line) = (Vec::new(), 0);
    for mut rest in source.trim_start_matches('\u{feff}').lines() {
        line += 1;
        while let Some(first) = rest.trim_start().chars().next().filter(|&first| first != '#') {
            rest = rest.trim_start();
            let span = |continues: fn(char) -> bool| rest.find(|c| !continues(c)).unwrap_or(rest.len());
            let length = match first {
                '0'..='9' => span(|c| c.is_ascii_digit() || c == '.'),
                '"' => {
                    2 + rest[1..].find('"').ok_or(Fault { line, message: "the string has no end".into() })?
                }
                '<' | '>' | '=' | '!' if rest[1..].starts_with('=') => 2,
                _ => span(|c| c.is_alphanumeric() || c == '_').max(first.len_utf8()),
            };
            tokens.push(Token { text: &rest[..length], line });
            rest = &rest[length..];
        }
    }
    tokens.push(Token { text: "", line });
    Ok(tokens)
}
