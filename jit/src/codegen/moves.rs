//! Orders copies that must seem to happen at once.

use super::registers::{Location, Registers};
use hashbrown::HashMap;

/// Calls `copy(to, from)` so that each destination gets what its source held at the start. The destinations
/// are distinct. No copy goes from slot to slot, and the scratch registers are free when constants are copied.
pub(super) fn resolve(
    registers: &Registers,
    moves: impl IntoIterator<Item = (Location, Location)>,
    mut copy: impl FnMut(Location, Location),
) {
    let (constants, mut pending): (Vec<_>, Vec<_>) =
        moves.into_iter().filter(|(to, from)| to != from).partition(|(_, from)| from.constant().is_some());
    let word_scratch = Location::Register(registers.word_scratch);
    let float_scratch = Location::Register(registers.float_scratch);
    let mut readers: HashMap<Location, u32> = HashMap::with_capacity(pending.len());
    for &(_, from) in &pending {
        *readers.entry(from).or_default() += 1;
    }

    let mut spare = word_scratch;
    while !pending.is_empty() {
        let before = pending.len();
        pending.retain(|&(to, from)| {
            if readers.get(&to).is_some_and(|&count| count > 0) {
                return true;
            }
            if let (Location::Slot(_), Location::Slot(_)) = (to, from) {
                copy(spare, from);
                copy(to, spare);
            } else {
                copy(to, from);
            }
            readers.entry(from).and_modify(|count| *count -= 1);
            false
        });
        if pending.len() == before {
            // Only cycles are left, as in a swap. Parking one source in a scratch register breaks its cycle, all of
            // whose copies are then made before the scratch register is needed again.
            let source = pending[0].1;
            let holds_float = matches!(source, Location::Register(register) if register.is_float());
            let parked;
            (parked, spare) =
                if holds_float { (float_scratch, word_scratch) } else { (word_scratch, float_scratch) };
            copy(parked, source);
            pending[0].1 = parked;
            readers.remove(&source);
        }
    }
    for (to, from) in constants {
        copy(to, from);
    }
}
