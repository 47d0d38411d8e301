//! Calls whose callee is not known when they are compiled.
//!
//! A trace is specific to the position of each frame that it calls, and grows a bridge for each other one. A call that has
//! seen many positions is *crowded*. It hands the site and the whole frame to [`call_packed`], which finds the code.

use tracewright_jit::ir::{Op, OpId, Returned};

use super::Frame;
use super::follow::rebuild_frame;
use super::interpret::Outcome;
use super::resume::finish_for_code;
use crate::frame::Slots;
use crate::heap::{Gc, Storable, Value};
use crate::hints::{Declared, Hinted};
use crate::record::Recorder;
use crate::vm::context;

static HINTED: Hinted =
    Hinted { name: "run", place: concat!(file!(), ":", line!()), declared: Declared::Anything };

/// Whether to call a frame with these words indirectly.
pub(super) fn is_crowded<F: Frame>(words: &[OpId], recorder: &mut Recorder) -> bool {
    let varies =
        |index: usize| F::GREEN >> index & 1 == 1 && !recorder.is_constant(recorder.shadow(words[index]));
    !F::SHARES_SLOTS && (0..words.len()).any(varies) && recorder.is_crowded()
}

/// The call of the frame whose snapshot has just been taken, from `site`.
pub(super) fn call<F: Frame>(site: OpId, recorder: &mut Recorder) -> Op {
    let words = [&[site], recorder.innermost_words()].concat();
    recorder.packed_call(&HINTED, call_packed::<F> as *const () as usize, &words)
}

/// # Safety
/// `words` are a site, and a snapshot of an `F` that stands there. The call has been counted in the depth.
unsafe extern "C" fn call_packed<F: Frame>(words: *const u64) -> Returned {
    let base = Slots::top();
    // SAFETY: the caller promises the words.
    let outcome = unsafe {
        let frame: F = rebuild_frame(std::slice::from_raw_parts(words.add(1), F::WORDS), base);
        let (slots, values) = (frame.slots(), words.add(1 + F::WORDS));
        (0..slots.count()).for_each(|slot| slots.set(slot, Value::from_word(*values.add(slot.into()))));
        Outcome::Entered(frame, Gc::from_word(*words))
    };
    let first = finish_for_code(outcome, base, context().depth.get());
    Returned(first, context().results[1].get())
}
