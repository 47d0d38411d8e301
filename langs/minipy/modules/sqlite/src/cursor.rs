//! The type `Cursor`: running statements, and fetching their rows.

use std::ops::Deref;

use minipy_core::containers::list::List;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::{call1, call2};
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::declare::{Role, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, present};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::{error, getter, method, next, static_method};
use minipy_sys_sqlite::{Datum, Statement};
use tracewright::{Gc, Mut, Object, Str, Value, Vector, new};

use crate::connection::Link;
use crate::dropped::Reading;
use crate::errors::{Attempt, Fault, misuse};
use crate::query::{Columns, Query, check_length};
use crate::transactions::Control;
use crate::values::{c_string, tuple_of, unchecked_value, with_datum};
use crate::{catalogue, row};

#[derive(Object)]
#[object(family = catalogue::CURSOR)]
pub(crate) struct Cursor {
    /// None until `__init__`.
    connection: Mut<Value>,
    reading: Mut<Option<Gc<Reading>>>,
    description: Mut<Value>,
    /// For each column, its converter or None. There is no tuple if none has one.
    converters: Mut<Option<Tuple>>,
    row_count: Mut<i64>,
    last_row: Mut<Value>,
    batch_size: Mut<i64>,
    pub row_factory: Mut<Value>,
    is_closed: Mut<bool>,
    /// It is in the middle of a method, which has called Python or let other threads run.
    is_busy: Mut<bool>,
}

/// A cursor as the program sees it, which may be of a subclass, and its state.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub object: Value,
    state: Gc<Cursor>,
}

impl Deref for Place {
    type Target = Cursor;

    #[inline]
    fn deref(&self) -> &Cursor {
        &self.state
    }
}

impl NativeParameter for Place {
    #[inline]
    fn take(bound: &mut Bound) -> PyResult<Place> {
        Place::expected(bound.take_named())
    }
}

pub(crate) const CURSOR: TypeDef = TypeDef::new(
    "Cursor",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| match class.layout {
            catalogue::CURSOR if class.is_builtin => Ok(Value::object(Cursor::new(NONE, NONE))),
            catalogue::CURSOR => Ok(derive_from(class, Value::object(Cursor::new(NONE, NONE)))),
            _ => Err(type_error_about("expected a subclass of sqlite3.Cursor, not {}", Value::object(class))),
        }),
        method!("__init__(connection, /)", Place::initialise),
        method!("__iter__()", |this: Place| this.object),
        next!(|this: Value| Place::expected(this)?.fetch()),
        method!("execute(sql, parameters=, /)", Place::execute).role(Role::Collects),
        method!("executemany(sql, seq_of_parameters, /)", Place::execute_many).role(Role::Collects),
        method!("executescript(sql_script, /)", Place::execute_script).role(Role::Collects),
        method!("fetchone()", |this: Place| Ok(this.fetch()?.unwrap_or(NONE))),
        method!("fetchmany(size=)", |this: Place, size: Option<i64>| {
            this.fetch_many(size.map_or(Ok(this.batch_size.get()), checked_size)?)
        }),
        method!("fetchall()", |this: Place| this.fetch_many(i64::MAX)),
        method!("close()", Place::close),
        method!("setinputsizes(sizes, /)", |_: Place, _: Value| ()),
        method!("setoutputsize(size, column=, /)", |_: Place, _: Value, _: Value| ()),
        getter!("connection", |this: Place| this.connection.get()),
        getter!("description", |this: Place| this.description.get()),
        getter!("lastrowid", |this: Place| this.last_row.get()),
        getter!("rowcount", |this: Place| this.row_count.get()),
        getter!("arraysize", |this: Place| this.batch_size.get(), |this: Place, size| {
            checked_size(size).map(|size| this.batch_size.set(size))
        }),
        getter!("row_factory", |this: Place| this.row_factory.get(), |this: Place, it| this
            .row_factory
            .set(it)),
    ],
)
.module("sqlite3")
.subclassable();

fn checked_size(size: i64) -> PyResult<i64> {
    match size {
        ..0 => Err(value_error("value must be positive")),
        0..=0xFFFF_FFFF => Ok(size),
        _ => Err(error!(OverflowError, "Python int too large for C uint32_t")),
    }
}

fn text_argument(value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().ok_or_else(|| type_error_about("the SQL must be str, not {}", value))
}

impl Cursor {
    #[inline]
    fn new(connection: Value, row_factory: Value) -> Gc<Cursor> {
        new!(Cursor {
            connection,
            reading: None,
            description: NONE,
            converters: None,
            row_count: -1,
            last_row: NONE,
            batch_size: 1,
            row_factory,
            is_closed: false,
            is_busy: false,
        })
    }

    #[inline]
    pub fn on(link: Link) -> Place {
        let state = Cursor::new(link.object, link.row_factory.get());
        Place { object: Value::object(state), state }
    }

    pub fn description(&self) -> Value {
        self.description.get()
    }

    #[inline]
    fn link(&self) -> PyResult<Link> {
        let link =
            Link::of(self.connection.get()).ok_or_else(|| misuse("Base Cursor.__init__ not called."))?;
        link.check().and_then(|()| self.check_idle()).and(Ok(link))
    }

    #[inline]
    fn check_idle(&self) -> PyResult<()> {
        if self.is_busy.get() { Err(misuse("Recursive use of cursors not allowed.")) } else { Ok(()) }
    }

    #[inline]
    fn while_busy<T>(&self, work: impl FnOnce(Link) -> PyResult<T>) -> PyResult<T> {
        if self.is_closed.get() {
            return Err(misuse("Cannot operate on a closed cursor."));
        }
        let link = self.link()?;
        self.is_busy.set(true);
        let outcome = work(link);
        self.is_busy.set(false);
        outcome
    }

    #[inline]
    fn end_reading(&self, is_reset: bool) -> PyResult<()> {
        let Some(reading) = self.reading.get() else { return Ok(()) };
        self.reading.set(None);
        reading.end(is_reset)
    }

    /// Prepares for a statement, and lends it to `work`, which tells whether it has stopped at a row.
    #[inline]
    fn with_query(&self, sql: Value, work: impl FnOnce(Link, Gc<Query>) -> PyResult<bool>) -> PyResult<()> {
        let sql = text_argument(sql)?;
        self.while_busy(|link| {
            self.end_reading(false)?;
            self.description.set(NONE);
            self.row_count.set(-1);
            let query = link.take_query(sql)?;
            match link.before_query(query).and_then(|()| work(link, query)) {
                Ok(true) => {
                    self.reading.set(Some(Reading::begin(link.state, query)));
                    Ok(())
                }
                Ok(false) => link.give_back(query, true),
                Err(error) => {
                    self.row_count.set(-1);
                    _ = link.give_back(query, false);
                    Err(error)
                }
            }
        })
    }

    #[inline]
    fn begin(&self, link: Link, query: Gc<Query>) -> PyResult<()> {
        if !query.changes_rows {
            return Ok(());
        }
        self.row_count.set(0);
        link.begin_implicitly()
    }

    /// Tells whether there is a row.
    #[inline]
    fn step(&self, query: Gc<Query>, statement: &mut Statement) -> Attempt<bool> {
        let has_row = statement.step()?;
        if !has_row && query.changes_rows {
            self.row_count.set(self.row_count.get() + statement.changes());
        }
        Ok(has_row)
    }

    fn choose_converters(&self, link: Link, columns: Gc<Columns>) -> PyResult<()> {
        let chosen = Vector::with_capacity(columns.type_names.len());
        for names in columns.type_names.iter() {
            let found = names.iter().find_map(|name| link.registry.converters.get(name).transpose());
            chosen.push(found.transpose()?.unwrap_or(NONE));
        }
        self.converters.set(chosen.iter().any(|converter| converter != NONE).then(|| chosen.to_frozen()));
        Ok(())
    }

    #[inline]
    fn converter(&self, position: usize) -> Option<Value> {
        let converter = self.converters.get()?.as_slice().get(position).copied();
        converter.filter(|&converter| converter != NONE)
    }

    /// The current row. A column that has a converter is given as bytes, and text is checked only if it `is_for_str`.
    #[inline]
    fn read_row(&self, statement: &mut Statement, is_for_str: bool) -> Attempt<Tuple> {
        tuple_of(statement.column_count(), |position| {
            let is_converted = self.converter(position).is_some();
            Ok(match statement.column(position, is_converted)? {
                Datum::Text([]) | Datum::Blob([]) if is_converted => NONE,
                Datum::Text(data) if is_converted => unchecked_value(Datum::Blob(data))?,
                Datum::Text(text) if is_for_str && !text.is_ascii() && str::from_utf8(text).is_err() => {
                    let text = text.to_vec();
                    return Err(undecodable(statement.column_name(position), &text));
                }
                datum => unchecked_value(datum)?,
            })
        })
    }

    /// Applies the converters and the text factory to what [`read_row`](Self::read_row) gave.
    fn convert(&self, row: Tuple, text_factory: Option<Value>) -> PyResult<Tuple> {
        tuple_of(row.len(), |position| {
            let value = row.get(position);
            match (self.converter(position), text_factory, value.downcast::<Str>()) {
                (Some(converter), ..) if value.is::<Bytes>() => call1(converter, value),
                (None, Some(factory), Some(text)) => call1(factory, bytes_of(text)),
                _ => Ok(value),
            }
        })
    }

    /// It steps past the row, so that the statement's locks are released as soon as the last has been fetched.
    #[inline]
    fn next_values(&self, link: Link) -> PyResult<Option<Tuple>> {
        let Some(query) = self.reading.get().and_then(|reading| reading.query.get()) else { return Ok(None) };
        let is_for_str = link.text_factory.get() == Value::object(builtin_class(family::STR));
        let (text_factory, mut has_stepped) = ((!is_for_str).then(|| link.text_factory.get()), false);
        let outcome = link.in_turn(|database| {
            let mut statement = database.statement(query.handle())?;
            let row = self.read_row(&mut statement, is_for_str)?;
            has_stepped = true;
            Ok((row, self.step(query, &mut statement)?))
        });
        let row = match outcome {
            Ok((row, true)) => row,
            Ok((row, false)) => self.end_reading(true).and(Ok(row))?,
            Err(error) => return Err(if has_stepped { self.abandon(error) } else { error }),
        };
        if is_for_str && self.converters.get().is_none() {
            Ok(Some(row))
        } else {
            self.convert(row, text_factory).map(Some)
        }
    }

    #[cold]
    fn abandon(&self, error: Gc<Exception>) -> Gc<Exception> {
        self.row_count.set(-1);
        _ = self.end_reading(false);
        error
    }
}

#[cold]
fn undecodable(column: &[u8], text: &[u8]) -> Fault {
    let [column, text] = [column, &text[..text.len().min(150)]].map(String::from_utf8_lossy);
    Fault::Refusal(
        "OperationalError",
        format!("Could not decode to UTF-8 column '{column}' with text '{text}'"),
    )
}

#[inline]
fn bind(statement: &mut Statement, values: Tuple) -> Attempt<()> {
    for (position, value) in values.iter().enumerate() {
        with_datum(value, |datum| statement.bind(position, datum))?;
    }
    Ok(())
}

impl Place {
    #[inline]
    pub fn of(object: Value) -> Option<Place> {
        plain(object).downcast().map(|state| Place { object, state })
    }

    #[inline]
    fn expected(object: Value) -> PyResult<Place> {
        Place::of(object).ok_or_else(|| type_error_about("argument must be sqlite3.Cursor, not {}", object))
    }

    fn initialise(self, link: Link) -> PyResult<()> {
        self.check_idle()?;
        self.end_reading(false)?;
        self.connection.set(link.object);
        [&self.description, &self.last_row, &self.row_factory].iter().for_each(|field| field.set(NONE));
        self.converters.set(None);
        self.row_count.set(-1);
        self.batch_size.set(1);
        link.check_thread()
    }

    fn close(self) -> PyResult<()> {
        self.link()?;
        self.is_closed.set(true);
        self.end_reading(false)
    }

    pub fn execute(self, sql: Value, parameters: Value) -> PyResult {
        self.with_query(sql, |link, query| {
            self.begin(link, query)?;
            let values =
                link.registry.bindings(query, present(parameters).unwrap_or(Value::object(empty_tuple())))?;
            let (has_row, columns) = link.persist(|database| {
                let mut statement = database.statement(query.handle())?;
                bind(&mut statement, values)?;
                let has_row = self.step(query, &mut statement)?;
                self.last_row.set(Value::int(statement.last_row()));
                Ok((has_row, query.columns(&mut statement, link.detects.get())))
            })?;
            self.description.set(columns.description);
            if has_row && link.detects.get() != 0 {
                self.choose_converters(link, columns)?;
            }
            Ok(has_row)
        })?;
        Ok(self.object)
    }

    pub fn execute_many(self, sql: Value, rows: Value) -> PyResult {
        self.with_query(sql, |link, query| {
            let rows = iterate(rows)?;
            if query.is_read_only {
                return Err(misuse("executemany() can only execute DML statements."));
            }
            self.begin(link, query)?;
            while let Some(parameters) = next(rows)? {
                let values = link.registry.bindings(query, parameters)?;
                let columns = link.persist(|database| {
                    let mut statement = database.statement(query.handle())?;
                    bind(&mut statement, values)?;
                    while self.step(query, &mut statement)? {}
                    Ok(query.columns(&mut statement, link.detects.get()))
                })?;
                self.description.set(columns.description);
                check_interrupt()?;
            }
            Ok(false)
        })?;
        Ok(self.object)
    }

    pub fn execute_script(self, script: Value) -> PyResult {
        let script = c_string(text_argument(script)?)?;
        self.while_busy(|link| {
            link.in_turn(|database| check_length(database, script.as_bytes()))?;
            link.before_statement()?;
            if link.control.get() == Control::Legacy {
                link.commit()?;
            }
            let mut rest = script.as_bytes_with_nul();
            while rest.len() > 1 {
                rest = link.run(rest)?;
                check_interrupt()?;
            }
            Ok(self.object)
        })
    }

    #[inline]
    fn fetch(self) -> PyResult<Option<Value>> {
        let Some(values) = self.while_busy(|link| self.next_values(link))? else { return Ok(None) };
        Ok(Some(match self.row_factory.get() {
            NONE => Value::object(values),
            factory if factory == Value::object(class_on_demand(catalogue::ROW)?) => {
                row::new_row(self, values)
            }
            factory => call2(factory, self.object, Value::object(values))?,
        }))
    }

    fn fetch_many(self, most: i64) -> PyResult<Gc<List>> {
        let rows = List::new();
        self.while_busy(|_| Ok(()))?;
        while (rows.len() as i64) < most
            && let Some(row) = self.fetch()?
        {
            rows.try_push(row)?;
            check_interrupt()?;
        }
        Ok(rows)
    }
}
