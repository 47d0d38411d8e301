//! Skipping to the next place at which a match might start. A scan may stop where none does, and never
//! passes one.

use memchr::memmem::Finder;

use crate::regex::program::{Op, Starts};

/// The most bytes of a match that a [`Window`] looks at.
const MAX_WIDTH: usize = 16;
/// The most operations to look through for a pattern's openings.
const BUDGET: usize = 512;

type ByteSet = [bool; 256];

pub(super) struct Scan {
    literal: Option<Finder<'static>>,
    window: Option<Box<Window>>,
    starts: Starts,
}

impl Scan {
    pub fn new(ops: &[Op], starts: Starts) -> Scan {
        let leading = ops.iter().filter(|op| !matches!(op, Op::Mark(_) | Op::At(_)));
        let literal: Vec<u8> =
            leading.map_while(|op| if let Op::Byte(byte) = op { Some(*byte) } else { None }).collect();
        let window = if literal.len() < 2 { Window::new(ops) } else { None };
        Scan { literal: (!literal.is_empty()).then(|| Finder::new(&literal).into_owned()), window, starts }
    }

    /// How many bytes of `text` to skip, or `None` if no match starts in it.
    #[inline]
    pub fn gap(&self, text: &[u8], is_narrow: bool) -> Option<usize> {
        match (&self.window, &self.literal, &self.starts) {
            (Some(window), ..) if is_narrow => window.find(text),
            (_, Some(literal), _) => literal.find(text),
            (_, _, Some(starts)) => text.iter().position(|&byte| starts[usize::from(byte)]),
            _ => Some(0),
        }
    }
}

/// Looks for all of a pattern's openings at once, in text whose characters are one byte each.
///
/// Each opening has `width` bits of one word. Bit `k` of those is set while the last `k + 1` bytes fit it.
struct Window {
    /// For each byte, the bits whose place it fits.
    fits: [u64; 256],
    firsts: u64,
    width: usize,
}

impl Window {
    fn new(ops: &[Op]) -> Option<Box<Window>> {
        let openings = openings(ops)?;
        let width = openings.iter().map(Vec::len).min()?.min(64 / openings.len());
        if width < 2 {
            return None;
        }
        let mut window = Box::new(Window { fits: [0; 256], firsts: 0, width });
        for (opening, first) in openings.iter().zip((0..).step_by(width)) {
            window.firsts |= 1 << first;
            for (set, bit) in opening[..width].iter().zip(first..) {
                window.fits.iter_mut().zip(set).for_each(|(fits, &has)| *fits |= u64::from(has) << bit);
            }
        }
        Some(window)
    }

    fn find(&self, text: &[u8]) -> Option<usize> {
        let (lasts, mut state) = (self.firsts << (self.width - 1), 0);
        let last = text.iter().position(|&byte| {
            state = (state << 1 | self.firsts) & self.fits[usize::from(byte)];
            state & lasts != 0
        })?;
        Some(last + 1 - self.width)
    }
}

/// Sequences of characters, with one of which every match starts. `None` if there are too many to list.
fn openings(ops: &[Op]) -> Option<Vec<Vec<ByteSet>>> {
    let (mut found, mut pending) = (Vec::new(), vec![(0, Vec::new())]);
    for _ in 0..BUDGET {
        let Some((at, mut opening)) = pending.pop() else { return Some(found) };
        let next = match ops[at] {
            Op::Fail => continue,
            _ if opening.len() >= MAX_WIDTH => None,
            Op::Byte(byte) => {
                opening.push(std::array::from_fn(|other| other == usize::from(byte)));
                Some(at + 1)
            }
            Op::Class(ref class) => {
                opening.push(class.table);
                Some(at + 1)
            }
            Op::Run { ref class, min, max, .. } => {
                opening.extend(std::iter::repeat_n(class.table, min.min(MAX_WIDTH)));
                (min == max).then_some(at + 1)
            }
            Op::At(_) | Op::Mark(_) => Some(at + 1),
            Op::Jump(target) => Some(target),
            Op::Split { other, .. } => {
                pending.push((other, opening.clone()));
                Some(at + 1)
            }
            _ => None,
        };
        match next {
            Some(next) => pending.push((next, opening)),
            None if opening.len() < 2 => return None,
            None => found.push(opening),
        }
    }
    None
}
