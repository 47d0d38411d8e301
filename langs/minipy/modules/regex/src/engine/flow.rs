//! Finds what may come next in the text at each operation, so that the matcher makes no choice that must fail.

use crate::engine::byte_set::{ByteSet, END};
use crate::engine::class::Class;
use crate::engine::operation::{Anchor, Draft, Op, Pc};

/// For each operation, the bytes at which going on from it might do more than fail. To reach a `Cut` is to do more,
/// as that discards choices.
pub(super) fn viable_bytes(draft: &Draft, classes: &[Class]) -> Vec<ByteSet> {
    let anything =
        if draft.is_utf8 { ByteSet::BYTES_AND_END - ByteSet::CONTINUATIONS } else { ByteSet::BYTES_AND_END };
    // The extra set is for what follows the last operation.
    let mut sets = vec![ByteSet::EMPTY; draft.ops.len() + 1];
    // Sets only grow. Each pass carries them round the loops once more.
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for pc in (0..draft.ops.len()).rev() {
            let set = viable_at(draft, classes, &sets, pc) & anything;
            has_grown |= std::mem::replace(&mut sets[pc], set) != set;
        }
    }
    sets
}

fn viable_at(draft: &Draft, classes: &[Class], sets: &[ByteSet], pc: usize) -> ByteSet {
    let (at, next) = (|target: Pc| sets[target as usize], sets[pc + 1]);
    match draft.ops[pc] {
        Op::Fail => ByteSet::EMPTY,
        Op::Succeed | Op::Cut(_) | Op::Rewind(_) | Op::Back(_) | Op::Reference { .. } => {
            ByteSet::BYTES_AND_END
        }
        Op::Byte(byte) => ByteSet::of([byte.into()]),
        Op::Literal { start, .. } => ByteSet::of([draft.literals[start as usize].into()]),
        Op::Class(class) => classes[class as usize].possible(),
        Op::Run(run) => {
            let (class, count) = draft.runs[run as usize];
            classes[class as usize].possible() | if count.min == 0 { next } else { ByteSet::EMPTY }
        }
        Op::Peek { class, is_behind: false, is_wanted: true } => next & classes[class as usize].possible(),
        Op::Peek { class, is_behind: false, is_wanted: false } => next - classes[class as usize].certain,
        Op::At(Anchor::End) => next & ByteSet::of([END]),
        Op::At(Anchor::LineEnd | Anchor::LastLineEnd) => next & ByteSet::of([END, b'\n'.into()]),
        Op::Peek { .. } | Op::At(_) | Op::Mark(_) | Op::Round { .. } | Op::Save(_) => next,
        Op::Jump(target) => at(target),
        Op::Fork { first, second, .. } => at(first) | at(second),
        Op::Branch(branch) => {
            draft.branches[branch as usize].iter().fold(ByteSet::EMPTY, |set, &arm| set | at(arm))
        }
        Op::Enter { test, .. } => match draft.ops[test as usize] {
            Op::Repeat(repeat) if draft.repeats[repeat as usize].count.min > 0 => next,
            _ => at(test),
        },
        Op::Repeat(repeat) => at(draft.repeats[repeat as usize].round) | next,
        Op::Look { after, is_behind: false, is_wanted: true, .. } => next & at(after),
        Op::Look { after, .. } => at(after),
        Op::IfCaptured { otherwise, .. } => next | at(otherwise),
    }
}
