//! Subscripting a dict, and updating it from a mapping or from pairs.

use tracewright::{Frozen, Gc, Value, traced};

use crate::containers::dict::Dict;
use crate::containers::list::to_list;
use crate::containers::tuple::to_tuple;
use crate::error;
use crate::objects::exception_types::Exc;
use crate::objects::layout::plain;
use crate::protocol::calls::{call_special1, call0, lookup_special, optional_attribute};
use crate::protocol::items::get_item;
use crate::protocol::iteration::{for_each, iterate};
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, error_with, type_error, type_error_about, unless_raised};
use crate::runtime::lazy::complete_if_builtins;
use crate::runtime::special::Special;

#[traced]
impl Dict {
    /// `this[key]`, where `this` may be an instance of a subclass that has `__missing__`.
    #[inline]
    pub fn item(this: Value, key: Value) -> PyResult {
        let dict: Gc<Dict> = from_argument(this)?;
        if let Some(value) = dict.get(key)? {
            return Ok(value);
        }
        if !this.is::<Dict>()
            && let Some(value) = call_special1(this, Special::Missing, key)?
        {
            return Ok(value);
        }
        Err(error_with(Exc::KeyError, key))
    }

    /// `{**mapping}`.
    #[opaque]
    #[inline]
    pub fn update(&self, mapping: Value) -> PyResult<()> {
        if self.update_from_mapping(mapping)? {
            Ok(())
        } else {
            Err(type_error_about("'{}' object is not a mapping", mapping))
        }
    }
}

impl Dict {
    /// Says whether `source` is a mapping, that is, has `keys`.
    pub fn update_from_mapping(&self, source: Value) -> PyResult<bool> {
        if let Some(other) = plain(source).downcast::<Dict>()
            && (source.is::<Dict>()
                || lookup_special(source, Special::Iter)
                    == lookup_special(Value::object(other), Special::Iter))
        {
            complete_if_builtins(other)?;
            self.merge(other)?;
            return Ok(true);
        }
        let Some(keys) = optional_attribute(source, "keys")? else { return Ok(false) };
        to_list(call0(keys)?)?.iter().try_for_each(|key| self.set(key, get_item(source, key)?))?;
        Ok(true)
    }

    pub fn update_from_pairs(&self, pairs: Value) -> PyResult<()> {
        let mut number = 0;
        for_each(pairs, |item| {
            let iterable = if item.is::<Frozen<Value>>() {
                Some(item)
            } else {
                unless_raised(Exc::TypeError, iterate(item))?
            };
            let parts = to_tuple(iterable.ok_or_else(|| type_error("object is not iterable"))?)?;
            let &[key, value] = parts.as_slice() else {
                let found = parts.len();
                return Err(error!(
                    ValueError,
                    "dictionary update sequence element #{number} has length {found}; 2 is required"
                ));
            };
            number += 1;
            self.set(key, value)
        })
    }
}
