//! Why a call or an allocation is left in a trace, and what the VM's author can do about it.

use std::path::{Path, PathBuf};

use tracewright_jit::ir::{Callee, Detail, Effects, Op, OpId, Opcode, Trace};

use super::notes::Places;

/// The file and line of a function that traces call.
fn place_of(callee: &Callee, places: &Places) -> Option<&'static str> {
    let found = places.callees.iter().find(|(key, _)| (key.0, key.1) == (&callee.name, callee.address));
    found.map(|(_, &place)| place)
}

/// The same from the root of the framework's source, if the function is one of its own.
fn place_in_framework(callee: &Callee, places: &Places) -> Option<&'static str> {
    place_of(callee, places)?.strip_prefix(file!().strip_suffix("report/residue.rs")?)
}

pub(super) fn definition(callee: &Callee, places: &Places) -> String {
    place_of(callee, places).map_or(String::new(), |place| {
        format!(" The function is at `{}`.", Path::new(place).components().collect::<PathBuf>().display())
    })
}

/// An author cannot change the hint of one of the framework's functions, but can often avoid the call.
fn advice_on_framework_call(place: &str, callee: &Callee, is_constant: bool) -> &'static str {
    let is_in = |paths: &[&str]| paths.iter().any(|path| place.starts_with(path));
    if is_in(&["concurrency/fiber.rs"]) {
        "This cost is the framework's: a trace cannot go on across a switch of fibers. Where a frame suspends only \
         itself, make it a generator, with `Slots::save` and `restore`, which a trace can inline."
    } else if is_in(&["object/attributes.rs"])
        && ["get_any", "set_any", "remove_any"].contains(&&*callee.name)
    {
        "This is the framework's path for a name that is no constant, a place that meets many maps, and an object that \
         keeps its names in a table. Use a `Member` for each name in the source. An object gets a table when it has 96 \
         attributes, when it is given a computed name and 64 maps extend its own, or when its class keeps 16,384 maps."
    } else if is_in(&["object/decision.rs", "parts/member.rs"]) {
        "This is the framework's inline cache, which a trace calls where one place meets many maps, or where the name \
         is no constant. Objects share a map if they have one class and get their attributes in the same order."
    } else if matches!(callee.effects, Effects::Elidable) {
        "It is the framework's, and folds away if its arguments are constants. If they vary little here, `promote` \
         them. Otherwise the guest asks for this work, and nothing is wrong."
    } else if is_constant {
        "Its arguments are constants, but it is the framework's, and does not fold. Call it once, when you load the \
         code. If it makes an error in case one is needed, use `ok_or_else` in place of `ok_or`."
    } else {
        "This cost is the framework's, and no hint of yours can remove it. If the guest asks for this work, nothing is \
         wrong. Otherwise call it less often, as by testing for the common case first."
    }
}

pub(super) fn advice_on_call(trace: &Trace, call: OpId, callee: &Callee, places: &Places) -> &'static str {
    let arguments = &trace[call].args;
    let is_constant = !arguments.is_empty() && arguments.iter().all(|&id| trace[id].as_constant().is_some());
    if let Some(place) = place_in_framework(callee, places) {
        return advice_on_framework_call(place, callee, is_constant);
    }
    match callee.effects {
        Effects::Writes(_) | Effects::Anything if is_constant => {
            "Its arguments are constants. If it makes an error in case one is needed, use `ok_or_else` in place of \
             `ok_or`. If it looks something up, make it `#[elidable]`, with a version as an argument if the answer \
             can change; `tracewright::object` does that for globals and methods."
        }
        Effects::Elidable => {
            "It is `#[elidable]`, but an argument is no constant. If that argument varies little here, `promote` \
             it and the call folds away."
        }
        Effects::Writes(_) => {
            "If its common case is short, do that in `#[traced]` code and call it only for the rest. If its \
             result depends on its arguments alone, make it `#[elidable]`."
        }
        Effects::Anything => {
            "It is `#[opaque]`, so every mutable field is loaded again after it, and its arguments must be \
             allocated. Make it `#[traced]` if it is short, or `#[elidable]` if its result depends on its \
             arguments alone. Failing that, declare its `writes(..)`."
        }
    }
}

pub(super) fn why_it_escapes(trace: &Trace, object: OpId, places: &Places) -> (String, &'static str) {
    // A reference to a part of the object, such as its attributes, is its address plus an offset.
    let is_within =
        |&id: &OpId| id == object || trace[id].opcode == Opcode::Add && trace[id].args[0] == object;
    let cause = |op: &Op| match (op.opcode, op.detail) {
        (Opcode::Store | Opcode::StoreItem, Detail::Field(field)) if op.args.last() == Some(&object) => {
            Some((
                places
                    .fields
                    .get(&field.alias)
                    .map_or("to be stored in an array".into(), |name| format!("to be stored in `{name}`")),
                "An object is left out only if nothing that lasts points to it. Keep short-lived values in slots or \
             locals, and look at why its holder is allocated.",
            ))
        }
        _ if !op.args.iter().any(is_within) => None,
        (Opcode::Call, Detail::Call { callee, .. })
            if place_in_framework(&trace[callee], places).is_some() =>
        {
            Some((
                format!("to be passed to a call of the framework's `{}`", trace[callee].name),
                "The object must exist for as long as that call is made, so see the finding for the call.",
            ))
        }
        (Opcode::Call | Opcode::Pack, _) => Some((
            "to be passed to a call".into(),
            "Trace the callee, or pass it the fields that it needs in place of the object.",
        )),
        (
            Opcode::Jump
            | Opcode::CallTrace
            | Opcode::Label
            | Opcode::Repeat
            | Opcode::Rejoin
            | Opcode::Finish,
            _,
        ) => Some((
            "as it is alive where the trace ends or calls another".into(),
            "If the guest keeps or returns it, nothing is wrong. If it is a stale temporary, implement \
             `Frame::is_live`. Keep the state of a loop in slots, and not in an object.",
        )),
        _ => None,
    };
    trace.ops[object.index()..].iter().find_map(cause).unwrap_or_else(|| match trace[object].detail {
        Detail::Shape(shape) if shape.item_size != 0 => (
            "as its size or an index into it is no constant".into(),
            "An array is left out only if its length and every index are constants. `promote` them if they vary little.",
        ),
        _ => (
            "as compiled code needs its address".into(),
            "An object is left out only if the trace does no more than read and write its fields. The listing of the \
             trace shows what else uses it.",
        ),
    })
}
