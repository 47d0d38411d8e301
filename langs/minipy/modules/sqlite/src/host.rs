//! The program's functions, aggregates, collations and hooks, as SQLite calls them.

use std::cmp::Ordering;
use std::rc::Rc;
use std::time::Duration;

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::protocol::calls::{attribute, call, call0, call1, call2};
use minipy_core::protocol::comparisons::{less, truth};
use minipy_core::protocol::conversions::{exact_int, try_index};
use minipy_core::runtime::errors::{PyResult, bare_error, memory_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, type_name};
use minipy_sys_sqlite::{Arguments, Call, Datum, Host, Reply, Stage, code};
use tracewright::{Gc, Mut, Object, Root, Value, Vector, new, take_interrupt, take_signal};

use crate::connection::Connection;
use crate::errors::{misuse, new_error};
use crate::values::{decoded, storable, tuple_of, unchecked_value, with_datum};

const SIGINT: i32 = 2;

/// What the program has given one connection.
#[derive(Object)]
pub(crate) struct Callbacks {
    /// Functions, aggregates' classes and collations, by the numbers that SQLite knows them by.
    pub routines: Gc<Vector<Value>>,
    /// The number for each name, so that defining one again does not take another.
    pub numbers: Gc<Dict>,
    /// The instances of aggregates that are at work, by the numbers of their groups.
    groups: Gc<Dict>,
    latest_group: Mut<u64>,
    pub authorizer: Mut<Value>,
    pub progress: Mut<Value>,
    pub trace: Mut<Value>,
    /// A bit for each signal whose handler is to run at the end of the turn.
    pub signals: Mut<u64>,
}

impl Callbacks {
    pub fn new() -> Gc<Callbacks> {
        new!(Callbacks {
            routines: Vector::new(),
            numbers: Dict::new(),
            groups: Dict::new(),
            latest_group: 0,
            authorizer: NONE,
            progress: NONE,
            trace: NONE,
            signals: 0,
        })
    }

    #[cold]
    pub fn deliver_signals(&self) -> PyResult<()> {
        let (signals, mut outcome) = (self.signals.get(), Ok(()));
        self.signals.set(0);
        for number in (1..=64).filter(|number| signals >> (number - 1) & 1 == 1) {
            outcome = outcome.and(vm().deliver_signal.get().map_or(Ok(()), |deliver| deliver(number)));
        }
        outcome
    }
}

/// It holds the connection whose turn it is.
pub(crate) struct Switchboard(pub Rc<Root<Value>>);

impl Switchboard {
    fn connection(&self) -> Gc<Connection> {
        self.0.get().downcast().expect("SQLite is called only in a turn")
    }

    /// Gives `otherwise` if the hook raises.
    fn ask<T>(&self, hook: Value, otherwise: T, ask: impl FnOnce() -> PyResult<T>) -> T {
        ask().unwrap_or_else(|error| {
            self.connection().swallow(error, hook);
            otherwise
        })
    }
}

impl Connection {
    /// An exception cannot pass through SQLite. Ctrl-C's is kept for the end of the turn.
    fn swallow(&self, error: Gc<Exception>, culprit: Value) {
        if error.is(Exc::KeyboardInterrupt) {
            self.interruption.set(Some(error));
        } else if self.registry.reports_callbacks.get() {
            report_unraisable(error, culprit);
        }
    }

    /// Only Ctrl-C is acted on at once. Any handler of the program's may want the connection, and so must wait.
    fn is_interrupted(&self) -> bool {
        while take_interrupt()
            && let Some(number) = take_signal()
        {
            let is_default =
                || library("_sqlite_methods", "interrupts_by_default").and_then(call0).and_then(truth);
            match if number == SIGINT { is_default() } else { Ok(false) } {
                Ok(false) => {
                    self.callbacks.get().signals.set(self.callbacks.get().signals.get() | 1 << (number - 1))
                }
                outcome => self
                    .interruption
                    .set(Some(outcome.err().unwrap_or_else(|| bare_error(Exc::KeyboardInterrupt)))),
            }
        }
        self.interruption.get().is_some()
    }
}

fn call_on(function: Value, mut arguments: Arguments) -> PyResult {
    let values =
        tuple_of(arguments.len(), |_| match arguments.next().flatten().ok_or_else(memory_error)? {
            Datum::Text(text) => decoded(text).map(Value::object),
            datum => unchecked_value(datum),
        })?;
    call(function, values.as_slice())
}

fn give(reply: &mut Reply, result: Value) -> PyResult<()> {
    let refusal =
        || misuse(&format!("User-defined functions cannot return '{}' values to SQLite", type_name(result)));
    with_datum(storable(result)?.ok_or_else(refusal)?, |datum| reply.give(datum));
    Ok(())
}

/// An exception, and what SQLite's error is to say of it.
type Complaint = (Gc<Exception>, String);

fn advance_aggregate(
    callbacks: Gc<Callbacks>,
    class: Value,
    call: &mut Call,
    arguments: Arguments,
) -> Result<(), Complaint> {
    let blame =
        |name, fault| move |error| (error, format!("user-defined aggregate's '{name}' method {fault}"));
    let (name, gives) = match call.stage {
        Stage::Whole | Stage::Step => ("step", false),
        Stage::Inverse => ("inverse", false),
        Stage::Value => ("value", true),
        Stage::Final => ("finalize", true),
    };
    if *call.group == 0 && call.stage != Stage::Final {
        let instance = call0(class).map_err(blame("__init__", "raised error"))?;
        callbacks.latest_group.set(callbacks.latest_group.get() + 1);
        *call.group = callbacks.latest_group.get();
        callbacks
            .groups
            .set(Value::int(*call.group as i64), instance)
            .map_err(blame("__init__", "raised error"))?;
    }
    let key = Value::int(*call.group as i64);
    let instance =
        if call.stage == Stage::Final { callbacks.groups.remove(key) } else { callbacks.groups.get(key) };
    // A group that had no rows gives `NULL`.
    let Ok(Some(instance)) = instance else { return Ok(()) };
    let method = attribute(instance, name).map_err(blame(name, "not defined"))?;
    let result = call_on(method, arguments).map_err(blame(name, "raised error"))?;
    if gives { give(&mut call.reply, result).map_err(blame(name, "raised error")) } else { Ok(()) }
}

impl Host for Switchboard {
    fn call(&self, mut call: Call, arguments: Arguments) {
        let connection = self.connection();
        let callbacks = connection.callbacks.get();
        let routine = callbacks.routines.get(call.function).unwrap_or(NONE);
        let outcome = match call.stage {
            Stage::Whole => call_on(routine, arguments)
                .and_then(|result| give(&mut call.reply, result))
                .map_err(|error| (error, "user-defined function raised exception".to_owned())),
            _ => advance_aggregate(callbacks, routine, &mut call, arguments),
        };
        let Err((error, message)) = outcome else { return };
        if error.is(Exc::MemoryError) {
            call.reply.fail_for_memory();
        } else if error.is(Exc::OverflowError) {
            call.reply.fail_for_size();
        } else {
            call.reply.fail(&message);
        }
        connection.swallow(error, routine);
    }

    /// SQLite has no way to hear of a collation's failure, so the statement's result is replaced by the exception.
    fn compare(&self, collation: usize, a: &[u8], b: &[u8]) -> Ordering {
        let (connection, zero) = (self.connection(), Value::int(0));
        let function = connection.callbacks.get().routines.get(collation).unwrap_or(NONE);
        let compare = || {
            let result = call2(function, Value::object(decoded(a)?), Value::object(decoded(b)?))?;
            let number = try_index(result)?.unwrap_or(zero);
            Ok(less(zero, number)?.cmp(&less(number, zero)?))
        };
        if connection.interruption.get().is_some() {
            return Ordering::Equal;
        }
        compare().unwrap_or_else(|error| {
            connection.interruption.set(Some(error));
            Ordering::Equal
        })
    }

    fn authorize(&self, action: i32, details: [Option<&[u8]>; 4]) -> i32 {
        let hook = self.connection().callbacks.get().authorizer.get();
        if hook == NONE {
            return 0;
        }
        self.ask(hook, code::DENY, || {
            let mut arguments = [Value::int(action.into()), NONE, NONE, NONE, NONE];
            for (argument, detail) in arguments[1..].iter_mut().zip(details) {
                *argument = detail.map(decoded).transpose()?.map_or(NONE, Value::object);
            }
            let verdict = exact_int(call(hook, &arguments)?).and_then(Value::as_int);
            Ok(verdict.and_then(|verdict| verdict.try_into().ok()).unwrap_or(code::DENY))
        })
    }

    fn trace(&self, sql: &[u8], is_expanded: bool) {
        let hook = self.connection().callbacks.get().trace.get();
        if !is_expanded {
            let error = new_error("DataError", "Expanded SQL string exceeds the maximum string length");
            self.connection().swallow(error, hook);
        }
        self.ask(hook, NONE, || call1(hook, Value::object(decoded(sql)?)));
    }

    fn progress(&self) -> bool {
        let hook = self.connection().callbacks.get().progress.get();
        hook != NONE && self.ask(hook, true, || truth(call0(hook)?))
    }

    fn is_interrupted(&self) -> bool {
        self.connection().is_interrupted()
    }

    fn may_pause(&self, time: Duration) -> bool {
        let connection = self.connection();
        // A finaliser would swallow the interrupt, so that is looked for first.
        let may_pause = !connection.is_interrupted();
        if may_pause {
            connection.before_pausing(time);
        }
        may_pause
    }
}
