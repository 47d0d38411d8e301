//! What an object's fields may be: plain values and mutable words. `native.rs` adds Rust-owned data.

use std::cell::Cell;
use std::fmt;

use super::{Marker, Storable, Trace, barrier};

/// Proof that a field is being made for an object that goes straight into the heap.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Token(());

impl Token {
    /// # Safety
    /// A field made with the token must be moved into a new object before it is used.
    #[inline(always)]
    pub unsafe fn new() -> Token {
        Token(())
    }
}

/// A type that an object's field may have.
///
/// # Safety
/// If `HEAP_ONLY` is set, `init` must be the only way for safe code to get a value of the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of an object",
    note = "use a `Traced` type, `Mut<_>`, `Quasi<_>`, or `Native<_>` for Rust-owned data that holds no guest value",
    note = "a `Native` would hide a `Value` or a `Gc` from the collector: use `Gc<Vector<_>>` for a `Vec` and \
            `Gc<Table>` for a map, or wrap each value in a `Root`. A type parameter in a `Native` must be `Unpin`"
)]
pub unsafe trait Field: Trace {
    /// What `new!` is given for such a field.
    type Plain;
    /// Whether a reference to this type always points into the heap.
    const HEAP_ONLY: bool;

    #[doc(hidden)]
    fn init(plain: Self::Plain, token: Token) -> Self;
}

// SAFETY: it claims nothing.
unsafe impl<T: Trace + Copy> Field for T {
    type Plain = T;
    const HEAP_ONLY: bool = false;

    #[inline(always)]
    fn init(plain: T, _: Token) -> T {
        plain
    }
}

/// A mutable field. It exists only inside an object, so `new!` is given its first value.
#[repr(transparent)]
pub struct Mut<T>(Cell<T>);

impl<T: Storable> Mut<T> {
    /// The current value.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn get(&self) -> T {
        self.0.get()
    }

    /// Replaces the value.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn set(&self, value: T) {
        self.0.set(value);
        if barrier::is_needed_for(value) {
            // SAFETY: a `Mut` is always in an object, and objects with fields fit a size class.
            unsafe { barrier::write_barrier(super::block::owner_of(self.0.as_ptr() as usize)) }
        }
    }
}

// SAFETY: the content is traced.
unsafe impl<T: Storable> Trace for Mut<T> {
    const HAS_POINTERS: bool = T::HAS_POINTERS;
    const REFERENCE_WORDS: Option<u64> = T::REFERENCE_WORDS;

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        // SAFETY: nothing writes during a collection. A copy could be an invalid zero, so it is borrowed.
        unsafe { &*self.0.as_ptr() }.trace(marker);
    }
}

// SAFETY: there is no other constructor.
unsafe impl<T: Storable> Field for Mut<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, _: Token) -> Mut<T> {
        Mut(Cell::new(plain))
    }
}

impl<T: Storable + fmt::Debug> fmt::Debug for Mut<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}
