//! A list that does not keep its members alive.

use crate::{Buffer, Gc, Mut, Object, Value, Weak, new};

/// Values in the order they were added, less those that have died. It suits links from a parent to its
/// children, such as a class's subclasses. Its size stays within a constant factor of the most that were alive.
#[derive(Object)]
pub struct WeakList {
    members: Mut<Gc<Buffer<Gc<Weak>>>>,
}

impl WeakList {
    /// An empty list.
    pub fn new() -> Gc<WeakList> {
        new!(WeakList { members: Buffer::with_capacity(0) })
    }

    /// Adds a value at the end.
    pub fn push(&self, value: Value) {
        let weak = Weak::new(value);
        if !self.members.get().push(weak) {
            self.rebuild(Value::EMPTY);
            self.members.get().push(weak);
        }
    }

    /// Removes a value wherever it occurs.
    pub fn remove(&self, value: Value) {
        self.rebuild(value);
    }

    /// The members that are still alive. The list may be changed meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = Value> + use<> {
        self.members.get().iter().map(|weak| weak.get()).filter(|value| !value.is_empty())
    }

    /// The buffer is replaced, not compacted, so that iterators over it skip nothing.
    fn rebuild(&self, without: Value) {
        let members = Buffer::with_capacity(self.iter().count() * 2 + 1);
        for weak in self.members.get().iter().filter(|weak| !weak.get().is_empty() && weak.get() != without) {
            members.push(weak);
        }
        self.members.set(members);
    }
}
