//! The attribute instructions, with inline caches in front of [`super::attribute`].
//!
//! A rule picks a shortcut only where the map and the class's version settle the outcome. What a field's own
//! class could change, such as whether it is a descriptor, is left to the general path.

use tracewright::object::{AttributeCaches, Binding, Decision, Map, Place, Plan, Rule};
use tracewright::{Gc, Str, Value, opaque, traced, traced_fn};

use crate::objects::attribute::{Origin, change_attribute, complete_load, try_attribute};
use crate::objects::builtin::role_of;
use crate::objects::descriptor::{
    SlotMember, bind_descriptor, binds_as_method, change_through_descriptor, descriptor_method,
    is_data_descriptor, is_plain_data, overrides_own,
};
use crate::objects::function::{Function, bind};
use crate::objects::layout::{
    Class, Instance, Module, class_of, instance_part, is_subclass, map_of, owner_of, prefer_constant,
};
use crate::runtime::declare::Role;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::special::{Special, special_name};

/// The object's own attribute, in `slot`.
const OWN: u8 = 0;
/// `value` is a function that binds to the object.
const METHOD: u8 = 1;
/// A new attribute, which takes the object to the map `next`.
const APPEND: u8 = 2;
/// A member of `__slots__`, in `slot` unless it has been deleted.
const MEMBER_SLOT: u8 = 3;
/// `value` is the answer.
const CONSTANT: u8 = 4;
/// `value` is a descriptor of a built-in type, and nothing takes precedence over it.
const DESCRIPTOR: u8 = 5;
/// The object is a class, and its metaclass does not define the name.
const CLASS_FIELD: u8 = 6;
/// The object is a module, and its class does not define the name.
const MODULE_GLOBAL: u8 = 7;
const GENERAL: u8 = 8;

const LOAD: Rule = traced_fn!(|map, name| plan_load(map, name));
const STORE: Rule = traced_fn!(|map, name| plan_store(map, name));

fn hook_role(map: Gc<Map>, hook: Special) -> Role {
    match map.class().binding(special_name(hook)) {
        Binding::Constant(hook) => role_of(hook),
        _ => Role::Ordinary,
    }
}

/// The class's field, empty if it has none, provided that the field will go on behaving as it does.
fn settled_field(map: Gc<Map>, name: Gc<Str>) -> Option<Value> {
    match map.class().binding(name) {
        Binding::Missing => Some(Value::EMPTY),
        Binding::Constant(field) if class_of(field).is_builtin && !field.is::<Module>() => Some(field),
        _ => None,
    }
}

fn member_key(field: Value, class: Gc<Class>) -> Option<Value> {
    field.downcast::<SlotMember>().filter(|member| is_subclass(class, member.owner)).map(|member| member.key)
}

#[opaque(writes())]
fn plan_load(map: Gc<Map>, name: Gc<Str>) -> Plan {
    let class = owner_of(map.class());
    let Some(field) = settled_field(map, name) else { return Plan::new(GENERAL) };
    let action = match (hook_role(map, Special::GetAttribute), class.layout) {
        (Role::TypeGetAttribute, family::CLASS) if field.is_empty() => CLASS_FIELD,
        (Role::ObjectGetAttribute, family::MODULE) if field.is_empty() => MODULE_GLOBAL,
        (Role::ObjectGetAttribute, layout) if layout != family::CLASS && layout != family::MODULE => {
            if let Some(slot) = member_key(field, class).and_then(|key| map.hidden_slot(key)) {
                return Plan::new(MEMBER_SLOT).with_slot(slot);
            }
            // With no `__dict__`, the table that `disable=maps` gives every object stays empty.
            match if class.has_dict { map.place(name) } else { Place::Absent } {
                _ if overrides_own(field) => DESCRIPTOR,
                Place::Slot(slot) => return Plan::new(OWN).with_slot(slot),
                Place::Table => GENERAL,
                Place::Absent if field.is_empty() => GENERAL,
                Place::Absent if binds_as_method(field) => METHOD,
                Place::Absent if descriptor_method(field, Special::Get).is_empty() => CONSTANT,
                Place::Absent => DESCRIPTOR,
            }
        }
        _ => GENERAL,
    };
    Plan::new(action).with_value(field)
}

#[opaque(writes())]
fn plan_store(map: Gc<Map>, name: Gc<Str>) -> Plan {
    let class = owner_of(map.class());
    let is_plain = hook_role(map, Special::SetAttr) == Role::SetAttribute
        && !matches!(class.layout, family::CLASS | family::MODULE);
    let Some(field) = settled_field(map, name).filter(|_| is_plain) else { return Plan::new(GENERAL) };
    let (slot, next) = match (member_key(field, class), map.place(name)) {
        (Some(key), _) => match map.hidden_slot(key) {
            Some(slot) => (Some(slot), None),
            None => (None, map.with_hidden(key)),
        },
        _ if is_data_descriptor(field) => return Plan::new(DESCRIPTOR).with_value(field),
        (_, Place::Slot(slot)) => (Some(slot), None),
        (_, Place::Absent) if class.has_dict => (None, map.with(name)),
        _ => (None, None),
    };
    match (slot, next) {
        (Some(slot), _) => Plan::new(OWN).with_slot(slot),
        (_, Some(next)) => Plan::new(APPEND).with_next(next),
        _ => Plan::new(GENERAL),
    }
}

/// `object.name`
#[traced]
#[inline(always)]
pub(crate) fn load_attribute(caches: AttributeCaches, site: usize, object: Value, name: Gc<Str>) -> PyResult {
    let Some(instance) = object.downcast::<Instance>() else {
        return load_from_other(caches, site, object, name);
    };
    let decision = caches.decide(site, instance.attributes.map(), name, LOAD);
    if decision.action == OWN {
        return Ok(instance.attributes.read(decision.slot));
    }
    carry_out_load(decision, object, name)
}

#[traced]
#[inline(never)]
fn load_from_other(caches: AttributeCaches, site: usize, object: Value, name: Gc<Str>) -> PyResult {
    carry_out_load(caches.decide(site, map_of(object), name, LOAD), object, name)
}

/// `object.name` as the callee of a call: the callee, and a first argument or empty.
#[traced]
#[inline(always)]
pub(crate) fn load_method(
    caches: AttributeCaches,
    site: usize,
    object: Value,
    name: Gc<Str>,
) -> PyResult<(Value, Value)> {
    let map = match object.downcast::<Instance>() {
        Some(instance) => instance.attributes.map(),
        None => map_of(object),
    };
    let decision = caches.decide(site, map, name, LOAD);
    if decision.action == METHOD {
        return Ok((decision.value, object));
    }
    Ok((carry_out_load(decision, object, name)?, Value::EMPTY))
}

#[traced]
#[inline(never)]
fn carry_out_load(decision: Gc<Decision>, object: Value, name: Gc<Str>) -> PyResult {
    match decision.action {
        METHOD => return Ok(bind(decision.value, object)),
        CONSTANT => return Ok(decision.value),
        OWN | MEMBER_SLOT => {
            if let Some(instance) = instance_part(object) {
                let value = instance.attributes.read(decision.slot);
                if decision.action == OWN || !value.is_empty() {
                    return Ok(value);
                }
            }
        }
        DESCRIPTOR => {
            let outcome = bind_descriptor(decision.value, object, owner_of(decision.next.class()));
            return if outcome.is_ok() { outcome } else { complete_load(outcome, object, name) };
        }
        CLASS_FIELD => {
            if let Some(class) = object.downcast::<Class>() {
                let class = prefer_constant(class);
                let field = class.versioned.lookup(name);
                if is_plain_data(field) || field.is::<Function>() {
                    return Ok(field);
                }
                if !field.is_empty() {
                    return complete_load(bind_descriptor(field, Value::EMPTY, class), object, name);
                }
            }
        }
        MODULE_GLOBAL => {
            if let Some(module) = object.downcast::<Module>() {
                let value = prefer_constant(module).namespace.get(name);
                if !value.is_empty() {
                    return Ok(value);
                }
            }
        }
        _ => {}
    }
    complete_load(try_attribute(object, name, Origin::Source), object, name)
}

/// `object.name = value`
#[traced]
#[inline(always)]
pub(crate) fn store_attribute(
    caches: AttributeCaches,
    site: usize,
    object: Value,
    name: Gc<Str>,
    value: Value,
) -> PyResult<()> {
    let Some(instance) = object.downcast::<Instance>() else {
        return store_in_other(caches, site, object, name, value);
    };
    let decision = caches.decide(site, instance.attributes.map(), name, STORE);
    if decision.action == OWN {
        instance.attributes.write(decision.slot, value);
        return Ok(());
    }
    carry_out_store(decision, instance, object, name, value)
}

#[traced]
#[inline(never)]
fn store_in_other(
    caches: AttributeCaches,
    site: usize,
    object: Value,
    name: Gc<Str>,
    value: Value,
) -> PyResult<()> {
    let Some(instance) = instance_part(object) else {
        return change_attribute(object, name, value, Origin::Source);
    };
    carry_out_store(
        caches.decide(site, instance.attributes.map(), name, STORE),
        instance,
        object,
        name,
        value,
    )
}

#[traced]
#[inline(never)]
fn carry_out_store(
    decision: Gc<Decision>,
    instance: Gc<Instance>,
    object: Value,
    name: Gc<Str>,
    value: Value,
) -> PyResult<()> {
    match decision.action {
        APPEND => instance.attributes.append(decision.next, value),
        OWN => instance.attributes.write(decision.slot, value),
        DESCRIPTOR => return change_through_descriptor(decision.value, object, value),
        _ => return change_attribute(object, name, value, Origin::Source),
    }
    Ok(())
}
