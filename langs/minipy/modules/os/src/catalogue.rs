//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{system, time};

catalogue! {
    modules {
        system::SYSTEM,
        time::TIME,
    }
}
