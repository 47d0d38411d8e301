//! Listing what objects point to, for a guest that asks and for tools.

use hashbrown::HashSet;

use super::state::with_heap;
use super::{Frozen, Gc, Pins, Storable, Value, barrier, header};

/// How a walk treats an object that it meets.
#[derive(Clone, Copy)]
pub enum Sight {
    /// It lists this value, which is the object or one that stands for it, and goes no further.
    Shown(Value),
    /// It goes on to what the object points to, as for a container's storage.
    Transparent,
    /// It neither lists the object nor goes further.
    Hidden,
}

/// What `object` points to, straight or through transparent objects, each once. Values that are no objects are left
/// out, as are the targets of weak references, and what only caches and compiled code hold.
///
/// `sight` may allocate.
///
/// ```
/// use tracewright::heap::{Sight, referents};
/// use tracewright::{Str, Value, Vector};
///
/// let name = Value::object(Str::new(b"name"));
/// let list = Value::object(Vector::from_slice(&[name, Value::int(1)]));
/// let found = referents(list, |it| if it.is::<Str>() { Sight::Shown(it) } else { Sight::Transparent });
/// assert_eq!(found.as_slice(), [name]);
/// ```
pub fn referents(object: Value, sight: impl FnMut(Value) -> Sight) -> Gc<Frozen<Value>> {
    let stack = Pins::new();
    if barrier::is_needed_for(object) {
        add_children(object.identity(), &stack);
    }
    walk(&stack, sight)
}

/// As [`referents`], for what the guest's frames and all [`Root`](super::Root)s point to. What only native code holds
/// is left out. Call it only where guest code may run.
pub fn roots(sight: impl FnMut(Value) -> Sight) -> Gc<Frozen<Value>> {
    let exact = with_heap(|heap| heap.exact_source)(None);
    let roots = with_heap(|heap| heap.precise_roots(&exact.words));
    let stack = Pins::new();
    roots.into_iter().for_each(|root| stack.push(root as u64));
    walk(&stack, sight)
}

/// Pushes them last first.
fn add_children(object: u64, stack: &Pins) {
    with_heap(|heap| heap.marker.children(object as usize).rev().for_each(|child| stack.push(child as u64)));
}

fn walk(stack: &Pins, mut sight: impl FnMut(Value) -> Sight) -> Gc<Frozen<Value>> {
    let (found, mut seen) = (Pins::new(), HashSet::new());
    while let Some(object) = stack.with(Vec::pop) {
        if seen.insert(object) {
            // SAFETY: only objects are stacked, and the stack has kept them alive.
            let value = unsafe { header::as_value(object as usize) };
            match sight(value) {
                Sight::Shown(shown) if shown == value || seen.insert(shown.identity()) => {
                    found.push(shown.identity())
                }
                Sight::Transparent => add_children(value.identity(), stack),
                Sight::Shown(_) | Sight::Hidden => {}
            }
        }
    }
    // SAFETY: the words are those of values, which the list has kept alive.
    Frozen::from_fn(found.with(|words| words.len()), |index| unsafe { Value::from_word(found.get(index)) })
}
