//! The module `_posixsubprocess`: starting a program, for `subprocess`.

use std::ffi::CString;

use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call0;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::{exact_int, length};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::resources;
use minipy_core::runtime::values::NONE;
use minipy_core::text::bytes::Bytes;
use minipy_core::threads::are_stopped;
use minipy_sys::child::{self, Invocation, Plan, Report};
use tracewright::{Args, Value};

use crate::arguments::{GroupId, UserId, c_int, each, given, tuple_in};
use crate::path::{Name, c_string};
use crate::posix::forking::fork_with_hooks;
use crate::resource::limits_to_pass_on;
use crate::system::persisting;
use crate::tables::{int, looking};

pub(crate) const SUBPROCESS: ModuleDef =
    ModuleDef { name: "_posixsubprocess", members: &[looking!("fork_exec(*args)", start)] };

fn byte_strings(sequence: Value) -> PyResult<Vec<CString>> {
    length(sequence)?;
    each(sequence, |item| match plain(item).downcast::<Bytes>() {
        Some(bytes) => c_string(bytes.data.as_bytes()),
        None => Err(type_error_about("expected bytes, {} found", item)),
    })
}

fn arguments_in(sequence: Value) -> PyResult<Vec<CString>> {
    let count = length(sequence)?;
    each(sequence, |item| match Name::of(item) {
        Ok(_) if length(sequence)? != count => Err(error!(RuntimeError, "args changed during iteration")),
        name => name,
    })
}

fn descriptors_in(kept: Value) -> PyResult<Vec<i32>> {
    let kept = tuple_in(kept)
        .ok_or_else(|| type_error_about("fork_exec() argument 4 must be tuple, not {}", kept))?;
    let number = |item| exact_int(item)?.as_int()?.try_into().ok().filter(|&number: &i32| number >= 0);
    let numbers: Option<Vec<i32>> = kept.iter().map(number).collect();
    numbers
        .filter(|all| all.is_sorted_by(|a, b| a < b))
        .ok_or_else(|| value_error("bad value(s) in fds_to_keep"))
}

fn groups_in(groups: Value) -> PyResult<Vec<u32>> {
    if !plain(groups).is::<List>() {
        return Err(type_error("setgroups argument must be a list"));
    }
    each(groups, |group| match exact_int(group) {
        Some(group) => GroupId::of(group).map_err(|_| value_error("invalid group id")),
        None => Err(type_error("extra_groups must be integers")),
    })
}

fn start(args: Args) -> PyResult {
    let miscounted = || error!(TypeError, "fork_exec expected 22 arguments, got {}", args.len());
    #[rustfmt::skip]
    let [
        arguments, programs, closes_others, kept, folder, environment,
        input, input_writer, output_reader, output, errors_reader, errors, report_reader, report,
        restores_signals, starts_session, process_group, group, groups, user, umask, hook,
    ] = <[Value; 22]>::try_from(args.as_slice()).map_err(|_| miscounted())?;
    let (closes_others, report, kept) = (truth(closes_others)?, c_int(report)?, descriptors_in(kept)?);
    c_int(report_reader)?;
    if closes_others && report < 3 {
        return Err(value_error("errpipe_write must be >= 3"));
    } else if hook != NONE && are_stopped() {
        return Err(error!(PythonFinalizationError, "preexec_fn not supported at interpreter shutdown"));
    }
    let programs = byte_strings(programs)?;
    let invocation = Invocation {
        arguments: given(arguments).map(arguments_in).transpose()?.unwrap_or_default(),
        environment: given(environment).map(byte_strings).transpose()?,
    };
    let (folder, groups) =
        (given(folder).map(Name::of).transpose()?, given(groups).map(groups_in).transpose()?);
    let plan = Plan {
        kept: &kept,
        unwanted: [c_int(input_writer)?, c_int(output_reader)?, c_int(errors_reader)?],
        streams: [c_int(input)?, c_int(output)?, c_int(errors)?],
        folder: folder.as_deref(),
        umask: c_int(umask)?.try_into().ok(),
        limits: &limits_to_pass_on(),
        defaults: if truth(restores_signals)? { &[libc::SIGPIPE, libc::SIGXFSZ] } else { &[] },
        starts_session: truth(starts_session)?,
        process_group: Some(c_int(process_group)?).filter(|&group| group >= 0),
        groups: groups.as_deref(),
        group: given(group).map(GroupId::of).transpose()?,
        user: given(user).map(UserId::of).transpose()?,
        closes_others,
        programs: &programs,
        // This is the form that `subprocess` reads.
        report: Report {
            descriptor: report,
            prefix: "OSError:",
            suffixes: [":noexec:chdir", ":", ":noexec"],
        },
    };
    resources::before_rousing();
    if hook == NONE {
        return persisting(|| child::start(&plan, &invocation)).map(int);
    }
    if let Some(child) = fork_with_hooks()? {
        return Ok(int(child));
    }
    plan.prepare();
    if call0(hook).is_err() {
        plan.report.send(b"SubprocessError:0:Exception occurred in preexec_fn.");
    }
    // The hook may have changed the limits.
    Plan { limits: &limits_to_pass_on(), ..plan }.become_program(&invocation)
}
