//! Where minipy looks for resources that the program has dropped.
//!
//! CPython closes a file as soon as nothing refers to it, and programs rely on that: `open(path, "w").write(text)` may be
//! followed at once by `open(path).read()`. Here it takes a collection to find the first file, flush it and close it. So
//! each system call that could tell the difference asks for one first, through a `before_` function of this module.
//!
//! | Term | Meaning |
//! |---|---|
//! | resource | An open object that is listed with the heap, under a [`kind`] and a key that says which file it is |
//! | new | A resource is new until a few looks, or some allocation, have gone by. Most are dropped while they are new |
//! | look | A collection that finalises the dropped resources among those asked about. It costs nothing if none is open |
//! | early look | Finds only new resources. It collects only recent objects, which takes microseconds |
//! | full look | Finds old ones too, by a whole collection. The heap skips more and more of those that find nothing |
//! | token | A dummy object that is listed in place of one that is not known, so that looks are made while it is new |
//!
//! Every function here may run finalisers. A built-in that calls one has `Role::Collects`.

use std::cell::Cell;
use std::ffi::OsStr;
use std::time::{Duration, Instant, UNIX_EPOCH};

use heap::{Effort, Resource, Resources};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec};
use rustix::fs::{FileType, OFlags, Stat};
use rustix::io::Errno;
use tracewright::{Array, Gc, Mut, Native, Object, Str, Value, Weak, heap, new, thread, traced};

use self::kind::{
    BLOCK, CHANNEL, FINALISER, KEPT_FILE, LAYER, NAME, PRIVATE_FOLDER, QUERY, READER, SENDER, WRITER,
};
use crate::containers::dict::Dict;
use crate::objects::finalising::{finalise_object, release_dropped};
use crate::objects::function::Function;
use crate::objects::layout::versioned_of;
use crate::runtime::errors::PyResult;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::vm;

/// The kinds of resource. A file is listed under its `Identity::key`.
pub mod kind {
    /// A generator that has yielded in a `with`, or in a `try` that has a `finally`.
    pub const BLOCK: u8 = 0;
    /// A regular file that is open only for reading, and holds nothing but its descriptor.
    pub const READER: u8 = 1;
    /// A regular file that is open for writing.
    pub const WRITER: u8 = 2;
    /// A pipe or a device that is open for writing.
    pub const SENDER: u8 = 3;
    /// A socket, or a pipe or locked file that is only read. Another process may be waiting for it to close.
    pub const CHANNEL: u8 = 4;
    /// A buffer or a text stream that the program has put on some other stream, and writes to.
    pub const LAYER: u8 = 5;
    /// A file or folder that has just been made under a fresh name, as temporary ones are. Some finaliser may remove
    /// it, but it is not known whose, so a token is listed. The same goes for the next three kinds.
    pub const NAME: u8 = 6;
    /// The objects with a `__del__` that were made lately. Their finalisers may write files, though they hold none
    /// open.
    pub const FINALISER: u8 = 7;
    /// A file that was opened for writing soon after an object with a `__del__` was made. That finaliser may have
    /// more to write to it.
    pub const KEPT_FILE: u8 = 8;
    /// A folder that only its owner may read, which is how `tempfile` makes them.
    pub const PRIVATE_FOLDER: u8 = 9;
    /// A token for the views that stand in the way of a change of size.
    pub const VIEW: u8 = 10;
    /// What holds locks on a database in memory, which only this process can tell.
    pub const QUERY: u8 = 11;
}

const DESCRIPTORS: Resources = Resources::of(&[READER, WRITER, SENDER, CHANNEL]);
/// The resources that may hold output that has not been written yet.
const OUTPUT: Resources = Resources::of(&[WRITER, SENDER, LAYER]);
/// The resources whose release a blocked call may be waiting for, as the reader of a pipe waits for it to close.
const AWAITED: Resources = Resources::of(&[BLOCK, WRITER, SENDER, CHANNEL, LAYER]);
/// The resources whose release would leave a trace after the process has gone.
const LASTING: Resources = Resources::of(&[BLOCK, WRITER, SENDER, LAYER, PRIVATE_FOLDER]);
const ALL_BUT_BLOCKS: Resources = Resources::of(&[
    READER,
    WRITER,
    SENDER,
    CHANNEL,
    LAYER,
    NAME,
    FINALISER,
    KEPT_FILE,
    PRIVATE_FOLDER,
    QUERY,
]);
const KEPT: Resources = Resources::of(&[KEPT_FILE]);

/// How many tokens of one kind are listed at most. It is more than the number of looks for which a resource stays
/// new.
const TOKENS: usize = 16;
/// How many files may be open for reading before opening another looks for those that were dropped.
const IDLE_READERS: usize = 8;
/// Most waits end sooner than this, and are not worth a whole collection.
const PATIENCE: Duration = Duration::from_millis(10);
/// Most waits for another thread end sooner than this, and are not worth even an early look.
const TURN: Duration = Duration::from_millis(2);
/// Forks that come closer together than this are taken to be starting one pool.
const BURST: Duration = Duration::from_millis(250);

/// What one VM knows of its resources, beyond the heap's list.
#[derive(Object)]
pub struct Holdings {
    /// A [`Weak`] to the file or socket that will close each descriptor, by number.
    owners: Gc<Dict>,
    /// The tokens of the private folders, by key.
    folders: Gc<Dict>,
    names: Gc<Tokens>,
    finalisers: Gc<Tokens>,
    /// An object with a `__del__` has been made. Its token is listed only at the next call that takes a path, so that
    /// making such objects stays cheap.
    pub(crate) has_new_finaliser: Mut<bool>,
    /// How many resources of the kind `BLOCK` there have been.
    pub(crate) blocks_entered: Mut<u64>,
    kept_files: Gc<Tokens>,
    /// How many times a `KEPT_FILE` has been read since the latest one was listed.
    kept_reads: Mut<usize>,
    /// How many of those that are `AWAITED`, and `LASTING`, this process has from its parent.
    inherited_awaited: Mut<usize>,
    inherited_lasting: Mut<usize>,
    /// When the program began, in seconds since 1970.
    start: i64,
    latest_fork: Native<Cell<Option<Instant>>>,
}

impl Holdings {
    pub fn new() -> Gc<Holdings> {
        new!(Holdings {
            owners: Dict::new(),
            folders: Dict::new(),
            names: Tokens::new(),
            finalisers: Tokens::new(),
            has_new_finaliser: false,
            blocks_entered: 0,
            kept_files: Tokens::new(),
            kept_reads: 0,
            inherited_awaited: 0,
            inherited_lasting: 0,
            start: UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64),
            latest_fork: Cell::new(None),
        })
    }

    /// An inherited resource that has been closed must not hide one that is opened later.
    fn forget_closed_inheritance(&self) {
        for (resources, inherited) in [(AWAITED, &self.inherited_awaited), (LASTING, &self.inherited_lasting)]
        {
            if inherited.get() > 0 {
                inherited.set(inherited.get().min(resources.count()));
            }
        }
    }

    fn list_new_finaliser(&self) {
        if self.has_new_finaliser.get() {
            self.has_new_finaliser.set(false);
            self.finalisers.list(FINALISER, 0);
        }
    }

    fn note_written(&self, key: u64) {
        if Resources::of(&[FINALISER]).any_is_new() && KEPT.with_key(key).count() == 0 {
            self.kept_files.list(KEPT_FILE, key);
            self.kept_reads.set(0);
        }
    }

    /// Before a `KEPT_FILE` is read, looks for a dropped object whose `__del__` would complete it.
    fn release_keeper(&self, key: u64) {
        let has_own_finaliser =
            |object| is_programs_own(versioned_of(object).find(special_name(Special::Del)));
        if KEPT.with_key(key).count() == 0 {
            return;
        }
        // Once no object with a `__del__` is left, the tokens can go. Finding that out takes a search, so it is done
        // only at the first read, the second, the fourth and so on.
        self.kept_reads.set(self.kept_reads.get() + 1);
        if !self.kept_reads.get().is_power_of_two() || heap::any_awaits_finaliser(has_own_finaliser) {
            release_dropped(KEPT.with_key(key), Effort::Full);
        } else {
            self.kept_files.ring.iter().for_each(Resource::close);
        }
    }
}

/// Whether a `__del__` is not that of a built-in type.
#[traced]
#[inline]
pub(crate) fn is_programs_own(finaliser: Value) -> bool {
    match finaliser.downcast::<Function>() {
        Some(function) => !function.code().is_hidden,
        None => false,
    }
}

/// The last few tokens of one kind. Each new one takes the place of the oldest.
#[derive(Object)]
struct Tokens {
    ring: Gc<Array<Value>>,
    count: Mut<usize>,
}

impl Tokens {
    fn new() -> Gc<Tokens> {
        new!(Tokens { ring: Array::new(TOKENS), count: 0 })
    }

    fn list(&self, kind: u8, key: u64) {
        let place = self.count.get() % TOKENS;
        self.count.set(self.count.get() + 1);
        if self.ring.get(place).is_empty() {
            self.ring.set(place, token());
        }
        Resource::open(self.ring.get(place), kind, key);
    }
}

fn token() -> Value {
    Value::object(Str::new(b"token"))
}

/// What a path or a descriptor leads to.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    /// Two files may share one, which only costs a look that finds nothing.
    pub key: u64,
    pub is_regular: bool,
}

impl Identity {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn of(status: &Stat) -> Identity {
        let key = status.st_ino as u64 ^ (status.st_dev as u64).rotate_left(40);
        Identity { key, is_regular: FileType::from_raw_mode(status.st_mode).is_file() }
    }

    fn of_path(path: &OsStr) -> Option<Identity> {
        rustix::fs::stat(path).ok().map(|status| Identity::of(&status))
    }
}

/// The descriptor that a system call works on.
#[derive(Clone, Copy)]
pub struct Subject {
    pub number: i64,
    /// The file or socket through which the program is using it, or empty. There is no need to look for that one.
    pub owner: Value,
    /// It is found when needed, if it is not known.
    pub identity: Option<Identity>,
}

impl Subject {
    pub fn of(number: i64) -> Subject {
        let owner =
            vm().holdings.owners.get(Value::int(number)).ok().flatten().and_then(Value::downcast::<Weak>);
        Subject { number, owner: owner.map_or(Value::EMPTY, |owner| owner.get()), identity: None }
    }

    pub fn socket(number: i64) -> Subject {
        Subject { identity: Some(Identity::default()), ..Subject::of(number) }
    }

    /// Lists the owner as a resource. If it `closes` the descriptor, a call by number is taken to be made through it.
    pub fn hold(self, kind: u8, closes: bool) -> PyResult<()> {
        Resource::open(self.owner, kind, self.identity().key);
        if kind == WRITER {
            vm().holdings.note_written(self.identity().key);
        }
        if closes {
            vm().holdings.owners.set(Value::int(self.number), Value::object(Weak::new(self.owner)))?;
        }
        Ok(())
    }

    /// Undoes [`hold`](Self::hold).
    pub fn let_go(self) {
        Resource::close(self.owner);
        vm().holdings.forget_closed_inheritance();
        if [self.owner, Value::EMPTY].contains(&Subject::of(self.number).owner) {
            // An integer is a key that cannot fail.
            _ = vm().holdings.owners.remove(Value::int(self.number));
        }
    }

    fn identity(self) -> Identity {
        self.identity.unwrap_or_else(|| {
            let status = minipy_sys::borrow(self.number).ok().and_then(|file| rustix::fs::fstat(file).ok());
            status.map(|status| Identity::of(&status)).unwrap_or_default()
        })
    }

    fn others(self, resources: Resources) -> Resources {
        resources.except(self.owner)
    }

    /// Before a call that shows what the file holds, flushes and closes any dropped stream that writes to it.
    pub fn before_examining(self) {
        let writers = self.others(Resources::of(&[WRITER]));
        if writers.count() > 0 {
            release_dropped(writers.with_key(self.identity().key), Effort::Full);
        }
        release_dropped(self.others(Resources::of(&[LAYER])), Effort::Early);
    }

    pub fn before_reading(self) -> PyResult<()> {
        if self.others(AWAITED).count() == 0 {
            Ok(())
        } else if self.identity().is_regular {
            self.before_examining();
            Ok(())
        } else {
            self.before_blocking(PollFlags::IN)
        }
    }

    /// A write to a pipe or a socket may prompt another process to read any file, so all dropped output is flushed
    /// first. The write must also fail if the program has dropped the reading end.
    pub fn before_writing(self) -> PyResult<()> {
        if self.others(AWAITED).count() == 0 {
            Ok(())
        } else if self.identity().is_regular {
            release_both(
                self.others(OUTPUT),
                self.others(Resources::of(&[WRITER])).with_key(self.identity().key),
            );
            Ok(())
        } else {
            release_dropped(self.others(Resources::of(&[WRITER, SENDER, CHANNEL, LAYER])), Effort::Early);
            self.before_blocking(PollFlags::OUT)
        }
    }

    /// Before a call that may wait for these events.
    pub fn before_blocking(self, events: PollFlags) -> PyResult<()> {
        let Ok(file) = minipy_sys::borrow(self.number) else { return Ok(()) };
        let is_ready = |time: Duration| {
            let time = Timespec::try_from(time).ok();
            let poll = || rustix::event::poll(&mut [PollFd::new(&file, events)], time.as_ref());
            let is_instant = time == Some(Timespec::default());
            !matches!(if is_instant { poll() } else { thread::blocking(poll) }, Ok(0) | Err(Errno::INTR))
        };
        if self.others(AWAITED).count() == 0 || is_ready(Duration::ZERO) {
            return Ok(());
        }
        let blocks = rustix::fs::fcntl_getfl(file).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK));
        wait_among(self.others(AWAITED), (!blocks).then_some(Duration::ZERO), is_ready)
    }

    /// After a lock on the file was found to be taken.
    pub fn after_contention(self, will_wait: bool) {
        let holders = self.others(DESCRIPTORS).with_key(self.identity().key);
        if !release_dropped(holders, if will_wait { Effort::Urgent } else { Effort::Full }) {
            release_dropped(Resources::of(&[BLOCK]), Effort::Full);
        }
    }

    /// Closing a locked file releases the lock, which other processes can see. So a file that is only read becomes a
    /// `CHANNEL` once it is locked.
    pub fn after_locking(self) {
        let flags = minipy_sys::borrow(self.number).ok().and_then(|file| rustix::fs::fcntl_getfl(file).ok());
        if !self.owner.is_empty() && flags.is_some_and(|flags| flags & OFlags::ACCMODE == OFlags::RDONLY) {
            Resource::open(self.owner, CHANNEL, self.identity().key);
        }
    }
}

/// Before a write to a stream whose descriptor is not known, or before closing one that a file may still need.
pub fn before_writing_elsewhere() {
    release_dropped(OUTPUT, Effort::Early);
}

pub(super) fn has_writers() -> bool {
    Resources::of(&[WRITER]).count() > 0
}

/// Before a call that copies or replaces a descriptor, which only other streams could make a difference to.
pub fn before_duplicating() {
    release_dropped(Resources::of(&[READER, WRITER, SENDER, CHANNEL, LAYER]), Effort::Early);
}

/// Before any other call that takes a path or makes a descriptor.
pub fn before_naming() {
    vm().holdings.list_new_finaliser();
    release_dropped(Resources::ALL, Effort::Early);
}

/// Looks early for `all`, and fully for `some`, which are among them.
fn release_both(all: Resources, some: Resources) {
    let before = some.count();
    if before != 1 || all.count() > 1 {
        release_dropped(all, Effort::Early);
    }
    // `for path in paths: f = open(path, "w")` has two files open at each `open`, as `f` still holds the last. If the
    // early look has just closed all but one, and that is new, it is taken to be in use and the full look is saved.
    if before < 2 || some.count() > 1 || !some.any_is_new() {
        release_dropped(some, Effort::Full);
    }
}

/// Before a call that takes a path, looks early for `all`, and fully for those of `holders` that have this very file
/// open.
fn before_reaching(path: &OsStr, all: Resources, holders: Resources, writes: bool) {
    vm().holdings.list_new_finaliser();
    let may_be_held = holders.count() > 0 || !writes && KEPT.count() > 0;
    let Some(Identity { key, .. }) = may_be_held.then(|| Identity::of_path(path)).flatten() else {
        release_dropped(all, Effort::Early);
        return;
    };
    release_both(all, holders.with_key(key));
    if !writes {
        vm().holdings.release_keeper(key);
    }
}

/// Before a call that shows or changes what a file holds. A few dropped readers can make no difference to it.
pub fn before_opening(path: &OsStr, writes: bool) {
    let has_many_readers = Resources::of(&[READER]).count() >= IDLE_READERS;
    let others = Resources::of(&[BLOCK, WRITER, SENDER, CHANNEL, LAYER, NAME, FINALISER, PRIVATE_FOLDER]);
    before_reaching(
        path,
        if has_many_readers { Resources::ALL } else { others },
        Resources::of(&[WRITER]),
        writes,
    );
}

/// As [`before_opening`], for a call such as `stat`, which would also show that a temporary folder has not been
/// removed yet.
pub fn before_probing(path: &OsStr) {
    // What a generator removes as it ends is nearly always a file that the program has made or written. Test runners
    // have new generators at all times, and ask after a source file for each test.
    let ignores_generators = Resources::of(&[BLOCK]).any_is_new() && is_untouched_file(path);
    let all = if ignores_generators { ALL_BUT_BLOCKS } else { Resources::ALL };
    before_reaching(path, all, Resources::of(&[WRITER, PRIVATE_FOLDER]), false);
}

/// Whether the path names a regular file that has not changed since before the program began.
#[allow(clippy::unnecessary_cast, reason = "the field's type differs between systems")]
fn is_untouched_file(path: &OsStr) -> bool {
    // The clock of a file system may lag, and some keep only even seconds.
    let is_old = |status: &Stat| (status.st_ctime as i64) < vm().holdings.start - 2;
    rustix::fs::lstat(path).is_ok_and(|status| Identity::of(&status).is_regular && is_old(&status))
}

/// After making a name that was sure to be free, as is done for temporary files and folders.
pub fn after_making_name() {
    vm().holdings.names.list(NAME, 0);
}

pub fn after_making_folder(path: &OsStr, mode: i64) -> PyResult<()> {
    let private = if mode & 0o077 == 0 { Identity::of_path(path) } else { None };
    let Some(Identity { key, .. }) = private else {
        after_making_name();
        return Ok(());
    };
    let token = token();
    Resource::open(token, PRIVATE_FOLDER, key);
    vm().holdings.folders.set(Value::int(key as i64), token)
}

/// Removes a folder by means of `remove`.
pub fn removing_folder(path: &OsStr, remove: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let folders = vm().holdings.folders;
    let identity = if folders.len() > 0 { Identity::of_path(path) } else { None };
    remove()?;
    if let Some(identity) = identity
        && let Some(token) = folders.remove(Value::int(identity.key as i64))?
    {
        Resource::close(token);
    }
    Ok(())
}

/// Before starting or signalling another process, which may look at any file.
pub fn before_rousing() {
    vm().holdings.list_new_finaliser();
    release_both(Resources::ALL, Resources::of(&[WRITER]));
}

/// Before a call that may end this process, or replace it, with no finalisers.
pub fn before_vanishing() {
    release_lasting(Effort::Urgent);
}

/// Both processes would write the output of a dropped file, and the child would keep a dropped pipe open. Each whole
/// collection between two forks costs a copy of the heap, so most are skipped while forks come in a burst.
pub fn before_forking() {
    let latest = &vm().holdings.latest_fork;
    let is_burst = latest.get().is_some_and(|latest| latest.elapsed() < BURST);
    release_lasting(if is_burst { Effort::Full } else { Effort::Urgent });
    latest.set(Some(Instant::now()));
}

fn release_lasting(effort: Effort) {
    if has_own(LASTING, &vm().holdings.inherited_lasting) {
        release_dropped(LASTING, effort);
    }
    before_naming();
}

/// A whole collection would give a forked child its own copy of the heap. So it makes none for the resources that it
/// was born with, which its parent's frames nearly always hold.
pub fn after_being_forked() {
    vm().holdings.inherited_awaited.set(AWAITED.count());
    vm().holdings.inherited_lasting.set(LASTING.count());
}

/// Whether more are open than were inherited.
fn has_own(resources: Resources, inherited: &Mut<usize>) -> bool {
    vm().holdings.forget_closed_inheritance();
    resources.count() > inherited.get()
}

/// After a call has failed. Tells whether a dropped resource may have been why, and has now been released.
pub fn after_failure(error: Errno) -> bool {
    match error {
        Errno::MFILE | Errno::NFILE => {
            release_dropped(DESCRIPTORS, Effort::Urgent) || finalisers_free_descriptors()
        }
        Errno::TXTBSY => release_dropped(Resources::of(&[WRITER]), Effort::Urgent),
        Errno::ADDRINUSE => release_dropped(Resources::of(&[CHANNEL]), Effort::Urgent),
        Errno::NOTEMPTY => release_dropped(Resources::of(&[WRITER, PRIVATE_FOLDER]), Effort::Full),
        _ => false,
    }
}

/// Runs the finalisers of all that was dropped, as any may close a descriptor by its number. Tells whether one did.
fn finalisers_free_descriptors() -> bool {
    // No call makes more than this many.
    let open_some = || [(); 4].map(|()| rustix::event::eventfd(0, EventfdFlags::CLOEXEC));
    let spare = || open_some().iter().flatten().count();
    let before = spare();
    heap::collect_and_finalise(None, finalise_object);
    spare() > before
}

/// Before waiting for a lock that only this thread could release. If there is no end to the wait, any finaliser
/// might help.
pub fn before_waiting_for_lock(is_endless: bool) {
    if !release_dropped(Resources::of(&[BLOCK]), Effort::Full) && is_endless {
        heap::collect_and_finalise(None, finalise_object);
    }
}

/// Does the first part of a wait, in which it looks for what the wait may be for. `is_ready` waits for up to the
/// given time. The caller then waits for whatever is left of `timeout`.
pub fn before_waiting(timeout: Option<Duration>, mut is_ready: impl FnMut(Duration) -> bool) -> PyResult<()> {
    if AWAITED.count() == 0 || is_ready(Duration::ZERO) {
        Ok(())
    } else {
        wait_among(AWAITED, timeout, is_ready)
    }
}

/// The heap may put off a whole collection, so this asks at growing intervals until it has had one.
fn wait_among(
    resources: Resources,
    timeout: Option<Duration>,
    mut is_ready: impl FnMut(Duration) -> bool,
) -> PyResult<()> {
    let is_brief = timeout.is_some_and(|timeout| timeout <= TURN);
    // Other threads drop more objects during each pause of a finaliser. If every pause looked for them, this thread
    // would never get back to its own work.
    if is_brief && !thread::is_alone() && vm().strand.get().is_in_finaliser.get() {
        return Ok(());
    }
    let (start, mut patience) = (Instant::now(), PATIENCE);
    if !thread::is_alone() && !is_brief {
        check_interrupt()?;
        if is_ready(TURN) {
            return Ok(());
        }
    }
    release_dropped(resources, Effort::Early);
    if !has_own(AWAITED, &vm().holdings.inherited_awaited) {
        return Ok(());
    }
    while resources.count() > 0 && timeout.is_none_or(|timeout| start.elapsed() + patience <= timeout) {
        check_interrupt()?;
        if is_ready(patience) {
            break;
        }
        check_interrupt()?;
        let before = heap::stats().major_collections;
        release_dropped(resources, Effort::Full);
        if heap::stats().major_collections > before {
            break;
        }
        patience = patience.saturating_mul(2);
    }
    Ok(())
}
