//! The methods of the built-in containers, and their iterators.
//!
//! A method that runs guest code reads the container afresh afterwards, as it may have changed.

pub(crate) mod dict;
pub(crate) mod dict_views;
pub(crate) mod iterators;
pub(crate) mod list;
pub(crate) mod range;
mod rows;
pub(crate) mod set;
pub(crate) mod sizes;
pub(crate) mod slice;
pub(crate) mod tuple;
