//! The class `Unpickler`, and the functions `load` and `loads`.

use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::layout::{Class, derive_from};
use minipy_core::protocol::calls::optional_attribute;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::values::{NONE, present, type_name};
use minipy_core::text::string::empty_str;
use minipy_core::{constant, getter, method, static_method};
use tracewright::{Gc, Mut, Object, Str, Value, new};

use crate::catalogue;
use crate::pickle::globals::Global;
use crate::pickle::input::{File, Input};
use crate::pickle::memo::Loaded;
use crate::pickle::pickler::overridden;
use crate::pickle::read::{Finder, read_pickle};
use crate::pickle::{class_with_memo, given, unpickling_error};

/// What lasts from one pickle to the next. An instance wraps one of these, and has its hooks as ordinary attributes.
#[derive(Object)]
#[object(family = catalogue::UNPICKLER)]
pub(super) struct Unpickler {
    /// The file's methods. The first is empty before `__init__`.
    read: Mut<Value>,
    read_line: Mut<Value>,
    peek: Mut<Value>,
    fixes_imports: Mut<bool>,
    /// How to decode Python 2's `str`, unless that is as ASCII and strictly.
    pub encoding: Mut<Option<Gc<Str>>>,
    pub errors: Mut<Option<Gc<Str>>>,
    /// An iterator over the buffers that were left out of the pickle, or None.
    pub buffers: Mut<Value>,
    pub protocol: Mut<u8>,
    pub memo: Gc<Loaded>,
}

type U = Gc<Unpickler>;
type Name = Option<Gc<Str>>;

impl Unpickler {
    fn new() -> U {
        new!(Unpickler {
            read: Value::EMPTY,
            read_line: Value::EMPTY,
            peek: Value::EMPTY,
            fixes_imports: false,
            encoding: None,
            errors: None,
            buffers: NONE,
            protocol: 0,
            memo: Loaded::new(),
        })
    }

    fn configure(&self, fixes_imports: Value, encoding: Name, errors: Name, buffers: Value) -> PyResult<()> {
        self.fixes_imports.set(present(fixes_imports).map_or(Ok(true), truth)?);
        self.encoding.set(encoding);
        self.errors.set(errors);
        self.buffers.set(given(buffers).map_or(Ok(NONE), iterate)?);
        Ok(())
    }

    fn input(&self) -> Option<Input> {
        let file = File {
            read: present(self.read.get())?,
            read_line: self.read_line.get(),
            peek: given(self.peek.get()),
        };
        Some(Input::new(empty_str(), Some(file)))
    }

    pub fn find_class(&self, global: Global) -> PyResult {
        let protocol = self.protocol.get();
        if protocol < 3 && self.fixes_imports.get() { global.in_python_3()? } else { global }.find(protocol)
    }
}

fn initialise(
    this: U,
    file: Value,
    fixes_imports: Value,
    encoding: Name,
    errors: Name,
    buffers: Value,
) -> PyResult<()> {
    let peek = optional_attribute(file, "peek")?;
    let methods = optional_attribute(file, "read")?.zip(optional_attribute(file, "readline")?);
    let (read, read_line) =
        methods.ok_or_else(|| type_error("file must have 'read' and 'readline' attributes"))?;
    this.configure(fixes_imports, encoding, errors, buffers)?;
    this.read.set(read);
    this.read_line.set(read_line);
    this.peek.set(peek.unwrap_or(NONE));
    this.memo.clear();
    Ok(())
}

pub(super) fn load(
    file: Value,
    fixes_imports: Value,
    encoding: Name,
    errors: Name,
    buffers: Value,
) -> PyResult {
    let this = Unpickler::new();
    initialise(this, file, fixes_imports, encoding, errors, buffers)?;
    read_pickle(this, this.input().expect("it has a file"), Finder::Standard, None)
}

pub(super) fn loads(
    data: BytesLike,
    fixes_imports: Value,
    encoding: Name,
    errors: Name,
    buffers: Value,
) -> PyResult {
    let this = Unpickler::new();
    this.configure(fixes_imports, encoding, errors, buffers)?;
    read_pickle(this, Input::new(data.0, None), Finder::Standard, None)
}

/// Loads a pickle that may name only these built-ins. It starts in `data`, and goes on with a file's `read`, if any.
pub(crate) fn load_plain(data: Gc<Str>, read: Option<Value>, builtins: &'static [&'static str]) -> PyResult {
    // `gc.get_objects` may come upon the unpickler and its memo, which then need their classes.
    class_with_memo(catalogue::UNPICKLER, catalogue::UNPICKLER_MEMO)?;
    let file = read.map(|read| File { read, read_line: NONE, peek: None });
    read_pickle(Unpickler::new(), Input::new(data, file), Finder::Only(builtins), None)
}

fn load_with(object: Value) -> PyResult {
    let this: U = from_argument(object)?;
    let Some(input) = this.input() else {
        return Err(unpickling_error(format!(
            "Unpickler.__init__() was not called by {}.__init__()",
            type_name(object)
        )));
    };
    let finder =
        overridden(object, catalogue::UNPICKLER, "find_class")?.map_or(Finder::Standard, Finder::Method);
    read_pickle(this, input, finder, overridden(object, catalogue::UNPICKLER, "persistent_load")?)
}

pub(super) fn refuse_persistent_id() -> PyResult {
    Err(unpickling_error(
        "A load persistent id instruction was encountered, but no persistent_load function was specified.",
    ))
}

pub(crate) const UNPICKLER: TypeDef = TypeDef::new(
    "Unpickler",
    &[
        constant!("__doc__", || "Reads pickles from a binary file."),
        static_method!("__new__(cls, /, *args, **kwargs)", |class: Gc<Class>| derive_from(
            class,
            Value::object(Unpickler::new())
        )),
        method!("__init__(file, *, fix_imports=, encoding=, errors=, buffers=)", initialise),
        method!("load()", load_with),
        method!("find_class(module_name, global_name, /)", |this: U, module, name| this
            .find_class(Global { module, name })),
        method!("persistent_load(pid, /)", |_: U| refuse_persistent_id()),
        getter!("__dict__", instance_dict, replace_instance_dict),
        getter!("memo", |this: U| this.memo, |this: U, source: Value| this.memo.assign(source)),
    ],
)
.subclassable()
.with_dict()
.module("_pickle");
