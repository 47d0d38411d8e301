//! From the parser's tree to Python's.

use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, Mod, Pattern, Stmt, TypeParam};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{Node, Symbolic, Tree};
use crate::function_type::FunctionType;
use crate::source::Source;
use crate::{Constant, Mode, fold};

const NONE: Tree = Tree::Constant(Constant::None);
const NOTHING: Tree = Tree::List(Vec::new());

/// A node, whose fields are anything that can be exported. `@` gives it a position.
macro_rules! node {
    ($source:ident, $class:expr $(, @ $range:expr)? $(, $field:ident: $value:expr)* $(,)?) => {
        Tree::Node(Box::new(Node {
            class: $class.into(),
            position: None$(.or(Some($source.position($range))))?,
            fields: vec![$((stringify!($field).trim_start_matches("r#").into(), $value.export($source))),*],
        }))
    };
}

pub(crate) fn export(source: &Source, tree: &Mod, mode: Mode) -> Tree {
    match tree {
        Mod::Module(module) if mode == Mode::Single => node!(source, "Interactive", body: module.body),
        Mod::Module(module) => {
            let ignores = source.type_comments.ignores.iter();
            let ignores = ignores.map(
                |(at, tag)| node!(source, "TypeIgnore", lineno: number(source.line_of(*at)), tag: text(tag)),
            );
            node!(source, "Module", body: module.body, type_ignores: Tree::List(ignores.collect()))
        }
        Mod::Expression(expression) => node!(source, "Expression", body: expression.body),
    }
}

pub(crate) fn export_function_type(source: &Source, signature: &FunctionType) -> Tree {
    node!(source, "FunctionType", argtypes: signature.arguments, returns: signature.result)
}

trait Export {
    fn export(&self, source: &Source) -> Tree;
}

impl Tree {
    fn export(self, _: &Source) -> Tree {
        self
    }
}

impl<T: Export> Export for [T] {
    fn export(&self, source: &Source) -> Tree {
        list(source, self)
    }
}

fn list<'a, T: Export + 'a>(source: &Source, items: impl IntoIterator<Item = &'a T>) -> Tree {
    Tree::List(items.into_iter().map(|item| item.export(source)).collect())
}

impl<T: Export> Export for Option<T> {
    fn export(&self, source: &Source) -> Tree {
        self.as_ref().map_or(NONE, |item| item.export(source))
    }
}

impl<T: Export> Export for Box<T> {
    fn export(&self, source: &Source) -> Tree {
        T::export(self, source)
    }
}

fn symbol<T: Symbolic + PartialEq>(value: T) -> Tree {
    let (_, class) = T::CLASSES.iter().find(|row| row.0 == value).expect("the tree has no errors");
    Tree::Node(Box::new(Node { class: (*class).into(), position: None, fields: Vec::new() }))
}

fn number(value: impl Into<i64>) -> Tree {
    Tree::Constant(Constant::Int(value.into()))
}

fn text(value: &str) -> Tree {
    Tree::Constant(Constant::Str(value.into()))
}

/// The type comment after code that ends between the two offsets.
fn type_comment(source: &Source, first: TextSize, last: TextSize) -> Tree {
    source.type_comments.between(first, last).map_or(NONE, text)
}

/// The one after the colon of a compound statement, whose head has been read as far as `first`.
fn head_comment(source: &Source, first: TextSize, body: &[Stmt]) -> Tree {
    type_comment(source, first + TextSize::of(':'), body.first().map_or(first, Ranged::start))
}

fn parameter(source: &Source, it: &ast::Parameter, end: TextSize) -> Tree {
    node!(
        source, "arg", @ TextRange::new(it.name.start(), it.end()), arg: it.name, annotation: it.annotation,
        type_comment: type_comment(source, end, end),
    )
}

macro_rules! exports {
    ($source:ident; $($type:ty => |$it:ident| $tree:expr,)*) => {$(
        impl Export for $type {
            fn export(&self, $source: &Source) -> Tree {
                let $it = self;
                $tree
            }
        }
    )*};
}

impl Export for ast::Identifier {
    fn export(&self, _: &Source) -> Tree {
        text(self)
    }
}

exports! { s;
    ast::Decorator => |it| it.expression.export(s),
    ast::Alias => |it| node!(s, "alias", @ it.range, name: it.name, asname: it.asname),
    ast::Keyword => |it| node!(s, "keyword", @ it.range, arg: it.arg, value: it.value),
    ast::WithItem => |it| node!(s, "withitem", context_expr: it.context_expr, optional_vars: it.optional_vars),
    ast::MatchCase => |it| node!(s, "match_case", pattern: it.pattern, guard: it.guard, body: it.body),
    ast::Comprehension => |it| {
        node!(s, "comprehension", target: it.target, iter: it.iter, ifs: it.ifs, is_async: number(it.is_async))
    },
    ast::ExceptHandler => |handler| {
        let ast::ExceptHandler::ExceptHandler(it) = handler;
        node!(s, "ExceptHandler", @ it.range, r#type: it.type_, name: it.name, body: it.body)
    },
    ast::Parameter => |it| parameter(s, it, it.end()),
    ast::ParameterWithDefault => |it| parameter(s, &it.parameter, it.end()),
    ast::Parameters => |it| node!(
        s, "arguments", posonlyargs: it.posonlyargs, args: it.args, vararg: it.vararg, kwonlyargs: it.kwonlyargs,
        kw_defaults: list(s, it.kwonlyargs.iter().map(|each| &each.default)), kwarg: it.kwarg,
        defaults: list(s, it.posonlyargs.iter().chain(&it.args).filter_map(|each| each.default())),
    ),
    TypeParam => |parameter| match parameter {
        TypeParam::TypeVar(it) => {
            node!(s, "TypeVar", @ it.range, name: it.name, bound: it.bound, default_value: it.default)
        }
        TypeParam::TypeVarTuple(it) => node!(s, "TypeVarTuple", @ it.range, name: it.name, default_value: it.default),
        TypeParam::ParamSpec(it) => node!(s, "ParamSpec", @ it.range, name: it.name, default_value: it.default),
    },
    Pattern => |pattern| match pattern {
        Pattern::MatchValue(it) => node!(s, "MatchValue", @ it.range, value: it.value),
        Pattern::MatchSingleton(it) => node!(s, "MatchSingleton", @ it.range, value: match it.value {
            ast::Singleton::None => NONE,
            value => Tree::Constant(Constant::Bool(value == ast::Singleton::True)),
        }),
        Pattern::MatchSequence(it) => node!(s, "MatchSequence", @ it.range, patterns: it.patterns),
        Pattern::MatchMapping(it) => {
            node!(s, "MatchMapping", @ it.range, keys: it.keys, patterns: it.patterns, rest: it.rest)
        }
        Pattern::MatchClass(it) => node!(
            s, "MatchClass", @ it.range, cls: it.cls, patterns: it.arguments.patterns,
            kwd_attrs: list(s, it.arguments.keywords.iter().map(|keyword| &keyword.attr)),
            kwd_patterns: list(s, it.arguments.keywords.iter().map(|keyword| &keyword.pattern)),
        ),
        Pattern::MatchStar(it) => node!(s, "MatchStar", @ it.range, name: it.name),
        Pattern::MatchAs(it) => node!(s, "MatchAs", @ it.range, pattern: it.pattern, name: it.name),
        Pattern::MatchOr(it) => node!(s, "MatchOr", @ it.range, patterns: it.patterns),
    },
}

fn type_parameters(source: &Source, parameters: Option<&ast::TypeParams>) -> Tree {
    parameters.map_or(NOTHING, |all| all.type_params.export(source))
}

/// The range of a definition without its decorators: from the `keywords` that stand before its name.
fn undecorated(source: &Source, name: &ast::Identifier, keywords: &[&str], end: TextSize) -> TextRange {
    let before = keywords.iter().rev().fold(&source.text[..name.start().to_usize()], |before, keyword| {
        &before[..before.rfind(keyword).expect("a definition starts with its keywords")]
    });
    TextRange::new(TextSize::of(before), end)
}

impl Export for Stmt {
    #[rustfmt::skip]
    fn export(&self, s: &Source) -> Tree {
        let range = self.range();
        match self {
            Stmt::FunctionDef(it) => node!(
                s, if it.is_async { "AsyncFunctionDef" } else { "FunctionDef" },
                @ undecorated(s, &it.name, &["async", "def"][usize::from(!it.is_async)..], range.end()),
                name: it.name, args: it.parameters, body: it.body, decorator_list: it.decorator_list,
                returns: it.returns, type_comment: head_comment(s, it.parameters.end(), &it.body),
                type_params: type_parameters(s, it.type_params.as_deref()),
            ),
            Stmt::ClassDef(it) => node!(
                s, "ClassDef", @ undecorated(s, &it.name, &["class"], range.end()), name: it.name,
                bases: it.bases(), keywords: it.keywords(), body: it.body, decorator_list: it.decorator_list,
                type_params: type_parameters(s, it.type_params.as_deref()),
            ),
            Stmt::Return(it) => node!(s, "Return", @ range, value: it.value),
            Stmt::Delete(it) => node!(s, "Delete", @ range, targets: it.targets),
            Stmt::TypeAlias(it) => node!(
                s, "TypeAlias", @ range, name: it.name, type_params: type_parameters(s, it.type_params.as_deref()),
                value: it.value,
            ),
            Stmt::Assign(it) => node!(
                s, "Assign", @ range, targets: it.targets, value: it.value,
                type_comment: type_comment(s, it.value.end(), range.end()),
            ),
            Stmt::AugAssign(it) => node!(s, "AugAssign", @ range, target: it.target, op: symbol(it.op), value: it.value),
            Stmt::AnnAssign(it) => node!(
                s, "AnnAssign", @ range, target: it.target, annotation: it.annotation, value: it.value,
                simple: number(it.simple),
            ),
            Stmt::For(it) => node!(
                s, if it.is_async { "AsyncFor" } else { "For" }, @ range, target: it.target, iter: it.iter,
                body: it.body, orelse: it.orelse, type_comment: head_comment(s, it.iter.end(), &it.body),
            ),
            Stmt::While(it) => node!(s, "While", @ range, test: it.test, body: it.body, orelse: it.orelse),
            Stmt::If(it) => {
                let orelse = it.elif_else_clauses.iter().rev().fold(NOTHING, |orelse, clause| match &clause.test {
                    Some(test) => Tree::List(vec![
                        node!(s, "If", @ clause.range.cover_offset(range.end()), test: test, body: clause.body, orelse: orelse),
                    ]),
                    None => clause.body.export(s),
                });
                node!(s, "If", @ range, test: it.test, body: it.body, orelse: orelse)
            }
            Stmt::With(it) => node!(
                s, if it.is_async { "AsyncWith" } else { "With" }, @ range, items: it.items, body: it.body,
                type_comment: head_comment(s, it.items.last().map_or(range.start(), Ranged::end), &it.body),
            ),
            Stmt::Match(it) => node!(s, "Match", @ range, subject: it.subject, cases: it.cases),
            Stmt::Raise(it) => node!(s, "Raise", @ range, exc: it.exc, cause: it.cause),
            Stmt::Try(it) => node!(
                s, if it.is_star { "TryStar" } else { "Try" }, @ range, body: it.body, handlers: it.handlers,
                orelse: it.orelse, finalbody: it.finalbody,
            ),
            Stmt::Assert(it) => node!(s, "Assert", @ range, test: it.test, msg: it.msg),
            Stmt::Import(it) => node!(s, "Import", @ range, names: it.names),
            Stmt::ImportFrom(it) => {
                node!(s, "ImportFrom", @ range, module: it.module, names: it.names, level: number(it.level))
            }
            Stmt::Global(it) => node!(s, "Global", @ range, names: it.names),
            Stmt::Nonlocal(it) => node!(s, "Nonlocal", @ range, names: it.names),
            Stmt::Expr(it) => node!(s, "Expr", @ range, value: it.value),
            Stmt::Pass(_) => node!(s, "Pass", @ range),
            Stmt::Break(_) => node!(s, "Break", @ range),
            Stmt::Continue(_) => node!(s, "Continue", @ range),
            Stmt::IpyEscapeCommand(_) => unreachable!("the parser is not in IPython's mode"),
        }
    }
}

impl Export for Expr {
    #[rustfmt::skip]
    fn export(&self, s: &Source) -> Tree {
        let range = self.range();
        match self {
            Expr::BoolOp(it) => node!(s, "BoolOp", @ range, op: symbol(it.op), values: it.values),
            Expr::Named(it) => node!(s, "NamedExpr", @ range, target: it.target, value: it.value),
            Expr::BinOp(it) => node!(s, "BinOp", @ range, left: it.left, op: symbol(it.op), right: it.right),
            Expr::UnaryOp(it) => node!(s, "UnaryOp", @ range, op: symbol(it.op), operand: it.operand),
            Expr::Lambda(it) => node!(
                s, "Lambda", @ range, args: it.parameters.as_deref().unwrap_or(&ast::Parameters::default()), body: it.body,
            ),
            Expr::If(it) => node!(s, "IfExp", @ range, test: it.test, body: it.body, orelse: it.orelse),
            Expr::Dict(it) => node!(
                s, "Dict", @ range, keys: list(s, it.iter().map(|item| &item.key)), values: list(s, it.iter_values()),
            ),
            Expr::Set(it) => node!(s, "Set", @ range, elts: it.elts),
            Expr::ListComp(it) => node!(s, "ListComp", @ range, elt: it.elt, generators: it.generators),
            Expr::SetComp(it) => node!(s, "SetComp", @ range, elt: it.elt, generators: it.generators),
            Expr::DictComp(it) => node!(s, "DictComp", @ range, key: it.key, value: it.value, generators: it.generators),
            Expr::Generator(it) => node!(s, "GeneratorExp", @ range, elt: it.elt, generators: it.generators),
            Expr::Await(it) => node!(s, "Await", @ range, value: it.value),
            Expr::Yield(it) => node!(s, "Yield", @ range, value: it.value),
            Expr::YieldFrom(it) => node!(s, "YieldFrom", @ range, value: it.value),
            Expr::Compare(it) => node!(
                s, "Compare", @ range, left: it.left, ops: Tree::List(it.ops.iter().map(|&op| symbol(op)).collect()),
                comparators: it.comparators,
            ),
            Expr::Call(it) => {
                let mut args = it.arguments.args.export(s);
                // A generator expression that is the only argument takes the call's brackets for its own.
                if let ([Expr::Generator(only)], Tree::List(args)) = (&*it.arguments.args, &mut args)
                    && let (false, Tree::Node(node)) = (only.parenthesized, &mut args[0])
                {
                    node.position = Some(s.position(it.arguments.range));
                }
                node!(s, "Call", @ range, func: it.func, args: args, keywords: it.arguments.keywords)
            }
            Expr::FString(it) => {
                let mut joined = Joined::new(s, false);
                for part in &it.value {
                    match part {
                        ast::FStringPart::Literal(literal) => joined.add_text(&literal.value, literal.range),
                        ast::FStringPart::FString(string) => joined.add(&string.elements),
                    }
                }
                node!(s, "JoinedStr", @ range, values: joined.finish())
            }
            Expr::TString(it) => {
                let mut joined = Joined::new(s, true);
                it.value.iter().for_each(|part| joined.add(&part.elements));
                node!(s, "TemplateStr", @ range, values: joined.finish())
            }
            Expr::StringLiteral(it) => node!(
                s, "Constant", @ range, value: Tree::Constant(s.string_constant(it)),
                kind: if it.value.is_unicode() { text("u") } else { NONE },
            ),
            Expr::BytesLiteral(_) | Expr::NumberLiteral(_) | Expr::BooleanLiteral(_) | Expr::NoneLiteral(_)
            | Expr::EllipsisLiteral(_) => node!(
                s, "Constant", @ range, value: Tree::Constant(fold::constant(self).expect("it is a literal")), kind: NONE,
            ),
            Expr::Attribute(it) => node!(s, "Attribute", @ range, value: it.value, attr: it.attr, ctx: symbol(it.ctx)),
            Expr::Subscript(it) => node!(s, "Subscript", @ range, value: it.value, slice: it.slice, ctx: symbol(it.ctx)),
            Expr::Starred(it) => node!(s, "Starred", @ range, value: it.value, ctx: symbol(it.ctx)),
            Expr::Name(it) => node!(s, "Name", @ range, id: text(&it.id), ctx: symbol(it.ctx)),
            Expr::List(it) => node!(s, "List", @ range, elts: it.elts, ctx: symbol(it.ctx)),
            Expr::Tuple(it) => node!(s, "Tuple", @ range, elts: it.elts, ctx: symbol(it.ctx)),
            Expr::Slice(it) => node!(s, "Slice", @ range, lower: it.lower, upper: it.upper, step: it.step),
            Expr::IpyEscapeCommand(_) => unreachable!("the parser is not in IPython's mode"),
        }
    }
}

/// The values of an f-string or a t-string, in which neighbouring texts are one constant.
struct Joined<'a> {
    source: &'a Source,
    is_template: bool,
    values: Vec<Tree>,
    pending: Option<(Vec<u8>, TextRange)>,
}

impl<'a> Joined<'a> {
    fn new(source: &'a Source, is_template: bool) -> Self {
        Joined { source, is_template, values: Vec::new(), pending: None }
    }

    fn add_text(&mut self, value: &str, range: TextRange) {
        let (text, covered) = self.pending.get_or_insert((Vec::new(), range));
        text.extend(self.source.exact_text(value, range));
        *covered = covered.cover(range);
    }

    fn flush(&mut self) {
        let s = self.source;
        if let Some((text, range)) = self.pending.take().filter(|(text, _)| !text.is_empty()) {
            self.values
                .push(node!(s, "Constant", @ range, value: Tree::Constant(Constant::text(text)), kind: NONE));
        }
    }

    fn add(&mut self, elements: &ast::InterpolatedStringElements) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(literal) => self.add_text(&literal.value, literal.range),
                InterpolatedStringElement::Interpolation(field) => self.add_field(field),
            }
        }
    }

    #[rustfmt::skip]
    fn add_field(&mut self, field: &ast::InterpolatedElement) {
        let s = self.source;
        if let Some(debug) = &field.debug_text {
            self.add_text(debug.as_str(), TextRange::at(field.start() + TextSize::of('{'), TextSize::of(debug.as_str())));
        }
        self.flush();
        let shows_repr = field.debug_text.is_some() && field.format_spec.is_none();
        let conversion = number(field.conversion.to_byte().or(shows_repr.then_some(b'r')).map_or(-1, i64::from));
        let spec = field.format_spec.as_ref().map_or(NONE, |spec| {
            let mut joined = Joined::new(s, false);
            joined.add(&spec.elements);
            node!(s, "JoinedStr", @ spec.range.sub_start(TextSize::of(':')), values: joined.finish())
        });
        self.values.push(if self.is_template {
            node!(
                s, "Interpolation", @ field.range, value: field.expression, str: text(s.text_of(field.expression.range())),
                conversion: conversion, format_spec: spec,
            )
        } else {
            node!(s, "FormattedValue", @ field.range, value: field.expression, conversion: conversion, format_spec: spec)
        });
    }

    fn finish(mut self) -> Tree {
        self.flush();
        Tree::List(self.values)
    }
}
