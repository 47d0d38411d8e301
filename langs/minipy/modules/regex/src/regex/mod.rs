//! The module `_regex`: the matcher under `lib/_sre.py`, which has the pattern and match objects.
//!
//! It works on a string's own bytes, and converts between offsets and characters only at its edge.

mod class;
mod matcher;
mod program;
mod scan;

use std::cell::Cell;

use minipy_core::containers::tuple::to_tuple;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::state::module_state;
use minipy_core::runtime::values::{NONE, or_none};
use minipy_core::text::bytes::Bytes;
use minipy_core::text::utf8;
use minipy_core::{error, function, method};
use tracewright::{Frozen, Gc, Native, Object, Value, new};

use crate::regex::class::Fold;
use crate::regex::matcher::{Backtrack, Matcher, UNSET};
use crate::regex::program::Program;

/// The numbers of `re._constants.OPCODES`.
mod opcode {
    macro_rules! numbered {
        ($($name:ident = $number:literal)*) => { $(pub const $name: u32 = $number;)* };
    }

    numbered! {
        FAILURE = 0 SUCCESS = 1 ANY = 2 ANY_ALL = 3 ASSERT = 4 ASSERT_NOT = 5 AT = 6 BRANCH = 7 CATEGORY = 8
        CHARSET = 9 BIGCHARSET = 10 GROUPREF = 11 GROUPREF_EXISTS = 12 IN = 13 INFO = 14 JUMP = 15 LITERAL = 16
        MARK = 17 MIN_UNTIL = 19 NOT_LITERAL = 20 NEGATE = 21 RANGE = 22 REPEAT = 23 REPEAT_ONE = 24
        MIN_REPEAT_ONE = 26 ATOMIC_GROUP = 27 POSSESSIVE_REPEAT = 28 POSSESSIVE_REPEAT_ONE = 29
        GROUPREF_IGNORE = 30 IN_IGNORE = 31 LITERAL_IGNORE = 32 NOT_LITERAL_IGNORE = 33
        GROUPREF_LOC_IGNORE = 34 IN_LOC_IGNORE = 35 LITERAL_LOC_IGNORE = 36 NOT_LITERAL_LOC_IGNORE = 37
        GROUPREF_UNI_IGNORE = 38 IN_UNI_IGNORE = 39 LITERAL_UNI_IGNORE = 40 NOT_LITERAL_UNI_IGNORE = 41
        RANGE_UNI_IGNORE = 42
    }
}

/// The bits of a mode: the match starts at the start position, ends at the end position, or is not empty
/// at the start position.
const ANCHORED: i64 = 1;
const WHOLE: i64 = 2;
const ADVANCING: i64 = 4;

/// A stack that grew beyond this is not kept for the next match.
const KEPT_STACK: usize = 1 << 12;

#[derive(Object)]
#[object(family = family::REGEX_PROGRAM)]
struct Compiled {
    program: Native<Program>,
    scratch: Gc<Scratch>,
}

/// The matcher's registers and stack, which all patterns share to save allocating them. A match takes them for as
/// long as it runs, so one that a signal handler starts meanwhile gets new ones.
#[derive(Object)]
struct Scratch {
    vectors: Native<Cell<(Vec<usize>, Vec<Backtrack>)>>,
}

fn compile(code: Value, groups: i64, is_bytes: bool) -> PyResult<Gc<Compiled>> {
    let word = |number: i64| {
        u32::try_from(number)
            .map_err(|_| error!(OverflowError, "regular expression code size limit exceeded"))
    };
    let code: Vec<u32> = to_tuple(code)?.iter().map(|item| word(index(item)?)).collect::<PyResult<_>>()?;
    let program = usize::try_from(groups).ok().filter(|&groups| groups <= code.len());
    let program = program.and_then(|groups| Program::new(&code, groups, is_bytes));
    let program = program.ok_or_else(|| error!(RuntimeError, "invalid SRE code"))?;
    let scratch = module_state(|| new!(Scratch { vectors: Cell::default() }));
    Ok(new!(Compiled { program: program, scratch: scratch }))
}

/// None, or the start and end of the match and of each group, and then the number of the last group to
/// close. What is missing is -1.
fn find(compiled: Gc<Compiled>, subject: Value, start: i64, end: i64, mode: i64) -> PyResult {
    let program: &Program = &compiled.program.lend();
    let data =
        if program.is_bytes { from_argument::<Gc<Bytes>>(subject)?.data } else { from_argument(subject)? };
    let is_narrow = program.is_bytes || data.len() == data.char_count();
    let length = if is_narrow { data.len() } else { data.char_count() };
    let [start, end] = [start, end].map(|position| position.clamp(0, length as i64) as usize);
    if start > end {
        return Ok(NONE);
    }
    let [from, to] =
        [start, end].map(|position| if is_narrow { position } else { utf8::offset_of(data, position) });
    let text = &data.as_bytes()[..to];
    let position_of = |offset: usize| match offset {
        _ if is_narrow => offset,
        _ if offset < from => start - utf8::count(&text[offset..from]),
        _ => start + utf8::count(&text[from..offset]),
    };
    let least_end = if mode & WHOLE != 0 { to } else { from + usize::from(mode & ADVANCING != 0) };
    let (mut registers, mut stack) = compiled.scratch.vectors.take();
    let mut matcher = Matcher {
        program,
        text,
        is_narrow,
        least_end,
        registers: &mut registers,
        stack: &mut stack,
        choices: 0,
    };
    let spans = matcher.find(from, mode & ANCHORED != 0)?.map(|whole| {
        let last_group = Some(matcher.registers[2 * program.groups]).filter(|&group| group != UNSET);
        Frozen::from_fn(2 * program.groups + 3, |nth| {
            let pick = |(start, end)| position_of(if nth % 2 == 0 { start } else { end });
            let number = match nth / 2 {
                0 => Some(pick(whole)),
                group if group <= program.groups => matcher.captured(group - 1).map(pick),
                _ => last_group,
            };
            Value::int(number.map_or(-1, |number| number as i64))
        })
    });
    stack.clear();
    stack.shrink_to(KEPT_STACK);
    compiled.scratch.vectors.set((registers, stack));
    Ok(or_none(spans))
}

pub(crate) const REGEX_PROGRAM: TypeDef =
    TypeDef::new("Program", &[method!("find(subject, start, end, mode, /)", find)]).module("_regex");

pub(crate) const REGEX: ModuleDef = ModuleDef {
    name: "_regex",
    members: &[
        function!("compile(code, groups, is_bytes, /)", compile),
        function!("ascii_tolower(code, /)", |code: i64| i64::from(Fold::Ascii.apply(code as u32))),
        function!("unicode_tolower(code, /)", |code: i64| i64::from(Fold::Unicode.apply(code as u32))),
        function!("ascii_iscased(code, /)", |code: i64| u8::try_from(code)
            .is_ok_and(|byte| byte.is_ascii_alphabetic())),
        function!("unicode_iscased(code, /)", |code: i64| {
            [Fold::Unicode.apply(code as u32), class::upper(code as u32)] != [code as u32; 2]
        }),
    ],
};
