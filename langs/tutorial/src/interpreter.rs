//! What each instruction does.

use tracewright::*;

use super::calls::call;
use super::code::{Code, known};
use super::objects::{Class, Instance, Member, new_class, new_instance};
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
            Err(error) => Flow::Done(Err(error.at(self.code, instruction.line))),
        }
    }

    fn execute(&mut self, op: Op) -> Outcome<Flow<Outcome>> {
        let (code, slots) = (self.code, self.slots);
        match op {
            Op::Constant { to, index } => slots.set(to, code.constants.get(index as usize)),
            Op::Move { to, from } => slots.set(to, slots.get(from)),
            Op::Captured { to, position } => slots.set(to, self.captured.get(position as usize)),
            Op::Share { register } => slots.set(register, Value::object(Variable::new(slots.get(register)))),
            Op::Shared { to, variable } => slots.set(to, known::<Variable>(slots.get(variable)).get()),
            Op::SetShared { variable, from } => known::<Variable>(slots.get(variable)).set(slots.get(from)),
            Op::Global { to, name } => {
                let name = code.constant(name);
                let value = code.globals.get(name);
                slots.set(to, if value.is_empty() { return Err(undefined(name)) } else { value });
            }
            Op::SetGlobal { name, from } => code.globals.set(code.constant(name), slots.get(from)),
            Op::Field { to, object, name } => {
                let (member, object) = (code.constant::<Member>(name), instance(slots.get(object))?);
                slots.set(to, member.get(&object.fields).ok_or_else(|| undefined(member.name))?);
            }
            Op::SetField { object, name, from } => {
                code.constant::<Member>(name).set(&instance(slots.get(object))?.fields, slots.get(from));
            }
            Op::Binary { operator, to, left, right } => {
                slots.set(to, binary(operator, slots.get(left), slots.get(right))?);
            }
            Op::Call { base, count } => slots.set(base, apply(slots, base, count, code.init)?),
            Op::Send { base, count, name } => {
                slots.set(base, send(code.constant(name), slots.args(base, 1 + count))?);
            }
            Op::Closure { base, count, index } => {
                let captured = Frozen::of(slots.args(base, count));
                slots.set(base, Value::object(new!(Closure { code: code.constant(index), captured })));
            }
            Op::Class { base, count, name } => {
                slots.set(base, Value::object(new_class(code.constant(name), slots.args(base, count))));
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

#[traced]
fn undefined(name: Gc<Str>) -> Gc<Error> {
    Error::message(&format!("`{name}` is not defined"))
}

#[traced]
fn instance(value: Value) -> Outcome<Gc<Instance>> {
    value.downcast().ok_or_else(|| Error::message("only an object has fields and methods"))
}

/// Calls a closure, or makes an object of a class.
#[traced]
fn apply(slots: Slots, base: Register, count: u16, init: Gc<Member>) -> Outcome {
    if let Some(closure) = slots.get(base).downcast::<Closure>() {
        return call(closure, slots.args(base + 1, count));
    }
    let Some(class) = slots.get(base).downcast::<Class>() else {
        return Err(Error::message("only a function or a class can be called"));
    };
    let object = Value::object(new_instance(class));
    slots.set(base, object);
    send(init, slots.args(base, 1 + count))?;
    Ok(object)
}

/// Calls a method of the first argument.
#[traced]
fn send(member: Gc<Member>, arguments: Args) -> Outcome {
    match member.method(&instance(arguments.get(0))?.fields) {
        Some(method) => call(known(method), arguments),
        None => Err(Error::message(&format!("`{}` is no method of this object", member.name))),
    }
}
