//! Making a module, and finding its name.

use tracewright::object::Namespace;
use tracewright::{Gc, Str, new, traced};

use crate::objects::layout::{Module, plain};
use crate::runtime::family;
use crate::runtime::special::{Special, special_name};
use crate::runtime::state::builtin_class;

pub fn new_module(namespace: Gc<Namespace>) -> Gc<Module> {
    new!(Module { namespace: namespace, class: builtin_class(family::MODULE).versioned })
}

#[traced]
pub fn module_name(module: Gc<Module>) -> Option<Gc<Str>> {
    plain(module.namespace.get(special_name(Special::Name))).downcast::<Str>()
}
