//! The code that all traces share. [`Routines`] says what each piece does, and this says how it is called.

use crate::assembler::Ops;
use crate::operands::build_constant;
use crate::{CONTEXT, REGISTERS, X16, X17};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use tracewright_jit::codegen::{Environment, Register, RegisterSet, Routines, cell, context};

pub(crate) fn assemble(environment: &Environment) -> (Vec<u8>, Routines) {
    let mut ops = Ops::new(0);
    let mut routine = |body: fn(&mut Ops, &Environment)| {
        ops.align(16, 0);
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

fn arguments() -> impl Iterator<Item = (u8, u32)> {
    let registers = REGISTERS.trace_arguments.iter().enumerate();
    registers.map(|(index, register)| (register.number(), context::argument(index) as u32))
}

/// Runs `body` with these registers and the return address pushed on the stack.
fn preserving(ops: &mut Ops, registers: RegisterSet, body: impl FnOnce(&mut Ops)) {
    let words =
        (registers & RegisterSet::WORDS | RegisterSet::only(Register::word(30))).iter().collect::<Vec<_>>();
    let floats = (registers & RegisterSet::FLOATS).iter().collect::<Vec<_>>();
    let pairs = || words.chunks(2).chain(floats.chunks(2));
    for pair in pairs() {
        match *pair {
            [a, b] if a.is_float() => asm!(ops; stp D(a.number()), D(b.number()), [sp, -16]!),
            [a, b] => asm!(ops; stp X(a.number()), X(b.number()), [sp, -16]!),
            _ if pair[0].is_float() => asm!(ops; str D(pair[0].number()), [sp, -16]!),
            _ => asm!(ops; str X(pair[0].number()), [sp, -16]!),
        }
    }
    body(ops);
    for pair in pairs().rev() {
        match *pair {
            [a, b] if a.is_float() => asm!(ops; ldp D(a.number()), D(b.number()), [sp], 16),
            [a, b] => asm!(ops; ldp X(a.number()), X(b.number()), [sp], 16),
            _ if pair[0].is_float() => asm!(ops; ldr D(pair[0].number()), [sp], 16),
            _ => asm!(ops; ldr X(pair[0].number()), [sp], 16),
        }
    }
}

fn call(ops: &mut Ops, function: usize) {
    build_constant(ops, X16, function as u64);
    asm!(ops; blr x16);
}

fn enter(ops: &mut Ops, environment: &Environment) {
    let callee_saved =
        REGISTERS.allocatable & !REGISTERS.caller_saved | RegisterSet::only(Register::word(CONTEXT));
    preserving(ops, callee_saved, |ops| {
        asm!(ops; mov x16, x0);
        build_constant(ops, CONTEXT, environment.runtime.context as u64);
        for (register, offset) in arguments() {
            asm!(ops; ldr X(register), [x28, offset]);
        }
        asm!(ops; ldr x17, [x16]; blr x17; mov x1, x17);
    });
    asm!(ops; ret);
}

/// Takes the cell in `x16`.
fn no_code(ops: &mut Ops, environment: &Environment) {
    for (register, offset) in arguments() {
        asm!(ops; str X(register), [x28, offset]);
    }
    build_constant(ops, X17, environment.reached_cell as u64);
    asm!(ops; str x16, [x17]; movz x17, 1; ret);
}

/// Where a jump to a target without code arrives, with the target's cell in `x16`. It moves the arguments in the
/// frame's slots to the context and drops the frame, which leaves things as a call of that target would.
fn no_arrival(ops: &mut Ops, environment: &Environment) {
    build_constant(ops, 0, context::argument(REGISTERS.trace_arguments.len()) as u64);
    asm!(ops
        ; add x0, x28, x0
        ; ldr x1, [x16, cell::JUMP_BYTES as u32]
        ; add x1, x0, x1
        ; next:
        ; ldp x2, x30, [sp], 16
        ; cmp x1, x0
        ; b.eq >done
        ; stp x30, x2, [x1, -16]!
        ; b <next
        ; done:
    );
    no_code(ops, environment);
}

/// Takes the guard's number in `x16`, and the code's in `x17`.
fn leave(ops: &mut Ops, environment: &Environment) {
    let saved = Environment::SAVED_BYTES as u32;
    asm!(ops; sub sp, sp, saved);
    for register in REGISTERS.allocatable.iter() {
        let offset = register.index() as u32 * 8;
        if register.is_float() {
            asm!(ops; str D(register.number()), [sp, offset]);
        } else {
            asm!(ops; str X(register.number()), [sp, offset]);
        }
    }
    build_constant(ops, 0, environment.tables as u64);
    asm!(ops; mov x1, x17; mov x2, x16; mov x3, sp);
    call(ops, environment.leave);
    asm!(ops; add x0, x0, saved; add sp, sp, x0; ldp x16, x30, [sp], 16; movz x17, 1; ret);
}

/// Takes the header in `x16` and the size, a multiple of 8, in `x17`. Gives the object in `x16`.
fn allocate(ops: &mut Ops, environment: &Environment) {
    asm!(ops
        ; cmp x17, Environment::SMALL_BYTES as u32
        ; b.hi >large
        ; stp x0, x1, [sp, -32]!
        ; stp x2, x3, [sp, 16]
        ;; build_constant(ops, 0, environment.size_classes as u64)
        ; add x0, x0, x17, lsr 1
        ; ldrh w1, [x0, 2]
        ; ldrh w0, [x0]
        ; cbz x0, >empty
        ; add x0, x28, x0
        ; ldr x2, [x0]
        ; ldr x3, [x0, context::LIMIT as u32]
        ; add x1, x2, x1
        ; cmp x1, x3
        ; b.hi >empty
        ; str x1, [x0]
        ; str x16, [x2]
        ; mov x16, x2
        ; ldp x2, x3, [sp, 16]
        ; ldp x0, x1, [sp], 32
        ; ret
        ; empty:
        ; ldp x2, x3, [sp, 16]
        ; ldp x0, x1, [sp], 32
        ; large:
    );
    preserving(ops, REGISTERS.caller_saved, |ops| {
        asm!(ops; mov x0, x16; mov x1, x17);
        call(ops, environment.runtime.allocate as usize);
        asm!(ops; mov x16, x0);
    });
    asm!(ops; ret);
}

/// Takes the object in `x16`.
fn remember(ops: &mut Ops, environment: &Environment) {
    preserving(ops, REGISTERS.caller_saved, |ops| {
        asm!(ops; mov x0, x16);
        call(ops, environment.runtime.remember as usize);
    });
    asm!(ops; ret);
}
