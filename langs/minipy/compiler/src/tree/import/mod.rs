//! From Python's tree to the parser's, with the checks that later stages count on the parser for.
//!
//! Later stages know a node by its range, and a program's tree may have any positions at all. So each start
//! and end gets an offset of its own, in the order of the source, and a table gives their positions.

use ruff_python_ast as ast;
use ruff_python_ast::{Expr, ExprContext, Mod, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{Node, Symbolic, Tree, TreeError};
use crate::source::{Invented, Source};
use crate::{Constant, Mode, Position, is_own_name};

type Imported<T> = Result<T, TreeError>;

/// One of the parser's nodes. Its range closes once its fields have been imported.
macro_rules! make {
    ($this:ident, $start:expr, $type:ident { $($field:ident: $value:expr),* $(,)? }) => {
        ast::$type { $($field: $value,)* range: $this.close($start), node_index: Default::default() }
    };
}

mod checks;
mod parts;

pub(crate) fn import(tree: &Tree, mode: Mode) -> Imported<(Source, Mod)> {
    let mut this = Importer { invented: Invented::default(), position: Position::default() };
    let expected = match mode {
        Mode::Module | Mode::Exec => "Module",
        Mode::Single => "Interactive",
        Mode::Eval => "Expression",
    };
    let node = as_node(tree, "mod")?;
    if node.class != expected {
        return Err(TreeError::Type(format!("expected {expected} node, got {}", node.class)));
    }
    let start = this.open(node);
    let module = match mode {
        Mode::Eval => Mod::Expression(make!(this, start, ModExpression { body: this.boxed(node, "body")? })),
        _ => {
            Mod::Module(make!(this, start, ModModule { body: this.each(node, "body", Importer::statement)? }))
        }
    };
    Ok((Source::of_tree(this.invented), module))
}

fn invalid<T>(message: impl Into<String>) -> Imported<T> {
    Err(TreeError::Value(message.into()))
}

fn unexpected<T>(sort: &str, found: &Tree) -> Imported<T> {
    let found = match found {
        Tree::Node(node) => &node.class,
        Tree::List(_) => "a list",
        Tree::Constant(Constant::None) => return invalid(format!("None disallowed in place of {sort}")),
        Tree::Constant(_) => "a constant",
    };
    Err(TreeError::Type(format!("expected some sort of {sort}, but got {found}")))
}

fn as_node<'a>(tree: &'a Tree, sort: &str) -> Imported<&'a Node> {
    if let Tree::Node(node) = tree { Ok(node) } else { unexpected(sort, tree) }
}

fn as_symbol<T: Symbolic>(tree: &Tree) -> Imported<T> {
    let node = as_node(tree, T::SORT)?;
    T::CLASSES
        .iter()
        .find(|row| row.1 == node.class)
        .map_or_else(|| unexpected(T::SORT, tree), |row| Ok(row.0))
}

fn as_name(tree: &Tree) -> Imported<&str> {
    match tree {
        Tree::Constant(Constant::Str(name)) if !is_own_name(name) => Ok(name),
        Tree::Constant(Constant::Str(_) | Constant::LooseStr(_)) => {
            invalid("minipy does not support identifiers that hold surrogates or start with U+FDD0")
        }
        _ => Err(TreeError::Type("AST identifier must be of type str".into())),
    }
}

fn present(tree: &Tree) -> Option<&Tree> {
    Some(tree).filter(|tree| !matches!(tree, Tree::Constant(Constant::None)))
}

impl Node {
    fn get(&self, field: &str) -> Imported<&Tree> {
        let found = self.fields.iter().find(|(name, _)| name == field).map(|(_, value)| value);
        found
            .ok_or_else(|| TreeError::Type(format!("required field \"{field}\" missing from {}", self.class)))
    }

    fn has(&self, field: &str) -> bool {
        self.get(field).ok().and_then(present).is_some()
    }

    fn required(&self, field: &str) -> Imported<&Tree> {
        present(self.get(field)?)
            .map_or_else(|| invalid(format!("field '{field}' is required for {}", self.class)), Ok)
    }

    fn list(&self, field: &str) -> Imported<&[Tree]> {
        match self.get(field) {
            Ok(Tree::List(items)) => Ok(items),
            Ok(_) => Err(TreeError::Type(format!("{} field \"{field}\" must be a list", self.class))),
            Err(_) => Ok(&[]),
        }
    }

    /// The field's name, if it has an item.
    fn filled<'a>(&self, field: &'a str) -> Imported<&'a str> {
        if self.list(field)?.is_empty() {
            invalid(format!("empty {field} on {}", self.class))
        } else {
            Ok(field)
        }
    }

    fn pairs(&self, first: &str, second: &str) -> Imported<impl Iterator<Item = (&Tree, &Tree)>> {
        let (left, right) = (self.list(first)?, self.list(second)?);
        if left.len() != right.len() {
            return invalid(format!("{} doesn't have the same number of {first} as {second}", self.class));
        }
        Ok(left.iter().zip(right))
    }

    fn number(&self, field: &str) -> Imported<i64> {
        match self.get(field)? {
            Tree::Constant(Constant::Int(number)) => Ok(*number),
            Tree::Constant(Constant::Bool(truth)) => Ok((*truth).into()),
            Tree::Constant(Constant::None) => Ok(0),
            _ => invalid(format!("invalid integer value for the {field} of {}", self.class)),
        }
    }
}

struct Importer {
    invented: Invented,
    /// That of the innermost node that has one.
    position: Position,
}

/// Where a node's range starts, and the position around it.
#[derive(Clone, Copy)]
struct Start(TextSize, Position);

impl Importer {
    fn mark(&mut self, line: u32, column: u32) -> TextSize {
        self.invented.places.push((line, column));
        TextSize::new(self.invented.places.len() as u32 - 1)
    }

    fn open_at(&mut self, position: Position) -> Start {
        Start(self.mark(position.line, position.column), std::mem::replace(&mut self.position, position))
    }

    fn open(&mut self, node: &Node) -> Start {
        self.open_at(node.position.unwrap_or(self.position))
    }

    fn close(&mut self, Start(start, outer): Start) -> TextRange {
        let own = std::mem::replace(&mut self.position, outer);
        TextRange::new(start, self.mark(own.end_line, own.end_column))
    }

    /// A new range, at the position of the current node.
    fn here(&mut self) -> TextRange {
        let start = self.open_at(self.position);
        self.close(start)
    }

    fn each<T, All: FromIterator<T>>(
        &mut self,
        node: &Node,
        field: &str,
        item: impl Fn(&mut Self, &Tree) -> Imported<T>,
    ) -> Imported<All> {
        node.list(field)?.iter().map(|tree| item(self, tree)).collect()
    }

    fn maybe<T>(
        &mut self,
        node: &Node,
        field: &str,
        item: impl Fn(&mut Self, &Tree) -> Imported<T>,
    ) -> Imported<Option<T>> {
        node.get(field).ok().and_then(present).map(|tree| item(self, tree)).transpose()
    }

    fn boxed(&mut self, node: &Node, field: &str) -> Imported<Box<Expr>> {
        self.load(node.required(field)?).map(Box::new)
    }

    fn optional(&mut self, node: &Node, field: &str) -> Imported<Option<Box<Expr>>> {
        Ok(self.maybe(node, field, Self::load)?.map(Box::new))
    }

    fn identifier(&mut self, tree: &Tree) -> Imported<ast::Identifier> {
        Ok(ast::Identifier::new(as_name(tree)?, self.here()))
    }

    fn name(&mut self, node: &Node, field: &str) -> Imported<ast::Identifier> {
        self.identifier(node.required(field)?)
    }

    fn names<All: FromIterator<ast::Identifier>>(&mut self, node: &Node) -> Imported<All> {
        self.each(node, node.filled("names")?, Self::identifier)
    }

    fn block(&mut self, node: &Node, field: &str) -> Imported<ast::Suite> {
        self.each(node, if field == "body" { node.filled(field)? } else { field }, Self::statement)
    }

    fn load(&mut self, tree: &Tree) -> Imported<Expr> {
        self.expression(tree, ExprContext::Load)
    }

    fn store(&mut self, tree: &Tree) -> Imported<Expr> {
        self.expression(tree, ExprContext::Store)
    }

    fn target(&mut self, node: &Node, field: &str) -> Imported<Box<Expr>> {
        self.store(node.required(field)?).map(Box::new)
    }

    /// Imports a node of a class that has no alternatives.
    fn product<T>(
        &mut self,
        tree: &Tree,
        class: &str,
        make: impl FnOnce(&mut Self, &Node, Start) -> Imported<T>,
    ) -> Imported<T> {
        let node = as_node(tree, class)?;
        let start = self.open(node);
        if node.class == class { make(self, node, start) } else { unexpected(class, tree) }
    }

    /// A definition's range starts with its decorators.
    fn decorators<All: FromIterator<ast::Decorator>>(&mut self, node: &Node, start: Start) -> Imported<All> {
        if let Some(Tree::Node(first)) = node.list("decorator_list")?.first()
            && let Some(position) = first.position
        {
            self.invented.places[start.0.to_usize()].0 = position.line;
        }
        self.each(node, "decorator_list", |this, tree| {
            let expression = this.load(tree)?;
            Ok(ast::Decorator { range: expression.range(), expression, node_index: Default::default() })
        })
    }

    #[rustfmt::skip]
    fn statement(&mut self, tree: &Tree) -> Imported<Stmt> {
        let node = as_node(tree, "stmt")?;
        let (start, is_async) = (self.open(node), node.class.starts_with("Async"));
        Ok(match &*node.class {
            "FunctionDef" | "AsyncFunctionDef" => make!(self, start, StmtFunctionDef {
                is_async: is_async, decorator_list: self.decorators(node, start)?, name: self.name(node, "name")?,
                type_params: self.type_parameters(node)?, parameters: self.parameters(node.required("args")?)?,
                returns: self.optional(node, "returns")?, body: self.block(node, "body")?,
            }).into(),
            "ClassDef" => make!(self, start, StmtClassDef {
                decorator_list: self.decorators(node, start)?, name: self.name(node, "name")?,
                type_params: self.type_parameters(node)?, arguments: Some(Box::new(self.arguments(node, "bases")?)),
                body: self.block(node, "body")?,
            }).into(),
            "Return" => make!(self, start, StmtReturn { value: self.optional(node, "value")? }).into(),
            "Delete" => make!(self, start, StmtDelete {
                targets: self.each(node, node.filled("targets")?, |this, tree| this.expression(tree, ExprContext::Del))?,
            }).into(),
            "TypeAlias" => make!(self, start, StmtTypeAlias {
                name: self.target(node, "name")?, type_params: self.type_parameters(node)?,
                value: self.boxed(node, "value")?,
            }).into(),
            "Assign" => make!(self, start, StmtAssign {
                targets: self.each(node, node.filled("targets")?, Self::store)?, value: self.boxed(node, "value")?,
            }).into(),
            "AugAssign" => make!(self, start, StmtAugAssign {
                target: self.target(node, "target")?, op: as_symbol(node.required("op")?)?,
                value: self.boxed(node, "value")?,
            }).into(),
            "AnnAssign" => make!(self, start, StmtAnnAssign {
                target: self.target(node, "target")?, annotation: self.boxed(node, "annotation")?,
                value: self.optional(node, "value")?, simple: node.number("simple")? != 0,
            }).into(),
            "For" | "AsyncFor" => make!(self, start, StmtFor {
                is_async: is_async, target: self.target(node, "target")?, iter: self.boxed(node, "iter")?,
                body: self.block(node, "body")?, orelse: self.block(node, "orelse")?,
            }).into(),
            "While" => make!(self, start, StmtWhile {
                test: self.boxed(node, "test")?, body: self.block(node, "body")?, orelse: self.block(node, "orelse")?,
            }).into(),
            "If" => make!(self, start, StmtIf {
                test: self.boxed(node, "test")?, body: self.block(node, "body")?,
                elif_else_clauses: {
                    let start = self.open(node);
                    vec![make!(self, start, ElifElseClause { test: None, body: self.block(node, "orelse")? })]
                },
            }).into(),
            "With" | "AsyncWith" => make!(self, start, StmtWith {
                is_async: is_async, items: self.each(node, node.filled("items")?, Self::with_item)?,
                body: self.block(node, "body")?,
            }).into(),
            "Match" => make!(self, start, StmtMatch {
                subject: self.boxed(node, "subject")?, cases: self.each(node, node.filled("cases")?, Self::case)?,
            }).into(),
            "Raise" if node.has("cause") && !node.has("exc") => return invalid("Raise with cause but no exception"),
            "Raise" => make!(self, start, StmtRaise {
                exc: self.optional(node, "exc")?, cause: self.optional(node, "cause")?,
            }).into(),
            "Try" | "TryStar" => make!(self, start, StmtTry {
                body: self.block(node, "body")?, handlers: self.handlers(node)?,
                orelse: self.block(node, "orelse")?, finalbody: self.block(node, "finalbody")?,
                is_star: node.class == "TryStar",
            }).into(),
            "Assert" => make!(self, start, StmtAssert {
                test: self.boxed(node, "test")?, msg: self.optional(node, "msg")?,
            }).into(),
            "Import" => make!(self, start, StmtImport {
                names: self.each(node, node.filled("names")?, Self::alias)?, is_lazy: false,
            }).into(),
            "ImportFrom" => make!(self, start, StmtImportFrom {
                module: self.maybe(node, "module", Self::identifier)?,
                names: self.each(node, node.filled("names")?, Self::alias)?,
                level: node.number("level")?.try_into().or_else(|_| invalid("Negative ImportFrom level"))?,
                is_lazy: false,
            }).into(),
            "Global" => make!(self, start, StmtGlobal { names: self.names(node)? }).into(),
            "Nonlocal" => make!(self, start, StmtNonlocal { names: self.names(node)? }).into(),
            "Expr" => make!(self, start, StmtExpr { value: self.boxed(node, "value")? }).into(),
            "Pass" => make!(self, start, StmtPass {}).into(),
            "Break" => make!(self, start, StmtBreak {}).into(),
            "Continue" => make!(self, start, StmtContinue {}).into(),
            _ => return unexpected("stmt", tree),
        })
    }

    #[rustfmt::skip]
    fn expression(&mut self, tree: &Tree, ctx: ExprContext) -> Imported<Expr> {
        let node = as_node(tree, "expr")?;
        match node.get("ctx").ok().map(as_symbol::<ExprContext>).transpose()? {
            Some(own) if own != ctx => {
                return invalid(format!("expression must have {ctx:?} context but has {own:?} instead"));
            }
            None if ctx != ExprContext::Load => {
                return invalid(format!("expression which can't be assigned to in {ctx:?} context"));
            }
            _ => {}
        }
        let (start, part) = (self.open(node), |this: &mut Self, tree: &Tree| this.expression(tree, ctx));
        Ok(match &*node.class {
            "BoolOp" if node.list("values")?.len() < 2 => return invalid("BoolOp with less than 2 values"),
            "BoolOp" => make!(self, start, ExprBoolOp {
                op: as_symbol(node.required("op")?)?, values: self.each(node, "values", Self::load)?,
            }).into(),
            "NamedExpr" if as_node(node.required("target")?, "expr")?.class != "Name" => {
                return Err(TreeError::Type("NamedExpr target isn't a Name".into()));
            }
            "NamedExpr" => make!(self, start, ExprNamed {
                target: self.target(node, "target")?, value: self.boxed(node, "value")?,
            }).into(),
            "BinOp" => make!(self, start, ExprBinOp {
                left: self.boxed(node, "left")?, op: as_symbol(node.required("op")?)?, right: self.boxed(node, "right")?,
            }).into(),
            "UnaryOp" => make!(self, start, ExprUnaryOp {
                op: as_symbol(node.required("op")?)?, operand: self.boxed(node, "operand")?,
            }).into(),
            "Lambda" => make!(self, start, ExprLambda {
                parameters: Some(self.parameters(node.required("args")?)?), body: self.boxed(node, "body")?,
            }).into(),
            "IfExp" => make!(self, start, ExprIf {
                body: self.boxed(node, "body")?, test: self.boxed(node, "test")?, orelse: self.boxed(node, "orelse")?,
            }).into(),
            "Dict" => make!(self, start, ExprDict {
                items: node.pairs("keys", "values")?.map(|(key, value)| {
                    Ok(ast::DictItem { key: present(key).map(|key| self.load(key)).transpose()?, value: self.load(value)? })
                }).collect::<Imported<_>>()?,
            }).into(),
            "Set" => make!(self, start, ExprSet { elts: self.each(node, "elts", Self::load)? }).into(),
            "ListComp" => make!(self, start, ExprListComp {
                generators: self.loops(node)?, elt: self.boxed(node, "elt")?,
            }).into(),
            "SetComp" => make!(self, start, ExprSetComp {
                generators: self.loops(node)?, elt: self.boxed(node, "elt")?,
            }).into(),
            "DictComp" => make!(self, start, ExprDictComp {
                generators: self.loops(node)?, key: Some(self.boxed(node, "key")?), value: self.boxed(node, "value")?,
            }).into(),
            "GeneratorExp" => make!(self, start, ExprGenerator {
                generators: self.loops(node)?, elt: self.boxed(node, "elt")?, parenthesized: true,
            }).into(),
            "Await" => make!(self, start, ExprAwait { value: self.boxed(node, "value")? }).into(),
            "Yield" => make!(self, start, ExprYield { value: self.optional(node, "value")? }).into(),
            "YieldFrom" => make!(self, start, ExprYieldFrom { value: self.boxed(node, "value")? }).into(),
            "Compare" => make!(self, start, ExprCompare {
                left: self.boxed(node, "left")?,
                ops: node.pairs("ops", "comparators")?.map(|(op, _)| as_symbol(op)).collect::<Imported<_>>()?,
                comparators: self.each(node, node.filled("comparators")?, Self::load)?,
            }).into(),
            "Call" => {
                let (func, arguments) = (self.boxed(node, "func")?, self.arguments(node, "args")?);
                let range_start = self.close(start).start();
                ast::ExprCall { range_start, func, arguments, node_index: Default::default() }.into()
            }
            "JoinedStr" | "FormattedValue" => make!(self, start, FString {
                elements: self.elements(tree)?, flags: ast::FStringFlags::empty(),
            }).into(),
            "TemplateStr" | "Interpolation" => make!(self, start, TString {
                elements: self.elements(tree)?, flags: ast::TStringFlags::empty(),
            }).into(),
            "Constant" => {
                let wrong = |name: &str| Err(TreeError::Type(format!("got an invalid type in Constant: {name}")));
                let literal = match node.get("value")? {
                    Tree::Constant(value) => self.literal(value),
                    Tree::List(_) => return wrong("list"),
                    Tree::Node(node) => return wrong(&node.class),
                };
                self.close(start);
                literal
            }
            "Attribute" => make!(self, start, ExprAttribute {
                value: self.boxed(node, "value")?, ctx: ctx,
                attr: {
                    let (name, end) = (as_name(node.required("attr")?)?, self.position);
                    let column = end.end_column.saturating_sub(name.len() as u32);
                    ast::Identifier::new(name, TextRange::empty(self.mark(end.end_line, column)))
                },
            }).into(),
            "Subscript" => make!(self, start, ExprSubscript {
                value: self.boxed(node, "value")?, slice: self.boxed(node, "slice")?, ctx: ctx,
            }).into(),
            "Starred" => make!(self, start, ExprStarred {
                value: Box::new(part(self, node.required("value")?)?), ctx: ctx,
            }).into(),
            "Name" => {
                let id = as_name(node.required("id")?)?;
                checks::variable_name(id)?;
                make!(self, start, ExprName { id: id.into(), ctx: ctx }).into()
            }
            "List" => make!(self, start, ExprList { elts: self.each(node, "elts", part)?, ctx: ctx }).into(),
            "Tuple" => make!(self, start, ExprTuple {
                elts: self.each(node, "elts", part)?, ctx: ctx, parenthesized: true,
            }).into(),
            "Slice" => make!(self, start, ExprSlice {
                lower: self.optional(node, "lower")?, upper: self.optional(node, "upper")?,
                step: self.optional(node, "step")?,
            }).into(),
            _ => return unexpected("expr", tree),
        })
    }
}
