//! Where the result of a call goes. A generator that goes straight into a loop or a built-in has no other owner.

use crate::{Code, Instr, Reg};

/// The one instruction that reads a temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "traced", derive(tracewright::Traced))]
pub enum Reader {
    /// A `for` loop, an unpacking or the right side of an `in`, which keeps it in this register until it is done
    /// with it.
    Loop(Reg),
    /// The instruction at this position passes it on: it prepares the loop of a generator expression, or calls one.
    Relay(u32),
    /// The call at `pc`, whose callee is in its register already. Its `positional` explicit arguments start
    /// at `first`.
    Call {
        pc: u32,
        callee: Reg,
        first: Reg,
        positional: u16,
        is_first: bool,
    },
    Other,
}

impl Code {
    /// What reads the result of the call or the `ForPrepare` at `pc`.
    pub fn reader_of(&self, pc: u32) -> Reader {
        let instruction = self.instructions[pc as usize];
        let result = instruction.access(self).writes().next();
        let Some(result) = result.filter(|&result| usize::from(result) >= self.locals.len()) else {
            return Reader::Other;
        };
        // The arm of a conditional expression is followed by a jump over the other one.
        let next = match self.instructions[pc as usize + 1] {
            Instr::Jump { target } => target,
            _ => pc + 1,
        };
        let is_loop_state = matches!(instruction, Instr::ForPrepare { .. });
        self.next_read(next, result).map_or(Reader::Other, |pc| self.classify(pc, result, is_loop_state))
    }

    /// The first instruction from `start` on that reads `temporary`, unless that is written before.
    fn next_read(&self, start: u32, temporary: Reg) -> Option<u32> {
        for (pc, &reader) in (start..).zip(&self.instructions[start as usize..]) {
            let access = reader.access(self);
            if access.reads().any(|register| register == temporary) {
                return Some(pc);
            }
            if access.writes().any(|register| register == temporary) {
                break;
            }
        }
        None
    }

    /// Whether the value that the instruction at `pc` reads from `temporary` is read again, as in `a, b = c = f()`.
    fn is_read_after(&self, pc: u32, temporary: Reg) -> bool {
        !self.instructions[pc as usize].access(self).writes().any(|register| register == temporary)
            && self.next_read(pc + 1, temporary).is_some()
    }

    /// Whether the operand `register` of the instruction at `pc` is a temporary that a call has filled.
    pub fn is_call_result(&self, pc: u32, register: Reg) -> bool {
        let writes = |it: &&Instr| it.access(self).writes().any(|written| written == register);
        usize::from(register) >= self.locals.len()
            && matches!(
                self.instructions[..pc as usize].iter().rfind(writes),
                Some(
                    Instr::Call { .. }
                        | Instr::CallMethod { .. }
                        | Instr::CallKeywords { .. }
                        | Instr::CallUnpacked { .. }
                )
            )
    }

    /// Whether the code stays safe to run whatever literal this constant is.
    pub fn is_plain_constant(&self, index: usize) -> bool {
        let is_relied_on = |(pc, instruction): (u32, &Instr)| match *instruction {
            Instr::CallKeywords { names, .. } => usize::from(names) == index,
            Instr::LoadConst { dst, index: loaded } if loaded as usize == index => self
                .next_read(pc + 1, dst)
                .map(|reader| self.instructions[reader as usize])
                .is_some_and(|it| {
                    matches!(it, Instr::Match { .. } | Instr::BuildString { .. } | Instr::FormatSpec { .. })
                }),
            _ => false,
        };
        !(0..).zip(&self.instructions).any(is_relied_on)
    }

    fn classify(&self, pc: u32, read: Reg, is_loop_state: bool) -> Reader {
        let call = |callee, first: Reg, count: u8, keywords: usize| match (first..first + u16::from(count))
            .contains(&read)
        {
            true => {
                let positional = u16::from(count) - keywords as u16;
                Reader::Call { pc, callee, first, positional, is_first: read == first && positional != 0 }
            }
            false => Reader::Other,
        };
        match self.instructions[pc as usize] {
            Instr::ForNext { state, .. } => Reader::Loop(state),
            Instr::ForPrepare { .. } => Reader::Relay(pc),
            Instr::Call { .. } if is_loop_state => Reader::Relay(pc),
            Instr::In { item, container, .. } | Instr::JumpIn { item, container, .. } if item != read => {
                Reader::Loop(container)
            }
            Instr::UnpackPair { src, .. }
            | Instr::Unpack { src, .. }
            | Instr::UnpackStar { src, .. }
            | Instr::ListExtend { src, .. }
            | Instr::SetUpdate { src, .. }
                if src == read && !self.is_read_after(pc, read) =>
            {
                Reader::Loop(src)
            }
            Instr::Call { callee, args, count, .. } => call(callee, args, count, 0),
            Instr::CallMethod { base, count, .. } => call(base, base + 2, count, 0),
            Instr::CallKeywords { base, count, names, .. } => match &self.constants[usize::from(names)] {
                crate::Constant::Tuple(names) => call(base, base + 2, count, names.len()),
                _ => Reader::Other,
            },
            _ => Reader::Other,
        }
    }
}
