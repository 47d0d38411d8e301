//! Lays a number out as a format specification says.

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised, value_error, warn};
use minipy_core::runtime::values::{NONE, new_str};
use minipy_core::text::format::punctuation::Punctuation;
use minipy_core::text::format::spec::Spec;
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

use crate::arithmetic::{MAX_PREC, Rounding, rescale};
use crate::number::Number;
use crate::text::{digits_around, is_positional, push_exponent, special_text};

/// Takes what a dictionary like that of `locale.localeconv` has.
fn update(punctuation: &mut Punctuation, conventions: Value) -> PyResult<()> {
    let conventions: Gc<Dict> =
        plain(conventions).downcast().ok_or_else(|| type_error("optional argument must be a dict"))?;
    let fields = [
        ("decimal_point", &mut punctuation.point),
        ("thousands_sep", &mut punctuation.separator),
        ("grouping", &mut punctuation.groups),
    ];
    for (name, field) in fields {
        if let Some(text) = conventions.get(new_str(name))? {
            *field = from_argument::<Gc<Str>>(text)?.as_bytes().into();
        }
    }
    if !(1..=4).contains(&punctuation.point.len())
        || punctuation.separator.len() > 4
        || !punctuation.groups.is_ascii()
    {
        return Err(value_error("invalid override dict"));
    }
    Ok(())
}

fn parse_spec(text: Gc<Str>) -> PyResult<Spec> {
    let is_valid = |spec: &Spec| {
        let after_fill = &text.as_bytes()[utf8::prefix_length(text.as_bytes(), spec.fill.is_some().into())..];
        let has_zero = after_fill.iter().find(|byte| !b"<>^=+- z#".contains(byte)) == Some(&b'0');
        !(has_zero && spec.align.is_some())
            && match spec.code {
                Some('n' | 'N') => spec.grouping.is_none(),
                code => code.is_none_or(|code| "eEfFgG%".contains(code)),
            }
    };
    let spec = unless_raised(Exc::ValueError, Spec::parse(text, NONE))?.filter(is_valid);
    let spec = spec.ok_or_else(|| value_error("invalid format string"))?;
    if spec.width.max(spec.precision.unwrap_or(0)) > MAX_PREC as usize {
        return Err(value_error("format specification exceeds internal limits of _decimal"));
    } else if spec.code == Some('N') {
        warn(
            Exc::DeprecationWarning,
            "Format specifier 'N' is deprecated and slated for removal in Python 3.18",
        )?;
    }
    Ok(spec)
}

/// The number with exactly this many digits.
fn with_digits(number: &Number, count: i64, rounding: Rounding) -> PyResult<Number> {
    let (rounded, _) = rescale(number, number.adjusted() + 1 - count, rounding)?;
    Ok(rounded.stripped(rounded.coefficient.digit_count() - count))
}

/// A finite number as it is to be shown, and the exponent that follows its digits, if any.
fn rounded(number: &Number, spec: &Spec, rounding: Rounding) -> PyResult<(Number, Option<i64>)> {
    let precision = spec.precision.map(|precision| precision as i64);
    Ok(match (spec.code.unwrap_or('g').to_ascii_lowercase(), precision) {
        (code @ ('f' | '%'), _) => {
            let number = Number { exponent: number.exponent + 2 * i64::from(code == '%'), ..number.clone() };
            let exponent = precision.map_or(number.exponent, |places| -places);
            let exponent = if number.is_zero() { exponent.min(0) } else { exponent };
            (rescale(&number, exponent, rounding)?.0, None)
        }
        ('e', Some(places)) if number.is_zero() => (number.clone(), Some(number.exponent + places)),
        (code, _) => {
            let number = match precision {
                Some(places) if code == 'e' => with_digits(number, places + 1, rounding)?,
                Some(most) if most < number.coefficient.digit_count() => {
                    with_digits(number, most.max(1), rounding)?
                }
                _ => number.clone(),
            };
            let exponent = (code == 'e' || !is_positional(&number)).then(|| number.adjusted());
            (number, exponent)
        }
    })
}

/// `Decimal.__format__`. `conventions` overrides the punctuation.
pub(crate) fn format_number(
    number: &Number,
    text: Gc<Str>,
    conventions: Option<Value>,
    rounding: Rounding,
    has_capitals: bool,
) -> PyResult<Gc<Str>> {
    let mut spec = parse_spec(text)?;
    let groups = if spec.grouping.is_some() { vec![3] } else { Vec::new() };
    let mut punctuation = match spec.code {
        Some('n' | 'N') if conventions.is_none() => Punctuation::of_locale(),
        _ => Punctuation { point: vec![b'.'], separator: spec.grouping.into_iter().collect(), groups },
    };
    conventions.map(|conventions| update(&mut punctuation, conventions)).transpose()?;
    let (percent, zero_width) =
        ((spec.code == Some('%')).then_some(b'%'), spec.width * usize::from(spec.pads_with_zeros));
    spec.pads_with_zeros = false;

    let (sign, whole, mut tail);
    if number.is_finite() {
        let (shown, exponent) = rounded(number, &spec, rounding)?;
        let (digits, point) =
            digits_around(&shown.coefficient, shown.adjusted() - exponent.unwrap_or(0) + 1)?;
        tail = if point < digits.len() || spec.is_alternate { punctuation.point.clone() } else { Vec::new() };
        for (at, group) in digits[point..].chunks(3).enumerate() {
            tail.extend(spec.fraction_grouping.filter(|_| at > 0));
            tail.extend(group);
        }
        if let Some(exponent) = exponent {
            push_exponent(
                &mut tail,
                exponent,
                spec.code.map_or(has_capitals, |code| code.is_ascii_uppercase()),
            );
        }
        tail.extend(percent);
        sign = spec.sign_of(shown.is_negative && !(spec.drops_negative_zero && shown.is_zero()));
        whole = punctuation
            .grouped(&digits[..point], zero_width.saturating_sub(sign.len() + utf8::count(&tail)))?;
    } else {
        (sign, whole, tail) =
            (spec.sign_of(number.is_negative), special_text(number)?, Vec::from_iter(percent));
    }
    let (mut out, length) = (Vec::with_capacity(32), sign.len() + utf8::count(&whole) + utf8::count(&tail));
    spec.pad(&mut out, spec.align.unwrap_or(b'>'), sign.as_bytes(), &[&whole, &tail], length)?;
    Ok(Str::try_new(&out)?)
}
