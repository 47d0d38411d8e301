//! Functions written in Python, their closures, and bound methods.

use tracewright::parts::SharedValue;
use tracewright::{Frozen, Gc, Mut, Object, Quasi, Value, new, opaque, traced};

use crate::containers::dict::Dict;
use crate::interpreter::code::{Code, Definition};
use crate::objects::layout::{Instance, rare_field};
use crate::runtime::family;
use crate::runtime::values::{Tuple, empty_tuple, text_of};

#[derive(Object)]
#[object(family = family::FUNCTION)]
pub struct Function {
    /// Its [`Code`], which also knows the globals, or a [`Definition`] until that is needed.
    body: Quasi<Value>,
    /// A tuple of [`Variable`]s.
    pub closure: Tuple,
    pub defaults: Quasi<Option<Tuple>>,
    /// Empty, or a tuple with an item (perhaps empty) for each keyword-only parameter. It turns into a dict
    /// when the program asks for `__kwdefaults__`, as that may then be changed in place.
    pub keyword_defaults: Quasi<Value>,
    pub instance: Mut<Option<Gc<Instance>>>,
}

/// A variable that an inner function uses: Python's `cell`.
#[derive(Object)]
#[object(family = family::VARIABLE)]
pub struct Variable {
    /// Empty while it is unbound.
    value: SharedValue,
}

#[traced]
impl Variable {
    #[inline(never)]
    pub fn new(value: Value) -> Gc<Variable> {
        new!(Variable { value: value })
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        self.value.get()
    }

    #[inline(always)]
    pub fn set(&self, value: Value) {
        self.value.set(value);
    }
}

#[derive(Object)]
#[object(family = family::BOUND_METHOD)]
pub struct BoundMethod {
    pub function: Value,
    pub receiver: Value,
}

#[traced]
impl Function {
    #[inline(always)]
    pub fn code(&self) -> Gc<Code> {
        match self.body.get().downcast::<Code>() {
            Some(code) => code,
            None => self.realise(),
        }
    }

    #[opaque]
    #[cold]
    fn realise(&self) -> Gc<Code> {
        let body = self.body.get();
        self.set_code(
            body.downcast::<Definition>()
                .map(|it| it.code())
                .or(body.downcast())
                .expect("a function has code"),
        );
        self.code()
    }

    pub fn set_code(&self, code: Gc<Code>) {
        self.body.set(Value::object(code));
    }
}

/// A function whose code is a child of `outer`. Each of the three parts may be empty.
#[traced]
#[inline(never)]
pub(crate) fn define_function(
    outer: Gc<Code>,
    child: u16,
    defaults: Value,
    keyword_defaults: Value,
    closure: Value,
) -> Value {
    if let Some(dict) = keyword_defaults.downcast::<Dict>() {
        let code = outer.child(child);
        return function_of(Value::object(code), defaults, defaults_by_position(code, dict), closure);
    }
    // An inner function is nearly always called, and may be made in a hot loop.
    let body = if outer.is_function {
        Value::object(outer.child(child))
    } else {
        Value::object(outer.definition(child))
    };
    function_of(body, defaults, Value::EMPTY, closure)
}

/// The defaults and the closure may be empty.
pub fn new_function(code: Gc<Code>, defaults: Value, closure: Value) -> Value {
    function_of(Value::object(code), defaults, Value::EMPTY, closure)
}

#[traced]
#[inline(always)]
fn function_of(body: Value, defaults: Value, keyword_defaults: Value, closure: Value) -> Value {
    Value::object(new!(Function {
        body: body,
        closure: closure.downcast::<Frozen<Value>>().unwrap_or(empty_tuple()),
        defaults: defaults.downcast::<Frozen<Value>>(),
        keyword_defaults: keyword_defaults,
        instance: None,
    }))
}

/// The dict is the compiler's, so its keys are plain strings.
#[opaque(writes())]
fn defaults_by_position(code: Gc<Code>, dict: Gc<Dict>) -> Value {
    Value::object(Frozen::from_fn(usize::from(code.keyword_only), |position| {
        let name = code.parameter_name(code.positional + position as u16);
        dict.get(Value::object(name)).ok().flatten().unwrap_or(Value::EMPTY)
    }))
}

#[traced]
#[inline]
pub fn bind(function: Value, receiver: Value) -> Value {
    Value::object(new!(BoundMethod { function: function, receiver: receiver }))
}

impl Function {
    pub fn qualified_name(&self) -> String {
        match rare_field(Value::object(Gc::of(self)), "__qualname__").and_then(|name| name.downcast()) {
            Some(name) => text_of(name),
            None => self.code().compiled().qualified_name.clone(),
        }
    }
}
