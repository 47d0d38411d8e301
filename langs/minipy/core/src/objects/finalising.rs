//! What happens when an object dies: callbacks, `__del__` and closing generators.

use tracewright::object::Namespace;
use tracewright::{Gc, Value, heap};

use crate::buffers::export::Export;
use crate::containers::dict::Dict;
use crate::objects::async_generator::{AsyncGenerator, finalise_async_generator};
use crate::objects::coroutine::{Coroutine, finalise_coroutine};
use crate::objects::exception::Exception;
use crate::objects::frame::FrameView;
use crate::objects::generator::Generator;
use crate::objects::layout::Instance;
use crate::objects::weak::notify_references;
use crate::protocol::calls::{call_special0, call2};
use crate::runtime::errors::PyResult;
use crate::runtime::lazy::library;
use crate::runtime::special::Special;
use crate::runtime::state::vm;

/// Handles an object that has died, or a weak reference whose target has.
pub fn finalise_object(object: Value) {
    try_to_finalise(object).unwrap_or_else(|error| report_unraisable(error, object));
}

/// As [`finalise_object`], but leaves it to the caller to report an exception.
pub fn try_to_finalise(object: Value) -> PyResult<()> {
    let (handled, strand) = (vm().handled.get(), vm().strand.get());
    let was_in_finaliser = strand.is_in_finaliser.get();
    vm().handled.set(Value::EMPTY);
    strand.is_in_finaliser.set(true);
    let outcome = if notify_references(object) {
        Ok(())
    } else if let Some(generator) = object.downcast::<Generator>() {
        if generator.is_suspended() { generator.close().map(drop) } else { Ok(()) }
    } else if let Some(generator) = object.downcast::<AsyncGenerator>() {
        finalise_async_generator(generator)
    } else if let Some(coroutine) = object.downcast::<Coroutine>() {
        finalise_coroutine(coroutine)
    } else if let Some(export) = object.downcast::<Export>() {
        export.end_loan();
        Ok(())
    } else {
        call_special0(object, Special::Del).map(drop)
    };
    vm().handled.set(handled);
    strand.is_in_finaliser.set(was_in_finaliser);
    outcome
}

/// Whether finalising an object that awaits it would do anything.
pub fn needs_finalising(object: Value) -> bool {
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
pub fn release_dropped(resources: heap::Resources, effort: heap::Effort) -> bool {
    resources.release(effort, finalise_object)
}

/// Reports an exception that has nowhere to go.
pub fn report_unraisable(error: Gc<Exception>, culprit: Value) {
    // Nothing is left to tell if the hook fails too.
    _ = library("_sys", "report_unraisable").and_then(|report| call2(report, Value::object(error), culprit));
}

/// Whether a pointer only leads from a part of an object back to the whole, and so makes no cycle of the guest's.
pub(crate) fn leads_back(from: Value, to: Value) -> bool {
    from.is::<Dict>() && (to.is::<Instance>() || to.is::<Namespace>())
        || from.downcast::<Generator>().is_some_and(|generator| generator.wrapper.get() == to)
        || from.is::<FrameView>() && to.is::<Generator>()
}
