//! A parser of XML 1.0 and its namespaces that takes its input in pieces, and reports as expat does.
//!
//! | Stage | Files |
//! |---|---|
//! | Bytes become checked UTF-8 | `input`, `encodings`, `declaration` |
//! | Text becomes tokens | `scanner`, `prolog_tokens` |
//! | Tokens become events | `prolog`, `definitions`, `content`, `tags`, `namespaces` |
//! | References are replaced | `entities`, `values` |
//!
//! A token that the input cuts short is scanned again from its start when more has come. Waiting until the unparsed text
//! has doubled keeps that linear. Open elements, entities and groups are on stacks of our own, so nothing recurses.
//!
//! Handlers run in the middle of a [`Run`], and may ask the [`Parser`] where it is, change its settings or start a parser
//! for an external entity. So while one runs, only `State` is borrowed mutably, and the DTD is not borrowed at all.

mod content;
mod declaration;
mod definitions;
mod encodings;
mod entities;
mod event;
mod fault;
mod input;
mod namespaces;
mod prolog;
mod prolog_tokens;
mod run;
mod scanner;
mod tags;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use minipy_core::error;
use tracewright::heap;

use encodings::encoding_named;
pub(crate) use entities::Limit;
use entities::{Budget, Dtd};
pub(crate) use event::{Attributes, Event, Handler, Location, Particle, Quantifier, Shape, Sink};
pub(crate) use fault::{Failure, Fault, Parsed};
pub(crate) use input::Position;
use input::{Encoding, Input};
use run::{Run, State};

/// Input is decoded in pieces of this size, so that a large document is never copied whole.
const PIECE: usize = 1 << 16;
/// About how much memory a parser takes before it has any input.
const IDLE_SIZE: usize = 2 << 10;

/// What a parser reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Document,
    /// An external general entity.
    Content,
    /// The external subset, or an external parameter entity between declarations.
    Declarations,
    /// An external parameter entity within the value of another entity.
    Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParameterEntities {
    Never,
    UnlessStandalone,
    Always,
}

/// The parser of an external entity starts with those of its parent.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// What goes between a namespace and a local name. Without it, names are left as they are.
    pub separator: Option<Option<char>>,
    /// A name's prefix follows its local name.
    pub keeps_prefixes: bool,
    pub expands_entities: bool,
    pub parameter_entities: ParameterEntities,
    /// It waits for the unparsed text to double before it looks at an unfinished token again.
    pub defers: bool,
}

pub(crate) struct Parser {
    subject: Subject,
    pub settings: Cell<Settings>,
    /// The encoding that overrides the document's own.
    encoding: RefCell<Option<String>>,
    pub base: RefCell<Option<String>>,
    /// An external subset is to be asked for even if the document names none.
    pub uses_foreign_dtd: Cell<bool>,
    pub has_started: Cell<bool>,
    is_finished: Cell<bool>,
    pub fault: Cell<Option<Fault>>,
    input: RefCell<Input>,
    /// The offset in the input's text of the latest event or fault.
    mark: Cell<usize>,
    state: RefCell<State>,
    dtd: Rc<RefCell<Dtd>>,
    budget: Rc<Budget>,
}

impl Parser {
    pub fn new(encoding: Option<String>, separator: Option<Option<char>>) -> Parser {
        let settings = Settings {
            separator,
            keeps_prefixes: false,
            expands_entities: true,
            parameter_entities: ParameterEntities::Never,
            defers: true,
        };
        Parser::of(Subject::Document, settings, encoding, Rc::default(), Rc::new(Budget::new()))
    }

    fn of(
        subject: Subject,
        settings: Settings,
        encoding: Option<String>,
        dtd: Rc<RefCell<Dtd>>,
        budget: Rc<Budget>,
    ) -> Parser {
        heap::note_external(IDLE_SIZE);
        Parser {
            subject,
            settings: Cell::new(settings),
            encoding: RefCell::new(encoding),
            base: RefCell::new(None),
            uses_foreign_dtd: Cell::new(false),
            has_started: Cell::new(false),
            is_finished: Cell::new(false),
            fault: Cell::new(None),
            input: RefCell::new(Input::new()),
            mark: Cell::new(0),
            state: RefCell::new(State::new(subject)),
            dtd,
            budget,
        }
    }

    /// A parser for the external entity whose reference was reported with this context.
    pub fn for_entity(&self, context: Option<&str>, encoding: Option<String>) -> Parsed<Parser> {
        let subject = match context {
            Some(_) => Subject::Content,
            None if self.dtd.borrow().included.is_some() => Subject::Value,
            None => Subject::Declarations,
        };
        let mut parser =
            Parser::of(subject, self.settings.get(), encoding, self.dtd.clone(), self.budget.clone());
        parser.state.get_mut().namespaces.restore(context.unwrap_or_default())?;
        Ok(parser)
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
    }

    /// The limits on the expansion of entities and on memory. Only a document's own parser may change them.
    pub fn limits(&self) -> Option<[&Limit; 2]> {
        (self.subject == Subject::Document).then(|| [&self.budget.expansion, &self.budget.memory])
    }

    /// Says that the input is text, whose declaration of an encoding no longer applies.
    pub fn expect_utf8(&self) {
        if !self.has_started.get() {
            self.encoding.replace(Some("UTF-8".to_owned()));
        }
    }

    /// That of the current event or of the fault, and otherwise of the first text that is still to be parsed.
    pub fn position(&self) -> Position {
        let position = self.input.borrow().position_at(self.mark.get());
        if self.has_started.get() { position } else { Position { byte: -1, ..position } }
    }

    /// The input from the current event on, if a handler is running.
    pub fn context(&self) -> Option<Vec<u8>> {
        self.state.try_borrow().is_err().then(|| self.input.borrow().source_from(self.mark.get()))
    }

    pub fn feed(&self, data: &[u8], is_final: bool, sink: &dyn Sink) -> Parsed {
        let mut state = self
            .state
            .try_borrow_mut()
            .map_err(|_| error!(RuntimeError, "cannot parse from within one of the parser's handlers"))?;
        if self.is_finished.get() {
            self.fault.set(Some(Fault::Finished));
        }
        if let Some(fault) = self.fault.get() {
            return Err(fault.into());
        }
        self.has_started.set(true);
        if matches!(self.subject, Subject::Declarations | Subject::Value) {
            self.dtd.borrow_mut().has_read_entity = true;
        }
        let outcome = self.feed_pieces(&mut state, data, is_final, sink);
        match outcome {
            Ok(()) => self.is_finished.set(is_final),
            Err(Failure::Document(fault)) => self.fault.set(Some(fault)),
            Err(Failure::Guest(_) | Failure::OutOfMemory) => self.is_finished.set(true),
        }
        if is_final || outcome.is_err() {
            // This frees the buffers, and closes the entities that were open, which other parsers may share.
            *state = State::new(self.subject);
        } else {
            heap::note_external(data.len().min(PIECE));
        }
        outcome
    }

    fn feed_pieces(&self, state: &mut State, mut data: &[u8], is_final: bool, sink: &dyn Sink) -> Parsed {
        self.budget.note_input(data.len(), self.subject == Subject::Document)?;

        let mut held = self.input.borrow().held();
        let may_wait = !is_final && self.settings.get().defers && held + data.len() < 2 * state.stalled_at;
        let mut has_advanced = false;
        loop {
            // A piece is never less than what is held, so a long token is scanned only a few times.
            let (piece, rest) = data.split_at(data.len().min(PIECE.max(held)));
            data = rest;
            let is_last = is_final && data.is_empty();
            self.receive(piece, is_last)?;
            if !may_wait {
                has_advanced |= self.parse_received(state, is_last, sink)?;
            }
            held = self.input.borrow().held();
            if data.is_empty() {
                break;
            }
        }
        if !may_wait {
            state.stalled_at = if has_advanced { 0 } else { held };
        }
        Ok(())
    }

    fn receive(&self, piece: &[u8], is_final: bool) -> Parsed {
        let needs_encoding = self.input.borrow().encoding.is_none();
        let name = if needs_encoding { self.encoding.borrow().clone() } else { None };
        let named = name.map(|name| encoding_named(&name, None)).transpose()?;
        let mut input = self.input.borrow_mut();
        input.raw.try_reserve(piece.len())?;
        input.raw.extend_from_slice(piece);
        if needs_encoding {
            input.detect(named, is_final);
        }
        Ok(())
    }

    fn decode(&self, most: usize) -> Parsed {
        let mut input = self.input.borrow_mut();
        let count = most.min(input.raw.len());
        input.decode(count)
    }

    /// Says whether any text was used.
    fn parse_received(&self, state: &mut State, is_final: bool, sink: &dyn Sink) -> Parsed<bool> {
        let mut has_advanced = false;
        // A declaration may change the encoding of all that follows the first `>`.
        let first_end = match &*self.input.borrow() {
            Input { encoding: Some(Encoding::Utf8), raw, .. } if !state.is_encoding_settled => {
                memchr::memchr(b'>', raw)
            }
            _ => None,
        };
        if let Some(end) = first_end {
            self.decode(end + 1)?;
            state.is_encoding_settled = true;
            if self.input.borrow().text.starts_with("<?xml") {
                has_advanced = self.parse_text(state, false, sink)?;
            }
        }
        self.decode(usize::MAX)?;
        Ok(self.parse_text(state, is_final, sink)? || has_advanced)
    }

    fn parse_text(&self, state: &mut State, is_final: bool, sink: &dyn Sink) -> Parsed<bool> {
        let used = Run { parser: self, input: &self.input.borrow(), state, sink }.parse(is_final)?;
        let mut input = self.input.borrow_mut();
        input.discard(used);
        self.mark.set(0);
        if let Some(encoding) = state.declared_encoding.take() {
            input.encoding = Some(encoding);
        }
        Ok(used > 0)
    }
}
