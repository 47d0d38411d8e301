//! Sockets of any family, with their addresses, options and control messages as bytes.

use std::ffi::c_int;
use std::io::{self, IoSlice};
use std::mem;

use libc::{sockaddr, socklen_t};

use crate::status::{checked, done};

const ADDRESS_BYTES: usize = size_of::<libc::sockaddr_storage>();

/// A `sockaddr`.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Address {
    bytes: [u8; ADDRESS_BYTES],
    length: socklen_t,
}

impl Address {
    /// Joins the fields, which must fit.
    pub fn of(fields: &[&[u8]]) -> Address {
        let mut address = Address { bytes: [0; ADDRESS_BYTES], length: 0 };
        for field in fields {
            address.bytes[address.length as usize..][..field.len()].copy_from_slice(field);
            address.length += field.len() as socklen_t;
        }
        address
    }

    fn room() -> Address {
        Address { bytes: [0; ADDRESS_BYTES], length: ADDRESS_BYTES as socklen_t }
    }

    /// It is empty if the system gave no address.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..ADDRESS_BYTES.min(self.length as usize)]
    }

    /// The bytes at an offset, which are zeros past the end.
    pub fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|at| self.bytes[offset + at])
    }

    /// One of the `AF_` constants.
    pub fn family(&self) -> c_int {
        u16::from_ne_bytes(self.field(0)).into()
    }

    pub(crate) fn parts(&self) -> (*const sockaddr, socklen_t) {
        (self.bytes.as_ptr().cast(), self.as_bytes().len() as socklen_t)
    }
}

/// Gives a socket its own address.
pub fn bind(socket: c_int, address: &Address) -> io::Result<()> {
    let (address, length) = address.parts();
    // SAFETY: the length is the address's.
    done(unsafe { libc::bind(socket, address, length) })
}

/// Connects a socket, or starts to.
pub fn connect(socket: c_int, address: &Address) -> io::Result<()> {
    let (address, length) = address.parts();
    // SAFETY: the length is the address's.
    done(unsafe { libc::connect(socket, address, length) })
}

/// The descriptor of the next connection, which is closed on `exec`, and its peer.
pub fn accept(socket: c_int) -> io::Result<(c_int, Address)> {
    let mut peer = Address::room();
    // SAFETY: the length is that of the room.
    let accepted = unsafe {
        libc::accept4(socket, peer.bytes.as_mut_ptr().cast(), &mut peer.length, libc::SOCK_CLOEXEC)
    };
    Ok((checked(accepted)?, peer))
}

/// Two sockets that are connected to each other.
pub fn pair(family: c_int, kind: c_int, protocol: c_int) -> io::Result<[c_int; 2]> {
    let mut ends = [0; 2];
    // SAFETY: the call writes two numbers.
    done(unsafe { libc::socketpair(family, kind, protocol, ends.as_mut_ptr()) }).and(Ok(ends))
}

/// A socket's own address, or its peer's.
pub fn address_of(socket: c_int, of_peer: bool) -> io::Result<Address> {
    let (mut address, call) = (Address::room(), if of_peer { libc::getpeername } else { libc::getsockname });
    // SAFETY: the length is that of the room.
    done(unsafe { call(socket, address.bytes.as_mut_ptr().cast(), &mut address.length) }).and(Ok(address))
}

/// Reads an option into `room`, and gives its length.
pub fn option(socket: c_int, level: c_int, name: c_int, room: &mut [u8]) -> io::Result<usize> {
    let mut length = room.len() as socklen_t;
    // SAFETY: the length is that of the room.
    done(unsafe { libc::getsockopt(socket, level, name, room.as_mut_ptr().cast(), &mut length) })?;
    Ok(room.len().min(length as usize))
}

/// Sets an option. A few take only a length, which is then the `Err`.
pub fn set_option(socket: c_int, level: c_int, name: c_int, value: Result<&[u8], u32>) -> io::Result<()> {
    let (value, length) = match value {
        Ok(bytes) => (bytes.as_ptr(), bytes.len() as socklen_t),
        Err(length) => (std::ptr::null(), length),
    };
    // SAFETY: the length is the value's, or the pointer is null and the system refuses to read it.
    done(unsafe { libc::setsockopt(socket, level, name, value.cast(), length) })
}

/// Sends the parts as one message, and counts the bytes that went.
pub fn send(
    socket: c_int,
    parts: &[IoSlice],
    control: &[u8],
    flags: c_int,
    address: Option<&Address>,
) -> io::Result<usize> {
    // SAFETY: zeros are an empty message, and an `IoSlice` is an `iovec`. The call only reads, within each length.
    unsafe {
        let mut message: libc::msghdr = mem::zeroed();
        if let Some((address, length)) = address.map(Address::parts) {
            (message.msg_name, message.msg_namelen) = (address.cast_mut().cast(), length);
        }
        (message.msg_iov, message.msg_iovlen) = (parts.as_ptr().cast_mut().cast(), parts.len() as _);
        (message.msg_control, message.msg_controllen) =
            (control.as_ptr().cast_mut().cast(), control.len() as _);
        checked(libc::sendmsg(socket, &message, flags)).map(|count| count as usize)
    }
}

/// What came with a message.
pub struct Received {
    /// Under `MSG_TRUNC` it may be more than was kept.
    pub length: usize,
    /// Some of the `MSG_` constants.
    pub flags: c_int,
    /// Whom it is from.
    pub sender: Address,
}

/// Receives one message into the spare capacity of `data`, and its control messages into that of `control`.
pub fn receive(
    socket: c_int,
    data: &mut Vec<u8>,
    control: &mut Vec<u8>,
    flags: c_int,
) -> io::Result<Received> {
    let (mut sender, room) = (Address::room(), data.spare_capacity_mut());
    let mut part = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
    let (room, start) = (room.len(), control.len());
    // The system leaves the padding between control messages as it finds it.
    control.resize(control.capacity(), 0);
    // SAFETY: zeros are an empty message. The call writes within each length, and says how much of `data` it has set.
    unsafe {
        let mut message: libc::msghdr = mem::zeroed();
        (message.msg_name, message.msg_namelen) = (sender.bytes.as_mut_ptr().cast(), sender.length);
        (message.msg_iov, message.msg_iovlen) = (&raw mut part, 1);
        message.msg_control = control[start..].as_mut_ptr().cast();
        message.msg_controllen = (control.len() - start) as _;
        // With this flag TCP counts bytes that it has not stored.
        if flags & libc::MSG_TRUNC != 0 {
            part.iov_base.write_bytes(0, room);
        }
        let outcome = checked(libc::recvmsg(socket, &mut message, flags));
        control.truncate(start + if outcome.is_ok() { message.msg_controllen as _ } else { 0 });
        let length = outcome? as usize;
        data.set_len(data.len() + length.min(room));
        sender.length = message.msg_namelen;
        Ok(Received { length, flags: message.msg_flags, sender })
    }
}
