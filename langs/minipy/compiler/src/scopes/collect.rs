//! Walks the tree, noting how each scope uses each name, and makes the checks that depend only on that.

use hashbrown::HashMap;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext, Mod, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{
    CLASS_CELL, CLASS_NAMESPACE, Kind, NAMESPACE, NAMESPACE_CELL, REACHED, REACHED_CELL, Scope, ScopeId,
    Scopes, Symbol, TYPE_PARAMETERS, captured_name,
};
use crate::annotations::{self, Annotations};
use crate::source::Source;
use crate::{FOR_STATE, Mode, Options, SyntaxError, lint};

const GENERATOR: &str = "generator expression";

pub(super) fn collect(source: &Source, tree: &Mod, options: Options) -> Result<Scopes, SyntaxError> {
    let scopes =
        Scopes { scopes: Vec::new(), by_range: HashMap::new(), options, declared_global: Default::default() };
    let mut collector = Collector {
        source,
        scopes,
        current: ScopeId::MODULE,
        statement: TextSize::new(0),
        iterables: 0,
        allows_futures: true,
        error: None,
    };
    collector.enter(Kind::Module, TextRange::default());
    if options.mode != Mode::Module {
        collector.parameter(NAMESPACE, tree.range());
    }
    match tree {
        Mod::Module(module) => {
            let has_docstring = module
                .body
                .first()
                .and_then(Stmt::as_expr_stmt)
                .is_some_and(|it| it.value.is_string_literal_expr());
            collector.visit_body(&module.body[usize::from(has_docstring)..]);
            collector.body_annotations(&module.body);
        }
        Mod::Expression(expression) => collector.visit_expr(&expression.body),
    }
    collector.error.map_or(Ok(collector.scopes), Err)
}

struct Collector<'a> {
    source: &'a Source,
    scopes: Scopes,
    current: ScopeId,
    statement: TextSize,
    /// How many iterables of comprehensions enclose the expression.
    iterables: usize,
    /// Nothing has come yet that `from __future__` may not follow.
    allows_futures: bool,
    error: Option<SyntaxError>,
}

impl Collector<'_> {
    fn fail(&mut self, range: TextRange, message: impl Into<String>) {
        self.error.get_or_insert_with(|| self.source.error(range, message));
    }

    fn scope(&mut self) -> &mut Scope {
        &mut self.scopes.scopes[self.current.0]
    }

    fn enter(&mut self, kind: Kind, range: TextRange) {
        let id = ScopeId(self.scopes.scopes.len());
        let outer = self.scopes.scopes.get(self.current.0);
        let scope = Scope {
            kind,
            name: String::new(),
            start: range.start(),
            host: outer
                .filter(|_| matches!(kind, Kind::Comprehension | Kind::TypeParameters))
                .map_or(id, |outer| outer.host),
            parent: outer.map(|_| self.current),
            class_name: outer.map(|outer| outer.class_name.clone()).unwrap_or_default(),
            symbols: Vec::new(),
            indices: HashMap::new(),
            registers: Vec::new(),
            free: Vec::new(),
            is_generator: kind == Kind::GeneratorExpression,
            is_async: false,
            sees_class: false,
            static_attributes: Default::default(),
            noun: "",
        };
        self.scopes.scopes.push(scope);
        self.scopes.by_range.insert(range, id);
        self.current = id;
    }

    fn name_scope(&mut self, id: ScopeId, name: &ast::Identifier) {
        let scope = &mut self.scopes.scopes[id.0];
        (scope.name, scope.start) = (name.to_string(), name.start());
    }

    fn leave(&mut self) {
        self.current = self.scope().parent.expect("the module is never left");
    }

    fn symbol(&mut self, name: &str) -> &mut Symbol {
        let name = self.scope().mangle(name);
        self.scope().declare(&name)
    }

    fn bind(&mut self, name: &str, range: TextRange) -> &mut Symbol {
        let symbol = self.introduce(name, range);
        symbol.is_assigned = true;
        symbol
    }

    fn introduce(&mut self, name: &str, range: TextRange) -> &mut Symbol {
        self.refuse_debug(name, range);
        let symbol = self.symbol(name);
        symbol.is_bound = true;
        symbol
    }

    fn parameter(&mut self, name: &str, range: TextRange) {
        if std::mem::replace(&mut self.introduce(name, range).is_parameter, true) {
            self.fail(range, format!("duplicate argument '{name}' in function definition"));
        }
    }

    /// The scope of an `__annotate__` function, which is known by the range of the definition's name.
    fn annotation_scope(&mut self, key: TextRange, annotations: &Annotations) {
        if annotations.is_empty() {
            return;
        }
        let evaluated = annotations.iter().filter(|_| !self.scopes.options.string_annotations);
        self.deferred_scope(
            key,
            "an annotation",
            &evaluated.map(|&(_, annotation)| annotation).collect::<Vec<_>>(),
        );
    }

    fn body_annotations(&mut self, body: &[Stmt]) {
        let annotations = annotations::of_body(body);
        let Some(key) = annotations::key_of(&annotations).filter(|_| !self.scopes.options.string_annotations)
        else {
            return;
        };
        self.annotation_scope(key, &annotations);
        let direct = body.iter().filter_map(Stmt::as_ann_assign_stmt).filter(|assign| assign.simple);
        // A module can be asked for its annotations before it has finished.
        if self.current == ScopeId::MODULE || direct.count() < annotations.len() {
            self.bind(REACHED_CELL, key);
            let function = self.scopes.opened_at(key);
            self.scopes.scopes[function.0].declare(REACHED);
        }
    }

    /// The scope of a function that evaluates `values` on demand.
    fn deferred_scope(&mut self, key: TextRange, noun: &'static str, values: &[&Expr]) {
        let host = self.scope().host;
        let sees_class = !values.is_empty() && self.scopes[host].kind == Kind::Class;
        if sees_class {
            self.scopes.scopes[host.0].declare(NAMESPACE_CELL).is_bound = true;
        }
        self.enter(Kind::Function, key);
        self.parameter(annotations::FORMAT, key);
        self.use_name(annotations::REFUSAL);
        (self.scope().sees_class, self.scope().noun) = (sees_class, noun);
        if sees_class {
            self.use_name(CLASS_NAMESPACE);
        }
        values.iter().for_each(|value| self.visit_expr(value));
        self.leave();
    }

    fn defaults(&mut self, parameters: Option<&ast::Parameters>) {
        let named = parameters.into_iter().flat_map(ast::Parameters::iter_non_variadic_params);
        named.filter_map(|parameter| parameter.default()).for_each(|default| self.visit_expr(default));
    }

    fn enter_function(&mut self, parameters: Option<&ast::Parameters>, range: TextRange) {
        let named = parameters.into_iter().flat_map(ast::Parameters::iter_non_variadic_params);
        self.enter(Kind::Function, range);
        let variadic = parameters
            .into_iter()
            .flat_map(|all| all.vararg.as_deref().into_iter().chain(all.kwarg.as_deref()));
        for parameter in named.map(|named| &named.parameter).chain(variadic) {
            self.parameter(&parameter.name, parameter.name.range);
        }
    }

    fn comprehension(
        &mut self,
        noun: &'static str,
        range: TextRange,
        loops: &[ast::Comprehension],
        results: &[&Expr],
    ) {
        let kind = if noun == GENERATOR { Kind::GeneratorExpression } else { Kind::Comprehension };
        self.iterable(&loops[0].iter);
        self.enter(kind, range);
        self.scope().noun = noun;
        if kind == Kind::GeneratorExpression {
            (0..FOR_STATE).for_each(|index| self.parameter(&format!("\u{FDD0}{index}"), range));
        }
        for (index, clause) in loops.iter().enumerate() {
            if clause.is_async {
                self.suspend(range, "asynchronous comprehension outside of an asynchronous function");
            }
            self.visit_expr(&clause.target);
            if index > 0 {
                self.iterable(&clause.iter);
            }
            clause.ifs.iter().for_each(|test| self.visit_expr(test));
        }
        results.iter().for_each(|result| self.visit_expr(result));
        self.leave();
    }

    fn iterable(&mut self, iterable: &Expr) {
        self.iterables += 1;
        self.visit_expr(iterable);
        self.iterables -= 1;
    }

    /// Refuses what would make a function that is evaluated on demand more than an expression.
    fn refuse_if_deferred(&mut self, what: &str, range: TextRange) {
        let Scope { kind, noun, .. } = *self.scope();
        if kind == Kind::Function && !noun.is_empty() {
            self.fail(range, format!("{what} expression cannot be used within {noun}"));
        }
    }

    fn assigned(&mut self, name: &str, range: TextRange) {
        if self.bind(name, range).is_named {
            self.fail(
                range,
                format!("comprehension inner loop cannot rebind assignment expression target '{name}'"),
            );
        }
    }

    fn annotated(&mut self, assign: &ast::StmtAnnAssign) {
        assign.value.iter().for_each(|value| self.visit_expr(value));
        let Expr::Name(name) = &*assign.target else { return self.visit_expr(&assign.target) };
        let is_module = self.current == ScopeId::MODULE;
        let symbol = self.symbol(&name.id);
        symbol.is_annotated |= assign.simple;
        if assign.simple && !is_module && (symbol.is_global || symbol.nonlocal.is_some()) {
            let keyword = if symbol.is_global { "global" } else { "nonlocal" };
            self.fail(assign.range, format!("annotated name '{}' can't be {keyword}", name.id));
        }
        if assign.simple || assign.value.is_some() {
            self.bind(&name.id, name.range);
        }
    }

    fn attribute(&mut self, attribute: &ast::ExprAttribute) {
        if !attribute.ctx.is_store() {
            return;
        }
        self.refuse_debug(&attribute.attr, attribute.range);
        let mut outer = std::iter::successors(self.scope().parent, |&id| self.scopes[id].parent);
        if attribute.value.as_name_expr().is_some_and(|name| name.id == "self")
            && let Some(class) = outer.find(|&id| self.scopes[id].kind == Kind::Class)
        {
            self.scopes.scopes[class.0].static_attributes.insert(attribute.attr.to_string());
        }
    }

    fn refuse_debug(&mut self, name: &str, range: TextRange) {
        if name == "__debug__" {
            self.fail(range, "cannot assign to __debug__");
        }
    }

    /// Notes something that awaits, which makes a generator expression asynchronous.
    fn suspend(&mut self, range: TextRange, complaint: &str) {
        let (host, is_allowed) = (self.scope().host, self.scopes.options.top_level_await);
        let host = &mut self.scopes.scopes[host.0];
        host.is_async |= host.kind == Kind::GeneratorExpression || host.kind == Kind::Module && is_allowed;
        if !host.is_async {
            self.fail(range, complaint);
        }
    }

    /// The target of `:=` belongs to the nearest scope that is not a comprehension.
    fn bind_named(&mut self, name: &str, range: TextRange) {
        let start = self.current;
        while matches!(self.scope().kind, Kind::Comprehension | Kind::GeneratorExpression) {
            if self.symbol(name).is_bound {
                let message =
                    format!("assignment expression cannot rebind comprehension iteration variable '{name}'");
                self.fail(range, message);
            }
            self.symbol(name).is_named = true;
            self.leave();
        }
        if self.scope().kind == Kind::TypeParameters {
            self.fail(range, "named expression cannot be used within the definition of a generic");
        } else if self.current != start && self.scope().kind == Kind::Class {
            self.fail(range, "assignment expression within a comprehension cannot be used in a class body");
        }
        let statement = self.statement;
        self.bind(name, range).rebound_in.push(statement);
        self.current = start;
    }

    fn declare_outer(&mut self, name: &str, range: TextRange, is_global: bool) {
        let keyword = if is_global { "global" } else { "nonlocal" };
        let is_module = self.current == ScopeId::MODULE;
        let symbol = self.symbol(name);
        let is_repeated = if is_global { symbol.is_global } else { symbol.nonlocal.is_some() };
        let problem = if symbol.is_parameter {
            Some(format!("is parameter and {keyword}"))
        } else if !is_repeated && (symbol.is_global || symbol.nonlocal.is_some()) {
            Some("is nonlocal and global".into())
        } else if symbol.is_annotated && !is_module {
            return self.fail(range, format!("annotated name '{name}' can't be {keyword}"));
        } else if symbol.is_used {
            Some(format!("is used prior to {keyword} declaration"))
        } else if symbol.is_bound && !is_repeated {
            Some(format!("is assigned to before {keyword} declaration"))
        } else {
            None
        };
        if is_global {
            symbol.is_global = true;
        } else {
            symbol.nonlocal = Some(range);
        }
        if is_global {
            let name = self.scope().mangle(name);
            self.scopes.declared_global.insert(name);
        }
        if let Some(problem) = problem {
            self.fail(range, format!("name '{name}' {problem}"));
        } else if !is_global && self.current == ScopeId::MODULE {
            self.fail(range, "nonlocal declaration not allowed at module level");
        }
    }

    fn use_name(&mut self, name: &str) {
        self.symbol(name).is_used = true;
        if name == "super" && !matches!(self.scope().kind, Kind::Module | Kind::Class) {
            self.symbol("__class__");
        }
    }

    fn definition(&mut self, decorators: &[ast::Decorator], name: &ast::Identifier) {
        decorators.iter().for_each(|decorator| self.visit_expr(&decorator.expression));
        self.bind(name, name.range);
    }

    fn class(&mut self, class: &ast::StmtClassDef) {
        class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
        self.enter(Kind::Class, class.range);
        self.name_scope(self.current, &class.name);
        self.scope().class_name = class.name.trim_start_matches('_').into();
        self.parameter(NAMESPACE, class.range);
        self.bind(CLASS_CELL, class.range);
        if class.type_params.is_some() {
            self.use_name(TYPE_PARAMETERS);
        }
        self.visit_body(&class.body);
        self.body_annotations(&class.body);
        self.leave();
    }

    /// Runs `visit` in the scope of the type parameters, if there are any.
    fn generic(
        &mut self,
        name: &ast::Identifier,
        parameters: Option<&ast::TypeParams>,
        visit: impl FnOnce(&mut Self),
    ) {
        let Some(parameters) = parameters else { return visit(self) };
        self.enter(Kind::TypeParameters, parameters.range);
        self.name_scope(self.current, name);
        self.bind(TYPE_PARAMETERS, parameters.range);
        let mut follows_default = false;
        for parameter in &parameters.type_params {
            let name = parameter.name();
            if self.symbol(name).is_bound {
                self.fail(name.range, format!("duplicate type parameter '{name}'"));
            } else if follows_default && parameter.default().is_none() {
                self.fail(
                    name.range,
                    format!("non-default type parameter '{name}' follows default type parameter"),
                );
            }
            follows_default = parameter.default().is_some();
            self.bind(name, name.range);
            let bound = parameter.as_type_var().and_then(|variable| variable.bound.as_deref());
            bound.into_iter().chain(parameter.default()).for_each(|value| self.lazy_scope(name, value));
        }
        visit(self);
        self.leave();
    }

    /// The scope of a bound, a default or an alias's value, which is known by where it starts.
    fn lazy_scope(&mut self, name: &ast::Identifier, value: &Expr) {
        let key = TextRange::empty(value.start());
        self.deferred_scope(key, "a type alias or parameter", &[value]);
        self.name_scope(self.scopes.opened_at(key), name);
    }
}

impl<'a> Visitor<'a> for Collector<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let range = statement.range();
        let outer = std::mem::replace(&mut self.statement, range.start());
        let import = statement.as_import_from_stmt().filter(|import| import.level == 0);
        if import.is_none_or(|import| import.module.as_deref() != Some("__future__")) {
            self.allows_futures = false;
        } else if !self.allows_futures {
            self.fail(range, "from __future__ imports must occur at the beginning of the file");
        }
        match statement {
            Stmt::Assert(assert) => lint::assertion(self.source, assert),
            Stmt::Try(attempt) => lint::final_block(self.source, &attempt.finalbody),
            _ => {}
        }
        match statement {
            Stmt::AnnAssign(assign) => self.annotated(assign),
            Stmt::For(ast::StmtFor { is_async: true, .. }) => {
                self.suspend(range, "'async for' outside async function");
                visitor::walk_stmt(self, statement);
            }
            Stmt::With(ast::StmtWith { is_async: true, .. }) => {
                self.suspend(range, "'async with' outside async function");
                visitor::walk_stmt(self, statement);
            }
            Stmt::TypeAlias(alias) => {
                self.visit_expr(&alias.name);
                let id = alias.name.as_name_expr().map_or("", |name| name.id.as_str());
                let name = ast::Identifier::new(id, alias.name.range());
                self.generic(&name, alias.type_params.as_deref(), |this| {
                    this.lazy_scope(&name, &alias.value)
                });
            }
            Stmt::FunctionDef(function) => {
                self.definition(&function.decorator_list, &function.name);
                self.defaults(Some(&function.parameters));
                self.generic(&function.name, function.type_params.as_deref(), |this| {
                    this.annotation_scope(function.name.range, &annotations::of_function(function));
                    this.enter_function(Some(&function.parameters), range);
                    this.name_scope(this.current, &function.name);
                    this.scope().is_async = function.is_async;
                    this.visit_body(&function.body);
                    this.leave();
                });
            }
            Stmt::ClassDef(class) => {
                self.definition(&class.decorator_list, &class.name);
                self.generic(&class.name, class.type_params.as_deref(), |this| this.class(class));
            }
            Stmt::Global(global) => {
                global.names.iter().for_each(|name| self.declare_outer(name, range, true))
            }
            Stmt::Nonlocal(names) => {
                names.names.iter().for_each(|name| self.declare_outer(name, range, false))
            }
            _ => visitor::walk_stmt(self, statement),
        }
        self.statement = outer;
    }

    /// Those that are kept have a scope of their own.
    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_keyword(&mut self, keyword: &'a ast::Keyword) {
        keyword.arg.iter().for_each(|name| self.refuse_debug(name, keyword.range));
        visitor::walk_keyword(self, keyword);
    }

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        captured_name(pattern).into_iter().for_each(|name| _ = self.bind(name, name.range));
        visitor::walk_pattern(self, pattern);
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        if alias.name.as_str() != "*" {
            let package = alias.name.split('.').next().unwrap_or_default();
            self.introduce(alias.asname.as_deref().unwrap_or(package), alias.range).is_imported = true;
        } else if self.current != ScopeId::MODULE {
            self.fail(alias.range, "import * only allowed at module level");
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(clause) = handler;
        if let Some(name) = &clause.name {
            self.bind(name, name.range).is_deleted = true;
        }
        visitor::walk_except_handler(self, handler);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let range = expression.range();
        lint::expression(self.source, expression);
        match expression {
            Expr::Attribute(attribute) => {
                self.attribute(attribute);
                self.visit_expr(&attribute.value);
            }
            Expr::Name(name) => match name.ctx {
                ExprContext::Store => self.assigned(&name.id, range),
                ExprContext::Del if name.id == "__debug__" => self.fail(range, "cannot delete __debug__"),
                ExprContext::Del => self.bind(&name.id, range).is_deleted = true,
                ExprContext::Load | ExprContext::Invalid => self.use_name(&name.id),
            },
            Expr::Named(named) => {
                self.refuse_if_deferred("named", range);
                if self.iterables > 0 {
                    self.fail(
                        range,
                        "assignment expression cannot be used in a comprehension iterable expression",
                    );
                }
                self.visit_expr(&named.value);
                named
                    .target
                    .as_name_expr()
                    .into_iter()
                    .for_each(|name| self.bind_named(&name.id, name.range));
            }
            Expr::Lambda(lambda) => {
                self.defaults(lambda.parameters.as_deref());
                self.enter_function(lambda.parameters.as_deref(), range);
                self.visit_expr(&lambda.body);
                self.leave();
            }
            Expr::ListComp(list) => {
                self.comprehension("list comprehension", range, &list.generators, &[&list.elt])
            }
            Expr::SetComp(set) => {
                self.comprehension("set comprehension", range, &set.generators, &[&set.elt])
            }
            Expr::DictComp(dict) => {
                let results: Vec<_> = dict.key.as_deref().into_iter().chain([&*dict.value]).collect();
                self.comprehension("dict comprehension", range, &dict.generators, &results);
            }
            Expr::Generator(generator) => {
                self.comprehension(GENERATOR, range, &generator.generators, &[&generator.elt]);
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.refuse_if_deferred("yield", range);
                match self.scopes[self.current].kind {
                    Kind::Function
                        if self.scopes[self.current].is_async && expression.is_yield_from_expr() =>
                    {
                        self.fail(range, "'yield from' inside async function");
                    }
                    Kind::Function => self.scope().is_generator = true,
                    Kind::Module | Kind::Class if expression.is_yield_from_expr() => {
                        self.fail(range, "'yield from' outside function")
                    }
                    Kind::Module | Kind::Class => self.fail(range, "'yield' outside function"),
                    Kind::TypeParameters => {
                        self.fail(range, "yield expression cannot be used within the definition of a generic")
                    }
                    Kind::Comprehension | Kind::GeneratorExpression => {
                        self.fail(range, format!("'yield' inside {}", self.scopes[self.current].noun))
                    }
                }
                visitor::walk_expr(self, expression);
            }
            Expr::Await(ast::ExprAwait { value, .. }) => {
                self.refuse_if_deferred("await", range);
                let complaint = match self.scope().kind {
                    Kind::Module | Kind::Class => "'await' outside function",
                    Kind::Comprehension => "asynchronous comprehension outside of an asynchronous function",
                    _ => "'await' outside async function",
                };
                self.suspend(range, complaint);
                self.visit_expr(value);
            }
            _ => visitor::walk_expr(self, expression),
        }
    }
}
