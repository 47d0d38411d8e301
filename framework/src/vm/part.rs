//! A field of the [`Vm`](super::Vm) whose type belongs to a higher layer.

use std::any::{Any, TypeId};
use std::cell::OnceCell;

pub(crate) trait Ends: Any {
    /// Lets go of whatever needs the VM in order to be dropped. The part itself is dropped once the VM is out of reach.
    fn end(&self) {}
}

/// It is made on first use, by the one module that knows its type.
#[derive(Default)]
pub(crate) struct Part(OnceCell<(TypeId, Box<dyn Ends>)>);

impl Part {
    #[inline(always)]
    pub fn get_or_init<T: Ends>(&self, make: fn() -> T) -> &T {
        match self.0.get() {
            // SAFETY: the identifier is that of what was boxed. Unlike a downcast, this takes no call.
            Some((id, part)) if *id == TypeId::of::<T>() => unsafe { &*(&raw const **part).cast() },
            _ => self.init(make),
        }
    }

    #[cold]
    #[inline(never)]
    fn init<T: Ends>(&self, make: fn() -> T) -> &T {
        self.set(make());
        self.get_or_init(make)
    }

    /// # Panics
    /// If the part has been made.
    pub fn set<T: Ends>(&self, part: T) {
        assert!(self.0.set((TypeId::of::<T>(), Box::new(part))).is_ok(), "a part is made once");
    }

    pub(super) fn end(&self) {
        if let Some((_, part)) = self.0.get() {
            part.end();
        }
    }
}
