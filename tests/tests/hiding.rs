//! Where several functions share a name, a trace calls the one that native code calls.
//!
//! The cases that cannot be made to agree are compile errors, in `framework/macros/tests/refused/hidden_callees.rs`.

#![deny(warnings)]

use tracewright::{Args, Frozen, Gc, Object, Traced, TracedFn, new, opaque, traced, traced_fn};
use tracewright_tests::fuzz::twins::check::{Case, check};

/// Runs a case natively and in each JIT mode, and compares the results.
fn agrees(case: Case) {
    let [deopts, _] = check(0, case).unwrap();
    assert!(deopts > 0, "no compiled code ran");
}

#[derive(Clone, Copy, Traced)]
enum Coin {
    Small,
    Large,
}

impl From<Coin> for i64 {
    fn from(coin: Coin) -> i64 {
        match coin {
            Coin::Small => 5,
            Coin::Large => 50,
        }
    }
}

impl From<Coin> for f64 {
    fn from(coin: Coin) -> f64 {
        i64::from(coin) as f64 / 100.0
    }
}

#[test]
fn an_authors_conversion_of_an_enum_is_called() {
    agrees(traced_fn!(|_, a, _, _| {
        let coin = if a & 1 == 0 { Coin::Small } else { Coin::Large };
        Some(i64::from(coin) as u64 ^ f64::from(coin).to_bits())
    }));
}

#[test]
#[allow(clippy::useless_conversion, reason = "that conversion is under test")]
fn conversions_to_a_float_keep_the_number() {
    agrees(traced_fn!(|_, a, _, float| {
        let fraction = f64::from(if float.is_nan() { 0.25 } else { float });
        Some(fraction.to_bits() ^ (f64::from(a as u32) + f64::from(a < 0) + f64::from(a as i8)).to_bits())
    }));
}

/// Methods that the standard library has only for integers of the other signedness.
#[traced]
trait Missing: Traced {
    fn signum(&self) -> u64 {
        7
    }

    fn is_multiple_of(&self, _: Self) -> bool {
        true
    }
}

#[traced]
impl Missing for u64 {}

#[traced]
impl Missing for i64 {}

#[test]
fn a_trait_may_supply_what_an_integer_lacks() {
    agrees(traced_fn!(|_, a, b, _| Some((a as u64).signum() + 8 * a.is_multiple_of(b) as u64)));
}

#[traced]
trait Constant: Traced {
    fn len(self) -> usize {
        1
    }

    fn get(self, _: usize) -> i64 {
        9
    }
}

#[traced]
impl Constant for Gc<Frozen<i64>> {}

#[opaque(writes())]
fn pair(a: i64, b: i64) -> Gc<Frozen<i64>> {
    Frozen::from_slice(&[a, b])
}

#[traced(unroll)]
fn digest(items: Gc<Frozen<i64>>) -> u64 {
    let mut digest = items.get(items.len());
    for item in items.iter() {
        digest = digest.wrapping_mul(31) ^ item;
    }
    digest as u64
}

#[test]
fn a_loop_over_items_ignores_an_authors_len_and_get() {
    agrees(traced_fn!(|_, a, b, _| Some(digest(pair(a, b)))));
}

/// The framework's twins of integers have a trait of this name.
#[derive(Object)]
struct Integer {
    value: i64,
}

#[traced]
trait Valued {
    fn value(&self) -> i64 {
        -1
    }

    fn doubled(&self) -> i64 {
        -2
    }
}

#[traced]
impl Integer {
    fn value(&self) -> i64 {
        self.value
    }

    fn doubled(&self) -> i64 {
        self.value.wrapping_mul(2)
    }
}

#[traced]
impl Valued for Integer {
    fn value(&self) -> i64 {
        3
    }
}

#[test]
fn one_function_with_a_hint_may_hide_another() {
    agrees(traced_fn!(|_, a, _, _| {
        let integer = new!(Integer { value: a });
        Some((integer.value() ^ integer.doubled() ^ Valued::value(&*integer)) as u64)
    }));
}

#[traced]
fn fail(_: Option<Args>) -> ! {
    panic!("no case fails")
}

#[opaque]
fn countdown(from: i64) -> i64 {
    const AGAIN: TracedFn<(i64,), i64> = traced_fn!(|from| countdown(from));
    if from == 0 { 0 } else { 1 + AGAIN.call((from - 1,)) }
}

#[deprecated]
#[traced]
fn old(number: i64) -> i64 {
    number & 3
}

#[test]
#[allow(deprecated)]
fn the_check_accepts_deprecated_diverging_and_recursive_callees() {
    agrees(traced_fn!(|_, a, _, _| {
        let Some(count) = old(a).checked_add(1) else { fail(None) };
        Some(countdown(count) as u64)
    }));
}
