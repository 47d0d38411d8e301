//! The kinds of object, and how slots are found.
//!
//! Only an [`Instance`] has slots. Every other kind of value keeps its own in a companion instance, which
//! the common kinds get only once a program sets a slot on them.

use tracewright::object::{self, Attributes, Namespace};
use tracewright::parts::Member;
use tracewright::*;

use crate::bytecode::Code;
use crate::calls::Outcome;
use crate::errors::{Attempt, error, vm_error};
use crate::modules::Module;
use crate::snapshot::Entries;
use crate::vm::vm;

pub const NULL: Value = Value::special(0);

/// The most elements in a List, and the most bytes in a String.
pub const MAX_ELEMENTS: usize = 1 << 27;
pub const MAX_BYTES: usize = 1 << 30;

/// The framework's half of a class: its fields, their version, and the maps of its instances.
pub type Fields = object::Class;

#[derive(Object)]
pub struct Instance {
    pub attributes: Attributes,
}

#[derive(Object)]
pub struct Class {
    pub own: Gc<Instance>,
    pub fields: Gc<Fields>,
    /// Where fields are looked for: depth first, left to right.
    pub order: Gc<Frozen<Gc<Fields>>>,
    pub kind: Kind,
}

/// What `new` allocates.
#[derive(Clone, Copy, PartialEq, Traced)]
pub enum Kind {
    Plain,
    List,
    Exception,
    Class,
    /// Something else, which subclasses do not inherit.
    Special,
}

/// A `Func` written in Converge.
#[derive(Object)]
pub struct Closure {
    pub own: Mut<Option<Gc<Instance>>>,
    pub code: Gc<Code>,
    pub captures: Gc<Frozen<Value>>,
}

/// A `Func` written in Rust.
#[derive(Object)]
pub struct Builtin {
    pub own: Gc<Instance>,
    pub is_bound: bool,
    pub body: Body,
}

pub type Body = TracedFn<(Args,), Attempt<Outcome>>;

#[derive(Object)]
pub struct Partial {
    pub own: Gc<Instance>,
    pub function: Value,
    pub receiver: Value,
}

#[derive(Object)]
pub struct List {
    pub own: Mut<Option<Gc<Instance>>>,
    pub items: Mut<Gc<Buffer<Value>>>,
}

#[derive(Object)]
pub struct Dict {
    pub own: Gc<Instance>,
    pub entries: Gc<Entries>,
}

#[derive(Object)]
pub struct Set {
    pub own: Gc<Instance>,
    pub entries: Gc<Entries>,
}

pub fn string(bytes: impl AsRef<[u8]>) -> Value {
    Value::object(Str::new(bytes.as_ref()))
}

/// The interned string that names a slot.
pub fn name(text: &str) -> Gc<Str> {
    intern(text)
}

#[traced]
impl Instance {
    #[inline]
    pub fn new(class: Gc<Fields>) -> Gc<Instance> {
        new!(Instance { attributes: class.root() })
    }

    #[native]
    pub fn with(class: Gc<Fields>, slots: &[(&str, Value)]) -> Gc<Instance> {
        let instance = Instance::new(class);
        for &(text, value) in slots.iter() {
            instance.attributes.set(name(text), value);
        }
        instance
    }
}

impl Class {
    pub fn new(own: Gc<Instance>, fields: Gc<Fields>, kind: Kind, superclasses: &[Value]) -> Gc<Class> {
        let mut seen = std::collections::HashSet::new();
        let order = Buffer::from_slice(&[fields]);
        let inherited = superclasses
            .iter()
            .filter_map(|class| class.downcast::<Class>())
            .flat_map(|class| class.order.iter());
        let order =
            inherited.filter(|&fields| seen.insert(Gc::address(fields))).fold(order, |order, fields| {
                let order = order.reserve(1);
                order.push(fields);
                order
            });
        fields.set_order(order.iter());
        let order = Frozen::from_fn(order.len(), |index| order.get(index).expect("in range"));
        let class = new!(Class { own, fields, order, kind });
        fields.set_owner(Value::object(class));
        class
    }
}

#[traced]
impl List {
    #[inline]
    pub fn new(items: Gc<Buffer<Value>>) -> Gc<List> {
        new!(List { own: None, items })
    }

    #[native]
    pub fn of(values: &[Value]) -> Gc<List> {
        List::new(Buffer::from_slice(values))
    }

    #[native]
    pub fn collect(values: impl IntoIterator<Item = Value>) -> Attempt<Gc<List>> {
        let list = List::of(&[]);
        values.into_iter().try_for_each(|value| list.push(value)).map(|()| list)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.get().len()
    }

    #[inline]
    pub fn push(&self, value: Value) -> Attempt<()> {
        if !self.items.get().push(value) {
            self.reserve(1)?.push(value);
        }
        Ok(())
    }

    /// Makes room for more elements.
    #[opaque(writes(List::items))]
    pub fn reserve(&self, additional: usize) -> Attempt<Gc<Buffer<Value>>> {
        if additional > MAX_ELEMENTS.saturating_sub(self.len()) {
            return Err(vm_error("The List would be too long."));
        }
        self.items.set(self.items.get().try_reserve(additional)?);
        Ok(self.items.get())
    }
}

#[traced(unroll)]
#[inline]
pub fn list_of(elements: Args) -> Value {
    let items = Buffer::with_capacity(elements.len());
    for index in 0..elements.len() {
        items.push(elements.get(index));
    }
    Value::object(List::new(items))
}

/// Where the slots of a value are.
#[derive(Clone, Copy, Traced)]
pub enum Holder {
    Own(Gc<Instance>),
    /// It has none, and this is its class.
    Bare(Gc<Class>),
}

#[traced]
#[inline(always)]
pub fn holder(value: Value) -> Holder {
    if let Some(instance) = value.downcast::<Instance>() { Holder::Own(instance) } else { companion(value) }
}

#[traced]
fn companion(value: Value) -> Holder {
    let vm = vm();
    let (own, class) = if let Some(list) = value.downcast::<List>() {
        (list.own.get(), vm.list)
    } else if value.family() == family::INT {
        (primitive_slots(value), vm.int)
    } else if value.family() == family::STR {
        (primitive_slots(value), vm.string)
    } else if let Some(class) = value.downcast::<Class>() {
        return Holder::Own(class.own);
    } else if let Some(dict) = value.downcast::<Dict>() {
        return Holder::Own(dict.own);
    } else if let Some(set) = value.downcast::<Set>() {
        return Holder::Own(set.own);
    } else if let Some(partial) = value.downcast::<Partial>() {
        return Holder::Own(partial.own);
    } else if let Some(module) = value.downcast::<Module>() {
        return Holder::Own(module.own);
    } else if let Some(builtin) = value.downcast::<Builtin>() {
        return Holder::Own(builtin.own);
    } else if let Some(closure) = value.downcast::<Closure>() {
        return Holder::Own(closure_slots(closure));
    } else {
        (primitive_slots(value), if value.family() == family::FLOAT { vm.float } else { vm.object })
    };
    match own {
        Some(instance) => Holder::Own(instance),
        None => Holder::Bare(class),
    }
}

#[opaque(writes(Closure::own))]
fn closure_slots(closure: Gc<Closure>) -> Gc<Instance> {
    let code = closure.code;
    let (title, count) = (Value::object(code.name), Value::int(code.parameters.into()));
    let slots = [("name", title), ("num_params", count), ("container", Value::object(code.module))];
    let own = closure.own.get().unwrap_or_else(|| Instance::with(vm().func.fields, &slots));
    closure.own.set(Some(own));
    own
}

/// Numbers, Strings and `null` have no identity, so equal ones share their slots.
#[traced]
#[inline]
fn primitive_slots(value: Value) -> Option<Gc<Instance>> {
    if vm().is_pristine.get() {
        None
    } else {
        vm().primitives.get(primitive_key(value)).downcast::<Instance>()
    }
}

#[elidable]
fn primitive_key(value: Value) -> Gc<Str> {
    match value.downcast::<Str>() {
        Some(text) => intern([b"'", text.as_bytes()].concat()),
        None => intern(format!("{:?}", (value.as_int(), value.as_float()))),
    }
}

#[opaque]
fn add_companion(value: Value, class: Gc<Class>) -> Gc<Instance> {
    let (instance, primitives): (_, Gc<Namespace>) = (Instance::new(class.fields), vm().primitives);
    if let Some(list) = value.downcast::<List>() {
        list.own.set(Some(instance));
    } else {
        vm().is_pristine.set(false);
        primitives.set(primitive_key(value), Value::object(instance));
    }
    instance
}

#[traced]
pub fn class_of(value: Value) -> Gc<Fields> {
    match holder(value) {
        Holder::Own(instance) => instance.attributes.class(),
        Holder::Bare(class) => class.fields,
    }
}

/// What `object.name` finds before any binding, or `EMPTY`.
#[traced]
pub fn find_slot(object: Value, name: Gc<Str>) -> Value {
    match holder(object) {
        Holder::Own(instance) => {
            let own = instance.attributes.get(name);
            if own == Value::EMPTY { find_field(instance.attributes.class(), name) } else { own }
        }
        Holder::Bare(class) => find_field(class.fields, name),
    }
}

#[traced]
#[inline]
fn find_field(class: Gc<Fields>, name: Gc<Str>) -> Value {
    let field = class.lookup(name);
    if field == Value::EMPTY && name == vm().instance_of { class.owner() } else { field }
}

#[traced]
#[inline]
pub fn found(slot: Value, object: Value, name: Gc<Str>) -> Attempt {
    if slot == Value::EMPTY { Err(error("Slot", Value::object(name), object)) } else { Ok(slot) }
}

/// `object.name` before any binding, through an inline cache.
#[traced]
#[inline(always)]
pub fn get_slot(object: Value, member: Gc<Member>) -> Attempt {
    let slot = match holder(object) {
        Holder::Own(instance) => member.get(&instance.attributes),
        Holder::Bare(class) => member.in_class(class.fields),
    };
    match slot {
        Some(slot) => Ok(slot),
        None => found(find_slot(object, member.name), object, member.name),
    }
}

#[traced]
#[inline(always)]
pub fn set_slot(object: Value, member: Gc<Member>, value: Value) {
    let instance = match holder(object) {
        Holder::Own(instance) => instance,
        Holder::Bare(class) => add_companion(object, class),
    };
    member.set(&instance.attributes, value);
}
