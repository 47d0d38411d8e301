//! Code objects: compiled functions, moved into the heap where traces can read them.

use tracewright::*;

use super::calls::call;
use super::globals::Globals;
use super::values::{Closure, NIL, boolean};
use crate::bytecode::{Constant, Fault, Function, Instruction};

/// Every field is immutable, so a trace that knows the code knows all of this.
#[derive(Object)]
pub struct Code {
    pub name: Gc<Str>,
    pub file: Gc<Str>,
    pub parameters: u16,
    pub registers: u16,
    pub instructions: Gc<Frozen<Instruction>>,
    pub constants: Gc<Frozen<Value>>,
    pub globals: Globals,
    /// Where the function starts, and then the head of each of its loops.
    pub sites: Gc<Frozen<Gc<Site>>>,
    #[allow(dead_code, reason = "the plain interpreter has no debugger")]
    pub variables: Native<Vec<(String, u16, std::ops::Range<u32>)>>,
}

fn load(function: &Function, file: Gc<Str>, globals: Globals) -> Gc<Code> {
    let constant = |index: usize| match &function.constants[index] {
        Constant::Nil => NIL,
        Constant::Boolean(truth) => boolean(*truth),
        Constant::Int(number) => Value::int(*number),
        Constant::Float(number) => Value::float(*number),
        Constant::Text(text) => Value::object(intern(text)),
        Constant::Function(inner) => Value::object(load(inner, file, globals)),
    };
    new!(Code {
        name: intern(&function.name),
        file,
        parameters: function.parameters,
        registers: function.registers,
        instructions: Frozen::from_slice(&function.instructions),
        constants: Frozen::from_fn(function.constants.len(), constant),
        globals,
        sites: Frozen::from_fn(1 + usize::from(function.loops), |_| Site::new()),
        variables: function.variables.clone(),
    })
}

#[traced]
impl Code {
    /// A constant that the compiler has made an object of this type.
    pub fn constant<T: Object>(&self, index: u16) -> Gc<T> {
        self.constants.get(index as usize).downcast().expect("the compiler knows its constants")
    }
}

pub fn run_program(program: &Function, file: &str) -> Result<(), Fault> {
    let code = load(program, intern(file), Globals::new());
    let main = new!(Closure { code, captured: Frozen::from_slice(&[]) });
    let outcome = call(main, Args::NONE);
    outcome.map(drop).map_err(|error| Fault { line: error.line.get(), message: error.message.to_string() })
}
