//! What the macros themselves refuse.
#![allow(warnings)]

use tracewright::*;

#[derive(Clone, Copy, Traced)]
struct Point {
    x: i64,
    y: i64,
}

#[derive(Object)]
struct Counter {
    count: Mut<i64>,
}

macro_rules! zero {
    () => {
        0
    };
}

#[traced]
fn expressions(mut a: i64, mut b: i64, function: fn(i64) -> i64, point: &Point) {
    let double = |x: i64| x * 2;
    let copy = double; // error
    let items = [1, 2];
    let part = &items[1..]; // error
    let range = a..b; // error
    let borrowed = &mut a; // error
    function(1); // error
    let other = a.clone(); // error
    report(format!("{a}"), next()); // error
    let text = format!("{a}"); // error
    unsafe { std::hint::assert_unchecked(true) }; // error
    let future = async {}; // error
    Point { x: 1, y: 2 }.x = 3; // error
    increment(&mut (a + 1)); // error
    #[cfg(any())] // error
    let a = 1;
    let variant = <Option<i64>>::Some(a); // error
}

#[traced]
fn increment(number: &mut i64) {
    *number += 1;
}

#[traced]
fn loops(mut count: i64) {
    while count > 0 {} // error
    for index in 0..count {} // error
    loop {} // error
    (0..count).any(|x| x == 3); // error
}

#[traced(unroll)]
fn iterators(count: usize) {
    for index in (0..count).chain(0..2) {} // error
    for index in (0..count).map(|x| x + 1).skip(2) {} // error
    let evens = (0..count).step_by(2); // error
    (0..count).last(); // error
}

#[traced]
fn patterns(bytes: &[u8], float: f64, mut pair: (i64, i64), triple: (i64, i64, i64)) {
    let [first, rest @ ..] = bytes else { return }; // error
    let 1.5 = float else { return }; // error
    let 0.0..1.0 = float else { return }; // error
    let (ref mut left, _) = pair; // error
    let (.., last) = triple; // error
    let (zero!(), _) = pair else { return }; // error
    let ((0, other) | (other, 0)) = pair else { return }; // error
}

#[traced]
fn capitalised(N: i64) {} // error

#[traced]
fn destructuring(Point { x, y }: Point) {} // error

#[traced]
async fn suspended() {} // error

#[opaque]
fn lent(number: &mut i64) {} // error

#[traced(inline)] // error
fn unknown_argument() {}

#[opaque(reads())] // error
fn unknown_effect() {}

#[elidable]
impl Point {} // error

impl Point {
    #[traced]
    fn outside_a_block(self) {} // error
}

#[traced]
impl Point {
    #[elidable]
    #[opaque] // error
    fn two_hints(self) {}
}

#[derive(Clone, Copy, Traced)]
union Bits { word: u64 } // error

#[derive(Object)]
struct Unnamed(i64); // error

#[derive(Object)]
#[object(size = 1)] // error
struct Sized {}

fn main() {
    new!(Counter { ..panic!() }); // error
}

#[traced]
fn lists(a: Value) {
    Args::with(&[a, a], |args| args.len()); // error
    Frozen::from_slice(&[a, a]); // error
}
