//! The framework runs the dispatch loop, and so can trace it.

use tracewright::*;

use super::interpreter::Activation;
use super::values::{Outcome, error};

#[traced]
#[inline(always)]
pub fn start(frame: Activation) -> Outcome {
    run(frame.code.sites.get(0), frame)
}

#[traced]
impl Frame for Activation {
    type Output = Outcome;

    #[inline(always)]
    fn step(&mut self) -> Flow<Outcome> {
        self.advance()
    }

    fn overflow() -> Outcome {
        Err(error("the calls are nested too deeply, or memory is full"))
    }

    fn is_live(&self, slot: u16) -> bool {
        slot < self.code.instructions.get(self.pc as usize).first_dead
    }

    fn location(&self) -> Location {
        Location::new(self.code.name, self.code.file, self.code.instructions.get(self.pc as usize).line)
    }
}
