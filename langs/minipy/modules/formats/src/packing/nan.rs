//! Moves NaNs between doubles and the narrower floats bit by bit, as a processor would make a signalling one quiet.

use minipy_core::buffers::scalar::Scalar;
use tracewright::{elidable, traced};

const DOUBLE_FRACTION: u32 = 52;

/// How many bits the fraction has, and where the sign is.
fn shape(scalar: Scalar) -> (u32, u32) {
    if scalar == Scalar::F16 { (10, 15) } else { (23, 31) }
}

#[traced]
#[inline(always)]
pub(super) fn is_narrow_nan(scalar: Scalar, bits: u64) -> bool {
    match scalar {
        Scalar::F16 => bits & 0x7FFF > 0x7C00,
        Scalar::F32 => bits & 0x7FFF_FFFF > 0x7F80_0000,
        _ => false,
    }
}

#[elidable]
pub(super) fn widen_nan(scalar: Scalar, bits: u64) -> f64 {
    let (fraction, sign) = shape(scalar);
    let payload = bits & ((1 << fraction) - 1);
    f64::from_bits(bits >> sign << 63 | f64::INFINITY.to_bits() | payload << (DOUBLE_FRACTION - fraction))
}

pub(super) fn narrow_nan(scalar: Scalar, number: f64) -> u64 {
    let ((fraction, sign), bits) = (shape(scalar), number.to_bits());
    // With no bit of its payload left it would be infinite.
    let payload = match (bits & ((1 << DOUBLE_FRACTION) - 1)) >> (DOUBLE_FRACTION - fraction) {
        0 => 1 << (fraction - 1),
        payload => payload,
    };
    bits >> 63 << sign | ((1 << sign) - (1 << fraction)) | payload
}
