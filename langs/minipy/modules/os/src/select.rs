//! The module `select`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::os::fd::AsRawFd;
use std::time::Duration;

use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, Role, TypeDef};
use minipy_core::runtime::errors::{
    PyResult, error_with, memory_error, type_error, unless_raised, value_error,
};
use minipy_core::runtime::resources::{self, Subject, kind};
use minipy_core::runtime::values::{new_tuple, pair, present};
use minipy_core::{class_method, constant, constructor, error, function, getter, method};
use nix::sys::select::{FD_SETSIZE, FdSet};
use nix::sys::time::TimeVal;
use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::io::Errno;
use tracewright::{Args, Gc, Mut, Native, Object, Value, heap, new};

use crate::arguments::{Descriptor, Int, NANOSECONDS, given, timeout_in, unsigned, wide};
use crate::catalogue;
use crate::system::descriptors::{self, adopt, file};
use crate::system::{checked, persisting, waiting};
use crate::tables::{constants, int, list_of, looking};

const MILLISECOND: i64 = NANOSECONDS / 1000;
const USUAL_EVENTS: i16 = libc::POLLIN | libc::POLLPRI | libc::POLLOUT;

pub(crate) const SELECT: ModuleDef = ModuleDef {
    name: "select",
    members: &[
        looking!("select(rlist, wlist, xlist, timeout=, /)", select),
        function!("poll()", new_poll),
        constant!("epoll", || class_on_demand(catalogue::EPOLL)),
        constant!("error", || exception_class(Exc::OSError)),
        constants! {
            PIPE_BUF POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDNORM POLLRDBAND POLLWRNORM POLLWRBAND
            POLLRDHUP EPOLLIN EPOLLPRI EPOLLOUT EPOLLERR EPOLLHUP EPOLLRDNORM EPOLLRDBAND EPOLLWRNORM EPOLLWRBAND
            EPOLLMSG EPOLLRDHUP EPOLLEXCLUSIVE EPOLLWAKEUP EPOLLONESHOT EPOLL_CLOEXEC;
            POLLMSG = libc::EPOLLMSG, EPOLLET = libc::EPOLLET as u32,
        },
    ],
};

/// A timeout in nanoseconds, unless it is None.
fn timeout_of(value: Value, unit: i64, complaint: &'static str) -> PyResult<Option<i64>> {
    let convert =
        |value| unless_raised(Exc::TypeError, timeout_in(value, unit))?.ok_or_else(|| type_error(complaint));
    given(value).map(convert).transpose()
}

/// For `poll` and `epoll`, where a negative timeout is none.
fn poll_timeout(value: Value, unit: i64) -> PyResult<Option<Duration>> {
    let Some(time) = timeout_of(value, unit, "timeout must be an integer or None")? else { return Ok(None) };
    if i32::try_from(time / MILLISECOND).is_err() {
        return Err(error!(OverflowError, "timeout is too large"));
    }
    Ok(u64::try_from(time).ok().map(Duration::from_nanos))
}

/// Each object that is to be watched, and after it its descriptor.
fn watched_in(objects: Value) -> PyResult<Gc<List>> {
    // A `fileno` may change the list, so its length is read each time.
    let objects = match plain(objects).downcast::<List>() {
        Some(list) => list,
        None => List::from_values(
            unless_raised(Exc::TypeError, to_tuple(objects))?
                .ok_or_else(|| type_error("arguments 1-3 must be sequences"))?
                .as_slice(),
        ),
    };
    let watched = List::new();
    while let Some(object) = objects.get(watched.len() / 2) {
        let Descriptor(number) = Descriptor::of(object)?;
        if number as usize >= FD_SETSIZE {
            return Err(value_error("filedescriptor out of range in select()"));
        } else if watched.len() / 2 >= FD_SETSIZE {
            return Err(value_error("too many file descriptors in select()"));
        }
        watched.push(object);
        watched.push(int(number));
    }
    Ok(watched)
}

fn select(reading: Value, writing: Value, failing: Value, timeout: Value) -> PyResult {
    let timeout =
        timeout_of(timeout, NANOSECONDS, "timeout must be a float or None")?.map(u64::try_from).transpose();
    let timeout = timeout.map_err(|_| value_error("timeout must be non-negative"))?.map(Duration::from_nanos);
    let lists = [watched_in(reading)?, watched_in(writing)?, watched_in(failing)?];
    let pairs = |list: Gc<List>| {
        (0..list.len() / 2)
            .filter_map(move |at| Some((list.get(2 * at)?, file(list.get(2 * at + 1)?.as_int()?))))
    };
    let wanted = lists.map(|list| {
        let mut set = FdSet::new();
        pairs(list).for_each(|(_, descriptor)| set.insert(descriptor));
        set
    });
    let count = lists.into_iter().flat_map(pairs).map(|(_, it)| it.as_raw_fd() + 1).max();
    let ready = waiting(timeout, |time| {
        let microseconds = time.map(|time| time.as_nanos().div_ceil(1000) as i64);
        let mut time = microseconds.map(|count| TimeVal::new(count / 1_000_000, count % 1_000_000));
        let mut sets = wanted;
        let [reading, writing, failing] = &mut sets;
        let ready = nix::sys::select::select(count.unwrap_or(0), reading, writing, failing, time.as_mut())?;
        Ok((ready > 0).then_some(sets))
    })?;
    let is_ready =
        |kind: usize, descriptor| ready.as_ref().is_some_and(|sets| sets[kind].contains(descriptor));
    let chosen = |kind| list_of(pairs(lists[kind]).filter(|it| is_ready(kind, it.1)).map(|it| it.0));
    Ok(new_tuple(&[0, 1, 2].map(chosen)))
}

#[derive(Object)]
#[object(family = catalogue::POLL)]
struct Poll {
    requests: Native<RefCell<Requests>>,
    is_running: Mut<bool>,
}

#[derive(Default)]
struct Requests {
    /// By descriptor: when it was registered, which is the order of the answers, and its events.
    wanted: HashMap<i32, (u64, i16)>,
    registrations: u64,
    /// The same in order, unless something has changed since the last poll.
    prepared: Option<Vec<libc::pollfd>>,
}

pub(crate) const POLL: TypeDef = TypeDef::new(
    "poll",
    &[
        method!("register(fd, eventmask=, /)", Poll::register),
        method!("modify(fd, eventmask, /)", Poll::modify),
        method!("unregister(fd, /)", Poll::unregister),
        method!("poll(timeout=, /)", Poll::poll).role(Role::Collects),
    ],
)
.module("select");

fn new_poll() -> PyResult<Gc<Poll>> {
    class_on_demand(catalogue::POLL)?;
    Ok(new!(Poll { requests: RefCell::default(), is_running: false }))
}

impl Poll {
    fn register(this: Gc<Poll>, Descriptor(number): Descriptor, events: Value) -> PyResult<()> {
        let events =
            present(events).map(unsigned::<u16>).transpose()?.map_or(USUAL_EVENTS, |events| events as i16);
        let mut requests = this.requests.borrow_mut();
        let Requests { wanted, registrations, prepared } = &mut *requests;
        wanted.try_reserve(1).map_err(|_| memory_error())?;
        wanted.entry(number).or_insert((*registrations, 0)).1 = events;
        (*registrations, *prepared) = (*registrations + 1, None);
        Ok(())
    }

    fn modify(this: Gc<Poll>, descriptor: Descriptor, events: Value) -> PyResult<()> {
        unsigned::<u16>(events)?;
        let is_known = this.requests.borrow().wanted.contains_key(&descriptor.0);
        if is_known { Poll::register(this, descriptor, events) } else { checked(Err(Errno::NOENT)) }
    }

    fn unregister(this: Gc<Poll>, Descriptor(number): Descriptor) -> PyResult<()> {
        let mut requests = this.requests.borrow_mut();
        requests.prepared = None;
        requests.wanted.remove(&number).map(drop).ok_or_else(|| error_with(Exc::KeyError, int(number)))
    }

    fn prepared(&self) -> Vec<libc::pollfd> {
        let mut requests = self.requests.borrow_mut();
        let Requests { wanted, prepared, .. } = &mut *requests;
        let prepare = || {
            let mut all: Vec<_> = wanted.iter().collect();
            all.sort_unstable_by_key(|(_, (registration, _))| *registration);
            all.into_iter().map(|(&fd, &(_, events))| libc::pollfd { fd, events, revents: 0 }).collect()
        };
        prepared.get_or_insert_with(prepare).clone()
    }

    fn poll(this: Gc<Poll>, timeout: Value) -> PyResult {
        let timeout = poll_timeout(timeout, MILLISECOND)?;
        if this.is_running.get() {
            return Err(error!(RuntimeError, "concurrent poll() invocation"));
        }
        let mut requests = this.prepared();
        this.is_running.set(true);
        let outcome = waiting(timeout, |time| Ok((minipy_sys::poll(&mut requests, time)? > 0).then_some(())));
        this.is_running.set(false);
        outcome?;
        let ready = requests.iter().filter(|request| request.revents != 0);
        Ok(list_of(ready.map(|request| pair(int(request.fd), int(request.revents as u16)))))
    }
}

#[derive(Object)]
#[object(family = catalogue::EPOLL)]
struct Epoll {
    /// It is -1 once it is closed.
    number: Mut<i32>,
}

pub(crate) const EPOLL: TypeDef = TypeDef::new(
    "epoll",
    &[
        constructor!("epoll(sizehint=, flags=)", Epoll::create).role(Role::Collects),
        class_method!("fromfd(fd, /)", |_: Gc<Class>, Int(number): Int| Epoll::owning(number)),
        getter!("closed", |this: Gc<Epoll>| this.number.get() < 0),
        method!("fileno()", |this: Gc<Epoll>| this.open_number().map(int)),
        method!("close()", Epoll::close),
        method!("__del__()", Epoll::close),
        method!("__enter__()", |this: Gc<Epoll>| this.open_number().and(Ok(this))),
        method!("__exit__(*details)", |this: Value, _: Args| call_method(this, "close", &[])),
        method!("register(fd, eventmask=)", |this, target, events| Epoll::control(
            this, target, events, true
        )),
        method!("modify(fd, eventmask)", |this, target, events| Epoll::control(this, target, events, false)),
        method!("unregister(fd)", |this: Gc<Epoll>, Descriptor(target)| {
            checked(epoll::delete(file(this.open_number()?), file(target)))
        }),
        method!("poll(timeout=, maxevents=)", Epoll::poll).role(Role::Collects),
    ],
)
.module("select");

impl Epoll {
    fn create(Int(hint): Int<-1>, Int(flags): Int) -> PyResult<Gc<Epoll>> {
        if hint <= 0 && hint != -1 {
            return Err(value_error("negative sizehint"));
        } else if flags != 0 && flags != libc::EPOLL_CLOEXEC {
            return Err(error!(OSError, "invalid flags"));
        }
        resources::before_naming();
        Epoll::owning(adopt(persisting(|| epoll::create(CreateFlags::CLOEXEC))?) as i32)
    }

    fn owning(number: i32) -> PyResult<Gc<Epoll>> {
        checked(minipy_sys::borrow(number.into()))?;
        let this = new!(Epoll { number: number });
        heap::finalise_later(Value::object(this));
        Epoll::subject(this).hold(kind::READER, true).and(Ok(this))
    }

    fn subject(this: Gc<Epoll>) -> Subject {
        Subject {
            number: this.number.get().into(),
            owner: Value::object(this),
            identity: Some(Default::default()),
        }
    }

    fn open_number(&self) -> PyResult<i32> {
        let number = self.number.get();
        if number < 0 { Err(value_error("I/O operation on closed epoll object")) } else { Ok(number) }
    }

    fn close(this: Gc<Epoll>) {
        if let Ok(number) = this.open_number() {
            Epoll::subject(this).let_go();
            heap::cancel_finaliser(Value::object(this));
            this.number.set(-1);
            // It holds no output, so a failure loses nothing.
            _ = descriptors::close(number.into());
        }
    }

    fn control(this: Gc<Epoll>, Descriptor(target): Descriptor, events: Value, is_new: bool) -> PyResult<()> {
        let events =
            EventFlags::from_bits_retain(present(events).map_or(Ok(USUAL_EVENTS.into()), wide)? as u32);
        let change = if is_new { epoll::add } else { epoll::modify };
        checked(change(file(this.open_number()?), file(target), EventData::new_u64(target as u64), events))
    }

    fn poll(this: Gc<Epoll>, timeout: Value, Int(most): Int<-1>) -> PyResult {
        let (number, timeout) = (this.open_number()?, poll_timeout(timeout, NANOSECONDS)?);
        let most = match most {
            -1 => FD_SETSIZE - 1,
            1.. => most as usize,
            _ => return Err(error!(ValueError, "maxevents must be greater than 0, got {most}")),
        };
        let events = waiting(timeout, |time| {
            let mut events = Vec::<epoll::Event>::new();
            events.try_reserve_exact(most).map_err(|_| Errno::NOMEM)?;
            let time =
                time.map(|time| time.min(Duration::from_millis(i32::MAX as u64)).try_into()).transpose();
            let count = epoll::wait(
                file(number),
                spare_capacity(&mut events),
                time.map_err(io::Error::other)?.as_ref(),
            )?;
            Ok((count > 0).then_some(events))
        })?;
        let events = events.into_iter().flatten();
        Ok(list_of(
            events.map(|epoll::Event { flags, data, .. }| pair(int(data.u64() as i32), int(flags.bits()))),
        ))
    }
}
