//! Whose the process is, and which groups and session it belongs to.

use minipy_core::function;
use minipy_core::protocol::conversions::{exact_int, length};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::values::new_tuple;
use minipy_sys::{accounts, numeric};
use nix::unistd::{self, Gid, Pid, Uid};
use tracewright::{Gc, Str, Value};

use crate::arguments::{GroupId, Id, Int, UserId, each, from_id};
use crate::path::{Name, decoded};
use crate::system::{checked, persisting};
use crate::tables::{int, list_of};

pub(super) const MOST_GROUPS: i64 = 1 << 16;

pub(super) const MEMBERS: &[Member] = &[
    function!("getpid()", || int(std::process::id())),
    function!("getppid()", || from_pid(unistd::getppid())),
    function!("getpgrp()", || from_pid(unistd::getpgrp())),
    function!("getpgid(pid)", |process| checked(unistd::getpgid(Some(pid(process)))).map(from_pid)),
    function!("getsid(pid, /)", |process| checked(unistd::getsid(Some(pid(process)))).map(from_pid)),
    function!("setpgid(pid, pgrp, /)", |process, group| checked(unistd::setpgid(pid(process), pid(group)))),
    function!("setpgrp()", || checked(unistd::setpgid(pid(Int(0)), pid(Int(0))))),
    function!("setsid()", || checked(unistd::setsid()).map(drop)),
    function!("getlogin()", || persisting(accounts::login_name).map(|name| decoded(&name))),
    function!("getuid()", || from_id(unistd::getuid().as_raw())),
    function!("geteuid()", || from_id(unistd::geteuid().as_raw())),
    function!("getgid()", || from_id(unistd::getgid().as_raw())),
    function!("getegid()", || from_id(unistd::getegid().as_raw())),
    function!("getresuid()", || {
        let ids = checked(unistd::getresuid())?;
        Ok(new_tuple(&[ids.real, ids.effective, ids.saved].map(|id| from_id(id.as_raw()))))
    }),
    function!("getresgid()", || {
        let ids = checked(unistd::getresgid())?;
        Ok(new_tuple(&[ids.real, ids.effective, ids.saved].map(|id| from_id(id.as_raw()))))
    }),
    function!("setuid(uid, /)", |user| checked(unistd::setuid(uid(user)))),
    function!("seteuid(euid, /)", |user| checked(unistd::seteuid(uid(user)))),
    function!("setgid(gid, /)", |group| checked(unistd::setgid(gid(group)))),
    function!("setegid(egid, /)", |group| checked(unistd::setegid(gid(group)))),
    function!("setreuid(ruid, euid, /)", |Id(real): UserId, Id(effective): UserId| {
        checked(numeric::setreuid(real, effective))
    }),
    function!("setregid(rgid, egid, /)", |Id(real): GroupId, Id(effective): GroupId| {
        checked(numeric::setregid(real, effective))
    }),
    function!("setresuid(ruid, euid, suid, /)", |real, effective, saved| {
        checked(unistd::setresuid(uid(real), uid(effective), uid(saved)))
    }),
    function!("setresgid(rgid, egid, sgid, /)", |real, effective, saved| {
        checked(unistd::setresgid(gid(real), gid(effective), gid(saved)))
    }),
    function!("getgroups()", || checked(unistd::getgroups()).map(group_list)),
    function!("setgroups(groups, /)", set_groups),
    function!("getgrouplist(user, group, /)", |user: Gc<Str>, group| {
        let (user, group) = (Name::of(Value::object(user))?, gid(group));
        persisting(|| unistd::getgrouplist(&user, group)).map(group_list)
    }),
    function!("initgroups(username, gid, /)", |Name(user), group| {
        let group = gid(group);
        persisting(|| unistd::initgroups(&user, group))
    }),
];

fn pid(Int(number): Int) -> Pid {
    Pid::from_raw(number)
}

fn from_pid(pid: Pid) -> Value {
    int(pid.as_raw())
}

fn uid(Id(number): UserId) -> Uid {
    Uid::from_raw(number)
}

fn gid(Id(number): GroupId) -> Gid {
    Gid::from_raw(number)
}

fn group_list(groups: Vec<Gid>) -> Value {
    list_of(groups.into_iter().map(|group| from_id(group.as_raw())))
}

fn set_groups(groups: Value) -> PyResult<()> {
    if length(groups)? > MOST_GROUPS {
        return Err(value_error("too many groups"));
    }
    let groups = each(groups, |group| {
        GroupId::of(exact_int(group).ok_or_else(|| type_error("groups must be integers"))?).map(Gid::from_raw)
    })?;
    checked(unistd::setgroups(&groups))
}
