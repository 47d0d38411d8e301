//! Source text: decoding, parsing, and turning byte ranges into positions and errors.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Mod, PythonVersion};
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType, ParseOptions};
use ruff_text_size::{TextRange, TextSize};

use crate::{Mode, Position, SyntaxError, SyntaxErrorKind, nesting};

/// Offsets are 32 bits wide.
const MAX_SOURCE_BYTES: usize = 1 << 30;

/// Text in which every line ends with a plain `\n`.
pub(crate) struct Source {
    pub text: String,
    line_starts: Vec<u32>,
}

impl Source {
    fn new(text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let after_newlines = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        Self { line_starts: std::iter::once(0).chain(after_newlines).collect(), text }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, SyntaxError> {
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(Self::new("").error_at(0, "source files over 1 GiB are not supported"));
        }
        let source = std::str::from_utf8(bytes).map(Self::new).map_err(|error| {
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            let offset = Self::new(&String::from_utf8_lossy(valid)).text.len();
            let message = format!("invalid byte 0x{:02x}: source code must be UTF-8", rest[0]);
            Self::new(&String::from_utf8_lossy(bytes)).error_at(offset, message)
        })?;
        match source.text.find('\0') {
            Some(offset) => Err(source.error_at(offset, "source code cannot contain null bytes")),
            None => Ok(source),
        }
    }

    pub fn parse(&self, mode: Mode) -> Result<Mod, SyntaxError> {
        nesting::check(self)?;
        let mode = match mode {
            Mode::Module | Mode::Exec => ruff_python_parser::Mode::Module,
            Mode::Eval => ruff_python_parser::Mode::Expression,
        };
        let options = ParseOptions::from(mode).with_target_version(PythonVersion::PY314);
        let parsed = ruff_python_parser::parse_unchecked(&self.text, options);
        if let Some(error) = parsed.errors().first() {
            // An unterminated string swallows the brackets after it, so they prove nothing.
            let is_lexical =
                matches!(&error.error, ParseErrorType::Lexical(kind) if *kind != LexicalErrorType::Eof);
            let unclosed =
                nesting::unclosed_bracket(self, parsed.tokens(), error.location).filter(|_| !is_lexical);
            return Err(unclosed.unwrap_or_else(|| self.parse_error(error)));
        }
        if let Some(error) = parsed.unsupported_syntax_errors().first() {
            return Err(self.error(error.range, error.to_string()));
        }
        Ok(parsed.into_syntax())
    }

    /// Words the commonest mistakes as CPython does, and keeps the parser's message for the rest.
    fn parse_error(&self, error: &ParseError) -> SyntaxError {
        use SyntaxErrorKind::{Indentation, Syntax, Tab};
        let mut range = error.location;
        let (kind, message) = match &error.error {
            ParseErrorType::UnexpectedIndentation => (Indentation, "unexpected indent".into()),
            ParseErrorType::Lexical(LexicalErrorType::IndentationError) => {
                if self.text[range].contains('\t') != self.indents_with_tabs_before(range.start()) {
                    (Tab, "inconsistent use of tabs and spaces in indentation".into())
                } else {
                    (Indentation, "unindent does not match any outer indentation level".into())
                }
            }
            ParseErrorType::Lexical(LexicalErrorType::UnclosedStringError) => {
                let line = self.line_of(range.end());
                (Syntax, format!("unterminated string literal (detected at line {line})"))
            }
            ParseErrorType::ExpectedToken { expected: TokenKind::Colon, .. } => {
                (Syntax, "expected ':'".into())
            }
            ParseErrorType::ExpectedExpression
            | ParseErrorType::UnexpectedExpressionToken
            | ParseErrorType::SimpleStatementsOnSameLine => (Syntax, "invalid syntax".into()),
            other => {
                let mut message = other.to_string().replace('`', "'");
                if let Some(first) = message.get_mut(..1) {
                    first.make_ascii_lowercase();
                }
                let is_indentation = message.starts_with("expected an indented block");
                (if is_indentation { Indentation } else { Syntax }, message)
            }
        };
        if self.text[range].ends_with('\n') {
            range = TextRange::empty(range.start());
        }
        SyntaxError { kind, ..self.error(range, message) }
    }

    fn indents_with_tabs_before(&self, offset: TextSize) -> bool {
        let before = self.text[..offset.to_usize()].lines().rev().find(|line| !line.trim().is_empty());
        before.is_some_and(|line| line[..line.len() - line.trim_start().len()].contains('\t'))
    }

    pub fn line_of(&self, offset: TextSize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset.to_u32()) as u32
    }

    fn line_start(&self, line: u32) -> u32 {
        self.line_starts[line as usize - 1]
    }

    pub fn position(&self, range: TextRange) -> Position {
        let (line, end_line) = (self.line_of(range.start()), self.line_of(range.end()));
        let column = range.start().to_u32() - self.line_start(line);
        Position { line, end_line, column, end_column: range.end().to_u32() - self.line_start(end_line) }
    }

    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> SyntaxError {
        self.error(TextRange::empty(TextSize::new(offset as u32)), message)
    }

    pub fn error(&self, range: TextRange, message: impl Into<String>) -> SyntaxError {
        // An error at the end of the file belongs to its last line.
        let last = TextSize::of(self.text.strip_suffix('\n').unwrap_or(&self.text));
        let position = self.position(TextRange::new(range.start().min(last), range.end().min(last)));
        let from = |line| &self.text[self.line_start(line) as usize..];
        let characters = |line, bytes| {
            from(line).char_indices().take_while(|&(offset, _)| offset < bytes as usize).count() as u32 + 1
        };
        SyntaxError {
            kind: SyntaxErrorKind::Syntax,
            message: message.into(),
            line: position.line,
            column: characters(position.line, position.column),
            end_line: position.end_line,
            end_column: characters(position.end_line, position.end_column),
            text: from(position.line).lines().next().unwrap_or_default().into(),
        }
    }
}
