//! The resolver: hosts, services and protocols by name, and addresses as text.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{io, mem, ptr, slice};

use crate::accounts::alone;
use crate::socket::Address;
use crate::status::{checked, copies_of, copy_of, items_of, text_or_null};

// The `libc` crate lacks these.
unsafe extern "C" {
    fn gethostbyname(name: *const c_char) -> *mut libc::hostent;
    fn gethostbyaddr(address: *const c_void, length: libc::socklen_t, family: c_int) -> *mut libc::hostent;
    fn __h_errno_location() -> *mut c_int;
    fn inet_aton(text: *const c_char, address: *mut u32) -> c_int;
    fn inet_pton(family: c_int, text: *const c_char, address: *mut c_void) -> c_int;
    fn inet_ntop(
        family: c_int,
        address: *const c_void,
        text: *mut c_char,
        room: libc::socklen_t,
    ) -> *const c_char;
}

/// Why a lookup failed.
pub enum Failure {
    /// One of the `EAI_` codes, and what it means.
    Address(c_int, Vec<u8>),
    /// A value of `h_errno`, and what it means.
    Host(c_int, Vec<u8>),
    /// A system call failed.
    System(io::Error),
}

fn judge(code: c_int) -> Result<(), Failure> {
    match code {
        0 => Ok(()),
        libc::EAI_SYSTEM => Err(Failure::System(io::Error::last_os_error())),
        // SAFETY: the call gives a constant string.
        _ => Err(Failure::Address(code, unsafe { copy_of(libc::gai_strerror(code)) }.unwrap_or_default())),
    }
}

/// One way to reach a service.
pub struct Endpoint {
    /// The family, type and protocol of the socket to use.
    pub kind: [c_int; 3],
    /// The host's canonical name, or nothing.
    pub name: Vec<u8>,
    /// Where to connect or bind.
    pub address: Address,
}

/// `getaddrinfo`. `kind` is as in an [`Endpoint`], with zero for any.
pub fn endpoints(
    host: Option<&CStr>,
    service: Option<&CStr>,
    kind: [c_int; 3],
    flags: c_int,
) -> Result<Vec<Endpoint>, Failure> {
    // SAFETY: zeros are valid hints. The list is whole if the call succeeds, and is freed after its last use.
    unsafe {
        let (mut hints, mut list) = (mem::zeroed::<libc::addrinfo>(), ptr::null_mut());
        [hints.ai_family, hints.ai_socktype, hints.ai_protocol] = kind;
        hints.ai_flags = flags;
        judge(libc::getaddrinfo(text_or_null(host), text_or_null(service), &hints, &mut list))?;
        let entries = std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref());
        let found = entries.map(|entry| Endpoint {
            kind: [entry.ai_family, entry.ai_socktype, entry.ai_protocol],
            name: copy_of(entry.ai_canonname).unwrap_or_default(),
            address: Address::of(&[slice::from_raw_parts(entry.ai_addr.cast(), entry.ai_addrlen as usize)]),
        });
        let found = found.collect();
        libc::freeaddrinfo(list);
        Ok(found)
    }
}

/// `getnameinfo`: the names of an address's host and service.
pub fn names_of(address: &Address, flags: c_int) -> Result<[Vec<u8>; 2], Failure> {
    const ROOM: libc::socklen_t = libc::NI_MAXHOST;
    let (mut host, mut service) = ([0; ROOM as usize], [0; ROOM as usize]);
    let (host, service, (address, length)) = (host.as_mut_ptr(), service.as_mut_ptr(), address.parts());
    // SAFETY: each buffer has the room that is stated, and holds a string if the call succeeds.
    unsafe {
        judge(libc::getnameinfo(address, length, host, ROOM, service, ROOM, flags))?;
        Ok([host, service].map(|text| copy_of(text).unwrap_or_default()))
    }
}

/// An entry of the database of hosts.
pub struct Host {
    /// Its canonical name.
    pub name: Vec<u8>,
    /// Its other names.
    pub aliases: Vec<Vec<u8>>,
    /// Each has 4 bytes or 16.
    pub addresses: Vec<Vec<u8>>,
}

/// # Safety
/// `entry` is what a lookup has just given.
unsafe fn copy_of_host(entry: *mut libc::hostent) -> Result<Host, Failure> {
    // SAFETY: an entry is whole, and each of its addresses has the length that it states.
    unsafe {
        let Some(entry) = entry.as_ref() else {
            let code = *__h_errno_location();
            return Err(Failure::Host(code, copy_of(libc::hstrerror(code)).unwrap_or_default()));
        };
        let copy =
            |address: *mut c_char| slice::from_raw_parts(address.cast(), entry.h_length as usize).to_vec();
        Ok(Host {
            name: copy_of(entry.h_name).unwrap_or_default(),
            aliases: copies_of(entry.h_aliases),
            addresses: items_of(entry.h_addr_list).into_iter().map(copy).collect(),
        })
    }
}

/// The host with this name, and its IPv4 addresses.
pub fn host_named(name: &CStr) -> Result<Host, Failure> {
    // SAFETY: the entry is copied before any other lookup.
    alone(|| unsafe { copy_of_host(gethostbyname(name.as_ptr())) })
}

fn family_of(packed: &[u8]) -> c_int {
    if packed.len() == 4 { libc::AF_INET } else { libc::AF_INET6 }
}

/// The host with this address, of 4 bytes or 16.
pub fn host_at(packed: &[u8]) -> Result<Host, Failure> {
    let (length, family) = (packed.len() as libc::socklen_t, family_of(packed));
    // SAFETY: the length is the address's, and the entry is copied before any other lookup.
    alone(|| unsafe { copy_of_host(gethostbyaddr(packed.as_ptr().cast(), length, family)) })
}

/// The port of a service.
pub fn port_of(service: &CStr, protocol: Option<&CStr>) -> Option<u16> {
    // SAFETY: the entry is read before any other lookup.
    alone(|| unsafe {
        let entry = libc::getservbyname(service.as_ptr(), text_or_null(protocol)).as_ref()?;
        Some(u16::from_be(entry.s_port as u16))
    })
}

/// The name of the service at a port.
pub fn service_at(port: u16, protocol: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the entry is read before any other lookup.
    alone(|| unsafe {
        copy_of(libc::getservbyport(port.to_be().into(), text_or_null(protocol)).as_ref()?.s_name)
    })
}

/// The number of a protocol.
pub fn protocol_named(name: &CStr) -> Option<c_int> {
    // SAFETY: the entry is read before any other lookup.
    alone(|| unsafe { Some(libc::getprotobyname(name.as_ptr()).as_ref()?.p_proto) })
}

/// An IPv4 address in any of its old forms, such as `127.1`.
pub fn pack_loosely(text: &CStr) -> Option<[u8; 4]> {
    let mut address = 0;
    // SAFETY: the call writes four bytes.
    (unsafe { inet_aton(text.as_ptr(), &mut address) } != 0).then(|| address.to_ne_bytes())
}

/// The bytes of an address, or `None` if the text is not one.
pub fn pack(family: c_int, text: &CStr) -> io::Result<Option<Vec<u8>>> {
    let mut address = vec![0; 16];
    // SAFETY: no family's address is longer.
    let is_valid = checked(unsafe { inet_pton(family, text.as_ptr(), address.as_mut_ptr().cast()) })? == 1;
    address.truncate(if family == libc::AF_INET { 4 } else { 16 });
    Ok(is_valid.then_some(address))
}

/// The text of an address of 4 bytes or 16.
pub fn unpack(packed: &[u8]) -> Vec<u8> {
    assert!(matches!(packed.len(), 4 | 16), "it is an internet address");
    let mut text = [0; 64];
    // SAFETY: the address has its family's length, and the call gives null or the string that it wrote.
    unsafe { copy_of(inet_ntop(family_of(packed), packed.as_ptr().cast(), text.as_mut_ptr(), 64)) }
        .unwrap_or_default()
}
