//! A mistake: it finds methods with `Class::find`, which is for names that the guest computes, and never folds.

use tracewright::object::Attributes;
use tracewright::*;

use super::values;

#[path = "../../src/objects.rs"]
#[expect(unused_imports, reason = "its `Member` is replaced")]
mod finished;

pub use finished::{Class, Instance, new_class, new_instance};

#[derive(Object)]
pub struct Member {
    pub name: Gc<Str>,
}

#[traced]
impl Member {
    pub fn new(name: Gc<Str>) -> Gc<Member> {
        new!(Member { name })
    }

    pub fn get(&self, fields: &Attributes) -> Option<Value> {
        let value = fields.get(self.name);
        if value.is_empty() { self.method(fields) } else { Some(value) }
    }

    pub fn set(&self, fields: &Attributes, value: Value) {
        fields.set(self.name, value);
    }

    pub fn method(&self, fields: &Attributes) -> Option<Value> {
        let method = fields.class().find(self.name);
        if method.is_empty() { None } else { Some(method) }
    }
}
