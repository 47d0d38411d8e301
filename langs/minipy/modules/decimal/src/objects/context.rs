//! How a `Context` is stored, how its settings are checked, and how an operation runs under it.

use std::ops::RangeInclusive;

use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::errors::{PyResult, type_error, value_error};
use minipy_core::runtime::values::{NONE, pair, present};
use tracewright::{Gc, Mut, Object, Str, Value, elidable, intern, new, traced};

use crate::arithmetic::{Calculator, MAX_EMAX, MAX_PREC, MIN_EMIN, Rounding};
use crate::catalogue;
use crate::natural::{LIMB_DIGITS, POWERS};
use crate::number::Number;
use crate::objects::decimal::new_decimal;
use crate::objects::signal_dict::signals_from;
use crate::signals::raise_trapped;
use crate::text::to_text;

/// In the order of [`Rounding`].
const ROUNDINGS: [(Rounding, &str); 8] = [
    (Rounding::Up, "ROUND_UP"),
    (Rounding::Down, "ROUND_DOWN"),
    (Rounding::Ceiling, "ROUND_CEILING"),
    (Rounding::Floor, "ROUND_FLOOR"),
    (Rounding::HalfUp, "ROUND_HALF_UP"),
    (Rounding::HalfDown, "ROUND_HALF_DOWN"),
    (Rounding::HalfEven, "ROUND_HALF_EVEN"),
    (Rounding::ZeroFiveUp, "ROUND_05UP"),
];

pub(super) type Unary = fn(&mut Calculator, &Number) -> PyResult<Number>;
pub(super) type Binary = fn(&mut Calculator, &Number, &Number) -> PyResult<Number>;
type Setter = fn(Gc<Context>, Value) -> PyResult<()>;

/// The keywords of `Context` and of `localcontext`, in order.
pub(super) const SETTINGS: [(&str, Setter); 8] = [
    ("prec", set_precision),
    ("rounding", set_rounding),
    ("Emin", set_emin),
    ("Emax", set_emax),
    ("capitals", set_capitals),
    ("clamp", set_clamp),
    ("flags", |context, signals| signals_from(signals, true).map(|flags| context.flags.set(flags))),
    ("traps", |context, signals| signals_from(signals, true).map(|traps| context.traps.set(traps))),
];

#[derive(Object)]
#[object(family = catalogue::CONTEXT)]
pub(super) struct Context {
    pub(super) precision: Mut<i64>,
    pub(super) emin: Mut<i64>,
    pub(super) emax: Mut<i64>,
    pub(super) rounding: Mut<Rounding>,
    pub(super) has_capitals: Mut<bool>,
    pub(super) clamps: Mut<bool>,
    pub(super) flags: Mut<u32>,
    pub(super) traps: Mut<u32>,
    /// A coefficient below this is one limb, and needs no rounding.
    pub(super) word_limit: Mut<i64>,
    /// Such a coefficient needs nothing done to it if its exponent is from `emin` up to this.
    pub(super) word_top: Mut<i64>,
    /// The dictionaries that show `flags` and `traps`, each empty until it is asked for.
    pub(super) flags_view: Mut<Value>,
    pub(super) traps_view: Mut<Value>,
}

#[traced]
impl Context {
    /// Flags the conditions, and raises any that is trapped.
    #[inline]
    pub(super) fn signal(&self, conditions: u32) -> PyResult<()> {
        self.flags.set(self.flags.get() | conditions);
        let trapped = conditions & self.traps.get();
        if trapped == 0 { Ok(()) } else { raise_trapped(trapped) }
    }
}

impl Context {
    /// It has the calculator's conditions as its flags.
    pub(super) fn new(settings: Calculator, traps: u32) -> Gc<Context> {
        let context = new!(Context {
            precision: settings.precision,
            emin: settings.emin,
            emax: settings.emax,
            rounding: settings.rounding,
            has_capitals: true,
            clamps: settings.clamps,
            flags: settings.conditions,
            traps: traps,
            word_limit: 0,
            word_top: 0,
            flags_view: Value::EMPTY,
            traps_view: Value::EMPTY,
        });
        context.derive_limits();
        context
    }

    fn derive_limits(&self) {
        let digits = self.precision.get().min(LIMB_DIGITS);
        self.word_limit.set(POWERS[digits as usize] as i64);
        self.word_top
            .set(self.emax.get() + 1 - if self.clamps.get() { self.precision.get() } else { digits });
    }

    pub(super) fn copy(&self) -> Gc<Context> {
        let copy =
            Context::new(Calculator { conditions: self.flags.get(), ..self.calculator() }, self.traps.get());
        copy.has_capitals.set(self.has_capitals.get());
        copy
    }

    #[inline]
    pub(super) fn calculator(&self) -> Calculator {
        Calculator {
            precision: self.precision.get(),
            emin: self.emin.get(),
            emax: self.emax.get(),
            rounding: self.rounding.get(),
            clamps: self.clamps.get(),
            conditions: 0,
        }
    }

    /// Runs an operation, and signals the conditions that it met.
    #[inline]
    pub(super) fn run(&self, operation: impl FnOnce(&mut Calculator) -> PyResult<Number>) -> PyResult {
        let mut calculator = self.calculator();
        let result = operation(&mut calculator)?;
        self.signal(calculator.conditions)?;
        new_decimal(&result)
    }

    pub(super) fn unary(&self, operation: Unary, a: &Number) -> PyResult {
        self.run(|calculator| operation(calculator, a))
    }

    pub(super) fn binary(&self, operation: Binary, a: &Number, b: &Number) -> PyResult {
        self.run(|calculator| operation(calculator, a, b))
    }

    pub(super) fn divmod(&self, a: &Number, b: &Number) -> PyResult {
        let mut calculator = self.calculator();
        let (quotient, rest) = calculator.divmod(a, b)?;
        self.signal(calculator.conditions)?;
        Ok(pair(new_decimal(&quotient)?, new_decimal(&rest)?))
    }

    pub(super) fn power(&self, base: &Number, exponent: &Number, modulus: Option<Number>) -> PyResult {
        self.run(|calculator| match modulus {
            Some(modulus) => calculator.modular_power(base, exponent, &modulus),
            None => calculator.power(base, exponent),
        })
    }

    pub(super) fn text(&self, number: &Number, is_engineering: bool) -> PyResult<Gc<Str>> {
        Ok(Str::try_new(&to_text(number, self.has_capitals.get(), is_engineering)?)?)
    }
}

/// An optional argument, unless it is absent or None.
pub(super) fn given(argument: Value) -> Option<Value> {
    present(argument).filter(|&argument| argument != NONE)
}

pub(super) fn rounding_name(rounding: Rounding) -> Gc<Str> {
    intern(ROUNDINGS[rounding as usize].1)
}

#[elidable]
pub(super) fn rounding_named(name: Gc<Str>) -> Option<Rounding> {
    ROUNDINGS.iter().find(|row| row.1.as_bytes() == name.as_bytes()).map(|row| row.0)
}

pub(super) fn to_rounding(name: Value) -> PyResult<Rounding> {
    plain(name).downcast().and_then(rounding_named).ok_or_else(|| {
        type_error(
            "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
             ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]",
        )
    })
}

pub(super) fn int_within(value: Value, range: RangeInclusive<i64>, complaint: &'static str) -> PyResult<i64> {
    let number = index(exact_int(value).ok_or_else(|| type_error("an integer is required"))?)?;
    if range.contains(&number) { Ok(number) } else { Err(value_error(complaint)) }
}

pub(super) fn set_precision(context: Gc<Context>, value: Value) -> PyResult<()> {
    context.precision.set(int_within(value, 1..=MAX_PREC, "valid range for prec is [1, MAX_PREC]")?);
    context.derive_limits();
    Ok(())
}

pub(super) fn set_rounding(context: Gc<Context>, name: Value) -> PyResult<()> {
    to_rounding(name).map(|rounding| context.rounding.set(rounding))
}

pub(super) fn set_emin(context: Gc<Context>, value: Value) -> PyResult<()> {
    int_within(value, MIN_EMIN..=0, "valid range for Emin is [MIN_EMIN, 0]")
        .map(|emin| context.emin.set(emin))
}

pub(super) fn set_emax(context: Gc<Context>, value: Value) -> PyResult<()> {
    context.emax.set(int_within(value, 0..=MAX_EMAX, "valid range for Emax is [0, MAX_EMAX]")?);
    context.derive_limits();
    Ok(())
}

pub(super) fn set_capitals(context: Gc<Context>, value: Value) -> PyResult<()> {
    context.has_capitals.set(int_within(value, 0..=1, "valid values for capitals are 0 or 1")? == 1);
    Ok(())
}

pub(super) fn set_clamp(context: Gc<Context>, value: Value) -> PyResult<()> {
    context.clamps.set(int_within(value, 0..=1, "valid values for clamp are 0 or 1")? == 1);
    context.derive_limits();
    Ok(())
}
