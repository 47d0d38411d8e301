//! How the recorder takes values of any [`Traced`] type apart into words, and puts them together again.

use smallvec::SmallVec;
use tracewright_jit::ir::OpId;

use super::{CONST, Recorder, Shadow, Traced};
use crate::hints::Words;

#[inline(always)]
pub(crate) fn flatten<T: Traced>(value: T) -> Words<u64> {
    const { assert!(T::WORDS <= size_of::<Words<u8>>(), "a traced value may have 32 scalars at most") };
    let mut words = Words::default();
    value.write(&mut words);
    words
}

impl Recorder {
    /// In replay, the next event: a value that must not be computed again. Its shadow goes to `shadow`.
    #[inline]
    pub(crate) fn replay<T: Traced>(&mut self, shadow: &mut Shadow) -> Option<T> {
        if !self.is_replaying() {
            *shadow = CONST;
            return None;
        }
        let (words, shadows) = self.replay_words(T::WORDS);
        self.replayed_event();
        // SAFETY: replay repeats the actions that logged these words, so they are those of a `T`.
        let value = unsafe { T::read(&words) };
        *shadow = if self.is_recording() { value.lift(&shadows, self) } else { CONST };
        Some(value)
    }

    /// Whether the effect about to happen has happened already.
    pub(crate) fn skips_effect(&mut self) -> bool {
        self.replay::<()>(&mut { CONST }).is_some()
    }

    /// Logs a value that depends on the state of the JIT or was folded away, so that replay finds it.
    pub(crate) fn log_constant<T: Traced>(&mut self, value: T) {
        let words = self.lower(value, CONST);
        self.log(&words);
    }

    /// The operations behind the words of a value.
    pub(crate) fn lower<T: Traced>(&mut self, value: T, shadow: Shadow) -> SmallVec<[OpId; 8]> {
        let mut shadows: Words<Shadow> = [CONST; _];
        value.lower(shadow, &mut shadows, self);
        self.operands(&shadows[..T::WORDS], &flatten(value))
    }

    /// The shadow of a value, given the operations behind its words. Its tags are guarded.
    pub(crate) fn lift<T: Traced>(&mut self, value: T, words: &[OpId]) -> Shadow {
        let mut shadows: Words<Shadow> = [CONST; _];
        shadows.iter_mut().zip(words).for_each(|(shadow, &id)| *shadow = self.shadow(id));
        value.lift(&shadows, self)
    }
}
