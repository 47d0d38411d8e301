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
use crate::{FOR_STATE, Mode, SyntaxError};

pub(super) fn collect(source: &Source, tree: &Mod, mode: Mode) -> Result<Scopes, SyntaxError> {
    let scopes = Scopes {
        scopes: Vec::new(),
        by_range: HashMap::new(),
        annotations_are_strings: annotations::are_strings(tree),
    };
    let mut collector =
        Collector { source, scopes, current: ScopeId::MODULE, statement: TextSize::new(0), error: None };
    collector.enter(Kind::Module, TextRange::default());
    if mode != Mode::Module {
        collector.parameter(NAMESPACE, tree.range());
    }
    match tree {
        Mod::Module(module) => {
            collector.visit_body(&module.body);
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
            inspects_locals: false,
            sees_class: false,
        };
        self.scopes.scopes.push(scope);
        self.scopes.by_range.insert(range, id);
        self.current = id;
    }

    fn leave(&mut self) {
        self.current = self.scope().parent.expect("the module is never left");
    }

    fn symbol(&mut self, name: &str) -> &mut Symbol {
        let name = self.scope().mangle(name);
        self.scope().declare(&name)
    }

    fn bind(&mut self, name: &str, range: TextRange) -> &mut Symbol {
        if name == "__debug__" {
            self.fail(range, "cannot assign to __debug__");
        }
        let symbol = self.symbol(name);
        symbol.is_bound = true;
        symbol
    }

    fn parameter(&mut self, name: &str, range: TextRange) {
        if std::mem::replace(&mut self.bind(name, range).is_parameter, true) {
            self.fail(range, format!("duplicate argument '{name}' in function definition"));
        }
    }

    /// The scope of an `__annotate__` function, which is known by the range of the definition's name.
    fn annotation_scope(&mut self, key: TextRange, annotations: &Annotations) {
        if annotations.is_empty() {
            return;
        }
        let evaluated = annotations.iter().filter(|_| !self.scopes.annotations_are_strings);
        self.deferred_scope(key, &evaluated.map(|&(_, annotation)| annotation).collect::<Vec<_>>());
    }

    fn body_annotations(&mut self, body: &[Stmt]) {
        let annotations = annotations::of_body(body);
        let Some(key) = annotations::key_of(&annotations) else { return };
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
    fn deferred_scope(&mut self, key: TextRange, values: &[&Expr]) {
        let host = self.scope().host;
        let sees_class = !values.is_empty() && self.scopes[host].kind == Kind::Class;
        if sees_class {
            self.scopes.scopes[host.0].declare(NAMESPACE_CELL).is_bound = true;
        }
        self.enter(Kind::Function, key);
        self.parameter(annotations::FORMAT, key);
        self.use_name(annotations::REFUSAL);
        self.scope().sees_class = sees_class;
        if sees_class {
            self.use_name(CLASS_NAMESPACE);
        }
        values.iter().for_each(|value| self.visit_expr(value));
        if self.scope().is_generator {
            self.fail(key, "yield expression cannot be used within an annotation");
        }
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
        kind: Kind,
        range: TextRange,
        loops: &[ast::Comprehension],
        results: &[&Expr],
    ) {
        self.visit_expr(&loops[0].iter);
        self.enter(kind, range);
        if kind == Kind::GeneratorExpression {
            (0..FOR_STATE).for_each(|index| self.parameter(&format!(".{index}"), range));
        }
        for (index, clause) in loops.iter().enumerate() {
            if clause.is_async {
                self.suspend(range, "asynchronous comprehension outside of an asynchronous function");
            }
            self.visit_expr(&clause.target);
            if index > 0 {
                self.visit_expr(&clause.iter);
            }
            clause.ifs.iter().for_each(|test| self.visit_expr(test));
        }
        results.iter().for_each(|result| self.visit_expr(result));
        self.leave();
    }

    /// Notes something that awaits, which makes a generator expression asynchronous.
    fn suspend(&mut self, range: TextRange, complaint: &str) {
        let host = self.scope().host;
        let host = &mut self.scopes.scopes[host.0];
        host.is_async |= host.kind == Kind::GeneratorExpression;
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
        let symbol = self.symbol(name);
        let is_repeated = if is_global { symbol.is_global } else { symbol.nonlocal.is_some() };
        let problem = if symbol.is_parameter {
            Some(format!("is parameter and {keyword}"))
        } else if !is_repeated && (symbol.is_global || symbol.nonlocal.is_some()) {
            Some("is nonlocal and global".into())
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
        } else if matches!(name, "locals" | "vars" | "eval" | "exec" | "dir") {
            let host = self.scope().host;
            self.scopes.scopes[host.0].inspects_locals = true;
        }
    }

    fn definition(&mut self, decorators: &[ast::Decorator], name: &ast::Identifier) {
        decorators.iter().for_each(|decorator| self.visit_expr(&decorator.expression));
        self.bind(name, name.range);
    }

    fn class(&mut self, class: &ast::StmtClassDef) {
        class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
        self.enter(Kind::Class, class.range);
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
    fn generic(&mut self, parameters: Option<&ast::TypeParams>, visit: impl FnOnce(&mut Self)) {
        let Some(parameters) = parameters else { return visit(self) };
        self.enter(Kind::TypeParameters, parameters.range);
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
            bound.into_iter().chain(parameter.default()).for_each(|value| self.lazy_scope(value));
        }
        visit(self);
        self.leave();
    }

    /// The scope of a bound, a default or an alias's value, which is known by where it starts.
    fn lazy_scope(&mut self, value: &Expr) {
        self.deferred_scope(TextRange::empty(value.start()), &[value]);
    }
}

impl<'a> Visitor<'a> for Collector<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let range = statement.range();
        let outer = std::mem::replace(&mut self.statement, range.start());
        match statement {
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
                self.generic(alias.type_params.as_deref(), |this| this.lazy_scope(&alias.value));
            }
            Stmt::FunctionDef(function) => {
                self.definition(&function.decorator_list, &function.name);
                self.defaults(Some(&function.parameters));
                self.generic(function.type_params.as_deref(), |this| {
                    this.annotation_scope(function.name.range, &annotations::of_function(function));
                    this.enter_function(Some(&function.parameters), range);
                    this.scope().is_async = function.is_async;
                    this.visit_body(&function.body);
                    this.leave();
                });
            }
            Stmt::ClassDef(class) => {
                self.definition(&class.decorator_list, &class.name);
                self.generic(class.type_params.as_deref(), |this| this.class(class));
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
    /// Those that are kept have a scope of their own.
    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        captured_name(pattern).into_iter().for_each(|name| _ = self.bind(name, name.range));
        visitor::walk_pattern(self, pattern);
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        let name = alias.asname.as_ref().unwrap_or(&alias.name);
        if name.as_str() != "*" {
            self.bind(name.split('.').next().unwrap_or_default(), alias.range);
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
        match expression {
            Expr::Name(name) => match name.ctx {
                ExprContext::Store => _ = self.bind(&name.id, range),
                ExprContext::Del => self.bind(&name.id, range).is_deleted = true,
                ExprContext::Load | ExprContext::Invalid => self.use_name(&name.id),
            },
            Expr::Named(named) => {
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
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. }) => {
                self.comprehension(Kind::Comprehension, range, generators, &[elt]);
            }
            Expr::DictComp(dict) => {
                let results: Vec<_> = dict.key.as_deref().into_iter().chain([&*dict.value]).collect();
                self.comprehension(Kind::Comprehension, range, &dict.generators, &results);
            }
            Expr::Generator(generator) => {
                self.comprehension(
                    Kind::GeneratorExpression,
                    range,
                    &generator.generators,
                    &[&generator.elt],
                );
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                match self.scopes[self.current].kind {
                    Kind::Function
                        if self.scopes[self.current].is_async && expression.is_yield_from_expr() =>
                    {
                        self.fail(range, "'yield from' inside async function");
                    }
                    Kind::Function => self.scope().is_generator = true,
                    Kind::Module | Kind::Class => self.fail(range, "'yield' outside function"),
                    Kind::TypeParameters => {
                        self.fail(range, "yield expression cannot be used within the definition of a generic")
                    }
                    Kind::Comprehension => self.fail(range, "'yield' inside comprehension"),
                    Kind::GeneratorExpression => self.fail(range, "'yield' inside generator expression"),
                }
                visitor::walk_expr(self, expression);
            }
            Expr::Await(ast::ExprAwait { value, .. }) => {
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
