//! Work on the text of paths, which makes no system call.

use minipy_core::function;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::runtime::values::new_tuple;
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::string::shared_str;
use tracewright::{Gc, Str, Value, opaque, traced};

use crate::path::file_system_path;

pub(super) const MEMBERS: &[Member] = &[
    function!("fspath(path)", traced file_system_path(path)),
    function!("_path_normpath(path)", traced normal_path(path)),
    function!("_path_splitroot_ex(p)", traced split_root(path)),
];

type Wrap = fn(Gc<Str>) -> Value;

/// The contents of a `str` or a `bytes`, and what makes another of its type.
fn contents(path: Value) -> (Gc<Str>, Wrap) {
    match plain(path).downcast::<Bytes>() {
        Some(bytes) => (bytes.data, bytes_of),
        None => (plain(path).downcast().expect("a path is a str or a bytes"), Value::object),
    }
}

/// POSIX lets exactly two slashes mean something else than one.
fn root_length(path: &[u8]) -> usize {
    match path.iter().take(3).take_while(|&&byte| byte == b'/').count() {
        3 => 1,
        count => count,
    }
}

#[traced]
fn normal_path(path: Value) -> PyResult {
    normalise(file_system_path(path)?)
}

#[opaque(writes())]
fn normalise(path: Value) -> PyResult {
    let (text, wrap) = contents(path);
    let (path, root) = (text.as_bytes(), root_length(text.as_bytes()));
    let (mut short, mut long) = ([0; 256], Vec::new());
    if path.len() > short.len() {
        check_room(path.len())?;
        long.resize(path.len(), 0);
    }
    let normal = if long.is_empty() { &mut short[..] } else { &mut long[..] };
    normal[..root].fill(b'/');
    // Nothing before `floor` can be taken back: it is the root, or steps upwards.
    let (mut end, mut floor) = (root, root);
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if end > floor => {
                end =
                    normal[floor..end].iter().rposition(|&byte| byte == b'/').map_or(floor, |at| floor + at);
            }
            b".." if root > 0 => {}
            _ => {
                if end > root {
                    normal[end] = b'/';
                    end += 1;
                }
                normal[end..][..part.len()].copy_from_slice(part);
                end += part.len();
                floor = if part == b".." { end } else { floor };
            }
        }
    }
    Ok(wrap(match &normal[..end] {
        b"" => Str::new(b"."),
        _ if end == path.len() => text,
        normal => Str::try_new(normal)?,
    }))
}

#[traced]
fn split_root(path: Value) -> PyResult {
    split(file_system_path(path)?)
}

#[opaque(writes())]
fn split(path: Value) -> PyResult {
    let (text, wrap) = contents(path);
    let (root, rest) = text.as_bytes().split_at(root_length(text.as_bytes()));
    let rest = if root.is_empty() { text } else { Str::try_new(rest)? };
    Ok(new_tuple(&[shared_str(b""), shared_str(root), rest].map(wrap)))
}
