//! What the system knows of a file or a volume.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::resources::Subject;
use minipy_core::runtime::{embedded, resources};
use minipy_core::{constant, error, function};
use rustix::fs::{Access, AtFlags, Stat, StatVfs};
use tracewright::Value;

use crate::arguments::{Folder, Int, NANOSECONDS, Usually, from_id, from_wide, wide};
use crate::path::Path;
use crate::record::record;
use crate::system::descriptors::{file, status_of};
use crate::system::{blocking, persisting};
use crate::tables::{int, looking};

record!(
    STATUS,
    "os",
    "stat_result",
    [st_mode st_ino st_dev st_nlink st_uid st_gid st_size st_atime st_mtime st_ctime],
    [st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev]
);
record!(
    VOLUME,
    "os",
    "statvfs_result",
    [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax],
    [f_fsid]
);

pub(super) const MEMBERS: &[Member] = &[
    constant!("stat_result", || STATUS.class()),
    constant!("statvfs_result", || VOLUME.class()),
    looking!("stat(path, *, dir_fd=None, follow_symlinks=True)", |path, folder, Usually(follows)| {
        status(&Path::or_descriptor(path, "stat")?, folder, follows)
    }),
    looking!("lstat(path, *, dir_fd=None)", |path, folder| status(&Path::of(path, "lstat")?, folder, false)),
    looking!("fstat(fd)", |Int(number): Int| status_by_number(number)),
    looking!("access(path, mode, *, dir_fd=None, effective_ids=, follow_symlinks=True)", is_accessible),
    looking!("statvfs(path)", volume),
    function!("fstatvfs(fd, /)", |Int(fd): Int| volume_record(persisting(|| rustix::fs::fstatvfs(file(
        fd
    )))?)),
    function!("major(device, /)", |device| device_part(device, rustix::fs::major)),
    function!("minor(device, /)", |device| device_part(device, rustix::fs::minor)),
    function!("makedev(major, minor, /)", make_device),
];

/// `NODEV` is -1.
fn from_device(device: u64) -> Value {
    if device == u64::MAX { int(-1) } else { from_wide(device) }
}

fn device_in(value: Value) -> PyResult<u64> {
    match wide(value)? {
        -1 => Ok(u64::MAX),
        device => device.try_into().map_err(|_| error!(OverflowError, "Python int out of range for C dev_t")),
    }
}

pub(super) fn optional_device(value: Option<Value>) -> PyResult<u64> {
    value.map_or(Ok(0), device_in)
}

fn device_part(device: Value, part: fn(u64) -> u32) -> PyResult {
    Ok(from_id(part(device_in(device)?)))
}

fn make_device(major: Value, minor: Value) -> PyResult {
    let part = |value| match index(value)? {
        part @ -1..=0xFFFF_FFFF => Ok(part as u32),
        _ => Err(error!(OverflowError, "Python int out of range for C unsigned int")),
    };
    Ok(from_device(rustix::fs::makedev(part(major)?, part(minor)?)))
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between processors")]
fn status_record(it: &Stat) -> PyResult {
    let times =
        [(it.st_atime, it.st_atime_nsec), (it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec)];
    let whole = times.map(|(seconds, _)| int(seconds));
    let rough = times.map(|(seconds, rest)| Value::float(seconds as f64 + rest as f64 * 1e-9));
    let exact = times
        .map(|(seconds, rest)| from_wide(i128::from(seconds) * i128::from(NANOSECONDS) + i128::from(rest)));
    #[rustfmt::skip]
    let fields = [
        int(it.st_mode), from_wide(it.st_ino), from_device(it.st_dev), int(it.st_nlink as i64),
        from_id(it.st_uid), from_id(it.st_gid), int(it.st_size), whole[0], whole[1], whole[2],
        rough[0], rough[1], rough[2], exact[0], exact[1], exact[2],
        int(it.st_blksize), int(it.st_blocks), from_device(it.st_rdev),
    ];
    STATUS.make(&fields)
}

/// The mode and size of a file or folder of the embedded library. A copy takes the mode, and should be writable.
pub(super) fn embedded_status(path: &std::path::Path) -> Option<(u32, usize)> {
    if !path.as_os_str().as_encoded_bytes().starts_with(embedded::FOLDER.as_bytes()) {
        return None;
    }
    match embedded::contents(path) {
        Some(contents) => Some((libc::S_IFREG | 0o644, contents.len())),
        None => (path.starts_with(embedded::FOLDER) && embedded::is_dir(path))
            .then_some((libc::S_IFDIR | 0o755, 0)),
    }
}

pub(super) fn embedded_inode(path: &std::path::Path) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(path) >> 2
}

fn status_by_number(number: i32) -> PyResult {
    Subject::of(number.into()).before_examining();
    status_record(&status_of(number.into())?)
}

pub(super) fn link_flags(follows_links: bool) -> AtFlags {
    if follows_links { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW }
}

pub(super) fn status(path: &Path, folder: Folder, follows_links: bool) -> PyResult {
    path.check_options("stat", folder, follows_links)?;
    if let Some(number) = path.descriptor {
        return path.blame(status_by_number(number));
    }
    if let Some((mode, size)) = embedded_status(path.as_os_str().as_ref()) {
        let mut fields = [int(0); 19];
        fields[10..13].fill(Value::float(0.0));
        (fields[0], fields[1]) = (int(mode), from_wide(embedded_inode(path.as_os_str().as_ref())));
        (fields[3], fields[6]) = (int(1), int(size as i64));
        return STATUS.make(&fields);
    }
    if follows_links {
        resources::before_probing(&path.within(folder));
    } else {
        resources::before_opening(&path.within(folder), false);
    }
    status_record(
        &path.call(|path| rustix::fs::statat(folder.file(), &path.name, link_flags(follows_links)))?,
    )
}

fn is_accessible(
    path: Value,
    Int(mode): Int,
    folder: Folder,
    is_effective: bool,
    follows: Usually,
) -> PyResult<bool> {
    let path = Path::of(path, "access")?;
    if let Some((allowed, _)) = embedded_status(path.as_os_str().as_ref()) {
        // These are the bits for others than the owner, who may not write.
        return Ok(mode as u32 & !(allowed & 0o7) == 0);
    }
    resources::before_probing(&path.within(folder));
    let flags = link_flags(follows.0) | if is_effective { AtFlags::EACCESS } else { AtFlags::empty() };
    Ok(blocking(|| {
        rustix::fs::accessat(folder.file(), &path.place.name, Access::from_bits_retain(mode), flags)
    })
    .is_ok())
}

fn volume_record(it: StatVfs) -> PyResult {
    #[rustfmt::skip]
    let fields = [
        it.f_bsize, it.f_frsize, it.f_blocks, it.f_bfree, it.f_bavail, it.f_files, it.f_ffree, it.f_favail,
        it.f_flag.bits(), it.f_namemax, it.f_fsid,
    ];
    VOLUME.make(&fields.map(from_wide))
}

fn volume(path: Value) -> PyResult {
    let path = Path::or_descriptor(path, "statvfs")?;
    resources::before_naming();
    volume_record(
        path.call(|path| path.file().map_or_else(|| rustix::fs::statvfs(&path.name), rustix::fs::fstatvfs))?,
    )
}
