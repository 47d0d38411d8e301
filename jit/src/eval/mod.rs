//! The reference evaluator: the meaning of the IR, the oracle of the back ends, and their stand-in on other
//! processors.
//!
//! A running trace keeps its values in an array on the native stack, where the collector finds them. Words
//! pass through Rust-owned memory only between one trace and the next, when nothing can allocate.

mod layout;
mod machine;

pub(crate) use machine::{call, load};

use crate::backend::{Attach, CodeId, CompileError, GuardId, Stop};
use crate::ir::{OpId, Opcode, TargetId, Trace};
use crate::{Backend, Context, Runtime};
use hashbrown::HashMap;
use layout::Layout;
use machine::{Machine, Outcome};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The most words that a trace may need at once.
const LARGEST_FRAME: usize = 16384;

/// A back end that interprets traces.
pub struct Evaluator {
    runtime: Runtime,
    targets: RefCell<Vec<Option<Rc<Code>>>>,
    input_counts: RefCell<HashMap<TargetId, usize>>,
    free_targets: RefCell<Vec<TargetId>>,
    codes: RefCell<HashMap<CodeId, Rc<Code>>>,
    /// The words on their way to the next trace, or to [`Backend::take_stop`].
    transfer: RefCell<Vec<u64>>,
    stop: Cell<Option<Stop>>,
}

struct Code {
    id: CodeId,
    trace: Trace,
    layout: Layout,
    keep_alive: u64,
    /// The first trace of its tree.
    root: CodeId,
    bridges: RefCell<HashMap<OpId, Rc<Code>>>,
}

impl Evaluator {
    /// An evaluator with no targets and no code.
    pub fn new(runtime: Runtime) -> Evaluator {
        Evaluator {
            runtime,
            targets: RefCell::default(),
            input_counts: RefCell::default(),
            free_targets: RefCell::default(),
            codes: RefCell::default(),
            transfer: RefCell::default(),
            stop: Cell::new(None),
        }
    }

    fn context(&self) -> &Context {
        // SAFETY: the runtime promises that its context outlives the back end.
        unsafe { &*self.runtime.context }
    }

    fn hand_over(&self, words: impl Iterator<Item = u64>) {
        let mut transfer = self.transfer.borrow_mut();
        transfer.clear();
        transfer.extend(words);
    }

    /// Runs a target on the words handed over, through all its jumps and bridges.
    ///
    /// # Safety
    /// As for [`Backend::run`].
    unsafe fn enter(&self, target: TargetId) -> Option<u64> {
        let code_of = |target: TargetId| self.targets.borrow()[target.index()].clone();
        let mut next = code_of(target).ok_or(Stop::Target(target));
        let mut rejoins = false;
        loop {
            let code = match next {
                Ok(code) => code,
                Err(stop) => {
                    self.stop.set(Some(stop));
                    return None;
                }
            };
            // SAFETY: passed on from the caller.
            let outcome = unsafe {
                match code.layout.words {
                    0..=32 => self.in_frame::<32>(&code, rejoins),
                    33..=256 => self.in_frame::<256>(&code, rejoins),
                    257..=2048 => self.in_frame::<2048>(&code, rejoins),
                    _ => self.in_frame::<LARGEST_FRAME>(&code, rejoins),
                }
            };
            rejoins = matches!(outcome, Outcome::Rejoin);
            next = match outcome {
                Outcome::Rejoin => Ok(self.codes.borrow()[&code.root].clone()),
                Outcome::Finish(word) => return Some(word),
                Outcome::Jump(target) => code_of(target).ok_or(Stop::Target(target)),
                Outcome::Exit(op) => {
                    code.bridges.borrow().get(&op).cloned().ok_or(Stop::Guard(GuardId { code: code.id, op }))
                }
            };
        }
    }

    /// # Safety
    /// As for [`Backend::run`].
    #[inline(never)]
    unsafe fn in_frame<const WORDS: usize>(&self, code: &Code, rejoins: bool) -> Outcome {
        let mut frame = ([0; WORDS], code.keep_alive);
        // Once the frame's address has escaped, every store to it happens before the next call.
        std::hint::black_box(&mut frame);
        // SAFETY: passed on from the caller.
        let outcome = unsafe { Machine { evaluator: self, code, frame: &mut frame.0 }.run(rejoins) };
        std::hint::black_box(&frame);
        outcome
    }
}

impl Backend for Evaluator {
    fn new_target(&self, inputs: usize) -> TargetId {
        let target = self.free_targets.borrow_mut().pop().unwrap_or_else(|| {
            let mut targets = self.targets.borrow_mut();
            targets.push(None);
            TargetId(targets.len() as u32 - 1)
        });
        self.input_counts.borrow_mut().insert(target, inputs);
        target
    }

    fn clear_target(&self, target: TargetId) {
        self.targets.borrow_mut()[target.index()] = None;
    }

    fn free_target(&self, target: TargetId) {
        self.clear_target(target);
        self.free_targets.borrow_mut().push(target);
    }

    fn compile(&self, id: CodeId, trace: &Trace, attach: Attach) -> Result<usize, CompileError> {
        let layout = Layout::of(trace);
        if layout.words > LARGEST_FRAME {
            return Err(CompileError::Limit("frame size"));
        }
        let mut codes = self.codes.borrow_mut();
        let (keep_alive, root) = match attach {
            Attach::Entry { keep_alive } => (keep_alive, id),
            Attach::Bridge(guard) => (codes[&guard.code].keep_alive, codes[&guard.code].root),
        };
        let code =
            Rc::new(Code { id, trace: trace.clone(), layout, keep_alive, root, bridges: RefCell::default() });
        match attach {
            Attach::Entry { .. } => {
                let target = trace.entry.expect("an entry trace names its target");
                self.targets.borrow_mut()[target.index()] = Some(code.clone());
            }
            Attach::Bridge(guard) => {
                codes[&guard.code].bridges.borrow_mut().insert(guard.op, code.clone());
            }
        }
        codes.insert(id, code);
        Ok(0)
    }

    fn free(&self, id: CodeId) {
        let Some(code) = self.codes.borrow_mut().remove(&id) else { return };
        if let Some(target) = code.trace.entry {
            self.targets.borrow_mut()[target.index()].take_if(|current| Rc::ptr_eq(current, &code));
        }
    }

    unsafe fn run(&self, target: TargetId) -> Option<u64> {
        let count = self.input_counts.borrow()[&target];
        self.hand_over(self.context().arguments[..count].iter().map(Cell::get));
        // SAFETY: passed on from the caller.
        unsafe { self.enter(target) }
    }

    unsafe fn inspect(&self, exposed: u64, words: &mut Vec<u64>) -> usize {
        // SAFETY: the caller promises an exposed frame.
        let guard = unsafe { GuardId::exposed_at(exposed) };
        let codes = self.codes.borrow();
        let Code { trace, layout, .. } = &*codes[&guard.code];
        let expose = trace.latest_before(guard.op, |op| op.opcode == Opcode::Expose).expect("it is exposed");
        let frame = (exposed as *const u64).wrapping_sub(layout.slots[expose.index()] as usize + 1);
        let live = &layout.live[trace[guard.op].exit.expect("a guard has an exit").index()];
        words.clear();
        // SAFETY: each value has a word in the frame.
        words.extend(live.iter().map(|value| unsafe { *frame.add(layout.slots[value.index()] as usize) }));
        frame as usize
    }

    fn take_stop(&self, words: &mut Vec<u64>) -> Stop {
        words.clone_from(&self.transfer.borrow());
        self.stop.take().expect("a run has stopped")
    }
}
