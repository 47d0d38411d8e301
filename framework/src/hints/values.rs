//! The hints that are functions. Natively they do nothing.

/// Makes a value a constant in traces, by guarding on it. Each further value costs a bridge, so promote
/// only what varies little at any one place in a guest program. After 40 values it gives up, and the others share a trace in
/// which the value is no constant.
///
/// ```
/// # use tracewright::*;
/// #[derive(Object)]
/// struct Class {
///     size: i64,
/// }
///
/// #[traced]
/// fn size_of_instance(class: Gc<Class>) -> i64 {
///     promote(class).size // A guard on the class, and no load.
/// }
/// ```
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn promote<T: Copy>(value: T) -> T {
    value
}

/// Promotes a value where that pays. It gives `None` natively, and in a trace once this place has seen many
/// values. Both outcomes must lead to the same behaviour.
///
/// This is how an inline cache is written: a trace folds the lookup, and all else goes through the cache.
///
/// ```
/// # use tracewright::*;
/// # #[derive(Object)] struct Shape { size: u32 }
/// # #[elidable] fn search(_: Gc<Shape>, _: Gc<Str>) -> u32 { 0 }
/// # #[opaque(writes())] fn search_with_cache(_: Gc<Shape>, _: Gc<Str>) -> u32 { 0 }
/// #[traced]
/// fn offset(shape: Gc<Shape>, name: Gc<Str>) -> u32 {
///     match specialise(shape) {
///         Some(shape) => search(shape, name),     // #[elidable]
///         None => search_with_cache(shape, name), // #[opaque(writes())]
///     }
/// }
/// ```
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn specialise<T: Copy>(value: T) -> Option<T> {
    let _ = value;
    None
}

/// Whether a trace is being recorded in which the value is a constant. Both outcomes must lead to the same
/// behaviour.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn is_constant<T: Copy>(value: T) -> bool {
    let _ = value;
    false
}

/// Tells `--jit report` that what follows belongs to this line of the frame's function. It is for an interpreter
/// that walks a tree, where one step covers many lines, and leaves nothing in native or compiled code.
#[inline(always)]
#[tracewright_macros::has_twin]
pub fn at_line(line: u32) {
    let _ = line;
}
