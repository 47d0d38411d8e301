//! What the DTD has declared, references to entities outside literals, and the bound on their expansion.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::event::{Event, Handler, Location};
use super::fault::{Fault, Parsed, push};
use super::run::{Phase, Run};
use super::{ParameterEntities, Subject};

pub(super) struct Entity {
    /// The replacement text, if it is internal.
    pub value: Option<String>,
    pub location: Location,
    pub is_unparsed: bool,
    /// It was declared in the document itself, and not in a parameter entity.
    pub is_own: bool,
    pub is_open: Cell<bool>,
}

/// An entity that is being read. While this lasts, a reference to it is recursive.
pub(super) struct OpenEntity {
    pub entity: Rc<Entity>,
    pub at: usize,
    /// How many elements were open at the reference.
    pub depth: usize,
    pub is_between_declarations: bool,
}

impl Drop for OpenEntity {
    fn drop(&mut self) {
        self.entity.is_open.set(false);
    }
}

/// The attributes that are declared for one type of element.
#[derive(Clone, Default)]
pub(super) struct AttributeList {
    /// For each, whether its type is other than CDATA.
    pub types: HashMap<String, bool>,
    pub defaults: Vec<(String, String)>,
}

impl AttributeList {
    pub fn is_tokenised(&self, name: &str) -> bool {
        self.types.get(name) == Some(&true)
    }
}

/// A document's parser shares this with those of its external entities.
#[derive(Default)]
pub(super) struct Dtd {
    pub general: HashMap<String, Rc<Entity>>,
    pub parameters: HashMap<String, Rc<Entity>>,
    pub attribute_lists: HashMap<String, Rc<AttributeList>>,
    pub is_standalone: bool,
    /// It has an external subset or refers to a parameter entity, so it may declare more than has been seen.
    pub may_have_more: bool,
    /// A parameter entity was not read. Section 5.1 forbids acting on later declarations, which it might override.
    pub is_cut_short: bool,
    /// The handler of an external parameter entity has given it to a parser.
    pub has_read_entity: bool,
    /// The text so far of the external entity that an entity's value refers to, while its handler runs.
    pub included: Option<String>,
}

impl Dtd {
    #[inline]
    pub fn attributes_of(&self, element: &str) -> Option<Rc<AttributeList>> {
        self.attribute_lists.get(element).cloned()
    }

    pub fn note_unread_entity(&mut self) {
        self.is_cut_short = !self.is_standalone;
    }
}

/// An amount of bytes is too much if it reaches the threshold and is over `factor` times the document's size.
pub(crate) struct Limit {
    pub threshold: Cell<u64>,
    pub factor: Cell<f64>,
}

impl Limit {
    /// The factor and the two thresholds that a parser starts with.
    pub const FACTOR: u32 = 100;
    pub const OF_EXPANSION: u32 = 8 << 20;
    pub const OF_MEMORY: u32 = 64 << 20;

    fn new(threshold: u32) -> Limit {
        Limit { threshold: Cell::new(threshold.into()), factor: Cell::new(Limit::FACTOR.into()) }
    }

    fn allows(&self, amount: u64, size: u64) -> bool {
        amount < self.threshold.get() || amount as f64 <= self.factor.get() * size as f64
    }
}

pub(super) struct Budget {
    /// The bytes of the document, and of all the entities that have been read for it.
    direct: Cell<u64>,
    indirect: Cell<u64>,
    pub expansion: Limit,
    pub memory: Limit,
}

impl Budget {
    pub fn new() -> Budget {
        let (expansion, memory) = (Limit::new(Limit::OF_EXPANSION), Limit::new(Limit::OF_MEMORY));
        Budget { direct: Cell::new(0), indirect: Cell::new(0), expansion, memory }
    }

    pub fn note_input(&self, bytes: usize, is_direct: bool) -> Parsed {
        let count = if is_direct { &self.direct } else { &self.indirect };
        count.set(count.get().saturating_add(bytes as u64));
        let total = self.direct.get().saturating_add(self.indirect.get());
        if self.expansion.allows(total, self.direct.get()) {
            Ok(())
        } else {
            Err(Fault::AmplificationLimitBreach.into())
        }
    }

    /// For a buffer that may grow out of proportion to the document.
    pub fn check_memory(&self, bytes: usize) -> Parsed {
        if self.memory.allows(bytes as u64, self.direct.get()) { Ok(()) } else { Err(Fault::NoMemory.into()) }
    }
}

pub(super) fn predefined(name: &str) -> Option<char> {
    Some(match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        _ => return None,
    })
}

/// The constraint Entity Declared, for the places where it applies.
fn check_declared(entity: Option<&Rc<Entity>>) -> Parsed {
    match entity {
        None => Err(Fault::UndefinedEntity.into()),
        Some(entity) if !entity.is_own => Err(Fault::EntityDeclaredInPe.into()),
        Some(_) => Ok(()),
    }
}

impl Run<'_> {
    /// Whether the current token is in the document itself.
    pub(super) fn is_in_document(&self) -> bool {
        self.parser.subject == Subject::Document && self.is_in_input()
    }

    /// Absent if it is not declared but might be, in what has not been read.
    pub(super) fn find_general(&self, name: &str) -> Parsed<Option<Rc<Entity>>> {
        let dtd = self.parser.dtd.borrow();
        let entity = dtd.general.get(name);
        let is_exempt = self.state.phase == Phase::Prolog && !self.is_in_document();
        if !is_exempt && (dtd.is_standalone || !dtd.may_have_more) {
            check_declared(entity)?;
        }
        Ok(entity.cloned())
    }

    pub(super) fn open(&self, entity: Rc<Entity>) -> Parsed<OpenEntity> {
        self.parser.budget.note_input(entity.value.as_ref().map_or(0, String::len), false)?;
        if entity.is_open.replace(true) {
            return Err(Fault::RecursiveEntityRef.into());
        }
        let (depth, is_between_declarations) =
            (self.state.elements.depth(), self.state.prolog.is_between_declarations());
        Ok(OpenEntity { entity, at: 0, depth, is_between_declarations })
    }

    /// A reference in content.
    pub(super) fn general_entity(&mut self, name: &str, source: &str) -> Parsed {
        let (skipped, settings) =
            (Event::SkippedEntity { name, is_parameter: false }, self.parser.settings.get());
        let Some(entity) = self.find_general(name)? else { return self.emit(skipped, source) };
        if entity.is_unparsed {
            return Err(Fault::BinaryEntityRef.into());
        }
        if entity.value.is_some() && !settings.expands_entities {
            return self.emit(skipped, source);
        }
        let open = self.open(entity)?;
        if open.entity.value.is_some() {
            push(&mut self.state.entities, open)
        } else if self.sink.wants(Handler::ExternalEntityRef) {
            let context = self.state.namespaces.context(name, settings.separator.is_some())?;
            self.ask_for(Some(&context), &open.entity.location)
        } else {
            self.pass_on(source)
        }
    }

    fn ask_for(&self, context: Option<&str>, location: &Location) -> Parsed {
        let is_handled = self.sink.report(&Event::ExternalEntity { context, location })?;
        if is_handled { Ok(()) } else { Err(Fault::ExternalEntityHandling.into()) }
    }

    /// Asks the program for an external part of the DTD, and says whether it was parsed.
    pub(super) fn read_external(&self, location: &Location) -> Parsed<bool> {
        if !self.sink.wants(Handler::ExternalEntityRef) {
            return Ok(false);
        }
        self.parser.dtd.borrow_mut().has_read_entity = false;
        self.ask_for(None, location)?;
        Ok(self.parser.dtd.borrow().has_read_entity)
    }

    pub(super) fn reads_parameter_entities(&self) -> bool {
        self.parser.settings.get().parameter_entities != ParameterEntities::Never
    }

    /// Lets the program refuse a document that depends on external declarations.
    pub(super) fn note_dependence(&self) -> Parsed {
        let asks = !self.parser.dtd.borrow().is_standalone && self.sink.wants(Handler::NotStandalone);
        if asks && !self.sink.report(&Event::NotStandalone)? {
            Err(Fault::NotStandalone.into())
        } else {
            Ok(())
        }
    }

    /// A reference in the DTD.
    pub(super) fn parameter_entity(&mut self, name: &str, source: &str) -> Parsed {
        let (dtd, is_between_declarations) = (&self.parser.dtd, self.state.prolog.is_between_declarations());
        dtd.borrow_mut().may_have_more = true;
        if !self.reads_parameter_entities() {
            dtd.borrow_mut().note_unread_entity();
            self.note_dependence()?;
            return self.pass_on(source);
        }
        let entity = dtd.borrow().parameters.get(name).cloned();
        if self.is_in_document() && dtd.borrow().is_standalone {
            check_declared(entity.as_ref())?;
        }
        let Some(entity) = entity else {
            dtd.borrow_mut().note_unread_entity();
            let skipped = Event::SkippedEntity { name, is_parameter: true };
            return if is_between_declarations { self.emit(skipped, source) } else { self.pass_on(source) };
        };
        let open = self.open(entity)?;
        if open.entity.value.is_some() {
            return push(&mut self.state.entities, open);
        }
        let is_handled = self.sink.wants(Handler::ExternalEntityRef);
        if self.read_external(&open.entity.location)? {
            return self.note_dependence();
        }
        dtd.borrow_mut().note_unread_entity();
        if is_handled { Ok(()) } else { self.pass_on(source) }
    }

    /// Reads the external subset, if the document names one or the program has one for it.
    pub(super) fn external_subset(&self, location: &Location) -> Parsed {
        let is_named = location.system_id.is_some();
        if !self.parser.uses_foreign_dtd.replace(false) && !is_named {
            return Ok(());
        }
        let had_more = std::mem::replace(&mut self.parser.dtd.borrow_mut().may_have_more, true);
        if !self.reads_parameter_entities() || !self.sink.wants(Handler::ExternalEntityRef) {
            return Ok(());
        }
        let location = Location { base: self.parser.base.borrow().clone(), ..location.clone() };
        if self.read_external(&location)? {
            return self.note_dependence();
        }
        self.parser.dtd.borrow_mut().may_have_more = had_more || is_named;
        Ok(())
    }
}
