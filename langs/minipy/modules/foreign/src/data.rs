//! The base of all `ctypes` instances: a run of bytes, and what keeps it and the memory that it points to alive.
//!
//! An instance that was read out of another, as a field or through a pointer, has that as its *base*. The first of such a
//! chain is the *root*, and holds what any of them has been made to point to.

use minipy_core::buffers::raw::RawMemory;
use minipy_core::containers::dict::Dict;
use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error};
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::values::{NONE, or_none, pair};
use minipy_core::{getter, method};
use minipy_sys::PERMIT;
use tracewright::foreign::{Callback, Scalar, address_of};
use tracewright::{Array, Gc, Mut, Object, Value, new, opaque, traced};

use crate::catalogue;
use crate::layout::{Bits, unsigned};
use crate::plan::call_function;

const WORD: usize = size_of::<u64>();
/// Up to this many bytes are allocated by the trace itself.
const SMALL: usize = 256;

#[derive(Object)]
#[object(family = catalogue::DATA)]
pub(crate) struct Data {
    pub address: Mut<u64>,
    size: Mut<usize>,
    /// What the memory belongs to, unless that is the base or C. The guest never sees it.
    storage: Mut<Value>,
    is_owner: bool,
    base: Value,
    root: Option<Gc<Data>>,
    /// In a root, what the pointer at its own address needs, or None; and the same for others, by their addresses.
    first_target: Mut<Value>,
    targets: Mut<Option<Gc<Dict>>>,
    /// In a function pointer, what makes its calls, or None until the first.
    pub caller: Mut<Value>,
    has_callback: Mut<bool>,
}

#[traced]
impl Data {
    /// Makes this function pointer the owner of a callback.
    #[native]
    pub fn adopt(&self, callback: Gc<Callback>) {
        self.storage.set(pair(Value::object(callback), self.storage.get()));
        self.has_callback.set(true);
        PERMIT.store(Scalar::U64, self.address.get(), Value::int(callback.address() as i64));
    }

    /// Whether the function that this points to may last only as long as this does.
    #[inline]
    pub fn may_keep_callback(&self) -> bool {
        !self.is_owner || self.has_callback.get() || self.first_target.get() != NONE
    }
}

#[traced]
fn instance(class: Gc<Class>, data: Gc<Data>) -> PyResult {
    if class.layout != catalogue::DATA {
        return Err(type_error("expected a ctypes type"));
    }
    Ok(derive_from(class, Value::object(data)))
}

#[traced]
fn new_data(address: u64, size: usize, storage: Value, is_owner: bool, base: Value) -> Gc<Data> {
    let root = plain(base).downcast::<Data>().map(root_of);
    new!(Data {
        address: address,
        size: size,
        storage: storage,
        is_owner: is_owner,
        base: base,
        root: root,
        first_target: NONE,
        targets: None,
        caller: NONE,
        has_callback: false,
    })
}

/// Zeroed memory, and the first address in it that is a multiple of `alignment`.
#[traced]
fn zeroed(size: usize, alignment: usize) -> PyResult<(Gc<Array<u64>>, u64)> {
    let slack = if alignment > WORD { alignment } else { 0 };
    let bytes = size.saturating_add(slack).saturating_add(WORD - 1);
    let words = if bytes <= SMALL { Array::new(bytes / WORD) } else { large_array(bytes / WORD)? };
    let (start, slack) = (address_of(words), slack as u64);
    Ok((words, if slack == 0 { start } else { start + (slack - start % slack) }))
}

#[opaque(writes())]
fn large_array(length: usize) -> PyResult<Gc<Array<u64>>> {
    Array::try_new(length).map_err(|_| memory_error())
}

/// An instance with memory of its own.
#[traced]
pub(crate) fn allocate(class: Gc<Class>, size: i64, alignment: i64) -> PyResult {
    let (words, address) = zeroed(size as usize, alignment as usize)?;
    instance(class, new_data(address, size as usize, Value::object(words), true, NONE))
}

/// An instance over memory that is not its own, from `(class, address, size, owner)`. The owner is its base, if it can be.
#[traced]
pub(crate) fn overlay(placed: Placed) -> PyResult {
    let (address, size) = (from_argument::<Bits>(placed.get(1))?.word, from_argument::<i64>(placed.get(2))?);
    let owner = placed.get(3);
    let (storage, base) = if plain(owner).is::<Data>() { (NONE, owner) } else { (owner, NONE) };
    instance(from_argument(placed.get(0))?, new_data(address, size as usize, storage, false, base))
}

/// Moves to larger memory. The old stays for as long as the instance does, since C or a view may have its address.
pub(crate) fn resize(data: Gc<Data>, size: i64, alignment: i64) -> PyResult<()> {
    let (old, size) = (data.address.get(), size as usize);
    if size > data.size.get() {
        let (words, address) = zeroed(size, alignment as usize)?;
        PERMIT.copy(address, old, data.size.get());
        let past = pair(data.storage.get(), data.first_target.get());
        data.storage.set(pair(Value::object(words), past));
        data.address.set(address);
    }
    data.size.set(size);
    Ok(())
}

#[traced]
#[inline]
fn root_of(data: Gc<Data>) -> Gc<Data> {
    data.root.unwrap_or(data)
}

/// Keeps `target` alive in place of whatever was kept for this address.
#[traced]
fn keep(data: Gc<Data>, address: Bits, target: Value) -> PyResult<()> {
    let root = root_of(data);
    if address.word == root.address.get() {
        root.first_target.set(target);
        return Ok(());
    }
    let targets = match root.targets.get() {
        Some(targets) => targets,
        None => Dict::new(),
    };
    root.targets.set(Some(targets));
    targets.set(Value::int(address.word as i64), target)?;
    Ok(())
}

#[traced]
fn kept(data: Gc<Data>, address: Bits) -> PyResult {
    let root = root_of(data);
    match root.targets.get() {
        _ if address.word == root.address.get() => Ok(root.first_target.get()),
        Some(targets) => Ok(targets.get(Value::int(address.word as i64))?.unwrap_or(NONE)),
        None => Ok(NONE),
    }
}

#[traced]
fn address(data: Gc<Data>) -> Value {
    unsigned(data.address.get())
}

#[traced]
fn length(data: Gc<Data>) -> usize {
    data.size.get()
}

#[traced]
fn base(data: Gc<Data>) -> Value {
    data.base
}

fn memory(owner: Value) -> Option<Gc<RawMemory>> {
    let data = owner.downcast::<Data>()?;
    Some(new!(RawMemory { address: data.address.get(), length: data.size.get(), owner }))
}

pub(crate) const DATA: TypeDef = TypeDef::new(
    "Data",
    &[
        getter!("_b_address_", traced address(data)),
        getter!("_b_length_", traced length(data)),
        getter!("_b_base_", traced base(data)),
        getter!("_b_needsfree_", |data: Gc<Data>| i64::from(data.is_owner)),
        getter!("_b_targets_", |data: Gc<Data>| or_none(data.targets.get())),
        method!("_b_keep_(address, target, /)", traced keep(data, address, target)),
        method!("_b_kept_(address, /)", traced kept(data, address)),
        method!("_b_call_(*args, **kwargs)", open call_function),
        method!("_b_call_by_(caller, /)", |data: Gc<Data>, caller: Value| data.caller.set(caller)),
    ],
)
.subclassable()
.raw_memory(memory)
.module("_foreign");
