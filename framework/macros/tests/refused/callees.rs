//! Calls of what has no hint, and names whose case misleads.
#![allow(warnings)]

use tracewright::*;

#[derive(Clone, Copy, Traced)]
struct Point {
    x: i64,
}

impl Point {
    fn origin() -> Point {
        Point { x: 0 }
    }

    fn length(self) -> i64 {
        self.x
    }
}

fn plain(number: i64) -> i64 {
    number
}

fn Capitalised(number: i64) -> i64 {
    number
}

mod limits {
    pub const Most: i64 = 9;
}

#[traced]
fn calls_a_function(number: i64) -> i64 {
    plain(number) // error
}

#[traced]
fn calls_other_functions(number: Option<i64>) {
    std::cmp::max(1, 2); // error
    number.map(plain); // error
    drop(number); // error
}

#[traced]
fn calls_methods(point: Point) {
    point.length(); // error
    Point::origin(); // error
    point.x.isqrt(); // error
}

#[traced]
fn calls_what_looks_like_a_variant(number: i64) -> i64 {
    Capitalised(number) // error
}

#[traced]
fn matches_what_looks_like_a_variant(number: i64) -> bool {
    matches!(number, limits::Most) // error
}

fn main() {}
