//! The module `_collector`: the native half of `gc`, and a little of `sys` and `tracemalloc`.

mod referents;

use minipy_builtins::objects::coroutine::set_origin_depth;
use minipy_core::objects::finalising::finalise_object;
use minipy_core::protocol::calls::{call_with, lookup_special};
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::{builtin_class, vm};
use minipy_core::runtime::values::{new_str, pair};
use minipy_core::threads::current_thread;
use minipy_core::{constant, function};
use tracewright::{Args, Frozen, Value, heap};

use crate::collector::referents::{
    count_references, is_tracked, referents_of, referrers_of, tracked_objects,
};

/// Lets `gc` tell its callbacks and keep its statistics. It hears only of the collections that a program asks for.
#[inline(never)]
fn announce(phase: &str, generation: i64, count: usize) -> PyResult<()> {
    let arguments = [new_str(phase), Value::int(generation), Value::int(count as i64)];
    Args::with(&arguments, |args| call_with(library("gc", "_announce")?, args, Keywords::NONE)).map(drop)
}

/// Gives the number of objects that only a cycle kept, which are those that CPython's collector would find.
fn collect_now(generation: Option<i64>) -> PyResult<usize> {
    let generation = generation.unwrap_or(2);
    if !(0..=2).contains(&generation) {
        return Err(value_error("invalid generation"));
    }
    announce("start", generation, 0)?;
    let count = match generation {
        2 => heap::collect_and_finalise(Some(is_tracked), finalise_object),
        _ => heap::collect_recent_and_finalise(Some(is_tracked), finalise_object),
    };
    announce("stop", generation, count).and(Ok(count))
}

/// The bytes of the objects that are alive, and the most that objects have taken. It runs no finalisers.
fn measure(resets_peak: bool) -> Value {
    heap::collect();
    if resets_peak {
        heap::reset_peak();
    }
    let stats = heap::stats();
    pair(Value::int(stats.live_bytes as i64), Value::int(stats.peak_bytes as i64))
}

fn is_finalised(object: Value) -> bool {
    lookup_special(object, Special::Del).is_some() && !heap::awaits_finaliser(object)
}

pub(crate) const COLLECTOR: ModuleDef = ModuleDef {
    name: "_collector",
    members: &[
        constant!("async_generator", || builtin_class(family::ASYNC_GENERATOR)),
        constant!("async_generator_asend", || builtin_class(family::ASYNC_SEND)),
        function!("set_asyncgen_hooks(firstiter, finalizer)", |first: Value, last: Value| {
            current_thread().async_generator_hooks.set(Frozen::from_slice(&[first, last]));
        }),
        function!("get_asyncgen_hooks()", || current_thread().async_generator_hooks.get()),
        function!("collect(generation=)", collect_now).role(Role::Collects),
        function!("minor_collections()", || (heap::stats().collections - heap::stats().major_collections)
            as i64),
        function!("measure(resets_peak, /)", measure).role(Role::Collects),
        function!("keep_cycles(keeps, /)", |keeps: bool| heap::keep_cycles(keeps)),
        function!("is_tracked(object, /)", is_tracked),
        function!("is_finalized(object, /)", is_finalised),
        function!("is_finalizing()", || vm().is_finalising.get()),
        function!("get_objects()", tracked_objects),
        function!("get_referents(*objects)", referents_of),
        function!("get_referrers(*objects)", referrers_of),
        function!("count_references(object, /)", count_references),
        function!("get_coroutine_origin_tracking_depth()", || vm().origin_depth.get()),
        function!("set_coroutine_origin_tracking_depth(depth)", set_origin_depth),
    ],
};
