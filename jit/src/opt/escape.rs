//! The `escape` pass: puts off each allocation until something needs the real object, and cancels boxing.
//!
//! A virtual object is a placeholder in the output with a list of what it holds. It is *forced* when it
//! escapes, and its placeholder is then forwarded to the real allocation. No operation of the output ever
//! has a placeholder as an operand, so a real object never refers to a virtual one.
//!
//! Boxes have no identity, so they need no placeholder: they are emitted at once, unboxing and exits see
//! through them, and the sweep drops those that stay unused.

use super::heap::Place;
use super::passes::Pass;
use super::pipeline::{Optimiser, Role, Stage};
use super::ranges::could_be_length;
use crate::ir::*;
use crate::runtime::object::PAYLOAD;
use crate::runtime::value;
use bumpalo::collections::Vec as ArenaVec;

/// Every exit lists a virtual array's items, so longer ones are allocated.
const MAX_VIRTUAL_LENGTH: u64 = 256;

#[derive(Clone)]
pub(super) struct Object<'a> {
    /// The placeholder.
    pub id: OpId,
    pub shape: Shape,
    pub length: Option<u64>,
    /// They do not overlap, and whatever they do not cover is zero.
    pub slots: ArenaVec<'a, Slot>,
    /// Whether forcing has reached it.
    visited: bool,
}

/// A field or an item of a virtual object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub field: Field,
    pub index: Option<u64>,
}

impl Position {
    fn start(self) -> i64 {
        i64::from(self.field.offset) + self.index.unwrap_or(0) as i64 * i64::from(self.field.repr.size())
    }

    fn end(self) -> i64 {
        self.start() + i64::from(self.field.repr.size())
    }

    pub fn overlaps(self, other: Position) -> bool {
        self.start() < other.end() && other.start() < self.end()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub position: Position,
    pub value: OpId,
    pub origin: u32,
}

impl<'a> Optimiser<'a> {
    pub fn allocate(&mut self, shape: Shape, length: Option<OpId>) -> OpId {
        let length = length.map(|length| self.force(length));
        let id = self.append_allocation(shape, length);
        let constant =
            length.map(|length| self.bits_of(length).filter(|&length| length <= MAX_VIRTUAL_LENGTH));
        // A `new` with the kind of a number's box is never virtual, since unboxing reads real memory.
        if self.has(Pass::Escape) && constant != Some(None) && shape.kind() > value::SPECIAL {
            self.known[id.index()].role = Role::Virtual(self.objects.len() as u32);
            let slots = ArenaVec::new_in(self.session.arena);
            self.objects.push(Object { id, shape, length: constant.flatten(), slots, visited: false });
        }
        id
    }

    fn append_allocation(&mut self, shape: Shape, length: Option<OpId>) -> OpId {
        let opcode = if length.is_some() { Opcode::NewArray } else { Opcode::New };
        let id = self.append(Op::new(opcode, length.as_slice(), Detail::Shape(shape)));
        self.known[id.index()].kind = Some(shape.kind());
        id
    }

    fn virtual_index(&self, value: OpId) -> Option<usize> {
        match self.known(value).role {
            Role::Virtual(index) => Some(index as usize),
            _ => None,
        }
    }

    pub fn as_virtual(&self, value: OpId) -> Option<&Object<'a>> {
        self.virtual_index(value).map(|index| &self.objects[index])
    }

    /// The position of a place in a virtual object and the slot there, unless the access needs real memory.
    fn locate(&self, object: &Object<'_>, place: Place) -> Option<(Position, Option<usize>)> {
        let index = match place.index {
            Some(index) => {
                Some(self.bits_of(index).filter(|&index| object.length.is_some() && index < 1 << 24)?)
            }
            None => None,
        };
        let position = Position { field: place.field, index };
        let first = i64::from(PAYLOAD) + if object.length.is_some() { 8 } else { 0 };
        let size =
            u64::from(object.shape.size) + object.length.unwrap_or(0) * u64::from(object.shape.item_size);
        let slot = object.slots.iter().position(|slot| slot.position.overlaps(position));
        let is_whole = slot.is_none_or(|slot| object.slots[slot].position == position);
        (is_whole && first <= position.start() && position.end() <= size as i64).then_some((position, slot))
    }

    pub fn load_virtual(&mut self, place: Place) -> Option<OpId> {
        let object = self.as_virtual(place.object)?;
        let field = place.field;
        let bits = match object.length {
            Some(length) if place.index.is_none() && could_be_length(field) => length,
            _ if place.index.is_none() && !field.mutable && (0..PAYLOAD).contains(&field.offset) => {
                let fits = field.offset + field.repr.size() as i32 <= PAYLOAD;
                fits.then(|| field.repr.normalise(object.shape.header >> (8 * field.offset)))?
            }
            _ => match self.locate(object, place)?.1 {
                Some(slot) => return Some(object.slots[slot].value),
                None => 0,
            },
        };
        Some(self.constant(field.repr.ty(), bits))
    }

    /// Tells whether the object is virtual and has taken the value.
    pub fn store_virtual(&mut self, place: Place, value: OpId) -> bool {
        let Some(index) = self.virtual_index(place.object) else { return false };
        if place.field.repr.size() < 8 && self.as_virtual(value).is_some() {
            return false;
        }
        let Some((position, slot)) = self.locate(&self.objects[index], place) else { return false };
        let value = self.as_stored(value, place.field.repr);
        self.note_mutation(place.object);
        let (is_zero, origin) = (self.bits_of(value) == Some(0), self.origin);
        let slots = &mut self.objects[index].slots;
        match slot {
            Some(slot) if is_zero => _ = slots.remove(slot),
            Some(slot) => slots[slot] = Slot { position, value, origin },
            None if is_zero => {}
            None => slots.push(Slot { position, value, origin }),
        }
        true
    }

    /// Puts a value that fits its field into an empty position of a virtual object.
    pub fn fill(&mut self, object: OpId, position: Position, value: OpId) {
        let index = self.virtual_index(object).expect("only a virtual object is filled");
        self.objects[index].slots.push(Slot { position, value, origin: self.origin });
    }

    /// Gives a real value, allocating it and all that it refers to if it is virtual.
    #[inline]
    pub fn force(&mut self, value: OpId) -> OpId {
        let value = self.resolve(value);
        match self.virtual_index(value) {
            Some(index) => {
                self.force_graph(index);
                self.resolve(value)
            }
            None => value,
        }
    }

    /// Makes children before their parents, so that each allocation is followed at once by its stores and
    /// they need no write barrier. Only the stores that close a cycle come later.
    fn force_graph(&mut self, root: usize) {
        let origin = self.origin;
        let mut late = Vec::new();
        let mut path = vec![(root, 0)];
        self.objects[root].visited = true;
        while let Some((index, next)) = path.pop() {
            if let Some(slot) = self.objects[index].slots.get(next) {
                path.push((index, next + 1));
                if let Some(child) = self.virtual_index(self.resolve(slot.value))
                    && !std::mem::replace(&mut self.objects[child].visited, true)
                {
                    path.push((child, 0));
                }
                continue;
            }
            let Object { id, shape, length, .. } = self.objects[index];
            self.note_mutation(id);
            self.origin = self.ops[id.index()].origin;
            let length = length.map(|length| self.constant(Type::Word, length));
            let real = self.append_allocation(shape, length);
            self.known[id.index()].forward = real;
            for slot in self.objects[index].slots.split_off(0) {
                match self.as_virtual(self.resolve(slot.value)) {
                    Some(_) => late.push((real, slot)),
                    None => self.store_slot(real, slot),
                }
            }
        }
        for (real, slot) in late {
            self.store_slot(real, slot);
        }
        self.origin = origin;
    }

    fn store_slot(&mut self, object: OpId, Slot { position, value, origin }: Slot) {
        self.origin = origin;
        let index = position.index.map(|index| self.constant(Type::Word, index));
        self.store_real(Place { object, index, field: position.field }, self.resolve(value));
    }

    /// Emits `box_int` or `box_float`.
    pub fn box_number(&mut self, opcode: Opcode, number: OpId) -> OpId {
        let number = self.force(number);
        if let Some(boxed) =
            self.fold_box(opcode, number).or_else(|| self.find(opcode, &[number], Detail::None))
        {
            return boxed;
        }
        let is_int = opcode == Opcode::BoxInt;
        let boxed =
            if is_int && self.stage == Stage::Last && self.has(Pass::Ranges) && self.is_taggable(number) {
                self.append_tagging(number)
            } else {
                self.append(Op::new(opcode, &[number], Detail::None))
            };
        self.remember(opcode, &[number], Detail::None, boxed);
        let sees_through = self.has(Pass::Escape);
        let known = &mut self.known[boxed.index()];
        known.kind = Some(if is_int { value::INT } else { value::FLOAT });
        if sees_through {
            (known.role, known.unboxed) = (Role::Box, Some(number));
        }
        boxed
    }

    /// Tags an integer that is known to fit, with no check and no chance of allocation.
    fn append_tagging(&mut self, number: OpId) -> OpId {
        let one = self.word(1);
        let doubled = self.append(Op::new(Opcode::Add, &[number, number], Detail::None));
        self.append(Op::new(Opcode::Or, &[doubled, one], Detail::None))
    }

    /// Emits `unbox_int` or `unbox_float`.
    pub fn unbox(&mut self, opcode: Opcode, boxed: OpId) -> OpId {
        let boxed = self.force(boxed);
        let has_type = |number: &OpId| Some(self.ops[number.index()].ty) == opcode.info().result;
        if let Some(number) =
            self.known(boxed).unboxed.filter(has_type).or_else(|| self.fold_unbox(opcode, boxed))
        {
            return self.resolve(number);
        }
        let number = self.shared(opcode, &[boxed]);
        if self.has(Pass::Escape) && self.known(boxed).role == Role::Plain {
            self.known[boxed.index()].unboxed = Some(number);
            let inverse = if opcode == Opcode::UnboxInt { Opcode::BoxInt } else { Opcode::BoxFloat };
            self.remember(inverse, &[number], Detail::None, boxed);
        }
        number
    }
}
