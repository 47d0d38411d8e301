//! The dispatch loop, and the passages between it and compiled code.
//!
//! A *merge point* is "about to call `step`". Traces start and end at merge points, and whatever leaves
//! compiled code comes back to the interpreter at one.

mod budget;
mod compile;
mod engine;
mod follow;
mod fresh;
mod host;
mod recording;
mod resume;
mod stats;
mod tree;

pub(crate) use engine::{engine, options, start};
pub use follow::run;
pub(crate) use recording::Recording;
pub use stats::{Stats, stats};
pub(crate) use tree::{Anchor, Validity};

use crate::Traced;
use crate::context::context;
use crate::frame::callers::Entry;
use crate::frame::stack::{self, Event, stack};
use crate::frame::{Flow, Frame, Site};
use crate::heap::{Gc, Value};

/// Where a frame stands when compiled code or a twin lets go of it.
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
    let output = drive(frame, Start::Call(site));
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

/// Why the interpreter is entered.
#[derive(Clone, Copy)]
enum Start {
    /// A new call, which has been counted in the depth but not yet checked against the limits.
    Call(Gc<Site>),
    Site(Gc<Site>),
    Step,
}

#[inline(always)]
fn drive<F: Frame>(frame: F, start: Start) -> F::Output {
    interpret(frame, start).unwrap_or_else(fresh::go_on::<F>)
}

/// The one place in which `step` runs natively. Slow paths get copies, so that the frame stays in registers.
/// It gives `None` if it has left the frame for [`fresh::go_on`].
#[inline(never)]
fn interpret<F: Frame>(start_frame: F, start: Start) -> Option<F::Output> {
    let (mut frame, mut last_tail_call) = (start_frame, None);
    let mut detour = match start {
        Start::Call(site) => {
            let is_plain = context().depth.get() <= stack().depth_limit.get() && !stack::needs_attention();
            if !is_plain && is_refused() {
                return Some(F::overflow());
            }
            (site.visit(Site::CALL) || !is_plain).then_some(site)
        }
        Start::Site(site) => site.visit(Site::LOOP).then_some(site),
        Start::Step => None,
    };
    loop {
        if let Some(site) = detour {
            match resume::attend(frame, site) {
                Ok(resumed) => frame = resumed,
                Err(output) => return output,
            }
        }
        let entry = Entry::claim(frame);
        detour = loop {
            entry.update(frame);
            match frame.step() {
                Flow::Next => {}
                Flow::Loop(site) if site.visit(Site::LOOP) | stack::needs_attention() => {
                    site.is_loop.set(true);
                    break Some(site);
                }
                Flow::Loop(_) => {}
                Flow::TailCall(site) => {
                    if last_tail_call.replace(site) == Some(site) {
                        site.is_loop.set(true);
                    }
                    break (site.visit(Site::LOOP) | stack::needs_attention()).then_some(site);
                }
                Flow::Done(output) => return Some(output),
            }
        };
    }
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
        && let Some(output) = crate::heap::postpone_finalisers(depth, || finish(Outcome::Step(frame)))
    {
        return Some(output);
    }
    fresh::leave(frame);
    None
}

/// Interprets a frame that is already counted in the depth.
fn finish<F: Frame>(outcome: Outcome<F>) -> F::Output {
    let _doing = crate::report::doing(crate::report::Phase::Interpreting);
    match outcome {
        Outcome::Done(output) => output,
        Outcome::Step(frame) => drive(frame, Start::Step),
        Outcome::AtSite(frame, site) => drive(frame, Start::Site(site)),
    }
}
