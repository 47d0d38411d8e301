//! What stands between tags, and after the root element.

use super::entities::predefined;
use super::event::{Event, Handler};
use super::fault::{Fault, Parsed};
use super::input::Encoding;
use super::prolog_tokens::Token;
use super::run::{Phase, Run, Stepped};
use super::scanner::{Reference, Scanned, Scanner, Stop, set_of};

/// The bytes at which a piece of text may end, without and with the line feed.
const TEXT_ENDS: [[bool; 256]; 2] = [set_of(b"<&]\r"), set_of(b"<&]\r\n")];
const CDATA_ENDS: [[bool; 256]; 2] = [set_of(b"]\r"), set_of(b"]\r\n")];
/// Expat reports text that is not in UTF-8 in pieces of this many bytes, which shows through `buffer_size`.
const CONVERTED_PIECE: usize = 1024;
const CDATA_END: &str = "]]>";

/// Moves to the end of a piece of text, which is before any `]]>` or what may yet become one.
#[inline]
fn skip_text(scanner: &mut Scanner, ends: &[bool; 256]) {
    loop {
        scanner.skip_while(|byte| !ends[usize::from(byte)]);
        let rest = scanner.rest();
        if !rest.starts_with(']')
            || rest.starts_with(CDATA_END)
            || !scanner.is_final && CDATA_END.starts_with(rest)
        {
            break;
        }
        scanner.at += 1;
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn content(&mut self, scanner: &mut Scanner) -> Stepped {
        let start = scanner.at;
        if scanner.take(b'<')? {
            return self.markup(scanner, start);
        }
        if scanner.take(b'&')? {
            let reference = scanner.reference()?;
            return Ok(self.reference(reference, scanner.since(start))?);
        }
        let text = self.text(scanner, &TEXT_ENDS);
        if scanner.rest().starts_with(CDATA_END) && !matches!(text, Ok("\n" | "\r")) {
            return Err(Stop::Invalid(scanner.at + 2).into());
        }
        Ok(self.emit_text(text?, scanner.since(start))?)
    }

    #[inline]
    fn emit_text(&self, mut text: &str, source: &str) -> Parsed {
        while text.len() > CONVERTED_PIECE
            && self.is_in_input()
            && self.input.encoding != Some(Encoding::Utf8)
            && self.sink.wants(Handler::CharacterData)
        {
            let (piece, rest) = text.split_at(text.floor_char_boundary(CONVERTED_PIECE));
            self.offer(Event::Text(piece))?;
            text = rest;
        }
        self.emit(Event::Text(text), source)
    }

    /// One piece of text, or one end of a line.
    #[inline]
    fn text<'t>(&self, scanner: &mut Scanner<'t>, ends: &[[bool; 256]; 2]) -> Scanned<&'t str> {
        let (start, ends) = (scanner.at, &ends[usize::from(!self.sink.joins_lines())]);
        if scanner.take(b'\r')? {
            // The lines of an entity have been normalised, so its returns stand for references to that character.
            if !self.is_in_input() {
                return Ok("\r");
            }
            scanner.at += usize::from(scanner.peek_past_end()? == Some(b'\n'));
            return Ok("\n");
        }
        if ends[usize::from(b'\n')] && scanner.take(b'\n')? {
            return Ok("\n");
        }
        skip_text(scanner, ends);
        if scanner.at == start { Err(Stop::Partial) } else { Ok(scanner.since(start)) }
    }

    pub(super) fn cdata(&mut self, scanner: &mut Scanner) -> Stepped {
        let start = scanner.at;
        if scanner.rest().starts_with(CDATA_END) {
            scanner.at += CDATA_END.len();
            self.state.phase = Phase::Content;
            return Ok(self.emit(Event::EndCdata, CDATA_END)?);
        }
        let text = self.text(scanner, &CDATA_ENDS)?;
        Ok(self.emit_text(text, scanner.since(start))?)
    }

    /// What follows `<`.
    #[inline]
    fn markup(&mut self, scanner: &mut Scanner, start: usize) -> Stepped {
        if scanner.take(b'/')? {
            return self.end_tag(scanner, start);
        }
        if scanner.take(b'?')? {
            let (target, data) = scanner.instruction()?;
            return Ok(self.instruction(target, data, scanner.since(start))?);
        }
        if !scanner.take(b'!')? {
            return self.start_tag(scanner, start);
        }
        if scanner.take(b'-')? {
            let text = scanner.comment()?;
            return Ok(self.comment(text, scanner.since(start))?);
        }
        b"[CDATA[".iter().try_for_each(|&byte| scanner.expect(byte))?;
        self.state.phase = Phase::Cdata;
        Ok(self.emit(Event::StartCdata, scanner.since(start))?)
    }

    fn reference(&mut self, reference: Reference, source: &str) -> Parsed {
        let character = match reference {
            Reference::Character(character) => character.ok_or(Fault::BadCharRef)?,
            Reference::Entity(name) => match predefined(name) {
                Some(character) => character,
                None => return self.general_entity(name, source),
            },
        };
        self.emit(Event::Text(character.encode_utf8(&mut [0; 4])), source)
    }

    pub(super) fn epilog(&mut self, scanner: &mut Scanner) -> Stepped {
        let start = scanner.at;
        let token = scanner.prolog_token()?;
        let source = scanner.since(start);
        Ok(match token {
            Token::Space => self.pass_on(source),
            Token::Comment(text) => self.comment(text, source),
            Token::Instruction(target, data) if target != "xml" => self.instruction(target, data, source),
            _ => Err(Fault::JunkAfterDocElement.into()),
        }?)
    }
}
