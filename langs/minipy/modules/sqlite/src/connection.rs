//! The type `Connection`: opening and closing one, and taking turns on it.

use std::cell::RefCell;
use std::ffi::{CString, OsStr};
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::objects::instantiation::watched;
use minipy_core::objects::layout::{Class, class_of, derive_from, plain};
use minipy_core::protocol::calls::{call1, invoke_after, with_joined};
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::resources::{self, Identity, kind};
use minipy_core::runtime::signature::{Bound, Keywords};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::NONE;
use minipy_core::threads::lock::Lock;
use minipy_core::threads::{Thread, current_thread};
use minipy_core::{getter, method, static_method};
use minipy_os::system::warn_of_unclosed;
use minipy_sys_sqlite::Database;
use tracewright::heap::{self, Resource};
use tracewright::{Args, Gc, Mut, Native, Object, Root, Str, Value, new};

use crate::catalogue;
use crate::cursor::{Cursor, Place};
use crate::errors::{Attempt, Fault, closed, error_class, misuse};
use crate::host::{Callbacks, Switchboard};
use crate::module::{Registry, registry};
use crate::transactions::Control;

/// About what SQLite allocates for a connection, which the collector is told of.
const SIZE: usize = 32 << 10;

#[derive(Object)]
#[object(family = catalogue::CONNECTION)]
pub(crate) struct Connection {
    pub registry: Gc<Registry>,
    database: Native<Database>,
    weight: Native<RefCell<Option<heap::External>>>,
    is_initialised: Mut<bool>,
    /// The only thread that may use it, if there is such.
    owner: Mut<Option<Gc<Thread>>>,

    lock: Gc<Lock>,
    /// Whose turn it is.
    holder: Mut<Option<Gc<Thread>>>,
    /// How many calls share the turn. Those of greenlets may end in any order.
    depth: Mut<usize>,
    /// How callbacks find this. It is set only during a turn, so as not to keep it alive.
    anchor: Native<Rc<Root<Value>>>,
    /// What a callback raised that is to reach the program.
    pub interruption: Mut<Option<Gc<Exception>>>,
    pub callbacks: Mut<Gc<Callbacks>>,

    /// By their text, the oldest first.
    pub queries: Gc<Dict>,
    pub capacity: Mut<usize>,
    /// How many readings and blobs it has.
    pub readings: Mut<usize>,
    /// How many of them were left by the last look.
    pub readings_in_use: Mut<usize>,
    pub is_on_disk: Mut<bool>,
    pub shares_cache: Mut<bool>,
    /// It is open, and another connection may have the same database.
    pub is_rival: Mut<bool>,

    pub control: Mut<Control>,
    /// A string, or None.
    pub isolation_level: Mut<Value>,
    pub detects: Mut<i64>,
    pub row_factory: Mut<Value>,
    pub text_factory: Mut<Value>,
}

/// A connection as the program sees it, which may be of a subclass, and its state.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub object: Value,
    pub state: Gc<Connection>,
}

impl Deref for Link {
    type Target = Connection;

    #[inline]
    fn deref(&self) -> &Connection {
        &self.state
    }
}

impl NativeParameter for Link {
    #[inline]
    fn take(bound: &mut Bound) -> PyResult<Link> {
        let object = bound.take_named();
        Link::of(object)
            .ok_or_else(|| type_error_about("argument must be sqlite3.Connection, not {}", object))
    }
}

/// A parameter that is an open connection, which this thread may use.
#[derive(Clone, Copy)]
pub(crate) struct Usable(pub Link);

impl NativeParameter for Usable {
    #[inline]
    fn take(bound: &mut Bound) -> PyResult<Usable> {
        let link = Link::take(bound)?;
        link.check().and(Ok(Usable(link)))
    }
}

/// A method that is a function of `lib/_sqlite_methods.py`.
macro_rules! in_python {
    ($name:literal) => {
        in_python!($name => $name)
    };
    ($name:literal => $function:literal) => {
        method!(concat!($name, "(*args, **kwargs)"), |this: Link, args: Args, keywords: Keywords| {
            let function = library("_sqlite_methods", $function)?;
            with_joined(args, keywords, |args, names| invoke_after(function, this.object, args, names))
        })
    };
}

macro_rules! error_class {
    ($name:literal) => {
        getter!($name, |_: Link| error_class($name))
    };
}

pub(crate) const CONNECTION: TypeDef = TypeDef::new(
    "Connection",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", Link::blank),
        in_python!("__init__" => "initialise"),
        method!("__del__()", Link::finalise),
        method!("__call__(sql=, /)", |Usable(this), sql: Option<Gc<Str>>| {
            let sql = sql.ok_or_else(|| type_error("a connection is called with the SQL to check"))?;
            this.give_back(this.take_query(sql)?, true)
        }),
        method!("__enter__()", |this: Link| this.check_open().and(Ok(this.object))),
        method!("__exit__(type, value, traceback, /)", Link::leave).role(Role::Collects),
        method!("close()", |this: Link| this.check_thread().and_then(|()| this.close())),
        method!("commit()", |Usable(this)| this.commit()).role(Role::Collects),
        method!("rollback()", |Usable(this)| this.roll_back()).role(Role::Collects),
        method!("cursor(factory=)", Link::cursor),
        method!("execute(sql, parameters=, /)", |Usable(this), sql, parameters| {
            Cursor::on(this).execute(sql, parameters)
        })
        .role(Role::Collects),
        method!("executemany(sql, parameters, /)", |Usable(this), sql, rows| Cursor::on(this)
            .execute_many(sql, rows))
        .role(Role::Collects),
        method!("executescript(sql_script, /)", |Usable(this), script| Cursor::on(this)
            .execute_script(script))
        .role(Role::Collects),
        method!("interrupt()", |this: Link| this.check_open().map(|()| this.database.lend().interrupt())),
        in_python!("backup"),
        in_python!("blobopen"),
        in_python!("create_aggregate"),
        in_python!("create_collation"),
        in_python!("create_function"),
        in_python!("create_window_function"),
        in_python!("deserialize"),
        in_python!("enable_load_extension"),
        in_python!("getconfig"),
        in_python!("getlimit"),
        in_python!("iterdump"),
        in_python!("load_extension"),
        in_python!("serialize"),
        in_python!("set_authorizer"),
        in_python!("set_progress_handler"),
        in_python!("set_trace_callback"),
        in_python!("setconfig"),
        in_python!("setlimit"),
        getter!("autocommit", |Usable(this)| this.control.get().value(), |Usable(this), value| {
            this.set_control(Control::of(value)?)
        }),
        getter!(
            "isolation_level",
            |this: Link| this.check_open().and(Ok(this.isolation_level.get())),
            |this: Link, level| this.set_isolation_level(level)
        ),
        getter!("in_transaction", |this: Link| this.check_open().and_then(|()| this.is_in_transaction())),
        getter!("total_changes", |this: Link| {
            this.check_open().and_then(|()| this.in_turn(|database| Ok(database.total_changes()?)))
        }),
        getter!("row_factory", |this: Link| this.row_factory.get(), |this: Link, it| this
            .row_factory
            .set(it)),
        getter!("text_factory", |this: Link| this.text_factory.get(), |this: Link, it| this
            .text_factory
            .set(it)),
        error_class!("Warning"),
        error_class!("Error"),
        error_class!("InterfaceError"),
        error_class!("DatabaseError"),
        error_class!("DataError"),
        error_class!("OperationalError"),
        error_class!("IntegrityError"),
        error_class!("InternalError"),
        error_class!("ProgrammingError"),
        error_class!("NotSupportedError"),
    ],
)
.module("sqlite3")
.subclassable();

impl Link {
    #[inline]
    pub fn of(object: Value) -> Option<Link> {
        plain(object).downcast().map(|state| Link { object, state })
    }

    fn blank(class: Gc<Class>) -> PyResult {
        if class.layout != catalogue::CONNECTION {
            return Err(type_error_about(
                "expected a subclass of sqlite3.Connection, not {}",
                Value::object(class),
            ));
        }
        let anchor = Rc::new(Root::new(NONE));
        let state = Value::object(new!(Connection {
            registry: registry(),
            database: Database::new(Box::new(Switchboard(Rc::clone(&anchor)))),
            is_initialised: false,
            owner: None,
            lock: Lock::new(),
            holder: None,
            depth: 0,
            anchor,
            interruption: None,
            callbacks: Callbacks::new(),
            queries: Dict::new(),
            capacity: 0,
            readings: 0,
            readings_in_use: 0,
            weight: RefCell::new(None),
            is_on_disk: false,
            shares_cache: false,
            is_rival: false,
            control: Control::Legacy,
            isolation_level: NONE,
            detects: 0,
            row_factory: NONE,
            text_factory: NONE,
        }));
        Ok(if class.is_builtin { state } else { derive_from(class, state) })
    }

    /// `patience` is in milliseconds.
    pub fn open(
        self,
        name: BytesLike,
        is_uri: bool,
        patience: i64,
        detects: i64,
        is_for_one_thread: bool,
        capacity: i64,
    ) -> PyResult<()> {
        let name = CString::new(&*name).map_err(|_| value_error("embedded null byte"))?;
        self.close()?;
        self.is_initialised.set(false);
        resources::before_naming();
        let patience = patience.clamp(0, i32::MAX.into()) as i32;
        let path = self.in_turn(|database| {
            Ok(database.open(&name, is_uri, patience).and_then(|()| database.path())?)
        })?;
        self.is_initialised.set(true);
        self.owner.set(is_for_one_thread.then(current_thread));
        self.control.set(Control::Legacy);
        self.detects.set(detects);
        self.capacity.set(capacity.max(0) as usize);
        self.row_factory.set(NONE);
        self.text_factory.set(Value::object(builtin_class(family::STR)));
        self.weight.replace(Some(heap::External::new(SIZE)));
        watched(self.object);

        let has = |option: &[u8]| name.as_bytes().windows(option.len()).any(|window| window == option);
        let status = rustix::fs::stat(OsStr::from_bytes(&path)).ok();
        self.is_on_disk.set(status.is_some());
        self.shares_cache.set(has(b"cache=shared"));
        if let Some(status) = status {
            Resource::open(self.object, kind::WRITER, Identity::of(&status).key);
        } else if name.as_bytes().starts_with(b"file:") {
            Resource::open(self.object, kind::QUERY, 0);
        } else {
            return Ok(());
        }
        self.is_rival.set(true);
        self.registry.rivals.set(self.registry.rivals.get() + 1);
        Ok(())
    }

    fn close(self) -> PyResult<()> {
        if !self.database.lend().is_open() {
            return Ok(());
        }
        if self.control.get() == Control::Manual && self.is_in_transaction()? {
            self.run(b"ROLLBACK")?;
        }
        self.in_turn(|database| Ok(database.close()?))?;
        self.queries.clear();
        self.weight.take();
        self.callbacks.set(Callbacks::new());
        Resource::close(self.object);
        self.registry.count_release();
        self.registry.rivals.set(self.registry.rivals.get() - usize::from(self.is_rival.get()));
        self.is_rival.set(false);
        if class_of(self.object).is_builtin {
            heap::cancel_finaliser(self.object);
        }
        Ok(())
    }

    pub fn finalise(self) {
        if self.database.lend().is_open() && !self.postpones(self.object) {
            warn_of_unclosed("unclosed database in", self.object);
            self.close().unwrap_or_else(|error| report_unraisable(error, self.object));
        }
    }

    fn cursor(Usable(this): Usable, factory: Option<Value>) -> PyResult {
        let Some(factory) = factory else { return Ok(Cursor::on(this).object) };
        let object = call1(factory, this.object)?;
        let place = Place::of(object)
            .ok_or_else(|| type_error_about("factory must return a cursor, not {}", object))?;
        if this.row_factory.get() != NONE {
            place.row_factory.set(this.row_factory.get());
        }
        Ok(object)
    }
}

impl Connection {
    #[inline]
    pub fn check_open(&self) -> PyResult<()> {
        match (self.database.lend().is_open(), self.is_initialised.get()) {
            (true, true) => Ok(()),
            (_, true) => Err(closed()),
            (_, false) => Err(misuse("Base Connection.__init__ not called.")),
        }
    }

    #[inline]
    pub fn check_thread(&self) -> PyResult<()> {
        match self.owner.get() {
            _ if !self.is_initialised.get() => self.check_open(),
            Some(owner) if owner.ident != current_thread().ident => Err(misuse(&format!(
                "SQLite objects created in a thread can only be used in that same thread. The object was created in \
                 thread id {} and this is thread id {}.",
                owner.ident,
                current_thread().ident
            ))),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn check(&self) -> PyResult<()> {
        self.check_thread().and_then(|()| self.check_open())
    }

    /// Whether it is any thread's turn.
    pub fn is_engaged(&self) -> bool {
        self.lock.is_held()
    }

    /// Only for what outlasts a turn. Each call on it needs one.
    pub fn with_database<T>(&self, work: impl FnOnce(&Database) -> T) -> T {
        work(&self.database.lend())
    }

    /// Waits for a turn, unless this thread has it already.
    #[inline]
    pub fn attempt<T>(&self, work: impl FnOnce(&Database) -> Attempt<T>) -> Attempt<T> {
        if self.holder.get() != Some(current_thread()) {
            if !self.lock.try_acquire() {
                self.lock.acquire(None)?;
            }
            self.holder.set(Some(current_thread()));
            self.anchor.lend().set(Value::object(Gc::of(self)));
        }
        let (sharing, turns) = (usize::from(self.shares_cache.get()), &self.registry.sharing_turns);
        turns.set(turns.get() + sharing);
        self.depth.set(self.depth.get() + 1);
        let mut outcome = work(&self.database.lend());
        self.depth.set(self.depth.get() - 1);
        turns.set(turns.get() - sharing);
        if let Some(error) = self.interruption.get() {
            self.interruption.set(None);
            outcome = Err(Fault::Python(error));
        }
        if self.depth.get() == 0 {
            self.anchor.lend().set(NONE);
            self.holder.set(None);
            self.lock.release();
            if !self.registry.postponed.is_empty() {
                self.registry.finalise_postponed();
            }
            if self.callbacks.get().signals.get() != 0 {
                self.callbacks.get().deliver_signals()?;
            }
        }
        outcome
    }

    #[inline]
    pub fn in_turn<T>(&self, work: impl FnOnce(&Database) -> Attempt<T>) -> PyResult<T> {
        self.attempt(work).map_err(Fault::raised)
    }
}
