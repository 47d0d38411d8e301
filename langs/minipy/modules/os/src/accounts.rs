//! The modules `pwd` and `grp`.

use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, unless_raised};
use minipy_core::runtime::values::{NONE, repr_text};
use minipy_core::{constant, error, function};
use minipy_sys::accounts::{self, Group, Query, User};
use tracewright::{Gc, Str, Value};

use crate::arguments::{GroupId, Id, UserId, from_id};
use crate::path::{Name, decoded};
use crate::record::record;
use crate::system::blocking;
use crate::tables::list_of;

record!(USER, "pwd", "struct_passwd", [pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell]);
record!(GROUP, "grp", "struct_group", [gr_name gr_passwd gr_gid gr_mem]);

pub(crate) const PWD: ModuleDef = ModuleDef {
    name: "pwd",
    members: &[
        constant!("struct_passwd", || USER.class()),
        function!("getpwuid(uidobj, /)", user_numbered),
        function!("getpwnam(name, /)", |name| named("getpwnam", name, users)),
        function!("getpwall()", || users(Query::All).map(list_of)),
    ],
};

pub(crate) const GRP: ModuleDef = ModuleDef {
    name: "grp",
    members: &[
        constant!("struct_group", || GROUP.class()),
        function!("getgrgid(id)", group_numbered),
        function!("getgrnam(name)", |name| named("getgrnam", name, groups)),
        function!("getgrall()", || groups(Query::All).map(list_of)),
    ],
};

fn text(field: Option<Vec<u8>>) -> Value {
    field.as_deref().map_or(NONE, decoded)
}

fn users(query: Query) -> PyResult<Vec<Value>> {
    let convert = |User { login, numbers, details }| {
        USER.make(&[&login.map(text)[..], &numbers.map(from_id), &details.map(text)].concat())
    };
    blocking(|| accounts::users(query)).into_iter().map(convert).collect()
}

fn groups(query: Query) -> PyResult<Vec<Value>> {
    let convert = |Group { login: [name, password], number, members }| {
        let members = list_of(members.iter().map(|member| decoded(member)));
        GROUP.make(&[text(name), text(password), from_id(number), members])
    };
    blocking(|| accounts::groups(query)).into_iter().map(convert).collect()
}

fn user_numbered(number: Value) -> PyResult {
    let Some(number) = unless_raised(Exc::OverflowError, UserId::of(number))? else {
        return Err(error!(KeyError, "getpwuid(): uid not found"));
    };
    let user = users(Query::Number(number))?.pop();
    user.ok_or_else(|| error!(KeyError, "getpwuid(): uid not found: {number}"))
}

fn group_numbered(Id(number): GroupId) -> PyResult {
    let group = groups(Query::Number(number))?.pop();
    group.ok_or_else(|| error!(KeyError, "getgrgid(): gid not found: {number}"))
}

fn named(function: &str, name: Gc<Str>, find: fn(Query) -> PyResult<Vec<Value>>) -> PyResult {
    let name = Value::object(name);
    match find(Query::Name(&Name::of(name)?))?.pop() {
        Some(entry) => Ok(entry),
        None => Err(error!(KeyError, "{function}(): name not found: {}", repr_text(name)?)),
    }
}
