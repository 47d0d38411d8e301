//! minipy's native modules for streams and the terminal: `_io`, `print` and the line editor.
//!
//! `open` stacks up to three layers: text on a buffer on a file. A layer calls the one below by name, as that may be
//! any object, but goes straight to its Rust code if it is a built-in one that the program has not touched.
//!
//! Every stream with state of its own is a `Derived`, even one of exactly a built-in class. So each has a
//! `__dict__`, and a subclass needs no other code. `stream::Stream` pairs the object with its state.

#![forbid(unsafe_code)]

mod base;
mod binary_base;
mod buffered;
mod bytes_io;
mod catalogue;
mod decoder;
mod editor;
mod file;
mod key_bindings;
mod lines;
mod module;
mod open;
mod pair;
mod print;
mod raw;
pub mod standard;
mod store;
mod stream;
mod string_io;
mod text;
mod text_position;
mod text_reading;

pub use catalogue::CATALOGUE;
