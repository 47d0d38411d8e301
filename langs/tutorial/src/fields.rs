//! Objects that share a map of where their fields are.

use tracewright::object::{self, Attributes};
use tracewright::*;

use super::methods::Class;

/// What the objects of one class share: the root of their maps.
#[derive(Clone, Copy, Traced)]
pub struct Layout(Gc<object::Class>);

impl Layout {
    pub fn new() -> Layout {
        Layout(object::Class::new())
    }

    pub fn belongs_to(self, class: Gc<Class>) {
        self.0.set_owner(Value::object(class));
    }
}

#[derive(Object)]
pub struct Instance {
    attributes: Attributes,
}

#[traced]
impl Instance {
    pub fn new(class: Gc<Class>) -> Gc<Instance> {
        new!(Instance { attributes: promote(class).layout.0.root() })
    }

    pub fn class(&self) -> Gc<Class> {
        self.attributes.class().owner().downcast().expect("a layout belongs to a class")
    }

    pub fn get(&self, name: Gc<Str>) -> Value {
        self.attributes.get(name)
    }

    pub fn set(&self, name: Gc<Str>, value: Value) {
        self.attributes.set(name, value);
    }
}
