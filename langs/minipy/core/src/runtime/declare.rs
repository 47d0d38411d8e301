//! Declaring built-in types, functions and modules as constant tables.
//!
//! A row gives Python's signature as text, and a Rust function whose parameter types say how to convert the
//! arguments. A row marked `traced` inlines into traces; any other is plain Rust that traces call. A method or a
//! constructor that passes its arguments on is marked `open`: it is traced too, and takes them unbound.
//! One with over three parameters is marked `traced f(..)`, and takes them as a [`Placed`].

use tracewright::{Args, Gc, Slots, Traced, TracedFn, Value};

use crate::buffers::raw::RawMemory;
use crate::objects::layout::Class;
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::signature::{Bound, Placed, Signature};
use crate::runtime::values::Tuple;

/// A built-in with up to three parameters, of which the absent ones are empty.
pub(crate) type HotFn = TracedFn<(Value, Value, Value), PyResult>;
/// A built-in that takes any call as it stands: the arguments, and the names of the last of them.
pub(crate) type OpenFn = TracedFn<(Args, Option<Tuple>), PyResult<Opened>>;
/// A built-in with any number of named parameters.
pub(crate) type WideFn = TracedFn<(Placed,), PyResult>;
/// Steps a built-in iterator.
pub(crate) type AdvanceFn = TracedFn<(Value,), PyResult<Option<Value>>>;
type RawMemoryFn = fn(Value) -> Option<Gc<RawMemory>>;
type GeneralFn = fn(&mut Bound) -> PyResult;

/// What the `open` form of a built-in gives.
#[derive(Clone, Copy, Traced)]
pub enum Opened {
    Done(Value),
    /// The caller is to make this call in its place, and release the slots, which hold the arguments. So the
    /// interpreter can start a function's frame with no native call beneath it.
    Forward {
        callee: Value,
        window: Slots,
        names: Option<Tuple>,
    },
}

#[derive(Clone, Copy)]
pub struct TypeDef {
    pub name: &'static str,
    pub module: &'static str,
    /// The family of the base class.
    pub base: u8,
    pub is_subclassable: bool,
    pub(crate) is_public: bool,
    pub has_dict: bool,
    pub(crate) is_stateless: bool,
    /// The family of the values that its instances wrap, if that is not its own.
    pub(crate) wrapped: Option<u8>,
    pub members: &'static [Member],
    pub held_item: Option<AdvanceFn>,
    pub blank: Option<fn(Gc<Class>) -> Value>,
    pub(crate) raw_memory: Option<RawMemoryFn>,
}

impl TypeDef {
    pub const fn new(name: &'static str, members: &'static [Member]) -> TypeDef {
        TypeDef {
            name,
            module: "builtins",
            base: family::INSTANCE,
            is_subclassable: false,
            is_public: false,
            has_dict: false,
            is_stateless: false,
            wrapped: None,
            members,
            held_item: None,
            blank: None,
            raw_memory: None,
        }
    }

    pub const fn subclassable(self) -> TypeDef {
        TypeDef { is_subclassable: true, ..self }
    }

    /// Gives the type a name in `builtins`.
    pub const fn public(self) -> TypeDef {
        TypeDef { is_public: true, ..self }
    }

    /// Its instances have a `__dict__`, for which they must be `Instance`s or `Derived`.
    pub const fn with_dict(self) -> TypeDef {
        TypeDef { has_dict: true, ..self }
    }

    /// It adds only methods, so its instances are `Instance`s and it can be mixed with any other base.
    pub const fn stateless(self) -> TypeDef {
        TypeDef { is_stateless: true, ..self }
    }

    /// Its instances are `Derived` from values of another family, as those of a `class` statement would be. Only for
    /// `types_on_demand`.
    pub const fn wrapping(self, family: u8) -> TypeDef {
        TypeDef { wrapped: Some(family), ..self }
    }

    /// For a stream: gives a `for` loop the next item if that needs no reading, and otherwise `None`.
    pub const fn held_item(self, held_item: AdvanceFn) -> TypeDef {
        TypeDef { held_item: Some(held_item), ..self }
    }

    /// Lets `object.__new__` make an instance, as some pickles of protocols 0 and 1 ask it to.
    pub const fn blank(self, blank: fn(Gc<Class>) -> Value) -> TypeDef {
        TypeDef { blank: Some(blank), ..self }
    }

    /// Lets the built-ins that run no `__buffer__` read the bytes of its subclasses' instances.
    pub const fn raw_memory(self, raw_memory: RawMemoryFn) -> TypeDef {
        TypeDef { raw_memory: Some(raw_memory), ..self }
    }

    pub const fn base(self, base: u8) -> TypeDef {
        TypeDef { base, ..self }
    }

    pub const fn module(self, module: &'static str) -> TypeDef {
        TypeDef { module, ..self }
    }
}

pub struct ModuleDef {
    pub name: &'static str,
    pub members: &'static [Member],
}

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum MemberKind {
    Function,
    Method,
    ClassMethod,
    StaticMethod,
    Constructor,
    Getter,
    Next,
    Constant,
}

/// Marks the built-ins that the VM recognises, mostly to skip calling them.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Role {
    Ordinary,
    /// It makes an iterator over its positional arguments, and lets nothing else have them.
    Wraps,
    /// It takes items from its first argument, and keeps no hold on that.
    Drains,
    /// The same, unless it has other positional arguments, as `min` may.
    DrainsIfAlone,
    /// It may ask for a collection, so it is called through `on_clean_stack`: stale words on the native stack must
    /// not keep dropped objects alive.
    ///
    /// A traced form is called directly. It must do only the cases that need no collection, and give an empty value
    /// to pass the others to the general form. An `open` form is called directly only in traces.
    Collects,
    /// It may look for new resources, though none of its arguments is a stream.
    Prints,
    ObjectNew,
    ObjectInit,
    ExceptionNew,
    ExceptionInit,
    TypeCall,
    TypeNew,
    ObjectGetAttribute,
    TypeGetAttribute,
    SetAttribute,
    DeleteAttribute,
}

/// What `inspect` is told of a built-in's parameters.
#[derive(Clone, Copy)]
pub enum Shown {
    AsDeclared,
    /// It takes its arguments unbound, and checks them against this list itself.
    As(&'static str),
    /// It has several forms, which no one signature describes.
    Nothing,
}

/// One row of a table.
#[derive(Clone, Copy)]
pub struct Member {
    pub kind: MemberKind,
    pub signature: Signature,
    pub shown: Shown,
    pub role: Role,
    /// The form that takes any call. If there is none, the arguments are bound and passed to `hot`.
    pub general: Option<GeneralFn>,
    /// The form that traces inline, after its number of parameters.
    pub hot: Option<(u8, HotFn)>,
    /// A traced form that binds its own arguments. A member that has it needs no other.
    pub open: Option<OpenFn>,
    /// A traced form for more parameters than `hot` takes. A member that has it needs no other.
    pub wide: Option<WideFn>,
    pub setter: Option<&'static Member>,
    pub advance: Option<AdvanceFn>,
}

impl Member {
    pub const fn new(kind: MemberKind, text: &'static str) -> Member {
        let has_receiver = matches!(
            kind,
            MemberKind::Method | MemberKind::ClassMethod | MemberKind::Getter | MemberKind::Next
        );
        Member {
            kind,
            signature: Signature::parse(text, has_receiver),
            shown: Shown::AsDeclared,
            role: Role::Ordinary,
            general: None,
            hot: None,
            wide: None,
            open: None,
            setter: None,
            advance: None,
        }
    }

    pub const fn general(self, general: GeneralFn) -> Member {
        Member { general: Some(general), ..self }
    }

    pub const fn hot(self, hot: (u8, HotFn)) -> Member {
        assert!(
            self.general.is_some() || self.signature.is_fixed_at(hot.0),
            "a traced function must take exactly the parameters of the signature"
        );
        Member { hot: Some(hot), ..self }
    }

    pub const fn wide(self, wide: WideFn) -> Member {
        Member { wide: Some(wide), ..self }
    }

    pub const fn shown_as(self, parameters: &'static str) -> Member {
        Member { shown: Shown::As(parameters), ..self }
    }

    pub const fn overloaded(self) -> Member {
        Member { shown: Shown::Nothing, ..self }
    }

    pub const fn role(self, role: Role) -> Member {
        Member { role, ..self }
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! hot_fn {
    ($($f:ident)::+ ()) => { $crate::hot_fn!(@ 0, $($f)::+, [], [_a, _b, _c]) };
    ($($f:ident)::+ ($a:ident)) => { $crate::hot_fn!(@ 1, $($f)::+, [a], [a, _b, _c]) };
    ($($f:ident)::+ ($a:ident, $b:ident)) => { $crate::hot_fn!(@ 2, $($f)::+, [a, b], [a, b, _c]) };
    ($($f:ident)::+ ($a:ident, $b:ident, $c:ident)) => { $crate::hot_fn!(@ 3, $($f)::+, [a, b, c], [a, b, c]) };
    (@ $count:literal, $($f:ident)::+, [$($used:ident),*], [$($all:ident),*]) => {{
        #[tracewright::traced]
        fn converting($($all: tracewright::Value),*) -> $crate::runtime::errors::PyResult {
            $crate::runtime::convert::into_outcome($($f)::+($($crate::runtime::convert::from_argument($used)?),*))
        }
        ($count, tracewright::traced_fn!(|a, b, c| converting(a, b, c)))
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! member {
    (@ $kind:ident, $text:expr) => {
        $crate::runtime::declare::Member::new($crate::runtime::declare::MemberKind::$kind, $text)
    };
    ($kind:ident, $text:expr, open $f:ident) => {{
        #[tracewright::traced]
        fn opened(
            args: tracewright::Args,
            names: Option<$crate::runtime::values::Tuple>,
        ) -> $crate::runtime::errors::PyResult<$crate::runtime::declare::Opened> {
            $f(args, names)
        }
        $crate::runtime::declare::Member {
            open: Some(tracewright::traced_fn!(|args, names| opened(args, names))),
            ..$crate::member!(@ $kind, $text)
        }
    }};
    ($kind:ident, $text:expr, traced $($f:ident)::+ (..)) => {
        $crate::member!(@ $kind, $text).wide(tracewright::traced_fn!(|placed| $($f)::+(placed)))
    };
    ($kind:ident, $text:expr, traced $($hot:tt)+) => {
        $crate::member!(@ $kind, $text).hot($crate::hot_fn!($($hot)+))
    };
    ($kind:ident, $text:expr, $general:expr, traced $($hot:tt)+) => {
        $crate::member!($kind, $text, $general).hot($crate::hot_fn!($($hot)+))
    };
    ($kind:ident, $text:expr, $general:expr $(,)?) => {
        $crate::member!(@ $kind, $text).general(|bound| $crate::runtime::convert::Handler::handle($general, bound))
    };
}

#[macro_export]
macro_rules! function { ($($row:tt)+) => { $crate::member!(Function, $($row)+) }; }

#[macro_export]
macro_rules! method { ($($row:tt)+) => { $crate::member!(Method, $($row)+) }; }

#[macro_export]
macro_rules! class_method { ($($row:tt)+) => { $crate::member!(ClassMethod, $($row)+) }; }

#[macro_export]
macro_rules! static_method { ($($row:tt)+) => { $crate::member!(StaticMethod, $($row)+) }; }

#[macro_export]
macro_rules! constant { ($($row:tt)+) => { $crate::member!(Constant, $($row)+) }; }

/// Makes a value of exactly the type. `__new__` is derived from it.
#[macro_export]
macro_rules! constructor { ($($row:tt)+) => { $crate::member!(Constructor, $($row)+) }; }

/// An attribute, which a second function makes writable.
#[macro_export]
macro_rules! getter {
    ($name:expr, traced $($f:ident)::+ ($this:ident) $(,)?) => {
        $crate::member!(Getter, $name, traced $($f)::+ ($this))
    };
    ($name:expr, traced $($f:ident)::+ ($this:ident), $set:expr $(,)?) => {
        $crate::getter!(@ $crate::getter!($name, traced $($f)::+ ($this)), $name, $set)
    };
    (@ $getter:expr, $name:expr, $set:expr) => {
        $crate::runtime::declare::Member {
            setter: Some(&const { $crate::method!(concat!($name, "(value, /)"), $set) }),
            ..$getter
        }
    };
    ($name:expr, $get:expr $(,)?) => { $crate::member!(Getter, $name, $get) };
    ($name:expr, $get:expr, $set:expr $(,)?) => {
        $crate::getter!(@ $crate::getter!($name, $get), $name, $set)
    };
}

/// Makes the type an iterator, from a function that gives `None` at the end.
#[macro_export]
macro_rules! next {
    (traced $($f:ident)::+ ($this:ident)) => { $crate::next!(@ traced, $($f)::+) };
    (@ $hint:ident, $($f:tt)+) => {{
        #[tracewright::$hint]
        fn converting(
            iterator: tracewright::Value,
        ) -> $crate::runtime::errors::PyResult<Option<tracewright::Value>> {
            $crate::runtime::convert::into_step($($f)+($crate::runtime::convert::from_argument(iterator)?))
        }
        $crate::runtime::declare::Member {
            advance: Some(tracewright::traced_fn!(|iterator| converting(iterator))),
            ..$crate::member!(@ Next, "__next__()")
        }
    }};
    ($f:expr) => { $crate::next!(@ opaque, ($f)) };
}
