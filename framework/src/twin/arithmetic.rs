//! Rust's operators and casts as trace operations.
//!
//! Narrow integers are kept extended to a word. An operator that did not overflow is guarded not to, so
//! that overflow always happens natively, where it panics or wraps as the build says.

use tracewright_jit::ir::{Detail, Op, OpId, Opcode, Repr, Type};

use super::Word;
use super::{CONST, Recorder, Shadow, Traced, flatten};
use crate::record::Role;

/// A number, `bool`, `char` or fieldless enum.
#[diagnostic::on_unimplemented(
    message = "traced code cannot convert to or from a `{Self}` in this way",
    note = "use integers of up to 64 bits, `f64`, `bool`, `char` or an enum without fields; for a #[traced] \
            `impl From` of a number, call `into`"
)]
pub trait Scalar: Word {
    const SIGNED: bool = false;
    const NUMBER: Number = Number { repr: Self::REPR, signed: Self::SIGNED };
}

/// A number, `bool` or `char`: a type whose operators are the language's own.
pub trait Primitive: Scalar {}

/// A type whose `==` compares its one word.
pub trait Comparable: Traced {
    const IS_FLOAT: bool = matches!(Self::STORED_AS, Some(Repr::F64));
}

impl<T: Comparable> Comparable for Option<T> {
    const IS_FLOAT: bool = T::IS_FLOAT;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

#[derive(Clone, Copy)]
pub struct Number {
    repr: Repr,
    signed: bool,
}

impl Number {
    pub(super) fn bits(self) -> u32 {
        self.repr.size() * 8
    }

    pub(super) fn wrap(self, word: u64) -> u64 {
        self.repr.normalise(word)
    }

    pub(super) fn value(self, word: u64) -> i128 {
        if self.signed { (word as i64).into() } else { word.into() }
    }

    pub(super) fn holds(self, value: i128) -> bool {
        self.value(self.wrap(value as u64)) == value
    }

    /// Whether this is a division that Rust refuses.
    fn panics(self, operator: Operator, [left, right]: [u64; 2]) -> bool {
        matches!(operator, Operator::Div | Operator::Rem)
            && self.repr != Repr::F64
            && self.value(left).checked_div(self.value(right)).is_none_or(|quotient| !self.holds(quotient))
    }

    /// The wrapped result of `+`, `-` or `*`, and whether it is exact.
    pub(super) fn compute(self, operator: Operator, left: u64, right: u64) -> (u64, bool) {
        let (left, right) = (self.value(left), self.value(right));
        let (result, overflows) = match operator {
            Operator::Add => left.overflowing_add(right),
            Operator::Sub => left.overflowing_sub(right),
            _ => left.overflowing_mul(right),
        };
        (self.wrap(result as u64), !overflows && self.holds(result))
    }
}

/// How `+`, `-` and `*` treat overflow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overflow {
    Wraps,
    /// Guard whether it happens.
    Checked,
    /// As the build says. If it wrapped in this run, it always does.
    Native,
}

/// Records an operator on the two values whose shadows start the row, and leaves the result's first.
#[inline(never)]
pub(super) fn record_binary(
    operator: Operator,
    number: Number,
    words: [u64; 2],
    overflow: Overflow,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    if number.repr == Repr::F64 && operator == Operator::Rem {
        let (left, right, mut call) =
            (f64::from_bits(words[0]), f64::from_bits(words[1]), [CONST, row[0], row[1]]);
        float_remainder::needs_traced_elidable_or_opaque(left, right, &mut call, recorder);
        row[0] = call[0];
    } else if (recorder.tracks(row[0]) || recorder.tracks(row[1])) && !number.panics(operator, words) {
        let ty = number.repr.ty();
        let (left, right) = (recorder.operand(row[0], words[0], ty), recorder.operand(row[1], words[1], ty));
        let result = match ty {
            Type::Float => float_operator(operator, left, right, recorder),
            _ => Integers { number, recorder }.operator(operator, left, right, overflow),
        };
        row[0] = recorder.shadow(result);
    } else {
        row[0] = CONST;
    }
}

#[crate::elidable]
fn float_remainder(left: f64, right: f64) -> f64 {
    left % right
}

fn float_operator(operator: Operator, left: OpId, right: OpId, recorder: &mut Recorder) -> OpId {
    let (opcode, operands) = match operator {
        Operator::Add => (Opcode::FAdd, [left, right]),
        Operator::Sub => (Opcode::FSub, [left, right]),
        Operator::Mul => (Opcode::FMul, [left, right]),
        Operator::Div => (Opcode::FDiv, [left, right]),
        Operator::Lt => (Opcode::FLt, [left, right]),
        Operator::Le => (Opcode::FLe, [left, right]),
        Operator::Gt => (Opcode::FLt, [right, left]),
        Operator::Ge => (Opcode::FLe, [right, left]),
        Operator::Eq => (Opcode::FEq, [left, right]),
        _ => (Opcode::FNe, [left, right]),
    };
    recorder.pure(opcode, &operands)
}

struct Integers<'a> {
    number: Number,
    recorder: &'a mut Recorder,
}

impl Integers<'_> {
    fn operator(&mut self, operator: Operator, left: OpId, right: OpId, overflow: Overflow) -> OpId {
        let signed = self.number.signed;
        let pick = |if_signed, otherwise| if signed { if_signed } else { otherwise };
        let (opcode, operands) = match operator {
            Operator::Add | Operator::Sub | Operator::Mul => {
                return self.arithmetic(operator, left, right, overflow);
            }
            Operator::Shl => {
                let count = self.shift_count(right, overflow);
                let shifted = self.recorder.pure(Opcode::Shl, &[left, count]);
                return self.wrap(shifted);
            }
            Operator::Shr => (pick(Opcode::Sar, Opcode::Shr), [left, self.shift_count(right, overflow)]),
            Operator::Div => (pick(Opcode::Div, Opcode::UDiv), self.divisible(left, right)),
            Operator::Rem => (pick(Opcode::Rem, Opcode::URem), self.divisible(left, right)),
            Operator::And => (Opcode::And, [left, right]),
            Operator::Or => (Opcode::Or, [left, right]),
            Operator::Xor => (Opcode::Xor, [left, right]),
            Operator::Lt => (pick(Opcode::Lt, Opcode::ULt), [left, right]),
            Operator::Le => (pick(Opcode::Le, Opcode::ULe), [left, right]),
            Operator::Gt => (pick(Opcode::Lt, Opcode::ULt), [right, left]),
            Operator::Ge => (pick(Opcode::Le, Opcode::ULe), [right, left]),
            Operator::Eq => (Opcode::Eq, [left, right]),
            Operator::Ne => (Opcode::Ne, [left, right]),
        };
        self.recorder.pure(opcode, &operands)
    }

    fn wrap(&mut self, value: OpId) -> OpId {
        let spare = u64::from(64 - self.number.bits());
        match (spare, self.number.signed) {
            (0, _) => value,
            (_, false) => self.recorder.pure_with(Opcode::And, value, u64::MAX >> spare),
            (_, true) => {
                let high = self.recorder.pure_with(Opcode::Shl, value, spare);
                self.recorder.pure_with(Opcode::Sar, high, spare)
            }
        }
    }

    fn divisible(&mut self, left: OpId, right: OpId) -> [OpId; 2] {
        self.recorder.decide(Opcode::Eq, right, 0);
        if self.number.signed && self.recorder.decide(Opcode::Eq, right, u64::MAX) {
            self.recorder.decide(Opcode::Eq, left, u64::MAX << (self.number.bits() - 1));
        }
        if self.number.signed {
            self.recorder.wager_on_dividend(left, right);
        }
        [left, right]
    }

    fn shift_count(&mut self, count: OpId, overflow: Overflow) -> OpId {
        let bits = u64::from(self.number.bits());
        if self.must_guard(overflow, self.recorder.word(count) < bits) {
            self.recorder.decide(Opcode::ULt, count, bits);
        }
        if bits == 64 { count } else { self.recorder.pure_with(Opcode::And, count, bits - 1) }
    }

    /// A replay assumes nothing here, as the parent trace may have recorded a run that wrapped.
    fn must_guard(&self, overflow: Overflow, is_exact: bool) -> bool {
        !self.recorder.is_replaying()
            && (overflow == Overflow::Checked || overflow == Overflow::Native && is_exact)
    }

    fn arithmetic(&mut self, operator: Operator, left: OpId, right: OpId, overflow: Overflow) -> OpId {
        let (plain, checked) = match operator {
            Operator::Add => (Opcode::Add, Opcode::AddChecked),
            Operator::Sub => (Opcode::Sub, Opcode::SubChecked),
            _ => (Opcode::Mul, Opcode::MulChecked),
        };
        let (word, is_exact) =
            self.number.compute(operator, self.recorder.word(left), self.recorder.word(right));
        let must_guard = self.must_guard(overflow, is_exact);
        if must_guard && is_exact && self.number.signed && self.number.bits() == 64 {
            return self.recorder.emit_guard(
                Op::new(checked, &[left, right], Detail::None),
                word,
                Role::Branch,
            );
        }
        let result = self.recorder.pure(plain, &[left, right]);
        if must_guard {
            let condition = self.overflow_test(operator, [left, right], result);
            self.recorder.guard(condition, Role::Branch);
        }
        if must_guard && is_exact { result } else { self.wrap(result) }
    }

    /// A value that is zero exactly when the operation overflows, or exactly when it does not.
    fn overflow_test(&mut self, operator: Operator, [left, right]: [OpId; 2], result: OpId) -> OpId {
        let (bits, recorder) = (self.number.bits(), &mut *self.recorder);
        let sign_change = |recorder: &mut Recorder, other: [OpId; 2]| {
            let differences =
                [recorder.pure(Opcode::Xor, &[left, result]), recorder.pure(Opcode::Xor, &other)];
            let both = recorder.pure(Opcode::And, &differences);
            recorder.pure_with(Opcode::Lt, both, 0)
        };
        match (operator, self.number.signed) {
            (_, signed) if bits < 64 => {
                let above_least = recorder.pure_with(Opcode::Add, result, u64::from(signed) << (bits - 1));
                recorder.pure_with(Opcode::ULt, above_least, 1 << bits)
            }
            (Operator::Add, false) => recorder.pure(Opcode::ULe, &[left, result]),
            (Operator::Sub, false) => recorder.pure(Opcode::ULe, &[right, left]),
            (_, false) => recorder.pure(Opcode::UMulHigh, &[left, right]),
            (Operator::Add, true) => sign_change(recorder, [right, result]),
            (Operator::Sub, true) => sign_change(recorder, [left, right]),
            (_, true) => {
                let halves = [
                    recorder.pure(Opcode::MulHigh, &[left, right]),
                    recorder.pure_with(Opcode::Sar, result, 63),
                ];
                recorder.pure(Opcode::Eq, &halves)
            }
        }
    }
}

pub(super) fn equality<T: Comparable>(
    operator: Operator,
    left: T,
    right: T,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    if !recorder.tracks(row[0]) && !recorder.tracks(row[1]) {
        row[0] = CONST;
        return;
    }
    // Only the first word varies. Any others are the tags of options, and decide alone if they differ.
    let words = [flatten(left), flatten(right)];
    let mut shadows = [[CONST; 32]; 2];
    left.lower(row[0], &mut shadows[0], recorder);
    right.lower(row[1], &mut shadows[1], recorder);
    let tags_agree = words[0][1..T::WORDS] == words[1][1..T::WORDS];
    row[..2].copy_from_slice(&if tags_agree { [shadows[0][0], shadows[1][0]] } else { [CONST; 2] });
    let repr = if T::IS_FLOAT { Repr::F64 } else { Repr::I64 };
    let number = Number { repr, signed: false };
    record_binary(operator, number, [words[0][0], words[1][0]], Overflow::Wraps, row, recorder);
}

pub(super) fn not<T: Scalar>(operand: T, result: T, row: &mut [Shadow], recorder: &mut Recorder) {
    let mut operands = [row[0], CONST];
    let words = [operand.to_word(), operand.to_word() ^ result.to_word()];
    record_binary(Operator::Xor, T::NUMBER, words, Overflow::Wraps, &mut operands, recorder);
    row[0] = operands[0];
}

pub(super) fn negate<T: Scalar>(operand: T, row: &mut [Shadow], recorder: &mut Recorder) {
    if T::REPR == Repr::F64 {
        unary(Opcode::FNeg, operand.to_word(), &mut row[0], recorder);
        return;
    }
    let mut operands = [CONST, row[0]];
    record_binary(
        Operator::Sub,
        T::NUMBER,
        [0, operand.to_word()],
        Overflow::Native,
        &mut operands,
        recorder,
    );
    row[0] = operands[0];
}

/// Replaces a shadow by that of an operation on it.
pub(super) fn unary(opcode: Opcode, word: u64, shadow: &mut Shadow, recorder: &mut Recorder) {
    if recorder.tracks(*shadow) {
        let ty = opcode.info().operands.map_or(Type::Word, |types| types[0]);
        let operand = recorder.operand(*shadow, word, ty);
        let result = recorder.pure(opcode, &[operand]);
        *shadow = recorder.shadow(result);
    }
}

#[inline(always)]
pub fn cast<From: Scalar, To: Scalar>(
    operand: From,
    result: To,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> To {
    record_cast(From::NUMBER, To::NUMBER, operand.to_word(), &mut row[0], recorder);
    result
}

#[inline(never)]
pub(super) fn record_cast(from: Number, to: Number, word: u64, shadow: &mut Shadow, recorder: &mut Recorder) {
    if !recorder.tracks(*shadow) {
        return;
    }
    let operand = recorder.operand(*shadow, word, from.repr.ty());
    let is_wide_unsigned = |number: Number| number.bits() == 64 && !number.signed;
    // The operations convert an `i64`. Outside the range that the types share, the value is promoted.
    let (result, is_shared) = match (from.repr.ty(), to.repr.ty()) {
        (Type::Float, Type::Float) => (operand, true),
        (_, Type::Float) => {
            let is_shared = !is_wide_unsigned(from) || !recorder.decide(Opcode::Lt, operand, 0);
            (recorder.pure(Opcode::IntToFloat, &[operand]), is_shared)
        }
        (Type::Float, _) => {
            let whole = recorder.pure(Opcode::FloatToInt, &[operand]);
            let span = if is_wide_unsigned(to) { i64::MAX as u64 } else { 1u64.wrapping_shl(to.bits()) };
            let above_least = recorder.pure_with(Opcode::Add, whole, u64::from(to.signed) << (to.bits() - 1));
            (whole, to.bits() == 64 && to.signed || recorder.decide(Opcode::ULt, above_least, span))
        }
        _ if from.bits() < to.bits() && (to.signed || !from.signed) => (operand, true),
        _ => (Integers { number: to, recorder }.wrap(operand), true),
    };
    if !is_shared {
        recorder.fix(*shadow);
    }
    *shadow = if is_shared { recorder.shadow(result) } else { CONST };
}
