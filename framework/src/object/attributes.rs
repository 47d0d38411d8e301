//! The part of an object that holds its map and the values that the map describes.
//!
//! The overflow array's capacity follows from the number of slots alone, so the map that an object moves to
//! says whether the array must grow, and a trace that knows the map checks nothing.

use super::map::VIEW;
use super::reshape::{self, Holder};
use super::{Class, Entry, Map, Place, Slot};
use crate::__private::{Field, Marker, Token, Trace};
use crate::{Array, Gc, Mut, Str, Table, Value, is_constant, specialise, traced};

type Overflow = Gc<Array<Value>>;

/// The capacity of a new overflow array. A power of two, since the array doubles when it is full.
const FIRST_OVERFLOW: usize = 4;
/// A trace removes an attribute inline if that moves fewer values than this.
const MAX_SHIFTED: u32 = 8;

/// An object's class and attributes, with the first five values inline: 56 bytes.
///
/// Embed it as a field of an [`Object`](crate::Object), and give `new!` a class's [root](Class::root) map
/// as that field's value.
#[repr(C)]
pub struct Attributes {
    map: Mut<Gc<Map>>,
    slot0: Mut<Value>,
    slot1: Mut<Value>,
    slot2: Mut<Value>,
    slot3: Mut<Value>,
    slot4: Mut<Value>,
    overflow: Mut<Option<Overflow>>,
}

/// As [`Attributes`], with no inline values: 16 bytes, for objects that seldom have attributes.
#[repr(C)]
pub struct CompactAttributes {
    map: Mut<Gc<Map>>,
    overflow: Mut<Option<Overflow>>,
}

#[traced]
impl Attributes {
    #[inline(always)]
    fn read_inline(&self, index: usize) -> Value {
        if !is_constant(index) {
            return self.read_indexed(index);
        }
        match index {
            0 => self.slot0.get(),
            1 => self.slot1.get(),
            2 => self.slot2.get(),
            3 => self.slot3.get(),
            _ => self.slot4.get(),
        }
    }

    #[inline(always)]
    fn write_inline(&self, index: usize, value: Value) {
        if !is_constant(index) {
            return self.write_indexed(index, value);
        }
        match index {
            0 => self.slot0.set(value),
            1 => self.slot1.set(value),
            2 => self.slot2.set(value),
            3 => self.slot3.set(value),
            _ => self.slot4.set(value),
        }
    }

    #[opaque(writes())]
    #[inline(always)]
    fn read_indexed(&self, index: usize) -> Value {
        self.inline()[index].get()
    }

    #[opaque(writes(
        Attributes::slot0,
        Attributes::slot1,
        Attributes::slot2,
        Attributes::slot3,
        Attributes::slot4
    ))]
    #[inline(always)]
    fn write_indexed(&self, index: usize, value: Value) {
        self.inline()[index].set(value);
    }

    /// The slots are separate fields so that traces can tell them apart. The interpreter indexes them.
    #[native]
    #[inline(always)]
    fn inline(&self) -> &[Mut<Value>; 5] {
        // SAFETY: under `repr(C)` the five slots are adjacent, and the pointer derives from the whole struct.
        unsafe { &*std::ptr::from_ref(self).byte_add(std::mem::offset_of!(Attributes, slot0)).cast() }
    }
}

#[traced]
impl CompactAttributes {
    fn read_inline(&self, _index: usize) -> Value {
        unreachable!()
    }

    fn write_inline(&self, _index: usize, _value: Value) {
        unreachable!()
    }
}

/// A copy of a full overflow array with room for more.
#[traced(unroll)]
fn grown(old: Option<Overflow>, used: usize) -> Overflow {
    let new = Array::new(if used == 0 { FIRST_OVERFLOW } else { used * 2 });
    if let Some(old) = old {
        for index in 0..used {
            new.set(index, old.get(index));
        }
    }
    new
}

macro_rules! attribute_methods {
    ($holder:ident, $inline:literal, [$($slot:ident),*]) => {
        #[traced]
        impl $holder {
            const INLINE: usize = $inline;

            /// The current map.
            #[inline(always)]
            pub fn map(&self) -> Gc<Map> {
                self.map.get()
            }

            /// The object's class: a constant in a trace, for one guard on the map.
            #[inline(always)]
            pub fn class(&self) -> Gc<Class> {
                let map = self.map.get();
                specialise(map).unwrap_or(map).class()
            }

            /// The value in a slot of the current map. A slot of another map gives a wrong value or a panic.
            #[inline(always)]
            pub fn read(&self, slot: Slot) -> Value {
                let index = slot.index as usize;
                if index < Self::INLINE {
                    self.read_inline(index)
                } else if self.is_known_to_have(index) {
                    self.overflow().get_unchecked(index - Self::INLINE)
                } else {
                    self.overflow().get(index - Self::INLINE)
                }
            }

            /// Replaces the value in a slot of the current map.
            #[inline(always)]
            pub fn write(&self, slot: Slot, value: Value) {
                let index = slot.index as usize;
                if index < Self::INLINE {
                    self.write_inline(index, value);
                } else if self.is_known_to_have(index) {
                    self.overflow().set_unchecked(index - Self::INLINE, value);
                } else {
                    self.overflow().set(index - Self::INLINE, value);
                }
            }

            #[inline(always)]
            fn overflow(&self) -> Overflow {
                self.overflow.get().expect("the slot is the map's")
            }

            /// Whether this is a trace in which the guard on the map proves that the slot exists. `append`
            /// checks the capacity before it changes the map.
            #[inline(always)]
            fn is_known_to_have(&self, index: usize) -> bool {
                if is_constant(index) && let Some(map) = specialise(self.map.get()) {
                    return index < map.slots as usize;
                }
                false
            }

            /// Adds a value. `next` is what [`Map::with`] gave for the current map.
            #[inline(always)]
            pub fn append(&self, next: Gc<Map>, value: Value) {
                let slot = Slot { index: next.slots - 1 };
                if slot.index as usize >= Self::INLINE {
                    let used = slot.index as usize - Self::INLINE;
                    if is_constant(used) { self.make_room(used) } else { self.make_room_opaquely(used) }
                }
                self.write(slot, value);
                self.map.set(next);
            }

            #[inline]
            fn make_room(&self, used: usize) {
                if used == 0 {
                    self.overflow.set(Some(grown(None, 0)));
                } else if used >= FIRST_OVERFLOW && used & (used - 1) == 0 {
                    self.overflow.set(Some(grown(self.overflow.get(), used)));
                }
            }

            #[opaque(writes($holder::overflow))]
            #[inline(never)]
            fn make_room_opaquely(&self, used: usize) {
                self.make_room(used);
            }

            /// The value of one of the object's own attributes, or `Value::EMPTY`.
            #[inline]
            pub fn get(&self, name: Gc<Str>) -> Value {
                if is_constant(name) && let Some(map) = specialise(self.map.get()) {
                    match map.place(name) {
                        Place::Slot(slot) => return self.read(slot),
                        Place::Absent => return Value::EMPTY,
                        Place::Table => {}
                    }
                }
                self.get_any(name)
            }

            /// Adds or replaces an attribute. The value must not be empty.
            #[inline]
            pub fn set(&self, name: Gc<Str>, value: Value) {
                if is_constant(name) && let Some(map) = specialise(self.map.get()) {
                    match map.place(name) {
                        Place::Slot(slot) => return self.write(slot, value),
                        Place::Absent => {
                            if let Some(next) = map.with(name) {
                                return self.append(next, value);
                            }
                        }
                        Place::Table => {}
                    }
                }
                self.set_any(name, value);
            }

            /// The value of a hidden key, or `Value::EMPTY`.
            ///
            /// A hidden key is any value but a string or one of the two highest specials, and is compared by
            /// identity. It has a slot even when the names are in a table, and the view never shows it.
            #[inline]
            pub fn get_hidden(&self, key: Value) -> Value {
                if is_constant(key) && let Some(map) = specialise(self.map.get()) {
                    return match map.hidden_slot(key) {
                        Some(slot) => self.read(slot),
                        None => Value::EMPTY,
                    };
                }
                self.get_any_hidden(key)
            }

            /// Sets the value of a hidden key. Storing `Value::EMPTY` unsets it.
            #[inline]
            pub fn set_hidden(&self, key: Value, value: Value) {
                if is_constant(key) && let Some(map) = specialise(self.map.get()) {
                    if let Some(slot) = map.hidden_slot(key) {
                        return self.write(slot, value);
                    }
                    if let Some(next) = map.with_hidden(key) {
                        return self.append(next, value);
                    }
                }
                self.set_any_hidden(key, value);
            }

            /// What `set_view` stored, or `Value::EMPTY`.
            pub fn view(&self) -> Value {
                self.get_hidden(VIEW)
            }

            /// Remembers the guest's dictionary that shows these attributes, so that it keeps one identity.
            pub fn set_view(&self, view: Value) {
                self.set_hidden(VIEW, view);
            }

            /// Removes an attribute and returns its value, or `Value::EMPTY`.
            #[inline]
            pub fn remove(&self, name: Gc<Str>) -> Value {
                if is_constant(name)
                    && let Some(map) = specialise(self.map.get())
                    && let Place::Slot(slot) = map.place(name)
                    && map.slots - slot.index <= MAX_SHIFTED
                    && let Some(next) = map.without(name)
                {
                    return self.close_gap(slot, next);
                }
                self.remove_any(name)
            }

            /// Takes the value out of a slot, and moves those after it down.
            #[traced(unroll)]
            fn close_gap(&self, gap: Slot, next: Gc<Map>) -> Value {
                let value = self.read(gap);
                for index in gap.index..next.slots {
                    self.write(Slot { index }, self.read(Slot { index: index + 1 }));
                }
                self.write(Slot { index: next.slots }, Value::EMPTY);
                self.map.set(next);
                value
            }

            #[opaque]
            fn remove_any(&self, name: Gc<Str>) -> Value {
                reshape::remove(self, name)
            }

            /// Moves the object to another class, with all its attributes.
            #[opaque]
            pub fn set_class(&self, class: Gc<Class>) {
                reshape::set_class(self, class);
            }

            /// The number of attributes.
            #[opaque(writes())]
            pub fn len(&self) -> usize {
                reshape::len(self)
            }

            /// Whether there are no attributes.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The first attribute at or after `position`, in the order of addition. Positions start at 0.
            #[opaque(writes())]
            pub fn entry(&self, position: usize) -> Option<Entry> {
                reshape::entry(self, position)
            }

            /// The attribute of this name. Give its `next` to `entry` to go on from it. The time that this takes does not grow
            /// with a large object's size.
            #[opaque(writes())]
            pub fn entry_of(&self, name: Gc<Str>) -> Option<Entry> {
                reshape::entry_of(self, name)
            }

            /// The attribute that was added last.
            #[opaque(writes())]
            pub fn last(&self) -> Option<Entry> {
                reshape::last(self)
            }

            /// Removes every attribute.
            #[opaque]
            pub fn clear(&self) {
                reshape::clear(self);
            }

            /// Moves the attributes into a hash table, unless they are in one already, and returns it.
            ///
            /// The object goes on using that table, and anything may be stored in it. A string key must be a
            /// `Str` with the hash that `Str::hash` gives.
            #[opaque]
            pub fn materialise(&self) -> Gc<Table> {
                reshape::materialise(self)
            }

            /// Drops the attributes and uses those in `table`, which other objects may share.
            #[opaque]
            pub fn adopt(&self, table: Gc<Table>) {
                reshape::adopt(self, table);
            }

            #[opaque(writes())]
            fn get_any(&self, name: Gc<Str>) -> Value {
                reshape::get(self, name)
            }

            #[opaque]
            fn set_any(&self, name: Gc<Str>, value: Value) {
                reshape::set(self, name, value);
            }

            #[opaque(writes())]
            fn get_any_hidden(&self, key: Value) -> Value {
                reshape::get_hidden(self, key)
            }

            #[opaque]
            fn set_any_hidden(&self, key: Value, value: Value) {
                reshape::set_hidden(self, key, value);
            }
        }

        impl Holder for $holder {
            fn current_map(&self) -> Gc<Map> {
                self.map.get()
            }

            fn value_in(&self, slot: Slot) -> Value {
                self.read(slot)
            }

            fn store(&self, slot: Slot, value: Value) {
                self.write(slot, value);
            }

            fn push(&self, next: Gc<Map>, value: Value) {
                self.append(next, value);
            }

            fn reset(&self, root: Gc<Map>) {
                self.map.set(root);
                $(self.$slot.set(Value::EMPTY);)*
                self.overflow.set(None);
            }
        }

        crate::twin::held_part!($holder, map);

        // SAFETY: every field is traced.
        unsafe impl Trace for $holder {
            const HAS_POINTERS: bool = true;
            const REFERENCE_WORDS: Option<u64> = {
                let words = crate::heap::with_words_at(Some(0), std::mem::offset_of!(Self, map), Some(1));
                $(let words = crate::heap::with_words_at(words, std::mem::offset_of!(Self, $slot), Some(1));)*
                crate::heap::with_words_at(words, std::mem::offset_of!(Self, overflow), Some(1))
            };

            #[inline]
            fn trace(&self, marker: &mut Marker) {
                self.map.trace(marker);
                $(self.$slot.trace(marker);)*
                self.overflow.trace(marker);
            }
        }

        // SAFETY: there is no other constructor.
        unsafe impl Field for $holder {
            type Plain = Gc<Map>;
            const HEAP_ONLY: bool = true;

            #[inline(always)]
            fn init(root: Gc<Map>, token: Token) -> $holder {
                debug_assert!(root.slots == 0, "a new object starts with a root map");
                $holder {
                    map: Field::init(root, token),
                    $($slot: Field::init(Value::EMPTY, token),)*
                    overflow: Field::init(None, token),
                }
            }
        }
    };
}

attribute_methods!(Attributes, 5, [slot0, slot1, slot2, slot3, slot4]);
attribute_methods!(CompactAttributes, 0, []);
