//! Fields of Rust-owned data, and the two things that make them safe: they hold no bare guest value, and a borrow of
//! their contents keeps their object alive.

use std::cell::{self, Cell, RefCell};
use std::fmt;
use std::marker::{PhantomData, PhantomPinned};
use std::ops::{Deref, DerefMut};

use super::field::Token;
use super::{Field, Marker, Trace};

/// A field of every type that points into the heap. It is not `Send`, as the heap is one thread's. It is not `Unpin`,
/// which is what [`Valueless`] tests.
pub(crate) type InHeapMarker = PhantomData<(*const (), PhantomPinned)>;

/// Rust-owned data that holds no bare guest value: no `Value`, `Gc`, `Slots` or `Args`. Use it as a bound only.
///
/// Every `Unpin` type has it, since those four are not `Unpin`, and nor is what contains them. A type parameter needs the
/// bound `Unpin`. The test sees through a `Box` or an `Rc` that the field's type spells out, but not through one inside a
/// struct of yours, nor into a closure. A debug build panics on the use of a value that was hidden there.
#[diagnostic::on_unimplemented(
    message = "a `Native` field would hide the guest values in `{Self}` from the collector",
    note = "use `Gc<Vector<_>>` or `Gc<Frozen<_>>` for a `Vec`, `Gc<Table>` for a map and `Mut<_>` for a `Cell`; or \
            wrap each value in a `Root`"
)]
pub trait Valueless {}

#[diagnostic::do_not_recommend]
impl<T: Unpin + ?Sized> Valueless for T {}

/// What `#[derive(Object)]` asks of each type that a field holds behind a pointer.
#[inline(always)]
pub fn must_be_valueless<T: Valueless + ?Sized>() {}

/// A field of Rust-owned data, dropped once its object is dead or its VM ends.
///
/// The collector does not look inside, so it may hold guest values only in [`Root`](super::Root)s. Its contents are
/// reached through a [`Loan`], which keeps the object alive: from [`lend`](Native::lend), or from `borrow` and
/// `borrow_mut` if it holds a `RefCell`. A type that owns no memory, such as a `Cell<u32>` or a `&'static str`, is
/// simply dereferenced.
///
/// ```
/// use std::cell::RefCell;
/// use tracewright::{Native, Object, new};
///
/// #[derive(Object)]
/// struct Builder {
///     separator: Native<String>,
///     text: Native<RefCell<String>>,
/// }
///
/// let builder = new!(Builder { separator: ", ".to_owned(), text: RefCell::default() });
/// builder.text.borrow_mut().push_str(&builder.separator.lend());
/// assert_eq!(*builder.text.borrow(), ", ");
/// ```
///
/// A plain reference to a `String`'s bytes would not keep their owner alive:
///
/// ```compile_fail,E0080
/// #[derive(tracewright::Object)]
/// struct Word { text: tracewright::Native<String> }
/// tracewright::new!(Word { text: String::new() }).text.as_str();
/// ```
#[repr(transparent)]
pub struct Native<T>(T);

/// A borrow of a [`Native`] field's contents, which keeps the field's object alive until it is dropped. Like a `Gc`, it
/// does so from a local, and not from a `Vec`.
pub struct Loan<R> {
    contents: R,
    /// An address within the object.
    field: *const (),
}

impl<T> Native<T> {
    /// Borrows the contents.
    #[inline(always)]
    pub fn lend(&self) -> Loan<&T> {
        self.loan(&self.0)
    }

    #[inline(always)]
    fn loan<R>(&self, contents: R) -> Loan<R> {
        Loan { contents, field: std::ptr::from_ref(self).cast() }
    }

    /// The contents, for the framework's own code, which reaches no safepoint while it uses them or else keeps the
    /// object alive itself.
    #[inline(always)]
    pub(crate) fn peek(&self) -> &T {
        &self.0
    }
}

impl<T> Native<RefCell<T>> {
    /// As [`RefCell::borrow`].
    #[inline(always)]
    #[track_caller]
    pub fn borrow(&self) -> Loan<cell::Ref<'_, T>> {
        self.loan(self.0.borrow())
    }

    /// As [`RefCell::borrow_mut`].
    #[inline(always)]
    #[track_caller]
    pub fn borrow_mut(&self) -> Loan<cell::RefMut<'_, T>> {
        self.loan(self.0.borrow_mut())
    }

    /// As [`RefCell::try_borrow`].
    #[inline(always)]
    pub fn try_borrow(&self) -> Result<Loan<cell::Ref<'_, T>>, cell::BorrowError> {
        Ok(self.loan(self.0.try_borrow()?))
    }

    /// As [`RefCell::try_borrow_mut`].
    #[inline(always)]
    pub fn try_borrow_mut(&self) -> Result<Loan<cell::RefMut<'_, T>>, cell::BorrowMutError> {
        Ok(self.loan(self.0.try_borrow_mut()?))
    }

    /// As [`RefCell::replace`].
    #[inline]
    #[track_caller]
    pub fn replace(&self, value: T) -> T {
        self.0.replace(value)
    }

    /// As [`RefCell::take`].
    #[inline]
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.0.take()
    }
}

impl<T> Native<Cell<T>> {
    /// As [`Cell::set`].
    #[inline(always)]
    pub fn set(&self, value: T) {
        self.0.set(value);
    }

    /// As [`Cell::take`].
    #[inline(always)]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.0.take()
    }
}

impl<T> Deref for Native<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "this `Native` field owns memory, which a plain reference would not keep from being freed; write \
                 `field.lend()` in place of `field`"
            );
        };
        &self.0
    }
}

impl<R: Deref> Deref for Loan<R> {
    type Target = R::Target;

    #[inline(always)]
    fn deref(&self) -> &R::Target {
        &self.contents
    }
}

impl<R: DerefMut> DerefMut for Loan<R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R::Target {
        &mut self.contents
    }
}

impl<R> Drop for Loan<R> {
    #[inline(always)]
    fn drop(&mut self) {
        super::keep_alive(self.field);
    }
}

impl<R: fmt::Display> fmt::Display for Loan<R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.contents.fmt(f)
    }
}

impl<R: fmt::Debug> fmt::Debug for Loan<R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.contents.fmt(f)
    }
}

// SAFETY: it holds no bare guest value.
unsafe impl<T> Trace for Native<T> {
    const HAS_POINTERS: bool = false;

    #[inline(always)]
    fn trace(&self, _: &mut Marker) {}
}

// SAFETY: there is no other constructor.
unsafe impl<T: Valueless + 'static> Field for Native<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, _: Token) -> Native<T> {
        Native(plain)
    }
}
