//! A constant in lower case looks like a binding. This is a lint, so it shows only in a file with no other error.
#![allow(warnings)]

use tracewright::*;

const limit: i64 = 9;

#[traced]
fn is_limit(number: i64) -> bool {
    match number {
        limit => true, // error
        _ => false,
    }
}

fn main() {}
