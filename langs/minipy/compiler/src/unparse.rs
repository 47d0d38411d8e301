//! The text of an annotation under `from __future__ import annotations`, spelled as CPython spells it.

use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, OperatorPrecedence as Precedence};
use ruff_text_size::Ranged;

use crate::source::Source;

pub(crate) fn annotation(source: &Source, expression: &Expr) -> String {
    Unparser(source).item(expression)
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

fn join(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}

fn double_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

impl Unparser<'_> {
    /// In brackets unless it binds more tightly than `level`.
    fn above(self, expression: &Expr, level: Precedence) -> String {
        self.bracketed(expression, Precedence::from(expression) <= level)
    }

    /// In brackets if it binds less tightly than `level`.
    fn at_least(self, expression: &Expr, level: Precedence) -> String {
        self.bracketed(expression, Precedence::from(expression) < level)
    }

    fn bracketed(self, expression: &Expr, is_loose: bool) -> String {
        let text = self.bare(expression);
        match expression {
            Expr::Starred(_) | Expr::Slice(_) => text,
            Expr::Generator(_) | Expr::Yield(_) | Expr::YieldFrom(_) => format!("({text})"),
            _ if is_loose => format!("({text})"),
            _ => text,
        }
    }

    fn item(self, expression: &Expr) -> String {
        self.above(expression, Precedence::Assign)
    }

    /// An expression that may not end in a colon or an `if` of its own.
    fn closed(self, expression: &Expr) -> String {
        self.above(expression, Precedence::IfElse)
    }

    fn items(self, items: &[Expr]) -> String {
        join(items.iter().map(|item| self.item(item)), ", ")
    }

    fn tuple(self, items: &[Expr]) -> String {
        self.items(items) + if items.len() == 1 { "," } else { "" }
    }

    fn keyed(self, key: Option<String>, value: &Expr) -> String {
        key.unwrap_or_else(|| "**".into()) + &self.item(value)
    }

    fn comprehension(self, result: &Expr, loops: &[ast::Comprehension]) -> String {
        let mut text = self.item(result);
        for clause in loops {
            let target = match &clause.target {
                Expr::Tuple(tuple) if !tuple.is_empty() => self.tuple(&tuple.elts),
                target => self.item(target),
            };
            let keyword = if clause.is_async { "async for" } else { "for" };
            text += &format!(" {keyword} {target} in {}", self.closed(&clause.iter));
            clause.ifs.iter().for_each(|test| text += &format!(" if {}", self.closed(test)));
        }
        text
    }

    fn parameters(self, all: &ast::Parameters) -> String {
        let named = |it: &ast::ParameterWithDefault| match it.default() {
            Some(default) => format!("{}={}", it.name(), self.item(default)),
            None => it.name().to_string(),
        };
        let mut parts: Vec<String> = all.posonlyargs.iter().map(named).collect();
        parts.extend((!parts.is_empty()).then(|| "/".into()));
        parts.extend(all.args.iter().map(named));
        let gap = if parts.is_empty() { "" } else { " " };
        let star = all.vararg.as_ref().map(|it| format!("*{}", it.name));
        parts.extend(star.or_else(|| (!all.kwonlyargs.is_empty()).then(|| "*".into())));
        parts.extend(all.kwonlyargs.iter().map(named));
        parts.extend(all.kwarg.as_ref().map(|it| format!("**{}", it.name)));
        format!("{gap}{}", parts.join(", "))
    }

    fn elements(self, elements: &ast::InterpolatedStringElements) -> String {
        let element = |element: &InterpolatedStringElement| match element {
            InterpolatedStringElement::Literal(literal) => double_braces(&literal.value),
            InterpolatedStringElement::Interpolation(field) => {
                let (value, label) = (self.closed(&field.expression), field.debug_text.as_ref());
                let gap = if value.starts_with('{') { " " } else { "" };
                let implied = (label.is_some() && field.format_spec.is_none()).then_some('r');
                let conversion = join(field.conversion.to_char().or(implied).map(|it| format!("!{it}")), "");
                let spec =
                    join(field.format_spec.iter().map(|it| format!(":{}", self.elements(&it.elements))), "");
                let label = join(label.map(|it| double_braces(it.as_str())), "");
                format!("{label}{{{gap}{value}{conversion}{spec}}}")
            }
        };
        elements.iter().map(element).collect()
    }

    fn call(self, call: &ast::ExprCall) -> String {
        let ast::Arguments { args, keywords, .. } = &call.arguments;
        let arguments = match &**args {
            [only @ Expr::Generator(_)] if keywords.is_empty() => self.bare(only),
            _ => {
                let keyword =
                    |it: &ast::Keyword| self.keyed(it.arg.as_ref().map(|name| format!("{name}=")), &it.value);
                join(
                    args.iter().map(|argument| self.item(argument)).chain(keywords.iter().map(keyword)),
                    ", ",
                )
            }
        };
        format!("{}({arguments})", self.at_least(&call.func, Precedence::CallAttribute))
    }

    fn bare(self, expression: &Expr) -> String {
        let own = Precedence::from(expression);
        let primary = |value| self.at_least(value, Precedence::CallAttribute);
        match expression {
            Expr::Name(name) => name.id.to_string(),
            Expr::NoneLiteral(_) => "None".into(),
            Expr::EllipsisLiteral(_) => "...".into(),
            Expr::BooleanLiteral(literal) => if literal.value { "True" } else { "False" }.into(),
            Expr::NumberLiteral(number) => match &number.value {
                ast::Number::Int(value) => value.to_string(),
                ast::Number::Float(value) if value.is_finite() => format!("{value:?}"),
                ast::Number::Float(_) => "1e309".into(),
                ast::Number::Complex { imag, .. } => format!("{imag}j").replace("inf", "1e309"),
            },
            Expr::StringLiteral(literal) => {
                let prefix = if literal.value.is_unicode() { "u" } else { "" };
                format!("{prefix}{}", quote(literal.value.to_str()))
            }
            Expr::BytesLiteral(literal) => {
                format!("b'{}'", literal.value.bytes().collect::<Vec<_>>().escape_ascii())
            }
            Expr::FString(it) => {
                let parts = it.value.iter().map(|part| match part {
                    ast::FStringPart::Literal(literal) => double_braces(&literal.value),
                    ast::FStringPart::FString(string) => self.elements(&string.elements),
                });
                format!("f{}", quote(&join(parts, "")))
            }
            Expr::TString(it) => {
                format!("t{}", quote(&join(it.value.iter().map(|part| self.elements(&part.elements)), "")))
            }
            Expr::Attribute(it) => {
                let gap = if it.value.is_number_literal_expr() { " " } else { "" };
                format!("{}{gap}.{}", primary(&it.value), it.attr)
            }
            Expr::Subscript(it) => match &*it.slice {
                Expr::Tuple(tuple) if !tuple.is_empty() => {
                    format!("{}[{}]", primary(&it.value), self.tuple(&tuple.elts))
                }
                index => format!("{}[{}]", primary(&it.value), self.item(index)),
            },
            Expr::Slice(it) => {
                let bounds = [&it.lower, &it.upper].into_iter().chain(it.step.is_some().then_some(&it.step));
                join(bounds.map(|bound| bound.as_ref().map(|it| self.item(it)).unwrap_or_default()), ":")
            }
            Expr::Starred(it) => format!("*{}", self.at_least(&it.value, Precedence::BitOr)),
            Expr::Tuple(it) => format!("({})", self.tuple(&it.elts)),
            Expr::List(it) => format!("[{}]", self.items(&it.elts)),
            Expr::Set(it) => format!("{{{}}}", self.items(&it.elts)),
            Expr::Dict(it) => {
                let key = |entry: &ast::DictItem| entry.key.as_ref().map(|key| self.item(key) + ": ");
                format!("{{{}}}", join(it.iter().map(|entry| self.keyed(key(entry), &entry.value)), ", "))
            }
            Expr::Generator(it) => self.comprehension(&it.elt, &it.generators),
            Expr::ListComp(it) => format!("[{}]", self.comprehension(&it.elt, &it.generators)),
            Expr::SetComp(it) => format!("{{{}}}", self.comprehension(&it.elt, &it.generators)),
            Expr::DictComp(it) => {
                let key = it.key.as_ref().map_or("**".into(), |key| self.item(key) + ": ");
                format!("{{{key}{}}}", self.comprehension(&it.value, &it.generators))
            }
            Expr::Call(it) => self.call(it),
            Expr::BinOp(it) if it.op == ast::Operator::Pow => {
                format!("{} ** {}", self.above(&it.left, own), self.at_least(&it.right, own))
            }
            Expr::BinOp(it) => {
                format!("{} {} {}", self.at_least(&it.left, own), it.op, self.above(&it.right, own))
            }
            Expr::UnaryOp(it) => {
                format!(
                    "{}{}{}",
                    it.op,
                    if it.op.is_not() { " " } else { "" },
                    self.at_least(&it.operand, own)
                )
            }
            Expr::BoolOp(it) => {
                join(it.values.iter().map(|value| self.above(value, own)), &format!(" {} ", it.op))
            }
            Expr::Compare(it) => {
                let rest = it.ops.iter().zip(&it.comparators);
                let rest = rest.map(|(op, right)| format!(" {op} {}", self.above(right, own)));
                self.above(&it.left, own) + &join(rest, "")
            }
            Expr::If(it) => {
                format!(
                    "{} if {} else {}",
                    self.closed(&it.body),
                    self.closed(&it.test),
                    self.item(&it.orelse)
                )
            }
            Expr::Lambda(it) => {
                let parameters = it.parameters.as_ref().map(|all| self.parameters(all)).unwrap_or_default();
                format!("lambda{parameters}: {}", self.item(&it.body))
            }
            Expr::Named(it) => format!("{} := {}", self.item(&it.target), primary(&it.value)),
            Expr::Await(it) => format!("await {}", primary(&it.value)),
            Expr::Yield(it) => {
                it.value.as_ref().map_or("yield".into(), |it| format!("yield {}", self.item(it)))
            }
            Expr::YieldFrom(it) => format!("yield from {}", self.item(&it.value)),
            Expr::IpyEscapeCommand(it) => match self.0.frozen_set_items(it.range()) {
                [] => "frozenset()".into(),
                items => format!("frozenset({{{}}})", self.items(items)),
            },
        }
    }
}
