//! Which slots of a register bytecode may still be read, for `Frame::is_live`.
//!
//! Each slot is solved alone, when it is first asked about, by walking backwards from its reads.

use std::cell::OnceCell;

/// What one instruction does to slots and to control flow.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The slots that it may read.
    pub reads: Vec<u16>,
    /// The slots that it is sure to have written when it reaches one of `successors`.
    pub writes: Vec<u16>,
    /// Where it may go when it completes.
    pub successors: Vec<u32>,
    /// Where it may go without having written anything, such as to an exception handler.
    pub escapes: Vec<u32>,
}

/// The live slots before each instruction of one function.
///
/// ```
/// use tracewright::support::{Effects, Liveness};
///
/// // `r1 = r0; return r1`
/// let copy = Effects { reads: vec![0], writes: vec![1], successors: vec![1], escapes: vec![] };
/// let liveness = Liveness::new([copy, Effects { reads: vec![1], ..Effects::default() }].into_iter());
/// assert!(liveness.is_live(0, 0) && !liveness.is_live(1, 0));
/// ```
#[derive(Debug)]
pub struct Liveness {
    /// For each instruction, those that lead to it, and whether they have completed when they do.
    predecessors: Vec<Vec<(u32, bool)>>,
    slots: Vec<Slot>,
}

#[derive(Debug, Default)]
struct Slot {
    readers: Vec<u32>,
    /// In ascending order.
    writers: Vec<u32>,
    live: OnceCell<Vec<bool>>,
}

impl Liveness {
    /// Takes the effects of every instruction, in order. Targets past the end are ignored.
    pub fn new(instructions: impl ExactSizeIterator<Item = Effects>) -> Liveness {
        let mut predecessors = vec![Vec::new(); instructions.len()];
        let mut slots: Vec<Slot> = Vec::new();
        for (pc, effects) in (0..).zip(instructions) {
            let needed = effects.reads.iter().chain(&effects.writes).map(|&slot| usize::from(slot) + 1).max();
            slots.resize_with(slots.len().max(needed.unwrap_or(0)), Slot::default);
            effects.reads.iter().for_each(|&slot| slots[usize::from(slot)].readers.push(pc));
            effects.writes.iter().for_each(|&slot| slots[usize::from(slot)].writers.push(pc));
            for (targets, completed) in [(effects.successors, true), (effects.escapes, false)] {
                for target in targets {
                    if let Some(edges) = predecessors.get_mut(target as usize) {
                        edges.push((pc, completed));
                    }
                }
            }
        }
        Liveness { predecessors, slots }
    }

    /// Whether `slot` may be read before it is written, starting with the instruction at `pc`.
    pub fn is_live(&self, pc: u32, slot: u16) -> bool {
        let slot = self.slots.get(usize::from(slot));
        slot.is_some_and(|slot| slot.live.get_or_init(|| self.solve(slot)).get(pc as usize) == Some(&true))
    }

    fn solve(&self, slot: &Slot) -> Vec<bool> {
        let mut live = vec![false; self.predecessors.len()];
        let mut pending = slot.readers.clone();
        while let Some(pc) = pending.pop() {
            if !std::mem::replace(&mut live[pc as usize], true) {
                let edges = self.predecessors[pc as usize].iter();
                let open =
                    edges.filter(|(from, completed)| !completed || slot.writers.binary_search(from).is_err());
                pending.extend(open.map(|&(from, _)| from));
            }
        }
        live
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_ends_a_life_except_along_an_escape() {
        let step = |reads: &[u16], writes: &[u16], successors: &[u32], escapes: &[u32]| Effects {
            reads: reads.into(),
            writes: writes.into(),
            successors: successors.into(),
            escapes: escapes.into(),
        };
        let code = [
            step(&[], &[0], &[1], &[]),
            step(&[0], &[1, 2], &[2], &[3]),
            step(&[1], &[], &[1, 4], &[]),
            step(&[2], &[], &[], &[]),
        ];
        let liveness = Liveness::new(code.into_iter());
        let live = |pc| (0..4).filter(|&slot| liveness.is_live(pc, slot)).collect::<Vec<_>>();
        assert_eq!([live(0), live(1), live(2), live(3)], [vec![2], vec![0, 2], vec![0, 1, 2], vec![2]]);
    }
}
