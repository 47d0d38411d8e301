//! What a bridge must know to go back into a peeled loop's body, and not to its start.
//!
//! The body uses values of the preamble. Each of its exits *carries* them all, so a bridge has them as inputs and can hand
//! them back. The [`LoopHead`] says what is known of them, and what the body *demands* of the jump's arguments and of the
//! heap. `rejoin` meets those demands.
//!
//! A variable that only a bridge assigns is an invariant to the body. It is *replaceable* if the body knows no more of it than
//! its kind and range, and has nothing that was computed from it. A bridge may then hand back another value in its place.

use super::state::{Cached, CellId, Form, Key, State, number_kind};
use crate::ir::*;
use crate::opt::bounds::Bounds;
use crate::opt::escape::Position;
use crate::opt::heap::Place;
use crate::opt::pipeline::{Optimiser, Role};
use crate::runtime::value;

/// Each exit of the body lists the carried values, and each that the body does not use takes a store before the loop.
const MAX_CARRIED: usize = 32;

/// A value of the preamble.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Constant(Type, u64),
    Carried(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub kind: Option<u32>,
    pub bounds: Bounds,
}

pub(super) enum Demand {
    Equal(Term),
    Same(CellId),
    /// Any value of which the facts hold.
    Param(Facts),
    /// The same, in place of a carried value. If the body knows the number in it, the rest is for that.
    Replacement {
        facts: Facts,
        carried: usize,
        number: Option<(Facts, Option<usize>)>,
    },
    Boxed {
        kind: u32,
        number: CellId,
    },
    Object {
        shape: Shape,
        length: Option<u64>,
        slots: Vec<(Position, CellId)>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Term(Term),
    Cell(CellId),
}

/// A place whose contents the body does not load.
pub(super) struct Relied {
    pub object: Part,
    pub index: Option<Part>,
    pub field: Field,
    pub value: CellId,
    /// Whether the demands on its object and index make it safe to load.
    pub exists: bool,
}

/// The way back into the body of a loop.
#[derive(Default)]
pub struct LoopHead {
    /// For each carried value, what is known of it, and the number in it.
    pub(super) carried: Vec<(Facts, Option<Term>)>,
    /// Operations on terms, with their results.
    pub(super) definitions: Vec<(Opcode, Vec<Term>, Detail, Term)>,
    /// The object, index and contents of each place that the body never changes.
    pub(super) contents: Vec<(Term, Option<Term>, Field, Term)>,
    /// By cell.
    pub(super) demands: Vec<Option<Demand>>,
    pub(super) arguments: Vec<CellId>,
    pub(super) heap: Vec<Relied>,
    /// The cell of each parameter that the sweep leaves.
    pub(super) params: Vec<CellId>,
    constants: Vec<u64>,
}

impl LoopHead {
    /// The constants that it names. They must be alive while a bridge is optimised with it.
    pub fn constants(&self) -> &[u64] {
        &self.constants
    }
}

/// Whether an operation of a trace may write the heap in ways that no alias tells.
pub(super) fn writes_anything(trace: &Trace, op: &Op) -> bool {
    match op.detail {
        Detail::Call { callee, .. } => trace[callee].effects == Effects::Anything,
        _ => matches!(op.opcode, Opcode::CallTrace | Opcode::StoreRaw),
    }
}

/// Whether an operation may write a place of this alias, given that it does not write just anything.
pub(super) fn writes(trace: &Trace, op: &Op, alias: Alias) -> bool {
    match (op.opcode.info().class, op.detail) {
        (Class::Write, Detail::Field(field)) => field.alias == alias,
        (_, Detail::Call { callee, .. }) => {
            matches!(&trace[callee].effects, Effects::Writes(aliases) if aliases.contains(&alias))
        }
        _ => false,
    }
}

/// A loop that has settled.
pub(super) struct Settled<'s, 'a> {
    pub state: &'s State,
    /// As it was at the label.
    pub preamble: &'s Optimiser<'a>,
    pub params: &'s [CellId],
    /// Which entries of the state's heap the body has made use of.
    pub relied: Vec<bool>,
}

impl Settled<'_, '_> {
    /// Makes the exits of the body carry its invariants. `live` says which operations of the trace the sweep will keep.
    pub fn open(&self, trace: &mut Trace, live: &[bool]) -> Option<LoopHead> {
        let label = self.preamble.ops.len();
        let body = || trace.iter().skip(label + 1).filter(|(id, _)| live[id.index()]).map(|(_, op)| op);
        if body().any(|op| writes_anything(trace, op)) {
            return None;
        }
        let mut builder = Builder { settled: self, head: LoopHead::default(), carried: Vec::new() };
        let mut note = |value: OpId| {
            if value.index() < label && trace[value].opcode != Opcode::Const {
                builder.carry(value);
            }
        };
        let mut exits: Vec<ExitId> = body().filter_map(|op| op.exit).collect();
        exits.dedup();
        let is_live = |param: &usize| live[label + 1 + param];
        for op in body() {
            let used = (0..op.args.len()).filter(|index| op.opcode != Opcode::Repeat || is_live(index));
            used.for_each(|index| note(op.args[index]));
        }
        exits.iter().for_each(|&exit| trace[exit].each_value(&mut note));
        builder.head.params =
            (0..self.params.len()).filter(is_live).map(|param| self.params[param]).collect();
        builder.state();
        builder.knowledge(|alias| !body().any(|op| writes(trace, op, alias)));
        let Builder { head, carried, .. } = builder;
        if carried.len() > MAX_CARRIED || head.params.iter().any(|cell| head.demands[cell.0].is_none()) {
            return None;
        }
        exits.iter().for_each(|exit| trace.exits[exit.index()].carried = Some(carried.clone()));
        Some(head)
    }

    /// The entries of the heap that a bridge must make true: those that the body relies on, and those that they name.
    fn needed_entries(&self) -> Vec<Cached> {
        let mut is_named = vec![false; self.state.cells.len()];
        let mut needed = Vec::new();
        for (&cached, &is_relied_on) in self.state.heap.iter().zip(&self.relied).rev() {
            if is_relied_on || self.state.within(cached.value).iter().any(|cell| is_named[cell.0]) {
                for key in [Some(cached.object), cached.index] {
                    if let Some(Key::Cell(cell)) = key {
                        is_named[cell.0] = true;
                    }
                }
                for cell in self.state.within(cached.value) {
                    if let Form::Same(other) = self.state[cell].form {
                        is_named[other.0] = true;
                    }
                }
                needed.push(cached);
            }
        }
        needed.reverse();
        needed
    }

    /// For each value of the preamble, whether it would be replaceable as the value of an invariant cell.
    fn replaceable(&self, heap: &[Cached]) -> Vec<bool> {
        let (state, preamble) = (self.state, self.preamble);
        let count = preamble.ops.len();
        // A value is *steady* if the body can come by it.
        let (mut is_steady, mut is_free) = (vec![false; count], vec![true; count]);
        let roots = state.arguments.iter().copied().chain(state.heap.iter().map(|cached| cached.value));
        for cell in roots
            .flat_map(|root| state.within(root))
            .filter(|&cell| matches!(state[cell].form, Form::Invariant))
        {
            let first = preamble.resolve(state[cell].first).index();
            is_free[first] &= !std::mem::replace(&mut is_steady[first], true);
        }
        for key in heap.iter().flat_map(|cached| [Some(cached.object), cached.index]).flatten() {
            let value = match key {
                Key::Fixed(value) => value,
                Key::Cell(cell) => state[cell].first,
            };
            is_free[preamble.resolve(value).index()] = false;
        }
        for (index, op) in preamble.ops.iter().enumerate() {
            let value = preamble.resolve(OpId(index as u32));
            let is_source =
                op.opcode == Opcode::Input || matches!(op.detail, Detail::Field(field) if field.mutable);
            let follows = op
                .args
                .iter()
                .map(|&arg| preamble.resolve(arg))
                .all(|arg| is_steady[arg.index()] || preamble.known(arg).role == Role::Constant);
            let is_derived = follows && is_function(preamble.source, op);
            if is_steady[index] && !is_source && !is_derived && op.opcode != Opcode::Const {
                // The body could reach the varying operands of this invariant, and what is known of them.
                return vec![false; count];
            }
            let is_unboxing = matches!(op.opcode, Opcode::UnboxInt | Opcode::UnboxFloat) && !is_steady[index];
            if is_derived && !is_unboxing || matches!(op.opcode, Opcode::Guard | Opcode::GuardNot) {
                op.args.iter().for_each(|&arg| is_free[preamble.resolve(arg).index()] = false);
            }
            is_steady[index] |= is_derived;
            is_free[index] &= is_source || is_unboxing;
            if value.index() != index {
                (is_free[index], is_free[value.index()]) = (false, false);
            }
        }
        is_free
    }
}

/// Whether an operation gives the same for the same operands, so that the body may take its value from the preamble.
fn is_function(source: &Trace, op: &Op) -> bool {
    match (op.opcode.info().class, op.detail) {
        (Class::Read, Detail::Field(field)) => !field.mutable,
        (Class::Call, Detail::Call { callee, .. }) => source[callee].effects == Effects::Elidable,
        (class, _) => {
            class == Class::Pure || op.opcode == Opcode::Pack || class == Class::Guard && op.ty != Type::Void
        }
    }
}

struct Builder<'b, 's, 'a> {
    settled: &'b Settled<'s, 'a>,
    head: LoopHead,
    carried: Vec<OpId>,
}

impl Builder<'_, '_, '_> {
    fn position(&self, value: OpId) -> Option<usize> {
        self.carried.iter().position(|&other| other == value)
    }

    fn carry(&mut self, value: OpId) -> usize {
        self.position(value).unwrap_or_else(|| {
            self.carried.push(value);
            self.carried.len() - 1
        })
    }

    /// The term of a value that is a constant, or is carried already.
    fn known_term(&mut self, value: OpId) -> Option<Term> {
        let preamble = self.settled.preamble;
        let value = preamble.resolve(value);
        let Some(bits) = preamble.bits_of(value) else { return self.position(value).map(Term::Carried) };
        self.head.constants.push(bits);
        Some(Term::Constant(preamble.ops[value.index()].ty, bits))
    }

    fn term(&mut self, value: OpId) -> Term {
        self.known_term(value)
            .unwrap_or_else(|| Term::Carried(self.carry(self.settled.preamble.resolve(value))))
    }

    fn facts(&self, value: OpId) -> Facts {
        let known = self.settled.preamble.known(value);
        Facts { kind: known.kind, bounds: known.bounds }
    }

    fn state(&mut self) {
        let state = self.settled.state;
        let heap = self.settled.needed_entries();
        let replaceable = self.settled.replaceable(&heap);
        self.head.demands.resize_with(state.cells.len(), || None);
        self.head.arguments.clone_from(&state.arguments);
        let roots = state.arguments.iter().copied().chain(heap.iter().map(|cached| cached.value));
        for cell in roots.flat_map(|root| state.within(root)) {
            self.head.demands[cell.0] = Some(match state[cell].form.clone() {
                Form::Invariant => {
                    self.invariant(self.settled.preamble.resolve(state[cell].first), &replaceable)
                }
                Form::Same(other) => Demand::Same(other),
                Form::Param { kind, low, high } => {
                    Demand::Param(Facts { kind, bounds: Bounds::between(low, high) })
                }
                Form::Boxed { kind, number } => Demand::Boxed { kind, number },
                Form::Object { shape, length, slots } => Demand::Object { shape, length, slots },
            });
        }
        for Cached { object, index, field, value } in heap {
            let is_fixed = |key: Key| match key {
                Key::Fixed(_) => true,
                Key::Cell(cell) => matches!(state[cell].form, Form::Invariant),
            };
            let is_of_known_kind = matches!(object, Key::Cell(cell)
                if matches!(state[cell].form, Form::Param { kind: Some(kind), .. } if kind > value::SPECIAL));
            let exists =
                is_fixed(object) && index.is_none_or(is_fixed) || is_of_known_kind && index.is_none();
            let mut part = |key| match key {
                Key::Fixed(value) => Part::Term(self.term(value)),
                Key::Cell(cell) => Part::Cell(cell),
            };
            let relied = Relied { object: part(object), index: index.map(part), field, value, exists };
            self.head.heap.push(relied);
        }
    }

    fn invariant(&mut self, first: OpId, replaceable: &[bool]) -> Demand {
        let preamble = self.settled.preamble;
        let known = preamble.known(first);
        let is_free = |value: OpId| {
            let bounds = preamble.bounds(value);
            replaceable[value.index()] && bounds == Bounds::between(bounds.low, bounds.high)
        };
        match (known.unboxed, number_kind(preamble, first)) {
            (Some(number), Some(kind)) if known.role == Role::Box => {
                let demand = Demand::Equal(self.term(number));
                self.head.demands.push(Some(demand));
                Demand::Boxed { kind, number: CellId(self.head.demands.len() - 1) }
            }
            (number, kind)
                if is_free(first) && number.is_none_or(|number| kind.is_some() && is_free(number)) =>
            {
                let number = number.map(|number| (self.facts(number), self.position(number)));
                Demand::Replacement { facts: self.facts(first), carried: self.carry(first), number }
            }
            _ => Demand::Equal(self.term(first)),
        }
    }

    /// Notes what a bridge may take for granted. `is_intact` tells the aliases that the body never writes.
    fn knowledge(&mut self, is_intact: impl Fn(Alias) -> bool) {
        let (state, preamble) = (self.settled.state, self.settled.preamble);
        for value in self.carried.clone() {
            let number = preamble.known(value).unboxed.and_then(|number| self.known_term(number));
            self.head.carried.push((self.facts(value), number));
        }
        for (op, id) in preamble.ops.iter().zip((0..).map(OpId)) {
            if is_function(preamble.source, op)
                && op.args.len() <= 2
                && !matches!(
                    op.opcode,
                    Opcode::Call | Opcode::CallC | Opcode::CallCFloat | Opcode::Pack | Opcode::Result
                )
                && let Some(args) = op.args.iter().map(|&arg| self.known_term(arg)).collect()
                && let Some(result) = self.known_term(id)
            {
                self.head.definitions.push((op.opcode, args, op.detail, result));
            }
        }
        let invariants: Vec<_> = state.invariant_values();
        for cached in self.settled.needed_entries().into_iter().filter(|cached| is_intact(cached.field.alias))
        {
            if let Some((Place { object, index, field }, value)) =
                cached.place(&invariants).zip(invariants[cached.value.0])
                && let Some((object, value)) = self.known_term(object).zip(self.known_term(value))
                && let index @ (None | Some(Some(_))) = index.map(|index| self.known_term(index))
            {
                self.head.contents.push((object, index.flatten(), field, value));
            }
        }
    }
}
