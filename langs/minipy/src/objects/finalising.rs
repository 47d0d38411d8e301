//! What happens when an object dies: callbacks, `__del__` and closing generators. And the native half of `gc`.

use crate::containers::List;
use crate::prelude::*;

/// Handles an object that has died, or a weak reference whose target has.
pub(crate) fn finalise_object(object: Value) {
    try_to_finalise(object).unwrap_or_else(|error| report_unraisable(error, object));
}

/// As [`finalise_object`], but leaves it to the caller to report an exception.
pub(crate) fn try_to_finalise(object: Value) -> PyResult<()> {
    let handled = vm().handled.get();
    vm().handled.set(Value::EMPTY);
    let outcome = if notify_references(object) {
        Ok(())
    } else if let Some(generator) = object.downcast::<Generator>() {
        if generator.is_suspended() { generator.close().map(drop) } else { Ok(()) }
    } else if let Some(generator) = object.downcast::<AsyncGenerator>() {
        finalise_async_generator(generator)
    } else if let Some(coroutine) = object.downcast::<Coroutine>() {
        finalise_coroutine(coroutine)
    } else {
        call_special0(object, Special::Del).map(drop)
    };
    vm().handled.set(handled);
    outcome
}

/// Whether finalising an object that awaits it would do anything.
pub(crate) fn needs_finalising(object: Value) -> bool {
    if let Some(generator) = object.downcast::<Generator>() {
        generator.is_suspended()
    } else if let Some(generator) = object.downcast::<AsyncGenerator>() {
        generator.generator.is_suspended()
    } else {
        object.downcast::<Coroutine>().is_none_or(|coroutine| coroutine.generator.is_fresh())
    }
}

/// Finalises those of the resources that the program has dropped, and tells whether that closed any.
/// It runs guest code.
#[inline(always)]
pub(crate) fn release_dropped(resources: heap::Resources, effort: heap::Effort) -> bool {
    resources.release(effort, finalise_object)
}

/// Reports an exception that has nowhere to go.
pub(crate) fn report_unraisable(error: Gc<Exception>, culprit: Value) {
    // Nothing is left to tell if the hook fails too.
    _ = library("_sys", "report_unraisable").and_then(|report| call2(report, Value::object(error), culprit));
}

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
    let count = heap::collect_and_finalise(Some(is_tracked), finalise_object);
    announce("stop", generation, count).and(Ok(count))
}

fn is_finalised(object: Value) -> bool {
    lookup_special(object, Special::Del).is_some() && !heap::awaits_finaliser(object)
}

/// The native half of `_weakref` and `gc`, and a little of `sys`.
pub(crate) const COLLECTOR: ModuleDef = ModuleDef {
    name: "_collector",
    members: &[
        constant!("ref", || builtin_class(family::WEAK_REFERENCE)),
        constant!("async_generator", || builtin_class(family::ASYNC_GENERATOR)),
        constant!("async_generator_asend", || builtin_class(family::ASYNC_SEND)),
        function!("set_asyncgen_hooks(firstiter, finalizer)", |first: Value, last: Value| {
            vm().async_generator_hooks.set(Frozen::from_slice(&[first, last]));
        }),
        function!("references(object, /)", |target: Value| {
            let list = List::new();
            references_to(target).for_each(|reference| list.push(reference));
            list
        }),
        function!("collect(generation=)", collect_now).role(Role::Collects),
        function!("minor_collections()", || (heap::stats().collections - heap::stats().major_collections)
            as i64),
        function!("keep_cycles(keeps, /)", |keeps: bool| heap::keep_cycles(keeps)),
        function!("is_tracked(object, /)", is_tracked),
        function!("is_finalized(object, /)", is_finalised),
        function!("is_finalizing()", || vm().is_finalising.get()),
        function!("get_objects()", tracked_objects),
        function!("get_referents(*objects)", referents_of),
        function!("get_referrers(*objects)", referrers_of),
        function!("get_coroutine_origin_tracking_depth()", || vm().origin_depth.get()),
        function!("set_coroutine_origin_tracking_depth(depth)", set_origin_depth),
    ],
};
