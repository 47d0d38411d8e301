//! Tags, families, downcasts and strings.

use tracewright::{Array, Buffer, Frozen, Gc, Str, Value, family, intern};

use crate::{Node, churn, node, wrap};

#[test]
fn integers_keep_all_their_bits() {
    for number in [0, -1, (1 << 62) - 1, 1 << 62, -(1 << 62), -(1 << 62) - 1, i64::MAX, i64::MIN] {
        let value = Value::int(number);
        churn(1);
        assert_eq!((value.as_int(), value.as_float(), value.family()), (Some(number), None, family::INT));
    }
}

#[test]
fn identical_values_have_one_hash() {
    let values =
        || [Value::int(1), Value::int(i64::MAX), Value::float(1e300), Value::float(1.0), Value::special(1)];
    let (nan, other_nan) = (Value::distinct_float(f64::NAN), Value::distinct_float(f64::NAN));
    for left in values().into_iter().chain([nan, other_nan]) {
        for right in values().into_iter().chain([nan]) {
            assert_eq!(left.identity_hash() == right.identity_hash(), left.is_identical(right));
        }
    }
}

#[test]
fn floats_keep_all_their_bits() {
    for number in [0.0, -0.0, 1.5, 1e-300, 1e300, 5e-324, f64::INFINITY, f64::NAN] {
        let value = Value::float(number);
        assert_eq!(value.as_float().map(f64::to_bits), Some(number.to_bits()));
        assert_eq!((value.as_int(), value.family()), (None, family::FLOAT));
    }
}

#[test]
fn every_value_has_a_family() {
    assert_eq!(Value::EMPTY.family(), family::EMPTY);
    assert_eq!(Value::special(0).family(), family::SPECIAL);
    assert_eq!(wrap(1).family(), 20);
    assert_eq!(Value::object(Str::new(b"")).family(), family::STR);
    assert_eq!(Value::object(Frozen::<Value>::from_slice(&[])).family(), family::FROZEN_VALUES);
    assert_eq!(Value::object(Frozen::from_slice(b"x")).family(), family::FROZEN_BYTES);
    assert_eq!(Value::object(Array::<i64>::new(1)).family(), family::OBJECT);
}

#[test]
fn a_downcast_finds_only_its_own_type() {
    let values = [
        wrap(0),
        Value::object(Array::<Value>::new(1)),
        Value::object(Array::<i64>::new(1)),
        Value::object(Array::<u8>::new(1)),
        Value::object(Buffer::<Value>::with_capacity(1)),
        Value::object(Buffer::<f64>::with_capacity(1)),
        Value::object(Frozen::<Value>::from_slice(&[])),
        Value::object(Array::<Gc<Node>>::filled(1, node(0))),
        Value::object(Array::<u64>::new(1)),
        Value::object(Array::<bool>::new(1)),
        Value::int(i64::MAX),
        Value::special(1),
        Value::EMPTY,
    ];
    let tests = [
        Value::is::<Node>,
        Value::is::<Array<Value>>,
        Value::is::<Array<i64>>,
        Value::is::<Array<u8>>,
        Value::is::<Buffer<Value>>,
        Value::is::<Buffer<f64>>,
        Value::is::<Frozen<Value>>,
    ];
    for (expected, test) in tests.into_iter().enumerate() {
        let matches: Vec<_> = (0..values.len()).filter(|&index| test(values[index])).collect();
        assert_eq!(matches, [expected]);
    }
}

#[test]
fn strings_count_code_points_and_hash_by_content() {
    let string = Str::new("né".as_bytes()).concat(Str::new("€😀".as_bytes()));
    assert_eq!((string.len(), string.char_count(), string.to_string()), (10, 4, "né€😀".into()));
    assert_eq!(string.hash(), Str::hash_of("né€😀".as_bytes()));
    assert!(string.equals(intern("né€😀")) && !string.equals(intern("né")));
    assert!(Str::try_build(1 << 32, |_| ()).is_err());
}

#[test]
fn interning_gives_one_string_across_collections() {
    let first = Str::new(b"name").interned();
    churn(2);
    tracewright::heap::collect();
    assert!(intern("name") == first && Str::new(b"name").interned() == first && intern("other") != first);
}

#[test]
fn interned_strings_are_not_kept_alive() {
    for number in 0..200_000 {
        assert_eq!(intern(number.to_string()).as_bytes(), number.to_string().as_bytes());
    }
    tracewright::heap::collect();
    assert!(tracewright::heap::stats().live_bytes < 10_000);
    assert_eq!(intern("77").as_bytes(), b"77");
}
