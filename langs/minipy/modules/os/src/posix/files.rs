//! Making, changing and removing files and folders, by name.

use std::io;

use minipy_core::protocol::operators::divmod;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::resources::{self, Subject};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{error, function};
use nix::sys::stat::{self, SFlag};
use nix::unistd::{self, Gid, Uid};
use rustix::fs::{self, AtFlags, Mode, OFlags, Timespec, Timestamps};
use tracewright::Value;

use crate::arguments::{
    Descriptor, Folder, GroupId, Id, Int, NANOSECONDS, UserId, Usually, given, time_in, tuple_in, wide,
};
use crate::path::{Path, Place, decoded};
use crate::posix::status::{link_flags, optional_device};
use crate::system::descriptors::{file, open_in};
use crate::system::persisting;
use crate::tables::{int, looking};

pub(super) const MEMBERS: &[Member] = &[
    looking!("open(path, flags, mode=, *, dir_fd=None)", open),
    looking!("mkdir(path, mode=, *, dir_fd=None)", make_folder),
    looking!("mkfifo(path, mode=, *, dir_fd=None)", |path, Int(mode): Int<0o666>, folder| {
        make_node(&Path::of(path, "mkfifo")?, mode as u32 | libc::S_IFIFO, 0, folder)
    }),
    looking!("mknod(path, mode=, device=, *, dir_fd=None)", |path, Int(mode): Int<0o600>, device, folder| {
        make_node(&Path::of(path, "mknod")?, mode as u32, optional_device(device)?, folder)
    }),
    looking!("rmdir(path, *, dir_fd=None)", remove_folder),
    looking!("unlink(path, *, dir_fd=None)", |path, folder| remove("unlink", path, folder)),
    looking!("remove(path, *, dir_fd=None)", |path, folder| remove("remove", path, folder)),
    looking!("rename(src, dst, *, src_dir_fd=None, dst_dir_fd=None)", |old, new, from, to| rename(
        "rename", old, new, from, to
    )),
    looking!("replace(src, dst, *, src_dir_fd=None, dst_dir_fd=None)", |old, new, from, to| rename(
        "replace", old, new, from, to
    )),
    looking!("link(src, dst, *, src_dir_fd=None, dst_dir_fd=None, follow_symlinks=True)", link),
    looking!(
        "symlink(src, dst, target_is_directory=, *, dir_fd=None)",
        |target, path, _: bool, folder: Folder| {
            with_both("symlink", target, path, |target, path| {
                fs::symlinkat(&target.name, folder.file(), &path.name)
            })
        }
    ),
    looking!("readlink(path, *, dir_fd=None)", read_link),
    looking!("chmod(path, mode, *, dir_fd=None, follow_symlinks=True)", set_mode),
    function!("fchmod(fd, mode)", |Int(fd): Int, Int(mode): Int| persisting(|| fs::fchmod(
        file(fd),
        mode_of(mode)
    ))),
    looking!(
        "chown(path, uid, gid, *, dir_fd=None, follow_symlinks=True)",
        |path, user, group, folder, Usually(follows)| {
            set_owner(&Path::or_descriptor(path, "chown")?, user, group, folder, follows)
        }
    ),
    looking!("lchown(path, uid, gid)", |path, user, group| {
        set_owner(&Path::of(path, "lchown")?, user, group, Folder::CURRENT, false)
    }),
    function!("fchown(fd, uid, gid)", |Int(fd): Int, Id(user): UserId, Id(group): GroupId| {
        persisting(|| unistd::fchown(file(fd), Some(Uid::from_raw(user)), Some(Gid::from_raw(group))))
    }),
    looking!("utime(path, times=, *, ns=, dir_fd=None, follow_symlinks=True)", set_times),
    looking!("truncate(path, length)", truncate),
    looking!("chdir(path)", |path| {
        let path = Path::or_descriptor(path, "chdir")?;
        change(&path, |path| {
            path.file().map_or_else(|| rustix::process::chdir(&path.name), rustix::process::fchdir)
        })
    }),
    looking!("fchdir(fd)", |Descriptor(fd)| {
        resources::before_naming();
        persisting(|| rustix::process::fchdir(file(fd)))
    }),
    looking!("chroot(path)", |path| {
        let path = Path::of(path, "chroot")?;
        change(&path, |path| rustix::process::chroot(&path.name))
    }),
    function!("getcwd()", || current_folder(decoded)),
    function!("getcwdb()", || current_folder(new_bytes)),
    function!("umask(mask, /)", |Int(mask): Int| int(rustix::process::umask(mode_of(mask)).bits())),
];

fn mode_of(mode: i32) -> Mode {
    Mode::from_bits_retain(mode as u32)
}

/// Makes a call about a path, once the dropped resources that it might show have been released.
pub(super) fn change<T, E: Into<io::Error>>(
    path: &Path,
    call: impl FnMut(&Place) -> Result<T, E> + Send,
) -> PyResult<T> {
    resources::before_naming();
    path.call(call)
}

/// The same for two paths, both of which an error shows.
fn with_both(
    function: &str,
    source: Value,
    target: Value,
    call: impl Fn(&Place, &Place) -> rustix::io::Result<()> + Sync,
) -> PyResult<()> {
    let (source, target) = (Path::called(source, function, "src")?, Path::called(target, function, "dst")?);
    target.blame_as("filename2", change(&source, |source| call(source, &target.place)))
}

fn open(path: Value, Int(flags): Int, Int(mode): Int<0o777>, folder: Folder) -> PyResult<i64> {
    let (path, flags) = (Path::of(path, "open")?, OFlags::from_bits_retain(flags as u32));
    resources::before_opening(&path.within(folder), flags.intersects(OFlags::WRONLY | OFlags::RDWR));
    let number = path.blame(open_in(folder.file(), path.as_os_str(), flags, mode as u32))?;
    if flags.contains(OFlags::CREATE | OFlags::EXCL) {
        resources::after_making_name();
    }
    Ok(number)
}

fn make_folder(path: Value, Int(mode): Int<0o777>, folder: Folder) -> PyResult<()> {
    let path = Path::of(path, "mkdir")?;
    resources::before_probing(&path.within(folder));
    path.call(|path| fs::mkdirat(folder.file(), &path.name, mode_of(mode)))?;
    resources::after_making_folder(&path.within(folder), mode.into())
}

fn make_node(path: &Path, mode: u32, device: u64, folder: Folder) -> PyResult<()> {
    let (kind, permissions) =
        (SFlag::from_bits_retain(mode & libc::S_IFMT), stat::Mode::from_bits_truncate(mode));
    change(path, |path| stat::mknodat(folder.file(), path.name.as_c_str(), kind, permissions, device))
}

fn remove_folder(path: Value, folder: Folder) -> PyResult<()> {
    let path = Path::of(path, "rmdir")?;
    resources::before_naming();
    resources::removing_folder(&path.within(folder), || {
        path.call(|path| fs::unlinkat(folder.file(), &path.name, AtFlags::REMOVEDIR))
    })
}

fn remove(function: &str, path: Value, folder: Folder) -> PyResult<()> {
    let path = Path::of(path, function)?;
    change(&path, |path| fs::unlinkat(folder.file(), &path.name, AtFlags::empty()))
}

fn rename(function: &str, old: Value, new: Value, from: Folder, to: Folder) -> PyResult<()> {
    with_both(function, old, new, |old, new| fs::renameat(from.file(), &old.name, to.file(), &new.name))
}

fn link(old: Value, new: Value, from: Folder, to: Folder, Usually(follows): Usually) -> PyResult<()> {
    let flags = if follows { AtFlags::SYMLINK_FOLLOW } else { AtFlags::empty() };
    with_both("link", old, new, |old, new| fs::linkat(from.file(), &old.name, to.file(), &new.name, flags))
}

fn read_link(path: Value, folder: Folder) -> PyResult {
    let path = Path::of(path, "readlink")?;
    Ok(path.alike(change(&path, |path| fs::readlinkat(folder.file(), &path.name, Vec::new()))?.as_bytes()))
}

fn set_mode(path: Value, Int(mode): Int, folder: Folder, Usually(follows): Usually) -> PyResult<()> {
    let path = Path::or_descriptor(path, "chmod")?;
    let flags = link_flags(follows).bits() as i32;
    let is_supported = change(&path, |path| match path.file() {
        Some(file) => fs::fchmod(file, mode_of(mode)).map(|()| true).map_err(io::Error::from),
        None => match minipy_sys::control::change_mode(folder.0, &path.name, mode as u32, flags) {
            Err(error) if !follows && error.raw_os_error() == Some(libc::ENOTSUP) => Ok(false),
            outcome => outcome.map(|()| true),
        },
    })?;
    match (is_supported, folder) {
        (true, _) => Ok(()),
        (false, Folder::CURRENT) => {
            Err(error!(NotImplementedError, "chmod: follow_symlinks unavailable on this platform"))
        }
        (false, _) => Err(value_error("chmod: cannot use dir_fd and follow_symlinks together")),
    }
}

fn set_owner(
    path: &Path,
    Id(user): UserId,
    Id(group): GroupId,
    folder: Folder,
    follows: bool,
) -> PyResult<()> {
    path.check_options("chown", folder, follows)?;
    let (user, group) = (Some(Uid::from_raw(user)), Some(Gid::from_raw(group)));
    let flags = nix::fcntl::AtFlags::from_bits_retain(link_flags(follows).bits() as i32);
    change(path, |path| match path.file() {
        Some(file) => unistd::fchown(file, user, group),
        None => unistd::fchownat(folder.file(), path.name.as_c_str(), user, group, flags),
    })
}

fn timespec(nanoseconds: i128) -> PyResult<Timespec> {
    let seconds = nanoseconds.div_euclid(NANOSECONDS.into()).try_into();
    let tv_sec = seconds.map_err(|_| error!(OverflowError, "timestamp out of range for platform time_t"))?;
    Ok(Timespec { tv_sec, tv_nsec: nanoseconds.rem_euclid(NANOSECONDS.into()) as i64 })
}

fn exact_time(nanoseconds: Value) -> PyResult<i128> {
    let parts = tuple_in(divmod(nanoseconds, int(NANOSECONDS))?).filter(|parts| parts.len() == 2);
    let parts = parts.ok_or_else(|| type_error("__divmod__() must return a 2-tuple"))?;
    Ok(wide(parts.get(0))?.saturating_mul(NANOSECONDS.into()).saturating_add(wide(parts.get(1))?))
}

fn timestamps(
    times: Value,
    convert: fn(Value) -> PyResult<i128>,
    complaint: &'static str,
) -> PyResult<Timestamps> {
    let times = tuple_in(times).filter(|times| times.len() == 2).ok_or_else(|| type_error(complaint))?;
    Ok(Timestamps {
        last_access: timespec(convert(times.get(0))?)?,
        last_modification: timespec(convert(times.get(1))?)?,
    })
}

fn set_times(
    path: Value,
    rough: Value,
    exact: Option<Value>,
    folder: Folder,
    Usually(follows): Usually,
) -> PyResult<()> {
    const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
    let path = Path::or_descriptor(path, "utime")?;
    let times = match (given(rough), exact) {
        (Some(_), Some(_)) => {
            return Err(value_error("utime: you may specify either 'times' or 'ns' but not both"));
        }
        (Some(times), None) => timestamps(
            times,
            |time| time_in(time, NANOSECONDS, f64::floor),
            "utime: 'times' must be either a tuple of two ints or None",
        )?,
        (None, Some(times)) => timestamps(times, exact_time, "utime: 'ns' must be a tuple of two ints")?,
        (None, None) => Timestamps { last_access: NOW, last_modification: NOW },
    };
    path.check_options("utime", folder, follows)?;
    before_changing(&path, folder);
    path.call(|path| match path.file() {
        Some(file) => fs::futimens(file, &times),
        None => fs::utimensat(folder.file(), &path.name, &times, link_flags(follows)),
    })
}

/// Output that a dropped file still holds must not undo the change.
fn before_changing(path: &Path, folder: Folder) {
    match path.descriptor {
        Some(number) => Subject::of(number.into()).before_examining(),
        None => resources::before_opening(&path.within(folder), true),
    }
}

fn truncate(path: Value, length: i64) -> PyResult<()> {
    let path = Path::or_descriptor(path, "truncate")?;
    before_changing(&path, Folder::CURRENT);
    path.call(|path| match path.file() {
        Some(file) => unistd::ftruncate(file, length),
        None => unistd::truncate(path.name.as_c_str(), length),
    })
}

fn current_folder(convert: fn(&[u8]) -> Value) -> PyResult {
    Ok(convert(persisting(|| rustix::process::getcwd(Vec::new()))?.as_bytes()))
}
