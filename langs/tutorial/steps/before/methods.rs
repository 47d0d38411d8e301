//! Methods that are looked up at every call.

use tracewright::*;

use super::values::Closure;

pub type Methods = Gc<Frozen<Value>>;

#[opaque]
pub fn method(methods: Methods, name: Gc<Str>) -> Option<Gc<Closure>> {
    methods.iter().filter_map(Value::downcast::<Closure>).rfind(|method| method.code.name == name)
}
