//! What an object's fields may be: plain values, mutable words and Rust-owned data.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;

use super::{Marker, Trace, Word, barrier};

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
    note = "use a `Traced` type, `Mut<_>`, `Quasi<_>`, or `Native<_>` for Rust-owned data"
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

impl<T: Word> Mut<T> {
    /// The current value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    /// Replaces the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        self.0.set(value);
        if barrier::is_needed_for(value) {
            // SAFETY: a `Mut` is always in an object, and objects with fields fit a size class.
            unsafe { barrier::write_barrier(super::block::owner_of(self.0.as_ptr() as usize)) }
        }
    }
}

// SAFETY: the content is traced.
unsafe impl<T: Word> Trace for Mut<T> {
    const HAS_POINTERS: bool = T::HAS_POINTERS;

    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        // SAFETY: nothing writes during a collection. A copy could be an invalid zero, so it is borrowed.
        unsafe { &*self.0.as_ptr() }.trace(marker);
    }
}

// SAFETY: there is no other constructor.
unsafe impl<T: Word> Field for Mut<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, _: Token) -> Mut<T> {
        Mut(Cell::new(plain))
    }
}

impl<T: Word + fmt::Debug> fmt::Debug for Mut<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// A field of Rust-owned data, dropped once its object is dead or its thread ends.
///
/// The collector does not look inside, so it may hold guest values only in [`Root`](super::Root)s, and its
/// `Drop` must not allocate guest objects. A borrow of memory that it owns, such as a `Vec`'s items, does not
/// keep the object alive: see [`keep_alive`](super::keep_alive).
///
/// ```
/// use std::cell::RefCell;
/// use tracewright::{Native, Object, new};
///
/// #[derive(Object)]
/// struct Builder {
///     text: Native<RefCell<String>>,
/// }
///
/// let builder = new!(Builder { text: RefCell::default() });
/// builder.text.borrow_mut().push('a');
/// assert_eq!(*builder.text.borrow(), "a");
/// ```
#[repr(transparent)]
pub struct Native<T>(T);

impl<T> Deref for Native<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

// SAFETY: by the heap's rule, Rust-owned data holds no bare guest value.
unsafe impl<T> Trace for Native<T> {
    const HAS_POINTERS: bool = false;

    #[inline(always)]
    fn trace(&self, _: &mut Marker) {}
}

// SAFETY: there is no other constructor.
unsafe impl<T: 'static> Field for Native<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, _: Token) -> Native<T> {
        Native(plain)
    }
}
