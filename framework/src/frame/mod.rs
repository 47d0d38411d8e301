//! What guest calls are made of: their slots, their sites, the records that a walk of the stack reads, and the limits
//! on them.
//!
//! Nothing here knows the type of a frame. The [`Frame`](crate::Frame) trait, which steps one, is the driver's.

mod args;
mod interrupts;
mod limits;
mod literals;
mod location;
pub(crate) mod records;
pub(crate) mod segments;
mod site;
mod slots;
pub(crate) mod waiting;

pub use args::Args;
pub(crate) use args::Lending;
pub(crate) use interrupts::{Event, needs_attention, take_event};
pub use interrupts::{
    SignalAction, catch_interrupts, set_signal_action, set_signal_wakeup, simulate_signal, take_interrupt,
    take_signal, take_wakeup_error,
};
pub(crate) use limits::is_exhausted;
pub use limits::{depth_limit, stack_is_low};
pub use literals::{describe_literal, parse_literal};
pub use location::Location;
pub use segments::on_clean_stack;
pub use site::Site;
pub use slots::Slots;
