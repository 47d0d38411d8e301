//! The module `_sqlite`, and what all of a VM's connections share.

use minipy_core::containers::dict::Dict;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, present};
use minipy_core::{constant, function};
use minipy_sys_sqlite::{is_complete, version};
use tracewright::{Gc, Mut, Object, Str, Value, Vector, new};

use crate::connection::{Link, Usable};
use crate::errors::misuse;
use crate::transactions::{Control, checked_level};
use crate::values::c_string;
use crate::{catalogue, rare};

#[derive(Object)]
pub(crate) struct Registry {
    /// By pairs of a type and a protocol.
    pub adapters: Gc<Dict>,
    /// By the names of types, in capitals.
    pub converters: Gc<Dict>,
    /// One of the types that SQL has too has an adapter.
    pub adapts_everything: Mut<bool>,
    /// The class `PrepareProtocol`, or None until it is needed.
    protocol: Mut<Value>,
    pub reports_callbacks: Mut<bool>,
    /// How many open connections may have a database in common with another.
    pub rivals: Mut<usize>,
    /// How many readings withhold changes from other connections.
    pub unfinished_changes: Mut<usize>,
    /// It changes whenever a reading, a blob or a connection ends.
    pub releases: Mut<u64>,
    /// How many turns are under way on connections that share a cache.
    pub sharing_turns: Mut<usize>,
    /// Dead objects that are to be finalised at the end of a turn.
    pub postponed: Gc<Vector<Value>>,
}

pub(crate) fn registry() -> Gc<Registry> {
    module_state(|| {
        new!(Registry {
            adapters: Dict::new(),
            converters: Dict::new(),
            adapts_everything: false,
            protocol: NONE,
            reports_callbacks: false,
            rivals: 0,
            unfinished_changes: 0,
            releases: 0,
            sharing_turns: 0,
            postponed: Vector::new(),
        })
    })
}

impl Registry {
    pub fn protocol(&self) -> PyResult {
        if self.protocol.get() == NONE {
            self.protocol.set(library("_sqlite3", "PrepareProtocol")?);
        }
        Ok(self.protocol.get())
    }
}

fn adapt(object: Value, protocol: Option<Value>, otherwise: Value) -> PyResult {
    let protocol = protocol.map_or_else(|| registry().protocol(), Ok)?;
    registry().adapt(object, protocol)?.or(present(otherwise)).ok_or_else(|| misuse("can't adapt"))
}

pub(crate) const SQLITE: ModuleDef = ModuleDef {
    name: "_sqlite",
    members: &[
        constant!("Connection", || class_on_demand(catalogue::CONNECTION)),
        constant!("Cursor", || class_on_demand(catalogue::CURSOR)),
        constant!("Reading", || class_on_demand(catalogue::READING)),
        constant!("Row", || class_on_demand(catalogue::ROW)),
        constant!("adapters", || registry().adapters),
        constant!("converters", || registry().converters),
        constant!("sqlite_version", version),
        function!("adapt(obj, proto=, alt=, /)", adapt),
        function!("register_adapter(type, adapter, /)", |class, adapter| registry()
            .register_adapter(class, adapter)),
        function!("enable_callback_tracebacks(enable, /)", |is_on: i64| registry()
            .reports_callbacks
            .set(is_on != 0)),
        function!("complete_statement(statement)", |sql: Gc<Str>| Ok(is_complete(&c_string(sql)?))),
        function!("check(connection, /)", |_: Usable| ()),
        function!("check_open(connection, /)", |this: Link| this.check_open()),
        function!("check_transactions(isolation_level, autocommit, /)", |level, control| {
            checked_level(level).and(Control::of(control)).map(drop)
        }),
        function!(
            "open(connection, name, is_uri, patience, detects, is_for_one_thread, capacity, /)",
            Link::open
        )
        .role(Role::Collects),
        function!(
            "start_transactions(connection, isolation_level, autocommit, /)",
            |Usable(this), level, control| {
                this.isolation_level.set(checked_level(level)?);
                this.set_control(Control::of(control)?)
            }
        ),
        function!(
            "define_function(connection, name, count, kind, routine, is_deterministic, /)",
            rare::define_function
        )
        .role(Role::Collects),
        function!("define_collation(connection, name, order, /)", rare::define_collation)
            .role(Role::Collects),
        function!("set_hook(connection, name, function, count=, /)", rare::set_hook),
        function!("limit(connection, category, value, /)", rare::limit),
        function!("configure(connection, option, value=, /)", rare::configure),
        function!("serialize(connection, name, /)", rare::serialize),
        function!("deserialize(connection, data, name, /)", rare::deserialize).role(Role::Collects),
        function!("allow_extensions(connection, are_allowed, /)", rare::allow_extensions),
        function!("load_extension(connection, path, function=, /)", rare::load_extension),
        function!("back_up(source, target, name, pages, report, /)", rare::back_up).role(Role::Collects),
        function!(
            "open_blob(connection, owner, database, table, column, row, is_writable, /)",
            rare::open_blob
        )
        .role(Role::Collects),
        function!("close_blob(connection, owner, handle, /)", rare::close_blob),
        function!("read_blob(connection, handle, offset, length, /)", rare::read_blob),
        function!("write_blob(connection, handle, offset, data, /)", rare::write_blob),
        function!("postpones(connection, object, /)", |this: Link, object| this.postpones(object)),
    ],
};
