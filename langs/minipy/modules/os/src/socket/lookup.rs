//! The names of hosts, services, protocols and interfaces, and the forms of their numbers.

use std::ffi::{CStr, CString};

use minipy_builtins::objects::class::checked_text;
use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::exception_types::{Exc, os_error};
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::{to_str, try_index};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::values::{new_tuple, pair};
use minipy_core::text::bytes::{Bytes, new_bytes};
use minipy_core::{constant, error, function};
use minipy_sys::lookup::{self, Endpoint, Failure, Host};
use nix::net::if_::{if_nameindex, if_nametoindex};
use rustix::io::Errno;
use tracewright::{Gc, Str, Value};

use crate::arguments::{Int, given, tuple_in, unsigned};
use crate::path::{Name, c_string, decoded};
use crate::socket::address::{from_address, host_name, host_number, host_text, internet_address};
use crate::system::{blocking, checked, persisting};
use crate::tables::{ErrorClass, int, list_of};

const ADDRESS_ERROR: ErrorClass = ErrorClass { module: "socket", name: "gaierror", base: Exc::OSError };
const HOST_ERROR: ErrorClass = ErrorClass { module: "socket", name: "herror", base: Exc::OSError };

pub(super) const MEMBERS: &[Member] = &[
    constant!("gaierror", || ADDRESS_ERROR.class()),
    constant!("herror", || HOST_ERROR.class()),
    function!("getaddrinfo(host, port, family=, type=, proto=, flags=)", endpoints),
    function!("getnameinfo(sockaddr, flags, /)", names_of),
    function!("gethostname()", || decoded(rustix::system::uname().nodename().to_bytes())),
    function!("sethostname(name, /)", |Name(name)| checked(rustix::system::sethostname(name.as_bytes()))),
    function!("gethostbyname(host, /)", |host| host_number(host, libc::AF_INET)
        .map(|number| host_text(&number))),
    function!("gethostbyname_ex(host, /)", |host| {
        // This gives the error that programs expect for an unknown name.
        host_number(host, libc::AF_INET)?;
        let name = host_name(host)?;
        resolved(|| lookup::host_named(&name)).map(host_entry)
    }),
    function!("gethostbyaddr(host, /)", |host| {
        let number = host_number(host, libc::AF_UNSPEC)?;
        resolved(|| lookup::host_at(&number)).map(host_entry)
    }),
    function!("getservbyname(servicename, protocolname=, /)", port_of),
    function!("getservbyport(port, protocolname=, /)", service_at),
    function!("getprotobyname(name, /)", |name| {
        let name = c_text(name)?;
        blocking(|| lookup::protocol_named(&name))
            .map(int)
            .ok_or_else(|| error!(OSError, "protocol not found"))
    }),
    function!("if_nameindex()", || {
        let all = persisting(if_nameindex)?;
        Ok(list_of(all.iter().map(|it| pair(int(it.index()), decoded(it.name().to_bytes())))))
    }),
    function!("if_nametoindex(oname, /)", |Name(name)| interface_index(&name).map(int)),
    function!("if_indextoname(if_index, /)", |index| interface_name(unsigned(index)?)),
    function!("inet_aton(ip_addr, /)", |text| {
        let number = lookup::pack_loosely(&c_text(text)?).map(|number| new_bytes(&number));
        number.ok_or_else(|| error!(OSError, "illegal IP address string passed to inet_aton"))
    }),
    function!("inet_ntoa(packed_ip, /)", |number: BytesLike| match number.len() {
        4 => Ok(host_text(&number)),
        _ => Err(error!(OSError, "packed IP wrong length")),
    }),
    function!("inet_pton(af, ip, /)", |Int(family): Int, text| {
        let number = checked(lookup::pack(family, &c_text(text)?))?.map(|number| new_bytes(&number));
        number.ok_or_else(|| error!(OSError, "illegal IP address string passed to inet_pton"))
    }),
    function!("inet_ntop(af, packed_ip, /)", |Int(family): Int, number: BytesLike| match (
        family,
        number.len()
    ) {
        (libc::AF_INET, 4) | (libc::AF_INET6, 16) => Ok(host_text(&number)),
        (libc::AF_INET | libc::AF_INET6, _) => Err(value_error("invalid length of packed IP address string")),
        _ => Err(error!(ValueError, "unknown address family {family}")),
    }),
    function!("htons(integer, /)", |number| unsigned(number).map(|number: u16| int(number.to_be()))),
    function!("ntohs(integer, /)", |number| unsigned(number).map(|number| int(u16::from_be(number)))),
    function!("htonl(integer, /)", |number| unsigned(number).map(|number: u32| int(number.to_be()))),
    function!("ntohl(integer, /)", |number| unsigned(number).map(|number| int(u32::from_be(number)))),
];

/// Asks the resolver.
pub(super) fn resolved<T>(ask: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    blocking(ask).map_err(|failure| match failure {
        Failure::Address(code, words) => ADDRESS_ERROR.with(&[int(code), decoded(&words)]),
        Failure::Host(code, words) => HOST_ERROR.with(&[int(code), decoded(&words)]),
        Failure::System(error) => os_error(&error),
    })
}

/// A `str` in strict UTF-8.
fn c_text(text: Gc<Str>) -> PyResult<CString> {
    checked_text(text)?;
    c_string(text.as_bytes())
}

fn service_name(port: Value) -> PyResult<CString> {
    match (try_index(port)?, plain(port).downcast::<Str>(), plain(port).downcast::<Bytes>()) {
        (Some(number), ..) => c_text(to_str(number.as_int().map_or(number, Value::int))?),
        (_, Some(name), _) => c_text(name),
        (.., Some(name)) => c_string(name.data.as_bytes()),
        _ => Err(error!(OSError, "Int or String expected")),
    }
}

fn endpoints(host: Value, port: Value, family: Int, kind: Int, protocol: Int, Int(flags): Int) -> PyResult {
    if given(host).is_some_and(|host| !plain(host).is::<Str>() && !plain(host).is::<Bytes>()) {
        return Err(type_error("getaddrinfo() argument 1 must be string or None"));
    }
    let (host, service) =
        (given(host).map(host_name).transpose()?, given(port).map(service_name).transpose()?);
    let found = resolved(|| {
        lookup::endpoints(host.as_deref(), service.as_deref(), [family.0, kind.0, protocol.0], flags)
    })?;
    Ok(list_of(found.into_iter().map(|Endpoint { kind: [family, kind, protocol], name, address }| {
        new_tuple(&[int(family), int(kind), int(protocol), decoded(&name), from_address(&address)])
    })))
}

fn names_of(address: Value, Int(flags): Int) -> PyResult {
    let parts = tuple_in(address).ok_or_else(|| type_error("getnameinfo() argument 1 must be a tuple"))?;
    if !(2..=4).contains(&parts.len()) {
        return Err(type_error("getnameinfo(): illegal sockaddr argument"));
    }
    let address = internet_address(parts, "getnameinfo", || {
        let (host, kind) = (c_text(from_argument(parts.get(0))?)?, [libc::AF_UNSPEC, libc::SOCK_DGRAM, 0]);
        match resolved(|| lookup::endpoints(Some(&host), None, kind, libc::AI_NUMERICHOST))?.as_slice() {
            [only] if only.address.family() == libc::AF_INET6 => Ok(only.address.field::<16>(8).into()),
            [_] if parts.len() > 2 => Err(error!(OSError, "IPv4 sockaddr must be 2 tuple")),
            [only] => Ok(only.address.field::<4>(4).into()),
            _ => Err(error!(OSError, "sockaddr resolved to multiple addresses")),
        }
    })?;
    let [host, service] = resolved(|| lookup::names_of(&address, flags))?;
    Ok(pair(decoded(&host), decoded(&service)))
}

fn host_entry(Host { name, aliases, addresses }: Host) -> Value {
    let aliases = list_of(aliases.iter().map(|alias| decoded(alias)));
    new_tuple(&[decoded(&name), aliases, list_of(addresses.iter().map(|number| host_text(number)))])
}

fn port_of(service: Gc<Str>, protocol: Option<Gc<Str>>) -> PyResult {
    let (service, protocol) = (c_text(service)?, protocol.map(c_text).transpose()?);
    let port = blocking(|| lookup::port_of(&service, protocol.as_deref()));
    port.map(int).ok_or_else(|| error!(OSError, "service/proto not found"))
}

fn service_at(Int(port): Int, protocol: Option<Gc<Str>>) -> PyResult {
    let port =
        u16::try_from(port).map_err(|_| error!(OverflowError, "getservbyport: port must be 0-65535."))?;
    let protocol = protocol.map(c_text).transpose()?;
    let name = blocking(|| lookup::service_at(port, protocol.as_deref()));
    name.as_deref().map(decoded).ok_or_else(|| error!(OSError, "port/proto not found"))
}

pub(super) fn interface_index(name: &CStr) -> PyResult<u32> {
    persisting(|| if_nametoindex(name))
}

pub(super) fn interface_name(index: u32) -> PyResult {
    let all = persisting(if_nameindex)?;
    let found = all.iter().find(|interface| interface.index() == index);
    checked(found.map(|interface| decoded(interface.name().to_bytes())).ok_or(Errno::NXIO))
}
