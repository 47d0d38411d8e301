//! Checks every rule against every set of three-bit numbers that bounds can describe. The three bits are
//! placed at the bottom of the word, at its top and at its ends, so that wrapping and signs are covered.

use super::*;
use crate::ir::{Class, Type};

const WIDTH: u32 = 3;

const PLACEMENTS: [fn(i64) -> i64; 5] = [
    |number| number,
    |number| number << (64 - WIDTH),
    |number| number << (64 - WIDTH) | i64::MAX >> (WIDTH - 1),
    |number| number.wrapping_add(i64::MIN),
    |number| number + 62,
];

/// Every range and every pattern of known bits, each with the placed numbers that are in it.
fn sets(place: fn(i64) -> i64) -> Vec<(Bounds, Vec<i64>)> {
    let half = 1 << (WIDTH - 1);
    let numbers: Vec<i64> = (-half..half).map(place).collect();
    let mut sets = Vec::new();
    for &a in &numbers {
        for &b in numbers.iter().filter(|&&b| a <= b) {
            for bounds in [Bounds::between(a, b), Bounds::with_bits(!(a | b) as u64, (a & b) as u64)] {
                let set = (bounds, numbers.iter().copied().filter(|&number| holds(bounds, number)).collect());
                assert!(holds(bounds, a) && holds(bounds, b));
                if !sets.contains(&set) {
                    sets.push(set);
                }
            }
        }
    }
    sets
}

fn holds(bounds: Bounds, number: i64) -> bool {
    let bits = number as u64;
    (bounds.low..=bounds.high).contains(&number) && bits & bounds.zeros == 0 && !bits & bounds.ones == 0
}

fn for_all_pairs(check: impl Fn(Bounds, Bounds, &[(i64, i64)])) {
    let all: Vec<_> = PLACEMENTS.into_iter().flat_map(sets).collect();
    for (left, lefts) in &all {
        for (right, rights) in &all {
            let pairs: Vec<_> = lefts.iter().flat_map(|&a| rights.iter().map(move |&b| (a, b))).collect();
            check(*left, *right, &pairs);
        }
    }
}

#[test]
fn results_are_within_their_bounds() {
    let is_binary = |opcode: &Opcode| opcode.info().operands == Some(&[Type::Word, Type::Word]);
    let opcodes: Vec<Opcode> = Opcode::ALL
        .iter()
        .copied()
        .filter(|opcode| opcode.info().class == Class::Pure)
        .filter(is_binary)
        .collect();
    for_all_pairs(|left, right, pairs| {
        for &opcode in &opcodes {
            let bounds = Bounds::of_result(opcode, left, right);
            for &(a, b) in pairs {
                let result = opcode.evaluate(&[a as u64, b as u64]);
                assert!(
                    result.is_none_or(|bits| holds(bounds, bits as i64)),
                    "{opcode:?} {a} {b}: {bounds:?}"
                );
            }
        }
    });
}

#[test]
fn overflow_is_never_missed() {
    use Opcode::*;
    for_all_pairs(|left, right, pairs| {
        for (plain, checked) in [(Add, AddChecked), (Sub, SubChecked), (Mul, MulChecked)] {
            let range = Bounds::unwrapped(plain, left, right);
            for &(a, b) in pairs {
                match checked.evaluate(&[a as u64, b as u64]) {
                    Some(result) => {
                        assert!(holds(Bounds::clamped(range), result as i64), "{checked:?} {a} {b}")
                    }
                    None => assert_eq!(Bounds::fitting(range), None, "{checked:?} {a} {b}"),
                }
            }
        }
    });
}

#[test]
fn comparisons_are_decided_and_learnt_from_soundly() {
    use Opcode::*;
    for_all_pairs(|left, right, pairs| {
        let possible = left.orderings(right);
        assert_eq!(possible.swapped(), right.orderings(left));
        for opcode in [Eq, Ne, Lt, Le, ULt, ULe] {
            let satisfying = Orderings::satisfying(opcode).unwrap();
            let narrowed = [satisfying.not(), satisfying].map(|allowed| left.given(allowed, right));
            for &(a, b) in pairs {
                let truth = opcode.evaluate(&[a as u64, b as u64]) == Some(1);
                assert_ne!(possible.decide(satisfying), Some(!truth), "{opcode:?} {a} {b}");
                assert!(
                    narrowed[usize::from(truth)].is_some_and(|left| holds(left, a)),
                    "{opcode:?} {a} {b}"
                );
            }
        }
    });
}
