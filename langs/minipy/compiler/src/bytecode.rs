//! The instruction set: a register machine whose instructions take eight bytes each.
//!
//! What the interpreter may rely on, and must keep:
//! - A register that is read holds a value, unless the instruction says that it may be *empty*.
//! - An instruction reads its operands before it writes `dst`, which may be one of them, and writes
//!   nothing if it raises. The exceptions say so.
//! - A handler reads none of the registers above the one that receives its exception.
//! - Control goes backwards only through [`Instr::Loop`].
//! - A `skip` counts instructions from the next one: a jump that is taken goes to `pc + 1 + skip`.
//! - `name` indexes [`Code::names`](crate::Code::names). The `site` of an attribute or a global indexes
//!   `attribute_sites` or `global_sites`, which give its name; any other `site` indexes `sites`.

use serde::{Deserialize, Serialize};

/// The number of a slot in the frame. Parameters come first, then other locals, then temporaries.
pub type Reg = u16;

/// How many consecutive registers hold the state of a `for` loop.
pub const FOR_STATE: u16 = 3;

/// An operator with two operands that goes through special methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MatMul,
    TrueDiv,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    And,
    Or,
    Xor,
}

/// A rich comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum CompareOp {
    Lt,
    Le,
    Eq,
    Ne,
    Gt,
    Ge,
}

/// An operator with one operand that goes through a special method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum UnaryOp {
    Neg,
    Pos,
    Invert,
}

/// The `!s`, `!r` or `!a` of a replacement field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum Conversion {
    None,
    Str,
    Repr,
    Ascii,
}

/// A method of the context manager protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum Special {
    Enter,
    Exit,
    AsyncEnter,
    AsyncExit,
}

/// A step of the asynchronous protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum AsyncStep {
    /// What `await src` delegates to.
    Await,
    /// As `Await`, for what `__aenter__` gave.
    Enter,
    /// As `Await`, for what `__aexit__` gave.
    Exit,
    /// `aiter(src)`.
    Iterate,
    /// What a round of `async for` over the iterator `src` delegates to.
    Next,
}

/// A pattern with parts, and what its two operands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum Shape {
    /// The number of parts, and None.
    Sequence,
    /// The numbers of parts before and after the star.
    Starred,
    /// As `Starred`, for `*_`, whose value is None.
    Skipping,
    /// The tuple of keys, and whether the other items are captured, as one more part.
    Mapping,
    /// As `Mapping`, with keys that may turn out to be equal.
    ComputedMapping,
    /// The class, and a tuple with None for each positional part and the name of each other one.
    Class,
}

/// One instruction.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Instr {
    /// Does nothing, for a line that has no other instruction at which a debugger could stop.
    Nop,
    /// `dst = src`, which may be empty.
    Move { dst: Reg, src: Reg },
    /// `dst = constants[index]`.
    LoadConst { dst: Reg, index: u32 },
    LoadInt { dst: Reg, value: i32 },
    LoadNone { dst: Reg },
    LoadBool { dst: Reg, value: bool },
    /// Makes `dst` empty.
    Clear { dst: Reg },
    /// Raises UnboundLocalError if `src` is empty.
    CheckBound { src: Reg, name: u16 },

    /// Looks in the module's globals, then in the built-ins.
    LoadGlobal { dst: Reg, site: u16 },
    StoreGlobal { src: Reg, site: u16 },
    DeleteGlobal { name: u16 },
    /// Looks in the namespace (the mapping in register 0), then as `LoadGlobal` does.
    LoadName { dst: Reg, name: u16 },
    /// Looks in the namespace only, and makes `dst` empty if the name is not there.
    ProbeName { dst: Reg, name: u16 },
    StoreName { src: Reg, name: u16 },
    DeleteName { name: u16 },

    /// Replaces what `reg` holds, which may be empty, by a new cell that holds it.
    MakeCell { reg: Reg },
    /// Reads the cell in the register `cell`; UnboundLocalError if that cell is empty.
    LoadCell { dst: Reg, cell: Reg, name: u16 },
    /// An empty `src` empties the cell.
    StoreCell { cell: Reg, src: Reg },
    /// Reads cell `index` of the function's closure; NameError (`free_names[index]`) if it is empty.
    LoadFree { dst: Reg, index: u16 },
    /// An empty `src` empties the cell.
    StoreFree { index: u16, src: Reg },
    /// Loads cell `index` of the closure itself, to hand it to an inner function.
    LoadClosure { dst: Reg, index: u16 },

    /// `dst = a + b`. In all the operators, `in_place` asks for `__iadd__` and its like first.
    Add { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Sub { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Mul { dst: Reg, a: Reg, b: Reg, in_place: bool },
    MatMul { dst: Reg, a: Reg, b: Reg, in_place: bool },
    TrueDiv { dst: Reg, a: Reg, b: Reg, in_place: bool },
    FloorDiv { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Mod { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Pow { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Shl { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Shr { dst: Reg, a: Reg, b: Reg, in_place: bool },
    And { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Or { dst: Reg, a: Reg, b: Reg, in_place: bool },
    Xor { dst: Reg, a: Reg, b: Reg, in_place: bool },
    /// `dst = a + value`, where `a` may be of any type.
    AddInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    SubInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    MulInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    /// `value` is positive.
    FloorDivInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    /// `value` is positive.
    ModInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    AndInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    /// `value` is in `0..64`.
    ShlInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    /// `value` is in `0..64`.
    ShrInt { dst: Reg, a: Reg, value: i16, in_place: bool },
    Unary { dst: Reg, src: Reg, op: UnaryOp },
    Not { dst: Reg, src: Reg },
    /// `dst = a op b`, which need not be a bool.
    Compare { dst: Reg, a: Reg, b: Reg, op: CompareOp },
    Is { dst: Reg, a: Reg, b: Reg, negate: bool },
    In { dst: Reg, item: Reg, container: Reg, negate: bool },

    /// Goes forward to the absolute position `target`.
    Jump { target: u32 },
    /// The back edge: goes to the absolute position `target`, which is `sites[site].pc`.
    Loop { site: u16, target: u32 },
    /// Jumps if `bool(src) == when`. The other conditional jumps use `when` in the same way.
    JumpTruth { src: Reg, when: bool, skip: u16 },
    JumpNone { src: Reg, when: bool, skip: u16 },
    /// Jumps if `src` is not empty.
    JumpBound { src: Reg, skip: u16 },
    JumpIs { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpIn { item: Reg, container: Reg, when: bool, skip: u16 },
    /// Jumps if `bool(a < b) == when`.
    JumpLt { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpLe { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpEq { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpNe { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpGt { a: Reg, b: Reg, when: bool, skip: u16 },
    JumpGe { a: Reg, b: Reg, when: bool, skip: u16 },
    /// Jumps if `bool(a < value) == when`, where `a` may be of any type.
    JumpLtInt { a: Reg, value: i16, when: bool, skip: u16 },
    JumpLeInt { a: Reg, value: i16, when: bool, skip: u16 },
    JumpEqInt { a: Reg, value: i16, when: bool, skip: u16 },
    JumpNeInt { a: Reg, value: i16, when: bool, skip: u16 },
    JumpGtInt { a: Reg, value: i16, when: bool, skip: u16 },
    JumpGeInt { a: Reg, value: i16, when: bool, skip: u16 },

    /// Starts iterating over `src`. What the [`FOR_STATE`] registers from `state` then hold is up to the
    /// interpreter, which must write them all; `src` may be one of them. A generator expression gets the
    /// prepared state of its outermost loop as its three arguments.
    ForPrepare { state: Reg, src: Reg },
    /// Puts the next item in `dst`, or jumps and leaves `dst` as it is.
    ForNext { dst: Reg, state: Reg, skip: u16 },
    /// Says that a `break` or a `return` is leaving the loop.
    ForLeave { state: Reg },

    LoadAttr { dst: Reg, object: Reg, site: u16 },
    StoreAttr { object: Reg, src: Reg, site: u16 },
    DeleteAttr { object: Reg, name: u16 },
    GetItem { dst: Reg, object: Reg, index: Reg },
    GetItemInt { dst: Reg, object: Reg, index: i16 },
    SetItem { object: Reg, index: Reg, src: Reg },
    SetItemInt { object: Reg, index: i16, src: Reg },
    DeleteItem { object: Reg, index: Reg },
    /// `dst = object[start:stop:step]`. The three are in the registers from `bounds`, with None for a
    /// part that was left out.
    GetSlice { dst: Reg, object: Reg, bounds: Reg },
    SetSlice { object: Reg, bounds: Reg, src: Reg },
    BuildSlice { dst: Reg, bounds: Reg },

    /// Calls `callee` with the `count` registers from `args`. Every call may empty those of its arguments.
    Call { dst: Reg, callee: Reg, args: Reg, count: u8 },
    /// Sets `base` and `base + 1` either to a function and `object`, or to the attribute and empty.
    /// `object` may be one of the two.
    LoadMethod { base: Reg, object: Reg, site: u16 },
    /// As `LoadMethod`, but looks only in the type, and raises the `with` statement's TypeError.
    LoadSpecial { base: Reg, object: Reg, method: Special },
    /// Calls `base` with `base + 1`, unless that is empty, and the `count` registers from `base + 2`.
    /// The interpreter may overwrite `base + 1`.
    CallMethod { dst: Reg, base: Reg, count: u8 },
    /// As `CallMethod`, but the last arguments among the `count` are keywords, which the tuple
    /// `constants[names]` names.
    CallKeywords { dst: Reg, base: Reg, names: u16, count: u8 },
    /// Calls `base` with the items of the iterable `base + 1`, and with the mapping `base + 2` as
    /// keywords unless that register is empty.
    CallUnpacked { dst: Reg, base: Reg },
    /// Adds the mapping `src` to the fresh dict `base + 2` of a coming `CallUnpacked`, refusing duplicates.
    /// The callee in `base` is for messages.
    MergeKeywords { base: Reg, src: Reg },
    /// `super()` in a method. `base` holds what the name `super` means, `base + 1` the cell of the class
    /// and `base + 2` the first argument, which may be empty. Anything but the built-in is called without arguments.
    Super { dst: Reg, base: Reg },
    /// `Super { dst: base, base }` and then `LoadMethod { base, object: base, site }`.
    LoadSuperMethod { base: Reg, site: u16 },
    Return { src: Reg },
    ReturnNone,

    /// Makes a function of `children[child]`. The three registers from `parts` hold the tuple of
    /// defaults, the dict of keyword defaults and the tuple of cells; any of them may be empty.
    MakeFunction { dst: Reg, child: u16, parts: Reg },
    /// Loads `builtins.__build_class__`, which takes the body's function, the name, bases and keywords.
    /// The body takes the namespace as its argument. If it has a `__class__` cell, it stores that as
    /// `__classcell__` and returns it; otherwise it returns None.
    LoadBuildClass { dst: Reg },

    BuildTuple { dst: Reg, items: Reg, count: u16 },
    BuildList { dst: Reg, items: Reg, count: u16 },
    BuildSet { dst: Reg, items: Reg, count: u16 },
    /// `count` pairs, each a key and then its value.
    BuildDict { dst: Reg, items: Reg, count: u16 },
    /// In this and the next six, the container is of exactly the built-in type.
    ListAppend { list: Reg, src: Reg },
    /// `[*src]`.
    ListExtend { list: Reg, src: Reg },
    ListToTuple { dst: Reg, list: Reg },
    SetAdd { set: Reg, src: Reg },
    SetUpdate { set: Reg, src: Reg },
    DictInsert { dict: Reg, key: Reg, src: Reg },
    /// `{**src}`.
    DictUpdate { dict: Reg, src: Reg },
    /// `first, second = src`, which are written in that order once both items are known.
    UnpackPair { first: Reg, second: Reg, src: Reg },
    /// Puts the `count` items of `src` in the temporaries from `dst`, of which `src` may be one. It may
    /// write some and then raise.
    Unpack { dst: Reg, src: Reg, count: u16 },
    /// As `Unpack`, into `before` items, a list of the middle and `after` items.
    UnpackStar { dst: Reg, src: Reg, before: u8, after: u16 },

    /// `dst = format(conversion(src), "")`.
    Format { dst: Reg, src: Reg, conversion: Conversion },
    /// `dst = format(conversion(src), spec)`.
    FormatSpec { dst: Reg, src: Reg, spec: Reg, conversion: Conversion },
    /// Joins `count` strings.
    BuildString { dst: Reg, items: Reg, count: u16 },

    /// `raise src`.
    Raise { src: Reg },
    /// `raise src from cause`.
    RaiseFrom { src: Reg, cause: Reg },
    /// A bare `raise`.
    RaiseHandled,
    /// Raises the built-in AssertionError, with `message` unless that is empty.
    RaiseAssertion { message: Reg },
    /// Goes on unwinding with the caught exception `src`, adding neither context nor a traceback entry.
    Reraise { src: Reg },
    /// Saves the exception being handled (in any form, empty too) in `saved`, and handles `exception`.
    EnterHandler { saved: Reg, exception: Reg },
    /// Goes back to handling what `EnterHandler` saved.
    LeaveHandler { saved: Reg },
    /// Jumps unless `except class:` catches `exception`.
    JumpUnlessCaught { exception: Reg, class: Reg, skip: u16 },
    /// Puts the type, the exception and its traceback in the three registers from `dst`.
    ExceptionInfo { dst: Reg, exception: Reg },

    /// Suspends, yielding `src`. It resumes at the next instruction, `sites[site].pc`, with the sent value
    /// in `dst`; a thrown exception is raised by this instruction.
    Yield { dst: Reg, src: Reg, site: u16 },
    /// `dst = iter(src)`.
    GetIter { dst: Reg, src: Reg },
    /// Sends `dst` (None at first) to `iterator`. If that yields, suspends with its item, and resumes at
    /// this same instruction with the sent value in `dst`. If it finishes, `dst` is its result.
    YieldFrom { dst: Reg, iterator: Reg, site: u16 },
    /// The values for the parts of a pattern, or None if the subject `base` does not have its shape. The
    /// pattern's operands follow the subject.
    Match { dst: Reg, base: Reg, shape: Shape },
    /// `dst = step(src)`.
    Async { dst: Reg, src: Reg, step: AsyncStep },

    /// Loads an attribute of the module `names[module]`, whatever the program has done to `__import__`.
    LoadLibrary { dst: Reg, module: u16, name: u16 },
    /// `dst = __import__(name, globals, None, base + 1, base)`: the level, then the tuple of names or None.
    Import { dst: Reg, name: u16, base: Reg },
    /// One name of a `from` import: the attribute, or else the submodule, or else ImportError.
    ImportFrom { dst: Reg, module: Reg, name: u16 },
    /// Binds the module's public names in the namespace if the code has one, and else in the globals.
    ImportStar { module: Reg },
}

const _: () = assert!(size_of::<Instr>() == 8);
