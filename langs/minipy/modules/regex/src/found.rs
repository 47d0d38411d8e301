//! `re.Match`.

use minipy_core::containers::dict::Dict;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::conversions::{repr, try_index};
use minipy_core::runtime::bootstrap::itself;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, new_error};
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::values::{NONE, Tuple, pair, present};
use minipy_core::text::bytes::Bytes;
use minipy_core::text::utf8;
use minipy_core::{constant, getter, method};
use tracewright::{Args, Frozen, Gc, Object, Str, Value, opaque, traced};

use crate::catalogue;
use crate::engine::Workspace;
use crate::pattern::Pattern;
use crate::pieces::tuple_of;
use crate::subject::{Place, Subject, slice_of};
use crate::substitution::expand;

#[derive(Object)]
#[object(family = catalogue::MATCH)]
pub(crate) struct Match {
    pub pattern: Gc<Pattern>,
    pub string: Value,
    /// The string's text, unless it is a buffer, which is read again whenever a group is asked for.
    pub text: Option<Gc<Str>>,
    pub is_str: bool,
    pub is_narrow: bool,
    /// The last group to close, or zero.
    pub last_group: u32,
    /// `pos` and `endpos`.
    pub first_index: usize,
    pub last_index: usize,
    pub start: Place,
    pub end: Place,
    /// The offsets of the groups, unless none has closed.
    pub marks: Option<Gc<Frozen<usize>>>,
}

type M = Gc<Match>;

#[traced]
#[cold]
pub(crate) fn no_such_group() -> Gc<Exception> {
    new_error(Exc::IndexError, "no such group")
}

impl Match {
    #[inline]
    pub fn offsets(&self, group: usize) -> Option<(usize, usize)> {
        match group {
            0 => Some((self.start.offset, self.end.offset)),
            _ => Workspace::span_in(self.marks?.as_slice(), group - 1),
        }
    }

    #[inline]
    fn text_of(&self, group: usize, default: Value) -> PyResult {
        let Some((start, end)) = self.offsets(group) else { return Ok(default) };
        match self.text {
            Some(text) if end - start == text.len() && self.string.is::<Bytes>() => Ok(self.string),
            Some(text) => slice_of(text, self.is_str, start..end),
            None => self.copy_of(start, end),
        }
    }

    #[inline(never)]
    fn copy_of(&self, start: usize, end: usize) -> PyResult {
        Subject::of(self.string)?
            .lend(|subject| subject.slice(start.min(subject.size)..end.min(subject.size)))
    }
}

/// The number of a group that is given by its number or its name, or left out.
#[traced]
#[inline]
fn number_of(this: M, group: Value) -> PyResult<usize> {
    let number = match group.as_int() {
        Some(number) => number,
        None if group.is_empty() => 0,
        None => look_up(this.pattern, group)?,
    };
    if number as usize <= this.pattern.groups { Ok(number as usize) } else { Err(no_such_group()) }
}

/// It is negative if there is no such group.
#[opaque]
fn look_up(pattern: Gc<Pattern>, group: Value) -> PyResult<i64> {
    let number = match if group.is::<Str>() { None } else { try_index(group)? } {
        None if pattern.numbers.len() > 0 => pattern.numbers.get(group)?,
        number => number,
    };
    Ok(number.and_then(Value::as_int).unwrap_or(-1))
}

#[opaque(writes())]
fn fixed_text(this: M, group: usize) -> PyResult {
    this.text_of(group, NONE)
}

/// Reading a buffer may run guest code.
#[opaque]
fn buffer_text(this: M, group: usize) -> PyResult {
    this.text_of(group, NONE)
}

#[traced]
#[inline]
fn item(this: M, group: Value) -> PyResult {
    let number = number_of(this, group)?;
    if this.text.is_some() { fixed_text(this, number) } else { buffer_text(this, number) }
}

#[traced]
fn few_groups(this: M, first: Value, second: Value) -> PyResult {
    if second.is_empty() { item(this, first) } else { Ok(pair(item(this, first)?, item(this, second)?)) }
}

fn chosen_groups(this: M, groups: Args) -> PyResult {
    match groups.len() {
        0 => this.text_of(0, NONE),
        1 => item(this, groups.get(0)),
        count => tuple_of(count, |nth| item(this, groups.get(nth))).map(Value::object),
    }
}

#[opaque]
fn all_groups(this: M, default: Value) -> PyResult<Tuple> {
    let default = present(default).unwrap_or(NONE);
    tuple_of(this.pattern.groups, |nth| this.text_of(nth + 1, default))
}

#[opaque]
fn named_groups(this: M, default: Value) -> PyResult<Gc<Dict>> {
    let (default, texts) = (present(default).unwrap_or(NONE), Dict::new());
    for (name, number) in this.pattern.numbers.iter() {
        texts.set(name, this.text_of(number_of(this, number)?, default)?)?;
    }
    Ok(texts)
}

/// Where a group starts or ends, or -1.
#[traced]
#[inline]
fn edge(this: M, group: usize, is_end: bool) -> i64 {
    match group {
        0 if is_end => this.end.index as i64,
        0 => this.start.index as i64,
        _ => edge_of_group(this, group, is_end),
    }
}

#[opaque(writes())]
fn edge_of_group(this: M, group: usize, is_end: bool) -> i64 {
    let Some((start, end)) = this.offsets(group) else { return -1 };
    let offset = if is_end { end } else { start };
    let Some(text) = this.text.filter(|_| !this.is_narrow) else { return offset as i64 };
    // A group in a lookahead may lie beyond the match.
    let last = Place { offset: text.len(), index: text.char_count() };
    let other = if offset > this.end.offset { last } else { this.start };
    Place::between(text.as_bytes(), offset, this.end, other).index as i64
}

#[traced]
fn start_of(this: M, group: Value) -> PyResult<i64> {
    Ok(edge(this, number_of(this, group)?, false))
}

#[traced]
fn end_of(this: M, group: Value) -> PyResult<i64> {
    Ok(edge(this, number_of(this, group)?, true))
}

#[traced]
fn span_of(this: M, group: Value) -> PyResult {
    let number = number_of(this, group)?;
    Ok(pair(Value::int(edge(this, number, false)), Value::int(edge(this, number, true))))
}

#[traced]
fn last_number(this: M) -> Value {
    if this.last_group == 0 { NONE } else { Value::int(this.last_group as i64) }
}

#[traced]
fn last_name(this: M) -> Value {
    let (names, group) = (this.pattern.names, this.last_group as usize);
    if group > 0 && group < names.len() { names.get(group) } else { NONE }
}

#[traced]
fn string_of(this: M) -> Value {
    this.string
}

#[traced]
fn pattern_of(this: M) -> Gc<Pattern> {
    this.pattern
}

fn describe(this: M) -> PyResult<Gc<Str>> {
    let (start, end, text) = (this.start.index, this.end.index, repr(this.text_of(0, NONE)?)?);
    let shown = &text.as_bytes()[..utf8::prefix_length(text.as_bytes(), 50)];
    Ok(Str::new(
        &[format!("<re.Match object; span=({start}, {end}), match=").as_bytes(), shown, b">"].concat(),
    ))
}

pub(crate) const MATCH: TypeDef = TypeDef::new(
    "Match",
    &[
        constant!("__doc__", || "Where a pattern matched, and what its groups captured. It is always true."),
        GENERIC,
        method!("__repr__()", describe),
        method!("__copy__()", traced itself(this)),
        method!("__deepcopy__(memo, /)", |this: Value, _: Value| this),
        method!("__getitem__(key, /)", traced item(this, group)),
        method!("group(*groups)", chosen_groups, traced few_groups(this, first, second)),
        method!("groups(default=)", traced all_groups(this, default)),
        method!("groupdict(default=)", traced named_groups(this, default)),
        method!("start(group=, /)", traced start_of(this, group)),
        method!("end(group=, /)", traced end_of(this, group)),
        method!("span(group=, /)", traced span_of(this, group)),
        method!("expand(template)", expand),
        getter!("lastindex", traced last_number(this)),
        getter!("lastgroup", traced last_name(this)),
        getter!("string", traced string_of(this)),
        getter!("re", traced pattern_of(this)),
        getter!("pos", |this: M| this.first_index),
        getter!("endpos", |this: M| this.last_index),
        getter!("regs", |this: M| tuple_of(this.pattern.groups + 1, |nth| span_of(
            this,
            Value::int(nth as i64)
        ))),
    ],
)
.module("re");
