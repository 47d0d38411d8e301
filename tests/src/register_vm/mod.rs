//! A register machine with calls, exceptions, pairs, a global and generators, on the public API alone.

mod assembler;

pub use assembler::assemble;
use tracewright::{
    Array, Flow, Frame, Frozen, Gc, Mut, Object, Quasi, Site, Slots, Str, Traced, Value, new, run, traced,
};

type Register = u16;

#[derive(Clone, Copy, Traced)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Mod,
}

#[derive(Clone, Copy, Traced)]
pub enum Instruction {
    Constant(Register, Value),
    Move(Register, Register),
    Binary(Operator, Register, Register, Register),
    /// Jumps unless the first register is less than the second.
    Unless(Register, Register, u32),
    Jump(u32),
    /// Calls a function with the registers that start at `first`.
    Call {
        result: Register,
        function: u16,
        first: Register,
    },
    Return(Register),
    Pair(Register, Register, Register),
    Left(Register, Register),
    SetLeft(Register, Register),
    Global(Register),
    SetGlobal(Register),
    /// From here on, an error goes to the register, and execution to the target.
    Catch(Register, u32),
    Throw(Register),
    Start {
        result: Register,
        function: u16,
        first: Register,
    },
    Yield(Register),
    /// Resumes a generator, and jumps if it returns.
    Next(Register, Register, u32),
}

/// The errors that the machine itself throws.
pub const TYPE_ERROR: i64 = -1;
pub const OVERFLOW: i64 = -2;
pub const TOO_DEEP: i64 = -3;

#[derive(Object)]
pub struct Program {
    functions: Gc<Array<Option<Gc<Function>>>>,
    global: Quasi<Value>,
}

#[derive(Object)]
pub struct Function {
    name: Gc<Str>,
    program: Gc<Program>,
    parameters: u16,
    registers: u16,
    code: Gc<Frozen<Instruction>>,
    /// One for each instruction, which is simple and wasteful.
    sites: Gc<Frozen<Gc<Site>>>,
}

#[derive(Object)]
struct Pair {
    left: Mut<Value>,
    right: Value,
}

#[derive(Object)]
struct Generator {
    function: Gc<Function>,
    pc: Mut<u32>,
    saved: Gc<Array<Value>>,
}

#[derive(Clone, Copy, Traced)]
enum Ending {
    Returned(Value),
    Yielded(Value),
    Threw(Value),
}

#[derive(Clone, Copy, Traced)]
struct Activation {
    #[green]
    function: Gc<Function>,
    #[green]
    pc: u32,
    #[green]
    handler: Option<(Register, u32)>,
    generator: Option<Gc<Generator>>,
    slots: Slots,
}

#[traced]
impl Program {
    #[elidable]
    fn function(&self, index: u16) -> Gc<Function> {
        self.functions.get(index.into()).expect("the assembler defines every function")
    }
}

#[traced]
fn binary(operator: Operator, left: Value, right: Value) -> Result<Value, i64> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        let result = match operator {
            Operator::Add => left.checked_add(right),
            Operator::Sub => left.checked_sub(right),
            Operator::Mul => left.checked_mul(right),
            Operator::Mod if right > 0 => Some(left.rem_euclid(right)),
            Operator::Mod => None,
        };
        return Ok(Value::int(result.ok_or(OVERFLOW)?));
    }
    let (left, right) = (to_float(left)?, to_float(right)?);
    Ok(Value::float(match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::Mul => left * right,
        Operator::Mod => left % right,
    }))
}

#[traced]
fn to_float(value: Value) -> Result<f64, i64> {
    match value.as_int() {
        Some(number) => Ok(number as f64),
        None => value.as_float().ok_or(TYPE_ERROR),
    }
}

#[traced]
fn is_less(left: Value, right: Value) -> Result<bool, i64> {
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Ok(left < right),
        _ => Ok(to_float(left)? < to_float(right)?),
    }
}

#[traced(unroll)]
fn pass_arguments(function: Gc<Function>, caller: Slots, first: Register) -> Slots {
    let slots = Slots::reserve(function.registers);
    for index in 0..function.parameters {
        slots.set(index, caller.get(first + index));
    }
    slots
}

#[traced]
fn enter(function: Gc<Function>, pc: u32, generator: Option<Gc<Generator>>, slots: Slots) -> Ending {
    let (function, pc) = tracewright::promote((function, pc));
    run(function.sites.get(pc as usize), Activation { function, pc, handler: None, generator, slots })
}

#[traced]
fn start(function: Gc<Function>, caller: Slots, first: Register) -> Value {
    let (slots, saved) = (pass_arguments(function, caller, first), Array::new(function.registers as usize));
    slots.save(saved);
    slots.release();
    Value::object(new!(Generator { function, pc: 0, saved }))
}

#[traced]
impl Activation {
    #[inline(always)]
    fn jump(&mut self, target: u32) -> Flow<Ending> {
        let is_backward = target < self.pc;
        self.pc = target;
        if is_backward { Flow::Loop(self.function.sites.get(target as usize)) } else { Flow::Next }
    }

    #[inline(always)]
    fn throw(&mut self, error: Value) -> Flow<Ending> {
        let Some((register, target)) = self.handler else { return Flow::Done(Ending::Threw(error)) };
        self.slots.set(register, error);
        self.pc = target;
        Flow::Next
    }

    #[inline(always)]
    fn execute(&mut self, instruction: Instruction) -> Result<Flow<Ending>, i64> {
        let (slots, program) = (self.slots, self.function.program);
        match instruction {
            Instruction::Constant(result, value) => slots.set(result, value),
            Instruction::Move(result, source) => slots.set(result, slots.get(source)),
            Instruction::Binary(operator, result, left, right) => {
                slots.set(result, binary(operator, slots.get(left), slots.get(right))?);
            }
            Instruction::Unless(left, right, _) if is_less(slots.get(left), slots.get(right))? => {}
            Instruction::Unless(_, _, target) | Instruction::Jump(target) => return Ok(self.jump(target)),
            Instruction::Call { result, function, first } => {
                let function = program.function(function);
                match enter(function, 0, None, pass_arguments(function, slots, first)) {
                    Ending::Returned(value) | Ending::Yielded(value) => slots.set(result, value),
                    Ending::Threw(error) => return Ok(self.throw(error)),
                }
            }
            Instruction::Return(value) => return Ok(Flow::Done(Ending::Returned(slots.get(value)))),
            Instruction::Pair(result, left, right) => {
                slots.set(
                    result,
                    Value::object(new!(Pair { left: slots.get(left), right: slots.get(right) })),
                );
            }
            Instruction::Left(result, pair) => {
                slots.set(result, slots.get(pair).downcast::<Pair>().ok_or(TYPE_ERROR)?.left.get());
            }
            Instruction::SetLeft(pair, value) => {
                slots.get(pair).downcast::<Pair>().ok_or(TYPE_ERROR)?.left.set(slots.get(value));
            }
            Instruction::Global(result) => slots.set(result, program.global.get()),
            Instruction::SetGlobal(value) => program.global.set(slots.get(value)),
            Instruction::Catch(register, target) => self.handler = Some((register, target)),
            Instruction::Throw(error) => return Ok(self.throw(slots.get(error))),
            Instruction::Start { result, function, first } => {
                slots.set(result, start(program.function(function), slots, first));
            }
            Instruction::Yield(value) => {
                let generator = self.generator.ok_or(TYPE_ERROR)?;
                generator.pc.set(self.pc);
                slots.save(generator.saved);
                return Ok(Flow::Done(Ending::Yielded(slots.get(value))));
            }
            Instruction::Next(result, generator, exhausted) => {
                let generator = slots.get(generator).downcast::<Generator>().ok_or(TYPE_ERROR)?;
                match enter(
                    generator.function,
                    generator.pc.get(),
                    Some(generator),
                    Slots::restore(generator.saved),
                ) {
                    Ending::Yielded(value) => slots.set(result, value),
                    Ending::Returned(_) => return Ok(self.jump(exhausted)),
                    Ending::Threw(error) => return Ok(self.throw(error)),
                }
            }
        }
        Ok(Flow::Next)
    }
}

#[traced]
impl Frame for Activation {
    type Output = Ending;

    #[inline(always)]
    fn step(&mut self) -> Flow<Ending> {
        let instruction = self.function.code.get(self.pc as usize);
        self.pc += 1;
        match self.execute(instruction) {
            Ok(flow) => flow,
            Err(error) => self.throw(Value::int(error)),
        }
    }

    fn overflow() -> Ending {
        Ending::Threw(Value::int(TOO_DEEP))
    }

    #[native]
    fn location(&self) -> tracewright::Location {
        tracewright::Location::new(self.function.name, "", self.pc)
    }
}

/// Calls a program's first function with one integer, and gives its result as text, or the integer it threw.
pub fn call_main(program: Gc<Program>, argument: i64) -> Result<String, i64> {
    let main = program.function(0);
    let slots = Slots::reserve(main.registers);
    slots.set(0, Value::int(argument));
    match enter(main, 0, None, slots) {
        Ending::Returned(value) | Ending::Yielded(value) => Ok(format!("{value:?}")),
        Ending::Threw(error) => Err(error.as_int().unwrap_or(TYPE_ERROR)),
    }
}
