//! The module `posix`, on which `os` is built. Each file has the rows of its own functions.

mod attributes;
mod children;
mod constants;
mod counters;
pub(crate) mod descriptors;
mod files;
pub(crate) mod folders;
pub(crate) mod forking;
mod identity;
mod names;
mod process;
mod programs;
mod scheduling;
mod settings;
mod status;
mod terminals;
mod transfer;

use minipy_core::runtime::declare::ModuleDef;

use crate::tables::joined;

pub(crate) const POSIX: ModuleDef = ModuleDef {
    name: "posix",
    members: joined![
        attributes::MEMBERS,
        children::MEMBERS,
        constants::MEMBERS,
        counters::MEMBERS,
        descriptors::MEMBERS,
        files::MEMBERS,
        folders::MEMBERS,
        identity::MEMBERS,
        names::MEMBERS,
        forking::MEMBERS,
        process::MEMBERS,
        programs::MEMBERS,
        scheduling::MEMBERS,
        settings::MEMBERS,
        status::MEMBERS,
        terminals::MEMBERS,
        transfer::MEMBERS,
    ],
};
