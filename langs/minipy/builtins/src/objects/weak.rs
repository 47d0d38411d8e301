//! The type `weakref.ref`.

use minipy_compiler::CompareOp;
use minipy_core::objects::layout::{Class, class_of, derive_from, is_instance};
use minipy_core::objects::weak::{WeakReference, referent, target_of};
use minipy_core::protocol::comparisons::{compare, hash};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::state::{builtin_class, vm};
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, boolean, present, type_name};
use minipy_core::{getter, method, static_method};
use tracewright::{Gc, Value, Vector, Weak, intern, new, traced};

/// The live references and proxies to an object: the shared ones, and then the others from the newest.
pub fn references_to(target: Value) -> Gc<Vector<Value>> {
    let Some(references) = vm().weak_references.find(target) else { return Vector::new() };
    let shared = [references.shared_reference.get(), references.shared_proxy.get()]
        .map(|weak| weak.map_or(Value::EMPTY, |weak| weak.get()));
    let others: Vec<Value> = references.all.iter().filter(|other| !shared.contains(other)).collect();
    shared.into_iter().chain(others.into_iter().rev()).filter(|&it| referent(it) != NONE).collect()
}

fn allows_weak_references(value: Value) -> bool {
    let class = class_of(value);
    if value.is::<Class>() || !class.is_builtin {
        return class.has_dict || !class.versioned.find(intern("__weakref__")).is_empty();
    }
    class.has_dict && class.layout == family::DICT
        || !matches!(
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

/// An instance of `ref`, of a subclass, or of a type of proxy.
pub fn new_reference(class: Gc<Class>, target: Value, callback: Option<Value>) -> PyResult {
    if !allows_weak_references(target) {
        return Err(type_error_about("cannot create weak reference to '{}' object", target));
    }
    let (callback, siblings) = (callback.unwrap_or(NONE), vm().weak_references.find_or_add(target)?);
    let is_exact = class == builtin_class(family::WEAK_REFERENCE);
    let is_shared = class.is_builtin && callback == NONE;
    let shared = if is_exact { &siblings.shared_reference } else { &siblings.shared_proxy };
    if is_shared && let Some(existing) = shared.get().and_then(|weak| present(weak.get())) {
        return Ok(existing);
    }
    let reference = new!(WeakReference {
        weak: None,
        callback: callback,
        is_notified_early: false,
        siblings: siblings,
        hash: Value::EMPTY
    });
    let object = Value::object(reference);
    let object = if is_exact { object } else { derive_from(class, object) };
    reference.weak.set(Some(Weak::with_token(target, if callback == NONE { Value::EMPTY } else { object })));
    if callback != NONE {
        vm().weak_references.has_callbacks.set(true);
    }
    if is_shared {
        shared.set(Some(Weak::new(object)));
    }
    siblings.all.push(object);
    Ok(object)
}

#[traced]
fn initialise(_reference: Value, _target: Value, _callback: Value) {}

fn hash_reference(reference: Gc<WeakReference>) -> PyResult {
    if reference.hash.get().is_empty() {
        let target = Some(target_of(reference)).filter(|&target| target != NONE);
        reference.hash.set(Value::int(hash(target.ok_or_else(|| type_error("weak object has gone away"))?)?));
    }
    Ok(reference.hash.get())
}

fn compare_references(op: CompareOp, reference: Gc<WeakReference>, other: Value) -> PyResult {
    if !is_instance(other, builtin_class(family::WEAK_REFERENCE)) {
        return Ok(NOT_IMPLEMENTED);
    }
    let other = from_argument(other)?;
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
        method!("__init__(object, callback=, /)", traced initialise(reference, target, callback)),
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
