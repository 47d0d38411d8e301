//! A `Mut` cannot exist outside the heap, where a write to it would be recorded as a store to an object.
#![allow(warnings)]

use tracewright::*;

#[derive(Object)]
struct Counter {
    count: Mut<i64>,
}

fn constructed() -> Mut<i64> {
    Mut::new(1) // error
}

fn defaulted() -> Counter {
    Counter { count: Default::default() } // error
}

fn given_its_plain_value() -> Counter {
    Counter { count: 1 } // error
}

fn moved_out(counter: Gc<Counter>) -> Counter {
    *counter // error
}

#[derive(Clone, Copy)]
struct Local { // error
    count: Mut<i64>, // error
}

fn main() {}
