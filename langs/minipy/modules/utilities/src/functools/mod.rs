//! The module `_functools`, with `reduce` and `cmp_to_key`.

pub(crate) mod cache;
pub(crate) mod partial;

use minipy_builtins::comparison;
use minipy_compiler::CompareOp;
use minipy_core::containers::consumers::{Job, consume};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call2;
use minipy_core::protocol::comparisons::compare;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error, type_error};
use minipy_core::runtime::values::{NONE, present};
use minipy_core::{constant, function, getter, method};
use tracewright::{Gc, Mut, Object, Value, new, traced};

use crate::catalogue;

#[traced]
fn reduce(function: Value, iterable: Value, initial: Value) -> PyResult {
    let iterator = match iterate(iterable) {
        Err(error) if error.is(Exc::TypeError) => {
            return Err(type_error("reduce() arg 2 must support iteration"));
        }
        outcome => outcome?,
    };
    present(consume(Job::Fold, iterator, initial, function)?)
        .ok_or_else(|| type_error("reduce() of empty iterable with no initial value"))
}

/// What `cmp_to_key` gives, and what calling that gives.
#[derive(Object)]
#[object(family = catalogue::KEY_WRAPPER)]
struct KeyWrapper {
    function: Value,
    /// Empty in the former.
    object: Mut<Value>,
}

fn wrap_function(function: Value) -> PyResult<Gc<KeyWrapper>> {
    class_on_demand(catalogue::KEY_WRAPPER)?;
    Ok(new!(KeyWrapper { function: function, object: Value::EMPTY }))
}

#[traced]
fn wrap_object(key: Gc<KeyWrapper>, object: Value) -> Gc<KeyWrapper> {
    new!(KeyWrapper { function: key.function, object: object })
}

#[traced]
fn compare_keys(op: CompareOp, key: Gc<KeyWrapper>, other: Value) -> PyResult {
    let Some(other) = other.downcast::<KeyWrapper>() else {
        return Err(type_error("other argument must be K instance"));
    };
    let (left, right) = (key.object.get(), other.object.get());
    if left.is_empty() || right.is_empty() {
        return Err(new_error(Exc::AttributeError, "object"));
    }
    compare(op, call2(key.function, left, right)?, Value::int(0))
}

pub(crate) const KEY_WRAPPER: TypeDef = TypeDef::new(
    "KeyWrapper",
    &[
        method!("__call__(obj)", traced wrap_object(key, object)),
        comparison!("__eq__", traced compare_keys(Eq)),
        comparison!("__ne__", traced compare_keys(Ne)),
        comparison!("__lt__", traced compare_keys(Lt)),
        comparison!("__le__", traced compare_keys(Le)),
        comparison!("__gt__", traced compare_keys(Gt)),
        comparison!("__ge__", traced compare_keys(Ge)),
        constant!("__hash__", || NONE),
        getter!("__text_signature__", |_: Value| "(obj)"),
        getter!(
            "obj",
            |key: Gc<KeyWrapper>| present(key.object.get()).unwrap_or(NONE),
            |key: Gc<KeyWrapper>, object: Value| key.object.set(object)
        ),
    ],
)
.module("functools");

pub(crate) const FUNCTOOLS: ModuleDef = ModuleDef {
    name: "_functools",
    members: &[
        constant!("partial", || class_on_demand(catalogue::PARTIAL)),
        constant!("_PlaceholderType", || class_on_demand(catalogue::PLACEHOLDER)),
        constant!("Placeholder", partial::placeholder),
        constant!("_lru_cache_wrapper", || class_on_demand(catalogue::CACHE)),
        function!("cmp_to_key(mycmp)", wrap_function),
        function!("reduce(function, iterable, /, initial=)", traced reduce(function, iterable, initial)),
    ],
};
