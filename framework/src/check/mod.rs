//! The hint checker: an observer that verifies what elidable and opaque functions promise.
//!
//! A hint matters only where a trace relies on it, so that is where it is checked. The checker makes each such call
//! of a recording itself, and has the trace make it through a stand-in, even if the call was folded.

mod results;
mod writes;

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use tracewright_jit::ir::Returned;

use crate::heap;
use crate::hints::{Declared, Function, Hinted, Part, Words, Written, return_words};
use crate::observe::{Load, Observer, StandIn};
use crate::options::HintChecks;
use crate::vm::{context, mutator};
use writes::{Reach, Watched};

/// The exit status of a VM in which a hint was found wrong.
const STATUS: i32 = 70;
/// So many calls after each recording get a thorough check. With [`HintChecks::Every`], so does one in so many after that.
const FIRST_CALLS: u64 = 16;
const PERIOD: u64 = 1021;
/// With [`HintChecks::Sampled`], the calls that are checked each time that their count doubles. So all of the first 256
/// are, and a long run is slowed little.
const SAMPLES: u64 = 128;

pub(crate) struct Checker(Rc<State>);

/// A function's hint, its shim, and whether the call was folded.
type Key = (*const Hinted, usize, bool);

struct State {
    checks: HintChecks,
    /// Traces hold the addresses of these.
    functions: RefCell<HashMap<Key, Rc<Checked>>>,
    memo: RefCell<results::Memo>,
    watched: RefCell<Watched>,
    /// How often a `Quasi` has discarded compiled code.
    invalidations: Cell<u64>,
    /// The places and names of the functions that have been found wrong.
    wrong: RefCell<HashSet<(&'static str, &'static str)>>,
}

/// A function as traces call it.
struct Checked {
    checker: std::rc::Weak<State>,
    function: Function,
    /// If so, the results that the trace assumes follow the arguments.
    is_folded: bool,
    writes: Vec<Written>,
    /// The calls since it was last recorded.
    calls: Cell<u64>,
}

impl Checker {
    pub fn start(checks: HintChecks) -> Checker {
        let state = Rc::new(State {
            checks,
            functions: RefCell::default(),
            memo: RefCell::default(),
            watched: RefCell::default(),
            invalidations: Cell::new(0),
            wrong: RefCell::default(),
        });
        let shared = state.clone();
        heap::add_weak_source(move |marker| {
            shared.memo.borrow_mut().forget_the_dead(marker);
            shared.watched.borrow_mut().forget_the_dead(marker);
        });
        Checker(state)
    }

    /// Gives `None` for a function that promises nothing.
    fn checked(&self, function: Function, is_folded: bool) -> Option<Rc<Checked>> {
        let mut writes = Vec::new();
        match function.declared {
            Declared::Anything => return None,
            Declared::Writes(list) => list(&mut writes),
            Declared::Elidable => {}
        }
        let key = (std::ptr::from_ref(function.hinted), function.shim as usize, is_folded);
        let new = || {
            Rc::new(Checked {
                checker: Rc::downgrade(&self.0),
                function,
                is_folded,
                writes,
                calls: Cell::new(0),
            })
        };
        let checked = self.0.functions.borrow_mut().entry(key).or_insert_with(new).clone();
        checked.calls.set(0);
        Some(checked)
    }
}

impl Observer for Checker {
    fn part_used(&self, part: Part) {
        self.0.watched.borrow_mut().parts.insert(part);
    }

    fn loaded(&self, load: Load) {
        let culprits = self.0.watched.borrow_mut().add(load);
        culprits.into_iter().for_each(|(hinted, fault)| self.0.report(hinted, &fault));
    }

    unsafe fn call(&self, function: Function, arguments: &Words<u64>) -> Option<Words<u64>> {
        let checked = self.checked(function, false)?;
        // SAFETY: the caller promises the arguments.
        Some(unsafe { self.0.call(&checked, Reach::FAR, arguments, &[]) })
    }

    fn stand_in(&self, function: Function, is_folded: bool) -> Option<StandIn> {
        Some(StandIn {
            key: Rc::as_ptr(&self.checked(function, is_folded)?) as u64,
            with_words,
            with_address,
        })
    }

    fn changed(&self, _: usize) {
        self.0.invalidations.update(|count| count + 1);
    }

    fn finish(&self) {
        if !self.0.wrong.borrow().is_empty() {
            std::process::exit(STATUS);
        }
    }
}

impl State {
    fn report(&self, hinted: &Hinted, fault: &str) {
        if self.wrong.borrow_mut().insert((hinted.place, hinted.name)) {
            let hint =
                if matches!(hinted.declared, Declared::Elidable) { "elidable" } else { "opaque(writes(..))" };
            // The exit status tells even if stderr is closed.
            let _ = writeln!(
                std::io::stderr(),
                "{}: wrong hint: #[{hint}] fn {} {fault}",
                hinted.place,
                hinted.name
            );
        }
    }

    /// Counts a call, and tells how far to look for what it writes, if it is to be checked.
    fn reach(&self, checked: &Checked) -> Option<Reach> {
        let calls = checked.calls.replace(checked.calls.get() + 1);
        match self.checks {
            _ if calls < FIRST_CALLS || calls.is_power_of_two() => Some(Reach::FAR),
            HintChecks::Every if calls.is_multiple_of(PERIOD) => Some(Reach::FAR),
            HintChecks::Every => Some(Reach::NEAR),
            HintChecks::Sampled => {
                // It is odd, so that the samples do not fall in step with the program.
                let period = ((1 << calls.ilog2()) / SAMPLES) | 1;
                calls.is_multiple_of(period).then_some(Reach::NEAR)
            }
        }
    }

    /// Makes a call, and reports how it breaks its promise. `assumed` has the results of one that was folded.
    ///
    /// # Safety
    /// The words are those of the function's arguments.
    unsafe fn call(
        &self,
        checked: &Checked,
        reach: Reach,
        arguments: &Words<u64>,
        assumed: &[u64],
    ) -> Words<u64> {
        let function = checked.function;
        // SAFETY: the caller promises the arguments.
        let snapshot = self.watched.borrow().snapshot(&unsafe { function.values(arguments) }, reach);
        let (runs, invalidations) = (mutator().runs.get(), self.invalidations.get());
        // SAFETY: as above.
        let words = unsafe { function.call(arguments) };

        let (arguments, results) = (&arguments[..function.arguments], &words[..function.results]);
        let is_consistent = || match function.declared {
            Declared::Elidable if checked.is_folded => results::agree(assumed, results),
            Declared::Elidable => self.memo.borrow_mut().agrees(function.shim as usize, arguments, results),
            _ => true,
        };
        let undeclared_write =
            || self.watched.borrow_mut().undeclared_write(&snapshot, &checked.writes, function.hinted);
        if mutator().runs.get() != runs {
            self.report(function.hinted, "ran guest code");
        } else if self.invalidations.get() != invalidations {
            self.report(function.hinted, "set a `Quasi`");
        } else if let Some(fault) = undeclared_write() {
            self.report(function.hinted, &fault);
        } else if !is_consistent() {
            self.report(function.hinted, "gave two results for the same arguments");
        }
        words
    }
}

extern "C" fn with_words(key: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> Returned {
    with_address([key, a, b, c, d, e].as_ptr())
}

/// Only traces call it, with what [`StandIn`] lists.
extern "C" fn with_address(operands: *const u64) -> Returned {
    // SAFETY: the key is the address of a `Checked` that lasts as long as the VM, and that tells how many words follow.
    unsafe {
        let checked = &*(*operands as *const Checked);
        let checker = checked.checker.upgrade().expect("the checker outlasts all compiled code");
        let (function, reach) = (checked.function, checker.reach(checked));
        if checked.is_folded && reach.is_none() {
            // The trace uses the results that it assumes.
            return Returned(0, 0);
        }
        let count = function.arguments + if checked.is_folded { function.results } else { 0 };
        let (passed, assumed) =
            std::slice::from_raw_parts(operands.add(1), count).split_at(function.arguments);
        let mut arguments = Words::default();
        arguments[..passed.len()].copy_from_slice(passed);
        let results = match reach {
            Some(reach) => checker.call(checked, reach, &arguments, assumed),
            None => function.call(&arguments),
        };
        return_words(context(), &results[..function.results])
    }
}
