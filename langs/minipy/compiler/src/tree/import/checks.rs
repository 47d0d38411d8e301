//! What the grammar asks of patterns and of names, which a program's tree may not obey.

use ruff_python_ast::{Expr, Identifier, Number, Operator, Pattern, UnaryOp};

use super::{Imported, invalid};

pub(super) fn variable_name(name: &str) -> Imported<()> {
    match name {
        "None" | "True" | "False" => invalid(format!("identifier field can't represent '{name}' constant")),
        _ => Ok(()),
    }
}

fn capture(name: Option<&Identifier>) -> Imported<()> {
    match name.map(Identifier::as_str) {
        Some("_") => invalid("can't capture name '_' in patterns"),
        name => name.map_or(Ok(()), variable_name),
    }
}

/// The literal, with one minus sign or none.
fn signed(expression: &Expr) -> Option<&Number> {
    let magnitude = match expression {
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => &unary.operand,
        _ => expression,
    };
    Some(&magnitude.as_number_literal_expr()?.value)
}

fn compared_value(value: &Expr) -> Imported<()> {
    let is_real = |part| signed(part).is_some_and(|number| !number.is_complex());
    let is_imaginary = |part: &Expr| part.as_number_literal_expr().is_some_and(|it| it.value.is_complex());
    match value {
        Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::Attribute(_) => Ok(()),
        // These are a SyntaxError, later.
        Expr::FString(_) | Expr::TString(_) => Ok(()),
        Expr::BinOp(sum)
            if matches!(sum.op, Operator::Add | Operator::Sub)
                && is_real(&sum.left)
                && is_imaginary(&sum.right) =>
        {
            Ok(())
        }
        _ if signed(value).is_some() => Ok(()),
        _ if value.is_literal_expr() => invalid("unexpected constant inside of a literal pattern"),
        _ => invalid("patterns may only match literals and attribute lookups"),
    }
}

/// Checks the pattern itself, and not those inside it.
pub(super) fn pattern(pattern: &Pattern) -> Imported<()> {
    match pattern {
        Pattern::MatchValue(it) => compared_value(&it.value),
        Pattern::MatchMapping(it) => {
            let mut keys =
                it.keys.iter().filter(|key| !key.is_none_literal_expr() && !key.is_boolean_literal_expr());
            capture(it.rest.as_ref()).and_then(|()| keys.try_for_each(compared_value))
        }
        Pattern::MatchClass(it) => {
            let path = std::iter::successors(Some(&it.cls), |part| Some(&part.as_attribute_expr()?.value));
            if !path.last().is_some_and(|first| first.is_name_expr()) {
                return invalid("MatchClass cls field can only contain Name or Attribute nodes.");
            }
            it.arguments.keywords.iter().try_for_each(|keyword| variable_name(&keyword.attr))
        }
        Pattern::MatchAs(it) if it.pattern.is_some() && it.name.is_none() => {
            invalid("MatchAs must specify a target name if a pattern is given")
        }
        Pattern::MatchAs(it) => capture(it.name.as_ref()),
        Pattern::MatchStar(it) => capture(it.name.as_ref()),
        Pattern::MatchOr(it) if it.patterns.len() < 2 => invalid("MatchOr requires at least 2 patterns"),
        Pattern::MatchOr(_) | Pattern::MatchSequence(_) | Pattern::MatchSingleton(_) => Ok(()),
    }
}
