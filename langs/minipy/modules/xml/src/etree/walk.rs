//! `iter` and `itertext`, which walk a tree of any depth in document order, and see changes made meanwhile.

use minipy_core::containers::keys::items_equal;
use minipy_core::next;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::{NONE, present};
use tracewright::{Gc, Mut, Object, Str, Value, Vector, new};

use super::element::{E, Element};
use crate::catalogue;
use crate::feeding::text_or_bytes;

#[derive(Object)]
#[object(family = catalogue::ELEMENT_ITERATOR)]
pub(super) struct Walk {
    /// Empty once it has been entered.
    root: Mut<Value>,
    /// The elements that have been entered and not left, and the position of the next child of each.
    ancestors: Gc<Vector<Gc<Element>>>,
    positions: Gc<Vector<usize>>,
    /// The tag to look for, or None for any.
    tag: Value,
    gives_text: bool,
}

fn start(root: Value, tag: Value, gives_text: bool) -> Gc<Walk> {
    new!(Walk {
        root: root,
        ancestors: Vector::new(),
        positions: Vector::new(),
        tag: tag,
        gives_text: gives_text
    })
}

pub(super) fn elements(root: Value, tag: Option<Value>) -> Gc<Walk> {
    let tag = tag.unwrap_or(NONE);
    start(
        root,
        if text_or_bytes(tag).is_some_and(|text| text.as_bytes() == b"*") { NONE } else { tag },
        false,
    )
}

pub(super) fn texts(root: Value) -> Gc<Walk> {
    start(root, NONE, true)
}

enum Move {
    Enter(Value, E),
    Leave(E),
}

impl Walk {
    fn step(&self) -> PyResult<Option<Move>> {
        let (value, element) = if let Some(root) = present(self.root.get()) {
            self.root.set(Value::EMPTY);
            (root, from_argument(root)?)
        } else {
            let top = self.ancestors.len().wrapping_sub(1);
            let (Some(parent), Some(position)) = (self.ancestors.get(top), self.positions.get(top)) else {
                return Ok(None);
            };
            let Some(child) = parent.child_at(position) else {
                self.positions.pop();
                return Ok(self.ancestors.pop().map(Move::Leave));
            };
            self.positions.set(top, position + 1);
            child
        };
        self.positions.try_reserve(1)?;
        self.ancestors.try_push(element)?;
        self.positions.push(0);
        Ok(Some(Move::Enter(value, element)))
    }
}

/// Comments and processing instructions have functions for tags, and their text is not the document's.
fn has_document_text(element: E) -> bool {
    element.tag.get() == NONE || plain(element.tag.get()).is::<Str>()
}

fn advance(walk: Gc<Walk>) -> PyResult<Option<Value>> {
    while let Some(step) = walk.step()? {
        let text = match step {
            Move::Enter(value, element) if !walk.gives_text => {
                if walk.tag == NONE || items_equal(element.tag.get(), walk.tag)? {
                    return Ok(Some(value));
                }
                NONE
            }
            Move::Enter(_, element) if has_document_text(element) => element.text.get(),
            Move::Leave(element) if walk.gives_text && !walk.ancestors.is_empty() => element.tail.get(),
            _ => NONE,
        };
        if text != NONE && truth(text)? {
            return Ok(Some(text));
        }
        check_interrupt()?;
    }
    Ok(None)
}

pub(crate) const ELEMENT_ITERATOR: TypeDef =
    TypeDef::new("_element_iterator", &[next!(advance)]).module("_elementtree");
