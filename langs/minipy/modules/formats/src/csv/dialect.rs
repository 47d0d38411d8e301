//! `_csv.Dialect`: the checked, unchangeable settings of a reader or a writer.

use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::attribute;
use minipy_core::protocol::comparisons::truth;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::values::{NONE, present, text_of, type_name};
use minipy_core::text::string::character;
use minipy_core::text::utf8;
use minipy_core::{constant, error, getter, method, static_method};
use tracewright::{Args, Gc, Object, Str, Traced, Value, intern, new};

use crate::catalogue;
use crate::csv::named_dialect;

/// Stands for a quote or an escape that is not set.
pub(super) const NO_CHARACTER: u32 = u32::MAX;

/// The parameters of `Dialect`. All but the first are also its attributes.
const PARAMETERS: [&str; 9] = [
    "dialect",
    "delimiter",
    "doublequote",
    "escapechar",
    "lineterminator",
    "quotechar",
    "quoting",
    "skipinitialspace",
    "strict",
];

/// In the order of the numbers that the module gives them.
#[derive(Clone, Copy, PartialEq, Eq, Traced)]
pub(super) enum Quoting {
    Minimal,
    All,
    NonNumeric,
    None,
    Strings,
    NotNull,
}

#[derive(Object)]
#[object(family = catalogue::CSV_DIALECT)]
pub(super) struct Dialect {
    pub delimiter: u32,
    pub quote: u32,
    pub escape: u32,
    pub terminator: Gc<Str>,
    pub quoting: Quoting,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub is_strict: bool,
}

type D = Gc<Dialect>;

/// Finds the next of a few characters in UTF-8, by their first bytes.
pub(super) struct Marks([bool; 256]);

impl Marks {
    pub fn new(characters: impl IntoIterator<Item = u32>) -> Marks {
        let mut marks = Marks([false; 256]);
        characters
            .into_iter()
            .filter(|&it| it != NO_CHARACTER)
            .for_each(|it| marks.0[usize::from(first_byte(it))] = true);
        marks
    }

    /// How many bytes at the start of `text` are surely none of the characters.
    #[inline]
    pub fn plain_length(&self, text: &[u8]) -> usize {
        let is_mark = |&byte: &u8| self.0[usize::from(byte)];
        let is_plain = |chunk: &&[u8; 4]| !chunk.iter().fold(false, |any, byte| any | is_mark(byte));
        let passed = 4 * text.as_chunks().0.iter().take_while(is_plain).count();
        text[passed..].iter().position(is_mark).map_or(text.len(), |rest| passed + rest)
    }
}

fn first_byte(character: u32) -> u8 {
    (match character {
        ..0x80 => character,
        0x80..0x800 => 0xC0 | character >> 6,
        0x800..0x1_0000 => 0xE0 | character >> 12,
        _ => 0xF0 | character >> 18,
    }) as u8
}

/// The character that starts `text`, and its length.
#[inline(always)]
pub(super) fn first_character(text: &[u8]) -> Option<(u32, usize)> {
    let lead = *text.first()?;
    Some(if lead.is_ascii() {
        (lead.into(), 1)
    } else {
        (utf8::decode(&text[..utf8::width(lead)]), utf8::width(lead))
    })
}

/// The arguments in the order of [`PARAMETERS`]. Those that are left out are empty.
fn bind(args: Args, keywords: Keywords) -> PyResult<[Value; 9]> {
    let (mut given, count) = ([Value::EMPTY; PARAMETERS.len()], args.len() + keywords.len());
    if count > given.len() {
        return Err(error!(TypeError, "function takes at most {} arguments ({count} given)", given.len()));
    }
    given[..args.len()].copy_from_slice(args.as_slice());
    for (name, value) in keywords.iter() {
        match PARAMETERS.iter().position(|parameter| parameter.as_bytes() == name.as_bytes()) {
            Some(position) if position >= args.len() => given[position] = value,
            Some(position) => {
                let (name, position) = (text_of(name), position + 1);
                return Err(error!(
                    TypeError,
                    "argument for function given by name ('{name}') and position ({position})"
                ));
            }
            None => {
                return Err(error!(
                    TypeError,
                    "this function got an unexpected keyword argument '{}'",
                    text_of(name)
                ));
            }
        }
    }
    Ok(given)
}

fn character_setting(name: &str, value: Value, default: u32) -> PyResult<u32> {
    let or_none = if name == "delimiter" { "" } else { " or None" };
    let found = match plain(value).downcast::<Str>() {
        Some(text) if text.char_count() == 1 => return Ok(utf8::decode(text.as_bytes())),
        Some(text) => format!("a string of length {}", text.char_count()),
        None if value.is_empty() => return Ok(default),
        None if value == NONE && !or_none.is_empty() => return Ok(NO_CHARACTER),
        None => type_name(value),
    };
    Err(error!(TypeError, "\"{name}\" must be a unicode character{or_none}, not {found}"))
}

fn flag_setting(value: Value, default: bool) -> PyResult<bool> {
    present(value).map_or(Ok(default), truth)
}

fn terminator_setting(value: Value) -> PyResult<Gc<Str>> {
    let Some(value) = present(value) else { return Ok(intern("\r\n")) };
    plain(value)
        .downcast()
        .ok_or_else(|| type_error_about("\"lineterminator\" must be a string, not {}", value))
}

fn quoting_number(value: Value) -> PyResult<Option<i32>> {
    let Some(value) = present(value) else { return Ok(None) };
    if !matches!(value.family(), family::INT | family::BIG_INT) {
        return Err(type_error_about("\"quoting\" must be an integer, not {}", value));
    }
    let number = value.as_int().and_then(|number| i32::try_from(number).ok());
    number.map(Some).ok_or_else(|| error!(OverflowError, "Python int too large to convert to C int"))
}

impl Dialect {
    /// From the arguments of the class: a dialect or its name, and changes to it.
    /// It also says whether the dialect is a new one, which it need not be if there are no changes.
    pub fn of(args: Args, keywords: Keywords) -> PyResult<(D, bool)> {
        let [mut base, mut settings @ ..] = bind(args, keywords)?;
        if !base.is_empty() {
            if plain(base).is::<Str>() {
                base = named_dialect(base)?;
            }
            if let Some(dialect) =
                base.downcast().filter(|_| settings.iter().all(|setting| setting.is_empty()))
            {
                return Ok((dialect, false));
            }
            for (setting, name) in
                settings.iter_mut().zip(&PARAMETERS[1..]).filter(|(setting, _)| setting.is_empty())
            {
                *setting = attribute(base, name).unwrap_or(Value::EMPTY);
            }
        }
        let [delimiter, doubles_quotes, escape, terminator, quote, quoting, skips_spaces, is_strict] =
            settings;
        let delimiter = character_setting("delimiter", delimiter, ','.into())?;
        let doubles_quotes = flag_setting(doubles_quotes, true)?;
        let escape = character_setting("escapechar", escape, NO_CHARACTER)?;
        let terminator = terminator_setting(terminator)?;
        let quote = character_setting("quotechar", quote, '"'.into())?;
        let quoting = quoting_number(quoting)?;
        let dialect = new!(Dialect {
            delimiter: delimiter,
            quote: quote,
            escape: escape,
            terminator: terminator,
            doubles_quotes: doubles_quotes,
            skips_spaces: flag_setting(skips_spaces, false)?,
            is_strict: flag_setting(is_strict, false)?,
            quoting: match quoting {
                None if quote == NO_CHARACTER => Quoting::None,
                None | Some(0) => Quoting::Minimal,
                Some(1) => Quoting::All,
                Some(2) => Quoting::NonNumeric,
                Some(3) => Quoting::None,
                Some(4) => Quoting::Strings,
                Some(5) => Quoting::NotNull,
                _ => return Err(type_error("bad \"quoting\" value")),
            },
        });
        dialect.check().and(Ok((dialect, true)))
    }

    fn check(&self) -> PyResult<()> {
        if self.quote == NO_CHARACTER && self.quoting != Quoting::None {
            return Err(type_error("quotechar must be set if quoting enabled"));
        }
        let marks = [("delimiter", self.delimiter), ("escapechar", self.escape), ("quotechar", self.quote)];
        for (name, mark) in marks {
            let is_skipped = mark == ' '.into() && self.skips_spaces && name != "delimiter";
            if is_skipped || mark == '\r'.into() || mark == '\n'.into() {
                return Err(error!(ValueError, "bad {name} value"));
            } else if self.is_in_terminator(mark) {
                return Err(error!(ValueError, "bad {name} or lineterminator value"));
            }
        }
        for [(name, mark), (other_name, other)] in
            [[0, 1], [0, 2], [1, 2]].map(|pair| pair.map(|nth| marks[nth]))
        {
            if mark == other && mark != NO_CHARACTER {
                return Err(error!(ValueError, "bad {name} or {other_name} value"));
            }
        }
        Ok(())
    }

    pub fn is_in_terminator(&self, character: u32) -> bool {
        utf8::code_points(self.terminator.as_bytes()).any(|other| other == character)
    }
}

fn new_dialect(class: Gc<Class>, args: Args, keywords: Keywords) -> PyResult {
    let (dialect, is_new) = Dialect::of(args, keywords)?;
    Ok(if is_new && !class.is_builtin {
        derive_from(class, Value::object(dialect))
    } else {
        Value::object(dialect)
    })
}

fn character_or_none(code: u32) -> PyResult {
    if code == NO_CHARACTER { Ok(NONE) } else { character(Value::int(code.into())).map(Value::object) }
}

fn refuse_pickling(this: Value, _: Args) -> PyResult {
    Err(type_error_about("cannot pickle '{}' instances", this))
}

pub(crate) const DIALECT: TypeDef = TypeDef::new(
    "Dialect",
    &[
        constant!("__doc__", || "The settings of a reader or a writer of comma-separated values."),
        static_method!("__new__(cls, /, *args, **kwargs)", new_dialect),
        method!("__reduce__(*args)", refuse_pickling),
        method!("__reduce_ex__(*args)", refuse_pickling),
        getter!("delimiter", |this: D| character_or_none(this.delimiter)),
        getter!("doublequote", |this: D| this.doubles_quotes),
        getter!("escapechar", |this: D| character_or_none(this.escape)),
        getter!("lineterminator", |this: D| this.terminator),
        getter!("quotechar", |this: D| character_or_none(this.quote)),
        getter!("quoting", |this: D| this.quoting as i64),
        getter!("skipinitialspace", |this: D| this.skips_spaces),
        getter!("strict", |this: D| this.is_strict),
    ],
)
.subclassable()
.module("_csv");
