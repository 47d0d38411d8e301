//! The ready parts for integers and strings: against an independent library, and in traces.

mod in_traces;
mod integers;
mod text;
