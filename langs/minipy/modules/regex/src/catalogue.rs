//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::{found, module, pattern, scanner, substitution};

catalogue! {
    families: family::blocks::REGEX;
    types_on_demand {
        PATTERN => pattern::PATTERN,
        MATCH => found::MATCH,
        SCANNER => scanner::SCANNER,
        MATCH_ITERATOR => scanner::MATCH_ITERATOR,
        TEMPLATE => substitution::TEMPLATE,
    }
    modules {
        module::SRE,
    }
}
