//! The module `_abc`: the registries of abstract base classes, and their memory of past answers.
//!
//! An answer depends only on two classes and on the VM's count of registrations, so a trace folds it.

use minipy_core::containers::notes::Notes;
use minipy_core::containers::set::Set;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::attribute::{attribute_name, get_attribute, set_attribute};
use minipy_core::objects::class::fields_of;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::instance_check::check_subclass;
use minipy_core::objects::layout::{Class, class_of, is_subclass, plain, prefer_constant};
use minipy_core::protocol::calls::{call_method, call1, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::iteration::for_each;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::special::{Special, special_name, special_of};
use minipy_core::runtime::state::{builtin_class, module_state, vm};
use minipy_core::runtime::values::{NOT_IMPLEMENTED, TRUE, as_bool, boolean, new_tuple};
use minipy_core::{error, function};
use tracewright::{Gc, Mut, Object, Quasi, Value, Weak, WeakList, elidable, intern, new, opaque, traced};

use crate::catalogue;

/// The answer that a class is a subclass. The answer that it is not is the count of registrations at the time, as a
/// later one may change it.
const YES: Value = TRUE;

#[derive(Object)]
#[object(family = catalogue::ABC_DATA)]
struct Registry {
    registered: Mut<Gc<WeakList>>,
    /// The answer for each class that has been asked about.
    answers: Gc<Notes>,
    /// Changes with each new answer.
    version: Quasi<usize>,
}

/// A question to one class passes to all its subclasses, whose answers can share one reference.
#[derive(Object)]
struct LatestSubject {
    class: Mut<Gc<Weak>>,
}

pub(crate) const ABC_DATA: TypeDef = TypeDef::new("_abc_data", &[]).module("_abc");

#[traced]
fn registry_of(abc: Gc<Class>) -> PyResult<Gc<Registry>> {
    match special_of(prefer_constant(abc).versioned, Special::AbcRegistry).downcast::<Registry>() {
        Some(registry) => Ok(registry),
        None => Err(type_error("_abc_impl is set to a wrong type")),
    }
}

#[traced]
fn recall(registry: Gc<Registry>, class: Gc<Class>) -> Option<bool> {
    find_answer(registry, prefer_constant(class), vm().abc_token.get(), registry.version.get())
}

#[elidable]
fn find_answer(registry: Gc<Registry>, class: Gc<Class>, token: usize, _version: usize) -> Option<bool> {
    let answer = registry.answers.get(Value::object(class))?;
    (answer == YES || answer == Value::int(token as i64)).then_some(answer == YES)
}

fn forget_answers() {
    vm().abc_token.set(vm().abc_token.get() + 1);
}

fn initialise(abc: Gc<Class>) -> PyResult<()> {
    let (this, names) = (Value::object(abc), Set::new());
    let note = |name, value| match optional_attribute(value, "__isabstractmethod__")? {
        Some(flag) if truth(flag)? => names.add(name),
        _ => Ok(()),
    };
    fields_of(abc).try_for_each(|(name, value)| note(name, value))?;
    for base in abc.bases.get().iter() {
        let Some(inherited) = optional_attribute(base, "__abstractmethods__")? else { continue };
        for_each(inherited, |name| {
            let found = unless_raised(Exc::AttributeError, get_attribute(this, attribute_name(name)?))?;
            found.map_or(Ok(()), |value| note(name, value))
        })?;
    }
    let names = call1(Value::object(builtin_class(family::FROZEN_SET)), Value::object(names))?;
    set_attribute(this, intern("__abstractmethods__"), names)?;
    let registry = new!(Registry { registered: WeakList::new(), answers: Notes::new(), version: 0 });
    set_attribute(this, special_name(Special::AbcRegistry), Value::object(registry))
}

fn register(abc: Gc<Class>, class: Value) -> PyResult {
    if !class.is::<Class>() {
        return Err(type_error("Can only register classes"));
    }
    if !check_subclass(class, Value::object(abc))? {
        if check_subclass(Value::object(abc), class)? {
            return Err(error!(RuntimeError, "Refusing to create an inheritance cycle"));
        }
        registry_of(abc)?.registered.get().push(class);
        forget_answers();
    }
    Ok(class)
}

#[traced]
fn has_virtual_instance(abc: Gc<Class>, instance: Value) -> PyResult {
    let (class, claimed) = (class_of(instance), get_attribute(instance, special_name(Special::Class))?);
    if claimed == Value::object(class)
        && let Some(answer) = recall(registry_of(abc)?, class)
    {
        return Ok(boolean(answer));
    }
    ask_about_both(Value::object(abc), claimed, Value::object(class))
}

#[opaque]
fn ask_about_both(abc: Value, claimed: Value, real: Value) -> PyResult {
    let answer = call_method(abc, "__subclasscheck__", &[claimed])?;
    if claimed == real || truth(answer)? {
        Ok(answer)
    } else {
        call_method(abc, "__subclasscheck__", &[real])
    }
}

#[traced]
fn has_virtual_subclass(abc: Gc<Class>, class: Value) -> PyResult<bool> {
    let Some(class) = class.downcast::<Class>() else {
        return Err(type_error("issubclass() arg 1 must be a class"));
    };
    let registry = registry_of(abc)?;
    match recall(registry, class) {
        Some(answer) => Ok(answer),
        None => decide_and_remember(abc, registry, class),
    }
}

#[opaque]
fn decide_and_remember(abc: Gc<Class>, registry: Gc<Registry>, class: Gc<Class>) -> PyResult<bool> {
    let token = vm().abc_token.get();
    let (is_subclass, class) = (decide(abc, registry, class)?, Value::object(class));
    let latest = module_state(|| new!(LatestSubject { class: Weak::new(class) }));
    if latest.class.get().get() != class {
        latest.class.set(Weak::new(class));
    }
    registry.version.set(registry.version.get() + 1);
    let answer = if is_subclass { YES } else { Value::int(token as i64) };
    registry.answers.set(latest.class.get(), answer).and(Ok(is_subclass))
}

fn decide(abc: Gc<Class>, registry: Gc<Registry>, class: Gc<Class>) -> PyResult<bool> {
    let verdict = call_method(Value::object(abc), "__subclasshook__", &[Value::object(class)])?;
    if verdict != NOT_IMPLEMENTED {
        let complaint =
            || error!(AssertionError, "__subclasshook__ must return either False, True, or NotImplemented");
        return as_bool(verdict).ok_or_else(complaint);
    }
    let is_under_any = |bases: &mut dyn Iterator<Item = Value>| {
        let mut answers = bases.map(|base| check_subclass(Value::object(class), base));
        answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
    };
    if is_subclass(class, abc) || is_under_any(&mut registry.registered.get().iter())? {
        return Ok(true);
    }
    let children = call_method(Value::object(abc), "__subclasses__", &[])?;
    if plain(children).family() != family::LIST {
        return Err(type_error("__subclasses__() must return a list"));
    }
    is_under_any(&mut to_tuple(children)?.iter())
}

/// The registered classes, those known to be subclasses, those known not to be, and the token.
fn dump(abc: Gc<Class>) -> PyResult {
    let (registry, sets) = (registry_of(abc)?, [(); 3].map(|()| Set::new()));
    registry.registered.get().iter().try_for_each(|class| sets[0].add(class))?;
    registry
        .answers
        .iter()
        .try_for_each(|(class, answer)| sets[2 - usize::from(answer == YES)].add(class))?;
    let [registered, accepted, refused] = sets.map(Value::object);
    Ok(new_tuple(&[registered, accepted, refused, Value::int(vm().abc_token.get() as i64)]))
}

pub(crate) const ABC: ModuleDef = ModuleDef {
    name: "_abc",
    members: &[
        function!("get_cache_token()", traced token()),
        function!("_abc_init(cls, /)", initialise),
        function!("_abc_register(cls, subclass, /)", register),
        function!("_abc_instancecheck(cls, instance, /)", traced has_virtual_instance(abc, instance)),
        function!("_abc_subclasscheck(cls, subclass, /)", traced has_virtual_subclass(abc, class)),
        function!("_get_dump(cls, /)", dump),
        function!("_reset_registry(cls, /)", |abc| registry_of(abc)
            .map(|it| it.registered.set(WeakList::new()))),
        function!("_reset_caches(cls, /)", |abc| registry_of(abc)
            .map(|it| it.answers.clear())
            .map(|()| forget_answers())),
    ],
};

#[traced]
fn token() -> usize {
    vm().abc_token.get()
}
