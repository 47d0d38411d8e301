//! `--jit report`, `--jit findings` and `--jit perf-map`: what tells an author why a program is slow.
//!
//! While a report is wanted, each recorded operation gets a *note* of its guest line and Rust line, compiled
//! code counts its runs, and a sampler splits the time. All of it goes into the thread's journal, from which
//! the findings and the page are made when the VM ends. Otherwise there is no journal, and each hook is a test.

mod disassembly;
mod findings;
mod instrument;
mod journal;
mod listing;
mod notes;
mod page;
mod perf_map;
mod sampler;
mod summary;

pub(crate) use journal::{Candidate, aborted, changed, guard_failed};
pub(crate) use notes::Notes;
pub(crate) use perf_map::{name_code, open_perf_map};
pub(crate) use sampler::{Phase, doing};

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use crate::Options;
use journal::Journal;
use sampler::Sampler;

/// The report of this thread's VM, from its start.
pub(crate) struct Report {
    file: Option<Arc<File>>,
    prints_findings: bool,
    sampler: Sampler,
}

impl Report {
    /// Starts one, if the options ask for it.
    pub fn start(options: &Options) -> Option<Report> {
        let (file, prints_findings) = (options.report.clone(), options.prints_findings);
        (file.is_some() || prints_findings).then(|| {
            Journal::open(options);
            Report { file, prints_findings, sampler: Sampler::start() }
        })
    }

    /// Writes what was asked for. A failure is no reason to change the program's outcome.
    pub fn finish(self) {
        let samples = self.sampler.stop();
        let written = journal::with(|journal| {
            journal.close(samples);
            let findings = findings::of(journal);
            if self.prints_findings {
                // A closed stderr is no reason to lose the page.
                let _ = summary::write(&mut io::stderr(), journal, &findings);
            }
            let Some(file) = &self.file else { return Ok(()) };
            let mut out = BufWriter::new(&**file);
            page::write(&mut out, journal, &findings).and_then(|()| out.flush())
        });
        if let Some(Err(error)) = written {
            let _ = writeln!(io::stderr(), "warning: the JIT's report could not be written: {error}");
        }
    }
}
