//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::sys;

catalogue! {
    modules {
        sys::RUNTIME,
    }
}
