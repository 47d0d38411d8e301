//! Explains the parser's first error in CPython's words, which programs and their tests look for.

use ruff_python_ast::token::{Token, TokenKind as T};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod};
use ruff_python_parser::{InterpolatedStringErrorType as Field, LexicalErrorType as Lexical};
use ruff_python_parser::{ParseError, ParseErrorType as Problem, Parsed};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{SyntaxError, SyntaxErrorKind};

const INVALID: &str = "invalid syntax";
const MIXED_INDENTATION: &str = "inconsistent use of tabs and spaces in indentation";

/// How the parser's messages start, and CPython's for the same mistakes.
const REWORDINGS: &[(&str, &str)] = &[
    ("'/' parameter must appear", "/ must be ahead of *"),
    ("Bytes literal cannot be mixed", "cannot mix bytes and nonbytes literals"),
    ("Cannot have both", "cannot have both 'except' and 'except*' on the same 'try'"),
    ("Expected `except` or `finally`", "expected 'except' or 'finally' block"),
    ("Expected a real number", "real number required in complex literal"),
    ("Expected an imaginary number", "imaginary number required in complex literal"),
    ("Expected one or more exception", "expected one or more exception types"),
    ("Expected one or more symbol names", "Expected one or more names after 'import'"),
    ("Expected one or more keyword", "named arguments must follow bare *"),
    ("Invalid annotated assignment", "illegal target for annotation"),
    ("Invalid mapping pattern key", "mapping pattern keys may only match literals and attribute lookups"),
    ("Iterable argument unpacking", "iterable argument unpacking follows keyword argument unpacking"),
    ("Iterable unpacking cannot", "iterable unpacking cannot be used in comprehension"),
    ("Multiple exception types", "multiple exception types must be parenthesized when using 'as'"),
    ("Only one '*'", "* argument may appear only once"),
    ("Only one '/'", "/ may appear only once"),
    ("Only single target (not list)", "only single target (not list) can be annotated"),
    ("Only single target (not tuple)", "only single target (not tuple) can be annotated"),
    ("Parameter cannot follow var-keyword", "arguments cannot follow var-keyword argument"),
    ("Parameter without a default", "parameter without a default follows parameter with a default"),
    ("Position-only parameter separator", "at least one argument must precede /"),
    (
        "Positional argument cannot follow keyword argument unpacking",
        "positional argument follows keyword argument unpacking",
    ),
    ("Positional argument cannot", "positional argument follows keyword argument"),
    ("Positional patterns cannot", "positional patterns follow keyword patterns"),
    ("Starred expression cannot", "cannot use starred expression here"),
    ("Trailing comma not allowed", "trailing comma not allowed without surrounding parentheses"),
    ("Type parameter list", "Type parameter list cannot be empty"),
    ("Unparenthesized generator", "Generator expression must be parenthesized"),
    ("bytes can only contain", "bytes can only contain ASCII literal characters"),
    ("cannot use '_'", "cannot use '_' as a target"),
    ("unexpected EOF", "unexpected EOF while parsing"),
];

fn reword(problem: &Problem) -> &'static str {
    let text = problem.to_string();
    REWORDINGS.iter().find(|row| text.starts_with(row.0)).map_or(INVALID, |row| row.1)
}

pub(crate) fn invalid_number(text: &str) -> String {
    format!("invalid {} literal", number_kind(text))
}

fn number_kind(text: &str) -> &'static str {
    match text.get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some("0x") => "hexadecimal",
        Some("0o") => "octal",
        Some("0b") => "binary",
        _ if text.ends_with(['j', 'J']) => "imaginary",
        _ => "decimal",
    }
}

/// What messages call an expression.
fn noun(expression: &Expr) -> &'static str {
    match expression {
        Expr::Attribute(_) => "attribute",
        Expr::Subscript(_) => "subscript",
        Expr::Starred(_) => "starred",
        Expr::Name(_) => "name",
        Expr::List(_) => "list",
        Expr::Tuple(_) => "tuple",
        Expr::Lambda(_) => "lambda",
        Expr::Call(_) => "function call",
        Expr::Generator(_) => "generator expression",
        Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
        Expr::Await(_) => "await expression",
        Expr::ListComp(_) => "list comprehension",
        Expr::SetComp(_) => "set comprehension",
        Expr::DictComp(_) => "dict comprehension",
        Expr::Dict(_) => "dict literal",
        Expr::Set(_) => "set display",
        Expr::FString(_) => "f-string expression",
        Expr::TString(_) => "t-string expression",
        Expr::NoneLiteral(_) => "None",
        Expr::BooleanLiteral(literal) if literal.value => "True",
        Expr::BooleanLiteral(_) => "False",
        Expr::EllipsisLiteral(_) => "ellipsis",
        Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::NumberLiteral(_) => "literal",
        Expr::Compare(_) => "comparison",
        Expr::If(_) => "conditional expression",
        Expr::Named(_) => "named expression",
        _ => "expression",
    }
}

pub(crate) struct Diagnosis<'a> {
    source: &'a Source,
    tree: &'a Mod,
    error: &'a ParseError,
    /// Those after it too, most of which only follow from it.
    errors: &'a [ParseError],
    /// Without comments and line breaks in brackets.
    tokens: Vec<Token>,
    /// The index of the first token that does not start before the error.
    at: usize,
}

impl<'a> Diagnosis<'a> {
    pub fn new(source: &'a Source, parsed: &'a Parsed<Mod>, error: &'a ParseError) -> Self {
        let tokens: Vec<_> =
            parsed.tokens().iter().copied().filter(|token| !token.kind().is_trivia()).collect();
        let at = tokens.partition_point(|token| token.start() < error.location.start());
        Diagnosis { source, tree: parsed.syntax(), error, errors: parsed.errors(), tokens, at }
    }

    pub fn explain(&self) -> SyntaxError {
        let found = self.bad_number().or_else(|| self.bad_token()).or_else(|| self.bad_bracket());
        let found = found.or_else(|| self.bad_field()).or_else(|| self.later_bad_token());
        found.unwrap_or_else(|| self.bad_grammar())
    }

    /// A string that is never closed explains more than a mistake before it, which may lie in what was meant as text.
    fn later_bad_token(&self) -> Option<SyntaxError> {
        let is_unclosed = |it: &&ParseError| it.error == Problem::Lexical(Lexical::UnclosedStringError);
        let error = self.errors.iter().find(is_unclosed).filter(|_| !self.is_about_indentation())?;
        let at = self.tokens.partition_point(|token| token.start() < error.location.start());
        Diagnosis { error, at, tokens: self.tokens.clone(), ..*self }.bad_token()
    }

    fn is_about_indentation(&self) -> bool {
        self.error.error == Problem::UnexpectedIndentation
    }

    /// Whether more lines could put the text right.
    pub fn is_at_end(&self) -> bool {
        let rest = &self.source.text[self.error.location.start().to_usize()..];
        match &self.error.error {
            Problem::Lexical(Lexical::UnclosedStringError) => {
                self.is_triple_quoted() || rest.ends_with("\\\n")
            }
            Problem::Lexical(Lexical::FStringError(kind) | Lexical::TStringError(kind)) => {
                *kind == Field::UnterminatedTripleQuotedString
            }
            Problem::Lexical(kind) => *kind == Lexical::Eof || rest == "\\",
            Problem::OtherError(text)
                if text.starts_with("Expected `except`") || text.contains("indented") =>
            {
                self.tokens[self.at..].iter().all(|token| matches!(token.kind(), T::Newline | T::Dedent))
            }
            _ if self.tokens[self.at..]
                .iter()
                .any(|token| !matches!(token.kind(), T::Newline | T::Dedent | T::Unknown)) =>
            {
                false
            }
            _ => {
                !self.open_brackets(self.tokens.len()).is_empty()
                    || self.kind(0) != T::Newline
                    || rest.is_empty()
            }
        }
    }

    fn token(&self, offset: isize) -> Option<Token> {
        self.tokens.get(self.at.checked_add_signed(offset)?).copied()
    }

    fn kind(&self, offset: isize) -> T {
        self.token(offset).map_or(T::EndOfFile, |token| token.kind())
    }

    fn text(&self, token: Token) -> &'a str {
        &self.source.text[token.range()]
    }

    fn fail(&self, message: impl Into<String>) -> SyntaxError {
        self.source.error(self.error.location, message)
    }

    fn point(&self, offset: TextSize, message: impl Into<String>) -> SyntaxError {
        self.source.error(TextRange::empty(offset), message)
    }

    /// The innermost expression that passes `test`, or the outermost.
    fn find(&self, is_innermost: bool, test: impl Fn(&Expr) -> bool) -> Option<&'a Expr> {
        struct Finder<'a, Test>(Test, Vec<&'a Expr>);

        impl<'a, Test: Fn(&Expr) -> bool> Visitor<'a> for Finder<'a, Test> {
            fn visit_expr(&mut self, expression: &'a Expr) {
                self.1.extend(Some(expression).filter(|it| self.0(it)));
                visitor::walk_expr(self, expression);
            }
        }

        let mut finder = Finder(test, Vec::new());
        match self.tree {
            Mod::Module(module) => finder.visit_body(&module.body),
            Mod::Expression(expression) => finder.visit_expr(&expression.body),
        }
        if is_innermost { finder.1.pop() } else { finder.1.first().copied() }
    }

    /// The lexer ends a number where it stops making sense, and leaves the rest to the parser.
    fn bad_number(&self) -> Option<SyntaxError> {
        let token = [-1, 0].into_iter().filter_map(|offset| self.token(offset)).find(|&token| {
            let is_glued = self.source.text[token.end().to_usize()..]
                .starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
            match token.kind() {
                T::Int | T::Float | T::Complex => is_glued,
                kind => {
                    kind == T::Unknown
                        && self.text(token).trim_start_matches('.').starts_with(char::is_numeric)
                }
            }
        })?;
        let (text, next) =
            (self.text(token), self.source.text[token.end().to_usize()..].chars().find(|&it| it != '_'));
        let kind = number_kind(text);
        let has_leading_zero =
            text.starts_with('0') && text.bytes().all(|it| it.is_ascii_digit() || it == b'_');
        Some(match next.filter(char::is_ascii_digit) {
            Some(digit) if matches!(kind, "binary" | "octal") => {
                self.point(token.end(), format!("invalid digit '{digit}' in {kind} literal"))
            }
            _ if has_leading_zero && token.kind() == T::Unknown => self.point(
                token.start(),
                "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers",
            ),
            _ => self.point(token.end() - TextSize::new(1), invalid_number(text)),
        })
    }

    fn is_triple_quoted(&self) -> bool {
        let text = self.source.text[self.error.location].trim_start_matches(char::is_alphabetic);
        text.starts_with("'''") || text.starts_with("\"\"\"")
    }

    fn bad_token(&self) -> Option<SyntaxError> {
        let range = self.error.location;
        let Problem::Lexical(problem) = &self.error.error else { return None };
        let unterminated = |start, what: String| {
            let end =
                if what.contains("triple") { TextSize::of(self.source.text.trim_end()) } else { range.end() };
            self.point(
                start,
                format!("unterminated {what} literal (detected at line {})", self.source.line_of(end)),
            )
        };
        Some(match problem {
            Lexical::UnclosedStringError => match self.string_start() {
                Some(start) if self.text(start).chars().last() == self.source.text[range].chars().next() => {
                    self.point(range.start(), format!("{}: expecting '}}'", self.string_kind()))
                }
                _ => unterminated(
                    range.start(),
                    if self.is_triple_quoted() { "triple-quoted string" } else { "string" }.into(),
                ),
            },
            Lexical::LineContinuationError if self.source.text[range.start().to_usize()..] == *"\\" => {
                self.fail("unexpected EOF while parsing")
            }
            Lexical::LineContinuationError => {
                let next = range.start() + TextSize::of('\\');
                self.point(next, "unexpected character after line continuation character")
            }
            // A comment in a field swallows the rest of the line.
            Lexical::FStringError(_) | Lexical::TStringError(_)
                if let Some(opening) =
                    self.open_brackets(self.at).pop().filter(|it| it.string_flags().is_none())
                    && self.source.text[opening.end().to_usize()..].lines().next()?.contains('#') =>
            {
                self.source.error(opening.range(), format!("'{}' was never closed", self.text(opening)))
            }
            Lexical::FStringError(Field::UnterminatedString)
            | Lexical::TStringError(Field::UnterminatedString) => {
                unterminated(self.string_start()?.start(), self.string_kind().into())
            }
            Lexical::FStringError(Field::UnterminatedTripleQuotedString)
            | Lexical::TStringError(Field::UnterminatedTripleQuotedString) => {
                unterminated(self.string_start()?.start(), format!("triple-quoted {}", self.string_kind()))
            }
            Lexical::UnrecognizedToken { tok } if tok.is_control() || tok.is_whitespace() => self
                .point(range.start(), format!("invalid non-printable character U+{:04X}", u32::from(*tok))),
            Lexical::UnrecognizedToken { tok } if !tok.is_ascii() => {
                self.point(range.start(), format!("invalid character '{tok}' (U+{:04X})", u32::from(*tok)))
            }
            Lexical::UnicodeError | Lexical::MissingUnicodeLbrace | Lexical::MissingUnicodeRbrace => {
                self.bad_escape()?
            }
            Lexical::IndentationError => {
                let before = self.source.text[..range.start().to_usize()]
                    .lines()
                    .rfind(|line| !line.trim().is_empty());
                let had_tab =
                    before.is_some_and(|line| line[..line.len() - line.trim_start().len()].contains('\t'));
                if self.source.text[range].contains('\t') == had_tab {
                    let message = "unindent does not match any outer indentation level";
                    SyntaxError {
                        kind: SyntaxErrorKind::Indentation,
                        ..self.point(self.source.end_of_line(range.end()), message)
                    }
                } else {
                    SyntaxError { kind: SyntaxErrorKind::Tab, ..self.point(range.start(), MIXED_INDENTATION) }
                }
            }
            _ => return None,
        })
    }

    fn bad_escape(&self) -> Option<SyntaxError> {
        let offset = self.error.location.start();
        let token = *self.tokens.iter().rfind(|token| {
            token.start() <= offset && matches!(token.kind(), T::String | T::FStringMiddle | T::TStringMiddle)
        })?;
        let flags = token.string_flags().filter(|_| token.kind() == T::String);
        let (opener, closer) = flags.map_or_else(Default::default, |flags| {
            (ruff_python_ast::StringFlags::opener_len(flags), ruff_python_ast::StringFlags::closer_len(flags))
        });
        let text = &self.source.text[token.range().add_start(opener).sub_end(closer)];
        let before = text.get(..(offset.checked_sub(token.start() + opener)?.to_usize() + 1).min(text.len()));
        let start = before.unwrap_or(text).rfind('\\')?;
        let rest = text.get(start + 2..)?;
        let digits = |most| rest.bytes().take(most).take_while(u8::is_ascii_hexdigit).count();
        let (length, reason) =
            match (text.as_bytes()[start + 1], rest.starts_with('{'), rest.find('}')) {
                (b'x', ..) if flags.is_some_and(|flags| flags.is_byte_string()) => {
                    return Some(self.source.error(
                        token.range(),
                        format!("(value error) invalid \\x escape at position {start}"),
                    ));
                }
                (b'x', ..) => (digits(2), "truncated \\xXX escape"),
                (b'u', ..) => (digits(4), "truncated \\uXXXX escape"),
                (b'U', ..) if digits(8) == 8 => (8, "illegal Unicode character"),
                (b'U', ..) => (digits(8), "truncated \\UXXXXXXXX escape"),
                (_, true, Some(end @ 2..)) => (end + 1, "unknown Unicode character name"),
                (_, true, None) => (rest.len(), "malformed \\N character escape"),
                (_, has_brace, _) => (usize::from(has_brace), "malformed \\N character escape"),
            };
        let message = format!(
            "(unicode error) 'unicodeescape' codec can't decode bytes in position {start}-{}: {reason}",
            start + 1 + length
        );
        Some(self.source.error(token.range(), message))
    }

    /// The brackets and f-strings that are open before the token `end`.
    fn open_brackets(&self, end: usize) -> Vec<Token> {
        let mut open = Vec::new();
        for token in &self.tokens[..end] {
            match token.kind() {
                T::Lpar | T::Lsqb | T::Lbrace | T::FStringStart | T::TStringStart => open.push(*token),
                T::Rpar | T::Rsqb | T::Rbrace | T::FStringEnd | T::TStringEnd => _ = open.pop(),
                _ => {}
            }
        }
        open
    }

    fn string_start(&self) -> Option<Token> {
        self.open_brackets(self.at)
            .into_iter()
            .rfind(|token| matches!(token.kind(), T::FStringStart | T::TStringStart))
    }

    fn string_kind(&self) -> &'static str {
        if self.string_start().is_some_and(|start| start.kind() == T::TStringStart) {
            "t-string"
        } else {
            "f-string"
        }
    }

    /// Blames a bracket that has no partner, if it is open at the error or closes after it: that is the likely cause.
    fn bad_bracket(&self) -> Option<SyntaxError> {
        let mut open = self.open_brackets(self.at);
        for (index, &token) in self.tokens.iter().enumerate().skip(self.at) {
            let partner = match token.kind() {
                _ if open.is_empty() && index > self.at && self.is_about_indentation() => return None,
                T::Lpar | T::Lsqb | T::Lbrace | T::FStringStart | T::TStringStart => {
                    open.push(token);
                    continue;
                }
                T::FStringEnd | T::TStringEnd if open.pop()?.string_flags().is_some() => continue,
                T::FStringEnd | T::TStringEnd => return None,
                // What an unterminated string swallows proves nothing.
                T::Unknown if self.text(token).contains(['"', '\'']) => return None,
                T::Rpar => T::Lpar,
                T::Rsqb => T::Lsqb,
                T::Rbrace => T::Lbrace,
                _ => continue,
            };
            let closing = self.text(token);
            let message = match open.pop() {
                Some(opening) if opening.kind() == partner => continue,
                None => format!("unmatched '{closing}'"),
                Some(_) if open.last().is_some_and(|outer| outer.string_flags().is_some()) => {
                    format!("{}: unmatched '{closing}'", self.string_kind())
                }
                Some(opening) => {
                    let line = self.source.line_of(opening.start());
                    let place = if line == self.source.line_of(token.start()) {
                        String::new()
                    } else {
                        format!(" on line {line}")
                    };
                    format!(
                        "closing parenthesis '{closing}' does not match opening parenthesis '{}'{place}",
                        self.text(opening)
                    )
                }
            };
            return Some(self.source.error(token.range(), message));
        }
        let is_bracket =
            |token: &Token| token.string_flags().is_none() && token.start() <= self.error.location.start();
        let opening = open.into_iter().rfind(is_bracket).filter(|_| self.string_start().is_none())?;
        // What follows on the bracket's own line is wrong whether or not the bracket is closed.
        let is_on_same_line =
            self.source.line_of(opening.start()) == self.source.line_of(self.error.location.start());
        if is_on_same_line && self.error.error == Problem::ExpectedExpression && !self.is_at_end() {
            return None;
        }
        Some(self.source.error(opening.range(), format!("'{}' was never closed", self.text(opening))))
    }

    /// A mistake directly in a replacement field.
    fn bad_field(&self) -> Option<SyntaxError> {
        let prefix = self.string_start().map(|_| self.string_kind())?;
        let text = self.token(0).map_or("", |token| self.text(token));
        let mut open = self.open_brackets(self.at);
        let brace = open.pop().filter(|token| token.kind() == T::Lbrace);
        let is_in_field =
            brace.is_some() && open.iter().rfind(|it| it.kind() != T::Lbrace)?.string_flags().is_some();
        let message = match (&self.error.error, self.kind(-1), self.kind(0)) {
            (
                Problem::Lexical(
                    Lexical::FStringError(Field::SingleRbrace) | Lexical::TStringError(Field::SingleRbrace),
                ),
                ..,
            ) => "single '}' is not allowed".into(),
            (Problem::FStringError(problem) | Problem::TStringError(problem), ..)
                if !matches!(problem, Field::UnclosedLbrace | Field::InvalidConversionFlag) =>
            {
                problem.to_string()
            }
            _ if !is_in_field => return None,
            _ if self
                .tokens
                .iter()
                .any(|it| it.kind() == T::Lambda && Some(it.start()) == brace.map(|it| it.end())) =>
            {
                Field::LambdaWithoutParentheses.to_string()
            }
            (_, _, T::FStringEnd | T::TStringEnd) | (_, T::FStringMiddle | T::TStringMiddle, _) => {
                "expecting '}'".into()
            }
            (_, T::Lbrace, T::Rbrace | T::Exclamation | T::Colon | T::Equal) => {
                format!("valid expression required before '{text}'")
            }
            (_, T::Lbrace, _) => "expecting a valid expression after '{'".into(),
            (_, T::Exclamation, T::Name) => {
                format!("invalid conversion character '{text}': expected 's', 'r', or 'a'")
            }
            (_, T::Exclamation, T::Colon | T::Rbrace) => "missing conversion character".into(),
            (_, T::Exclamation, _) => "invalid conversion character".into(),
            _ if self.kind(-2) == T::Exclamation => "expecting ':' or '}'".into(),
            (_, T::Equal, _) => "expecting '!', or ':', or '}'".into(),
            _ if self.missed_comma().is_some() => return None,
            _ if self.kind(-2) == T::Lbrace && self.token(-1)?.kind().is_operator() => {
                "expecting a valid expression after '{'".into()
            }
            _ => "expecting '=', or '!', or ':', or '}'".into(),
        };
        Some(self.fail(format!("{prefix}: {message}")))
    }

    /// The expression that ends just before the error.
    fn preceding(&self) -> Option<&'a Expr> {
        let end = self.token(-1)?.end();
        self.find(false, |it| it.end() == end && !it.range().is_empty() && !it.is_tuple_expr())
    }

    /// Two expressions side by side.
    fn missed_comma(&self) -> Option<SyntaxError> {
        let starts_operand = matches!(
            self.kind(0),
            T::Name | T::Int | T::Float | T::Complex | T::String | T::FStringStart | T::Lbrace
        ) || self.kind(0).is_singleton();
        let (first, next) = (self.preceding().filter(|_| starts_operand)?, self.token(0)?);
        let second = self.find(false, |it| it.start() == next.start() && !it.is_tuple_expr());
        let range = first.range().cover(second.map_or(next.range(), Ranged::range));
        let is_whole = |it: &Expr| {
            !self.errors[1..].iter().any(|error| {
                it.range().contains(error.location.start()) && error.location.start() > it.start()
            })
        };
        match first.as_name_expr().map(|name| name.id.as_str()) {
            Some(name @ ("print" | "exec")) if second.is_none_or(is_whole) => {
                Some(self.source.error(
                    range,
                    format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?"),
                ))
            }
            _ if self.open_brackets(self.at).is_empty() => None,
            Some(_) if next.kind() == T::String => None,
            _ => Some(self.source.error(range, "invalid syntax. Perhaps you forgot a comma?")),
        }
    }

    /// Whether the line seems deeper than the one before only if a tab counts for less than eight columns.
    fn is_indented_by_mixing(&self) -> bool {
        let width = |line: &str| {
            let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
            blanks.fold(0, |column, byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 })
        };
        let (before, rest) = self.source.text.split_at(self.error.location.start().to_usize());
        let previous = before.lines().rfind(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
        previous.is_some_and(|line| line.starts_with(['\t', ' ']) && width(rest) <= width(line))
            && [previous.unwrap_or_default(), rest]
                .iter()
                .any(|line| line.trim_start_matches(' ').starts_with('\t'))
    }

    fn bad_grammar(&self) -> SyntaxError {
        let range = self.error.location;
        let culprit = self.find(false, |it| it.range() == range);
        let what = culprit.map_or("expression", noun);
        let after =
            self.tokens.iter().filter(|token| token.start() >= range.end()).find(|it| it.kind() != T::Rpar);
        let message = match &self.error.error {
            Problem::UnexpectedIndentation if self.is_indented_by_mixing() => {
                return SyntaxError {
                    kind: SyntaxErrorKind::Tab,
                    ..self.point(range.start(), MIXED_INDENTATION)
                };
            }
            Problem::UnexpectedIndentation => {
                let error = self.point(range.end() - TextSize::new(1).min(range.len()), "unexpected indent");
                return SyntaxError { kind: SyntaxErrorKind::Indentation, ..error };
            }
            Problem::OtherError(text)
                if let Some(clause) = text.strip_prefix("Expected an indented block after ") =>
            {
                return self.missing_block(clause);
            }
            Problem::InvalidAssignmentTarget if what == "yield expression" && self.kind(-1) != T::Lpar => {
                "assignment to yield expression not possible".into()
            }
            Problem::InvalidAssignmentTarget => {
                let is_alone = after.is_some_and(|it| it.kind() == T::Equal) && self.kind(-1) != T::Comma;
                let is_operand = !matches!(what, "None" | "True" | "False" | "lambda" | "comparison")
                    && !matches!(what, "conditional expression" | "generator expression");
                let hint =
                    if is_alone && is_operand { " here. Maybe you meant '==' instead of '='?" } else { "" };
                format!("cannot assign to {what}{hint}")
            }
            Problem::InvalidAugmentedAssignmentTarget => {
                format!("'{what}' is an illegal expression for augmented assignment")
            }
            Problem::InvalidNamedAssignmentTarget => format!("cannot use assignment expressions with {what}"),
            Problem::InvalidDeleteTarget => format!("cannot delete {what}"),
            Problem::VarParameterWithDefault => {
                let is_keywords =
                    self.tokens[..self.at].iter().rfind(|it| matches!(it.kind(), T::Star | T::DoubleStar));
                let kind = if is_keywords.is_some_and(|it| it.kind() == T::DoubleStar) {
                    "keyword"
                } else {
                    "positional"
                };
                format!("var-{kind} argument cannot have default value")
            }
            Problem::OtherError(text) if text == "Expected a parameter name" => match what {
                "True" | "False" | "None" => format!("cannot assign to {what}"),
                _ => "expression cannot contain assignment, perhaps you meant \"==\"?".into(),
            },
            Problem::ExpectedToken { expected: T::Colon, found: T::Newline } => "expected ':'".into(),
            Problem::ExpectedToken { found: T::For, .. }
                if self.kind(-2) == T::Comma
                    || self.open_brackets(self.at).last().is_some_and(|it| it.kind() == T::Lsqb)
                        && self
                            .find(true, |it| {
                                it.is_list_expr()
                                    && it.range().contains_inclusive(range.start() - TextSize::new(1))
                            })
                            .is_some() =>
            {
                "did you forget parentheses around the comprehension target?".into()
            }
            Problem::ExpectedToken { expected: T::Lpar, .. } => "expected '('".into(),
            Problem::ExpectedToken { expected: T::Else, .. } => {
                "expected 'else' after 'if' expression".into()
            }
            Problem::ExpectedToken { expected: T::Colon | T::Comma | T::Rpar | T::Rsqb, found: T::Equal }
                if let Some(target) = self.preceding() =>
            {
                return self.source.error(
                    target.range(),
                    match noun(target) {
                        "name" => "invalid syntax. Maybe you meant '==' or ':=' instead of '='?".into(),
                        what => format!("cannot assign to {what} here. Maybe you meant '==' instead of '='?"),
                    },
                );
            }
            Problem::ExpectedToken { found: T::ColonEqual, .. }
                if let Some(target @ Expr::Lambda(_)) = self.preceding() =>
            {
                return self.source.error(target.range(), "cannot use assignment expressions with lambda");
            }
            Problem::InvalidStarredExpressionUsage
                if !matches!(self.kind(-1), T::Lpar | T::Lsqb | T::Lbrace | T::Comma) =>
            {
                INVALID.into()
            }
            Problem::ExpectedExpression
                if self.kind(-1) == T::Equal
                    && self.kind(-2) == T::Name
                    && matches!(self.kind(0), T::Comma | T::Rpar)
                    && !self.open_brackets(self.at).is_empty() =>
            {
                let (name, sign) = (self.tokens[self.at - 2].range(), self.tokens[self.at - 1].range());
                let is_argument = |it: &Expr| {
                    it.as_call_expr().is_some_and(|call| call.arguments.range.contains_range(name))
                };
                return match self.find(true, is_argument) {
                    Some(_) => self.source.error(name.cover(sign), "expected argument value expression"),
                    None => self.source.error(sign, "expected default value expression"),
                };
            }
            // CPython notices this only once it has read all of the arguments.
            problem
            @ (Problem::PositionalAfterKeywordArgument | Problem::PositionalAfterKeywordUnpacking)
                if let Some(call) = self.find(true, |it| {
                    it.as_call_expr().is_some_and(|call| call.arguments.range.contains_range(range))
                }) =>
            {
                return self
                    .source
                    .error(TextRange::new(call.end() - TextSize::of(')'), call.end()), reword(problem));
            }
            _ if let Some(error) = self.missed_comma() => return error,
            other => reword(other).into(),
        };
        let is_line_end = self.source.text[range].ends_with('\n');
        if !is_line_end {
            return self.source.error(range, message);
        }
        // The end of a line includes its comment.
        let code_end = self.token(-1).map_or(range.start(), |token| token.end().min(range.start()));
        let comment = self.source.text[TextRange::new(code_end, range.start())]
            .lines()
            .next()
            .and_then(|it| it.find('#'));
        self.point(comment.map_or(range.start(), |offset| code_end + TextSize::new(offset as u32)), message)
    }

    fn missing_block(&self, clause: &str) -> SyntaxError {
        let colon = self.tokens[..self.at].iter().rposition(|token| token.kind() == T::Colon).unwrap_or(0);
        let start = self.tokens[..colon]
            .iter()
            .rposition(|it| matches!(it.kind(), T::Newline | T::Indent | T::Dedent));
        let line = self.source.line_of(self.tokens[start.map_or(0, |start| start + 1)].start());
        let clause = match clause.split('`').nth(1) {
            Some("class") | None => clause.replace('`', ""),
            Some(keyword) => format!("'{keyword}' statement"),
        };
        let next =
            self.tokens[self.at..].iter().find(|token| !matches!(token.kind(), T::Newline | T::Dedent));
        let range = next.map_or(TextRange::empty(TextSize::of(self.source.text.as_str())), Ranged::range);
        let error =
            self.source.error(range, format!("expected an indented block after {clause} on line {line}"));
        SyntaxError { kind: SyntaxErrorKind::Indentation, ..error }
    }
}
