//! What every module of the VM uses.

pub(crate) use minipy_compiler::{BinaryOp, CompareOp, UnaryOp};
pub(crate) use tracewright::object::{Class as VersionedClass, Namespace};
pub(crate) use tracewright::*;

pub(crate) use crate::objects::*;
pub(crate) use crate::protocol::*;
pub(crate) use crate::runtime::family;
pub(crate) use crate::runtime::*;
