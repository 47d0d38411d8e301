//! Values, objects and the collector. `docs/heap.md` is the manual.
//!
//! Each thread has its own heap, made on first use and freed when the thread ends. Objects never move. The
//! collector is generational, with sticky marks: precise in the heap, conservative on the native stack.
//!
//! **The rule:** guest values may sit in locals, slots, heap objects and [`Root`]s, but never only in
//! Rust-owned memory such as a `Vec`, a `Box` or a thread-local.

mod allocator;
mod array;
mod barrier;
mod block;
mod buffer;
mod field;
mod finalisers;
mod frozen;
mod header;
mod intern;
mod items;
mod large;
mod limit;
mod marker;
mod object;
mod pacing;
mod root;
mod size_class;
mod space;
mod state;
mod string;
mod system;
#[cfg(test)]
mod tests;
mod trace;
mod value;
mod weak;

pub use allocator::{FromOutOfMemory, OutOfMemory};
pub use array::Array;
pub use buffer::Buffer;
pub use field::{Field, Mut, Native};
pub use finalisers::{finalise_later, finalise_pending};
pub use frozen::Frozen;
pub use intern::intern;
pub use items::Sequence;
pub(crate) use items::{Certain, Fallible, Policy};
pub use limit::{set_limit, take_out_of_memory};
pub use marker::Marker;
pub use object::{Gc, Object};
pub use root::Root;
pub use state::{Stats, collect, keep_alive, note_external, set_stress, stats};
pub use string::Str;
pub use trace::{Trace, Word};
pub use value::{Value, family};
pub use weak::Weak;

pub(crate) use {
    allocator::allocate,
    barrier::{write_barrier, write_barrier_for_items},
    header::{HEADER_SIZE, field_name},
    size_class::size_class,
    state::{add_root_source, add_weak_source, object_containing, remember, size_of_object},
    system::scrub_stack,
};

/// What generated code needs.
pub(crate) mod generated {
    pub use tracewright_jit::ir::Repr;

    pub use super::field::Token;
    pub use super::header::TypeInfo;
    pub use super::object::{Fields, ObjectsMustNotImplementDrop, allocate_object};
    pub use super::trace::{unsigned_repr, unsigned_to_word};
    pub use super::{Field, Marker, Object, Trace, Word};
}
