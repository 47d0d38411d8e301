//! Code objects: plain data, which the VM turns into objects of its own.

use dashu_int::IBig;
use serde::{Deserialize, Serialize};

use crate::{Child, Instr, Reg};

/// A compiled module, class body, function, lambda or generator expression.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub name: String,
    pub qualified_name: String,
    pub first_line: u32,
    /// A function's docstring. Modules and classes store `__doc__` themselves.
    #[serde(skip)]
    pub docstring: Option<String>,
    pub parameters: Parameters,
    /// Calling it makes a generator, which starts at position 0.
    pub is_generator: bool,
    /// It is an `async def`: calling it makes a coroutine, or an asynchronous generator if it has a `yield`.
    pub is_async: bool,
    /// Register 0 is the only parameter, and holds the mapping that `LoadName` and `StoreName` use.
    pub has_namespace: bool,
    /// Its variables are in `locals`: it is not a module or a class body.
    pub is_function: bool,
    /// It was compiled under `from __future__ import annotations`.
    pub string_annotations: bool,
    /// It is defined within a function.
    pub is_nested: bool,
    /// It is a function that is defined directly in a class.
    pub is_method: bool,
    /// The size of a frame. All registers but the parameters start empty.
    pub register_count: u16,
    /// The named registers: `locals[i]` is register `i`.
    pub locals: Vec<Local>,
    /// The names of the closure's cells.
    pub free_names: Vec<String>,
    pub instructions: Vec<Instr>,
    /// Where each instruction comes from.
    #[serde(skip)]
    pub positions: Vec<Position>,
    pub constants: Vec<Constant>,
    pub names: Vec<String>,
    #[serde(skip)]
    pub children: Vec<Child>,
    /// Sorted and disjoint.
    pub handlers: Vec<Handler>,
    /// Loop headers and resume points. The entry, position 0, is not among them.
    pub sites: Vec<Site>,
    /// For each place that uses an attribute, the index of its name.
    pub attribute_sites: Vec<u16>,
    /// For each place that uses a global, the index of its name.
    pub global_sites: Vec<u16>,
}

impl Code {
    /// What catches an exception that the instruction at `pc` raises.
    pub fn handler_at(&self, pc: u32) -> Option<Handler> {
        self.handler_index(pc).map(|index| self.handlers[index])
    }

    pub(crate) fn handler_index(&self, pc: u32) -> Option<usize> {
        let index = self.handlers.partition_point(|handler| handler.end <= pc);
        (self.handlers.get(index)?.start <= pc).then_some(index)
    }
}

/// The parameters fill the first registers: positional, keyword-only, `*args`, `**kwargs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameters {
    /// Includes the positional-only ones.
    pub positional: u16,
    pub positional_only: u16,
    pub keyword_only: u16,
    pub has_star_args: bool,
    pub has_star_keywords: bool,
}

impl Parameters {
    /// How many registers a call fills.
    pub fn count(self) -> u16 {
        self.positional
            + self.keyword_only
            + u16::from(self.has_star_args)
            + u16::from(self.has_star_keywords)
    }
}

/// Starts the names of the compiler's own variables. A syntax tree may have any text as a name, so this is one of
/// the code points that Unicode sets aside for a program's inner use.
const OWN_MARK: char = '\u{FDD0}';

/// Whether the variable is one that the compiler has added, which a program should not see.
pub fn is_own_name(name: &str) -> bool {
    name.starts_with(OWN_MARK)
}

/// What to call a variable where even the compiler's own must be listed.
pub fn shown_name(name: &str) -> &str {
    name.trim_start_matches(OWN_MARK)
}

/// A variable that lives in a register.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    pub name: String,
    /// The register holds a cell, once the code's first instructions have made it.
    pub is_cell: bool,
    /// It is a comprehension's variable or a type parameter, and so is in scope only in a part of the code.
    pub is_inner: bool,
}

/// A range of source text. Lines count from 1, and columns count bytes from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub end_line: u32,
    pub column: u32,
    pub end_column: u32,
    /// The instruction has no line as far as tools can tell, as it joins paths from several.
    pub is_implied: bool,
}

/// An exception raised in `start..end` is put in the register `exception`, and control goes to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    pub exception: Reg,
}

/// A place where a trace may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub pc: u32,
    /// None for a loop header.
    pub resume: Option<Resume>,
}

/// How a generator that is suspended at a site goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resume {
    /// The `Yield` or `YieldFrom`: a thrown exception is raised there.
    pub yield_pc: u32,
    /// Receives the sent value.
    pub dst: Reg,
    /// The iterator of a `yield from`, which `throw` and `close` go to first.
    pub delegate: Option<Reg>,
    /// Set inside an `except` or `finally` block, as `(saved, exception)`. Suspending then also does
    /// `LeaveHandler { saved }`, and resuming in any way does `EnterHandler { saved, exception }`.
    pub handling: Option<(Reg, Reg)>,
    /// It is inside a `with`, or a `try` that has a `finally`.
    pub cleans_up: bool,
}

/// A literal, or what folding made of literals.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// Does not fit in 64 bits.
    BigInt(IBig),
    /// The bits of an `f64`, so that `0.0` and `-0.0` differ.
    Float(u64),
    /// The bits of the real and the imaginary part.
    Complex(u64, u64),
    Str(String),
    /// A string with surrogates, which are encoded as UTF-8 encodes other code points.
    LooseStr(Vec<u8>),
    Bytes(Vec<u8>),
    Tuple(Vec<Constant>),
    /// Only a syntax tree can have one.
    FrozenSet(Vec<Constant>),
}

impl Constant {
    /// A string, from UTF-8 that may hold surrogates.
    pub fn text(bytes: Vec<u8>) -> Constant {
        String::from_utf8(bytes).map_or_else(|error| Constant::LooseStr(error.into_bytes()), Constant::Str)
    }
}

/// What a source text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Statements whose variables are the globals. The code has no parameter, and returns None.
    Module,
    /// Statements for `exec`, with a namespace.
    Exec,
    /// An expression for `eval`, with a namespace.
    Eval,
    /// One statement for the interactive prompt, which shows the values of expressions.
    Single,
}

pub(crate) const MINOR_VERSION: u8 = 14;

/// How to compile.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub mode: Mode,
    /// As if the text had `from __future__ import annotations`.
    pub string_annotations: bool,
    /// As if the text had no annotations.
    pub drops_annotations: bool,
    /// 1 drops assertions, and 2 drops docstrings too.
    pub optimisation: u8,
    /// A module may `await`, and is then a coroutine.
    pub top_level_await: bool,
    /// Text that stops too early is refused with [`SyntaxErrorKind::Incomplete`].
    pub reports_incomplete: bool,
    /// A block must be ended by a line break, as the next line might belong to it.
    pub needs_final_newline: bool,
    /// The most digits that a decimal integer may have, or zero for any number.
    pub digit_limit: usize,
    /// Syntax that came after this minor version of Python 3 is refused.
    pub minor_version: u8,
    /// A syntax tree gets the `# type:` comments.
    pub keeps_type_comments: bool,
}

impl Options {
    pub fn new(mode: Mode) -> Options {
        Options {
            mode,
            string_annotations: false,
            drops_annotations: false,
            optimisation: 0,
            top_level_await: false,
            reports_incomplete: false,
            needs_final_newline: false,
            digit_limit: 0,
            minor_version: MINOR_VERSION,
            keeps_type_comments: false,
        }
    }
}

/// The class of exception that a [`SyntaxError`] becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    Syntax,
    Indentation,
    Tab,
    Incomplete,
}

/// Why a source text was refused. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub message: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// The line, without its ending. It is empty for a syntax tree.
    pub text: String,
}
