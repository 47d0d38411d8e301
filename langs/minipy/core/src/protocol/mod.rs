//! Python's generic operations. Each tries the commonest exact types first, then the special methods.

pub mod calls;
pub mod comparisons;
pub mod conversions;
pub mod identity;
pub mod items;
pub mod iteration;
pub mod operators;
