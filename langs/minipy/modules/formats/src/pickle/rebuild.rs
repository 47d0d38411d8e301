//! What the unpickler does to objects: making an instance, and giving it items and state.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::Set;
use minipy_core::objects::attribute::{attribute_name, find_attribute, get_attribute, set_attribute};
use minipy_core::objects::builtin::role_of;
use minipy_core::objects::descriptor::GetSet;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instantiation::{check_concrete, watched};
use minipy_core::objects::layout::{Class, Instance, class_of, new_instance, plain};
use minipy_core::protocol::calls::{attribute, call, call1, optional_attribute};
use minipy_core::protocol::items::set_item;
use minipy_core::runtime::declare::Role;
use minipy_core::runtime::errors::{PyResult, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::special::{Special, special_name, special_of};
use minipy_core::runtime::values::{NONE, Tuple, present, singleton_tuple, type_name};
use tracewright::{Frozen, Gc, Str, Value};

use crate::pickle::{as_pair, call_spread, shared, unpickling_error};

/// `class.__new__(class, *arguments, **keywords)`
pub(super) fn new_object(class: Value, arguments: Value, keywords: Option<Value>) -> PyResult {
    let refusal = |role: &str, wanted: &str, value| {
        let opcode = if keywords.is_some() { "NEWOBJ_EX" } else { "NEWOBJ" };
        unpickling_error(format!("{opcode} {role} argument must be a {wanted}, not {}", type_name(value)))
    };
    let checked = class.downcast::<Class>().ok_or_else(|| refusal("class", "type", class))?;
    let arguments =
        plain(arguments).downcast::<Frozen<Value>>().ok_or_else(|| refusal("args", "tuple", arguments))?;
    let named = keywords
        .map(|it| plain(it).downcast::<Dict>().ok_or_else(|| refusal("kwargs", "dict", it)))
        .transpose()?;
    let is_bare = arguments.is_empty() && named.is_none() && checked.layout == family::INSTANCE;
    if is_bare && role_of(special_of(checked.versioned, Special::New)) == Role::ObjectNew {
        return check_concrete(checked).map(|()| watched(Value::object(new_instance(checked))));
    }
    let maker = get_attribute(class, special_name(Special::New))?;
    let all = singleton_tuple(class).try_concat(arguments.as_slice())?;
    named.map_or_else(|| call(maker, all.as_slice()), |named| call_spread(maker, all, named))
}

/// As Python 2 made instances of its old classes: without `__init__`, unless that has arguments.
pub(super) fn instantiate(class: Value, arguments: Tuple) -> PyResult {
    if arguments.is_empty() && class.is::<Class>() && optional_attribute(class, "__getinitargs__")?.is_none()
    {
        return new_object(class, Value::object(arguments), None);
    }
    call(class, arguments.as_slice())
}

pub(super) fn append_items(target: Value, items: Tuple) -> PyResult<()> {
    if let Some(list) = target.downcast::<List>() {
        return list.extend(Value::object(items));
    } else if let Some(extend) = optional_attribute(target, "extend")? {
        return call1(extend, Value::object(List::from_values(items.as_slice()))).map(drop);
    }
    call_for_each(attribute(target, "append")?, items)
}

pub(super) fn add_items(target: Value, items: Tuple) -> PyResult<()> {
    match plain(target).downcast::<Set>() {
        Some(set) => set.update(Value::object(items)),
        None => call_for_each(attribute(target, "add")?, items),
    }
}

fn call_for_each(method: Value, items: Tuple) -> PyResult<()> {
    items.iter().try_for_each(|item| call1(method, item).map(drop))
}

/// Whether the instance's attributes can be set in place: it has no `__setstate__`, nor a hook that would see the
/// search for that or for `__dict__`.
fn takes_attributes(instance: Gc<Instance>, set_state: Gc<Str>) -> bool {
    let class = class_of(Value::object(instance));
    let special = |name| special_of(class.versioned, name);
    class.has_dict
        && instance.attributes.view().is_empty()
        && instance.attributes.get(set_state).is_empty()
        && class.versioned.lookup(set_state).is_empty()
        && special(Special::GetAttr).is_empty()
        && role_of(special(Special::GetAttribute)) == Role::ObjectGetAttribute
        && special(Special::Dict).is::<GetSet>()
}

pub(super) fn restore(object: Value, state: Value) -> PyResult<()> {
    let set_state = shared().set_state;
    if let Some(instance) = object.downcast::<Instance>()
        && let Some(state) = state.downcast::<Dict>()
        && takes_attributes(instance, set_state)
        && state.iter().all(|(name, _)| name.is::<Str>())
    {
        let attributes = state.iter().filter_map(|(name, value)| Some((name.downcast::<Str>()?, value)));
        attributes.for_each(|(name, value)| instance.attributes.set(name.interned(), value));
        return Ok(());
    }
    if let Some(method) =
        unless_raised(Exc::AttributeError, find_attribute(object, set_state))?.and_then(present)
    {
        return call1(method, state).map(drop);
    }
    let (attributes, members) = as_pair(state).map_or((state, None), |(first, second)| (first, Some(second)));
    // A copy is walked, as the dict may be the very one that is being filled.
    let entries = |state: Value, name: &str| match plain(state).downcast::<Dict>() {
        Some(dict) => Ok(dict.copy()?.iter()),
        None => Err(unpickling_error(format!("{name} is not a dictionary"))),
    };
    if attributes != NONE {
        let (mut entries, target) = (entries(attributes, "state")?, attribute(object, "__dict__")?);
        entries.try_for_each(|(name, value)| set_item(target, name, value))?;
    }
    let Some(members) = members else { return Ok(()) };
    entries(members, "slot state")?
        .try_for_each(|(name, value)| set_attribute(object, attribute_name(name)?, value))
}
