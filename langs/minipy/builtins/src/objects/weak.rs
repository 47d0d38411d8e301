//! The type `weakref.ref`.

use minipy_compiler::CompareOp;
use minipy_core::objects::layout::{Class, class_of, derive_from, plain};
use minipy_core::objects::weak::{WeakReference, referent, target_of};
use minipy_core::protocol::comparisons::{compare, hash};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, type_name};
use minipy_core::{getter, method, static_method};
use tracewright::{Gc, Value, Weak, intern, new};

/// The live references to an object, oldest first.
pub fn references_to(target: Value) -> impl Iterator<Item = Value> {
    let references = vm().weak_references.list_of(target).into_iter().flat_map(|list| list.iter());
    references.filter(move |&reference| target != NONE && referent(reference) == target)
}

fn allows_weak_references(value: Value) -> bool {
    let class = class_of(value);
    if value.is::<Class>() || !class.is_builtin {
        return class.has_dict || !class.versioned.find(intern("__weakref__")).is_empty();
    }
    !matches!(
        class.layout,
        family::INSTANCE
            | family::INT
            | family::BOOL
            | family::FLOAT
            | family::STR
            | family::COMPLEX
            | family::BYTE_ARRAY
            | family::BYTES
            | family::TUPLE
            | family::LIST
            | family::DICT
            | family::RANGE
            | family::SLICE
            | family::EXCEPTION
            | family::NONE_TYPE
            | family::ELLIPSIS_TYPE
            | family::NOT_IMPLEMENTED_TYPE
    )
}

fn new_reference(class: Gc<Class>, target: Value, callback: Option<Value>, _: Keywords) -> PyResult {
    if !allows_weak_references(target) {
        return Err(type_error_about("cannot create weak reference to '{}' object", target));
    }
    let callback = callback.unwrap_or(NONE);
    let is_shareable =
        |other: &Value| other.downcast::<WeakReference>().is_some_and(|it| it.callback.get() == NONE);
    if class.is_builtin
        && callback == NONE
        && let Some(shared) = references_to(target).find(is_shareable)
    {
        return Ok(shared);
    }
    let reference = new!(WeakReference {
        weak: None,
        callback: callback,
        is_notified_early: false,
        address: target.identity() as i64,
        hash: Value::EMPTY
    });
    let object = Value::object(reference);
    let object = if class.is_builtin { object } else { derive_from(class, object) };
    reference.weak.set(Some(Weak::with_token(target, if callback == NONE { Value::EMPTY } else { object })));
    if callback != NONE {
        vm().weak_references.has_callbacks.set(true);
    }
    vm().weak_references.add(target, object).and(Ok(object))
}

fn hash_reference(reference: Gc<WeakReference>) -> PyResult {
    if reference.hash.get().is_empty() {
        let target = Some(target_of(reference)).filter(|&target| target != NONE);
        reference.hash.set(Value::int(hash(target.ok_or_else(|| type_error("weak object has gone away"))?)?));
    }
    Ok(reference.hash.get())
}

fn compare_references(op: CompareOp, reference: Gc<WeakReference>, other: Value) -> PyResult {
    let Some(other) = plain(other).downcast::<WeakReference>() else { return Ok(NOT_IMPLEMENTED) };
    match (target_of(reference), target_of(other)) {
        (a, b) if a == NONE || b == NONE => Ok(boolean((reference == other) == (op == CompareOp::Eq))),
        (a, b) => compare(op, a, b),
    }
}

fn describe(this: Value) -> PyResult<String> {
    Ok(match target_of(from_argument(this)?) {
        target if target == NONE => format!("<weakref at {:#x}; dead>", this.identity()),
        target => {
            format!(
                "<weakref at {:#x}; to '{}' at {:#x}>",
                this.identity(),
                type_name(target),
                target.identity()
            )
        }
    })
}

type R = Gc<WeakReference>;

pub(crate) const WEAK_REFERENCE: TypeDef = TypeDef::new(
    "ReferenceType",
    &[
        GENERIC,
        static_method!("__new__(cls, object, callback=, /, **kwargs)", new_reference),
        method!("__init__(object, callback=, /)", |_: R| ()),
        method!("__call__()", traced target_of(reference)),
        method!("__hash__()", hash_reference),
        method!("__eq__(value, /)", |r: R, other: Value| compare_references(CompareOp::Eq, r, other)),
        method!("__ne__(value, /)", |r: R, other: Value| compare_references(CompareOp::Ne, r, other)),
        method!("__repr__()", describe),
        getter!("__callback__", |r: R| r.callback.get()),
    ],
)
.subclassable()
.module("weakref");
