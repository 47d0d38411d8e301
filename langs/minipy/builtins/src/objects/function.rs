//! What Python sees of its functions, their cells, and bound methods.

use minipy_compiler::CompareOp;
use minipy_core::containers::dict::Dict;
use minipy_core::interpreter::code::Code;
use minipy_core::objects::attribute::get_attribute;
use minipy_core::objects::builtin::by_attribute;
use minipy_core::objects::dictionaries::{instance_dict, replace_instance_dict};
use minipy_core::objects::function::{BoundMethod, Function, Variable, bind, new_function};
use minipy_core::objects::layout::{plain, rare_field, set_rare_field};
use minipy_core::protocol::calls::{attribute, call1, lookup_special, optional_attribute};
use minipy_core::protocol::comparisons::{compare, equal, hash, holds};
use minipy_core::protocol::identity::{hash_identity, is_same};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::load::{builtins_of, globals_from, globals_object};
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{
    NONE, NOT_IMPLEMENTED, boolean, empty_tuple, new_tuple, or_none, present, repr_text, text_of, type_name,
};
use minipy_core::{constant, constructor, error, getter, method, rare_attribute};
use tracewright::{Frozen, Gc, Str, Value, intern, traced};

use crate::objects::builtin::CALL_ITSELF;

/// A function's `__get__`.
#[traced]
pub(super) fn bind_unless_none(function: Value, instance: Value, _owner: Value) -> Value {
    if instance == NONE { function } else { bind(function, instance) }
}

fn keyword_defaults(function: Gc<Function>) -> PyResult {
    if let Some(defaults) = function.keyword_defaults.get().downcast::<Frozen<Value>>() {
        let (code, dict) = (function.code(), Dict::new());
        for (register, value) in
            (code.positional..).zip(defaults.iter()).filter(|(_, value)| !value.is_empty())
        {
            dict.set(Value::object(code.parameter_name(register)), value)?;
        }
        function.keyword_defaults.set(Value::object(dict));
    }
    Ok(present(function.keyword_defaults.get()).unwrap_or(NONE))
}

fn set_keyword_defaults(function: Gc<Function>, value: Value) -> PyResult<()> {
    if value != NONE && !plain(value).is::<Dict>() {
        return Err(type_error("__kwdefaults__ must be set to a dict object"));
    }
    function.keyword_defaults.set(if value == NONE { Value::EMPTY } else { plain(value) });
    Ok(())
}

fn set_defaults(function: Gc<Function>, value: Value) -> PyResult<()> {
    let defaults = plain(value).downcast();
    if value != NONE && defaults.is_none() {
        return Err(type_error("__defaults__ must be set to a tuple object"));
    }
    function.defaults.set(defaults);
    Ok(())
}

fn set_code(function: Gc<Function>, value: Value) -> PyResult<()> {
    let code = value.downcast::<Code>().ok_or_else(|| type_error("__code__ must be set to a code object"))?;
    let (old, needed) = (function.code(), code.compiled().free_names.len());
    if needed != function.closure.len() {
        let (name, count) = (&old.compiled().name, function.closure.len());
        return Err(error!(
            ValueError,
            "{name}() requires a code object with {count} free vars, not {needed}"
        ));
    }
    // These attributes are read from the code until they are set. Store them now, so that they do not change with it.
    keyword_defaults(function)?;
    for name in ["__name__", "__qualname__", "__doc__", "__module__"] {
        let function = Value::object(function);
        set_rare_field(function, name, attribute(function, name)?);
    }
    function.set_code(code.with_globals(old.globals));
    Ok(())
}

fn set_name(function: Value, attribute: &'static str, name: Value) -> PyResult<()> {
    if !plain(name).is::<Str>() {
        return Err(error!(TypeError, "{attribute} must be set to a string object"));
    }
    set_rare_field(function, attribute, plain(name));
    Ok(())
}

fn construct_function(
    code: Gc<Code>,
    globals: Value,
    name: Option<Value>,
    defaults: Option<Value>,
    closure: Option<Value>,
    keyword_defaults: Option<Value>,
) -> PyResult {
    let closure = closure.and_then(|closure| closure.downcast::<Frozen<Value>>()).unwrap_or(empty_tuple());
    let needed = code.compiled().free_names.len();
    if closure.len() != needed {
        let (name, given) = (&code.compiled().name, closure.len());
        return Err(error!(ValueError, "{name} requires closure of length {needed}, not {given}"));
    }
    if let Some(stranger) = closure.iter().find(|item| !item.is::<Variable>()) {
        return Err(type_error_about("arg 5 (closure) expected cell, found {}", stranger));
    }
    let defaults = defaults.filter(|&defaults| defaults != NONE).map(plain);
    if defaults.is_some_and(|defaults| !defaults.is::<Frozen<Value>>()) {
        return Err(type_error("arg 4 (defaults) must be None or tuple"));
    }
    // The code of a module takes the mapping of its variables, which here is the globals.
    let defaults = if code.has_namespace { Some(new_tuple(&[globals])) } else { defaults };
    let code = code.with_globals(globals_from(globals)?);
    let function = new_function(code, defaults.unwrap_or(Value::EMPTY), Value::object(closure));
    set_keyword_defaults(from_argument(function)?, keyword_defaults.unwrap_or(NONE))?;
    if let Some(name) = name.filter(|&name| name != NONE) {
        set_name(function, "__name__", name)?;
    }
    Ok(function)
}

/// The annotations are worked out when they are first asked for.
fn annotations(function: Value) -> PyResult {
    if let Some(known) = rare_field(function, "__annotations__") {
        return Ok(known);
    }
    let annotations = match rare_field(function, "__annotate__").filter(|&annotate| annotate != NONE) {
        Some(annotate) => call1(annotate, Value::int(1))?,
        None => Value::object(Dict::new()),
    };
    if !plain(annotations).is::<Dict>() {
        return Err(type_error_about("__annotate__ returned non-dict of type '{}'", annotations));
    }
    set_rare_field(function, "__annotations__", annotations);
    Ok(annotations)
}

fn set_annotations(function: Value, value: Value) -> PyResult<()> {
    if value != NONE && !plain(value).is::<Dict>() {
        return Err(type_error("__annotations__ must be set to a dict object"));
    }
    set_rare_field(function, "__annotations__", if value == NONE { Value::EMPTY } else { value });
    set_rare_field(function, "__annotate__", NONE);
    Ok(())
}

fn set_annotate(function: Value, value: Value) -> PyResult<()> {
    if value != NONE {
        lookup_special(value, Special::Call)
            .ok_or_else(|| type_error("__annotate__ must be callable or None"))?;
        set_rare_field(function, "__annotations__", Value::EMPTY);
    }
    set_rare_field(function, "__annotate__", value);
    Ok(())
}

type F = Gc<Function>;

pub(crate) const FUNCTION: TypeDef = TypeDef::new(
    "function",
    &[
        constructor!("function(code, globals, name=, argdefs=, closure=, kwdefaults=)", construct_function),
        CALL_ITSELF,
        method!("__get__(instance, owner=, /)", traced bind_unless_none(function, instance, owner)),
        method!("__repr__()", |f: F| format!("<function {} at {:#x}>", f.qualified_name(), Gc::address(f))),
        getter!(
            "__name__",
            |f: F| rare_field(Value::object(f), "__name__").unwrap_or(Value::object(f.code().name)),
            |f: Value, name: Value| set_name(f, "__name__", name)
        ),
        getter!("__qualname__", |f: F| intern(f.qualified_name()), |f: Value, name: Value| set_name(
            f,
            "__qualname__",
            name
        )),
        rare_attribute!("__doc__", Function, |f: F| {
            f.code().compiled().docstring.as_deref().map_or(NONE, |doc| Value::object(intern(doc)))
        }),
        rare_attribute!("__module__", Function, |f: F| f.code().module_name),
        rare_attribute!("__type_params__", Function, |_: F| empty_tuple()),
        getter!("__annotations__", annotations, set_annotations),
        getter!("__annotate__", |f: Value| rare_field(f, "__annotate__").unwrap_or(NONE), set_annotate),
        getter!("__builtins__", |f: F| builtins_of(f.code().globals)),
        getter!("__code__", |f: F| f.code(), set_code),
        getter!("__defaults__", |f: F| or_none(f.defaults.get()), set_defaults),
        getter!("__kwdefaults__", keyword_defaults, set_keyword_defaults),
        getter!("__closure__", |f: F| or_none(Some(f.closure).filter(|closure| !closure.is_empty()))),
        getter!("__globals__", |f: F| globals_object(f.code().globals)),
        getter!("__dict__", instance_dict, replace_instance_dict),
    ],
);

fn describe_variable(variable: Gc<Variable>) -> String {
    let contents = match present(variable.get()) {
        Some(value) => format!("{} object at {:#x}", type_name(value), value.identity()),
        None => "empty".to_owned(),
    };
    format!("<cell at {:#x}: {contents}>", Gc::address(variable))
}

/// An empty cell comes before any other.
fn compare_cells(op: CompareOp, cell: Gc<Variable>, other: Value) -> PyResult {
    match other.downcast::<Variable>().map(|other| (present(cell.get()), present(other.get()))) {
        Some((Some(a), Some(b))) => guard_recursion(|| compare(op, a, b)),
        Some((a, b)) => Ok(boolean(holds(op, a.is_some().cmp(&b.is_some())))),
        None => Ok(NOT_IMPLEMENTED),
    }
}

pub(crate) const VARIABLE: TypeDef = TypeDef::new(
    "cell",
    &[
        constructor!("cell(contents=, /)", |value: Value| Variable::new(value)),
        method!("__repr__()", describe_variable),
        method!("__lt__(value, /)", |cell: Gc<Variable>, other: Value| compare_cells(
            CompareOp::Lt,
            cell,
            other
        )),
        method!("__le__(value, /)", |cell: Gc<Variable>, other: Value| compare_cells(
            CompareOp::Le,
            cell,
            other
        )),
        method!("__eq__(value, /)", |cell: Gc<Variable>, other: Value| compare_cells(
            CompareOp::Eq,
            cell,
            other
        )),
        constant!("__hash__", || NONE),
        getter!(
            "cell_contents",
            |variable: Gc<Variable>| present(variable.get()).ok_or_else(|| value_error("Cell is empty")),
            |variable: Gc<Variable>, value: Value| variable.set(value)
        ),
    ],
);

fn construct_method(function: Value, receiver: Value) -> PyResult {
    if lookup_special(function, Special::Call).is_none() {
        return Err(type_error("first argument must be callable"));
    }
    if receiver == NONE { Err(type_error("instance must not be None")) } else { Ok(bind(function, receiver)) }
}

fn describe_method(method: Gc<BoundMethod>) -> PyResult<String> {
    let name = optional_attribute(method.function, "__qualname__")?;
    let name = name.map_or_else(|| optional_attribute(method.function, "__name__"), |name| Ok(Some(name)))?;
    let name = name.and_then(|name| plain(name).downcast());
    Ok(format!("<bound method {} of {}>", name.map_or("?".to_owned(), text_of), repr_text(method.receiver)?))
}

pub(super) fn methods_equal(method: Gc<BoundMethod>, other: Value) -> PyResult {
    let Some(other) = other.downcast::<BoundMethod>() else { return Ok(NOT_IMPLEMENTED) };
    Ok(boolean(is_same(method.receiver, other.receiver) && equal(method.function, other.function)?))
}

pub(super) fn hash_method(method: Gc<BoundMethod>) -> PyResult<i64> {
    Ok(hash(method.function)? ^ hash_identity(method.receiver)? >> 1)
}

type M = Gc<BoundMethod>;

pub(crate) const BOUND_METHOD: TypeDef = TypeDef::new(
    "method",
    &[
        constructor!("method(function, instance, /)", construct_method),
        CALL_ITSELF,
        method!("__repr__()", describe_method),
        method!("__eq__(other, /)", methods_equal),
        method!("__hash__()", hash_method),
        method!("__getattr__(name, /)", |m: M, name: Gc<Str>| get_attribute(m.function, name.interned())),
        method!("__reduce__()", |m: M| attribute(m.function, "__name__")
            .map(|name| by_attribute(m.receiver, name))),
        getter!("__self__", |m: M| m.receiver),
        getter!("__func__", |m: M| m.function),
        getter!("__doc__", |m: M| attribute(m.function, "__doc__")),
    ],
);
