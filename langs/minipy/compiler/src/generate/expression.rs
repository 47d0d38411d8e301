//! Expressions: operands, operators, attributes, subscripts and yields.

use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_text_size::{Ranged, TextRange};

use super::Generator;
use super::display::Collection;
use super::variable::Place;
use crate::{AsyncStep, Instr, Reg, Resume, UnaryOp, fold};

/// An evaluated subscript.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Int(i16),
    Register(Reg),
    Slice(Reg),
}

impl<'a> Generator<'a> {
    /// The register of a plain local that keeps its value through the current statement's expressions.
    pub(super) fn stable_local(&self, expression: &Expr) -> Option<Reg> {
        match self.place_of(&expression.as_name_expr()?.id) {
            Place::Local(register, symbol) if !symbol.rebound_in.contains(&self.statement) => Some(register),
            _ => None,
        }
    }

    /// Evaluates to a register that must not be written: the variable's own, or a new temporary.
    pub(super) fn operand(&mut self, expression: &'a Expr) -> Reg {
        let register = self.stable_local(expression).unwrap_or_else(|| self.temporary());
        self.expression(register, expression);
        register
    }

    /// As `operand`, for the first operand of an instruction that writes `dst`.
    pub(super) fn operand_for(&mut self, dst: Reg, expression: &'a Expr) -> Reg {
        let register = self.stable_local(expression).unwrap_or_else(|| self.scratch(dst));
        self.expression(register, expression);
        register
    }

    pub(super) fn expression(&mut self, dst: Reg, expression: &'a Expr) {
        self.within(expression.range(), |this| match fold::constant(expression) {
            Some(constant) => this.load_constant(dst, constant),
            None => this.computed(dst, expression),
        });
    }

    fn computed(&mut self, dst: Reg, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.id == "__debug__" => {
                self.emit(Instr::LoadBool { dst, value: self.scopes.options.optimisation == 0 });
            }
            Expr::Name(name) => self.load_name(dst, &name.id),
            Expr::BinOp(binary) => {
                let a = self.operand_for(dst, &binary.left);
                self.binary(dst, a, binary.op, &binary.right, false);
            }
            Expr::UnaryOp(unary) => {
                let src = self.operand_for(dst, &unary.operand);
                self.emit(match unary.op {
                    ast::UnaryOp::Not => Instr::Not { dst, src },
                    ast::UnaryOp::USub => Instr::Unary { dst, src, op: UnaryOp::Neg },
                    ast::UnaryOp::UAdd => Instr::Unary { dst, src, op: UnaryOp::Pos },
                    ast::UnaryOp::Invert => Instr::Unary { dst, src, op: UnaryOp::Invert },
                });
            }
            Expr::BoolOp(chain) => self.short_circuit(dst, chain),
            Expr::Compare(compare) => self.comparison(dst, compare),
            Expr::If(choice) => {
                let (otherwise, end) = (self.label(), self.label());
                self.jump_if(&choice.test, false, otherwise);
                self.expression(dst, &choice.body);
                self.jump(end);
                self.place(otherwise);
                self.expression(dst, &choice.orelse);
                self.place(end);
            }
            Expr::Named(named) => {
                let value = self.scratch(dst);
                self.expression(value, &named.value);
                self.store(&named.target, value);
                self.copy(dst, value);
            }
            Expr::Attribute(attribute) => {
                let object = self.operand_for(dst, &attribute.value);
                let site = self.attribute_site(&attribute.attr);
                self.point_at(attribute);
                self.emit(Instr::LoadAttr { dst, object, site });
            }
            Expr::Subscript(subscript) => {
                let object = self.operand_for(dst, &subscript.value);
                let index = self.index(&subscript.slice);
                self.get_item(dst, object, index);
            }
            Expr::Slice(slice) => {
                let bounds = self.bounds(slice);
                self.emit(Instr::BuildSlice { dst, bounds });
            }
            Expr::Call(call) => self.call(dst, call),
            Expr::Tuple(tuple) => self.collection(dst, Collection::Tuple, &tuple.elts),
            Expr::List(list) => self.collection(dst, Collection::List, &list.elts),
            Expr::Set(set) => self.collection(dst, Collection::Set, &set.elts),
            Expr::Dict(dict) => self.dict(dst, &dict.items),
            Expr::FString(string) => self.f_string(dst, string),
            Expr::TString(string) => self.t_string(dst, string),
            Expr::ListComp(list) => self.list_comprehension(dst, list),
            Expr::SetComp(set) => self.set_comprehension(dst, set),
            Expr::DictComp(dict) => self.dict_comprehension(dst, dict),
            Expr::Generator(generator) => self.generator_expression(dst, generator),
            Expr::Lambda(lambda) => self.lambda(dst, lambda),
            Expr::Yield(ast::ExprYield { value, .. }) => self.yield_value(dst, value.as_deref()),
            Expr::YieldFrom(ast::ExprYieldFrom { value, .. }) => self.yield_from(dst, value),
            Expr::Await(ast::ExprAwait { value, .. }) => {
                let src = self.operand_for(dst, value);
                self.await_step(dst, src, AsyncStep::Await);
            }
            Expr::StringLiteral(string) => self.load_constant(dst, self.source.string_constant(string)),
            Expr::IpyEscapeCommand(set) => self.load_constant(dst, self.source.frozen_set(set.range)),
            Expr::Starred(_) => self.fail("can't use starred expression here"),
            _ => self.fail("invalid syntax"),
        }
    }

    /// In a chain of attributes over several lines, a traceback names the line of the one that failed.
    pub(super) fn point_at(&mut self, attribute: &ast::ExprAttribute) {
        if self.source.line_of(attribute.attr.start()) != self.source.line_of(self.range.start()) {
            self.range = TextRange::new(attribute.attr.start(), self.range.end());
        }
    }

    pub(super) fn binary(&mut self, dst: Reg, a: Reg, operator: Operator, right: &'a Expr, in_place: bool) {
        let instruction = match (operator, fold::small_int(right)) {
            (Operator::Add, Some(value)) => Instr::AddInt { dst, a, value, in_place },
            (Operator::Sub, Some(value)) => Instr::SubInt { dst, a, value, in_place },
            (Operator::Mult, Some(value)) => Instr::MulInt { dst, a, value, in_place },
            (Operator::FloorDiv, Some(value @ 1..)) => Instr::FloorDivInt { dst, a, value, in_place },
            (Operator::Mod, Some(value @ 1..)) => Instr::ModInt { dst, a, value, in_place },
            (Operator::BitAnd, Some(value)) => Instr::AndInt { dst, a, value, in_place },
            (Operator::LShift, Some(value @ 0..64)) => Instr::ShlInt { dst, a, value, in_place },
            (Operator::RShift, Some(value @ 0..64)) => Instr::ShrInt { dst, a, value, in_place },
            _ => {
                let b = if a == dst { self.operand(right) } else { self.operand_for(dst, right) };
                match operator {
                    Operator::Add => Instr::Add { dst, a, b, in_place },
                    Operator::Sub => Instr::Sub { dst, a, b, in_place },
                    Operator::Mult => Instr::Mul { dst, a, b, in_place },
                    Operator::MatMult => Instr::MatMul { dst, a, b, in_place },
                    Operator::Div => Instr::TrueDiv { dst, a, b, in_place },
                    Operator::FloorDiv => Instr::FloorDiv { dst, a, b, in_place },
                    Operator::Mod => Instr::Mod { dst, a, b, in_place },
                    Operator::Pow => Instr::Pow { dst, a, b, in_place },
                    Operator::LShift => Instr::Shl { dst, a, b, in_place },
                    Operator::RShift => Instr::Shr { dst, a, b, in_place },
                    Operator::BitAnd => Instr::And { dst, a, b, in_place },
                    Operator::BitOr => Instr::Or { dst, a, b, in_place },
                    Operator::BitXor => Instr::Xor { dst, a, b, in_place },
                }
            }
        };
        self.emit(instruction);
    }

    fn bounds(&mut self, slice: &'a ast::ExprSlice) -> Reg {
        let bounds = self.temporaries(3);
        for (dst, bound) in (bounds..).zip([&slice.lower, &slice.upper, &slice.step]) {
            self.expression_or_none(dst, bound.as_deref());
        }
        bounds
    }

    fn expression_or_none(&mut self, dst: Reg, expression: Option<&'a Expr>) {
        match expression {
            Some(expression) => self.expression(dst, expression),
            None => self.emit(Instr::LoadNone { dst }),
        }
    }

    pub(super) fn index(&mut self, index: &'a Expr) -> Index {
        match (index, fold::small_int(index)) {
            (_, Some(value)) => Index::Int(value),
            (Expr::Slice(slice), _) => Index::Slice(self.bounds(slice)),
            _ => Index::Register(self.operand(index)),
        }
    }

    pub(super) fn get_item(&mut self, dst: Reg, object: Reg, index: Index) {
        self.emit(match index {
            Index::Int(index) => Instr::GetItemInt { dst, object, index },
            Index::Register(index) => Instr::GetItem { dst, object, index },
            Index::Slice(bounds) => Instr::GetSlice { dst, object, bounds },
        });
    }

    pub(super) fn set_item(&mut self, object: Reg, index: Index, src: Reg) {
        self.emit(match index {
            Index::Int(index) => Instr::SetItemInt { object, index, src },
            Index::Register(index) => Instr::SetItem { object, index, src },
            Index::Slice(bounds) => Instr::SetSlice { object, bounds, src },
        });
    }

    /// The site of the yield that is emitted next.
    fn resume_site(&mut self, dst: Reg, delegate: Option<Reg>) -> u16 {
        let resume = Resume {
            yield_pc: self.here(),
            dst,
            delegate,
            handling: self.handling(),
            cleans_up: self.cleans_up(),
        };
        self.site(resume.yield_pc + u32::from(delegate.is_none()), Some(resume))
    }

    pub(super) fn yield_value(&mut self, dst: Reg, value: Option<&'a Expr>) {
        // A throw may resume with nothing to send, which must not reach a variable.
        let sent = self.scratch(dst);
        let src = value.and_then(|value| self.stable_local(value)).unwrap_or(sent);
        self.expression_or_none(src, value);
        let site = self.resume_site(sent, None);
        self.emit(Instr::Yield { dst: sent, src, site });
        self.copy(dst, sent);
    }

    fn yield_from(&mut self, dst: Reg, value: &'a Expr) {
        let (sent, iterator) = (self.scratch(dst), self.temporary());
        let src = self.operand_for(iterator, value);
        self.emit(Instr::GetIter { dst: iterator, src });
        self.delegate(dst, sent, iterator);
    }

    /// Waits for what `step` makes of `src`.
    pub(super) fn await_step(&mut self, dst: Reg, src: Reg, step: AsyncStep) {
        self.within(self.range, |this| {
            let (sent, iterator) = (this.scratch(dst), this.temporary());
            this.emit(Instr::Async { dst: iterator, src, step });
            this.delegate(dst, sent, iterator);
        });
    }

    fn delegate(&mut self, dst: Reg, sent: Reg, iterator: Reg) {
        self.emit(Instr::LoadNone { dst: sent });
        let site = self.resume_site(sent, Some(iterator));
        self.emit(Instr::YieldFrom { dst: sent, iterator, site });
        self.copy(dst, sent);
    }
}
