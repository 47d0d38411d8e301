//! The promise that `ctypes` rests on.

use tracewright::foreign::Permit;

/// Lets the VM call C and use raw addresses, for `ctypes` and nothing else.
// SAFETY: the addresses and signatures are either those of memory that `ctypes` keeps alive, or the program's own choice.
// As in CPython, a program that imports `ctypes` answers for those.
pub const PERMIT: Permit = unsafe { Permit::new() };
