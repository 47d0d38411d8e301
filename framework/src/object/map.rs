//! Maps: the layouts that instances with the same class and attributes share.
//!
//! A map is its parent's keys and one more, and never changes. The tree is bounded three ways: in depth, in
//! fan-out, and by holding a child weakly unless code that names its key in the source has asked for it
//! or compiled code tests for it.
//! An object that meets the first or second bound keeps its names in a hash table instead. The bound on fan-out is for
//! objects that are used as dictionaries, so it does not hold for a name in the source.

use super::decision::Decisions;
use super::{Class, names};
use crate::vm::options;
use crate::{Gc, Mut, Object, Str, Table, Traced, Value, WeakList, new, traced};

/// The most slots that an object may have and still get a new name as a slot.
pub(super) const MAX_DEPTH: u32 = 96;
/// The most live children that a map may have and still get a child for a computed name.
pub(super) const MAX_FAN_OUT: usize = 64;
/// The most maps that one class holds strongly.
pub(super) const MAX_PINNED: u32 = 16_384;

/// The hidden key of the table that holds an object's names.
pub(super) const TABLE: Value = Value::special(u32::MAX);
/// The hidden key of the guest's dictionary that shows an object's names.
pub(super) const VIEW: Value = Value::special(u32::MAX - 1);

/// The position of a value in the objects of one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub struct Slot {
    pub(super) index: u32,
}

/// Where the objects of one map keep a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
pub enum Place {
    /// In this slot.
    Slot(Slot),
    /// They do not have it.
    Absent,
    /// In a hash table, if at all.
    Table,
}

/// The class of an object, and the slot of each of its attributes.
#[derive(Object)]
pub struct Map {
    pub(super) class: Gc<Class>,
    parent: Option<Gc<Map>>,
    /// The key of the last slot: a name, or a hidden key of any other type.
    key: Value,
    pub(super) slots: u32,
    /// How many of the keys are names.
    pub(super) names: u32,
    /// Whether names are in a table, so that all keys are hidden ones.
    pub(super) tabled: bool,
    pinned: Mut<bool>,
    children: Mut<Option<Gc<WeakList>>>,
    /// By name, the children that were made beyond the bound on fan-out. All are held strongly.
    further_children: Mut<Option<Gc<Table>>>,
    /// The head of the list of strongly held children, which runs through `pinned_sibling`.
    pinned_child: Mut<Option<Gc<Map>>>,
    pinned_sibling: Mut<Option<Gc<Map>>>,
    pub(super) decisions: Mut<Option<Decisions>>,
    pub(super) decision_count: Mut<u32>,
}

#[traced]
impl Map {
    /// The class of this map's objects.
    #[inline(always)]
    pub fn class(&self) -> Gc<Class> {
        self.class
    }

    /// The language's own class object: see [`Class::set_owner`].
    #[inline(always)]
    pub fn owner(&self) -> Value {
        self.class.owner()
    }

    /// Where this map's objects keep a name.
    #[elidable]
    pub fn place(&self, name: Gc<Str>) -> Place {
        if self.tabled {
            return Place::Table;
        }
        self.hidden_slot(Value::object(name)).map_or(Place::Absent, Place::Slot)
    }

    /// The slot of a hidden key.
    #[elidable]
    #[inline]
    pub fn hidden_slot(&self, key: Value) -> Option<Slot> {
        self.keys().find(|&(_, other)| other == key).map(|(slot, _)| slot)
    }

    /// The map that follows from adding an [absent](Place::Absent) name, if there is room for one that lasts
    /// as long as this map does.
    #[elidable]
    pub fn with(&self, name: Gc<Str>) -> Option<Gc<Map>> {
        self.with_hidden(Value::object(name))
    }

    /// The map with all the keys but this name, if there is room for one that lasts as long as this map does.
    #[elidable]
    pub(super) fn without(&self, name: Gc<Str>) -> Option<Gc<Map>> {
        let parent = self.parent?;
        if self.key == Value::object(name) {
            Some(parent)
        } else {
            parent.without(name)?.with_hidden(self.key)
        }
    }

    /// As [`Map::with`], for a hidden key that has no slot yet.
    #[elidable]
    pub fn with_hidden(&self, key: Value) -> Option<Gc<Map>> {
        self.child(key)
            .or_else(|| self.further_child(key.downcast()?))
            .filter(|child| child.hold_from_parent())
    }
}

impl Map {
    pub(super) fn root(class: Gc<Class>) -> Gc<Map> {
        Map::make(class, None, Value::EMPTY, options().is_disabled("maps"))
    }

    /// Has the parent hold this map strongly, if the class has room for that, and tells whether it does.
    fn hold_from_parent(&self) -> bool {
        let Some(parent) = self.parent.filter(|_| !self.pinned.get()) else { return true };
        let count = self.class.pinned_maps.get();
        if count == MAX_PINNED {
            return false;
        }
        self.class.pinned_maps.set(count + 1);
        self.pinned.set(true);
        self.pinned_sibling.set(parent.pinned_child.get());
        parent.pinned_child.set(Some(Gc::of(self)));
        true
    }

    /// Makes the map last as long as its class does, if there is room.
    pub(crate) fn pin(&self) {
        std::iter::successors(Some(Gc::of(self)), |map| map.parent)
            .for_each(|map| _ = map.hold_from_parent());
    }

    fn make(class: Gc<Class>, parent: Option<Gc<Map>>, key: Value, tabled: bool) -> Gc<Map> {
        new!(Map {
            class: class,
            parent: parent,
            key: key,
            slots: parent.map_or(0, |parent| parent.slots + 1),
            names: parent.map_or(0, |parent| parent.names) + u32::from(key.is::<Str>()),
            tabled: tabled,
            pinned: false,
            children: None,
            further_children: None,
            pinned_child: None,
            pinned_sibling: None,
            decisions: None,
            decision_count: 0,
        })
    }

    /// Every slot with its key, last first.
    #[inline]
    pub(super) fn keys(&self) -> impl Iterator<Item = (Slot, Value)> + use<> {
        std::iter::successors(Some(Gc::of(self)), |map| map.parent)
            .take(self.slots as usize)
            .map(|map| (Slot { index: map.slots - 1 }, map.key))
    }

    /// The weakly held map with one more key. A hidden key always gets one, since no table could hold it.
    pub(super) fn child(&self, key: Value) -> Option<Gc<Map>> {
        if let Some(table) = self.further_children.get()
            && let Some(child) = key.downcast().and_then(|name| names::get(table, name).downcast())
        {
            return Some(child);
        }
        let children = self.children.get().unwrap_or_else(WeakList::new);
        self.children.set(Some(children));
        let mut fan_out = 0;
        for child in children.iter().filter_map(|child| child.downcast::<Map>()) {
            if child.key == key {
                return Some(child);
            }
            fan_out += 1;
        }
        if key.is::<Str>() && (self.tabled || self.slots >= MAX_DEPTH || fan_out >= MAX_FAN_OUT) {
            return None;
        }
        let child = Map::make(self.class, Some(Gc::of(self)), key, self.tabled || key == TABLE);
        children.push(Value::object(child));
        Some(child)
    }

    /// The map with a name that [`Map::child`] has refused, if that was for the fan-out and the class can hold one more.
    fn further_child(&self, name: Gc<Str>) -> Option<Gc<Map>> {
        if self.tabled || self.slots >= MAX_DEPTH || self.class.pinned_maps.get() == MAX_PINNED {
            return None;
        }
        let child = Map::make(self.class, Some(Gc::of(self)), Value::object(name), false);
        let table = self.further_children.get().unwrap_or_else(Table::new);
        self.further_children.set(Some(table));
        names::set(table, name, Value::object(child));
        Some(child)
    }
}
