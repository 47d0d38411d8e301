//! Containers that keep their contents where the collector sees them.

mod sort;
mod table;
mod vector;
mod weak_list;

pub use sort::{SortError, sort, sort_by_keys};
pub use table::{Entry, Table, Vacant};
pub use vector::Vector;
pub use weak_list::WeakList;
