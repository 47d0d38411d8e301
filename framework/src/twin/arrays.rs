//! The twins of the scalar methods of arrays and strings, written in the traced subset over a few
//! unchecked primitives.

use tracewright_jit::ir::{OpId, Shape, Type};

use super::fields::{address_of, stored};
use super::hints::promote;
use super::{CONST, Recorder, Shadow, Traced, Word, flatten, give};
use crate::frame::Args;
use crate::heap::{
    Array, Buffer, Frozen, Gc, HEADER_SIZE, Mut, Object, OutOfMemory, Storable, Str, Trace, Value,
};
use crate::{opaque, twins};

/// The most items that compiled code allocates by itself.
const MAX_INLINE_ITEMS: usize = 1024;

crate::__held_object!([T: Word + 'static] Array<T>);
crate::__held_object!([T: Word + 'static] Buffer<T>);
crate::__held_object!([T: Trace + Copy + 'static] Frozen<T>);
crate::__held_object!([] Str);

/// The items of any array follow its struct.
fn first_item<O, T>(array: &O) -> *mut T {
    (address_of(array) + size_of::<O>()) as *mut T
}

/// The immutable field at `offset` from an object's header.
#[twins]
fn fixed_field<O, T: Traced>(object: &O, offset: usize, row: &mut [Shadow], recorder: &mut Recorder) -> T {
    // SAFETY: each caller names a field that its object has.
    *super::field(
        unsafe { &*((address_of(object) - HEADER_SIZE + offset) as *const T) },
        0,
        give_shadow(row),
        recorder,
    )
}

/// Makes the first argument's shadow that of the result.
fn give_shadow(row: &mut [Shadow]) -> &mut Shadow {
    row[0] = row[1];
    &mut row[0]
}

#[twins]
fn used<'a, T>(buffer: &'a Buffer<T>, row: &mut [Shadow], _recorder: &mut Recorder) -> &'a Mut<usize> {
    // SAFETY: the length follows the capacity, and is a cell in the heap, as a `Mut` is.
    give(unsafe { &*((address_of(buffer) + size_of::<usize>()) as *const Mut<usize>) }, row[1], &mut row[0])
}

/// Reads an item whose index has been checked.
#[twins]
fn item<O, T: Traced>(
    array: &O,
    index: usize,
    mutable: bool,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> T {
    row[0] = CONST;
    if mutable && let Some(value) = recorder.replay(&mut row[0]) {
        return value;
    }
    // SAFETY: the caller has checked the index.
    let value = unsafe { first_item::<O, T>(array).add(index).read() };
    let is_constant = !mutable && recorder.is_constant(row[1]) && recorder.is_constant(row[2]);
    match T::STORED_AS {
        _ if !recorder.is_recording() || is_constant => {}
        Some(repr) => {
            let (owner, index) = operands(array, index, row, recorder);
            let items = recorder.field(owner, first_item::<O, T>(array) as usize, repr, mutable);
            let word = recorder.load(owner, items, Some(index), flatten(value)[0]);
            row[0] = recorder.lift(value, &[word]);
        }
        None => {
            recorder.fix(row[2]);
            // SAFETY: as above.
            let place = unsafe { &*first_item::<O, T>(array).add(index) };
            super::field(place, 0, give_shadow(row), recorder);
        }
    }
    value
}

fn operands<O>(array: &O, index: usize, row: &[Shadow], recorder: &mut Recorder) -> (OpId, OpId) {
    let array = recorder.operand(row[1], (address_of(array) - HEADER_SIZE) as u64, Type::Word);
    (array, recorder.operand(row[2], index as u64, Type::Word))
}

/// Writes an item whose index has been checked.
#[twins]
fn set_item<O, T: Word>(array: &O, index: usize, value: T, row: &mut [Shadow], recorder: &mut Recorder) {
    if recorder.skips_effect() {
        return;
    }
    let object = address_of(array) - HEADER_SIZE;
    // SAFETY: the caller has checked the index, and the barrier follows the store.
    unsafe {
        let place = first_item::<O, T>(array).add(index);
        place.write(value);
        if T::HAS_POINTERS {
            crate::heap::write_barrier_for_items(object, place as usize - object, size_of::<T>());
        }
    }
    if recorder.is_recording() {
        let ((owner, index), value) =
            (operands(array, index, row, recorder), stored(value, row[3], recorder));
        let items = recorder.field(owner, first_item::<O, T>(array) as usize, T::REPR, true);
        recorder.store(owner, items, Some(index), value);
    }
}

fn shape_of<O: Object, T>() -> Shape {
    Shape {
        header: O::header(),
        size: (HEADER_SIZE + size_of::<O>()) as u32,
        item_size: size_of::<T>() as u32,
    }
}

fn record_array<O: Object, T>(
    length: usize,
    make: fn(usize) -> Gc<O>,
    row: &mut [Shadow],
    recorder: &mut Recorder,
) -> Gc<O> {
    if let Some(array) = recorder.replay(&mut row[0]) {
        return array;
    }
    let array = make(length);
    if recorder.is_recording() {
        let length = recorder.operand(row[1], length as u64, Type::Word);
        let id = recorder.allocate(shape_of::<O, T>(), Some(length), array.to_word());
        recorder.log(&[id]);
        row[0] = recorder.shadow(id);
    }
    array
}

#[opaque(writes())]
fn large_array<T: Word + 'static>(length: usize) -> Gc<Array<T>> {
    Array::new(length)
}

#[opaque(writes())]
fn array_or_refusal<T: Word + 'static>(length: usize) -> Result<Gc<Array<T>>, OutOfMemory> {
    Array::try_new(length)
}

#[opaque(writes())]
fn filled_array<T: Word + 'static>(length: usize, value: T) -> Gc<Array<T>> {
    Array::filled(length, value)
}

#[opaque(writes())]
fn large_buffer<T: Word + 'static>(capacity: usize) -> Gc<Buffer<T>> {
    Buffer::with_capacity(capacity)
}

#[twins]
impl<T: Word + 'static> Array<T> {
    pub fn new(length: usize) -> Gc<Array<T>> {
        if length <= MAX_INLINE_ITEMS { Self::small(length) } else { large_array(length) }
    }

    pub fn try_new(length: usize) -> Result<Gc<Array<T>>, OutOfMemory> {
        array_or_refusal(length)
    }

    pub fn filled(length: usize, value: T) -> Gc<Array<T>> {
        filled_array(length, value)
    }

    fn small(length: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Gc<Array<T>> {
        record_array::<_, T>(length, Array::new, row, recorder)
    }

    pub fn len(&self) -> usize {
        fixed_field(self, HEADER_SIZE)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> T {
        assert!(index < self.len(), "index {index} is out of range");
        self.get_unchecked(index)
    }

    pub fn set(&self, index: usize, value: T) {
        assert!(index < self.len(), "index {index} is out of range");
        self.set_unchecked(index, value);
    }

    pub(crate) fn get_unchecked(&self, index: usize) -> T {
        item(self, index, true)
    }

    pub(crate) fn set_unchecked(&self, index: usize, value: T) {
        set_item(self, index, value);
    }
}

#[twins]
impl<T: Word + 'static> Buffer<T> {
    pub fn with_capacity(capacity: usize) -> Gc<Buffer<T>> {
        if capacity <= MAX_INLINE_ITEMS { Self::small(capacity) } else { large_buffer(capacity) }
    }

    fn small(capacity: usize, row: &mut [Shadow], recorder: &mut Recorder) -> Gc<Buffer<T>> {
        record_array::<_, T>(capacity, Buffer::with_capacity, row, recorder)
    }

    pub fn len(&self) -> usize {
        bounded(used(self).get())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn capacity(&self) -> usize {
        fixed_field(self, HEADER_SIZE)
    }

    pub fn get(&self, index: usize) -> Option<T> {
        if index < self.len() { Some(item(self, index, true)) } else { None }
    }

    pub fn set(&self, index: usize, value: T) -> bool {
        if index >= self.len() {
            return false;
        }
        set_item(self, index, value);
        true
    }

    pub fn push(&self, value: T) -> bool {
        let length = self.len();
        if length >= self.capacity() {
            return false;
        }
        used(self).set(length + 1);
        set_item(self, length, value);
        true
    }

    pub fn pop(&self) -> Option<T> {
        let last = self.len().checked_sub(1)?;
        let value = item(self, last, true);
        used(self).set(last);
        if T::HAS_POINTERS {
            set_item(self, last, Value::EMPTY);
        }
        Some(value)
    }
}

/// Tells the optimiser that a length is far from overflowing.
#[twins]
fn bounded(length: usize, row: &mut [Shadow], recorder: &mut Recorder) -> usize {
    if let Some(id) = row[1].op().filter(|_| recorder.is_recording()) {
        recorder.assume(id, tracewright_jit::ir::Fact::Range(0, 1 << 48));
    }
    give(length, row[1], &mut row[0])
}

#[twins]
impl<T: Traced + 'static> Frozen<T> {
    pub fn len(&self) -> usize {
        fixed_field(self, HEADER_SIZE)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> T {
        assert!(index < self.len(), "index {index} is out of range");
        item(self, index, false)
    }
}

#[opaque(writes())]
fn large_frozen(values: Args) -> Gc<Frozen<Value>> {
    Frozen::of(values)
}

#[twins]
impl Frozen<Value> {
    pub fn of(values: Args) -> Gc<Frozen<Value>> {
        if promote(values.len()) <= 64 { Self::small(values) } else { large_frozen(values) }
    }

    fn small(values: Args, row: &mut [Shadow], recorder: &mut Recorder) -> Gc<Frozen<Value>> {
        if let Some(frozen) = recorder.replay(&mut row[0]) {
            return frozen;
        }
        let frozen = Frozen::of(values);
        if recorder.is_recording() {
            let length = recorder.constant(values.len() as u64);
            let id = recorder.allocate(shape_of::<Self, Value>(), Some(length), frozen.to_word());
            let items = recorder.field(id, Gc::address(frozen) + Self::ITEMS, Value::REPR, false);
            for (index, value) in values.operands(recorder).into_iter().enumerate() {
                let index = recorder.constant(index as u64);
                recorder.initialise(id, items, Some(index), value);
            }
            recorder.log(&[id]);
            row[0] = recorder.shadow(id);
        }
        frozen
    }
}

#[twins]
impl Str {
    pub fn len(&self) -> usize {
        fixed_field::<_, u32>(self, Str::LENGTH) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn char_count(&self) -> usize {
        fixed_field::<_, u32>(self, Str::CHAR_COUNT) as usize
    }

    pub fn byte(&self, index: usize) -> u8 {
        assert!(index < self.len(), "index {index} is out of range");
        if fixed_field(self, Str::IS_SHARED) { shared_byte(self, index) } else { item(self, index, false) }
    }

    pub fn hash(&self) -> u64 {
        string_hash(self)
    }
}

#[crate::elidable]
fn string_hash(string: &Str) -> u64 {
    string.hash()
}

#[crate::elidable]
fn shared_byte(string: &Str, index: usize) -> u8 {
    string.byte(index)
}
