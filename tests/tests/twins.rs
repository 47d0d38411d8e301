//! Twins mean what native code means. Most cases here once did not; the fuzzer's world and checker run them.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, Neg};

use tracewright::testing::{MODES, run_with};
use tracewright::{
    Flow, Frame, Frozen, Gc, Site, Slots, Str, Traced, Value, Vector, opaque, run, traced, traced_fn,
};
use tracewright_tests::fuzz::twins::check::check;
use tracewright_tests::fuzz::twins::world::*;

macro_rules! cases {
    ($(fn $name:ident($w:pat, $a:pat, $b:pat, $f:pat) $body:block)*) => {$(
        #[test]
        #[allow(clippy::unit_arg, clippy::unnecessary_lazy_evaluations, clippy::manual_swap, reason = "odd code is what is under test")]
        fn $name() {
            #[traced(unroll)]
            fn case($w: Gc<World>, $a: i64, $b: i64, $f: f64) -> u64 $body

            for seed in 0..4 {
                let [deopts, _] = check(seed, traced_fn!(|w, a, b, f| Some(case(w, a, b, f)))).unwrap();
                assert!(deopts > 0);
            }
        }
    )*};
}

const ZERO: f64 = 0.0;

cases! {
    fn a_method_leaves_a_mutable_receiver_alone(_, a, b, _) {
        let mut x = a;
        let sum = x.wrapping_add(b) ^ x.wrapping_shl(b as u32);
        x ^= sum;
        x as u64
    }

    fn a_float_constant_matches_both_zeros(_, a, _, _) {
        let number = if a & 4 == 0 { -0.0 } else { 1.0 } * (a & 1) as f64 - 0.0;
        matches!(f64::from_bits(number.to_bits() | ((a & 2) as u64) << 62), ZERO) as u64
    }

    fn the_closures_of_options_are_inlined(_, a, b, _) {
        let mut seen = 0;
        let odd = (a & 1 == 1).then(|| b & 255).filter(|&x| { seen += 1; x != 3 });
        let chained = odd.map(|x: i64| x.checked_sub(a).map(|y| (x, y))).and_then(|pair| pair).map_or(seen, |(x, y)| x ^ y);
        let flags = odd.is_some_and(|x| x > 9) as i64 + 2 * odd.is_none_or(|x| x < 99) as i64;
        (chained ^ flags ^ odd.or_else(|| b.checked_add(a)).map(i64::signum).unwrap_or_else(|| -> i64 { seen + 7 })) as u64
    }

    fn the_closures_of_results_are_inlined(_, a, b, _) {
        let sum = a.checked_add(b).filter(|x| *x & 2 == 0).ok_or_else(|| b & 15);
        let halved = sum.map(|x| x >> 1).and_then(|x| if x & 4 == 0 { Ok(x) } else { Err(3) }).map_err(|e| (e, true));
        let recovered = halved.or_else(|(e, _)| if e > 7 { Ok(-e) } else { Err(e as u8) });
        (recovered.unwrap_or_else(|e| e as i64) ^ sum.map_or(5, |x| x & 1) ^ halved.is_ok_and(|x| x < 0) as i64) as u64
    }

    fn a_match_guard_may_bind(_, a, b, _) {
        match (a & 3, b) {
            (0, x) if let Some(x) = x.checked_add(a) => x as u64,
            (1 | 2, x) if x & 1 == 0 && let Ok(mut low) = u8::try_from(x & 511) && low > 9 => { low -= 9; low as u64 ^ x as u64 }
            (tag, _) => tag as u64,
        }
    }

    fn an_inclusive_range_reaches_the_ends_of_its_type(_, a, b, _) {
        let mut sum = 0u64;
        for i in (252 + (a & 3) as u8)..=u8::MAX { if i == 254 { continue; } sum = sum * 3 + i as u64; }
        for i in ((a & 1) as u8..=(b & 3) as u8).rev() { sum = sum * 5 + i as u64; }
        sum
    }

    fn arrays_and_names_can_be_made(_, a, b, f) {
        let (items, name) = (tracewright::Array::filled(1 + (a & 3) as usize, b), tracewright::intern("name"));
        let refused = tracewright::Array::<u8>::try_new(if a & 4 == 0 { 2 } else { usize::MAX / 4 }).is_err();
        (items.get(items.len() - 1) ^ name.byte((b & 3) as usize) as i64 ^ refused as i64 ^ f.rem_euclid(7.0) as i64) as u64
    }

    fn a_loop_over_items_reads_each_when_it_is_reached(w, a, b, _) {
        let mut sum = a;
        'words: for (index, word) in w.words.iter().enumerate() {
            w.words.set((index + 1) & 3, word ^ b);
            for entry in w.table.iter().rev() {
                if (entry as i64 ^ a) & 7 == 0 { continue 'words }
                sum = sum.wrapping_mul(3) ^ entry as i64 ^ word;
            }
        }
        for (index, byte) in w.bytes.iter().enumerate().rev() {
            if index as i64 == b & 7 { break }
            sum = sum.wrapping_mul(5) ^ byte as i64;
        }
        sum as u64
    }

    fn a_unit_argument_has_a_place_in_the_row(_, a, _, _) {
        let mut unit = ();
        exchange({}, &mut unit);
        a as u64
    }
}

#[derive(Clone, Copy, Traced)]
struct Money(i64);

#[traced]
impl Add for Money {
    type Output = Money;

    fn add(self, other: Money) -> Self::Output {
        Money(self.0.wrapping_add(other.0))
    }
}

/// It differs from `+`, and has an effect, so a trace that took one for the other or ran it twice would show.
#[traced]
impl AddAssign<Gc<World>> for Money {
    fn add_assign(&mut self, world: Gc<World>) {
        world.wide.set(world.wide.get().wrapping_add(1));
        self.0 = self.0.wrapping_add(world.wide.get());
    }
}

#[traced]
impl Mul<Money> for i64 {
    type Output = Money;

    #[elidable]
    fn mul(self, money: Money) -> Money {
        Money(self.wrapping_mul(money.0))
    }
}

#[traced]
impl Neg for Money {
    type Output = Self;

    fn neg(self) -> Self {
        Money(!self.0)
    }
}

#[traced]
impl PartialEq for Money {
    fn eq(&self, other: &Money) -> bool {
        self.0 & 3 == other.0 & 3
    }
}

#[traced]
impl PartialOrd for Money {
    fn partial_cmp(&self, other: &Money) -> Option<Ordering> {
        Some((self.0 & 3).cmp(&(other.0 & 3)))
    }
}

#[traced]
impl From<u8> for Money {
    fn from(cents: u8) -> Money {
        Money(cents as i64 + 1000)
    }
}

#[traced]
fn small(number: i64) -> Result<i64, u8> {
    if number & 2 == 0 { Ok(number) } else { Err(number as u8) }
}

#[traced]
fn converted(a: i64, b: i64) -> Result<i64, Money> {
    let widened = || -> Result<i64, u32> { Ok(small(b)? ^ 1) };
    Ok(small(a)? ^ widened().unwrap_or_else(|error| error.into()))
}

#[traced]
fn seven() -> i64 {
    7
}

#[traced]
fn perhaps() -> Option<i64> {
    Some(9)
}

#[opaque]
fn complain(world: Gc<World>, message: &str) -> u64 {
    world.byte.set(world.byte.get().wrapping_add(1));
    Str::hash_of(message.as_bytes())
}

fn owning(message: String, extra: i64) -> u64 {
    Str::hash_of(message.as_bytes()) ^ extra as u64
}

const TABLE: [i64; 4] = [3, 1, 4, 1];

cases! {
    fn collections_can_be_indexed(w, a, b, _) {
        let (i, j, vector, slots) = ((a & 3) as usize, (b & 3) as usize, Vector::new(), Slots::reserve(2));
        vector.push(a);
        vector[0] ^= w.table[j] as i64;
        w.words[i] = w.words[j] ^ vector[0];
        (w.bytes[i], w.bytes[j]) = (w.bytes[j], w.bytes[i]);
        slots[1] = Value::int(b & 255);
        slots[0] = slots[1];
        let arguments = slots.args(0, 2);
        let Some([first, _]) = arguments.to_array() else { return 0 };
        assert!(arguments[1] == first && Frozen::of(arguments)[0] == first);
        let result = first.as_int().unwrap() ^ matches!(w.shapes[i], Shape::One(_) if w.words[0] > 0) as i64;
        slots.release();
        (result ^ vector.iter().fold(0, |all, each| all ^ each)) as u64
    }

    fn arrays_are_values(_, a, b, _) {
        let (mut row, same) = ([a, b, 5], [b; 2]);
        row[(a & 1) as usize] ^= TABLE[(b & 3) as usize];
        let mut all = row.len() as i64 ^ same[1];
        for item in row { all = all.wrapping_mul(3) ^ item; }
        all ^= TABLE.iter().sum::<i64>() ^ row.iter().copied().max().unwrap() ^ same.iter().any(|&x| x > 3) as i64;
        (match [row[0] & 1, all] { [0, x] => x, [x, ..] => x ^ row[1] }) as u64
    }

    fn a_pattern_can_be_assigned_to(_, a, b, _) {
        let (mut x, mut y, mut point) = (a, b, ORIGIN);
        (x, y) = (y, x);
        [point.pair.0, _] = [x ^ point.pair.0, y];
        Money(y) = Money(y >> 1);
        (x ^ y.wrapping_mul(3) ^ point.pair.0.wrapping_mul(5)) as u64
    }

    fn operators_can_be_overloaded(w, a, b, _) {
        let mut money = -(Money(a) + 3 * Money(b));
        money += w;
        let flags = (money == Money(a)) as i64 + 2 * (money != Money(b)) as i64 + 4 * (money < Money(b)) as i64;
        (money.0 ^ flags) as u64
    }

    fn errors_are_converted(_, a, b, _) {
        let (named, inferred): (_, Money) = (Money::from(a as u8), (b as u8).into());
        (converted(a, b).unwrap_or_else(|money| money.0) ^ (named + inferred).0) as u64
    }

    fn a_function_may_recover(_, a, b, _) {
        let option = small(a).ok();
        (option.unwrap_or_else(seven) ^ option.or_else(perhaps).unwrap() ^ small(b).unwrap_or_else(i64::from)) as u64
    }

    fn closures_capture_and_return(_, a, b, _) {
        let (mut total, mut base) = (0i64, a);
        let shifted = move |x: i64| x ^ base;
        base ^= b;
        let mut add = |x: i64| { if x & 1 == 0 { return false; } total = total.wrapping_add(shifted(x)); true };
        let count = add(a) as i64 + add(b.wrapping_add(shifted(1))) as i64;
        let tried = small(a).ok().and_then(|x| Some(x.checked_add(b)? ^ 1)).map(shifted);
        (total ^ count ^ base ^ tried.unwrap_or(3)) as u64
    }

    fn iterators_become_loops(w, a, b, _) {
        let (n, mut seen, mut all) = ((a & 7) as usize, 0, b);
        for (i, (x, y)) in w.words.iter().zip(w.table.iter().rev()).enumerate().skip(n & 1).rev() {
            all = all.wrapping_mul(3) ^ i as i64 ^ x ^ y as i64;
        }
        for i in (-3..(b & 7) as i32).step_by(n + 1).take(3).rev() { all = all.wrapping_mul(5) ^ i as i64; }
        let sum: usize = (0..n).map(|i| { seen += 1; i * i }).filter(|x| x & 1 == 0).skip(1).take(2).sum();
        let found = (1..).zip(w.bytes.iter()).find(|&(i, x)| x as i64 + i > a & 3).map_or(0, |it| it.0);
        let place = w.words.iter().position(|x| x == a).unwrap_or(9) + (0..n).filter_map(|i| i.checked_sub(2)).count();
        let flags = w.table.iter().all(|x| x as i64 != b) as i64 + 2 * (2..9).contains(&a) as i64;
        (0..n).take_while(|&i| i as i64 != b).enumerate().step_by(2).for_each(|(i, x)| seen += i + x);
        (all ^ found << 8 ^ flags << 12) as u64 ^ (sum << 16 ^ place << 24 ^ seen << 32) as u64
    }

    fn text_is_made_in_the_call_that_takes_it(w, a, b, f) {
        let (name, width) = (tracewright::intern("name"), (b & 7) as usize);
        match a & 3 {
            0 => complain(w, "plain"),
            1 => complain(w, &format!("{name} {a:width$} {} {x:?}", w.words[1], x = f)),
            2 => owning(b.to_string(), a),
            _ => Str::new(format!("{}", w.wide.get()).as_bytes()).hash(),
        }
    }
}

macro_rules! substituted {
    ($sum:expr, $label:lifetime, $name:ident) => {
        #[traced]
        fn tripled(a: i64) -> i64 {
            let mut $name = a & 7;
            let x = 1;
            $name += x;
            ($sum * 3, $label: { (a, 'outer: { if a & 1 == 0 { break $label $name } if a & 8 == 0 { break 'outer 0 } 8 }).1 }).1 + $sum * 3
        }
    };
}

substituted!(1 + 2, 'outer, x);

#[test]
fn what_macro_rules_substitutes_keeps_its_brackets_and_hygiene() {
    assert_eq!((tripled(2), tripled(9)), (12, 17));
    check(0, traced_fn!(|_, a, _, _| Some(tripled(a) as u64))).unwrap();
}

/// Sums some items of an open range, which starts one higher in each round.
#[derive(Clone, Copy, Traced)]
struct Climb {
    #[green]
    site: Gc<Site>,
    #[green]
    stride: usize,
    start: u8,
    last: u8,
    total: u64,
}

#[traced(unroll)]
impl Frame for Climb {
    type Output = u64;

    fn step(&mut self) -> Flow<u64> {
        for item in (self.start..).step_by(self.stride).take(3) {
            self.total += item as u64;
        }
        if self.start == self.last {
            return Flow::Done(self.total);
        }
        self.start += 1;
        Flow::Loop(self.site)
    }

    fn overflow() -> u64 {
        0
    }
}

#[test]
fn an_open_range_overflows_in_a_trace_as_it_does_natively() {
    for (stride, last, overflows) in [(1, 252, false), (1, 253, true), (7, 240, false), (7, 245, true)] {
        let climb = || {
            let site = Site::new();
            let frame = Climb { site, stride, start: 0, last, total: 0 };
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(site, frame))).ok()
        };
        let wrapped =
            (0..=u64::from(last)).flat_map(|start| (0..3).map(move |n| (start + n * stride as u64) & 255));
        let expected = (!overflows || !cfg!(debug_assertions)).then(|| wrapped.sum());
        for (mode, jit) in MODES {
            assert_eq!(run_with(jit, climb).0, expected, "{mode}, by {stride} up to {last}");
        }
    }
}
