//! Acting on the DTD's declarations of entities and attributes. The first declaration of each is the one that counts.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use tracewright::heap;

use super::entities::{Entity, predefined};
use super::event::Event;
use super::fault::{Fault, Parsed, owned, push};
use super::run::Run;
use super::scanner::Scanner;
use super::values::collapse_spaces;

/// About how much memory a definition takes besides its text.
const DEFINITION_SIZE: usize = 200;

impl Scanner<'_> {
    /// The place of the contents of the literal that has just been scanned.
    fn place_of(&self, literal: &str) -> Range<usize> {
        self.at - 1 - literal.len()..self.at - 1
    }

    pub(super) fn is_unprefixed(&self, name: &str) -> bool {
        !self.has_namespaces || !name.contains(':')
    }
}

impl Run<'_> {
    pub(super) fn is_cut_short(&self) -> bool {
        self.parser.dtd.borrow().is_cut_short
    }

    /// Checks the literal that has just been scanned, and normalises it.
    pub(super) fn public_id(&self, literal: &str, scanner: &Scanner) -> Parsed<String> {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || " \r\n-'()+,./:=?;!*#@$_%".contains(it);
        if let Some(at) = literal.find(|character| !is_allowed(character)) {
            return Err(self.fail(Fault::Publicid, scanner.place_of(literal).start + at));
        }
        let mut id = literal.replace(['\r', '\n'], " ");
        collapse_spaces(&mut id, 0).map(|()| id)
    }

    pub(super) fn define_internal_entity(&self, literal: &str, scanner: &Scanner) -> Parsed {
        if self.is_cut_short() {
            return Ok(());
        }
        self.define_entity(Some(self.entity_value(scanner.text, scanner.place_of(literal))?), None)
    }

    pub(super) fn define_entity(&self, value: Option<String>, notation: Option<&str>) -> Parsed {
        let parts = &self.state.prolog.parts;
        let (name, is_parameter) = (parts.name.as_str(), parts.is_parameter);
        if self.is_cut_short() || !is_parameter && predefined(name).is_some() {
            return Ok(());
        }
        heap::note_external(DEFINITION_SIZE + value.as_ref().map_or(0, String::len));
        let mut location = parts.location.clone();
        location.base = self.parser.base.borrow().clone();
        let (is_unparsed, is_own) = (notation.is_some(), self.is_in_document());
        let entity = Rc::new(Entity { value, location, is_unparsed, is_own, is_open: Cell::new(false) });
        {
            let dtd = &mut *self.parser.dtd.borrow_mut();
            let table = if is_parameter { &mut dtd.parameters } else { &mut dtd.general };
            table.try_reserve(1)?;
            if table.try_insert(owned(name)?, entity.clone()).is_err() {
                return Ok(());
            }
        }
        let (value, location) = (entity.value.as_deref(), &entity.location);
        if let Some(notation) = notation
            && self.offer(Event::UnparsedEntity { name, location, notation })?
        {
            return Ok(());
        }
        self.offer(Event::Entity { name, is_parameter, value, location, notation }).map(drop)
    }

    /// `literal` is the default, which has just been scanned.
    pub(super) fn define_attribute(
        &self,
        literal: Option<&str>,
        scanner: &Scanner,
        is_required: bool,
    ) -> Parsed {
        if self.is_cut_short() {
            return Ok(());
        }
        let parts = &self.state.prolog.parts;
        let (element, name, kind) =
            (parts.name.as_str(), parts.attribute.as_str(), parts.attribute_type.as_str());
        let (mut value, is_tokenised) = (String::new(), kind != "CDATA");
        if let Some(literal) = literal {
            self.attribute_value(scanner.text, scanner.place_of(literal), &mut value)?;
        }
        if is_tokenised {
            collapse_spaces(&mut value, 0)?;
        }
        let default = literal.and(Some(value.as_str()));
        heap::note_external(DEFINITION_SIZE + value.len());
        {
            let lists = &mut self.parser.dtd.borrow_mut().attribute_lists;
            let list = Rc::make_mut(lists.entry(owned(element)?).or_default());
            if list.types.try_insert(owned(name)?, is_tokenised).is_ok()
                && let Some(default) = default
            {
                push(&mut list.defaults, (owned(name)?, owned(default)?))?;
            }
        }
        self.offer(Event::Attribute { element, name, kind, default, is_required }).map(drop)
    }
}
