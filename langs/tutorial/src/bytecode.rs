//! What the compiler makes. It holds no guest values, so ordinary `Vec`s will do.

use tracewright::Traced;

/// The number of a slot.
pub type Register = u16;

/// A `name` or `index` counts in the function's constants. An instruction with a `base` takes its operands from
/// the registers that start there, and leaves its result there.
#[derive(Clone, Copy, Traced)]
#[rustfmt::skip]
pub enum Op {
    Constant { to: Register, index: u16 },
    Move { to: Register, from: Register },
    Captured { to: Register, position: u16 },
    /// Moves a value into a new variable that closures share.
    Share { register: Register },
    Shared { to: Register, variable: Register },
    SetShared { variable: Register, from: Register },
    Global { to: Register, name: u16 },
    SetGlobal { name: u16, from: Register },
    Field { to: Register, object: Register, name: u16 },
    SetField { object: Register, name: u16, from: Register },
    Binary { operator: Operator, to: Register, left: Register, right: Register },
    /// The callee, and then the arguments.
    Call { base: Register, count: u16 },
    /// The receiver, and then the arguments.
    Send { base: Register, count: u16, name: u16 },
    /// The values to capture.
    Closure { base: Register, count: u16, index: u16 },
    /// The methods.
    Class { base: Register, count: u16, name: u16 },
    Print { from: Register },
    Jump { target: u32 },
    JumpUnless { test: Register, target: u32 },
    /// The back edge of the function's `n`th loop.
    Repeat { target: u32, n: u16 },
    Return { from: Register },
}

#[derive(Clone, Copy, PartialEq, Traced)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Traced)]
pub struct Instruction {
    pub op: Op,
    pub line: u32,
    /// The registers from this one on hold nothing that is needed when the instruction starts.
    pub first_dead: Register,
}

pub enum Constant {
    Nil,
    Boolean(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Member(String),
    Function(Function),
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub parameters: u16,
    pub registers: u16,
    pub loops: u16,
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Constant>,
    /// The name and the register of each variable, and the instructions at which it is in scope.
    pub variables: Vec<(String, Register, std::ops::Range<u32>)>,
}

/// Why a program could not be compiled.
pub struct Fault {
    pub line: u32,
    pub message: String,
}
