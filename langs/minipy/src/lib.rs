//! Python on Tracewright.
