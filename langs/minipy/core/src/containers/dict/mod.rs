//! `dict`: its storage, and the primitives on which every method rests.
//!
//! A dict is a hash table, or a live view of an instance's attributes or a namespace. A view has only
//! strings for keys. Any other key turns it into the table that its owner uses from then on.

mod lookup;
mod search;
pub mod views;

use minipy_compiler::BinaryOp;
use tracewright::object::Namespace;
use tracewright::{Args, Gc, Mut, Object, Str, Table, Traced, Value, new, opaque, traced};

pub use self::search::position_of;
use self::search::{Entry, KEY, entry, find};
use crate::containers::keys::{hash_key, items_equal, quick_equal};
use crate::error;
use crate::objects::exception_types::Exc;
use crate::objects::layout::{Instance, plain};
use crate::protocol::operators::binary;
use crate::runtime::docstrings::shown_field;
use crate::runtime::errors::{PyResult, error_with, memory_error};
use crate::runtime::family;
use crate::runtime::lazy::{complete_if_builtins, is_lazy, load_builtin};
use crate::runtime::state::vm;
use crate::runtime::values::present;

/// A display has room for this many entries, as a dict has after its first.
const LEAST_DISPLAY: usize = 4;

#[derive(Object)]
#[object(family = family::DICT)]
pub struct Dict {
    /// A [`Table`], or the owner of a [`View`].
    storage: Mut<Value>,
}

#[derive(Clone, Copy, Traced)]
enum View {
    Attributes(Gc<Instance>),
    Namespace(Gc<Namespace>),
}

/// Evaluates `$body` with the holder of the names, whichever kind it is.
macro_rules! with_names {
    ($view:expr, |$names:ident| $body:expr) => {
        match $view {
            View::Attributes(instance) => {
                let $names = &instance.attributes;
                $body
            }
            View::Namespace($names) => $body,
        }
    };
}

#[traced]
impl View {
    #[inline]
    fn get(self, key: Value) -> PyResult<Option<Value>> {
        let Some(name) = name_for(key)? else { return Ok(None) };
        Ok(present(match self {
            View::Attributes(instance) => instance.attributes.get(name),
            View::Namespace(namespace) => match namespace.get(name) {
                value if value.is_empty() && namespace == vm().builtins && is_lazy(name) => {
                    return load_builtin(name);
                }
                value => shown_field(value),
            },
        }))
    }

    fn set(self, name: Gc<Str>, value: Value) {
        match self {
            View::Attributes(instance) => instance.attributes.set(name, value),
            View::Namespace(namespace) => namespace.set(name, value),
        }
    }

    #[opaque]
    fn remove(self, key: Value) -> PyResult<Option<Value>> {
        Ok(name_for(key)?.and_then(|name| present(with_names!(self, |names| names.remove(name)))))
    }

    #[opaque(writes())]
    #[inline]
    fn len(self) -> usize {
        with_names!(self, |names| names.len())
    }

    #[opaque(writes())]
    #[inline]
    fn entry_from(self, position: usize) -> Option<(usize, Value, Value)> {
        with_names!(self, |names| names.entry(position))
            .map(|entry| (entry.next, entry.key, shown_field(entry.value)))
    }
}

/// The name that a key stands for in a view, if any.
#[traced]
fn name_for(key: Value) -> PyResult<Option<Gc<Str>>> {
    if let Some(text) = plain(key).downcast::<Str>() {
        return Ok(Some(text.interned()));
    }
    hash_key(key, KEY)?;
    Ok(None)
}

#[traced]
#[inline(always)]
fn add_entry(table: Gc<Table>, code: u64, key: Value, value: Value) -> PyResult<()> {
    if table.try_insert_new(code, key, value).is_ok() { Ok(()) } else { Err(memory_error()) }
}

#[traced]
#[inline(always)]
fn store(table: Gc<Table>, code: u64, key: Value, value: Value) -> PyResult<()> {
    let Some(position) = position_of(table, code, key)? else { return add_entry(table, code, key, value) };
    table.set_value_at(position, value);
    Ok(())
}

#[traced]
impl Dict {
    #[inline]
    pub fn new() -> Gc<Dict> {
        Dict::of_table(Table::new())
    }

    #[inline]
    fn of_table(table: Gc<Table>) -> Gc<Dict> {
        new!(Dict { storage: Value::object(table) })
    }

    /// A dict display in one call, with a table that need not grow. `None` unless the keys are all strings or all ints.
    #[opaque(writes())]
    pub(crate) fn of_plain_pairs(keys_and_values: Args) -> Option<Gc<Dict>> {
        let (pairs, _) = keys_and_values.as_slice().as_chunks::<2>();
        let family = pairs.first()?[0].family();
        if !matches!(family, family::STR | family::INT) || pairs.iter().any(|[key, _]| key.family() != family)
        {
            return None;
        }
        let table = Table::new();
        table.try_reserve(pairs.len().max(LEAST_DISPLAY)).ok()?;
        for &[key, value] in pairs {
            let code = hash_key(key, KEY).ok()? as u64;
            match table.entry(code, key, |stored| quick_equal(stored, key).ok_or(())).ok()? {
                tracewright::Entry::Occupied(position) => table.set_value_at(position, value),
                tracewright::Entry::Vacant(vacant) => _ = vacant.insert(key, value).ok()?,
            }
        }
        Some(Dict::of_table(table))
    }

    pub(crate) fn of_instance(instance: Gc<Instance>) -> Gc<Dict> {
        new!(Dict { storage: Value::object(instance) })
    }

    pub(crate) fn of_namespace(namespace: Gc<Namespace>) -> Gc<Dict> {
        new!(Dict { storage: Value::object(namespace) })
    }

    /// The namespace of which this is a view.
    pub(crate) fn namespace(&self) -> Option<Gc<Namespace>> {
        self.storage.get().downcast::<Namespace>()
    }

    #[inline(always)]
    pub(super) fn own_table(&self) -> Option<Gc<Table>> {
        self.storage.get().downcast::<Table>()
    }

    /// The attributes or the namespace that the dict shows. It must be a view, and not a table.
    #[inline]
    fn view(&self) -> View {
        match self.namespace() {
            Some(namespace) => View::Namespace(namespace),
            None => View::Attributes(self.storage.get().downcast::<Instance>().expect("a view has an owner")),
        }
    }

    /// The hash table, to which a view and its owner both change.
    #[opaque]
    pub(crate) fn table(&self) -> Gc<Table> {
        let table = self.own_table().unwrap_or_else(|| with_names!(self.view(), |names| names.materialise()));
        self.storage.set(Value::object(table));
        table
    }

    /// [`Dict::table`], with no call if the dict is one already.
    #[inline]
    pub fn as_table(&self) -> Gc<Table> {
        self.own_table().unwrap_or_else(|| self.table())
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self.own_table() {
            Some(table) => table.len(),
            None => self.view().len(),
        }
    }

    #[inline]
    pub fn get(&self, key: Value) -> PyResult<Option<Value>> {
        let Some(table) = self.own_table() else { return self.view().get(key) };
        let Some(position) = find(table, key)? else { return Ok(None) };
        Ok(Some(table.value_at(position)))
    }

    /// Unlike `get`, this does not load the value, so a trace does not depend on its kind.
    #[inline]
    pub fn has(&self, key: Value) -> PyResult<bool> {
        match self.own_table() {
            Some(table) => Ok(find(table, key)?.is_some()),
            None => Ok(self.view().get(key)?.is_some()),
        }
    }

    #[inline]
    pub fn set(&self, key: Value, value: Value) -> PyResult<()> {
        let Some(table) = self.own_table() else { return self.set_in_view(key, value) };
        match entry(table, key)? {
            Entry::Occupied(position) => table.set_value_at(position, value),
            Entry::Vacant(code) => add_entry(table, code, key, value)?,
        }
        Ok(())
    }

    fn set_in_view(&self, key: Value, value: Value) -> PyResult<()> {
        if let Some(text) = plain(key).downcast::<Str>() {
            self.view().set(text.interned(), value);
            return Ok(());
        }
        let code = hash_key(key, KEY)? as u64;
        store(self.table(), code, key, value)
    }

    pub fn remove(&self, key: Value) -> PyResult<Option<Value>> {
        let Some(table) = self.own_table() else { return self.view().remove(key) };
        let Some(position) = find(table, key)? else { return Ok(None) };
        let value = table.value_at(position);
        table.remove_at(position);
        Ok(Some(value))
    }

    /// The key's value, which is `default` if the key is new.
    pub fn set_default(&self, key: Value, default: Value) -> PyResult {
        if let Some(table) = self.own_table() {
            match entry(table, key)? {
                Entry::Occupied(position) => return Ok(table.value_at(position)),
                Entry::Vacant(code) => add_entry(table, code, key, default)?,
            }
        } else if let Some(value) = self.get(key)? {
            return Ok(value);
        } else {
            self.set(key, default)?;
        }
        Ok(default)
    }

    /// Adds one to the key's value, which is zero if the key is new.
    pub fn tally(&self, key: Value) -> PyResult<()> {
        let table = self.as_table();
        let position = match entry(table, key)? {
            Entry::Occupied(position) => position,
            Entry::Vacant(code) => return add_entry(table, code, key, Value::int(1)),
        };
        let count = table.value_at(position);
        let Some(count) = count.as_int().and_then(|count| count.checked_add(1)) else {
            return store(table, table.hash_at(position), key, binary(BinaryOp::Add, count, Value::int(1))?);
        };
        table.set_value_at(position, Value::int(count));
        Ok(())
    }

    /// The first entry at or after `position`: where to go on from, the key and the value.
    #[inline]
    pub fn entry_from(&self, position: usize) -> Option<(usize, Value, Value)> {
        let Some(table) = self.own_table() else { return self.view().entry_from(position) };
        let position = table.next_position(position)?;
        Some((position.wrapping_add(1), table.key_at(position), table.value_at(position)))
    }

    /// The last entry before `position`, in the same form.
    #[opaque(writes())]
    pub fn entry_before(&self, position: usize) -> Option<(usize, Value, Value)> {
        if let Some(table) = self.own_table() {
            let position = table.previous_position(position)?;
            return Some((position, table.key_at(position), table.value_at(position)));
        }
        // A view only finds the entry at or after a position, so this tries each earlier one.
        let end = position.min(with_names!(self.view(), |names| names.last())?.next);
        (0..end).rev().find_map(|at| {
            let (after, key, value) = self.entry_from(at)?;
            (after <= end).then_some((at, key, value))
        })
    }

    #[opaque]
    pub fn copy(&self) -> PyResult<Gc<Dict>> {
        if let Some(table) = self.own_table() {
            return Ok(Dict::of_table(table.try_clone()?));
        }
        complete_if_builtins(Gc::of(self))?;
        let copy = Dict::new();
        self.iter().try_for_each(|(key, value)| copy.set(key, value))?;
        Ok(copy)
    }

    #[opaque]
    pub fn clear(&self) {
        match self.own_table() {
            Some(table) => table.clear(),
            None => with_names!(self.view(), |names| names.clear()),
        }
    }
}

/// `OrderedDict.move_to_end`.
#[traced]
pub fn move_to_end(dict: Gc<Dict>, key: Value, is_last: bool) -> PyResult<()> {
    let table = dict.as_table();
    let code = hash_key(key, KEY)? as u64;
    let Some(position) = position_of(table, code, key)? else { return Err(error_with(Exc::KeyError, key)) };
    if !is_last {
        return move_to_front(table, position);
    }
    if table.next_position(position + 1).is_some()
        && let Some((key, value)) = table.remove_at(position)
    {
        add_entry(table, code, key, value)?;
    }
    Ok(())
}

#[opaque]
fn move_to_front(table: Gc<Table>, position: usize) -> PyResult<()> {
    Ok(table.try_move_to_front(position)?)
}

impl Dict {
    /// The keys and values, each read when it is reached.
    pub fn iter(&self) -> impl Iterator<Item = (Value, Value)> + use<> {
        let (dict, mut position) = (Gc::of(self), 0);
        std::iter::from_fn(move || {
            let (after, key, value) = dict.entry_from(position)?;
            position = after;
            Some((key, value))
        })
    }

    /// The keys with the hashes that the table keeps, unless this is a view.
    #[inline]
    pub fn hashed_keys(&self) -> Option<impl Iterator<Item = (Value, i64)> + use<>> {
        let table = self.own_table()?;
        Some(table.positions().map(move |position| (table.key_at(position), table.hash_at(position) as i64)))
    }

    /// The value of a key whose hash a table or a set has kept.
    pub fn get_hashed(&self, key: Value, code: i64) -> PyResult<Option<Value>> {
        let Some(table) = self.own_table() else { return self.get(key) };
        Ok(position_of(table, code as u64, key)?.map(|position| table.value_at(position)))
    }

    /// Whether the dicts have equal keys with equal values.
    pub fn equals(&self, other: Gc<Dict>) -> PyResult<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        let mut position = 0;
        while let Some((after, key, value)) = self.entry_from(position) {
            let found = match self.own_table() {
                Some(table) => other.get_hashed(key, table.hash_at(after - 1) as i64)?,
                None => other.get(key)?,
            };
            if !found.map_or(Ok(false), |found| items_equal(value, found))? {
                return Ok(false);
            }
            position = after;
        }
        Ok(true)
    }

    /// Makes room for `count` more keys, if it has a table of its own.
    pub fn reserve(&self, count: usize) -> PyResult<()> {
        self.own_table().map_or(Ok(()), |table| Ok(table.try_reserve(count)?))
    }

    /// Gives each of the keys the value.
    pub fn fill(&self, keys: impl Iterator<Item = (Value, i64)>, count: usize, value: Value) -> PyResult<()> {
        let table = self.table();
        table.try_reserve(count)?;
        keys.take(count).try_for_each(|(key, code)| store(table, code as u64, key, value))
    }

    pub fn pop_last(&self) -> Option<(Value, Value)> {
        if let Some(table) = self.own_table() {
            return table.pop_last();
        }
        with_names!(self.view(), |names| {
            let entry = names.last()?;
            names.remove(entry.key.downcast::<Str>()?.interned());
            Some((entry.key, shown_field(entry.value)))
        })
    }

    /// Adds the entries of another dict, without hashing its keys again.
    fn merge(&self, other: Gc<Dict>) -> PyResult<()> {
        let (Some(table), Some(source)) = (self.own_table(), other.own_table()) else {
            return other.iter().try_for_each(|(key, value)| self.set(key, value));
        };
        if table.is_empty() {
            // What follows a merge is often one more key, as in `{**defaults, "name": name}`.
            return Ok(table.try_copy_with_room(&source, 1)?);
        }
        let size = source.len();
        for position in source.positions() {
            store(table, source.hash_at(position), source.key_at(position), source.value_at(position))?;
            if source.len() != size {
                return Err(error!(RuntimeError, "dict mutated during update"));
            }
        }
        Ok(())
    }
}
