//! The `fold` pass: computes arithmetic on constants, and reads the immutable parts of constant objects.
//!
//! All reads of memory by the optimiser are here and in `calls`, and each first consults [`Trust`].

use super::heap::Place;
use super::passes::Pass;
use super::pipeline::{Optimiser, Trust};
use crate::eval;
use crate::ir::*;
use crate::runtime::object::PAYLOAD;
use crate::runtime::value;

/// The kind of a word that is no pointer.
pub(super) fn immediate_kind(word: u64) -> Option<u32> {
    // SAFETY: only a pointer is followed.
    (!value::is_pointer(word)).then(|| unsafe { value::kind(word) })
}

impl Optimiser<'_> {
    pub fn fold(&mut self, opcode: Opcode, args: &[OpId]) -> Option<OpId> {
        let mut operands = [0; 2];
        for (operand, &arg) in operands.iter_mut().zip(args) {
            *operand = self.bits_of(arg)?;
        }
        if !self.has(Pass::Fold) {
            return None;
        }
        let bits = opcode.evaluate(&operands[..args.len()])?;
        Some(self.constant(opcode.info().result?, bits))
    }

    /// The kind of a word that the trace uses as a tagged value, which makes a constant safe to follow.
    pub fn read_kind(&mut self, subject: OpId) -> Option<u32> {
        if self.known(subject).kind.is_none()
            && let Some(address) = self.readable(subject, Trust::Kinds)
        {
            // SAFETY: the caller of `optimise` keeps constants alive, and this one is a tagged value.
            self.known[subject.index()].kind = Some(unsafe { value::kind(address) });
        }
        self.known(subject).kind
    }

    /// Only numbers that can be tagged fold, as a box would have to be allocated and kept alive.
    pub fn fold_box(&mut self, opcode: Opcode, number: OpId) -> Option<OpId> {
        if !self.has(Pass::Fold) {
            return None;
        }
        let bits = self.bits_of(number)?;
        let tagged = match opcode {
            Opcode::BoxInt => value::tag_int(bits as i64),
            _ => value::tag_float(f64::from_bits(bits)),
        };
        Some(self.constant(Type::Word, tagged?))
    }

    pub fn fold_unbox(&mut self, opcode: Opcode, boxed: OpId) -> Option<OpId> {
        if !self.has(Pass::Fold) {
            return None;
        }
        let word = self.bits_of(boxed)?;
        let (kind, ty, untagged) = match opcode {
            Opcode::UnboxInt => (value::INT, Type::Word, (word as i64 >> 1) as u64),
            _ => (value::FLOAT, Type::Float, value::untag_float(word).to_bits()),
        };
        if self.read_kind(boxed) != Some(kind) {
            return None;
        }
        let bits = if value::is_pointer(word) {
            // SAFETY: its kind was just read from a live object, and shows it to be a box.
            unsafe { eval::load(word, PAYLOAD.into(), Repr::I64) }
        } else {
            untagged
        };
        Some(self.constant(ty, bits))
    }

    /// Folds a load from an immutable place.
    pub fn fold_load(&mut self, Place { object, index, field }: Place) -> Option<OpId> {
        let base = self.readable(object, Trust::Everything)?;
        let index = index.map_or(Some(0), |index| self.bits_of(index))?;
        let offset = index.wrapping_mul(field.repr.size().into()).wrapping_add(field.offset as u64);
        // SAFETY: the caller of `optimise` promises that the load is valid, since no guard before it
        // is known to fail. What it gives is kept alive by the object.
        let bits = unsafe { eval::load(base, offset as i64, field.repr) };
        Some(self.constant(field.repr.ty(), bits))
    }

    fn readable(&self, object: OpId, needed: Trust) -> Option<u64> {
        self.bits_of(object)
            .filter(|&word| value::is_pointer(word) && self.trust >= needed && self.has(Pass::Fold))
    }
}
