//! `tell` and `seek` on a `TextIOWrapper`.
//!
//! The buffer is a chunk ahead of the program, and a decoder has state. So a position is a *cookie*: an offset at
//! which the decoder holds no bytes, the decoder's flags there, and how many characters to skip from there. They are
//! packed into one integer, lowest first. The last two are mostly zero, and the cookie is then the plain offset.

use minipy_compiler::CompareOp;
use minipy_core::error;
use minipy_core::numbers::big::{from_limbs, integer};
use minipy_core::numbers::convert::index_value;
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::{test, truth};
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::repr_text;
use minipy_core::text::bytes::new_bytes;
use minipy_core::text::string::empty_str;
use minipy_core::text::utf8;
use tracewright::{Gc, Mut, Object, Str, Value, new};

use crate::base::unsupported;
use crate::decoder::Decoder;
use crate::stream::{both, given};
use crate::text::TextStream;

/// What `tell` needs in order to decode the last chunk again.
#[derive(Object)]
pub(crate) struct Snapshot {
    /// The bytes that the decoder held before the chunk, and then the chunk.
    input: Gc<Str>,
    /// The furthest place found so far, not past the program, at which the decoder holds no bytes: its offsets in
    /// the input and in the decoded text, and the flags. Each `tell` goes on from there, so all take linear time.
    fed: Mut<usize>,
    produced: Mut<usize>,
    flags: Mut<u64>,
}

impl Snapshot {
    pub fn new((held, flags): (Gc<Str>, u64), chunk: Gc<Str>) -> PyResult<Gc<Snapshot>> {
        let input = if held.is_empty() { chunk } else { held.try_concat(chunk)? };
        Ok(new!(Snapshot { input: input, fed: 0, produced: 0, flags: flags }))
    }

    /// Moves the place as near as it can to the end of `read`, the text that the program has had. It feeds a byte
    /// for each character that is missing, and gives `false` if that gave too many. One byte at a time cannot.
    fn advance(&self, decoder: Gc<Decoder>, read: &[u8], is_by_byte: bool) -> PyResult<bool> {
        let (input, mut fed, mut produced) = (self.input.as_bytes(), self.fed.get(), self.produced.get());
        let mut missing = utf8::count(read.get(produced..).unwrap_or_default());
        decoder.set_state((empty_str(), self.flags.get()))?;
        while missing > 0 && fed < input.len() {
            let step = if is_by_byte { 1 } else { missing.min(input.len() - fed) };
            let text = decoder.decode(new_bytes(&input[fed..fed + step]), false)?;
            (fed, produced) = (fed + step, produced + text.len());
            if text.char_count() > missing || produced > read.len() {
                return Ok(step == 1);
            }
            missing -= text.char_count();
            let (held, flags) = decoder.state()?;
            if held.is_empty() {
                self.fed.set(fed);
                self.produced.set(produced);
                self.flags.set(flags);
            }
        }
        Ok(true)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Cookie {
    offset: u64,
    flags: u64,
    skip: u64,
}

impl Cookie {
    fn pack(self) -> Value {
        if (self.flags, self.skip) == (0, 0) {
            return Value::int(self.offset as i64);
        }
        from_limbs(false, &[self.offset, self.flags, self.skip])
    }

    fn unpack(number: &[u64]) -> PyResult<Cookie> {
        let mut words = number.iter().copied();
        let [offset, flags, skip] = std::array::from_fn(|_| words.next().unwrap_or(0));
        if words.next().is_some() || offset > i64::MAX as u64 {
            return Err(error!(OverflowError, "int too big to convert"));
        }
        Ok(Cookie { offset, flags, skip })
    }
}

fn check_seekable(this: TextStream) -> PyResult<()> {
    this.check_open()?;
    if this.is_seekable.get() { Ok(()) } else { unsupported("underlying stream is not seekable") }
}

pub(crate) fn tell(this: TextStream) -> PyResult {
    check_seekable(this)?;
    if this.is_iterating.get() {
        return Err(error!(OSError, "telling position disabled by 'next()' call"));
    }
    this.hand_over()?;
    this.call_flush()?;
    let end = call_method(this.buffer()?, "tell", &[])?;
    let (Some(decoder), Some(snapshot)) = (this.decoder.get(), this.snapshot.get()) else { return Ok(end) };
    let (decoded, taken) = (this.decoded.get().unwrap_or_else(empty_str), this.taken.get());
    let read = &decoded.as_bytes()[..taken];
    let now = decoder.state()?;
    let advanced = snapshot.advance(decoder, read, false).and_then(|is_done| match is_done {
        true => Ok(true),
        false => snapshot.advance(decoder, read, true),
    });
    both(advanced, decoder.set_state(now))?;
    let unfed = snapshot.input.len() - snapshot.fed.get();
    let offset = index(end)?.saturating_sub(unfed as i64).max(0) as u64;
    let skip = utf8::count(read.get(snapshot.produced.get()..).unwrap_or_default()) as u64;
    Ok(Cookie { offset, flags: snapshot.flags.get(), skip }.pack())
}

/// Has the encoder write a byte order mark next only if that is at the start.
fn reset_encoder(this: TextStream, is_at_start: bool) -> PyResult<()> {
    match given(this.encoder.get()) {
        Some(encoder) if is_at_start => call_method(encoder, "reset", &[]).map(drop),
        Some(encoder) => call_method(encoder, "setstate", &[Value::int(0)]).map(drop),
        None => Ok(()),
    }
}

fn seek_to_end(this: TextStream) -> PyResult {
    this.call_flush()?;
    this.forget_input();
    this.decoder.get().map_or(Ok(()), |decoder| decoder.reset())?;
    let end = call_method(this.buffer()?, "seek", &[Value::int(0), Value::int(2)])?;
    reset_encoder(this, !truth(end)?).and(Ok(end))
}

pub(crate) fn seek(this: TextStream, target: Value, whence: Option<i64>) -> PyResult {
    check_seekable(this)?;
    let is_zero = || test(CompareOp::Eq, target, Value::int(0));
    let target = match whence.unwrap_or(0) {
        0 => target,
        1 if is_zero()? => call_method(this.object, "tell", &[])?,
        2 if is_zero()? => return seek_to_end(this),
        1 => return unsupported("can't do nonzero cur-relative seeks"),
        2 => return unsupported("can't do nonzero end-relative seeks"),
        whence => return Err(error!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)")),
    };
    let number = integer(index_value(target)?).limbs();
    if number.is_negative {
        return Err(error!(ValueError, "negative seek position {}", repr_text(target)?));
    }
    let cookie = Cookie::unpack(&number)?;
    this.call_flush()?;
    call_method(this.buffer()?, "seek", &[Value::int(cookie.offset as i64)])?;
    this.forget_input();
    let is_at_start = (cookie.offset, cookie.flags) == (0, 0);
    if let Some(decoder) = this.decoder.get() {
        let state = (empty_str(), cookie.flags);
        if is_at_start { decoder.reset() } else { decoder.set_state(state) }?;
        this.snapshot.set(Some(Snapshot::new(state, state.0)?));
    }
    if cookie.skip > 0 && this.read_characters(cookie.skip as usize)?.char_count() < cookie.skip as usize {
        return Err(error!(OSError, "can't restore logical file position"));
    }
    reset_encoder(this, is_at_start).and(Ok(target))
}
