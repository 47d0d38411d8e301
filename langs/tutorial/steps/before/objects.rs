//! Objects that each keep their fields in a hash table, and classes that keep their methods in a list.

use tracewright::*;

use super::methods::{Methods, method};
use crate::dictionary::Dictionary;

#[derive(Object)]
pub struct Class {
    name: Gc<Str>,
    methods: Methods,
}

impl Class {
    pub fn owner(&self) -> Value {
        Value::object(self.name)
    }
}

#[derive(Object)]
pub struct Instance {
    pub fields: Fields,
}

#[derive(Clone, Copy, Traced)]
pub struct Fields {
    class: Gc<Class>,
    table: Dictionary,
}

impl Fields {
    pub fn class(&self) -> Gc<Class> {
        self.class
    }
}

#[traced]
pub fn new_instance(class: Gc<Class>) -> Gc<Instance> {
    new!(Instance { fields: Fields { class, table: Dictionary::new() } })
}

#[opaque]
pub fn new_class(name: Gc<Str>, methods: Args) -> Gc<Class> {
    new!(Class { name, methods: Frozen::of(methods) })
}

/// The name after a dot.
#[derive(Object)]
pub struct Member {
    pub name: Gc<Str>,
}

#[traced]
impl Member {
    pub fn new(name: Gc<Str>) -> Gc<Member> {
        new!(Member { name })
    }

    pub fn get(&self, fields: &Fields) -> Option<Value> {
        let value = fields.table.get(self.name);
        if value.is_empty() { self.method(fields) } else { Some(value) }
    }

    pub fn set(&self, fields: &Fields, value: Value) {
        fields.table.set(self.name, value);
    }

    pub fn method(&self, fields: &Fields) -> Option<Value> {
        method(fields.class.methods, self.name).map(Value::object)
    }
}
