//! An object model for dynamic languages: maps, versioned classes, cells and inline caches.
//!
//! Everything here is ordinary heap data and [`traced`](crate::traced) code; the optimiser knows nothing
//! of it. A VM embeds [`Attributes`] in its objects, a [`Class`] in its types and a [`Namespace`] in its
//! modules, and keeps [`AttributeCaches`] and [`GlobalCaches`] in its code objects.
//!
//! A *name* is an interned `Gc<Str>`, and "no value" is [`Value::EMPTY`]. Nothing here runs guest code.

mod attributes;
mod cell;
mod class;
mod decision;
mod map;
mod names;
mod namespace;
mod reshape;
mod searches;
#[cfg(test)]
mod tests;

pub use attributes::{Attributes, CompactAttributes};
pub use cell::Cell;
pub use class::{Binding, Class, KnownNames};
pub use decision::{AttributeCaches, Decision, Plan, Rule};
pub use map::{Map, Place, Slot};
pub use namespace::{GlobalCaches, Namespace};

use crate::{Traced, Value};

/// One item of an ordered view of an object's attributes or a namespace's names.
#[derive(Clone, Copy, Traced)]
#[non_exhaustive]
pub struct Entry {
    /// A string, unless the holder was materialised and something else was put in its table.
    pub key: Value,
    /// Never empty.
    pub value: Value,
    /// The position to ask for next.
    pub next: usize,
}
