//! Where recorded operations come from: a line of the guest program, and a line of the interpreter.

use hashbrown::HashMap;
use tracewright_jit::ir::{Alias, Op};
use tracewright_jit::runtime::value;

use super::journal::Compiled;
use crate::frame::Location;
use crate::heap;
use crate::observe::Place;
use crate::record::Role;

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

    /// Learns the name of the field at `address`.
    pub fn learn_field(&mut self, alias: Alias, address: usize) {
        if let Some((kind, name)) = field_at(address) {
            self.fields.insert(alias, name);
            self.types.insert(kind, name.split_once("::").map_or(name, |parts| parts.0));
        }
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
pub(super) struct Notes {
    /// The current line of each inlined call.
    lines: Vec<LineId>,
    pub latest: NoteId,
    pub folds: Vec<Fold>,
    pub operations: usize,
    /// The trace, from when it is optimised until it has code.
    pub candidate: Option<Compiled>,
}

impl Notes {
    /// Notes where the frame at this level is about to step.
    pub fn enter(&mut self, level: usize, line: LineId) {
        self.lines.truncate(level);
        self.lines.resize(level + 1, line);
    }

    /// Moves the frame at this level to another line of its function.
    pub fn move_to(&mut self, level: usize, line: u32, places: &mut Places) {
        if let Some(current) = self.lines.get_mut(level) {
            *current = places.line(Location { line, ..places.lines[current.0 as usize].clone() });
        }
    }

    /// The note for an operation that is being recorded.
    pub fn take(&mut self, place: Place, places: &mut Places) -> NoteId {
        let line = self.lines.get(place.level).or(self.lines.last()).copied().unwrap_or_default();
        self.latest = places.note(Note { line, rust: place.rust_line });
        self.operations += 1;
        self.latest
    }

    /// Notes that the `Quasi` at `address` is being folded.
    pub fn fold(&mut self, place: Place, address: usize, places: &mut Places) {
        let (field, note) = (field_at(address).map_or("a field", |found| found.1), self.take(place, places));
        self.folds.push(Fold { address, field, note });
    }
}

/// The name of the field at `address`, which is in a live object, as `Type::field`.
fn field_at(address: usize) -> Option<(u32, &'static str)> {
    let object = heap::object_containing(address)?;
    // SAFETY: the heap has just found this object.
    unsafe { Some((value::kind(object as u64), heap::field_name(object, address - object)?)) }
}
