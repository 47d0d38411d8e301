//! `tuple`, which is the framework's `Frozen<Value>`.

use tracewright::{Buffer, Frozen, Value, traced};

use crate::containers::list::{List, check_room_for};
use crate::runtime::errors::PyResult;
use crate::runtime::values::Tuple;

/// Room for the items of most tuples that are made from an iterator.
const USUAL_LENGTH: usize = 13;

/// `tuple(iterable)`.
#[traced]
pub fn to_tuple(iterable: Value) -> PyResult<Tuple> {
    if let Some(tuple) = iterable.downcast::<Frozen<Value>>() {
        return Ok(tuple);
    }
    if let Some(list) = iterable.downcast::<List>() {
        check_room_for(list.len())?;
        return Ok(list.to_tuple());
    }
    let list = List::holding(Value::object(Buffer::<Value>::with_capacity(USUAL_LENGTH)));
    list.extend(iterable)?;
    check_room_for(list.len())?;
    Ok(list.to_tuple())
}
