//! Compiles operators, calls, assignments and literals.
//!
//! An expression writes its target last, and only if it succeeds. So `x := e` can compile `e` straight
//! into the slot of `x`.

use std::mem::replace;

use tracewright::Value;
use tracewright::parts::Member;

use super::{Compiler, MAX_EXPRESSIONS, Target};
use crate::bytecode::{Op, Operand, Slot};
use crate::objects::string;
use crate::syntax::ast::{Class, Expr, Import, Kind, Operator};
use crate::syntax::{CompileError, Compiled};
use crate::vm::vm;

/// A longer list literal is built by appending, which needs one slot.
const LONG_LIST: usize = 32;

/// An argument, or an element of a list.
#[derive(Clone, Copy)]
pub enum Argument<'e> {
    Expr(&'e Expr),
    Ready(Operand),
}

fn arguments(exprs: &[Expr]) -> Vec<Argument<'_>> {
    exprs.iter().map(Argument::Expr).collect()
}

fn slice_bound(bound: &Option<Box<Expr>>) -> Argument<'_> {
    bound.as_deref().map_or(Argument::Ready(Compiler::NULL), Argument::Expr)
}

fn literal(expr: &Expr) -> Option<Value> {
    match &expr.kind {
        Kind::Int(number) => Some(Value::int(*number)),
        Kind::Float(number) => Some(Value::float(*number)),
        Kind::String(bytes) => Some(string(bytes)),
        _ => None,
    }
}

/// Whether evaluating `expr` can neither fail nor change anything.
fn is_simple(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Int(_) | Kind::Float(_) | Kind::String(_) | Kind::Variable(_))
}

impl Compiler<'_> {
    pub fn expr(&mut self, expr: &Expr, target: Target) -> Compiled<()> {
        let outer = (replace(&mut self.position, expr.position), self.next_slot);
        self.unit.expressions += 1;
        if self.unit.expressions > MAX_EXPRESSIONS {
            return self.error(format!("The module has more than {MAX_EXPRESSIONS} expressions."));
        }
        self.dispatch(expr, target)?;
        self.position = outer.0;
        if !self.bound.resumes {
            self.next_slot = outer.1;
        }
        Ok(())
    }

    /// Evaluates `expr` to somewhere. If `is_used_at_once`, that may be a variable's own slot.
    pub fn operand(&mut self, expr: &Expr, is_used_at_once: bool) -> Compiled<Operand> {
        if let Some(value) = literal(expr) {
            return self.constant(value);
        }
        if is_used_at_once && let Some(slot) = self.local(expr) {
            return Ok(slot);
        }
        // In a `for` header, temporaries must survive backtracking, so the result's slot is reserved first.
        // Elsewhere it is reserved afterwards, and the expression may use it as a temporary meanwhile.
        let slot = if self.bound.resumes { self.reserve(1)? } else { self.next_slot };
        self.expr(expr, Some(slot))?;
        if self.bound.resumes { Ok(slot) } else { self.reserve(1) }
    }

    fn operands(&mut self, left: &Expr, right: &Expr) -> Compiled<(Operand, Operand)> {
        Ok((self.operand(left, is_simple(right))?, self.operand(right, true)?))
    }

    fn dispatch(&mut self, expr: &Expr, target: Target) -> Compiled<()> {
        let to = target.unwrap_or(self.scratch);
        let op = match &expr.kind {
            Kind::Int(_) | Kind::Float(_) | Kind::String(_) => {
                Op::Constant { to, value: self.keep(literal(expr).expect("a literal")) }
            }
            Kind::Variable(text) => return self.load(text, to),
            Kind::Definition(module, text) => {
                Op::Definition { to, module: self.operand(module, true)?, name: self.name(text) }
            }
            Kind::Slot(object, text) => {
                Op::GetSlot { to, object: self.operand(object, true)?, member: Member::new(self.name(text)) }
            }
            Kind::Call(callee, exprs) => {
                if let Kind::Slot(object, text) = &callee.kind {
                    return self.send(Argument::Expr(object), text, &arguments(exprs), to);
                }
                let window = self.reserve(exprs.len() + 2)?;
                let from = self.operand(callee, true)?;
                self.emit(Op::Callee { window, from });
                return self.call(window, &arguments(exprs), to);
            }
            Kind::Slice(object, start, end) => {
                return self.send(
                    Argument::Expr(object),
                    "get_slice",
                    &[slice_bound(start), slice_bound(end)],
                    to,
                );
            }
            Kind::Binary(operator, left, right) => return self.binary(*operator, left, right, to),
            Kind::Compare(comparison, left, right) => {
                let (left, right) = self.operands(left, right)?;
                Op::Compare { comparison: *comparison, to, left, right }
            }
            Kind::Assign(places, value) => return self.assignment(places, value, target),
            Kind::Update(operator, place, right) => {
                let value = self.local(place).map_or_else(|| self.reserve(1), Ok)?;
                self.binary(*operator, place, right, value)?;
                return self.put(place, value, target);
            }
            Kind::List(elements) => return self.list(&arguments(elements), to),
            Kind::Set(elements) | Kind::Dict(elements) => {
                let list = self.reserve(1)?;
                self.list(&arguments(elements), list)?;
                Op::Collect { to, list, is_set: matches!(expr.kind, Kind::Set(_)) }
            }
            Kind::Exbi(..) if !self.allows_exbi => {
                return self.error("'exbi' is allowed only inside a bound function.");
            }
            Kind::Exbi(class, text) => {
                let (class, receiver) = (self.operand(class, true)?, self.reserve(1)?);
                self.load("self", receiver)?;
                Op::Exbi { to, class, name: self.name(text), receiver }
            }
            Kind::Function(function) => return self.closure(function, to),
            Kind::Class(class) => return self.bounded(self.bound.on_failure, |this| this.class(class, to)),
            Kind::Import(imports) => {
                imports.iter().try_for_each(|import| self.import(import))?;
                Op::Move { to, from: self.scratch }
            }
            _ => return self.control(expr, target),
        };
        self.emit(op);
        Ok(())
    }

    fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr, to: Slot) -> Compiled<()> {
        let is_call = !matches!(operator, Operator::Add | Operator::Subtract);
        if is_call && self.bound.resumes {
            return self.send(Argument::Expr(left), operator.name(), &[Argument::Expr(right)], to);
        }
        let op = if is_call && !is_simple(right) {
            let window = self.next_slot;
            let object = self.operand(left, true)?;
            self.next_slot = window;
            self.reserve(2)?;
            self.emit(Op::Fetch { window, operator, object });
            Op::Apply { to, operator, window, right: self.operand(right, true)? }
        } else {
            let (left, right) = self.operands(left, right)?;
            match operator {
                Operator::Add => Op::Add { to, left, right },
                Operator::Subtract => Op::Subtract { to, left, right },
                Operator::Multiply => Op::Multiply { to, left, right },
                Operator::Get => Op::Get { to, left, right },
                _ => Op::Binary { operator, to, left, right },
            }
        };
        self.emit(op);
        Ok(())
    }

    /// `object.method(arguments)`
    pub fn send(&mut self, object: Argument, method: &str, arguments: &[Argument], to: Slot) -> Compiled<()> {
        let window = self.reserve(arguments.len() + 2)?;
        let object = match object {
            Argument::Expr(expr) => self.operand(expr, true)?,
            Argument::Ready(operand) => operand,
        };
        self.emit(Op::Method { window, object, member: Member::new(self.name(method)) });
        self.call(window, arguments, to)
    }

    fn call(&mut self, window: Slot, arguments: &[Argument], to: Slot) -> Compiled<()> {
        let count = arguments.len() as u16;
        self.fill(window + 2, arguments)?;
        if !self.bound.resumes {
            self.emit(Op::Call { to, window, count });
            return Ok(());
        }
        let (choice, retry, next) = (self.reserve(3)?, self.label(), self.point(self.pc() + 2));
        self.emit(Op::Start { to, window, count, choice });
        self.place(retry);
        self.emit(Op::Retry { choice, next: next.pc, site: next.site });
        self.emit(Op::Next { to, choice });
        self.bound.on_failure = retry;
        Ok(())
    }

    fn fill(&mut self, first: Slot, arguments: &[Argument]) -> Compiled<()> {
        for (to, argument) in (first..).zip(arguments) {
            match *argument {
                Argument::Expr(expr) => self.expr(expr, Some(to))?,
                Argument::Ready(from) => self.emit(Op::Move { to, from }),
            }
        }
        Ok(())
    }

    fn list(&mut self, elements: &[Argument], to: Slot) -> Compiled<()> {
        // Backtracking into the middle of a literal must make a new list, so a header cannot append.
        let at_once = if self.bound.resumes || elements.len() <= LONG_LIST { elements.len() } else { 0 };
        let first = self.reserve(at_once)?;
        self.fill(first, &elements[..at_once])?;
        if at_once == elements.len() {
            self.emit(Op::List { to, first, count: at_once as u16 });
            return Ok(());
        }
        let (list, value) = (self.reserve(1)?, self.reserve(1)?);
        self.emit(Op::List { to: list, first, count: 0 });
        for element in elements {
            self.fill(value, &[*element])?;
            self.emit(Op::Append { list, value });
        }
        self.give(Some(to), list);
        Ok(())
    }

    fn assignment(&mut self, places: &[Expr], value: &Expr, target: Target) -> Compiled<()> {
        let [place] = places else {
            let (list, first) = (self.operand(value, false)?, self.reserve(places.len())?);
            self.emit(Op::Unpack { first, count: places.len() as u16, list });
            (first..).zip(places).try_for_each(|(element, place)| self.put(place, element, None))?;
            self.give(target, list);
            return Ok(());
        };
        let value = match (self.local(place), &place.kind) {
            (Some(slot), _) => self.expr(value, Some(slot)).map(|()| slot)?,
            (_, Kind::Slot(object, _)) => self.operand(value, is_simple(object))?,
            (_, Kind::Binary(_, object, index)) => {
                self.operand(value, is_simple(object) && is_simple(index))?
            }
            _ => self.operand(value, is_simple(place))?,
        };
        self.put(place, value, target)
    }

    /// Assigns `value` to `place`.
    fn put(&mut self, place: &Expr, value: Operand, target: Target) -> Compiled<()> {
        let (to, ready) = (target.unwrap_or(self.scratch), Argument::Ready(value));
        match &place.kind {
            Kind::Variable(text) => self.assign(text, value)?,
            Kind::Slot(object, text) => {
                let object = self.operand(object, true)?;
                self.emit(Op::SetSlot { object, member: Member::new(self.name(text)), value });
            }
            Kind::Binary(_, object, index) if is_simple(index) && !self.bound.resumes => {
                let (object, index) = (self.operand(object, true)?, self.operand(index, true)?);
                self.emit(Op::SetItem { to, object, index, value });
                return Ok(());
            }
            Kind::Binary(_, object, index) => {
                return self.send(Argument::Expr(object), "set", &[Argument::Expr(index), ready], to);
            }
            Kind::Slice(object, start, end) => {
                let arguments = [slice_bound(start), slice_bound(end), ready];
                return self.send(Argument::Expr(object), "set_slice", &arguments, to);
            }
            _ => unreachable!("the parser allows no other target"),
        }
        self.give(target, value);
        Ok(())
    }

    fn class(&mut self, class: &Class, to: Slot) -> Compiled<()> {
        let metaclass = match &class.metaclass {
            Some(expr) => self.operand(expr, false)?,
            None => self.constant(Value::object(vm().class))?,
        };
        let mut superclasses = arguments(&class.superclasses);
        if superclasses.is_empty() {
            superclasses.push(Argument::Ready(self.constant(Value::object(vm().object))?));
        }
        let made = self.reserve(1)?;
        self.list(&superclasses, made)?;
        let (title, module) =
            (self.constant(string(&class.name))?, self.constant(Value::object(self.unit.module))?);
        self.send(Argument::Ready(metaclass), "new", &[title, made, module].map(Argument::Ready), made)?;
        for (text, value) in &class.members {
            self.bounded(self.bound.on_failure, |this| {
                let arguments = [Argument::Ready(this.constant(string(text))?), Argument::Expr(value)];
                this.send(Argument::Ready(made), "set_field", &arguments, this.scratch)
            })?;
        }
        self.give(Some(to), made);
        Ok(())
    }

    /// Leaves what it imports in the scratch slot.
    fn import(&mut self, import: &Import) -> Compiled<()> {
        let (to, position) = (self.scratch, import.position);
        self.position = position;
        let found = self.unit.module.find(&import.path);
        let (module, definitions) = found.map_err(|message| CompileError { position, message })?;
        self.emit(Op::Import { to, module });
        for text in definitions {
            self.emit(Op::Definition { to, module: to, name: self.name(text) });
        }
        self.store(&import.name, to)
    }
}
