//! What happens when an object dies: callbacks, `__del__` and closing generators. And `gc.collect`.

use crate::containers::{Dict, List, to_tuple};
use crate::interpreter::Code;
use crate::prelude::*;

/// Handles an object that has died, or a weak reference whose target has.
pub(crate) fn finalise_object(object: Value) {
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
    outcome.unwrap_or_else(|error| report_unraisable(error, object));
    vm().handled.set(handled);
}

/// Finalises those of the resources that the program has dropped, and tells whether that closed any.
/// It runs guest code.
#[inline(always)]
#[allow(dead_code, reason = "no built-in type is a resource yet")]
pub(crate) fn release_dropped(resources: heap::Resources, effort: heap::Effort) -> bool {
    resources.release(effort, finalise_object)
}

/// Reports an exception that has nowhere to go.
pub(crate) fn report_unraisable(error: Gc<Exception>, culprit: Value) {
    // Nothing is left to tell if the hook fails too.
    _ = library("_sys", "report_unraisable").and_then(|report| call2(report, Value::object(error), culprit));
}

/// Has the frame go on from its next site on a clean native stack, as it does after any finaliser.
#[opaque]
#[cold]
pub(crate) fn refresh_frame(generator: Option<Gc<Generator>>) {
    generator.inspect(|generator| generator.forget_saved());
    watch_garbage();
    heap::collect();
}

/// A stale word may keep one or two alive.
#[inline(never)]
fn watch_garbage() {
    (0..8).for_each(|_| heap::finalise_later(Value::object(Dict::new())));
}

pub(crate) fn is_in_library(file: Gc<Str>) -> bool {
    file.as_bytes().starts_with(embedded::FOLDER.as_bytes())
}

/// Whether the class's `__del__` is in one of the modules that stand for native ones, such as the streams.
pub(crate) fn has_built_in_finaliser(class: Gc<Class>) -> bool {
    let function = class.versioned.find(special_name(Special::Del)).downcast::<Function>();
    function.is_some_and(|it| embedded::is_built_in(it.code.get().file.as_bytes()))
}

/// At exit, finalises what only the main program's globals keep alive, and all other garbage.
pub(crate) fn finalise_main() -> PyResult<()> {
    let main = vm().modules.get(new_str("__main__"))?.and_then(|main| main.downcast::<Module>());
    scrub_stack();
    main.map_or(Ok(()), |main| finalise_globals(main.namespace))
}

/// Zeroes the stack that the next call will use, so that its unwritten words keep nothing alive.
#[inline(never)]
fn scrub_stack() {
    std::hint::black_box(&mut [0_u8; 4096]);
}

/// The globals are taken away for one collection, and are back before any finaliser runs.
#[inline(never)]
fn finalise_globals(globals: Gc<Namespace>) -> PyResult<()> {
    let hidden = hide_globals(globals)?;
    scrub_stack();
    heap::collect();
    let dead = Vector::new();
    heap::finalise_pending(|object| dead.push(object));
    let dead = dead.to_frozen();
    let copy = present(hidden.get()).or_else(|| dead.iter().find(|object| object.is::<Dict>()));
    copy.map(|copy| namespace_dict(globals).update(copy)).transpose()?;
    // A program's finaliser may still write to a file.
    for is_late in [false, true] {
        dead.iter()
            .filter(|&object| has_built_in_finaliser(class_of(object)) == is_late)
            .for_each(finalise_object);
    }
    Ok(())
}

/// Moves the names to a dict that the next collection finds dead, and so hands back.
#[inline(never)]
fn hide_globals(globals: Gc<Namespace>) -> PyResult<Gc<Weak>> {
    let copy = Value::object(namespace_dict(globals).copy()?);
    heap::finalise_later(copy);
    globals.clear();
    Ok(Weak::new(copy))
}

/// Empties the temporaries and comprehension variables that interpreted frames will not read again.
#[inline(never)]
fn drop_stale_temporaries() {
    for caller in callers() {
        let (Some(code), Some(slots)) = (caller.code.downcast::<Code>(), caller.slots) else { continue };
        let is_temporary =
            |register: u16| code.compiled().locals.get(usize::from(register)).is_none_or(|it| it.is_inner);
        let stale =
            (0..code.register_count).filter(|&it| is_temporary(it) && !code.is_live(caller.position, it));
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
    heap::collect_and_finalise(|_| false, finalise_object);
    announce("stop", generation).and(Ok(0))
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
        function!("collections()", || {
            let heap::Stats { collections, major_collections: major, .. } = heap::stats();
            pair(Value::int((collections - major) as i64), Value::int(major as i64))
        }),
        function!("get_coroutine_origin_tracking_depth()", || vm().origin_depth.get()),
        function!("set_coroutine_origin_tracking_depth(depth)", set_origin_depth),
    ],
};
