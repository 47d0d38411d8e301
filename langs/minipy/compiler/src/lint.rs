//! The `SyntaxWarning`s: code that is allowed, but is likely to be a mistake.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::{self as ast, CmpOp, Expr};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{Constant, diagnose, fold};

pub(crate) fn tokens(source: &Source, tokens: &Tokens) {
    for token in tokens.iter() {
        match token.kind() {
            TokenKind::String | TokenKind::FStringMiddle | TokenKind::TStringMiddle => {
                if let Some(flags) = token.string_flags().filter(|flags| !flags.is_raw_string()) {
                    escapes(source, token.range(), flags.is_byte_string());
                }
            }
            TokenKind::Int | TokenKind::Float | TokenKind::Complex
                if source.text[token.end().to_usize()..].starts_with(char::is_alphabetic) =>
            {
                source.warn(token.range(), diagnose::invalid_number(&source.text[token.range()]));
            }
            _ => {}
        }
    }
}

/// Warns of the first escape in a literal that means nothing.
fn escapes(source: &Source, range: TextRange, is_bytes: bool) {
    let mut rest = &source.text[range];
    while let Some((_, after)) = rest.split_once('\\') {
        // The text of an f-string may end in a backslash, before a field.
        let Some(first) = after.chars().chain(source.text[range.end().to_usize()..].chars()).next() else {
            return;
        };
        let digits = after.get(..3).filter(|digits| digits.bytes().all(|digit| matches!(digit, b'0'..=b'7')));
        let problem = match (first, digits) {
            ('4'..='7', Some(digits)) => Some((digits.into(), "octal escape")),
            ('\n' | '\\' | '\'' | '"' | 'a' | 'b' | 'f' | 'n' | 'r' | 't' | 'v' | 'x' | '0'..='7', _) => None,
            ('N' | 'u' | 'U', _) if !is_bytes => None,
            _ => first.is_ascii().then(|| (first.to_string(), "escape")),
        };
        if let Some((text, kind)) = problem {
            let start = range.end() - TextSize::of(after) - TextSize::of('\\');
            let message = format!(
                "\"\\{text}\" is an invalid {kind} sequence. Such sequences will not work in the future. \
                 Did you mean \"\\\\{text}\"? A raw string is also an option."
            );
            return source.warn(TextRange::at(start, TextSize::new(2)), message);
        }
        rest = after.get(first.len_utf8()..).unwrap_or_default();
    }
}

/// The type that an expression has whatever its parts are.
fn evident_type(expression: &Expr) -> Option<&'static str> {
    Some(match expression {
        Expr::Tuple(_) => "tuple",
        Expr::List(_) | Expr::ListComp(_) => "list",
        Expr::Dict(_) | Expr::DictComp(_) => "dict",
        Expr::Set(_) | Expr::SetComp(_) => "set",
        Expr::Generator(_) => "generator",
        Expr::Lambda(_) => "function",
        Expr::StringLiteral(_) | Expr::FString(_) => "str",
        Expr::TString(_) => "string.templatelib.Template",
        Expr::BytesLiteral(_) => "bytes",
        Expr::NumberLiteral(literal) => match literal.value {
            ast::Number::Int(_) => "int",
            ast::Number::Float(_) => "float",
            ast::Number::Complex { .. } => "complex",
        },
        Expr::UnaryOp(unary) if unary.operand.is_number_literal_expr() && !unary.op.is_not() => {
            return evident_type(&unary.operand);
        }
        Expr::BooleanLiteral(_) => "bool",
        Expr::NoneLiteral(_) => "NoneType",
        Expr::EllipsisLiteral(_) => "ellipsis",
        _ => return None,
    })
}

pub(crate) fn expression(source: &Source, expression: &Expr) {
    let missed_comma = |culprit: &Expr, problem: String| {
        source.warn(culprit.range(), format!("{problem}; perhaps you missed a comma?"));
    };
    match expression {
        Expr::Call(call) if let Some(kind) = evident_type(&call.func).filter(|&kind| kind != "function") => {
            missed_comma(&call.func, format!("'{kind}' object is not callable"));
        }
        Expr::Subscript(it) if it.ctx.is_load() => match (evident_type(&it.value), evident_type(&it.slice)) {
            (Some(kind @ ("tuple" | "list" | "str" | "bytes")), Some(index))
                if !matches!(index, "int" | "bool") =>
            {
                missed_comma(&it.value, format!("{kind} indices must be integers or slices, not {index}"));
            }
            (None | Some("tuple" | "list" | "str" | "bytes" | "dict"), _) => {}
            (Some(kind), _) => missed_comma(&it.value, format!("'{kind}' object is not subscriptable")),
        },
        Expr::Compare(compare) => identity_tests(source, compare),
        _ => {}
    }
}

fn identity_tests(source: &Source, compare: &ast::ExprCompare) {
    let literal = |operand: &Expr| {
        let is_singleton = |value| matches!(value, Constant::None | Constant::Bool(_) | Constant::Ellipsis);
        evident_type(operand).filter(|_| fold::constant(operand).is_some_and(|value| !is_singleton(value)))
    };
    let lefts = std::iter::once(&*compare.left).chain(&compare.comparators);
    for ((op, left), right) in compare.ops.iter().zip(lefts).zip(&compare.comparators) {
        if matches!(op, CmpOp::Is | CmpOp::IsNot)
            && let Some(kind) = literal(left).or_else(|| literal(right))
        {
            let meant = if *op == CmpOp::Is { "==" } else { "!=" };
            return source
                .warn(compare.range, format!("\"{op}\" with '{kind}' literal. Did you mean \"{meant}\"?"));
        }
    }
}

pub(crate) fn assertion(source: &Source, assert: &ast::StmtAssert) {
    if assert.test.as_tuple_expr().is_some_and(|tuple| !tuple.is_empty()) {
        source.warn(assert.range, "assertion is always true, perhaps remove parentheses?");
    }
}

/// Warns of jumps out of a `finally` block, which drop the exception that is under way.
pub(crate) fn final_block(source: &Source, body: &[ast::Stmt]) {
    use ast::Stmt;
    use ast::statement_visitor::{StatementVisitor, walk_stmt};

    struct Finder<'a>(&'a Source, bool);

    impl StatementVisitor<'_> for Finder<'_> {
        fn visit_stmt(&mut self, statement: &Stmt) {
            let (source, is_in_loop) = (self.0, self.1);
            let warn = |keyword| source.warn(statement.range(), format!("'{keyword}' in a 'finally' block"));
            match statement {
                Stmt::Return(_) => warn("return"),
                Stmt::Break(_) if !is_in_loop => warn("break"),
                Stmt::Continue(_) if !is_in_loop => warn("continue"),
                Stmt::For(ast::StmtFor { body, orelse, .. })
                | Stmt::While(ast::StmtWhile { body, orelse, .. }) => {
                    Finder(source, true).visit_body(body);
                    self.visit_body(orelse);
                }
                Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
                _ => walk_stmt(self, statement),
            }
        }
    }

    Finder(source, false).visit_body(body);
}
