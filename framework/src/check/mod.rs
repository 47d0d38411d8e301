//! `--jit check-hints`: verifies, as traces run, what elidable and opaque functions promise.
//!
//! A hint matters only where a trace relies on it, so that is where it is checked: the recorder sends each such
//! call through [`checked_call`], and keeps even those that it folds. Without the option none of this runs.

mod results;
mod writes;

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use tracewright_jit::ir::{Callee, OpId};

use crate::context::context;
use crate::heap::{self, Marker};
use crate::record::{Recorder, Written};
use crate::twin::{Declared, Function, Hinted, Words, return_words};

/// The exit status of a VM in which a hint was found wrong.
const STATUS: i32 = 70;
/// Added to the depth during a checked call, which sends any guest call down the driver's slow path.
const DEPTH_MARK: u64 = 1 << 40;

/// A function as traces call it. If it was folded, the results that they assume follow its arguments.
struct Checked {
    function: Function,
    is_folded: bool,
    writes: Vec<Written>,
    /// The calls since it was last recorded.
    calls: Cell<u64>,
}

#[derive(Default)]
struct Checker {
    functions: Vec<Rc<Checked>>,
    numbers: HashMap<(*const Hinted, usize, bool), usize>,
    memo: results::Memo,
    watched: writes::Watched,
}

thread_local! {
    static CHECKER: RefCell<Checker> = {
        heap::add_weak_source(forget_the_dead);
        RefCell::default()
    };
    /// The places of the functions that have been found wrong.
    static WRONG: RefCell<HashSet<(&'static str, &'static str)>> = RefCell::default();
    /// How the running function has broken its promise, if the framework saw it do so.
    static BREACH: Cell<Option<&'static str>> = const { Cell::new(None) };
}

fn forget_the_dead(marker: &Marker) {
    CHECKER.with_borrow_mut(|checker| {
        checker.memo.forget_the_dead(marker);
        checker.watched.forget_the_dead(marker);
    });
}

fn report(hinted: &Hinted, fault: &str) {
    if WRONG.with_borrow_mut(|wrong| wrong.insert((hinted.place, hinted.name))) {
        let hint =
            if matches!(hinted.declared, Declared::Elidable) { "elidable" } else { "opaque(writes(..))" };
        // The exit status tells even if stderr is closed.
        let _ =
            writeln!(std::io::stderr(), "{}: wrong hint: #[{hint}] fn {} {fault}", hinted.place, hinted.name);
    }
}

/// Ends the process if a hint has been found wrong on this thread.
pub(crate) fn exit_if_wrong() {
    if WRONG.with_borrow(|wrong| !wrong.is_empty()) {
        std::process::exit(STATUS);
    }
}

/// Tells of a guest call that has found the depth too great, which it may only seem to be.
pub(crate) fn note_guest_call() {
    if let Some(depth) = context().depth.get().checked_sub(DEPTH_MARK) {
        context().depth.set(depth);
        BREACH.set(Some("ran guest code"));
    }
}

/// Tells of a write to a `Quasi` that traces have folded.
pub(crate) fn note_invalidation() {
    if context().depth.get() >= DEPTH_MARK {
        BREACH.set(Some("set a `Quasi`"));
    }
}

/// Tells of a mutable field, or the items from there on, that a trace reads.
pub(crate) fn note_load(object: usize, offset: usize, size: usize, is_items: bool) {
    CHECKER.with_borrow_mut(|checker| checker.watched.add(object, offset, size, is_items));
}

pub(crate) fn note_part(part: (TypeId, u32, usize)) {
    CHECKER.with_borrow_mut(|checker| checker.watched.parts.insert(part));
}

/// Records a checked call, which has just given `results`, and gives their operations. It logs nothing.
pub(crate) fn record(
    function: Function,
    arguments: &[OpId],
    results: &[u64],
    is_folded: bool,
    recorder: &mut Recorder,
) -> smallvec::SmallVec<[OpId; 8]> {
    let declared = if let Declared::Writes(list) = function.declared { list } else { |_: &mut _| () };
    let number = CHECKER.with_borrow_mut(|Checker { functions, numbers, .. }| {
        let key = (std::ptr::from_ref(function.hinted), function.shim as usize, is_folded);
        let number = *numbers.entry(key).or_insert_with(|| {
            let mut writes = Vec::new();
            declared(&mut writes);
            functions.push(Rc::new(Checked { function, is_folded, writes, calls: Cell::new(0) }));
            functions.len() - 1
        });
        functions[number].calls.set(0);
        number
    });
    let mut operands = [&[recorder.constant(number as u64)], arguments].concat();
    if is_folded {
        operands.extend(results.iter().map(|&word| recorder.constant(word)));
    }
    let shim =
        if operands.len() > Callee::MAX_ARGS { from_pack as *const () } else { from_registers as *const () };
    recorder.emit_residual(function.hinted, shim as usize, Declared::Writes(declared), &operands, results)
}

extern "C" fn from_registers(number: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
    // SAFETY: `record` passed all the operands.
    unsafe { checked_call([number, a, b, c, d, e].as_ptr()) }
}

extern "C" fn from_pack(operands: *const u64) -> u64 {
    // SAFETY: `record` packed all the operands.
    unsafe { checked_call(operands) }
}

/// # Safety
/// `operands` points at what [`record`] lists.
unsafe fn checked_call(operands: *const u64) -> u64 {
    // SAFETY: the first operand is the function's number, which tells how many follow.
    let (number, words) = (unsafe { *operands } as usize, |start, count| unsafe {
        std::slice::from_raw_parts(operands.add(1 + start), count)
    });
    let checked = CHECKER.with_borrow(|checker| checker.functions[number].clone());
    let (function, mut arguments) = (checked.function, Words::default());
    arguments[..function.arguments].copy_from_slice(words(0, function.arguments));
    let (calls, depth) = (checked.calls.replace(checked.calls.get() + 1), context().depth.get());
    // SAFETY: these are its arguments.
    let roots = unsafe { function.values(&arguments) };
    let snapshot = CHECKER.with_borrow(|checker| checker.watched.snapshot(&roots, calls));

    // Guest code that a wrong function runs may make checked calls of its own.
    let outer_breach = BREACH.take();
    context().depth.set(depth | DEPTH_MARK);
    // SAFETY: these are its arguments.
    let results = unsafe { function.call(&arguments) };
    context().depth.set(depth);

    let (arguments, results) = (&arguments[..function.arguments], &results[..function.results]);
    let breach = BREACH.replace(outer_breach).map(str::to_owned);
    let fault = CHECKER.with_borrow_mut(|checker| {
        let is_consistent = match function.declared {
            Declared::Elidable if checked.is_folded => {
                results::agree(words(function.arguments, function.results), results)
            }
            Declared::Elidable => checker.memo.agrees(number, arguments, results),
            _ => true,
        };
        let inconsistency = (!is_consistent).then(|| "gave two results for the same arguments".to_owned());
        breach.or_else(|| checker.watched.undeclared_write(&snapshot, &checked.writes)).or(inconsistency)
    });
    if let Some(fault) = fault {
        report(function.hinted, &fault);
    }
    return_words(results)
}
