//! The object model's behaviour without a JIT. `tests/tests/object_model` reads its traces.

use super::map::{MAX_DEPTH, MAX_FAN_OUT, MAX_PINNED};
use super::*;
use crate::heap::collect;
use crate::{Gc, Object, Str, Table, intern, new, opaque, traced_fn};

#[derive(Object)]
struct Instance {
    attributes: Attributes,
}

#[derive(Object)]
struct Small {
    attributes: CompactAttributes,
}

fn instance(class: Gc<Class>) -> Gc<Instance> {
    new!(Instance { attributes: class.root() })
}

fn name(index: usize) -> Gc<Str> {
    intern(format!("name{index}"))
}

fn int(number: usize) -> Value {
    Value::int(number as i64)
}

fn subclass(base: Gc<Class>) -> Gc<Class> {
    let class = Class::new();
    class.set_order(std::iter::once(class).chain(base.order().iter()));
    class
}

fn listing(entry: impl Fn(usize) -> Option<Entry>) -> Vec<(String, i64)> {
    let text = |key: Value| String::from_utf8_lossy(key.downcast::<Str>().unwrap().as_bytes()).into_owned();
    std::iter::successors(entry(0), |last| entry(last.next))
        .map(|entry| (text(entry.key), entry.value.as_int().unwrap()))
        .collect()
}

/// How much more is alive after `work` than before it.
fn bytes_kept(work: impl FnOnce()) -> usize {
    collect();
    let before = crate::heap::stats().live_bytes;
    work();
    collect();
    crate::heap::stats().live_bytes.saturating_sub(before)
}

#[test]
fn five_attributes_take_64_bytes() {
    assert_eq!(size_of::<Instance>() + crate::heap::HEADER_SIZE, 64);
    let class = Class::new();
    let all = crate::Array::<Value>::new(10_000);
    let kept = bytes_kept(|| {
        for index in 0..all.len() {
            let object = instance(class);
            (0..5).for_each(|slot| object.attributes.set(name(slot), int(index)));
            all.set(index, Value::object(object));
        }
    });
    assert_eq!((kept + all.len() / 2) / all.len(), 64);
    crate::heap::keep_alive(all);
}

#[test]
fn objects_with_the_same_names_share_a_map() {
    let class = Class::new();
    let (first, second, third) = (instance(class), instance(class), instance(class));
    for index in 0..20 {
        first.attributes.set(name(index), int(index));
        second.attributes.set(name(index), int(index + 1));
        if index != 7 {
            third.attributes.set(name(index), int(index));
        }
    }
    assert!(first.attributes.map() == second.attributes.map());
    assert_eq!(first.attributes.remove(name(7)), int(7));
    assert!(first.attributes.map() == third.attributes.map());
}

/// Compares a holder with a list of pairs under random operations that cross every boundary of size.
macro_rules! agrees_with_a_list {
    ($test:ident, $object:ident) => {
        #[test]
        fn $test() {
            let classes = [Class::new(), Class::new()];
            let mut seed = 1u64;
            let mut random = |limit: usize| {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                (seed >> 33) as usize % limit
            };
            for names in [3, 7, 12, 40, 300] {
                let object = new!($object { attributes: classes[0].root() });
                let attributes = &object.attributes;
                let mut model: Vec<(String, i64)> = Vec::new();
                attributes.set_hidden(int(0), int(99));
                for step in 0..1500 {
                    let index = random(names);
                    let found = model.iter().position(|(key, _)| *key == format!("name{index}"));
                    let expected = found.map_or(Value::EMPTY, |at| Value::int(model[at].1));
                    assert_eq!(attributes.get(name(index)), expected);
                    match (random(10), found) {
                        (0, _) => attributes.set_class(classes[random(2)]),
                        (1 | 2, _) => {
                            assert_eq!(attributes.remove(name(index)), expected);
                            found.map(|at| model.remove(at));
                        }
                        (_, found) => {
                            attributes.set(name(index), Value::int(step));
                            match found {
                                Some(at) => model[at].1 = step,
                                None => model.push((format!("name{index}"), step)),
                            }
                        }
                    }
                    assert_eq!(attributes.len(), model.len());
                    assert_eq!(
                        attributes.last().map(|last| last.value),
                        model.last().map(|last| Value::int(last.1))
                    );
                }
                assert_eq!(listing(|position| attributes.entry(position)), model);
                attributes.clear();
                assert!(attributes.is_empty());
                assert_eq!(attributes.get_hidden(int(0)), int(99));
            }
        }
    };
}

agrees_with_a_list!(attributes_agree_with_a_list, Instance);
agrees_with_a_list!(compact_attributes_agree_with_a_list, Small);

#[test]
fn many_or_ever_new_names_go_to_a_table() {
    let class = Class::new();
    let deep = instance(class);
    for index in 0..=MAX_DEPTH as usize {
        assert_eq!(deep.attributes.map().place(name(index)), Place::Absent);
        deep.attributes.set(name(index), int(index));
    }
    assert_eq!(deep.attributes.map().place(name(0)), Place::Table);

    let class = Class::new();
    let kept = crate::Vector::new();
    for index in 0..=MAX_FAN_OUT {
        let object = instance(class);
        object.attributes.set(name(index), int(index));
        kept.push(object);
        assert_eq!(object.attributes.map().place(name(index)) == Place::Table, index == MAX_FAN_OUT);
    }
}

#[test]
fn names_in_the_source_get_maps_until_the_class_is_full() {
    let (class, most) = (Class::new(), MAX_PINNED as usize);
    for index in 0..most + 10 {
        assert_eq!(class.root().with(name(index)).is_some(), index < most);
    }
    collect();
    for index in [0, MAX_FAN_OUT, most - 1, most] {
        let object = instance(class);
        object.attributes.set(name(index), int(index));
        assert_eq!(object.attributes.get(name(index)), int(index));
        assert_eq!(class.root().with(name(index)) == Some(object.attributes.map()), index < most);
    }
}

#[test]
fn iteration_goes_on_from_a_name() {
    for count in [3, 300] {
        let object = instance(Class::new());
        let attributes = &object.attributes;
        attributes.set_view(int(77));
        (0..count).for_each(|index| attributes.set(name(index), int(index)));
        attributes.remove(name(1));
        let after = |index| attributes.entry(attributes.entry_of(name(index))?.next).map(|entry| entry.value);
        assert_eq!([after(0), after(1), after(count - 1)], [Some(int(2)), None, None]);
    }
}

#[test]
fn a_view_keeps_the_slots_and_a_table_can_be_shared() {
    let class = Class::new();
    let (first, second) = (instance(class), instance(class));
    first.attributes.set(name(0), int(1));
    first.attributes.set_view(int(77));
    first.attributes.set(name(1), int(2));
    assert!(matches!(first.attributes.map().place(name(1)), Place::Slot(_)));
    assert_eq!(first.attributes.len(), 2);

    let table = first.attributes.materialise();
    assert!(table == first.attributes.materialise());
    second.attributes.set(name(5), int(5));
    second.attributes.adopt(table);
    second.attributes.set(name(0), int(3));
    assert_eq!(listing(|at| first.attributes.entry(at)), [("name0".into(), 3), ("name1".into(), 2)]);
    assert_eq!(second.attributes.get(name(5)), Value::EMPTY);
    assert_eq!(first.attributes.view(), int(77));
}

#[test]
fn a_change_reaches_every_descendant() {
    let base = Class::new();
    let middle = subclass(base);
    let leaf = subclass(subclass(middle));
    assert_eq!(leaf.lookup(name(0)), Value::EMPTY);
    base.set(name(0), int(1));
    assert_eq!(leaf.lookup(name(0)), int(1));
    middle.set(name(0), int(2));
    assert_eq!((leaf.lookup(name(0)), leaf.lookup_after(middle, name(0))), (int(2), int(1)));
    middle.remove(name(0));
    assert_eq!(leaf.lookup(name(0)), int(1));

    let other = Class::new();
    other.set(name(0), int(3));
    leaf.set_order([leaf, other]);
    assert_eq!(leaf.lookup(name(0)), int(3));
    assert!(leaf.inherits(other) && !leaf.inherits(base));
    assert!(base.descendants().iter().all(|class| class != leaf));
}

#[test]
fn rewriting_or_removing_a_field_again_and_again_changes_no_version() {
    let base = Class::new();
    let leaf = subclass(base);
    let churn = |rounds| {
        for round in 0..rounds {
            base.set(name(0), int(round));
            base.set(name(1), int(round));
            base.set(name(round + 2), int(round));
            assert_eq!((leaf.lookup(name(0)), leaf.lookup(name(1))), (int(round), int(round)));
            base.remove(name(1));
            assert_eq!(leaf.lookup(name(1)), Value::EMPTY);
        }
    };
    churn(2);
    let version = leaf.version.get();
    churn(1000);
    assert_eq!(leaf.version.get(), version);
}

#[test]
fn a_decision_is_made_once_for_each_map_and_version() {
    thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    #[opaque]
    fn plan(map: Gc<Map>, name: Gc<Str>) -> Plan {
        CALLS.set(CALLS.get() + 1);
        match map.class().binding(name) {
            Binding::Constant(value) => Plan::new(1).with_value(value),
            _ => Plan::new(0),
        }
    }
    const RULE: Rule = traced_fn!(|map, name| plan(map, name));

    let base = Class::new();
    let classes = [subclass(base), subclass(base), subclass(base)];
    let caches = AttributeCaches::new(2);
    let sweep = |action| {
        for (site, class) in (0..2).cycle().zip(classes.iter().cycle()).take(60) {
            assert_eq!(caches.decide(site, class.root(), name(0), RULE).action, action);
        }
    };
    sweep(0);
    assert_eq!(CALLS.get(), 3);
    base.set(name(0), int(1));
    sweep(1);
    assert_eq!(CALLS.get(), 6);
}

#[test]
fn globals_fall_back_and_keep_their_order() {
    let builtins = Namespace::new(None);
    let (module, other) = (Namespace::new(Some(builtins)), Namespace::new(Some(builtins)));
    let caches = GlobalCaches::new(1);
    let load = |namespace| caches.load(0, namespace, name(0));
    assert_eq!(load(module), Value::EMPTY);
    builtins.set(name(0), int(1));
    assert_eq!(load(module), int(1));
    module.set(name(1), int(9));
    for value in 2..5 {
        caches.store(0, module, name(0), int(value));
        assert_eq!((load(module), load(other)), (int(value), int(1)));
    }
    module.remove(name(1));
    module.set(name(1), int(8));
    assert_eq!(listing(|at| module.entry(at)), [("name0".into(), 4), ("name1".into(), 8)]);

    assert_eq!(load(module), int(4));
    let table: Gc<Table> = module.materialise();
    names::set(table, name(0), int(6));
    assert_eq!((load(module), load(Namespace::over(table, None))), (int(6), int(6)));
    module.clear();
    assert_eq!(load(module), int(1));
    builtins.clear();
    assert_eq!(load(module), Value::EMPTY);
}

#[test]
fn names_that_were_missed_long_ago_are_still_seen() {
    let base = Class::new();
    let leaf = subclass(base);
    (0..10_000).for_each(|index| assert_eq!(leaf.lookup(name(index)), Value::EMPTY));
    for index in [9_999, 0, 5_000] {
        assert_eq!(leaf.lookup(name(index)), Value::EMPTY);
        base.set(name(index), int(index));
        assert_eq!(leaf.lookup(name(index)), int(index));
    }
}

#[test]
fn a_million_names_leave_nothing_behind() {
    let (class, module) = (Class::new(), Namespace::new(None));
    let kept = bytes_kept(|| {
        for index in 0..1_000_000 {
            let name = name(index);
            instance(class).attributes.set(name, int(index));
            module.set(name, int(index));
            assert_eq!((module.remove(name), class.lookup(name)), (int(index), Value::EMPTY));
        }
    });
    assert!(kept < 1 << 20, "{kept} bytes are still alive");
    assert!(class.inherits(class) && module.is_empty());
}

#[test]
fn dropped_classes_leave_nothing_behind() {
    let base = Class::new();
    base.set(name(0), int(1));
    let kept = bytes_kept(|| {
        for _ in 0..100_000 {
            let class = subclass(base);
            instance(class).attributes.set(name(1), int(1));
            assert_eq!(class.lookup(name(0)), int(1));
            crate::heap::safepoint();
        }
    });
    assert!(kept < 1 << 20, "{kept} bytes are still alive");
    assert!(base.descendants().len() < 10);
}
