//! The modules `math` and `cmath`.

pub(crate) mod complex;
mod integers;
mod reals;
mod sums;

use std::f64::consts;

use minipy_core::numbers::convert::is_finite;
use minipy_core::runtime::declare::{ModuleDef, Role};
use minipy_core::runtime::errors::PyResult;
use minipy_core::{constant, function};
use tracewright::{elidable, traced};

use crate::math::reals::{FINITE, NONNEGATIVE, UNIT_RANGE, checked};

/// A traced row for a function of one float. `$domain` says what it takes, if a finite argument or an
/// infinite one can be wrong; any other result that is not finite is an overflow.
macro_rules! real_function {
    ($name:literal, $function:expr, $domain:expr) => {{
        #[elidable]
        fn evaluate(x: f64) -> f64 {
            $function(x)
        }
        #[traced]
        fn apply(x: f64) -> PyResult<f64> {
            checked(x, evaluate(x), $domain)
        }
        function!(concat!($name, "(x, /)"), traced apply(x))
    }};
}

pub(crate) const MATH: ModuleDef = ModuleDef {
    name: "math",
    members: &[
        constant!("pi", || consts::PI),
        constant!("tau", || consts::TAU),
        constant!("e", || consts::E),
        constant!("inf", || f64::INFINITY),
        constant!("nan", || f64::NAN),
        real_function!("sin", f64::sin, FINITE),
        real_function!("cos", f64::cos, FINITE),
        real_function!("tan", f64::tan, FINITE),
        real_function!("asin", f64::asin, UNIT_RANGE),
        real_function!("acos", f64::acos, UNIT_RANGE),
        real_function!("atan", f64::atan, ""),
        real_function!("tanh", f64::tanh, ""),
        real_function!("exp", f64::exp, ""),
        function!("sinh(x, /)", |x| checked(x, x.sinh(), "")),
        function!("cosh(x, /)", |x| checked(x, x.cosh(), "")),
        function!("asinh(x, /)", libm::asinh),
        function!("acosh(x, /)", |x| checked(x, libm::acosh(x), "argument value not less than 1")),
        function!("atanh(x, /)", |x| checked(x, libm::atanh(x), "a number between -1 and 1")),
        function!("exp2(x, /)", |x| checked(x, x.exp2(), "")),
        function!("expm1(x, /)", |x| checked(x, x.exp_m1(), "")),
        function!("log1p(x, /)", |x| checked(x, x.ln_1p(), "argument value > -1")),
        function!("cbrt(x, /)", f64::cbrt),
        function!("erf(x, /)", libm::erf),
        function!("erfc(x, /)", libm::erfc),
        function!("gamma(x, /)", |x| reals::gamma_checked(x, libm::tgamma(x))),
        function!("lgamma(x, /)", |x| reals::gamma_checked(x, libm::lgamma(x))),
        function!("sqrt(x, /)", traced square_root(x)),
        function!("log(x, base=, /)", traced reals::log(x, base)).overloaded(),
        function!("log2(x, /)", traced reals::log2(x)),
        function!("log10(x, /)", traced reals::log10(x)),
        function!("pow(x, y, /)", traced reals::power(x, y)),
        function!("atan2(y, x, /)", traced reals::atan2(y, x)),
        function!("copysign(x, y, /)", traced reals::copysign(x, y)),
        function!("fmod(x, y, /)", traced reals::fmod(x, y)),
        function!("remainder(x, y, /)", |x, y| reals::checked_pair(x, y, libm::remainder(x, y))),
        function!("fma(x, y, z, /)", reals::fma),
        function!("fabs(x, /)", traced reals::fabs(x)),
        function!("degrees(x, /)", traced reals::degrees(x)),
        function!("radians(x, /)", traced reals::radians(x)),
        function!("isnan(x, /)", traced reals::is_nan(x)),
        function!("isinf(x, /)", traced reals::is_infinite(x)),
        function!("isfinite(x, /)", traced is_finite(x)),
        function!("isclose(a, b, *, rel_tol=, abs_tol=)", reals::is_close),
        function!("floor(x, /)", traced reals::floor(x)),
        function!("ceil(x, /)", traced reals::ceil(x)),
        function!("trunc(x, /)", traced reals::trunc(x)),
        function!("frexp(x, /)", reals::frexp),
        function!("ldexp(x, i, /)", reals::ldexp),
        function!("modf(x, /)", reals::modf),
        function!("nextafter(x, y, /, *, steps=)", reals::next_after),
        function!("ulp(x, /)", reals::ulp),
        function!("factorial(n, /)", integers::factorial),
        function!("comb(n, k, /)", integers::combinations),
        function!("perm(n, k=, /)", integers::permutations),
        function!("gcd(*integers)", integers::gcd, traced integers::gcd_of_two(a, b)),
        function!("lcm(*integers)", integers::lcm),
        function!("isqrt(n, /)", traced integers::integer_root(n)),
        function!("fsum(seq, /)", sums::fsum).role(Role::Drains),
        function!("prod(iterable, /, *, start=)", sums::product).role(Role::Drains),
        function!("sumprod(p, q, /)", sums::sum_of_products),
        function!("hypot(*coordinates)", sums::hypot, traced sums::hypot_of_two(x, y)),
        function!("dist(p, q, /)", sums::distance),
    ],
};

#[traced]
fn square_root(x: f64) -> PyResult<f64> {
    if x < 0.0 { Err(reals::domain_error(x, NONNEGATIVE)) } else { Ok(x.sqrt()) }
}
