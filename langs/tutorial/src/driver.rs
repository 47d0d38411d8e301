//! The framework runs the dispatch loop, and so can trace it.

use tracewright::*;

use super::code::Code;
use super::interpreter::Activation;
use super::values::{Error, Outcome, text_of};

#[traced]
#[inline(always)]
pub fn start(frame: Activation) -> Outcome {
    run(frame.code.sites.get(0), frame)
}

#[traced]
impl Frame for Activation {
    type Output = Outcome;

    fn step(&mut self) -> Flow<Outcome> {
        self.advance()
    }

    fn overflow() -> Outcome {
        Err(Error::message("the calls are nested too deeply, or memory is full"))
    }

    fn is_live(&self, slot: u16) -> bool {
        slot < self.code.instructions.get(self.pc as usize).first_dead
    }

    fn location(&self) -> Location {
        Location::new(self.code.name, self.code.file, self.code.instructions.get(self.pc as usize).line)
    }

    fn variables(&self) -> Vec<(String, u16)> {
        let all = self.code.variables.lend();
        all.iter().filter(|it| it.2.contains(&self.pc)).map(|it| (it.0.clone(), it.1)).collect()
    }

    fn describe(value: Value) -> String {
        text_of(value)
    }

    fn lines(&self) -> Vec<u32> {
        lines_of(self.code)
    }
}

fn lines_of(code: Gc<Code>) -> Vec<u32> {
    let inner = code.constants.iter().filter_map(Value::downcast).flat_map(lines_of);
    code.instructions.iter().map(|instruction| instruction.line).chain(inner).collect()
}
