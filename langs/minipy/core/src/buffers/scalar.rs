//! The C types that `array`, `memoryview` and `struct` pack, and their bits.

use num_traits::ToPrimitive;
use tracewright::{Gc, Str, Traced, Value, elidable, traced};

use crate::error;
use crate::numbers::big::{from_big, to_big};
use crate::numbers::convert::{index_value, to_float};
use crate::objects::layout::plain;
use crate::protocol::comparisons::truth;
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, type_error_about};
use crate::runtime::values::boolean;
use crate::text::bytes::{Bytes, new_bytes};
use crate::text::string::character;
use crate::text::utf8;

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    Bool,
    /// A `bytes` of length 1.
    Byte,
    /// A `str` of length 1.
    Character,
}

#[traced]
impl Scalar {
    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Scalar::I8 | Scalar::U8 | Scalar::Bool | Scalar::Byte => 1,
            Scalar::I16 | Scalar::U16 | Scalar::F16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 | Scalar::Character => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// Bits beyond the size are zero.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> PyResult {
        Ok(match self {
            Scalar::F64 => Value::distinct_float(f64::from_bits(bits)),
            Scalar::F32 => Value::distinct_float(widen_single(bits)),
            Scalar::I8 => Value::int(bits as i8 as i64),
            Scalar::I16 => Value::int(bits as i16 as i64),
            Scalar::I32 => Value::int(bits as i32 as i64),
            Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::I64 => Value::int(bits as i64),
            Scalar::U64 if bits as i64 >= 0 => Value::int(bits as i64),
            _ => return self.decode_rare(bits),
        })
    }

    #[opaque(writes())]
    fn decode_rare(self, bits: u64) -> PyResult {
        Ok(match self {
            Scalar::F16 => Value::distinct_float(widen_half(bits)),
            Scalar::Bool => boolean(bits != 0),
            Scalar::Byte => new_bytes(&[bits as u8]),
            Scalar::Character if bits < 0x11_0000 => Value::object(character(Value::int(bits as i64))?),
            Scalar::Character => {
                return Err(error!(ValueError, "character U+{bits:x} is not in range [U+0000; U+10ffff]"));
            }
            _ => from_big(bits.into()),
        })
    }

    /// The bits of an int that fits or of a float, with any beyond the size left over.
    #[inline(always)]
    pub fn encode_quickly(self, value: Value) -> Option<u64> {
        let (least, most) = match self {
            Scalar::F64 => return Some(value.as_float()?.to_bits()),
            Scalar::F32 => return Some(narrow_single(value.as_float()?)),
            Scalar::I8 => (-0x80, 0x7F),
            Scalar::U8 => (0, 0xFF),
            Scalar::I16 => (-0x8000, 0x7FFF),
            Scalar::U16 => (0, 0xFFFF),
            Scalar::I32 => (-0x8000_0000, 0x7FFF_FFFF),
            Scalar::U32 => (0, 0xFFFF_FFFF),
            Scalar::I64 => (i64::MIN, i64::MAX),
            Scalar::U64 => (0, i64::MAX),
            _ => return None,
        };
        let number = value.as_int()?;
        if number >= least && number <= most { Some(number as u64) } else { None }
    }
}

impl Scalar {
    /// The type of a format code. Without `is_native`, it has the standard size.
    pub fn of(code: u8, is_native: bool) -> Option<Scalar> {
        Some(match code {
            b'b' => Scalar::I8,
            b'B' => Scalar::U8,
            b'h' => Scalar::I16,
            b'H' => Scalar::U16,
            b'l' | b'n' if is_native => Scalar::I64,
            b'L' | b'N' | b'P' if is_native => Scalar::U64,
            b'i' | b'l' => Scalar::I32,
            b'I' | b'L' => Scalar::U32,
            b'q' => Scalar::I64,
            b'Q' => Scalar::U64,
            b'e' => Scalar::F16,
            b'f' => Scalar::F32,
            b'd' => Scalar::F64,
            b'?' => Scalar::Bool,
            b'c' => Scalar::Byte,
            _ => return None,
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let span = 1_i128 << (8 * self.size());
        let is_signed = matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64);
        if is_signed { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
    }

    /// `None` if the value has the right type but does not fit. A float too large for `F32` becomes infinite.
    pub fn encode(self, value: Value) -> PyResult<Option<u64>> {
        if let Some(bits) = self.encode_quickly(value) {
            return Ok(Some(bits));
        }
        Ok(match self {
            Scalar::F16 => narrow_half(to_float(value)?),
            Scalar::F32 => Some(narrow_single(to_float(value)?)),
            Scalar::F64 => Some(to_float(value)?.to_bits()),
            Scalar::Bool => Some(truth(value)?.into()),
            Scalar::Byte => {
                let data = from_argument::<Gc<Bytes>>(value)?.data;
                (data.len() == 1).then(|| data.byte(0).into())
            }
            Scalar::Character => match plain(value).downcast::<Str>() {
                Some(string) if string.char_count() == 1 => Some(utf8::decode(string.as_bytes()).into()),
                Some(string) => {
                    let length = string.char_count();
                    return Err(error!(
                        TypeError,
                        "array item must be a unicode character, not a string of length {length}"
                    ));
                }
                None => {
                    return Err(type_error_about("array item must be a unicode character, not {}", value));
                }
            },
            _ => {
                let (least, most) = self.limits();
                let number = to_big(index_value(value)?).to_i128();
                number.filter(|number| (least..=most).contains(number)).map(|number| number as u64)
            }
        })
    }
}

#[elidable]
#[inline]
fn widen_single(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

#[elidable]
#[inline]
fn narrow_single(number: f64) -> u64 {
    (number as f32).to_bits().into()
}

const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7C00;

fn widen_half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1F) as i32, bits & 0x3FF);
    let magnitude = match (exponent, fraction) {
        (0x1F, 0) => f64::INFINITY,
        (0x1F, _) => f64::NAN,
        _ => libm::ldexp((fraction + (u64::from(exponent > 0) << 10)) as f64, exponent.max(1) - 25),
    };
    if bits & HALF_SIGN == 0 { magnitude } else { -magnitude }
}

fn narrow_half(number: f64) -> Option<u64> {
    let sign = if number.is_sign_negative() { HALF_SIGN } else { 0 };
    if !number.is_finite() {
        return Some(sign | HALF_INFINITY | u64::from(number.is_nan()) << 9);
    }
    let exponent = if number == 0.0 { -13 } else { libm::frexp(number).1.max(-13) };
    // The leading bit carries into the exponent, as does rounding up.
    let bits =
        (((exponent + 13) as u64) << 10) + libm::ldexp(number.abs(), 11 - exponent).round_ties_even() as u64;
    (bits < HALF_INFINITY).then_some(sign | bits)
}
