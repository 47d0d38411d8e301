//! The parser's main loop, which takes tokens from the input or from the innermost open entity.

use std::borrow::Cow;

use minipy_core::runtime::recursion::check_interrupt;

use super::entities::OpenEntity;
use super::event::{Attributes, Event, Handler, Sink};
use super::fault::{Failure, Fault, Parsed, append};
use super::input::{Encoding, Input};
use super::namespaces::Namespaces;
use super::prolog::Prolog;
use super::scanner::{Scanned, Scanner, Stop};
use super::tags::{OpenElements, RawAttribute};
use super::{Parser, Subject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Before the first token, which may be the XML declaration.
    Start,
    /// Before the root element, or in an external DTD.
    Prolog,
    Content,
    Cdata,
    /// After the root element.
    Epilog,
    /// In an entity that is wanted only as text.
    Value,
}

/// What lasts from one piece of input to the next.
pub(super) struct State {
    pub phase: Phase,
    pub prolog: Prolog,
    pub entities: Vec<OpenEntity>,
    pub elements: OpenElements,
    pub namespaces: Namespaces,
    /// These two are kept only for their memory.
    pub raw_attributes: Vec<RawAttribute>,
    pub attributes: Attributes,
    /// The part of the input that may hold a declaration has been decoded.
    pub is_encoding_settled: bool,
    /// The encoding that the input is to change to.
    pub declared_encoding: Option<Encoding>,
    /// How much was held when parsing last got nowhere, or zero if it made progress.
    pub stalled_at: usize,
}

impl State {
    pub fn new(subject: Subject) -> State {
        State {
            phase: Phase::Start,
            prolog: Prolog::new(subject),
            entities: Vec::new(),
            elements: OpenElements::default(),
            namespaces: Namespaces::default(),
            raw_attributes: Vec::new(),
            attributes: Attributes::default(),
            is_encoding_settled: false,
            declared_encoding: None,
            stalled_at: 0,
        }
    }
}

/// One pass over the text that has been decoded.
pub(super) struct Run<'a> {
    pub parser: &'a Parser,
    pub input: &'a Input,
    pub state: &'a mut State,
    pub sink: &'a dyn Sink,
}

/// Why a step took no token.
pub(super) enum Halt {
    Stopped(Stop),
    Failed(Failure),
}

pub(super) type Stepped = Result<(), Halt>;

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stopped(stop)
    }
}

impl<F: Into<Failure>> From<F> for Halt {
    fn from(failure: F) -> Halt {
        Halt::Failed(failure.into())
    }
}

/// Section 2.11: a return, with the line feed after it if there is one, is a line feed.
pub(super) fn with_line_feeds(text: &str) -> Parsed<Cow<'_, str>> {
    if !text.contains('\r') {
        return Ok(Cow::Borrowed(text));
    }
    let mut normal = String::new();
    for (nth, line) in text.split('\r').enumerate() {
        append(&mut normal, if nth > 0 && !line.starts_with('\n') { "\n" } else { "" })?;
        append(&mut normal, line)?;
    }
    Ok(Cow::Owned(normal))
}

impl Run<'_> {
    /// Gives how much of the text it used.
    pub fn parse(&mut self, is_final: bool) -> Parsed<usize> {
        let input = self.input;
        let is_whole = is_final && !input.is_spoiled && input.raw.is_empty();
        let mut scanner = Scanner { is_final: is_whole, ..self.scanner_of(&input.text) };
        while !scanner.is_at_end() {
            let start = scanner.at;
            self.mark(start);
            if !self.step(&mut scanner)? {
                scanner.at = start;
                break;
            }
            self.parse_open_entities()?;
        }
        if input.is_spoiled {
            return Err(self.fail(Fault::InvalidToken, input.text.len()));
        }
        if is_final {
            self.mark(scanner.at);
            self.check_ending(scanner.is_at_end())?;
        }
        Ok(scanner.at)
    }

    pub fn scanner_of<'t>(&self, text: &'t str) -> Scanner<'t> {
        Scanner {
            text,
            at: 0,
            is_final: true,
            has_namespaces: self.parser.settings.get().separator.is_some(),
        }
    }

    /// Takes one token, and says whether there was a whole one.
    #[inline]
    fn step(&mut self, scanner: &mut Scanner) -> Parsed<bool> {
        check_interrupt()?;
        let outcome = match self.state.phase {
            Phase::Content => self.content(scanner),
            Phase::Cdata => self.cdata(scanner),
            Phase::Start => self.start(scanner),
            Phase::Prolog => self.prolog(scanner),
            Phase::Epilog => self.epilog(scanner),
            Phase::Value => self.include(scanner),
        };
        match outcome {
            Ok(()) => Ok(true),
            Err(Halt::Stopped(Stop::Partial)) => Ok(false),
            Err(Halt::Stopped(Stop::Invalid(at))) => Err(self.fail(Fault::InvalidToken, at)),
            Err(Halt::Failed(failure)) => Err(failure),
        }
    }

    /// The text of an internal entity is all there, so it is parsed to its end before any more of the input.
    #[inline]
    fn parse_open_entities(&mut self) -> Parsed {
        while let Some(open) = self.state.entities.last() {
            let (entity, nth) = (open.entity.clone(), self.state.entities.len() - 1);
            let mut scanner =
                Scanner { at: open.at, ..self.scanner_of(entity.value.as_deref().unwrap_or_default()) };
            if scanner.is_at_end() {
                self.close_entity()?;
            } else if self.step(&mut scanner)? {
                self.state.entities[nth].at = scanner.at;
            } else {
                return Err(Fault::UnclosedToken.into());
            }
        }
        Ok(())
    }

    fn close_entity(&mut self) -> Parsed {
        let Some(open) = self.state.entities.pop() else { return Ok(()) };
        match self.state.phase {
            Phase::Cdata => Err(Fault::UnclosedCdataSection.into()),
            Phase::Prolog if open.is_between_declarations && !self.state.prolog.is_between_declarations() => {
                Err(Fault::IncompletePe.into())
            }
            _ if open.depth != self.state.elements.depth() => Err(Fault::AsyncEntity.into()),
            _ => Ok(()),
        }
    }

    fn check_ending(&self, is_all_used: bool) -> Parsed {
        let (state, subject) = (&*self.state, self.parser.subject);
        let fault = match state.phase {
            _ if !self.input.raw.is_empty() && self.input.encoding == Some(Encoding::Utf8) => {
                Fault::PartialChar
            }
            Phase::Cdata => Fault::UnclosedCdataSection,
            Phase::Prolog if state.prolog.is_ignoring() => Fault::Syntax,
            _ if !is_all_used || !self.input.raw.is_empty() => Fault::UnclosedToken,
            Phase::Epilog => return Ok(()),
            _ if subject == Subject::Document => Fault::NoElements,
            Phase::Content if state.elements.depth() > 0 => Fault::AsyncEntity,
            Phase::Prolog if !state.prolog.is_complete() => Fault::IncompletePe,
            _ => return Ok(()),
        };
        Err(fault.into())
    }

    /// Whether tokens come from the input. Those of an entity all have the position of the reference to it.
    #[inline]
    pub fn is_in_input(&self) -> bool {
        self.state.entities.is_empty()
    }

    /// Sets the parser's position to an offset in the current text.
    #[inline]
    pub fn mark(&self, at: usize) {
        if self.is_in_input() {
            self.parser.mark.set(at);
        }
    }

    #[cold]
    pub fn fail(&self, fault: Fault, at: usize) -> Failure {
        self.mark(at);
        fault.into()
    }

    /// For text that is all there, in which an unfinished token is an invalid one.
    pub fn complete<T>(&self, scanned: Scanned<T>, start: Option<usize>) -> Parsed<T> {
        scanned.map_err(|stop| match (stop, start) {
            (_, None) => Fault::InvalidToken.into(),
            (Stop::Invalid(at), _) | (Stop::Partial, Some(at)) => self.fail(Fault::InvalidToken, at),
        })
    }

    /// Reports the event if it is wanted, and says whether it was.
    #[inline]
    pub fn offer(&self, event: Event) -> Parsed<bool> {
        let is_wanted = self.sink.wants(event.handler());
        if is_wanted {
            self.sink.report(&event)?;
        }
        Ok(is_wanted)
    }

    /// Reports the event, or else its source to the default handler.
    #[inline]
    pub fn emit(&self, event: Event, source: &str) -> Parsed {
        if self.offer(event)? { Ok(()) } else { self.pass_on(source) }
    }

    pub fn pass_on(&self, source: &str) -> Parsed {
        self.offer(Event::Default(source)).map(drop)
    }

    pub fn comment(&self, text: &str, source: &str) -> Parsed {
        if !self.sink.wants(Handler::Comment) {
            return self.pass_on(source);
        }
        self.emit(Event::Comment(&with_line_feeds(text)?), source)
    }

    pub fn instruction(&self, target: &str, data: &str, source: &str) -> Parsed {
        if target == "xml" {
            return Err(Fault::MisplacedXmlPi.into());
        }
        self.emit(Event::Instruction { target, data: &with_line_feeds(data)? }, source)
    }
}
