//! Listing folders: `listdir`, `scandir` and its entries.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::os::fd::AsRawFd;

use minipy_core::containers::list::List;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{Member, Role, TypeDef};
use minipy_core::runtime::embedded;
use minipy_core::runtime::errors::{PyResult, unless_raised};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources::{self, kind};
use minipy_core::runtime::values::{present, repr_text};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{constant, getter, method, next};
use rustix::fs::{Dir, FileType, Mode, OFlags};
use rustix::io::Errno;
use tracewright::heap::{self, Resource};
use tracewright::{Args, Gc, Mut, Native, Object, Str, Value, new, opaque, traced};

use crate::arguments::{Folder, Usually, from_wide};
use crate::catalogue;
use crate::path::{Path, decoded};
use crate::posix::status::{embedded_inode, embedded_status, status};
use crate::record::item;
use crate::system::warn_of_unclosed;
use crate::tables::looking;

/// How many entries are read at a time. Most folders have fewer, so their descriptors are closed at once, and need
/// not be looked for among the dropped resources.
const BATCH: usize = 512;

pub(super) const MEMBERS: &[Member] = &[
    constant!("DirEntry", || class_on_demand(catalogue::DIR_ENTRY)),
    looking!("listdir(path=)", list),
    looking!("scandir(path=)", scan),
];

struct Found {
    name: Vec<u8>,
    inode: u64,
    /// The type bits of its mode, or zero if the file system does not say.
    kind: u32,
}

#[derive(Default)]
struct Listing {
    ahead: VecDeque<Found>,
    /// It is closed as soon as it has been read to its end.
    folder: Option<Dir>,
    /// It was opened from a descriptor of the program's, whose position it shares.
    is_shared: bool,
}

impl Listing {
    fn of(path: &Path) -> PyResult<Listing> {
        if let Some(names) = embedded::list(path.as_os_str().as_ref()) {
            let found = |name: &str| {
                let path = std::path::Path::new(path.as_os_str()).join(name);
                let kind = embedded_status(&path).map_or(0, |(mode, _)| mode & libc::S_IFMT);
                Found { name: name.into(), inode: embedded_inode(&path), kind }
            };
            return Ok(Listing {
                ahead: names.into_iter().map(found).collect(),
                folder: None,
                is_shared: false,
            });
        }
        resources::before_naming();
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let folder = path.call(|path| match path.file() {
            Some(file) => Dir::new(rustix::io::fcntl_dupfd_cloexec(file, 0)?),
            None => Dir::new(rustix::fs::open(&path.name, flags, Mode::empty())?),
        })?;
        let mut listing =
            Listing { ahead: VecDeque::new(), folder: Some(folder), is_shared: path.descriptor.is_some() };
        path.call(|_| listing.read_ahead()).and(Ok(listing))
    }

    fn read_ahead(&mut self) -> Result<(), Errno> {
        while self.ahead.len() < BATCH
            && let Some(folder) = &mut self.folder
        {
            let Some(entry) = folder.read().transpose()? else {
                self.close_folder();
                break;
            };
            let (name, kind) = (entry.file_name().to_bytes(), entry.file_type());
            if !matches!(name, b"." | b"..") {
                let kind = if kind == FileType::Unknown { 0 } else { kind.as_raw_mode() };
                self.ahead.push_back(Found { name: name.to_vec(), inode: entry.ino(), kind });
            }
        }
        Ok(())
    }

    fn close_folder(&mut self) {
        if let Some(mut folder) = self.folder.take().filter(|_| self.is_shared) {
            folder.rewind();
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.close_folder();
    }
}

fn list(path: Value) -> PyResult<Gc<List>> {
    let path = Path::or_current(path, "listdir")?;
    let (mut listing, names) = (Listing::of(&path)?, List::new());
    while !listing.ahead.is_empty() {
        listing.ahead.drain(..).try_for_each(|found| names.try_push(path.alike(&found.name)))?;
        path.call(|_| listing.read_ahead())?;
        check_interrupt()?;
    }
    Ok(names)
}

#[derive(Object)]
#[object(family = catalogue::SCANDIR_ITERATOR)]
struct Scan {
    /// There is none once it is closed, nor while it is being read.
    listing: Native<RefCell<Option<Listing>>>,
    /// The folder's path as the program gave it, for errors.
    shown: Value,
    /// What goes before each name in its path.
    prefix: Gc<Str>,
    is_bytes: bool,
    /// Where those paths start.
    base: i32,
}

pub(crate) const SCANDIR_ITERATOR: TypeDef = TypeDef::new(
    "ScandirIterator",
    &[
        next!(Scan::next),
        method!("close()", Scan::close),
        method!("__enter__()", |this: Gc<Scan>| this),
        method!("__exit__(*details)", |this, _: Args| Scan::close(this)),
        method!("__del__()", |this: Gc<Scan>| {
            if this.listing.borrow().is_some() {
                Scan::close(this);
                warn_of_unclosed("unclosed scandir iterator", Value::object(this));
            }
        }),
    ],
)
.module("posix");

fn scan(path: Value) -> PyResult<Gc<Scan>> {
    let path = Path::or_current(path, "scandir")?;
    class_on_demand(catalogue::SCANDIR_ITERATOR)?;
    let listing = Listing::of(&path)?;
    let number = listing.folder.as_ref().and_then(|folder| Some(folder.fd().ok()?.as_raw_fd()));
    let name = path.name.as_bytes();
    let slash: &[u8] = if name.is_empty() || name.ends_with(b"/") { b"" } else { b"/" };
    let this = new!(Scan {
        listing: RefCell::new(Some(listing)),
        shown: path.shown,
        prefix: Str::new(&[name, slash].concat()),
        is_bytes: path.is_bytes(),
        base: path.descriptor.unwrap_or(Folder::CURRENT.0),
    });
    heap::finalise_later(Value::object(this));
    if let Some(number) = number {
        Resource::open(Value::object(this), kind::READER, number as u64);
    }
    Ok(this)
}

impl Scan {
    fn close(this: Gc<Scan>) {
        this.listing.take();
        Resource::close(Value::object(this));
        heap::cancel_finaliser(Value::object(this));
    }

    fn next(this: Gc<Scan>) -> PyResult<Option<Value>> {
        let Some(mut listing) = this.listing.take() else { return Ok(None) };
        if listing.ahead.is_empty() {
            let path = Path { shown: this.shown, place: Default::default() };
            path.call(|_| listing.read_ahead()).inspect_err(|_| Scan::close(this))?;
        }
        let Some(found) = listing.ahead.pop_front() else {
            Scan::close(this);
            return Ok(None);
        };
        this.listing.replace(Some(listing));
        let convert = if this.is_bytes { new_bytes } else { decoded };
        Ok(Some(Value::object(new!(Entry {
            name: convert(&found.name),
            path: convert(&[this.prefix.as_bytes(), &found.name].concat()),
            base: this.base,
            inode: found.inode,
            kind: found.kind,
            own_status: Value::EMPTY,
            target_status: Value::EMPTY,
        }))))
    }
}

#[derive(Object)]
#[object(family = catalogue::DIR_ENTRY)]
struct Entry {
    name: Value,
    path: Value,
    base: i32,
    inode: u64,
    kind: u32,
    /// Each is empty until it is first asked for.
    own_status: Mut<Value>,
    target_status: Mut<Value>,
}

pub(crate) const DIR_ENTRY: TypeDef = TypeDef::new(
    "DirEntry",
    &[
        GENERIC,
        getter!("name", traced name_of(this)),
        getter!("path", traced path_of(this)),
        method!("__fspath__()", traced path_of(this)),
        method!("__repr__()", |this: Gc<Entry>| Ok(format!("<DirEntry {}>", repr_text(this.name)?))),
        method!("inode()", |this: Gc<Entry>| from_wide(this.inode)),
        method!("is_dir(*, follow_symlinks=True)", traced is_folder(this, follows)),
        method!("is_file(*, follow_symlinks=True)", traced is_file(this, follows)),
        method!("is_symlink()", traced is_link(this)),
        method!("is_junction()", |_: Gc<Entry>| false),
        method!("stat(*, follow_symlinks=True)", |this, Usually(follows)| status_of(this, follows))
            .role(Role::Collects),
    ],
)
.module("posix");

#[traced]
fn name_of(this: Gc<Entry>) -> Value {
    this.name
}

#[traced]
fn path_of(this: Gc<Entry>) -> Value {
    this.path
}

#[traced]
fn is_folder(this: Gc<Entry>, follows: Option<bool>) -> PyResult<bool> {
    has_kind(this, libc::S_IFDIR, follows.unwrap_or(true))
}

#[traced]
fn is_file(this: Gc<Entry>, follows: Option<bool>) -> PyResult<bool> {
    has_kind(this, libc::S_IFREG, follows.unwrap_or(true))
}

#[traced]
fn is_link(this: Gc<Entry>) -> PyResult<bool> {
    has_kind(this, libc::S_IFLNK, false)
}

#[traced]
fn has_kind(this: Gc<Entry>, kind: u32, follows: bool) -> PyResult<bool> {
    if this.kind == 0 || follows && this.kind == libc::S_IFLNK {
        status_has_kind(this, kind, follows)
    } else {
        Ok(this.kind == kind)
    }
}

#[opaque]
fn status_has_kind(this: Gc<Entry>, kind: u32, follows: bool) -> PyResult<bool> {
    let status = unless_raised(Exc::FileNotFoundError, status_of(this, follows))?;
    Ok(status
        .and_then(|status| item(status, 0).as_int())
        .is_some_and(|mode| mode as u32 & libc::S_IFMT == kind))
}

fn status_of(this: Gc<Entry>, follows: bool) -> PyResult {
    let follows = follows && is_link(this)?;
    let kept = if follows { &this.target_status } else { &this.own_status };
    if present(kept.get()).is_none() {
        kept.set(status(&Path::of(this.path, "stat")?, Folder(this.base), follows)?);
    }
    Ok(kept.get())
}
