//! Where recorded operations come from: a line of the guest program, and a line of the interpreter.

use hashbrown::HashMap;
use tracewright_jit::ir::{Alias, Op};
use tracewright_jit::runtime::value;

use super::journal;
use super::sampler::{Phase, switch_to};
use crate::record::{Recorder, Role};
use crate::twin::Hinted;
use crate::{Frame, Location, heap};

/// An entry of [`Places::lines`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct LineId(pub u32);

/// An entry of [`Places::notes`]. It travels in an operation's origin, above the role.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NoteId(pub u32);

impl NoteId {
    pub fn of(op: &Op) -> NoteId {
        NoteId(op.origin >> Role::BITS)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Note {
    pub line: LineId,
    /// The file and line in the VM's own code. It is empty for what the driver adds.
    pub rust: &'static str,
}

impl Note {
    /// The line of Rust, in words if there is none.
    pub fn maker(self) -> &'static str {
        if self.rust.is_empty() { "the driver" } else { self.rust }
    }
}

/// Everything that notes refer to. The first line and the first note stand for no place.
pub(super) struct Places {
    pub lines: Vec<Location>,
    pub notes: Vec<Note>,
    line_ids: HashMap<Location, LineId>,
    note_ids: HashMap<Note, NoteId>,
    /// The text of each file, if the VM has given it.
    pub sources: HashMap<String, Option<String>>,
    /// Each field that a trace has used, as `Type::field`, and the type of each kind of object.
    pub fields: HashMap<Alias, &'static str>,
    pub types: HashMap<u32, &'static str>,
    /// Where each function that traces call is defined, by its name and address.
    pub callees: HashMap<(&'static str, usize), &'static str>,
}

impl Places {
    pub fn new() -> Places {
        Places {
            lines: vec![Location::new("", "", 0)],
            notes: vec![Note { line: LineId(0), rust: "" }],
            line_ids: HashMap::new(),
            note_ids: HashMap::new(),
            sources: HashMap::new(),
            fields: HashMap::new(),
            types: HashMap::new(),
            callees: HashMap::new(),
        }
    }

    pub fn line(&mut self, location: Location) -> LineId {
        *self.line_ids.entry(location).or_insert_with_key(|location| {
            self.lines.push(location.clone());
            LineId(self.lines.len() as u32 - 1)
        })
    }

    fn note(&mut self, note: Note) -> NoteId {
        *self.note_ids.entry(note).or_insert_with(|| {
            self.notes.push(note);
            NoteId(self.notes.len() as u32 - 1)
        })
    }
}

/// A read of a `Quasi` that a recording has taken for a constant.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub address: usize,
    pub field: &'static str,
    pub note: NoteId,
}

/// What one recording keeps for the report.
#[derive(Default)]
pub(crate) struct Notes {
    /// The current line of each inlined call.
    lines: Vec<LineId>,
    pub(super) latest: NoteId,
    pub(super) folds: Vec<Fold>,
    pub(super) operations: usize,
}

impl Notes {
    /// The notes of a recording that starts now, if a report is wanted.
    pub fn start() -> Option<Box<Notes>> {
        switch_to(Phase::Compiling);
        journal::with(|_| Box::default())
    }

    #[cold]
    fn take(&mut self, level: usize, rust: &'static str) -> NoteId {
        let line = self.lines.get(level).or(self.lines.last()).copied().unwrap_or_default();
        self.latest = journal::with(|journal| journal.places.note(Note { line, rust })).unwrap_or_default();
        self.operations += 1;
        self.latest
    }
}

/// The name of the field at `address`, which is in a live object, as `Type::field`.
fn field_at(address: usize) -> Option<(u32, &'static str)> {
    let object = heap::object_containing(address)?;
    // SAFETY: the heap has just found this object.
    unsafe { Some((value::kind(object as u64), heap::field_name(object, address - object)?)) }
}

impl Recorder {
    /// The note for an operation that is being emitted, as bits of its origin.
    #[inline(always)]
    pub(crate) fn origin(&mut self) -> u32 {
        let (level, rust) = (self.level(), self.rust_line);
        self.notes().map_or(0, |notes| notes.take(level, rust).0 << Role::BITS)
    }

    /// Notes where the innermost frame is about to step.
    #[inline(always)]
    pub(crate) fn note_frame<F: Frame>(&mut self, frame: F) {
        if self.notes().is_some() {
            self.note_location(frame.location(), &|| frame.source());
        }
    }

    #[cold]
    fn note_location(&mut self, location: Location, source: &dyn Fn() -> Option<String>) {
        // The VM's code runs while the journal is not borrowed.
        if journal::with(|journal| journal.places.sources.contains_key(&location.file)) == Some(false) {
            let source = source();
            journal::with(|journal| journal.places.sources.insert(location.file.clone(), source));
        }
        let (level, line) = (self.level(), journal::with(|journal| journal.places.line(location)));
        if let (Some(notes), Some(line)) = (self.notes(), line) {
            notes.lines.truncate(level);
            notes.lines.resize(level + 1, line);
        }
    }

    /// Moves the innermost frame to another line of its function.
    pub(crate) fn note_line(&mut self, line: u32) {
        let level = self.level();
        if let Some(current) = self.notes().and_then(|notes| notes.lines.get_mut(level)) {
            journal::with(|journal| {
                let function = journal.places.lines[current.0 as usize].clone();
                *current = journal.places.line(Location { line, ..function });
            });
        }
    }

    /// Learns the name of the field at `address`.
    #[inline(always)]
    pub(crate) fn note_alias(&mut self, alias: Alias, address: usize) {
        if self.notes().is_some()
            && let Some((kind, name)) = field_at(address)
        {
            journal::with(|journal| {
                journal.places.fields.insert(alias, name);
                journal.places.types.insert(kind, name.split_once("::").map_or(name, |parts| parts.0));
            });
        }
    }

    pub(crate) fn note_callee(&mut self, hinted: &Hinted, address: usize) {
        if self.notes().is_some() {
            journal::with(|journal| journal.places.callees.insert((hinted.name, address), hinted.place));
        }
    }

    /// Notes that the `Quasi` at `address` is being folded.
    pub(crate) fn note_fold(&mut self, address: usize) {
        let (level, rust) = (self.level(), self.rust_line);
        if let Some(notes) = self.notes() {
            let (field, note) =
                (field_at(address).map_or("a field", |found| found.1), notes.take(level, rust));
            notes.folds.push(Fold { address, field, note });
        }
    }
}
