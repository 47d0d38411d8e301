//! `--jit report`, `findings`, `profile`, `log` and `perf-map`: the observers that tell an author why a program is slow.
//!
//! While a report is wanted, each recorded operation gets a *note* of its guest line and Rust line, compiled
//! code counts its runs, and a sampler splits the time. All of it goes into a journal, from which the findings,
//! the profile and the page are made when the VM ends.

mod disassembly;
mod findings;
mod instrument;
mod journal;
mod listing;
mod log;
mod notes;
mod page;
mod perf_map;
mod profile;
mod residue;
mod sampler;
mod sources;
mod speedscope;
mod stacks;
mod summary;

pub(crate) use log::Log;
pub(crate) use perf_map::PerfMap;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use hashbrown::HashMap;
use tracewright_jit::backend::GuardId;
use tracewright_jit::ir::{Alias, Trace};

use crate::driver::set_listening;
use crate::frame::Location;
use crate::hints::Hinted;
use crate::observe::{Compilation, Observer, Place, Product};
use crate::options::Options;
use crate::vm::{Listeners, Phase, context, mutator, options, switch_to, vm};
use journal::Journal;
use notes::{LineId, Notes, PathId};
use sampler::Sampler;
use stacks::Stacks;

/// Whether a report is going to quote the guest's text. A VM that would drop its sources once they are compiled need
/// keep them for [`Frame::source`](crate::Frame::source) only then.
pub fn quotes_sources() -> bool {
    options().report.is_some()
}

/// The report of a VM, from its start.
pub(crate) struct Report {
    file: Option<Arc<File>>,
    profile: Option<Arc<File>>,
    prints_findings: bool,
    /// Only a profile needs them.
    stacks: Option<Stacks>,
    /// The number of collections, and what to store in a cell for each position that has been seen since the last.
    positions: RefCell<(u64, HashMap<u64, u64>)>,
    sampler: Cell<Option<Sampler>>,
    /// The VM's own code, which gives locations and sources, must not run while either of these is borrowed.
    journal: RefCell<Journal>,
    /// Those of each recording in progress, innermost last, with the id of its stack.
    notes: RefCell<Vec<(usize, Notes)>>,
}

impl Report {
    /// Starts one, if the options ask for it.
    pub fn start(options: &Options) -> Option<Report> {
        if !options.profiles() && !options.prints_findings {
            return None;
        }
        set_listening(Listeners::PROFILER, options.profiles());
        let stacks = options.profiles().then(Stacks::new);
        Some(Report {
            file: options.report.clone(),
            profile: options.profile.clone(),
            prints_findings: options.prints_findings,
            sampler: Cell::new(Some(Sampler::start(stacks.clone()))),
            stacks,
            positions: RefCell::default(),
            journal: RefCell::new(Journal::new(options)),
            notes: RefCell::default(),
        })
    }

    fn known_word(&self, position: u64) -> Option<u64> {
        let (collections, words) = &mut *self.positions.borrow_mut();
        // A collection may have given the address of a function's code to another's.
        if std::mem::replace(collections, vm().collections.get()) != *collections {
            words.clear();
        }
        words.get(&position).copied()
    }

    /// Enters a line in the journal, with the text of its file if that is new.
    fn line(&self, location: Location, source: &dyn Fn() -> Option<String>) -> LineId {
        if self.file.is_some() && !self.journal.borrow().sources.has(&location.file) {
            let source = source();
            self.journal.borrow_mut().sources.add(&location.file, source);
        }
        self.journal.borrow_mut().places.line(location)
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
        let profile = save(&self.profile, |out| speedscope::write(out, journal));
        save(&self.file, |out| page::write(out, journal, &findings)).and(profile)
    }
}

fn save(file: &Option<Arc<File>>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(file) = file else { return Ok(()) };
    let mut out = BufWriter::new(&**file);
    write(&mut out)?;
    out.flush()
}

impl Observer for Report {
    fn standing(&self, position: u64, location: &dyn Fn() -> Location, source: &dyn Fn() -> Option<String>) {
        let Some(stacks) = &self.stacks else { return };
        let word = self.known_word(position).unwrap_or_else(|| {
            let line = self.line(location(), source);
            let places = &mut self.journal.borrow_mut().places;
            let word = Stacks::word(places.path(PathId::default(), line), places);
            self.positions.borrow_mut().1.insert(position, word);
            word
        });
        stacks.set(context().records.get(), context().depth.get(), word);
    }

    fn recording_started(&self) {
        switch_to(Phase::Compiling);
        self.notes.borrow_mut().push((mutator().stack.id(), Notes::default()));
    }

    fn recording_ended(&self) {
        let innermost = self.innermost();
        self.notes.borrow_mut().remove(innermost);
    }

    fn stepping(&self, level: usize, location: &dyn Fn() -> Location, source: &dyn Fn() -> Option<String>) {
        let line = self.line(location(), source);
        self.with_notes(|notes, journal| notes.enter(level, line, &mut journal.places));
    }

    fn at_line(&self, level: usize, line: u32) {
        self.with_notes(|notes, journal| notes.move_to(level, line, &mut journal.places));
    }

    fn operation(&self, place: Place) -> u32 {
        self.with_notes(|notes, journal| notes.take(place, &mut journal.places))
    }

    fn field_used(&self, alias: Alias, address: usize) {
        self.journal.borrow_mut().places.learn_field(alias, address);
    }

    fn callee_used(&self, hinted: &Hinted, address: usize) {
        self.journal.borrow_mut().places.callees.insert((hinted.name, address), hinted.place);
    }

    fn folded(&self, place: Place, address: usize) {
        self.with_notes(|notes, journal| {
            notes.fold(place, address, journal.setbacks.len(), &mut journal.places)
        });
    }

    fn optimised(&self, compilation: &Compilation, optimised: &mut Trace) {
        self.with_notes(|notes, journal| {
            notes.candidate = Some(journal.prepare(compilation.recorded, optimised, self.stacks.as_ref()))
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
