//! The state of a VM.

use std::cell::Cell;

use tracewright::object::Namespace;
use tracewright::parts::text::Characters;
use tracewright::{
    Array, Buffer, Frozen, Gc, Mut, Native, Object, Quasi, Str, Value, Vector, callers, elidable, heap,
    on_switch, set_vm_state, traced, vm_state,
};

use crate::containers::dict::Dict;
use crate::containers::notes::Notes;
use crate::interpreter::code::Code;
use crate::objects::context::Context;
use crate::objects::finalising::leads_back;
use crate::objects::frame::FrameView;
use crate::objects::layout::Class;
use crate::objects::weak::WeakRegistry;
use crate::protocol::iteration::ConsumerSites;
use crate::runtime::catalogue::Catalogue;
use crate::runtime::embedded::Library;
use crate::runtime::errors::PyResult;
use crate::runtime::resources;
use crate::runtime::settings::Settings;
use crate::runtime::values::Tuple;
use crate::threads::Threads;
use crate::threads::strand::{Strand, switch_strands};
use crate::tracing::Tracing;

/// What a VM is started with.
pub struct Setup {
    pub catalogues: &'static [&'static Catalogue],
    pub library: Library,
    pub settings: Settings,
}

#[derive(Object)]
pub struct Vm {
    pub(crate) setup: Native<Setup>,
    pub(crate) threads: Gc<Threads>,
    /// The one that is running. `handled`, `frame` and `context` are its own.
    pub strand: Mut<Gc<Strand>>,
    pub tracing: Gc<Tracing>,
    /// By family. An entry is set before the first value of its family is made, and never changes afterwards.
    pub classes: Gc<Array<Option<Gc<Class>>>>,
    /// By `Exc`.
    pub(crate) exceptions: Gc<Array<Option<Gc<Class>>>>,
    /// By `Special`.
    pub(crate) special_names: Gc<Frozen<Gc<Str>>>,
    /// The strings of one ASCII character.
    pub characters: Characters,
    /// Each `bytes` of length one.
    pub(crate) single_bytes: Gc<Frozen<Value>>,
    /// See [`written`](crate::text::writing::written).
    pub(crate) spare_text: Native<Cell<Vec<u8>>>,
    pub empty_tuple: Tuple,
    /// `intern("")` is slow: it compares through a dangling pointer, which some processors take hundreds of cycles over.
    pub(crate) empty_str: Gc<Str>,
    /// The storage that all new empty lists share. Its capacity is zero.
    pub(crate) no_items: Gc<Buffer<Value>>,
    /// By the family of the iterator.
    pub(crate) consumer_sites: Gc<Array<Option<Gc<ConsumerSites>>>>,
    /// The names of the keywords of recent calls with `**`, by hash.
    pub(crate) keyword_names: Gc<Array<Option<Tuple>>>,
    /// The hashes of tuples that took long to hash.
    pub(crate) tuple_hashes: Gc<Notes>,
    pub builtins: Gc<Namespace>,
    pub sys: Gc<Namespace>,
    /// `sys.modules`.
    pub modules: Gc<Dict>,
    /// Counts the registrations with abstract base classes.
    pub abc_token: Quasi<usize>,
    /// The exception that the innermost `except` or `finally` block is handling, or empty.
    pub handled: Mut<Value>,
    /// The innermost running frame that has an object.
    pub frame: Mut<Option<Gc<FrameView>>>,
    /// Where context variables have their values.
    pub(crate) context: Mut<Gc<Context>>,
    /// The most digits that an int may have as text, or zero for any number: conversion takes quadratic time.
    pub digit_limit: Mut<usize>,
    /// See [`module_state`].
    pub(crate) module_states: Gc<Vector<Value>>,
    pub(crate) holdings: Gc<resources::Holdings>,
    pub weak_references: Gc<WeakRegistry>,
    /// The program has ended, and what it left is being finalised.
    pub is_finalising: Mut<bool>,
    /// How many of its callers a new coroutine records.
    pub origin_depth: Quasi<usize>,
    /// `_signal` sets this when it is imported. Until then only Ctrl-C interrupts.
    pub deliver_signal: Native<Cell<Option<DeliverSignal>>>,
}

/// Runs the handler of the signal with this number.
type DeliverSignal = fn(i32) -> PyResult<()>;

pub(super) fn install(vm: Gc<Vm>) {
    set_vm_state(vm);
    on_switch(switch_strands);
    // A Python program counts on the memory of what it has just dropped.
    heap::collect_before_refusing();
    heap::ignore_in_cycles(leads_back);
}

#[traced]
#[inline(always)]
pub fn vm() -> Gc<Vm> {
    vm_state()
}

#[elidable]
#[inline(always)]
pub fn builtin_class(family: u8) -> Gc<Class> {
    vm().classes.get(usize::from(family)).expect("every guest value has a class")
}

pub fn caller_globals() -> Option<Gc<Namespace>> {
    Some(callers().next()?.code.downcast::<Code>()?.globals)
}

/// The VM's one object of type `T`, in which a native module keeps its state. The first call makes it.
pub fn module_state<T: Object>(make: impl FnOnce() -> Gc<T>) -> Gc<T> {
    let states = vm().module_states;
    states.iter().find_map(Value::downcast).unwrap_or_else(|| {
        let state = make();
        states.push(Value::object(state));
        state
    })
}
