//! What each instruction does.

use tracewright::*;

use super::calls::call;
use super::code::Code;
use super::fields::Instance;
use super::methods::Class;
use super::values::*;
use crate::bytecode::{Op, Register};

/// A call in progress.
#[derive(Clone, Copy, Traced)]
pub struct Activation {
    #[green]
    pub code: Gc<Code>,
    #[green]
    pub pc: u32,
    pub captured: Gc<Frozen<Value>>,
    pub slots: Slots,
}

#[traced]
impl Activation {
    /// Carries out one instruction.
    pub fn advance(&mut self) -> Flow<Outcome> {
        let instruction = self.code.instructions.get(self.pc as usize);
        self.pc += 1;
        match self.execute(instruction.op) {
            Ok(flow) => flow,
            Err(error) => Flow::Done(Err(located(error, instruction.line))),
        }
    }

    fn execute(&mut self, op: Op) -> Outcome<Flow<Outcome>> {
        let (code, slots) = (self.code, self.slots);
        match op {
            Op::Constant { to, index } => slots.set(to, code.constants.get(index as usize)),
            Op::Move { to, from } => slots.set(to, slots.get(from)),
            Op::Captured { to, position } => slots.set(to, self.captured.get(position as usize)),
            Op::Global { to, name } => {
                let name = code.constant(name);
                slots.set(to, defined(code.globals.get(name), name)?);
            }
            Op::SetGlobal { name, from } => code.globals.set(code.constant(name), slots.get(from)),
            Op::Field { to, object, name } => {
                let name = code.constant(name);
                slots.set(to, defined(instance(slots.get(object))?.get(name), name)?);
            }
            Op::SetField { object, name, from } => {
                instance(slots.get(object))?.set(code.constant(name), slots.get(from));
            }
            Op::Binary { operator, to, left, right } => {
                slots.set(to, binary(operator, slots.get(left), slots.get(right))?);
            }
            Op::Call { base, count } => slots.set(base, apply(slots, base, count)?),
            Op::Send { base, count, name } => {
                slots.set(base, send(code.constant(name), slots.args(base, 1 + count))?);
            }
            Op::Closure { base, count, index } => {
                let captured = Frozen::of(slots.args(base, count));
                slots.set(base, Value::object(new!(Closure { code: code.constant(index), captured })));
            }
            Op::Class { base, count, name } => {
                slots.set(base, Value::object(Class::new(code.constant(name), slots.args(base, count))));
            }
            Op::Print { from } => print(slots.get(from))?,
            Op::Jump { target } => self.pc = target,
            Op::JumpUnless { test, target } => {
                if slots.get(test) == FALSE || slots.get(test) == NIL {
                    self.pc = target;
                }
            }
            Op::Repeat { target, n } => {
                self.pc = target;
                return Ok(Flow::Loop(code.sites.get(1 + n as usize)));
            }
            Op::Return { from } => return Ok(Flow::Done(Ok(slots.get(from)))),
        }
        Ok(Flow::Next)
    }
}

#[opaque(writes(Error::line))]
fn located(error: Gc<Error>, line: u32) -> Gc<Error> {
    if error.line.get() == 0 {
        error.line.set(line);
    }
    error
}

#[traced]
fn defined(value: Value, name: Gc<Str>) -> Outcome {
    if value.is_empty() { Err(error_about(name, "is not defined")) } else { Ok(value) }
}

#[traced]
fn instance(value: Value) -> Outcome<Gc<Instance>> {
    value.downcast().ok_or_else(|| error("only an object has fields and methods"))
}

/// Calls a closure, or makes an object of a class.
#[traced]
fn apply(slots: Slots, base: Register, count: u16) -> Outcome {
    if let Some(closure) = slots.get(base).downcast::<Closure>() {
        return call(closure, slots.args(base + 1, count));
    }
    let Some(class) = slots.get(base).downcast::<Class>() else {
        return Err(error("only a function or a class can be called"));
    };
    let object = Value::object(Instance::new(class));
    slots.set(base, object);
    send(intern("init"), slots.args(base, 1 + count))?;
    Ok(object)
}

/// Calls a method of the first argument.
#[traced]
fn send(name: Gc<Str>, arguments: Args) -> Outcome {
    match Class::method(instance(arguments.get(0))?.class(), name) {
        Some(method) => call(method, arguments),
        None => Err(error_about(name, "is no method of this object")),
    }
}
