//! The `heap` pass: remembers what mutable places hold, so as to drop repeated loads, stores of what is
//! there already, and stores that are overwritten before anything can see them.
//!
//! Memory is right at every call, and at every exit once the stores that it lists for `delay` have been made.

use super::bounds::Bounds;
use super::passes::Pass;
use super::pipeline::{Optimiser, erased};
use super::ranges::could_be_length;
use crate::ir::*;
use hashbrown::HashMap;

/// Each access scans the entries of its alias, so the oldest is forgotten beyond this many.
const MAX_ENTRIES_PER_ALIAS: usize = 64;

/// A field of an object, or an item of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub object: OpId,
    pub index: Option<OpId>,
    pub field: Field,
}

impl Place {
    fn load(self) -> Op {
        match self.index {
            Some(index) => Op::new(Opcode::LoadItem, &[self.object, index], Detail::Field(self.field)),
            None => Op::new(Opcode::Load, &[self.object], Detail::Field(self.field)),
        }
    }

    fn store(self, value: OpId) -> Op {
        match self.index {
            Some(index) => {
                Op::new(Opcode::StoreItem, &[self.object, index, value], Detail::Field(self.field))
            }
            None => Op::new(Opcode::Store, &[self.object, value], Detail::Field(self.field)),
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    place: Place,
    value: OpId,
    /// The store that put the value there, unless a load may have read it since.
    unread_store: Option<OpId>,
}

#[derive(Clone, Default)]
pub(super) struct Cache {
    entries: HashMap<Alias, Vec<Entry>>,
    /// The position of the latest operation after which anyone may look at memory.
    pub observed: u32,
    /// In a loop's body, each place whose known contents have saved a load or a store.
    pub hits: Option<Vec<Place>>,
}

impl Cache {
    pub fn forget(&mut self, alias: Alias) {
        self.entries.remove(&alias);
    }

    fn note_hit(&mut self, place: Place) {
        if let Some(hits) = &mut self.hits {
            hits.push(place);
        }
    }

    pub fn forget_all(&mut self) {
        self.entries.clear();
    }

    /// Every place with its value. A place comes after the one that its object was loaded from.
    pub fn contents(&self) -> Vec<(Place, OpId)> {
        let mut contents: Vec<_> =
            self.entries.values().flatten().map(|each| (each.place, each.value)).collect();
        contents
            .sort_by_key(|(place, _)| (place.object.max(place.index.unwrap_or(OpId(0))), place.field.alias));
        contents
    }

    pub fn insert(&mut self, place: Place, value: OpId, unread_store: Option<OpId>) {
        let entries = self.entries.entry(place.field.alias).or_default();
        if entries.len() == MAX_ENTRIES_PER_ALIAS {
            entries.remove(0);
        }
        entries.push(Entry { place, value, unread_store });
    }
}

impl Optimiser<'_> {
    pub fn load(&mut self, place: Place) -> OpId {
        if let Some(value) = self.load_virtual(place) {
            return value;
        }
        let place = self.force_place(place);
        if !place.field.mutable {
            return self.load_immutable(place);
        }
        if let Some(value) = self.delayed_value(place).or_else(|| self.cached(place)) {
            self.heap.note_hit(place);
            return value;
        }
        let value = self.append(place.load());
        self.learn_loaded(value, place.field);
        if self.has(Pass::Heap) {
            for entry in self.heap.entries.get_mut(&place.field.alias).into_iter().flatten() {
                entry.unread_store = None;
            }
            self.heap.insert(place, value, None);
        }
        value
    }

    fn load_immutable(&mut self, place: Place) -> OpId {
        let maker = &self.ops[place.object.index()];
        if maker.opcode == Opcode::NewArray
            && place.index.is_none()
            && could_be_length(place.field)
            && self.has(Pass::Heap)
        {
            return maker.args[0];
        }
        if let Some(value) = self.fold_load(place) {
            return value;
        }
        let load = place.load();
        self.find(load.opcode, &load.args, load.detail).unwrap_or_else(|| {
            let value = self.append(place.load());
            self.remember(load.opcode, &load.args, load.detail, value);
            self.learn_loaded(value, place.field);
            value
        })
    }

    /// `is_overwritten` says that the source writes the place again before its next call.
    pub fn store(&mut self, place: Place, value: OpId, is_overwritten: bool) {
        if !self.store_virtual(place, value) && !self.delay(place, value, is_overwritten) {
            self.store_forcing(place, value);
        }
    }

    pub fn store_forcing(&mut self, place: Place, value: OpId) {
        // The value is forced before the object. If the object is allocated here, no other allocation then comes
        // between it and this store, which so needs no write barrier.
        let value = self.force(value);
        let place = self.force_place(place);
        self.store_real(place, value);
    }

    /// It may read what any earlier store has written.
    pub fn load_raw(&mut self, op: &Op, field: Field) -> OpId {
        self.settle_all();
        let value = self.append_forcing(op);
        self.heap.observed = value.0;
        self.learn_loaded(value, field);
        value
    }

    pub fn store_raw(&mut self, op: &Op) {
        self.append_forcing(op);
        for entries in self.heap.entries.values_mut() {
            entries.retain(|entry| entry.place.index.is_none() || entry.place.field.repr == Repr::Ref);
        }
    }

    /// Stores a real value in a real object.
    pub fn store_real(&mut self, place: Place, value: OpId) {
        if !self.has(Pass::Heap) {
            self.append(place.store(value));
            return;
        }
        let held = self.as_stored(value, place.field.repr);
        if !place.field.mutable {
            self.append(place.store(value));
            let load = place.load();
            return self.remember(load.opcode, &load.args, load.detail, held);
        }
        if self.cached(place) == Some(held) {
            return self.heap.note_hit(place);
        }
        let mut entries = self.heap.entries.remove(&place.field.alias).unwrap_or_default();
        entries.retain(|entry| {
            if let Some(store) = entry.unread_store
                && store.0 > self.heap.observed
                && self.is_same_place(entry.place, place)
            {
                self.ops[store.index()] = erased();
            }
            !self.may_overlap(entry.place, place)
        });
        self.heap.entries.insert(place.field.alias, entries);
        let store = self.append(place.store(value));
        self.heap.insert(place, held, Some(store));
    }

    /// What a load gives after `value` was stored.
    pub fn as_stored(&mut self, value: OpId, repr: Repr) -> OpId {
        if repr.size() == 8 {
            return value;
        }
        let range = Bounds::of_repr(repr);
        if self.bounds(value).is_within(range) {
            value
        } else if range.low == 0 {
            self.binary_with(Opcode::And, value, range.high)
        } else {
            let unused = i64::from(64 - 8 * repr.size());
            let raised = self.binary_with(Opcode::Shl, value, unused);
            self.binary_with(Opcode::Sar, raised, unused)
        }
    }

    /// What a mutable place is known to hold.
    pub fn cached(&self, place: Place) -> Option<OpId> {
        let entries = self.heap.entries.get(&place.field.alias)?;
        entries
            .iter()
            .rfind(|entry| self.is_same_place(entry.place, place))
            .map(|entry| self.resolve(entry.value))
    }

    fn force_place(&mut self, place: Place) -> Place {
        Place { object: self.force(place.object), index: place.index.map(|index| self.force(index)), ..place }
    }

    pub fn is_same_place(&self, a: Place, b: Place) -> bool {
        self.resolve(a.object) == self.resolve(b.object)
            && a.field == b.field
            && a.index.map(|index| self.resolve(index)) == b.index.map(|index| self.resolve(index))
    }

    /// For two places of one alias.
    pub fn may_overlap(&self, a: Place, b: Place) -> bool {
        let ends_before = |a: Place, b: Place| {
            a.index.is_none()
                && i64::from(a.field.offset) + i64::from(a.field.repr.size()) <= b.field.offset.into()
        };
        let indices_differ = a.index.zip(b.index).is_some_and(|(first, second)| {
            a.field == b.field && self.are_distinct(self.resolve(first), self.resolve(second))
        });
        !(indices_differ
            || ends_before(a, b)
            || ends_before(b, a)
            || self.are_distinct(self.resolve(a.object), self.resolve(b.object)))
    }
}
