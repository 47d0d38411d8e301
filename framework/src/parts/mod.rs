//! Ready parts: things that most VMs need, written so that traces fold them away.
//!
//! | Part | For |
//! |---|---|
//! | [`Member`] | `object.name`, `object.name = value` and `object.name()`, through an inline cache |
//! | [`Variable`] | A variable that closures share |
//! | [`GuestError`] | An error or exception of the guest, with its backtrace |
//! | [`text`] | Joining, appending to and comparing strings |
//! | `integer`, with the feature `integers` | Integers that grow past 64 bits |
//!
//! Each is optional, and is ordinary [`traced`](crate::traced) code that the optimiser knows nothing of. None runs
//! guest code.

mod error;
#[cfg(feature = "integers")]
pub mod integer;
mod member;
pub mod text;
mod variable;

pub use error::GuestError;
pub use member::{Found, HasAttributes, Member};
pub use variable::{SharedValue, Variable};
