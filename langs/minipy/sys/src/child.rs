//! Starting programs.
//!
//! `std::process::Command` cannot close other descriptors, keep a signal ignored or refuse to search, and
//! `posix_spawn` cannot change the user. So [`start`] prepares its child itself. As after `vfork`, the child borrows
//! this process's memory until its `exec`, which makes the cost the same for a heap of any size. Meanwhile it may
//! only make system calls: it must not allocate, take a lock or panic.

use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::Write;
use std::{io, mem, ptr};

use crate::descriptor::close_range;
use crate::signal::{self, Disposition, Set};
use crate::status::{checked, done, from_code, pointers_to};

const CHILD_STACK_BYTES: usize = 64 << 10;

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

/// A program's arguments, and its environment unless it shares this one's.
pub struct Invocation {
    /// The first is the program's name.
    pub arguments: Vec<CString>,
    /// Each reads `name=value`.
    pub environment: Option<Vec<CString>>,
}

impl Invocation {
    /// Lends both lists to `call`, in C's form.
    fn lend<T>(&self, call: impl FnOnce(*const *const c_char, *const *const c_char) -> T) -> T {
        let (arguments, own) = (pointers_to(&self.arguments), self.environment.as_deref().map(pointers_to));
        // SAFETY: only the thread that is running guest code changes the environment.
        call(arguments.as_ptr(), own.as_ref().map_or(unsafe { environ }, |own| own.as_ptr()))
    }

    /// Runs the program at a path, or behind a descriptor, in place of this one. Gives the reason if that fails.
    pub fn replace(&self, program: Result<&CStr, c_int>) -> io::Error {
        // SAFETY: both lists end with a null.
        self.lend(|arguments, environment| unsafe {
            match program {
                Ok(path) => libc::execve(path.as_ptr(), arguments, environment),
                Err(descriptor) => libc::fexecve(descriptor, arguments, environment),
            };
            io::Error::last_os_error()
        })
    }
}

/// Runs a command of the shell, and gives its status or -1.
pub fn system(command: &CStr) -> c_int {
    // SAFETY: the call only reads the command.
    unsafe { libc::system(command.as_ptr()) }
}

/// What [`spawn`] does to one of the child's descriptors.
pub enum FileAction {
    /// Opens a path there, with flags and a mode.
    Open(c_int, CString, c_int, u32),
    /// Closes it.
    Close(c_int),
    /// Copies the first to the second.
    Duplicate(c_int, c_int),
}

/// How [`spawn`] prepares the child.
#[derive(Default)]
pub struct SpawnOptions {
    /// They are done in order.
    pub actions: Vec<FileAction>,
    /// The group to join, or zero for a new one.
    pub group: Option<c_int>,
    /// Its effective user and group become the real ones.
    pub resets_ids: bool,
    /// It leads a new session.
    pub starts_session: bool,
    /// The signals that it starts with blocked.
    pub mask: Option<Set>,
    /// The signals that get their default actions.
    pub defaults: Option<Set>,
    /// Its scheduling policy.
    pub policy: Option<c_int>,
    /// Its static priority.
    pub priority: Option<c_int>,
}

/// `posix_spawn`, or `posix_spawnp` if it `searches`. Gives the child's number.
pub fn spawn(
    program: &CStr,
    searches: bool,
    invocation: &Invocation,
    options: &SpawnOptions,
) -> io::Result<c_int> {
    // SAFETY: both objects are initialised first and destroyed last, and the calls copy what they are given.
    unsafe {
        let (mut actions, mut attributes, mut child) = (mem::zeroed(), mem::zeroed(), 0);
        from_code(libc::posix_spawn_file_actions_init(&mut actions))?;
        from_code(libc::posix_spawnattr_init(&mut attributes))?;
        let outcome = describe(options, &mut actions, &mut attributes).and_then(|()| {
            let call = if searches { libc::posix_spawnp } else { libc::posix_spawn };
            from_code(invocation.lend(|arguments, environment| {
                call(
                    &mut child,
                    program.as_ptr(),
                    &actions,
                    &attributes,
                    arguments.cast(),
                    environment.cast(),
                )
            }))
        });
        libc::posix_spawnattr_destroy(&mut attributes);
        libc::posix_spawn_file_actions_destroy(&mut actions);
        outcome.and(Ok(child))
    }
}

/// # Safety
/// `actions` and `attributes` have been initialised.
unsafe fn describe(
    options: &SpawnOptions,
    actions: &mut libc::posix_spawn_file_actions_t,
    attributes: &mut libc::posix_spawnattr_t,
) -> io::Result<()> {
    // SAFETY: the caller promises the objects, and the calls copy what they are given.
    unsafe {
        for action in &options.actions {
            from_code(match *action {
                FileAction::Open(target, ref path, flags, mode) => {
                    libc::posix_spawn_file_actions_addopen(actions, target, path.as_ptr(), flags, mode)
                }
                FileAction::Close(target) => libc::posix_spawn_file_actions_addclose(actions, target),
                FileAction::Duplicate(source, target) => {
                    libc::posix_spawn_file_actions_adddup2(actions, source, target)
                }
            })?;
        }
        let parameters = options.priority.map(|sched_priority| libc::sched_param { sched_priority });
        // Each flag, with the outcome of storing its setting if it is wanted.
        let settings = [
            (libc::POSIX_SPAWN_RESETIDS, options.resets_ids.then_some(0)),
            (c_int::from(libc::POSIX_SPAWN_SETSID), options.starts_session.then_some(0)),
            (
                libc::POSIX_SPAWN_SETPGROUP,
                options.group.map(|it| libc::posix_spawnattr_setpgroup(attributes, it)),
            ),
            (
                libc::POSIX_SPAWN_SETSIGMASK,
                options.mask.map(|it| libc::posix_spawnattr_setsigmask(attributes, &it.0)),
            ),
            (
                libc::POSIX_SPAWN_SETSIGDEF,
                options.defaults.map(|it| libc::posix_spawnattr_setsigdefault(attributes, &it.0)),
            ),
            (
                libc::POSIX_SPAWN_SETSCHEDULER,
                options.policy.map(|it| libc::posix_spawnattr_setschedpolicy(attributes, it)),
            ),
            (
                libc::POSIX_SPAWN_SETSCHEDPARAM,
                parameters.map(|it| libc::posix_spawnattr_setschedparam(attributes, &it)),
            ),
        ];
        let mut flags = 0;
        for (flag, code) in settings {
            if let Some(code) = code {
                from_code(code)?;
                flags |= flag;
            }
        }
        from_code(libc::posix_spawnattr_setflags(attributes, flags as _))
    }
}

/// How [`start`] prepares the child, in the order in which it does.
pub struct Plan<'a> {
    /// The descriptors that stay open across the `exec`, in rising order. That of `report` may be among them.
    pub kept: &'a [c_int],
    /// Descriptors to close first. Negative ones are passed over, here and in `streams`.
    pub unwanted: [c_int; 3],
    /// What become the descriptors 0, 1 and 2.
    pub streams: [c_int; 3],
    /// The folder to enter.
    pub folder: Option<&'a CStr>,
    /// The mask for the modes of new files.
    pub umask: Option<u32>,
    /// The signals that get their default actions even if they are ignored.
    pub defaults: &'a [c_int],
    /// It leads a new session.
    pub starts_session: bool,
    /// The process group to join, or zero for a new one.
    pub process_group: Option<c_int>,
    /// Its supplementary groups.
    pub groups: Option<&'a [u32]>,
    /// Its real and effective group.
    pub group: Option<u32>,
    /// Its real and effective user.
    pub user: Option<u32>,
    /// Resources, with their soft and hard limits.
    pub limits: &'a [(u32, [u64; 2])],
    /// Whether to close every descriptor above 2 that is not kept.
    pub closes_others: bool,
    /// The paths to try, in turn.
    pub programs: &'a [CString],
    /// Where a child that fails says so, before it exits with 255.
    pub report: Report<'a>,
}

/// A failure is written as the prefix, the error's number in hexadecimal, and the suffix for its stage.
pub struct Report<'a> {
    /// It is closed by a successful `exec`.
    pub descriptor: c_int,
    /// The start of each report.
    pub prefix: &'a str,
    /// For a failure to enter the folder, to run the program, and to do anything else.
    pub suffixes: [&'a str; 3],
}

#[derive(Clone, Copy)]
enum Stage {
    Folder,
    Program,
    Other,
}

struct Child<'a> {
    plan: &'a Plan<'a>,
    arguments: *const *const c_char,
    environment: *const *const c_char,
    mask: Set,
}

/// Starts a child that follows the plan, and gives its number.
pub fn start(plan: &Plan, invocation: &Invocation) -> io::Result<c_int> {
    // A process that changes its user marks its memory as not to be dumped, so that child gets a copy.
    let changes_user = plan.groups.is_some() || plan.group.is_some() || plan.user.is_some();
    let flags = libc::SIGCHLD | if changes_user { 0 } else { libc::CLONE_VM | libc::CLONE_VFORK };
    let mut stack = Vec::<u128>::with_capacity(CHILD_STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    invocation.lend(|arguments, environment| {
        // No handler of this process may run in the child.
        let mask = signal::change_mask(libc::SIG_BLOCK, &Set::of(1..=signal::LAST))?;
        let child = Child { plan, arguments, environment, mask };
        // SAFETY: the child has a stack of its own, and only reads the rest. If it shares the memory, this thread waits
        // until it has let go.
        let number =
            checked(unsafe { libc::clone(run, top.cast(), flags, ptr::from_ref(&child).cast_mut().cast()) });
        signal::change_mask(libc::SIG_SETMASK, &mask).and(number)
    })
}

extern "C" fn run(child: *mut c_void) -> c_int {
    // SAFETY: `start` passes a `Child`, which outlives this.
    let child = unsafe { &*child.cast::<Child>() };
    child.plan.prepare();
    child.plan.check(Stage::Other, signal::change_mask(libc::SIG_SETMASK, &child.mask).map(drop));
    child.plan.finish(child.arguments, child.environment)
}

impl Report<'_> {
    /// Writes the text, and ends the process.
    pub fn send(&self, text: &[u8]) -> ! {
        // SAFETY: the call only reads the text. Nobody is left to tell of a failure to tell.
        unsafe { libc::write(self.descriptor, text.as_ptr().cast(), text.len()) };
        crate::process::exit(255)
    }

    fn fail(&self, stage: Stage, error: &io::Error) -> ! {
        let (code, mut text) = (error.raw_os_error().unwrap_or(libc::EINVAL), io::Cursor::new([0; 128]));
        _ = write!(text, "{}{code:x}{}", self.prefix, self.suffixes[stage as usize]);
        self.send(&text.get_ref()[..text.position() as usize])
    }
}

impl Plan<'_> {
    /// Follows the plan in this process, which the caller has forked, up to the setting of the limits.
    pub fn prepare(&self) {
        self.check(Stage::Other, self.arrange_descriptors());
        if let Some(folder) = self.folder {
            self.check(Stage::Folder, rustix::process::chdir(folder).map_err(io::Error::from));
        }
        self.check(Stage::Other, self.change_process());
    }

    /// Follows the rest of the plan, after [`prepare`](Self::prepare).
    pub fn become_program(&self, invocation: &Invocation) -> ! {
        match invocation.lend(|arguments, environment| -> Infallible { self.finish(arguments, environment) }) {}
    }

    fn check(&self, stage: Stage, outcome: io::Result<()>) {
        if let Err(error) = outcome {
            self.report.fail(stage, &error);
        }
    }

    fn finish(&self, arguments: *const *const c_char, environment: *const *const c_char) -> ! {
        for &(resource, limits) in self.limits {
            self.check(Stage::Other, crate::process::limits(0, resource, Some(limits)).map(drop));
        }
        if self.closes_others {
            let mut first = 3;
            for &kept in self.kept.iter().filter(|&&kept| kept >= 3) {
                close_range(first, kept - 1);
                first = kept.saturating_add(1);
            }
            close_range(first, c_int::MAX);
        }
        self.report.fail(Stage::Program, &self.execute(arguments, environment))
    }

    fn arrange_descriptors(&self) -> io::Result<()> {
        let Plan { kept, unwanted, mut streams, ref report, .. } = *self;
        // SAFETY: the calls take no pointer, and the table of descriptors is the child's own.
        unsafe {
            let inherit = |descriptor| done(libc::fcntl(descriptor, libc::F_SETFD, 0));
            kept.iter().filter(|&&kept| kept != report.descriptor).try_for_each(|&kept| inherit(kept))?;
            unwanted.into_iter().filter(|&it| it >= 0).try_for_each(|it| done(libc::close(it)))?;
            // A source that an earlier stream is about to replace is moved out of the way.
            for target in 1..3 {
                if (0..target).contains(&streams[target as usize])
                    && streams[streams[target as usize] as usize] >= 0
                {
                    streams[target as usize] =
                        checked(libc::fcntl(streams[target as usize], libc::F_DUPFD_CLOEXEC, 3))?;
                }
            }
            for (target, source) in (0..).zip(streams) {
                match source {
                    ..0 => {}
                    _ if source == target => inherit(source)?,
                    _ => done(libc::dup2(source, target))?,
                }
            }
        }
        Ok(())
    }

    fn change_process(&self) -> io::Result<()> {
        // SAFETY: the one pointer is to as many groups as is stated. The C library's forms of the last three calls
        // would signal the parent's threads.
        unsafe {
            if let Some(mask) = self.umask {
                libc::umask(mask);
            }
            for number in 1..=signal::LAST {
                if self.defaults.contains(&number) || signal::disposition(number) == Disposition::Caught {
                    libc::signal(number, libc::SIG_DFL);
                }
            }
            if self.starts_session {
                done(libc::setsid())?;
            }
            if let Some(group) = self.process_group {
                done(libc::setpgid(0, group))?;
            }
            if let Some(groups) = self.groups {
                checked(libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()))?;
            }
            if let Some(group) = self.group {
                checked(libc::syscall(libc::SYS_setregid, group, group))?;
            }
            if let Some(user) = self.user {
                checked(libc::syscall(libc::SYS_setreuid, user, user))?;
            }
        }
        Ok(())
    }

    /// Gives the first error that says more than that a path leads nowhere, or else the last.
    fn execute(&self, arguments: *const *const c_char, environment: *const *const c_char) -> io::Error {
        let (mut telling, mut last) = (None, libc::ENOENT);
        for program in self.programs {
            // SAFETY: both lists end with a null.
            unsafe { libc::execve(program.as_ptr(), arguments, environment) };
            last = nix::errno::Errno::last_raw();
            if !matches!(last, libc::ENOENT | libc::ENOTDIR) {
                telling.get_or_insert(last);
            }
        }
        io::Error::from_raw_os_error(telling.unwrap_or(last))
    }
}
