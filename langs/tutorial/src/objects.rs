//! Classes and their objects, which share a map of where their fields are.

use tracewright::object::Attributes;
pub use tracewright::object::Class;
pub use tracewright::parts::Member;
use tracewright::*;

use super::values::Closure;

#[derive(Object)]
pub struct Instance {
    pub fields: Attributes,
}

#[traced]
pub fn new_instance(class: Gc<Class>) -> Gc<Instance> {
    new!(Instance { fields: promote(class).root() })
}

#[opaque]
pub fn new_class(name: Gc<Str>, methods: Args) -> Gc<Class> {
    let class = Class::new();
    class.set_owner(Value::object(name));
    for method in methods.iter().filter_map(Value::downcast::<Closure>) {
        class.set(method.code.name, Value::object(method));
    }
    class
}
