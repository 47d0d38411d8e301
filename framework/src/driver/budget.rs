//! Holds the JIT's work to a share of the interpreter's.
//!
//! In a large program with a flat profile, thousands of sites pass the threshold and few repay their traces.
//! So recording draws on a budget, and while that is overdrawn a hot site does not get a trace: it pays a
//! little back, and counts again. The hottest sites come round most often, and so are the next to be traced.
//! Bridges draw on it too but never wait, as a guard that keeps failing is slower than the interpreter.
//!
//! The unit is one recorded operation, so the budget does not depend on the clock.

use std::cell::Cell;

use crate::frame::Site;

/// What a program may spend before anything waits: some 2 ms.
const ALLOWANCE: i64 = 4000;
/// The part of a trace's cost that does not grow with its length: failed guards, system calls.
const OVERHEAD: i64 = 400;
/// What a site pays back each time that it has been interpreted up to the threshold.
const REPAYMENT: i64 = 120;
const BROAD_REPAYMENT: i64 = 25;
/// A program is *broad* once more sites than this have been hot.
const NARROW: u32 = 40;
/// A site that has waited this often has shown its worth, however large the debt that others have run up.
const MAX_LOOP_DEFERRALS: u8 = 20;
/// A function's trace saves less than a loop's, and grows more bridges.
const MAX_CALL_DEFERRALS: u8 = 120;

pub(super) struct Budget {
    balance: Cell<i64>,
    has_spent_allowance: Cell<bool>,
    /// How many sites have been hot.
    breadth: Cell<u32>,
}

impl Budget {
    pub fn new(is_limited: bool) -> Budget {
        Budget {
            balance: Cell::new(if is_limited { ALLOWANCE } else { i64::MAX }),
            has_spent_allowance: Cell::new(false),
            breadth: Cell::new(0),
        }
    }

    pub fn spend(&self, operations: usize) {
        self.balance.set(self.balance.get() - operations as i64 - OVERHEAD);
        self.has_spent_allowance.update(|has_spent| has_spent || self.balance.get() < 0);
    }

    pub fn has_spent_allowance(&self) -> bool {
        self.has_spent_allowance.get()
    }

    /// Whether the program has shown a flat profile. One with no budget never has.
    pub fn is_broad(&self) -> bool {
        self.breadth.get() > NARROW && self.has_spent_allowance()
    }

    /// Whether a site that has become hot may be traced now.
    pub fn admits(&self, site: &Site) -> bool {
        if !site.has_been_hot.get() {
            site.has_been_hot.set(true);
            self.breadth.update(|breadth| breadth.saturating_add(1));
        }
        let most = if site.is_loop.get() { MAX_LOOP_DEFERRALS } else { MAX_CALL_DEFERRALS };
        let must_wait = self.balance.get() < 0 && site.deferrals.get() < most;
        if must_wait {
            self.balance.set(self.balance.get() + if self.is_broad() { BROAD_REPAYMENT } else { REPAYMENT });
            site.deferrals.set(site.deferrals.get() + 1);
        }
        !must_wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_debt_keeps_a_hot_site_waiting_for_long() {
        crate::launch(crate::Options::default(), || {
            let budget = Budget::new(true);
            assert!(budget.admits(&Site::new()));
            budget.spend(100_000_000);
            for (is_loop, waits) in [(true, 20), (false, 120)] {
                let site = Site::new();
                site.is_loop.set(is_loop);
                assert_eq!((0..1000).position(|_| budget.admits(&site)), Some(waits));
            }
        });
    }
}
