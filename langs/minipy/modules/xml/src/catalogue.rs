//! What this crate adds to the VM.

use minipy_core::catalogue;

catalogue! {
    modules {
    }
}
