//! A language's `+`, `*` and `<` on the ready parts, in a hot loop. The manual quotes this file.

use tracewright::parts::integer::{Integer, IntegerError, Operator};
use tracewright::parts::text::{self, Characters};
use tracewright::testing::{assert_in_every_mode, traces_of};
use tracewright::*;

type Outcome = Result<Value, &'static str>;

#[traced]
fn arithmetic(operator: Operator, left: Value, right: Value) -> Outcome {
    if let Some(a) = Integer::of(left)
        && let Some(b) = Integer::of(right)
    {
        return Ok(a.apply(operator, b).map_err(IntegerError::message)?.value());
    }
    Err("arithmetic needs numbers")
}

#[traced]
fn add(left: Value, right: Value) -> Outcome {
    if let Some(a) = left.downcast::<Str>()
        && let Some(b) = right.downcast::<Str>()
    {
        return Ok(Value::object(text::concat(a, b).map_err(|_| "out of memory")?));
    }
    arithmetic(Operator::Add, left, right)
}

/// Takes slot 0 through `round` for each count in slot 1 up to `end`.
#[derive(Clone, Copy, Traced)]
struct Repeat {
    #[green]
    site: Gc<Site>,
    #[green]
    round: TracedFn<(Value, Value, Characters), Outcome>,
    characters: Characters,
    end: i64,
    slots: Slots,
}

#[traced]
impl Frame for Repeat {
    type Output = Outcome;

    fn step(&mut self) -> Flow<Outcome> {
        let count = Integer::of(self.slots[1]).unwrap();
        if count.compare(Integer::new(self.end)).is_gt() {
            return Flow::Done(Ok(self.slots[0]));
        }
        match self.round.call((self.slots[0], count.value(), self.characters)) {
            Ok(value) => self.slots[0] = value,
            Err(message) => return Flow::Done(Err(message)),
        }
        self.slots[1] = add(count.value(), Value::int(1)).unwrap();
        Flow::Loop(self.site)
    }

    fn overflow() -> Outcome {
        Err("too deep")
    }
}

fn repeat(
    start: Value,
    end: i64,
    round: TracedFn<(Value, Value, Characters), Outcome>,
) -> Result<String, &'static str> {
    let slots = Slots::reserve(2);
    slots.set(0, start);
    slots.set(1, Value::int(1));
    let result =
        run(Site::new(), Repeat { site: Site::new(), round, characters: Characters::default(), end, slots })?;
    Ok(Integer::of(result).map_or_else(|| result.downcast::<Str>().unwrap().to_string(), |it| it.to_string()))
}

#[test]
fn a_sum_that_outgrows_a_word_in_a_hot_loop_is_exact() {
    let start = i64::MAX - 3_000_000;
    assert_in_every_mode(Ok((i128::from(start) + 4000 * 4001 / 2).to_string()), || {
        repeat(Value::int(start), 4000, traced_fn!(|sum, count, _| add(sum, count)))
    });
    assert_in_every_mode(Ok((1..=1500_u32).product::<num_bigint::BigUint>().to_string()), || {
        repeat(Value::int(1), 1500, traced_fn!(|product, count, _| arithmetic(Operator::Mul, product, count)))
    });
}

#[test]
fn an_error_in_a_hot_loop_is_reported() {
    assert_in_every_mode(Err("division by zero"), || {
        let round = traced_fn!(|_, count, _| {
            arithmetic(Operator::FloorDiv, count, arithmetic(Operator::Sub, Value::int(3000), count)?)
        });
        repeat(Value::int(0), 4000, round)
    });
}

#[test]
fn a_hot_loop_appends() {
    assert_in_every_mode(Ok("ba".repeat(2000)), || {
        let round = traced_fn!(|sum, count: Value, characters: Characters| {
            add(sum, Value::object(characters.get(b'a' + (count.as_int().unwrap() & 1) as u8)))
        });
        repeat(Value::object(intern("")), 4000, round)
    });
}

#[test]
fn words_and_single_bytes_need_no_call() {
    let round = traced_fn!(|sum, count: Value, characters: Characters| {
        let letter = characters.get((count.as_int().unwrap() & 63) as u8);
        let step = text::sign_of_difference(letter, characters.get(b'm'));
        arithmetic(Operator::FloorMod, add(sum, Value::int(step))?, Value::int(1000))
    });
    let traces = traces_of("on", || repeat(Value::int(0), 5000, round));
    let hot = traces.iter().find(|trace| trace.is_loop()).unwrap();
    hot.assert_no_call_or_allocation();
    hot.assert_unboxed();
}
