//! What Python's attributes, methods and globals cost in compiled code, and in memory.

use std::process::Output;

use tracewright::testing::loop_named;
use tracewright::testing::process::{check_cases, counter, output, traces};

const MINIPY: &str = env!("CARGO_BIN_EXE_minipy");

const CLASSES: &str = "
class Root:
    scale = 3
    def __init__(self):
        self.a = self.b = self.c = self.d = self.e = self.f = 1
    def get(self):
        return self.a
    @property
    def span(self):
        return self.b
    @classmethod
    def kind(cls):
        return cls.scale
    @staticmethod
    def seven():
        return 7
class One(Root): pass
class Two(One): pass
class Three(Two): pass
class Four(Three): pass
class Five(Four):
    def inherited(self):
        return super().get()
class Slotted:
    __slots__ = ('a',)
    def __init__(self):
        self.a = 1
class Counted:
    counter = 0
    def __init__(self):
        Counted.counter += 1
    def one(self):
        return 1
LIMIT = 5
calls = 0
items = [Five() for _ in range(10)] * 500
";

/// What one round of a loop does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cost {
    guards: usize,
    loads: usize,
    stores: usize,
}

/// Runs `statement` for each `item` of `items`. The loop must make no call and allocate nothing.
#[track_caller]
fn whole_cost(setup: &str, statement: &str) -> (Cost, Output) {
    let program = format!(
        "{CLASSES}{setup}\ndef measured(items):\n    global calls\n    kept = None\n    \
         for item in items:\n        {statement}\n    return kept, item\nmeasured(items)"
    );
    let (traces, output) = traces(MINIPY, &["-c", &program]);
    let logged = loop_named(&traces, "measured");
    println!("{statement}\n{logged}");
    logged.assert_no_call_or_allocation();
    let (loads, stores) = (["load", "load_item"], ["store", "store_item"]);
    (Cost { guards: logged.guards(), loads: logged.count(&loads), stores: logged.count(&stores) }, output)
}

/// What `statement` adds to a loop that only fetches each item.
#[track_caller]
fn cost(setup: &str, statement: &str) -> Cost {
    let (whole, empty) = (whole_cost(setup, statement).0, whole_cost(setup, "kept = item").0);
    Cost {
        guards: whole.guards - empty.guards,
        loads: whole.loads - empty.loads,
        stores: whole.stores - empty.stores,
    }
}

/// Guards on the item's layout and on its map, and loads of the map and the slot.
const READ: Cost = Cost { guards: 2, loads: 2, stores: 0 };
const MAP_ONLY: Cost = Cost { loads: 1, ..READ };

#[test]
fn an_attribute_is_a_guard_on_the_map_and_a_load() {
    assert_eq!(cost("", "kept = item.e"), READ);
    assert_eq!(cost("", "kept = item.f"), Cost { guards: 3, loads: 3, stores: 0 }, "from the overflow array");
    assert_eq!(cost("", "item.e = 2"), Cost { stores: 1, ..MAP_ONLY });
    assert_eq!(cost("", "kept = item.scale"), MAP_ONLY);
}

#[test]
fn a_method_five_classes_up_adds_nothing_to_the_attribute_that_it_reads() {
    for expression in ["item.get()", "item.inherited()", "item.span"] {
        assert_eq!(cost("", &format!("kept = {expression}")), READ, "{expression}");
    }
    for expression in ["item.kind()", "item.seven()", "isinstance(item, One)", "hasattr(item, 'none')"] {
        assert_eq!(cost("", &format!("kept = {expression}")), MAP_ONLY, "{expression}");
    }
}

#[test]
fn a_member_of_slots_is_also_checked_for_being_set() {
    assert_eq!(
        cost("items = [Slotted() for _ in range(10)] * 500", "kept = item.a"),
        Cost { guards: 3, ..READ }
    );
}

#[test]
fn globals_built_ins_and_class_fields_are_free() {
    for expression in ["LIMIT", "len", "Five.scale"] {
        assert_eq!(cost("", &format!("kept = {expression}")), Cost::default(), "{expression}");
    }
}

#[test]
fn a_rebound_global_is_a_load_and_a_store() {
    let cost = cost("", "calls += 1");
    assert!(cost.loads <= 1 && cost.stores == 1 && cost.guards <= 2, "{cost:?}");
    assert_eq!(counter(&whole_cost("", "calls += 1").1, "invalidations"), Some(0));
}

#[test]
fn a_counter_in_a_class_invalidates_nothing() {
    let (cost, output) = whole_cost("", "kept = Counted().one()");
    assert_eq!(cost.stores, 1);
    assert_eq!((counter(&output, "invalidations"), counter(&output, "aborts")), (Some(0), Some(0)));
}

#[test]
fn using_the_dict_keeps_the_slots() {
    let setup =
        "for item in items[:10]:\n    item.__dict__['b'] = len(vars(item))\n    list(item.__dict__.items())";
    assert_eq!(cost(setup, "kept = item.e"), READ);
}

#[test]
fn removing_an_attribute_is_inlined() {
    let cost =
        cost("items = [Counted() for _ in range(10)] * 500", "item.a = 1; item.b = 2; del item.a, item.b");
    assert_eq!((cost.guards, cost.loads), (MAP_ONLY.guards, MAP_ONLY.loads));
}

#[test]
fn dropped_classes_are_collected() {
    let program = "
import gc
class Base:
    def get(self): return self.x
for index in range(100_000):
    class Dropped(Base):
        def __init__(self): self.x = index
    Dropped().get()
gc.collect()
print(len(Base.__subclasses__()) < 100)";
    assert_eq!(output(MINIPY, &["-c", program]).stdout, b"True\n");
}

#[test]
fn cases_pass_without_maps_versions_and_cells() {
    for disabled in ["maps", "versions", "cells", "maps+versions+cells"] {
        check_cases(MINIPY, "../../tests/python/objects", &format!("disable={disabled}"));
    }
}
