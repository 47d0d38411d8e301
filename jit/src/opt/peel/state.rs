//! What a loop's body assumes at its label, how that is first guessed, and how the body is started from it.

use crate::ir::*;
use crate::opt::bounds::Bounds;
use crate::opt::escape::Position;
use crate::opt::heap::Place;
use crate::opt::pipeline::{Optimiser, Role};
use crate::runtime::value;
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};
use std::ops::{Index, IndexMut};

/// Virtual objects are allocated before the label if they nest deeper than this, or need more cells.
const MAX_NESTING: usize = 16;
const MAX_CELLS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CellId(pub usize);

/// One word of the state: an argument of the jump, a part of another cell, or the contents of a place.
pub(super) struct Cell {
    /// Its value when the preamble ends.
    pub first: OpId,
    pub form: Form,
}

#[derive(Clone)]
pub(super) enum Form {
    /// Has its first value in every round.
    Invariant,
    /// Equals a cell that comes earlier in a walk from the roots.
    Same(CellId),
    Param {
        kind: Option<u32>,
        low: i64,
        high: i64,
    },
    /// A number that is carried unboxed.
    Boxed {
        kind: u32,
        number: CellId,
    },
    /// A virtual object, distinct from that of any other cell.
    Object {
        shape: Shape,
        length: Option<u64>,
        slots: Vec<(Position, CellId)>,
    },
}

/// The object or index of a cached place.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Fixed(OpId),
    Cell(CellId),
}

/// A place whose contents are known at the label.
#[derive(Clone, Copy)]
pub(super) struct Cached {
    pub object: Key,
    pub index: Option<Key>,
    pub field: Field,
    pub value: CellId,
}

impl Cached {
    /// The place, given the value of each cell.
    pub fn place(self, values: &[Option<OpId>]) -> Option<Place> {
        let value = |key| match key {
            Key::Fixed(value) => Some(value),
            Key::Cell(CellId(cell)) => values[cell],
        };
        let index = match self.index {
            Some(index) => Some(value(index)?),
            None => None,
        };
        Some(Place { object: value(self.object)?, index, field: self.field })
    }
}

#[derive(Default)]
pub(super) struct State {
    pub cells: Vec<Cell>,
    pub arguments: Vec<CellId>,
    pub heap: Vec<Cached>,
}

impl Index<CellId> for State {
    type Output = Cell;

    fn index(&self, id: CellId) -> &Cell {
        &self.cells[id.0]
    }
}

impl IndexMut<CellId> for State {
    fn index_mut(&mut self, id: CellId) -> &mut Cell {
        &mut self.cells[id.0]
    }
}

/// The kind of a value that is a number and has been boxed or unboxed.
pub(super) fn number_kind(optimiser: &Optimiser<'_>, value: OpId) -> Option<u32> {
    let known = optimiser.known(value);
    known.unboxed.and(known.kind).filter(|&kind| kind == value::INT || kind == value::FLOAT)
}

pub(super) fn unbox(optimiser: &mut Optimiser<'_>, kind: u32, boxed: OpId) -> OpId {
    optimiser.unbox(if kind == value::INT { Opcode::UnboxInt } else { Opcode::UnboxFloat }, boxed)
}

impl State {
    /// The most that the body can hope to assume.
    pub fn guess(preamble: &mut Optimiser<'_>) -> State {
        loop {
            let mut guesser =
                Guesser { varies: variance(preamble), cells: HashMap::new(), state: State::default() };
            match guesser.arguments(preamble) {
                Ok(()) => return guesser.with_heap(preamble),
                Err(too_large) => _ = preamble.force(too_large),
            }
        }
    }

    pub fn push(&mut self, first: OpId, form: Form) -> CellId {
        self.cells.push(Cell { first, form });
        CellId(self.cells.len() - 1)
    }

    fn roots(&self) -> impl Iterator<Item = CellId> {
        self.arguments.iter().copied().chain(self.heap.iter().map(|cached| cached.value))
    }

    /// Emits the label and sets up the body's inputs and heap cache. Gives the cell of each parameter, and the place of each entry of the heap.
    pub fn enter(&self, body: &mut Optimiser<'_>) -> (Vec<CellId>, Vec<Place>) {
        let cells = self.roots().flat_map(|root| self.within(root));
        let params: Vec<CellId> =
            cells.filter(|&cell| matches!(self[cell].form, Form::Param { .. })).collect();
        let firsts: Vec<OpId> = params.iter().map(|&cell| body.resolve(self[cell].first)).collect();
        body.append(Op::new(Opcode::Label, &firsts, Detail::None));
        let mut values = vec![None; self.cells.len()];
        for (cell, first) in params.iter().zip(firsts) {
            let ty = body.ops[first.index()].ty;
            values[cell.0] = Some(body.append(Op { ty, ..Op::new(Opcode::Param, &[], Detail::None) }));
        }
        body.polled = false;
        body.heap.forget_all();
        for (input, &cell) in self.arguments.iter().enumerate() {
            body.values[input] = self.build(cell, body, &mut values);
        }
        let mut places = Vec::with_capacity(self.heap.len());
        for cached in &self.heap {
            let value = self.build(cached.value, body, &mut values);
            let place = cached.place(&values).expect("a key comes before its place");
            body.heap.insert(place, value, None);
            places.push(place);
        }
        (params, places)
    }

    /// A cell and its parts, each before its own.
    pub fn within(&self, cell: CellId) -> SmallVec<[CellId; 4]> {
        let mut cells = smallvec![cell];
        match &self[cell].form {
            Form::Invariant | Form::Same(_) | Form::Param { .. } => {}
            Form::Boxed { number, .. } => cells.extend(self.within(*number)),
            Form::Object { slots, .. } => cells.extend(slots.iter().flat_map(|slot| self.within(slot.1))),
        }
        cells
    }

    /// For each cell, its value if that is the same in every round.
    pub fn invariant_values(&self) -> Vec<Option<OpId>> {
        let mut values: Vec<Option<OpId>> = vec![None; self.cells.len()];
        for cell in self.roots().flat_map(|root| self.within(root)) {
            values[cell.0] = match self[cell].form {
                Form::Invariant => Some(self[cell].first),
                Form::Same(other) => values[other.0],
                _ => None,
            };
        }
        values
    }

    /// For each entry of the heap, whether the body has used it, if only to make another true of the next round.
    /// `places` are those of the entries as the body starts, and `ends` the values of the cells as it ends.
    pub fn relied_on(&self, body: &Optimiser<'_>, places: &[Place], ends: &[Option<OpId>]) -> Vec<bool> {
        let next_places = self.heap.iter().zip(places).filter_map(|(cached, &place)| {
            cached.place(ends).filter(|&next| !body.is_same_place(next, place))
        });
        let used: Vec<Place> = body.heap.hits.iter().flatten().copied().chain(next_places).collect();
        places.iter().map(|&place| used.iter().any(|&other| body.is_same_place(other, place))).collect()
    }

    /// The value of a cell in the body.
    fn build(&self, cell: CellId, body: &mut Optimiser<'_>, values: &mut [Option<OpId>]) -> OpId {
        let value = match self[cell].form {
            Form::Invariant => self[cell].first,
            Form::Same(other) => values[other.0].expect("a cell comes before its copies"),
            Form::Param { kind, low, high } => {
                let param = values[cell.0].expect("parameters are made first");
                body.known[param.index()].kind = kind;
                body.narrow_to(param, Bounds::between(low, high));
                param
            }
            Form::Boxed { kind, number } => {
                let number = self.build(number, body, values);
                body.box_number(if kind == value::INT { Opcode::BoxInt } else { Opcode::BoxFloat }, number)
            }
            Form::Object { shape, length, ref slots } => {
                let length = length.map(|length| body.constant(Type::Word, length));
                let object = body.allocate(shape, length);
                values[cell.0] = Some(object);
                for &(position, held) in slots {
                    let held = self.build(held, body, values);
                    body.fill(object, position, held);
                }
                object
            }
        };
        *values[cell.0].insert(body.resolve(value))
    }
}

struct Guesser {
    varies: Vec<bool>,
    /// The first cell that has each value.
    cells: HashMap<OpId, CellId>,
    state: State,
}

impl Guesser {
    /// Fails with an argument that is too large to stay virtual.
    fn arguments(&mut self, preamble: &Optimiser<'_>) -> Result<(), OpId> {
        let mut is_used = vec![!preamble.session.opens_loops; preamble.source.ops.len()];
        preamble.source.ops.iter().flat_map(|op| &op.args).for_each(|arg| is_used[arg.index()] = true);
        for (&arg, is_used) in preamble.terminator().args.iter().zip(is_used) {
            let value = preamble.value_of(arg);
            // The body gains nothing from knowing a variable that it only hands to its exits, and a bridge may set it otherwise.
            let cell = match preamble.bits_of(value) {
                Some(_) if !is_used => {
                    self.state.push(value, Form::Param { kind: None, low: i64::MIN, high: i64::MAX })
                }
                _ => self.cell(preamble, value, 0).ok_or(value)?,
            };
            self.state.arguments.push(cell);
        }
        Ok(())
    }

    fn with_heap(mut self, preamble: &Optimiser<'_>) -> State {
        for (Place { object, index, field }, value) in preamble.heap.contents() {
            let key = |value| {
                let value = preamble.resolve(value);
                let cell = self.cells.get(&value).map(|&cell| Key::Cell(cell));
                cell.or((!self.varies[value.index()]).then_some(Key::Fixed(value)))
            };
            if let Some(object) = key(object)
                && let index @ (None | Some(Some(_))) = index.map(key)
                && let Some(value) = self.cell(preamble, value, 0)
            {
                self.state.heap.push(Cached { object, index: index.flatten(), field, value });
            }
        }
        self.state
    }

    fn cell(&mut self, preamble: &Optimiser<'_>, value: OpId, nesting: usize) -> Option<CellId> {
        let value = preamble.resolve(value);
        if let Some(&earlier) = self.cells.get(&value) {
            return Some(self.state.push(value, Form::Same(earlier)));
        }
        let cell = self.state.push(value, Form::Invariant);
        let known = preamble.known(value);
        if known.role != Role::Constant {
            self.cells.insert(value, cell);
        }
        self.state[cell].form = if let Some(object) = preamble.as_virtual(value) {
            if nesting == MAX_NESTING || self.state.cells.len() > MAX_CELLS {
                return None;
            }
            let slots = object.slots.iter();
            let slots =
                slots.map(|slot| Some((slot.position, self.cell(preamble, slot.value, nesting + 1)?)));
            Form::Object { shape: object.shape, length: object.length, slots: slots.collect::<Option<_>>()? }
        } else if !self.varies[value.index()] {
            Form::Invariant
        } else if let Some((kind, number)) = number_kind(preamble, value).zip(known.unboxed) {
            Form::Boxed { kind, number: self.cell(preamble, number, nesting)? }
        } else {
            Form::Param { kind: known.kind, low: known.bounds.low, high: known.bounds.high }
        };
        Some(cell)
    }
}

/// For each value of the preamble, whether the next round will probably compute another.
fn variance(preamble: &Optimiser<'_>) -> Vec<bool> {
    let source = preamble.source;
    let effects = |op: &Op| match op.detail {
        Detail::Call { callee, .. } => Some(&source[callee].effects),
        _ => (op.opcode == Opcode::CallTrace).then_some(&Effects::Anything),
    };
    let mut stays_cached = vec![false; preamble.ops.len()];
    if !preamble.ops.iter().any(|op| effects(op) == Some(&Effects::Anything)) {
        for (place, value) in preamble.heap.contents() {
            let loader = &preamble.ops[value.index()];
            stays_cached[value.index()] |= loader.detail == Detail::Field(place.field)
                && preamble.resolve(loader.args[0]) == preamble.resolve(place.object)
                && loader.args.get(1).copied() == place.index;
        }
    }
    let mut varies = Vec::with_capacity(preamble.ops.len());
    for (index, op) in preamble.ops.iter().enumerate() {
        let value = preamble.resolve(OpId(index as u32));
        let by_itself = match (op.opcode, op.detail) {
            (Opcode::Input, _) => preamble.value_of(preamble.terminator().args[index]) != value,
            (Opcode::New | Opcode::NewArray, _) => true,
            (_, Detail::Field(field)) => field.mutable && !stays_cached[index],
            _ => effects(op).is_some_and(|effects| *effects != Effects::Elidable),
        };
        let is_constant = preamble.known(value).role == Role::Constant;
        varies.push(!is_constant && (by_itself || op.args.iter().any(|arg| varies[arg.index()])));
    }
    varies
}
