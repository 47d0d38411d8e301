//! Running a multibyte codec over a text, with its error handler.

use minipy_builtins::text::codec::recovery::{
    Decoding, codec_error, handler_name, recover_encoding, reserve,
};
use minipy_core::runtime::errors::{PyResult, check_room};
use minipy_core::text::shared::Text;
use minipy_core::text::utf8;
use tracewright::{Gc, Str};

use crate::multibyte::scheme::{Input, Scheme, State, Stop};

const ILLEGAL: &str = "illegal multibyte sequence";
const INCOMPLETE: &str = "incomplete multibyte sequence";

#[derive(Clone, Copy)]
pub(super) struct Codec {
    pub name: &'static str,
    pub scheme: &'static dyn Scheme,
}

impl Codec {
    /// Appends the encoding. Gives the end of the text, which was left if what follows may combine with it.
    pub fn encode(
        self,
        state: &mut State,
        text: Gc<Str>,
        errors: Option<Gc<Str>>,
        is_final: bool,
        out: &mut Vec<u8>,
    ) -> PyResult<Gc<Str>> {
        check_room(8 * text.len())?;
        let (extends_ascii, mut offset, mut position) = (self.scheme.extends_ascii(), 0, 0);
        while let Some(&lead) = text.as_bytes().get(offset) {
            if extends_ascii && lead.is_ascii() {
                out.push(lead);
                (offset, position) = (offset + 1, position + 1);
                continue;
            }
            let (sequence, after) = text.as_bytes()[offset..].split_at(utf8::width(lead));
            let input = Input { character: utf8::decode(sequence), after, is_final };
            let count = match self.scheme.write(state, input, out) {
                Ok(count) => count,
                Err(Stop::Incomplete) => break,
                Err(Stop::Invalid(count)) if handler_name(&errors) == b"ignore" => count,
                Err(Stop::Invalid(count)) => {
                    let error = codec_error(
                        self.name,
                        Text { data: text, is_str: true },
                        position..position + count,
                        ILLEGAL,
                    );
                    let (replacement, resumption) = recover_encoding(errors, error, text)?;
                    self.put_replacement(state, replacement, out)?;
                    (offset, position) = (utf8::offset_of(text, resumption), resumption);
                    continue;
                }
            };
            offset += sequence.len() + utf8::prefix_length(after, count - 1);
            position += count;
        }
        Ok(Str::new(&text.as_bytes()[offset..]))
    }

    fn put_replacement(self, state: &mut State, replacement: Text, out: &mut Vec<u8>) -> PyResult<()> {
        reserve(out, 8 * replacement.data.len())?;
        if replacement.is_str {
            self.encode(state, replacement.data, None, true, out)?;
        } else {
            out.extend(replacement.bytes());
        }
        Ok(())
    }

    /// The text, and the bytes of an unfinished character, of which there are none if `is_final`.
    pub fn decode(
        self,
        state: &mut State,
        data: Gc<Str>,
        errors: Option<Gc<Str>>,
        is_final: bool,
    ) -> PyResult<(Gc<Str>, Gc<Str>)> {
        let (mut job, extends_ascii) = (Decoding::new(self.name, data, errors)?, self.scheme.extends_ascii());
        while let rest @ [lead, ..] = &job.data.as_bytes()[job.position..] {
            if extends_ascii && lead.is_ascii() {
                job.out.push(*lead);
                job.position += 1;
                continue;
            }
            match self.scheme.read(state, rest, &mut job.out) {
                Ok(length) => job.position += length,
                Err(Stop::Invalid(length)) => job.recover(length, ILLEGAL)?,
                Err(Stop::Incomplete) if is_final => job.recover(rest.len(), INCOMPLETE)?,
                Err(Stop::Incomplete) => break,
            }
        }
        Ok((job.text()?, Str::new(job.rest())))
    }
}
