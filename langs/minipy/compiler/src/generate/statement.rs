//! Chooses how to compile each statement, and compiles the simple ones.

use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::Ranged;

use super::Generator;
use crate::scopes::ScopeId;
use crate::{Constant, Instr, Mode, Reg, fold};

/// All of these but `annotations` are always on.
const FUTURE_FEATURES: [&str; 9] = [
    "absolute_import",
    "annotations",
    "division",
    "generator_stop",
    "generators",
    "nested_scopes",
    "print_function",
    "unicode_literals",
    "with_statement",
];

impl<'a> Generator<'a> {
    pub(super) fn body(&mut self, body: &'a [Stmt]) {
        for statement in body {
            if self.error.is_some() {
                return;
            }
            let outer = std::mem::replace(&mut self.statement, statement.start());
            self.implying(false, |this| this.within(statement.range(), |this| this.statement(statement)));
            self.statement = outer;
        }
    }

    /// The body of a module, class or function, whose docstring is no statement.
    pub(super) fn documented_body(&mut self, body: &'a [Stmt]) {
        let first = body.first().and_then(Stmt::as_expr_stmt);
        self.body(&body[usize::from(first.is_some_and(|first| first.value.is_string_literal_expr()))..]);
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Expr(ast::StmtExpr { value, .. })
                if self.scopes.options.mode == Mode::Single && self.scope == ScopeId::MODULE =>
            {
                let dst = self.temporary();
                self.call_library(dst, "sys", "displayhook", |this| this.push_expression(value));
            }
            Stmt::Expr(ast::StmtExpr { value, .. })
                if value.is_string_literal_expr() || fold::constant(value).is_some() =>
            {
                self.emit(Instr::Nop)
            }
            Stmt::Expr(ast::StmtExpr { value, .. }) => {
                self.operand(value);
                if value.is_name_expr() {
                    self.emit(Instr::Nop);
                }
            }
            Stmt::Pass(_) => self.emit(Instr::Nop),
            Stmt::Global(_) | Stmt::Nonlocal(_) => {}
            Stmt::Assign(assign) => self.assign(&assign.targets, &assign.value),
            Stmt::AugAssign(assign) => self.augmented_assign(assign),
            Stmt::AnnAssign(assign) => self.annotated_assign(assign),
            Stmt::Delete(delete) => delete.targets.iter().for_each(|target| self.delete(target)),
            Stmt::If(choice) => self.if_statement(choice),
            Stmt::While(repeat) => self.while_loop(repeat),
            Stmt::For(repeat) => self.for_loop(repeat),
            Stmt::Break(_) => self.leave_iteration(true),
            Stmt::Continue(_) => self.leave_iteration(false),
            Stmt::Return(_) if !self.unit.code.is_function => self.fail("'return' outside function"),
            Stmt::Return(ast::StmtReturn { value: Some(_), .. })
                if self.unit.code.is_async && self.unit.code.is_generator =>
            {
                self.fail("'return' with value in async generator");
            }
            Stmt::Return(result) => self.return_value(result.value.as_deref()),
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::With(with) => self.with_statement(&with.items, &with.body, with.is_async),
            Stmt::Raise(raise) => self.raise(raise),
            Stmt::Assert(assert) => self.assert(assert),
            Stmt::FunctionDef(function) => self.function_definition(function),
            Stmt::ClassDef(class) => self.class_definition(class),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Match(choice) => self.match_statement(choice),
            Stmt::TypeAlias(alias) => self.type_alias(alias),
            Stmt::IpyEscapeCommand(_) => self.fail("invalid syntax"),
        }
    }

    fn if_statement(&mut self, choice: &'a ast::StmtIf) {
        let end = self.label();
        let others = choice.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        for (test, body) in std::iter::once((Some(&*choice.test), &choice.body)).chain(others) {
            let next = self.label();
            test.into_iter().for_each(|test| self.jump_if(test, false, next));
            self.body(body);
            self.jump(end);
            self.place(next);
        }
        self.place(end);
    }

    fn raise(&mut self, raise: &'a ast::StmtRaise) {
        let operands = [&raise.exc, &raise.cause].map(|part| part.as_deref().map(|part| self.operand(part)));
        self.emit(match operands {
            [None, _] => Instr::RaiseHandled,
            [Some(src), None] => Instr::Raise { src },
            [Some(src), Some(cause)] => Instr::RaiseFrom { src, cause },
        });
    }

    fn assert(&mut self, assert: &'a ast::StmtAssert) {
        let end = self.label();
        if self.scopes.options.optimisation > 0 {
            self.jump(end);
        }
        self.jump_if(&assert.test, true, end);
        let message = self.temporary();
        match &assert.msg {
            Some(text) => self.expression(message, text),
            None => self.emit(Instr::Clear { dst: message }),
        }
        self.within(assert.test.range(), |this| this.emit(Instr::RaiseAssertion { message }));
        self.place(end);
    }

    fn import_module(&mut self, name: &str, level: u32, names: Constant) -> Reg {
        let (base, name) = (self.temporaries(2), self.mangled_name(name));
        self.load_constant(base, Constant::Int(level.into()));
        self.load_constant(base + 1, names);
        self.emit(Instr::Import { dst: base, name, base });
        base
    }

    fn import(&mut self, alias: &ast::Alias) {
        self.within(self.range, |this| {
            let module = this.import_module(&alias.name, 0, Constant::None);
            let mut path = alias.name.split('.');
            let package = path.next().unwrap_or_default();
            let Some(name) = &alias.asname else { return this.store_name(package, module) };
            for part in path {
                let name = this.name(part);
                this.emit(Instr::ImportFrom { dst: module, module, name });
            }
            this.store_name(name, module);
        });
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let path = import.module.as_deref().unwrap_or_default();
        let names = import.names.iter().map(|alias| alias.name.as_str());
        if path == "__future__"
            && import.level == 0
            && let Some(alias) =
                import.names.iter().find(|alias| !FUTURE_FEATURES.contains(&alias.name.as_str()))
        {
            return self.within(alias.range, |this| match alias.name.as_str() {
                "braces" => this.fail("not a chance"),
                name => this.fail(format!("future feature {name} is not defined")),
            });
        }
        let names = Constant::Tuple(names.map(|name| Constant::Str(name.into())).collect());
        let module = self.import_module(path, import.level, names);
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                return self.emit(Instr::ImportStar { module });
            }
            let (dst, name) = (module + 1, self.mangled_name(&alias.name));
            self.emit(Instr::ImportFrom { dst, module, name });
            self.store_name(alias.asname.as_ref().unwrap_or(&alias.name), dst);
        }
    }
}
