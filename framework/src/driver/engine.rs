//! A VM's JIT: its back end, and the way from a back end's numbers to the driver's objects.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use tracewright_jit::backend::{CodeId, CompileError};
use tracewright_jit::ir::TargetId;
use tracewright_jit::{Backend, Evaluator, Runtime};

use super::background::Background;
use super::budget::Budget;
use super::code::Code;
use super::exposed::Forced;
use super::tree::{Anchor, Validity};
use super::{Caller, Stats};
use crate::heap::{self, Gc};
use crate::vm::{Ends, context, mutator, options, vm};

/// A trace, and its tree's flag, which can be reached even once the tree is dead.
type Installed = (Rc<Code>, Rc<Validity>);

/// Its tables do not keep objects alive. An entry goes when its object is dropped, and is only asked for by
/// way of code that is running, which does keep the object alive.
pub(super) struct Engine {
    pub(super) runtime: Runtime,
    pub(super) backend: Box<dyn Backend>,
    pub(super) budget: Budget,
    pub(super) background: Background,
    anchors: RefCell<HashMap<TargetId, Gc<Anchor>>>,
    codes: RefCell<Vec<Option<Installed>>>,
    free_ids: RefCell<Vec<CodeId>>,
    pub(super) stats: RefCell<Stats>,
    pub(super) forced: RefCell<Vec<Forced>>,
    pub(super) tidy_frame: Cell<Option<fn(Caller)>>,
    random: Cell<u64>,
}

/// Starts the JIT now, so that the options take effect before anything else does.
pub(crate) fn start() {
    engine();
}

#[inline]
pub(super) fn engine() -> &'static Engine {
    vm().engine.get_or_init(Engine::new)
}

impl Ends for Engine {
    fn end(&self) {
        self.background.end();
        // Only a panic leaves a run forced, and that holds on to its tree's target.
        drop(self.forced.take());
    }
}

/// Sets [`depth_limit`](crate::depth_limit), to four million at most, or less under a tight limit on address space.
/// Compiled code that is running has read the old limit, so all is discarded.
pub fn set_depth_limit(limit: usize) {
    let limit = mutator().max_depth.min(limit as u64);
    if mutator().depth_limit.replace(limit) != limit {
        mutator().share_stack();
        engine().discard_all_code();
    }
}

/// Stops compiling, after executable memory was refused.
pub(super) fn give_up(error: &std::io::Error) {
    if !vm().cannot_compile.replace(true) {
        eprintln!("warning: executable memory was refused ({error}); going on without new machine code");
    }
}

impl Engine {
    fn new() -> Engine {
        let options = options();
        let runtime = Runtime {
            context: context(),
            size_class: heap::size_class,
            allocate: heap::allocate,
            remember: heap::remember,
            complete: super::resume::complete,
        };
        let native = (options.enabled && !options.evaluates).then(|| super::host::backend(runtime)).flatten();
        let backend = match native {
            Some(Ok(backend)) => backend,
            Some(Err(CompileError::Memory(error))) => {
                give_up(&error);
                Box::new(Evaluator::new(runtime))
            }
            _ => Box::new(Evaluator::new(runtime)),
        };
        if let Some(seed) = options.stress_gc {
            heap::set_stress(seed);
        }
        let engine = Engine {
            runtime,
            backend,
            budget: Budget::new(options.has_budget),
            background: Background::default(),
            anchors: RefCell::default(),
            codes: RefCell::default(),
            free_ids: RefCell::default(),
            stats: RefCell::default(),
            forced: RefCell::default(),
            tidy_frame: Cell::new(None),
            random: Cell::new(options.stress_guards.or(options.stress_threads).unwrap_or(0)),
        };
        engine.rewind_countdown();
        engine
    }

    /// The recordings that are in progress come to nothing too.
    pub(super) fn discard_all_code(&self) {
        mutator().era.update(|era| era.wrapping_add(1));
        self.codes.borrow().iter().flatten().for_each(|(_, validity)| validity.invalidate());
    }

    pub(super) fn count(&self, update: impl FnOnce(&mut Stats)) {
        update(&mut self.stats.borrow_mut());
    }

    /// Picks how many exits compiled code passes before it is next made to take one.
    pub(super) fn rewind_countdown(&self) {
        let state =
            self.random.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.random.set(state);
        // Short and long runs alternate, so that both early exits and late ones are taken.
        let scale = (state >> 60) % 12;
        context().countdown.set(((state >> 32) & ((2 << scale) - 1)) as i64);
    }

    pub(super) fn anchor(&self, target: TargetId) -> Gc<Anchor> {
        self.anchors.borrow()[&target]
    }

    pub(super) fn note_anchor(&self, target: TargetId, anchor: Gc<Anchor>) {
        self.anchors.borrow_mut().insert(target, anchor);
    }

    pub(super) fn forget_anchor(&self, target: TargetId) {
        self.anchors.borrow_mut().remove(&target);
        self.backend.free_target(target);
    }

    pub(super) fn code(&self, id: CodeId) -> Rc<Code> {
        self.codes.borrow()[id.0 as usize].as_ref().expect("code that runs is alive").0.clone()
    }

    pub(super) fn new_code_id(&self) -> CodeId {
        self.free_ids.borrow_mut().pop().unwrap_or_else(|| {
            let mut codes = self.codes.borrow_mut();
            codes.push(None);
            CodeId(codes.len() as u32 - 1)
        })
    }

    pub(super) fn release_code_id(&self, id: CodeId) {
        self.free_ids.borrow_mut().push(id);
    }

    pub(super) fn add_code(&self, id: CodeId, code: Code) {
        let validity = code.tree.validity().clone();
        self.codes.borrow_mut()[id.0 as usize] = Some((Rc::new(code), validity));
    }

    pub(super) fn free_code(&self, id: CodeId) {
        self.backend.free(id);
        let code = self.codes.borrow_mut()[id.0 as usize].take();
        drop(code);
        self.release_code_id(id);
    }
}
