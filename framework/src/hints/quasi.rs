//! Fields that change so rarely that traces treat them as constants.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use tracewright_macros::{Object, new};

use crate::heap::generated::Token;
use crate::heap::{Field, Gc, Marker, Mut, Native, Storable, Trace};

/// Compiled code that has taken a field for a constant.
pub(crate) trait Dependent {
    /// The field at this address is about to change.
    fn invalidate_for(&self, address: usize);
}

#[derive(Object)]
struct Readers {
    list: Native<RefCell<Vec<Weak<dyn Dependent>>>>,
}

/// A mutable field that a trace reads as a constant, if its object is one. Writing another value discards
/// those traces, so it suits what changes a few times at most: a class's version, a function's defaults.
///
/// ```
/// # use tracewright::*;
/// #[derive(Object)]
/// struct Settings {
///     is_debugging: Quasi<bool>,
/// }
///
/// let settings = new!(Settings { is_debugging: false });
/// settings.is_debugging.set(true);
/// assert!(settings.is_debugging.get());
/// ```
#[repr(C)]
pub struct Quasi<T> {
    value: Mut<T>,
    readers: Mut<Option<Gc<Readers>>>,
}

impl<T: Storable> Quasi<T> {
    /// The current value.
    #[inline(always)]
    #[tracewright_macros::has_twin]
    pub fn get(&self) -> T {
        self.value.get()
    }

    /// What `set` does.
    #[inline(always)]
    pub(crate) fn replace(&self, value: T) {
        if let Some(readers) = self.readers.get()
            && value.to_word() != self.get().to_word()
        {
            self.readers.set(None);
            for reader in readers.list.take().iter().filter_map(Weak::upgrade) {
                reader.invalidate_for(std::ptr::from_ref(self) as usize);
            }
        }
        self.value.set(value);
    }

    /// The field as a trace sees it when its object is no constant.
    pub(crate) fn as_mutable(&self) -> &Mut<T> {
        &self.value
    }

    pub(crate) fn dependency(&self) -> Dependency {
        // SAFETY: the address is that of a live `Quasi<T>`.
        let read = |address| unsafe { &*(address as *const Quasi<T>) }.get().to_word();
        let address = std::ptr::from_ref(self) as usize;
        Dependency { address, word: self.get().to_word(), read, readers: &raw const self.readers }
    }
}

/// A read that a recording has folded. The recording's constants keep its object alive.
pub(crate) struct Dependency {
    pub address: usize,
    word: u64,
    read: fn(usize) -> u64,
    readers: *const Mut<Option<Gc<Readers>>>,
}

impl Dependency {
    /// Whether the field has the value that was read. If it has been changed and changed back, then the
    /// trace holds the call that does so, and will be invalidated by it.
    pub fn holds(&self) -> bool {
        (self.read)(self.address) == self.word
    }

    pub fn watch(&self, reader: &Rc<dyn Dependent>) {
        // SAFETY: the object is alive.
        let field = unsafe { &*self.readers };
        let readers = field.get().unwrap_or_else(|| new!(Readers { list: RefCell::default() }));
        field.set(Some(readers));
        let mut list = readers.list.borrow_mut();
        if list.last().is_none_or(|last| !std::ptr::addr_eq(last.as_ptr(), Rc::as_ptr(reader))) {
            if list.len() == list.capacity() {
                list.retain(|reader| reader.strong_count() > 0);
            }
            list.push(Rc::downgrade(reader));
        }
    }
}

// SAFETY: both fields are traced.
unsafe impl<T: Storable> Trace for Quasi<T> {
    const HAS_POINTERS: bool = true;
    const REFERENCE_WORDS: Option<u64> =
        crate::heap::with_words_at(T::REFERENCE_WORDS, std::mem::offset_of!(Self, readers), Some(1));

    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.value.trace(marker);
        self.readers.trace(marker);
    }
}

// SAFETY: there is no other constructor.
unsafe impl<T: Storable> Field for Quasi<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, token: Token) -> Quasi<T> {
        Quasi { value: Field::init(plain, token), readers: Field::init(None, token) }
    }
}
