//! `time`.

use minipy_core::protocol::calls::call3;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Placed;
use minipy_core::runtime::values::NONE;
use minipy_core::{class_method, constant, constructor, method};
use tracewright::{Gc, Object, Str, Value, opaque, traced};

use crate::calendar::DAY;
use crate::catalogue;
use crate::datetime::reading::{self, Reading, changed, compare, with_clock};
use crate::datetime::{iso, pickled, show, text_argument, zone};
use crate::strftime::Text;
use crate::strptime::parse_quickly;

#[derive(Object)]
#[object(family = catalogue::TIME)]
pub(crate) struct Time {
    /// Since midnight.
    pub micros: i64,
    pub zone: Value,
    pub fold: bool,
}

#[traced]
fn construct(args: Placed) -> PyResult {
    if args.get(2).is_empty()
        && args.get(0).as_int().is_none()
        && let Some(time) = pickled::load_reading(args.get(0), args.get(1), false)?
    {
        return Ok(time);
    }
    Ok(changed(Reading::new(0, NONE, false, false), 0, args, 0)?.make())
}

#[traced]
fn replace(args: Placed) -> PyResult {
    let this: Reading = from_argument(args.get(0))?;
    changed(this, 0, args, 1)?.make_as(this.class())
}

#[opaque]
fn iso_format(this: Reading, precision: Value) -> PyResult<Gc<Str>> {
    iso::write_clock(&mut Text::default(), this, precision)?.finish()
}

fn strptime(class: Value, text: Value, format: Value) -> PyResult {
    text_argument("strptime", 1, text).and(text_argument("strptime", 2, format))?;
    match parse_quickly(text, format) {
        Some(parsed) => {
            Reading::new(parsed.micros % DAY, zone::parsed_zone(&parsed)?, false, false).make_as(class)
        }
        None => call3(library("_strptime", "_strptime_datetime_time")?, class, text, format),
    }
}

pub(crate) const TIME: TypeDef = TypeDef::new(
    "time",
    with_clock![
        constant!("__doc__", || "A time of day, which may have a zone."),
        constructor!("time(hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", traced construct(..)),
        constant!("min", || Reading::new(0, NONE, false, false).make()),
        constant!("max", || Reading::new(DAY - 1, NONE, false, false).make()),
        class_method!("fromisoformat(time_string, /)", |class, text| iso::read_time(text)?.make_as(class)),
        class_method!("strptime(date_string, format, /)", strptime),
        method!("replace(hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", traced replace(..)),
        method!("__replace__(hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", traced replace(..)),
        method!("isoformat(timespec=)", traced iso_format(this, precision)),
        method!("strftime(format)", traced show::strftime(this, format)),
        method!("__format__(format_spec, /)", traced show::format(this, format)),
        method!("__str__()", traced show::as_str(this)),
    ],
)
.subclassable()
.module("datetime");
