//! Python's generic operations. Each tries the commonest exact types first, then the special methods.

mod calls;
mod comparisons;
mod conversions;
mod identity;
mod items;
mod iteration;
mod operators;

pub(crate) use calls::*;
pub(crate) use comparisons::*;
pub(crate) use conversions::*;
pub(crate) use identity::*;
pub(crate) use items::*;
pub(crate) use iteration::*;
pub(crate) use operators::*;
