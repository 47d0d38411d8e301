//! `super`. A method call through it makes no object, and in a trace the method is a constant.

use crate::prelude::*;

#[derive(Object)]
#[object(family = family::SUPER)]
pub(crate) struct Super {
    /// The search starts after this class.
    start: Mut<Gc<Class>>,
    /// The instance or subclass that attributes bind to. Empty in `super(C)`.
    receiver: Mut<Value>,
    /// The class whose order is searched.
    searched: Mut<Gc<Class>>,
}

/// `super(class, receiver)`
#[traced]
pub(crate) fn new_super(class: Value, receiver: Value) -> PyResult {
    let start = start_class(class)?;
    let receiver = if receiver == NONE { Value::EMPTY } else { receiver };
    let searched = if receiver.is_empty() { start } else { searched_class(start, receiver)? };
    Ok(Value::object(new!(Super { start: start, receiver: receiver, searched: searched })))
}

/// `super(class, receiver).name` as the callee of a call: the callee, and a first argument or empty.
#[traced]
pub(crate) fn load_super_method(class: Value, receiver: Value, name: Gc<Str>) -> PyResult<(Value, Value)> {
    let start = start_class(class)?;
    if receiver != NONE && !receiver.is::<Class>() && is_instance(receiver, start) {
        let field = versioned_of(receiver).lookup_after(start.versioned, name);
        if binds_as_method(field) {
            return Ok((field, receiver));
        }
    }
    Ok((get_attribute(new_super(class, receiver)?, name)?, Value::EMPTY))
}

#[traced]
#[inline]
fn start_class(class: Value) -> PyResult<Gc<Class>> {
    match class.downcast::<Class>() {
        Some(class) => Ok(prefer_constant(class)),
        None => Err(type_error_about("super() argument 1 must be a type, not {}", class)),
    }
}

#[traced]
fn searched_class(start: Gc<Class>, receiver: Value) -> PyResult<Gc<Class>> {
    if let Some(class) = receiver.downcast::<Class>() {
        let class = prefer_constant(class);
        if is_subclass(class, start) {
            return Ok(class);
        }
    }
    let class = class_of(receiver);
    if is_subclass(class, start) { Ok(class) } else { claimed_class(start, receiver) }
}

/// A proxy may claim, through `__class__`, a class that it is not an instance of.
#[opaque]
#[cold]
fn claimed_class(start: Gc<Class>, receiver: Value) -> PyResult<Gc<Class>> {
    let claimed = find_attribute(receiver, special_name(Special::Class))?.downcast::<Class>();
    claimed.filter(|&class| is_subclass(class, start)).ok_or_else(|| {
        let found = match receiver.downcast::<Class>() {
            Some(class) => format!("type {}", text_of(class.name.get())),
            None => format!("instance of {}", type_name(receiver)),
        };
        let start = text_of(start.name.get());
        error!(TypeError, "super(type, obj): obj ({found}) is not an instance or subtype of type ({start}).")
    })
}

#[traced]
fn super_attribute(this: Value, name: Value) -> PyResult {
    let (proxy, name): (Gc<Super>, Gc<Str>) = (from_argument(this)?, attribute_name(name)?);
    if !proxy.receiver.get().is_empty() && name != special_name(Special::Class) {
        let searched = prefer_constant(proxy.searched.get());
        let field = searched.versioned.lookup_after(prefer_constant(proxy.start.get()).versioned, name);
        if !field.is_empty() {
            let object = if proxy.receiver.get() == Value::object(searched) {
                Value::EMPTY
            } else {
                proxy.receiver.get()
            };
            return bind_descriptor(field, object, searched);
        }
    }
    require(object_attribute(this, versioned_of(this), name, Origin::Computed)?, this, name)
}

#[traced]
fn construct_super(class: Value, receiver: Value) -> PyResult {
    if class.is_empty() {
        return Err(new_error(Exc::RuntimeError, "super(): no arguments"));
    }
    new_super(class, receiver)
}

fn initialise_super(this: Gc<Super>, class: Value, receiver: Value) -> PyResult<()> {
    let model: Gc<Super> = from_argument(construct_super(class, receiver)?)?;
    this.start.set(model.start.get());
    this.receiver.set(model.receiver.get());
    this.searched.set(model.searched.get());
    Ok(())
}

fn bind_super(this: Value, object: Value) -> PyResult {
    let proxy: Gc<Super> = from_argument(this)?;
    if object == NONE || !proxy.receiver.get().is_empty() {
        return Ok(this);
    }
    call2(Value::object(class_of(this)), Value::object(proxy.start.get()), object)
}

fn describe(proxy: Gc<Super>) -> String {
    let receiver = present(proxy.receiver.get())
        .map(|_| format!("<{} object>", text_of(proxy.searched.get().name.get())));
    format!(
        "<super: <class '{}'>, {}>",
        text_of(proxy.start.get().name.get()),
        receiver.as_deref().unwrap_or("NULL")
    )
}

pub(crate) const SUPER: TypeDef = TypeDef::new(
    "super",
    &[
        constructor!("super(type=, object=, /)", traced construct_super(class, receiver)),
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| {
            let root = builtin_class(family::INSTANCE);
            dress(class, new!(Super { start: root, receiver: Value::EMPTY, searched: root }))
        }),
        method!("__init__(type=, object=, /)", initialise_super),
        method!("__getattribute__(name, /)", traced super_attribute(this, name)),
        method!("__get__(instance, owner=, /)", bind_super),
        method!("__repr__()", describe),
        getter!("__thisclass__", |proxy: Gc<Super>| proxy.start.get()),
        getter!("__self__", |proxy: Gc<Super>| present(proxy.receiver.get()).unwrap_or(NONE)),
        getter!("__self_class__", |proxy: Gc<Super>| or_none(
            present(proxy.receiver.get()).map(|_| proxy.searched.get())
        )),
    ],
)
.subclassable()
.public();
