//! Blocks, branches and loops. A trace is linear, so each decision becomes a guard.

use super::expression::without_brackets;
use super::pattern::{alternatives, checked};
use super::{Twin, recorder, recorder_here};
use crate::location::{self, quote};
use crate::names::{hidden, support, target_of};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    BinOp, Block, Expr, ExprBreak, ExprForLoop, ExprMatch, ExprRange, Label, Local, RangeLimits, Stmt,
    parse_quote_spanned,
};

pub const NEEDS_UNROLL: &str = "a trace unrolls this loop: if it makes only a few rounds, mark the function \
    #[traced(unroll)]; if not, move it into an #[elidable] or #[opaque] function, or a `Frame`";

/// The operands of a chain of `&&`.
fn conjuncts<'a>(condition: &'a Expr, found: &mut Vec<&'a Expr>) {
    match condition {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
            conjuncts(&binary.left, found);
            conjuncts(&binary.right, found);
        }
        _ => found.push(condition),
    }
}

fn has_let(condition: &Expr) -> bool {
    let mut parts = Vec::new();
    conjuncts(condition, &mut parts);
    parts.iter().any(|part| matches!(part, Expr::Let(_)))
}

/// The receiver and `true` if this is a call of `method`, and otherwise the expression itself.
fn without_call<'a>(expression: &'a Expr, method: &str) -> (&'a Expr, bool) {
    match without_brackets(expression) {
        Expr::MethodCall(call) if call.method == method => (without_brackets(&call.receiver), true),
        other => (other, false),
    }
}

impl Twin {
    pub(super) fn block(&mut self, block: &Block, at: usize) -> TokenStream {
        let statements: TokenStream =
            self.scoped(|twin| block.stmts.iter().map(|statement| twin.statement(statement, at)).collect());
        quote!({ #statements })
    }

    fn statement(&mut self, statement: &Stmt, at: usize) -> TokenStream {
        let (twin, semicolon) = match statement {
            Stmt::Local(local) => return location::at(local.let_token.span, || self.local(local, at)),
            Stmt::Item(item) => return item.to_token_stream(),
            Stmt::Expr(expression, semicolon) => (self.expression(expression, at), semicolon),
            Stmt::Macro(invocation) => (
                location::at(invocation.mac.bang_token.span, || self.macro_call(&invocation.mac, at)),
                &invocation.semi_token,
            ),
        };
        // Braces let an expression without a semicolon stand before another statement.
        if semicolon.is_some() { quote!(#twin;) } else { quote!({ #twin }) }
    }

    fn local(&mut self, local: &Local, at: usize) -> TokenStream {
        let pattern = &local.pat;
        let Some(init) = &local.init else {
            let shadows = self.declare(pattern);
            return quote!(let #pattern; #shadows);
        };
        if let (syn::Pat::Ident(name), Expr::Closure(closure)) = (pattern, without_brackets(&init.expr)) {
            return self.local_closure(&name.ident, closure);
        }
        let value = self.scrutinee(&init.expr, &[pattern], at);
        let otherwise = init.diverge.as_ref().map(|(_, otherwise)| self.expression(otherwise, at));
        let (otherwise, temp) = (otherwise.iter(), self.temp(at));
        let (shadows, pattern) = (self.bind(pattern, &temp), checked(pattern));
        quote!(let #pattern = #value #(else { #otherwise })*; #shadows)
    }

    /// A `bool` on which the trace depends.
    pub(super) fn condition(&mut self, condition: &Expr, at: usize) -> TokenStream {
        let (value, temp, support, recorder) =
            (self.expression(condition, at), self.temp(at), support(), recorder_here());
        quote!(#support::branch(#value, #temp, #recorder))
    }

    /// The condition of an `if`, `while` or match arm, and statements that its body must start with.
    fn header(&mut self, condition: &Expr, at: usize) -> (TokenStream, TokenStream) {
        let mut parts = Vec::new();
        conjuncts(condition, &mut parts);
        let (mut tests, mut prologue) = (Vec::new(), TokenStream::new());
        for (index, part) in parts.iter().enumerate() {
            let Expr::Let(test) = part else {
                tests.push(self.condition(part, at));
                continue;
            };
            let (pattern, value, temp) =
                (&test.pat, self.scrutinee(&test.expr, &[&test.pat], at), self.temp(at));
            let checked = checked(pattern);
            tests.push(quote!(let #checked = #value));
            let (names, shadows) = self.bindings(pattern, &temp);
            let declaration = quote!(let (#(mut #names,)*) = (#(#shadows,)*));
            if index + 1 < parts.len() {
                tests.push(declaration);
            } else {
                prologue = quote!(#declaration;);
            }
        }
        (quote!(#(#tests)&&*), prologue)
    }

    /// `condition { body }`
    fn guarded_block(&mut self, condition: &Expr, body: &Block, at: usize) -> TokenStream {
        self.scoped(|twin| {
            let (test, prologue) = twin.header(condition, at);
            let body = twin.block(body, at);
            quote!(#test { #prologue #body })
        })
    }

    pub(super) fn control(&mut self, expression: &Expr, at: usize) -> TokenStream {
        let twin = match expression {
            Expr::Block(block) => {
                self.breakable(&block.label, false, at, |twin| twin.block(&block.block, at))
            }
            Expr::If(branch) => {
                let taken = self.guarded_block(&branch.cond, &branch.then_branch, at);
                let otherwise =
                    branch.else_branch.iter().map(|(_, otherwise)| self.expression(otherwise, at));
                quote!(if #taken #(else { #otherwise })*)
            }
            Expr::Match(choice) => self.choice(choice, at),
            Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_) if !self.unroll => {
                let keyword = expression.to_token_stream().into_iter().next();
                self.reject(&keyword, NEEDS_UNROLL)
            }
            Expr::While(repeat) => self.breakable(&repeat.label, true, at, |twin| {
                let body = twin.guarded_block(&repeat.cond, &repeat.body, at);
                quote!(while #body)
            }),
            Expr::Loop(repeat) => self.breakable(&repeat.label, true, at, |twin| {
                let body = twin.block(&repeat.body, at);
                quote!(loop #body)
            }),
            Expr::ForLoop(repeat) => self.counted_loop(repeat, at),
            Expr::Break(jump) => self.leave(jump, at),
            Expr::Continue(jump) => jump.to_token_stream(),
            Expr::Return(jump) => {
                let value = jump.expr.as_ref().map(|value| self.expression(value, at));
                let value = value.map(|value| self.give_result(value, at));
                quote!(return #value)
            }
            Expr::Try(attempt) => self.question_mark(&attempt.expr, at),
            Expr::Unsafe(_) => {
                self.reject(expression, "`unsafe` cannot be traced; move it into an #[opaque] function")
            }
            _ => self
                .reject(expression, "this expression cannot be traced; move it into an #[opaque] function"),
        };
        quote!((#twin))
    }

    /// Translates a loop or a block, such that a `break` out of it with a value leaves that value's shadow at `at`.
    fn breakable(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        at: usize,
        inside: impl FnOnce(&mut Twin) -> TokenStream,
    ) -> TokenStream {
        let outer = self.loops.len();
        self.loops.extend(is_loop.then_some(at));
        let body = inside(self);
        self.loops.truncate(outer);
        let Some(label) = label else { return body };
        let target = target_of(&label.name);
        quote!({ let #target = #at; #label #body })
    }

    fn leave(&mut self, jump: &ExprBreak, at: usize) -> TokenStream {
        let label = &jump.label;
        let target = match label {
            Some(label) => Some(target_of(label).to_token_stream()),
            None => self.loops.last().map(ToTokens::to_token_stream),
        };
        let (Some(value), Some(target)) = (&jump.expr, target) else { return quote!(break #label) };
        let (support, temps) = (support(), hidden("__temps"));
        let (value, temp) = (self.expression(value, at), self.temp(at));
        quote!(break #label #support::give(#value, #temp, &mut #temps[#target]))
    }

    fn question_mark(&mut self, operand: &Expr, at: usize) -> TokenStream {
        let (operand, temp, recorder) = (self.expression(operand, at), self.temp(at), recorder());

        let (split, propagate) = (Twin::helper("split"), Twin::helper("propagate"));
        let value = hidden("__value");
        let failure = self.give_result(quote!(#propagate(#value, &mut #temp, #recorder)), at);
        quote!(match #split(#operand) {
            ::core::result::Result::Ok(#value) => { #temp = #recorder.part(#temp, 0); #value }
            ::core::result::Result::Err(#value) => return #failure,
        })
    }

    fn choice(&mut self, choice: &ExprMatch, at: usize) -> TokenStream {
        let patterns: Vec<_> = choice.arms.iter().map(|arm| &arm.pat).collect();
        let (value, temp) = (self.scrutinee(&choice.expr, &patterns, at), self.temp(at));
        let mut arms = TokenStream::new();
        for arm in &choice.arms {
            for pattern in alternatives(&arm.pat) {
                if let Some((_, guard)) = &arm.guard
                    && has_let(guard)
                {
                    arms.extend(self.scoped(|twin| {
                        // Names that an `if let` guard binds are in scope in the arm's body. So their shadows, and
                        // those of the pattern, are declared in the guard too.
                        let (names, shadows) = twin.bindings(pattern, &temp);
                        let (test, prologue) = twin.header(guard, at + 1);
                        let (pattern, body) = (checked(pattern), twin.expression(&arm.body, at));
                        quote!(#pattern if let (#(mut #names,)*) = (#(#shadows,)*) && #test => { #prologue #body })
                    }));
                    continue;
                }
                let guard = arm.guard.as_ref().map(|(_, guard)| {
                    self.scoped(|twin| {
                        let (shadows, test) = (twin.bind(pattern, &temp), twin.condition(guard, at + 1));
                        quote!(if { #shadows #test })
                    })
                });
                arms.extend(self.scoped(|twin| {
                    let (shadows, body) = (twin.bind(pattern, &temp), twin.expression(&arm.body, at));
                    let pattern = checked(pattern);
                    quote!(#pattern #guard => { #shadows #body })
                }));
            }
        }
        quote!(match #value { #arms })
    }

    fn counted_loop(&mut self, repeat: &ExprForLoop, at: usize) -> TokenStream {
        let (range, reversed) = without_call(&repeat.expr, "rev");
        let Expr::Range(ExprRange { start: Some(start), limits, end: Some(end), .. }) = range else {
            return self.loop_over_chain(repeat, at);
        };
        let (low, high) = (hidden("__low"), hidden("__high"));
        let (label, pattern, body, support) = (&repeat.label, &repeat.pat, &repeat.body, support());
        let (more, item) = (hidden("__more"), hidden("__item"));
        let (next, step) = if reversed { (&high, quote!(#high -= 1;)) } else { (&low, quote!(#low += 1;)) };
        let (setup, test, advance) = match limits {
            RangeLimits::HalfOpen(_) if reversed => {
                (None, quote!(#low < #high), quote!(#step let #pattern = #next;))
            }
            RangeLimits::HalfOpen(_) => (None, quote!(#low < #high), quote!(let #pattern = #next; #step)),
            // The last item may be the type's largest or smallest, so no step follows it.
            RangeLimits::Closed(_) => (
                Some(quote!(let mut #more = #low <= #high;)),
                quote!(#more),
                quote!(let #item = #next; #more = #low < #high; if #more { #step } let #pattern = #item;),
            ),
        };
        let lowered: Block = parse_quote_spanned!(location::current()=> {
            let (mut #low, mut #high) = #support::same_type(#start, #end);
            #setup
            #label while #test { #advance #body }
        });
        self.block(&lowered, at)
    }
}
