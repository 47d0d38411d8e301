//! What the client is shown of a program that has stopped: its calls, and their variables.

use super::json::{Json, Part, object};
use crate::driver::probes::{Probe, tools};
use crate::driver::{Caller, all_callers};
use crate::heap::Gc;

/// The guest's calls, innermost first. The protocol knows each by its index, counted from one.
fn calls() -> impl Iterator<Item = (Caller, Gc<Probe>)> {
    // A frame that shares its caller's slots stands for that call.
    let mut is_covered = false;
    let all = all_callers().filter_map(|call| Some((call, Probe::of_call(call)?)));
    all.filter(move |(_, probe)| !std::mem::replace(&mut is_covered, probe.is_part()))
}

pub(super) fn depth() -> usize {
    calls().next().map_or(0, |(call, _)| call.depth)
}

fn number(arguments: Part, name: &str) -> usize {
    arguments.get(name).number().unwrap_or(0) as usize
}

fn call(id: usize) -> Result<(Caller, Gc<Probe>), String> {
    calls().nth(id.saturating_sub(1)).ok_or_else(|| "there is no such frame".to_owned())
}

/// A file that is not on disk is known by its place among the files.
fn source(name: &str) -> Json {
    let files = tools().files.borrow();
    match files.get(name).and_then(|file| file.path.as_ref()) {
        Some(path) => {
            object! { "name": path.file_name().map(|it| it.display().to_string()), "path": path.display().to_string() }
        }
        None => object! { "name": name.to_owned(), "sourceReference": files[name].number },
    }
}

pub(super) fn text(arguments: Part) -> Result<Json, String> {
    let files = tools().files.borrow();
    let file = files.values().find(|file| file.number == number(arguments, "sourceReference"));
    Ok(object! { "content": file.and_then(|file| file.text.clone()).ok_or("this code has no source")? })
}

pub(super) fn trace(arguments: Part, first_line: u32) -> Json {
    let frame = |(id, (_, probe)): (usize, (Caller, Gc<Probe>))| {
        let place = &probe.place().location;
        let line = place.line - 1 + first_line;
        object! { "id": id, "name": place.function.clone(), "source": source(&place.file), "line": line, "column": 0 }
    };
    let levels = Some(number(arguments, "levels")).filter(|&levels| levels != 0).unwrap_or(usize::MAX);
    let frames: Vec<Json> =
        (1..).zip(calls()).skip(number(arguments, "startFrame")).take(levels).map(frame).collect();
    object! { "stackFrames": frames, "totalFrames": calls().count() }
}

pub(super) fn scopes(arguments: Part) -> Json {
    object! { "scopes": vec![object! { "name": "Locals", "variablesReference": number(arguments, "frameId"), "expensive": false }] }
}

pub(super) fn variables(arguments: Part) -> Result<Json, String> {
    let (call, probe) = call(number(arguments, "variablesReference"))?;
    let variable = |(name, slot): &(String, u16)| {
        let value = Some(call.get(*slot)).filter(|value| !value.is_empty())?;
        Some(
            object! { "name": name.clone(), "value": (probe.place().describe)(value), "variablesReference": 0 },
        )
    };
    Ok(object! { "variables": probe.place().variables.iter().filter_map(variable).collect::<Vec<_>>() })
}

/// The innermost variable of this name that has a value.
fn find(frame: usize, name: Part) -> Result<(Caller, Gc<Probe>, u16), String> {
    let ((call, probe), name) = (call(frame)?, name.text().unwrap_or_default().trim());
    let found = probe.place().variables.iter().rfind(|it| it.0 == name && !call.get(it.1).is_empty());
    Ok((call, probe, found.ok_or_else(|| format!("{name} is no variable that has a value here"))?.1))
}

/// Only a variable's name can be evaluated.
pub(super) fn evaluate(arguments: Part) -> Result<Json, String> {
    let (call, probe, slot) = find(number(arguments, "frameId"), arguments.get("expression"))?;
    Ok(object! { "result": (probe.place().describe)(call.get(slot)), "variablesReference": 0 })
}

pub(super) fn set_variable(arguments: Part) -> Result<Json, String> {
    let (call, probe, slot) = find(number(arguments, "variablesReference"), arguments.get("name"))?;
    let text = arguments.get("value").text().unwrap_or_default();
    let value =
        (probe.place().assigned)(text, call.get(slot)).ok_or_else(|| format!("{text} is no literal"))?;
    call.set(slot, value);
    Ok(object! { "value": (probe.place().describe)(value) })
}
