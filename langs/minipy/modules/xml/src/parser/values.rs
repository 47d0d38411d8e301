//! The literals in which references are replaced: the values of attributes and of entities.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use minipy_core::runtime::recursion::check_interrupt;

use super::entities::{Entity, OpenEntity, predefined};
use super::event::Location;
use super::fault::{Failure, Fault, Parsed, append, owned, push};
use super::run::{Run, Stepped, with_line_feeds};
use super::scanner::{Reference, Scanner, Stop, is_space};

/// Section 3.3.3, for attributes that are not CDATA. It works on the text from `start` on.
pub(super) fn collapse_spaces(text: &mut String, start: usize) -> Parsed {
    let value = owned(&text[start..])?;
    text.truncate(start);
    for word in value.split(' ').filter(|word| !word.is_empty()) {
        if text.len() > start {
            text.push(' ');
        }
        text.push_str(word);
    }
    Ok(())
}

fn append_character(text: &mut String, character: char) -> Parsed {
    append(text, character.encode_utf8(&mut [0; 4]))
}

/// A place in a literal, or in an entity that it refers to.
struct Place<'s, 't> {
    scanner: &'s mut Scanner<'t>,
    /// Where the current piece starts, if it is in the literal itself.
    start: Option<usize>,
}

impl Place<'_, '_> {
    /// Takes a character of white space. A return and a line feed from the input are one.
    fn take_space(&mut self, is_input: bool) {
        let is_pair = is_input && self.start.is_some() && self.scanner.rest().starts_with("\r\n");
        self.scanner.at += 1 + usize::from(is_pair);
    }
}

impl Run<'_> {
    /// Calls `piece` until the literal is used up. Each call takes something, and may give an entity to read next.
    fn expand(
        &self,
        text: &str,
        literal: Range<usize>,
        mut piece: impl FnMut(Place) -> Parsed<Option<Rc<Entity>>>,
    ) -> Parsed {
        let mut outer = Scanner { at: literal.start, ..self.scanner_of(&text[..literal.end]) };
        let mut entities: Vec<OpenEntity> = Vec::new();
        loop {
            let (next, start) = if let Some(OpenEntity { entity, at, .. }) = entities.last_mut() {
                let mut scanner =
                    Scanner { at: *at, ..self.scanner_of(entity.value.as_deref().unwrap_or_default()) };
                if scanner.is_at_end() {
                    entities.pop();
                    continue;
                }
                let next = piece(Place { scanner: &mut scanner, start: None })?;
                *at = scanner.at;
                (next, None)
            } else if outer.is_at_end() {
                return Ok(());
            } else {
                let start = Some(outer.at);
                (piece(Place { scanner: &mut outer, start })?, start)
            };
            if let Some(entity) = next {
                check_interrupt()?;
                if entity.is_open.get() {
                    return Err(self.fail_in_literal(Fault::RecursiveEntityRef, start));
                }
                push(&mut entities, self.open(entity)?)?;
            }
        }
    }

    fn fail_in_literal(&self, fault: Fault, start: Option<usize>) -> Failure {
        start.map_or(fault.into(), |at| self.fail(fault, at))
    }

    /// Appends the normalised value of the literal at this place in `text`.
    pub(super) fn attribute_value(&self, text: &str, literal: Range<usize>, value: &mut String) -> Parsed {
        self.expand(text, literal, |mut place| {
            let (from, start) = (place.scanner.at, place.start);
            if place.scanner.skip_while(|byte| !matches!(byte, b'&' | b'<' | b'\t' | b'\n' | b'\r')) {
                return append(value, place.scanner.since(from)).map(|()| None);
            }
            if place.scanner.peek().is_ok_and(is_space) {
                place.take_space(self.is_in_input());
                return append(value, " ").map(|()| None);
            }
            let reference = place.scanner.expect(b'&').and_then(|()| place.scanner.reference());
            let name = match self.complete(reference, start)? {
                Reference::Character(Some(character)) => {
                    return append_character(value, character).map(|()| None);
                }
                Reference::Character(None) => return Err(self.fail_in_literal(Fault::BadCharRef, start)),
                Reference::Entity(name) => name,
            };
            if let Some(character) = predefined(name) {
                return append_character(value, character).map(|()| None);
            }
            self.parser.budget.check_memory(value.len())?;
            match self.find_general(name)? {
                Some(entity) if entity.is_unparsed => {
                    Err(self.fail_in_literal(Fault::BinaryEntityRef, start))
                }
                Some(entity) if entity.value.is_none() => {
                    Err(self.fail_in_literal(Fault::AttributeExternalEntityRef, start))
                }
                entity => Ok(entity),
            }
        })
    }

    /// Section 4.5: the replacement text of the entity whose literal is at this place in `text`.
    pub(super) fn entity_value(&self, text: &str, literal: Range<usize>) -> Parsed<String> {
        let mut value = String::new();
        self.expand(text, literal, |mut place| {
            let (from, start) = (place.scanner.at, place.start);
            if place.scanner.skip_while(|byte| !matches!(byte, b'&' | b'%' | b'\r')) {
                return append(&mut value, place.scanner.since(from)).map(|()| None);
            }
            if place.scanner.rest().starts_with('\r') {
                place.take_space(self.is_in_input());
                let is_from_input = self.is_in_input() && start.is_some();
                return append(&mut value, if is_from_input { "\n" } else { "\r" }).map(|()| None);
            }
            let is_parameter = place.scanner.rest().starts_with('%');
            place.scanner.at += 1;
            if is_parameter {
                let name = self.complete(place.scanner.entity_name(), start)?;
                // The internal subset may not refer to a parameter entity within a declaration.
                if self.is_in_document() {
                    return Err(self.fail_in_literal(Fault::ParamEntityRef, start));
                }
                self.parser.budget.check_memory(value.len())?;
                return self.entity_to_include(name);
            }
            match self.complete(place.scanner.reference(), start)? {
                Reference::Character(Some(character)) => append_character(&mut value, character),
                Reference::Character(None) => Err(self.fail_in_literal(Fault::BadCharRef, start)),
                Reference::Entity(_) => append(&mut value, place.scanner.since(from)),
            }
            .map(|()| None)
        })?;
        Ok(value)
    }

    /// A parameter entity that an entity's value refers to. An external one is read, and given as if it were internal.
    fn entity_to_include(&self, name: &str) -> Parsed<Option<Rc<Entity>>> {
        let dtd = &self.parser.dtd;
        let entity = dtd.borrow().parameters.get(name).cloned();
        let text = match entity {
            Some(entity) if entity.value.is_some() => return Ok(Some(entity)),
            Some(entity) => {
                let open = self.open(entity)?;
                dtd.borrow_mut().included = Some(String::new());
                let is_read = self.read_external(&open.entity.location);
                let text = dtd.borrow_mut().included.take();
                if is_read? { text } else { None }
            }
            None => None,
        };
        if text.is_none() {
            dtd.borrow_mut().note_unread_entity();
        }
        Ok(text.map(|text| {
            let (location, is_open) = (Location::default(), Cell::new(false));
            Rc::new(Entity { value: Some(text), location, is_unparsed: false, is_own: false, is_open })
        }))
    }

    /// The step of the parser that reads such an entity.
    pub(super) fn include(&mut self, scanner: &mut Scanner) -> Stepped {
        if !scanner.is_final {
            return Err(Stop::Partial.into());
        }
        if let Some(text) = &mut self.parser.dtd.borrow_mut().included {
            append(text, &with_line_feeds(scanner.rest())?)?;
        }
        scanner.at = scanner.text.len();
        Ok(())
    }
}
