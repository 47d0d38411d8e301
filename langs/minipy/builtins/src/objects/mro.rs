//! Method resolution orders: C3, a metaclass's own `mro()`, and assignment to `__bases__`.

use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::objects::class::classes_in;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::{Class, is_subclass, plain};
use minipy_core::protocol::calls::call_unbound;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{Tuple, text_of, type_name};
use tracewright::{Gc, Value, Vector, intern};

use crate::objects::class::{mutable, subclasses};
use crate::objects::solid::{best_base, check_same_layout, lineage, solid_base};

/// The C3 linearisation of a class: itself, then a merge of its bases' orders that keeps each of them, and
/// the bases themselves, in order.
pub(super) fn linearise(class: Gc<Class>) -> PyResult<Tuple> {
    let bases = class.bases.get();
    for (index, base) in classes_in(bases).enumerate() {
        if classes_in(bases).take(index).any(|earlier| earlier == base) {
            return Err(error!(TypeError, "duplicate base class {}", text_of(base.name.get())));
        }
        if base.mro.get().is_empty() {
            return Err(error!(TypeError, "Cannot extend an incomplete type '{}'", text_of(base.name.get())));
        }
    }
    let list = |index: usize| classes_in(bases).nth(index).map_or(bases, |base| base.mro.get());
    let mut taken = vec![0; bases.len() + 1];
    let order = Vector::from_slice(&[Value::object(class)]);
    if bases.len() == 1 {
        list(0).iter().for_each(|ancestor| order.push(ancestor));
        return Ok(order.to_frozen());
    }
    loop {
        let head = |index: usize| list(index).as_slice().get(taken[index]).copied();
        let is_in_a_tail =
            |class| (0..taken.len()).any(|at| list(at).iter().skip(taken[at] + 1).any(|c| c == class));
        let heads = || (0..taken.len()).filter_map(head);
        let Some(next) = heads().find(|&class| !is_in_a_tail(class)) else {
            return if heads().next().is_none() { Ok(order.to_frozen()) } else { Err(inconsistent(heads())) };
        };
        order.push(next);
        for (index, taken) in taken.iter_mut().enumerate() {
            *taken += usize::from(list(index).as_slice().get(*taken) == Some(&next));
        }
    }
}

fn inconsistent(heads: impl Iterator<Item = Value>) -> Gc<Exception> {
    let mut names = Vec::new();
    for name in heads.filter_map(|class| class.downcast::<Class>()).map(|class| text_of(class.name.get())) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    error!(
        TypeError,
        "Cannot create a consistent method resolution order (MRO) for bases {}",
        names.join(", ")
    )
}

/// Works out the class's order from its bases, as its metaclass sees fit, and puts it into effect.
pub(super) fn update_order(class: Gc<Class>) -> PyResult<()> {
    let method = class.meta.get().lookup(intern("mro"));
    let is_default = method == builtin_class(family::CLASS).versioned.lookup(intern("mro"));
    let order = if is_default { linearise(class)? } else { custom_order(class, method)? };
    set_order(class, order);
    Ok(())
}

fn custom_order(class: Gc<Class>, method: Value) -> PyResult<Tuple> {
    let order = to_tuple(call_unbound(method, Value::object(class), Value::EMPTY, Value::EMPTY)?)?;
    for item in order.iter() {
        let base = item.downcast::<Class>();
        let base = base.ok_or_else(|| type_error_about("mro() returned a non-class ('{}')", item))?;
        if base != class && !is_subclass(best_base(class.bases.get())?, solid_base(base)) {
            let base = text_of(base.name.get());
            return Err(error!(TypeError, "mro() returned base with unsuitable layout ('{base}')"));
        }
    }
    // Everything in the VM counts on finding the hooks that `object` defines.
    if !classes_in(order).any(|base| base == builtin_class(family::INSTANCE)) {
        return Err(type_error("an mro() that leaves out 'object' is not supported"));
    }
    Ok(order)
}

fn set_order(class: Gc<Class>, order: Tuple) {
    class.mro.set(order);
    class.versioned.set_order(classes_in(order).map(|class| class.versioned));
}

/// `class.__bases__ = value`. If any descendant is left without an order, nothing changes.
pub(super) fn assign_bases(class: Gc<Class>, value: Value) -> PyResult<()> {
    let name = text_of(mutable(class, "__bases__")?.name.get());
    let Some(bases): Option<Tuple> = plain(value).downcast() else {
        return Err(error!(TypeError, "can only assign tuple to {name}.__bases__, not {}", type_name(value)));
    };
    if bases.is_empty() {
        return Err(error!(TypeError, "can only assign non-empty tuple to {name}.__bases__, not ()"));
    }
    if let Some(other) = bases.iter().find(|base| !base.is::<Class>()) {
        return Err(error!(
            TypeError,
            "{name}.__bases__ must be tuple of classes, not '{}'",
            type_name(other)
        ));
    }
    if classes_in(bases)
        .any(|base| is_subclass(base, class) || lineage(base).any(|ancestor| ancestor == class))
    {
        return Err(type_error("a __bases__ item causes an inheritance cycle"));
    }
    let old_bases = class.bases.get();
    check_same_layout("__bases__", best_base(old_bases)?, best_base(bases)?)?;

    let (changed, old_orders) = (Vector::new(), Vector::new());
    class.bases.set(bases);
    update_hierarchy(class, changed, old_orders).inspect_err(|_| {
        // A metaclass's `mro()` may have assigned the bases again, and that assignment stands.
        if class.bases.get() == bases {
            class.bases.set(old_bases);
        }
        while let Some((class, order)) = changed.pop().zip(old_orders.pop()) {
            set_order(class, order);
        }
    })
}

fn update_hierarchy(
    class: Gc<Class>,
    changed: Gc<Vector<Gc<Class>>>,
    old_orders: Gc<Vector<Tuple>>,
) -> PyResult<()> {
    changed.push(class);
    old_orders.push(class.mro.get());
    update_order(class)?;
    guard_recursion(|| {
        subclasses(class).try_for_each(|subclass| update_hierarchy(subclass, changed, old_orders))
    })
}
