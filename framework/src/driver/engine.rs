//! One thread's JIT: its options, its back end, and the way from a back end's numbers to the driver's objects.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use tracewright_jit::backend::{CodeId, CompileError};
use tracewright_jit::ir::TargetId;
use tracewright_jit::{Backend, Evaluator, Runtime};

use super::budget::Budget;
use super::exposed::Forced;
use super::tree::{Anchor, Code};
use super::{Caller, Stats};
use crate::context::context;
use crate::frame::Site;
use crate::heap::{self, Gc};
use crate::options::Options;

/// A trace, and its tree's flag, which can be reached even once the tree is dead.
type Installed = (Rc<Code>, Rc<super::Validity>);

/// Its tables do not keep objects alive. An entry goes when its object is dropped, and is only asked for by
/// way of code that is running, which does keep the object alive.
pub(crate) struct Engine {
    pub(super) options: Options,
    pub(super) runtime: Runtime,
    pub(super) backend: Box<dyn Backend>,
    pub(super) budget: Budget,
    is_enabled: Cell<bool>,
    anchors: RefCell<HashMap<TargetId, Gc<Anchor>>>,
    codes: RefCell<Vec<Option<Installed>>>,
    free_ids: RefCell<Vec<CodeId>>,
    pub(super) stats: RefCell<Stats>,
    pub(super) forced: RefCell<Vec<Forced>>,
    pub(super) tidy_frame: Cell<Option<fn(Caller)>>,
    random: Cell<u64>,
}

thread_local! {
    static ENGINE: OnceCell<Rc<Engine>> = const { OnceCell::new() };
}

/// Gives this thread its options. A thread that runs guest code without this has the defaults.
pub(crate) fn start(options: Options) {
    ENGINE.with(|engine| {
        let is_first = engine.set(Engine::new(options)).is_ok();
        assert!(
            is_first,
            "this thread already has a VM; call `launch_here` once, before anything uses the heap"
        );
    });
}

#[inline]
pub(crate) fn engine() -> Rc<Engine> {
    ENGINE.with(|engine| engine.get_or_init(|| Engine::new(Options::default())).clone())
}

pub(crate) fn options() -> Options {
    engine().options.clone()
}

fn report_refusal(error: &dyn std::fmt::Display) {
    eprintln!("warning: executable memory was refused ({error}); going on without new machine code");
}

impl Engine {
    fn new(options: Options) -> Rc<Engine> {
        let runtime = Runtime {
            context: context(),
            size_class: heap::size_class,
            allocate: heap::allocate,
            remember: heap::remember,
            complete: super::resume::complete,
        };
        let native = (options.enabled && !options.evaluates).then(|| super::host::backend(runtime)).flatten();
        let is_enabled = options.enabled && !matches!(native, Some(Err(_)));
        let backend = match native {
            Some(Ok(backend)) => backend,
            Some(Err(CompileError::Memory(error))) => {
                report_refusal(&error);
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
            is_enabled: Cell::new(is_enabled),
            anchors: RefCell::default(),
            codes: RefCell::default(),
            free_ids: RefCell::default(),
            stats: RefCell::default(),
            forced: RefCell::default(),
            tidy_frame: Cell::new(None),
            random: Cell::new(options.stress_guards.unwrap_or(0)),
            options,
        };
        engine.rewind_countdown();
        Rc::new(engine)
    }

    #[inline]
    pub(super) fn is_enabled(&self) -> bool {
        self.is_enabled.get()
    }

    /// Stops compiling, after executable memory was refused.
    pub(super) fn give_up(&self, error: &std::io::Error) {
        if self.is_enabled.replace(false) {
            report_refusal(error);
        }
    }

    /// The countdown of a new site.
    pub fn patience(&self) -> i32 {
        if self.is_enabled() { self.options.threshold as i32 * Site::LOOP - 1 } else { i32::MAX }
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

    pub fn invalidate_all(&self) {
        self.codes.borrow().iter().flatten().for_each(|(_, validity)| validity.invalidate());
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
        // The collector must feel the weight of what a dead tree would free.
        heap::note_external(std::mem::size_of_val(&code.trace.ops[..]) * 4);
        let validity = Rc::clone(&code.tree.validity);
        self.codes.borrow_mut()[id.0 as usize] = Some((Rc::new(code), validity));
    }

    pub(super) fn free_code(&self, id: CodeId) {
        self.backend.free(id);
        let code = self.codes.borrow_mut()[id.0 as usize].take();
        drop(code);
        self.release_code_id(id);
    }
}
