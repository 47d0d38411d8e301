//! Looks for all the ways in which a match can open, in one pass over the text, by the shift-and method.
//!
//! An *opening* is a set of bytes for each of a match's first few places. Each opening has a row of bits in one word.
//! Bit `k` of the row is set while the last `k + 1` bytes of text fit the opening. When there are more openings than
//! rows, some share a row, which then fits more text than they do.

use smallvec::SmallVec;

use crate::engine::byte_set::ByteSet;
use crate::engine::class::{Class, Wide};
use crate::engine::haystack::Haystack;
use crate::engine::operation::{Op, range};
use crate::engine::program::Program;

const MAX_WIDTH: usize = 8;
const MIN_WIDTH: usize = 3;
/// The most operations to look through for a pattern's openings.
const BUDGET: usize = 2048;

/// One that is shorter than the window fits anything in the remaining places.
type Opening = SmallVec<[ByteSet; MAX_WIDTH]>;

pub(super) struct Window {
    /// For each byte, the bits whose place it fits.
    fits: [u64; 256],
    firsts: u64,
    width: usize,
}

impl Window {
    pub fn of(program: &Program, is_narrow: bool) -> Option<Box<Window>> {
        let mut openings = openings(program, is_narrow)?;
        if openings.iter().all(|opening| opening.len() < 2) {
            return None;
        }
        // A short opening would spoil a row that it shared with long ones.
        openings.sort_by_key(|opening| opening.len());
        let width = (64 / openings.len()).clamp(MIN_WIDTH, MAX_WIDTH);
        let mut window = Box::new(Window { fits: [0; 256], firsts: 0, width });
        for (nth, opening) in openings.iter().enumerate() {
            let first = nth * (64 / width) / openings.len() * width;
            window.firsts |= 1 << first;
            for place in 0..width {
                let bytes = opening.get(place).map_or(ByteSet::BYTES, |&bytes| bytes);
                bytes.members().for_each(|byte| window.fits[byte] |= 1 << (first + place));
            }
        }
        Some(window)
    }

    /// Passes offsets at which no match starts. Those too near the end to fill the window are not judged.
    pub fn pass(&self, text: impl Haystack, at: usize) -> usize {
        let found = text.search(at..text.len(), self.width, |bytes| {
            let (lasts, mut state) = (self.firsts << (self.width - 1), 0);
            let last = bytes.iter().position(|&byte| {
                state = (state << 1 | self.firsts) & self.fits[usize::from(byte)];
                state & lasts != 0
            })?;
            Some(last + 1 - self.width)
        });
        found.unwrap_or_else(|| at.max((text.len() + 1).saturating_sub(self.width)))
    }
}

/// Openings, with one of which every match starts. `None` if there are too many, or a match may open with anything.
fn openings(program: &Program, is_narrow: bool) -> Option<Vec<Opening>> {
    let (mut found, mut pending) = (Vec::new(), vec![(0, 0, Opening::new())]);
    let mut pairs = vec![None; program.classes.len()];
    for _ in 0..BUDGET {
        // `taken` counts the characters of a run.
        let Some((pc, taken, mut opening)) = pending.pop() else { return Some(found) };
        let mut take = |index: u32, then: (u32, usize)| {
            let class = program.class(index);
            let mut go_on = |places: &[ByteSet]| {
                if places[0] != ByteSet::EMPTY {
                    pending.push((then.0, then.1, opening.iter().chain(places).copied().collect()));
                }
            };
            if is_narrow || class.wide == Wide::None {
                return go_on(&[class.certain]);
            }
            go_on(&[class.certain - ByteSet::BEYOND_ASCII]);
            go_on(pairs[index as usize].get_or_insert_with(|| two_byte_members(class)));
            // There are too many longer characters to try each, so an opening ends at the first byte of one.
            found.push(opening.iter().copied().chain([ByteSet::of(0xE0..0x100)]).collect());
        };
        let targets: &[u32] = match program.ops[pc as usize] {
            Op::Fail => continue,
            _ if opening.len() >= MAX_WIDTH => &[],
            Op::Byte(byte) => {
                opening.push(ByteSet::of([byte.into()]));
                &[pc + 1]
            }
            Op::Literal { start, end } => {
                let bytes = program.literals[range(start, end)].iter().take(MAX_WIDTH);
                opening.extend(bytes.map(|&byte| ByteSet::of([byte.into()])));
                &[pc + 1]
            }
            Op::Class(class) => {
                take(class, (pc + 1, 0));
                continue;
            }
            Op::Run(run) if taken > program.runs[run as usize].count.min + 1 => &[],
            Op::Run(run) => {
                let run = &program.runs[run as usize];
                if taken < run.count.max {
                    take(run.class, (pc, taken + 1));
                }
                if taken < run.count.min {
                    continue;
                }
                &[pc + 1]
            }
            Op::At(_) | Op::Peek { .. } | Op::Mark(_) | Op::Save(_) | Op::Cut(_) => &[pc + 1],
            Op::Jump(target) | Op::Look { after: target, .. } => &[target],
            Op::Fork { first, second, .. } => &[first, second],
            Op::Branch(branch) => &program.branches[branch as usize].arms,
            _ => &[],
        };
        match targets {
            [] if opening.is_empty() => return None,
            [] => found.push(opening),
            _ => pending.extend(targets.iter().map(|&target| (target, 0, opening.clone()))),
        }
    }
    None
}

/// The first bytes and the second bytes of those members of a class that take two in UTF-8.
fn two_byte_members(class: &Class) -> [ByteSet; 2] {
    let members: Vec<usize> = (0x80..0x800).filter(|&character| class.has_wide(character as u32)).collect();
    [
        ByteSet::of(members.iter().map(|it| 0xC0 | it >> 6)),
        ByteSet::of(members.iter().map(|it| 0x80 | it & 0x3F)),
    ]
}
