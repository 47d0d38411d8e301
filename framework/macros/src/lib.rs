//! The attributes and derives of Tracewright.
