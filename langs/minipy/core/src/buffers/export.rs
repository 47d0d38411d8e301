//! The rule that an object keeps its size while the program has a view of it.
//!
//! CPython counts an object's views, and reference counting takes a dropped one off the count at once. Here the views
//! share an [`Export`], which counts those that have not been released, and the object has only a weak reference to
//! that. While the count is not zero, a change of size asks the collector whether the export is still alive.
//!
//! Views that a built-in makes for its own use are not counted.

use tracewright::heap::{self, Effort, Resource, Resources};
use tracewright::{Gc, Mut, Object, Value, Weak, intern, new, on_clean_stack};

use crate::buffers::view::MemoryView;
use crate::error;
use crate::objects::builtin::Builtin;
use crate::objects::finalising::{finalise_object, release_dropped, report_unraisable};
use crate::objects::layout::versioned_of;
use crate::protocol::calls::call_unbound;
use crate::runtime::errors::PyResult;
use crate::runtime::resources::kind::VIEW;
use crate::runtime::values::{NONE, present};

/// The field in which an object has the weak reference to its [`Export`]. If it is `None`, there are no views.
pub type ExportField = Mut<Option<Gc<Weak>>>;

/// What the views of one object share, or those of one call of a `__buffer__` that is written in Python.
#[derive(Object)]
pub struct Export {
    pub(super) views: Mut<usize>,
    /// The object whose `__buffer__` was called, or empty.
    lender: Value,
    /// The view that it gave, until `__release_buffer__` has had it.
    lent: Mut<Option<Gc<MemoryView>>>,
}

impl Export {
    fn alive(field: &ExportField) -> Option<Gc<Export>> {
        field.get()?.get().downcast()
    }

    /// The export of the object that has this field.
    pub(super) fn of(field: &ExportField) -> Gc<Export> {
        // One that has been idle may be old, and then only a whole collection could show that it has been dropped.
        Export::alive(field).filter(|export| export.views.get() > 0).unwrap_or_else(|| {
            let export = new!(Export { views: 0, lender: Value::EMPTY, lent: None });
            field.set(Some(Weak::new(Value::object(export))));
            export
        })
    }

    pub(super) fn of_loan(lender: Value, lent: Gc<MemoryView>) -> Gc<Export> {
        let export = new!(Export { views: 0, lender: lender, lent: Some(lent) });
        if release_hook(lender).is_some() {
            heap::finalise_later(Value::object(export));
        }
        export
    }

    pub(super) fn drop_view(&self) {
        self.views.set(self.views.get() - 1);
        if self.views.get() == 0 {
            self.end_loan();
        }
    }

    /// Tells the lender, if there is one, that its last view has been released or collected.
    pub(crate) fn end_loan(&self) {
        let Some(lent) = self.lent.get() else { return };
        self.lent.set(None);
        heap::cancel_finaliser(Value::object(Gc::of(self)));
        if let Some(hook) = release_hook(self.lender)
            && let Err(error) = call_unbound(hook, self.lender, Value::object(lent), Value::EMPTY)
        {
            report_unraisable(error, self.lender);
        }
        // A view of the lender's own memory was made only for this loan.
        if lent.object == self.lender {
            lent.let_go();
        }
    }
}

/// The object's `__release_buffer__`, if that is written in Python.
pub(super) fn release_hook(object: Value) -> Option<Value> {
    present(versioned_of(object).find(intern("__release_buffer__")))
        .filter(|&hook| !hook.is::<Builtin>() && hook != NONE)
}

/// Whether some view has been neither released nor collected.
#[inline(never)]
pub fn may_be_viewed(field: &ExportField) -> bool {
    let is_viewed = Export::alive(field).is_some_and(|export| export.views.get() > 0);
    if !is_viewed {
        field.set(None);
    }
    is_viewed
}

/// Whether the program can still reach a view that it has not released. It may run finalisers.
#[inline]
pub fn is_viewed(field: &ExportField) -> bool {
    field.get().is_some_and(|weak| look_for_views(field, Value::object(weak)))
}

/// Makes ever wider collections until one finds the export dead. `token` stands for it as a resource, since a pointer
/// to the export itself would stay on the native stack and keep it alive. For the same reason each step has a clean
/// stack.
#[cold]
fn look_for_views(field: &ExportField, token: Value) -> bool {
    let is_left = || on_clean_stack(|| may_be_viewed(field));
    if !is_left() {
        return false;
    }
    let looks: [fn(); 3] = [
        || _ = release_dropped(Resources::of(&[VIEW]), Effort::Early),
        || _ = heap::collect_recent_and_finalise(None, finalise_object),
        || _ = release_dropped(Resources::of(&[VIEW]), Effort::Urgent),
    ];
    Resource::open(token, VIEW, 0);
    let is_viewed = looks.into_iter().all(|look| {
        on_clean_stack(look);
        is_left()
    });
    Resource::close(token);
    is_viewed
}

/// Raises a BufferError with this message if the object [is viewed](is_viewed).
#[inline]
pub fn check_unviewed(field: &ExportField, message: &str) -> PyResult<()> {
    if is_viewed(field) { Err(error!(BufferError, "{message}")) } else { Ok(()) }
}
