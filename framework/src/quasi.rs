//! Fields that change so rarely that traces treat them as constants.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::driver::Validity;
use crate::heap::generated::Token;
use crate::heap::{Field, Gc, Marker, Mut, Native, Trace, Word};
use crate::twin::{CONST, Held, Recorder, Shadow};
use crate::{Object, new, traced, twins};

/// The traces that have read a field.
#[derive(Object)]
struct Readers {
    list: Native<RefCell<Vec<Weak<Validity>>>>,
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

impl<T: Word> Quasi<T> {
    /// The current value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.value.get()
    }
}

#[traced]
impl<T: Word> Quasi<T> {
    /// Replaces the value. Compiled code that relied on the old one stops at once.
    #[opaque]
    #[inline]
    pub fn set(&self, value: T) {
        if let Some(readers) = self.readers.get()
            && value.to_word() != self.get().to_word()
        {
            crate::check::note_invalidation();
            crate::report::changed(std::ptr::from_ref(self) as usize);
            self.readers.set(None);
            readers.list.take().iter().filter_map(Weak::upgrade).for_each(|validity| validity.invalidate());
        }
        self.value.set(value);
    }
}

#[twins]
impl<T: Word> Quasi<T> {
    pub fn get(&self, row: &mut [Shadow], recorder: &mut Recorder) -> T {
        if recorder.is_replaying() || !recorder.is_recording() || !recorder.is_constant(row[1]) {
            return self.value.get__needs_traced_elidable_or_opaque(row, recorder);
        }
        let (address, value) = (std::ptr::from_ref(self) as usize, self.get());
        // As a constant, the address keeps the object alive.
        recorder.constant(address as u64);
        // SAFETY: the address is that of a live `Quasi<T>`.
        let read = |address| unsafe { &*(address as *const Quasi<T>) }.get().to_word();
        recorder.depend_on(Dependency {
            address,
            word: value.to_word(),
            read,
            readers: &raw const self.readers,
        });
        recorder.note_fold(address);
        recorder.log_constant(value);
        row[0] = CONST;
        value
    }
}

/// A read that a recording has folded. The recording's constants keep its object alive.
pub(crate) struct Dependency {
    address: usize,
    word: u64,
    read: fn(usize) -> u64,
    readers: *const Mut<Option<Gc<Readers>>>,
}

impl Dependency {
    /// Whether the field has the value that was read. If it has been changed and changed back, then the
    /// trace holds the call that does so, and will be invalidated by it.
    pub fn holds(&self) -> bool {
        let holds = (self.read)(self.address) == self.word;
        if !holds {
            crate::report::changed(self.address);
        }
        holds
    }

    pub fn watch(&self, validity: &Rc<Validity>) {
        // SAFETY: the object is alive.
        let field = unsafe { &*self.readers };
        let readers = field.get().unwrap_or_else(|| new!(Readers { list: RefCell::default() }));
        field.set(Some(readers));
        let mut list = readers.list.borrow_mut();
        if list.last().is_none_or(|last| last.as_ptr() != Rc::as_ptr(validity)) {
            if list.len() == list.capacity() {
                list.retain(|reader| reader.strong_count() > 0);
            }
            list.push(Rc::downgrade(validity));
        }
    }
}

// SAFETY: both fields are traced.
unsafe impl<T: Word> Trace for Quasi<T> {
    const HAS_POINTERS: bool = true;

    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.value.trace(marker);
        self.readers.trace(marker);
    }
}

// SAFETY: there is no other constructor.
unsafe impl<T: Word> Field for Quasi<T> {
    type Plain = T;
    const HEAP_ONLY: bool = true;

    #[inline(always)]
    fn init(plain: T, token: Token) -> Quasi<T> {
        Quasi { value: Field::init(plain, token), readers: Field::init(None, token) }
    }
}

// SAFETY: `get` records the value's memory, and the readers start as zero.
unsafe impl<T: Word> Held for Quasi<T> {
    crate::__carried_in_heap!(0);

    fn load(&self, owner: Shadow, _: &mut Recorder) -> Shadow {
        owner
    }

    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
        self.value.initialise(owner, shadow, recorder);
    }
}
