//! The loop of the built-ins that drain an iterator, such as `sum` and `list`.
//!
//! It is a frame of its own, with a site for each job and kind of iterator. So the JIT compiles it like a
//! guest loop, and a generator that feeds it is inlined.

use minipy_compiler::{BinaryOp, CompareOp};
use tracewright::{
    Flow, Frame, Gc, Object, Site, Slots, Traced, TracedFn, Value, elidable, new, run, traced,
};

use crate::containers::deque::{Deque, End};
use crate::containers::dict::Dict;
use crate::containers::list::List;
use crate::containers::list::merging::Merging;
use crate::containers::set::Set;
use crate::numbers::complex::{Complex, new_complex};
use crate::numbers::convert::int_to_float;
use crate::objects::finalising::finalise_object;
use crate::objects::generator::Generator;
use crate::objects::layout::plain;
use crate::protocol::calls::{call1, call2};
use crate::protocol::comparisons::{test, truth};
use crate::protocol::conversions::exact_int;
use crate::protocol::iteration::{calling_site, loop_site, next};
use crate::protocol::operators::binary;
use crate::runtime::errors::{PyResult, memory_error};
use crate::runtime::recursion::{handle_signal, recursion_error};
use crate::runtime::values::{FALSE, NONE, TRUE, as_bool};

/// What to do with each item, and what the two values that [`consume`] takes mean.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Job {
    /// Appends to the list.
    Append,
    /// Adds to the set.
    Insert,
    /// Adds to one end of the deque.
    PushLeft,
    PushRight,
    /// Adds to the total.
    Sum,
    /// Keeps the first least item by the key function. Both may be empty.
    Least,
    Greatest,
    /// Gives True at the first true item, or else the first value.
    Any,
    All,
    /// Gives the first item that the predicate, which is the second value, accepts. Else it gives the first.
    Find,
    /// Combines the result so far, which may be empty, with each item by the function.
    Fold,
    /// Counts each item in the dict.
    Tally,
    /// Appends to the list what the function gives for each item.
    Keys,
    /// Takes a [`Merging`] to its end. There is no iterator.
    Sort,
    /// That of [`Rounds`].
    Rounds,
}

/// A loop of a native module that calls guest code in each round, and so is worth compiling with that code inlined.
#[derive(Object)]
pub struct Rounds {
    site: Gc<Site>,
    /// Does one round, and says whether to go on. Slots 0 to 2 are its own, and slot 1 is the result.
    round: TracedFn<(Slots,), PyResult<bool>>,
}

#[traced]
impl Rounds {
    #[native]
    pub fn new(round: TracedFn<(Slots,), PyResult<bool>>) -> Gc<Rounds> {
        new!(Rounds { site: Site::new(), round: round })
    }

    /// Runs the loop with these values in its slots.
    pub fn repeat(rounds: Gc<Rounds>, first: Value, second: Value, third: Value) -> PyResult {
        let slots = Slots::reserve(4);
        slots.set(0, first);
        slots.set(1, second);
        slots.set(2, third);
        slots.set(SCRATCH, Value::object(rounds));
        run(rounds.site, Consumer { site: rounds.site, job: Job::Rounds, slots })
    }
}

const ITERATOR: u16 = 0;
const RESULT: u16 = 1;
const FUNCTION: u16 = 2;
/// The key of the best item so far, or the rounding error of a sum: None once that is not kept.
const SCRATCH: u16 = 3;

#[derive(Clone, Copy, Traced)]
struct Consumer {
    #[green]
    site: Gc<Site>,
    #[green]
    job: Job,
    slots: Slots,
}

#[traced]
pub fn consume(job: Job, iterator: Value, initial: Value, function: Value) -> PyResult {
    let site = if job == Job::Fold && !iterator.is::<Generator>() {
        calling_site(function, job as u8)
    } else {
        loop_site(iterator, job as u8)
    };
    consume_at(site, job, iterator, initial, function)
}

/// [`consume`] in a loop of its own for each function.
pub(crate) fn consume_for(function: Value, job: Job, iterator: Value, initial: Value) -> PyResult {
    consume_at(calling_site(function, job as u8), job, iterator, initial, function)
}

#[traced]
#[inline(always)]
fn consume_at(site: Gc<Site>, job: Job, iterator: Value, initial: Value, function: Value) -> PyResult {
    let slots = Slots::reserve(4);
    slots.set(ITERATOR, iterator);
    slots.set(RESULT, initial);
    slots.set(FUNCTION, function);
    run(site, Consumer { site, job, slots })
}

#[traced]
impl Frame for Consumer {
    type Output = PyResult;

    #[inline(always)]
    fn step(&mut self) -> Flow<PyResult> {
        match take_one(self.job, self.slots) {
            Ok(true) => Flow::Loop(self.site),
            Ok(false) => {
                Flow::Done(Ok(if self.job == Job::Sum { total(self.slots) } else { self.slots.get(RESULT) }))
            }
            Err(error) => Flow::Done(Err(error)),
        }
    }

    #[opaque]
    fn overflow() -> PyResult {
        Err(recursion_error())
    }

    fn interrupt(&mut self) -> Flow<PyResult> {
        match handle_signal() {
            Ok(()) => Flow::Next,
            Err(error) => Flow::Done(Err(error)),
        }
    }

    fn out_of_memory(&mut self) -> Flow<PyResult> {
        Flow::Done(Err(memory_error()))
    }

    #[native]
    fn finalise(object: Value) {
        finalise_object(object);
    }

    #[native]
    fn is_atomic(&self) -> bool {
        true
    }

    #[native]
    fn slots(&self) -> Slots {
        self.slots
    }

    #[native]
    fn location(&self) -> tracewright::Location {
        let name = match self.job {
            Job::Append => "list() or extend()",
            Job::Insert => "set() or update()",
            Job::PushLeft | Job::PushRight => "deque() or extend()",
            Job::Sum => "sum()",
            Job::Least => "min()",
            Job::Greatest => "max()",
            Job::Any => "any()",
            Job::All => "all()",
            Job::Find => "filter()",
            Job::Fold => "reduce()",
            Job::Tally => "Counter()",
            Job::Keys => "a sort's keys",
            Job::Sort => "a sort",
            Job::Rounds => "heapq or re.sub()",
        };
        tracewright::Location::new(format_args!("the loop of {name}"), "", 0)
    }
}

/// Says whether to go on.
#[traced]
#[inline(always)]
fn take_one(job: Job, slots: Slots) -> PyResult<bool> {
    if job == Job::Rounds {
        return slots
            .get(SCRATCH)
            .downcast::<Rounds>()
            .expect("this job is given rounds")
            .round
            .call((slots,));
    }
    if job == Job::Sort {
        return slots.get(RESULT).downcast::<Merging>().expect("this job is given a sort").compare_once();
    }
    let Some(item) = next(slots.get(ITERATOR))? else { return Ok(false) };
    match job {
        Job::Append => {
            slots.get(RESULT).downcast::<List>().expect("this job is given a list").try_push(item)?
        }
        Job::Insert => slots.get(RESULT).downcast::<Set>().expect("this job is given a set").add(item)?,
        Job::PushLeft | Job::PushRight => {
            let end = if job == Job::PushLeft { End::Left } else { End::Right };
            slots.get(RESULT).downcast::<Deque>().expect("this job is given a deque").push(end, item)?
        }
        Job::Sum => add_to_total(slots, item)?,
        Job::Least => keep_best(slots, item, CompareOp::Lt)?,
        Job::Greatest => keep_best(slots, item, CompareOp::Gt)?,
        Job::Any => return Ok(go_on_unless(truth(item)?, slots, TRUE)),
        Job::All => return Ok(go_on_unless(!truth(item)?, slots, FALSE)),
        Job::Find => return Ok(go_on_unless(truth(apply(slots.get(FUNCTION), item)?)?, slots, item)),
        Job::Fold => {
            let so_far = slots.get(RESULT);
            slots.set(
                RESULT,
                if so_far.is_empty() { item } else { call2(slots.get(FUNCTION), so_far, item)? },
            );
        }
        Job::Tally => slots.get(RESULT).downcast::<Dict>().expect("this job is given a dict").tally(item)?,
        Job::Keys => {
            let key = call1(slots.get(FUNCTION), item)?;
            slots.get(RESULT).downcast::<List>().expect("this job is given a list").try_push(key)?;
        }
        Job::Sort | Job::Rounds => {}
    }
    Ok(true)
}

#[traced]
#[inline(always)]
fn go_on_unless(is_done: bool, slots: Slots, result: Value) -> bool {
    if is_done {
        slots.set(RESULT, result);
        return false;
    }
    true
}

#[traced]
#[inline]
fn apply(function: Value, item: Value) -> PyResult {
    if function.is_empty() { Ok(item) } else { call1(function, item) }
}

#[traced]
#[inline]
fn keep_best(slots: Slots, item: Value, op: CompareOp) -> PyResult<()> {
    let (key, best) = (apply(slots.get(FUNCTION), item)?, slots.get(SCRATCH));
    if best.is_empty() || test(op, key, best)? {
        slots.set(RESULT, item);
        slots.set(SCRATCH, key);
    }
    Ok(())
}

/// As in CPython, floats and complex numbers are summed with compensation until another kind of number comes.
#[traced]
#[inline]
fn add_to_total(slots: Slots, item: Value) -> PyResult<()> {
    let sum = slots.get(RESULT);
    if let Some(sum) = sum.as_int()
        && let Some(number) = small_int(item)
        && let Some(sum) = sum.checked_add(number)
    {
        slots.set(RESULT, Value::int(sum));
    } else if let Some(sum) = sum.as_float()
        && slots.get(SCRATCH) != NONE
        && let Some(number) = real_term(item)?
    {
        let (sum, error) = add_exactly(sum, number);
        slots.set(RESULT, Value::distinct_float(sum));
        slots.set(SCRATCH, Value::distinct_float(slots.get(SCRATCH).as_float().unwrap_or(0.0) + error));
    } else if let Some(sum) = sum.downcast::<Complex>()
        && slots.get(SCRATCH) != NONE
        && let Some((real, imaginary)) = complex_term(item)?
    {
        let (real, real_error) = add_exactly(sum.real, real);
        let (imaginary, imaginary_error) = add_exactly(sum.imaginary, imaginary);
        let (real_lost, imaginary_lost) = complex_errors(slots);
        slots.set(RESULT, new_complex(real, imaginary));
        slots.set(SCRATCH, new_complex(real_lost + real_error, imaginary_lost + imaginary_error));
    } else {
        let result = binary(BinaryOp::Add, total(slots), item)?;
        slots.set(RESULT, result);
        if sum.as_int().is_none() {
            let turns_complex =
                slots.get(SCRATCH) != NONE && sum.as_float().is_some() && result.is::<Complex>();
            slots.set(SCRATCH, if turns_complex { Value::EMPTY } else { NONE });
        }
    }
    Ok(())
}

#[traced]
#[inline(always)]
fn small_int(value: Value) -> Option<i64> {
    match value.as_int() {
        Some(number) => Some(number),
        None => Some(as_bool(value)? as i64),
    }
}

#[traced]
#[inline(always)]
fn real_term(value: Value) -> PyResult<Option<f64>> {
    if let Some(number) = value.as_float() {
        return Ok(Some(number));
    }
    match exact_int(value) {
        Some(number) => Ok(Some(int_to_float(number)?)),
        None => Ok(None),
    }
}

/// A real number's imaginary part is -0.0, as adding that changes nothing.
#[traced]
fn complex_term(value: Value) -> PyResult<Option<(f64, f64)>> {
    match value.downcast::<Complex>() {
        Some(number) => Ok(Some((number.real, number.imaginary))),
        None => Ok(real_term(plain(value))?.map(|real| (real, -0.0))),
    }
}

#[traced]
fn complex_errors(slots: Slots) -> (f64, f64) {
    match slots.get(SCRATCH).downcast::<Complex>() {
        Some(errors) => (errors.real, errors.imaginary),
        None => (0.0, 0.0),
    }
}

#[traced]
fn total(slots: Slots) -> Value {
    let sum = slots.get(RESULT);
    if let Some(sum) = sum.downcast::<Complex>()
        && let Some(errors) = slots.get(SCRATCH).downcast::<Complex>()
    {
        return new_complex(compensated(sum.real, errors.real), compensated(sum.imaginary, errors.imaginary));
    }
    match (sum.as_float(), slots.get(SCRATCH).as_float()) {
        (Some(sum), Some(error)) => Value::distinct_float(compensated(sum, error)),
        _ => sum,
    }
}

/// The rounded sum and its error, by Knuth's method, which has no branch to split a trace.
#[traced]
#[inline(always)]
pub(super) fn add_exactly(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let share = sum - a;
    (sum, (a - (sum - share)) + (b - share))
}

/// An error that is not finite only says that the sum overflowed, and a zero one could lose the sum's sign.
#[elidable]
pub(super) fn compensated(sum: f64, error: f64) -> f64 {
    if error != 0.0 && error.is_finite() { sum + error } else { sum }
}
