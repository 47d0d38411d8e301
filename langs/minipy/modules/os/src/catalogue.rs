//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::system;

catalogue! {
    modules {
        system::SYSTEM,
    }
}
