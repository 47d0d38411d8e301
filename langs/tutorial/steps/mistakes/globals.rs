//! A mistake: globals with a version and no cells, so that each assignment discards the code that read any.

use tracewright::*;

use crate::dictionary::Dictionary;

#[derive(Object)]
struct Versioned {
    version: Quasi<u64>,
    values: Dictionary,
}

#[derive(Clone, Copy, Traced)]
pub struct Globals(Gc<Versioned>);

#[traced]
impl Globals {
    #[native]
    pub fn new() -> Globals {
        Globals(new!(Versioned { version: 0, values: Dictionary::new() }))
    }

    pub fn get(self, name: Gc<Str>) -> Value {
        self.find(name, self.0.version.get())
    }

    #[elidable]
    fn find(self, name: Gc<Str>, _version: u64) -> Value {
        self.0.values.get(name)
    }

    #[opaque]
    pub fn set(self, name: Gc<Str>, value: Value) {
        self.0.values.set(name, value);
        self.0.version.set(self.0.version.get() + 1);
    }
}
