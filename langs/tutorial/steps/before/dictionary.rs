//! A hash table from names to values, in which a plain interpreter keeps fields and globals.

use tracewright::*;

#[derive(Clone, Copy, Traced)]
pub struct Dictionary(Gc<Table>);

#[traced]
impl Dictionary {
    pub fn new() -> Dictionary {
        Dictionary(Table::new())
    }

    #[opaque(writes())]
    pub fn get(self, name: Gc<Str>) -> Value {
        self.0.find_identical(name.hash(), Value::object(name)).map_or(Value::EMPTY, |at| self.0.value_at(at))
    }

    #[opaque]
    pub fn set(self, name: Gc<Str>, value: Value) {
        match self.0.find_identical(name.hash(), Value::object(name)) {
            Some(at) => self.0.set_value_at(at, value),
            None => _ = self.0.insert_new(name.hash(), Value::object(name), value),
        }
    }
}
