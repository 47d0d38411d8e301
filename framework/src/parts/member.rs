//! Getting, setting and calling by name, as most languages mean it.
//!
//! The three rules here turn a map and a name into an action, and [`AttributeCaches`] remembers the action.

use crate::object::{
    AttributeCaches, Attributes, Binding, Cell, Class, CompactAttributes, Decision, Map, Place, Plan, Rule,
    Slot,
};
use crate::{Gc, Object, Str, Traced, Value, new, opaque, traced, traced_fn, varies_widely};

/// The name in one `object.name` of a guest program, with its inline cache.
///
/// Make one for each such place when you load the code, and keep it in the instruction or among the constants. In a
/// trace, each operation then costs one guard on the object's map, and at most a load or a store.
///
/// ```
/// use tracewright::object::{Attributes, Class};
/// use tracewright::parts::Member;
/// use tracewright::{Object, Value, intern, new};
///
/// #[derive(Object)]
/// struct Instance {
///     attributes: Attributes,
/// }
///
/// let (bird, legs) = (Class::new(), Member::new(intern("legs")));
/// let robin = new!(Instance { attributes: bird.root() });
/// assert_eq!(legs.get(&robin.attributes), None);
///
/// bird.set(intern("legs"), Value::int(2));
/// assert_eq!(legs.get(&robin.attributes), Some(Value::int(2)));
///
/// legs.set(&robin.attributes, Value::int(1));
/// assert_eq!(legs.get(&robin.attributes), Some(Value::int(1)));
/// assert_eq!(legs.method(&robin.attributes), Some(Value::int(2)));
/// ```
#[derive(Object)]
pub struct Member {
    /// It is interned.
    pub name: Gc<Str>,
    caches: AttributeCaches,
}

/// Where [`Member::find`] has found a name.
#[derive(Clone, Copy, Debug, PartialEq, Traced)]
pub enum Found {
    /// Among the object's own attributes.
    Own(Value),
    /// In its class, or one that the class inherits from.
    InClass(Value),
    /// Nowhere.
    Missing,
}

// The operations, each of which has a site in the caches.
const FIND: usize = 0;
const SET: usize = 1;
const METHOD: usize = 2;

// The actions.
const USE_SLOT: u8 = 0;
const ADD_SLOT: u8 = 1;
const USE_CONSTANT: u8 = 2;
const USE_CELL: u8 = 3;
const GIVE_NOTHING: u8 = 4;
/// The object keeps its names in a table, or is about to.
const SEARCH: u8 = 5;

const FIND_RULE: Rule = traced_fn!(|map, name| plan_find(map, name));
const SET_RULE: Rule = traced_fn!(|map, name| plan_set(map, name));
const METHOD_RULE: Rule = traced_fn!(|map, name| plan_method(map, name));

#[opaque]
fn plan_find(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match map.place(name) {
        Place::Slot(slot) => Plan::new(USE_SLOT).with_slot(slot),
        Place::Absent => plan_method(map, name),
        Place::Table => Plan::new(SEARCH),
    }
}

#[opaque]
fn plan_set(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match map.place(name) {
        Place::Slot(slot) => Plan::new(USE_SLOT).with_slot(slot),
        Place::Absent if let Some(next) = map.with(name) => Plan::new(ADD_SLOT).with_next(next),
        _ => Plan::new(SEARCH),
    }
}

#[opaque]
fn plan_method(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match map.class().binding(name) {
        Binding::Missing => Plan::new(GIVE_NOTHING),
        Binding::Constant(field) => Plan::new(USE_CONSTANT).with_value(field),
        Binding::Cell(cell) => Plan::new(USE_CELL).with_value(Value::object(cell)),
    }
}

#[traced]
impl Member {
    /// Makes one with an empty cache.
    #[opaque(writes())]
    pub fn new(name: Gc<Str>) -> Gc<Member> {
        new!(Member { name: name.interned(), caches: AttributeCaches::new(METHOD + 1) })
    }

    /// The object's own attribute of this name, or else the field of its class.
    #[inline(always)]
    pub fn get<A: HasAttributes>(&self, object: &A) -> Option<Value> {
        match self.find(object) {
            Found::Own(value) | Found::InClass(value) => Some(value),
            Found::Missing => None,
        }
    }

    /// As [`Member::get`], for a language that treats the two differently, as by binding what a class has.
    #[inline(always)]
    pub fn find<A: HasAttributes>(&self, object: &A) -> Found {
        let map = object.current_map();
        if varies_widely(map) {
            return self.find_among_many(object);
        }
        self.follow(self.caches.decide(FIND, map, self.name, FIND_RULE), map, object)
    }

    /// For a trace that has stopped telling maps apart. The site's cache would then mostly miss, and acting on a decision that
    /// is no constant takes more calls than one.
    #[opaque(writes())]
    fn find_among_many<A: HasAttributes>(&self, object: &A) -> Found {
        let map = object.current_map();
        self.follow(map.decide(self.name, FIND_RULE), map, object)
    }

    #[inline(always)]
    fn follow<A: HasAttributes>(&self, decision: Gc<Decision>, map: Gc<Map>, object: &A) -> Found {
        if decision.action == USE_SLOT {
            return Found::Own(object.read_slot(decision.slot));
        }
        if decision.action == SEARCH {
            let own = object.get_named(self.name);
            if !own.is_empty() {
                return Found::Own(own);
            }
        }
        match self.field(decision, map) {
            Some(field) => Found::InClass(field),
            None => Found::Missing,
        }
    }

    /// Adds or replaces the object's own attribute. The value must not be empty.
    #[inline(always)]
    pub fn set<A: HasAttributes>(&self, object: &A, value: Value) {
        let decision = self.caches.decide(SET, object.current_map(), self.name, SET_RULE);
        match decision.action {
            USE_SLOT => object.write_slot(decision.slot, value),
            ADD_SLOT => object.append_slot(decision.next, value),
            _ => object.set_named(self.name, value),
        }
    }

    /// What `object.name(..)` calls: the field of the object's class, whatever attributes the object has. It is a constant
    /// in a trace, so the call is inlined with no further guard.
    #[inline(always)]
    pub fn method<A: HasAttributes>(&self, object: &A) -> Option<Value> {
        self.in_map(object.current_map())
    }

    /// As [`Member::method`], for a value that has a class but no attributes, such as a string.
    #[inline(always)]
    pub fn in_class(&self, class: Gc<Class>) -> Option<Value> {
        self.in_map(class.root())
    }

    #[inline(always)]
    fn in_map(&self, map: Gc<Map>) -> Option<Value> {
        if varies_widely(map) {
            return self.method_among_many(map);
        }
        self.field(self.caches.decide(METHOD, map, self.name, METHOD_RULE), map)
    }

    #[opaque(writes())]
    fn method_among_many(&self, map: Gc<Map>) -> Option<Value> {
        self.field(map.decide(self.name, METHOD_RULE), map)
    }

    #[inline(always)]
    fn field(&self, decision: Gc<Decision>, map: Gc<Map>) -> Option<Value> {
        match decision.action {
            USE_CONSTANT => Some(decision.value),
            GIVE_NOTHING => None,
            _ => changeable_field(decision, map, self.name),
        }
    }
}

#[traced]
fn changeable_field(decision: Gc<Decision>, map: Gc<Map>, name: Gc<Str>) -> Option<Value> {
    if let Some(cell) = decision.value.downcast::<Cell>() {
        // Removing the field empties its cell, and may uncover one that is inherited.
        let field = cell.get();
        if !field.is_empty() {
            return Some(field);
        }
    }
    let field = map.class().lookup(name);
    if field.is_empty() { None } else { Some(field) }
}

/// What a [`Member`] works on: an [`Attributes`] or a [`CompactAttributes`]. Use it as a bound only.
#[diagnostic::on_unimplemented(
    message = "a `Member` works on an object's attributes, and not on a `{Self}`",
    note = "give your object a field of the type `object::Attributes`, and pass `&object.attributes`"
)]
#[traced]
pub trait HasAttributes: crate::twin::Held {
    #[doc(hidden)]
    fn current_map(&self) -> Gc<Map>;
    #[doc(hidden)]
    fn read_slot(&self, slot: Slot) -> Value;
    #[doc(hidden)]
    fn write_slot(&self, slot: Slot, value: Value);
    #[doc(hidden)]
    fn append_slot(&self, next: Gc<Map>, value: Value);
    #[doc(hidden)]
    fn get_named(&self, name: Gc<Str>) -> Value;
    #[doc(hidden)]
    fn set_named(&self, name: Gc<Str>, value: Value);
}

macro_rules! has_attributes {
    ($($holder:ty),*) => {$(
        #[traced]
        impl HasAttributes for $holder {
            #[inline(always)]
            fn current_map(&self) -> Gc<Map> {
                self.map()
            }

            #[inline(always)]
            fn read_slot(&self, slot: Slot) -> Value {
                self.read(slot)
            }

            #[inline(always)]
            fn write_slot(&self, slot: Slot, value: Value) {
                self.write(slot, value);
            }

            #[inline(always)]
            fn append_slot(&self, next: Gc<Map>, value: Value) {
                self.append(next, value);
            }

            fn get_named(&self, name: Gc<Str>) -> Value {
                self.get(name)
            }

            fn set_named(&self, name: Gc<Str>, value: Value) {
                self.set(name, value);
            }
        }
    )*};
}

has_attributes!(Attributes, CompactAttributes);
