//! What this crate adds to the VM.

use minipy_core::catalogue;

use crate::regex;

catalogue! {
    core_types {
        REGEX_PROGRAM => regex::REGEX_PROGRAM,
    }
    modules {
        regex::REGEX,
    }
}
