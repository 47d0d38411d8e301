//! Sockets. An address is a path in bytes, or a pair of a host's number as text and a port.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use minipy_builtins::text::bytes::bytes_like;
use minipy_core::buffers::access::BytesLike;
use minipy_core::error;
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources::{self, Subject};
use minipy_core::runtime::values::{NONE, new_str, pair, text_of};
use minipy_core::text::bytes::new_bytes;
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvFlags, SendFlags, Shutdown, SocketAddrAny, SocketAddrUnix, SocketFlags,
    SocketType, sockopt,
};
use tracewright::{Gc, Str, Value};

use crate::system::descriptors::{MAX_READ, adopt, file};
use crate::system::{checked, list_of, persisting, retrying};

fn parse(text: Gc<Str>) -> Option<IpAddr> {
    text_of(text).parse().ok()
}

fn to_address(address: Value) -> PyResult<SocketAddrAny> {
    if let Some(path) = bytes_like(address) {
        let address = match path.data.as_bytes() {
            [0, name @ ..] => SocketAddrUnix::new_abstract_name(name),
            path => SocketAddrUnix::new(path),
        };
        return checked(address).map(Into::into);
    }
    let [host, port] = [0, 1].map(|at| get_item(address, Value::int(at)));
    let host = checked(parse(from_argument(host?)?).ok_or(Errno::INVAL))?;
    Ok(SocketAddr::new(host, index(port?)? as u16).into())
}

fn from_address(address: Option<SocketAddrAny>) -> Value {
    let Some(address) = address else { return NONE };
    if let Ok(address) = SocketAddr::try_from(address.clone()) {
        return pair(new_str(&address.ip().to_string()), Value::int(address.port().into()));
    }
    SocketAddrUnix::try_from(address).map_or(NONE, |address| match address.abstract_name() {
        Some(name) => new_bytes(&[&[0], name].concat()),
        None => new_bytes(address.path_bytes().unwrap_or_default()),
    })
}

fn kinds(family: i64, kind: i64) -> PyResult<(AddressFamily, SocketType)> {
    let family = AddressFamily::from_raw(family.try_into().unwrap_or_default());
    if ![AddressFamily::UNIX, AddressFamily::INET, AddressFamily::INET6].contains(&family) {
        return checked(Err(Errno::AFNOSUPPORT));
    }
    Ok((family, SocketType::from_raw(kind as u32)))
}

pub(super) fn open(family: i64, kind: i64) -> PyResult<i64> {
    let (family, kind) = kinds(family, kind)?;
    resources::before_naming();
    persisting(|| net::socket_with(family, kind, SocketFlags::CLOEXEC, None)).map(adopt)
}

pub(super) fn open_pair(family: i64, kind: i64) -> PyResult {
    let (family, kind) = kinds(family, kind)?;
    let (first, second) = persisting(|| net::socketpair(family, kind, SocketFlags::CLOEXEC, None))?;
    Ok(pair(Value::int(adopt(first)), Value::int(adopt(second))))
}

pub(super) fn bind(number: i64, address: Value) -> PyResult<()> {
    let (socket, address) = (file(number)?, to_address(address)?);
    persisting(|| net::bind(socket, &address))
}

/// Makes a socket a resource, until it is closed or detached.
pub(super) fn hold(owner: Value, number: i64) -> PyResult<()> {
    Subject { owner, ..Subject::socket(number) }.hold(resources::kind::CHANNEL, true)
}

pub(super) fn connect(number: i64, address: Value) -> PyResult<()> {
    let (socket, address) = (file(number)?, to_address(address)?);
    resources::before_naming();
    retrying(|| net::connect(socket, &address))
}

pub(super) fn listen(number: i64, backlog: i64) -> PyResult<()> {
    checked(net::listen(file(number)?, backlog.try_into().unwrap_or(i32::MAX)))
}

pub(super) fn accept(number: i64) -> PyResult {
    let socket = file(number)?;
    Subject::socket(number).before_reading()?;
    let (accepted, address) = retrying(|| net::acceptfrom_with(socket, SocketFlags::CLOEXEC))?;
    Ok(pair(Value::int(adopt(accepted)), from_address(address)))
}

pub(super) fn shut_down(number: i64, how: i64) -> PyResult<()> {
    let how = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(how as usize).copied();
    checked(net::shutdown(file(number)?, checked(how.ok_or(Errno::INVAL))?))
}

pub(super) fn name(number: i64, is_peer: bool) -> PyResult {
    let socket = file(number)?;
    checked(if is_peer { net::getpeername(socket) } else { net::getsockname(socket).map(Some) })
        .map(from_address)
}

/// Gives an option's value, after setting it if a value is given.
pub(super) fn option(number: i64, level: i64, option: i64, value: Option<i64>) -> PyResult<i64> {
    let socket = file(number)?;
    macro_rules! access {
        ($get:ident, $set:ident, $convert:expr) => {
            value
                .map($convert)
                .map_or(Ok(()), |value| sockopt::$set(socket, value))
                .and(sockopt::$get(socket))
                .map(|it| it as i64)
        };
    }
    let (flag, size) = (|value: i64| value != 0, |value: i64| value.clamp(0, i32::MAX.into()) as usize);
    checked(match (level, option) {
        (1, 2) => access!(socket_reuseaddr, set_socket_reuseaddr, flag),
        (1, 3) => sockopt::socket_type(socket).map(|kind| kind.as_raw().into()),
        (1, 4) => sockopt::socket_error(socket)
            .map(|state| state.err().map_or(0, |code| code.raw_os_error().into())),
        (1, 6) => access!(socket_broadcast, set_socket_broadcast, flag),
        (1, 7) => access!(socket_send_buffer_size, set_socket_send_buffer_size, size),
        (1, 8) => access!(socket_recv_buffer_size, set_socket_recv_buffer_size, size),
        (1, 9) => access!(socket_keepalive, set_socket_keepalive, flag),
        (1, 15) => access!(socket_reuseport, set_socket_reuseport, flag),
        (6, 1) => access!(tcp_nodelay, set_tcp_nodelay, flag),
        (41, 26) => access!(ipv6_v6only, set_ipv6_v6only, flag),
        _ => return Err(error!(OSError, "minipy does not support socket option {option} at level {level}")),
    })
}

pub(super) fn send(number: i64, data: BytesLike, flags: i64, address: Value) -> PyResult<usize> {
    let (socket, flags) = (file(number)?, SendFlags::from_bits_retain(flags as u32));
    let address = (address != NONE).then(|| to_address(address)).transpose()?;
    if !flags.contains(SendFlags::DONTWAIT) {
        Subject::socket(number).before_writing()?;
    }
    retrying(|| match &address {
        Some(address) => net::sendto(socket, &data, flags, address),
        None => net::send(socket, &data, flags),
    })
}

pub(super) fn receive(number: i64, length: i64, flags: i64) -> PyResult {
    let (socket, flags) = (file(number)?, RecvFlags::from_bits_retain(flags as u32));
    let length = length.clamp(0, MAX_READ) as usize;
    let mut data = Vec::<u8>::with_capacity(length);
    if !flags.intersects(RecvFlags::DONTWAIT | RecvFlags::OOB | RecvFlags::ERRQUEUE) {
        Subject::socket(number).before_reading()?;
    }
    retrying(|| {
        let ((data, _), _, sender) = net::recvfrom(socket, &mut data.spare_capacity_mut()[..length], flags)?;
        Ok::<_, Errno>(pair(new_bytes(data), from_address(sender)))
    })
}

/// The numbers of a host, of which there are none if it is unknown.
pub(super) fn resolve(host: Gc<Str>, is_numeric: bool) -> Value {
    let found = match parse(host) {
        None if !is_numeric => {
            (text_of(host), 0).to_socket_addrs().into_iter().flatten().map(|it| it.ip()).collect()
        }
        number => Vec::from_iter(number),
    };
    list_of(found, |number| new_str(&number.to_string()))
}

pub(super) fn pack(text: Gc<Str>) -> Value {
    match parse(text) {
        Some(IpAddr::V4(number)) => new_bytes(&number.octets()),
        Some(IpAddr::V6(number)) => new_bytes(&number.octets()),
        None => NONE,
    }
}

pub(super) fn unpack(packed: BytesLike) -> PyResult<String> {
    let number =
        <[u8; 4]>::try_from(&*packed).map(IpAddr::from).or(<[u8; 16]>::try_from(&*packed).map(IpAddr::from));
    Ok(checked(number.or(Err(Errno::INVAL)))?.to_string())
}
