//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::{sys, tracing};

catalogue! {
    modules {
        sys::RUNTIME,
        tracing::TRACING,
    }
}
