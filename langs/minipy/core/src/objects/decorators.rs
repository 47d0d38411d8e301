//! `property`, `classmethod` and `staticmethod`.
//!
//! `__init__` can be called again, so what they wrap is quasi-immutable: a constant in traces all the same.

use tracewright::{Gc, Mut, Object, Quasi, Value, new, traced};

use crate::error;
use crate::objects::exception::Exception;
use crate::objects::layout::{Instance, class_of};
use crate::protocol::calls::{attribute, call1, optional_attribute};
use crate::runtime::errors::PyResult;
use crate::runtime::family;
use crate::runtime::values::{NONE, present, repr_text, text_of};

/// An absent accessor is None.
#[derive(Object)]
#[object(family = family::PROPERTY)]
pub struct Property {
    pub getter: Quasi<Value>,
    pub setter: Quasi<Value>,
    pub deleter: Quasi<Value>,
    /// Empty if it is the getter's.
    pub doc: Mut<Value>,
    /// What `__set_name__` was told, or empty.
    pub name: Mut<Value>,
}

#[traced]
impl Property {
    #[inline]
    pub fn value_of(&self, object: Value) -> PyResult {
        call1(self.accessor(self.getter.get(), "getter", object)?, object)
    }

    #[inline]
    pub fn accessor(&self, function: Value, kind: &'static str, object: Value) -> PyResult {
        if function == NONE { Err(self.lacks(kind, object)) } else { Ok(function) }
    }

    #[opaque]
    #[cold]
    fn lacks(&self, kind: &'static str, object: Value) -> Gc<Exception> {
        let class = text_of(class_of(object).qualified_name.get());
        match self.name().and_then(repr_text) {
            Ok(name) => error!(AttributeError, "property {name} of '{class}' object has no {kind}"),
            Err(_) => error!(AttributeError, "property of '{class}' object has no {kind}"),
        }
    }
}

impl Property {
    pub fn name(&self) -> PyResult {
        present(self.name.get()).map_or_else(|| attribute(self.getter.get(), "__name__"), Ok)
    }

    pub fn doc(&self) -> PyResult {
        match present(self.doc.get()) {
            None if self.getter.get() != NONE => {
                Ok(optional_attribute(self.getter.get(), "__doc__")?.unwrap_or(NONE))
            }
            doc => Ok(doc.unwrap_or(NONE)),
        }
    }

    pub fn accessors(&self) -> [Value; 3] {
        [self.getter.get(), self.setter.get(), self.deleter.get()]
    }
}

#[derive(Object)]
#[object(family = family::CLASS_METHOD)]
pub struct ClassMethod {
    pub function: Quasi<Value>,
    pub instance: Mut<Option<Gc<Instance>>>,
}

#[derive(Object)]
#[object(family = family::STATIC_METHOD)]
pub struct StaticMethod {
    pub function: Quasi<Value>,
    pub instance: Mut<Option<Gc<Instance>>>,
}

pub fn new_static_method(function: Value) -> Value {
    Value::object(new!(StaticMethod { function: function, instance: None }))
}

pub fn new_class_method(function: Value) -> Value {
    Value::object(new!(ClassMethod { function: function, instance: None }))
}
