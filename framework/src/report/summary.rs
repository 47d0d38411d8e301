//! The first findings as plain text, for a terminal.

use std::io::{self, Write};

use super::findings::{self, Finding};
use super::journal::Journal;
use super::page::milliseconds;

const MOST_FINDINGS: usize = 5;

pub(super) fn write(out: &mut dyn Write, journal: &Journal, findings: &[Finding]) -> io::Result<()> {
    findings::remarks(journal, findings).iter().try_for_each(|remark| writeln!(out, "{remark}"))?;
    for (rank, Finding { title, evidence, advice, note, cost, .. }) in (1..=MOST_FINDINGS).zip(findings) {
        let note = journal.places[*note];
        let [cost, total] = [*cost, journal.total_time()].map(milliseconds);
        writeln!(out, "{rank}. {title} (about {cost} of {total})")?;
        writeln!(out, "   guest: {}", journal.places[note.line])?;
        writeln!(out, "   interpreter: {}\n   {evidence}\n   {advice}", note.maker())?;
    }
    Ok(())
}
