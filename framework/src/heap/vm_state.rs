//! The author's own state: one object that each VM has, and that all its code can reach.

use tracewright_macros::elidable;

use super::{Gc, Object, Storable, Value};
use crate::vm::{mutator, vm};

/// Gives this VM the object that [`vm_state`] finds, and keeps it alive until the VM ends. It takes the place of a
/// thread-local or a static.
///
/// ```
/// use tracewright::{Mut, Object, new, set_vm_state, vm_state};
///
/// #[derive(Object)]
/// struct World {
///     next_id: Mut<i64>,
/// }
///
/// set_vm_state(new!(World { next_id: 1 }));
/// assert_eq!(vm_state::<World>().next_id.get(), 1);
/// ```
///
/// # Panics
/// If the VM has its state already. Traces take the object for a constant.
pub fn set_vm_state<T: Object>(state: Gc<T>) {
    assert!(vm().state.get() == 0, "`set_vm_state` has been called already");
    vm().state.set(state.to_word());
}

/// The object that [`set_vm_state`] was given. In a trace it is a constant.
///
/// # Panics
/// If there is none, or it is no `T`.
#[elidable]
#[inline(always)]
pub fn vm_state<T: Object>() -> Gc<T> {
    const { assert!(T::DOWNCASTABLE, "a VM's state cannot be of a generic type") };
    let (word, kind) = mutator().state.get();
    // SAFETY: the kind belongs to `T` alone, and the VM keeps its state alive.
    unsafe { Gc::from_word(if kind == T::kind() { word } else { copy_state::<T>() }) }
}

#[cold]
#[inline(never)]
fn copy_state<T: Object>() -> u64 {
    let word = vm().state.get();
    // SAFETY: the word is zero, or an object that it keeps alive.
    let is_there = unsafe { Value::from_word(word) }.is::<T>();
    assert!(is_there, "`vm_state` needs `set_vm_state` to have been given an object of this type");
    mutator().state.set((word, T::kind()));
    word
}
