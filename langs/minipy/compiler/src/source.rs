//! Source text: decoding, parsing, and turning byte ranges into positions and errors.

use std::cell::RefCell;

use hashbrown::HashMap;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, Mod, PythonVersion, Stmt};
use ruff_python_parser::{ParseOptions, Parsed, UnsupportedSyntaxError, UnsupportedSyntaxErrorKind};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::code::MINOR_VERSION;
use crate::diagnose::Diagnosis;
use crate::type_comments::TypeComments;
use crate::{Constant, Mode, Options, Position, SyntaxError, SyntaxErrorKind, dialect, lint, nesting};

/// Offsets are 32 bits wide.
const MAX_SOURCE_BYTES: usize = 1 << 30;

/// Text in which every line ends with a plain `\n`.
pub(crate) struct Source {
    pub text: String,
    line_starts: Vec<u32>,
    invented: Option<Invented>,
    pub type_comments: TypeComments,
    warnings: RefCell<Vec<SyntaxError>>,
}

/// What stands in for the text of a tree that a program made.
#[derive(Default)]
pub(crate) struct Invented {
    /// The line and column of each offset.
    pub places: Vec<(u32, u32)>,
    /// The text of the fields of t-strings.
    pub expressions: HashMap<TextRange, String>,
    /// The values of strings that hold surrogates.
    pub strings: HashMap<TextRange, Vec<u8>>,
    /// Constant frozen sets, each with the literals of its items. No literal has such a value, so a node that the
    /// parser never makes, `IpyEscapeCommand`, stands for each.
    pub frozen_sets: HashMap<TextRange, (Constant, Vec<Expr>)>,
}

/// The encoding that a comment on one of the first two lines names.
pub fn declared_encoding(source: &[u8]) -> Option<&str> {
    let lines = source.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    lines.take_while(|line| line.is_empty() || line.starts_with(b"#")).find_map(|line| {
        let start = line.windows(7).position(|word| word == b"coding:" || word == b"coding=")?;
        let name = line[start + 7..].trim_ascii_start();
        let length =
            name.iter().take_while(|&byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
        std::str::from_utf8(&name[..length]).ok().filter(|name| !name.is_empty())
    })
}

impl Source {
    fn new(text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let after_newlines = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        Self {
            line_starts,
            text,
            invented: None,
            type_comments: TypeComments::default(),
            warnings: RefCell::default(),
        }
    }

    pub fn of_tree(invented: Invented) -> Self {
        Self { invented: Some(invented), ..Self::new("") }
    }

    pub fn is_invented(&self) -> bool {
        self.invented.is_some()
    }

    /// An expression as it was written. A tree has the text only of the fields of t-strings.
    pub fn text_of(&self, range: TextRange) -> &str {
        match &self.invented {
            Some(invented) => invented.expressions.get(&range).map_or("", String::as_str),
            None => &self.text[range],
        }
    }

    /// The value of a piece of a string literal, with the surrogates that the parser has replaced.
    pub fn exact_text(&self, value: &str, range: TextRange) -> Vec<u8> {
        match &self.invented {
            Some(invented) => invented.strings.get(&range).cloned().unwrap_or_else(|| value.into()),
            // An escape that the parser left alone is in a raw string.
            None if self.text[range].contains(value) => value.into(),
            None => crate::surrogates::restore(value, &self.text[range]),
        }
    }

    pub fn string_constant(&self, string: &ruff_python_ast::ExprStringLiteral) -> Constant {
        Constant::text(
            string.value.iter().flat_map(|part| self.exact_text(&part.value, part.range)).collect(),
        )
    }

    fn frozen_set_entry(&self, range: TextRange) -> &(Constant, Vec<Expr>) {
        &self.invented.as_ref().expect("only a tree has frozen sets").frozen_sets[&range]
    }

    pub fn frozen_set(&self, range: TextRange) -> Constant {
        self.frozen_set_entry(range).0.clone()
    }

    pub fn frozen_set_items(&self, range: TextRange) -> &[Expr] {
        &self.frozen_set_entry(range).1
    }

    pub fn warn(&self, range: TextRange, message: impl Into<String>) {
        self.warnings.borrow_mut().push(self.error(range, message));
    }

    pub fn into_warnings(self) -> Vec<SyntaxError> {
        self.warnings.into_inner()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, SyntaxError> {
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(Self::new("").error_at(0, "source files over 1 GiB are not supported"));
        }
        let source = std::str::from_utf8(bytes).map(Self::new).map_err(|error| {
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            let before = Self::new(&String::from_utf8_lossy(valid));
            let message = format!(
                "Non-UTF-8 code starting with '\\x{:02x}' on line {}, but no encoding declared; see \
                 https://peps.python.org/pep-0263/ for details",
                rest[0],
                before.line_starts.len()
            );
            Self::new(&String::from_utf8_lossy(bytes)).error_at(before.text.len(), message)
        })?;
        match source.text.find('\0') {
            Some(offset) => Err(source.error_at(offset, "source code string cannot contain null bytes")),
            None => Ok(source),
        }
    }

    pub fn parse(&self, options: Options) -> Result<Parsed<Mod>, SyntaxError> {
        nesting::check(self)?;
        if options.mode == Mode::Eval {
            dialect::check_margin(self)?;
        }
        let mode = match options.mode {
            Mode::Module | Mode::Exec | Mode::Single => ruff_python_parser::Mode::Module,
            Mode::Eval => ruff_python_parser::Mode::Expression,
        };
        let version = PythonVersion { major: 3, minor: options.minor_version.min(MINOR_VERSION) };
        let parse = |text| {
            ruff_python_parser::parse_unchecked(text, ParseOptions::from(mode).with_target_version(version))
        };
        let mut parsed = parse(&self.text);
        let respelled =
            parsed.errors().first().and_then(|_| dialect::with_known_names(&self.text, parsed.tokens()));
        if let Some(text) = &respelled {
            parsed = parse(text);
        }
        let stops_early = |otherwise: SyntaxError| match options.reports_incomplete {
            true => SyntaxError {
                kind: SyntaxErrorKind::Incomplete,
                message: "incomplete input".into(),
                ..otherwise
            },
            false => otherwise,
        };
        if let Some(error) = parsed.errors().first() {
            let diagnosis = Diagnosis::new(self, &parsed, error);
            return Err(if diagnosis.is_at_end() {
                stops_early(diagnosis.explain())
            } else {
                diagnosis.explain()
            });
        }
        if let Some(error) = parsed.unsupported_syntax_errors().iter().find_map(|error| self.too_new(error)) {
            return Err(error);
        }
        dialect::check_tokens(self, parsed.tokens(), options)?;
        if let Mod::Module(module) = parsed.syntax() {
            let is_single = options.mode == Mode::Single;
            let is_open = options.needs_final_newline && self.may_go_on(&parsed, &module.body, is_single);
            if is_open || is_single && module.body.is_empty() {
                return Err(stops_early(self.error_at(self.text.len(), "invalid syntax")));
            }
            let ends_line = |token: &ruff_python_ast::token::Token| token.kind() == TokenKind::Newline;
            if let (true, [first, .., last]) = (is_single, &*module.body)
                && parsed.tokens().in_range(TextRange::new(first.end(), last.start())).iter().any(ends_line)
            {
                return Err(self.error(
                    TextRange::empty(first.end()),
                    "multiple statements found while compiling a single statement",
                ));
            }
        }
        lint::tokens(self, parsed.tokens());
        Ok(parsed)
    }

    /// The error for syntax that the chosen version lacks. CPython looks for fewer kinds than the parser does.
    fn too_new(&self, error: &UnsupportedSyntaxError) -> Option<SyntaxError> {
        use UnsupportedSyntaxErrorKind as Kind;
        let message = match error.kind {
            Kind::Match
            | Kind::Walrus
            | Kind::ExceptStar
            | Kind::PositionalOnlyParameter
            | Kind::TypeParameterList
            | Kind::TypeAliasStatement
            | Kind::TypeParamDefault
            | Kind::TemplateStrings
            | Kind::UnparenthesizedExceptionTypes => return Some(self.error(error.range, error.to_string())),
            // The parser knows later versions of the language, but they are no business of the program's.
            _ if error.to_string().contains("unpacking in a") => {
                match self.text[error.range].starts_with("**") {
                    true => "dict unpacking cannot be used in dict comprehension",
                    false => "iterable unpacking cannot be used in comprehension",
                }
            }
            Kind::ParenthesizedKeywordArgumentName | Kind::LazyImportStatement => "invalid syntax",
            _ => return None,
        };
        Some(self.error(error.range, message))
    }

    /// Whether a further line could belong to the last statement.
    fn may_go_on(&self, parsed: &Parsed<Mod>, body: &[Stmt], is_single: bool) -> bool {
        let is_compound = ruff_python_ast::helpers::is_compound_statement;
        let is_indented = parsed.tokens().last().is_some_and(|token| token.kind() == TokenKind::Dedent);
        !self.text.ends_with('\n') && (is_indented || is_single && body.last().is_some_and(is_compound))
    }

    fn place(&self, offset: TextSize) -> (u32, u32) {
        if let Some(invented) = &self.invented {
            return invented.places[offset.to_usize()];
        }
        let line = self.line_starts.partition_point(|&start| start <= offset.to_u32()) as u32;
        (line, offset.to_u32() - self.line_start(line))
    }

    pub fn line_of(&self, offset: TextSize) -> u32 {
        self.place(offset).0
    }

    pub fn end_of_line(&self, offset: TextSize) -> TextSize {
        offset + TextSize::of(self.text[offset.to_usize()..].lines().next().unwrap_or_default())
    }

    fn line_start(&self, line: u32) -> u32 {
        self.line_starts[line as usize - 1]
    }

    pub fn position(&self, range: TextRange) -> Position {
        let ((line, column), (end_line, end_column)) = (self.place(range.start()), self.place(range.end()));
        Position { line, end_line, column, end_column, is_implied: false }
    }

    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> SyntaxError {
        self.error(TextRange::empty(TextSize::new(offset as u32)), message)
    }

    pub fn error(&self, range: TextRange, message: impl Into<String>) -> SyntaxError {
        if self.is_invented() {
            let Position { line, end_line, column, end_column, .. } = self.position(range);
            let (kind, message, text) = (SyntaxErrorKind::Syntax, message.into(), String::new());
            let (column, end_column) = (column.saturating_add(1), end_column.saturating_add(1));
            return SyntaxError { kind, message, line, column, end_line, end_column, text };
        }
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
