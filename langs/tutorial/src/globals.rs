//! Globals that are constants in a trace until they are assigned again, and one load after that.

use tracewright::object::Namespace;
use tracewright::*;

#[derive(Clone, Copy, Traced)]
pub struct Globals(Gc<Namespace>);

#[traced]
impl Globals {
    pub fn new() -> Globals {
        Globals(Namespace::new(None))
    }

    pub fn get(self, name: Gc<Str>) -> Value {
        self.0.get(name)
    }

    pub fn set(self, name: Gc<Str>, value: Value) {
        self.0.set(name, value);
    }
}
