//! `find` and its kin. They look for a plain tag among the children, and leave any other path to `ElementPath`.

use minipy_core::containers::keys::items_equal;
use minipy_core::containers::list::List;
use minipy_core::protocol::calls::call;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::{NONE, new_str};
use tracewright::Value;

use super::element::E;
use crate::feeding::text_or_bytes;

/// Whether the path is only a tag, which may have a namespace in braces.
fn is_tag(path: Value, namespaces: Option<Value>) -> bool {
    let Some(text) = text_or_bytes(path) else { return false };
    let (text, mut is_in_braces) = (text.as_bytes(), false);
    let has_no_operator = text.iter().all(|byte| {
        is_in_braces = *byte == b'{' || is_in_braces && *byte != b'}';
        is_in_braces || !b"/*[@.".contains(byte)
    });
    let is_wildcard = text.starts_with(b"{}") || text.starts_with(b"{*}");
    has_no_operator && !is_wildcard && namespaces.is_none_or(|namespaces| namespaces == NONE)
}

fn by_path(function: &'static str, arguments: &[Value]) -> PyResult {
    call(library("xml.etree.ElementPath", function)?, arguments)
}

/// The first child with the tag, from `position` on, which is moved past it.
fn next_match(parent: E, tag: Value, position: &mut usize) -> PyResult<Option<(Value, E)>> {
    while let Some((child, element)) = parent.child_at(*position) {
        *position += 1;
        if items_equal(element.tag.get(), tag)? {
            return Ok(Some((child, element)));
        }
    }
    Ok(None)
}

pub(super) fn find(this: Value, path: Value, namespaces: Option<Value>) -> PyResult {
    if !is_tag(path, namespaces) {
        return by_path("find", &[this, path, namespaces.unwrap_or(NONE)]);
    }
    Ok(next_match(from_argument(this)?, path, &mut 0)?.map_or(NONE, |(child, _)| child))
}

pub(super) fn find_text(
    this: Value,
    path: Value,
    default: Option<Value>,
    namespaces: Option<Value>,
) -> PyResult {
    let default = default.unwrap_or(NONE);
    if !is_tag(path, namespaces) {
        return by_path("findtext", &[this, path, default, namespaces.unwrap_or(NONE)]);
    }
    Ok(match next_match(from_argument(this)?, path, &mut 0)?.map(|(_, element)| element.text.get()) {
        None => default,
        Some(NONE) => new_str(""),
        Some(text) => text,
    })
}

pub(super) fn find_all(this: Value, path: Value, namespaces: Option<Value>) -> PyResult {
    if !is_tag(path, namespaces) {
        return by_path("findall", &[this, path, namespaces.unwrap_or(NONE)]);
    }
    let (parent, found, mut position) = (from_argument(this)?, List::new(), 0);
    while let Some((child, _)) = next_match(parent, path, &mut position)? {
        found.try_push(child)?;
    }
    Ok(Value::object(found))
}

pub(super) fn find_lazily(this: Value, path: Value, namespaces: Option<Value>) -> PyResult {
    by_path("iterfind", &[this, path, namespaces.unwrap_or(NONE)])
}
