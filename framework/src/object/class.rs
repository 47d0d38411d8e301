//! Versioned classes.
//!
//! While a class's version stays the same, so do its order and the [`Binding`] of every name that has been
//! asked for. A class is registered, weakly, with every other class in its order, so a change reaches all
//! descendants in one pass and without recursion.

use super::cell::State;
use super::searches::Searches;
use super::{Cell, Decision, Map, Namespace, Plan, Rule};
use crate::heap::new_value_cache;
use crate::vm::options;
use crate::{
    Array, Frozen, Gc, Mut, Object, Quasi, Str, TracedFn, Value, Vector, WeakList, is_constant, new,
    specialise, traced, traced_fn,
};

/// What a name means in a class for as long as its version lasts.
#[derive(Clone, Copy)]
pub enum Binding {
    /// No class in the order has the name.
    Missing,
    /// A field that has been written once.
    Constant(Value),
    /// A field that has been rewritten. If it has also been removed, the cell may be empty; the name then
    /// means whatever [`Class::lookup`] says.
    Cell(Gc<Cell>),
}

/// The fields that a class shares with its instances and descendants, and the root of its instances' maps.
///
/// ```
/// use tracewright::object::{Attributes, Class};
/// use tracewright::{Object, Value, intern, new};
///
/// #[derive(Object)]
/// struct Instance {
///     attributes: Attributes,
/// }
///
/// let (animal, bird, legs) = (Class::new(), Class::new(), intern("legs"));
/// bird.set_order([bird, animal]);
/// animal.set(legs, Value::int(4));
///
/// let robin = new!(Instance { attributes: bird.root() });
/// robin.attributes.set(legs, Value::int(2));
/// assert_eq!(robin.attributes.get(legs), Value::int(2));
/// assert_eq!(robin.attributes.class().lookup(legs), Value::int(4));
/// ```
#[derive(Object)]
pub struct Class {
    pub(super) version: Quasi<u64>,
    /// False under `disable=versions`: nothing is cached or folded.
    pub(super) versioned: bool,
    owner: Quasi<Value>,
    /// Always present once the class is made; the map refers back to the class.
    root: Quasi<Option<Gc<Map>>>,
    fields: Gc<Namespace>,
    order: Mut<Gc<Frozen<Gc<Class>>>>,
    descendants: Mut<Option<Gc<WeakList>>>,
    /// How many maps of this class are held strongly.
    pub(super) pinned_maps: Mut<u32>,
    /// What [`Class::lookup_known`] has found, by number, but for fields that have been rewritten.
    known: Mut<Option<Gc<Array<Value>>>>,
    /// What [`Class::find`] and [`Class::lookup_after`] have found. Both caches are dropped when the version changes,
    /// or a class in the order gains or loses a name.
    searches: Mut<Option<Gc<Searches>>>,
}

/// Gives the name that has a number, for [`Class::lookup_known`].
pub type KnownNames = TracedFn<(usize,), Gc<Str>>;

/// In a cache, where empty means unknown, this stands for a name that no class in the order has.
pub(super) const MISSING: Value = Value::special(u32::MAX);
/// A class's array of known names grows by this many.
const KNOWN_STEP: usize = 16;

const CONSTANT: u8 = 0;
const CELL: u8 = 1;
const LOOKUP: Rule = traced_fn!(|map, name| plan_lookup(map, name));

#[crate::opaque(writes())]
fn plan_lookup(map: Gc<Map>, name: Gc<Str>) -> Plan {
    match map.class().binding(name) {
        Binding::Missing => Plan::new(CONSTANT),
        Binding::Constant(value) => Plan::new(CONSTANT).with_value(value),
        Binding::Cell(cell) => Plan::new(CELL).with_value(Value::object(cell)),
    }
}

#[traced]
impl Class {
    /// Makes a class with no fields, whose order is itself alone.
    #[opaque]
    pub fn new() -> Gc<Class> {
        let class = new!(Class {
            version: 0,
            versioned: !options().is_disabled("versions"),
            owner: Value::EMPTY,
            root: None,
            fields: Namespace::new(None),
            order: Frozen::from_slice(&[]),
            descendants: None,
            pinned_maps: 0,
            known: None,
            searches: None,
        });
        class.fields.class.set(Some(class));
        class.order.set(Frozen::from_slice(&[class]));
        class.root.set(Some(Map::root(class)));
        class
    }

    /// The language's own class object.
    #[inline(always)]
    pub fn owner(&self) -> Value {
        self.owner.get()
    }

    /// Says which of the language's objects this class belongs to.
    #[opaque]
    pub fn set_owner(&self, owner: Value) {
        self.owner.set(owner);
    }

    /// The map of an instance with no attributes.
    #[inline(always)]
    pub fn root(&self) -> Gc<Map> {
        self.root.get().expect("a class has a root map")
    }

    /// The class's own fields.
    #[inline]
    pub fn fields(&self) -> Gc<Namespace> {
        self.fields
    }

    /// The first field of that name in the order, or `Value::EMPTY`.
    ///
    /// The answer is cached, and is a constant in traces unless the field has been rewritten. Use
    /// [`Class::find`] for names that the guest computes.
    #[inline]
    pub fn lookup(&self, name: Gc<Str>) -> Value {
        self.read(self.root().decide(name, LOOKUP), name)
    }

    /// As [`Class::lookup`], for a name that the VM itself looks up, such as that of an operator's method. The VM numbers
    /// those from zero, and `names` must always give the same name for a number. The interpreter then finds the field
    /// in an array, with no hashing.
    #[inline(always)]
    pub fn lookup_known(&self, number: usize, names: KnownNames) -> Value {
        if is_constant(number)
            && let Some(class) = specialise(Gc::of(self))
            && class.versioned
        {
            let name = names.call((number,));
            return class.read(class.root().decision_at(class.version.get(), name, LOOKUP), name);
        }
        self.recall(number, names)
    }

    #[opaque(writes())]
    #[inline(always)]
    fn recall(&self, number: usize, names: KnownNames) -> Value {
        match self.known.get().filter(|known| number < known.len()).map(|known| known.get(number)) {
            None | Some(Value::EMPTY) => self.learn(number, names),
            Some(MISSING) => Value::EMPTY,
            Some(field) => field,
        }
    }

    #[native]
    #[cold]
    fn learn(&self, number: usize, names: KnownNames) -> Value {
        let (name, order) = (names.call((number,)), self.order.get());
        let cell = order.as_slice().iter().find_map(|class| class.fields.bound_cell(name));
        let field = cell.map(|cell| cell.value.get());
        if self.versioned && cell.is_none_or(|cell| cell.state.get() == State::Constant) {
            // Rebinding a watched cell changes the version.
            cell.inspect(|cell| cell.watched.set(true));
            let known = self.known.get().filter(|known| number < known.len());
            let known = known.unwrap_or_else(|| new_value_cache((number + 1).next_multiple_of(KNOWN_STEP)));
            known.set(number, field.unwrap_or(MISSING));
            self.known.set(Some(known));
        }
        field.unwrap_or(Value::EMPTY)
    }

    /// As [`Class::lookup`], but skips the order up to and including `start`.
    pub fn lookup_after(&self, start: Gc<Class>, name: Gc<Str>) -> Value {
        if is_constant(name)
            && let Some(class) = specialise(Gc::of(self))
            && let Some(start) = specialise(start)
            && class.versioned
        {
            let Some(cell) = class.cell_after(class.version.get(), start, name) else {
                return Value::EMPTY;
            };
            let value = cell.get();
            if !value.is_empty() {
                return value;
            }
        }
        self.find_after(start, name)
    }

    /// As [`Class::lookup`], but for any number of names: the class remembers only the last few, and no trace depends on
    /// them.
    #[opaque(writes())]
    pub fn find(&self, name: Gc<Str>) -> Value {
        self.search(None, name)
    }

    /// Whether `other` is in this class's order.
    #[inline]
    pub fn inherits(&self, other: Gc<Class>) -> bool {
        if let Some(class) = specialise(Gc::of(self))
            && let Some(other) = specialise(other)
            && class.versioned
        {
            return class.inherits_at(class.version.get(), other);
        }
        self.search_order(other)
    }

    /// Defines or rewrites one of the class's own fields.
    #[inline]
    pub fn set(&self, name: Gc<Str>, value: Value) {
        self.fields.set(name, value);
    }

    /// Removes one of the class's own fields and returns its value, or `Value::EMPTY`.
    pub fn remove(&self, name: Gc<Str>) -> Value {
        self.fields.remove(name)
    }

    #[inline]
    fn read(&self, decision: Gc<Decision>, name: Gc<Str>) -> Value {
        if decision.action == CONSTANT {
            return decision.value;
        }
        let value = match decision.value.downcast::<Cell>() {
            Some(cell) => cell.value.get(),
            None => Value::EMPTY,
        };
        if value.is_empty() { self.find(name) } else { value }
    }

    #[elidable]
    fn cell_after(&self, _version: u64, start: Gc<Class>, name: Gc<Str>) -> Option<Gc<Cell>> {
        watch_in(after(self.order.get().as_slice(), start), name)
    }

    #[opaque(writes())]
    fn find_after(&self, start: Gc<Class>, name: Gc<Str>) -> Value {
        self.search(Some(start), name)
    }

    #[elidable]
    fn inherits_at(&self, _version: u64, other: Gc<Class>) -> bool {
        self.search_order(other)
    }

    #[opaque(writes())]
    #[inline]
    fn search_order(&self, other: Gc<Class>) -> bool {
        self.order.get().as_slice().contains(&other)
    }
}

impl Class {
    /// The classes in which names are looked up, first to last.
    pub fn order(&self) -> Gc<Frozen<Gc<Class>>> {
        self.order.get()
    }

    /// Sets the resolution order, which normally starts with the class itself. The orders of descendants
    /// are the language's to recompute.
    pub fn set_order(&self, order: impl IntoIterator<Item = Gc<Class>>) {
        let this = Gc::of(self);
        let (old, new) = (self.order.get(), freeze(order));
        for &gone in old.as_slice().iter().filter(|&class| !new.as_slice().contains(class)) {
            if let Some(descendants) = gone.descendants.get() {
                descendants.remove(Value::object(this));
            }
        }
        for &added in
            new.as_slice().iter().filter(|&&class| class != this && !old.as_slice().contains(&class))
        {
            let descendants = added.descendants.get().unwrap_or_else(WeakList::new);
            added.descendants.set(Some(descendants));
            descendants.push(Value::object(this));
        }
        self.order.set(new);
        self.next_version();
    }

    /// The live classes that have this one in their order, oldest first.
    pub fn descendants(&self) -> Gc<Frozen<Gc<Class>>> {
        freeze(self.live_descendants())
    }

    /// What `name` means until the version changes. This is how a [`Rule`] looks at a class.
    pub fn binding(&self, name: Gc<Str>) -> Binding {
        match watch_in(self.order.get().as_slice(), name) {
            None => Binding::Missing,
            Some(cell) if cell.state.get() == State::Constant => Binding::Constant(cell.value.get()),
            Some(cell) => Binding::Cell(cell),
        }
    }

    /// Called when a binding that something may have relied on changes.
    pub(super) fn changed(&self) {
        self.next_version();
        self.live_descendants().for_each(|class| class.next_version());
    }

    /// Called when the class gains or loses a name.
    pub(super) fn reshaped(&self) {
        self.forget_found();
        self.live_descendants().for_each(|class| class.forget_found());
    }

    fn forget_found(&self) {
        self.known.set(None);
        self.searches.set(None);
    }

    #[inline]
    fn search(&self, start: Option<Gc<Class>>, name: Gc<Str>) -> Value {
        let recalled = self.searches.get().and_then(|searches| searches.get(start, name));
        recalled
            .unwrap_or_else(|| self.search_afresh(start, name))
            .map_or(Value::EMPTY, |cell| cell.value.get())
    }

    #[inline(never)]
    fn search_afresh(&self, start: Option<Gc<Class>>, name: Gc<Str>) -> Option<Gc<Cell>> {
        let order = self.order.get();
        let order = start.map_or(order.as_slice(), |start| after(order.as_slice(), start));
        let cell = order.iter().find_map(|class| class.fields.bound_cell(name));
        if self.versioned {
            let searches = self.searches.get().unwrap_or_else(Searches::new);
            searches.set(start, name, cell);
            self.searches.set(Some(searches));
        }
        cell
    }

    fn next_version(&self) {
        self.forget_found();
        self.version.set(self.version.get() + 1);
    }

    fn live_descendants(&self) -> impl Iterator<Item = Gc<Class>> {
        self.descendants.get().into_iter().flat_map(|list| list.iter()).filter_map(|class| class.downcast())
    }
}

fn freeze(classes: impl IntoIterator<Item = Gc<Class>>) -> Gc<Frozen<Gc<Class>>> {
    let collected = Vector::new();
    classes.into_iter().for_each(|class| collected.push(class));
    collected.to_frozen()
}

fn after(order: &[Gc<Class>], start: Gc<Class>) -> &[Gc<Class>] {
    order.iter().position(|&class| class == start).map_or(&[], |index| &order[index + 1..])
}

/// The first cell that has a value, or could get one with no change of version.
fn watch_in(order: &[Gc<Class>], name: Gc<Str>) -> Option<Gc<Cell>> {
    order
        .iter()
        .filter_map(|class| class.fields.watch(name))
        .find(|cell| cell.state.get() != State::Constant || !cell.value.get().is_empty())
}
