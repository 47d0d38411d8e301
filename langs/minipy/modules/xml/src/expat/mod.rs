//! The module `pyexpat`.

mod handlers;
pub(crate) mod object;

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::import::register_module;
use minipy_core::runtime::values::{NONE, new_str, new_tuple, pair};
use minipy_core::{constant, function};
use tracewright::object::Namespace;
use tracewright::{Gc, Value, intern};

use crate::catalogue;
use crate::feeding::{VERSION, dotted_version};
use crate::parser::{Fault, Limit, ParameterEntities, Position, Quantifier, Shape};

const ERROR: ErrorClass =
    ErrorClass { module: "xml.parsers.expat", name: "ExpatError", base: Exc::Exception };

fn complain(message: &str, fault: Fault, position: Position) -> PyResult<Gc<Exception>> {
    let error = ERROR.error(message);
    for (name, number) in [("code", fault.number()), ("offset", position.column), ("lineno", position.line)] {
        set_attribute(Value::object(error), intern(name), Value::int(number))?;
    }
    Ok(error)
}

/// `XML_ERROR_NO_MEMORY` for `NoMemory`.
fn constant_name(fault: Fault) -> String {
    let mut name = "XML_ERROR".to_owned();
    for letter in format!("{fault:?}").chars() {
        name.extend(letter.is_ascii_uppercase().then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    name
}

fn errors_module() -> PyResult {
    let (names, codes, messages) = (Namespace::new(None), Dict::new(), Dict::new());
    for &fault in Fault::ALL {
        let (number, message) = (Value::int(fault.number()), new_str(fault.message()));
        names.set(intern(constant_name(fault)), message);
        codes.set(message, number)?;
        messages.set(number, message)?;
    }
    names.set(intern("codes"), Value::object(codes));
    names.set(intern("messages"), Value::object(messages));
    register_module("pyexpat.errors", names)
}

fn model_module() -> PyResult {
    let names = Namespace::new(None);
    for (name, number) in [
        ("XML_CTYPE_EMPTY", Shape::Empty as i64),
        ("XML_CTYPE_ANY", Shape::Any as i64),
        ("XML_CTYPE_MIXED", Shape::Mixed as i64),
        ("XML_CTYPE_NAME", Shape::Name as i64),
        ("XML_CTYPE_CHOICE", Shape::Choice as i64),
        ("XML_CTYPE_SEQ", Shape::Sequence as i64),
        ("XML_CQUANT_NONE", Quantifier::Once as i64),
        ("XML_CQUANT_OPT", Quantifier::Optional as i64),
        ("XML_CQUANT_REP", Quantifier::Repeated as i64),
        ("XML_CQUANT_PLUS", Quantifier::AtLeastOnce as i64),
    ] {
        names.set(intern(name), Value::int(number));
    }
    register_module("pyexpat.model", names)
}

fn features() -> Gc<List> {
    let features =
        [("sizeof(XML_Char)", 1), ("sizeof(XML_LChar)", 1), ("XML_DTD", 0), ("XML_NS", 0), ("XML_GE", 0)];
    let limits = [
        ("XML_BLAP_MAX_AMP", Limit::FACTOR),
        ("XML_BLAP_ACT_THRES", Limit::OF_EXPANSION),
        ("XML_AT_MAX_AMP", Limit::FACTOR),
        ("XML_AT_ACT_THRES", Limit::OF_MEMORY),
    ];
    let list = List::new();
    features
        .into_iter()
        .chain(limits)
        .for_each(|(name, number)| list.push(pair(new_str(name), Value::int(number.into()))));
    list
}

pub(crate) const MODULE: ModuleDef = ModuleDef {
    name: "pyexpat",
    members: &[
        function!("ParserCreate(encoding=, namespace_separator=, intern=)", object::create),
        function!("ErrorString(code, /)", |code: i64| {
            Fault::ALL
                .iter()
                .find(|fault| fault.number() == code)
                .map_or(NONE, |fault| new_str(fault.message()))
        }),
        constant!("XMLParserType", || class_on_demand(catalogue::EXPAT_PARSER)),
        constant!("ExpatError", || ERROR.class()),
        constant!("error", || ERROR.class()),
        constant!("errors", errors_module),
        constant!("model", model_module),
        constant!("features", features),
        constant!("native_encoding", || "UTF-8"),
        constant!("EXPAT_VERSION", || format!("expat_{}", dotted_version())),
        constant!("version_info", || new_tuple(&VERSION.map(Value::int))),
        constant!("XML_PARAM_ENTITY_PARSING_NEVER", || ParameterEntities::Never as i64),
        constant!("XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE", || ParameterEntities::UnlessStandalone
            as i64),
        constant!("XML_PARAM_ENTITY_PARSING_ALWAYS", || ParameterEntities::Always as i64),
    ],
};
