//! Loops, `try` and `with`, and the jumps that leave them.
//!
//! Entering a protected region costs nothing: each instruction is tagged with its handler. Clean-up code is
//! emitted again for each way out.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Generator;
use crate::assemble::{Catch, Label};
use crate::{AsyncStep, FOR_STATE, Instr, Reg, Special};

/// The items of one `with` statement nest, but no bracket or indentation limits them.
const MAX_WITH_ITEMS: usize = 1000;
/// The library module that splits and joins exception groups.
const GROUPS: &str = "_exception_groups";

#[derive(Clone, Copy)]
pub(super) struct Header {
    label: Label,
    site: u16,
}

/// Something that `break`, `continue` and `return` have to leave properly.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    kind: BlockKind<'a>,
    /// Where exceptions go outside the block.
    outer: Option<Catch>,
}

#[derive(Clone, Copy)]
enum BlockKind<'a> {
    Loop {
        header: Header,
        end: Label,
    },
    /// Around the body of a `for` loop, whose state starts at this register.
    Iterating(Reg),
    /// The body of a `try` with `except` clauses.
    Protected,
    Finally(&'a [Stmt]),
    /// `exit` and the next register hold the `__exit__` method.
    With {
        exit: Reg,
        range: TextRange,
        is_async: bool,
    },
    Handling {
        saved: Reg,
        exception: Reg,
    },
    /// The body of `except ... as name`.
    Named(&'a str),
    /// The body of an `except*` clause, which no jump may leave.
    Group,
}

impl<'a> Generator<'a> {
    fn enter(&mut self, kind: BlockKind<'a>, catch: Option<Catch>) {
        self.unit.blocks.push(Block { kind, outer: std::mem::replace(&mut self.unit.catch, catch) });
    }

    /// Enters a block with a new handler, which the caller must place.
    fn protect(&mut self, kind: BlockKind<'a>, exception: Reg) -> Label {
        let label = self.label();
        self.enter(kind, Some(Catch { label, exception }));
        label
    }

    /// Leaves the innermost block, emitting its clean-up.
    fn leave(&mut self) -> Block<'a> {
        let block = self.unit.blocks.pop().expect("blocks are left as they were entered");
        self.unit.catch = block.outer;
        self.clean_up(block.kind);
        block
    }

    fn clean_up(&mut self, kind: BlockKind<'a>) {
        self.implying(!matches!(kind, BlockKind::With { .. }), |this| this.emit_clean_up(kind));
    }

    fn emit_clean_up(&mut self, kind: BlockKind<'a>) {
        match kind {
            BlockKind::Loop { .. } | BlockKind::Protected | BlockKind::Group => {}
            BlockKind::Finally(body) => self.body(body),
            BlockKind::With { exit, range, is_async } => {
                self.within(range, |this| _ = this.call_exit(exit, None, is_async))
            }
            BlockKind::Iterating(state) => self.emit(Instr::ForLeave { state }),
            BlockKind::Handling { saved, exception } => {
                self.emit(Instr::LeaveHandler { saved });
                // Its traceback holds the variables of whole calls.
                self.emit(Instr::Clear { dst: exception });
            }
            BlockKind::Named(name) => self.unbind_name(name),
        }
    }

    /// Emits the way out to the first `depth` blocks, and then `jump`, but stays where it is.
    fn leave_to(&mut self, depth: usize, jump: impl FnOnce(&mut Self)) {
        if self.unit.blocks[depth..].iter().any(|block| matches!(block.kind, BlockKind::Group)) {
            self.fail("'break', 'continue' and 'return' cannot appear in an except* block");
        }
        let catch = self.unit.catch;
        let left: Vec<_> = (depth..self.unit.blocks.len()).map(|_| self.leave()).collect();
        jump(self);
        self.unit.blocks.extend(left.into_iter().rev());
        self.unit.catch = catch;
    }

    /// The outermost saved exception and the innermost handled one.
    pub(super) fn handling(&self) -> Option<(Reg, Reg)> {
        let handlers = self.unit.blocks.iter().filter_map(|block| match block.kind {
            BlockKind::Handling { saved, exception } => Some((saved, exception)),
            _ => None,
        });
        handlers.reduce(|(saved, _), (_, exception)| (saved, exception))
    }

    /// Whether leaving from here runs a `finally` block or an `__exit__`.
    pub(super) fn cleans_up(&self) -> bool {
        self.unit
            .blocks
            .iter()
            .any(|block| matches!(block.kind, BlockKind::Finally(_) | BlockKind::With { .. }))
    }

    pub(super) fn return_value(&mut self, value: Option<&'a Expr>) {
        let may_rebind =
            |block: &Block<'_>| matches!(block.kind, BlockKind::Finally(_) | BlockKind::Named(_));
        let instruction = match value {
            None | Some(Expr::NoneLiteral(_)) => {
                self.emit(Instr::Nop);
                Instr::ReturnNone
            }
            Some(value) if self.unit.blocks.iter().any(may_rebind) => {
                let src = self.temporary();
                self.expression(src, value);
                Instr::Return { src }
            }
            Some(value) => Instr::Return { src: self.operand(value) },
        };
        let follows_other_lines = self.cleans_up();
        self.leave_to(0, |this| this.implying(follows_other_lines, |this| this.emit(instruction)));
    }

    pub(super) fn leave_iteration(&mut self, is_break: bool) {
        self.emit(Instr::Nop);
        let innermost =
            self.unit.blocks.iter().enumerate().rev().find_map(|(depth, block)| match block.kind {
                BlockKind::Loop { header, end } => Some((depth, header, end)),
                _ => None,
            });
        match innermost {
            Some((depth, _, end)) if is_break => {
                let is_for = |block: &Block<'_>| matches!(block.kind, BlockKind::Iterating(_));
                let depth = depth - usize::from(self.unit.blocks[..depth].last().is_some_and(is_for));
                self.leave_to(depth, |this| this.jump(end))
            }
            Some((depth, header, _)) => self.leave_to(depth, |this| this.back_edge(header)),
            None if self.unit.blocks.iter().any(|block| matches!(block.kind, BlockKind::Group)) => {
                self.leave_to(0, |_| {})
            }
            None if is_break => self.fail("'break' outside loop"),
            None => self.fail("'continue' not properly in loop"),
        }
    }

    pub(super) fn loop_header(&mut self) -> Header {
        let label = self.label();
        self.place(label);
        Header { label, site: self.site(self.here(), None) }
    }

    pub(super) fn back_edge(&mut self, header: Header) {
        self.branch(Instr::Loop { site: header.site, target: 0 }, header.label);
    }

    /// Takes the registers of a loop over `iterable`.
    pub(super) fn prepare_loop(&mut self, iterable: &'a Expr, is_async: bool) -> Reg {
        let state = self.unit.top;
        self.within(iterable.range(), |this| {
            if is_async {
                let src = this.operand(iterable);
                this.emit(Instr::Async { dst: state, src, step: AsyncStep::Iterate });
                return (state + 1..state + FOR_STATE).for_each(|dst| this.emit(Instr::LoadNone { dst }));
            }
            let src = this.iterable(iterable);
            this.emit(Instr::ForPrepare { state, src });
        });
        self.temporaries(FOR_STATE.into())
    }

    pub(super) fn next_item(
        &mut self,
        state: Reg,
        target: &'a Expr,
        iterable: &Expr,
        is_async: bool,
        exhausted: Label,
    ) {
        if is_async {
            return self.within(iterable.range(), |this| this.next_async_item(state, target, exhausted));
        }
        self.within(iterable.range(), |this| {
            let dst = this.register_for_target(target);
            this.branch(Instr::ForNext { dst, state, skip: 0 }, exhausted);
            this.store(target, dst);
        });
    }

    fn next_async_item(&mut self, iterator: Reg, target: &'a Expr, exhausted: Label) {
        let (item, class, arrived, failed) = (self.temporary(), self.temporary(), self.label(), self.label());
        let handler = self.protect(BlockKind::Protected, item);
        self.await_step(item, iterator, AsyncStep::Next);
        self.leave();
        self.jump(arrived);
        self.place(handler);
        self.load_library(class, "builtins", "StopAsyncIteration");
        self.branch(Instr::JumpUnlessCaught { exception: item, class, skip: 0 }, failed);
        self.jump(exhausted);
        self.place(failed);
        self.emit(Instr::Reraise { src: item });
        self.place(arrived);
        self.store(target, item);
    }

    pub(super) fn for_loop(&mut self, repeat: &'a ast::StmtFor) {
        let state = self.prepare_loop(&repeat.iter, repeat.is_async);
        let (header, exhausted) = (self.loop_header(), self.label());
        self.next_item(state, &repeat.target, &repeat.iter, repeat.is_async, exhausted);
        self.loop_body(header, exhausted, Some(state), &repeat.body, &repeat.orelse);
    }

    pub(super) fn while_loop(&mut self, repeat: &'a ast::StmtWhile) {
        let (header, exhausted) = (self.loop_header(), self.label());
        self.jump_if(&repeat.test, false, exhausted);
        self.loop_body(header, exhausted, None, &repeat.body, &repeat.orelse);
    }

    fn loop_body(
        &mut self,
        header: Header,
        exhausted: Label,
        state: Option<Reg>,
        body: &'a [Stmt],
        otherwise: &'a [Stmt],
    ) {
        let (end, depth) = (self.label(), self.unit.blocks.len());
        state.into_iter().for_each(|state| self.enter(BlockKind::Iterating(state), self.unit.catch));
        self.enter(BlockKind::Loop { header, end }, self.unit.catch);
        self.body(body);
        self.unit.blocks.truncate(depth);
        self.back_edge(header);
        self.place(exhausted);
        self.body(otherwise);
        self.place(end);
    }

    /// Leaves a protected block normally towards `end`, and then emits its `handler`, which only cleans up.
    fn leave_with_handler(&mut self, end: Label, handler: Label, exception: Reg) {
        let block = self.leave();
        self.jump(end);
        self.place(handler);
        self.clean_up(block.kind);
        self.emit_implied(Instr::Reraise { src: exception });
    }

    /// Emits `body` with `exception` as the one being handled, and re-raises it if `body` runs to its end.
    /// `body` gets the depth of blocks to leave to otherwise.
    fn handle(&mut self, exception: Reg, body: impl FnOnce(&mut Self, usize)) {
        let (saved, raised, depth) = (self.temporary(), self.temporary(), self.unit.blocks.len());
        self.emit_implied(Instr::EnterHandler { saved, exception });
        let handler = self.protect(BlockKind::Handling { saved, exception }, raised);
        body(self, depth);
        self.implying(true, |this| this.copy(raised, exception));
        self.place(handler);
        self.leave();
        self.emit_implied(Instr::Reraise { src: raised });
    }

    pub(super) fn try_statement(&mut self, attempt: &'a ast::StmtTry) {
        self.emit(Instr::Nop);
        if attempt.finalbody.is_empty() {
            return self.try_except(attempt);
        }
        // The register is written only once the body has been abandoned, so the body may use it too.
        let (exception, end) = (self.unit.top, self.label());
        let handler = self.protect(BlockKind::Finally(&attempt.finalbody), exception);
        self.within(self.range, |this| this.try_except(attempt));
        self.leave();
        self.jump(end);
        self.place(handler);
        self.temporary();
        self.handle(exception, |this, _| {
            this.body(&attempt.finalbody);
            this.raise_after(attempt.finalbody.last());
        });
        self.place(end);
    }

    /// Raises the exception that is being handled again, on the line of what has run last.
    fn raise_after(&mut self, last: Option<&impl Ranged>) {
        self.within(last.map_or(self.range, Ranged::range), |this| this.emit_implied(Instr::RaiseHandled));
    }

    fn try_except(&mut self, attempt: &'a ast::StmtTry) {
        if attempt.handlers.is_empty() {
            return self.body(&attempt.body);
        }
        let (exception, end) = (self.unit.top, self.label());
        let handler = self.protect(BlockKind::Protected, exception);
        self.body(&attempt.body);
        self.leave();
        self.body(&attempt.orelse);
        self.jump(end);
        self.place(handler);
        self.temporary();
        self.handle(exception, |this, depth| {
            if attempt.is_star {
                this.implying(true, |this| this.group_clauses(&attempt.handlers, exception));
                return this.leave_to(depth, |this| this.jump(end));
            }
            for (index, ast::ExceptHandler::ExceptHandler(clause)) in attempt.handlers.iter().enumerate() {
                this.within(clause.range, |this| {
                    if clause.type_.is_none() && index + 1 < attempt.handlers.len() {
                        this.fail("default 'except:' must be last");
                    }
                    this.except_clause(clause, exception, depth, end);
                });
            }
            this.raise_after(attempt.handlers.last());
        });
        self.place(end);
    }

    fn except_clause(
        &mut self,
        clause: &'a ast::ExceptHandlerExceptHandler,
        exception: Reg,
        depth: usize,
        end: Label,
    ) {
        let next = self.label();
        self.emit(Instr::Nop);
        if let Some(class) = &clause.type_ {
            self.within(class.range(), |this| {
                let class = this.operand(class);
                this.branch(Instr::JumpUnlessCaught { exception, class, skip: 0 }, next);
            });
        }
        self.clause_body(clause, exception);
        self.leave_to(depth, |this| this.jump(end));
        self.place(next);
    }

    fn clause_body(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, exception: Reg) {
        if let Some(name) = &clause.name {
            self.store_name(name, exception);
            let (raised, done) = (self.temporary(), self.label());
            let handler = self.protect(BlockKind::Named(name), raised);
            self.body(&clause.body);
            self.leave_with_handler(done, handler, raised);
            self.place(done);
        } else {
            self.body(&clause.body);
        }
    }

    /// Gives each `except*` clause its part of `exception`, and raises what they leave or raise, if anything.
    fn group_clauses(&mut self, clauses: &'a [ast::ExceptHandler], exception: Reg) {
        let (rest, list, done) = (self.temporary(), self.temporary(), self.label());
        self.copy(rest, exception);
        self.emit(Instr::BuildList { dst: list, items: list, count: 0 });
        for ast::ExceptHandler::ExceptHandler(clause) in clauses {
            self.within(clause.range, |this| this.group_clause(clause, rest, list));
        }
        self.emit(Instr::ListAppend { list, src: rest });
        self.call_library(rest, GROUPS, "prepare_reraise", |this| {
            this.push_copy(exception);
            this.push_copy(list);
        });
        self.branch(Instr::JumpNone { src: rest, when: true, skip: 0 }, done);
        self.emit(Instr::Reraise { src: rest });
        self.place(done);
    }

    fn group_clause(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, rest: Reg, list: Reg) {
        let Some(class) = &clause.type_ else { return self.fail("expected one or more exception types") };
        let (exception, saved, raised, next) =
            (self.temporary(), self.temporary(), self.temporary(), self.label());
        self.call_library(raised, GROUPS, "match_group", |this| {
            this.push_copy(rest);
            this.push_expression(class);
        });
        self.emit(Instr::UnpackPair { first: exception, second: rest, src: raised });
        self.branch(Instr::JumpNone { src: exception, when: true, skip: 0 }, next);
        self.emit(Instr::EnterHandler { saved, exception });
        let handler = self.protect(BlockKind::Handling { saved, exception }, raised);
        self.enter(BlockKind::Group, self.unit.catch);
        self.clause_body(clause, exception);
        self.leave();
        self.leave();
        self.jump(next);
        self.place(handler);
        self.emit_implied(Instr::LeaveHandler { saved });
        self.emit_implied(Instr::ListAppend { list, src: raised });
        self.place(next);
    }

    pub(super) fn with_statement(&mut self, items: &'a [ast::WithItem], body: &'a [Stmt], is_async: bool) {
        let Some((item, inner)) = items.split_first() else { return self.body(body) };
        if items.len() > MAX_WITH_ITEMS {
            return self
                .fail(format!("too many items in a 'with' statement (the limit is {MAX_WITH_ITEMS})"));
        }
        let range = item.context_expr.range();
        self.within(range, |this| {
            let (exit, base, end) = (this.temporaries(2), this.temporaries(2), this.label());
            let object = this.operand_for(base, &item.context_expr);
            let methods = if is_async {
                [Special::AsyncExit, Special::AsyncEnter]
            } else {
                [Special::Exit, Special::Enter]
            };
            this.emit(Instr::LoadSpecial { base: exit, object, method: methods[0] });
            this.emit(Instr::LoadSpecial { base, object, method: methods[1] });
            this.emit(Instr::CallMethod { dst: base, base, count: 0 });
            if is_async {
                this.await_step(base, base, AsyncStep::Enter);
            }
            let exception = base;
            let handler = this.protect(BlockKind::With { exit, range, is_async }, exception);
            item.optional_vars.iter().for_each(|target| this.store(target, base));
            this.with_statement(inner, body, is_async);
            this.leave();
            this.jump(end);
            this.place(handler);
            this.handle(exception, |this, depth| {
                let (src, unhandled) = (this.call_exit(exit, Some(exception), is_async), this.label());
                this.branch(Instr::JumpTruth { src, when: false, skip: 0 }, unhandled);
                this.leave_to(depth, |this| this.jump(end));
                this.place(unhandled);
            });
            this.place(end);
        });
    }

    /// Returns the register that holds the result.
    fn call_exit(&mut self, exit: Reg, exception: Option<Reg>, is_async: bool) -> Reg {
        let base = self.temporaries(5);
        self.copy(base, exit);
        self.copy(base + 1, exit + 1);
        match exception {
            Some(exception) => self.emit(Instr::ExceptionInfo { dst: base + 2, exception }),
            None => (base + 2..base + 5).for_each(|dst| self.emit(Instr::LoadNone { dst })),
        }
        self.emit(Instr::CallMethod { dst: base, base, count: 3 });
        if is_async {
            self.await_step(base, base, AsyncStep::Exit);
        }
        base
    }
}
