//! Making classes: the `class` statement and `type.__new__`.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::builtin::role_of;
use minipy_core::objects::class::fields_of;
use minipy_core::objects::decorators::{new_class_method, new_static_method};
use minipy_core::objects::descriptor::{SlotMember, bind_descriptor};
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::function::{Function, Variable};
use minipy_core::objects::layout::{Class, class_of, is_subclass, plain};
use minipy_core::protocol::calls::{
    call_method, call_unbound, call_with, call1, lookup_special, optional_attribute,
};
use minipy_core::protocol::items::set_item;
use minipy_core::runtime::bootstrap::realise;
use minipy_core::runtime::declare::{Member, Role};
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::{Special, special_name, special_of};
use minipy_core::runtime::state::{builtin_class, caller_globals};
use minipy_core::runtime::values::{
    NONE, Tuple, empty_tuple, new_str, present, repr_text, singleton_tuple, text_of, type_name,
};
use minipy_core::{error, getter};
use tracewright::object::Class as VersionedClass;
use tracewright::{Args, Frozen, Gc, Object, Str, Value, Vector, intern, new};

use crate::objects::class::{checked_name, checked_text};
use crate::objects::mro::update_order;
use crate::objects::solid::{Layout, member_count};
use crate::objects::weak::references_to;

const DICT_ATTRIBUTE: Member = getter!("__dict__", traced instance_dict(this), replace_instance_dict);
/// It also marks the classes whose instances may be weakly referenced.
const WEAK_REFERENCE_ATTRIBUTE: Member =
    getter!("__weakref__", |this: Value| references_to(this).get(0).unwrap_or(NONE));

/// Carries out a `class` statement, whose body is a function that takes the namespace.
pub(crate) fn build_class(body: Value, name: Value, bases: Args, keywords: Keywords) -> PyResult {
    if !body.is::<Function>() {
        return Err(type_error("__build_class__: func must be a function"));
    }
    let written = Frozen::of(bases);
    let bases = resolve_bases(written)?;
    let is_metaclass = |name: Gc<Str>| name.as_bytes() == b"metaclass";
    let mut meta = match keywords.iter().find(|&(name, _)| is_metaclass(name)) {
        Some((_, meta)) => meta,
        None => Value::object(bases.iter().next().map_or(builtin_class(family::CLASS), class_of)),
    };
    if let Some(class) = meta.downcast::<Class>() {
        meta = Value::object(most_derived_metaclass(class, bases)?);
    }
    keywords.filter(
        |name| !is_metaclass(name),
        |keywords| {
            let call =
                |callee, arguments: &[Value]| Args::with(arguments, |args| call_with(callee, args, keywords));
            let namespace = match optional_attribute(meta, "__prepare__")? {
                Some(prepare) => call(prepare, &[name, Value::object(bases)])?,
                None => Value::object(Dict::new()),
            };
            if lookup_special(namespace, Special::GetItem).is_none() {
                let meta =
                    meta.downcast::<Class>().map_or("<metaclass>".into(), |meta| text_of(meta.name.get()));
                return Err(error!(
                    TypeError,
                    "{meta}.__prepare__() must return a mapping, not {}",
                    type_name(namespace)
                ));
            }
            let cell = call1(body, namespace)?;
            if bases != written {
                set_item(namespace, Value::object(intern("__orig_bases__")), Value::object(written))?;
            }
            let class = call(meta, &[name, Value::object(bases), namespace])?;
            check_class_cell(cell, name, class).and(Ok(class))
        },
    )
}

/// Replaces each base that is not a class with what its `__mro_entries__` gives.
fn resolve_bases(written: Tuple) -> PyResult<Tuple> {
    if written.iter().all(|base| base.is::<Class>()) {
        return Ok(written);
    }
    let bases = List::new();
    for base in written.iter() {
        let hook = if base.is::<Class>() { None } else { optional_attribute(base, "__mro_entries__")? };
        match hook {
            None => bases.push(base),
            Some(hook) => {
                let entries: Option<Tuple> = plain(call1(hook, Value::object(written))?).downcast();
                let entries = entries.ok_or_else(|| type_error("__mro_entries__ must return a tuple"))?;
                entries.iter().for_each(|entry| bases.push(entry));
            }
        }
    }
    to_tuple(Value::object(bases))
}

fn check_class_cell(cell: Value, name: Value, class: Value) -> PyResult<()> {
    let Some(cell) = cell.downcast::<Variable>().filter(|cell| class.is::<Class>() && cell.get() != class)
    else {
        return Ok(());
    };
    let (name, class) = (repr_text(name)?, repr_text(class)?);
    Err(match present(cell.get()) {
        Some(other) => error!(TypeError, "__class__ set to {} defining {name} as {class}", repr_text(other)?),
        None => error!(
            RuntimeError,
            "__class__ not set defining {name} as {class}. Was __classcell__ propagated to type.__new__?"
        ),
    })
}

fn most_derived_metaclass(meta: Gc<Class>, bases: Tuple) -> PyResult<Gc<Class>> {
    bases.iter().map(class_of).try_fold(meta, |winner, other| {
        if is_subclass(winner, other) {
            Ok(winner)
        } else if is_subclass(other, winner) {
            Ok(other)
        } else {
            Err(type_error(
                "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the \
                 metaclasses of all its bases",
            ))
        }
    })
}

fn argument<T: Object>(args: Args, index: usize, expected: &str) -> PyResult<Gc<T>> {
    plain(args.get(index)).downcast().ok_or_else(|| {
        let found = type_name(args.get(index));
        error!(TypeError, "type.__new__() argument {} must be {expected}, not {found}", index + 1)
    })
}

/// `type.__new__(meta, name, bases, namespace, **keywords)`
pub(super) fn new_class(meta: Gc<Class>, args: Args, keywords: Keywords) -> PyResult {
    if args.len() != 3 {
        return Err(error!(TypeError, "type.__new__() takes exactly 3 arguments ({} given)", args.len()));
    }
    let name: Gc<Str> = checked_name(argument(args, 0, "str")?)?;
    let bases: Tuple = argument(args, 1, "tuple")?;
    let namespace = Dict::new();
    argument::<Dict>(args, 2, "dict")?;
    namespace.update(args.get(2))?;
    for base in bases.iter().filter(|base| !base.is::<Class>()) {
        if optional_attribute(base, "__mro_entries__")?.is_some() {
            return Err(type_error("type() doesn't support MRO entry resolution; use types.new_class()"));
        }
    }

    let winner = most_derived_metaclass(meta, bases)?;
    let new = special_of(winner.versioned, Special::New);
    if winner != meta && role_of(new) != Role::TypeNew {
        let new = bind_descriptor(new, Value::EMPTY, winner)?;
        let arguments = [Value::object(winner), args.get(0), args.get(1), args.get(2)];
        return Args::with(&arguments, |args| call_with(new, args, keywords));
    }

    let bases = if bases.is_empty() {
        singleton_tuple(Value::object(builtin_class(family::INSTANCE)))
    } else {
        bases
    };
    let take = |name: &str| namespace.remove(Value::object(intern(name)));
    let qualified_name = match take("__qualname__")? {
        Some(given) => plain(given)
            .downcast()
            .ok_or_else(|| type_error_about("type __qualname__ must be a str, not {}", given))?,
        None => name,
    };
    let cell = take("__classcell__")?;
    let layout = Layout::of(name, bases, namespace)?;
    let class = new!(Class {
        versioned: VersionedClass::new(),
        meta: winner.versioned,
        name: name,
        qualified_name: qualified_name,
        bases: bases,
        mro: empty_tuple(),
        layout: layout.base.layout,
        slot_names: layout.slot_names,
        has_dict: layout.has_dict,
        is_abstract: false,
        is_builtin: false,
        is_subclassable: true,
        constructor: None,
        advance: None,
        held_item: None,
    });
    class.versioned.set_owner(Value::object(class));
    // A metaclass's `mro()` may already use the class, so it needs the hooks of `object`.
    class.versioned.set_order([class.versioned, builtin_class(family::INSTANCE).versioned]);
    define_fields(class, &layout, namespace)?;
    if let Some(cell) = cell {
        let variable = cell.downcast::<Variable>();
        variable
            .ok_or_else(|| type_error_about("__classcell__ must be a nonlocal cell, not <class '{}'>", cell))?
            .set(Value::object(class));
    }
    update_order(class)?;
    announce(class, keywords)?;
    Ok(Value::object(class))
}

fn define_fields(class: Gc<Class>, layout: &Layout, namespace: Gc<Dict>) -> PyResult<()> {
    let (base, mut position) = (layout.base, 0);
    while let Some((next, key, value)) = namespace.entry_from(position) {
        let name = plain(key).downcast::<Str>().map(|name| name.interned());
        let name = name.ok_or_else(|| type_error_about("a class's keys must be strings, not '{}'", key))?;
        let value = match name.as_bytes() {
            b"__doc__" if let Some(text) = value.downcast::<Str>() => checked_text(text).and(Ok(value))?,
            b"__new__" if value.is::<Function>() => new_static_method(value),
            b"__init_subclass__" | b"__class_getitem__" if value.is::<Function>() => new_class_method(value),
            _ => value,
        };
        class.versioned.set(name, value);
        position = next;
    }

    let lacks = |name: Special| class.versioned.fields().get(special_name(name)).is_empty();
    let default = |name: Special, value: Value| {
        if lacks(name) && !value.is_empty() {
            class.versioned.set(special_name(name), value);
        }
    };
    if lacks(Special::Module) {
        let name = caller_globals().map_or(Value::EMPTY, |globals| globals.get(special_name(Special::Name)));
        default(Special::Module, name);
    }
    for (index, name) in class.slot_names.iter().filter_map(|name| name.downcast::<Str>()).enumerate() {
        let key = Value::int((member_count(base) + index) as i64);
        class.versioned.set(name, Value::object(new!(SlotMember { name: name, owner: class, key: key })));
    }
    if class.has_dict && !base.has_dict {
        default(Special::Dict, realise(&DICT_ATTRIBUTE, Some(class))?);
    }
    let weak_reference = intern("__weakref__");
    if layout.is_weakly_referenced && base.versioned.find(weak_reference).is_empty() {
        class.versioned.set(weak_reference, realise(&WEAK_REFERENCE_ATTRIBUTE, Some(class))?);
    }
    default(Special::Doc, NONE);
    if !lacks(Special::Eq) {
        default(Special::Hash, NONE);
    }
    Ok(())
}

/// Calls the fields' `__set_name__`, then the inherited `__init_subclass__`.
fn announce(class: Gc<Class>, keywords: Keywords) -> PyResult<()> {
    let fields = Vector::new();
    fields_of(class).flat_map(|(name, value)| [name, value]).for_each(|item| fields.push(item));
    for pair in fields.to_frozen().as_slice().chunks(2) {
        if let Some(hook) = lookup_special(pair[1], Special::SetName)
            && let Err(error) = call_unbound(hook, pair[1], Value::object(class), pair[0])
        {
            let (kind, name, class) = (type_name(pair[1]), repr_text(pair[0])?, text_of(class.name.get()));
            let note = format!("Error calling __set_name__ on '{kind}' instance {name} in '{class}'");
            return call_method(Value::object(error), "add_note", &[new_str(&note)]).and(Err(error));
        }
    }
    let hook = class.versioned.lookup_after(class.versioned, special_name(Special::InitSubclass));
    match present(hook) {
        Some(hook) => call_with(bind_descriptor(hook, Value::EMPTY, class)?, Args::NONE, keywords).map(drop),
        None => Ok(()),
    }
}
