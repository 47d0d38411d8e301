//! Tuples whose items have names, such as `os.stat_result`. Some have further fields, which are only attributes.
//!
//! An instance wraps a tuple, and keeps a second tuple of the further fields where the program cannot name it.

use std::cell::RefCell;

use minipy_core::containers::dict::Dict;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::layout::{Class, class_of, derive_from, instance_part, plain};
use minipy_core::runtime::bootstrap::derived_class;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{Member, MemberKind, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error_about};
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, new_str, new_tuple, pair, repr_text, text_of};
use minipy_core::{error, hot_fn, method, static_method};
use tracewright::{Frozen, Gc, Native, Object, TracedFn, Value, Vector, intern, new, traced};

pub(crate) struct Record {
    pub definition: TypeDef,
    pub items: &'static [&'static str],
    /// One that shares an item's name is a more exact form of it, and hides it as an attribute.
    pub extras: &'static [&'static str],
}

/// Declares a [`Record`], with the names of its items, those of its extras, and any rows of its own.
macro_rules! record {
    ($static:ident, $module:literal, $name:literal, [$($item:ident)*] $(, [$($extra:ident)*] $(, $own:expr)?)?) => {
        pub(crate) static $static: $crate::record::Record = {
            use minipy_core::runtime::declare::{Member, TypeDef};
            const ITEMS: &[&str] = &[$(stringify!($item)),*];
            const EXTRAS: &[&str] = &[$($(stringify!($extra)),*)?];
            const GETTERS: &[Member] = &$crate::record::getters::<{ ITEMS.len() + EXTRAS.len() }>(ITEMS, EXTRAS);
            let members = $crate::tables::joined![$crate::record::METHODS, GETTERS $($(, $own)?)?];
            let definition = TypeDef::new($name, members).module($module).base(minipy_core::runtime::family::TUPLE);
            $crate::record::Record { definition, items: ITEMS, extras: EXTRAS }
        };
    };
}
pub(crate) use record;

#[traced]
fn field_of(fields: Value, position: usize) -> Value {
    match fields.downcast::<Frozen<Value>>() {
        Some(fields) if position < fields.len() => fields.get(position),
        _ => NONE,
    }
}

#[traced]
pub(crate) fn item(this: Value, position: usize) -> Value {
    field_of(plain(this), position)
}

#[traced]
fn extra(this: Value, position: usize) -> Value {
    match instance_part(this) {
        Some(instance) => field_of(instance.attributes.get_hidden(Value::int(0)), position),
        None => NONE,
    }
}

type Reader = (u8, TracedFn<(Value, Value, Value), PyResult>);

macro_rules! readers {
    ($read:ident: $($position:literal)*) => {
        &[$({
            #[traced]
            fn read(this: Value) -> Value {
                $read(this, $position)
            }
            hot_fn!(read(this))
        }),*]
    };
}

const ITEM_READERS: &[Reader] = readers!(item: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
const EXTRA_READERS: &[Reader] = readers!(extra: 0 1 2 3 4 5 6 7 8);

pub(crate) const fn getters<const N: usize>(items: &[&'static str], extras: &[&'static str]) -> [Member; N] {
    let (mut getters, mut at) = ([Member::new(MemberKind::Getter, ""); N], 0);
    while at < N {
        getters[at] = match at.checked_sub(items.len()) {
            None => Member::new(MemberKind::Getter, items[at]).hot(ITEM_READERS[at]),
            Some(at) => Member::new(MemberKind::Getter, extras[at]).hot(EXTRA_READERS[at]),
        };
        at += 1;
    }
    getters
}

pub(crate) const METHODS: &[Member] = &[
    static_method!("__new__(cls, /, sequence, dict=)", construct),
    method!("__repr__()", describe),
    method!("__reduce__()", reduce),
    method!("__replace__(**changes)", replace),
];

/// The records whose classes have been made, and those classes in the same order.
#[derive(Object)]
struct Made {
    records: Native<RefCell<Vec<&'static Record>>>,
    classes: Gc<Vector<Value>>,
}

fn made() -> Gc<Made> {
    module_state(|| new!(Made { records: RefCell::default(), classes: Vector::new() }))
}

impl Record {
    pub fn class(&'static self) -> PyResult<Gc<Class>> {
        let made = made();
        let known = made.records.borrow().iter().position(|&record| std::ptr::eq(record, self));
        if let Some(class) = known.and_then(|position| made.classes.iter().nth(position)) {
            return from_argument(class);
        }
        let class = derived_class(&self.definition)?;
        let named: Vec<Value> = self.named_items().map(new_str).collect();
        let count = |count: usize| Value::int(count as i64);
        for (name, value) in [
            ("__match_args__", new_tuple(&named)),
            ("n_sequence_fields", count(self.items.len())),
            ("n_fields", count(self.items.len() + self.extras.len())),
            ("n_unnamed_fields", count(self.items.len() - named.len())),
        ] {
            class.versioned.set(intern(name), value);
        }
        made.records.borrow_mut().push(self);
        made.classes.push(Value::object(class));
        Ok(class)
    }

    /// An instance, from its items and then its extras.
    pub fn make(&'static self, fields: &[Value]) -> PyResult {
        let (items, extras) = fields.split_at(self.items.len());
        let this = derive_from(self.class()?, new_tuple(items));
        if let (Some(instance), [_, ..]) = (instance_part(this), extras) {
            instance.attributes.set_hidden(Value::int(0), new_tuple(extras));
        }
        Ok(this)
    }

    fn of(class: Gc<Class>) -> PyResult<&'static Record> {
        let position = made().classes.iter().position(|known| known == Value::object(class));
        let record = position.map(|position| made().records.borrow()[position]);
        record.ok_or_else(|| error!(TypeError, "'{}' is not a structure sequence", text_of(class.name.get())))
    }

    fn named_items(&self) -> impl Iterator<Item = &'static str> {
        self.items.iter().copied().filter(|name| !self.extras.contains(name))
    }

    fn title(&self) -> String {
        format!("{}.{}", self.definition.module, self.definition.name)
    }
}

fn construct(class: Gc<Class>, sequence: Value, named: Option<Value>) -> PyResult {
    let (record, given) = (Record::of(class)?, to_tuple(sequence)?);
    let (title, least, count) = (record.title(), record.items.len(), given.len());
    let named = named.map(|named| plain(named).downcast::<Dict>());
    let named = named.unwrap_or_else(|| Some(Dict::new()));
    let named = named.ok_or_else(|| error!(TypeError, "{title}() takes a dict as second arg, if any"))?;
    let most = least + record.extras.len();
    if !(least..=most).contains(&count) {
        let bound = match (least == most, count < least) {
            (true, _) => format!("a {least}"),
            (false, true) => format!("an at least {least}"),
            (false, false) => format!("an at most {most}"),
        };
        return Err(error!(TypeError, "{title}() takes {bound}-sequence ({count}-sequence given)"));
    }
    let (fields, mut used) = (Vector::from_slice(given.as_slice()), 0);
    for name in &record.extras[count - least..] {
        let value = named.get(new_str(name))?;
        used += usize::from(value.is_some());
        let namesake = record.items.iter().position(|item| item == name).map(|position| given.get(position));
        fields.push(value.filter(|&value| value != NONE).or(namesake).unwrap_or(NONE));
    }
    if used < named.len() {
        return Err(error!(TypeError, "{title}() got duplicate or unexpected field name(s)"));
    }
    record.make(fields.to_frozen().as_slice())
}

fn describe(this: Value) -> PyResult<String> {
    let record = Record::of(class_of(this))?;
    let show = |(at, name)| Ok(format!("{name}={}", guard_recursion(|| repr_text(item(this, at)))?));
    let items = record.items.iter().enumerate().map(show).collect::<PyResult<Vec<String>>>()?;
    Ok(format!("{}({})", record.title(), items.join(", ")))
}

fn reduce(this: Value) -> PyResult {
    let extras = Dict::new();
    for (position, name) in Record::of(class_of(this))?.extras.iter().enumerate() {
        extras.set(new_str(name), extra(this, position))?;
    }
    Ok(pair(Value::object(class_of(this)), pair(plain(this), Value::object(extras))))
}

fn replace(this: Value, changes: Keywords) -> PyResult {
    let record = Record::of(class_of(this))?;
    if record.named_items().count() < record.items.len() {
        return Err(type_error_about(
            "__replace__() is not supported for {} because it has unnamed field(s)",
            this,
        ));
    }
    let items = (0..record.items.len()).map(|position| item(this, position));
    let mut fields: Vec<Value> =
        items.chain((0..record.extras.len()).map(|position| extra(this, position))).collect();
    for (name, value) in changes.iter() {
        let mut names = record.items.iter().chain(record.extras);
        let position = names.position(|field| field.as_bytes() == name.as_bytes());
        let unknown = || error!(TypeError, "got unexpected field name(s): ['{}']", text_of(name));
        fields[position.ok_or_else(unknown)?] = value;
    }
    record.make(&fields)
}
