//! What a class's instances can hold, and which classes agree on that.
//!
//! A class's *solid base* is its nearest ancestor that adds to the layout: a built-in type, or a class with
//! members in `__slots__`. The solid bases of one class's bases must form a chain, which is what lets a
//! member be known by its position.

use minipy_core::containers::dict::Dict;
use minipy_core::error;
use minipy_core::objects::class::classes_in;
use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, is_subclass, plain};
use minipy_core::protocol::calls::call_method;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{Tuple, empty_tuple, new_str, singleton_tuple, text_of};
use tracewright::{Frozen, Gc, Str, Value, intern};

/// What the instances of a class that is being made will hold.
pub(super) struct Layout {
    /// The base that it extends.
    pub base: Gc<Class>,
    /// The members that it adds: interned, mangled and sorted.
    pub slot_names: Tuple,
    pub has_dict: bool,
    /// The class asks for `__weakref__`, or gets it by having no `__slots__`.
    pub is_weakly_referenced: bool,
}

impl Layout {
    pub fn of(class_name: Gc<Str>, bases: Tuple, namespace: Gc<Dict>) -> PyResult<Layout> {
        let base = best_base(bases)?;
        let is_variable_sized =
            matches!(base.layout, family::INT | family::TUPLE | family::BYTES | family::CLASS);
        let mut asks_for_dict = false;
        let Some(slots) = namespace.get(Value::object(intern("__slots__")))? else {
            let is_weakly_referenced = !is_variable_sized;
            return Ok(Layout { base, slot_names: empty_tuple(), has_dict: true, is_weakly_referenced });
        };
        let slots = if plain(slots).is::<Str>() { Value::object(singleton_tuple(slots)) } else { slots };
        let (mut names, mut is_weakly_referenced) = (Vec::new(), false);
        for_each(slots, |item| {
            let name = plain(item).downcast::<Str>();
            let name =
                name.ok_or_else(|| type_error_about("__slots__ items must be strings, not '{}'", item))?;
            if !truth(call_method(Value::object(name), "isidentifier", &[])?)? {
                return Err(type_error("__slots__ must be identifiers"));
            }
            if is_variable_sized {
                let base = text_of(base.name.get());
                return Err(error!(TypeError, "nonempty __slots__ not supported for subtype of '{base}'"));
            }
            match name.as_bytes() {
                b"__dict__" if base.has_dict || asks_for_dict => {
                    return Err(type_error("__dict__ slot disallowed: we already got one"));
                }
                b"__dict__" => asks_for_dict = true,
                b"__weakref__"
                    if is_weakly_referenced || !base.versioned.find(name.interned()).is_empty() =>
                {
                    return Err(type_error("__weakref__ slot disallowed: we already got one"));
                }
                b"__weakref__" => is_weakly_referenced = true,
                _ => names.push(mangle(&text_of(class_name), text_of(name))),
            }
            Ok(())
        })?;
        names.sort();
        for name in &names {
            if name != "__qualname__" && namespace.get(new_str(name))?.is_some() {
                return Err(error!(ValueError, "'{name}' in __slots__ conflicts with class variable"));
            }
        }
        let slot_names = Frozen::from_fn(names.len(), |index| Value::object(intern(&names[index])));
        let has_dict = asks_for_dict || classes_in(bases).any(|base| base.has_dict);
        Ok(Layout { base, slot_names, has_dict, is_weakly_referenced })
    }
}

fn mangle(class: &str, name: String) -> String {
    let class = class.trim_start_matches('_');
    let is_private = name.starts_with("__") && !name.ends_with("__") && !class.is_empty();
    if is_private { format!("_{class}{name}") } else { name }
}

/// The class, the base that it extends, that class's base and so on, as far as a built-in type.
pub(super) fn lineage(class: Gc<Class>) -> impl Iterator<Item = Gc<Class>> {
    let extended = |class: &Gc<Class>| match class.bases.get().as_slice() {
        _ if class.is_builtin => None,
        [only] => only.downcast(),
        _ => best_base(class.bases.get()).ok(),
    };
    std::iter::successors(Some(class), extended)
}

pub(super) fn solid_base(class: Gc<Class>) -> Gc<Class> {
    classes_in(class.mro.get()).find(|class| !class.slot_names.is_empty()).unwrap_or_else(|| {
        match class.layout {
            family::EXCEPTION => exception_class(Exc::BaseException),
            layout => builtin_class(layout),
        }
    })
}

/// How many members the class has, its own and inherited.
pub(super) fn member_count(class: Gc<Class>) -> usize {
    lineage(class).map(|class| class.slot_names.len()).sum()
}

/// The first of the bases with the most derived solid base.
pub(super) fn best_base(bases: Tuple) -> PyResult<Gc<Class>> {
    let mut best: Option<(Gc<Class>, Gc<Class>)> = None;
    for base in bases.iter() {
        let base = base.downcast::<Class>().ok_or_else(|| type_error("bases must be types"))?;
        if !base.is_subclassable {
            return Err(error!(
                TypeError,
                "type '{}' is not an acceptable base type",
                text_of(base.name.get())
            ));
        }
        let solid = solid_base(base);
        match best {
            Some((_, winner)) if is_subclass(winner, solid) => {}
            Some((_, winner)) if !is_subclass(solid, winner) => {
                return Err(type_error("multiple bases have instance lay-out conflict"));
            }
            _ => best = Some((base, solid)),
        }
    }
    best.map(|(base, _)| base).ok_or_else(|| type_error("a class needs a base"))
}

/// Checks that an instance of `old` can be taken for one of `new`.
pub(super) fn check_same_layout(attribute: &str, old: Gc<Class>, new: Gc<Class>) -> PyResult<()> {
    let members = |class| lineage(class).flat_map(|class| class.slot_names.iter());
    let extras = |class: Gc<Class>| (class.has_dict, class.versioned.find(intern("__weakref__")).is_empty());
    let is_alike = extras(old) == extras(new) || old.layout == family::MODULE;
    if old.layout == new.layout && is_alike && members(old).eq(members(new)) {
        return Ok(());
    }
    let (old, new) = (text_of(old.name.get()), text_of(new.name.get()));
    Err(error!(TypeError, "{attribute} assignment: '{new}' object layout differs from '{old}'"))
}
