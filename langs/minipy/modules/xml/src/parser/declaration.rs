//! The XML declaration of a document, and the text declaration of an external entity.

use super::encodings::encoding_named;
use super::event::Event;
use super::fault::{Fault, Parsed};
use super::input::Encoding;
use super::run::{Phase, Run, Stepped};
use super::scanner::{Scanner, Stop, is_space};
use super::{ParameterEntities, Subject};

const OPENING: &str = "<?xml";

/// A pseudo-attribute, with the offsets of its name and of its value.
#[derive(Clone, Copy)]
struct Setting<'t> {
    name: &'t str,
    name_at: usize,
    value: &'t str,
    value_at: usize,
}

#[derive(Default)]
struct Declaration<'t> {
    version: Option<&'t str>,
    encoding: Option<Setting<'t>>,
    standalone: Option<bool>,
}

/// The error is the offset of the fault.
fn setting<'t>(scanner: &mut Scanner<'t>) -> Result<Option<Setting<'t>>, usize> {
    let is_apart = scanner.skip_space();
    if scanner.is_at_end() {
        return Ok(None);
    }
    let name_at = scanner.at;
    if !is_apart || !scanner.skip_while(|byte| byte.is_ascii() && byte != b'=' && !is_space(byte)) {
        return Err(scanner.at);
    }
    let name = scanner.since(name_at);
    scanner.skip_space();
    scanner.expect(b'=').map_err(|_| scanner.at)?;
    scanner.skip_space();
    let Ok(quote @ (b'"' | b'\'')) = scanner.peek() else { return Err(scanner.at) };
    scanner.at += 1;
    let value_at = scanner.at;
    scanner.skip_while(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let value = scanner.since(value_at);
    scanner.expect(quote).map_err(|_| scanner.at)?;
    Ok(Some(Setting { name, name_at, value, value_at }))
}

/// The scanner's text ends before the `?>`.
fn read<'t>(scanner: &mut Scanner<'t>, is_document: bool) -> Result<Declaration<'t>, usize> {
    let (mut declaration, mut next) = (Declaration::default(), setting(scanner)?);
    if let Some(Setting { name: "version", value, value_at, .. }) = next {
        let minor = value.strip_prefix("1.").unwrap_or_default();
        if minor.is_empty() || !minor.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(value_at);
        }
        (declaration.version, next) = (Some(value), setting(scanner)?);
    } else if is_document {
        return Err(next.map_or(scanner.at, |setting| setting.name_at));
    }
    if let Some(encoding @ Setting { name: "encoding", .. }) = next {
        if !encoding.value.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(encoding.value_at);
        }
        (declaration.encoding, next) = (Some(encoding), setting(scanner)?);
    } else if !is_document {
        return Err(next.map_or(scanner.at, |setting| setting.name_at));
    }
    match next {
        None => return Ok(declaration),
        Some(Setting { name: "standalone", value, value_at, .. }) if is_document => match value {
            "yes" | "no" => declaration.standalone = Some(value == "yes"),
            _ => return Err(value_at),
        },
        Some(other) => return Err(other.name_at),
    }
    scanner.skip_space();
    if scanner.is_at_end() { Ok(declaration) } else { Err(scanner.at) }
}

impl Run<'_> {
    /// Takes the declaration, if the input starts with one.
    pub(super) fn start(&mut self, scanner: &mut Scanner) -> Stepped {
        let mut ahead = *scanner;
        if !scanner.is_final && OPENING.starts_with(scanner.rest()) {
            return Err(Stop::Partial.into());
        }
        if scanner.rest().starts_with(OPENING) {
            ahead.at += "<?".len();
            if ahead.instruction()?.0 == "xml" {
                let text = &scanner.text[..ahead.at - "?>".len()];
                self.declare(
                    Scanner { text, at: scanner.at + OPENING.len(), ..ahead },
                    ahead.since(scanner.at),
                )?;
                *scanner = ahead;
            }
        }
        self.state.phase = match self.parser.subject {
            Subject::Document | Subject::Declarations => Phase::Prolog,
            Subject::Content => Phase::Content,
            Subject::Value => Phase::Value,
        };
        Ok(())
    }

    fn declare(&mut self, mut scanner: Scanner, source: &str) -> Parsed {
        let is_document = self.parser.subject == Subject::Document;
        let Declaration { version, encoding, standalone } = read(&mut scanner, is_document)
            .map_err(|at| self.fail(if is_document { Fault::XmlDecl } else { Fault::TextDecl }, at))?;
        if standalone == Some(true) {
            self.parser.dtd.borrow_mut().is_standalone = true;
            if self.parser.settings.get().parameter_entities == ParameterEntities::UnlessStandalone {
                self.parser.configure(|settings| settings.parameter_entities = ParameterEntities::Never);
            }
        }
        self.emit(Event::Declaration { version, encoding: encoding.map(|it| it.value), standalone }, source)?;
        let Some(setting) = encoding.filter(|_| self.parser.encoding.borrow().is_none()) else {
            return Ok(());
        };
        self.mark(setting.value_at);
        let in_use = self.input.encoding.as_ref();
        let declared = encoding_named(setting.value, in_use)?;
        let is_wide = |encoding: &Encoding| matches!(encoding, Encoding::Utf16 { .. });
        if in_use != Some(&declared) && (is_wide(&declared) || in_use.is_some_and(is_wide)) {
            return Err(Fault::IncorrectEncoding.into());
        }
        self.state.declared_encoding = Some(declared);
        Ok(())
    }
}
