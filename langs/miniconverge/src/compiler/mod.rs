//! Compiles a syntax tree to bytecode. This file does the bookkeeping: variables, slots and labels.
//!
//! Heap objects wait in `Vec`s until their `Code` is built, where the collector cannot see them. So each
//! one passes through `keep`, or is held by its module.

mod control;
mod expressions;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::mem::replace;

use tracewright::object::Cell;
use tracewright::{Frozen, Gc, Site, Str, Value, Vector, new};

use crate::bytecode::*;
use crate::modules::Module;
use crate::objects::{NULL, name};
use crate::syntax::ast::{Expr, Function, Kind};
use crate::syntax::{Compiled, Position, error};

/// `a[i] += b` compiles `a[i]` twice, so nesting can make a short text enormous.
const MAX_EXPRESSIONS: usize = 4_000_000;

/// An index into `Compiler::labels`.
type Label = u32;

/// Where a value is wanted, if it is wanted at all.
type Target = Option<Slot>;

#[derive(Clone)]
enum Variable {
    Local(Slot),
    /// The slot holds a variable that closures share.
    Shared(Slot),
    Global(Gc<Cell>),
    /// Out of scope, as it was renamed to this.
    Renamed(String),
}

#[derive(Clone)]
struct Binding {
    variable: Variable,
    is_import: bool,
}

/// The innermost bound.
#[derive(Clone, Copy)]
struct Bound {
    /// Where failure goes: out of the bound, or to its newest choice point.
    on_failure: Label,
    /// In a `for` header calls leave choice points, and temporaries stay as they are for their sake.
    resumes: bool,
}

#[derive(Clone, Copy)]
struct LoopLabels {
    on_continue: Label,
    on_break: Label,
}

/// What the functions of one module share.
struct Unit {
    module: Gc<Module>,
    kept: Gc<Vector<Value>>,
    expressions: usize,
}

struct Compiler<'a> {
    unit: &'a mut Unit,
    bindings: HashMap<String, Binding>,
    /// Until `finish`, an instruction's `on_failure` and `handler` are labels.
    instructions: Vec<Instruction>,
    positions: Vec<Position>,
    constants: Vec<Value>,
    labels: Vec<u32>,
    /// Slots are handed out and taken back like a stack.
    next_slot: Slot,
    slots: Slot,
    /// Takes the values that nobody wants. It is the first slot after the variables.
    scratch: Slot,
    generator: Option<Slot>,
    position: Position,
    bound: Bound,
    handler: Label,
    enclosing_loop: Option<LoopLabels>,
    /// Whether this function, or one around it, is bound.
    allows_exbi: bool,
}

/// The first two labels of every function.
const UNHANDLED: Label = 0;
const CALL_FAILS: Label = 1;

/// Compiles a module's top level, and gives the module a cell for each of its variables.
pub fn compile(module: Gc<Module>, top: &Function) -> Compiled<Gc<Code>> {
    let mut unit = Unit { module, kept: Vector::new(), expressions: 0 };
    let mut compiler = Compiler::new(&mut unit, 0, false);
    for text in top.scope.locals.iter().map(String::as_str).chain(["null", "self_module"]) {
        let (variable, is_import) =
            (Variable::Global(module.declare(text)), top.scope.imports.contains(text));
        compiler.bindings.insert(text.into(), Binding { variable, is_import });
    }
    module.declare("null").set(NULL);
    module.declare("self_module").set(Value::object(module));
    compiler.scratch = compiler.reserve(1)?;
    compiler.finish(top, 0)
}

impl<'a> Compiler<'a> {
    fn new(unit: &'a mut Unit, position: Position, allows_exbi: bool) -> Self {
        Compiler {
            unit,
            bindings: HashMap::new(),
            instructions: Vec::new(),
            positions: Vec::new(),
            constants: vec![NULL],
            labels: vec![NO_HANDLER; 2],
            next_slot: 0,
            slots: 0,
            scratch: 0,
            generator: None,
            position,
            bound: Bound { on_failure: CALL_FAILS, resumes: false },
            handler: UNHANDLED,
            enclosing_loop: None,
            allows_exbi,
        }
    }

    fn closure(&mut self, function: &Function, to: Slot) -> Compiled<()> {
        let mut inner = Compiler::new(self.unit, self.position, self.allows_exbi || function.is_bound);
        inner.reserve(function.parameters.len() + usize::from(function.rest.is_some()))?;
        let captured = inner.inherit(function, &self.bindings)?;
        inner.declare_locals(function)?;
        let code = inner.finish(function, captured.len() as u16)?;
        let first = self.reserve(captured.len())?;
        for (to, from) in (first..).zip(captured) {
            self.emit(Op::Move { to, from });
        }
        self.emit(Op::Closure { to, first, code });
        Ok(())
    }

    /// Binds the names that `function` takes from outside. Gives the outer slots that it captures.
    fn inherit(&mut self, function: &Function, outer: &HashMap<String, Binding>) -> Compiled<Vec<Slot>> {
        let mut captured = Vec::new();
        for text in &function.scope.free {
            let Some(mut binding) = outer.get(text).cloned() else { continue };
            if let Variable::Shared(slot) = &mut binding.variable {
                captured.push(replace(slot, self.reserve(1)?));
            }
            self.bindings.insert(text.clone(), binding);
        }
        let mut renamed = Vec::new();
        for rename in &function.scope.renames {
            self.position = rename.position;
            renamed.push((rename.inner.clone(), self.binding(&rename.outer)?));
        }
        for rename in &function.scope.renames {
            let variable = Variable::Renamed(rename.inner.clone());
            self.bindings.insert(rename.outer.clone(), Binding { variable, is_import: false });
        }
        self.bindings.extend(renamed);
        Ok(captured)
    }

    /// Gives each local its slot, and emits the code that sets up shared variables and default values.
    fn declare_locals(&mut self, function: &Function) -> Compiled<()> {
        let names = function.parameters.iter().map(|(text, _)| text).chain(&function.rest);
        let parameters: HashMap<&String, Slot> = names.zip(0..).collect();
        for text in &function.scope.locals {
            let from = parameters.get(text).map_or_else(|| self.reserve(1), |&slot| Ok(slot))?;
            let mut variable = Variable::Local(from);
            if function.scope.shared.contains(text) {
                let to = if parameters.contains_key(text) { self.reserve(1)? } else { from };
                self.emit(Op::Share { to, from });
                variable = Variable::Shared(to);
            }
            self.bindings
                .insert(text.clone(), Binding { variable, is_import: function.scope.imports.contains(text) });
        }
        self.scratch = self.reserve(1)?;
        self.generator = function.scope.yields.then(|| self.reserve(1)).transpose()?;
        for (parameter, (text, default)) in (0..).zip(&function.parameters) {
            let Some(default) = default else { continue };
            self.line(|this| {
                this.emit(Op::Missing { parameter });
                let value = this.operand(default, true)?;
                this.assign(text, value)
            })?;
        }
        Ok(())
    }

    fn finish(mut self, function: &Function, captures: u16) -> Compiled<Gc<Code>> {
        self.block(&function.body)?;
        self.leave(Self::NULL, None);
        self.place(CALL_FAILS);
        self.emit(Op::Fail);
        for instruction in &mut self.instructions {
            instruction.on_failure = self.labels[instruction.on_failure as usize];
            instruction.handler = self.labels[instruction.handler as usize];
        }
        // A jump to an instruction that never falls through may as well be that instruction.
        for pc in (0..self.instructions.len()).rev() {
            let target = self.instructions[self.instructions[pc].on_failure as usize];
            if let (Op::Jump, Op::Jump | Op::Retry { .. } | Op::Loop { .. }) =
                (self.instructions[pc].op, target.op)
            {
                self.instructions[pc] = target;
            }
        }
        let last_required = function.parameters.iter().rposition(|(_, default)| default.is_none());
        let slot_of = |(text, binding): (&String, &Binding)| match binding.variable {
            Variable::Local(slot) | Variable::Shared(slot) => Some((text.clone(), slot)),
            _ => None,
        };
        let mut names: Vec<(String, Slot)> = self.bindings.iter().filter_map(slot_of).collect();
        names.sort_by_key(|named| named.1);
        let code = new!(Code {
            name: name(&function.name),
            module: self.unit.module,
            is_bound: function.is_bound,
            is_generator: self.generator.is_some(),
            generator: self.generator.unwrap_or(0),
            parameters: function.parameters.len() as u16,
            required: last_required.map_or(0, |index| index as u16 + 1),
            has_rest: function.rest.is_some(),
            captures,
            variables: self.scratch,
            slots: self.slots,
            entry: self.point(0),
            instructions: Frozen::from_slice(&self.instructions),
            positions: Frozen::from_slice(&self.positions),
            constants: Frozen::from_slice(&self.constants),
            liveness: Default::default(),
            names,
        });
        self.keep(Value::object(code));
        Ok(code)
    }

    fn error<T>(&self, message: impl Into<String>) -> Compiled<T> {
        error(self.position, message)
    }

    fn keep(&self, value: Value) -> Value {
        self.unit.kept.push(value);
        value
    }

    fn name(&self, text: &str) -> Gc<Str> {
        let interned = name(text);
        self.keep(Value::object(interned));
        interned
    }

    fn point(&self, pc: u32) -> Gc<Point> {
        let point = new!(Point { pc, site: Site::new() });
        self.keep(Value::object(point));
        point
    }

    fn pc(&self) -> u32 {
        self.instructions.len() as u32
    }

    fn emit(&mut self, op: Op) {
        self.instructions.push(Instruction { op, on_failure: self.bound.on_failure, handler: self.handler });
        self.positions.push(self.position);
    }

    /// Emits an instruction whose failure goes to `label`, not to the bound.
    fn branch(&mut self, op: Op, label: Label) {
        let outer = replace(&mut self.bound.on_failure, label);
        self.emit(op);
        self.bound.on_failure = outer;
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        self.labels.len() as Label - 1
    }

    fn place(&mut self, label: Label) {
        self.labels[label as usize] = self.pc();
    }

    fn reserve(&mut self, count: usize) -> Compiled<Slot> {
        let end = usize::from(self.next_slot) + count;
        if end >= usize::from(FIRST_CONSTANT) {
            return self
                .error(format!("The function needs more than {FIRST_CONSTANT} variables and temporaries."));
        }
        self.slots = self.slots.max(end as Slot);
        Ok(replace(&mut self.next_slot, end as Slot))
    }

    fn binding(&self, text: &str) -> Compiled<Binding> {
        match self.bindings.get(text) {
            Some(Binding { variable: Variable::Renamed(new), .. }) => {
                self.error(format!("Variable '{text}' not in scope (renamed to '{new}')."))
            }
            Some(binding) => Ok(binding.clone()),
            None => self.error(format!("Unknown variable '{text}'.")),
        }
    }

    /// The slot of `expr`, if it is a variable that lives directly in one.
    fn local(&self, expr: &Expr) -> Option<Slot> {
        let Kind::Variable(text) = &expr.kind else { return None };
        let Variable::Local(slot) = self.bindings.get(text)?.variable else { return None };
        Some(slot)
    }

    fn load(&mut self, text: &str, to: Slot) -> Compiled<()> {
        let op = match self.binding(text)?.variable {
            Variable::Local(from) => Op::Move { to, from },
            Variable::Shared(variable) => Op::Shared { to, variable },
            Variable::Global(cell) => Op::Global { to, cell },
            Variable::Renamed(_) => unreachable!("`binding` refuses these"),
        };
        self.emit(op);
        Ok(())
    }

    fn assign(&mut self, text: &str, value: Operand) -> Compiled<()> {
        if self.binding(text)?.is_import {
            return self.error(format!("Cannot assign to '{text}', as an import binds it."));
        }
        self.store(text, value)
    }

    fn store(&mut self, text: &str, value: Operand) -> Compiled<()> {
        match self.binding(text)?.variable {
            Variable::Local(to) => self.give(Some(to), value),
            Variable::Shared(variable) => self.emit(Op::SetShared { variable, value }),
            Variable::Global(cell) => self.emit(Op::SetGlobal { cell, value }),
            Variable::Renamed(_) => unreachable!("`binding` refuses these"),
        }
        Ok(())
    }

    const NULL: Operand = FIRST_CONSTANT;

    fn constant(&mut self, value: Value) -> Compiled<Operand> {
        if self.constants.len() < usize::from(FIRST_CONSTANT) {
            self.constants.push(self.keep(value));
            return Ok(FIRST_CONSTANT + (self.constants.len() - 1) as Operand);
        }
        let to = self.reserve(1)?;
        self.emit(Op::Constant { to, value: self.keep(value) });
        Ok(to)
    }

    /// Makes `from` the value of the expression being compiled.
    fn give(&mut self, target: Target, from: Operand) {
        if let Some(to) = target.filter(|&to| to != from) {
            self.emit(Op::Move { to, from });
        }
    }
}
