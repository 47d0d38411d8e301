//! Files and folders, by name.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps};

use super::{checked, from_os, list_of, os_string, status_numbers};
use crate::prelude::*;

pub(super) fn status(path: Value, follows_links: bool) -> PyResult {
    let path = os_string(path)?;
    Ok(status_numbers(&checked(if follows_links { fs::metadata(path) } else { fs::symlink_metadata(path) })?))
}

pub(super) fn is_accessible(path: Value, mode: i64) -> PyResult<bool> {
    Ok(rustix::fs::access(os_string(path)?, Access::from_bits_retain(mode as _)).is_ok())
}

pub(super) fn list(path: Value) -> PyResult {
    let entries = checked(fs::read_dir(os_string(path)?).and_then(Iterator::collect::<Result<Vec<_>, _>>))?;
    Ok(list_of(entries, |entry| from_os(entry.file_name())))
}

pub(super) fn make_folder(path: Value, mode: i64) -> PyResult<()> {
    checked(fs::DirBuilder::new().mode(mode as u32).create(os_string(path)?))
}

pub(super) fn set_mode(path: Value, mode: i64) -> PyResult<()> {
    checked(fs::set_permissions(os_string(path)?, fs::Permissions::from_mode(mode as u32)))
}

/// The times are in nanoseconds.
pub(super) fn set_times(path: Value, accessed: i64, modified: i64) -> PyResult<()> {
    let time = |count: i64| Timespec {
        tv_sec: count.div_euclid(1_000_000_000),
        tv_nsec: count.rem_euclid(1_000_000_000),
    };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    checked(rustix::fs::utimensat(CWD, os_string(path)?, &times, AtFlags::empty()))
}

pub(super) fn rename(old: Value, new: Value) -> PyResult<()> {
    checked(fs::rename(os_string(old)?, os_string(new)?))
}

pub(super) fn link(old: Value, new: Value, is_symbolic: bool) -> PyResult<()> {
    let (old, new) = (os_string(old)?, os_string(new)?);
    checked(if is_symbolic { std::os::unix::fs::symlink(old, new) } else { fs::hard_link(old, new) })
}

pub(super) fn read_link(path: Value) -> PyResult {
    checked(fs::read_link(os_string(path)?)).map(from_os)
}

pub(super) fn current_folder() -> PyResult {
    checked(std::env::current_dir()).map(from_os)
}
