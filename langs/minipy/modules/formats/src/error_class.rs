//! The classes of the exceptions that are a module's own, such as `struct.error`.

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception::{Exception, exception_class, new_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::call3;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{new_str, new_tuple, singleton_tuple};
use tracewright::{Gc, Mut, Value};

/// The subclass of `Exception` that `kept` holds. The first call makes it.
pub(crate) fn error_class(kept: &Mut<Option<Gc<Class>>>, module: &str, name: &str) -> PyResult<Gc<Class>> {
    if let Some(class) = kept.get() {
        return Ok(class);
    }
    let (bases, fields) = (new_tuple(&[Value::object(exception_class(Exc::Exception))]), Dict::new());
    fields.set(new_str("__module__"), new_str(module))?;
    let class =
        call3(Value::object(builtin_class(family::CLASS)), new_str(name), bases, Value::object(fields))?;
    kept.set(class.downcast());
    from_argument(class)
}

#[cold]
pub(crate) fn instance_of(class: PyResult<Gc<Class>>, message: std::fmt::Arguments) -> Gc<Exception> {
    class.map_or_else(
        |error| error,
        |class| new_exception(class, singleton_tuple(new_str(&message.to_string()))),
    )
}
