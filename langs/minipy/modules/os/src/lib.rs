//! minipy's native modules for the operating system.
//!
//! [`system`] makes the calls, and other crates may use it. `arguments`, `path`, `payload`, `record` and `tables` serve
//! all the modules. Each of the rest is one module of Python's, or a few small ones.

#![forbid(unsafe_code)]

mod accounts;
mod arguments;
mod catalogue;
mod errno;
mod fcntl;
mod locale;
mod mmap;
mod multiprocessing;
mod path;
mod payload;
mod posix;
mod record;
mod resource;
mod select;
mod signal;
mod socket;
mod subprocess;
mod syslog;
pub mod system;
mod tables;
mod termios;
mod threads;

pub use catalogue::CATALOGUE;
pub use signal::prepare_signals;
