//! Raising the exceptions that `lib/_sqlite_errors.py` defines.

use minipy_core::objects::exception::{Exception, to_exception};
use minipy_core::protocol::calls::call;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::new_str;
use minipy_sys_sqlite::Error;
use tracewright::{Gc, Value};

pub(crate) fn error_class(name: &'static str) -> PyResult {
    library("_sqlite_errors", name)
}

fn made_by(name: &'static str, arguments: &[Value]) -> Gc<Exception> {
    let made = error_class(name).and_then(|make| call(make, arguments)).and_then(to_exception);
    made.unwrap_or_else(|error| error)
}

#[cold]
pub(crate) fn new_error(class: &'static str, message: &str) -> Gc<Exception> {
    made_by(class, &[new_str(message)])
}

#[cold]
pub(crate) fn misuse(message: &str) -> Gc<Exception> {
    new_error("ProgrammingError", message)
}

#[cold]
pub(crate) fn closed() -> Gc<Exception> {
    misuse("Cannot operate on a closed database.")
}

/// Why the work of a turn failed. It becomes an exception only afterwards, as making one runs Python.
pub(crate) enum Fault {
    Database(Error),
    Python(Gc<Exception>),
    /// The class and the message of an error that is this module's own.
    Refusal(&'static str, String),
}

pub(crate) type Attempt<T> = Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Database(error)
    }
}

impl From<Gc<Exception>> for Fault {
    fn from(error: Gc<Exception>) -> Fault {
        Fault::Python(error)
    }
}

impl Fault {
    #[cold]
    pub fn raised(self) -> Gc<Exception> {
        match self {
            Fault::Python(error) => error,
            Fault::Refusal(class, message) => new_error(class, &message),
            Fault::Database(Error::Closed) => closed(),
            Fault::Database(Error::InUse) => {
                misuse("Cannot do this while the connection is in a callback or a backup.")
            }
            Fault::Database(Error::Sqlite(code, message)) => {
                made_by("from_code", &[Value::int(code.into()), new_str(&message)])
            }
        }
    }
}
