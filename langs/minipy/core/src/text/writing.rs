//! Building a text from many short pieces.

use tracewright::{Gc, Str};

use crate::runtime::errors::{PyResult, memory_error};
use crate::runtime::state::vm;

/// Up to 16 bytes, padded with zeros. Two loads that may overlap fetch them, with no loop and no call.
#[inline(always)]
pub fn padded(bytes: &[u8]) -> Option<u128> {
    let length = bytes.len();
    if length > 16 {
        None
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let high = u64::from_le_bytes(last).unbounded_shr(8 * (16 - length as u32));
        Some(u128::from(high) << 64 | u128::from(u64::from_le_bytes(first)))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(half)));
        Some((first | last << (8 * (length - 4))).into())
    } else {
        let placed = |at: usize| bytes.get(at).map_or(0, |&byte| u32::from(byte) << (8 * at));
        Some((placed(0) | placed(1) | placed(2)).into())
    }
}

/// Appends the first `length` bytes of what [`padded`] gave.
#[inline(always)]
pub fn push_padded(out: &mut Vec<u8>, bytes: u128, length: usize) -> PyResult<()> {
    let end = out.len() + length;
    make_room(out, size_of::<u128>())?;
    out.extend_from_slice(&bytes.to_le_bytes());
    out.truncate(end);
    Ok(())
}

/// Appends to a text whose length the guest chose.
#[inline(always)]
pub fn push(out: &mut Vec<u8>, bytes: &[u8]) -> PyResult<()> {
    if let [byte] = *bytes {
        return make_room(out, 1).map(|()| out.push(byte));
    }
    match padded(bytes) {
        Some(short) => push_padded(out, short, bytes.len()),
        None => make_room(out, bytes.len()).map(|()| out.extend_from_slice(bytes)),
    }
}

#[inline(always)]
fn make_room(out: &mut Vec<u8>, more: usize) -> PyResult<()> {
    #[cold]
    fn grow(out: &mut Vec<u8>, more: usize) -> PyResult<()> {
        let fits = more.saturating_add(out.len()) <= u32::MAX as usize && out.try_reserve(more).is_ok();
        if fits { Ok(()) } else { Err(memory_error()) }
    }
    if out.capacity() - out.len() < more { grow(out, more) } else { Ok(()) }
}

/// Lends `write` an empty buffer, and makes a string of what it leaves there. The VM keeps the buffer for the next.
#[inline(always)]
pub fn written(write: impl FnOnce(&mut Vec<u8>) -> PyResult<()>) -> PyResult<Gc<Str>> {
    const MOST_KEPT: usize = 1 << 16;
    let mut out = vm().spare_text.take();
    let text = write(&mut out).and_then(|()| Ok(Str::try_new(&out)?));
    if out.capacity() <= MOST_KEPT {
        out.clear();
        vm().spare_text.set(out);
    }
    text
}

/// Appends `count` copies of `unit`, where the guest chose the count.
#[inline]
pub fn push_repeated(out: &mut Vec<u8>, unit: &[u8], count: usize) -> PyResult<()> {
    match *unit {
        _ if count == 0 => {}
        [byte] if count <= 16 => push_padded(out, u128::from_le_bytes([byte; 16]), count)?,
        [byte] => make_room(out, count).map(|()| out.resize(out.len() + count, byte))?,
        _ => {
            make_room(out, unit.len().saturating_mul(count))?;
            (0..count).for_each(|_| out.extend_from_slice(unit));
        }
    }
    Ok(())
}
