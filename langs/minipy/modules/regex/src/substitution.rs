//! `Pattern.sub` and `Match.expand`, and the templates that they fill in.

use minipy_core::buffers::access::bytes_of_buffer;
use minipy_core::containers::list::List;
use minipy_core::error;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call2, lookup_special};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{Tuple, type_name};
use minipy_core::text::shared::Text;
use tracewright::{Frozen, Gc, Object, Str, Value, new, opaque};

use crate::callbacks::replace_by_calls;
use crate::catalogue;
use crate::engine::Mode;
use crate::found::{Match, no_such_group};
use crate::matches::Matches;
use crate::output::Output;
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

/// Adds a template's text. `offsets` says what each of so many groups captured.
fn fill(
    out: &mut Output,
    subject: &Subject,
    template: &Template,
    groups: usize,
    offsets: impl Fn(usize) -> Option<(usize, usize)>,
) -> PyResult<()> {
    out.add(template.literals.get(0))?;
    for (group, literal) in template.groups.iter().zip(template.literals.iter().skip(1)) {
        if group > groups {
            return Err(no_such_group());
        } else if let Some((start, end)) = offsets(group) {
            out.add_part(subject, start.min(subject.size)..end.min(subject.size))?;
        }
        out.add(literal)?;
    }
    Ok(())
}

pub(crate) fn expand(this: Gc<Match>, replacement: Value) -> PyResult {
    let template = Template::of(this.pattern, replacement_text(replacement)?)?;
    if template.groups.is_empty() {
        return Ok(template.literals.get(0));
    }
    Subject::of(this.string)?.lend(|subject| {
        let mut out = Output::new(subject);
        fill(&mut out, subject, &template, this.pattern.groups, |group| this.offsets(group))?;
        out.finish()
    })
}

/// The new text, and how many replacements it has.
pub(crate) fn substitute(
    pattern: Gc<Pattern>,
    replacement: Value,
    string: Value,
    limit: Option<i64>,
) -> PyResult<(Value, usize)> {
    if !replacement.is::<Str>() && lookup_special(replacement, Special::Call).is_some() {
        return Subject::held(string)?.lend(|subject| {
            replace_by_calls(pattern, replacement, subject, allowance(limit))?.finish_with_rest(subject)
        });
    }
    let text = replacement_text(replacement)?;
    let template = text.bytes().contains(&b'\\').then(|| Template::of(pattern, text)).transpose()?;
    Subject::of(string)?.lend(|subject| {
        Matches::within(pattern, subject, (None, None), |matches| {
            let (mut out, literal) = (Output::new(subject), text.value());
            while out.matches < allowance(limit)
                && let Some(span) = matches.next(Mode::Search)?
            {
                out.reach(subject, span)?;
                let offsets = |group| if group == 0 { Some(span) } else { matches.span(group) };
                match template {
                    Some(template) => fill(&mut out, subject, &template, pattern.groups, offsets)?,
                    None => out.add(literal)?,
                }
            }
            out.finish_with_rest(subject)
        })
    })
}

#[opaque]
pub(crate) fn substitute_all(pattern: Gc<Pattern>, replacement: Value, string: Value) -> PyResult {
    Ok(substitute(pattern, replacement, string, None)?.0)
}
