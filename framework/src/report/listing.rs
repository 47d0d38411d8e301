//! Traces as the page shows them: without exits, and with names and counts beside the operations.

use std::fmt::Write;

use tracewright_jit::ir::{Class, Detail, Op, OpId, Opcode, Trace};

use super::instrument::LABEL_ORIGIN;
use super::journal::{Compiled, Journal};
use super::notes::{NoteId, Places};
use super::page::Count;

/// A line for each operation: its note, its sort, its text and a remark, with tabs between. A guard's bridge may follow.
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
            Class::Control if op.opcode == Opcode::Label => "label",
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
        let _ = writeln!(listing, "{}\t{sort}\t{line}\t{}", places.note_of(op).0, remark(id, op));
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
            let _ = write!(remark, "\t{bridge}");
        }
        remark
    })
}

/// The same for the disassembly of a trace, each line of which starts with its offset.
pub(super) fn machine_code(journal: &Journal, trace: &Compiled, disassembly: &str) -> String {
    let (mut listing, mut pieces) = (String::new(), trace.origins.iter().peekable());
    for line in disassembly.lines() {
        let offset = line.split_whitespace().next().and_then(|word| usize::from_str_radix(word, 16).ok());
        while let Some(&(_, origin)) = pieces.next_if(|&&(end, _)| Some(end) <= offset) {
            if origin == LABEL_ORIGIN {
                listing.push_str("0\tlabel\tlabel\t\n");
            }
        }
        let note = journal.places.origin(pieces.peek().map_or(0, |piece| piece.1)).note;
        let sort = if note == NoteId::default() { "assumed" } else { "" };
        let _ = writeln!(listing, "{}\t{sort}\t{}\t", note.0, line.replace('\t', " "));
    }
    listing
}
