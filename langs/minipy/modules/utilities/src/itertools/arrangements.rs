//! The combinatoric tools. Each keeps positions in its pools, which no trace reads, and runs no guest code.

use std::cell::Cell;

use minipy_core::containers::tuple::to_tuple;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, value_error};
use minipy_core::runtime::values::{NONE, Tuple};
use minipy_core::{constructor, error, next};
use tracewright::{Args, Array, Frozen, Gc, Mut, Object, Value, new, opaque};

use crate::catalogue;
use crate::itertools::tool;

#[derive(Object)]
struct Arrangement {
    /// One for each place, or one that all share.
    pools: Gc<Array<Option<Tuple>>>,
    /// Those of the next row. A permutation also keeps the unused ones here, in ascending order.
    positions: Gc<Array<u32>>,
    length: usize,
    is_spent: Mut<bool>,
}

impl Arrangement {
    /// The positions start `gap` apart.
    fn new(
        pools: Gc<Array<Option<Tuple>>>,
        length: usize,
        count: usize,
        gap: u32,
        is_spent: bool,
    ) -> PyResult<Gc<Arrangement>> {
        let positions = Array::try_new(if is_spent { 0 } else { count })?;
        positions.as_cells().iter().zip(0..).for_each(|(position, nth)| position.set(nth * gap));
        Ok(new!(Arrangement { pools: pools, positions: positions, length: length, is_spent: is_spent }))
    }

    #[inline]
    fn pool(&self, place: usize) -> Tuple {
        self.pools.get(place.min(self.pools.len() - 1)).expect("each place has a pool")
    }

    /// Gives the row, and moves on by `step`, which says whether there is another.
    #[inline]
    fn advance(&self, step: impl FnOnce(&Arrangement, &[Cell<u32>]) -> bool) -> Option<Value> {
        if self.is_spent.get() {
            return None;
        }
        let positions = self.positions.as_cells();
        let row = Frozen::from_fn(self.length, |place| self.pool(place).get(positions[place].get() as usize));
        self.is_spent.set(!step(self, positions));
        Some(Value::object(row))
    }
}

fn next_product(state: &Arrangement, positions: &[Cell<u32>]) -> bool {
    positions.iter().enumerate().rev().any(|(place, position)| {
        let following = position.get() + 1;
        position.set(if following as usize == state.pool(place).len() { 0 } else { following });
        position.get() != 0
    })
}

/// Each position is at least `GAP` past the one before it.
fn next_combination<const GAP: u32>(state: &Arrangement, positions: &[Cell<u32>]) -> bool {
    let highest = |place: usize| state.pool(0).len() - 1 - GAP as usize * (positions.len() - 1 - place);
    let Some(place) = (0..positions.len()).rfind(|&place| (positions[place].get() as usize) < highest(place))
    else {
        return false;
    };
    let first = positions[place].get() + 1;
    positions[place..].iter().zip(0..).for_each(|(position, nth)| position.set(first + nth * GAP));
    true
}

/// With the unused positions descending, the next whole permutation is the first that differs in the row.
fn next_permutation(state: &Arrangement, positions: &[Cell<u32>]) -> bool {
    let reverse = |cells: &[Cell<u32>]| {
        cells.iter().zip(cells.iter().rev()).take(cells.len() / 2).for_each(|(a, b)| a.swap(b))
    };
    let (row, unused) = positions.split_at(state.length);
    // Most steps change only the last place, and that must not take time in proportion to the pool.
    if let Some(last) = row.last()
        && let Some(larger) = unused.get(unused.partition_point(|position| position < last))
    {
        last.swap(larger);
        return true;
    }
    reverse(unused);
    let Some(place) = positions.windows(2).rposition(|two| two[0] < two[1]) else { return false };
    let larger =
        positions.iter().rfind(|&position| *position > positions[place]).expect("the next one is larger");
    positions[place].swap(larger);
    reverse(&positions[place + 1..]);
    true
}

fn pool_of(iterable: Value) -> PyResult<Tuple> {
    Some(to_tuple(iterable)?).filter(|pool| pool.len() < u32::MAX as usize).ok_or_else(memory_error)
}

fn row_length(length: i64) -> PyResult<usize> {
    usize::try_from(length).map_err(|_| value_error("r must be non-negative"))
}

fn new_product(iterables: Args, repeat: Option<i64>) -> PyResult<Gc<Arrangement>> {
    let repeat = usize::try_from(repeat.unwrap_or(1))
        .map_err(|_| value_error("repeat argument cannot be negative"))?;
    let length = iterables.len().checked_mul(repeat).filter(|&length| length <= isize::MAX as usize / 8);
    let pools = Array::try_new(length.ok_or_else(|| error!(OverflowError, "repeat argument too large"))?)?;
    for place in 0..pools.len() {
        let earlier = place.checked_sub(iterables.len()).and_then(|earlier| pools.get(earlier));
        pools.set(place, Some(earlier.map_or_else(|| pool_of(iterables.get(place)), Ok)?));
    }
    Arrangement::new(pools, pools.len(), pools.len(), 0, pools.iter().flatten().any(|pool| pool.is_empty()))
}

fn new_combinations(iterable: Value, length: i64, gap: u32) -> PyResult<Gc<Arrangement>> {
    let (pool, length) = (pool_of(iterable)?, row_length(length)?);
    let needed = if gap == 0 { length.min(1) } else { length };
    Arrangement::new(Array::filled(1, Some(pool)), length, length, gap, needed > pool.len())
}

fn new_permutations(iterable: Value, length: Option<Value>) -> PyResult<Gc<Arrangement>> {
    let pool = pool_of(iterable)?;
    let length = length
        .filter(|&length| length != NONE)
        .map_or(Ok(pool.len()), |length| row_length(index(length)?))?;
    Arrangement::new(Array::filled(1, Some(pool)), length, pool.len(), 1, length > pool.len())
}

macro_rules! arrangements {
    ($($family:ident $type:ident: $name:literal $parameters:literal, |$($argument:ident),*| $new:expr, $step:expr;)*) => {$(
        #[derive(Object)]
        #[object(family = catalogue::$family)]
        struct $type {
            state: Gc<Arrangement>,
        }

        pub(crate) const $family: TypeDef = {
            #[opaque(writes(Arrangement::is_spent, Array<u32>))]
            fn advance(this: Gc<$type>) -> Option<Value> {
                this.state.advance($step)
            }
            tool($name, &[
                constructor!(concat!($name, $parameters), |$($argument),*| $new.map(|state| new!($type { state: state }))),
                next!(traced advance(this)),
            ])
        };
    )*};
}

arrangements! {
    PRODUCT Product: "product" "(*iterables, repeat=)", |iterables, repeat| new_product(iterables, repeat), next_product;
    COMBINATIONS Combinations: "combinations" "(iterable, r)",
        |iterable, length| new_combinations(iterable, length, 1), next_combination::<1>;
    COMBINATIONS_WITH_REPLACEMENT Multisets: "combinations_with_replacement" "(iterable, r)",
        |iterable, length| new_combinations(iterable, length, 0), next_combination::<0>;
    PERMUTATIONS Permutations: "permutations" "(iterable, r=)",
        |iterable, length| new_permutations(iterable, length), next_permutation;
}
