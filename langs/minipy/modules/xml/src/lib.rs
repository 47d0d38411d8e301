//! minipy's native modules for XML: `pyexpat` and `_elementtree`, and the parser beneath both.

#![forbid(unsafe_code)]

mod catalogue;
mod etree;
mod expat;
mod feeding;
mod parser;

pub use catalogue::CATALOGUE;
