//! Small VMs and helpers for the cross-crate tests.

pub mod confined;
pub mod fuzz;
pub mod register_vm;
pub mod task_vm;
pub mod tree_vm;
