//! The dicts by which a program describes the filters of `lzma`.

use minipy_core::containers::dict::Dict;
use minipy_core::error;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::lookup_special;
use minipy_core::protocol::conversions::length;
use minipy_core::protocol::items::get_item;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, unless_raised, value_error};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::new_str;
use minipy_sys::compression::lzma::{Filter, LZMA_FILTER_DELTA, LZMA_FILTER_LZMA1, LZMA_FILTER_LZMA2};
use tracewright::{Gc, Value};

use super::lzma::{DEFAULT_PRESET, ERROR};
use crate::arguments::unsigned;

const MOST_FILTERS: i64 = 4;

/// An option's name, and where a filter keeps it.
type Setting = (&'static str, fn(&mut Filter) -> &mut u32);

/// The first four are those that LZMA1 stores in its properties, and the fourth is the one that LZMA2 does.
const LZMA_SETTINGS: &[Setting] = &[
    ("lc", |filter| &mut filter.lc),
    ("lp", |filter| &mut filter.lp),
    ("pb", |filter| &mut filter.pb),
    ("dict_size", |filter| &mut filter.dict_size),
    ("mode", |filter| &mut filter.mode),
    ("nice_len", |filter| &mut filter.nice_len),
    ("mf", |filter| &mut filter.mf),
    ("depth", |filter| &mut filter.depth),
];
const DELTA_SETTINGS: &[Setting] = &[("dist", |filter| &mut filter.dist)];
const BRANCH_SETTINGS: &[Setting] = &[("start_offset", |filter| &mut filter.start_offset)];

/// What messages call the filter's kind, and its options.
fn kind_of(id: u64) -> PyResult<(&'static str, &'static [Setting])> {
    match id {
        LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2 => Ok(("LZMA", LZMA_SETTINGS)),
        LZMA_FILTER_DELTA => Ok(("delta", DELTA_SETTINGS)),
        // From x86 to RISC-V.
        4..=11 => Ok(("BCJ", BRANCH_SETTINGS)),
        _ => Err(error!(ValueError, "Invalid filter ID: {id}")),
    }
}

pub(super) fn preset_filter(id: u64, preset: u32) -> PyResult<Filter> {
    Filter::of_preset(id, preset).ok_or_else(|| ERROR.error(&format!("Invalid compression preset: {preset}")))
}

pub(super) fn filter_of(specifier: Value) -> PyResult<Filter> {
    if lookup_special(specifier, Special::GetItem).is_none() {
        return Err(type_error("Filter specifier must be a dict or dict-like object"));
    }
    let entry = |name| unless_raised(Exc::KeyError, get_item(specifier, new_str(name)));
    let id =
        unsigned(entry("id")?.ok_or_else(|| value_error("Filter specifier must have an \"id\" entry"))?)?;
    let (kind, settings) = kind_of(id)?;
    let invalid = || error!(ValueError, "Invalid filter specifier for {kind} filter");
    let (mut filter, mut known) = (Filter { id, dist: 1, ..Filter::default() }, 1);
    if matches!(id, LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2) {
        let preset = entry("preset")?;
        filter = preset_filter(id, preset.map_or(Ok(DEFAULT_PRESET), unsigned)?)?;
        known += i64::from(preset.is_some());
    }
    for (name, field) in settings {
        if let Some(value) = entry(name)? {
            *field(&mut filter) = unsigned(value).map_err(|_| invalid())?;
            known += 1;
        }
    }
    if length(specifier)? == known { Ok(filter) } else { Err(invalid()) }
}

pub(super) fn chain_of(specifiers: Value) -> PyResult<Vec<Filter>> {
    if plain(specifiers).is::<Dict>() {
        return Err(type_error_about("{} is not a sequence", specifiers));
    }
    let count = length(specifiers)?;
    if count > MOST_FILTERS {
        return Err(error!(ValueError, "Too many filters - liblzma supports a maximum of {MOST_FILTERS}"));
    }
    (0..count).map(|position| filter_of(get_item(specifiers, Value::int(position))?)).collect()
}

/// The specifier of a filter that was read from its properties.
pub(super) fn specifier_of(mut filter: Filter) -> PyResult<Gc<Dict>> {
    let stored = match filter.id {
        LZMA_FILTER_LZMA1 => &LZMA_SETTINGS[..4],
        LZMA_FILTER_LZMA2 => &LZMA_SETTINGS[3..4],
        LZMA_FILTER_DELTA => DELTA_SETTINGS,
        _ if filter.start_offset == 0 => &[],
        _ => BRANCH_SETTINGS,
    };
    let specifier = Dict::new();
    specifier.set(new_str("id"), Value::int(filter.id as i64))?;
    for (name, field) in stored {
        specifier.set(new_str(name), Value::int((*field(&mut filter)).into()))?;
    }
    Ok(specifier)
}
