//! The addresses of sockets, between Python's tuples and the system's `sockaddr`.

use std::ffi::CString;

use minipy_core::buffers::access::{BytesLike, native_bytes};
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::values::{NONE, Tuple, new_str, new_tuple, pair, type_name};
use minipy_core::text::bytes::new_bytes;
use minipy_sys::lookup;
use minipy_sys::socket::Address;
use tracewright::{Gc, Str, Value};

use crate::arguments::{tuple_in, unsigned, wide};
use crate::path::{Name, decoded, encoded};
use crate::socket::lookup::{interface_index, interface_name, resolved};
use crate::tables::int;

/// The room for a path in a `sockaddr_un`.
const PATH_BYTES: usize = 108;
const MOST_FLOW: i128 = 0xF_FFFF;
const LONGEST_LABEL: usize = 63;

fn tag(family: i32) -> [u8; 2] {
    (family as u16).to_ne_bytes()
}

/// A host's name as the resolver takes it.
pub(super) fn host_name(host: Value) -> PyResult<CString> {
    let is_plain = |text: &Gc<Str>| {
        let labels = text.as_bytes().strip_suffix(b".").unwrap_or(text.as_bytes());
        let fits = |label: &[u8]| (1..=LONGEST_LABEL).contains(&label.len());
        text.is_empty() || labels.is_ascii() && labels.split(|&byte| byte == b'.').all(fits)
    };
    let name = match plain(host).downcast::<Str>() {
        Some(text) if is_plain(&text) => text,
        Some(text) => encoded(call_method(Value::object(text), "encode", &[new_str("idna")])?)?,
        None => native_bytes(host)?
            .ok_or_else(|| type_error_about("str, bytes or bytearray expected, not {}", host))?,
    };
    CString::new(name.as_bytes()).map_err(|_| type_error("host name must not contain null character"))
}

/// The bytes of a host's number: 4 for IPv4, and 16 for IPv6. `family` may be `AF_UNSPEC`.
pub(super) fn host_number(host: Value, family: i32) -> PyResult<Vec<u8>> {
    let name = host_name(host)?;
    match (name.as_bytes(), family) {
        (b"", libc::AF_INET6) => return Ok(vec![0; 16]),
        (b"", _) => return Ok(vec![0; 4]),
        (b"<broadcast>", libc::AF_INET6) => return Err(error!(OSError, "address family mismatched")),
        (b"<broadcast>", _) => return Ok(vec![0xFF; 4]),
        _ => {}
    }
    if let Ok(Some(number)) = lookup::pack(family, &name) {
        return Ok(number);
    }
    let found = resolved(|| lookup::endpoints(Some(&name), None, [family, 0, 0], 0))?;
    let address = found.first().ok_or_else(|| error!(OSError, "unknown address family"))?.address;
    Ok(if address.family() == libc::AF_INET6 {
        address.field::<16>(8).into()
    } else {
        address.field::<4>(4).into()
    })
}

/// The items of an address that is a tuple of two items or more.
fn parts(address: Value, function: &str, family: &str, most: usize, form: &str) -> PyResult<Tuple> {
    let Some(parts) = tuple_in(address) else {
        return Err(error!(
            TypeError,
            "{function}(): {family} address must be tuple, not {}",
            type_name(address)
        ));
    };
    if (2..=most).contains(&parts.len()) {
        Ok(parts)
    } else {
        Err(error!(TypeError, "{family} address must be {form}"))
    }
}

/// One of those items, which is zero if it is left out.
pub(super) fn bounded(
    parts: Tuple,
    position: usize,
    most: i128,
    function: &str,
    name: &str,
) -> PyResult<u32> {
    match parts.as_slice().get(position).map_or(Ok(0), |&part| wide(part))? {
        number if (0..=most).contains(&number) => Ok(number as u32),
        _ => Err(error!(OverflowError, "{function}(): {name} must be 0-{most}.")),
    }
}

fn port_in(parts: Tuple, function: &str, name: &str) -> PyResult<[u8; 2]> {
    bounded(parts, 1, u16::MAX.into(), function, name).map(|port| (port as u16).to_be_bytes())
}

/// The address of a port of the host with this number. `parts` is `(host, port[, flowinfo[, scope_id]])`.
pub(super) fn internet_address(
    parts: Tuple,
    function: &str,
    number: impl FnOnce() -> PyResult<Vec<u8>>,
) -> PyResult<Address> {
    let port = port_in(parts, function, "port")?;
    let flow = bounded(parts, 2, MOST_FLOW, function, "flowinfo")?.to_be_bytes();
    let scope = bounded(parts, 3, u32::MAX.into(), function, "scope_id")?.to_ne_bytes();
    let number = number()?;
    Ok(match number.len() {
        4 => Address::of(&[&tag(libc::AF_INET), &port, &number, &[0; 8]]),
        _ => Address::of(&[&tag(libc::AF_INET6), &port, &flow, &number, &scope]),
    })
}

fn path_address(path: Value) -> PyResult<Address> {
    let path = if plain(path).is::<Str>() { encoded(path)? } else { BytesLike::of(path)?.0 };
    // A name that starts with a zero is in no folder, and needs no zero at its end.
    let end: &[u8] = if path.as_bytes().first().is_none_or(|&byte| byte == 0) { b"" } else { b"\0" };
    if path.len() + end.len() > PATH_BYTES {
        return Err(error!(OSError, "AF_UNIX path too long"));
    }
    Ok(Address::of(&[&tag(libc::AF_UNIX), path.as_bytes(), end]))
}

fn packet_address(parts: Tuple, function: &str) -> PyResult<Address> {
    let interface = Name::of(Value::object(from_argument::<Gc<Str>>(parts.get(0))?))?;
    let (interface, protocol) =
        (interface_index(&interface)?.to_ne_bytes(), port_in(parts, function, "proto")?);
    let kind = bounded(parts, 2, u8::MAX.into(), function, "pkttype")? as u8;
    let hardware = (bounded(parts, 3, u16::MAX.into(), function, "hatype")? as u16).to_ne_bytes();
    let station = parts.as_slice().get(4).map(|&station| BytesLike::of(station)).transpose()?;
    let station = station.as_deref().unwrap_or_default();
    let padding = [0; 8]
        .get(station.len()..)
        .ok_or_else(|| error!(ValueError, "Hardware address must be 8 bytes or less"))?;
    let sizes = [kind, station.len() as u8];
    Ok(Address::of(&[&tag(libc::AF_PACKET), &protocol, &interface, &hardware, &sizes, station, padding]))
}

/// `function` is named in errors.
pub(super) fn to_address(family: i32, address: Value, function: &str) -> PyResult<Address> {
    let internet = |parts: Tuple| internet_address(parts, function, || host_number(parts.get(0), family));
    let words = |parts: Tuple| {
        PyResult::Ok([unsigned::<u32>(parts.get(0))?, unsigned(parts.get(1))?].map(u32::to_ne_bytes))
    };
    match family {
        libc::AF_UNIX => path_address(address),
        libc::AF_INET => internet(parts(address, function, "AF_INET", 2, "a pair (host, port)")?),
        libc::AF_INET6 => {
            internet(parts(address, function, "AF_INET6", 4, "a tuple (host, port[, flowinfo[, scopeid]])")?)
        }
        libc::AF_NETLINK => {
            let [process, groups] =
                words(parts(address, function, "AF_NETLINK", 2, "a pair (pid, groups)")?)?;
            Ok(Address::of(&[&tag(family), &[0; 2], &process, &groups]))
        }
        libc::AF_VSOCK => {
            let [machine, port] = words(parts(address, function, "AF_VSOCK", 2, "a pair (cid, port)")?)?;
            Ok(Address::of(&[&tag(family), &[0; 2], &port, &machine, &[0; 4]]))
        }
        libc::AF_PACKET => packet_address(
            parts(address, function, "AF_PACKET", 5, "a tuple of two to five elements")?,
            function,
        ),
        _ => Err(error!(OSError, "{function}(): minipy does not support the addresses of family {family}")),
    }
}

pub(super) fn host_text(number: &[u8]) -> Value {
    decoded(&lookup::unpack(number))
}

pub(super) fn from_address(address: &Address) -> Value {
    let Some(body) = address.as_bytes().get(2..) else { return NONE };
    let word = |offset| int(u32::from_ne_bytes(address.field(offset)));
    let port = int(u16::from_be_bytes(address.field(2)));
    match address.family() {
        libc::AF_UNIX if body.first() == Some(&0) => new_bytes(body),
        libc::AF_UNIX => decoded(body.split(|&byte| byte == 0).next().unwrap_or_default()),
        libc::AF_INET => pair(host_text(&address.field::<4>(4)), port),
        libc::AF_INET6 => new_tuple(&[
            host_text(&address.field::<16>(8)),
            port,
            int(u32::from_be_bytes(address.field(4))),
            word(24),
        ]),
        libc::AF_NETLINK => pair(word(4), word(8)),
        libc::AF_VSOCK => pair(word(8), word(4)),
        libc::AF_PACKET => {
            let interface =
                interface_name(u32::from_ne_bytes(address.field(4))).unwrap_or_else(|_| new_str(""));
            let ([kind, length], hardware) = (address.field(10), u16::from_ne_bytes(address.field(8)));
            let station = new_bytes(&address.field::<8>(12)[..usize::from(length).min(8)]);
            new_tuple(&[interface, port, int(kind), int(hardware), station])
        }
        family => pair(int(family), new_bytes(&address.field::<14>(2))),
    }
}
