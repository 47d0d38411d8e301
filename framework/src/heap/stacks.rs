//! Stacks of guest calls, as objects of the heap.
//!
//! | Term | Meaning |
//! |---|---|
//! | mounted | Said of the one stack whose state is in the mutator |
//! | parked | Said of any other that has frames |
//!
//! A stack that stops running only notes the top of its native stack. It is the next one to run that parks it, so a thread
//! which gives up the lock and gets it straight back has copied nothing.
//!
//! A parked stack does not change. So the first collection that meets one *scans* it, and stores the objects that it found
//! in the stack's own object, as a write to that. From then on it is like any other object: a minor collection passes it
//! by, and it keeps nothing alive once nothing reaches it.

use std::cell::{Cell, RefCell};
use std::io;
use std::mem::ManuallyDrop;

use tracewright_macros::{Object, new};

use super::age::ByAge;
use super::caches::Treatment;
use super::field::Token;
use super::header::{self, flag};
use super::native_stack::{StackTop, with_registers_saved};
use super::state::{Heap, with_heap};
use super::{Exact, Field, Gc, Marker, Mut, Native, Storable, Trace, Value, pins};
use crate::vm::{Mutator, Shape, StackMemory, StackState, mutator, vm};

/// The guest calls in progress on one thread or fiber.
#[derive(Object)]
pub struct Stack {
    /// It is stale while the stack is mounted.
    pub(crate) saved: Native<StackState>,
    found: Found,
    /// `None` for the first thread's, which the mutator owns, and once the stack has ended.
    memory: Native<Cell<Option<ManuallyDrop<StackMemory>>>>,
    /// The thread that it runs on, once that has an object.
    pub(crate) thread: Mut<Value>,
    state: Mut<Value>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Scan {
    /// The stack is mounted, or has no frames.
    #[default]
    Needless,
    Due,
    /// Every word of its native stack was taken for a pointer.
    Rough,
    Exact,
}

/// What the scan of a parked stack has found.
#[derive(Default)]
struct Found {
    top: Cell<usize>,
    scan: Cell<Scan>,
    /// Whether it is in each list of [`Parked`].
    is_in_due: Cell<bool>,
    is_in_rough: Cell<bool>,
    objects: RefCell<Vec<usize>>,
    /// Those whose memory it keeps, but not their lives.
    idle: RefCell<Vec<usize>>,
}

// SAFETY: every object is marked, at once or before the collection frees anything.
unsafe impl Trace for Found {
    const HAS_POINTERS: bool = true;

    fn trace(&self, marker: &mut Marker) {
        let (objects, idle) = (self.objects.borrow(), self.idle.borrow());
        marker.objects(&objects);
        if marker.treatment != Treatment::Skip && marker.is_reaching() {
            marker.on_stacks.extend(objects.iter());
        }
        match &mut marker.idle_objects {
            _ if marker.treatment == Treatment::Skip => {}
            Some(later) => later.extend(idle.iter()),
            None => marker.objects(&idle),
        }
    }
}

// SAFETY: there is no other constructor.
unsafe impl Field for Found {
    type Plain = ();
    const HEAP_ONLY: bool = true;

    fn init((): (), _: Token) -> Found {
        Found::default()
    }
}

/// The stacks that may need a scan. Some have been mounted since they were listed.
pub(super) struct Parked {
    /// Each collection starts by emptying this.
    due: Vec<Gc<Stack>>,
    rough: ByAge<Gc<Stack>>,
    on_switch: Option<fn(Value, Value)>,
}

impl Parked {
    pub const fn new() -> Parked {
        Parked { due: Vec::new(), rough: ByAge::new(), on_switch: None }
    }

    /// A stack that has had no exact scan since it was parked. It stays listed until it has had one.
    pub fn next_inexact(&mut self) -> Option<Gc<Stack>> {
        while let Some(stack) = self.due.last().copied().or(self.rough.last()) {
            if matches!(stack.found.scan.get(), Scan::Due | Scan::Rough) {
                return Some(stack);
            } else if self.due.pop().is_some() {
                stack.found.is_in_due.set(false);
            } else {
                self.rough.pop();
                stack.found.is_in_rough.set(false);
            }
        }
        None
    }

    pub fn forget_dead(&mut self, marker: &Marker) {
        self.rough.retain(marker.horizon(), |stack| marker.is_marked(Gc::address(stack)));
    }
}

impl Heap {
    pub(super) fn scan_newly_parked(&mut self) {
        while let Some(stack) = self.parked.due.pop() {
            stack.found.is_in_due.set(false);
            if stack.found.scan.get() == Scan::Due {
                self.scan_parked(stack, None);
            }
        }
    }

    /// It comes between collections, as conservative words need the marks of the last one.
    pub(super) fn scan_parked(&mut self, stack: Gc<Stack>, exact: Option<&Exact>) {
        let (state, found, rough) = (stack.saved.peek(), &stack.found, Exact::default());
        self.marker.learn_bounds(&self.space);
        state.slots.zero_unused(false);
        let (mut objects, mut idle) =
            self.scan_stack(state, StackTop(found.top.get()), exact.unwrap_or(&rough));
        exact.iter().flat_map(|exact| &exact.words).for_each(|&word| self.marker.inside(word));
        pins::mark_of(state, &mut self.marker);
        objects.extend(self.marker.resolve_candidates(&self.space));
        std::mem::take(&mut self.marker.idle_words).into_iter().for_each(|word| self.marker.inside(word));
        idle.extend(self.marker.resolve_candidates(&self.space));
        self.report_frames(state);
        objects.extend(self.marker.take_reported());
        found.objects.replace(objects);
        found.idle.replace(idle);

        found.scan.set(if exact.is_some() { Scan::Exact } else { Scan::Rough });
        if exact.is_none() && !found.is_in_rough.replace(true) {
            self.parked.rough.push(stack);
        }
        // This is the write barrier, which would otherwise borrow the heap.
        let object = Gc::address(stack);
        // SAFETY: no listed stack has been freed.
        unsafe {
            if header::flags(object) & flag::UNLOGGED != 0 {
                header::set_flags(object, header::flags(object) & !flag::UNLOGGED);
                self.remembered.push(object);
            }
        }
    }
}

/// Has `hook` called whenever another thread or fiber is about to run, with the [states](Stack::state) of the stack that
/// ran last and of this one, which is already [current](Stack::current). Either may be empty.
///
/// It is for a VM that keeps something of each stack, such as the exception being handled, in its
/// [own state](crate::vm_state), where traces reach it at no cost. It must run no guest code, and must not block.
pub fn on_switch(hook: fn(Value, Value)) {
    with_heap(|heap| heap.parked.on_switch = Some(hook));
}

impl Stack {
    fn new(saved: StackState, memory: Option<StackMemory>, thread: Value) -> Gc<Stack> {
        let memory = Cell::new(memory.map(ManuallyDrop::new));
        new!(Stack { saved, found: (), memory, thread, state: Value::EMPTY })
    }

    /// One that has no frames. Its memory is given back only by [`end`](Stack::end), as Rust code may count on the locals
    /// of frames that never return.
    pub(crate) fn with_shape(shape: Shape, thread: Value) -> io::Result<(Gc<Stack>, std::ops::Range<usize>)> {
        let memory = vm().spare_stacks.take(shape)?;
        let native = memory.native();
        Ok((Stack::new(memory.state(), Some(memory), thread), native))
    }

    /// The stack that is running.
    #[inline]
    pub fn current() -> Gc<Stack> {
        let mutator = mutator();
        Stack::mounted(mutator).unwrap_or_else(|| Stack::first(mutator))
    }

    #[cold]
    fn first(mutator: &Mutator) -> Gc<Stack> {
        let stack = Stack::new(mutator.stack.clone(), None, Value::EMPTY);
        mutator.mounted.set(stack.to_word());
        mutator.first_stack.set(stack.to_word());
        stack
    }

    #[inline(always)]
    fn mounted(mutator: &Mutator) -> Option<Gc<Stack>> {
        // SAFETY: the word is zero or a stack, and a root.
        unsafe { Storable::from_word(mutator.mounted.get()) }
    }

    /// What the VM keeps for this stack. It starts empty.
    #[inline]
    pub fn state(&self) -> Value {
        self.state.get()
    }

    /// Replaces the [`state`](Stack::state).
    #[inline]
    pub fn set_state(&self, state: Value) {
        self.state.set(state);
    }

    #[inline(always)]
    pub(crate) fn is_mounted(&self) -> bool {
        mutator().mounted.get() == Gc::of(self).to_word()
    }

    /// Runs `absence`, in which other stacks may run, and which must touch no guest value.
    #[inline(always)]
    pub(crate) fn leave_for<R>(&self, absence: impl FnOnce() -> R) -> R {
        // The closure stays in this frame, where a scan finds what it has borrowed from the heap.
        let (absence, mut result) = (ManuallyDrop::new(absence), None);
        let outer = self.found.top.get();
        with_registers_saved(&mut |top| {
            self.found.top.set(top.0);
            // SAFETY: this is the one call of the closure, which is not dropped.
            result = Some(unsafe { std::ptr::read(&*absence) }());
            0
        });
        // A blocking call that called back into the VM goes on from further up.
        self.found.top.set(outer);
        std::hint::black_box(&absence);
        result.expect("the closure has been called")
    }

    /// Makes this the stack that is running, if it is not. The caller is on its native stack, and holds the lock.
    #[inline(always)]
    pub(crate) fn mount(&self, mutator: &Mutator) {
        if mutator.mounted.get() != Gc::of(self).to_word() {
            self.replace_mounted(mutator);
        }
    }

    fn replace_mounted(&self, mutator: &Mutator) {
        let previous = Stack::mounted(mutator);
        if let Some(previous) = previous {
            mutator.save_stack(&previous.saved);
            previous.note_change();
        }
        if matches!(self.found.scan.replace(Scan::Needless), Scan::Rough | Scan::Exact) {
            self.forget_found();
        }
        mutator.mounted.set(Gc::of(self).to_word());
        mutator.load_stack(&self.saved);
        if let Some(hook) = with_heap(|heap| heap.parked.on_switch) {
            hook(previous.map_or(Value::EMPTY, |previous| previous.state()), self.state());
        }
    }

    #[inline(never)]
    fn forget_found(&self) {
        self.found.objects.take();
        self.found.idle.take();
    }

    /// Has a parked stack scanned again.
    #[inline(always)]
    pub(crate) fn note_change(&self) {
        if matches!(self.found.scan.replace(Scan::Due), Scan::Rough | Scan::Exact) {
            self.forget_found();
        }
        if !self.found.is_in_due.replace(true) {
            with_heap(|heap| heap.parked.due.push(Gc::of(self)));
        }
    }

    /// In a child process, has a parked stack scanned for the last time, before its memory is put to other use. It then
    /// shows no frames.
    pub(crate) fn forsake(&self) {
        with_heap(|heap| {
            if self.found.scan.get() == Scan::Due {
                heap.scan_parked(Gc::of(self), None);
            }
            heap.finalisers.forsake(self.saved.peek().id());
        });
        self.found.scan.set(Scan::Exact);
        self.saved.parked_depth.set(0);
    }

    /// Gives back the memory of a stack that has no frames left. If it is mounted, no stack is afterwards, and the caller
    /// must mount one or give up the lock before anything can collect.
    pub(crate) fn end(&self) {
        let mutator = mutator();
        if self.is_mounted() {
            mutator.save_stack(&self.saved);
            mutator.mounted.set(0);
        }
        self.found.scan.set(Scan::Needless);
        self.forget_found();
        if let Some(memory) = self.memory.take() {
            mutator.vm.spare_stacks.give_back(ManuallyDrop::into_inner(memory), &self.saved);
        }
    }
}
