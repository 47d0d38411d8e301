//! The modules that are written in Rust.

mod math;
mod sys;
mod time;

pub(crate) use sys::{STREAM, Stream, start_sys, string_list};

use crate::prelude::*;

/// Those that are made when first imported. `builtins` and `sys` always exist.
pub(crate) const MODULES: &[ModuleDef] = &[COLLECTOR, math::MATH, time::TIME];
