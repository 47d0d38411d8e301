//! The results of `__reduce__`, by which `copy` and `pickle` rebuild containers, iterators and plain instances.

use tracewright::{Frozen, Gc, Object, Str, Value, intern, new};

use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::error;
use crate::objects::attribute::{attribute_name, find_attribute, get_attribute};
use crate::objects::class::{classes_in, full_name, own_field};
use crate::objects::dictionaries::instance_dict;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::function::BoundMethod;
use crate::objects::layout::{Class, Instance, class_of, plain};
use crate::protocol::calls::{attribute, call_method, call_unbound, call0, call1, call2};
use crate::protocol::iteration::iterate;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, type_error_about, unless_raised};
use crate::runtime::family;
use crate::runtime::import::import_module;
use crate::runtime::lazy::library;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::{builtin_class, module_state};
use crate::runtime::values::{NONE, Tuple, new_tuple, pair, present, singleton_tuple, text_of, type_name};

/// A call of the value's own class, and then `__setstate__` if there is a state.
pub fn rebuilt_by_class(this: Value, arguments: &[Value], state: Option<Value>) -> Value {
    rebuilt_by(Value::object(class_of(this)), arguments, state)
}

/// A call of a built-in function.
pub fn rebuilt_by_builtin(name: &str, arguments: &[Value], state: Option<Value>) -> PyResult {
    Ok(rebuilt_by(attribute(import_module("builtins")?, name)?, arguments, state))
}

fn rebuilt_by(function: Value, arguments: &[Value], state: Option<Value>) -> Value {
    let parts = [function, new_tuple(arguments), state.unwrap_or(NONE)];
    new_tuple(&parts[..2 + usize::from(state.is_some())])
}

/// The names by which a class or an instance changes how it is reduced, interned once.
#[derive(Object)]
struct Hooks {
    reduce_ex: Gc<Str>,
    reduce: Gc<Str>,
    get_state: Gc<Str>,
    new_arguments: Gc<Str>,
    new_keywords: Gc<Str>,
    slots: Gc<Str>,
    slot_names: Gc<Str>,
}

fn hooks() -> Gc<Hooks> {
    module_state(|| {
        new!(Hooks {
            reduce_ex: intern("__reduce_ex__"),
            reduce: intern("__reduce__"),
            get_state: intern("__getstate__"),
            new_arguments: intern("__getnewargs__"),
            new_keywords: intern("__getnewargs_ex__"),
            slots: intern("__slots__"),
            slot_names: intern("__slotnames__"),
        })
    })
}

/// What `object` itself has under a name.
fn default_of(name: Gc<Str>) -> Value {
    builtin_class(family::INSTANCE).versioned.lookup(name)
}

/// Tells the *plain* instances: those whose reduction from protocol 2 on is a bare `__new__` and their `__dict__`, and
/// takes no guest code to find.
#[derive(Clone, Copy)]
pub struct PlainTest(Gc<Hooks>);

impl PlainTest {
    pub fn get() -> PlainTest {
        PlainTest(hooks())
    }

    pub fn passes_class(self, class: Gc<Class>) -> bool {
        let &Hooks { reduce_ex, reduce, get_state, new_arguments, new_keywords, slots, slot_names } =
            &*self.0;
        let [get_attribute, own_class] = [Special::GetAttribute, Special::Class].map(special_name);
        let is_absent = |name| class.versioned.lookup(name).is_empty();
        let is_inherited = |name| class.versioned.lookup(name) == default_of(name);
        let lists_slots = |names: Value| names.downcast::<List>().is_none_or(|names| names.len() > 0);
        class.has_dict
            && !class.is_builtin
            && [new_arguments, new_keywords, slots].into_iter().all(is_absent)
            && [reduce_ex, reduce, get_state, get_attribute, own_class].into_iter().all(is_inherited)
            && !own_field(class, slot_names).is_some_and(lists_slots)
    }

    /// For an instance of a class that has passed.
    #[inline]
    pub fn passes_instance(self, instance: Gc<Instance>) -> bool {
        [self.0.reduce_ex, self.0.get_state].into_iter().all(|name| instance.attributes.get(name).is_empty())
    }
}

/// `object.__reduce_ex__`
pub fn reduce_for_protocol(this: Value, protocol: i64) -> PyResult {
    let (class, hooks) = (class_of(this), hooks());
    if class.versioned.lookup(hooks.reduce) != default_of(hooks.reduce) {
        return call0(get_attribute(this, hooks.reduce)?);
    }
    if protocol < 2 {
        return reduce_for_old_protocol(this, protocol);
    }
    if let Some(instance) = this.downcast::<Instance>()
        && PlainTest(hooks).passes_class(class)
        && PlainTest(hooks).passes_instance(instance)
    {
        let arguments = Value::object(singleton_tuple(Value::object(class)));
        return Ok(new_tuple(&[
            library("copyreg", "__newobj__")?,
            arguments,
            attributes_of(this)?,
            NONE,
            NONE,
        ]));
    }
    let given = new_arguments(this, hooks)?;
    let (maker, arguments) = match given {
        Some((arguments, Some(keywords))) => {
            ("__newobj_ex__", new_tuple(&[Value::object(class), Value::object(arguments), keywords]))
        }
        _ => {
            let rest = given.as_ref().map_or(&[][..], |given| given.0.as_slice());
            ("__newobj__", Value::object(singleton_tuple(Value::object(class)).try_concat(rest)?))
        }
    };
    let (is_list, is_dict) = (class.layout == family::LIST, class.layout == family::DICT);
    let get_state = get_attribute(this, hooks.get_state)?;
    let is_default =
        |method: Gc<BoundMethod>| method.function == default_of(hooks.get_state) && method.receiver == this;
    // Nothing but `__getstate__` could then carry what a built-in base holds.
    if given.is_none()
        && !is_list
        && !is_dict
        && class.layout != family::INSTANCE
        && get_state.downcast().is_some_and(is_default)
    {
        return Err(unpicklable(class));
    }
    let state = call0(get_state)?;
    let items = if is_list { iterate(this)? } else { NONE };
    let entries = if is_dict { iterate(call_method(this, "items", &[])?)? } else { NONE };
    Ok(new_tuple(&[library("copyreg", maker)?, arguments, state, items, entries]))
}

/// `object.__reduce__`, and `__reduce_ex__` for protocols 0 and 1.
pub fn reduce_for_old_protocol(this: Value, protocol: i64) -> PyResult {
    call2(library("copyreg", "_reduce_ex")?, this, Value::int(protocol))
}

#[cold]
fn unpicklable(class: Gc<Class>) -> Gc<Exception> {
    let name = if class.is_builtin { full_name(class) } else { text_of(class.name.get()) };
    error!(TypeError, "cannot pickle '{name}' object")
}

/// What the class says that `__new__` needs: the arguments, and the keywords if there are any.
fn new_arguments(this: Value, hooks: Gc<Hooks>) -> PyResult<Option<(Tuple, Option<Value>)>> {
    let ask = |name| {
        let method = present(class_of(this).versioned.lookup(name));
        method.map(|method| call_unbound(method, this, Value::EMPTY, Value::EMPTY)).transpose()
    };
    let tuple = |value: Value, complaint| {
        plain(value).downcast::<Frozen<Value>>().ok_or_else(|| type_error_about(complaint, value))
    };
    let Some(both) = ask(hooks.new_keywords)? else {
        let Some(arguments) = ask(hooks.new_arguments)? else { return Ok(None) };
        return Ok(Some((tuple(arguments, "__getnewargs__ should return a tuple, not '{}'")?, None)));
    };
    let both = tuple(both, "__getnewargs_ex__ should return a tuple, not '{}'")?;
    let &[arguments, keywords] = both.as_slice() else {
        return Err(error!(
            ValueError,
            "__getnewargs_ex__ should return a tuple of len 2, not {}",
            both.len()
        ));
    };
    let arguments =
        tuple(arguments, "first item of the tuple returned by __getnewargs_ex__ must be a tuple, not '{}'")?;
    let complaint = "second item of the tuple returned by __getnewargs_ex__ must be a dict, not '{}'";
    let dict = plain(keywords).downcast::<Dict>().ok_or_else(|| type_error_about(complaint, keywords))?;
    Ok(Some((arguments, (dict.len() > 0).then_some(keywords))))
}

/// The `__dict__` itself, or None if that is missing or empty.
fn attributes_of(this: Value) -> PyResult {
    if !class_of(this).has_dict || this.is::<Class>() {
        return Ok(NONE);
    }
    let attributes = instance_dict(this)?;
    Ok(if from_argument::<Gc<Dict>>(attributes)?.len() == 0 { NONE } else { attributes })
}

/// `object.__getstate__`: the attributes, in a pair with the members of `__slots__` if any is set.
pub fn default_state(this: Value) -> PyResult {
    let (attributes, members) = (attributes_of(this)?, Dict::new());
    let Some(names) = slot_names(class_of(this))? else { return Ok(attributes) };
    let count = names.len();
    for name in names.iter() {
        let value = unless_raised(Exc::AttributeError, find_attribute(this, attribute_name(name)?))?;
        if let Some(value) = value.and_then(present) {
            members.set(name, value)?;
        }
        if names.len() != count {
            return Err(error!(RuntimeError, "__slotnames__ changed size during iteration"));
        }
    }
    Ok(if members.len() == 0 { attributes } else { pair(attributes, Value::object(members)) })
}

/// The names of the members of `__slots__` in the class and its ancestors, which `copyreg` finds and caches.
fn slot_names(class: Gc<Class>) -> PyResult<Option<Gc<List>>> {
    let hooks = hooks();
    let names = match own_field(class, hooks.slot_names) {
        Some(names) => names,
        None if classes_in(class.mro.get()).all(|class| own_field(class, hooks.slots).is_none()) => NONE,
        None => call1(library("copyreg", "_slotnames")?, Value::object(class))?,
    };
    match plain(names).downcast::<List>() {
        None if names != NONE => Err(error!(
            TypeError,
            "{}.__slotnames__ should be a list or None, not {}",
            text_of(class.name.get()),
            type_name(names)
        )),
        names => Ok(names),
    }
}
