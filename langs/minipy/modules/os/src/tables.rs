//! Help with the tables of modules: many constants at once, rows from several files, and classes of errors.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception::{Exception, exception_class, new_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::call3;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::state::{builtin_class, module_state};
use minipy_core::runtime::values::{new_str, new_tuple};
use tracewright::{Frozen, Gc, Object, Value, intern, new};

/// Named integers. Unlike a row for each, they need no relocating at start-up.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    /// Each is followed by a space. A leading underscore is not part of the name.
    pub names: &'static str,
    pub values: &'static [i64],
}

impl Numbers {
    pub fn iter(self) -> impl Iterator<Item = (&'static str, i64)> {
        let names = self.names.split(' ').map(|name| name.strip_prefix('_').unwrap_or(name));
        names.zip(self.values.iter().copied())
    }

    pub fn to_dict(self) -> PyResult<Gc<Dict>> {
        let dict = Dict::new();
        self.iter().try_for_each(|(name, value)| dict.set(Value::object(intern(name)), Value::int(value)))?;
        Ok(dict)
    }
}

/// The [`Numbers`] that have these names in `libc`, and then those whose values are given.
macro_rules! numbers {
    ($($name:ident)* $(; $($own:ident = $value:expr),* $(,)?)?) => {
        $crate::tables::Numbers {
            names: concat!($(stringify!($name), " ",)* $($(stringify!($own), " ",)*)?),
            values: &[$(libc::$name as i64,)* $($($value as i64,)*)?],
        }
    };
}
pub(crate) use numbers;

/// One row that makes each of these [`numbers!`] a member of the module.
macro_rules! constants {
    ($($names:tt)*) => { minipy_core::constant!("*", || const { $crate::tables::numbers!($($names)*) }.to_dict()) };
}
pub(crate) use constants;

/// A function that may look for dropped resources.
macro_rules! looking {
    ($($row:tt)+) => { minipy_core::function!($($row)+).role(minipy_core::runtime::declare::Role::Collects) };
}
pub(crate) use looking;

/// The rows of several tables, as one.
macro_rules! joined {
    ($($part:expr),+ $(,)?) => { &const { $crate::tables::join::<{ 0 $(+ $part.len())+ }>(&[$($part),+]) } };
}
pub(crate) use joined;

pub(crate) const fn join<const N: usize>(parts: &[&[Member]]) -> [Member; N] {
    let (mut all, mut filled, mut next) = ([parts[0][0]; N], 0, 0);
    while next < parts.len() {
        all.split_at_mut(filled).1.split_at_mut(parts[next].len()).0.copy_from_slice(parts[next]);
        (filled, next) = (filled + parts[next].len(), next + 1);
    }
    all
}

pub(crate) fn list_of(items: impl IntoIterator<Item = Value>) -> Value {
    let list = List::new();
    items.into_iter().for_each(|item| list.push(item));
    Value::object(list)
}

pub(crate) fn int(number: impl Into<i64>) -> Value {
    Value::int(number.into())
}

/// The exception classes that have been made, by name.
#[derive(Object)]
struct ErrorClasses {
    made: Gc<Dict>,
}

/// An exception class that a module defines.
#[derive(Clone, Copy)]
pub(crate) struct ErrorClass {
    pub module: &'static str,
    pub name: &'static str,
    pub base: Exc,
}

impl ErrorClass {
    pub fn class(self) -> PyResult<Gc<Class>> {
        let made = module_state(|| new!(ErrorClasses { made: Dict::new() })).made;
        let key = new_str(&format!("{}.{}", self.module, self.name));
        if let Some(class) = made.get(key)? {
            return from_argument(class);
        }
        let (fields, bases) = (Dict::new(), new_tuple(&[Value::object(exception_class(self.base))]));
        fields.set(new_str("__module__"), new_str(self.module))?;
        let meta = Value::object(builtin_class(family::CLASS));
        let class = call3(meta, new_str(self.name), bases, Value::object(fields))?;
        made.set(key, class).and(from_argument(class))
    }

    pub fn with(self, arguments: &[Value]) -> Gc<Exception> {
        self.class().map_or_else(|error| error, |class| new_exception(class, Frozen::from_slice(arguments)))
    }

    /// Puts one of this class, with the same arguments, in place of an `OSError`.
    pub fn instead<T>(self, outcome: PyResult<T>) -> PyResult<T> {
        outcome.map_err(
            |error| if error.is(Exc::OSError) { self.with(error.args.get().as_slice()) } else { error },
        )
    }
}
