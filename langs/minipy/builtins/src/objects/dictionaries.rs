//! `mappingproxy`, the read-only view of a class's `__dict__` or of any mapping.

use minipy_compiler::{BinaryOp, CompareOp};
use minipy_core::objects::dictionaries::MappingProxy;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, lookup_special};
use minipy_core::protocol::comparisons::{compare, hash};
use minipy_core::protocol::conversions::{length, to_str};
use minipy_core::protocol::items::{contains, get_item};
use minipy_core::protocol::iteration::iterate;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, repr_text};
use minipy_core::{constructor, method};
use tracewright::{Gc, Value, new, traced};

fn new_proxy(mapping: Value) -> PyResult<Gc<MappingProxy>> {
    let is_sequence = matches!(plain(mapping).family(), family::LIST | family::TUPLE);
    if is_sequence || lookup_special(mapping, Special::GetItem).is_none() {
        return Err(type_error_about("mappingproxy() argument must be a mapping, not {}", mapping));
    }
    Ok(new!(MappingProxy { mapping: mapping, is_private: false }))
}

type Proxy = Gc<MappingProxy>;

/// The mapping, fit to be passed to another object's reflected method.
fn operand(proxy: Proxy) -> PyResult {
    if proxy.is_private { call_method(proxy.mapping, "copy", &[]) } else { Ok(proxy.mapping) }
}

#[traced]
fn proxy_item(proxy: Proxy, key: Value) -> PyResult {
    get_item(proxy.mapping, key)
}

pub(crate) const MAPPING_PROXY: TypeDef = TypeDef::new(
    "mappingproxy",
    &[
        constructor!("mappingproxy(mapping)", new_proxy),
        method!("__getitem__(key, /)", traced proxy_item(proxy, key)),
        method!("__contains__(key, /)", |proxy: Proxy, key: Value| contains(proxy.mapping, key)),
        method!("__len__()", |proxy: Proxy| length(proxy.mapping)),
        method!("__iter__()", |proxy: Proxy| iterate(proxy.mapping)),
        method!("__reversed__()", |proxy: Proxy| call_method(proxy.mapping, "__reversed__", &[])),
        method!("__hash__()", |proxy: Proxy| hash(proxy.mapping)),
        method!("__eq__(value, /)", |proxy: Proxy, other: Value| compare(
            CompareOp::Eq,
            operand(proxy)?,
            other
        )),
        method!("__or__(value, /)", |proxy: Proxy, other: Value| binary(
            BinaryOp::Or,
            operand(proxy)?,
            other
        )),
        method!("__ror__(value, /)", |proxy: Proxy, other: Value| binary(
            BinaryOp::Or,
            other,
            operand(proxy)?
        )),
        method!("__ior__(value, /)", |_: Proxy| -> PyResult {
            Err(type_error("'|=' is not supported by mappingproxy; use '|' instead"))
        }),
        method!("__str__()", |proxy: Proxy| to_str(proxy.mapping)),
        method!("__repr__()", |proxy: Proxy| repr_text(proxy.mapping)
            .map(|text| format!("mappingproxy({text})"))),
        method!("get(key, default=, /)", |proxy: Proxy, key: Value, default: Option<Value>| {
            call_method(proxy.mapping, "get", &[key, default.unwrap_or(NONE)])
        }),
        method!("keys()", |proxy: Proxy| call_method(proxy.mapping, "keys", &[])),
        method!("values()", |proxy: Proxy| call_method(proxy.mapping, "values", &[])),
        method!("items()", |proxy: Proxy| call_method(proxy.mapping, "items", &[])),
        method!("copy()", |proxy: Proxy| call_method(proxy.mapping, "copy", &[])),
    ],
);
