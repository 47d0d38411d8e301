//! The register machine, in a process whose `mprotect` refuses to make memory executable.

use std::ffi::{c_int, c_void};

use tracewright::testing::run_with;
use tracewright_tests::register_vm::{assemble, call_main};

const PROT_EXEC: c_int = 4;
const EACCES: c_int = 13;

unsafe extern "C" {
    fn pkey_mprotect(address: *mut c_void, length: usize, access: c_int, key: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(address: *mut c_void, length: usize, access: c_int) -> c_int {
    // SAFETY: with no key, `pkey_mprotect` is the real `mprotect`, and `errno` is this thread's.
    unsafe {
        if access & PROT_EXEC == 0 {
            return pkey_mprotect(address, length, access, -1);
        }
        *__errno_location() = EACCES;
    }
    -1
}

const SOURCE: &str = "def main n; set i 0; set one 1; set sum 0
    top:; unless i < n end; add sum sum i; add i i one; jump top; end:; return sum";

fn main() {
    let (sums, stats) = run_with("", || [1000, 2000, 3000].map(|count| call_main(assemble(SOURCE), count)));
    println!("{sums:?} {}", stats.code_bytes);
}
