//! Integers of every length, beside `num_bigint`.

use std::cell::Cell;

use num_bigint::BigInt as Model;
use num_integer::Integer as _;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use tracewright::parts::integer::dashu_int::UBig;
use tracewright::parts::integer::lengthy::{self, Poll};
use tracewright::parts::integer::{Integer, IntegerError, MAX_BITS, Operator, Operator::*};
use tracewright::testing::run_with;
use tracewright::{catch_interrupts, heap, simulate_signal};

const NEVER: Poll = &|| false;

fn in_vm(test: impl FnOnce(&mut fastrand::Rng) + Send) {
    run_with("", || test(&mut fastrand::Rng::with_seed(1)));
}

/// Limbs that are all ones or all zeros make the carries, and the corrections of estimates, that random ones never do.
fn random(rng: &mut fastrand::Rng, length: usize) -> Integer {
    let is_plain = rng.bool();
    let limb = |_| match rng.u8(..if is_plain { 4 } else { 9 }) {
        0 => rng.u64(..) >> rng.u8(..64),
        1..4 => rng.u64(..),
        4 => 1 << 63,
        5 | 6 => u64::MAX,
        _ => 0,
    };
    let limbs: Vec<u64> = (0..length).map(limb).collect();
    Integer::from_limbs(rng.bool(), &limbs)
}

fn any(rng: &mut fastrand::Rng) -> Integer {
    let most = [2, 3, 6, 30, 90][rng.usize(..5)];
    match rng.usize(..most) {
        0 => Integer::new([0, 1, -1, 2, -2, 10, i64::MIN, i64::MAX][rng.usize(..8)]),
        length => random(rng, length),
    }
}

/// It also checks that the number is in its one right form.
fn model(number: Integer) -> Model {
    let limbs = number.limbs();
    let bytes: Vec<u8> = limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect();
    let model: Model =
        Model::from_bytes_le(num_bigint::Sign::Plus, &bytes) * if limbs.is_negative { -1 } else { 1 };
    assert_ne!(limbs.last(), Some(&0));
    assert_eq!(number.value().as_int(), model.to_i64());
    model
}

fn expected(operator: Operator, a: &Model, b: &Model) -> Result<Model, IntegerError> {
    Ok(match operator {
        FloorDiv | FloorMod | Div | Rem if b.is_zero() => return Err(IntegerError::DivisionByZero),
        Shl | Shr | Pow if b.is_negative() => return Err(IntegerError::Negative),
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        FloorDiv => a.div_floor(b),
        FloorMod => a.mod_floor(b),
        Div => a / b,
        Rem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << b.to_u32().unwrap(),
        Shr => a >> b.to_u32().unwrap(),
        Pow => a.pow(b.to_u32().unwrap()),
    })
}

#[test]
fn each_operator_agrees_with_the_model() {
    in_vm(|rng| {
        for _ in 0..6000 {
            heap::safepoint();
            let (mut a, b) = (any(rng), any(rng));
            if rng.u8(..4) == 0 {
                // A multiple of `b`, or nearly one.
                let multiple = b.apply(Mul, random(rng, 1)).unwrap();
                a = multiple.apply(Add, Integer::new(rng.i64(-1..2))).unwrap();
            }
            let count = Integer::new([rng.i64(-2..400), 64 * rng.i64(0..5)][rng.usize(..2)]);
            let cases = [Add, Sub, Mul, FloorDiv, FloorMod, Div, Rem, And, Or, Xor].map(|it| (it, b));
            for (operator, b) in
                cases.into_iter().chain([(Shl, count), (Shr, count), (Pow, Integer::new(rng.i64(-1..5)))])
            {
                let wanted = expected(operator, &model(a), &model(b));
                assert_eq!(a.apply(operator, b).map(model), wanted, "{a} {operator:?} {b}");
            }
            assert_eq!(a.compare(b), model(a).cmp(&model(b)));
            assert_eq!(model(a.negate()), -model(a));
            assert_eq!((a.bit_length(), a.is_negative()), (model(a).bits(), model(a).is_negative()));
            assert_eq!(a.hash(), a.negate().negate().hash());
        }
    });
}

#[test]
fn floats_and_text_agree_with_the_model() {
    in_vm(|rng| {
        for _ in 0..3000 {
            let (a, radix) = (any(rng), rng.u32(2..=36));
            let text = a.to_text(radix, NEVER).unwrap();
            assert_eq!(text, model(a).to_str_radix(radix));
            assert_eq!(Integer::parse(text.to_uppercase().as_bytes(), radix).map(model), Some(model(a)));
            let float: f64 = a.to_string().parse().unwrap();
            assert_eq!(a.to_f64(), float);
            assert_eq!(Integer::from_f64(float).map(model), Model::from_f64(float));
            if let Some(whole) = Model::from_f64(float) {
                assert_eq!(a.compare_f64(float), Some(model(a).cmp(&whole)));
            }
            // Rust reads a decimal fraction with one rounding too.
            let places = rng.i64(0..700);
            let unit = Integer::new(10).apply(Pow, Integer::new(places)).unwrap();
            assert_eq!(a.ratio(unit), format!("{a}e-{places}").parse::<f64>().unwrap(), "{a}e-{places}");
        }
        for text in ["", "-", "+-1", "1_0", " 1", "12a", "1.0", "٣"] {
            assert!(Integer::parse(text.as_bytes(), 10).is_none(), "{text}");
        }
        assert_eq!(Integer::new(i64::MAX).compare_f64(f64::NAN), None);
        assert!(Integer::new(i64::MAX).compare_f64(0.5).unwrap().is_gt());
        assert_eq!(Integer::new(i64::MIN).ratio(Integer::new(0)), f64::NEG_INFINITY);
    });
}

#[test]
fn number_theory_agrees_with_the_model() {
    in_vm(|rng| {
        let of = |number: &UBig| model(Integer::from_big(number.as_ibig()));
        for _ in 0..300 {
            let [a, b, m] = [any(rng), random(rng, 2), any(rng)].map(Integer::magnitude);
            assert_eq!(of(&lengthy::gcd(&a, &m, NEVER).unwrap()), of(&a).gcd(&of(&m)));
            assert_eq!(of(&lengthy::square_root(&a, NEVER).unwrap()), of(&a).sqrt());
            if !m.is_zero() {
                assert_eq!(
                    of(&lengthy::modular_power(&a, &b, &m, NEVER).unwrap()),
                    of(&a).modpow(&of(&b), &of(&m))
                );
                assert_eq!(
                    lengthy::modular_inverse(&a, &m, NEVER).unwrap().as_ref().map(of),
                    of(&a).modinv(&of(&m))
                );
            }
        }
    });
}

#[test]
fn lengthy_operations_undo_each_other() {
    in_vm(|rng| {
        let is_same = |a: Integer, b: Integer| a.compare(b).is_eq();
        for (long, short) in [(70_000, 33_000), (140_000, 50)] {
            let (a, b) = (random(rng, long), random(rng, short));
            let product = a.apply(Mul, b).unwrap();
            assert!(is_same(product, Integer::from_big(&(&*a.as_big() * &*b.as_big()))));
            let step = Integer::new(if b.is_negative() { -7 } else { 7 });
            let near = product.apply(Add, step).unwrap();
            assert!(is_same(near.apply(FloorDiv, b).unwrap(), a));
            assert!(short > 50 || is_same(near.apply(FloorMod, b).unwrap(), step));
        }
        let power = Integer::new(-10).apply(Pow, Integer::new(300_001)).unwrap();
        let text = power.apply(Sub, Integer::new(42)).unwrap().to_text(10, NEVER).unwrap();
        assert!(text == format!("-1{}42", "0".repeat(299_999)));
        assert!(is_same(
            Integer::parse(text.as_bytes(), 10).unwrap().apply(Add, Integer::new(42)).unwrap(),
            power
        ));

        let (common, odd) = (random(rng, 40).magnitude(), UBig::from(3_u8).pow(260_000));
        let other = UBig::from(5_u8).pow(180_000);
        assert!(lengthy::gcd(&(&odd * &*common), &(other * &*common), NEVER).unwrap() == *common);
    });
}

#[test]
fn an_interrupt_ends_a_lengthy_operation() {
    in_vm(|_| {
        catch_interrupts();
        simulate_signal(2);
        assert_eq!(Integer::new(3).apply(Pow, Integer::new(1 << 29)).err(), Some(IntegerError::Interrupted));
        let (long, polls) = (UBig::ones(1 << 23), Cell::new(0));
        let second = || polls.replace(polls.get() + 1) % 2 == 1;
        let shorter = UBig::ones(1 << 22) / 3_u8 - UBig::from(7_u8).pow(9999);
        assert!(lengthy::multiply(&long, &long, &second).is_err());
        assert!(lengthy::divide(&long, &shorter, &|| true).is_err());
        assert!(lengthy::modular_power(&3_u8.into(), &long, &UBig::ones(9999), &second).is_err());
    });
}

#[test]
fn a_result_beyond_the_limit_is_refused_at_once() {
    in_vm(|_| {
        let [zero, one, two, most] = [0, 1, 2, MAX_BITS as i64].map(Integer::new);
        let vast = Integer::from(1_i128 << 100);
        for (a, operator, b) in [(one, Shl, most), (one, Shl, vast), (two, Pow, most), (two, Pow, vast)] {
            assert_eq!(a.apply(operator, b).err(), Some(IntegerError::TooLarge));
        }
        for (a, operator, result) in [(zero, Shl, 0), (one.negate(), Pow, 1), (vast.negate(), Shr, -1)] {
            assert_eq!(a.apply(operator, vast).unwrap().value().as_int(), Some(result));
        }
    });
}
