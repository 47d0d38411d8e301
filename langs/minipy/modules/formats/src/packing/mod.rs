//! The module `_struct`: its functions, and the class that has them as methods.

mod iterator;
mod layout;
mod nan;
mod read;
mod write;

use minipy_core::objects::class::full_name;
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{Class, class_of, derive_from, prefer_constant};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::{Parameter, from_argument};
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{Tuple, repr_text, type_name};
use minipy_core::{constant, error, function, getter, method, static_method};
use tracewright::{Args, Array, Gc, Mut, Object, Str, Traced, Value, new, opaque, specialise, traced};

use crate::catalogue;
pub(crate) use crate::packing::iterator::UNPACK_ITERATOR;
use crate::packing::iterator::iter_unpack;
use crate::packing::layout::{CACHE_SIZE, Layout, known_layout};

#[derive(Object)]
struct State {
    layouts: Gc<Array<Option<Gc<Layout>>>>,
}

#[inline]
fn state() -> Gc<State> {
    module_state(|| new!(State { layouts: Array::new(CACHE_SIZE) }))
}

const ERROR: ErrorClass = ErrorClass { module: "struct", name: "error", base: Exc::Exception };

/// A `struct.error`.
macro_rules! refuse {
    ($($format:tt)+) => { $crate::packing::ERROR.error(&format!($($format)+)) };
}
use refuse;

/// Where `size` bytes start that are `offset` from the start of a buffer, or from its end.
#[inline]
fn place(size: usize, offset: i64, length: usize, is_packing: bool) -> PyResult<usize> {
    let (caller, verb, lack) = if is_packing {
        ("pack_into", "pack", "no space")
    } else {
        ("unpack_from", "unpack", "not enough data")
    };
    let (wide, start) = (size as i128, i128::from(offset) + if offset < 0 { length as i128 } else { 0 });
    if offset < 0 && i128::from(offset) + wide > 0 {
        Err(refuse!("{lack} to {verb} {size} bytes at offset {offset}"))
    } else if start < 0 {
        Err(refuse!("offset {offset} out of range for {length}-byte buffer"))
    } else if start + wide > length as i128 {
        Err(refuse!(
            "{caller} requires a buffer of at least {} bytes for {verb}ing {size} bytes at offset {start} \
             (actual buffer size is {length})",
            start + wide
        ))
    } else {
        Ok(start as usize)
    }
}

#[derive(Object)]
#[object(family = catalogue::STRUCT)]
struct Struct {
    /// `None` until `__init__` has run.
    layout: Mut<Option<Gc<Layout>>>,
}

/// The first argument of a function.
#[derive(Clone, Copy, Traced)]
struct Format {
    layout: Gc<Layout>,
}

/// The first argument of a method: a `Struct` that has a format.
#[derive(Clone, Copy, Traced)]
struct Receiver {
    layout: Gc<Layout>,
}

#[traced]
impl Parameter for Format {
    #[inline]
    fn from_value(format: Value) -> PyResult<Format> {
        if let Some(text) = format.downcast::<Str>()
            && let Some(text) = specialise(text)
            && let Some(layout) = known_layout(text)
        {
            return Ok(Format { layout });
        }
        Ok(Format { layout: layout_of(format)? })
    }
}

#[opaque]
#[inline]
fn layout_of(format: Value) -> PyResult<Gc<Layout>> {
    Layout::of(format)
}

#[traced]
impl Parameter for Receiver {
    #[inline]
    fn from_value(this: Value) -> PyResult<Receiver> {
        match from_argument::<Gc<Struct>>(this)?.layout.get() {
            Some(layout) => Ok(Receiver { layout: prefer_constant(layout) }),
            None => Err(new_error(Exc::RuntimeError, "Struct object is not initialized")),
        }
    }
}

/// Packs up to two values. Those that are absent are empty.
#[opaque]
fn pack_few(layout: Gc<Layout>, a: Value, b: Value) -> PyResult {
    write::pack(layout, &[a, b][..usize::from(!a.is_empty()) + usize::from(!b.is_empty())])
}

/// Defines the traced forms, for one kind of first argument.
macro_rules! traced_forms {
    ($first:ty: $pack:ident, $unpack:ident, $unpack_from:ident) => {
        #[traced]
        fn $pack(first: $first, a: Value, b: Value) -> PyResult {
            pack_few(first.layout, a, b)
        }

        #[traced]
        fn $unpack(first: $first, buffer: Value) -> PyResult<Tuple> {
            read::unpack(first.layout, buffer)
        }

        #[traced]
        fn $unpack_from(first: $first, buffer: Value, offset: Option<i64>) -> PyResult<Tuple> {
            read::unpack_from(first.layout, buffer, offset)
        }
    };
}

traced_forms!(Format: pack, unpack, unpack_from);
traced_forms!(Receiver: pack_own, unpack_own, unpack_own_from);

#[traced]
fn size_of_format(format: Format) -> usize {
    format.layout.size
}

#[traced]
fn size_of_struct(this: Gc<Struct>) -> i64 {
    this.layout.get().map_or(-1, |layout| layout.size as i64)
}

fn new_struct(class: Gc<Class>, _: Args, _: Keywords) -> Value {
    let blank = Value::object(new!(Struct { layout: None }));
    if class.is_builtin { blank } else { derive_from(class, blank) }
}

fn describe(this: Value) -> PyResult<String> {
    let text = from_argument::<Receiver>(this)?.layout.text;
    Ok(format!("{}({})", type_name(this), repr_text(Value::object(text))?))
}

pub(crate) const STRUCT: TypeDef = TypeDef::new(
    "Struct",
    &[
        constant!(
            "__doc__",
            || "A format that is parsed once, with the functions of `struct` as its methods."
        ),
        static_method!("__new__(cls, /, *args, **kwargs)", new_struct),
        method!("__init__(format)", |this: Gc<Struct>, format: Format| this.layout.set(Some(format.layout))),
        method!("__repr__()", describe),
        method!("__reduce__()", |this: Value| -> PyResult {
            Err(error!(TypeError, "cannot pickle '{}' object", full_name(class_of(this))))
        }),
        method!(
            "pack(*values)",
            |this: Receiver, values: Args| write::pack(this.layout, values.as_slice()),
            traced pack_own(this, a, b)
        ),
        method!("pack_into(*arguments)", |this: Receiver, arguments: Args| {
            write::pack_into(this.layout, arguments.as_slice())
        }),
        method!("unpack(buffer, /)", traced unpack_own(this, buffer)),
        method!("unpack_from(buffer, offset=)", traced unpack_own_from(this, buffer, offset)),
        method!("iter_unpack(buffer, /)", |this: Receiver, buffer| iter_unpack(this.layout, buffer)),
        getter!("format", |this: Receiver| this.layout.text),
        getter!("size", traced size_of_struct(this)),
    ],
)
.subclassable()
.module("_struct");

pub(crate) const STRUCT_MODULE: ModuleDef = ModuleDef {
    name: "_struct",
    members: &[
        constant!("__doc__", || "Packs numbers and strings into bytes as C lays them out, and unpacks them."),
        constant!("Struct", || class_on_demand(catalogue::STRUCT)),
        constant!("error", || ERROR.class()),
        // Only old pickles name it.
        constant!("unpack_iterator", || class_on_demand(catalogue::UNPACK_ITERATOR)),
        function!("calcsize(format, /)", traced size_of_format(format)),
        function!(
            "pack(format, /, *values)",
            |format: Format, values: Args| write::pack(format.layout, values.as_slice()),
            traced pack(format, a, b)
        ),
        function!("pack_into(format, /, *arguments)", |format: Format, arguments: Args| {
            write::pack_into(format.layout, arguments.as_slice())
        }),
        function!("unpack(format, buffer, /)", traced unpack(format, buffer)),
        function!("unpack_from(format, /, buffer, offset=)", traced unpack_from(format, buffer, offset)),
        function!("iter_unpack(format, buffer, /)", |format: Format, buffer| iter_unpack(
            format.layout,
            buffer
        )),
        function!("_clearcache()", || state().layouts.fill(0..CACHE_SIZE, None)),
    ],
};

/// The name under which early versions of minipy pickled the functions.
pub(crate) const OLD_STRUCT_MODULE: ModuleDef = ModuleDef { name: "_packing", ..STRUCT_MODULE };
