//! Write an interpreter, get a JIT.
