//! Frames, calls, loops and jumps.

use crate::assembler::{Assembler, CARRY, NO_CARRY, When};
use crate::{RAX, RSP};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{CODE_ALIGNMENT, Kind, Location, Register, cell, context};

impl Assembler {
    pub(crate) fn control(&mut self, kind: Kind, operands: &[Location], result: Option<u8>) {
        let frame_bytes = self.unit.frame_bytes;
        let Assembler { entry, start, recheck, head, .. } = *self;
        match kind {
            Kind::Enter { keep_alive } => {
                self.bind(entry);
                self.load_word(RAX, Location::Constant(keep_alive));
                asm!(self.ops; push rax);
                self.move_stack(-frame_bytes);
            }
            Kind::Arrive { keep_alive, bytes } => {
                self.assembly.arrival = self.ops.offset().0;
                self.load_word(RAX, Location::Constant(keep_alive));
                asm!(self.ops; mov [rsp + bytes], rax);
                self.move_stack(bytes - frame_bytes);
                asm!(self.ops; jmp =>start);
            }
            Kind::Grow(bytes) => self.move_stack(-bytes),
            Kind::Start { aligned } => {
                self.align(if aligned { CODE_ALIGNMENT } else { 1 });
                self.assembly.start = self.ops.offset().0;
                self.bind(start);
            }
            Kind::Label => {
                self.align(CODE_ALIGNMENT);
                self.bind(head);
            }
            Kind::Repeat => asm!(self.ops; jmp =>head),
            Kind::Recheck => self.bind(recheck),
            Kind::PollAndRepeat => {
                self.compare_stack_limit();
                self.branch(NO_CARRY, head);
                self.branch(When::Always, recheck);
            }
            Kind::Restart => match self.unit.root {
                Some(root) => {
                    self.move_stack(frame_bytes - root.frame_bytes);
                    self.jump_out(root.start);
                }
                None => asm!(self.ops; jmp =>start),
            },
            Kind::Jump { cell, bytes } => {
                self.move_stack(frame_bytes - bytes);
                self.load_word(RAX, Location::Constant(cell as u64));
                asm!(self.ops; jmp QWORD [BYTE rax + cell::ARRIVAL as i8]);
            }
            Kind::Finish => {
                self.load_word(RAX, operands[0]);
                // The addition to `rsp` also clears the carry flag, which tells the caller that the trace finished.
                self.move_stack(frame_bytes + 8);
                asm!(self.ops; ret);
            }
            Kind::Deepen(calls) => asm!(self.ops; add QWORD [BYTE r15 + context::DEPTH as i8], DWORD calls),
            Kind::PackAddress(position) => {
                self.load_address(result.expect("a pack has a result"), RSP, position as i32 * 8)
            }
            Kind::Call { address } => self.call_function(address),
            // The ABI has `al` tell a variadic function how many vector registers hold arguments.
            Kind::CallC { floats, .. } => {
                asm!(self.ops; mov eax, floats.into(); call Rq(operands[0].register()))
            }
            Kind::CallTrace { cell } => self.call_trace(cell),
            _ => unreachable!("{kind:?} is assembled elsewhere"),
        }
        match (kind, result) {
            (Kind::CallC { gives_float: true, .. }, Some(to)) => {
                self.load_float(to, Location::Register(Register::float(0)))
            }
            (_, Some(to)) if kind.is_call() => asm!(self.ops; mov Rq(to), rax),
            _ => {}
        }
    }

    fn move_stack(&mut self, bytes: i32) {
        match bytes {
            0 => {}
            -128..128 => asm!(self.ops; add rsp, BYTE bytes as i8),
            _ => asm!(self.ops; add rsp, DWORD bytes),
        }
    }

    fn call_function(&mut self, address: usize) {
        self.load_word(RAX, Location::Constant(address as u64));
        asm!(self.ops; call rax);
    }

    fn call_trace(&mut self, cell: Option<usize>) {
        let entry = self.entry;
        match (cell, self.unit.root) {
            (Some(cell), _) => {
                self.load_word(RAX, Location::Constant(cell as u64));
                asm!(self.ops; call QWORD [rax]);
            }
            (None, Some(root)) => self.call_out(root.entry),
            (None, None) => asm!(self.ops; call =>entry),
        }
        self.detour(CARRY, |this| this.call_function(this.unit.runtime.complete as usize));
    }
}
