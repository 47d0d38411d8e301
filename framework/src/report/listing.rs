//! Traces as the page shows them: without exits, and with names and counts beside the operations.

use std::fmt::Write;

use tracewright_jit::ir::{Class, Detail, Op, OpId, Opcode, Trace};

use super::journal::{Compiled, Journal};
use super::notes::{NoteId, Places};
use super::page::Count;

/// A line for each operation: its note, its sort, its text and a remark, with tabs between.
fn listing(trace: &Trace, places: &Places, remark: impl Fn(OpId, &Op) -> String) -> String {
    let bare = |op: &Op| Op { exit: None, origin: 0, ..op.clone() };
    let text = Trace { ops: trace.ops.iter().map(bare).collect(), ..trace.clone() }.to_string();
    let shown = || trace.iter().filter(|(_, op)| op.as_constant().is_none());
    // Declarations come first, and then one line for each operation.
    let lines = text.lines().skip(text.lines().count() - shown().count());
    let mut listing = String::new();
    for ((id, op), line) in shown().zip(lines) {
        let sort = match op.opcode.info().class {
            Class::Guard if op.exit.is_none() => "assumed",
            Class::Guard => "guard",
            Class::Call => "call",
            Class::Allocate => "new",
            Class::Control => "control",
            _ => "",
        };
        let line = match op.detail {
            Detail::Field(_) => line.split_once('#').map_or(line, |(before_alias, _)| before_alias),
            Detail::Bits(_) if !name(op, places).is_empty() => {
                line.split_once(',').map_or(line, |(before_kind, _)| before_kind)
            }
            _ => line,
        };
        let _ = writeln!(listing, "{}\t{sort}\t{line}\t{}", NoteId::of(op).0, remark(id, op));
    }
    listing
}

fn name(op: &Op, places: &Places) -> &'static str {
    let name = match op.detail {
        Detail::Field(field) => places.fields.get(&field.alias),
        Detail::Shape(shape) => places.types.get(&shape.kind()),
        Detail::Bits(kind) if op.opcode == Opcode::GuardKind => places.types.get(&(kind as u32)),
        _ => None,
    };
    name.unwrap_or(&"")
}

pub(super) fn recorded(journal: &Journal, trace: &Compiled) -> String {
    listing(&trace.recorded, &journal.places, |_, op| name(op, &journal.places).to_owned())
}

pub(super) fn optimised(journal: &Journal, trace: &Compiled) -> String {
    let failures = journal.failures(trace);
    listing(&trace.optimised, &journal.places, |id, op| {
        let mut remark = name(op, &journal.places).to_owned();
        if op.opcode == Opcode::Label {
            let _ = write!(remark, "{} rounds", Count(trace.counters.rounds.get()));
        }
        if let Some(&count) = failures.get(&id) {
            let _ = write!(remark, " failed {}×", Count(count));
        }
        if let Some((_, bridge)) = trace.bridges.iter().find(|bridge| bridge.0 == id) {
            let _ = write!(remark, " → bridge {bridge}");
        }
        remark
    })
}
