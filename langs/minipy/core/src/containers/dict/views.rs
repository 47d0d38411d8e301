//! What `keys`, `values` and `items` give.

use tracewright::{Gc, Object, Traced, Value, traced};

use crate::containers::dict::Dict;
use crate::containers::sequence::walked;
use crate::objects::layout::plain;
use crate::runtime::family;
use crate::runtime::values::pair;

#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub enum Part {
    Keys,
    Values,
    Items,
}

#[traced]
impl Part {
    #[inline(always)]
    pub fn of(self, key: Value, value: Value) -> Value {
        match self {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => pair(key, value),
        }
    }
}

#[derive(Object)]
#[object(family = family::DICT_KEYS)]
pub struct DictKeys {
    pub source: Value,
}

#[derive(Object)]
#[object(family = family::DICT_VALUES)]
pub struct DictValues {
    pub source: Value,
}

#[derive(Object)]
#[object(family = family::DICT_ITEMS)]
pub struct DictItems {
    pub source: Value,
}

/// Views and iterators keep an instance of a subclass itself, so that it lives for as long as they show it.
#[traced]
#[inline(always)]
pub fn dict_in(source: Value) -> Gc<Dict> {
    walked::<Dict>(source).expect("the receiver was a dict")
}

#[traced]
#[inline]
pub fn source_of(view: Value) -> (Value, Part) {
    // The views of an `OrderedDict` wrap those of a dict.
    let view = plain(view);
    if let Some(items) = view.downcast::<DictItems>() {
        (items.source, Part::Items)
    } else if let Some(values) = view.downcast::<DictValues>() {
        (values.source, Part::Values)
    } else {
        (view.downcast::<DictKeys>().expect("the receiver is a view").source, Part::Keys)
    }
}

/// The dict and the part of it that a view shows.
#[traced]
#[inline]
pub fn shown_by(view: Value) -> (Gc<Dict>, Part) {
    let (source, part) = source_of(view);
    (dict_in(source), part)
}
