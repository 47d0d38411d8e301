//! Arrays, buffers and vectors.

use tracewright::{Array, Buffer, Frozen, Gc, OutOfMemory, Traced, Value, Vector};

use crate::{Node, churn, node, under_stress, unwrap, wrap};

#[test]
fn a_buffer_behaves_like_a_vec() {
    under_stress(|random| {
        // Large enough for cards.
        let buffer = Buffer::<Value>::with_capacity(1500);
        let mut model: Vec<i64> = Vec::new();
        for id in 0..3000 {
            let (range, other) = (random.range_in(model.len()), random.range_in(model.len()));
            match random.below(9) {
                0 if buffer.push(wrap(id)) => model.push(id),
                1 => assert_eq!(buffer.pop().map(unwrap), model.pop()),
                2 if buffer.insert(range.start, wrap(id)) => model.insert(range.start, id),
                3 if !range.is_empty() => {
                    assert_eq!(buffer.remove(range.start).map(unwrap), Some(model.remove(range.start)));
                }
                4 if buffer.splice(range.clone(), buffer, other.clone()) => {
                    model = [&model[..range.start], &model[other], &model[range.end..]].concat();
                }
                5 if buffer.extend_from(buffer, range.clone()) => model.extend_from_within(range),
                6 if buffer.set(range.start, wrap(id)) => {
                    model[range.start] = id;
                    buffer.reverse_range(range.clone());
                    model[range].reverse();
                }
                7 if buffer.resize(range.end + other.len(), wrap(id)) => {
                    model.resize(range.end + other.len(), id)
                }
                8 => churn(1),
                _ => {}
            }
            assert!(buffer.iter().map(unwrap).eq(model.iter().copied()));
        }
    });
}

#[test]
fn a_full_buffer_refuses_more() {
    let buffer = Buffer::from_slice(&[1i64, 2]);
    assert!(!buffer.push(3) && !buffer.insert(0, 3) && !buffer.extend_from_slice(&[3]) && !buffer.set(2, 3));
    assert_eq!((buffer.to_vec(), buffer.get(2)), (vec![1, 2], None));
}

#[test]
#[should_panic(expected = "index 2 is outside 2 items")]
fn an_array_checks_its_bounds() {
    Array::<u8>::new(2).set(2, 0);
}

#[test]
fn absurd_sizes_are_refused_without_a_collection() {
    for length in [1 << 40, usize::MAX / 8, usize::MAX] {
        assert_eq!(Array::<Value>::try_new(length), Err(OutOfMemory));
        assert_eq!(Buffer::<u8>::try_with_capacity(length), Err(OutOfMemory));
        assert_eq!(Vector::from_slice(&[1i64]).try_reserve(length), Err(OutOfMemory));
    }
    assert_eq!(tracewright::heap::stats().collections, 0);
}

#[test]
fn reused_large_memory_is_zero() {
    for _ in 0..100 {
        let array = Array::<i64>::new(10_000);
        assert!(array.iter().all(|item| item == 0));
        array.fill(0..10_000, -1);
    }
}

#[derive(Clone, Copy, Traced)]
enum Instruction {
    Jump(u16),
    Load { target: u8, constant: Gc<Node> },
}

#[test]
fn frozen_items_keep_their_objects_alive() {
    under_stress(|_| {
        let values = Frozen::from_fn(3000, |index| wrap(index as i64));
        let code = Frozen::from_fn(3000, |index| match index % 2 {
            0 => Instruction::Jump(index as u16),
            _ => Instruction::Load { target: 1, constant: node(index as i64 - 1) },
        });
        churn(20);
        assert!(values.iter().map(unwrap).eq(0..3000));
        let operands = code.iter().map(|instruction| match instruction {
            Instruction::Jump(target) => i64::from(target),
            Instruction::Load { target, constant } => i64::from(target) + constant.id,
        });
        assert!(operands.eq(0..3000));
    });
}

#[test]
fn a_vector_grows() {
    under_stress(|_| {
        let vector: Gc<Vector<Value>> = (0..20_000).filter(|id| id % 2 == 0).map(wrap).collect();
        assert_eq!(vector.pop().map(unwrap), Some(19_998));
        assert!(vector.to_frozen().iter().map(unwrap).eq((0..19_998).step_by(2)));
    });
}
