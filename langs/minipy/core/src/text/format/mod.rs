//! `format`, which lays a value out through a [`spec::Spec`].

pub mod number;
pub mod punctuation;
pub mod spec;

use tracewright::{Gc, Str, Value, opaque, traced};

use crate::error;
use crate::numbers::complex::Complex;
use crate::numbers::convert::int_to_float;
use crate::objects::exception::Exception;
use crate::objects::exception_types::Exc;
use crate::objects::layout::plain;
use crate::protocol::calls::call_special1;
use crate::protocol::conversions::{exact_int, to_str};
use crate::runtime::convert::from_argument;
use crate::runtime::errors::{PyResult, new_error, type_error_about, value_error};
use crate::runtime::family;
use crate::runtime::special::Special;
use crate::runtime::values::type_name;
use crate::text::format::spec::Spec;
use crate::text::string::{self, decimal_str, float_str};
use crate::text::utf8;
use crate::text::writing::written;

/// `format(value, spec)`.
#[traced]
#[inline]
pub fn format_value(value: Value, spec: Option<Gc<Str>>) -> PyResult<Gc<Str>> {
    if spec.is_none() {
        if let Some(string) = value.downcast::<Str>() {
            return Ok(string);
        }
        if let Some(number) = value.as_int() {
            return Ok(decimal_str(number));
        }
        if let Some(number) = value.as_float() {
            return Ok(float_str(number));
        }
    }
    let spec = match spec {
        Some(spec) => spec,
        None => string::empty_str(),
    };
    match value.family() {
        family::INT | family::FLOAT | family::STR => format_exact(value, spec),
        _ => format_object(value, spec),
    }
}

/// These types run no guest code.
#[opaque(writes())]
fn format_exact(value: Value, spec: Gc<Str>) -> PyResult<Gc<Str>> {
    match value.family() {
        family::INT => format_int(value, spec),
        family::FLOAT => format_float(value, spec),
        _ => format_str(value, spec),
    }
}

#[traced]
fn format_object(value: Value, spec: Gc<Str>) -> PyResult<Gc<Str>> {
    let Some(result) = call_special1(value, Special::Format, Value::object(spec))? else {
        return Err(type_error_about("Type {} doesn't define __format__", value));
    };
    match plain(result).downcast::<Str>() {
        Some(string) => Ok(string),
        None => Err(type_error_about("__format__ must return a str, not {}", result)),
    }
}

/// Does what the `__format__` of every built-in type does, around its own `write`.
fn with_spec(
    value: Value,
    text: Gc<Str>,
    write: impl FnOnce(&mut Vec<u8>, Spec) -> PyResult<()>,
) -> PyResult<Gc<Str>> {
    if text.is_empty() {
        return to_str(value);
    }
    let spec = Spec::parse(text, value)?;
    written(|out| write(out, spec))
}

fn unknown_code(code: u32, value: Value) -> Gc<Exception> {
    error!(
        ValueError,
        "Unknown format code '{}' for object of type '{}'",
        spec::show_code(code),
        type_name(value)
    )
}

pub fn format_str(this: Value, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let string: Gc<Str> = from_argument(this)?;
    with_spec(this, text, |out, spec| {
        spec.check_grouping('s')?;
        let culprit = match spec {
            Spec { code: Some(code), .. } if code != 's' => return Err(unknown_code(code.into(), this)),
            Spec { sign: Some(b' '), .. } => "Space",
            Spec { sign: Some(_), .. } => "Sign",
            Spec { drops_negative_zero: true, .. } => "Negative zero coercion (z)",
            Spec { is_alternate: true, .. } => "Alternate form (#)",
            Spec { align: Some(b'='), .. } => "'=' alignment",
            _ => return spec.write_text(out, string.as_bytes(), true),
        };
        Err(error!(ValueError, "{culprit} not allowed in string format specifier"))
    })
}

pub fn format_int(this: Value, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let number = exact_int(this).expect("the receiver is an int");
    with_spec(this, text, |out, spec| {
        spec.check_grouping('d')?;
        let complaint = match spec.code.unwrap_or('d') {
            'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' => {
                return number::write_float(out, int_to_float(number)?, spec);
            }
            code if !matches!(code, 'b' | 'c' | 'd' | 'n' | 'o' | 'x' | 'X') => {
                return Err(unknown_code(code.into(), this));
            }
            _ if spec.precision.is_some() => "Precision not allowed in integer format specifier",
            _ if spec.drops_negative_zero => {
                "Negative zero coercion (z) not allowed in integer format specifier"
            }
            'c' if spec.sign.is_some() => "Sign not allowed with integer format specifier 'c'",
            'c' if spec.is_alternate => "Alternate form (#) not allowed with integer format specifier 'c'",
            'c' => return spec.write_number(out, "", "", &character_bytes(number)?),
            _ => return number::write_int(out, number, spec),
        };
        Err(value_error(complaint))
    })
}

pub fn character_bytes(number: Value) -> PyResult<Vec<u8>> {
    let Some(code @ 0..0x11_0000) = number.as_int() else {
        return Err(new_error(Exc::OverflowError, "%c arg not in range(0x110000)"));
    };
    let mut bytes = Vec::new();
    utf8::push(&mut bytes, code as u32);
    Ok(bytes)
}

pub fn format_float(this: Value, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let number = plain(this).as_float().expect("the receiver is a float");
    with_spec(this, text, |out, spec| {
        spec.check_grouping('g')?;
        match spec.code {
            Some(code) if !matches!(code, 'e'..='g' | 'E'..='G' | 'n' | '%') => {
                Err(unknown_code(code.into(), this))
            }
            _ => number::write_float(out, number, spec),
        }
    })
}

pub fn format_complex(this: Value, text: Gc<Str>) -> PyResult<Gc<Str>> {
    let number: Gc<Complex> = from_argument(this)?;
    with_spec(this, text, |out, spec| {
        spec.check_grouping('g')?;
        if let Some(code) = spec.code.filter(|&code| !"eEfFgGn".contains(code)) {
            return Err(unknown_code(code.into(), this));
        } else if spec.pads_with_zeros || spec.fill == Some(b'0'.into()) {
            return Err(value_error("Zero padding is not allowed in complex format specifier"));
        } else if spec.align == Some(b'=') {
            return Err(value_error("'=' alignment flag is not allowed in complex format specifier"));
        }
        let code = spec.code.unwrap_or(if spec.precision.is_some() { 'g' } else { number::SHORTEST });
        let (part, mut body) = (Spec { code: Some(code), width: 0, ..spec }, Vec::new());
        if spec.code.is_none() && number.real.to_bits() == 0 {
            number::write_float(&mut body, number.imaginary, part)?;
            body.push(b'j');
        } else {
            body.extend(spec.code.is_none().then_some(b'('));
            number::write_float(&mut body, number.real, part)?;
            number::write_float(&mut body, number.imaginary, Spec { sign: Some(b'+'), ..part })?;
            body.extend(if spec.code.is_none() { &b"j)"[..] } else { b"j" });
        }
        Spec { align: spec.align.or(Some(b'>')), precision: None, ..spec }.write_text(out, &body, true)
    })
}
