//! From the parameters that a program passes to the values that are bound.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain};
use minipy_core::protocol::calls::{call1, lookup_special, optional_attribute};
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple, pair, text_of, type_name};
use tracewright::{Frozen, Gc, Str, Value};

use crate::errors::misuse;
use crate::module::Registry;
use crate::query::Query;
use crate::values::{is_storable, storable, tuple_of};

/// The types whose instances are bound as they are, until an adapter is registered for one.
const NATIVE: [u8; 6] =
    [family::INT, family::BOOL, family::FLOAT, family::STR, family::BYTES, family::NONE_TYPE];

impl Registry {
    pub fn register_adapter(&self, class: Value, adapter: Value) -> PyResult<()> {
        if NATIVE.iter().any(|&family| Value::object(builtin_class(family)) == class) {
            self.adapts_everything.set(true);
        }
        self.adapters.set(pair(class, self.protocol()?), adapter)
    }

    /// What a registered adapter, the protocol or the object itself makes of the object, as PEP 246 has it.
    pub fn adapt(&self, object: Value, protocol: Value) -> PyResult<Option<Value>> {
        if let Some(adapter) = self.adapters.get(pair(Value::object(class_of(object)), protocol))? {
            return call1(adapter, object).map(Some);
        }
        for (owner, name, argument) in [(protocol, "__adapt__", object), (object, "__conform__", protocol)] {
            if let Some(method) = optional_attribute(owner, name)?
                && let Some(adapted) = unless_raised(Exc::TypeError, call1(method, argument))?
                && adapted != NONE
            {
                return Ok(Some(adapted));
            }
        }
        Ok(None)
    }

    fn to_bind(&self, given: Value, position: usize) -> PyResult {
        if !self.adapts_everything.get() && is_storable(given) {
            return Ok(given);
        }
        let adapted = self.adapt(given, self.protocol()?)?.unwrap_or(given);
        storable(adapted)?.ok_or_else(|| {
            let (number, name) = (position + 1, type_name(adapted));
            misuse(&format!("Error binding parameter {number}: type '{name}' is not supported"))
        })
    }

    /// A storable value for each of the query's parameters.
    #[inline]
    pub fn bindings(&self, query: Gc<Query>, given: Value) -> PyResult<Tuple> {
        let items = given
            .downcast::<Frozen<Value>>()
            .or_else(|| given.downcast::<List>().map(|list| list.to_tuple()));
        match items {
            Some(items)
                if items.len() == query.parameters.len()
                    && !query.has_names
                    && !self.adapts_everything.get()
                    && items.iter().all(is_storable) =>
            {
                Ok(items)
            }
            _ if plain(given).is::<Dict>() => self.each(query, |position| named(query, given, position)),
            _ if lookup_special(given, Special::GetItem).is_some() => {
                let (wanted, count) = (query.parameters.len(), length(given)?);
                if count != wanted as i64 {
                    return Err(misuse(&format!(
                        "Incorrect number of bindings supplied. The current statement uses {wanted}, and there are \
                         {count} supplied."
                    )));
                }
                self.each(query, |position| numbered(query, given, position))
            }
            _ => Err(misuse("parameters are of unsupported type")),
        }
    }

    fn each(&self, query: Gc<Query>, find: impl Fn(usize) -> PyResult) -> PyResult<Tuple> {
        tuple_of(query.parameters.len(), |position| self.to_bind(find(position)?, position))
    }
}

fn numbered(query: Gc<Query>, sequence: Value, position: usize) -> PyResult {
    let parameter = query.parameters.get(position);
    match parameter.name.filter(|_| parameter.prefix != b'?') {
        None => get_item(sequence, Value::int(position as i64)),
        Some(name) => Err(misuse(&format!(
            "Binding {} ('{}{}') is a named parameter, but you supplied a sequence which requires nameless (qmark) \
             placeholders.",
            position + 1,
            char::from(parameter.prefix),
            text_of(name)
        ))),
    }
}

fn named(query: Gc<Query>, mapping: Value, position: usize) -> PyResult {
    let name: Gc<Str> = query.parameters.get(position).name.ok_or_else(|| {
        let number = position + 1;
        misuse(&format!(
            "Binding {number} has no name, but you supplied a dictionary (which has only names)."
        ))
    })?;
    let found = match mapping.downcast::<Dict>() {
        Some(dict) => dict.get(Value::object(name))?,
        None => unless_raised(Exc::LookupError, get_item(mapping, Value::object(name)))?,
    };
    found.ok_or_else(|| {
        misuse(&format!("You did not supply a value for binding parameter :{}.", text_of(name)))
    })
}
