//! The type `super`.

use minipy_core::objects::attribute::{Origin, attribute_name, object_attribute, require};
use minipy_core::objects::descriptor::bind_descriptor;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, prefer_constant, versioned_of};
use minipy_core::objects::supers::{Super, new_super};
use minipy_core::protocol::calls::call2;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::family;
use minipy_core::runtime::special::{Special, special_name};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, or_none, present, text_of};
use minipy_core::{constructor, getter, method, static_method};
use tracewright::{Gc, Str, Value, new, traced};

use crate::objects::decorators::dress;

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
        constructor!("super(type=, object=, /)", traced construct_super(class, receiver)).overloaded(),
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
