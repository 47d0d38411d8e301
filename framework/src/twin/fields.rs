//! The twins of field access, `Mut` and `new!`.

use std::marker::PhantomData;
use std::ptr;

use tracewright_jit::ir::{OpId, Opcode, Repr, Shape};

use super::{CONST, Held, Local, Recorder, Shadow, Traced, Word, Written, flatten};
use crate::heap::{Gc, HEADER_SIZE, Mut, Object, Storable};
use crate::twins;

pub(super) fn address_of<T>(place: &T) -> usize {
    ptr::from_ref(place) as usize
}

fn repr_of<T: Traced>() -> Repr {
    T::STORED_AS.expect("this type is one word in memory")
}

/// Replaces the shadow of a struct, or of a pointer to an object, by that of one of its fields.
#[inline]
pub fn field<'a, T: Held>(field: &'a T, key: u64, shadow: &mut Shadow, recorder: &mut Recorder) -> &'a T {
    if *shadow != CONST || T::IS_PART {
        *shadow = find_field(field, key, *shadow, recorder);
    }
    field
}

#[inline(never)]
fn find_field<T: Held>(field: &T, key: u64, whole: Shadow, recorder: &mut Recorder) -> Shadow {
    match whole.op() {
        _ if !recorder.is_recording() => CONST,
        Some(id) if recorder.shadow(id) != CONST => field.load(whole, recorder),
        _ if T::IS_PART => field.load(CONST, recorder),
        _ => recorder.part(whole, key),
    }
}

/// Loads an immutable field that is one word.
pub fn load_word<T: Traced>(field: &T, owner: Shadow, recorder: &mut Recorder) -> Shadow {
    let Some(owner) = owner.op().filter(|_| size_of::<T>() > 0) else { return CONST };
    let description = recorder.field(owner, address_of(field), repr_of::<T>(), false);
    let word = recorder.load(owner, description, None, flatten(*field)[0]);
    recorder.lift(*field, &[word])
}

/// The operand that stores a value that is one word.
pub(super) fn stored<T: Traced>(value: T, shadow: Shadow, recorder: &mut Recorder) -> OpId {
    let word = recorder.lower(value, shadow)[0];
    recorder.convert(word, repr_of::<T>().ty())
}

pub fn initialise_word<T: Traced>(
    field: &T,
    mutable: bool,
    owner: Shadow,
    shadow: Shadow,
    recorder: &mut Recorder,
) {
    if size_of::<T>() > 0 {
        let (owner, value) = (recorder.owner(owner, address_of(field)), stored(*field, shadow, recorder));
        let description = recorder.field(owner, address_of(field), repr_of::<T>(), mutable);
        recorder.initialise(owner, description, None, value);
    }
}

/// The first half of `new!`. If it records an allocation, [`initialise`] must follow for each field.
pub fn allocate<T: Object>(
    make: impl FnOnce() -> Gc<T>,
    shadow: &mut Shadow,
    recorder: &mut Recorder,
) -> Gc<T> {
    const { assert!(!T::NEEDS_DROP, "allocate an object with a `Native` field in an #[opaque] function") };
    if let Some(object) = recorder.replay(shadow) {
        return object;
    }
    let object = make();
    if recorder.is_recording() {
        let shape = Shape {
            header: T::header(),
            size: (HEADER_SIZE + size_of::<T>()).next_multiple_of(8) as u32,
            item_size: 0,
        };
        let id = recorder.allocate(shape, None, object.to_word());
        recorder.begin_initialising(id);
        *shadow = recorder.shadow(id);
    }
    object
}

pub fn initialise<T: Held>(field: &T, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
    const {
        assert!(
            T::STORABLE,
            "traced code cannot store a string, or an enum with data, in a new object; \
             allocate it in an #[opaque(writes())] function"
        );
    };
    field.initialise(owner, shadow, recorder);
}

/// A reference into the heap, on its way through a residual call. It is `OFFSET` bytes past its word, so
/// that the word of an object is the object's own.
pub struct InHeap<T, const OFFSET: usize>(usize, PhantomData<*const T>);

impl<T, const OFFSET: usize> InHeap<T, OFFSET> {
    pub fn new(place: &T) -> Self {
        InHeap(address_of(place) - OFFSET, PhantomData)
    }

    pub fn get(&self) -> &T {
        // SAFETY: it was made from a reference into the heap, and the caller's stack keeps that alive.
        unsafe { &*((self.0 + OFFSET) as *const T) }
    }
}

impl<T, const OFFSET: usize> Clone for InHeap<T, OFFSET> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const OFFSET: usize> Copy for InHeap<T, OFFSET> {}
impl<T, const OFFSET: usize> Local for InHeap<T, OFFSET> {}
impl<T, const OFFSET: usize> super::Destructure for InHeap<T, OFFSET> {}

// SAFETY: it is never a field.
unsafe impl<T, const OFFSET: usize> Held for InHeap<T, OFFSET> {
    crate::__carried_by_value!();
    crate::__layout_unknown!();
}

// SAFETY: the word is the address.
unsafe impl<T, const OFFSET: usize> Traced for InHeap<T, OFFSET> {
    const WORDS: usize = 1;

    #[inline(always)]
    fn write(self, words: &mut [u64]) {
        words[0] = self.0 as u64;
    }

    #[inline(always)]
    unsafe fn read(words: &[u64]) -> Self {
        InHeap(words[0] as usize, PhantomData)
    }

    fn lower(self, shadow: Shadow, words: &mut [Shadow], recorder: &mut Recorder) {
        let Some(owner) = shadow.op() else { return };
        let inside = match self.0 as u64 - recorder.word(owner) {
            0 => owner,
            offset => recorder.pure_with(Opcode::Add, owner, offset),
        };
        words[0] = recorder.shadow(inside);
    }

    fn lift(self, words: &[Shadow], _: &mut Recorder) -> Shadow {
        words[0]
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __carried_in_heap {
    ($offset:literal) => {
        type Carrier = $crate::__twin::InHeap<Self, $offset>;

        fn carry(&self) -> Self::Carrier {
            $crate::__twin::InHeap::new(self)
        }

        fn uncarry(carrier: &Self::Carrier) -> &Self {
            carrier.get()
        }
    };
}

/// Lets traced code refer to an object.
#[doc(hidden)]
#[macro_export]
macro_rules! __held_object {
    ([$($parameters:tt)*] $type:ty $(where $($bounds:tt)*)?) => {
        // SAFETY: an object is never a field.
        unsafe impl<$($parameters)*> $crate::__twin::Held for $type $(where $($bounds)*)? {
            $crate::__carried_in_heap!(8);
            $crate::__layout_unknown!();
        }

        #[diagnostic::do_not_recommend]
        impl<$($parameters)*> $crate::__twin::Container for $type $(where $($bounds)*)? {
            fn written(offsets: ::core::ops::Range<usize>) -> $crate::__twin::Written {
                $crate::__twin::Written::Object(<Self as $crate::Object>::kind(), offsets.start + 8..offsets.end + 8)
            }
        }
    };
}

/// Lets traced code refer to a struct of `Mut`s that objects embed. `new!` is given the first value of
/// the named field, and the others start as zero.
macro_rules! held_part {
    ($type:ty, $first:ident) => {
        // SAFETY: its fields record their own loads, and only one starts as other than zero.
        unsafe impl $crate::__twin::Held for $type {
            $crate::__carried_in_heap!(0);
            const IS_PART: bool = true;

            fn load(
                &self,
                owner: $crate::__twin::Shadow,
                recorder: &mut $crate::__twin::Recorder,
            ) -> $crate::__twin::Shadow {
                recorder.note_part(std::any::TypeId::of::<Self>(), owner, std::ptr::from_ref(self) as usize);
                owner
            }

            fn initialise(
                &self,
                owner: $crate::__twin::Shadow,
                shadow: $crate::__twin::Shadow,
                recorder: &mut $crate::__twin::Recorder,
            ) {
                self.load(owner, recorder);
                $crate::__twin::Held::initialise(&self.$first, owner, shadow, recorder);
            }
        }

        #[diagnostic::do_not_recommend]
        impl $crate::__twin::Container for $type {
            fn written(offsets: std::ops::Range<usize>) -> $crate::__twin::Written {
                $crate::__twin::Written::Part(std::any::TypeId::of::<Self>(), offsets)
            }
        }
    };
}

pub(crate) use held_part;

/// What `writes(...)` may name, or name a field of.
#[diagnostic::on_unimplemented(
    message = "`writes` takes `Object::field`, an object or an array, not `{Self}`"
)]
pub trait Container: Sized + 'static {
    /// These offsets from the start of the struct.
    fn written(offsets: std::ops::Range<usize>) -> Written;
}

pub fn writes_field<T: Container, F>(offset: usize, _: fn(&T) -> &F) -> impl Fn(&mut Vec<Written>) {
    move |list| list.push(T::written(offset..offset + size_of::<F>()))
}

/// The items of an array start where its struct ends.
pub fn writes_all<T: Container>(list: &mut Vec<Written>) {
    list.push(T::written(0..size_of::<T>() + 1));
}

// SAFETY: `get` and `set` record its memory.
unsafe impl<T: Word> Held for Mut<T> {
    crate::__carried_in_heap!(0);

    fn load(&self, owner: Shadow, _: &mut Recorder) -> Shadow {
        owner
    }

    fn initialise(&self, owner: Shadow, shadow: Shadow, recorder: &mut Recorder) {
        // SAFETY: a `Mut` is transparent, and nothing writes it during this call.
        initialise_word(unsafe { &*ptr::from_ref(self).cast::<T>() }, true, owner, shadow, recorder);
    }
}

#[twins]
impl<T: Word> Mut<T> {
    pub fn get(&self, row: &mut [Shadow], recorder: &mut Recorder) -> T {
        if let Some(value) = recorder.replay(&mut row[0]) {
            return value;
        }
        let value = self.get();
        if recorder.is_recording() {
            let owner = recorder.owner(row[1], address_of(self));
            let description = recorder.field(owner, address_of(self), T::REPR, true);
            let word = recorder.load(owner, description, None, value.to_word());
            row[0] = recorder.lift(value, &[word]);
        }
        value
    }

    pub fn set(&self, value: T, row: &mut [Shadow], recorder: &mut Recorder) {
        if recorder.skips_effect() {
            return;
        }
        self.set(value);
        if recorder.is_recording() {
            let (owner, value) = (recorder.owner(row[1], address_of(self)), stored(value, row[2], recorder));
            let description = recorder.field(owner, address_of(self), T::REPR, true);
            recorder.store(owner, description, None, value);
        }
    }
}

#[twins]
impl<T: Object> Gc<T> {
    pub fn of(object: &T, row: &mut [Shadow], _recorder: &mut Recorder) -> Gc<T> {
        super::give(Gc::of(object), row[1], &mut row[0])
    }

    pub fn address(this: Gc<T>, row: &mut [Shadow], _recorder: &mut Recorder) -> usize {
        super::give(Gc::address(this), row[1], &mut row[0])
    }
}

// SAFETY: it is never stored.
unsafe impl<T, const OFFSET: usize> crate::heap::Trace for InHeap<T, OFFSET> {
    const HAS_POINTERS: bool = false;

    fn trace(&self, _: &mut crate::heap::Marker) {}
}
