//! Where recorded operations come from: a line of the guest program, and a line of the interpreter.

use std::collections::BTreeSet;
use std::ops::Index;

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

/// An entry of [`Places::notes`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NoteId(pub u32);

/// An entry of [`Places::paths`]: the current lines of some calls, each of which has made the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PathId(pub u32);

#[derive(Clone, Copy, Default)]
pub(super) struct Path {
    pub callers: PathId,
    pub line: LineId,
    pub length: u32,
}

/// Where an operation was recorded. Its number travels in the operation's origin, above the role.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub note: NoteId,
    /// From the trace's outermost frame to the note's line.
    pub path: PathId,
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

/// Everything that notes refer to. The first entry of each list stands for no place.
pub(super) struct Places {
    pub lines: Vec<Location>,
    pub notes: Vec<Note>,
    pub paths: Vec<Path>,
    origins: Vec<Origin>,
    path_ids: HashMap<(PathId, LineId), PathId>,
    origin_ids: HashMap<Origin, u32>,
    line_ids: HashMap<(String, String, u32), LineId>,
    note_ids: HashMap<Note, NoteId>,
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
            paths: vec![Path::default()],
            origins: vec![Origin::default()],
            path_ids: HashMap::new(),
            origin_ids: HashMap::new(),
            line_ids: HashMap::new(),
            note_ids: HashMap::new(),
            fields: HashMap::new(),
            types: HashMap::new(),
            callees: HashMap::new(),
        }
    }

    pub fn line(&mut self, location: Location) -> LineId {
        let key = (location.function, location.file, location.line);
        *self.line_ids.entry(key).or_insert_with_key(|(function, file, line)| {
            self.lines.push(Location::new(function, file, *line));
            LineId(self.lines.len() as u32 - 1)
        })
    }

    pub fn path(&mut self, callers: PathId, line: LineId) -> PathId {
        *self.path_ids.entry((callers, line)).or_insert_with(|| {
            self.paths.push(Path { callers, line, length: self.paths[callers.0 as usize].length + 1 });
            PathId(self.paths.len() as u32 - 1)
        })
    }

    /// A path and those that it extends, longest first.
    pub fn prefixes(&self, path: PathId) -> impl Iterator<Item = PathId> {
        std::iter::successors(Some(path), |&path| Some(self[path].callers)).take(self[path].length as usize)
    }

    /// What [`Op::origin`] stands for.
    pub fn origin(&self, origin: u32) -> Origin {
        self.origins[(origin >> Role::BITS) as usize]
    }

    pub fn note_of(&self, op: &Op) -> NoteId {
        self.origin(op.origin).note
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

    fn number(&mut self, origin: Origin) -> u32 {
        *self.origin_ids.entry(origin).or_insert_with(|| {
            self.origins.push(origin);
            self.origins.len() as u32 - 1
        })
    }
}

impl Index<LineId> for Places {
    type Output = Location;

    fn index(&self, line: LineId) -> &Location {
        &self.lines[line.0 as usize]
    }
}

impl Index<NoteId> for Places {
    type Output = Note;

    fn index(&self, note: NoteId) -> &Note {
        &self.notes[note.0 as usize]
    }
}

impl Index<PathId> for Places {
    type Output = Path;

    fn index(&self, path: PathId) -> &Path {
        &self.paths[path.0 as usize]
    }
}

/// A read of a `Quasi` that a recording has taken for a constant.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub address: usize,
    pub field: &'static str,
    pub note: NoteId,
    /// How many setbacks there had been by then.
    pub time: usize,
}

/// What one recording keeps for the report.
#[derive(Default)]
pub(super) struct Notes {
    /// The path to the current line of each inlined call.
    paths: Vec<PathId>,
    /// All that it has been on, with or without an operation to show for it.
    pub lines: BTreeSet<LineId>,
    pub latest: NoteId,
    pub folds: Vec<Fold>,
    pub operations: usize,
    /// The trace, from when it is optimised until it has code.
    pub candidate: Option<Compiled>,
}

impl Notes {
    /// Notes where the frame at this level is about to step.
    pub fn enter(&mut self, level: usize, line: LineId, places: &mut Places) {
        self.paths.truncate(level);
        while self.paths.len() <= level {
            self.paths.push(places.path(self.paths.last().copied().unwrap_or_default(), line));
        }
        self.lines.insert(line);
    }

    /// Moves the frame at this level to another line of its function.
    pub fn move_to(&mut self, level: usize, line: u32, places: &mut Places) {
        if let Some(&path) = self.paths.get(level) {
            let line = places.line(Location { line, ..places[places[path].line].clone() });
            self.enter(level, line, places);
        }
    }

    /// The number of the origin of an operation that is being recorded.
    pub fn take(&mut self, place: Place, places: &mut Places) -> u32 {
        let path = self.paths.get(place.level).or(self.paths.last()).copied().unwrap_or_default();
        self.latest = places.note(Note { line: places[path].line, rust: place.rust_line });
        self.operations += 1;
        places.number(Origin { note: self.latest, path })
    }

    /// Notes that the `Quasi` at `address` is being folded.
    pub fn fold(&mut self, place: Place, address: usize, time: usize, places: &mut Places) {
        self.take(place, places);
        let field = field_at(address).map_or("a field", |found| found.1);
        self.folds.push(Fold { address, field, note: self.latest, time });
    }
}

/// The name of the field at `address`, which is in a live object, as `Type::field`.
fn field_at(address: usize) -> Option<(u32, &'static str)> {
    let object = heap::object_containing(address)?;
    // SAFETY: the heap has just found this object.
    unsafe { Some((value::kind(object as u64), heap::field_name(object, address - object)?)) }
}
