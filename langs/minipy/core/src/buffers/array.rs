//! The storage of `array.array`.

use tracewright::{Buffer, Gc, Mut, Object, Value, Weak, new, traced};

use crate::buffers::cells::Cells;
use crate::buffers::export::check_unviewed;
use crate::buffers::scalar::Scalar;
use crate::error;
use crate::numbers::convert::{index_value, to_float};
use crate::objects::layout::plain;
use crate::protocol::comparisons::less;
use crate::runtime::errors::{PyResult, type_error, type_error_about};
use crate::runtime::family;

/// Only the buffer of the scalar's size exists. Each has a field of its own, so that traces know its type.
#[derive(Object)]
#[object(family = family::ARRAY)]
pub struct PackedArray {
    pub code: u8,
    pub scalar: Scalar,
    bytes: Mut<Option<Gc<Buffer<u8>>>>,
    halves: Mut<Option<Gc<Buffer<u16>>>>,
    quads: Mut<Option<Gc<Buffer<u32>>>>,
    words: Mut<Option<Gc<Buffer<u64>>>>,
    pub export: Mut<Option<Gc<Weak>>>,
}

type A = Gc<PackedArray>;

#[traced]
impl PackedArray {
    #[inline(always)]
    pub fn len(&self) -> usize {
        match self.scalar.size() {
            1 => self.bytes.get().unwrap().len(),
            2 => self.halves.get().unwrap().len(),
            4 => self.quads.get().unwrap().len(),
            _ => self.words.get().unwrap().len(),
        }
    }

    #[inline(always)]
    pub fn bits_at(&self, position: usize) -> Option<u64> {
        Some(match self.scalar.size() {
            1 => self.bytes.get()?.get(position)? as u64,
            2 => self.halves.get()?.get(position)? as u64,
            4 => self.quads.get()?.get(position)? as u64,
            _ => self.words.get()?.get(position)?,
        })
    }

    #[inline(always)]
    pub fn set_bits(&self, position: usize, bits: u64) -> bool {
        match self.scalar.size() {
            1 => self.bytes.get().unwrap().set(position, bits as u8),
            2 => self.halves.get().unwrap().set(position, bits as u16),
            4 => self.quads.get().unwrap().set(position, bits as u32),
            _ => self.words.get().unwrap().set(position, bits),
        }
    }

    /// Call it before a change of length. It may run finalisers, so read the length only afterwards.
    #[inline(always)]
    pub fn check_resizable(&self) -> PyResult<()> {
        if self.export.get().is_none() { Ok(()) } else { self.check_views() }
    }

    #[opaque]
    fn check_views(&self) -> PyResult<()> {
        check_unviewed(&self.export, "cannot resize an array that is exporting buffers")
    }

    /// Fails if there is no room.
    #[inline(always)]
    pub fn push_bits(&self, bits: u64) -> bool {
        match self.scalar.size() {
            1 => self.bytes.get().unwrap().push(bits as u8),
            2 => self.halves.get().unwrap().push(bits as u16),
            4 => self.quads.get().unwrap().push(bits as u32),
            _ => self.words.get().unwrap().push(bits),
        }
    }

    #[inline(always)]
    pub fn encode(&self, value: Value) -> PyResult<u64> {
        match self.scalar.encode_quickly(value) {
            Some(bits) => Ok(bits),
            None if self.scalar == Scalar::F64 => Ok(to_float(value)?.to_bits()),
            None => self.encode_in_general(value),
        }
    }

    #[opaque]
    fn encode_in_general(&self, value: Value) -> PyResult<u64> {
        if let Some(bits) = self.scalar.encode(value)? {
            return Ok(bits);
        }
        let is_low = less(index_value(value)?, Value::int(0))?;
        let kind = match self.code.to_ascii_lowercase() {
            b'b' if self.code == b'b' => "char",
            b'b' => "byte integer",
            b'h' => "short integer",
            _ => "integer",
        };
        Err(error!(
            OverflowError,
            "{}signed {kind} is {}",
            if self.code.is_ascii_uppercase() { "un" } else { "" },
            if is_low { "less than minimum" } else { "greater than maximum" }
        ))
    }

    #[opaque(writes(PackedArray, Buffer<u8>, Buffer<u16>, Buffer<u32>, Buffer<u64>))]
    pub fn insert_bits(&self, position: i64, bits: u64) -> PyResult<()> {
        self.cells().insert(position, bits).map(|cells| self.replace(cells))
    }
}

impl PackedArray {
    pub fn new(code: u8, scalar: Scalar, cells: Cells) -> A {
        let array = new!(PackedArray {
            code: code,
            scalar: scalar,
            bytes: None,
            halves: None,
            quads: None,
            words: None,
            export: None
        });
        array.replace(cells);
        array
    }

    #[inline]
    pub fn holding(&self, cells: Cells) -> A {
        PackedArray::new(self.code, self.scalar, cells)
    }

    #[inline]
    pub fn cells(&self) -> Cells {
        let cells = self.bytes.get().map(Cells::U8).or(self.halves.get().map(Cells::U16));
        cells.or(self.quads.get().map(Cells::U32)).or(self.words.get().map(Cells::U64)).expect("one exists")
    }

    pub fn replace(&self, cells: Cells) {
        match cells {
            Cells::U8(buffer) => self.bytes.set(Some(buffer)),
            Cells::U16(buffer) => self.halves.set(Some(buffer)),
            Cells::U32(buffer) => self.quads.set(Some(buffer)),
            Cells::U64(buffer) => self.words.set(Some(buffer)),
            Cells::Tail(..) => unreachable!("only a bytearray has a tail"),
        }
    }

    /// Appends the items of an array of the same type, which may be this one.
    pub fn append_array(&self, source: A) -> PyResult<()> {
        if source.len() > 0 {
            self.check_resizable()?;
        }
        self.cells().extend(source.cells()).map(|cells| self.replace(cells))
    }

    /// The items, each read when it is reached.
    pub fn items(&self) -> impl Iterator<Item = PyResult> + use<> {
        let array = Gc::of(self);
        (0..).map_while(move |position| Some(array.scalar.decode(array.bits_at(position)?)))
    }

    /// `other` as an array of the same type. `complaint` is for what is no array at all.
    pub fn alike(&self, other: Value, complaint: &'static str) -> PyResult<A> {
        let array =
            plain(other).downcast::<PackedArray>().ok_or_else(|| type_error_about(complaint, other))?;
        if array.code == self.code {
            Ok(array)
        } else {
            Err(type_error("bad argument type for built-in operation"))
        }
    }

    pub fn require_characters(&self, method: &str) -> PyResult<()> {
        if self.scalar == Scalar::Character {
            return Ok(());
        }
        Err(error!(ValueError, "{method}() may only be called on unicode type arrays ('u' or 'w')"))
    }
}
