//! The storage of `bytearray`.

use std::ops::Range;

use tracewright::{Buffer, Gc, Mut, Object, new};

use crate::buffers::cells::Cells;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::text::shared::find_bytes;

/// A search copies this much at first, and twice as much each time after.
const FIRST_WINDOW: usize = 256;

#[derive(Object)]
#[object(family = family::BYTE_ARRAY)]
pub struct ByteArray {
    pub items: Mut<Gc<Buffer<u8>>>,
}

type B = Gc<ByteArray>;

impl ByteArray {
    pub fn new(bytes: &[u8]) -> PyResult<B> {
        Ok(new!(ByteArray { items: Buffer::try_copy_of(bytes, 0..bytes.len())? }))
    }

    #[inline]
    pub fn holding(cells: Cells) -> B {
        new!(ByteArray { items: buffer_of(cells) })
    }

    pub fn cells(&self) -> Cells {
        Cells::U8(self.items.get())
    }

    pub fn replace(&self, cells: Cells) {
        self.items.set(buffer_of(cells));
    }

    pub fn len(&self) -> usize {
        self.items.get().len()
    }

    pub fn copy_of(&self, range: Range<usize>) -> Vec<u8> {
        let mut bytes = vec![0; range.len()];
        self.cells().read(range.start, &mut bytes);
        bytes
    }

    pub fn append_bytes(&self, bytes: &[u8]) -> PyResult<()> {
        let items = self.items.get().try_reserve(bytes.len())?;
        items.extend_from_slice(bytes);
        self.items.set(items);
        Ok(())
    }

    /// It takes time in proportion to how far it has to look.
    pub fn find(&self, part: &[u8], mut range: Range<usize>, backwards: bool) -> Option<usize> {
        let mut size = FIRST_WINDOW.max(2 * part.len());
        loop {
            let length = size.min(range.len());
            let start = if backwards { range.end - length } else { range.start };
            let window = self.copy_of(start..start + length);
            let found =
                if backwards { memchr::memmem::rfind(&window, part) } else { find_bytes(&window, part) };
            if found.is_some() || length == range.len() {
                return found.map(|offset| start + offset);
            }
            let passed = length - part.len() + 1;
            range = if backwards { range.start..range.end - passed } else { range.start + passed..range.end };
            size = (2 * size).min(size.max(1 << 16));
        }
    }
}

fn buffer_of(cells: Cells) -> Gc<Buffer<u8>> {
    let Cells::U8(buffer) = cells else { unreachable!("the items are bytes") };
    buffer
}
