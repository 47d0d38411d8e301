//! The syntax tree. Everything is an expression, and a module is a function without parameters.

use std::collections::BTreeSet;

use tracewright::Traced;

use super::Position;

pub type Block = Vec<Expr>;

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub position: Position,
}

#[derive(Debug)]
pub enum Kind {
    Int(i64),
    Float(f64),
    String(Vec<u8>),
    Variable(String),
    /// `module::name`
    Definition(Box<Expr>, String),
    /// `object.name`
    Slot(Box<Expr>, String),
    Call(Box<Expr>, Vec<Expr>),
    Slice(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Conjunction(Vec<Expr>),
    Alternation(Vec<Expr>),
    /// One target is assigned the value; several unpack it.
    Assign(Vec<Expr>, Box<Expr>),
    /// `target += value` and its like.
    Update(Operator, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Set(Vec<Expr>),
    /// Keys and values, alternating.
    Dict(Vec<Expr>),
    Exbi(Box<Expr>, String),
    Function(Box<Function>),
    Class(Box<Class>),
    Import(Vec<Import>),
    /// Conditions with their blocks, then the `else` block, which an `ndif` lacks.
    If(Vec<(Expr, Block)>, Option<Block>),
    Loop(Box<Loop>),
    Try(Block, Vec<Catch>),
    Return(Option<Box<Expr>>),
    Yield(Box<Expr>),
    Raise(Box<Expr>),
    Assert(Box<Expr>),
    Pass,
    Fail,
    Break,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Traced)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    /// `a[b]`
    Get,
}

#[derive(Clone, Copy, Debug, PartialEq, Traced)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Is,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    pub is_bound: bool,
    pub parameters: Vec<(String, Option<Expr>)>,
    pub rest: Option<String>,
    pub scope: Scope,
    pub body: Block,
}

/// What a function does with names, gathered while it is parsed.
#[derive(Debug, Default)]
pub struct Scope {
    /// The local variables, parameters included.
    pub locals: BTreeSet<String>,
    /// The locals that `import` binds.
    pub imports: BTreeSet<String>,
    /// The names that nested functions take from this function or from further out.
    pub shared: BTreeSet<String>,
    /// The names that this function, or one nested in it, takes from further out.
    pub free: BTreeSet<String>,
    /// `rename outer as inner`. A `nonlocal` is a name renamed to itself.
    pub renames: Vec<Rename>,
    pub yields: bool,
}

#[derive(Debug)]
pub struct Rename {
    pub outer: String,
    pub inner: String,
    pub position: Position,
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub superclasses: Vec<Expr>,
    pub metaclass: Option<Expr>,
    pub members: Vec<(String, Expr)>,
}

#[derive(Debug)]
pub struct Import {
    pub path: Vec<String>,
    pub name: String,
    pub position: Position,
}

#[derive(Debug)]
pub struct Loop {
    pub is_for: bool,
    pub header: Expr,
    pub body: Block,
    pub exhausted: Block,
    pub broken: Block,
}

#[derive(Debug)]
pub struct Catch {
    pub class: Expr,
    pub variable: Option<String>,
    pub body: Block,
}
