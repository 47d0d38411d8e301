//! Control of the collector. The types that live in the heap, such as [`Value`] and [`Gc`], are at the crate's root.
//!
//! Each VM has its own heap, made on first use and freed when its first thread ends. Objects never move. The collector is
//! generational and incremental, with sticky marks: precise in the heap, conservative on the native stack.
//!
//! **Allocation never collects.** A collection comes only at a *safepoint*: where guest code runs, at a poll such as
//! [`safepoint`] or [`take_interrupt`](crate::take_interrupt), where another thread or fiber may run, and where one is asked for. So code that does none of
//! these may keep guest values in a `Vec`, a `Box` or a `HashMap`. Across a safepoint they must be in locals, slots,
//! heap objects or [`Root`]s. A debug build panics on the use of one that was not.

mod age;
mod allocator;
mod array;
mod barrier;
mod block;
mod buffer;
mod caches;
mod char_index;
mod cycles;
mod external;
mod field;
mod finalisers;
mod frozen;
mod hash_key;
mod header;
mod intern;
mod items;
mod large;
mod limit;
mod major;
mod marker;
mod native;
mod native_stack;
mod object;
mod order;
mod pacing;
mod pins;
mod recent;
mod request;
mod resources;
mod root;
mod safepoints;
mod size_class;
mod space;
mod stacks;
mod state;
mod string;
#[cfg(test)]
mod tests;
mod trace;
pub(crate) mod turns;
mod value;
mod vm_state;
mod walk;
mod weak;

pub use allocator::FromOutOfMemory;
pub use cycles::ignore_in_cycles;
pub use external::External;
pub use finalisers::{
    any_awaits_finaliser, awaits_finaliser, cancel_finaliser, finalise_all, finalise_later, finalise_pending,
    hold_finalisers,
};
pub use hash_key::set_hash_seed;
pub use items::Sequence;
pub use limit::{is_out_of_memory, note_address_space, set_limit, take_out_of_memory};
pub use request::{collect_and_finalise, collect_recent_and_finalise};
pub use resources::{Effort, Resource, Resources};
pub use safepoints::{collect_before_refusing, safepoint};
pub use state::{Stats, collect, keep_alive, keep_cycles, note_external, reset_peak, set_stress, stats};
pub use trace::Storable;
pub use walk::{Sight, referents, roots};

/// What authors import from the crate's root, so that each item has one public path.
pub(crate) mod at_root {
    pub use super::allocator::OutOfMemory;
    pub use super::array::Array;
    pub use super::buffer::Buffer;
    pub use super::field::Mut;
    pub use super::frozen::Frozen;
    pub use super::intern::intern;
    pub use super::limit::check_heap_limit;
    pub use super::native::{Loan, Native, Valueless};
    pub use super::object::{Gc, Object};
    pub use super::root::Root;
    pub use super::stacks::{Stack, on_switch};
    pub use super::string::Str;
    pub use super::value::{DistinctNan, Value, family};
    pub use super::vm_state::{set_vm_state, vm_state};
    pub use super::weak::Weak;
}

pub(crate) use at_root::*;
pub(crate) use items::{Certain, Fallible, Policy};
pub(crate) use request::{Exact, set_exact_source};
pub(crate) use {field::Field, marker::Marker, trace::Trace};

pub(crate) use {
    allocator::{allocate, allocate_sized},
    barrier::{write_barrier, write_barrier_for_items},
    caches::{Retained, new_cache, new_value_cache},
    cycles::ignore_own_in_cycles,
    finalisers::{Own, finalise_own, own_due, postpone_finalisers},
    header::{HEADER_SIZE, field_name, fields},
    limit::limit,
    native::InHeapMarker,
    native_stack::scrub_stack,
    pins::Pins,
    safepoints::safepoint_of,
    size_class::size_class,
    state::{
        add_weak_source, hasten_collection, object_containing, remember, set_waiting_source, size_of_object,
    },
    string::copy_bytes,
    trace::with_words_at,
};

/// What generated code needs.
pub(crate) mod generated {
    pub use tracewright_jit::ir::Repr;

    pub use super::field::{Field, Token};
    pub use super::header::{FieldInfo, TypeInfo};
    pub use super::marker::Marker;
    pub use super::native::must_be_valueless;
    pub use super::object::{Fields, Object, ObjectsMustNotImplementDrop, allocate_object};
    pub use super::trace::{Storable, Trace, unsigned_repr, unsigned_to_word};
}
