//! Guards that the interpreter did not ask for, which buy cheaper code.
//!
//! A *wager* that often fails gets no bridge, as a branch on such data would cost more than the wager saves. The tree is
//! compiled again with a safer one, and then with none.

use tracewright_jit::ir::{OpId, Opcode};
use tracewright_jit::opt::SMALL_DIVIDEND_BITS;

use super::{Recorder, Role};

/// How many wagers a site has lost once it makes only the safer sort, and once it makes none.
const CAREFUL: u8 = 1;
pub(crate) const RUINED: u8 = 2;

/// A dividend that is this many bits from being too large probably stays small.
const SPARE_BITS: u32 = 2;

impl Recorder {
    /// Comes before a signed division of words. Most dividends are small and not negative, which halves the work of
    /// dividing by a constant.
    pub(crate) fn wager_on_dividend(&mut self, dividend: OpId, divisor: OpId) {
        let (number, losses) = (self.word(dividend), self.goal().lost_wagers);
        let is_worthwhile = self.known[divisor.index()].fixed && !self.word(divisor).is_power_of_two();
        if self.replaying || !is_worthwhile || losses >= RUINED || (number as i64) < 0 {
            return;
        }
        let is_small = losses < CAREFUL && number >> (SMALL_DIVIDEND_BITS - SPARE_BITS) == 0;
        let condition = match is_small {
            true => self.pure_with(Opcode::ULt, dividend, 1 << SMALL_DIVIDEND_BITS),
            false => self.pure_with(Opcode::Lt, dividend, 0),
        };
        self.guard(condition, Role::Wager);
    }
}
