//! The iterators over a deque. A change that moves its items makes them raise.

use minipy_builtins::hint_row;
use minipy_core::containers::deque::{Deque, End};
use minipy_core::containers::reduction::rebuilt_by_class;
use minipy_core::containers::sequence::walked;
use minipy_core::objects::exception_types::Exc;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error, type_error_about};
use minipy_core::{constructor, method, next};
use tracewright::{Gc, Mut, Object, Value, new, traced};

use crate::catalogue;
use crate::containers::deque::MUTATED;

/// The state of an iterator, which each type of iterator wraps.
#[derive(Object)]
struct Cursor {
    /// A deque, or an instance of a subclass. As in CPython, it is kept to the end, for `__reduce__`.
    source: Value,
    deque: Gc<Deque>,
    changes: u64,
    remaining: Mut<usize>,
}

#[traced]
impl Cursor {
    #[inline]
    fn new(source: Value, skipped: Option<i64>) -> PyResult<Gc<Cursor>> {
        let Some(deque) = walked::<Deque>(source) else {
            return Err(type_error_about("argument 1 must be collections.deque, not {}", source));
        };
        let remaining = match skipped {
            Some(skipped) => deque.len().saturating_sub(skipped.max(0) as usize),
            None => deque.len(),
        };
        Ok(new!(Cursor { source: source, deque: deque, changes: deque.changes.get(), remaining: remaining }))
    }

    #[inline(always)]
    fn advance(&self, from: End) -> PyResult<Option<Value>> {
        let (deque, remaining) = (self.deque, self.remaining.get());
        // Only a forward iterator objects to a change that follows its last item.
        if deque.changes.get() != self.changes && (from == End::Left || remaining != 0) {
            self.remaining.set(0);
            return Err(new_error(Exc::RuntimeError, MUTATED));
        }
        if remaining == 0 {
            return Ok(None);
        }
        let later = remaining.wrapping_sub(1);
        self.remaining.set(later);
        Ok(Some(deque.at(if from == End::Left { deque.len().wrapping_sub(remaining) } else { later })))
    }
}

macro_rules! iterators {
    ($($family:ident $module:literal $name:literal: $type:ident, $new:ident, $advance:ident($from:ident);)*) => {$(
        #[derive(Object)]
        #[object(family = catalogue::$family)]
        pub(super) struct $type {
            cursor: Gc<Cursor>,
        }

        #[traced]
        #[inline]
        pub(super) fn $new(deque: Value) -> PyResult<Gc<$type>> {
            Ok(new!($type { cursor: Cursor::new(deque, None)? }))
        }

        #[traced]
        #[inline]
        fn $advance(iterator: Gc<$type>) -> PyResult<Option<Value>> {
            iterator.cursor.advance(End::$from)
        }

        pub(crate) const $family: TypeDef = TypeDef::new(
            $name,
            &[
                constructor!(concat!($name, "(deque, index=, /)"), |deque, skipped| {
                    Cursor::new(deque, skipped).map(|cursor| new!($type { cursor: cursor }))
                }),
                next!(traced $advance(iterator)),
                hint_row!(|this: Gc<$type>| this.cursor.remaining.get()),
                method!("__reduce__()", |this: Gc<$type>| {
                    let given = this.cursor.deque.len() as i64 - this.cursor.remaining.get() as i64;
                    rebuilt_by_class(Value::object(this), &[this.cursor.source, Value::int(given)], None)
                }),
            ],
        )
        .module($module);
    )*};
}

// `pickle` finds a class by its module, and `collections` imports only the first.
iterators! {
    DEQUE_ITERATOR "collections" "_deque_iterator": DequeIterator, iterate_deque, advance(Left);
    DEQUE_REVERSE_ITERATOR "_collections" "_deque_reverse_iterator":
        DequeReverseIterator, iterate_deque_backwards, advance_backwards(Right);
}
