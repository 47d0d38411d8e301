//! Objects that each keep their fields in a hash table.

use tracewright::*;

use super::methods::Class;
use crate::dictionary::Dictionary;

/// The objects of one class share nothing.
#[derive(Clone, Copy, Traced)]
pub struct Layout;

impl Layout {
    pub fn new() -> Layout {
        Layout
    }

    pub fn belongs_to(self, _: Gc<Class>) {}
}

#[derive(Object)]
pub struct Instance {
    class: Gc<Class>,
    fields: Dictionary,
}

#[traced]
impl Instance {
    pub fn new(class: Gc<Class>) -> Gc<Instance> {
        new!(Instance { class, fields: Dictionary::new() })
    }

    pub fn class(&self) -> Gc<Class> {
        self.class
    }

    pub fn get(&self, name: Gc<Str>) -> Value {
        self.fields.get(name)
    }

    pub fn set(&self, name: Gc<Str>, value: Value) {
        self.fields.set(name, value);
    }
}
