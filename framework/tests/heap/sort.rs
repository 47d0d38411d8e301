//! The sort.

use std::convert::Infallible;

use tracewright::{Buffer, Gc, SortError, Value, Vector, sort, sort_by_keys};

use crate::{under_stress, unwrap, wrap};

fn nodes(ids: impl IntoIterator<Item = i64>) -> Gc<Buffer<Value>> {
    ids.into_iter().map(wrap).collect::<Gc<Vector<Value>>>().buffer()
}

#[test]
fn sorting_is_stable() {
    under_stress(|random| {
        for length in [0, 1, 2, 3, 31, 32, 33, 64, 65, 500, 3000] {
            let mut ids: Vec<_> = (0..length).map(|index| random.below(50) as i64 * 10_000 + index).collect();
            let presorted = random.range_in(ids.len());
            ids[presorted].sort_by_key(|id| -id);
            let (direct, keyed) = (nodes(ids.clone()), nodes(ids.clone()));
            let key = |value| unwrap(wrap(unwrap(value) / 10_000));
            sort(direct, |a, b| Ok::<_, Infallible>(key(a) < key(b))).unwrap();
            let keys = nodes(ids.iter().map(|id| id / 10_000));
            sort_by_keys(keyed, keys, |a, b| Ok::<_, Infallible>(unwrap(a) < unwrap(b))).unwrap();
            ids.sort_by_key(|id| id / 10_000);
            assert!(direct.iter().map(unwrap).eq(ids.clone()) && keyed.iter().map(unwrap).eq(ids));
        }
    });
}

#[test]
fn ordered_input_takes_one_comparison_an_item() {
    for buffer in [nodes(0..1000), nodes((0..1000).rev())] {
        let mut calls = 0;
        let result = sort(buffer, |a, b| {
            calls += 1;
            Ok::<_, Infallible>(unwrap(a) < unwrap(b))
        });
        assert_eq!((result, calls), (Ok(()), 999));
        assert!(buffer.iter().map(unwrap).eq(0..1000));
    }
}

#[test]
fn a_wild_comparison_loses_no_item() {
    under_stress(|random| {
        let buffer = nodes(0..700);
        let result = sort(buffer, |a, _| {
            buffer.truncate(0);
            buffer.push(wrap(unwrap(a)));
            Ok::<_, Infallible>(random.below(2) == 0)
        });
        let mut ids: Vec<_> = buffer.iter().map(unwrap).collect();
        ids.sort();
        assert!(result.is_ok() && ids.into_iter().eq(0..700));
    });
}

#[test]
fn a_failed_comparison_leaves_the_buffer_alone() {
    let buffer = Buffer::from_slice(&[3i64, 2, 1, 0]);
    assert_eq!(
        sort(buffer, |a, b| if a == 0 { Err("zero") } else { Ok(a < b) }),
        Err(SortError::Comparison("zero"))
    );
    assert_eq!(buffer.to_vec(), [3, 2, 1, 0]);
}
