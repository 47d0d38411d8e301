//! The zones that have been made, so that a key gives the same object for as long as that lives.

use minipy_core::containers::dict::Dict;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{pair, present};
use tracewright::{Array, Frozen, Gc, Mut, Object, Value, Weak, new};

/// So many zones are kept alive, so that a program that names one in a loop does not read its file each time.
const KEPT: usize = 8;
const LEAST_LIMIT: usize = 64;

#[derive(Object)]
pub(super) struct Cache {
    /// From a class and a key to a [`Weak`].
    zones: Gc<Dict>,
    /// The size at which the dead are next swept out.
    limit: Mut<usize>,
    /// The most recently used is first.
    recent: Gc<Array<Value>>,
}

fn target(entry: Value) -> Option<Value> {
    present(entry.downcast::<Weak>()?.get())
}

impl Cache {
    pub fn get() -> Gc<Cache> {
        module_state(|| new!(Cache { zones: Dict::new(), limit: LEAST_LIMIT, recent: Array::new(KEPT) }))
    }

    pub fn find_or_make(&self, class: Value, key: Value, make: impl FnOnce() -> PyResult) -> PyResult {
        let name = pair(class, key);
        let zone = match self.zones.get(name)?.and_then(target) {
            Some(zone) => zone,
            None => {
                let zone = make()?;
                if self.zones.len() >= self.limit.get() {
                    self.remove_where(|_, zone| zone.is_none())?;
                    self.limit.set(LEAST_LIMIT.max(2 * self.zones.len()));
                }
                self.zones.set(name, Value::object(Weak::new(zone)))?;
                zone
            }
        };
        let place = (0..KEPT).find(|&at| self.recent.get(at) == zone).unwrap_or(KEPT - 1);
        (0..place).rev().for_each(|at| self.recent.set(at + 1, self.recent.get(at)));
        self.recent.set(0, zone);
        Ok(zone)
    }

    fn remove(&self, name: Value) -> PyResult<()> {
        let zone = self.zones.remove(name)?.and_then(target);
        (0..KEPT)
            .filter(|&at| Some(self.recent.get(at)) == zone)
            .for_each(|at| self.recent.set(at, Value::EMPTY));
        Ok(())
    }

    fn remove_where(&self, test: impl Fn(Value, Option<Value>) -> bool) -> PyResult<()> {
        let class_in = |name: Value| name.downcast::<Frozen<Value>>().expect("a name is a pair").get(0);
        let entries = self.zones.iter().filter(|&(name, entry)| test(class_in(name), target(entry)));
        let names: Gc<Frozen<Value>> = entries.map(|(name, _)| name).collect();
        names.iter().try_for_each(|name| self.remove(name))
    }

    pub fn forget(&self, class: Value, key: Value) -> PyResult<()> {
        self.remove(pair(class, key))
    }

    pub fn forget_all(&self, class: Value) -> PyResult<()> {
        self.remove_where(|owner, _| owner == class)
    }
}
