//! The exception classes that native modules define, such as `zlib.error`.

use tracewright::{Gc, Object, Value, new};

use crate::containers::dict::Dict;
use crate::objects::exception::{Exception, exception_class, new_exception};
use crate::objects::exception_types::Exc;
use crate::objects::layout::Class;
use crate::protocol::calls::call3;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::state::{builtin_class, module_state};
use crate::runtime::values::{new_str, new_tuple, singleton_tuple};

/// The class is made on first use and kept by the VM, so raising it does not depend on the module's attributes.
pub struct ErrorClass {
    pub module: &'static str,
    pub name: &'static str,
    pub base: Exc,
}

#[derive(Object)]
struct ErrorClasses {
    by_full_name: Gc<Dict>,
}

impl ErrorClass {
    pub fn class(&self) -> PyResult<Gc<Class>> {
        let made = module_state(|| new!(ErrorClasses { by_full_name: Dict::new() })).by_full_name;
        let key = new_str(&[self.module, self.name].join("."));
        if let Some(class) = made.get(key)? {
            return from_argument(class);
        }
        let fields = Dict::new();
        fields.set(new_str("__module__"), new_str(self.module))?;
        let bases = new_tuple(&[Value::object(exception_class(self.base))]);
        let meta = Value::object(builtin_class(family::CLASS));
        let class = call3(meta, new_str(self.name), bases, Value::object(fields))?;
        made.set(key, class)?;
        from_argument(class)
    }

    #[cold]
    pub fn error(&self, message: &str) -> Gc<Exception> {
        match self.class() {
            Ok(class) => new_exception(class, singleton_tuple(new_str(message))),
            Err(error) => error,
        }
    }
}
