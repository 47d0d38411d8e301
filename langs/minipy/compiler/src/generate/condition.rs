//! Comparisons and `and`/`or`, both as values and as jumps.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr};
use ruff_text_size::Ranged;

use super::Generator;
use crate::assemble::Label;
use crate::{CompareOp, Instr, Reg, fold};

impl<'a> Generator<'a> {
    /// Jumps if the truth of `test` is `when`.
    pub(super) fn jump_if(&mut self, test: &'a Expr, when: bool, label: Label) {
        self.within(test.range(), |this| match test {
            _ if let Some(constant) = fold::constant(test) => {
                this.emit(Instr::Nop);
                if fold::truth(&constant) == when {
                    this.jump(label);
                }
            }
            Expr::UnaryOp(unary) if unary.op == ast::UnaryOp::Not => {
                this.jump_if(&unary.operand, !when, label)
            }
            Expr::BoolOp(chain) => {
                let (deciding, end) = (chain.op == BoolOp::Or, this.label());
                let (last, others) = chain.values.split_last().expect("an operator has operands");
                for value in others {
                    this.jump_if(value, deciding, if deciding == when { label } else { end });
                }
                this.jump_if(last, when, label);
                this.place(end);
            }
            Expr::Compare(compare) => this.jump_if_comparison(compare, when, label),
            _ => {
                let src = this.operand(test);
                this.branch(Instr::JumpTruth { src, when, skip: 0 }, label);
            }
        });
    }

    fn jump_if_comparison(&mut self, compare: &'a ast::ExprCompare, when: bool, label: Label) {
        let (last, end) = (compare.ops.len() - 1, self.label());
        let mut a = self.operand(&compare.left);
        for (&operator, right) in compare.ops.iter().zip(&compare.comparators).take(last) {
            let b = self.operand(right);
            self.branch(jump_on(a, operator, b, false), if when { end } else { label });
            a = b;
        }
        let (operator, right, skip) = (compare.ops[last], &compare.comparators[last], 0);
        let instruction = match (operator, fold::small_int(right)) {
            (CmpOp::Lt, Some(value)) => Instr::JumpLtInt { a, value, when, skip },
            (CmpOp::LtE, Some(value)) => Instr::JumpLeInt { a, value, when, skip },
            (CmpOp::Eq, Some(value)) => Instr::JumpEqInt { a, value, when, skip },
            (CmpOp::NotEq, Some(value)) => Instr::JumpNeInt { a, value, when, skip },
            (CmpOp::Gt, Some(value)) => Instr::JumpGtInt { a, value, when, skip },
            (CmpOp::GtE, Some(value)) => Instr::JumpGeInt { a, value, when, skip },
            (CmpOp::Is, _) if right.is_none_literal_expr() => Instr::JumpNone { src: a, when, skip },
            (CmpOp::IsNot, _) if right.is_none_literal_expr() => {
                Instr::JumpNone { src: a, when: !when, skip }
            }
            _ => jump_on(a, operator, self.last_comparand(operator, right), when),
        };
        self.branch(instruction, label);
        self.place(end);
    }

    fn last_comparand(&mut self, operator: CmpOp, right: &'a Expr) -> Reg {
        if matches!(operator, CmpOp::In | CmpOp::NotIn) { self.iterable(right) } else { self.operand(right) }
    }

    /// An operand that is only searched or iterated, so that a tuple can stand in for a list of constants.
    pub(super) fn iterable(&mut self, expression: &'a Expr) -> Reg {
        let Some(tuple) = expression.as_list_expr().and_then(|list| fold::tuple_of(&list.elts)) else {
            return self.operand(expression);
        };
        let dst = self.temporary();
        self.load_constant(dst, tuple);
        dst
    }

    pub(super) fn comparison(&mut self, dst: Reg, compare: &'a ast::ExprCompare) {
        if let ([operator], [right]) = (&*compare.ops, &*compare.comparators) {
            let a = self.operand_for(dst, &compare.left);
            let b = self.last_comparand(*operator, right);
            return self.emit(value_of(dst, a, *operator, b));
        }
        let (result, end) = (self.scratch(dst), self.label());
        let mut a = self.operand_for(result, &compare.left);
        for (index, (&operator, right)) in compare.ops.iter().zip(&compare.comparators).enumerate() {
            if index > 0 {
                self.branch(Instr::JumpTruth { src: result, when: false, skip: 0 }, end);
            }
            let b = self.operand(right);
            self.emit(value_of(result, a, operator, b));
            a = b;
        }
        self.place(end);
        self.copy(dst, result);
    }

    pub(super) fn short_circuit(&mut self, dst: Reg, chain: &'a ast::ExprBoolOp) {
        let (result, end) = (self.scratch(dst), self.label());
        for (index, value) in chain.values.iter().enumerate() {
            if index > 0 {
                self.branch(Instr::JumpTruth { src: result, when: chain.op == BoolOp::Or, skip: 0 }, end);
            }
            self.expression(result, value);
        }
        self.place(end);
        self.copy(dst, result);
    }
}

fn jump_on(a: Reg, operator: CmpOp, b: Reg, when: bool) -> Instr {
    let skip = 0;
    match operator {
        CmpOp::Lt => Instr::JumpLt { a, b, when, skip },
        CmpOp::LtE => Instr::JumpLe { a, b, when, skip },
        CmpOp::Eq => Instr::JumpEq { a, b, when, skip },
        CmpOp::NotEq => Instr::JumpNe { a, b, when, skip },
        CmpOp::Gt => Instr::JumpGt { a, b, when, skip },
        CmpOp::GtE => Instr::JumpGe { a, b, when, skip },
        CmpOp::Is => Instr::JumpIs { a, b, when, skip },
        CmpOp::IsNot => Instr::JumpIs { a, b, when: !when, skip },
        CmpOp::In => Instr::JumpIn { item: a, container: b, when, skip },
        CmpOp::NotIn => Instr::JumpIn { item: a, container: b, when: !when, skip },
    }
}

fn value_of(dst: Reg, a: Reg, operator: CmpOp, b: Reg) -> Instr {
    let op = match operator {
        CmpOp::Lt => CompareOp::Lt,
        CmpOp::LtE => CompareOp::Le,
        CmpOp::Eq => CompareOp::Eq,
        CmpOp::NotEq => CompareOp::Ne,
        CmpOp::Gt => CompareOp::Gt,
        CmpOp::GtE => CompareOp::Ge,
        CmpOp::Is | CmpOp::IsNot => return Instr::Is { dst, a, b, negate: operator == CmpOp::IsNot },
        CmpOp::In | CmpOp::NotIn => {
            return Instr::In { dst, item: a, container: b, negate: operator == CmpOp::NotIn };
        }
    };
    Instr::Compare { dst, a, b, op }
}
