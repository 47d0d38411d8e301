//! Splits source bytes into tokens, and turns indentation into layout tokens, even inside brackets.

use std::fmt;

use super::{Compiled, Position, error, unsupported};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Int(i64),
    Float(f64),
    String(Vec<u8>),
    /// A reserved word or a symbol.
    Fixed(&'static str),
    Newline,
    Indent,
    Dedent,
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Token::Name(name) => write!(f, "'{name}'"),
            Token::Fixed(text) => write!(f, "'{text}'"),
            Token::Int(_) | Token::Float(_) => f.write_str("a number"),
            Token::String(_) => f.write_str("a string"),
            Token::Newline => f.write_str("the end of the line"),
            Token::Indent => f.write_str("an indented block"),
            Token::Dedent => f.write_str("the end of the block"),
            Token::End => f.write_str("the end of the file"),
        }
    }
}

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "as", "assert", "bound_func", "break", "broken", "catch", "class", "continue", "elif", "else", "every",
    "exbi", "exhausted", "fail", "for", "func", "if", "import", "in", "into", "is", "metaclass", "ndif",
    "nonlocal", "not", "pass", "proto", "raise", "rename", "return", "then", "try", "unbound_func", "when",
    "where", "while", "yield",
];

/// A symbol comes before those that it starts with.
#[rustfmt::skip]
const SYMBOLS: &[&str] = &[
    "Dict{", "Set{", "::", ":=", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/",
    "%", "&", "|", "(", ")", "[", "]", "{", "}", ",", ":", ".",
];

/// How each macro feature starts. They are refused on sight, as a DSL block may hold any text.
const MACROS: [(&str, &str); 11] = [
    ("$<<", "DSL blocks and phrases"),
    ("${", "insertions"),
    ("$c{", "insertions"),
    ("$p{", "insertions"),
    ("$c<<", "DSL blocks and phrases"),
    ("$p<<", "DSL blocks and phrases"),
    ("$if", "conditional splices"),
    ("$", "splices"),
    ("[|", "quasi-quotes"),
    ("[<", "quasi-quotes"),
    ("|]", "quasi-quotes"),
];

struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    /// The indentation of each open block.
    levels: Vec<usize>,
    tokens: Vec<(Token, Position)>,
}

pub fn tokenise(source: &[u8]) -> Compiled<Vec<(Token, Position)>> {
    if source.len() > 1 << 28 {
        return error(0, "The source file is larger than 256 MB.");
    }
    if source.starts_with(b"\xff\xfe") || source.starts_with(b"\xfe\xff") {
        return error(0, "UTF-16 source is not supported: save the file as UTF-8.");
    }
    let mut lexer = Lexer { source, at: 0, levels: Vec::new(), tokens: Vec::new() };
    if source.starts_with(b"#!") {
        lexer.take_while(|byte| byte != b'\n');
    }
    let mut last_end = 0;
    while lexer.at < source.len() {
        let indentation = lexer.take_while(|byte| byte == b' ').len();
        if lexer.has_token() {
            lexer.layout(indentation, last_end)?;
        }
        while lexer.has_token() {
            let position = lexer.at as Position;
            let token = lexer.token(position)?;
            lexer.tokens.push((token, position));
            last_end = lexer.at as Position;
        }
        lexer.at += 1;
    }
    lexer.tokens.extend(lexer.levels.iter().skip(1).map(|_| (Token::Dedent, last_end)));
    lexer.tokens.push((Token::End, last_end));
    Ok(lexer.tokens)
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.at += length;
        &rest[..length]
    }

    /// Skips blanks, joined line ends and a comment, and tells whether the line goes on.
    fn has_token(&mut self) -> bool {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.eat("//") {
            self.take_while(|byte| byte != b'\n');
        }
        self.rest().first().is_some_and(|&byte| byte != b'\n')
    }

    fn layout(&mut self, indentation: usize, last_end: Position) -> Compiled<()> {
        let Some(&level) = self.levels.last() else {
            self.levels.push(indentation);
            return Ok(());
        };
        if indentation > level {
            self.levels.push(indentation);
            self.tokens.push((Token::Indent, self.at as Position));
            return Ok(());
        }
        while self.levels.pop_if(|level| *level > indentation).is_some() {
            self.tokens.push((Token::Dedent, last_end));
        }
        if self.levels.last() != Some(&indentation) {
            return error(self.at as Position, "This indentation matches no enclosing block.");
        }
        self.tokens.push((Token::Newline, last_end));
        Ok(())
    }

    fn token(&mut self, position: Position) -> Compiled<Token> {
        let first = self.rest()[0];
        if matches!(first, b'$' | b'[' | b'|')
            && let Some((start, feature)) = MACROS.iter().find(|(start, _)| self.eat(start))
        {
            return unsupported(position, &format!("{feature} ('{start}')"));
        }
        if let Some(symbol) = SYMBOLS.iter().find(|symbol| symbol.as_bytes()[0] == first && self.eat(symbol))
        {
            return Ok(Token::Fixed(symbol));
        }
        match first {
            b'"' | b'\'' => self.string(position),
            b'0'..=b'9' => self.number(position),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                if name == b"__SRC_INFO__" {
                    return unsupported(position, "__SRC_INFO__");
                }
                let reserved = RESERVED.iter().copied().find(|word| word.as_bytes() == name);
                Ok(reserved.map_or_else(|| Token::Name(String::from_utf8_lossy(name).into()), Token::Fixed))
            }
            0x80.. => error(position, "Non-ASCII text is allowed only in strings and comments."),
            _ => error(position, format!("Unexpected character '{}'.", first.escape_ascii())),
        }
    }

    fn number(&mut self, position: Position) -> Compiled<Token> {
        let radix = if self.eat("0x") { 16 } else { 10 };
        let is_digit = |byte| char::from(byte).is_digit(radix);
        let digits = String::from_utf8_lossy(self.take_while(is_digit));
        if radix == 10 && matches!(self.rest(), [b'.', b'0'..=b'9', ..]) {
            self.at += 1;
            let text = format!("{digits}.{}", String::from_utf8_lossy(self.take_while(is_digit)));
            return Ok(Token::Float(text.parse().expect("digits, a dot and digits")));
        }
        // 2^63 wraps, so that the least Int can be written with a minus sign.
        match u64::from_str_radix(&digits, radix) {
            Ok(number) if radix == 16 || number <= 1 << 63 => Ok(Token::Int(number as i64)),
            _ if digits.is_empty() => error(position, "Expected hexadecimal digits after '0x'."),
            _ => error(position, "This integer does not fit in 64 bits."),
        }
    }

    fn string(&mut self, position: Position) -> Compiled<Token> {
        let quote = ["\"\"\"", "\"", "'"].into_iter().find(|quote| self.eat(quote)).expect("a quote");
        let is_long = quote.len() == 3;
        let mut bytes = Vec::new();
        // A long string ends at the last three quotes of a run.
        while (is_long && self.rest().starts_with(b"\"\"\"\"")) || !self.eat(quote) {
            let is_escaped = self.eat("\\");
            bytes.push(match self.rest().first() {
                Some(b'n') if is_escaped => b'\n',
                Some(b't') if is_escaped => b'\t',
                Some(b'r') if is_escaped => b'\r',
                Some(b'0') if is_escaped => 0,
                Some(&byte) if is_long || byte != b'\n' => byte,
                _ => return error(position, "This string is never closed."),
            });
            self.at += 1;
        }
        Ok(Token::String(bytes))
    }
}
