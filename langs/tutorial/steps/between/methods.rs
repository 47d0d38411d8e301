//! Methods that a trace looks up while it is recorded, and never again.

use tracewright::*;

use super::values::Closure;

pub type Methods = Gc<Frozen<Value>>;

#[traced]
pub fn method(methods: Methods, name: Gc<Str>) -> Option<Gc<Closure>> {
    find(promote(methods), name)
}

#[elidable]
fn find(methods: Methods, name: Gc<Str>) -> Option<Gc<Closure>> {
    methods.iter().filter_map(Value::downcast::<Closure>).rfind(|method| method.code.name == name)
}
