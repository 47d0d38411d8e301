//! Files and folders, by name.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::pair;
use minipy_core::runtime::{embedded, resources};
use rustix::fs::{Access, AtFlags, CWD, Mode, Timespec, Timestamps};
use tracewright::Value;

use crate::system::{
    checked, from_os, list_of, numbers, os_string, path_for_call, persisting, status_numbers,
};

/// The mode and size of a file or folder of the embedded library.
fn embedded_status(path: &Path) -> Option<[i64; 2]> {
    match embedded::contents(path) {
        Some(contents) => Some([0o100444, contents.len() as i64]),
        None => (path.starts_with(embedded::FOLDER) && embedded::is_dir(path)).then_some([0o40555, 0]),
    }
}

pub(super) fn status(path: Value, follows_links: bool) -> PyResult {
    let path = os_string(path)?;
    if let Some([mode, size]) = embedded_status(path.as_ref()) {
        let inode = BuildHasherDefault::<DefaultHasher>::default().hash_one(Path::new(&path)) >> 2;
        return Ok(numbers([mode, inode as i64, 0, 1, 0, 0, size, 0, 0, 0, 0, 0, 0]));
    }
    Ok(status_numbers(&checked(if follows_links {
        resources::before_probing(&path);
        rustix::fs::stat(path)
    } else {
        resources::before_opening(&path, false);
        rustix::fs::lstat(path)
    })?))
}

pub(super) fn is_accessible(path: Value, mode: i64) -> PyResult<bool> {
    let path = os_string(path)?;
    Ok(match embedded_status(path.as_ref()) {
        Some([allowed, _]) => mode & !allowed == 0,
        None => {
            resources::before_probing(&path);
            rustix::fs::access(path, Access::from_bits_retain(mode as _)).is_ok()
        }
    })
}

/// Each entry's name, and the type bits of its mode if it is a folder, a regular file or a link.
pub(super) fn list(path: Value) -> PyResult {
    let path = os_string(path)?;
    let mode_of = |name| embedded_status(&Path::new(&path).join(name)).map_or(0, |[mode, _]| mode & 0o170000);
    if let Some(names) = embedded::list(path.as_ref()) {
        return Ok(list_of(names, |name| pair(from_os(name), Value::int(mode_of(name)))));
    }
    resources::before_naming();
    let entries = persisting(|| fs::read_dir(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>))?;
    Ok(list_of(entries, |entry| {
        let mode = match entry.file_type() {
            Ok(kind) if kind.is_dir() => 0o40000,
            Ok(kind) if kind.is_file() => 0o100000,
            Ok(kind) if kind.is_symlink() => 0o120000,
            _ => 0,
        };
        pair(from_os(entry.file_name()), Value::int(mode))
    }))
}

pub(super) fn make_pipe(path: Value, mode: i64) -> PyResult<()> {
    checked(rustix::fs::mkfifoat(CWD, path_for_call(path)?, Mode::from_bits_truncate(mode as u32)))
}

/// A negative owner is left as it is.
pub(super) fn set_owner(path: Value, user: i64, group: i64, follows_links: bool) -> PyResult<()> {
    let change = if follows_links { std::os::unix::fs::chown } else { std::os::unix::fs::lchown };
    checked(change(path_for_call(path)?, user.try_into().ok(), group.try_into().ok()))
}

/// The fields of `statvfs`, in order.
pub(super) fn volume(path: Value) -> PyResult {
    let it = checked(rustix::fs::statvfs(path_for_call(path)?))?;
    let blocks = [it.f_bsize, it.f_frsize, it.f_blocks, it.f_bfree, it.f_bavail];
    let rest = [it.f_files, it.f_ffree, it.f_favail, it.f_flag.bits(), it.f_namemax];
    Ok(numbers(blocks.into_iter().chain(rest).map(|count| count as i64)))
}

pub(super) fn make_folder(path: Value, mode: i64) -> PyResult<()> {
    let path = os_string(path)?;
    resources::before_probing(&path);
    checked(fs::DirBuilder::new().mode(mode as u32).create(&path))?;
    resources::after_making_folder(&path, mode)
}

pub(super) fn remove_folder(path: Value) -> PyResult<()> {
    let path = path_for_call(path)?;
    resources::removing_folder(&path, || persisting(|| fs::remove_dir(&path)))
}

pub(super) fn set_mode(path: Value, mode: i64) -> PyResult<()> {
    checked(fs::set_permissions(path_for_call(path)?, fs::Permissions::from_mode(mode as u32)))
}

/// The times are in nanoseconds.
pub(super) fn set_times(path: Value, accessed: i64, modified: i64, follows_links: bool) -> PyResult<()> {
    let time = |count: i64| Timespec {
        tv_sec: count.div_euclid(1_000_000_000),
        tv_nsec: count.rem_euclid(1_000_000_000),
    };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    let path = os_string(path)?;
    resources::before_opening(&path, true);
    checked(rustix::fs::utimensat(
        CWD,
        path,
        &times,
        if follows_links { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW },
    ))
}

pub(super) fn rename(old: Value, new: Value) -> PyResult<()> {
    checked(fs::rename(path_for_call(old)?, os_string(new)?))
}

pub(super) fn link(old: Value, new: Value, is_symbolic: bool) -> PyResult<()> {
    let (old, new) = (path_for_call(old)?, os_string(new)?);
    checked(if is_symbolic { std::os::unix::fs::symlink(old, new) } else { fs::hard_link(old, new) })
}

pub(super) fn read_link(path: Value) -> PyResult {
    checked(fs::read_link(path_for_call(path)?)).map(from_os)
}

pub(super) fn current_folder() -> PyResult {
    checked(std::env::current_dir()).map(from_os)
}
