//! Checks that a trace is well formed: its structure, its types, and that values are defined before use.
//!
//! It cannot know what values will be, so it does not check that guards protect loads and divisions.

use crate::ir::*;
use crate::runtime::MAX_WORDS;
use std::fmt;

/// The first fault in a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub op: OpId,
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "operation {}: {}", self.op.0, self.message)
    }
}

impl std::error::Error for VerifyError {}

type Checked = Result<(), &'static str>;

fn require(condition: bool, message: &'static str) -> Checked {
    if condition { Ok(()) } else { Err(message) }
}

/// Checks all that passes and back ends take for granted in a trace.
pub fn verify(trace: &Trace) -> Result<(), VerifyError> {
    if trace.ops.is_empty() {
        return Err(VerifyError { op: OpId(0), message: "the trace is empty".into() });
    }
    let exits_checked = vec![false; trace.exits.len()];
    let mut verifier = Verifier { trace, at: OpId(0), label: None, latest_call: None, exits_checked };
    for (id, op) in trace.iter() {
        verifier.at = id;
        verifier.op(op).map_err(|message| VerifyError {
            op: id,
            message: format!("{}: {message}", op.opcode.info().name),
        })?;
    }
    Ok(())
}

struct Verifier<'a> {
    trace: &'a Trace,
    at: OpId,
    label: Option<OpId>,
    /// The call whose results may still be read.
    latest_call: Option<OpId>,
    exits_checked: Vec<bool>,
}

impl Verifier<'_> {
    fn op(&mut self, op: &Op) -> Checked {
        let types = op.args.iter().map(|&arg| self.type_of(arg)).collect::<Result<Vec<_>, _>>()?;
        self.detail(op)?;
        self.types(op, &types)?;
        self.position(op)?;
        let is_guard = op.opcode.info().class == Class::Guard;
        match op.exit {
            Some(exit) => {
                require(is_guard || op.opcode == Opcode::Jump, "only a guard or a jump has an exit")
                    .and_then(|()| self.exit(exit))
            }
            None => require(
                !is_guard || matches!(op.opcode, Opcode::Guard | Opcode::GuardNot | Opcode::GuardKind),
                "the exit is missing",
            ),
        }
    }

    fn type_of(&self, value: OpId) -> Result<Type, &'static str> {
        require(value < self.at, "a value is used before its definition")?;
        let ty = self.trace[value].ty;
        require(ty != Type::Void, "an operation without a result is used as a value").map(|()| ty)
    }

    fn detail(&self, op: &Op) -> Checked {
        use Opcode::*;
        match (op.opcode, op.detail) {
            (Const, Detail::Bits(_))
            | (Load | LoadItem | LoadRaw | Store | StoreItem | StoreRaw, Detail::Field(_))
            | (CallTrace | Jump, Detail::Target { .. }) => Ok(()),
            (GuardKind, Detail::Bits(kind)) => require(kind <= u32::MAX.into(), "the kind is too large"),
            (Result, Detail::Bits(index)) => {
                require((1..MAX_WORDS as u64).contains(&index), "the index is out of range")
            }
            (New | NewArray, Detail::Shape(shape)) => check_shape(shape, op.opcode == NewArray),
            (Call | CallC | CallCFloat, Detail::Call { callee, .. }) => {
                require(callee.index() < self.trace.callees.len(), "there is no such callee")
            }
            (Const | Load | LoadItem | LoadRaw | Store | StoreItem | StoreRaw | CallTrace | Jump, _)
            | (GuardKind | Result | New | NewArray | Call | CallC | CallCFloat, _) => {
                Err("the detail is of the wrong sort")
            }
            (_, detail) => require(detail == Detail::None, "it takes no detail"),
        }
    }

    fn types(&self, op: &Op, types: &[Type]) -> Checked {
        let info = op.opcode.info();
        let result_fits = match (info.result, op.detail) {
            (Some(ty), _) => op.ty == ty,
            (None, Detail::Field(field)) => op.ty == field.repr.ty(),
            (None, _) => op.ty != Type::Void,
        };
        require(result_fits, "the result has the wrong type")?;
        let operands_fit = match (info.operands, op.opcode, op.detail) {
            (Some(wanted), ..) => types == wanted,
            (_, Opcode::Store | Opcode::StoreRaw, Detail::Field(field)) => {
                types == [Type::Word, field.repr.ty()]
            }
            (_, Opcode::StoreItem, Detail::Field(field)) => {
                types == [Type::Word, Type::Word, field.repr.ty()]
            }
            (_, Opcode::CallC | Opcode::CallCFloat, _) => {
                let floats = types.iter().filter(|&&ty| ty == Type::Float).count();
                types.first() == Some(&Type::Word)
                    && floats <= Callee::MAX_FLOATS
                    && types.len() - floats <= 1 + Callee::MAX_ARGS
            }
            (_, Opcode::Label | Opcode::Rejoin, _) => true,
            (_, Opcode::Repeat, _) => {
                let label = self.label.ok_or("there is no label")?;
                self.trace[label].args.iter().map(|&arg| self.trace[arg].ty).eq(types.iter().copied())
            }
            (_, opcode, _) => {
                let most = if opcode == Opcode::Call { Callee::MAX_ARGS } else { MAX_WORDS };
                let fits = matches!(opcode, Opcode::Pack | Opcode::Expose) || types.len() <= most;
                fits && types.iter().all(|&ty| ty == Type::Word)
            }
        };
        require(operands_fit, "the operands are of the wrong number or type")
    }

    fn position(&mut self, op: &Op) -> Checked {
        let (trace, index) = (self.trace, self.at.index());
        let ends = matches!(op.opcode, Opcode::Repeat | Opcode::Rejoin | Opcode::Jump | Opcode::Finish);
        require(ends == (index + 1 == trace.ops.len()), "a trace ends with its only terminator")?;
        let first_value = self.label.and_then(|label| trace[label].args.get(index - label.index() - 1));
        match first_value {
            Some(&first) => require(
                op.opcode == Opcode::Param && op.ty == trace[first].ty,
                "a parameter of the same type follows the label for each operand",
            )?,
            None => require(op.opcode != Opcode::Param, "the label has no operand for it")?,
        }
        match op.opcode {
            Opcode::Input => {
                require(index == 0 || trace.ops[index - 1].opcode == Opcode::Input, "inputs come first")?;
                require(trace.entry.is_none() || op.ty == Type::Word, "only a bridge takes floats")?;
            }
            Opcode::Label => require(self.label.replace(self.at).is_none(), "there is a label already")?,
            Opcode::Expose => {
                let guard = trace.guard_after(self.at).ok_or("no guard follows it")?;
                let between = trace.ops[index..guard.index()].iter();
                let calls = between.filter(|op| op.opcode.info().class == Class::Call).count();
                require(calls == 1, "one call lies between it and its guard")?;
            }
            Opcode::Result => require(self.latest_call == Some(op.args[0]), "it does not follow its call")?,
            _ => {}
        }
        match op.opcode {
            Opcode::Call | Opcode::CallTrace => self.latest_call = Some(self.at),
            Opcode::Const | Opcode::Result => {}
            _ => self.latest_call = None,
        }
        Ok(())
    }

    fn exit(&mut self, id: ExitId) -> Checked {
        let exit = self.trace.exits.get(id.index()).ok_or("there is no such exit")?;
        // A shared exit is checked only at its first guard. Values that are defined there are defined at the later
        // ones too.
        if std::mem::replace(&mut self.exits_checked[id.index()], true) {
            return Ok(());
        }
        let type_of = |source| match source {
            Source::Value(value) => self.type_of(value),
            Source::Virtual(id) => {
                require(id.index() < exit.virtuals.len(), "there is no such virtual").map(|()| Type::Word)
            }
        };
        let holds = |source, ty| require(type_of(source)? == ty, "a virtual holds a value of the wrong type");
        exit.state.iter().try_for_each(|&source| type_of(source).map(drop))?;
        for each in &exit.virtuals {
            match each {
                Virtual::Int(value) => holds(Source::Value(*value), Type::Word)?,
                Virtual::Float(value) => holds(Source::Value(*value), Type::Float)?,
                Virtual::Object { shape, length, fields, items } => {
                    check_shape(*shape, length.is_some())?;
                    for &(field, source) in fields {
                        holds(source, field.repr.ty())?;
                    }
                    for &(field, index, source) in items {
                        require(length.is_some(), "only an array has items")?;
                        require(index < u32::MAX.into(), "the index of an item is too large")?;
                        holds(source, field.repr.ty())?;
                    }
                }
            }
        }
        exit.carried.iter().flatten().try_for_each(|&value| self.type_of(value).map(drop))?;
        for store in &exit.stores {
            holds(store.object, Type::Word)?;
            holds(store.value, store.field.repr.ty())?;
        }
        exit.facts.iter().try_for_each(|&(value, fact)| {
            require(self.type_of(value)? == Type::Word, "facts are about words")?;
            require(!matches!(fact, Fact::Range(low, high) if low > high), "a range is empty")
        })
    }
}

fn check_shape(shape: Shape, is_array: bool) -> Checked {
    require((shape.item_size != 0) == is_array, "arrays, and only arrays, have an item size")?;
    require(shape.size >= if is_array { 16 } else { 8 }, "the shape has no room for its header")
}
