//! Checks the optimiser's integer rules by running short traces before and after: each pair of operations
//! on all small numbers, and each operation on boundary values, with and without known ranges.

use tracewright_jit::ir::Opcode::*;
use tracewright_jit::ir::*;
use tracewright_jit::mock::Mock;
use tracewright_jit::opt::{Passes, optimise};

/// Every operation on two words that has a meaning of its own.
fn opcodes() -> impl Iterator<Item = Opcode> + Clone {
    let takes_words = |opcode: &Opcode| opcode.info().operands == Some(&[Type::Word, Type::Word]);
    Opcode::ALL.iter().copied().filter(takes_words).filter(|opcode| opcode.evaluate(&[1, 1]).is_some())
}

fn boundaries() -> Vec<i64> {
    let powers = [1, 2, 3, 6, 8, 31, 32, 53, 62, 63].map(|bit| 1i64 << bit);
    let near = powers.into_iter().flat_map(|power| [power.wrapping_sub(1), power, power.wrapping_add(1)]);
    let mut all: Vec<i64> =
        near.chain([0, 10, 641, 1_000_000_007]).flat_map(|n| [n, n.wrapping_neg()]).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The other operand of an operation on the latest value.
#[derive(Clone, Copy)]
enum Other {
    Right(i64),
    Left(i64),
    Input,
}

/// A chain of operations on one input, which is assumed to lie in a range.
fn chain((low, high): (i64, i64), steps: &[(Opcode, Other)]) -> Trace {
    let mut trace = Trace { exits: vec![Exit::default()], ..Trace::default() };
    let word = |trace: &mut Trace, number: i64| trace.push(Op::constant(Type::Word, number as u64));
    let input = trace.push(Op::input(Type::Word));
    for args in [[word(&mut trace, low), input], [input, word(&mut trace, high)]] {
        let is_inside = trace.push(Op::new(Le, &args, Detail::None));
        trace.push(Op::new(Guard, &[is_inside], Detail::None));
    }
    let result = steps.iter().fold(input, |latest, &(opcode, other)| {
        let args = match other {
            Other::Right(number) => [latest, word(&mut trace, number)],
            Other::Left(number) => [word(&mut trace, number), latest],
            Other::Input => [latest, input],
        };
        let exit = (opcode.info().class == Class::Guard).then_some(ExitId(0));
        trace.push(Op { exit, ..Op::new(opcode, &args, Detail::None) })
    });
    trace.push(Op::new(Finish, &[result], Detail::None));
    trace
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Gives(u64),
    Leaves,
    Undefined,
}

fn run(trace: &Trace, input: i64) -> Outcome {
    let mut values = [0; 64];
    for (id, op) in trace.iter() {
        let [left, right] = [0, 1].map(|index| op.args.get(index).map_or(0, |arg| values[arg.index()]));
        values[id.index()] = match (op.opcode, op.as_constant().or(op.opcode.evaluate(&[left, right]))) {
            (_, Some(bits)) => bits,
            (Input, _) => input as u64,
            (Guard, _) if left != 0 => 0,
            (Finish, _) => return Outcome::Gives(left),
            _ if op.exit.is_some() => return Outcome::Leaves,
            _ => break,
        };
    }
    Outcome::Undefined
}

fn check(mock: &Mock, range: (i64, i64), steps: &[(Opcode, Other)], inputs: &[i64]) {
    let before = chain(range, steps);
    // SAFETY: the trace has no loads or calls.
    let after = unsafe { optimise(&before, Passes::ALL, &mock.runtime(), &mut |_| ()) };
    for &input in inputs {
        let expected = run(&before, input);
        if expected != Outcome::Undefined {
            assert_eq!(run(&after, input), expected, "on {input}\nbefore:\n{before}after:\n{after}");
        }
    }
}

const ANY: (i64, i64) = (i64::MIN, i64::MAX);

#[test]
fn pairs_of_operations_on_all_small_numbers() {
    let mock = Mock::new();
    let others = (-2..=4).map(Other::Right).chain([Other::Left(0), Other::Left(3), Other::Input]);
    let steps = opcodes().flat_map(|opcode| others.clone().map(move |other| (opcode, other)));
    let inputs: Vec<i64> = (-8..8).chain([i64::MIN, i64::MIN + 1, i64::MAX - 1, i64::MAX]).collect();
    for first in steps.clone() {
        for second in steps.clone() {
            for range in [ANY, (-8, 7), (0, 7)] {
                check(&mock, range, &[first, second], &inputs);
            }
        }
    }
}

#[test]
fn single_operations_on_boundary_values() {
    let (mock, boundaries) = (Mock::new(), boundaries());
    let ranges =
        [ANY, (0, i64::MAX), (i64::MIN, -1), (1, 1 << 32), (-1 << 62, (1 << 62) - 1), (0, 1), (8, 8)];
    for (opcode, range) in opcodes().flat_map(|opcode| ranges.map(|range| (opcode, range))) {
        for other in boundaries.iter().flat_map(|&number| [Other::Right(number), Other::Left(number)]) {
            check(&mock, range, &[(opcode, other)], &boundaries);
        }
    }
}

#[test]
fn pairs_of_shifts() {
    let (mock, boundaries) = (Mock::new(), boundaries());
    let shifts = [Shl, Shr, Sar]
        .map(|shift| [1, 2, 31, 32, 33, 62, 63, 64, 65].map(|count| (shift, Other::Right(count))));
    for &first in shifts.as_flattened() {
        for &second in shifts.as_flattened() {
            for range in [ANY, (-1 << 31, (1 << 31) - 1), (-1 << 31, 1 << 31), (0, 1)] {
                check(&mock, range, &[first, second], &boundaries);
            }
        }
    }
}

/// A wrong multiplier shows first at the largest dividends that are next to a multiple of the divisor.
#[test]
fn division_by_constants_at_the_extreme_multiples() {
    let mock = Mock::new();
    for divisor in (-40..=1200).chain(boundaries()).filter(|&divisor| divisor != 0) {
        let multiples = [i64::MIN.into(), 0, i64::MAX.into(), i128::from(u64::MAX)]
            .map(|extreme| extreme - extreme % i128::from(divisor));
        let near = multiples.into_iter().flat_map(|multiple| [multiple - 1, multiple, multiple + 1]);
        let inputs: Vec<i64> = near.map(|number| number as i64).chain([i64::MIN, i64::MAX]).collect();
        for opcode in [Div, Rem, UDiv, URem, FloorDiv, FloorMod] {
            for range in [ANY, (0, i64::MAX)] {
                check(&mock, range, &[(opcode, Other::Right(divisor))], &inputs);
            }
            let small: i64 = (1 << tracewright_jit::opt::SMALL_DIVIDEND_BITS) - 1;
            let multiple = small - small.checked_rem(divisor).unwrap_or(0);
            check(
                &mock,
                (0, small),
                &[(opcode, Other::Right(divisor))],
                &[0, (multiple - 1).max(0), multiple, small],
            );
        }
    }
}
