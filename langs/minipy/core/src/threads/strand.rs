//! What belongs to one stack of calls.
//!
//! Hot code needs the running strand's exception, frames and context, so those are fields of the `Vm`. They are exchanged
//! whenever another strand is about to run.

use std::cell::RefCell;

use hashbrown::HashSet;
use tracewright::{Gc, Mut, Native, Object, Stack, Value, new, thread};

use super::Thread;
use crate::containers::trie::Trie;
use crate::objects::context::Context;
use crate::objects::frame::FrameView;
use crate::runtime::state::vm;

#[derive(Object)]
pub struct Strand {
    pub thread: Gc<Thread>,
    pub(crate) stack: Gc<Stack>,
    /// These three are stale while it runs.
    handled: Mut<Value>,
    frame: Mut<Option<Gc<FrameView>>>,
    context: Mut<Gc<Context>>,
    /// The identities of the containers whose `repr` is in progress. Their callers keep them alive.
    pub(crate) printing: Native<RefCell<HashSet<u64>>>,
    /// A finaliser is among its calls.
    pub(crate) is_in_finaliser: Mut<bool>,
}

impl Strand {
    /// Makes that of the running stack.
    pub(crate) fn start(thread: Gc<Thread>) -> Gc<Strand> {
        let strand = new!(Strand {
            thread,
            stack: Stack::current(),
            handled: Value::EMPTY,
            frame: None,
            context: Context::new(Trie::new()),
            printing: RefCell::default(),
            is_in_finaliser: false,
        });
        strand.stack.set_state(Value::object(strand));
        strand
    }

    /// For the first strand, before there is a `Vm`.
    pub(crate) fn first_context(&self) -> Gc<Context> {
        self.context.get()
    }

    fn choose<'a, T>(&self, while_running: &'a T, otherwise: &'a T) -> &'a T {
        if vm().strand.get() == Gc::of(self) { while_running } else { otherwise }
    }

    /// As `Vm::handled`.
    pub fn handled(&self) -> Value {
        self.choose(&vm().handled, &self.handled).get()
    }

    /// As `Vm::frame`.
    pub(crate) fn frame(&self) -> Option<Gc<FrameView>> {
        self.choose(&vm().frame, &self.frame).get()
    }

    pub(crate) fn set_frame(&self, view: Gc<FrameView>) {
        self.choose(&vm().frame, &self.frame).set(Some(view));
    }

    pub fn context(&self) -> Gc<Context> {
        self.choose(&vm().context, &self.context).get()
    }

    pub fn set_context(&self, context: Gc<Context>) {
        self.choose(&vm().context, &self.context).set(context);
    }
}

/// The framework calls this with the strands of the stack that ran last and of the one that is about to.
pub(crate) fn switch_strands(last: Value, next: Value) {
    let (vm, last) = (vm(), last.downcast::<Strand>());
    if let Some(last) = last {
        last.handled.set(vm.handled.get());
        last.frame.set(vm.frame.get());
        last.context.set(vm.context.get());
    }
    let next = next.downcast().unwrap_or_else(|| {
        // A fiber starts straight after another strand of its thread.
        let thread = last.map(|last| last.thread).filter(|thread| thread.system == thread::current());
        Strand::start(thread.unwrap_or_else(|| vm.threads.enrol()))
    });
    vm.strand.set(next);
    vm.handled.set(next.handled.get());
    vm.frame.set(next.frame.get());
    vm.context.set(next.context.get());
    // A running strand must not keep alive what it has since dropped.
    next.handled.set(Value::EMPTY);
    next.frame.set(None);
}
