//! The calls of Zstandard that `zstd-safe` lacks.

use std::ops::RangeInclusive;

use zstd_safe::zstd_sys::{self, ZSTD_bounds, ZSTD_cParameter, ZSTD_dParameter};
use zstd_safe::{ErrorCode, SafeResult};

fn checked(code: usize) -> SafeResult {
    // SAFETY: the function takes any number.
    if unsafe { zstd_sys::ZSTD_isError(code) } == 0 { Ok(code) } else { Err(code) }
}

fn range_of(bounds: ZSTD_bounds) -> Result<RangeInclusive<i32>, ErrorCode> {
    checked(bounds.error).map(|_| bounds.lowerBound..=bounds.upperBound)
}

/// The values that a parameter of compression may have.
pub fn compression_bounds(parameter: ZSTD_cParameter) -> Result<RangeInclusive<i32>, ErrorCode> {
    // SAFETY: the function only reads its argument.
    range_of(unsafe { zstd_sys::ZSTD_cParam_getBounds(parameter) })
}

/// The values that a parameter of decompression may have.
pub fn decompression_bounds(parameter: ZSTD_dParameter) -> Result<RangeInclusive<i32>, ErrorCode> {
    // SAFETY: the function only reads its argument.
    range_of(unsafe { zstd_sys::ZSTD_dParam_getBounds(parameter) })
}

/// Writes a dictionary of `content` and the statistics of the samples into `target`, and gives its size.
///
/// # Panics
/// If `sizes` do not add up to the length of `samples`, or are more than a `u32` counts.
pub fn finalize_dictionary(
    target: &mut [u8],
    content: &[u8],
    samples: &[u8],
    sizes: &[usize],
    level: i32,
) -> SafeResult {
    assert_eq!(sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)), Some(samples.len()));
    let count = u32::try_from(sizes.len()).expect("the samples are few enough");
    let parameters = zstd_sys::ZDICT_params_t { compressionLevel: level, notificationLevel: 0, dictID: 0 };
    // SAFETY: each pointer comes with its slice's length, but for the samples, whose sizes were checked.
    checked(unsafe {
        zstd_sys::ZDICT_finalizeDictionary(
            target.as_mut_ptr().cast(),
            target.len(),
            content.as_ptr().cast(),
            content.len(),
            samples.as_ptr().cast(),
            sizes.as_ptr(),
            count,
            parameters,
        )
    })
}
