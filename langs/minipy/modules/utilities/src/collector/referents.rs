//! What refers to what, as `gc` shows it.
//!
//! The heap also holds objects that the guest must never see: storage, maps, and tuples and dicts of the VM's own.
//! A walk looks through those to the guest's objects behind them.

use std::collections::{HashMap, HashSet};

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::is_any_set;
use minipy_core::objects::dictionaries::namespace_dict;
use minipy_core::objects::function::{Function, Variable};
use minipy_core::objects::layout::{Class, Derived, class_of, instance_part};
use minipy_core::objects::weak::WeakRegistry;
use minipy_core::protocol::iteration::{iterate, next};
use minipy_core::runtime::family;
use minipy_core::runtime::values::{
    ELLIPSIS, FALSE, NONE, NOT_IMPLEMENTED, TRUE, Tuple, empty_tuple, present,
};
use tracewright::heap::{self, Sight};
use tracewright::object::{Class as VersionedClass, Map, Namespace};
use tracewright::{Args, Gc, Str, Value, Vector, Weak};

use crate::catalogue;

/// Whether the value may be handed to the guest, as far as its own type tells.
fn has_guest_type(value: Value) -> bool {
    match value.family() {
        tracewright::family::EMPTY | tracewright::family::OBJECT | tracewright::family::FROZEN_BYTES => false,
        family::SPECIAL => [NONE, TRUE, FALSE, ELLIPSIS, NOT_IMPLEMENTED].contains(&value),
        // Objects of other layouts keep their attributes in an instance of their own.
        family::INSTANCE => class_of(value).layout == family::INSTANCE,
        _ => true,
    }
}

/// Whether the value is of a type that can be part of a cycle.
pub(super) fn is_tracked(value: Value) -> bool {
    match value.family() {
        family::INSTANCE => class_of(value).layout == family::INSTANCE && !class_of(value).is_builtin,
        family::CLASS => value.downcast::<Class>().is_some_and(|class| !class.is_builtin),
        family::TUPLE => value != Value::object(empty_tuple()),
        family::BIG_INT
        | family::COMPLEX
        | family::BYTES
        | family::BYTE_ARRAY
        | family::RANGE
        | family::CODE => false,
        family => family >= tracewright::family::FIRST_FREE,
    }
}

/// The items of a built-in container, some of which its storage may hold as bare numbers.
fn items_of(container: Value) -> Option<Tuple> {
    if let Some(dict) = container.downcast::<Dict>() {
        Some(dict.iter().flat_map(|(key, value)| [key, value]).collect())
    } else if let Some(list) = container.downcast::<List>() {
        Some(list.to_tuple())
    } else if container.family() != family::DERIVED && is_any_set(container) {
        let iterator = iterate(container).ok()?;
        Some(std::iter::from_fn(|| next(iterator).ok()?).collect())
    } else {
        container.downcast()
    }
}

/// The state of one call of `gc.get_referents`, `get_referrers` or `get_objects`.
struct Walk {
    /// For each container that has been examined, whether it is the guest's.
    verdicts: HashMap<u64, bool>,
}

impl Walk {
    /// How deep a container's contents are examined. One of the VM's own holds, within this depth, some object that
    /// the guest cannot have.
    const DEPTH: usize = 3;

    fn new() -> Walk {
        Walk { verdicts: HashMap::new() }
    }

    fn is_guests(&mut self, value: Value, depth: usize) -> bool {
        if !has_guest_type(value) {
            return false;
        }
        if let Some(&verdict) = self.verdicts.get(&value.identity()) {
            return verdict;
        }
        let Some(items) = (depth > 0).then(|| items_of(value)).flatten() else { return true };
        let verdict = items.iter().all(|item| self.is_guests(item, depth - 1));
        self.verdicts.insert(value.identity(), verdict);
        verdict
    }

    /// How a walk that starts at `start` treats an object.
    fn sight(&mut self, start: Value, object: Value) -> Sight {
        let show_class = |class: Gc<VersionedClass>| match class.owner().downcast::<Class>() {
            Some(class) if !class.is_builtin && Value::object(class) != start => {
                Sight::Shown(Value::object(class))
            }
            _ => Sight::Hidden,
        };
        let class = start.downcast::<Class>().map(|class| class.versioned);
        if let Some(map) = object.downcast::<Map>() {
            show_class(map.class())
        } else if let Some(versioned) = object.downcast::<VersionedClass>() {
            if Some(versioned) == class { Sight::Transparent } else { show_class(versioned) }
        } else if let Some(namespace) = object.downcast::<Namespace>() {
            let is_fields = class.is_some_and(|class| class.fields() == namespace);
            if is_fields {
                Sight::Transparent
            } else {
                Sight::Shown(Value::object(namespace_dict(namespace)))
            }
        } else if object.is::<WeakRegistry>() || object.is::<Weak>() || wrapped_by(start) == Some(object) {
            Sight::Hidden
        } else if let Some(text) = object.downcast::<Str>() {
            // Some types keep raw bytes in a string.
            if std::str::from_utf8(text.as_bytes()).is_ok() { Sight::Shown(object) } else { Sight::Hidden }
        } else if self.is_guests(object, Walk::DEPTH) {
            Sight::Shown(object)
        } else {
            Sight::Transparent
        }
    }

    fn referents(&mut self, object: Value) -> Gc<Vector<Value>> {
        if let Some(items) = items_of(object) {
            return Vector::from_slice(items.as_slice());
        }
        if !is_tracked(object) || object.family() == catalogue::ABC_DATA {
            return Vector::new();
        }
        if let Some(cell) = object.downcast::<Variable>() {
            return present(cell.get()).into_iter().collect();
        }
        let found = Vector::from_slice(heap::referents(object, |other| self.sight(object, other)).as_slice());
        // The heap lists no numbers and constants, and knows nothing of a built-in value that an instance wraps.
        if let Some(wrapped) = wrapped_by(object) {
            self.referents(wrapped).iter().for_each(|item| found.push(item));
        }
        if let Some(instance) = instance_part(object) {
            let entries = std::iter::successors(instance.attributes.entry(0), |last| {
                instance.attributes.entry(last.next)
            });
            entries.filter(|entry| is_immediate(entry.value)).for_each(|entry| found.push(entry.value));
        }
        if let Some(function) = object.downcast::<Function>() {
            found.push(Value::object(namespace_dict(function.code().globals)));
        }
        found
    }

    /// Gives `visit` each tracked object that the program can reach, with its referents.
    fn visit_all(&mut self, mut visit: impl FnMut(Value, Gc<Vector<Value>>)) {
        let (queue, mut seen) = (Vector::new(), HashSet::new());
        let mut add = |objects: Gc<Vector<Value>>| {
            objects
                .iter()
                .filter(|&it| is_tracked(it) && seen.insert(it.identity()))
                .for_each(|it| queue.push(it));
        };
        add(Vector::from_slice(heap::roots(|object| self.sight(Value::EMPTY, object)).as_slice()));
        // The queue is never shortened, so no address in `seen` can come to name another object.
        let mut next = 0;
        while let Some(object) = queue.get(next) {
            let referents = self.referents(object);
            visit(object, referents);
            add(referents);
            next += 1;
        }
    }
}

fn is_immediate(value: Value) -> bool {
    matches!(value.family(), family::INT | family::FLOAT | family::SPECIAL)
}

fn wrapped_by(object: Value) -> Option<Value> {
    object.downcast::<Derived>().map(|derived| derived.base)
}

/// `gc.get_referents`
pub(super) fn referents_of(objects: Args) -> Gc<List> {
    let (list, mut walk) = (List::new(), Walk::new());
    objects.iter().flat_map(|object| walk.referents(object).iter()).for_each(|item| list.push(item));
    list
}

/// `gc.get_referrers`
pub(super) fn referrers_of(objects: Args) -> Gc<List> {
    let (list, wanted) = (List::new(), objects.iter().map(Value::identity).collect::<HashSet<_>>());
    Walk::new().visit_all(|object, referents| {
        if referents.iter().any(|item| wanted.contains(&item.identity())) {
            list.push(object);
        }
    });
    list
}

/// `gc.get_objects`
pub(super) fn tracked_objects() -> Gc<List> {
    let list = List::new();
    Walk::new().visit_all(|object, _| list.push(object));
    list
}

/// How many references to `target` the objects that the program can reach hold. Only a container counts more than once.
pub(super) fn count_references(target: Value) -> usize {
    let mut count = 0;
    Walk::new()
        .visit_all(|_, referents| count += referents.iter().filter(|it| it.is_identical(target)).count());
    count
}
