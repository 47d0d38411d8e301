//! The methods of `Object`, `Class`, `Partial_Application` and `Module`.

use super::*;
use crate::calls::{bind, must_succeed, send, spread};
use crate::modules::definition;

pub const OBJECT: Rows = builtins! {
    "init" => ignore(..),
    "get_slot" => object_get_slot(0, 1),
    "find_slot" => object_find_slot(0, 1),
    "to_str" => address(0),
};

pub const CLASS: Rows = builtins! {
    "new" => instantiate(..),
    "get_field" => get_field(0, 1),
    "set_field" => set_field(0, 1, 2),
    "instantiated" => instantiated(0, 1),
    "conformed_by" => conformed_by(0, 1),
};

pub const PARTIAL: Rows = builtins! {
    "apply" => apply(0, 1),
};

pub const MODULE: Rows = builtins! {
    "get_defn" => get_defn(0, 1),
    "set_defn" => set_defn(0, 1, 2),
    "has_defn" => has_defn(0, 1),
    "iter_defns" => iter_defns(0),
};

#[traced]
fn ignore(_args: Args) {}

#[traced]
fn object_get_slot(object: Value, name: Gc<Str>) -> Attempt {
    found(object_find_slot(object, name).unwrap_or(Value::EMPTY), object, name)
}

#[traced]
fn object_find_slot(object: Value, name: Gc<Str>) -> Option<Value> {
    let slot = find_slot(object, name.interned());
    if slot == Value::EMPTY { None } else { Some(bind(slot, object)) }
}

#[opaque(writes())]
fn address(object: Value) -> Value {
    // A number shows its own bits, not an address: compiled code may box it anew at any time.
    let bits = object.as_int().map(i64::cast_unsigned).or_else(|| object.as_float().map(f64::to_bits));
    string(format!("<Object@{:x}>", bits.unwrap_or(object.identity())))
}

#[traced]
fn instantiate(args: Args) -> Attempt {
    let class: Gc<Class> = argument(args, 0)?;
    let (object, rest) = match class.kind {
        Kind::Plain | Kind::Exception => (Value::object(Instance::new(class.fields)), args.skip(1)),
        Kind::List => {
            let own = if class == vm().list { None } else { Some(Instance::new(class.fields)) };
            (Value::object(new!(List { own, items: Buffer::with_capacity(0) })), args.skip(1))
        }
        Kind::Class => {
            (new_class(class, argument(args, 1)?, argument(args, 2)?, argument(args, 3)?)?, args.skip(4))
        }
        Kind::Special if class != vm().int && class != vm().float => return Err(refuse(class)),
        Kind::Special if args.len() > 2 => return Err(surplus_arguments(args.len(), 2)),
        Kind::Special if class == vm().int => return Ok(Value::int(numbers::to_int(argument(args, 1)?)?)),
        Kind::Special => return Ok(Value::float(numbers::to_float(argument(args, 1)?)?)),
    };
    must_succeed(send(object, vm().init, rest))?;
    Ok(object)
}

#[opaque(writes())]
fn refuse(class: Gc<Class>) -> Stop {
    if class == vm().module {
        unsupported("Module.new")
    } else {
        vm_error("This class cannot be instantiated with new.")
    }
}

#[opaque]
fn new_class(metaclass: Gc<Class>, title: Gc<Str>, superclasses: Gc<List>, container: Value) -> Attempt {
    let mut kind = Kind::Plain;
    for superclass in superclasses.items.get().iter() {
        match Gc::<Class>::convert(superclass, 2)?.kind {
            Kind::Plain | Kind::Special => {}
            inherited if kind == Kind::Plain || kind == inherited => kind = inherited,
            _ => return Err(vm_error("A class can descend from only one of List, Exception and Class.")),
        }
    }
    let own = Instance::with(metaclass.fields, &[("name", Value::object(title)), ("container", container)]);
    let superclasses = superclasses.items.get();
    let superclasses = Frozen::from_fn(superclasses.len().max(1), |i| {
        superclasses.get(i).unwrap_or(Value::object(vm().object))
    });
    Ok(Value::object(Class::new(own, Fields::new(), kind, superclasses.as_slice())))
}

/// A field of a class, inherited or not, and unbound.
#[traced]
pub fn field(class: Value, name: Gc<Str>) -> Attempt {
    let Some(holder) = class.downcast::<Class>() else { return Err(type_error("Class", class)) };
    let field = holder.fields.lookup(name);
    if field == Value::EMPTY { Err(error("Field", Value::object(name), class)) } else { Ok(field) }
}

#[traced]
fn get_field(class: Value, name: Gc<Str>) -> Attempt {
    field(class, name.interned())
}

#[traced]
fn set_field(class: Gc<Class>, name: Gc<Str>, value: Value) {
    let vm = vm();
    if class == vm.int || class == vm.float || class == vm.string || class == vm.list {
        vm.is_pristine.set(false);
    }
    class.fields.set(name.interned(), value);
}

#[traced]
fn instantiated(class: Gc<Class>, object: Value) -> bool {
    class_of(object).inherits(class.fields)
}

#[opaque]
fn conformed_by(class: Gc<Class>, object: Value) -> bool {
    let has_slot = |name: Value| match holder(object) {
        Holder::Own(instance) => !instance.attributes.get(name.downcast().expect("a name")).is_empty(),
        Holder::Bare(_) => false,
    };
    class_of(object) == class.fields
        || class.order.iter().flat_map(|fields| entries(fields.fields())).all(|(name, _)| has_slot(name))
}

fn entries(namespace: Gc<object::Namespace>) -> impl Iterator<Item = (Value, Value)> {
    std::iter::successors(namespace.entry(0), move |entry| namespace.entry(entry.next))
        .map(|entry| (entry.key, entry.value))
}

#[traced]
fn apply(callee: Gc<Partial>, args: Gc<List>) -> Attempt<Outcome> {
    spread((callee.function, callee.receiver), args)
}

#[opaque]
fn get_defn(module: Value, name: Gc<Str>) -> Attempt {
    definition(module, name.interned())
}

#[opaque]
fn set_defn(module: Gc<Module>, name: Gc<Str>, value: Value) -> Attempt<()> {
    if !has_defn(module, name)? {
        get_defn(Value::object(module), name)?;
    }
    module.declare(&name.to_string()).set(value);
    Ok(())
}

#[opaque]
fn has_defn(module: Gc<Module>, name: Gc<Str>) -> Attempt<bool> {
    module.require_support().map(|()| !module.cells.get(name.interned()).is_empty())
}

#[opaque]
fn iter_defns(module: Gc<Module>) -> Attempt<Choice> {
    module.require_support()?;
    let pairs = entries(module.cells).map(|(name, _)| [name, module.value(name.downcast().expect("a name"))]);
    Choice::each(pairs.filter(|[_, value]| !value.is_empty()).map(|pair| Value::object(List::of(&pair))))
}
