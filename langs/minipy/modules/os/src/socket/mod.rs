//! The module `_socket`.

mod address;
mod constants;
mod lookup;
mod messages;
pub(crate) mod object;
mod transfer;

use minipy_core::objects::exception::exception_class;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{Member, ModuleDef};
use minipy_core::{constant, function};

use crate::arguments::Int;
use crate::catalogue;
use crate::posix::descriptors::duplicate;
use crate::tables::{joined, looking};

pub(crate) const MODULE: ModuleDef =
    ModuleDef { name: "_socket", members: joined![MEMBERS, lookup::MEMBERS, constants::MEMBERS] };

const MEMBERS: &[Member] = &[
    constant!("socket", || class_on_demand(catalogue::SOCKET)),
    constant!("SocketType", || class_on_demand(catalogue::SOCKET)),
    constant!("error", || exception_class(Exc::OSError)),
    constant!("timeout", || exception_class(Exc::TimeoutError)),
    constant!("has_ipv6", || true),
    looking!("socketpair(family=, type=, proto=, /)", object::connected_pair),
    looking!("dup(fd, /)", duplicate),
    function!("close(fd, /)", |Int(fd): Int| object::close_number(fd)),
    function!("getdefaulttimeout()", object::default_timeout),
    function!("setdefaulttimeout(timeout, /)", object::set_default_timeout),
    function!("CMSG_LEN(length, /)", |length| messages::control_size(length, false)),
    function!("CMSG_SPACE(length, /)", |length| messages::control_size(length, true)),
];
