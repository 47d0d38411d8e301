//! Start tags with their attributes, and end tags.

use std::mem;
use std::ops::Range;

use hashbrown::HashSet;

use super::Subject;
use super::event::{Attributes, Event, Handler};
use super::fault::{Fault, Parsed, append, push};
use super::namespaces::declared_prefix;
use super::run::{Phase, Run, Stepped};
use super::scanner::{Scanned, Scanner, set_of};
use super::values::collapse_spaces;

/// Up to this many names are compared with each other. More go into a set.
const FEW: usize = 8;
const VALUE_STOPS: [bool; 256] = set_of(b"\"'<&\t\n\r");

/// An attribute as it is written, by offsets in the scanner's text.
pub(super) struct RawAttribute {
    name: Range<usize>,
    value: Range<usize>,
    /// The value has no reference, and no white space but spaces.
    is_plain: bool,
}

#[derive(Clone, Copy)]
struct OpenElement {
    /// Where its name starts in `names` as it was written, and as it was reported. Often these are the same.
    written: (usize, usize),
    reported: usize,
    /// How many prefixes were bound before it.
    bindings: usize,
}

#[derive(Default)]
pub(super) struct OpenElements {
    names: String,
    stack: Vec<OpenElement>,
}

impl OpenElements {
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    fn innermost_name(&self) -> &str {
        self.stack.last().map_or("", |open| &self.names[open.reported..])
    }
}

/// The position of the first name that is the same as one before it.
fn first_repeat<'t>(count: usize, name: impl Fn(usize) -> &'t str) -> Parsed<Option<usize>> {
    if count <= FEW {
        return Ok((1..count).find(|&nth| (0..nth).any(|earlier| name(earlier) == name(nth))));
    }
    let mut seen = HashSet::new();
    seen.try_reserve(count)?;
    Ok((0..count).find(|&nth| !seen.insert(name(nth))))
}

#[inline]
fn scan_attribute(scanner: &mut Scanner) -> Scanned<RawAttribute> {
    let name_start = scanner.at;
    let name = name_start..name_start + scanner.qualified_name()?.len();
    scanner.skip_space();
    scanner.expect(b'=')?;
    scanner.skip_space();
    let quote @ (b'"' | b'\'') = scanner.peek()? else { return scanner.invalid() };
    scanner.at += 1;
    let (start, mut is_plain) = (scanner.at, true);
    loop {
        scanner.skip_while(|byte| !VALUE_STOPS[usize::from(byte)]);
        let stop = scanner.peek()?;
        if stop == b'<' {
            return scanner.invalid();
        }
        scanner.at += 1;
        if stop == quote {
            return Ok(RawAttribute { name, value: start..scanner.at - 1, is_plain });
        }
        if stop == b'&' {
            scanner.reference()?;
        }
        is_plain &= matches!(stop, b'"' | b'\'');
    }
}

/// Appends to the attributes' text, and gives the place.
#[inline]
fn store(attributes: &mut Attributes, text: &str) -> Parsed<Range<usize>> {
    let start = attributes.text.len();
    append(&mut attributes.text, text).map(|()| start..attributes.text.len())
}

impl Run<'_> {
    /// What follows `<`.
    pub(super) fn start_tag(&mut self, scanner: &mut Scanner, start: usize) -> Stepped {
        let name = scanner.qualified_name()?;
        self.state.raw_attributes.clear();
        while scanner.skip_space() && scanner.is_at_name() {
            push(&mut self.state.raw_attributes, scan_attribute(scanner)?)?;
        }
        let is_empty = scanner.take(b'/')?;
        scanner.expect(b'>')?;

        let (mut attributes, bindings) =
            (mem::take(&mut self.state.attributes), self.state.namespaces.count());
        self.read_attributes(name, scanner.text, &mut attributes)?;
        if scanner.has_namespaces {
            self.bind_prefixes(&mut attributes)?;
            self.expand_attribute_names(&mut attributes)?;
        }
        self.open_element(name, bindings)?;
        let mut is_reported =
            self.offer(Event::StartElement(self.state.elements.innermost_name(), &attributes))?;
        self.state.attributes = attributes;
        if is_empty && self.sink.wants(Handler::EndElement) {
            self.mark(if is_reported { scanner.at } else { start });
            is_reported = self.offer(Event::EndElement(self.state.elements.innermost_name()))?;
        }
        if !is_reported {
            self.pass_on(scanner.since(start))?;
        }
        if is_empty {
            self.close_element()?;
        }
        Ok(())
    }

    /// Normalises the values that were scanned, and adds the defaults.
    fn read_attributes(&self, element: &str, text: &str, attributes: &mut Attributes) -> Parsed {
        let raw = &self.state.raw_attributes;
        let name_of = |nth: usize| &text[raw[nth].name.clone()];
        let (repeat, declared) =
            (first_repeat(raw.len(), name_of)?, self.parser.dtd.borrow().attributes_of(element));
        attributes.text.clear();
        attributes.spans.clear();
        for (nth, attribute) in raw.iter().enumerate() {
            if repeat == Some(nth) {
                return Err(self.fail(Fault::DuplicateAttribute, attribute.name.start));
            }
            let name = store(attributes, name_of(nth))?;
            if attribute.is_plain {
                append(&mut attributes.text, &text[attribute.value.clone()])?;
            } else {
                self.attribute_value(text, attribute.value.clone(), &mut attributes.text)?;
            }
            if declared.as_ref().is_some_and(|declared| declared.is_tokenised(name_of(nth))) {
                collapse_spaces(&mut attributes.text, name.end)?;
            }
            let value = name.end..attributes.text.len();
            push(&mut attributes.spans, (name, value))?;
        }
        attributes.specified = raw.len();
        let Some(declared) = declared.filter(|declared| !declared.defaults.is_empty()) else { return Ok(()) };
        let specified: HashSet<&str> = (0..raw.len()).map(name_of).collect();
        for (name, value) in declared.defaults.iter().filter(|(name, _)| !specified.contains(name.as_str())) {
            let spans = (store(attributes, name)?, store(attributes, value)?);
            push(&mut attributes.spans, spans)?;
        }
        Ok(())
    }

    /// Acts on the attributes that declare namespaces, and takes them out.
    #[inline]
    fn bind_prefixes(&mut self, attributes: &mut Attributes) -> Parsed {
        let Attributes { text, spans, specified } = attributes;
        let (written, mut kept) = (*specified, 0);
        for nth in 0..spans.len() {
            let (name, value) = spans[nth].clone();
            if let Some(prefix) = declared_prefix(&text[name]) {
                let uri = &text[value];
                self.state.namespaces.declare(prefix, uri, self.parser.settings.get().separator.flatten())?;
                let [prefix, uri] = [prefix, uri].map(|part| Some(part).filter(|part| !part.is_empty()));
                self.offer(Event::StartNamespace { prefix, uri })?;
                *specified -= usize::from(nth < written);
            } else {
                spans.swap(kept, nth);
                kept += 1;
            }
        }
        spans.truncate(kept);
        Ok(())
    }

    #[inline]
    fn expand_attribute_names(&self, attributes: &mut Attributes) -> Parsed {
        let (settings, namespaces) = (self.parser.settings.get(), &self.state.namespaces);
        // The expanded names without their prefixes, which two attributes may not share.
        let (mut identities, mut expanded) = (Vec::new(), String::new());
        for nth in 0..attributes.spans.len() {
            let name = &attributes.text[attributes.spans[nth].0.clone()];
            if name.bytes().any(|byte| byte == b':') {
                expanded.clear();
                let length = namespaces.expand(name, settings, &mut expanded)?.unwrap_or(0);
                let place = store(attributes, &expanded)?;
                self.parser.budget.check_memory(attributes.text.len())?;
                push(&mut identities, place.start..place.start + length)?;
                attributes.spans[nth].0 = place;
            }
        }
        match first_repeat(identities.len(), |nth| &attributes.text[identities[nth].clone()])? {
            Some(_) => Err(Fault::DuplicateAttribute.into()),
            None => Ok(()),
        }
    }

    #[inline]
    fn open_element(&mut self, name: &str, bindings: usize) -> Parsed {
        let (settings, OpenElements { names, stack }) =
            (self.parser.settings.get(), &mut self.state.elements);
        let start = names.len();
        append(names, name)?;
        let end = names.len();
        let is_expanded =
            settings.separator.is_some() && self.state.namespaces.expand(name, settings, names)?.is_some();
        if is_expanded {
            self.parser.budget.check_memory(names.len())?;
        }
        push(
            stack,
            OpenElement { written: (start, end), reported: if is_expanded { end } else { start }, bindings },
        )
    }

    /// What follows `</`.
    pub(super) fn end_tag(&mut self, scanner: &mut Scanner, start: usize) -> Stepped {
        let name_start = scanner.at;
        scanner.name()?;
        scanner.skip_name_characters(true);
        let name = scanner.since(name_start);
        scanner.skip_space();
        scanner.expect(b'>')?;
        let (elements, floor) =
            (&self.state.elements, self.state.entities.last().map_or(0, |open| open.depth));
        let Some(open) = elements.stack.last().filter(|_| elements.depth() > floor) else {
            return Err(Fault::AsyncEntity.into());
        };
        if name != &elements.names[open.written.0..open.written.1] {
            return Err(self.fail(Fault::TagMismatch, name_start).into());
        }
        self.emit(Event::EndElement(elements.innermost_name()), scanner.since(start))?;
        Ok(self.close_element()?)
    }

    #[inline]
    fn close_element(&mut self) -> Parsed {
        let Some(open) = self.state.elements.stack.pop() else { return Ok(()) };
        self.state.elements.names.truncate(open.written.0);
        while self.state.namespaces.count() > open.bindings {
            let prefix = self.state.namespaces.undeclare();
            self.offer(Event::EndNamespace(Some(prefix.as_str()).filter(|prefix| !prefix.is_empty())))?;
        }
        if self.state.elements.depth() == 0 && self.parser.subject == Subject::Document {
            self.state.phase = Phase::Epilog;
        }
        Ok(())
    }
}
