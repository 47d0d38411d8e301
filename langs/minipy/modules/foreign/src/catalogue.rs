//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family::blocks;

use crate::{argument, data, layout, module, plan};

catalogue! {
    families: blocks::FOREIGN;
    types_on_demand {
        LAYOUT => layout::LAYOUT,
        DATA => data::DATA,
        ARGUMENT => argument::ARGUMENT,
        PLAN => plan::PLAN,
    }
    modules {
        module::FOREIGN,
    }
}
