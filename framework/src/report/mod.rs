//! `--jit report` and `--jit perf-map`: what tells an author why a program is slow.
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
    file: Arc<File>,
    sampler: Sampler,
}

impl Report {
    /// Starts one, if the options ask for it.
    pub fn start(options: &Options) -> Option<Report> {
        let file = options.report.clone()?;
        Journal::open(options);
        Some(Report { file, sampler: Sampler::start() })
    }

    /// Writes the page. A failure is no reason to change the program's outcome.
    pub fn finish(self) {
        let samples = self.sampler.stop();
        let written = journal::with(|journal| {
            journal.close(samples);
            let mut out = BufWriter::new(&*self.file);
            page::write(&mut out, journal, &findings::of(journal)).and_then(|()| out.flush())
        });
        if let Some(Err(error)) = written {
            let _ = writeln!(io::stderr(), "warning: the JIT's report could not be written: {error}");
        }
    }
}
