//! Weak references, and what happens when an object dies: callbacks, `__del__` and closing generators.

use crate::prelude::*;

#[derive(Object)]
#[object(family = family::WEAK_REFERENCE)]
pub(crate) struct WeakReference {
    /// Set once, after the object that its callback receives exists.
    weak: Mut<Option<Gc<Weak>>>,
    callback: Mut<Value>,
    /// Kept, so that it outlasts the target.
    hash: Mut<Value>,
}

#[traced]
fn target_of(reference: Gc<WeakReference>) -> Value {
    match reference.weak.get() {
        Some(weak) => present(weak.get()).unwrap_or(NONE),
        None => NONE,
    }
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
    let reference = new!(WeakReference { weak: None, callback: callback, hash: Value::EMPTY });
    let object = Value::object(reference);
    let object = if class.is_builtin { object } else { derive_from(class, object) };
    reference.weak.set(Some(Weak::with_token(target, if callback == NONE { Value::EMPTY } else { object })));
    Ok(object)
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

/// Handles an object that has died, or a weak reference whose target has.
pub(crate) fn finalise_object(object: Value) {
    let handled = vm().handled.get();
    vm().handled.set(Value::EMPTY);
    let cleared = plain(object).downcast::<WeakReference>().filter(|&it| target_of(it) == NONE);
    let outcome = if let Some(reference) = cleared.filter(|it| it.callback.get() != NONE) {
        let callback = reference.callback.get();
        reference.callback.set(NONE);
        call1(callback, object).map(drop)
    } else if let Some(generator) = object.downcast::<Generator>() {
        if generator.is_suspended() { generator.close().map(drop) } else { Ok(()) }
    } else {
        call_special0(object, Special::Del).map(drop)
    };
    if let Err(error) = outcome {
        // Nothing is left to tell if the hook fails too.
        _ = library("_sys", "report_unraisable")
            .and_then(|report| call2(report, Value::object(error), object));
    }
    vm().handled.set(handled);
}

/// Dead objects are not counted, so it gives 0.
fn collect_now(generation: Option<i64>) -> PyResult<i64> {
    if !(0..=2).contains(&generation.unwrap_or(2)) {
        return Err(value_error("invalid generation"));
    }
    heap::collect();
    heap::finalise_pending(finalise_object);
    Ok(0)
}

/// The native half of `_weakref` and `gc`.
pub(crate) const COLLECTOR: ModuleDef = ModuleDef {
    name: "_collector",
    members: &[
        constant!("ref", || builtin_class(family::WEAK_REFERENCE)),
        function!("collect(generation=)", collect_now).role(Role::Collects),
    ],
};
