//! Extended attributes.

use std::ffi::CString;
use std::mem::MaybeUninit;

use minipy_core::buffers::access::BytesLike;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::text::bytes::new_bytes;
use rustix::fs::{self, XattrFlags};
use tracewright::Value;

use super::status::embedded_status;
use crate::arguments::{Folder, Int, Usually};
use crate::path::{Path, Place, decoded};
use crate::posix::files::change;
use crate::tables::{list_of, looking};

/// The longest value, and the longest list of names.
pub(super) const MOST_BYTES: usize = 1 << 16;

pub(super) const MEMBERS: &[Member] = &[
    looking!("getxattr(path, attribute, *, follow_symlinks=True)", get),
    looking!("setxattr(path, attribute, value, flags=, *, follow_symlinks=True)", set),
    looking!("removexattr(path, attribute, *, follow_symlinks=True)", remove),
    looking!("listxattr(path=, *, follow_symlinks=True)", list),
];

fn path_and_name(function: &str, path: Value, name: Value, follows: bool) -> PyResult<(Path, CString)> {
    let (path, name) = (Path::or_descriptor(path, function)?, Path::called(name, function, "attribute")?);
    path.check_options(function, Folder::CURRENT, follows).and(Ok((path, name.place.name)))
}

/// What a call puts in the room that it is given.
fn fetch(
    path: &Path,
    call: impl for<'a> Fn(&Place, &'a mut [MaybeUninit<u8>]) -> rustix::io::Result<&'a mut [u8]> + Sync,
) -> PyResult<Vec<u8>> {
    let mut room = Box::new_uninit_slice(MOST_BYTES);
    change(path, |path| call(path, &mut room).map(|filled| filled.to_vec()))
}

fn get(path: Value, name: Value, Usually(follows): Usually) -> PyResult {
    let (path, name) = path_and_name("getxattr", path, name, follows)?;
    let value = fetch(&path, |path, room| {
        let (filled, _) = match path.file() {
            Some(file) => fs::fgetxattr(file, &name, room)?,
            None if follows => fs::getxattr(&path.name, &name, room)?,
            None => fs::lgetxattr(&path.name, &name, room)?,
        };
        Ok(filled)
    })?;
    Ok(new_bytes(&value))
}

fn set(
    path: Value,
    name: Value,
    value: BytesLike,
    Int(flags): Int,
    Usually(follows): Usually,
) -> PyResult<()> {
    let (path, name) = path_and_name("setxattr", path, name, follows)?;
    let (flags, value): (_, &[u8]) = (XattrFlags::from_bits_retain(flags as u32), &value);
    change(&path, |path| match path.file() {
        Some(file) => fs::fsetxattr(file, &name, value, flags),
        None if follows => fs::setxattr(&path.name, &name, value, flags),
        None => fs::lsetxattr(&path.name, &name, value, flags),
    })
}

fn remove(path: Value, name: Value, Usually(follows): Usually) -> PyResult<()> {
    let (path, name) = path_and_name("removexattr", path, name, follows)?;
    change(&path, |path| match path.file() {
        Some(file) => fs::fremovexattr(file, &name),
        None if follows => fs::removexattr(&path.name, &name),
        None => fs::lremovexattr(&path.name, &name),
    })
}

fn list(path: Value, Usually(follows): Usually) -> PyResult {
    let path = Path::or_current(path, "listxattr")?;
    path.check_options("listxattr", Folder::CURRENT, follows)?;
    if embedded_status(path.as_os_str().as_ref()).is_some() {
        return Ok(list_of([]));
    }
    let names = fetch(&path, |path, room| {
        let (filled, _) = match path.file() {
            Some(file) => fs::flistxattr(file, room)?,
            None if follows => fs::listxattr(&path.name, room)?,
            None => fs::llistxattr(&path.name, room)?,
        };
        Ok(filled)
    })?;
    Ok(list_of(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(decoded)))
}
