//! Small VMs and helpers for the cross-crate tests.

pub mod fuzz;

pub mod harness;
pub mod process;
pub mod register_vm;
pub mod tree_vm;
