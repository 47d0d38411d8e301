//! What this crate adds to the VM.

use minipy_core::catalogue;
use minipy_core::runtime::family;

use crate::objects::{context_methods, current, decimal_methods, module, signal_dict};

catalogue! {
    families: family::blocks::DECIMAL;
    types_on_demand {
        DECIMAL => decimal_methods::DECIMAL,
        CONTEXT => context_methods::CONTEXT,
        SIGNAL_DICT => signal_dict::SIGNAL_DICT,
        CONTEXT_MANAGER => current::CONTEXT_MANAGER,
    }
    modules {
        module::DECIMAL_MODULE,
    }
}
