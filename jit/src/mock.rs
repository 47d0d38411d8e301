//! A [`Runtime`] with no collector, for testing passes and back ends apart from the framework.
//!
//! Its runs are short, so that inline allocation often takes its slow path. Memory is freed when the mock is
//! dropped. Mocks on one thread nest: the runtime's functions act on the newest.

use crate::runtime::{Context, Runtime, object};
use std::cell::RefCell;
use std::rc::Rc;

const GRANULE: usize = 16;
const LARGEST_CLASS: usize = 256;
const OBJECTS_IN_A_RUN: usize = 3;

/// A heap and a context. See the module's description.
pub struct Mock(Rc<State>);

#[derive(Default)]
struct State {
    context: Context,
    chunks: RefCell<Vec<Vec<u128>>>,
    remembered: RefCell<Vec<u64>>,
    on_allocate: RefCell<Option<Rc<dyn Fn()>>>,
    on_remember: RefCell<Option<Rc<dyn Fn()>>>,
    on_complete: RefCell<Option<Rc<dyn Fn() -> u64>>>,
}

thread_local! {
    static MOCKS: RefCell<Vec<Rc<State>>> = const { RefCell::new(Vec::new()) };
}

fn newest() -> Rc<State> {
    MOCKS.with_borrow(|mocks| mocks.last().cloned()).expect("a mock is alive")
}

impl Mock {
    /// An empty heap, and a context in which `poll` passes.
    pub fn new() -> Mock {
        let state = Rc::new(State::default());
        MOCKS.with_borrow_mut(|mocks| mocks.push(state.clone()));
        Mock(state)
    }

    /// The descriptor for a back end, which must not outlive the mock.
    pub fn runtime(&self) -> Runtime {
        Runtime { context: self.context(), size_class, allocate, remember, complete }
    }

    /// The context that [`Mock::runtime`] names.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Gives the newest mock's context to a callee that leaves further results there.
    pub fn with_context<R>(body: impl FnOnce(&Context) -> R) -> R {
        body(&newest().context)
    }

    /// Makes a zeroed object in the newest mock, for a callee.
    pub fn allocate(header: u64, bytes: usize) -> u64 {
        newest().large(header, bytes)
    }

    /// Makes a zeroed object with room for a card table before it. The header may have flags set.
    pub fn object(&self, header: u64, bytes: usize) -> u64 {
        self.0.large(header, bytes)
    }

    /// The objects given to [`Runtime::remember`] since the last call of this.
    pub fn take_remembered(&self) -> Vec<u64> {
        self.0.remembered.take()
    }

    /// Sets what [`Runtime::allocate`] does first, where a real heap might collect.
    pub fn on_allocate(&self, hook: impl Fn() + 'static) {
        self.0.on_allocate.replace(Some(Rc::new(hook)));
    }

    /// Sets what [`Runtime::remember`] does first.
    pub fn on_remember(&self, hook: impl Fn() + 'static) {
        self.0.on_remember.replace(Some(Rc::new(hook)));
    }

    /// Sets what [`Runtime::complete`] does.
    pub fn on_complete(&self, hook: impl Fn() -> u64 + 'static) {
        self.0.on_complete.replace(Some(Rc::new(hook)));
    }
}

impl Default for Mock {
    fn default() -> Mock {
        Mock::new()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        MOCKS.with_borrow_mut(|mocks| mocks.retain(|state| !Rc::ptr_eq(state, &self.0)));
    }
}

impl State {
    fn chunk(&self, bytes: usize) -> usize {
        let mut chunk = vec![0; bytes.div_ceil(size_of::<u128>())];
        let address = chunk.as_mut_ptr() as usize;
        self.chunks.borrow_mut().push(chunk);
        address
    }

    fn large(&self, header: u64, bytes: usize) -> u64 {
        let cards = ((bytes >> object::CARD_SHIFT) + 1).next_multiple_of(GRANULE);
        let address = self.chunk(cards + bytes.max(GRANULE)) + cards;
        // SAFETY: the chunk has at least a granule after the cards.
        unsafe { *(address as *mut u64) = header };
        address as u64
    }
}

fn size_class(bytes: usize) -> Option<(usize, usize)> {
    let granules = bytes.div_ceil(GRANULE).max(1);
    (bytes <= LARGEST_CLASS).then_some((granules - 1, granules * GRANULE))
}

extern "C" fn allocate(header: u64, bytes: usize) -> u64 {
    let state = newest();
    if let Some(hook) = { state.on_allocate.borrow().clone() } {
        hook();
    }
    let Some((class, size)) = size_class(bytes) else { return state.large(header, bytes) };
    let run = &state.context.runs[class];
    if run.cursor.get() + size > run.limit.get() {
        run.cursor.set(state.chunk(size * OBJECTS_IN_A_RUN));
        run.limit.set(run.cursor.get() + size * OBJECTS_IN_A_RUN);
    }
    let address = run.cursor.replace(run.cursor.get() + size);
    // SAFETY: the run has room for this object.
    unsafe { *(address as *mut u64) = header };
    address as u64
}

extern "C" fn remember(address: u64) {
    let state = newest();
    if let Some(hook) = { state.on_remember.borrow().clone() } {
        hook();
    }
    state.remembered.borrow_mut().push(address);
    // SAFETY: the barrier passes an object, and every object has flags.
    unsafe { *((address + object::FLAGS as u64) as *mut u8) &= !object::UNLOGGED };
}

extern "C" fn complete() -> u64 {
    let hook = newest().on_complete.borrow().clone();
    hook.expect("a call stopped, and the test did not say how to complete it")()
}
