//! The text of an annotation under `from __future__ import annotations`, spelled as CPython spells it.

use ruff_python_ast::{self as ast, Expr, OperatorPrecedence as Precedence};
use ruff_text_size::Ranged;

use crate::source::Source;

/// Gives `None` if the annotation has a part that is shown only as it was written, and there is no text.
pub(crate) fn annotation(source: &Source, expression: &Expr) -> Option<String> {
    Unparser(source).above(expression, Precedence::Assign)
}

#[derive(Clone, Copy)]
struct Unparser<'a>(&'a Source);

fn quote(text: &str) -> String {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escaped = text.chars().map(|character| match character {
        '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if character == mark => format!("\\{mark}"),
        _ if character.is_control() => format!("\\x{:02x}", u32::from(character)),
        _ => character.to_string(),
    });
    format!("{mark}{}{mark}", escaped.collect::<String>())
}

fn join(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> Option<String> {
    Some(parts.into_iter().collect::<Option<Vec<_>>>()?.join(separator))
}

impl Unparser<'_> {
    /// In brackets unless it binds more tightly than `level`.
    fn above(self, expression: &Expr, level: Precedence) -> Option<String> {
        self.bracketed(expression, Precedence::from(expression) <= level)
    }

    /// In brackets if it binds less tightly than `level`.
    fn at_least(self, expression: &Expr, level: Precedence) -> Option<String> {
        self.bracketed(expression, Precedence::from(expression) < level)
    }

    fn bracketed(self, expression: &Expr, is_loose: bool) -> Option<String> {
        let text = self.bare(expression)?;
        Some(if is_loose && !expression.is_starred_expr() { format!("({text})") } else { text })
    }

    fn item(self, expression: &Expr) -> Option<String> {
        self.above(expression, Precedence::Assign)
            .filter(|_| !expression.is_slice_expr())
            .or_else(|| self.bare(expression))
    }

    fn items(self, items: &[Expr]) -> Option<String> {
        join(items.iter().map(|item| self.item(item)), ", ")
    }

    fn tuple(self, items: &[Expr]) -> Option<String> {
        Some(self.items(items)? + if items.len() == 1 { "," } else { "" })
    }

    fn keyed(self, key: Option<String>, value: &Expr) -> Option<String> {
        Some(key.unwrap_or_else(|| "**".into()) + &self.item(value)?)
    }

    fn bare(self, expression: &Expr) -> Option<String> {
        let own = Precedence::from(expression);
        let primary = |value| self.at_least(value, Precedence::CallAttribute);
        Some(match expression {
            Expr::Name(name) => name.id.to_string(),
            Expr::NoneLiteral(_) => "None".into(),
            Expr::EllipsisLiteral(_) => "...".into(),
            Expr::BooleanLiteral(literal) => if literal.value { "True" } else { "False" }.into(),
            Expr::NumberLiteral(number) => match &number.value {
                ast::Number::Int(value) => value.to_string(),
                ast::Number::Float(value) if value.is_finite() => format!("{value:?}"),
                ast::Number::Float(_) => "1e309".into(),
                ast::Number::Complex { imag, .. } => format!("{imag}j"),
            },
            Expr::StringLiteral(literal) => quote(literal.value.to_str()),
            Expr::BytesLiteral(literal) => {
                format!("b'{}'", literal.value.bytes().collect::<Vec<_>>().escape_ascii())
            }
            Expr::Attribute(it) => {
                format!(
                    "{}{}.{}",
                    primary(&it.value)?,
                    if it.value.is_number_literal_expr() { " " } else { "" },
                    it.attr
                )
            }
            Expr::Subscript(it) => match &*it.slice {
                Expr::Tuple(tuple) if !tuple.is_empty() => {
                    format!("{}[{}]", primary(&it.value)?, self.tuple(&tuple.elts)?)
                }
                index => format!("{}[{}]", primary(&it.value)?, self.item(index)?),
            },
            Expr::Slice(it) => {
                let bounds = [&it.lower, &it.upper].into_iter().chain(it.step.is_some().then_some(&it.step));
                join(bounds.map(|bound| bound.as_ref().map_or(Some(String::new()), |it| self.item(it))), ":")?
            }
            Expr::Starred(it) => format!("*{}", self.at_least(&it.value, Precedence::BitOr)?),
            Expr::Tuple(it) => format!("({})", self.tuple(&it.elts)?),
            Expr::List(it) => format!("[{}]", self.items(&it.elts)?),
            Expr::Set(it) => format!("{{{}}}", self.items(&it.elts)?),
            Expr::Dict(it) => {
                let entry = |entry: &ast::DictItem| match &entry.key {
                    Some(key) => self.keyed(Some(self.item(key)? + ": "), &entry.value),
                    None => self.keyed(None, &entry.value),
                };
                format!("{{{}}}", join(it.iter().map(entry), ", ")?)
            }
            Expr::Call(it) => {
                let keywords = it.arguments.keywords.iter().map(|keyword| {
                    self.keyed(keyword.arg.as_ref().map(|name| format!("{name}=")), &keyword.value)
                });
                let arguments = it.arguments.args.iter().map(|argument| self.item(argument)).chain(keywords);
                format!("{}({})", primary(&it.func)?, join(arguments, ", ")?)
            }
            Expr::BinOp(it) if it.op == ast::Operator::Pow => {
                format!("{} ** {}", self.above(&it.left, own)?, self.at_least(&it.right, own)?)
            }
            Expr::BinOp(it) => {
                format!("{} {} {}", self.at_least(&it.left, own)?, it.op, self.above(&it.right, own)?)
            }
            Expr::UnaryOp(it) => {
                format!(
                    "{}{}{}",
                    it.op,
                    if it.op.is_not() { " " } else { "" },
                    self.at_least(&it.operand, own)?
                )
            }
            Expr::BoolOp(it) => {
                join(it.values.iter().map(|value| self.above(value, own)), &format!(" {} ", it.op))?
            }
            Expr::Compare(it) => {
                let rest = it.ops.iter().zip(&it.comparators);
                let rest = rest.map(|(op, right)| Some(format!(" {op} {}", self.above(right, own)?)));
                self.above(&it.left, own)? + &join(rest, "")?
            }
            Expr::If(it) => {
                let (body, test) = (self.above(&it.body, own)?, self.above(&it.test, own)?);
                format!("{body} if {test} else {}", self.item(&it.orelse)?)
            }
            Expr::Lambda(it)
                if it.parameters.iter().flat_map(|all| &**all).all(|each| each.default().is_none())
                    && self.0.is_invented() =>
            {
                let all = it.parameters.as_deref()?;
                let names = join(all.args.iter().map(|each| Some(format!(" {}", each.name()))), ",")?;
                Some(format!("lambda{names}: {}", self.item(&it.body)?))
                    .filter(|_| all.len() == all.args.len())?
            }
            _ if self.0.is_invented() => return None,
            _ => match self.0.text_of(expression.range()) {
                text if text.contains('\n') => format!("({text})"),
                text => text.into(),
            },
        })
    }
}
