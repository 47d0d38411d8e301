//! Recording calls of C functions, and accesses to memory that is in no object.

use tracewright_jit::ir::{Detail, Field, Op, OpId, Opcode, Repr, Type};

use super::Recorder;
use super::expose::RAW;
use crate::hints::{Declared, Hinted};

/// It may call back into the guest.
static FUNCTION: Hinted =
    Hinted { name: "foreign", place: concat!(file!(), ":", line!()), declared: Declared::Anything };

fn raw(repr: Repr) -> Detail {
    Detail::Field(Field { alias: RAW, offset: 0, repr, mutable: true })
}

impl Recorder {
    /// Records a load that has just given these bits.
    pub(crate) fn load_raw(&mut self, address: OpId, repr: Repr, bits: u64) -> OpId {
        let loaded = self.emit(Op::new(Opcode::LoadRaw, &[address], raw(repr)), bits);
        let loaded = self.convert(loaded, Type::Word);
        self.log(&[loaded]);
        loaded
    }

    pub(crate) fn store_raw(&mut self, address: OpId, repr: Repr, bits: OpId) {
        let value = self.convert(bits, repr.ty());
        self.emit(Op::new(Opcode::StoreRaw, &[address, value], raw(repr)), 0);
        self.log(&[]);
        self.commit();
    }

    /// Records a call that has just given these bits. The first operand is the function's address.
    pub(crate) fn call_c(&mut self, operands: &[OpId], gives_float: bool, bits: u64) -> OpId {
        let callee = self.callee(&FUNCTION, 0, Declared::Anything);
        self.expose(self.level() + 1);
        let opcode = if gives_float { Opcode::CallCFloat } else { Opcode::CallC };
        let call =
            self.emit(Op::new(opcode, operands, Detail::Call { callee, depth: self.level() as u32 }), bits);
        let result = self.convert(call, Type::Word);
        self.log_call(&[result], Declared::Anything);
        result
    }
}
