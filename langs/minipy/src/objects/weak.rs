//! Weak references.

use crate::containers::Dict;
use crate::prelude::*;

#[derive(Object)]
#[object(family = family::WEAK_REFERENCE)]
pub(crate) struct WeakReference {
    /// Set once, after the object that its callback receives exists.
    weak: Mut<Option<Gc<Weak>>>,
    callback: Mut<Value>,
    /// Its callback has been called while the collector still has it queued.
    is_notified_early: Mut<bool>,
    /// These two outlast the target.
    address: i64,
    hash: Mut<Value>,
}

/// The references to each object, which no object has room to list itself.
#[derive(Object)]
pub(crate) struct WeakRegistry {
    /// A [`WeakList`] for each address. Some of its references may be to an earlier object at that address.
    lists: Mut<Gc<Dict>>,
    /// The size at which the lists of dead objects are next swept out.
    limit: Mut<usize>,
    /// Some reference has been given a callback.
    pub has_callbacks: Mut<bool>,
}

impl WeakRegistry {
    const LEAST_LIMIT: usize = 1024;

    pub fn new() -> Gc<WeakRegistry> {
        new!(WeakRegistry { lists: Dict::new(), limit: Self::LEAST_LIMIT, has_callbacks: false })
    }

    fn list_at(&self, address: i64) -> Option<Gc<WeakList>> {
        self.lists.get().get(Value::int(address)).ok()??.downcast()
    }

    fn list_of(&self, target: Value) -> Option<Gc<WeakList>> {
        self.list_at(target.identity() as i64)
    }

    fn add(&self, target: Value, reference: Value) -> PyResult<()> {
        if self.lists.get().len() >= self.limit.get() {
            let kept = Dict::new();
            for (address, list) in self.lists.get().iter() {
                if from_argument::<Gc<WeakList>>(list)?.iter().any(|reference| referent(reference) != NONE) {
                    kept.set(address, list)?;
                }
            }
            self.lists.set(kept);
            self.limit.set(Self::LEAST_LIMIT.max(2 * kept.len()));
        }
        let list = self.list_of(target).unwrap_or_else(WeakList::new);
        list.push(reference);
        self.lists.get().set(Value::int(target.identity() as i64), Value::object(list))
    }
}

fn referent(reference: Value) -> Value {
    plain(reference).downcast().map_or(NONE, target_of)
}

/// The live references to an object, oldest first.
pub(crate) fn references_to(target: Value) -> impl Iterator<Item = Value> {
    let references = vm().weak_references.list_of(target).into_iter().flat_map(|list| list.iter());
    references.filter(move |&reference| target != NONE && referent(reference) == target)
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

/// The reference, if its target has died and its callback is yet to be called.
fn awaiting_notice(object: Value) -> Option<R> {
    plain(object).downcast().filter(|&it: &R| target_of(it) == NONE && it.callback.get() != NONE)
}

/// Calls the callbacks of all the references to a target that has died, newest first, given one of them.
/// It gives `false` for any other object.
pub(crate) fn notify_references(object: Value) -> bool {
    let Some(reference) = awaiting_notice(object) else {
        let early = plain(object).downcast().filter(|it: &R| it.is_notified_early.get());
        return early.inspect(|it| it.is_notified_early.set(false)).is_some();
    };
    let all = Vector::from_slice(&[object]);
    vm().weak_references
        .list_at(reference.address)
        .iter()
        .flat_map(|list| list.iter())
        .for_each(|it| all.push(it));
    while let Some(other) = all.pop() {
        if let Some(reference) = awaiting_notice(other) {
            let callback = reference.callback.get();
            reference.callback.set(NONE);
            reference.is_notified_early.set(other != object);
            call1(callback, other).err().inspect(|&error| report_unraisable(error, callback));
        }
    }
    true
}
