//! The methods of a socket that may wait: connecting, accepting, sending and receiving.

use std::io::{self, ErrorKind, IoSlice};
use std::time::{Duration, Instant};

use minipy_core::objects::exception_types::os_error;
use minipy_core::objects::finalising::release_dropped;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources::{self, kind};
use minipy_core::runtime::values::{pair, present};
use minipy_core::{error, method};
use minipy_sys::socket::{self, Address, Received};
use tracewright::heap::{Effort, Resources};
use tracewright::{Gc, Str, Value};

use crate::arguments::{Int, c_int};
use crate::payload::{MOST, PORTION, fill, outgoing, room_for, to_bytes};
use crate::socket::address::{from_address, to_address};
use crate::socket::object::{Socket, number_option};
use crate::system::{blocking, recover, released_any, waiting};
use crate::tables::int;

/// A method that may look for dropped resources.
macro_rules! waits {
    ($($row:tt)+) => { method!($($row)+).role(Role::Collects) };
}

pub(super) const MEMBERS: &[Member] = &[
    waits!("connect(address, /)", |this: Socket, address| match this.connect(address, "connect")? {
        Some(Ok(())) => Ok(()),
        Some(Err(error)) => Err(os_error(&error)),
        None => Err(error!(TimeoutError, "timed out")),
    }),
    waits!("connect_ex(address, /)", |this: Socket, address| {
        let code =
            |outcome: io::Result<()>| outcome.err().and_then(|error| error.raw_os_error()).unwrap_or(0);
        Ok(int(this.connect(address, "connect_ex")?.map_or(libc::EWOULDBLOCK, code)))
    }),
    waits!("_accept()", |this: Socket| {
        let (number, peer) = this.transfer(libc::POLLIN, 0, this.patience(), socket::accept)?;
        Ok(pair(int(number), from_address(&peer)))
    }),
    waits!("recv(bufsize, flags=, /)", |this: Socket, length, Int(flags): Int| {
        to_bytes(&this.receive(size_in(length, "recv")?, &mut Vec::new(), flags)?.0)
    }),
    waits!("recvfrom(bufsize, flags=, /)", |this: Socket, length, Int(flags): Int| {
        let (data, received) = this.receive(size_in(length, "recvfrom")?, &mut Vec::new(), flags)?;
        Ok(pair(to_bytes(&data)?, from_address(&received.sender)))
    }),
    waits!("recv_into(buffer, nbytes=, flags=)", |this: Socket, buffer, length, flags| {
        this.receive_into("recv_into", buffer, length, flags).map(|received| received.length)
    }),
    waits!("recvfrom_into(buffer, nbytes=, flags=)", |this: Socket, buffer, length, flags| {
        let received = this.receive_into("recvfrom_into", buffer, length, flags)?;
        Ok(pair(int(received.length as i64), from_address(&received.sender)))
    }),
    waits!("send(data, flags=, /)", |this: Socket, data, Int(flags): Int| {
        this.send(this.offered(data, flags)?.as_bytes(), &[], flags, None, this.patience())
    }),
    waits!("sendall(data, flags=, /)", Socket::send_all),
    waits!("sendto(data, flags, address=, /)", Socket::send_to),
];

/// How long a method may wait.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    Endless,
    None,
    Until(Instant),
}

pub(super) fn size_in(length: i64, function: &str) -> PyResult<usize> {
    usize::try_from(length).map_err(|_| error!(ValueError, "negative buffersize in {function}"))
}

impl Socket {
    pub fn patience(self) -> Patience {
        match self.time_allowed() {
            None => Patience::Endless,
            Some(Duration::ZERO) => Patience::None,
            Some(time) => Instant::now().checked_add(time).map_or(Patience::Endless, Patience::Until),
        }
    }

    /// Tells whether the socket became ready in time. A closed one is ready to fail.
    fn wait(self, events: i16, deadline: Option<Instant>) -> PyResult<bool> {
        let mut request = [libc::pollfd { fd: self.number.get(), events, revents: 0 }];
        let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let is_closed = request[0].fd < 0;
        Ok(is_closed
            || waiting(timeout, |time| Ok((minipy_sys::poll(&mut request, time)? > 0).then_some(())))?
                .is_some())
    }

    /// Makes a call that needs the socket to be ready for `events`. It is given the descriptor, which a signal's
    /// handler may have closed since the last try.
    fn transfer<T>(
        self,
        events: i16,
        flags: i32,
        patience: Patience,
        mut call: impl FnMut(i32) -> io::Result<T> + Send,
    ) -> PyResult<T> {
        if events == libc::POLLOUT {
            // What is sent may prompt the peer to read a file, and must fail if the program has dropped the peer.
            let observable = Resources::of(&[kind::WRITER, kind::SENDER, kind::CHANNEL, kind::LAYER]);
            release_dropped(observable.except(self.object), Effort::Early);
        }
        let may_wait = flags & libc::MSG_DONTWAIT == 0
            && (events == libc::POLLOUT || flags & (libc::MSG_OOB | libc::MSG_ERRQUEUE) == 0);
        loop {
            check_interrupt()?;
            match patience {
                Patience::Until(deadline) if !self.wait(events, Some(deadline))? => break,
                Patience::Endless if may_wait && events == libc::POLLIN => self.subject().before_reading()?,
                Patience::Endless if may_wait => self.subject().before_writing()?,
                _ => {}
            }
            let number = self.number.get();
            match (blocking(|| call(number)), patience) {
                (Ok(result), _) => return Ok(result),
                (Err(error), _) if error.kind() != ErrorKind::WouldBlock => recover(error)?,
                (Err(_), Patience::Until(deadline)) if Instant::now() >= deadline => break,
                (Err(_), Patience::Until(_)) => {}
                (Err(_), _) if released_any()? => {}
                (Err(error), _) => return Err(os_error(&error)),
            }
        }
        Err(error!(TimeoutError, "timed out"))
    }

    /// The system's answer, unless the time ran out.
    fn connect(self, address: Value, function: &str) -> PyResult<Option<io::Result<()>>> {
        let address = to_address(self.family.get(), address, function)?;
        resources::before_naming();
        check_interrupt()?;
        let (number, patience) = (self.number.get(), self.patience());
        let outcome = blocking(|| socket::connect(number, &address));
        // The system goes on connecting after a signal, so the call is not made again.
        let deadline = match (outcome.as_ref().err().and_then(io::Error::raw_os_error), patience) {
            (Some(libc::EINTR | libc::EINPROGRESS), Patience::Until(deadline)) => Some(deadline),
            (Some(libc::EINTR), Patience::Endless) => None,
            _ => return Ok(Some(outcome)),
        };
        Ok(self.wait(libc::POLLOUT, deadline)?.then(|| {
            match number_option(self.number.get(), libc::SOL_SOCKET, libc::SO_ERROR)? {
                0 | libc::EISCONN => Ok(()),
                code => Err(io::Error::from_raw_os_error(code)),
            }
        }))
    }

    /// Control messages go in the spare capacity of `control`.
    pub fn receive(self, length: usize, control: &mut Vec<u8>, flags: i32) -> PyResult<(Vec<u8>, Received)> {
        let mut data = room_for(length)?;
        if length == 0
            && control.capacity() == 0
            && self.kind.get() == libc::SOCK_STREAM
            && self.number.get() >= 0
        {
            return Ok((data, Received { length, flags: 0, sender: Address::of(&[]) }));
        }
        let receive = |number| socket::receive(number, &mut data, control, flags);
        self.transfer(libc::POLLIN, flags, self.patience(), receive).map(|received| (data, received))
    }

    fn receive_into(
        self,
        function: &str,
        buffer: Value,
        length: Option<i64>,
        Int(flags): Int,
    ) -> PyResult<Received> {
        fill(buffer, |room| match size_in(length.unwrap_or(0), function)? {
            length if length > room => Err(value_error("buffer too small for requested bytes")),
            length => self.receive(if length == 0 { room } else { length }, &mut Vec::new(), flags),
        })
    }

    /// How much is worth offering in one call.
    pub fn appetite(self, flags: i32) -> usize {
        let blocks = self.time_allowed().is_none() && flags & libc::MSG_DONTWAIT == 0;
        if self.kind.get() == libc::SOCK_STREAM && !blocks { PORTION } else { MOST }
    }

    fn offered(self, data: Value, flags: i32) -> PyResult<Gc<Str>> {
        outgoing(data, || self.appetite(flags))
    }

    pub fn send(
        self,
        data: &[u8],
        control: &[u8],
        flags: i32,
        to: Option<&Address>,
        patience: Patience,
    ) -> PyResult<usize> {
        self.transfer(libc::POLLOUT, flags, patience, |number| {
            socket::send(number, &[IoSlice::new(data)], control, flags, to)
        })
    }

    /// The timeout is for the whole.
    fn send_all(self, data: Value, Int(flags): Int) -> PyResult<()> {
        let (data, patience, mut sent) = (outgoing(data, || usize::MAX)?, self.patience(), 0);
        loop {
            sent += self.send(&data.as_bytes()[sent..], &[], flags, None, patience)?;
            if sent >= data.len() {
                return Ok(());
            } else if matches!(patience, Patience::Until(deadline) if Instant::now() >= deadline) {
                return Err(error!(TimeoutError, "timed out"));
            }
        }
    }

    /// The flags come before the address, but may be left out.
    fn send_to(self, data: Value, second: Value, third: Value) -> PyResult<usize> {
        let data = outgoing(data, || MOST)?;
        let (flags, address) = match present(third) {
            Some(address) => (c_int(second)?, address),
            None => (0, second),
        };
        let address = to_address(self.family.get(), address, "sendto")?;
        self.send(data.as_bytes(), &[], flags, Some(&address), self.patience())
    }
}
