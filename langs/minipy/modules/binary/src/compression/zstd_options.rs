//! The parameters of Zstandard's contexts, which a program names by their numbers.

use std::ops::RangeInclusive;

use minipy_core::containers::dict::Dict;
use minipy_core::error;
use minipy_core::objects::layout::{Class, class_of, plain};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{pair, text_of, type_name};
use minipy_sys::compression::zstd::{compression_bounds, decompression_bounds};
use tracewright::{Gc, Mut, Object, Value, new};
use zstd_safe::zstd_sys::{ZSTD_cParameter as C, ZSTD_dParameter as D};
use zstd_safe::{CCtx, CParameter, DCtx, DParameter, Strategy};

use super::zstd::ERROR;
use crate::arguments::{c_int, given};

/// A parameter's number, its name, and how to set it to a value within its bounds.
type Row = (C, &'static str, fn(u32) -> CParameter);

const LEVEL: i32 = C::ZSTD_c_compressionLevel as i32;
const STRATEGIES: [Strategy; 9] = [
    Strategy::ZSTD_fast,
    Strategy::ZSTD_dfast,
    Strategy::ZSTD_greedy,
    Strategy::ZSTD_lazy,
    Strategy::ZSTD_lazy2,
    Strategy::ZSTD_btlazy2,
    Strategy::ZSTD_btopt,
    Strategy::ZSTD_btultra,
    Strategy::ZSTD_btultra2,
];
const PARAMETERS: &[Row] = &[
    (C::ZSTD_c_compressionLevel, "compression_level", |level| CParameter::CompressionLevel(level as i32)),
    (C::ZSTD_c_windowLog, "window_log", CParameter::WindowLog),
    (C::ZSTD_c_hashLog, "hash_log", CParameter::HashLog),
    (C::ZSTD_c_chainLog, "chain_log", CParameter::ChainLog),
    (C::ZSTD_c_searchLog, "search_log", CParameter::SearchLog),
    (C::ZSTD_c_minMatch, "min_match", CParameter::MinMatch),
    (C::ZSTD_c_targetLength, "target_length", CParameter::TargetLength),
    (C::ZSTD_c_strategy, "strategy", |number| CParameter::Strategy(STRATEGIES[number as usize - 1])),
    (C::ZSTD_c_targetCBlockSize, "target_block_size", CParameter::TargetCBlockSize),
    (C::ZSTD_c_enableLongDistanceMatching, "enable_long_distance_matching", |switch| {
        CParameter::EnableLongDistanceMatching(switch == 1)
    }),
    (C::ZSTD_c_ldmHashLog, "ldm_hash_log", CParameter::LdmHashLog),
    (C::ZSTD_c_ldmMinMatch, "ldm_min_match", CParameter::LdmMinMatch),
    (C::ZSTD_c_ldmBucketSizeLog, "ldm_bucket_size_log", CParameter::LdmBucketSizeLog),
    (C::ZSTD_c_ldmHashRateLog, "ldm_hash_rate_log", CParameter::LdmHashRateLog),
    (C::ZSTD_c_contentSizeFlag, "content_size_flag", |flag| CParameter::ContentSizeFlag(flag != 0)),
    (C::ZSTD_c_checksumFlag, "checksum_flag", |flag| CParameter::ChecksumFlag(flag != 0)),
    (C::ZSTD_c_dictIDFlag, "dict_id_flag", |flag| CParameter::DictIdFlag(flag != 0)),
    (C::ZSTD_c_nbWorkers, "nb_workers", CParameter::NbWorkers),
    (C::ZSTD_c_jobSize, "job_size", CParameter::JobSize),
    (C::ZSTD_c_overlapLog, "overlap_log", CParameter::OverlapSizeLog),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Compression,
    Decompression,
}

impl Direction {
    fn noun(self) -> &'static str {
        if self == Direction::Compression { "compression" } else { "decompression" }
    }

    /// The parameter's name and bounds, if there is such a parameter.
    fn describe(self, key: i32) -> Option<(&'static str, RangeInclusive<i32>)> {
        if self == Direction::Compression {
            let &(parameter, name, _) = row_of(key)?;
            Some((name, compression_bounds(parameter).ok()?))
        } else if key == D::ZSTD_d_windowLogMax as i32 {
            Some(("window_log_max", decompression_bounds(D::ZSTD_d_windowLogMax).ok()?))
        } else {
            None
        }
    }

    /// Hands each option to `set`, which says whether the library took it.
    fn apply(self, options: Value, mut set: impl FnMut(i32, i32) -> PyResult<bool>) -> PyResult<()> {
        let (noun, types) = (self.noun(), key_types());
        let (class, wrong_keys) = match self {
            Direction::Compression => ("ZstdCompressor", types.decompression.get()),
            Direction::Decompression => ("ZstdDecompressor", types.compression.get()),
        };
        let Some(options) = plain(options).downcast::<Dict>() else {
            return Err(error!(
                TypeError,
                "{class}() argument 'options' must be dict, not {}",
                type_name(options)
            ));
        };
        for (key, value) in options.copy()?.iter() {
            if Some(class_of(key)) == wrong_keys {
                let name = text_of(class_of(key).name.get());
                return Err(error!(
                    TypeError,
                    "{noun} options dictionary key must not be a {name} attribute"
                ));
            }
            let (key, value) = (c_int(key, 0)?, c_int(value, 0)?);
            let Some((name, bounds)) = self.describe(key) else {
                return Err(error!(ValueError, "invalid {noun} parameter 'unknown parameter (key {key})'"));
            };
            if !set(key, value)? {
                let (least, most) = bounds.into_inner();
                return Err(error!(
                    ValueError,
                    "{noun} parameter '{name}' received an illegal value {value}; the valid range is [{least}, {most}]"
                ));
            }
        }
        Ok(())
    }
}

fn row_of(key: i32) -> Option<&'static Row> {
    PARAMETERS.iter().find(|row| row.0 as i32 == key)
}

/// The enumerations of `compression.zstd`. Their numbers overlap, so a key of the wrong one is refused.
#[derive(Object)]
struct KeyTypes {
    compression: Mut<Option<Gc<Class>>>,
    decompression: Mut<Option<Gc<Class>>>,
}

fn key_types() -> Gc<KeyTypes> {
    module_state(|| new!(KeyTypes { compression: None, decompression: None }))
}

pub(super) fn set_key_types(compression: Gc<Class>, decompression: Gc<Class>) {
    key_types().compression.set(Some(compression));
    key_types().decompression.set(Some(decompression));
}

pub(super) fn bounds(key: Value, is_compression: bool) -> PyResult {
    let direction = if is_compression { Direction::Compression } else { Direction::Decompression };
    let (_, bounds) = direction.describe(c_int(key, 0)?).ok_or_else(|| {
        ERROR.error(&format!(
            "Unable to get zstd {} parameter bounds: Unsupported parameter",
            direction.noun()
        ))
    })?;
    Ok(pair(Value::int((*bounds.start()).into()), Value::int((*bounds.end()).into())))
}

/// `level` is `None` if it is too large even to show.
pub(super) fn set_level(context: &mut CCtx, level: Option<i32>) -> PyResult<i32> {
    let (least, most) = (zstd_safe::min_c_level(), zstd_safe::max_c_level());
    if let Some(level) = level
        && (least..=most).contains(&level)
        && context.set_parameter(CParameter::CompressionLevel(level)).is_ok()
    {
        return Ok(level);
    }
    let shown = level.map(|level| format!(" {level}")).unwrap_or_default();
    Err(error!(ValueError, "illegal compression level{shown}; the valid range is [{least}, {most}]"))
}

/// Gives the level, if the options set it.
pub(super) fn configure_compressor(context: &mut CCtx, options: Value) -> PyResult<Option<i32>> {
    let mut level = None;
    Direction::Compression.apply(options, |key, value| match row_of(key) {
        _ if key == LEVEL => set_level(context, Some(value)).map(|set| level = Some(set)).and(Ok(true)),
        // Zero asks for the default, which is in force, and for which the crate's enumeration has no name.
        Some((C::ZSTD_c_strategy, ..)) if !(1..=STRATEGIES.len() as i32).contains(&value) => Ok(value == 0),
        Some((C::ZSTD_c_enableLongDistanceMatching, ..)) if !(0..=2).contains(&value) => Ok(false),
        row => Ok(row.is_some_and(|(_, _, setting)| context.set_parameter(setting(value as u32)).is_ok())),
    })?;
    Ok(level)
}

pub(super) fn configure_decompressor(context: &mut DCtx, options: Value) -> PyResult<()> {
    let Some(options) = given(options) else { return Ok(()) };
    Direction::Decompression
        .apply(options, |_, value| Ok(context.set_parameter(DParameter::WindowLogMax(value as u32)).is_ok()))
}
