//! `Pattern.sub` and `Match.expand`, and the templates that they fill in.

use std::ops::Range;

use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call1, call2, lookup_special};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{NONE, Tuple, type_name};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::text::shared::{Text, push_repeated};
use tracewright::{Frozen, Gc, Object, Str, Value, new, opaque};

use crate::catalogue;
use crate::engine::Mode;
use crate::found::{Match, no_such_group};
use crate::matches::Matches;
use crate::pattern::Pattern;
use crate::pieces::{allowance, tuple_of};
use crate::subject::Subject;

/// A replacement that `re._parser` has parsed.
#[derive(Object)]
#[object(family = catalogue::TEMPLATE)]
pub(crate) struct Template {
    /// There is a group between each two.
    literals: Tuple,
    groups: Gc<Frozen<usize>>,
}

pub(crate) const TEMPLATE: TypeDef = TypeDef::new("SRE_Template", &[]).module("_sre");

impl Template {
    pub fn new(items: Gc<List>) -> PyResult<Gc<Template>> {
        let (items, invalid) = (items.to_tuple(), || type_error("invalid template"));
        if items.len().is_multiple_of(2) {
            return Err(invalid());
        }
        let number_at = |nth: usize| {
            let number =
                exact_int(items.get(2 * nth + 1)).ok_or_else(|| type_error("an integer is required"))?;
            number.as_int().and_then(|number| usize::try_from(number).ok()).ok_or_else(invalid)
        };
        let groups = (0..items.len() / 2).map(number_at).collect::<PyResult<Vec<usize>>>()?;
        let literals = tuple_of(groups.len() + 1, |nth| Ok(items.get(2 * nth)))?;
        class_on_demand(catalogue::TEMPLATE)?;
        Ok(new!(Template { literals: literals, groups: Frozen::try_from_slice(&groups)? }))
    }

    /// The library keeps a cache of templates, and each pattern keeps its latest, which saves a call.
    fn of(pattern: Gc<Pattern>, text: Text) -> PyResult<Gc<Template>> {
        let is_latest =
            text.alike(pattern.template_source.get()).is_some_and(|latest| latest.equals(text.data));
        if let Some(template) = pattern.template.get().filter(|_| is_latest) {
            return Ok(template);
        }
        let made = call2(library("re", "_compile_template")?, Value::object(pattern), text.value())?;
        let complaint =
            || error!(RuntimeError, "the result of compiling a replacement string is {}", type_name(made));
        let template = made.downcast().ok_or_else(complaint)?;
        pattern.template_source.set(text.value());
        pattern.template.set(Some(template));
        Ok(template)
    }
}

/// A replacement that is not a function.
fn replacement_text(replacement: Value) -> PyResult<Text> {
    if let Some(data) = plain(replacement).downcast() {
        return Ok(Text { data, is_str: true });
    }
    let complaint = || type_error_about("decoding to str: need a bytes-like object, {} found", replacement);
    Ok(Text { data: bytes_of_buffer(replacement)?.ok_or_else(complaint)?, is_str: false })
}

/// The result as it grows, which has the type of the subject.
struct Output<'a> {
    subject: &'a Subject,
    bytes: Vec<u8>,
    /// How many pieces it has, for a message.
    pieces: usize,
}

impl Output<'_> {
    #[inline]
    fn add_part(&mut self, range: Range<usize>) -> PyResult<()> {
        self.pieces += usize::from(!range.is_empty());
        self.subject.append(range, &mut self.bytes)
    }

    #[inline]
    fn add(&mut self, piece: Value) -> PyResult<()> {
        let data = if self.subject.is_str { plain(piece).downcast::<Str>() } else { bytes_of_buffer(piece)? };
        let data = data.ok_or_else(|| {
            let expected = if self.subject.is_str { "str instance" } else { "a bytes-like object" };
            error!(
                TypeError,
                "sequence item {}: expected {expected}, {} found",
                self.pieces,
                type_name(piece)
            )
        })?;
        self.pieces += 1;
        push_repeated(&mut self.bytes, data.as_bytes(), 1)
    }

    /// `offsets` says what a group captured.
    fn fill(
        &mut self,
        template: &Template,
        groups: usize,
        offsets: impl Fn(usize) -> Option<(usize, usize)>,
    ) -> PyResult<()> {
        self.add(template.literals.get(0))?;
        for (group, literal) in template.groups.iter().zip(template.literals.iter().skip(1)) {
            if group > groups {
                return Err(no_such_group());
            } else if let Some((start, end)) = offsets(group) {
                self.add_part(start.min(self.subject.size)..end.min(self.subject.size))?;
            }
            self.add(literal)?;
        }
        Ok(())
    }

    fn finish(self) -> PyResult {
        let data = Str::try_new(&self.bytes)?;
        Ok(if self.subject.is_str { Value::object(data) } else { bytes_of(data) })
    }
}

pub(crate) fn expand(this: Gc<Match>, replacement: Value) -> PyResult {
    let template = Template::of(this.pattern, replacement_text(replacement)?)?;
    if template.groups.is_empty() {
        return Ok(template.literals.get(0));
    }
    Subject::of(this.string)?.lend(|subject| {
        let mut out = Output { subject, bytes: Vec::new(), pieces: 0 };
        out.fill(&template, this.pattern.groups, |group| this.offsets(group))?;
        out.finish()
    })
}

#[derive(Clone, Copy)]
enum Replacement {
    Literal(Value),
    Template(Gc<Template>),
    Function(Value),
}

impl Replacement {
    fn of(pattern: Gc<Pattern>, replacement: Value) -> PyResult<Replacement> {
        if !replacement.is::<Str>() && lookup_special(replacement, Special::Call).is_some() {
            return Ok(Replacement::Function(replacement));
        }
        let text = replacement_text(replacement)?;
        Ok(if text.bytes().contains(&b'\\') {
            Replacement::Template(Template::of(pattern, text)?)
        } else {
            Replacement::Literal(text.value())
        })
    }
}

/// The new text, and how many replacements it has.
pub(crate) fn substitute(
    pattern: Gc<Pattern>,
    replacement: Value,
    string: Value,
    limit: Option<i64>,
) -> PyResult<(Value, usize)> {
    let replacement = Replacement::of(pattern, replacement)?;
    Subject::held(string)?.lend(|subject| {
        Matches::within(pattern, subject, (None, None), |matches| {
            let (mut out, mut last, mut count) = (Output { subject, bytes: Vec::new(), pieces: 0 }, 0, 0);
            while count < allowance(limit)
                && let Some(span) = matches.next(Mode::Search)?
            {
                if count == 0 {
                    // The result is usually about as long as the subject. If there is no such room, it may yet fit.
                    _ = out.bytes.try_reserve(subject.size.saturating_add(16));
                }
                out.add_part(last..span.0)?;
                match replacement {
                    Replacement::Literal(piece) => out.add(piece)?,
                    Replacement::Template(template) => out.fill(&template, pattern.groups, |group| {
                        if group == 0 { Some(span) } else { matches.span(group) }
                    })?,
                    Replacement::Function(function) => {
                        match call1(function, Value::object(matches.object(span)?))? {
                            piece if piece == NONE => {}
                            piece => out.add(piece)?,
                        }
                    }
                }
                (last, count) = (span.1, count + 1);
            }
            if count == 0 {
                return Ok((if string.is::<Bytes>() { string } else { subject.slice(0..subject.size)? }, 0));
            }
            out.add_part(last..subject.size)?;
            Ok((out.finish()?, count))
        })
    })
}

#[opaque]
pub(crate) fn substitute_all(pattern: Gc<Pattern>, replacement: Value, string: Value) -> PyResult {
    Ok(substitute(pattern, replacement, string, None)?.0)
}
