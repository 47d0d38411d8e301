//! The module `_zoneinfo`. As on CPython, the package `zoneinfo` finds a zone's file and splits it into its tables.

mod cache;
mod footer;
mod rules;

use minipy_compiler::BinaryOp;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::to_exception;
use minipy_core::objects::layout::{Class, class_of, derive_from, is_subclass, plain};
use minipy_core::protocol::calls::{attribute, call_method, call1, call2};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::{index, repr};
use minipy_core::protocol::iteration::for_each;
use minipy_core::protocol::operators::binary;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::import::import_module;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{NONE, Tuple, new_str, pair, present, repr_text, text_of};
use minipy_core::text::bytes::Bytes;
use minipy_core::{class_method, constant, error, getter, method, static_method};
use tracewright::{Frozen, Gc, Native, Object, Str, Traced, Value, Vector, heap, new, opaque};

use crate::calendar::SECOND;
use crate::catalogue;
use crate::datetime::call_with_fold;
use crate::datetime::date_time::{DateTime, epoch_seconds, within_range};
use crate::datetime::delta::delta_of;
use crate::datetime::reading::Reading;
use crate::datetime::zone::{optional_moment, own_moment};
use crate::zoneinfo::cache::Cache;
use crate::zoneinfo::rules::{Future, Period, Rules};

#[derive(Object)]
#[object(family = catalogue::ZONE_INFO)]
pub(crate) struct ZoneInfo {
    key: Value,
    /// The `repr` of the file that the program gave, or empty if it was found by its key.
    file: Value,
    is_cached: bool,
    rules: Native<Rules>,
    /// For each of the periods.
    answers: Gc<Frozen<Answers>>,
}

type Z = Gc<ZoneInfo>;

#[derive(Clone, Copy, Traced)]
struct Answers {
    offset: Value,
    dst: Value,
    name: Value,
}

fn read_rules(file: Value) -> PyResult<(Rules, Gc<Vector<Value>>)> {
    let tables: Tuple = from_argument(call1(library("zoneinfo._common", "load_data")?, file)?)?;
    let &[starts, times, offsets, flags, names, footer] = tables.as_slice() else {
        return Err(value_error("Invalid TZif data"));
    };
    let (mut periods, mut changes, period_names) = (Vec::new(), Vec::new(), Vector::new());
    let (offsets, flags, names) = (to_tuple(offsets)?, to_tuple(flags)?, to_tuple(names)?);
    for ((offset, flag), name) in offsets.iter().zip(flags.iter()).zip(names.iter()) {
        let offset = i32::try_from(index(offset)?).map_err(|_| value_error("Invalid offset in TZif data"))?;
        periods.push(Period { offset: offset.into(), is_dst: truth(flag)? });
        period_names.push(name);
    }
    let (times, starts) = (to_tuple(times)?, to_tuple(starts)?);
    for (time, start) in times.iter().zip(starts.iter()) {
        let start = usize::try_from(index(start)?).ok().filter(|&start| start < periods.len());
        changes
            .push((index(time)?, start.ok_or_else(|| value_error("Invalid transition index in TZif data"))?));
    }
    let future = match footer.downcast::<Bytes>().filter(|text| !text.data.is_empty()) {
        None => {
            let last = changes.last().map(|change| change.1).or(periods.len().checked_sub(1));
            Future::Fixed(last.ok_or_else(|| value_error("No time zone information found."))?)
        }
        Some(text) => {
            let Some(rule) = footer::parse(text.data.as_bytes()) else {
                return Err(error!(ValueError, "Invalid TZ string: {}", repr_text(footer)?));
            };
            let mut add = |(name, offset): footer::Named, is_dst| {
                periods.push(Period { offset, is_dst });
                period_names.push(Value::object(Str::new(name)));
                periods.len() - 1
            };
            let standard = add(rule.standard, false);
            rule.summer.map_or(Future::Fixed(standard), |(summer, start, end)| Future::Yearly {
                standard,
                summer: add(summer, true),
                start,
                end,
            })
        }
    };
    Ok((Rules::new(periods, &changes, future), period_names))
}

fn from_file(class: Value, file: Value, key: Value, shown_file: Value, is_cached: bool) -> PyResult {
    let own = builtin_class(catalogue::ZONE_INFO);
    let class = class.downcast::<Class>().filter(|&class| is_subclass(class, own));
    let class = class.ok_or_else(|| type_error("expected a subclass of ZoneInfo"))?;
    let (rules, names) = read_rules(file)?;
    let shifts = rules.dst_shifts();
    let answers = Frozen::from_fn(shifts.len(), |at| Answers {
        offset: delta_of(rules.periods[at].offset * SECOND),
        dst: delta_of(shifts[at] * SECOND),
        name: names.get(at).unwrap_or(NONE),
    });
    heap::note_external(rules.size());
    let zone =
        new!(ZoneInfo { key: key, file: shown_file, is_cached: is_cached, rules: rules, answers: answers });
    Ok(if class == own { Value::object(zone) } else { derive_from(class, Value::object(zone)) })
}

fn from_key(class: Value, key: Value, is_cached: bool) -> PyResult {
    let file = match call1(library("zoneinfo._tzpath", "find_tzfile")?, key)? {
        path if path == NONE => call1(library("zoneinfo._common", "load_tzdata")?, key)?,
        path => call2(library("_io", "open")?, path, new_str("rb"))?,
    };
    let zone = from_file(class, file, key, Value::EMPTY, is_cached);
    let closed = call_method(file, "close", &[]);
    zone.and_then(|zone| closed.and(Ok(zone)))
}

#[opaque]
fn cached(class: Value, key: Value) -> PyResult {
    Cache::get().find_or_make(class, key, || from_key(class, key, true))
}

fn clear_cache(class: Value, keys: Value) -> PyResult<()> {
    match present(keys).filter(|&keys| keys != NONE) {
        Some(keys) => for_each(keys, |key| Cache::get().forget(class, key)),
        None => Cache::get().forget_all(class),
    }
}

/// With None for the moment, only a zone that has never changed has answers.
fn answers(this: Z, method: &str, moment: Value) -> PyResult<Answers> {
    let period = match optional_moment(method, moment)? {
        Some(moment) => Some(this.rules.lend().at_wall(epoch_seconds(moment.micros), moment.fold)),
        None => this.rules.lend().only_period(),
    };
    Ok(period.map_or(Answers { offset: NONE, dst: NONE, name: NONE }, |period| this.answers.get(period)))
}

#[opaque]
pub(crate) fn utc_offset(this: Z, moment: Value) -> PyResult {
    Ok(answers(this, "utcoffset", moment)?.offset)
}

pub(crate) fn dst(this: Z, moment: Value) -> PyResult {
    Ok(answers(this, "dst", moment)?.dst)
}

pub(crate) fn from_utc(zone: Value, moment: Value) -> PyResult {
    let (this, utc): (Z, _) = (from_argument(zone)?, own_moment(zone, moment)?);
    let (period, fold) = this.rules.lend().at_utc(epoch_seconds(utc.micros));
    if moment.is::<DateTime>() {
        let micros = within_range(utc.micros + this.rules.lend().periods[period].offset * SECOND)?;
        return Ok(Reading::new(micros, zone, fold, true).make());
    }
    // A subclass may hold more than these fields, and carry it through its own addition.
    let local = binary(BinaryOp::Add, moment, this.answers.get(period).offset)?;
    if fold { call_with_fold(attribute(local, "replace")?, &[], true) } else { Ok(local) }
}

fn describe(object: Value) -> PyResult<String> {
    let (this, class): (Z, _) = (from_argument(object)?, class_of(object));
    let name = if class.is_builtin { "zoneinfo.ZoneInfo".to_owned() } else { text_of(class.name.get()) };
    Ok(match plain(this.file).downcast::<Str>() {
        Some(file) if this.key == NONE => format!("{name}.from_file({})", text_of(file)),
        _ => format!("{name}(key={})", repr_text(this.key)?),
    })
}

fn reduce(object: Value) -> PyResult {
    let this: Z = from_argument(object)?;
    if !this.file.is_empty() {
        let message = new_str("Cannot pickle a ZoneInfo file from a file stream.");
        return Err(to_exception(call1(library("pickle", "PicklingError")?, message)?)?);
    }
    Ok(pair(attribute(object, "_unpickle")?, pair(this.key, Value::int(this.is_cached.into()))))
}

pub(crate) const ZONE_INFO: TypeDef = TypeDef::new(
    "ZoneInfo",
    &[
        constant!("__doc__", || "A zone of the IANA database."),
        static_method!("__new__(cls, /, key)", traced cached(class, key)),
        class_method!("no_cache(key)", |class, key| from_key(class, key, false)),
        class_method!("from_file(file_obj, /, key=)", |class, file, key| {
            from_file(class, file, present(key).unwrap_or(NONE), Value::object(repr(file)?), false)
        }),
        class_method!("clear_cache(*, only_keys=)", clear_cache),
        class_method!("_unpickle(key, from_cache, /)", |class, key, is_cached: bool| {
            if is_cached { call1(class, key) } else { from_key(class, key, false) }
        }),
        getter!("key", |this: Z| this.key),
        method!("utcoffset(dt, /)", traced utc_offset(this, moment)),
        method!("dst(dt, /)", dst),
        method!("tzname(dt, /)", |this, moment| answers(this, "tzname", moment).map(|answers| answers.name)),
        method!("fromutc(dt, /)", from_utc),
        method!("__repr__()", describe),
        method!("__str__()", |object: Value| match from_argument::<Z>(object)?.key {
            key if key == NONE => repr(object).map(Value::object),
            key => Ok(key),
        }),
        method!("__reduce__()", reduce),
    ],
)
.base(catalogue::TZINFO)
.subclassable()
.module("zoneinfo");

pub(crate) const ZONEINFO: ModuleDef = ModuleDef {
    name: "_zoneinfo",
    members: &[constant!("ZoneInfo", || {
        // That makes the classes of what this module's methods give.
        import_module("_datetime")?;
        class_on_demand(catalogue::ZONE_INFO)
    })],
};
