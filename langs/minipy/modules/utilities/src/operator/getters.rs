//! `itemgetter`, `attrgetter` and `methodcaller`.

use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::layout::{class_of, plain, prefer_constant};
use minipy_core::protocol::calls::{call_with, call0, call1, invoke};
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{Tuple, empty_tuple, new_tuple, pair, type_name};
use minipy_core::{constructor, error, getter, method};
use tracewright::{Args, Buffer, Frozen, Gc, Object, Str, Value, intern, new, opaque, traced};

use crate::callables::describe_call;
use crate::catalogue;

const SIGNATURE: Member = getter!("__text_signature__", |_: Value| "(obj, /)");

#[derive(Object)]
#[object(family = catalogue::ITEM_GETTER)]
struct ItemGetter {
    keys: Tuple,
}

#[derive(Object)]
#[object(family = catalogue::ATTRIBUTE_GETTER)]
struct AttributeGetter {
    names: Tuple,
    /// For each name, a tuple of its interned parts.
    paths: Tuple,
    /// The interned name, if there is only one and it has no dots.
    only: Option<Gc<Str>>,
}

#[derive(Object)]
#[object(family = catalogue::METHOD_CALLER)]
struct MethodCaller {
    /// It is interned.
    name: Gc<Str>,
    /// The positional arguments, and then the values of the keywords.
    arguments: Tuple,
    keywords: Tuple,
}

/// The one result, or a tuple of them.
fn gather(keys: Tuple, get: impl Fn(Value) -> PyResult) -> PyResult {
    if let &[key] = keys.as_slice() {
        return get(key);
    }
    let results = Buffer::try_with_capacity(keys.len())?;
    keys.iter().try_for_each(|key| get(key).map(|result| _ = results.push(result)))?;
    Ok(Value::object(Frozen::try_copy_of(results, 0..keys.len())?))
}

#[traced]
fn get_items(getter: Gc<ItemGetter>, object: Value) -> PyResult {
    match getter.keys.len() {
        1 => get_item(object, getter.keys.get(0)),
        2 => Ok(pair(get_item(object, getter.keys.get(0))?, get_item(object, getter.keys.get(1))?)),
        _ => get_several_items(getter, object),
    }
}

#[opaque]
fn get_several_items(getter: Gc<ItemGetter>, object: Value) -> PyResult {
    gather(getter.keys, |key| get_item(object, key))
}

#[traced]
fn get_attributes(getter: Gc<AttributeGetter>, object: Value) -> PyResult {
    match getter.only {
        Some(name) => get_attribute(object, prefer_constant(name)),
        None => get_several_attributes(getter, object),
    }
}

#[opaque]
fn get_several_attributes(getter: Gc<AttributeGetter>, object: Value) -> PyResult {
    gather(getter.paths, |path| {
        from_argument::<Tuple>(path)?
            .iter()
            .try_fold(object, |object, name| get_attribute(object, from_argument(name)?))
    })
}

fn at_least_one(arguments: Args, maker: &str) -> PyResult<Tuple> {
    if arguments.is_empty() {
        Err(error!(TypeError, "{maker} expected 1 argument, got 0"))
    } else {
        Ok(Frozen::of(arguments))
    }
}

fn new_attribute_getter(arguments: Args) -> PyResult<Gc<AttributeGetter>> {
    let names = at_least_one(arguments, "attrgetter")?;
    let paths = Buffer::try_with_capacity(names.len())?;
    let mut only = None;
    for name in names.iter() {
        let name =
            plain(name).downcast::<Str>().ok_or_else(|| type_error("attribute name must be a string"))?;
        let path: Tuple =
            name.as_bytes().split(|&byte| byte == b'.').map(|part| Value::object(intern(part))).collect();
        only = path.get(0).downcast().filter(|_| names.len() == 1 && path.len() == 1);
        paths.push(Value::object(path));
    }
    Ok(new!(AttributeGetter { names: names, paths: Frozen::try_copy_of(paths, 0..names.len())?, only: only }))
}

fn new_method_caller(args: Args, keywords: Keywords) -> PyResult<Gc<MethodCaller>> {
    let name = args
        .iter()
        .next()
        .ok_or_else(|| type_error("methodcaller needs at least one argument, the method name"))?;
    let name = plain(name).downcast::<Str>().ok_or_else(|| type_error("method name must be a string"))?;
    Ok(new!(MethodCaller {
        name: name.interned(),
        arguments: args.iter().skip(1).chain(keywords.values.iter()).collect::<Tuple>(),
        keywords: keywords.names.filter(|_| !keywords.is_empty()).unwrap_or_else(empty_tuple)
    }))
}

#[traced]
fn call_method_of(caller: Gc<MethodCaller>, object: Value) -> PyResult {
    let method = get_attribute(object, prefer_constant(caller.name))?;
    match caller.arguments.len() {
        0 => call0(method),
        1 if caller.keywords.is_empty() => call1(method, caller.arguments.get(0)),
        _ => call_with_arguments(caller, method),
    }
}

#[opaque]
fn call_with_arguments(caller: Gc<MethodCaller>, method: Value) -> PyResult {
    let names = Some(caller.keywords).filter(|names| !names.is_empty());
    Args::with(caller.arguments.as_slice(), |args| invoke(method, args, names))
}

impl MethodCaller {
    /// The name, and then the positional arguments.
    fn positional(&self) -> Tuple {
        let count = self.arguments.len() - self.keywords.len();
        std::iter::once(Value::object(self.name)).chain(self.arguments.iter().take(count)).collect()
    }

    fn keyword_values(&self) -> &[Value] {
        &self.arguments.as_slice()[self.arguments.len() - self.keywords.len()..]
    }
}

/// A reduction cannot pass keywords, so a `partial` does.
fn reduce_method_caller(caller: Gc<MethodCaller>) -> PyResult {
    let (this, positional) = (Value::object(caller), caller.positional());
    if caller.keywords.is_empty() {
        return Ok(rebuilt_by_class(this, positional.as_slice(), None));
    }
    let partial = library("_functools", "partial")?;
    let maker = Args::with(&[Value::object(class_of(this)), Value::object(caller.name)], |args| {
        Args::with(caller.keyword_values(), |values| {
            call_with(partial, args, Keywords { names: Some(caller.keywords), values })
        })
    })?;
    Ok(pair(maker, new_tuple(&positional.as_slice()[1..])))
}

fn describe(
    this: Value,
    arguments: Tuple,
    keywords: impl Iterator<Item = (Value, Value)>,
) -> PyResult<String> {
    let listed = describe_call(this, arguments.iter(), keywords)?;
    Ok(format!("operator.{}({})", type_name(this), listed.as_deref().unwrap_or("...")))
}

pub(crate) const ITEM_GETTER: TypeDef = TypeDef::new(
    "itemgetter",
    &[
        SIGNATURE,
        constructor!("itemgetter(*items)", |keys| at_least_one(keys, "itemgetter")
            .map(|keys| new!(ItemGetter { keys: keys })))
        .shown_as("(item, /, *items)"),
        method!("__call__(obj, /)", traced get_items(getter, object)),
        method!("__repr__()", |this: Gc<ItemGetter>| describe(
            Value::object(this),
            this.keys,
            std::iter::empty()
        )),
        method!("__reduce__()", |this: Gc<ItemGetter>| {
            rebuilt_by_class(Value::object(this), this.keys.as_slice(), None)
        }),
    ],
)
.module("operator");

pub(crate) const ATTRIBUTE_GETTER: TypeDef = TypeDef::new(
    "attrgetter",
    &[
        SIGNATURE,
        constructor!("attrgetter(*attrs)", new_attribute_getter).shown_as("(attr, /, *attrs)"),
        method!("__call__(obj, /)", traced get_attributes(getter, object)),
        method!("__repr__()", |this: Gc<AttributeGetter>| describe(
            Value::object(this),
            this.names,
            std::iter::empty()
        )),
        method!("__reduce__()", |this: Gc<AttributeGetter>| {
            rebuilt_by_class(Value::object(this), this.names.as_slice(), None)
        }),
    ],
)
.module("operator");

pub(crate) const METHOD_CALLER: TypeDef = TypeDef::new(
    "methodcaller",
    &[
        SIGNATURE,
        constructor!("methodcaller(*args, **kwargs)", new_method_caller)
            .shown_as("(name, /, *args, **kwargs)"),
        method!("__call__(obj, /)", traced call_method_of(caller, object)),
        method!("__repr__()", |this: Gc<MethodCaller>| {
            let keywords = this.keywords.iter().zip(this.keyword_values().iter().copied());
            describe(Value::object(this), this.positional(), keywords)
        }),
        method!("__reduce__()", reduce_method_caller),
    ],
)
.module("operator");
