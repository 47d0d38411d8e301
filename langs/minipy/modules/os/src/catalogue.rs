//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::system;

catalogue! {
    core_types_on_demand {
        MAPPED_FILE => crate::mmap::MAPPED_FILE,
    }
    modules {
        crate::mmap::MMAP,
        system::SYSTEM,
    }
}
