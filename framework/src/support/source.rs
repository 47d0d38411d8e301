//! Shows a place in source text, for error messages.

use std::fmt;

/// The line of a source text that holds some byte. It displays as that line over a caret, both indented.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The line's number, from 1.
    pub line: usize,
    /// The byte's column, in characters from 1.
    pub column: usize,
    /// The line, without its line end.
    pub text: String,
}

impl SourceLine {
    /// Finds the byte at `offset`, or the end of `source` if that comes first.
    pub fn at(source: &[u8], offset: usize) -> SourceLine {
        let before = &source[..offset.min(source.len())];
        let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let text = source[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        SourceLine {
            line: before.iter().filter(|&&byte| byte == b'\n').count() + 1,
            column: String::from_utf8_lossy(&before[start..]).chars().count() + 1,
            text: String::from_utf8_lossy(text).trim_end().into(),
        }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Of a very long line, only the part around the caret is shown.
        const REACH: usize = 100;
        let column = self.column.saturating_sub(1);
        let indentation = self.text.chars().take(column).take_while(|c| c.is_whitespace()).count();
        let first = indentation.max(column.saturating_sub(REACH));
        let shown = self.text.chars().take(column + REACH).skip(first);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        write!(f, "    {shown}\n    {}^", " ".repeat(column - first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_is_under_the_character() {
        let line = SourceLine::at("one\n  é = two\r\nthree".as_bytes(), 11);
        assert_eq!((line.line, line.column), (2, 7));
        assert_eq!(line.to_string(), "    é = two\n        ^");
        assert_eq!(SourceLine::at(b"ab", 9).to_string(), "    ab\n      ^");
    }
}
