//! The class `Pickler`, and the functions `dump` and `dumps`.

use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::function::BoundMethod;
use minipy_core::objects::layout::{Class, derive_from};
use minipy_core::protocol::calls::{attribute, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, present, type_name};
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Gc, Mut, Object, Value, new};

use crate::catalogue;
use crate::pickle::memo::Written;
use crate::pickle::write::{Options, write_pickle};
use crate::pickle::{HIGHEST_PROTOCOL, given, pickling_error};

/// An instance wraps one of these, and has its hooks as ordinary attributes.
#[derive(Object)]
#[object(family = catalogue::PICKLER)]
struct Pickler {
    /// The file's method, or empty before `__init__`.
    write: Mut<Value>,
    protocol: Mut<u8>,
    fixes_imports: Mut<bool>,
    buffer_callback: Mut<Value>,
    binary: Mut<i64>,
    fast: Mut<i64>,
    memo: Gc<Written>,
}

type P = Gc<Pickler>;

fn options(protocol: Value, fixes_imports: Value, buffer_callback: Value) -> PyResult<Options> {
    let protocol = match given(protocol).map_or(Ok(-1), index)? {
        ..0 => HIGHEST_PROTOCOL,
        number if number <= HIGHEST_PROTOCOL.into() => number as u8,
        _ => return Err(error!(ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}")),
    };
    let buffer_callback = given(buffer_callback);
    if buffer_callback.is_some() && protocol < 5 {
        return Err(value_error("buffer_callback needs protocol >= 5"));
    }
    Ok(Options {
        protocol,
        fixes_imports: present(fixes_imports).map_or(Ok(true), truth)?,
        buffer_callback,
        ..Options::default()
    })
}

fn write_method(file: Value) -> PyResult {
    optional_attribute(file, "write")?.ok_or_else(|| type_error("file must have a 'write' attribute"))
}

fn write_once(object: Value, options: Options, write: Option<Value>) -> PyResult {
    let memo = Written::new();
    let outcome = write_pickle(object, options, memo, write);
    memo.clear();
    outcome
}

pub(super) fn dump(
    object: Value,
    file: Value,
    protocol: Value,
    fixes_imports: Value,
    callback: Value,
) -> PyResult<()> {
    write_once(object, options(protocol, fixes_imports, callback)?, Some(write_method(file)?)).map(drop)
}

pub(super) fn dumps(object: Value, protocol: Value, fixes_imports: Value, callback: Value) -> PyResult {
    write_once(object, options(protocol, fixes_imports, callback)?, None)
}

fn blank(class: Gc<Class>) -> Value {
    let pickler = new!(Pickler {
        write: Value::EMPTY,
        protocol: 0,
        fixes_imports: false,
        buffer_callback: NONE,
        binary: 0,
        fast: 0,
        memo: Written::new(),
    });
    derive_from(class, Value::object(pickler))
}

fn initialise(this: P, file: Value, protocol: Value, fixes_imports: Value, callback: Value) -> PyResult<()> {
    let options = options(protocol, fixes_imports, callback)?;
    this.write.set(write_method(file)?);
    this.protocol.set(options.protocol);
    this.fixes_imports.set(options.fixes_imports);
    this.buffer_callback.set(options.buffer_callback.unwrap_or(NONE));
    this.binary.set((options.protocol > 0).into());
    this.fast.set(0);
    this.memo.clear();
    Ok(())
}

/// The method of this name, unless it is still the built-in class's own.
pub(super) fn overridden(object: Value, family: u8, name: &str) -> PyResult<Option<Value>> {
    let method = attribute(object, name)?;
    let builtin = method
        .downcast::<BoundMethod>()
        .filter(|method| method.receiver == object)
        .and_then(|method| method.function.downcast::<Builtin>());
    let is_own = builtin
        .is_some_and(|it| it.owner == Some(builtin_class(family)) && it.name.as_bytes() == name.as_bytes());
    Ok((!is_own).then_some(method))
}

fn dump_with(object: Value, value: Value) -> PyResult<()> {
    let this: P = from_argument(object)?;
    let Some(write) = present(this.write.get()) else {
        return Err(pickling_error(format!(
            "Pickler.__init__() was not called by {}.__init__()",
            type_name(object)
        )));
    };
    let options = Options {
        protocol: this.protocol.get(),
        fixes_imports: this.fixes_imports.get(),
        is_fast: this.fast.get() != 0,
        buffer_callback: given(this.buffer_callback.get()),
        persistent_id: overridden(object, catalogue::PICKLER, "persistent_id")?,
        reducer_override: optional_attribute(object, "reducer_override")?,
        dispatch_table: optional_attribute(object, "dispatch_table")?,
    };
    let outcome = write_pickle(value, options, this.memo, Some(write));
    this.memo.report();
    outcome.map(drop)
}

pub(crate) const PICKLER: TypeDef = TypeDef::new(
    "Pickler",
    &[
        constant!("__doc__", || "Writes pickles to a binary file."),
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(file, protocol=, fix_imports=, buffer_callback=)", initialise),
        method!("dump(obj, /)", dump_with),
        method!("clear_memo()", |this: P| this.memo.clear()),
        method!("persistent_id(obj, /)", |_: P, _: Value| NONE),
        getter!("bin", |this: P| this.binary.get(), |this: P, binary: i64| this.binary.set(binary)),
        getter!("fast", |this: P| this.fast.get(), |this: P, fast: i64| this.fast.set(fast)),
        getter!("__dict__", instance_dict, replace_instance_dict),
        getter!("memo", |this: P| this.memo, |this: P, source: Value| this.memo.assign(source)),
    ],
)
.subclassable()
.with_dict()
.module("_pickle");
