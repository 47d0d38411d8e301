//! `--jit report`, `findings`, `log` and `perf-map`: the observers that tell an author why a program is slow.
//!
//! While a report is wanted, each recorded operation gets a *note* of its guest line and Rust line, compiled
//! code counts its runs, and a sampler splits the time. All of it goes into a journal, from which the findings and
//! the page are made when the VM ends.

mod disassembly;
mod findings;
mod instrument;
mod journal;
mod listing;
mod log;
mod notes;
mod page;
mod perf_map;
mod sampler;
mod summary;

pub(crate) use log::Log;
pub(crate) use perf_map::PerfMap;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::{Alias, Trace};

use crate::frame::Location;
use crate::hints::Hinted;
use crate::observe::{Compilation, Observer, Place, Product};
use crate::options::Options;
use crate::vm::{Phase, mutator, switch_to};
use journal::Journal;
use notes::Notes;
use sampler::Sampler;

/// The report of a VM, from its start.
pub(crate) struct Report {
    file: Option<Arc<File>>,
    prints_findings: bool,
    sampler: Cell<Option<Sampler>>,
    /// The VM's own code, which gives locations and sources, must not run while either of these is borrowed.
    journal: RefCell<Journal>,
    /// Those of each recording in progress, innermost last, with the id of its stack.
    notes: RefCell<Vec<(usize, Notes)>>,
}

impl Report {
    /// Starts one, if the options ask for it.
    pub fn start(options: &Options) -> Option<Report> {
        let (file, prints_findings) = (options.report.clone(), options.prints_findings);
        (file.is_some() || prints_findings).then(|| Report {
            file,
            prints_findings,
            sampler: Cell::new(Some(Sampler::start())),
            journal: RefCell::new(Journal::new(options)),
            notes: RefCell::default(),
        })
    }

    fn with_notes<R>(&self, action: impl FnOnce(&mut Notes, &mut Journal) -> R) -> R {
        let innermost = self.innermost();
        action(&mut self.notes.borrow_mut()[innermost].1, &mut self.journal.borrow_mut())
    }

    fn innermost(&self) -> usize {
        let place = self.notes.borrow().iter().rposition(|notes| notes.0 == mutator().stack.id());
        place.expect("a recording is in progress")
    }

    fn write(&self, journal: &Journal) -> io::Result<()> {
        let findings = findings::of(journal);
        if self.prints_findings {
            // A closed stderr is no reason to lose the page.
            let _ = summary::write(&mut io::stderr(), journal, &findings);
        }
        let Some(file) = &self.file else { return Ok(()) };
        let mut out = BufWriter::new(&**file);
        page::write(&mut out, journal, &findings)?;
        out.flush()
    }
}

impl Observer for Report {
    fn recording_started(&self) {
        switch_to(Phase::Compiling);
        self.notes.borrow_mut().push((mutator().stack.id(), Notes::default()));
    }

    fn recording_ended(&self) {
        let innermost = self.innermost();
        self.notes.borrow_mut().remove(innermost);
    }

    fn stepping(&self, level: usize, location: &dyn Fn() -> Location, source: &dyn Fn() -> Option<String>) {
        let location = location();
        if !self.journal.borrow().places.sources.contains_key(&location.file) {
            let source = source();
            self.journal.borrow_mut().places.sources.insert(location.file.clone(), source);
        }
        self.with_notes(|notes, journal| notes.enter(level, journal.places.line(location)));
    }

    fn at_line(&self, level: usize, line: u32) {
        self.with_notes(|notes, journal| notes.move_to(level, line, &mut journal.places));
    }

    fn operation(&self, place: Place) -> u32 {
        self.with_notes(|notes, journal| notes.take(place, &mut journal.places)).0
    }

    fn field_used(&self, alias: Alias, address: usize) {
        self.journal.borrow_mut().places.learn_field(alias, address);
    }

    fn callee_used(&self, hinted: &Hinted, address: usize) {
        self.journal.borrow_mut().places.callees.insert((hinted.name, address), hinted.place);
    }

    fn folded(&self, place: Place, address: usize) {
        self.with_notes(|notes, journal| notes.fold(place, address, &mut journal.places));
    }

    fn optimised(&self, compilation: &Compilation, optimised: &mut Trace) {
        self.with_notes(|notes, journal| {
            notes.candidate = Some(journal.prepare(compilation.recorded, optimised))
        });
    }

    fn compiled(&self, compilation: &Compilation, product: &Product) {
        let start = (compilation.start)();
        self.with_notes(|notes, journal| journal.accept(notes, compilation, start, product));
    }

    fn aborted(&self, start: &dyn Fn() -> Location, reason: &'static str, changed: Option<usize>) {
        let start = start();
        self.with_notes(|notes, journal| journal.aborted(notes, start, reason, changed));
    }

    fn guard_failed(&self, guard: GuardId) {
        switch_to(Phase::Crossing);
        self.journal.borrow_mut().guard_failed(guard);
    }

    fn changed(&self, address: usize) {
        self.journal.borrow_mut().changed(address);
    }

    /// Writes what was asked for. A failure is no reason to change the program's outcome.
    fn finish(&self) {
        let mut journal = self.journal.borrow_mut();
        journal.close(self.sampler.take().map(Sampler::stop).unwrap_or_default());
        if let Err(error) = self.write(&journal) {
            let _ = writeln!(io::stderr(), "warning: the JIT's report could not be written: {error}");
        }
    }
}
