//! The memos, by which a pickle names an object that it has already had, and the proxies that show them to the guest.

use std::cell::RefCell;

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use minipy_core::containers::dict::Dict;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::protocol::identity::id_of;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, pair, present, singleton_tuple};
use minipy_core::{constant, method};
use tracewright::{Gc, Mut, Native, Object, Value, Vector, heap, new};

use crate::catalogue;
use crate::pickle::as_pair;

/// About what an entry of the pickler's table takes.
const ENTRY_BYTES: usize = 24;
/// A position that is further than this past twice the unpickler's memo goes in a dict, so that a short pickle cannot
/// ask for much memory.
const LARGEST_GAP: usize = 1024;

/// The pickler's memo. It is its own proxy.
#[derive(Object)]
#[object(family = catalogue::PICKLER_MEMO)]
pub(super) struct Written {
    /// By address. `kept` has the objects, so that no address is used again.
    positions: Native<RefCell<HashMap<u64, usize, FixedState>>>,
    kept: Gc<Vector<Value>>,
    /// The next position. Some are given to objects that nothing else could name, which have no entry.
    count: Mut<usize>,
    /// How many entries the collector has been told of.
    reported: Mut<usize>,
}

/// What [`Written::enter`] found.
pub(super) enum Place {
    Old(usize),
    New(usize),
}

impl Written {
    pub fn new() -> Gc<Written> {
        new!(Written { positions: RefCell::default(), kept: Vector::new(), count: 0, reported: 0 })
    }

    #[inline]
    pub fn position_of(&self, object: Value) -> Option<usize> {
        self.positions.borrow().get(&object.identity()).copied()
    }

    /// Gives the object the next position, unless it has one.
    #[inline(always)]
    pub fn enter(&self, object: Value) -> PyResult<Place> {
        let mut positions = self.positions.borrow_mut();
        if positions.len() == positions.capacity() {
            // Growing moves every entry, so a small table grows by more than twice.
            let more = positions.len().clamp(8, 1 << 14) * 3;
            positions.try_reserve(more).map_err(|_| memory_error())?;
        }
        match positions.entry(object.identity()) {
            Entry::Occupied(entry) => Ok(Place::Old(*entry.get())),
            Entry::Vacant(entry) => {
                self.kept.try_push(object)?;
                Ok(Place::New(*entry.insert(self.skip())))
            }
        }
    }

    /// Uses up the next position, and gives it.
    #[inline]
    pub fn skip(&self) -> usize {
        self.count.set(self.count.get() + 1);
        self.count.get() - 1
    }

    /// Tells the collector of the table, which is to outlast the call that filled it.
    pub fn report(&self) {
        heap::note_external(ENTRY_BYTES * self.kept.len().saturating_sub(self.reported.get()));
        self.reported.set(self.kept.len());
    }

    pub fn clear(&self) {
        self.positions.take();
        self.kept.clear();
        self.count.set(0);
    }

    /// The form that the library's own pickler has: a position and the object, by `id`.
    fn to_dict(&self) -> PyResult<Gc<Dict>> {
        let dict = Dict::new();
        for object in self.kept.iter() {
            let position = self.position_of(object).expect("a kept object has a position");
            dict.set(id_of(object), pair(Value::int(position as i64), object))?;
        }
        Ok(dict)
    }

    /// Takes the contents of another proxy, or of a dict.
    pub fn assign(&self, source: Value) -> PyResult<()> {
        let (entries, count) = match (source.downcast::<Written>(), plain(source).downcast::<Dict>()) {
            (Some(other), _) => (other.to_dict()?, other.count.get()),
            (_, Some(dict)) => (dict, 0),
            _ if source.is_empty() => return Err(type_error("attribute deletion is not supported")),
            _ => {
                return Err(type_error_about(
                    "'memo' attribute must be a PicklerMemoProxy object or dict, not {}",
                    source,
                ));
            }
        };
        self.clear();
        let mut end = count;
        for (_, entry) in entries.iter() {
            let (position, object) =
                as_pair(entry).ok_or_else(|| type_error("'memo' values must be 2-item tuples"))?;
            let position =
                u32::try_from(index(position)?).map_err(|_| value_error("memo position out of range"))?;
            self.count.set(position as usize);
            self.enter(object)?;
            end = end.max(position as usize + 1);
        }
        self.count.set(end);
        Ok(())
    }
}

/// The unpickler's memo. It is its own proxy.
#[derive(Object)]
#[object(family = catalogue::UNPICKLER_MEMO)]
pub(super) struct Loaded {
    /// By position, and empty where nothing has been put.
    near: Gc<Vector<Value>>,
    far: Mut<Option<Gc<Dict>>>,
    count: Mut<usize>,
}

impl Loaded {
    pub fn new() -> Gc<Loaded> {
        new!(Loaded { near: Vector::new(), far: None, count: 0 })
    }

    /// A negative position is a huge one, at which nothing is.
    #[inline(always)]
    pub fn get(&self, position: usize) -> Option<Value> {
        let far = || self.far.get()?.get(Value::int(position as i64)).ok()?;
        self.near.get(position).and_then(present).or_else(far)
    }

    #[inline(always)]
    pub fn push(&self, object: Value) -> PyResult<()> {
        self.put(self.count.get(), object)
    }

    #[inline(always)]
    pub fn put(&self, position: usize, object: Value) -> PyResult<()> {
        if position != self.near.len() || self.far.get().is_some() {
            return self.put_anywhere(position, object);
        }
        self.count.set(self.count.get() + 1);
        Ok(self.near.try_push(object)?)
    }

    #[inline(never)]
    fn put_anywhere(&self, position: usize, object: Value) -> PyResult<()> {
        self.count.set(self.count.get() + usize::from(self.get(position).is_none()));
        if position > 2 * self.count.get() + LARGEST_GAP && position >= self.near.len() {
            let far = self.far.get().unwrap_or_else(Dict::new);
            self.far.set(Some(far));
            return far.set(Value::int(position as i64), object);
        }
        (self.near.len()..=position).try_for_each(|_| self.near.try_push(Value::EMPTY))?;
        self.near.set(position, object);
        Ok(())
    }

    pub fn clear(&self) {
        self.near.clear();
        self.far.set(None);
        self.count.set(0);
    }

    fn to_dict(&self) -> PyResult<Gc<Dict>> {
        let dict = self.far.get().map_or_else(|| Ok(Dict::new()), |far| far.copy())?;
        let mut entries = self.near.iter().enumerate().filter(|(_, object)| !object.is_empty());
        entries.try_for_each(|(position, object)| dict.set(Value::int(position as i64), object)).and(Ok(dict))
    }

    /// Takes the contents of another proxy, or of a dict.
    pub fn assign(&self, source: Value) -> PyResult<()> {
        let entries = match (source.downcast::<Loaded>(), plain(source).downcast::<Dict>()) {
            (Some(other), _) => other.to_dict()?,
            (_, Some(dict)) => dict,
            _ if source.is_empty() => return Err(type_error("attribute deletion is not supported")),
            _ => {
                return Err(type_error_about(
                    "'memo' attribute must be an UnpicklerMemoProxy object or dict, not {}",
                    source,
                ));
            }
        };
        self.clear();
        entries.iter().try_for_each(|(key, object)| {
            let position = index(exact_int(key).ok_or_else(|| type_error("memo key must be integers"))?)?;
            self.put(
                position.try_into().map_err(|_| value_error("memo key must be positive integers."))?,
                object,
            )
        })
    }
}

macro_rules! proxy_type {
    ($name:literal, $memo:ty) => {
        TypeDef::new(
            $name,
            &[
                method!("clear()", |memo: Gc<$memo>| memo.clear()),
                method!("copy()", |memo: Gc<$memo>| memo.to_dict()),
                method!("__reduce__()", |memo: Gc<$memo>| memo.to_dict().map(reduction_of)),
                constant!("__hash__", || NONE),
            ],
        )
        .module("_pickle")
    };
}

fn reduction_of(entries: Gc<Dict>) -> Value {
    pair(Value::object(builtin_class(family::DICT)), Value::object(singleton_tuple(Value::object(entries))))
}

pub(crate) const PICKLER_MEMO: TypeDef = proxy_type!("PicklerMemoProxy", Written);
pub(crate) const UNPICKLER_MEMO: TypeDef = proxy_type!("UnpicklerMemoProxy", Loaded);
