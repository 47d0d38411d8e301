//! The state of the one VM of this thread.

use std::cell::Cell;

use tracewright::object::Namespace;
use tracewright::{
    Array, Buffer, Frozen, Gc, Mut, Native, Object, Quasi, Root, Str, Value, Vector, callers, elidable, heap,
};

use crate::containers::dict::Dict;
use crate::interpreter::code::Code;
use crate::objects::finalising::leads_back;
use crate::objects::frame::FrameView;
use crate::objects::layout::Class;
use crate::objects::weak::WeakRegistry;
use crate::protocol::iteration::ConsumerSites;
use crate::runtime::catalogue::Catalogue;
use crate::runtime::embedded::Library;
use crate::runtime::resources;
use crate::runtime::settings::Settings;
use crate::runtime::thread::Thread;
use crate::runtime::values::Tuple;
use crate::text::utf8::Indices;

/// What a VM is started with.
pub struct Setup {
    pub catalogues: &'static [&'static Catalogue],
    pub library: Library,
    pub settings: Settings,
}

#[derive(Object)]
pub struct Vm {
    pub(crate) setup: Native<Setup>,
    pub(crate) thread: Gc<Thread>,
    /// By family. An entry is set before the first value of its family is made, and never changes afterwards.
    pub classes: Gc<Array<Option<Gc<Class>>>>,
    /// By `Exc`.
    pub(crate) exceptions: Gc<Array<Option<Gc<Class>>>>,
    /// By `Special`.
    pub(crate) special_names: Gc<Frozen<Gc<Str>>>,
    /// The strings of one ASCII character.
    pub characters: Gc<Frozen<Gc<Str>>>,
    pub empty_tuple: Tuple,
    /// The storage that all new empty lists share. Its capacity is zero.
    pub(crate) no_items: Gc<Buffer<Value>>,
    /// By the family of the iterator.
    pub(crate) consumer_sites: Gc<Array<Option<Gc<ConsumerSites>>>>,
    /// The names of the keywords of recent calls with `**`, by hash.
    pub(crate) keyword_names: Gc<Array<Option<Tuple>>>,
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
    /// The most digits that an int may have as text, or zero for any number: conversion takes quadratic time.
    pub digit_limit: Mut<usize>,
    pub(crate) string_indices: Native<Indices>,
    /// See [`module_state`].
    pub(crate) module_states: Gc<Vector<Value>>,
    pub(crate) holdings: Gc<resources::Holdings>,
    pub weak_references: Gc<WeakRegistry>,
    /// The program has ended, and what it left is being finalised.
    pub is_finalising: Mut<bool>,
    /// `firstiter` and `finalizer`, each of which may be None.
    pub async_generator_hooks: Mut<Tuple>,
    /// How many of its callers a new coroutine records.
    pub origin_depth: Quasi<usize>,
}

thread_local! {
    static VM: Cell<Option<Gc<Vm>>> = const { Cell::new(None) };
    /// Keeps the VM alive. It has a destructor, which makes it slower to read than `VM`.
    static ROOT: Cell<Option<Root<Gc<Vm>>>> = const { Cell::new(None) };
}

pub(super) fn install(vm: Gc<Vm>) {
    ROOT.set(Some(Root::new(vm)));
    VM.set(Some(vm));
    heap::ignore_in_cycles(leads_back);
}

#[elidable]
#[inline(always)]
pub fn vm() -> Gc<Vm> {
    VM.get().expect("the VM has started")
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
