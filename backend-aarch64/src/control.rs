//! Frames, calls, loops and jumps. The stack pointer is a multiple of 16 at every instruction.

use crate::assembler::Assembler;
use crate::branches::{Flags, When};
use crate::{CONTEXT, SP, X16, X17};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Kind, Location, cell, context};
use tracewright_jit::ir::Repr;

/// Arm's cores fetch at least this much at once. More padding would cost more on entry than it saves.
const LOOP_ALIGNMENT: usize = 16;

impl Assembler {
    pub(crate) fn control(&mut self, kind: Kind, operands: &[Location], result: Option<u8>) {
        let frame_bytes = self.unit.frame_bytes;
        let Assembler { entry, start, recheck, head, .. } = *self;
        match kind {
            Kind::Enter { keep_alive } => {
                self.bind(entry);
                self.load_constant(X16, keep_alive);
                asm!(self.ops; stp x16, x30, [sp, -16]!);
                self.move_stack(-frame_bytes);
            }
            Kind::Arrive { keep_alive, bytes } => {
                self.assembly.arrival = self.ops.offset().0;
                self.load_constant(X16, keep_alive);
                self.write(X16, SP, bytes, Repr::I64);
                self.move_stack(bytes - frame_bytes);
                asm!(self.ops; b =>start);
            }
            Kind::Grow(bytes) => self.move_stack(-bytes),
            Kind::Start { aligned } => {
                self.align(if aligned { LOOP_ALIGNMENT } else { 1 });
                self.assembly.start = self.ops.offset().0;
                self.bind(start);
            }
            Kind::Label => {
                self.align(LOOP_ALIGNMENT);
                self.bind(head);
            }
            Kind::Repeat => asm!(self.ops; b =>head),
            Kind::Recheck => self.bind(recheck),
            Kind::PollAndRepeat => {
                self.compare_stack_limit();
                self.branch(When::Is(Flags::HS), head);
                self.branch(When::Always, recheck);
            }
            Kind::Restart => match self.unit.root {
                Some(root) => {
                    self.move_stack(frame_bytes - root.frame_bytes);
                    self.jump_out(root.start);
                }
                None => asm!(self.ops; b =>start),
            },
            Kind::Jump { cell, bytes } => {
                self.move_stack(frame_bytes - bytes);
                self.load_constant(X16, cell as u64);
                asm!(self.ops; ldr x17, [x16, cell::ARRIVAL as u32]; br x17);
            }
            Kind::Finish => {
                self.load_word(0, operands[0]);
                self.drop_frame();
                asm!(self.ops; mov x17, xzr; ret);
            }
            Kind::Deepen(calls) => {
                self.read(X16, CONTEXT, context::DEPTH, Repr::I64);
                self.add_constant(X16, X16, calls.into());
                self.write(X16, CONTEXT, context::DEPTH, Repr::I64);
            }
            Kind::PackAddress(position) => {
                self.add_constant(result.expect("a pack has a result"), SP, i64::from(position) * 8);
            }
            Kind::Call { address } => self.call_function(address),
            Kind::CallC { .. } => asm!(self.ops; blr X(operands[0].register())),
            Kind::CallTrace { cell } => self.call_trace(cell),
            _ => unreachable!("{kind:?} is assembled elsewhere"),
        }
        match (kind, result) {
            (Kind::CallC { gives_float: true, .. }, Some(to)) => asm!(self.ops; fmov D(to), d0),
            (_, Some(to)) if kind.is_call() => self.move_word(to, 0),
            _ => {}
        }
    }

    fn move_stack(&mut self, bytes: i32) {
        self.add_constant(SP, SP, bytes.into());
    }

    fn drop_frame(&mut self) {
        self.move_stack(self.unit.frame_bytes);
        asm!(self.ops; ldp x16, x30, [sp], 16);
    }

    fn call_function(&mut self, address: usize) {
        self.load_constant(X16, address as u64);
        asm!(self.ops; blr x16);
    }

    fn call_trace(&mut self, cell: Option<usize>) {
        let entry = self.entry;
        match (cell, self.unit.root) {
            (Some(cell), _) => {
                self.load_constant(X16, cell as u64);
                asm!(self.ops; ldr x17, [x16]; blr x17);
            }
            (None, Some(root)) => self.call_out(root.entry),
            (None, None) => asm!(self.ops; bl =>entry),
        }
        self.detour(&[When::NotZero(X17)], |this| this.call_function(this.unit.runtime.complete as usize));
    }
}
