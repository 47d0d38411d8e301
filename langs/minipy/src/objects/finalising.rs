//! What happens when an object dies: callbacks, `__del__` and closing generators. And `gc.collect`.

use std::cell::Cell;

use crate::containers::{Dict, List, to_tuple};
use crate::interpreter::Code;
use crate::prelude::*;

/// A finaliser may let go of more objects that have finalisers, which only another collection finds.
const MAX_ROUNDS: usize = 4;

/// Handles an object that has died, or a weak reference whose target has.
pub(crate) fn finalise_object(object: Value) {
    let handled = vm().handled.get();
    vm().handled.set(Value::EMPTY);
    let outcome = if let Some(outcome) = notify_reference(object) {
        outcome.map(drop)
    } else if let Some(generator) = object.downcast::<Generator>() {
        if generator.is_suspended() { generator.close().map(drop) } else { Ok(()) }
    } else if let Some(coroutine) = object.downcast::<Coroutine>() {
        finalise_coroutine(coroutine)
    } else {
        call_special0(object, Special::Del).map(drop)
    };
    outcome.unwrap_or_else(|error| report_unraisable(error, object));
    vm().handled.set(handled);
}

/// Reports an exception that has nowhere to go.
pub(crate) fn report_unraisable(error: Gc<Exception>, culprit: Value) {
    // Nothing is left to tell if the hook fails too.
    _ = library("_sys", "report_unraisable").and_then(|report| call2(report, Value::object(error), culprit));
}

/// Empties the temporaries that interpreted frames will not read again. Compiled frames have none.
#[inline(never)]
fn drop_stale_temporaries() {
    for caller in callers() {
        let (Some(code), Some(slots)) = (caller.code.downcast::<Code>(), caller.slots) else { continue };
        let stale = (code.named_count..code.register_count).filter(|&it| !code.is_live(caller.position, it));
        stale.for_each(|register| slots.set(register, Value::EMPTY));
    }
}

/// Tells `gc.callbacks`, which hears only of the collections that a program asks for.
#[inline(never)]
fn announce(phase: &str, generation: i64) -> PyResult<()> {
    for callback in to_tuple(library("gc", "callbacks")?)?.iter() {
        let details = Dict::new();
        for (key, number) in [("generation", generation), ("collected", 0), ("uncollectable", 0)] {
            details.set(new_str(key), Value::int(number))?;
        }
        call2(callback, new_str(phase), Value::object(details))?;
    }
    Ok(())
}

/// Dead objects are not counted, so it gives 0.
fn collect_now(generation: Option<i64>) -> PyResult<i64> {
    let generation = generation.unwrap_or(2);
    if !(0..=2).contains(&generation) {
        return Err(value_error("invalid generation"));
    }
    announce("start", generation)?;
    drop_stale_temporaries();
    for _ in 0..MAX_ROUNDS {
        heap::collect();
        let has_finalised = Cell::new(false);
        heap::finalise_pending(|object| {
            has_finalised.set(true);
            finalise_object(object);
        });
        if !has_finalised.get() {
            break;
        }
    }
    announce("stop", generation).and(Ok(0))
}

/// The native half of `_weakref` and `gc`, and a little of `sys`.
pub(crate) const COLLECTOR: ModuleDef = ModuleDef {
    name: "_collector",
    members: &[
        constant!("ref", || builtin_class(family::WEAK_REFERENCE)),
        function!("references(object, /)", |target: Value| {
            let list = List::new();
            references_to(target).for_each(|reference| list.push(reference));
            list
        }),
        function!("collect(generation=)", collect_now),
        function!("collections()", || {
            let heap::Stats { collections, major_collections: major, .. } = heap::stats();
            pair(Value::int((collections - major) as i64), Value::int(major as i64))
        }),
        function!("get_coroutine_origin_tracking_depth()", || vm().origin_depth.get()),
        function!("set_coroutine_origin_tracking_depth(depth)", set_origin_depth),
    ],
};
