//! The twins of [`Value`]'s methods. Any question about a value's type guards its exact kind, once.

use tracewright_jit::ir::{Detail, Op, Opcode, Repr, Type};
use tracewright_jit::runtime::{object, value as tags};

use super::{CONST, Recorder, Shadow, give};
use crate::heap::{DistinctNan, Gc, Object, Value};
use crate::twins;

fn guard_kind(value: Value, shadow: Shadow, is_certain: bool, recorder: &mut Recorder) {
    if let Some(id) = shadow.op().filter(|_| recorder.is_recording()) {
        // SAFETY: a value that is a pointer points at a live object.
        recorder.guard_kind(id, unsafe { tags::kind(value.identity()) }, is_certain);
    }
}

fn record_box(
    opcode: Opcode,
    ty: Type,
    bits: u64,
    value: Value,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> Value {
    row[0] = CONST;
    if recorder.tracks(row[1]) {
        let number = recorder.operand(row[1], bits, ty);
        let boxed = recorder.emit_value(Op::new(opcode, &[number], Detail::None), value.identity());
        row[0] = recorder.shadow(boxed);
    }
    value
}

fn record_unbox(
    opcode: Opcode,
    value: Value,
    bits: Option<u64>,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) {
    row[0] = CONST;
    guard_kind(value, row[1], false, recorder);
    let (Some(id), Some(bits)) = (row[1].op().filter(|_| recorder.is_recording()), bits) else { return };
    let number = match recorder.op(id) {
        Op { opcode: Opcode::BoxInt | Opcode::BoxFloat, args, .. } => args[0],
        _ if recorder.shadow(id) == CONST => return,
        _ if value.is::<DistinctNan>() => {
            let payload = value.identity() as usize + object::PAYLOAD as usize;
            let field = recorder.field(id, payload, Repr::F64, false);
            recorder.load(id, field, None, bits)
        }
        _ => recorder.emit(Op::new(opcode, &[id], Detail::None), bits),
    };
    row[0] = recorder.aggregate(&[0], &[recorder.shadow(number)]);
}

#[twins]
impl Value {
    pub fn special(n: u32) -> Value {
        from_bits((n as u64) << 3 | 4)
    }

    pub fn int(number: i64, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        record_box(Opcode::BoxInt, Type::Word, number as u64, Value::int(number), row, recorder)
    }

    pub fn float(number: f64, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        record_box(Opcode::BoxFloat, Type::Float, number.to_bits(), Value::float(number), row, recorder)
    }

    pub fn object<T: Object>(object: Gc<T>, row: &mut [Shadow], recorder: &mut Recorder) -> Value {
        let value = Value::object(object);
        guard_kind(value, row[1], T::DOWNCASTABLE, recorder);
        give(value, row[1], &mut row[0])
    }

    pub fn as_int(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<i64> {
        record_unbox(Opcode::UnboxInt, self, self.as_int().map(|number| number as u64), row, recorder);
        self.as_int()
    }

    pub fn as_float(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<f64> {
        record_unbox(Opcode::UnboxFloat, self, self.as_float().map(f64::to_bits), row, recorder);
        self.as_float()
    }

    pub fn downcast<T: Object>(self, row: &mut [Shadow], recorder: &mut Recorder) -> Option<Gc<T>> {
        guard_kind(self, row[1], false, recorder);
        row[0] = if self.is::<T>() { recorder.aggregate(&[0], &[row[1]]) } else { CONST };
        self.downcast()
    }

    pub fn is<T: Object>(self, row: &mut [Shadow], recorder: &mut Recorder) -> bool {
        guard_kind(self, row[1], false, recorder);
        give(self.is::<T>(), CONST, &mut row[0])
    }

    pub fn family(self, row: &mut [Shadow], recorder: &mut Recorder) -> u8 {
        guard_kind(self, row[1], false, recorder);
        give(self.family(), CONST, &mut row[0])
    }

    pub fn is_empty(self) -> bool {
        self == Value::EMPTY
    }

    pub fn identity(self, row: &mut [Shadow], _recorder: &mut Recorder) -> u64 {
        give(self.identity(), row[1], &mut row[0])
    }
}

#[twins]
fn from_bits(bits: u64, row: &mut [Shadow], _recorder: &mut Recorder) -> Value {
    // SAFETY: the one caller makes a special, which points at nothing.
    give(unsafe { crate::heap::Storable::from_word(bits) }, row[1], &mut row[0])
}
