//! Twins mean what native code means. Most cases here once did not; the fuzzer's world and checker run them.

use tracewright::{Gc, traced, traced_fn};
use tracewright_tests::fuzz::twins::check::check;
use tracewright_tests::fuzz::twins::world::*;

macro_rules! cases {
    ($(fn $name:ident($w:pat, $a:pat, $b:pat, $f:pat) $body:block)*) => {$(
        #[test]
        #[allow(clippy::unit_arg, clippy::unnecessary_lazy_evaluations, reason = "odd code is what is under test")]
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
