//! Holds the JIT's work to a share of the interpreter's.
//!
//! In a large program with a flat profile, thousands of sites pass the threshold and few repay their traces.
//! So recording draws on a budget, and while that is overdrawn a hot site does not get a trace: it pays a
//! little back, and counts again. The hottest sites come round most often, and so are the next to be traced.
//! Bridges draw on it too but never wait, as a guard that keeps failing is slower than the interpreter.
//!
//! The unit is one recorded operation, so that runs repeat exactly.

use std::cell::Cell;

/// What a program may spend before anything waits: some 10 ms.
const ALLOWANCE: i64 = 25_000;
/// The part of a trace's cost that does not grow with its length: failed guards, system calls.
const OVERHEAD: i64 = 400;
/// What a site pays back each time that it has been interpreted up to the threshold.
const REPAYMENT: i64 = 40;

pub(super) struct Budget {
    balance: Cell<i64>,
}

impl Budget {
    pub fn new(is_limited: bool) -> Budget {
        Budget { balance: Cell::new(if is_limited { ALLOWANCE } else { i64::MAX }) }
    }

    pub fn spend(&self, operations: usize) {
        self.balance.set(self.balance.get() - operations as i64 - OVERHEAD);
    }

    /// Whether a site that has become hot may be traced now.
    pub fn admits_site(&self) -> bool {
        let is_overdrawn = self.balance.get() < 0;
        if is_overdrawn {
            self.balance.set(self.balance.get() + REPAYMENT);
        }
        !is_overdrawn
    }
}
