//! What is refused only when a twin is built, which `cargo check` does not do.
#![allow(warnings)]

use tracewright::*;

#[derive(Object)]
struct Boxed {
    number: Option<i64>,
}

#[opaque]
fn takes_slots(slots: Slots) {} // error

#[opaque]
fn returns_arguments(arguments: Args) -> Args { // error
    arguments
}

#[traced]
fn allocates(number: i64) {
    takes_slots(Slots::reserve(0));
    returns_arguments(Args::NONE);
    new!(Boxed { number: Some(number) }); // error
}

#[derive(Object)]
struct Word {
    text: Native<String>,
}

fn main() {
    new!(Word { text: String::new() }).text.as_str(); // error
    let function: TracedFn<(i64,), ()> = traced_fn!(|number| allocates(number));
    std::hint::black_box(function);
}
