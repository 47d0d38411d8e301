//! The type `socket`: making and closing one, its timeout, and its options.

use std::ops::Deref;
use std::time::Duration;

use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{Class, class_of, derive_from};
use minipy_core::protocol::conversions::try_index;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::{NativeParameter, from_argument};
use minipy_core::runtime::declare::{Member, Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised, value_error};
use minipy_core::runtime::resources::{self, Identity, Subject, kind};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, pair};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{error, getter, method, static_method};
use minipy_sys::{numeric, socket};
use tracewright::{Gc, Mut, Object, Value, heap, new};

use crate::arguments::{Int, NANOSECONDS, c_int, duration, given, unsigned};
use crate::catalogue;
use crate::socket::address::{from_address, to_address};
use crate::socket::{messages, transfer};
use crate::system::descriptors::{self, file};
use crate::system::{checked, persisting, warn_of_unclosed};
use crate::tables::{int, joined};

const CLOSED: i32 = -1;
/// In place of a timeout: it blocks for as long as it takes.
const ENDLESS: i64 = -1;
const USUAL_BACKLOG: i32 = 128;
const LONGEST_OPTION: usize = 1024;

#[derive(Object)]
#[object(family = catalogue::SOCKET)]
pub(super) struct State {
    pub number: Mut<i32>,
    pub family: Mut<i32>,
    pub kind: Mut<i32>,
    protocol: Mut<i32>,
    /// In nanoseconds. Unless it is [`ENDLESS`] the descriptor does not block, and waiting is done by `poll`.
    timeout: Mut<i64>,
}

/// A socket as the program sees it, which may be of a subclass, and its state.
#[derive(Clone, Copy)]
pub(super) struct Socket {
    pub object: Value,
    state: Gc<State>,
}

impl Deref for Socket {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl NativeParameter for Socket {
    fn take(bound: &mut Bound) -> PyResult<Socket> {
        let object = bound.take_named();
        Ok(Socket { object, state: from_argument(object)? })
    }
}

pub(crate) const SOCKET: TypeDef =
    TypeDef::new("socket", joined![MEMBERS, transfer::MEMBERS, messages::MEMBERS])
        .module("_socket")
        .subclassable();

const MEMBERS: &[Member] = &[
    static_method!("__new__(cls, /, *args, **kwargs)", |class| Socket::blank(class).object),
    method!("__init__(family=, type=, proto=, fileno=)", Socket::initialise).role(Role::Collects),
    method!("__del__()", Socket::finalise),
    method!("__repr__()", |this: Socket| {
        let [number, family, kind, protocol] =
            [&this.number, &this.family, &this.kind, &this.protocol].map(Mut::get);
        format!("<socket object, fd={number}, family={family}, type={kind}, proto={protocol}>")
    }),
    getter!("family", |this: Socket| int(this.family.get())),
    getter!("type", |this: Socket| int(this.kind.get())),
    getter!("proto", |this: Socket| int(this.protocol.get())),
    getter!("timeout", |this: Socket| from_timeout(this.timeout.get())),
    method!("fileno()", |this: Socket| int(this.number.get())),
    method!("detach()", |this: Socket| int(this.detach())),
    method!("close()", Socket::close),
    method!("gettimeout()", |this: Socket| from_timeout(this.timeout.get())),
    method!("settimeout(timeout, /)", |this: Socket, timeout| this.set_timeout(timeout_in(timeout)?)),
    method!("getblocking()", |this: Socket| this.timeout.get() != 0),
    method!("setblocking(flag, /)", |this: Socket, blocks: bool| this.set_timeout(if blocks {
        ENDLESS
    } else {
        0
    })),
    method!("getsockopt(level, option, buffersize=, /)", Socket::option),
    method!("setsockopt(level, option, value, optlen=, /)", Socket::set_option),
    method!("getsockname()", |this: Socket| this.address(false)),
    method!("getpeername()", |this: Socket| this.address(true)),
    method!("bind(address, /)", Socket::bind).role(Role::Collects),
    method!("listen(backlog=, /)", |this: Socket, Int(backlog): Int<USUAL_BACKLOG>| {
        checked(rustix::net::listen(file(this.number.get()), backlog.max(0)))
    }),
    method!("shutdown(how, /)", |this: Socket, Int(how): Int| checked(numeric::shutdown(
        this.number.get(),
        how
    ))),
];

#[derive(Object)]
struct Defaults {
    timeout: Mut<i64>,
}

fn defaults() -> Gc<Defaults> {
    module_state(|| new!(Defaults { timeout: ENDLESS }))
}

pub(super) fn default_timeout() -> Value {
    from_timeout(defaults().timeout.get())
}

pub(super) fn set_default_timeout(timeout: Value) -> PyResult<()> {
    timeout_in(timeout).map(|timeout| defaults().timeout.set(timeout))
}

fn timeout_in(timeout: Value) -> PyResult<i64> {
    given(timeout)
        .map_or(Ok(ENDLESS), |timeout| Ok(duration(timeout, "Timeout value out of range")?.as_nanos() as i64))
}

fn from_timeout(timeout: i64) -> Value {
    if timeout == ENDLESS { NONE } else { Value::float(timeout as f64 / NANOSECONDS as f64) }
}

/// That the peer has gone is no fault of the closing.
pub(super) fn close_number(number: i32) -> PyResult<()> {
    unless_raised(Exc::ConnectionResetError, descriptors::close(number.into())).map(drop)
}

pub(super) fn number_option(number: i32, level: i32, name: i32) -> std::io::Result<i32> {
    let mut value = [0; 4];
    socket::option(number, level, name, &mut value).map(|_| i32::from_ne_bytes(value))
}

pub(super) fn connected_pair(
    Int(family): Int<{ libc::AF_UNIX }>,
    Int(kind): Int<{ libc::SOCK_STREAM }>,
    Int(protocol): Int,
) -> PyResult {
    let class = class_on_demand(catalogue::SOCKET)?;
    let [first, second] =
        persisting(|| socket::pair(family, kind | libc::SOCK_CLOEXEC, protocol))?.map(|number| {
            let this = Socket::blank(class);
            this.adopt(number, [family, kind, protocol]).and(Ok(this.object))
        });
    Ok(pair(first?, second?))
}

impl Socket {
    fn blank(class: Gc<Class>) -> Socket {
        let state = new!(State { number: CLOSED, family: 0, kind: 0, protocol: 0, timeout: ENDLESS });
        let object =
            if class.is_builtin { Value::object(state) } else { derive_from(class, Value::object(state)) };
        Socket { object, state }
    }

    fn initialise(
        self,
        Int(family): Int<-1>,
        Int(kind): Int<-1>,
        Int(protocol): Int<-1>,
        number: Value,
    ) -> PyResult<()> {
        let Some(number) = given(number).map(c_int).transpose()? else {
            let or = |given, usual| if given == -1 { usual } else { given };
            let (family, kind, protocol) =
                (or(family, libc::AF_INET), or(kind, libc::SOCK_STREAM), or(protocol, 0));
            resources::before_naming();
            let number = persisting(|| numeric::socket(family, kind | libc::SOCK_CLOEXEC, protocol))?;
            return self.adopt(number as i32, [family, kind, protocol]);
        };
        if number < 0 {
            return Err(value_error("negative file descriptor"));
        }
        let actual = |name| checked(number_option(number, libc::SOL_SOCKET, name));
        let or = |given, name| if given == -1 { actual(name) } else { Ok(given) };
        // It must be a socket, whatever the program says of it.
        actual(libc::SO_TYPE)?;
        self.adopt(
            number,
            [or(family, libc::SO_DOMAIN)?, or(kind, libc::SO_TYPE)?, or(protocol, libc::SO_PROTOCOL)?],
        )
    }

    fn adopt(self, number: i32, [family, kind, protocol]: [i32; 3]) -> PyResult<()> {
        self.detach();
        self.number.set(number);
        self.family.set(family);
        self.kind.set(kind & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC));
        self.protocol.set(protocol);
        watched(self.object);
        self.subject().hold(kind::CHANNEL, true)?;
        match (kind & libc::SOCK_NONBLOCK != 0, defaults().timeout.get()) {
            (true, _) => self.timeout.set(0),
            (false, ENDLESS) => self.timeout.set(ENDLESS),
            (false, timeout) => self.set_timeout(timeout)?,
        }
        Ok(())
    }

    pub fn subject(self) -> Subject {
        Subject { number: self.number.get().into(), owner: self.object, identity: Some(Identity::default()) }
    }

    fn detach(self) -> i32 {
        let number = self.number.get();
        if number != CLOSED {
            self.subject().let_go();
            self.number.set(CLOSED);
            if class_of(self.object).is_builtin {
                heap::cancel_finaliser(self.object);
            }
        }
        number
    }

    fn close(self) -> PyResult<()> {
        match self.detach() {
            CLOSED => Ok(()),
            number => close_number(number),
        }
    }

    fn finalise(self) {
        if self.number.get() != CLOSED {
            warn_of_unclosed("unclosed", self.object);
            // Nobody is left to tell.
            _ = self.close();
        }
    }

    pub fn time_allowed(self) -> Option<Duration> {
        u64::try_from(self.timeout.get()).ok().map(Duration::from_nanos)
    }

    fn set_timeout(self, timeout: i64) -> PyResult<()> {
        self.timeout.set(timeout);
        descriptors::set_blocking(self.number.get(), timeout == ENDLESS)
    }

    fn option(self, Int(level): Int, Int(name): Int, Int(length): Int) -> PyResult {
        if length == 0 {
            return checked(number_option(self.number.get(), level, name)).map(int);
        }
        let mut room = [0; LONGEST_OPTION];
        let room = room
            .get_mut(..length as usize)
            .ok_or_else(|| error!(OSError, "getsockopt buflen out of range"))?;
        let length = checked(socket::option(self.number.get(), level, name, room))?;
        Ok(new_bytes(&room[..length]))
    }

    fn set_option(
        self,
        Int(level): Int,
        Int(name): Int,
        value: Value,
        length: Option<Value>,
    ) -> PyResult<()> {
        let set =
            |value: Result<&[u8], u32>| checked(socket::set_option(self.number.get(), level, name, value));
        match (length, try_index(value)?) {
            (Some(length), _) if value == NONE => set(Err(unsigned(length)?)),
            (Some(_), _) => Err(type_error("setsockopt() takes a fourth argument only if the third is None")),
            (None, Some(number)) if self.family.get() == libc::AF_VSOCK => {
                set(Ok(&unsigned::<u64>(number)?.to_ne_bytes()))
            }
            (None, Some(number)) => set(Ok(&c_int(number)?.to_ne_bytes())),
            (None, None) => set(Ok(&BytesLike::of(value)?)),
        }
    }

    fn address(self, of_peer: bool) -> PyResult {
        checked(socket::address_of(self.number.get(), of_peer)).map(|address| from_address(&address))
    }

    fn bind(self, address: Value) -> PyResult<()> {
        let (address, number) = (to_address(self.family.get(), address, "bind")?, self.number.get());
        persisting(|| socket::bind(number, &address))
    }
}
