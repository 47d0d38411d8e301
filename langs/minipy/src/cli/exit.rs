//! The end of a program: its exit handlers, the finalisers of all that is left, and the last of its output.

use std::collections::HashSet;
use std::io::{self, Write};

use minipy_core::interpreter::code::{Code, Definition};
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::dictionaries::namespace_dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::finalising::{needs_finalising, report_unraisable, try_to_finalise};
use minipy_core::objects::function::Function;
use minipy_core::objects::layout::{Class, Module, versioned_of};
use minipy_core::protocol::calls::{call0, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::special::{Special, special_name};
use minipy_core::runtime::state::vm;
use minipy_core::runtime::values::{NONE, new_str, present};
use minipy_core::threads::stop_daemons;
use tracewright::object::{Class as VersionedClass, Namespace};
use tracewright::{Value, heap, intern};

use crate::cli::report::Reporter;

/// Finalisers may make objects that need finalising in turn, and so on for ever. This many generations are seen to.
const MAX_GENERATIONS: usize = 16;

/// When an object is finalised, unless an owner of it must go first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    /// The main program's globals, whose finalisers may use those of the modules that it imported.
    Main,
    Others,
    /// Objects with a native finaliser, such as files, which any other finaliser may write to.
    Streams,
    /// The standard streams are flushed, and stay open.
    Never,
}

/// Where the objects that await their finalisers stand.
struct Stages {
    /// The identities of the main program's globals.
    globals: HashSet<u64>,
    standard_streams: [Value; 3],
}

impl Stages {
    fn new() -> Stages {
        let main =
            vm().modules.get(new_str("__main__")).ok().flatten().and_then(|main| main.downcast::<Module>());
        let globals = main.into_iter().flat_map(|main| namespace_dict(main.namespace).iter());
        Stages {
            globals: globals.map(|(_, value)| value.identity()).collect(),
            standard_streams: ["__stdin__", "__stdout__", "__stderr__"]
                .map(|name| vm().sys.get(intern(name))),
        }
    }

    fn of(&self, object: Value) -> Stage {
        if self.standard_streams.contains(&object) {
            Stage::Never
        } else if has_native_finaliser(object) {
            Stage::Streams
        } else if self.globals.contains(&object.identity()) {
            Stage::Main
        } else {
            Stage::Others
        }
    }
}

fn has_native_finaliser(object: Value) -> bool {
    let finaliser = versioned_of(object).find(special_name(Special::Del));
    finaliser.is::<Builtin>() || finaliser.downcast::<Function>().is_some_and(|it| it.code().is_hidden)
}

/// Whether an object is a namespace, a class or code. Nearly all objects reach each other through those, so such
/// paths say nothing of which object owns which.
fn is_shared(object: Value) -> bool {
    object.is::<Namespace>()
        || object.is::<VersionedClass>()
        || object.is::<Class>()
        || object.is::<Code>()
        || object.is::<Definition>()
}

/// Finalises the objects of the stages up to `last`, and those that their finalisers make.
fn finalise_through(last: Stage, mut finalise: impl FnMut(Value)) {
    for _ in 0..MAX_GENERATIONS {
        if !heap::any_awaits_finaliser(needs_finalising) {
            return;
        }
        vm().is_finalising.set(true);
        let stages = Stages::new();
        let rank = |object| Some(stages.of(object)).filter(|&stage| stage <= last).map(|stage| stage as u8);
        if !heap::finalise_all(rank, is_shared, &mut finalise) {
            return;
        }
    }
}

fn is_imported(module: &str) -> bool {
    vm().modules.has(new_str(module)) != Ok(false)
}

/// Flushes the streams that `sys` has under these names, and tells whether the first one's output arrived.
fn flush(output: &str, errors: &str) -> bool {
    let flush_one = |name: &str| {
        let Some(stream) = present(vm().sys.get(intern(name))).filter(|&stream| stream != NONE) else {
            return Ok(());
        };
        // A stream that has been detached refuses to say whether it is closed.
        let closed = optional_attribute(stream, "closed").and_then(|closed| closed.map_or(Ok(false), truth));
        let is_closed = closed.unwrap_or_else(|error| error.is(Exc::ValueError));
        let method = if is_closed { None } else { optional_attribute(stream, "flush")? };
        method.map_or(Ok(()), |method| call0(method).map(drop))
    };
    let outcome = flush_one(output);
    // There is nowhere to report that errors cannot be reported.
    _ = flush_one(errors);
    if let Err(error) = outcome {
        error.traceback.set(None);
        let text = Reporter::default().report(error);
        _ = write!(io::stderr(), "Exception ignored while flushing sys.stdout:\n{text}");
    }
    outcome.is_ok()
}

/// Does all that follows the main program, and tells whether all that it wrote has arrived.
pub(super) fn finish() -> bool {
    let mut is_written = true;
    let mut finalise = |object| {
        if let Err(error) = try_to_finalise(object) {
            is_written &= !(error.is(Exc::OSError) && has_native_finaliser(object));
            report_unraisable(error, object);
        }
    };
    // What the program has dropped goes first, as it would have done long ago if references were counted.
    if heap::any_awaits_finaliser(|object| needs_finalising(object) && !has_native_finaliser(object)) {
        heap::collect_and_finalise(None, &mut finalise);
    } else if vm().weak_references.has_callbacks.get() {
        // Callbacks of weak references may be due. Much of the library keeps weak sets, so only recent objects are
        // collected: a major collection would slow the exit of most programs.
        heap::collect_recent_and_finalise(None, &mut finalise);
    }
    if ["atexit", "threading", "greenlet"].into_iter().any(is_imported)
        && let Err(error) = library("_main", "run_exit_handlers").and_then(call0)
    {
        report_unraisable(error, NONE);
    }
    stop_daemons();
    finalise_through(Stage::Others, &mut finalise);
    // The program may have put an object of its own in `sys.stdout`, which writes to files.
    let is_flushed = flush("stdout", "stderr");
    finalise_through(Stage::Streams, &mut finalise);
    is_flushed && flush("__stdout__", "__stderr__") && is_written
}
