//! The interpreter: what each instruction does. Tracewright derives the JIT from this.

use tracewright::parts::{GuestError, Variable};
use tracewright::*;

use crate::builtins::{close_handle, collection, field};
use crate::bytecode::*;
use crate::calls::*;
use crate::choice::{Choice, Generator};
use crate::errors::*;
use crate::modules::definition;
use crate::objects::*;
use crate::operators::*;
use crate::syntax::Position;
use crate::syntax::ast::Operator;
use crate::vm::vm;

/// A running call. The green fields say where in the program it is.
#[derive(Clone, Copy, Traced)]
pub struct Activation {
    #[green]
    pub code: Gc<Code>,
    #[green]
    pub pc: u32,
    pub slots: Slots,
}

#[traced]
impl Frame for Activation {
    type Output = Attempt;

    #[inline(always)]
    fn step(&mut self) -> Flow<Attempt> {
        let pc = self.pc;
        self.pc = pc + 1;
        match self.execute(self.code.instructions.get(pc as usize).op, pc) {
            Ok(flow) => flow,
            Err(stop) => self.stop(stop, pc),
        }
    }

    #[inline(always)]
    fn returned(&mut self, output: Attempt, _note: Value) -> Flow<Attempt> {
        let pc = self.pc;
        match (output, self.code.instructions.get(pc as usize).op) {
            (Err(stop), _) => return self.stop(stop, pc),
            (Ok(value), Op::Call { to, .. }) => self.slots.set(to, value),
            _ => unreachable!("only a call waits"),
        }
        self.pc = pc + 1;
        Flow::Next
    }

    #[opaque]
    fn overflow() -> Attempt {
        Err(vm_error("Recursion is too deep."))
    }

    #[inline(always)]
    fn interrupt(&mut self) -> Flow<Attempt> {
        self.stop(interrupted(), self.pc)
    }

    #[inline(always)]
    fn out_of_memory(&mut self) -> Flow<Attempt> {
        self.stop(vm_error("Out of memory."), self.pc)
    }

    #[native]
    fn finalise(object: Value) {
        close_handle(object);
    }

    #[native]
    fn is_live(&self, slot: u16) -> bool {
        self.code.is_live(self.pc, slot)
    }

    #[native]
    fn location(&self) -> Location {
        let (module, position) = (self.code.module, self.code.positions.get(self.pc as usize));
        let line = support::SourceLine::at(module.source.as_bytes(), position as usize).line;
        Location::new(self.code.name, module.path, line as u32)
    }

    #[native]
    fn source(&self) -> Option<String> {
        Some(self.code.module.source.to_string())
    }

    fn variables(&self) -> Vec<(String, u16)> {
        self.code.names.lend().clone()
    }

    fn describe(value: Value) -> String {
        match value.downcast::<Variable>().map_or(value, |shared| shared.get()) {
            NULL => "null".to_owned(),
            value => tools::describe_literal(value),
        }
    }

    fn assigned(text: &str, old: Value) -> Option<Value> {
        let value = if text.trim() == "null" { NULL } else { tools::parse_literal(text)? };
        let Some(shared) = old.downcast::<Variable>() else { return Some(value) };
        shared.set(value);
        Some(old)
    }

    fn lines(&self) -> Vec<u32> {
        let source = self.code.module.source;
        let ends: Vec<usize> = (0..source.len()).filter(|&at| source.byte(at) == b'\n').collect();
        let line = |position| ends.partition_point(|&end| end < position as usize) as u32 + 1;
        positions_within(self.code).into_iter().map(line).collect()
    }
}

/// Those of the code, and of the functions that it defines.
fn positions_within(code: Gc<Code>) -> Vec<Position> {
    let inner = code.instructions.iter().flat_map(|instruction| match instruction.op {
        Op::Closure { code, .. } => positions_within(code),
        _ => Vec::new(),
    });
    code.positions.iter().chain(inner).collect()
}

#[traced]
impl Activation {
    #[inline(always)]
    fn execute(&mut self, op: Op, pc: u32) -> Attempt<Flow<Attempt>> {
        let slots = self.slots;
        match op {
            Op::Move { to, from } => slots.set(to, self.read(from)?),
            Op::Constant { to, value } => slots.set(to, value),
            Op::Global { to, cell } => slots.set(to, assigned(cell.get())?),
            Op::SetGlobal { cell, value } => cell.set(self.read(value)?),
            Op::Share { to, from } => slots.set(to, Value::object(Variable::new(slots.get(from)))),
            Op::Shared { to, variable } => slots.set(to, assigned(self.object::<Variable>(variable).get())?),
            Op::SetShared { variable, value } => self.object::<Variable>(variable).set(self.read(value)?),
            Op::Missing { parameter } if slots.get(parameter) == Value::EMPTY => {}
            Op::Missing { .. } | Op::Jump => return Err(Stop::Fail),
            Op::Import { to, module } => slots.set(to, module.import()?),
            Op::Definition { to, module, name } => slots.set(to, definition(self.read(module)?, name)?),
            Op::GetSlot { to, object, member } => {
                let object = self.read(object)?;
                slots.set(to, bind(get_slot(object, member)?, object));
            }
            Op::SetSlot { object, member, value } => set_slot(self.read(object)?, member, self.read(value)?),
            Op::Exbi { to, class, name, receiver } => {
                slots.set(to, partial(field(self.read(class)?, name)?, self.read(receiver)?));
            }

            Op::Add { to, left, right } => self.binary(Operator::Add, to, left, right)?,
            Op::Subtract { to, left, right } => self.binary(Operator::Subtract, to, left, right)?,
            Op::Multiply { to, left, right } => self.binary(Operator::Multiply, to, left, right)?,
            Op::Get { to, left, right } => self.binary(Operator::Get, to, left, right)?,
            Op::Binary { operator, to, left, right } => self.binary(operator, to, left, right)?,
            Op::Compare { comparison, to, left, right } => {
                slots.set(to, compare(comparison, self.read(left)?, self.read(right)?)?)
            }
            Op::SetItem { to, object, index, value } => {
                slots.set(to, set_item(self.read(object)?, self.read(index)?, self.read(value)?)?);
            }
            Op::Fetch { window, operator, object } => {
                self.prepare(window, fetch(operator, self.read(object)?)?)
            }
            Op::Apply { to, operator, window, right } => {
                slots
                    .set(to, apply(operator, (slots.get(window), slots.get(window + 1)), self.read(right)?)?);
            }

            Op::List { to, first, count } => slots.set(to, list_of(slots.args(first, count))),
            Op::Append { list, value } => self.object::<List>(list).push(self.read(value)?)?,
            Op::Collect { to, list, is_set } => slots.set(to, collection(self.object::<List>(list), is_set)?),
            Op::Unpack { first, count, list } => unpack(self.read(list)?, slots, first, count)?,
            Op::Closure { to, first, code } => {
                let captures = Frozen::of(slots.args(first, code.captures));
                slots.set(to, Value::object(new!(Closure { own: None, code, captures })));
            }

            Op::Callee { window, from } => self.prepare(window, split(self.read(from)?)),
            Op::Method { window, object, member } => {
                let object = self.read(object)?;
                self.prepare(window, split_method(get_slot(object, member)?, object));
            }
            Op::Call { to, window, count } => {
                let (callee, args) = (slots.get(window), self.arguments(window, count));
                if let Some(frame) = frame_for(callee, args)? {
                    self.pc = pc;
                    return Ok(Flow::call(self, frame.code.entry.site, frame, Value::EMPTY));
                }
                slots.set(to, call(callee, args)?)
            }
            Op::Start { to, window, count, choice } => {
                match start(slots.get(window), self.arguments(window, count))? {
                    Outcome::Value(value) => {
                        slots.set(to, value);
                        slots.set(choice, Value::EMPTY);
                        self.pc = pc + 3;
                    }
                    Outcome::Choice(started) => {
                        started.store(slots, choice);
                        self.pc = pc + 2;
                    }
                }
            }
            Op::Retry { choice, .. } if slots.get(choice) == Value::EMPTY => return Err(Stop::Fail),
            Op::Retry { next: header, site, .. } | Op::Loop { header, site } => {
                self.pc = header;
                return Ok(Flow::Loop(site));
            }
            Op::Next { to, choice } => {
                let (value, next) = Choice::load(slots, choice).advance()?;
                slots.set(choice + 1, Value::int(next));
                slots.set(to, value);
            }

            Op::Return { value } => return Ok(Flow::Done(Ok(self.read(value)?))),
            Op::Yield { value, generator, resume } => {
                let value = self.read(value)?;
                Generator::suspend(slots, generator, resume);
                return Ok(Flow::Done(Ok(value)));
            }
            Op::Fail => return Ok(Flow::Done(Err(Stop::Fail))),
            Op::Raise { exception } => return Err(raise_value(self.read(exception)?)),
            Op::Unmatched => return Err(error("NDIf", Value::EMPTY, Value::EMPTY)),
            Op::Untrue => return Err(error("Assert", Value::EMPTY, Value::EMPTY)),
            Op::Catch { exception, unwinding } => {
                slots.set(exception, self.object::<GuestError>(unwinding).value)
            }
            Op::Reraise { unwinding } => return Err(Stop::Raise(self.object::<GuestError>(unwinding))),
        }
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn read(&self, operand: Operand) -> Attempt {
        if operand < FIRST_CONSTANT {
            assigned(self.slots.get(operand))
        } else {
            Ok(self.code.constants.get((operand - FIRST_CONSTANT) as usize))
        }
    }

    /// The object in a slot that only the compiler's own code writes.
    #[inline(always)]
    fn object<T: Object>(&self, slot: Slot) -> Gc<T> {
        self.slots.get(slot).downcast::<T>().expect("the compiler put it there")
    }

    #[inline(always)]
    fn prepare(&self, window: Slot, callee: (Value, Value)) {
        self.slots.set(window, callee.0);
        self.slots.set(window + 1, callee.1);
    }

    #[inline(always)]
    fn arguments(&self, window: Slot, count: u16) -> Args {
        if self.slots.get(window + 1) == Value::EMPTY {
            self.slots.args(window + 2, count)
        } else {
            self.slots.args(window + 1, count + 1)
        }
    }

    #[inline(always)]
    fn binary(&self, operator: Operator, to: Slot, left: Operand, right: Operand) -> Attempt<()> {
        self.slots.set(to, binary(operator, self.read(left)?, self.read(right)?)?);
        Ok(())
    }

    /// Goes where the failure, or the exception, of the instruction at `pc` leads.
    #[inline(always)]
    fn stop(&mut self, stop: Stop, pc: u32) -> Flow<Attempt> {
        let Instruction { on_failure, handler, .. } = self.code.instructions.get(pc as usize);
        let Stop::Raise(earlier) = stop else {
            self.pc = on_failure;
            return Flow::Next;
        };
        let unwinding = unwind(earlier, self.code, pc);
        if handler != NO_HANDLER
            && !unwinding.value.is::<Str>()
            && let Op::Catch { unwinding: slot, .. } = self.code.instructions.get(handler as usize).op
        {
            self.slots.set(slot, Value::object(unwinding));
            self.pc = handler;
            return Flow::Next;
        }
        Flow::Done(Err(Stop::Raise(unwinding)))
    }
}

#[traced]
#[inline(always)]
fn assigned(value: Value) -> Attempt {
    if value == Value::EMPTY { Err(error("Unassigned_Var", Value::EMPTY, Value::EMPTY)) } else { Ok(value) }
}

#[traced(unroll)]
fn unpack(value: Value, slots: Slots, first: Slot, count: u16) -> Attempt<()> {
    let Some(list) = value.downcast::<List>() else { return Err(type_error("List", value)) };
    if list.len() != count as usize {
        return Err(error("Unpack", Value::int(count as i64), Value::int(list.len() as i64)));
    }
    for index in 0..count {
        slots.set(first + index, list.items.get().get(index as usize).expect("in range"));
    }
    Ok(())
}

#[traced]
fn raise_value(exception: Value) -> Stop {
    if class_of(exception).inherits(vm().exception.fields) {
        throw(exception)
    } else {
        type_error("Exception", exception)
    }
}
