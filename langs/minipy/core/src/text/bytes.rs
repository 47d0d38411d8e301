//! The storage of `bytes`.

use tracewright::{Gc, Object, Str, Value, new, traced};

use crate::runtime::family;

#[derive(Object)]
#[object(family = family::BYTES)]
pub struct Bytes {
    pub data: Gc<Str>,
}

#[traced]
#[inline]
pub fn bytes_of(data: Gc<Str>) -> Value {
    Value::object(new!(Bytes { data: data }))
}

pub fn new_bytes(bytes: &[u8]) -> Value {
    bytes_of(Str::new(bytes))
}
