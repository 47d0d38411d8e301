//! The code that all traces share. [`Routines`] says what each piece does, and this says how it is called.

use crate::REGISTERS;
use crate::assembler::Ops;
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Environment, Register, Routines, cell, context};

pub(crate) fn assemble(environment: &Environment) -> (Vec<u8>, Routines) {
    let mut ops = Ops::new(0);
    let mut routine = |body: fn(&mut Ops, &Environment)| {
        ops.align(16, 0xCC);
        let offset = ops.offset().0;
        body(&mut ops, environment);
        offset
    };
    let routines = Routines {
        enter: routine(enter),
        no_code: routine(no_code),
        no_arrival: routine(no_arrival),
        leave: routine(leave),
        allocate: routine(allocate),
        remember: routine(remember),
    };
    (ops.finalize().expect("the routines' branches are short"), routines)
}

fn arguments() -> impl Iterator<Item = (u8, i32)> {
    REGISTERS
        .trace_arguments
        .iter()
        .enumerate()
        .map(|(index, each)| (each.number(), context::argument(index)))
}

fn enter(ops: &mut Ops, environment: &Environment) {
    asm!(ops
        ; push rbp; push rbx; push r12; push r13; push r14; push r15
        ; push rdi // aligns the stack
        ; mov rax, rdi
        ; mov r15, QWORD environment.runtime.context as i64
    );
    for (register, offset) in arguments() {
        asm!(ops; mov Rq(register), [r15 + offset]);
    }
    asm!(ops
        ; call QWORD [rax]
        ; sbb rdx, rdx
        ; pop rdi
        ; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp
        ; ret
    );
}

/// Takes the cell in `rax`.
fn no_code(ops: &mut Ops, environment: &Environment) {
    for (register, offset) in arguments() {
        asm!(ops; mov [r15 + offset], Rq(register));
    }
    asm!(ops; mov rcx, QWORD environment.reached_cell as i64; mov [rcx], rax; stc; ret);
}

/// Where a jump to a target without code arrives, with the target's cell in `rax`. It moves the arguments in the
/// frame's slots to the context and drops the frame, which leaves things as a call of that target would.
fn no_arrival(ops: &mut Ops, environment: &Environment) {
    let first = context::argument(REGISTERS.trace_arguments.len());
    asm!(ops
        ; mov rcx, [rax + cell::JUMP_BYTES]
        ; next:
        ; pop rdx
        ; sub rcx, 8
        ; js BYTE >done
        ; mov [r15 + rcx + first], rdx
        ; jmp BYTE <next
        ; done:
    );
    no_code(ops, environment);
}

/// Takes the guard's number in `eax`, and the code's pushed on the stack.
fn leave(ops: &mut Ops, environment: &Environment) {
    let saved = Environment::SAVED_BYTES as i32;
    asm!(ops; sub rsp, saved - 8);
    for register in REGISTERS.allocatable.iter() {
        save(ops, register, register.index() as i32 * 8);
    }
    asm!(ops
        ; mov rdi, QWORD environment.tables as i64
        ; mov esi, [rsp + saved - 8]
        ; mov edx, eax
        ; mov rcx, rsp
        ; mov rax, QWORD environment.leave as i64
        ; call rax
        ; lea rsp, [rsp + rax + saved + 8]
        ; stc
        ; ret
    );
}

/// Takes the size, a multiple of 8, and then the header pushed on the stack. Gives the object in `rax`.
fn allocate(ops: &mut Ops, environment: &Environment) {
    asm!(ops
        ; push rcx
        ; push rdx
        ; mov rax, [rsp + 32]
        ; cmp rax, Environment::SMALL_BYTES as i32
        ; ja BYTE >slow
        ; shr eax, 3
        ; mov rcx, QWORD environment.size_classes as i64
        ; movzx edx, WORD [rcx + rax * 4]
        ; movzx ecx, WORD [rcx + rax * 4 + 2]
        ; test edx, edx
        ; jz BYTE >slow
        ; mov rax, [r15 + rdx]
        ; add rcx, rax
        ; cmp rcx, [BYTE r15 + rdx + context::LIMIT as i8]
        ; ja BYTE >slow
        ; mov [r15 + rdx], rcx
        ; mov rcx, [rsp + 24]
        ; mov [rax], rcx
        ; pop rdx
        ; pop rcx
        ; ret 16
        ; slow:
        ; pop rdx
        ; pop rcx
    );
    preserving_registers(ops, environment.runtime.allocate as usize, |ops, return_address| {
        asm!(ops; mov rdi, [rsp + return_address + 8]; mov rsi, [rsp + return_address + 16]);
    });
    asm!(ops; ret 16);
}

/// Takes the object in `rax`.
fn remember(ops: &mut Ops, environment: &Environment) {
    preserving_registers(ops, environment.runtime.remember as usize, |ops, _| asm!(ops; mov rdi, rax));
    asm!(ops; ret);
}

/// Calls a C function from a routine. `pass_arguments` is given the offset of the routine's return address.
fn preserving_registers(ops: &mut Ops, function: usize, pass_arguments: impl FnOnce(&mut Ops, i32)) {
    let saved = || REGISTERS.caller_saved.iter().zip((0..).step_by(8));
    // With the return address, an odd number of words keeps the stack aligned.
    let bytes = (saved().count() | 1) as i32 * 8;
    asm!(ops; sub rsp, bytes);
    for (register, offset) in saved() {
        save(ops, register, offset);
    }
    pass_arguments(ops, bytes);
    asm!(ops; mov rax, QWORD function as i64; call rax);
    for (register, offset) in saved() {
        if register.is_float() {
            asm!(ops; movsd Rx(register.number()), QWORD [rsp + offset]);
        } else {
            asm!(ops; mov Rq(register.number()), [rsp + offset]);
        }
    }
    asm!(ops; add rsp, bytes);
}

fn save(ops: &mut Ops, register: Register, offset: i32) {
    if register.is_float() {
        asm!(ops; movsd QWORD [rsp + offset], Rx(register.number()));
    } else {
        asm!(ops; mov [rsp + offset], Rq(register.number()));
    }
}
