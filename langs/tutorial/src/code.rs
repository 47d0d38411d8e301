//! Code objects: compiled functions, moved into the heap where traces can read them.

use tracewright::*;

use super::calls::call;
use super::globals::Globals;
use super::objects::Member;
use super::values::{Closure, NIL, boolean, text_of};
use crate::bytecode::{Constant, Function, Instruction};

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
    /// What a new object is sent.
    pub init: Gc<Member>,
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
        Constant::Member(name) => Value::object(Member::new(intern(name))),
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
        init: Member::new(intern("init")),
        sites: Frozen::from_fn(1 + usize::from(function.loops), |_| Site::new()),
        variables: function.variables.clone(),
    })
}

/// A value that the compiler has made an object of this type.
#[traced]
pub fn known<T: Object>(value: Value) -> Gc<T> {
    value.downcast().expect("the compiler knows the type")
}

#[traced]
impl Code {
    pub fn constant<T: Object>(&self, index: u16) -> Gc<T> {
        known(self.constants.get(index as usize))
    }
}

pub fn run_program(program: &Function, file: &str) -> Result<(), String> {
    let code = load(program, intern(file), Globals::new());
    call(new!(Closure { code, captured: Frozen::from_slice(&[]) }), Args::NONE).map(drop).map_err(|error| {
        let places = error.backtrace(|code: Gc<Code>, line| Some(format!("in {} {file}:{line}", code.name)));
        format!("{}\n  {}", text_of(error.value), places.join("\n  "))
    })
}
