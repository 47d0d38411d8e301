//! Imports what is neither a statement nor an expression: parameters, clauses, patterns and literals.

use dashu_int::{IBig, Sign};
use ruff_python_ast as ast;
use ruff_python_ast::{Expr, ExprContext, Pattern, TypeParam};
use ruff_text_size::Ranged;

use super::{Imported, Importer, as_node, checks, invalid, present, unexpected};
use crate::Constant;
use crate::tree::{Node, Tree};

impl Importer {
    pub(super) fn arguments(&mut self, node: &Node, field: &str) -> Imported<ast::Arguments> {
        let start = self.open(node);
        let keyword = |this: &mut Self, tree: &Tree| {
            this.product(tree, "keyword", |this, node, start| {
                let arg = this.maybe(node, "arg", Self::identifier)?;
                Ok(make!(this, start, Keyword { arg: arg, value: *this.boxed(node, "value")? }))
            })
        };
        let args = self.each(node, field, Self::load)?;
        Ok(make!(self, start, Arguments { args: args, keywords: self.each(node, "keywords", keyword)? }))
    }

    fn parameter(&mut self, tree: &Tree) -> Imported<ast::Parameter> {
        self.product(tree, "arg", |this, node, start| {
            let name = this.name(node, "arg")?;
            Ok(make!(this, start, Parameter { name: name, annotation: this.optional(node, "annotation")? }))
        })
    }

    fn with_default(&mut self, tree: &Tree, default: Option<&Tree>) -> Imported<ast::ParameterWithDefault> {
        let (start, parameter) = (self.open_at(self.position), self.parameter(tree)?);
        let default = default.map(|default| self.load(default).map(Box::new)).transpose()?;
        Ok(make!(self, start, ParameterWithDefault { parameter: parameter, default: default }))
    }

    #[rustfmt::skip]
    pub(super) fn parameters(&mut self, tree: &Tree) -> Imported<Box<ast::Parameters>> {
        self.product(tree, "arguments", |this, node, start| {
            let (first, second, defaults) = (node.list("posonlyargs")?, node.list("args")?, node.list("defaults")?);
            let Some(required) = (first.len() + second.len()).checked_sub(defaults.len()) else {
                return invalid("more positional defaults than args on arguments");
            };
            let mut defaults = std::iter::repeat_n(None, required).chain(defaults.iter().map(Some));
            let mut positional = |this: &mut Self, trees: &[Tree]| {
                trees.iter().map(|tree| this.with_default(tree, defaults.next().flatten())).collect::<Imported<_>>()
            };
            Ok(Box::new(make!(this, start, Parameters {
                posonlyargs: positional(this, first)?, args: positional(this, second)?,
                vararg: this.maybe(node, "vararg", Self::parameter)?.map(Box::new),
                kwonlyargs: (node.pairs("kwonlyargs", "kw_defaults")?)
                    .map(|(tree, default)| this.with_default(tree, present(default)))
                    .collect::<Imported<_>>()?,
                kwarg: this.maybe(node, "kwarg", Self::parameter)?.map(Box::new),
            })))
        })
    }

    #[rustfmt::skip]
    pub(super) fn type_parameters(&mut self, node: &Node) -> Imported<Option<Box<ast::TypeParams>>> {
        let start = self.open(node);
        let all = make!(self, start, TypeParams {
            type_params: self.each(node, "type_params", |this, tree| {
                let node = as_node(tree, "type_param")?;
                let (start, name) = (this.open(node), this.name(node, "name")?);
                let (bound, default) = (this.optional(node, "bound")?, this.optional(node, "default_value")?);
                Ok(match &*node.class {
                    "TypeVar" => TypeParam::from(make!(this, start, TypeParamTypeVar { name: name, bound: bound, default: default })),
                    "TypeVarTuple" => make!(this, start, TypeParamTypeVarTuple { name: name, default: default }).into(),
                    "ParamSpec" => make!(this, start, TypeParamParamSpec { name: name, default: default }).into(),
                    _ => return unexpected("type_param", tree),
                })
            })?,
        });
        Ok((!all.is_empty()).then(|| Box::new(all)))
    }

    #[rustfmt::skip]
    pub(super) fn loops(&mut self, node: &Node) -> Imported<Vec<ast::Comprehension>> {
        if node.list("generators")?.is_empty() {
            return invalid("comprehension with no generators");
        }
        self.each(node, "generators", |this, tree| this.product(tree, "comprehension", |this, node, start| {
            Ok(make!(this, start, Comprehension {
                target: *this.target(node, "target")?, iter: *this.boxed(node, "iter")?,
                ifs: this.each(node, "ifs", Self::load)?, is_async: node.number("is_async")? != 0,
            }))
        }))
    }

    pub(super) fn alias(&mut self, tree: &Tree) -> Imported<ast::Alias> {
        self.product(tree, "alias", |this, node, start| {
            let name = this.name(node, "name")?;
            Ok(make!(
                this,
                start,
                Alias { name: name, asname: this.maybe(node, "asname", Self::identifier)? }
            ))
        })
    }

    #[rustfmt::skip]
    pub(super) fn with_item(&mut self, tree: &Tree) -> Imported<ast::WithItem> {
        self.product(tree, "withitem", |this, node, start| Ok(make!(this, start, WithItem {
            context_expr: *this.boxed(node, "context_expr")?,
            optional_vars: this.maybe(node, "optional_vars", Self::store)?.map(Box::new),
        })))
    }

    pub(super) fn handlers(&mut self, node: &Node) -> Imported<Vec<ast::ExceptHandler>> {
        match (node.list("handlers")?, node.list("orelse")?, node.list("finalbody")?) {
            ([], _, []) => invalid(format!("{} has neither except handlers nor finalbody", node.class)),
            ([], [_, ..], _) => invalid(format!("{} has orelse but no except handlers", node.class)),
            _ => self.each(node, "handlers", Self::handler),
        }
    }

    #[rustfmt::skip]
    fn handler(&mut self, tree: &Tree) -> Imported<ast::ExceptHandler> {
        self.product(tree, "ExceptHandler", |this, node, start| Ok(make!(this, start, ExceptHandlerExceptHandler {
            type_: this.optional(node, "type")?, name: this.maybe(node, "name", Self::identifier)?,
            body: this.block(node, "body")?,
        }).into()))
    }

    #[rustfmt::skip]
    pub(super) fn case(&mut self, tree: &Tree) -> Imported<ast::MatchCase> {
        self.product(tree, "match_case", |this, node, start| Ok(make!(this, start, MatchCase {
            pattern: this.pattern(node.required("pattern")?)?, guard: this.optional(node, "guard")?,
            body: this.block(node, "body")?,
        })))
    }

    fn pattern(&mut self, tree: &Tree) -> Imported<Pattern> {
        let pattern = self.pattern_or_star(tree)?;
        if pattern.is_match_star() { invalid("can't use MatchStar here") } else { Ok(pattern) }
    }

    #[rustfmt::skip]
    fn pattern_or_star(&mut self, tree: &Tree) -> Imported<Pattern> {
        let node = as_node(tree, "pattern")?;
        let start = self.open(node);
        let pattern = match &*node.class {
            "MatchValue" => make!(self, start, PatternMatchValue { value: self.boxed(node, "value")? }).into(),
            "MatchSingleton" => make!(self, start, PatternMatchSingleton {
                value: match node.get("value")? {
                    Tree::Constant(Constant::None) => ast::Singleton::None,
                    Tree::Constant(Constant::Bool(truth)) => (*truth).into(),
                    _ => return invalid("MatchSingleton can only contain None, True and False"),
                },
            }).into(),
            "MatchSequence" => make!(self, start, PatternMatchSequence {
                patterns: self.each(node, "patterns", Self::pattern_or_star)?,
            }).into(),
            "MatchMapping" => make!(self, start, PatternMatchMapping {
                keys: node.pairs("keys", "patterns")?.map(|(key, _)| self.load(key)).collect::<Imported<_>>()?,
                patterns: self.each(node, "patterns", Self::pattern)?, rest: self.maybe(node, "rest", Self::identifier)?,
            }).into(),
            "MatchClass" => make!(self, start, PatternMatchClass {
                cls: self.boxed(node, "cls")?, arguments: self.pattern_arguments(node)?,
            }).into(),
            "MatchStar" => make!(self, start, PatternMatchStar { name: self.maybe(node, "name", Self::identifier)? }).into(),
            "MatchAs" => make!(self, start, PatternMatchAs {
                pattern: self.maybe(node, "pattern", Self::pattern)?.map(Box::new),
                name: self.maybe(node, "name", Self::identifier)?,
            }).into(),
            "MatchOr" => make!(self, start, PatternMatchOr {
                patterns: self.each(node, "patterns", Self::pattern)?,
            }).into(),
            _ => return unexpected("pattern", tree),
        };
        checks::pattern(&pattern).and(Ok(pattern))
    }

    #[rustfmt::skip]
    fn pattern_arguments(&mut self, node: &Node) -> Imported<ast::PatternArguments> {
        let start = self.open(node);
        Ok(make!(self, start, PatternArguments {
            patterns: self.each(node, "patterns", Self::pattern)?,
            keywords: node.pairs("kwd_attrs", "kwd_patterns")?.map(|(name, pattern)| {
                let start = self.open(node);
                Ok(make!(self, start, PatternKeyword { attr: self.identifier(name)?, pattern: self.pattern(pattern)? }))
            }).collect::<Imported<_>>()?,
        }))
    }

    /// The pieces of an f-string, of a t-string or of a format specification.
    pub(super) fn elements(&mut self, tree: &Tree) -> Imported<ast::InterpolatedStringElements> {
        let node = as_node(tree, "expr")?;
        Ok(match &*node.class {
            "JoinedStr" | "TemplateStr" => self.each::<_, Vec<_>>(node, "values", Self::element)?.into(),
            _ => vec![self.element(tree)?].into(),
        })
    }

    #[rustfmt::skip]
    fn element(&mut self, tree: &Tree) -> Imported<ast::InterpolatedStringElement> {
        let node = as_node(tree, "expr")?;
        let start = self.open(node);
        if !matches!(&*node.class, "FormattedValue" | "Interpolation") {
            return Ok(match self.load(tree)? {
                Expr::StringLiteral(text) => {
                    self.close(start);
                    let (value, range) = (text.value.to_str().into(), text.range);
                    ast::InterpolatedStringLiteralElement { value, range, node_index: Default::default() }.into()
                }
                other => make!(self, start, InterpolatedElement {
                    expression: Box::new(other), debug_text: None, conversion: ast::ConversionFlag::None, format_spec: None,
                }).into(),
            });
        }
        let expression = self.boxed(node, "value")?;
        if let Ok(Tree::Constant(Constant::Str(text))) = node.get("str") {
            self.invented.expressions.insert(expression.range(), text.clone());
        }
        Ok(make!(self, start, InterpolatedElement {
            expression: expression, debug_text: None,
            conversion: match u8::try_from(node.number("conversion")?) {
                Ok(b's') => ast::ConversionFlag::Str,
                Ok(b'r') => ast::ConversionFlag::Repr,
                Ok(b'a') => ast::ConversionFlag::Ascii,
                Ok(_) => return invalid("unrecognized conversion character"),
                Err(_) => ast::ConversionFlag::None,
            },
            format_spec: self.maybe(node, "format_spec", |this, tree| {
                let start = this.open(node);
                Ok(Box::new(make!(this, start, InterpolatedStringFormatSpec { elements: this.elements(tree)? })))
            })?,
        }).into())
    }

    /// An expression of literals that has the value.
    #[rustfmt::skip]
    pub(super) fn literal(&mut self, value: &Constant) -> Expr {
        let start = self.open_at(self.position);
        let number = |this: &mut Self, value| make!(this, start, ExprNumberLiteral { value: value }).into();
        match value {
            Constant::None => make!(self, start, ExprNoneLiteral {}).into(),
            Constant::Ellipsis => make!(self, start, ExprEllipsisLiteral {}).into(),
            Constant::Bool(truth) => make!(self, start, ExprBooleanLiteral { value: *truth }).into(),
            Constant::Int(value) if *value >= 0 => number(self, ast::Number::Int(value.unsigned_abs().into())),
            Constant::Int(value) => self.literal(&Constant::BigInt(IBig::from(*value))),
            Constant::BigInt(value) if value.sign() == Sign::Negative => make!(self, start, ExprUnaryOp {
                op: ast::UnaryOp::USub, operand: Box::new(self.literal(&Constant::BigInt(-value))),
            }).into(),
            Constant::BigInt(value) => number(self, ast::Number::Int(value.to_string().parse().expect("they are digits"))),
            Constant::Float(bits) => number(self, ast::Number::Float(f64::from_bits(*bits))),
            Constant::Complex(real, imaginary) => {
                number(self, ast::Number::Complex { real: f64::from_bits(*real), imag: f64::from_bits(*imaginary) })
            }
            Constant::Str(text) => {
                make!(self, start, StringLiteral { value: text.as_str().into(), flags: ast::StringLiteralFlags::empty() }).into()
            }
            Constant::LooseStr(text) => {
                let literal = self.literal(&Constant::Str(String::from_utf8_lossy(text).into()));
                self.invented.strings.insert(literal.range(), text.clone());
                literal
            }
            Constant::Bytes(bytes) => {
                make!(self, start, BytesLiteral { value: bytes.as_slice().into(), flags: ast::BytesLiteralFlags::empty() }).into()
            }
            Constant::FrozenSet(items) => {
                let items = items.iter().map(|item| self.literal(item)).collect();
                let set = make!(self, start, ExprIpyEscapeCommand { kind: ast::IpyEscapeKind::Magic, value: "".into() });
                self.invented.frozen_sets.insert(set.range, (value.clone(), items));
                set.into()
            }
            Constant::Tuple(items) => make!(self, start, ExprTuple {
                elts: items.iter().map(|item| self.literal(item)).collect(), ctx: ExprContext::Load, parenthesized: true,
            }).into(),
        }
    }
}
