//! The module `_weakref`.

pub(crate) mod proxy;

use minipy_builtins::objects::weak::{new_reference, references_to};
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::layout::plain;
use minipy_core::objects::weak::{WeakReference, referent};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::NONE;
use minipy_core::{constant, function};
use tracewright::{Gc, Value};

use crate::callables::is_callable;
use crate::catalogue;

fn new_proxy(target: Value, callback: Option<Value>) -> PyResult {
    let family = if is_callable(target) { catalogue::CALLABLE_PROXY } else { catalogue::PROXY };
    new_reference(builtin_class(family), target, callback)
}

fn remove_if_dead(dict: Gc<Dict>, key: Value) -> PyResult<()> {
    match dict.get(key)? {
        Some(value) if !plain(value).is::<WeakReference>() => Err(type_error("not a weakref")),
        Some(reference) if referent(reference) == NONE => dict.remove(key).map(drop),
        _ => Ok(()),
    }
}

pub(crate) const WEAKREF: ModuleDef = ModuleDef {
    name: "_weakref",
    members: &[
        constant!("ref", || builtin_class(family::WEAK_REFERENCE)),
        constant!("ReferenceType", || builtin_class(family::WEAK_REFERENCE)),
        constant!("ProxyType", || class_on_demand(catalogue::PROXY)),
        constant!("CallableProxyType", || class_on_demand(catalogue::CALLABLE_PROXY)),
        function!("proxy(object, callback=, /)", new_proxy),
        function!("getweakrefcount(object, /)", |target| references_to(target).len()),
        function!("getweakrefs(object, /)", |target| List::from_values(
            references_to(target).to_frozen().as_slice()
        )),
        function!("_remove_dead_weakref(dct, key, /)", remove_if_dead),
    ],
};
