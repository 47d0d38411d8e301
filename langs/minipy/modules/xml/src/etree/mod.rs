//! The module `_elementtree`, whose types replace those of `xml.etree.ElementTree`.

pub(crate) mod builder;
mod children;
mod copying;
pub(crate) mod element;
mod search;
pub(crate) mod tree_parser;
pub(crate) mod walk;

use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception::{Exception, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::calls::call1;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::new_str;
use minipy_core::{constant, function};
use tracewright::{Gc, Value};

use crate::catalogue;

const HOME: &str = "xml.etree.ElementTree";
const PARSE_ERROR: ErrorClass = ErrorClass { module: HOME, name: "ParseError", base: Exc::SyntaxError };

/// It calls the class, so that `SyntaxError` fills in `msg`.
fn parse_error(message: &str) -> PyResult<Gc<Exception>> {
    to_exception(call1(Value::object(PARSE_ERROR.class()?), new_str(message))?)
}

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "_elementtree",
    members: &[
        constant!("Element", || class_on_demand(catalogue::ELEMENT)),
        constant!("_element_iterator", || class_on_demand(catalogue::ELEMENT_ITERATOR)),
        constant!("TreeBuilder", || class_on_demand(catalogue::TREE_BUILDER)),
        constant!("XMLParser", || class_on_demand(catalogue::TREE_PARSER)),
        constant!("ParseError", || PARSE_ERROR.class()),
        function!("SubElement(parent, tag, attrib=, /, **extra)", element::new_child),
        function!("_set_factories(comment_factory, pi_factory, /)", builder::set_factories),
    ],
};
