//! The hash table.

use std::convert::Infallible;

use tracewright::{Entry, Gc, Table, Value};

use crate::{under_stress, unwrap, wrap};

fn entry(table: Gc<Table>, hash: u64, id: i64) -> Entry {
    let Ok(entry) = table.entry(hash, wrap(id), |stored| Ok::<_, Infallible>(unwrap(stored) == id));
    entry
}

fn add_int(table: Gc<Table>, number: i64) {
    table.try_insert_new(number as u64, Value::int(number), Value::int(-number)).unwrap();
}

#[test]
fn a_table_behaves_like_a_list_of_pairs() {
    under_stress(|random| {
        let hashes: [fn(i64) -> u64; 4] =
            [|id| id as u64, |id| !(id as u64) << 44, |id| id as u64 % 7, |_| u64::MAX];
        for (hash, keys) in hashes.into_iter().zip([600, 300, 60, 12]) {
            let (mut table, mut model) = (Table::new(), Vec::<(i64, i64)>::new());
            for step in 0..4000 {
                let id = random.below(keys) as i64;
                let known = model.iter().position(|&(key, _)| key == id);
                match (random.below(400), entry(table, hash(id), id), known) {
                    (0, ..) if step % 4 == 0 => {
                        table.clear();
                        model.clear();
                    }
                    (1..4, ..) => table = table.try_clone().unwrap(),
                    (4..8, ..) => table.try_reserve(random.below(40)).unwrap(),
                    (8..40, ..) => {
                        assert_eq!(table.pop_last().map(|(k, v)| (unwrap(k), unwrap(v))), model.pop())
                    }
                    (40..200, Entry::Occupied(position), Some(index)) => {
                        assert_eq!(
                            table.remove_at(position).map(|(_, v)| unwrap(v)),
                            Some(model.remove(index).1)
                        );
                    }
                    (_, Entry::Occupied(position), Some(index)) => {
                        assert!(matches!(entry(table, table.hash_at(position), id), Entry::Occupied(_)));
                        table.set_value_at(position, wrap(step));
                        model[index].1 = step;
                    }
                    (_, Entry::Vacant(vacant), None) => {
                        let position = vacant.insert(wrap(id), wrap(step)).unwrap();
                        assert_eq!(unwrap(table.key_at(position)), id);
                        model.push((id, step));
                    }
                    _ => panic!("the table and the model disagree about {id}"),
                }
                assert_eq!(table.len(), model.len());
                assert!(
                    table.iter().map(|(key, value)| (unwrap(key), unwrap(value))).eq(model.iter().copied())
                );
            }
        }
    });
}

#[test]
fn a_search_starts_again_when_the_comparison_changes_the_table() {
    let table = Table::new();
    add_int(table, 0);
    table.try_insert_new(5, wrap(5), Value::int(1)).unwrap();
    let mut calls = 0;
    let found = table.find(5, wrap(5), |_| {
        calls += 1;
        if calls == 1 {
            table.remove_at(0);
            (10..100).for_each(|number| add_int(table, number));
        }
        Ok::<_, Infallible>(true)
    });
    assert_eq!((found, calls), (Ok(Some(0)), 2));
    let emptied = table.find(5, wrap(5), |_| {
        table.clear();
        Ok::<_, Infallible>(true)
    });
    assert_eq!(emptied, Ok(None));
}

#[test]
fn a_failed_comparison_ends_the_search() {
    let table = Table::new();
    table.try_insert_new(1, wrap(1), Value::int(1)).unwrap();
    assert_eq!(table.find(1, wrap(1), |_| Err("failed")), Err("failed"));
}

#[test]
fn stale_positions_name_nothing() {
    let table = Table::new();
    (0..20).for_each(|number| add_int(table, number));
    table.clear();
    add_int(table, 1);
    table.set_value_at(19, Value::int(1));
    assert_eq!((table.key_at(19), table.remove_at(19), table.next_position(19)), (Value::EMPTY, None, None));
}

#[test]
fn a_table_used_as_a_queue_stays_small() {
    let table = Table::new();
    for number in 0..300_000 {
        add_int(table, number);
        if number >= 1000 {
            let oldest = table.next_position(0).unwrap();
            assert!(oldest < 4000);
            assert_eq!(table.remove_at(oldest).unwrap().0, Value::int(number - 1000));
        }
    }
    assert!(table.find_identical(299_000, Value::int(299_000)).is_some());
    assert_eq!(table.previous_position(usize::MAX).map(|last| table.key_at(last)), Some(Value::int(299_999)));
}
