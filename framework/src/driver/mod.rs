//! The dispatch loop, and the passages between it and compiled code.
//!
//! A *merge point* is "about to call `step`". Traces start and end at merge points, and whatever leaves
//! compiled code comes back to the interpreter at one.

mod budget;
mod callers;
mod compile;
mod engine;
mod exact;
mod exposed;
mod follow;
mod fresh;
mod host;
mod recording;
mod resume;
mod stats;
mod tree;

pub use callers::{Caller, call_depth, callers, track_callers};
pub(crate) use engine::{engine, options, start};
pub use exact::tidy_frames_with;
pub use follow::run;
pub(crate) use recording::Recording;
pub use stats::{Stats, stats};
pub(crate) use tree::{Anchor, Validity};

use crate::Traced;
use crate::context::context;
use crate::frame::records::Entry;
use crate::frame::segments::in_segment;
use crate::frame::stack::{self, Event, stack};
use crate::frame::{Flow, Frame, Site, waiting};
use crate::heap::{Gc, Value};

/// Where the innermost frame stands when compiled code or a twin lets go of it.
enum Outcome<F: Frame> {
    Done(F::Output),
    Step(F),
    AtSite(F, Gc<Site>),
}

/// Makes a guest call: steps `frame` from `site` until it is done, and releases its slots.
///
/// Hot sites are traced and run as machine code. A trace inlines the call, unless it is recursive.
///
/// ```
/// use tracewright::*;
///
/// /// A built-in that loops is a small frame, whose step makes one round.
/// #[derive(Clone, Copy, Traced)]
/// struct Sum {
///     #[green]
///     site: Gc<Site>,
///     left: i64,
///     total: i64,
/// }
///
/// #[traced]
/// impl Frame for Sum {
///     type Output = Option<i64>;
///
///     fn step(&mut self) -> Flow<Option<i64>> {
///         self.total += self.left;
///         self.left -= 1;
///         if self.left > 0 { Flow::Loop(self.site) } else { Flow::Done(Some(self.total)) }
///     }
///
///     fn overflow() -> Option<i64> {
///         None
///     }
/// }
///
/// let site = Site::new();
/// assert_eq!(run(site, Sum { site, left: 1000, total: 0 }), Some(500_500));
/// assert_eq!(stats().loops, 1);
/// ```
#[inline(always)]
pub fn run<F: Frame>(site: Gc<Site>, frame: F) -> F::Output {
    let (depth, floor) = (context().depth.get(), floor_of(frame));
    context().depth.set(depth + 1);
    // The hint checker marks the depth in its upper half, until the call is refused.
    let output = in_segment(|| drive(frame, Start::Call(site), u64::from(depth as u32) + 1));
    context().depth.set(depth);
    stack().top.set(floor);
    output
}

/// Where the top of the slot stack belongs once this frame is done.
#[inline(always)]
fn floor_of<F: Frame>(frame: F) -> *mut Value {
    const {
        assert!(F::SLOTS <= 1, "a frame may have one `Slots` field at most");
        assert!(!F::HOLDS_ARGS, "a frame cannot hold `Args`; copy them to its slots");
        assert!(
            F::Output::SLOTS == 0 && !F::Output::HOLDS_ARGS,
            "a frame cannot return `Slots` or `Args`, even within an enum; use a start and a count, or `Frozen::of`"
        );
    };
    if F::SHARES_SLOTS { stack().top.get() } else { frame.slots().base() }
}

/// How the interpreter comes to a frame.
#[derive(Clone, Copy)]
enum Start {
    /// A new call, which has been counted in the depth but not yet checked against the limits.
    Call(Gc<Site>),
    Site(Gc<Site>),
    Step,
}

#[inline(always)]
fn drive<F: Frame>(frame: F, start: Start, floor: u64) -> F::Output {
    interpret(frame, start, floor).unwrap_or_else(|| fresh::go_on::<F>(floor))
}

/// The one place in which `step` runs natively. It goes on until the call at depth `floor` is done, which is this
/// frame or one that waits for it. Slow paths get copies, so that the frame stays in registers. It gives `None` if it
/// has left the frame for [`fresh::go_on`].
#[inline(never)]
fn interpret<F: Frame>(start_frame: F, mut start: Start, floor: u64) -> Option<F::Output> {
    let (mut frame, mut last_tail_call) = (start_frame, None);
    loop {
        let mut flow = Flow::Next;
        let detour = match start {
            Start::Call(site) => {
                let is_plain =
                    context().depth.get() <= stack().depth_limit.get() && !stack::needs_attention();
                if !is_plain && is_refused() {
                    flow = Flow::Done(refuse(frame));
                    None
                } else {
                    (site.visit(Site::CALL) || !is_plain).then_some(site)
                }
            }
            Start::Site(site) => (site.visit(Site::LOOP) | stack::needs_attention()).then_some(site),
            Start::Step => None,
        };
        if let Some(site) = detour {
            match resume::attend(frame, site) {
                Ok(resumed) => frame = resumed,
                Err(output) => flow = Flow::Done(output?),
            }
        }
        let mut entry = Entry::claim(frame);
        start = loop {
            if let Flow::Next = flow {
                flow = loop {
                    entry.update(frame);
                    match frame.step() {
                        Flow::Next => {}
                        Flow::Loop(site) if !(site.visit(Site::LOOP) | stack::needs_attention()) => {}
                        other => break other,
                    }
                };
            }
            match flow {
                Flow::Next => {}
                Flow::Loop(site) => {
                    site.is_loop.set(true);
                    break Start::Site(site);
                }
                Flow::TailCall(site) => {
                    if last_tail_call.replace((site, entry.address())) == Some((site, entry.address())) {
                        site.is_loop.set(true);
                    }
                    break Start::Site(site);
                }
                Flow::Call(called) => break Start::Call(called.site),
                Flow::Done(output) if context().depth.get() == floor => return Some(output),
                Flow::Done(output) => {
                    let note;
                    (frame, note) = waiting::pop();
                    (entry, last_tail_call) = (entry.outer(), None);
                    flow = frame.returned(output, note);
                }
            }
        };
    }
}

/// What a call gives that is one too many. The frame shows in a walk of the stack meanwhile.
#[cold]
#[inline(never)]
fn refuse<F: Frame>(frame: F) -> F::Output {
    Entry::claim(frame).update(frame);
    F::overflow()
}

/// Whether the call that has just been counted is one too many.
#[cold]
fn is_refused() -> bool {
    crate::check::note_guest_call();
    let depth = &context().depth;
    depth.set(depth.get() - 1);
    let is_exhausted = stack::is_exhausted();
    depth.set(depth.get() + 1);
    is_exhausted
}

/// Lets a frame handle dead objects, and then Ctrl-C or a full heap, if any is pending. It gives the output if
/// that ends the call, and otherwise leaves the frame for [`fresh::go_on`].
fn deliver_event<F: Frame>(mut frame: F) -> Option<F::Output> {
    let event = stack::take_event();
    Entry::claim(frame).update(frame);
    if !frame.is_atomic() {
        crate::heap::finalise_pending(F::finalise);
    }
    let flow = match event {
        Some(Event::Interrupt) => frame.interrupt(),
        Some(Event::OutOfMemory) => frame.out_of_memory(),
        None => Flow::Next,
    };
    if let Flow::Done(output) = flow {
        return Some(output);
    }
    let depth = context().depth.get();
    if frame.is_atomic()
        && let Some(output) = crate::heap::postpone_finalisers(depth, || finish(Outcome::Step(frame), depth))
    {
        return Some(output);
    }
    fresh::leave(frame);
    None
}

/// Interprets a frame that is already counted in the depth, and those that wait for it down to depth `floor`.
fn finish<F: Frame>(outcome: Outcome<F>, floor: u64) -> F::Output {
    let _doing = crate::report::doing(crate::report::Phase::Interpreting);
    match outcome {
        // Twins let go of no other call that is done.
        Outcome::Done(output) => output,
        Outcome::Step(frame) => drive(frame, Start::Step, floor),
        Outcome::AtSite(frame, site) => drive(frame, Start::Site(site), floor),
    }
}
