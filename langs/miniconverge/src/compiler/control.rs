//! Compiles bounds and control structures to jumps.

use std::mem::replace;

use tracewright::{Gc, Value};

use super::expressions::Argument;
use super::{Bound, CALL_FAILS, Compiler, Label, LoopLabels, Target};
use crate::bytecode::{Op, Operand, Point};
use crate::syntax::Compiled;
use crate::syntax::ast::{Block, Catch, Comparison, Expr, Kind, Loop};

impl Compiler<'_> {
    /// Compiles in a plain bound, whose failure goes to `on_failure`.
    pub fn bounded(
        &mut self,
        on_failure: Label,
        compile: impl FnOnce(&mut Self) -> Compiled<()>,
    ) -> Compiled<()> {
        let outer = (replace(&mut self.bound, Bound { on_failure, resumes: false }), self.next_slot);
        compile(self)?;
        (self.bound, self.next_slot) = outer;
        Ok(())
    }

    /// Compiles in a plain bound that carries on in the same way whether it succeeds or fails.
    pub fn line(&mut self, compile: impl FnOnce(&mut Self) -> Compiled<()>) -> Compiled<()> {
        let end = self.label();
        self.bounded(end, compile).map(|()| self.place(end))
    }

    pub fn block(&mut self, block: &Block) -> Compiled<()> {
        block.iter().try_for_each(|expr| self.line(|this| this.expr(expr, None)))
    }

    /// Gives the label, still to be placed, that is reached when `condition` fails.
    fn test(&mut self, condition: &Expr, target: Target) -> Compiled<Label> {
        let otherwise = self.label();
        self.bounded(otherwise, |this| this.expr(condition, target)).map(|()| otherwise)
    }

    fn jump(&mut self, label: Label) {
        self.branch(Op::Jump, label);
    }

    /// Jumps to `end`, and places `otherwise` after that.
    fn end_arm(&mut self, end: Label, otherwise: Label) {
        self.jump(end);
        self.place(otherwise);
    }

    pub fn leave(&mut self, value: Operand, resume: Option<Gc<Point>>) {
        self.emit(self.generator.map_or(Op::Return { value }, |generator| Op::Yield {
            value,
            generator,
            resume,
        }));
    }

    pub fn control(&mut self, expr: &Expr, target: Target) -> Compiled<()> {
        let end = self.label();
        match &expr.kind {
            Kind::Conjunction(parts) => {
                let (last, others) = parts.split_last().expect("two parts or more");
                others.iter().try_for_each(|part| self.expr(part, None))?;
                return self.expr(last, target);
            }
            Kind::Alternation(arms) => return self.alternation(arms, target),
            Kind::Yield(value) => {
                let value = self.operand(value, true)?;
                self.leave(value, Some(self.point(self.pc() + 1)));
                self.give(target, value);
                return Ok(());
            }
            Kind::Not(operand) => {
                let otherwise = self.test(operand, None)?;
                self.end_arm(self.bound.on_failure, otherwise);
            }
            Kind::If(arms, last) => {
                for (condition, block) in arms {
                    let otherwise = self.test(condition, None)?;
                    self.block(block)?;
                    self.end_arm(end, otherwise);
                }
                match last {
                    Some(block) => self.block(block)?,
                    None => self.emit(Op::Unmatched),
                }
            }
            Kind::Assert(condition) => {
                let otherwise = self.test(condition, None)?;
                self.end_arm(end, otherwise);
                self.emit(Op::Untrue);
            }
            Kind::Loop(repetition) => {
                self.bounded(self.bound.on_failure, |this| this.repetition(repetition))?
            }
            Kind::Try(body, catches) => self.line(|this| this.attempt(body, catches, end))?,
            Kind::Return(value) => self.bounded(CALL_FAILS, |this| {
                let value = value.as_ref().map_or(Ok(Self::NULL), |value| this.operand(value, true))?;
                this.leave(value, None);
                Ok(())
            })?,
            Kind::Raise(exception) => {
                let exception = self.operand(exception, true)?;
                self.emit(Op::Raise { exception });
            }
            Kind::Fail => self.emit(Op::Fail),
            Kind::Break | Kind::Continue => match (self.enclosing_loop, &expr.kind) {
                (Some(labels), Kind::Break) => self.jump(labels.on_break),
                (Some(labels), _) => self.jump(labels.on_continue),
                (None, _) => {
                    return self.error("'break' and 'continue' are allowed only in the body of a loop.");
                }
            },
            Kind::Pass => {}
            _ => unreachable!("`dispatch` compiles the rest"),
        }
        self.place(end);
        self.give(target, Self::NULL);
        Ok(())
    }

    /// In a header, the choice point is the number of the arm that last succeeded.
    fn alternation(&mut self, arms: &[Expr], target: Target) -> Compiled<()> {
        let end = self.label();
        let choice = self.bound.resumes.then(|| self.reserve(1)).transpose()?;
        let mut resumptions = Vec::new();
        for (index, arm) in (0..).zip(arms) {
            let otherwise = self.test(arm, target)?;
            if let Some(to) = choice {
                self.emit(Op::Constant { to, value: Value::int(index) });
                resumptions.push((to, index, otherwise));
            }
            self.end_arm(end, otherwise);
        }
        self.emit(Op::Jump);
        if choice.is_some() {
            let retry = self.label();
            self.place(retry);
            for (left, index, next_arm) in resumptions {
                let right = self.constant(Value::int(index))?;
                self.branch(
                    Op::Compare { comparison: Comparison::NotEqual, to: self.scratch, left, right },
                    next_arm,
                );
            }
            self.bound.on_failure = retry;
        }
        self.place(end);
        Ok(())
    }

    fn repetition(&mut self, repetition: &Loop) -> Compiled<()> {
        let (outer, start) = (self.bound, self.pc());
        let (exhausted, on_continue, on_break) = (self.label(), self.label(), self.label());
        self.bound = Bound { on_failure: exhausted, resumes: repetition.is_for };
        self.expr(&repetition.header, None)?;
        let newest_choice = replace(&mut self.bound, outer).on_failure;

        let outer_loop = self.enclosing_loop.replace(LoopLabels { on_continue, on_break });
        self.block(&repetition.body)?;
        self.enclosing_loop = outer_loop;
        self.place(on_continue);
        if repetition.is_for {
            self.jump(newest_choice);
        } else {
            self.emit(Op::Loop { header: start, site: self.point(start).site });
        }
        for (label, clause) in [(exhausted, &repetition.exhausted), (on_break, &repetition.broken)] {
            self.place(label);
            self.block(clause)?;
            self.emit(Op::Jump);
        }
        Ok(())
    }

    fn attempt(&mut self, body: &Block, catches: &[Catch], end: Label) -> Compiled<()> {
        let (handler, exception, unwinding) = (self.label(), self.reserve(1)?, self.reserve(1)?);
        let outer = replace(&mut self.handler, handler);
        self.block(body)?;
        self.handler = outer;
        self.end_arm(end, handler);
        self.emit(Op::Catch { exception, unwinding });
        for catch in catches {
            let otherwise = self.label();
            self.position = catch.class.position;
            self.bounded(otherwise, |this| {
                this.send(
                    Argument::Expr(&catch.class),
                    "instantiated",
                    &[Argument::Ready(exception)],
                    this.scratch,
                )
            })?;
            catch.variable.iter().try_for_each(|text| self.assign(text, exception))?;
            self.block(&catch.body)?;
            self.end_arm(end, otherwise);
        }
        self.emit(Op::Reraise { unwinding });
        Ok(())
    }
}
