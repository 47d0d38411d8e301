//! Guest errors.
//!
//! An error is an immutable list, in which each link adds a place to the one before. Nothing older points to a new link, so
//! the optimiser removes the whole list unless it leaves the trace.

use std::fmt::Display;

use crate::{Gc, Mut, Object, Value, intern, new, traced};

/// How many calls a backtrace shows at each of its ends.
const SHOWN: usize = 20;

/// An error or exception on its way out, with the places that it has passed.
///
/// Return it as the `Err` of a frame's `Output`, and have each frame that it reaches add itself with [`GuestError::at`].
/// One that is raised and caught in the same trace is never allocated.
///
/// ```
/// use tracewright::{Gc, Str, intern, parts::GuestError};
///
/// // Any object can stand for the code. A VM gives its code objects.
/// let error = GuestError::message("division by zero").at(intern("divide"), 7).at(intern("main"), 2);
/// assert_eq!(error.value.downcast::<Str>().unwrap().to_string(), "division by zero");
/// assert_eq!(error.backtrace(|code: Gc<Str>, pc| Some(format!("{code}:{pc}"))), ["divide:7", "main:2"]);
/// ```
#[derive(Object)]
pub struct GuestError {
    /// What was raised: a message, or any value of the guest's.
    pub value: Value,
    /// Empty in the first link.
    code: Value,
    /// It never changes. As a `Mut` it lets a method take the handle of `self`.
    position: Mut<u32>,
    earlier: Option<Gc<GuestError>>,
}

#[traced]
impl GuestError {
    /// An error that has passed no place yet.
    #[inline]
    pub fn new(value: Value) -> Gc<GuestError> {
        new!(GuestError { value: value, code: Value::EMPTY, position: 0, earlier: None })
    }

    /// One whose value is an interned string. Traced code may give a literal, which costs nothing, or `&format!(..)`.
    #[elidable]
    #[cold]
    pub fn message(text: &str) -> Gc<GuestError> {
        GuestError::new(Value::object(intern(text)))
    }

    /// The same error, having reached a position, such as a `pc` or a line, in one of your code objects.
    pub fn at<C: Object>(&self, code: Gc<C>, position: u32) -> Gc<GuestError> {
        new!(GuestError {
            value: self.value,
            code: Value::object(code),
            position: position,
            earlier: Some(Gc::of(self))
        })
    }

    /// The same places, with another value.
    pub fn with_value(&self, value: Value) -> Gc<GuestError> {
        new!(GuestError {
            value: value,
            code: self.code,
            position: self.position.get(),
            earlier: self.earlier
        })
    }
}

impl GuestError {
    /// Each code of the type `C` that was given to [`GuestError::at`], with its position. The first is where the error was
    /// raised.
    pub fn places<C: Object>(&self) -> Vec<(Gc<C>, u32)> {
        let mut places = Vec::new();
        let mut next = Some(self);
        while let Some(link) = next {
            places.extend(link.code.downcast().map(|code| (code, link.position.get())));
            next = link.earlier.as_deref();
        }
        places.reverse();
        places
    }

    /// A line for each of the [places](GuestError::places), but for those that `describe` gives `None` for. Of more than
    /// 40, it has the first and the last 20, and a line that counts the rest.
    pub fn backtrace<C: Object, D: Display>(
        &self,
        mut describe: impl FnMut(Gc<C>, u32) -> Option<D>,
    ) -> Vec<String> {
        let places: Vec<D> = self.places().into_iter().filter_map(|(code, at)| describe(code, at)).collect();
        if places.len() <= 2 * SHOWN {
            return places.iter().map(D::to_string).collect();
        }
        let (first, last) = (&places[..SHOWN], &places[places.len() - SHOWN..]);
        let rest = format!("... {} more calls ...", places.len() - 2 * SHOWN);
        first.iter().map(D::to_string).chain([rest]).chain(last.iter().map(D::to_string)).collect()
    }
}
