//! The hints that are functions. Natively they do nothing.

use crate::twin::{CONST, Recorder, Shadow, Traced, give};

/// The number of values that one place specialises on before it gives up.
const MAX_SPECIALISATIONS: u8 = 4;

/// Makes a value a constant in traces, by guarding on it. Each further value costs a bridge, so promote
/// only what varies little at any one place in a guest program.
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
pub fn promote<T: Traced>(value: T) -> T {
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
pub fn specialise<T: Traced>(value: T) -> Option<T> {
    let _ = value;
    None
}

/// Whether a trace is being recorded in which the value is a constant. Both outcomes must lead to the same
/// behaviour.
#[inline(always)]
pub fn is_constant<T: Traced>(value: T) -> bool {
    let _ = value;
    false
}

/// Tells `--jit report` that what follows belongs to this line of the frame's function. It is for an interpreter
/// that walks a tree, where one step covers many lines, and leaves nothing in native or compiled code.
#[inline(always)]
pub fn at_line(line: u32) {
    let _ = line;
}

#[crate::twins]
pub fn at_line(line: u32, _row: &mut [Shadow], recorder: &mut Recorder) {
    recorder.note_line(line);
}

#[crate::twins]
pub fn promote<T: Traced>(value: T, row: &mut [Shadow], recorder: &mut Recorder) -> T {
    recorder.fix(row[1]);
    give(value, CONST, &mut row[0])
}

#[crate::twins]
pub fn specialise<T: Traced>(value: T, row: &mut [Shadow], recorder: &mut Recorder) -> Option<T> {
    let specialises = decide(recorder, |recorder| {
        // A bridge starts in the step whose guard failed, so its first step is where the values were many.
        let is_megamorphic = recorder.in_first_step() && recorder.goal().chain >= MAX_SPECIALISATIONS;
        !is_megamorphic || recorder.is_constant(row[1])
    });
    if specialises {
        recorder.fix(row[1]);
    }
    give(specialises.then_some(value), CONST, &mut row[0])
}

#[crate::twins]
pub fn is_constant<T: Traced>(_value: T, row: &mut [Shadow], recorder: &mut Recorder) -> bool {
    give(decide(recorder, |recorder| recorder.is_constant(row[1])), CONST, &mut row[0])
}

/// A choice that depends on the state of the JIT. It is logged, so that replay takes the same path.
fn decide(recorder: &mut Recorder, choose: impl FnOnce(&mut Recorder) -> bool) -> bool {
    if let Some(choice) = recorder.replay(&mut { CONST }) {
        return choice;
    }
    recorder.is_recording() && {
        let choice = choose(recorder);
        recorder.log_constant(choice);
        choice
    }
}
