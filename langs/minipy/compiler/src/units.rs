//! Code as Python's tools expect to find it: `co_code`, a row of two-byte *units*, each an opcode and an argument.
//!
//! Nothing runs this form. It gives each instruction an offset, and lets a tool follow jumps and tell a return from a yield.
//!
//! | Unit | Stands |
//! |---|---|
//! | `RESUME` | First of all, and after each yield: where a frame is when it starts or goes on |
//! | `EXTENDED_ARG` | Three times before a far jump, with the high bytes of its distance in units |
//! | `CALL_RESULT` | After each call: where the caller is when the callee has returned |

use strum::VariantNames;

use crate::{Code, Instr, Position, Subject};

/// The opcodes of units that are no instructions. They follow those of the instructions.
const OTHERS: [&str; 4] = ["RESUME", "CALL_RESULT", "EXTENDED_ARG", "CACHE"];
const RESUME: u8 = Instr::VARIANTS.len() as u8;
const CALL_RESULT: u8 = RESUME + 1;
const EXTENDED_ARG: u8 = RESUME + 2;
/// A jump over fewer instructions fits one byte, as none has more than four units.
const NEAR: usize = 63;

/// Instructions that do the job of one of CPython's go by its name.
fn opcode_name(own: &'static str) -> &'static str {
    match own {
        "JUMP" => "JUMP_FORWARD",
        "LOOP" => "JUMP_BACKWARD",
        "FOR_NEXT" => "FOR_ITER",
        "RETURN" | "RETURN_NONE" => "RETURN_VALUE",
        "YIELD" | "YIELD_FROM" => "YIELD_VALUE",
        "RAISE" | "RAISE_FROM" | "RAISE_HANDLED" | "RAISE_ASSERTION" => "RAISE_VARARGS",
        "IMPORT" => "IMPORT_NAME",
        own => own,
    }
}

/// By opcode. Where a name repeats, only the first is used.
pub fn opcode_names() -> impl Iterator<Item = &'static str> {
    Instr::VARIANTS.iter().copied().map(opcode_name).chain(OTHERS)
}

/// Two bytes of `co_code`.
#[derive(Clone, Copy)]
pub struct Unit {
    pub opcode: u8,
    pub argument: u8,
    /// The instruction that it belongs to, unless it is the first `RESUME`.
    pub pc: Option<usize>,
    pub position: Position,
}

impl Instr {
    pub fn is_call(self) -> bool {
        use Instr::*;
        matches!(self, Call { .. } | CallMethod { .. } | CallKeywords { .. } | CallUnpacked { .. })
    }

    fn trailer(self) -> Option<(u8, u8)> {
        match self {
            Instr::Yield { .. } => Some((RESUME, 1)),
            Instr::YieldFrom { .. } => Some((RESUME, 2)),
            _ => self.is_call().then_some((CALL_RESULT, 0)),
        }
    }

    fn prefixes(self, pc: usize) -> u32 {
        if self.target(pc).is_some_and(|target| target.abs_diff(pc) >= NEAR) { 3 } else { 0 }
    }
}

impl Code {
    /// Where in `co_code` each instruction starts, and then where that ends.
    pub fn offsets(&self) -> impl Iterator<Item = u32> {
        let size = |(pc, it): (usize, &Instr)| 2 * (it.prefixes(pc) + 1 + u32::from(it.trailer().is_some()));
        [2].into_iter().chain(self.instructions.iter().enumerate().map(size)).scan(0, |offset, size| {
            *offset += size;
            Some(*offset)
        })
    }

    /// The line of the first `RESUME`.
    pub fn line_of_start(&self) -> u32 {
        if self.name == "<module>" { 0 } else { self.first_line }
    }

    pub fn units(&self) -> Vec<Unit> {
        let (offsets, names): (Vec<u32>, Vec<&str>) = (self.offsets().collect(), opcode_names().collect());
        let position =
            Position { line: self.line_of_start(), end_line: self.first_line, ..Position::default() };
        let mut units = vec![Unit { opcode: RESUME, argument: 0, pc: None, position }];
        let mut opcodes = hashbrown::HashMap::new();
        for (pc, instruction) in self.instructions.iter().enumerate() {
            let opcode = *opcodes.entry(std::mem::discriminant(instruction)).or_insert_with(|| {
                let name = opcode_name(instruction.into());
                names.iter().position(|&other| other == name).expect("every instruction is listed") as u8
            });
            let argument = match self.subject(pc) {
                Some(Subject::Target(target)) => offsets[target].abs_diff(offsets[pc + 1]) / 2,
                Some(Subject::Name(index) | Subject::Free(index)) => index as u32,
                _ => 0,
            };
            let prefixes = (1..=instruction.prefixes(pc))
                .rev()
                .map(|byte| (EXTENDED_ARG, (argument >> (8 * byte)) as u8));
            let all = prefixes.chain([(opcode, argument as u8)]).chain(instruction.trailer());
            let position = self.positions[pc];
            units.extend(all.map(|(opcode, argument)| Unit { opcode, argument, pc: Some(pc), position }));
        }
        units
    }
}
