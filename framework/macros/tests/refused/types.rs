//! Types that traced code cannot hold, pass or operate on.
#![allow(warnings)]

use std::cell::RefCell;
use tracewright::*;

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[derive(Clone, Copy, PartialEq, Traced)]
struct Point {
    x: i64,
}

#[derive(Clone, Copy, Traced)]
enum Sign {
    Plus,
    Minus,
}

impl std::ops::Mul<Sign> for i64 {
    type Output = i64;

    fn mul(self, _: Sign) -> i64 {
        -self
    }
}

#[derive(Object)]
struct Node {
    id: i64,
    count: Mut<i64>,
    log: Native<RefCell<String>>,
}

#[traced]
fn drops_a_temporary() {
    let _ = Guard; // error
}

#[traced]
fn drops_a_parameter(guard: Guard) {} // error

#[traced]
fn holds_rust_memory(text: &String) {} // error

#[traced]
fn reads_rust_memory(node: Gc<Node>) {
    let _ = &node.log; // error
}

#[traced]
fn destructures_an_object(node: &Node) -> i64 {
    let &Node { id, .. } = node; // error
    id
}

#[traced]
fn compares_structs(left: Point, right: Point) -> bool {
    left == right // error
}

#[traced]
fn applies_its_own_operator(number: i64, sign: Sign) -> i64 {
    number * sign // error
}

#[traced]
fn widens(number: i64) {
    let _ = number as i128; // error
}

impl From<u8> for Point {
    fn from(x: u8) -> Point {
        Point { x: x.into() }
    }
}

#[traced]
fn converts_an_error(result: Result<(), u8>) -> Result<(), Point> {
    result?; // error
    Ok(())
}

#[traced]
fn matches_floats(number: f64) -> bool {
    matches!(number, f64::MIN..f64::MAX) // error
}

#[opaque]
fn returns_rust_memory() -> String { // error
    String::new()
}

#[elidable]
fn takes_a_slice(bytes: &[u8]) {} // error

#[opaque(writes(Point))] // error
fn writes_no_object() {}

#[derive(Clone, Copy, Traced)] // error
struct Wide {
    number: u128, // error
}

#[traced]
fn assigns_to_what_is_frozen(items: Gc<Frozen<i64>>) {
    items[0] = 1; // error
}

#[traced]
fn indexes_a_struct(point: Point) {
    point[0]; // error
}

fn main() {}
