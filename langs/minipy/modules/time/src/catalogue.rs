//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::time;

catalogue! {
    modules {
        time::TIME,
    }
}
