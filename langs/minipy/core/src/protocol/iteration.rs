//! The iterator protocol. Inside the VM the end of an iteration is `None`, not an exception.

use tracewright::{Array, Gc, Mut, Object, Site, Value, elidable, new, traced};

use crate::objects::exception_types::Exc;
use crate::objects::function::Function;
use crate::objects::generator::Generator;
use crate::objects::layout::prefer_constant;
use crate::protocol::calls::{call_slot, call_special0, lookup_special};
use crate::runtime::declare::AdvanceFn;
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::family;
use crate::runtime::recursion::check_interrupt;
use crate::runtime::special::Special;
use crate::runtime::state::{builtin_class, vm};
use crate::runtime::values::NONE;

/// How many kinds of built-in may ask for a [`loop_site`].
const CONSUMERS: usize = 20;

pub(crate) fn is_iterable(value: Value) -> bool {
    lookup_special(value, Special::Iter).or_else(|| lookup_special(value, Special::GetItem)).is_some()
}

#[traced]
pub fn iterate(iterable: Value) -> PyResult {
    if iterable.is::<Generator>() {
        return Ok(iterable);
    }
    match lookup_special(iterable, Special::Iter) {
        Some(method) if method != NONE => {
            let iterator = call_slot(method, 1, iterable, Value::EMPTY, Value::EMPTY)?;
            if advance_of(iterator).is_none() && lookup_special(iterator, Special::Next).is_none() {
                return Err(type_error_about("iter() returned non-iterator of type '{}'", iterator));
            }
            Ok(iterator)
        }
        None if lookup_special(iterable, Special::GetItem).is_some() => Ok(iterate_sequence(iterable)),
        _ => Err(type_error_about("'{}' object is not iterable", iterable)),
    }
}

#[traced]
#[inline(always)]
fn advance_of(iterator: Value) -> Option<AdvanceFn> {
    match iterator.family() {
        family::SPECIAL | family::DERIVED | family::EXCEPTION => None,
        family => builtin_class(family).advance,
    }
}

#[traced]
#[inline]
pub fn next(iterator: Value) -> PyResult<Option<Value>> {
    match advance_of(iterator) {
        Some(advance) => advance.call((iterator,)),
        None => next_by_method(iterator),
    }
}

#[traced]
#[inline]
fn next_by_method(iterator: Value) -> PyResult<Option<Value>> {
    match call_special0(iterator, Special::Next) {
        Ok(None) => Err(type_error_about("'{}' object is not an iterator", iterator)),
        Err(error) if error.is(Exc::StopIteration) => Ok(None),
        result => result,
    }
}

pub fn for_each(iterable: Value, mut visit: impl FnMut(Value) -> PyResult<()>) -> PyResult<()> {
    let iterator = iterate(iterable)?;
    while let Some(item) = next(iterator)? {
        visit(item)?;
        check_interrupt()?;
    }
    Ok(())
}

/// The loop headers of the built-ins that consume one kind of iterator.
#[derive(Object)]
pub struct ConsumerSites {
    sites: Gc<Array<Option<Gc<Site>>>>,
}

#[traced]
impl ConsumerSites {
    #[native]
    pub fn new() -> Gc<ConsumerSites> {
        new!(ConsumerSites { sites: Array::new(CONSUMERS) })
    }

    #[native]
    pub(crate) fn site(&self, consumer: u8) -> Gc<Site> {
        self.sites.get(usize::from(consumer)).unwrap_or_else(|| {
            let site = Site::new();
            self.sites.set(usize::from(consumer), Some(site));
            site
        })
    }
}

/// The site for a built-in's loop over `iterator`, so that each generator gets a trace of its own.
#[traced]
#[inline]
pub(crate) fn loop_site(iterator: Value, consumer: u8) -> Gc<Site> {
    match iterator.downcast::<Generator>() {
        Some(generator) => prefer_constant(generator.code).consumer_site(consumer),
        None => site_for_family(iterator.family(), consumer),
    }
}

/// The site for a built-in's loop that calls `callee`, so that each function gets a trace of its own.
#[traced]
#[inline]
pub(crate) fn calling_site(callee: Value, consumer: u8) -> Gc<Site> {
    match callee.downcast::<Function>() {
        Some(function) => prefer_constant(function.code()).consumer_site(consumer),
        None => site_for_family(callee.family(), consumer),
    }
}

#[elidable]
fn site_for_family(family: u8, consumer: u8) -> Gc<Site> {
    let by_family = vm().consumer_sites;
    let sites = by_family.get(usize::from(family)).unwrap_or_else(ConsumerSites::new);
    by_family.set(usize::from(family), Some(sites));
    sites.site(consumer)
}

/// Iterates over an object that has only `__getitem__`.
#[derive(Object)]
#[object(family = family::SEQUENCE_ITERATOR)]
pub struct SequenceIterator {
    /// Empty once it is exhausted.
    pub sequence: Mut<Value>,
    pub position: Mut<i64>,
}

#[traced]
pub fn iterate_sequence(sequence: Value) -> Value {
    Value::object(new!(SequenceIterator { sequence: sequence, position: 0 }))
}
