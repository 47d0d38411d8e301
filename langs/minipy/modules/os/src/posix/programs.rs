//! Running other programs: `exec`, `posix_spawn` and `system`.

use std::ffi::CString;

use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, lookup_special};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::resources;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, text_of};
use minipy_sys::child::{self, FileAction, Invocation, SpawnOptions};
use minipy_sys::process;
use tracewright::Value;

use crate::arguments::{c_int, each, given, tuple_in};
use crate::path::{Name, Path, c_string};
use crate::posix::scheduling::priority_in;
use crate::resource::limits_to_pass_on;
use crate::signal::set_in;
use crate::system::{blocking, checked};
use crate::tables::{int, looking};

/// The kinds of file action.
pub(super) const OPEN: i32 = 0;
pub(super) const CLOSE: i32 = 1;
pub(super) const DUPLICATE: i32 = 2;

pub(super) const MEMBERS: &[Member] = &[
    looking!("execv(path, argv, /)", |path, arguments| {
        replace(&Path::of(path, "execv")?, invocation("execv", arguments, None)?)
    }),
    looking!("execve(path, argv, env)", |path, arguments, environment| {
        let path = Path::or_descriptor(path, "execve")?;
        path.blame(replace(&path, invocation("execve", arguments, Some(environment))?))
    }),
    looking!("posix_spawn(path, argv, env, /, **options)", |path, arguments, environment, options| {
        spawn("posix_spawn", path, arguments, environment, options)
    }),
    looking!("posix_spawnp(path, argv, env, /, **options)", |path, arguments, environment, options| {
        spawn("posix_spawnp", path, arguments, environment, options)
    }),
    looking!("system(command)", |Name(command)| {
        resources::before_rousing();
        let status = blocking(|| child::system(&command));
        check_interrupt().and(Ok(int(status)))
    }),
];

fn variables_in(function: &str, environment: Value) -> PyResult<Vec<CString>> {
    if lookup_special(environment, Special::GetItem).is_none() {
        return Err(error!(TypeError, "{function}: environment must be a mapping object"));
    }
    let listed = |method| {
        let items = unless_raised(Exc::AttributeError, call_method(environment, method, &[]))?;
        each(
            items.ok_or_else(|| error!(TypeError, "{function}: environment must be a mapping object"))?,
            Name::of,
        )
    };
    let join = |(name, value): (CString, CString)| match name.as_bytes() {
        [_, rest @ ..] if !rest.contains(&b'=') => {
            c_string(&[name.as_bytes(), b"=", value.as_bytes()].concat())
        }
        _ => Err(value_error("illegal environment variable name")),
    };
    listed("keys")?.into_iter().zip(listed("values")?).map(join).collect()
}

fn invocation(function: &str, arguments: Value, environment: Option<Value>) -> PyResult<Invocation> {
    if !plain(arguments).is::<List>() && tuple_in(arguments).is_none() {
        return Err(error!(TypeError, "{function}: argv must be a tuple or list"));
    }
    let arguments = each(Value::object(to_tuple(arguments)?), Name::of)?;
    match arguments.first() {
        None => Err(error!(ValueError, "{function}: argv must not be empty")),
        Some(name) if name.is_empty() => {
            Err(error!(ValueError, "{function}: argv first element cannot be empty"))
        }
        Some(_) => Ok(Invocation {
            arguments,
            environment: environment.map(|it| variables_in(function, it)).transpose()?,
        }),
    }
}

fn replace(path: &Path, invocation: Invocation) -> PyResult<()> {
    resources::before_vanishing();
    let mut raised = Vec::new();
    // Only the soft limits are lowered. A hard one could not be raised again if the call failed.
    for (resource, [soft, _]) in limits_to_pass_on() {
        let real = checked(process::limits(0, resource, None))?;
        raised.push((resource, real));
        checked(process::limits(0, resource, Some([soft, real[1]])))?;
    }
    let error = invocation.replace(path.descriptor.map_or(Ok(&path.name), Err));
    raised
        .into_iter()
        .try_for_each(|(resource, real)| checked(process::limits(0, resource, Some(real))).map(drop))?;
    checked(Err(error))
}

fn file_action(action: Value) -> PyResult<FileAction> {
    let action = tuple_in(action).filter(|action| !action.is_empty());
    let action = action.ok_or_else(|| type_error("Each file_actions element must be a non-empty tuple"))?;
    match (c_int(action.get(0))?, &action.as_slice()[1..]) {
        (OPEN, &[target, path, flags, mode]) => {
            Ok(FileAction::Open(c_int(target)?, Name::of(path)?, c_int(flags)?, c_int(mode)? as u32))
        }
        (CLOSE, &[target]) => Ok(FileAction::Close(c_int(target)?)),
        (DUPLICATE, &[source, target]) => Ok(FileAction::Duplicate(c_int(source)?, c_int(target)?)),
        (OPEN, _) => Err(type_error("An open file_action tuple must have 5 elements")),
        (CLOSE, _) => Err(type_error("A close file_action tuple must have 2 elements")),
        (DUPLICATE, _) => Err(type_error("A dup2 file_action tuple must have 3 elements")),
        _ => Err(type_error("Unknown file_actions identifier")),
    }
}

fn spawn_options(function: &str, keywords: Keywords) -> PyResult<SpawnOptions> {
    let mut options = SpawnOptions::default();
    for (name, value) in keywords.iter() {
        match name.as_bytes() {
            b"file_actions" | b"setpgroup" | b"scheduler" if value == NONE => {}
            b"file_actions" => options.actions = each(value, file_action)?,
            b"setpgroup" => options.group = Some(c_int(value)?),
            b"resetids" => options.resets_ids = truth(value)?,
            b"setsid" => options.starts_session = truth(value)?,
            b"setsigmask" => options.mask = Some(set_in(value)?),
            b"setsigdef" => options.defaults = Some(set_in(value)?),
            b"scheduler" => {
                let parts = tuple_in(value).filter(|parts| parts.len() == 2);
                let parts =
                    parts.ok_or_else(|| error!(TypeError, "{function}: scheduler must be a pair or None"))?;
                options.policy = given(parts.get(0)).map(c_int).transpose()?;
                options.priority = Some(priority_in(parts.get(1))?);
            }
            _ => {
                return Err(error!(
                    TypeError,
                    "{function}() got an unexpected keyword argument '{}'",
                    text_of(name)
                ));
            }
        }
    }
    Ok(options)
}

fn spawn(function: &str, path: Value, arguments: Value, environment: Value, options: Keywords) -> PyResult {
    let (path, invocation) =
        (Path::of(path, function)?, invocation(function, arguments, given(environment))?);
    let options = spawn_options(function, options)?;
    resources::before_rousing();
    path.call(|path| child::spawn(&path.name, function == "posix_spawnp", &invocation, &options)).map(int)
}
