//! `sendmsg` and `recvmsg`, and their control messages.
//!
//! A control message is its length as a `size_t`, its level and its type as `int`s, and its data. The next starts at a
//! multiple of the size of a `size_t`.

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::runtime::values::{new_tuple, present};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{error, method};
use minipy_sys::socket::Received;
use tracewright::Value;

use crate::arguments::{Int, c_int, given};
use crate::payload::{gathered, room_for, scatter, to_bytes};
use crate::socket::address::{from_address, to_address};
use crate::socket::object::Socket;
use crate::socket::transfer::size_in;
use crate::tables::{int, list_of};

const WORD: usize = size_of::<usize>();
const HEADER: usize = size_of::<libc::cmsghdr>();
const MOST_CONTROL: usize = i32::MAX as usize;

pub(super) const MEMBERS: &[Member] = &[
    method!("sendmsg(buffers, ancdata=, flags=, address=, /)", send).role(Role::Collects),
    method!("recvmsg(bufsize, ancbufsize=, flags=, /)", receive).role(Role::Collects),
    method!("recvmsg_into(buffers, ancbufsize=, flags=, /)", receive_into).role(Role::Collects),
];

/// The size of a control message with this much data.
pub(super) fn control_size(length: i64, is_padded: bool) -> PyResult<usize> {
    let size = usize::try_from(length)
        .map(|length| (HEADER + length).next_multiple_of(if is_padded { WORD } else { 1 }));
    size.ok().filter(|&size| size <= MOST_CONTROL).ok_or_else(|| {
        error!(OverflowError, "CMSG_{}() argument out of range", if is_padded { "SPACE" } else { "LEN" })
    })
}

fn encode(messages: Value) -> PyResult<Vec<u8>> {
    let mut control = Vec::new();
    for_each(Value::object(to_tuple(messages)?), |message| {
        let message = to_tuple(message)?;
        let &[level, kind, data] = message.as_slice() else {
            return Err(type_error("an item of ancillary data must be a sequence of length 3"));
        };
        let (level, kind, data) = (c_int(level)?, c_int(kind)?, BytesLike::of(data)?);
        control.try_reserve(HEADER + data.len() + WORD).map_err(|_| memory_error())?;
        control.extend((HEADER + data.len()).to_ne_bytes());
        control.extend([level, kind].into_iter().flat_map(i32::to_ne_bytes));
        control.extend_from_slice(&data);
        control.resize(control.len().next_multiple_of(WORD), 0);
        Ok(())
    })?;
    Ok(control)
}

fn decode(mut control: &[u8]) -> Value {
    list_of(std::iter::from_fn(|| {
        let (length, rest) = control.split_first_chunk()?;
        let (level, rest) = rest.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let length = usize::from_ne_bytes(*length).checked_sub(HEADER)?.min(rest.len());
        control = rest.get(length.next_multiple_of(WORD)..).unwrap_or_default();
        Some(new_tuple(&[
            int(i32::from_ne_bytes(*level)),
            int(i32::from_ne_bytes(*kind)),
            new_bytes(&rest[..length]),
        ]))
    }))
}

fn send(this: Socket, buffers: Value, messages: Value, Int(flags): Int, address: Value) -> PyResult<usize> {
    let address =
        given(address).map(|address| to_address(this.family.get(), address, "sendmsg")).transpose()?;
    let data = gathered(buffers, this.appetite(flags))?;
    let control = present(messages).map(encode).transpose()?.unwrap_or_default();
    this.send(&data, &control, flags, address.as_ref(), this.patience())
}

fn control_room(length: Option<i64>) -> PyResult<Vec<u8>> {
    let length = usize::try_from(length.unwrap_or(0)).ok().filter(|&length| length <= MOST_CONTROL);
    room_for(length.ok_or_else(|| value_error("invalid ancillary data buffer length"))?)
}

fn answer(data: Value, control: &[u8], received: &Received) -> Value {
    new_tuple(&[data, decode(control), int(received.flags), from_address(&received.sender)])
}

fn receive(this: Socket, length: i64, control_length: Option<i64>, Int(flags): Int) -> PyResult {
    let mut control = control_room(control_length)?;
    let (data, received) = this.receive(size_in(length, "recvmsg")?, &mut control, flags)?;
    Ok(answer(to_bytes(&data)?, &control, &received))
}

fn receive_into(this: Socket, buffers: Value, control_length: Option<i64>, Int(flags): Int) -> PyResult {
    let mut control = control_room(control_length)?;
    let received = scatter(buffers, |room| this.receive(room, &mut control, flags))?;
    Ok(answer(int(received.length as i64), &control, &received))
}
