//! The settings of terminals, for `lib/termios.py`.

use minipy_core::buffers::access::BytesLike;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::pair;
use minipy_core::text::bytes::new_bytes;
use nix::sys::termios::{self, ControlFlags, FlushArg, InputFlags, LocalFlags, OutputFlags, SetArg};
use rustix::io::Errno;
use tracewright::Value;

use crate::system::descriptors::{adopt, file};
use crate::system::{checked, numbers, persisting};

fn choose<T>(number: i64, choices: [T; 3]) -> PyResult<T> {
    checked(choices.into_iter().nth(number as usize).ok_or(Errno::INVAL))
}

/// The four words of flags, and the control characters.
pub(super) fn settings(number: i64) -> PyResult {
    let it = checked(termios::tcgetattr(file(number)?))?;
    let flags =
        [it.input_flags.bits(), it.output_flags.bits(), it.control_flags.bits(), it.local_flags.bits()];
    Ok(pair(numbers(flags.map(i64::from)), new_bytes(&it.control_chars)))
}

pub(super) fn configure(number: i64, when: i64, flags: Value, characters: BytesLike) -> PyResult<()> {
    let word = |at| index(get_item(flags, Value::int(at))?).map(|word| word as _);
    let mut it = checked(termios::tcgetattr(file(number)?))?;
    it.input_flags = InputFlags::from_bits_retain(word(0)?);
    it.output_flags = OutputFlags::from_bits_retain(word(1)?);
    it.control_flags = ControlFlags::from_bits_retain(word(2)?);
    it.local_flags = LocalFlags::from_bits_retain(word(3)?);
    it.control_chars.iter_mut().zip(characters.iter()).for_each(|(place, &given)| *place = given);
    checked(termios::tcsetattr(
        file(number)?,
        choose(when, [SetArg::TCSANOW, SetArg::TCSADRAIN, SetArg::TCSAFLUSH])?,
        &it,
    ))
}

pub(super) fn discard(number: i64, queue: i64) -> PyResult<()> {
    checked(termios::tcflush(
        file(number)?,
        choose(queue, [FlushArg::TCIFLUSH, FlushArg::TCOFLUSH, FlushArg::TCIOFLUSH])?,
    ))
}

pub(super) fn drain(number: i64) -> PyResult<()> {
    checked(termios::tcdrain(file(number)?))
}

/// A pseudo-terminal's two ends.
pub(super) fn open_pair() -> PyResult {
    let ends = persisting(|| nix::pty::openpty(None, None))?;
    Ok(numbers([adopt(ends.master), adopt(ends.slave)]))
}
