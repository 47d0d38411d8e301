//! Tells the profiler where each frame is that the interpreter or a twin steps. Compiled code does that for itself.

use super::frame::Frame;
use super::interpret::Start;
use super::listening::{self, Trail};
use crate::observe::tell;
use crate::twin::flatten;
use crate::vm::{Listeners, Mutator, Phase, doing};

#[inline(always)]
pub(super) fn is_on(mutator: &Mutator) -> bool {
    mutator.listeners.get().has(Listeners::PROFILER)
}

/// Takes the place of [`listening::attend`].
#[cold]
#[inline(never)]
pub(super) fn attend<F: Frame>(frame: F, start: Start, trail: &mut Trail) -> Result<F, Option<F::Output>> {
    let _doing = doing(Phase::Profiling);
    show(frame);
    let resumed = listening::attend(frame, start, trail)?;
    // Compiled code may have run, and stopped anywhere.
    if !matches!(start, Start::Next) || !listening::has_stayed(frame, resumed) {
        show(resumed);
    }
    Ok(resumed)
}

#[cold]
#[inline(never)]
pub(super) fn show<F: Frame>(frame: F) {
    let _doing = doing(Phase::Profiling);
    let (words, kind) = (flatten(frame), std::any::type_name::<F>().as_ptr() as u64);
    let green = (0..F::WORDS).filter(|index| F::GREEN >> index & 1 == 1).map(|index| words[index]);
    let position = green.fold(mix(kind), |hash, word| mix(hash ^ word));
    tell(|observer| observer.standing(position, &|| frame.location(), &|| frame.source()));
}

/// Spreads each bit over the word, so that two positions hardly ever have one hash.
fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
