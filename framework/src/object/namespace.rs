//! Named cells: the variables of a module and the fields of a class.
//!
//! A name that was asked for and found missing gets a *vacant* cell, so absence is a constant too, and
//! defining one name disturbs only the code that looked for that name. Which cell stands for a name changes
//! only with the version, and the version changes only when too many vacant cells are swept away or the
//! namespace is materialised.

use super::{Cell, Class, Entry, names};
use crate::vm::options;
use crate::{Array, Gc, Mut, Object, Quasi, Str, Table, Traced, Value, is_constant, new, specialise, traced};

/// Past this many, missing names get no cell, and the next definition sweeps the vacant cells away.
const MAX_VACANT: usize = 4096;

/// An ordered set of named variables, with an optional fallback for the names it lacks.
///
/// ```
/// use tracewright::{Value, intern, object::Namespace};
///
/// let globals = Namespace::new(None);
/// globals.set(intern("limit"), Value::int(10));
/// assert_eq!([intern("limit"), intern("other")].map(|name| globals.get(name)), [Value::int(10), Value::EMPTY]);
/// ```
#[derive(Object)]
pub struct Namespace {
    /// From name to cell; once `materialised`, from key to value.
    bound: Mut<Gc<Table>>,
    vacant: Mut<Option<Gc<Table>>>,
    materialised: Mut<bool>,
    version: Quasi<u64>,
    versioned: bool,
    fallback: Option<Gc<Namespace>>,
    /// The class whose fields these are.
    pub(super) class: Mut<Option<Gc<Class>>>,
    view: Mut<Value>,
}

#[traced]
impl Namespace {
    /// Makes an empty namespace. [`GlobalCaches::load`] tries `fallback` for the names that it lacks.
    #[opaque(writes())]
    pub fn new(fallback: Option<Gc<Namespace>>) -> Gc<Namespace> {
        Namespace::make(Table::new(), false, fallback)
    }

    /// Makes a namespace that keeps its variables in `table`, as after [`Namespace::materialise`].
    #[opaque(writes())]
    pub fn over(table: Gc<Table>, fallback: Option<Gc<Namespace>>) -> Gc<Namespace> {
        Namespace::make(table, true, fallback)
    }

    /// The namespace that is tried after this one.
    #[inline]
    pub fn fallback(&self) -> Option<Gc<Namespace>> {
        self.fallback
    }

    /// The value of one of this namespace's own names, or `Value::EMPTY`.
    #[inline]
    pub fn get(&self, name: Gc<Str>) -> Value {
        match self.constant_cell(name) {
            Some(cell) => cell.get(),
            None => self.find(name),
        }
    }

    /// Defines or rebinds a name.
    #[inline]
    pub fn set(&self, name: Gc<Str>, value: Value) {
        self.store(self.constant_cell(name), name, value);
    }

    /// Removes a name and returns its value, or `Value::EMPTY`.
    #[opaque]
    pub fn remove(&self, name: Gc<Str>) -> Value {
        let removed = names::remove(self.bound.get(), name);
        let Some(cell) = removed.downcast::<Cell>().filter(|_| !self.materialised.get()) else {
            return removed;
        };
        self.reshaped();
        let value = cell.value.get();
        if cell.watched.get() {
            names::set(self.vacant_table(), name, Value::object(cell));
            self.rebind(cell, Value::EMPTY);
            self.sweep_if_full();
        }
        value
    }

    /// The number of names.
    #[opaque(writes())]
    pub fn len(&self) -> usize {
        self.bound.get().len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first entry at or after `position`, in the order of definition. Positions start at 0.
    #[opaque(writes())]
    pub fn entry(&self, position: usize) -> Option<Entry> {
        names::entry(self.bound.get(), position)
            .map(|entry| Entry { value: self.unwrap(entry.value), ..entry })
    }

    /// The entry that was defined last.
    #[opaque(writes())]
    pub fn last(&self) -> Option<Entry> {
        names::last(self.bound.get()).map(|entry| Entry { value: self.unwrap(entry.value), ..entry })
    }

    /// Removes every name.
    #[opaque]
    pub fn clear(&self) {
        if self.materialised.get() {
            self.bound.get().clear();
        } else {
            self.replace_cells(Table::new());
        }
    }

    /// Moves the variables into a plain table, for good, and returns it. Anything may then be stored in the
    /// table, and every access is a hash lookup. Not for the fields of a class.
    #[opaque]
    pub fn materialise(&self) -> Gc<Table> {
        assert!(self.class.get().is_none(), "the fields of a class cannot be materialised");
        if !self.materialised.get() {
            let table = Table::new();
            for (name, cell) in names::items(self.bound.get()) {
                names::set(table, name, self.unwrap(cell));
            }
            self.replace_cells(table);
            self.materialised.set(true);
        }
        self.bound.get()
    }

    /// What [`Namespace::set_view`] stored, or `Value::EMPTY`.
    pub fn view(&self) -> Value {
        self.view.get()
    }

    /// Remembers the guest's dictionary that shows this namespace, so that it keeps one identity.
    pub fn set_view(&self, view: Value) {
        self.view.set(view);
    }

    /// The name's cell, if this is a trace in which it can be a constant.
    #[inline(always)]
    fn constant_cell(&self, name: Gc<Str>) -> Option<Gc<Cell>> {
        if !is_constant(name) {
            return None;
        }
        let namespace = specialise(Gc::of(self))?;
        namespace.cell_at(namespace.version.get(), name)
    }

    #[elidable]
    fn cell_at(&self, _version: u64, name: Gc<Str>) -> Option<Gc<Cell>> {
        if self.versioned { self.watch(name) } else { None }
    }

    #[inline(always)]
    fn store(&self, cell: Option<Gc<Cell>>, name: Gc<Str>, value: Value) {
        let done = match cell {
            Some(cell) => cell.overwrite(value),
            None => false,
        };
        if !done {
            self.bind(name, value);
        }
    }

    /// As `get`, but nothing comes to depend on the answer.
    #[opaque(writes())]
    pub(super) fn find(&self, name: Gc<Str>) -> Value {
        self.unwrap(names::get(self.bound.get(), name))
    }

    #[opaque]
    fn bind(&self, name: Gc<Str>, value: Value) {
        let bound = self.bound.get();
        if self.materialised.get() {
            return names::set(bound, name, value);
        }
        let cell = names::get(bound, name).downcast::<Cell>().unwrap_or_else(|| {
            self.sweep_if_full();
            let vacant = self.vacant.get().and_then(|vacant| names::remove(vacant, name).downcast::<Cell>());
            let cell = vacant.unwrap_or_else(|| self.new_cell());
            names::set(bound, name, Value::object(cell));
            self.reshaped();
            cell
        });
        self.rebind(cell, value);
    }
}

impl Namespace {
    fn make(bound: Gc<Table>, materialised: bool, fallback: Option<Gc<Namespace>>) -> Gc<Namespace> {
        // A cell points back to its namespace, which the guest does not see as a cycle.
        crate::heap::ignore_own_in_cycles(|from, to| from.is::<Cell>() && to.is::<Namespace>());
        new!(Namespace {
            bound: bound,
            vacant: None,
            materialised: materialised,
            version: 0,
            versioned: !options().is_disabled("versions"),
            fallback: fallback,
            class: None,
            view: Value::EMPTY,
        })
    }

    /// The cell that stands for `name` until the version changes. With none, either the namespace is
    /// materialised, or the name is missing and defining it will change the version.
    pub(super) fn watch(&self, name: Gc<Str>) -> Option<Gc<Cell>> {
        if self.materialised.get() {
            return None;
        }
        let cell = names::get(self.bound.get(), name).downcast::<Cell>().or_else(|| self.vacancy(name))?;
        cell.watched.set(true);
        Some(cell)
    }

    fn vacancy(&self, name: Gc<Str>) -> Option<Gc<Cell>> {
        let vacant = self.vacant_table();
        names::get(vacant, name).downcast::<Cell>().or_else(|| {
            (vacant.len() < MAX_VACANT).then(|| {
                let cell = self.new_cell();
                names::set(vacant, name, Value::object(cell));
                cell
            })
        })
    }

    /// The cell of a name that has a value. The namespace must not be materialised.
    pub(super) fn bound_cell(&self, name: Gc<Str>) -> Option<Gc<Cell>> {
        names::get(self.bound.get(), name).downcast()
    }

    fn reshaped(&self) {
        if let Some(class) = self.class.get() {
            class.reshaped();
        }
    }

    fn vacant_table(&self) -> Gc<Table> {
        let table = self.vacant.get().unwrap_or_else(Table::new);
        self.vacant.set(Some(table));
        table
    }

    fn new_cell(&self) -> Gc<Cell> {
        let cell = Cell::new();
        cell.namespace.set(Some(Gc::of(self)));
        cell
    }

    fn unwrap(&self, stored: Value) -> Value {
        match stored.downcast::<Cell>() {
            Some(cell) if !self.materialised.get() => cell.value.get(),
            _ => stored,
        }
    }

    fn rebind(&self, cell: Gc<Cell>, value: Value) {
        if cell.rebind(value)
            && cell.watched.get()
            && let Some(class) = self.class.get()
        {
            class.changed();
        }
    }

    fn sweep_if_full(&self) {
        if self.vacant.get().is_some_and(|vacant| vacant.len() >= MAX_VACANT) {
            self.sweep();
        }
    }

    fn sweep(&self) {
        if let Some(vacant) = self.vacant.get() {
            retire(vacant);
        }
        self.vacant.set(None);
        self.version.set(self.version.get() + 1);
        if let Some(class) = self.class.get() {
            class.changed();
        }
    }

    fn replace_cells(&self, table: Gc<Table>) {
        retire(self.bound.get());
        self.bound.set(table);
        self.sweep();
    }
}

/// Makes the inline caches that hold these cells miss.
fn retire(cells: Gc<Table>) {
    for cell in names::items(cells).filter_map(|(_, cell)| cell.downcast::<Cell>()) {
        cell.namespace.set(None);
    }
}

/// The inline caches for the global names of one piece of code.
#[derive(Clone, Copy, Traced)]
pub struct GlobalCaches {
    /// For each name, its cell in the namespace and then its cell in the fallback. A major collection empties
    /// it, as a cell that has been retired still has its value.
    cells: Gc<Array<Option<Gc<Cell>>>>,
}

#[traced]
impl GlobalCaches {
    /// Makes caches for the indices `0..names`. An index must always go with the same name.
    #[opaque(writes())]
    pub fn new(names: usize) -> GlobalCaches {
        GlobalCaches { cells: crate::heap::new_cache(names * 2) }
    }

    /// The value of a name in `namespace`, else in its fallback, else `Value::EMPTY`.
    #[inline(always)]
    pub fn load(self, index: usize, namespace: Gc<Namespace>, name: Gc<Str>) -> Value {
        let Some(namespace) = specialise(namespace) else {
            return self.load_cached(index, namespace, name);
        };
        let value = namespace.get(name);
        if !value.is_empty() {
            return value;
        }
        match namespace.fallback {
            Some(fallback) => fallback.get(name),
            None => value,
        }
    }

    /// Defines or rebinds a name in `namespace`.
    #[inline(always)]
    pub fn store(self, index: usize, namespace: Gc<Namespace>, name: Gc<Str>, value: Value) {
        let cell = match specialise(namespace) {
            Some(namespace) => namespace.constant_cell(name),
            None => self.cell(index * 2, namespace, name),
        };
        namespace.store(cell, name, value);
    }

    #[opaque(writes())]
    #[inline(always)]
    fn load_cached(self, index: usize, namespace: Gc<Namespace>, name: Gc<Str>) -> Value {
        let read = |index, namespace: Gc<Namespace>| match self.cell(index, namespace, name) {
            Some(cell) => cell.value.get(),
            None => namespace.find(name),
        };
        let value = read(index * 2, namespace);
        match namespace.fallback {
            Some(fallback) if value.is_empty() => read(index * 2 + 1, fallback),
            _ => value,
        }
    }

    #[opaque(writes())]
    #[inline(always)]
    fn cell(self, index: usize, namespace: Gc<Namespace>, name: Gc<Str>) -> Option<Gc<Cell>> {
        match self.cells.get(index) {
            Some(cell) if cell.namespace.get() == Some(namespace) => Some(cell),
            _ => self.fill(index, namespace, name),
        }
    }

    #[native]
    #[cold]
    fn fill(self, index: usize, namespace: Gc<Namespace>, name: Gc<Str>) -> Option<Gc<Cell>> {
        let cell = namespace.cell_at(namespace.version.get(), name);
        self.cells.set(index, cell);
        cell
    }
}
