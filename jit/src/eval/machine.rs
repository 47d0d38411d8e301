//! Runs the operations of one trace, until it finishes, jumps or fails a guard.

use super::{Code, Evaluator};
use crate::Context;
use crate::backend::GuardId;
use crate::ir::{Callee, Detail, Field, Op, OpId, Opcode, Repr, Returned, TargetId, Type};
use crate::runtime::{call_c, object, value};
use std::sync::atomic::Ordering;

/// How a trace ended. The words of a jump or an exit have been handed over to the evaluator.
pub(super) enum Outcome {
    Finish(u64),
    Jump(TargetId),
    Rejoin,
    Exit(OpId),
}

pub(super) struct Machine<'a> {
    pub evaluator: &'a Evaluator,
    pub code: &'a Code,
    pub frame: &'a mut [u64],
}

impl Machine<'_> {
    fn get(&self, id: OpId) -> u64 {
        match self.code.trace[id].as_constant() {
            Some(bits) => bits,
            None => self.frame[self.code.layout.slots[id.index()] as usize],
        }
    }

    fn set(&mut self, index: usize, word: u64) {
        self.frame[self.code.layout.slots[index] as usize] = word;
    }

    fn hand_over(&self, values: &[OpId]) {
        self.evaluator.hand_over(values.iter().map(|&id| self.get(id)));
    }

    /// Gives the words handed over to the operations with this opcode, from `start` on.
    fn receive(&mut self, opcode: Opcode, start: usize) {
        let (code, evaluator) = (self.code, self.evaluator);
        let receivers = (start..code.trace.ops.len()).filter(|&index| code.trace.ops[index].opcode == opcode);
        for (&word, index) in evaluator.transfer.borrow().iter().zip(receivers) {
            self.set(index, word);
        }
    }

    /// # Safety
    /// As for [`crate::Backend::run`].
    pub unsafe fn run(mut self, rejoins: bool) -> Outcome {
        let code = self.code;
        let (mut index, mut label) = (0, 0);
        if rejoins {
            label = code.trace.label().expect("the root is a loop").index();
            let carried = code.trace.carried();
            for (value, word) in
                carried.iter().zip(self.evaluator.transfer.borrow_mut().drain(..carried.len()))
            {
                self.set(value.index(), word);
            }
            index = label + 1;
        }
        self.receive(if rejoins { Opcode::Param } else { Opcode::Input }, label);
        loop {
            let op = &code.trace.ops[index];
            match (op.opcode, op.detail) {
                (Opcode::Const | Opcode::Input | Opcode::Param, _) => {}
                (Opcode::Guard | Opcode::GuardNot | Opcode::GuardKind, _) if op.exit.is_none() => {}
                (Opcode::Label | Opcode::Repeat, _) => {
                    if op.opcode == Opcode::Label {
                        label = index;
                    }
                    index = label;
                    self.hand_over(&op.args);
                    self.receive(Opcode::Param, label);
                }
                (Opcode::Jump, Detail::Target { target, .. }) => {
                    self.hand_over(&op.args);
                    return Outcome::Jump(target);
                }
                (Opcode::Rejoin, _) => {
                    self.hand_over(&op.args);
                    return Outcome::Rejoin;
                }
                (Opcode::Finish, _) => {
                    for (cell, &id) in self.evaluator.context().results.iter().zip(&op.args).skip(1) {
                        cell.set(self.get(id));
                    }
                    return Outcome::Finish(op.args.first().map_or(0, |&id| self.get(id)));
                }
                (Opcode::Pack, _) => {
                    let start = code.layout.slots[index] as usize + 1;
                    for (offset, &id) in op.args.iter().enumerate() {
                        self.frame[start + offset] = self.get(id);
                    }
                    self.set(index, self.frame[start..].as_ptr() as u64);
                }
                (Opcode::Expose, _) => {
                    let guard = code.trace.guard_after(OpId(index as u32)).expect("the trace is verified");
                    let name = code.layout.slots[index] as usize + 1;
                    self.frame[name] = GuardId { code: code.id, op: guard }.to_word();
                    self.set(index, self.frame[name..].as_ptr() as u64);
                }
                // SAFETY: passed on from the caller.
                _ => match (unsafe { self.execute(op) }, op.exit) {
                    (Some(_), _) if op.ty == Type::Void => {}
                    (Some(word), _) => self.set(index, word),
                    (None, Some(exit)) => {
                        self.hand_over(&code.layout.live[exit.index()]);
                        return Outcome::Exit(OpId(index as u32));
                    }
                    (None, None) => panic!("no guard excludes the operands of {op:?}"),
                },
            }
            index += 1;
        }
    }

    /// The value of an operation (any word, if it has none), or `None` if it fails.
    ///
    /// # Safety
    /// The operands are what the operation expects: its objects and callee are alive.
    unsafe fn execute(&self, op: &Op) -> Option<u64> {
        let context = self.evaluator.context();
        let allocate = self.evaluator.runtime.allocate;
        let mut args = [0; Callee::MAX_ARGS];
        for (word, &id) in args.iter_mut().zip(&op.args) {
            *word = self.get(id);
        }
        let [a, b, c, ..] = args;
        let pass = |holds: bool| holds.then_some(0);
        let item = |field: Field, index: u64| {
            i64::from(field.offset).wrapping_add(index.wrapping_mul(field.repr.size().into()) as i64)
        };
        // SAFETY: the caller promises that the addresses among the operands are valid for these accesses.
        unsafe {
            let with_payload = |header: u64, bytes: usize, payload: u64| {
                let address = allocate(header, bytes);
                *at::<u64>(address, object::PAYLOAD.into()) = payload;
                address
            };
            let boxed = |kind: u32| with_payload(kind.into(), object::BOX_SIZE, a);
            match (op.opcode, op.detail) {
                (Opcode::Depth, _) => Some(context.depth.get()),
                (Opcode::DepthLimit, _) => Some(context.depth_limit.get()),
                (Opcode::Records, _) => Some(context.records.get()),
                (Opcode::BoxInt, _) => Some(value::tag_int(a as i64).unwrap_or_else(|| boxed(value::INT))),
                (Opcode::BoxFloat, _) => {
                    Some(value::tag_float(f64::from_bits(a)).unwrap_or_else(|| boxed(value::FLOAT)))
                }
                (Opcode::UnboxInt, _) if a & 1 == 1 => Some((a as i64 >> 1) as u64),
                (Opcode::UnboxFloat, _) if a & 2 == 2 => Some(value::untag_float(a).to_bits()),
                (Opcode::UnboxInt | Opcode::UnboxFloat, _) => Some(*at::<u64>(a, object::PAYLOAD.into())),
                (Opcode::Guard, _) => pass(a != 0),
                (Opcode::GuardNot, _) => pass(a == 0),
                (Opcode::GuardKind, Detail::Bits(kind)) => pass(u64::from(value::kind(a)) == kind),
                (Opcode::Poll, _) => {
                    pass(self.frame.as_ptr() as usize >= context.stack_limit.load(Ordering::Relaxed))
                }
                (Opcode::Countdown, _) => {
                    context.countdown.set(context.countdown.get().wrapping_sub(1));
                    pass(context.countdown.get() >= 0)
                }
                (Opcode::Load | Opcode::LoadRaw, Detail::Field(field)) => {
                    Some(load(a, item(field, 0), field.repr))
                }
                (Opcode::LoadItem, Detail::Field(field)) => Some(load(a, item(field, b), field.repr)),
                (Opcode::Store | Opcode::StoreRaw, Detail::Field(field)) => {
                    self.store(a, item(field, 0), field.repr, b)
                }
                (Opcode::StoreItem, Detail::Field(field)) => self.store(a, item(field, b), field.repr, c),
                (Opcode::New, Detail::Shape(shape)) => Some(allocate(shape.header, shape.size as usize)),
                (Opcode::NewArray, Detail::Shape(shape)) => {
                    let bytes = shape.size as usize + a as usize * shape.item_size as usize;
                    Some(with_payload(shape.header, bytes.next_multiple_of(8), a))
                }
                (Opcode::Call, Detail::Call { callee, depth }) => {
                    let address = self.code.trace[callee].address;
                    Some(self.deeper(depth, || call(address, &args[..op.args.len()], context)))
                }
                (Opcode::CallC | Opcode::CallCFloat, Detail::Call { depth, .. }) => {
                    let of_type = |ty| op.args[1..].iter().filter(move |&&id| self.code.trace[id].ty == ty);
                    let (mut words, mut floats) = (of_type(Type::Word), of_type(Type::Float));
                    let words = std::array::from_fn(|_| words.next().map_or(0, |&id| self.get(id)));
                    let floats =
                        std::array::from_fn(|_| f64::from_bits(floats.next().map_or(0, |&id| self.get(id))));
                    Some(self.deeper(depth, || match op.ty {
                        Type::Float => call_c::<f64>(a, words, floats).to_bits(),
                        _ => call_c(a, words, floats),
                    }))
                }
                (Opcode::CallTrace, Detail::Target { target, depth }) => {
                    self.hand_over(&op.args);
                    let complete = self.evaluator.runtime.complete;
                    Some(self.deeper(depth, || self.evaluator.enter(target).unwrap_or_else(|| complete())))
                }
                (Opcode::Result, Detail::Bits(0)) => Some(a),
                (Opcode::Result, Detail::Bits(index)) => Some(context.results[index as usize].get()),
                (opcode, _) => opcode.evaluate(&args[..op.args.len()]),
            }
        }
    }

    fn deeper(&self, calls: u32, body: impl FnOnce() -> u64) -> u64 {
        let depth = &self.evaluator.context().depth;
        depth.set(depth.get().wrapping_add(calls.into()));
        let word = body();
        depth.set(depth.get().wrapping_sub(calls.into()));
        word
    }

    /// # Safety
    /// `base` is an object with such a field at `offset`.
    unsafe fn store(&self, base: u64, offset: i64, repr: Repr, word: u64) -> Option<u64> {
        // SAFETY: promised by the caller; an object whose flags say so has cards before it.
        unsafe {
            match repr.size() {
                1 => *at(base, offset) = word as u8,
                2 => at::<u16>(base, offset).write_unaligned(word as u16),
                4 => at::<u32>(base, offset).write_unaligned(word as u32),
                _ => at::<u64>(base, offset).write_unaligned(word),
            }
            if repr == Repr::Ref && value::is_pointer(word) {
                let flags = *at::<u8>(base, object::FLAGS.into());
                if flags & object::CARDS != 0 {
                    *at::<u8>(base, -1 - (offset >> object::CARD_SHIFT)) = 1;
                }
                if flags & object::UNLOGGED != 0 {
                    (self.evaluator.runtime.remember)(base);
                }
            }
        }
        Some(0)
    }
}

fn at<T>(base: u64, offset: i64) -> *mut T {
    base.wrapping_add_signed(offset) as *mut T
}

/// # Safety
/// `base` is an object with such a field at `offset`.
pub(crate) unsafe fn load(base: u64, offset: i64, repr: Repr) -> u64 {
    // SAFETY: promised by the caller.
    repr.normalise(unsafe {
        match repr.size() {
            1 => u64::from(*at::<u8>(base, offset)),
            2 => at::<u16>(base, offset).read_unaligned().into(),
            4 => at::<u32>(base, offset).read_unaligned().into(),
            _ => at::<u64>(base, offset).read_unaligned(),
        }
    })
}

/// Gives word 0 of the result, and leaves all the others in the context.
///
/// # Safety
/// `address` is that of a [`Callee`] which takes these arguments.
pub(crate) unsafe fn call(address: usize, args: &[u64], context: &Context) -> u64 {
    macro_rules! by_arity {
        (@word $arg:ident) => { u64 };
        ($([$($arg:ident)*])*) => {
            match *args {
                // SAFETY: promised by the caller.
                $([$($arg),*] => unsafe {
                    std::mem::transmute::<usize, extern "C" fn($(by_arity!(@word $arg)),*) -> Returned>(address)($($arg),*)
                },)*
                _ => unreachable!("a callee takes at most six words"),
            }
        };
    }
    let Returned(first, second) = by_arity!([] [a] [a b] [a b c] [a b c d] [a b c d e] [a b c d e f]);
    context.results[1].set(second);
    first
}
