//! Functions that hide guest values from the collector, and some that only seem to.

use std::collections::HashMap;

use tracewright::{Gc, Root, Str, Value, Vector};

pub fn hides_in_a_vec(vector: Gc<Vector<Value>>) -> usize {
    vector.iter().collect::<Vec<_>>().len()
}

/// This uses no code but the drop glue, which the framework has instantiated already.
pub fn hides_in_an_argument(_values: Vec<Value>) {}

pub fn hides_in_a_map(name: Gc<Str>) -> usize {
    HashMap::from([(1, name)]).len()
}

pub fn hides_in_a_box(value: Value) {
    drop(Box::new((1, value)));
}

pub fn hides_in_a_sort(values: &mut [Value]) {
    values.sort_by_key(|value| value.as_int());
}

pub fn keeps_roots(value: Value) -> usize {
    vec![Root::new(value)].len()
}

pub fn keeps_numbers(vector: Gc<Vector<Value>>) -> Vec<i64> {
    vector.iter().filter_map(Value::as_int).collect()
}

pub fn keeps_functions(function: fn(Value) -> Value) -> usize {
    vec![function].len()
}

pub fn sorts_in_place(values: &mut [Value]) {
    values.sort_unstable_by_key(|value| value.as_int());
}
