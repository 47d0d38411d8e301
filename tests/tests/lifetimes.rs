//! When objects die that compiled code has used, and where finalisers run.

use std::cell::Cell;
use std::rc::Rc;

use tracewright::testing::run_with;
use tracewright::{
    Array, Flow, Frame, Frozen, Gc, Native, Object, Site, Traced, Value, Weak, heap, new, opaque, promote,
    run, stats, traced,
};

#[derive(Object)]
struct Key {
    step: i64,
    payload: Value,
}

#[derive(Object)]
struct Droppable {
    _count: Native<Rc<()>>,
}

/// A loop that is specialised on its key. If it is atomic, it litters.
#[derive(Clone, Copy, Traced)]
struct Count {
    #[green]
    site: Gc<Site>,
    #[green]
    is_atomic: bool,
    key: Gc<Key>,
    left: i64,
}

thread_local!(static FINALISED: Cell<u32> = const { Cell::new(0) });

#[opaque(writes())]
fn litter() {
    heap::finalise_later(Value::object(Array::<Value>::new(100)));
}

#[traced]
impl Frame for Count {
    type Output = ();

    fn step(&mut self) -> Flow<()> {
        if self.is_atomic {
            litter();
        }
        self.left -= promote(self.key).step;
        if self.left > 0 { Flow::Loop(self.site) } else { Flow::Done(()) }
    }

    fn overflow() {}

    #[native]
    fn is_atomic(&self) -> bool {
        self.is_atomic
    }

    #[native]
    fn finalise(_: Value) {
        FINALISED.set(FINALISED.get() + 1);
    }
}

#[inline(never)]
fn count(site: Gc<Site>, is_atomic: bool, left: i64, payload: Value) -> Gc<Weak> {
    let key = new!(Key { step: 1, payload });
    run(site, Count { site, is_atomic, key, left });
    Weak::new(Value::object(key))
}

const LOOPS: usize = 50;
/// The collector takes any word on the native stack for a pointer, even one that an earlier call has left there. So up
/// to this many dropped keys may survive.
const STALE: usize = 5;

/// Compiles loops for keys that are then dropped, and gives the number of loops that a collection discards.
fn discarded_after(payload: impl Fn() -> Value) -> usize {
    let sites = Frozen::from_fn(LOOPS, |_| Site::new());
    let keys = Frozen::from_fn(LOOPS, |index| count(sites.get(index), false, 20, payload()));
    assert_eq!(stats().loops, LOOPS as u64);
    heap::collect();
    assert!(keys.iter().filter(|key| !key.get().is_empty()).count() <= STALE);
    let discarded = stats().invalidations as usize;
    sites.iter().for_each(|site| _ = count(site, false, 20, Value::EMPTY));
    discarded
}

#[test]
fn a_small_key_dies_and_its_code_stays() {
    assert_eq!(run_with("threshold=3", || discarded_after(|| Value::EMPTY)).0, 0);
}

#[test]
fn a_large_key_is_freed_with_its_code() {
    const BYTES: usize = 1 << 20;
    run_with("threshold=3", || {
        assert!(discarded_after(|| Value::object(Array::<u8>::new(BYTES))) >= LOOPS - STALE);
        assert!(heap::stats().live_bytes < (STALE + 1) * BYTES);
    });
}

#[test]
fn compiled_code_delays_no_drop() {
    run_with("threshold=3", || {
        let count = Rc::new(());
        discarded_after(|| Value::object(new!(Droppable { _count: count.clone() })));
        assert!(Rc::strong_count(&count) <= 1 + STALE);
    });
}

#[test]
fn finalisers_wait_for_an_atomic_frame_and_run_straight_after_it() {
    for options in ["off", "threshold=3"] {
        run_with(options, || {
            count(Site::new(), true, 10_000, Value::EMPTY);
            assert!(heap::stats().collections > 1 && FINALISED.get() == 0);
            count(Site::new(), false, 1, Value::EMPTY);
            assert!(FINALISED.get() > 1000);
        });
    }
}
