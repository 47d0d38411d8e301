//! `re.Pattern`.

use std::cell::OnceCell;

use minipy_core::containers::consumers::Rounds;
use minipy_core::containers::dict::Dict;
use minipy_core::numbers::hashing::avoid_minus_one;
use minipy_core::objects::dictionaries::MappingProxy;
use minipy_core::protocol::comparisons::{equal, hash};
use minipy_core::protocol::conversions::repr;
use minipy_core::runtime::bootstrap::{class_on_demand, itself};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::lazy::GENERIC;
use minipy_core::runtime::values::{NONE, NOT_IMPLEMENTED, Tuple, boolean, or_none, pair};
use minipy_core::text::utf8;
use minipy_core::{constant, getter, method};
use minipy_sys::locale::{self, Letters};
use tracewright::{Gc, Mut, Native, Object, Str, Value, heap, new, opaque, traced};

use crate::catalogue;
use crate::engine::{Mode, Program, translate};
use crate::found::Match;
use crate::matches::{Matches, Spare};
use crate::pieces::{find_all, find_all_from, split};
use crate::scanner::{find_each, new_scanner};
use crate::subject::Subject;
use crate::substitution::{Template, substitute, substitute_all};

/// From the second bit up.
const FLAG_NAMES: [&str; 8] =
    ["IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];
const LOCALE: u32 = 4;
const UNICODE: u32 = 32;
const ASCII: u32 = 256;

#[derive(Object)]
#[object(family = catalogue::PATTERN)]
pub(crate) struct Pattern {
    /// None if it was made from a parse tree. It then takes either kind of subject.
    pub source: Value,
    pub is_str: bool,
    flags: i32,
    pub groups: usize,
    /// The number of each named group, and the name of each group or None.
    pub numbers: Gc<Dict>,
    pub names: Tuple,
    pub code: Native<Code>,
    pub spare: Gc<Spare>,
    /// The latest replacement that had to be parsed, or else None, and the result.
    pub template_source: Mut<Value>,
    pub template: Mut<Option<Gc<Template>>>,
    /// The loop of `sub` with a function, once there has been one.
    pub rounds: Mut<Option<Gc<Rounds>>>,
}

type P = Gc<Pattern>;

/// What the library compiled, and the programs for bytes and for UTF-8. Those are made on first use, since a program
/// often compiles many patterns that it never matches.
pub(crate) struct Code {
    words: Vec<u32>,
    groups: usize,
    programs: [OnceCell<Box<Program>>; 2],
    localised: OnceCell<Box<Localised>>,
}

/// A list of programs for bytes, one for each 8-bit locale in which the pattern has been used.
struct Localised {
    letters: &'static Letters,
    program: Program,
    next: OnceCell<Box<Localised>>,
}

impl Code {
    #[inline(always)]
    pub fn program(&self, is_utf8: bool) -> PyResult<&Program> {
        if !is_utf8 && let Some(letters) = Letters::current() {
            return self.program_in(letters);
        }
        self.programs[usize::from(is_utf8)].get().map_or_else(|| self.prepare(is_utf8), |program| Ok(program))
    }

    #[cold]
    fn program_in(&self, letters: &'static Letters) -> PyResult<&Program> {
        let mut link = &self.localised;
        while let Some(known) = link.get() {
            if std::ptr::eq(known.letters, letters) {
                return Ok(&known.program);
            }
            link = &known.next;
        }
        let program = Program::new(translate(&self.words, self.groups, false)?)?;
        Ok(&link.get_or_init(|| Box::new(Localised { letters, program, next: OnceCell::new() })).program)
    }

    #[cold]
    fn prepare(&self, is_utf8: bool) -> PyResult<&Program> {
        let program = Program::new(translate(&self.words, self.groups, is_utf8)?)?;
        Ok(self.programs[usize::from(is_utf8)].get_or_init(|| Box::new(program)))
    }
}

impl Pattern {
    pub fn new(
        source: Value,
        flags: i32,
        words: Vec<u32>,
        groups: usize,
        numbers: Gc<Dict>,
        names: Tuple,
    ) -> PyResult<P> {
        let is_str = source == NONE || Subject::of(source)?.lend(|source| Ok(source.is_str))?;
        if flags as u32 & LOCALE != 0 {
            locale::start();
        }
        translate(&words, groups, is_str)?;
        for family in [catalogue::PATTERN, catalogue::MATCH, catalogue::SCANNER, catalogue::MATCH_ITERATOR] {
            class_on_demand(family)?;
        }
        heap::note_external(size_of_val(&*words));
        Ok(new!(Pattern {
            source: source,
            is_str: is_str,
            flags: flags,
            groups: groups,
            numbers: numbers,
            names: names,
            code: Code { words, groups, programs: Default::default(), localised: OnceCell::new() },
            spare: Spare::get(),
            template_source: NONE,
            template: None,
            rounds: None,
        }))
    }
}

#[inline(never)]
fn first_match(
    this: P,
    string: Value,
    bounds: (Option<i64>, Option<i64>),
    mode: Mode,
) -> PyResult<Option<Gc<Match>>> {
    Subject::of(string)?
        .lend(|subject| Matches::within(this, subject, bounds, |matches| matches.next_object(mode)))
}

/// Whether one look shows that no match starts at an index. A lexer tries many patterns at each place, and most fail so.
#[inline(always)]
fn cannot_start(this: P, string: Value, start: Option<i64>) -> bool {
    let (Some(text), code) = (string.downcast::<Str>(), this.code.lend()) else { return false };
    let Some(program) = code.programs[1].get() else { return false };
    let offset = text.offset_of_char(start.unwrap_or(0).max(0) as usize);
    text.as_bytes().get(offset).is_some_and(|&byte| program.cannot_start_with(byte))
}

/// Defines a method's general form, and the one that traces call when there is no `endpos`.
macro_rules! finders {
    ($($general:ident, $brief:ident: $mode:ident;)*) => {$(
        fn $general(this: P, string: Value, start: Option<i64>, end: Option<i64>) -> PyResult {
            first_match(this, string, (start, end), Mode::$mode).map(or_none)
        }

        #[opaque]
        fn $brief(this: P, string: Value, start: Option<i64>) -> PyResult {
            if Mode::$mode != Mode::Search && cannot_start(this, string, start) {
                return Ok(NONE);
            }
            $general(this, string, start, None)
        }
    )*};
}

finders! {
    match_between, match_from: Match;
    match_whole_between, match_whole_from: FullMatch;
    search_between, search_from: Search;
}

fn compare(this: P, other: Value, when_equal: bool) -> PyResult {
    let Some(other) = other.downcast::<Pattern>() else { return Ok(NOT_IMPLEMENTED) };
    let is_alike = (this.flags, this.is_str) == (other.flags, other.is_str)
        && this.code.lend().words == other.code.lend().words;
    Ok(boolean((this == other || is_alike && equal(this.source, other.source)?) == when_equal))
}

fn hash_pattern(this: P) -> PyResult<i64> {
    Ok(avoid_minus_one(hash(this.source)? ^ i64::from(this.flags) << 1 ^ i64::from(this.is_str)))
}

fn describe(this: P) -> PyResult<Gc<Str>> {
    let mut flags = this.flags as u32;
    if this.is_str && this.source != NONE && flags & (LOCALE | UNICODE | ASCII) == UNICODE {
        flags &= !UNICODE;
    }
    let mut names = Vec::new();
    for (bit, name) in (1..).zip(FLAG_NAMES) {
        names.extend((flags & 1 << bit != 0).then(|| format!("re.{name}")));
        flags &= !(1 << bit);
    }
    names.extend((flags != 0).then(|| format!("{flags:#x}")));
    let (source, end) = (
        repr(this.source)?,
        if names.is_empty() { ")".to_owned() } else { format!(", {})", names.join("|")) },
    );
    let shown = &source.as_bytes()[..utf8::prefix_length(source.as_bytes(), 200)];
    Ok(Str::new(&[b"re.compile(", shown, end.as_bytes()].concat()))
}

fn group_index(this: P) -> Value {
    if this.numbers.len() == 0 {
        return Value::object(Dict::new());
    }
    Value::object(new!(MappingProxy { mapping: Value::object(this.numbers), is_private: false }))
}

#[traced]
fn group_count(this: P) -> usize {
    this.groups
}

pub(crate) const PATTERN: TypeDef = TypeDef::new(
    "Pattern",
    &[
        constant!("__doc__", || "A compiled regular expression."),
        GENERIC,
        method!("__repr__()", describe),
        method!("__hash__()", hash_pattern),
        method!("__eq__(value, /)", |this, other| compare(this, other, true)),
        method!("__ne__(value, /)", |this, other| compare(this, other, false)),
        method!("__copy__()", traced itself(this)),
        method!("__deepcopy__(memo, /)", |this: Value, _: Value| this),
        method!("match(string, pos=, endpos=)", match_between, traced match_from(this, string, start)),
        method!("fullmatch(string, pos=, endpos=)", match_whole_between, traced match_whole_from(this, string, start)),
        method!("search(string, pos=, endpos=)", search_between, traced search_from(this, string, start)),
        method!("findall(string, pos=, endpos=)", find_all, traced find_all_from(this, string, start)),
        method!("finditer(string, pos=, endpos=)", find_each),
        method!("scanner(string, pos=, endpos=)", new_scanner),
        method!("split(string, maxsplit=)", traced split(this, string, limit)),
        method!(
            "sub(repl, string, count=)",
            |this, replacement, string, limit| substitute(this, replacement, string, limit).map(|made| made.0),
            traced substitute_all(this, replacement, string)
        ),
        method!("subn(repl, string, count=)", |this, replacement, string, limit| {
            substitute(this, replacement, string, limit).map(|(text, count)| pair(text, Value::int(count as i64)))
        }),
        getter!("pattern", |this: P| this.source),
        getter!("flags", |this: P| i64::from(this.flags)),
        getter!("groups", traced group_count(this)),
        getter!("groupindex", group_index),
    ],
)
.module("re");
