//! The signatures of `# type:` comments, such as `(int, *str) -> bool`, which `ast.parse` reads in the mode `func_type`.

use ruff_python_ast::Expr;
use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{SyntaxError, nesting};

pub(crate) struct FunctionType {
    /// Without their stars.
    pub arguments: Vec<Expr>,
    pub result: Expr,
}

/// The parser knows no such form, so the text is cut at its outermost commas and each piece is parsed alone.
pub(crate) fn parse(source: &Source) -> Result<FunctionType, SyntaxError> {
    nesting::check(source)?;
    let text = &source.text;
    let lexed = ruff_python_parser::parse_unchecked(text, ParseOptions::from(Mode::Expression));
    let mut tokens = lexed.tokens().iter().filter(|token| !token.kind().is_trivia());
    let invalid = |at: TextSize| source.error(TextRange::empty(at), "invalid syntax");
    let end = TextSize::of(text);
    let opening =
        tokens.next().filter(|token| token.kind() == TokenKind::Lpar).ok_or_else(|| invalid(0.into()))?;

    let (mut arguments, mut depth, mut start) = (Vec::new(), 0, opening.end());
    // The stars before this argument and before the last, and whether this one has anything else yet.
    let (mut stars, mut last_stars, mut has_begun) = (0, 0, false);
    loop {
        let token = tokens.next().ok_or_else(|| invalid(end))?;
        match token.kind() {
            TokenKind::Rpar if arguments.is_empty() && stars == 0 && !has_begun => break,
            kind @ (TokenKind::Comma | TokenKind::Rpar) if depth == 0 => {
                let range = TextRange::new(start, token.start());
                let parsed = ruff_python_parser::parse_parenthesized_expression_range(text, range);
                let is_in_order = stars > last_stars || last_stars == 0;
                arguments.push(
                    *parsed.ok().filter(|_| is_in_order).ok_or_else(|| invalid(start))?.into_syntax().body,
                );
                (start, last_stars, stars, has_begun) = (token.end(), stars, 0, false);
                if kind == TokenKind::Rpar {
                    break;
                }
                continue;
            }
            kind @ (TokenKind::Star | TokenKind::DoubleStar) if stars == 0 && !has_begun => {
                (stars, start) = (if kind == TokenKind::Star { 1 } else { 2 }, token.end());
                continue;
            }
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => depth += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => depth -= 1,
            _ => {}
        }
        has_begun = true;
    }
    tokens.next().filter(|token| token.kind() == TokenKind::Rarrow).ok_or_else(|| invalid(start))?;
    let start = tokens.next().ok_or_else(|| invalid(end))?.start();
    let parsed = ruff_python_parser::parse_expression_range(text, TextRange::new(start, end));
    Ok(FunctionType { arguments, result: *parsed.map_err(|_| invalid(start))?.into_syntax().body })
}
