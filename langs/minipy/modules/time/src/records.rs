//! The tuples whose items have names: `time.struct_time` and what `isocalendar` gives.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::layout::{Class, class_of, derive_from, instance_part, plain};
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple, new_str, new_tuple, pair, repr_text};
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Frozen, Gc, Value, traced};

use crate::catalogue;

const TIME_ITEMS: [&str; 9] =
    ["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"];
const TIME_EXTRAS: [&str; 2] = ["tm_zone", "tm_gmtoff"];

macro_rules! item {
    ($name:literal, $position:literal) => {{
        #[traced]
        fn read(items: Tuple) -> Value {
            if $position < items.len() { items.get($position) } else { NONE }
        }
        getter!($name, traced read(items))
    }};
}

fn wrap_time(items: &[Value], zone: Value, offset: Value) -> PyResult {
    let this = derive_from(class_on_demand(catalogue::STRUCT_TIME)?, new_tuple(items));
    if let Some(instance) = instance_part(this) {
        instance.attributes.set_hidden(Value::int(0), pair(zone, offset));
    }
    Ok(this)
}

pub(crate) fn new_struct_time(fields: [i64; 8], is_dst: i64, zone: Value, offset: Value) -> PyResult {
    let mut items = [Value::int(is_dst); 9];
    items[..8].copy_from_slice(&fields.map(Value::int));
    wrap_time(&items, zone, offset)
}

/// `tm_zone` and `tm_gmtoff`, which are None for any other tuple.
pub(crate) fn zone_of_struct_time(this: Value) -> (Value, Value) {
    let instance = instance_part(this).filter(|_| class_of(this) == builtin_class(catalogue::STRUCT_TIME));
    let extras = instance.and_then(|it| it.attributes.get_hidden(Value::int(0)).downcast::<Frozen<Value>>());
    extras.map_or((NONE, NONE), |extras| (extras.get(0), extras.get(1)))
}

fn construct(_: Gc<Class>, sequence: Value, named: Option<Gc<Dict>>) -> PyResult {
    let (given, named) = (to_tuple(sequence)?, named.unwrap_or_else(Dict::new));
    let count = given.len();
    if !(9..=11).contains(&count) {
        let bound = if count < 9 { "least 9" } else { "most 11" };
        return Err(error!(
            TypeError,
            "time.struct_time() takes an at {bound}-sequence ({count}-sequence given)"
        ));
    }
    let (mut extras, mut used) = ([NONE; 2], 0);
    for (at, name) in TIME_EXTRAS.into_iter().enumerate() {
        if 9 + at < count {
            extras[at] = given.get(9 + at);
        } else if let Some(value) = named.get(new_str(name))? {
            (extras[at], used) = (value, used + 1);
        }
    }
    if used < named.len() {
        return Err(type_error("time.struct_time() got duplicate or unexpected field name(s)"));
    }
    wrap_time(&given.as_slice()[..9], extras[0], extras[1])
}

fn describe(title: &str, names: &[&str], items: Tuple) -> PyResult<String> {
    let shown = names.iter().zip(items.iter()).map(|(name, item)| Ok(format!("{name}={}", repr_text(item)?)));
    Ok(format!("{title}({})", shown.collect::<PyResult<Vec<_>>>()?.join(", ")))
}

fn reduce(this: Value) -> PyResult {
    let (extras, (zone, offset)) = (Dict::new(), zone_of_struct_time(this));
    extras.set(new_str(TIME_EXTRAS[0]), zone)?;
    extras.set(new_str(TIME_EXTRAS[1]), offset)?;
    Ok(pair(Value::object(class_of(this)), pair(plain(this), Value::object(extras))))
}

pub(crate) const STRUCT_TIME: TypeDef = TypeDef::new(
    "struct_time",
    &[
        static_method!("__new__(cls, /, sequence, dict=)", construct),
        item!("tm_year", 0),
        item!("tm_mon", 1),
        item!("tm_mday", 2),
        item!("tm_hour", 3),
        item!("tm_min", 4),
        item!("tm_sec", 5),
        item!("tm_wday", 6),
        item!("tm_yday", 7),
        item!("tm_isdst", 8),
        getter!("tm_zone", |this| zone_of_struct_time(this).0),
        getter!("tm_gmtoff", |this| zone_of_struct_time(this).1),
        constant!("__match_args__", || new_tuple(&TIME_ITEMS.map(new_str))),
        constant!("n_sequence_fields", || TIME_ITEMS.len()),
        constant!("n_fields", || TIME_ITEMS.len() + TIME_EXTRAS.len()),
        constant!("n_unnamed_fields", || 0_i64),
        method!("__repr__()", |items| describe("time.struct_time", &TIME_ITEMS, items)),
        method!("__reduce__()", reduce),
    ],
)
.base(family::TUPLE)
.wrapping(family::TUPLE)
.module("time");

pub(crate) fn new_iso_date(fields: [i64; 3]) -> PyResult {
    Ok(derive_from(class_on_demand(catalogue::ISO_DATE)?, new_tuple(&fields.map(Value::int))))
}

pub(crate) const ISO_DATE: TypeDef = TypeDef::new(
    "IsoCalendarDate",
    &[
        static_method!("__new__(cls, /, year, week, weekday)", |_: Gc<Class>, year, week, day| {
            new_iso_date([year, week, day])
        }),
        item!("year", 0),
        item!("week", 1),
        item!("weekday", 2),
        method!("__repr__()", |items| describe(
            "datetime.IsoCalendarDate",
            &["year", "week", "weekday"],
            items
        )),
        // The class has no public name, so a pickle holds a plain tuple.
        method!("__reduce__()", |this| pair(
            Value::object(builtin_class(family::TUPLE)),
            new_tuple(&[plain(this)])
        )),
    ],
)
.base(family::TUPLE)
.wrapping(family::TUPLE)
.module("datetime");
