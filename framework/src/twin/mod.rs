//! What generated twins call, and the twins of the framework's primitives. None of it is stable.
//!
//! A twin takes its function's arguments, a row of shadows, and the recorder. The row holds the shadows of
//! the arguments from index 1 on, and gets that of the result at index 0.

mod arithmetic;
mod arrays;
mod expression;
mod fields;
mod hints;
mod items;
mod lists;
pub mod methods;
mod operators;
mod residual;
mod slots;
mod traced_fn;
mod traits;
mod values;
mod words;

pub use crate::heap::generated::{Marker, Storable, Trace};
pub use crate::hints::{Declared, Hinted, Written};
pub use crate::record::{CONST, Recorder, Shadow};
pub use crate::{
    __carried_by_value as carried_by_value, __fieldless_enum as fieldless_enum, __held_object as held_object,
    __layout_unknown as layout_unknown,
};
pub use arithmetic::{Comparable, Operator, Primitive, Scalar, cast};
pub use expression::*;
pub(crate) use fields::held_part;
pub use fields::{
    Container, InHeap, allocate, field, initialise, initialise_word, load_word, writes_all, writes_field,
};
pub use hints::{
    any_is_attached, at_line, follows_steps, is_constant, promote, specialise, stack_is_low, varies_widely,
};
pub(crate) use items::collection;
pub use items::*;
pub use lists::{ValueList, begin_spread, end_spread};
pub use operators::*;
pub use residual::{Carry, passed, residual};
pub use traced_fn::{Pair, TracedFn, traced_fn};
pub use tracewright_jit::ir::Repr;
pub use tracewright_macros::{
    name_functions_in_lower_case_and_constants_in_upper_case, the_callee_needs_traced_elidable_or_opaque,
};
pub use traits::{Destructure, Held, Local, Traced, WithoutHint, Word, longest};
pub(crate) use words::flatten;
