//! Turning the parser's events into calls of the program's handlers.

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::runtime::recursion::guard_recursion;
use minipy_core::runtime::values::{NONE, new_tuple};
use tracewright::{Value, intern};

use super::object::ExpatParser;
use crate::feeding::guest_text;
use crate::parser::{Attributes, Event, Handler, Location, Particle, Sink};

fn optional(text: Option<&str>) -> PyResult {
    text.map_or(Ok(NONE), guest_text)
}

fn flag(truth: bool) -> Value {
    Value::int(truth.into())
}

/// The nested tuples for the last particle and its children, all of which it takes off the list.
fn model_of(particles: &mut &[Particle]) -> PyResult {
    let Some(&Particle { shape, quantifier, ref name, children }) = particles.split_off_last() else {
        return Ok(NONE);
    };
    let models = List::new();
    guard_recursion(|| (0..children).try_for_each(|_| models.try_push(model_of(particles)?)))?;
    models.reverse();
    let [shape, quantifier] = [shape as i64, quantifier as i64].map(Value::int);
    Ok(new_tuple(&[shape, quantifier, optional(name.as_deref())?, Value::object(models.to_tuple())]))
}

impl ExpatParser {
    /// A string that is shared through the parser's `intern`.
    fn name(&self, name: &str) -> PyResult {
        let Some(names) = plain(self.names).downcast::<Dict>() else { return guest_text(name) };
        let name = Value::object(intern(name));
        names.set_default(name, name)
    }

    fn optional_name(&self, name: Option<&str>) -> PyResult {
        name.map_or(Ok(NONE), |name| self.name(name))
    }

    /// The base, the system identifier and the public one.
    fn location(&self, Location { base, system_id, public_id }: &Location) -> PyResult<[Value; 3]> {
        let name = |name: &Option<String>| self.optional_name(name.as_deref());
        Ok([name(base)?, name(system_id)?, name(public_id)?])
    }

    fn attributes(&self, attributes: &Attributes) -> PyResult {
        let count = if self.omits_defaults.get() { attributes.specified } else { usize::MAX };
        let attributes = attributes.iter().take(count);
        if self.lists_attributes.get() {
            let list = List::new();
            for (name, value) in attributes {
                list.try_push(self.name(name)?)?;
                list.try_push(guest_text(value)?)?;
            }
            return Ok(Value::object(list));
        }
        let dict = Dict::new();
        for (name, value) in attributes {
            dict.set(self.name(name)?, guest_text(value)?)?;
        }
        Ok(Value::object(dict))
    }

    /// An earlier handler may have removed this one.
    fn call(&self, handler: Handler, arguments: &[Value]) -> PyResult {
        match self.handlers.get(handler as usize) {
            NONE => Ok(NONE),
            handler => call(handler, arguments),
        }
    }

    pub(super) fn flush_text(&self) -> PyResult<()> {
        if self.buffer.borrow().is_empty() {
            return Ok(());
        }
        let text = self.buffer.take();
        self.call(Handler::CharacterData, &[guest_text(&text)?]).map(drop)
    }

    fn add_text(&self, text: &str) -> PyResult<()> {
        if self.buffer.borrow().len() + text.len() > self.buffer_size.get() {
            self.flush_text()?;
        }
        if !self.buffers_text.get() || text.len() > self.buffer_size.get() {
            return self.call(Handler::CharacterData, &[guest_text(text)?]).map(drop);
        }
        let mut buffer = self.buffer.borrow_mut();
        buffer.try_reserve(text.len()).map_err(|_| memory_error())?;
        buffer.push_str(text);
        Ok(())
    }
}

impl Sink for ExpatParser {
    fn wants(&self, handler: Handler) -> bool {
        self.handlers.get(handler as usize) != NONE
    }

    fn joins_lines(&self) -> bool {
        false
    }

    fn report(&self, event: &Event) -> PyResult<bool> {
        if let Event::Text(text) = event {
            return self.add_text(text).map(|()| true);
        }
        self.flush_text()?;
        let call = |arguments: &[Value]| self.call(event.handler(), arguments);
        let result = match *event {
            Event::StartElement(name, attributes) => call(&[self.name(name)?, self.attributes(attributes)?]),
            Event::EndElement(name) => call(&[self.name(name)?]),
            Event::Text(text) | Event::Comment(text) | Event::Default(text) => call(&[guest_text(text)?]),
            Event::Instruction { target, data } => call(&[self.name(target)?, guest_text(data)?]),
            Event::StartCdata | Event::EndCdata | Event::EndDoctype | Event::NotStandalone => call(&[]),
            Event::StartNamespace { prefix, uri } => {
                call(&[self.optional_name(prefix)?, self.optional_name(uri)?])
            }
            Event::EndNamespace(prefix) => call(&[self.optional_name(prefix)?]),
            Event::Declaration { version, encoding, standalone } => {
                call(&[optional(version)?, optional(encoding)?, standalone.map_or(Value::int(-1), flag)])
            }
            Event::StartDoctype { name, location, has_subset } => {
                let [_, system_id, public_id] = self.location(location)?;
                call(&[self.name(name)?, system_id, public_id, flag(has_subset)])
            }
            Event::Element(name, mut model) => call(&[self.name(name)?, model_of(&mut model)?]),
            Event::Attribute { element, name, kind, default, is_required } => call(&[
                self.name(element)?,
                self.name(name)?,
                guest_text(kind)?,
                optional(default)?,
                flag(is_required),
            ]),
            Event::Entity { name, is_parameter, value, location, notation } => {
                let (name, [base, system_id, public_id]) = (self.name(name)?, self.location(location)?);
                let (value, notation) = (optional(value)?, self.optional_name(notation)?);
                call(&[name, flag(is_parameter), value, base, system_id, public_id, notation])
            }
            Event::UnparsedEntity { name, location, notation } => {
                let (name, [base, system_id, public_id]) = (self.name(name)?, self.location(location)?);
                call(&[name, base, system_id, public_id, self.name(notation)?])
            }
            Event::Notation(name, location) => {
                let (name, [base, system_id, public_id]) = (self.name(name)?, self.location(location)?);
                call(&[name, base, system_id, public_id])
            }
            Event::ExternalEntity { context, location } => {
                let [base, system_id, public_id] = self.location(location)?;
                call(&[optional(context)?, base, system_id, public_id])
            }
            Event::SkippedEntity { name, is_parameter } => call(&[self.name(name)?, flag(is_parameter)]),
        }?;
        let is_question = matches!(event, Event::NotStandalone | Event::ExternalEntity { .. });
        Ok(!is_question || index(result)? != 0)
    }
}
