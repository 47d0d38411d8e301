//! Small VMs and helpers for the cross-crate tests.

pub mod fuzz;
