//! Writes values as JSON.

use hashbrown::HashSet;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::sorting::sort_list;
use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::numbers::decimal::float_repr;
use minipy_core::objects::builtin::Builtin;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call_method, call1};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::repr;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::values::{FALSE, NONE, TRUE, Tuple, or_none, repr_text, singleton_tuple};
use minipy_core::text::utf8::{decode, width};
use minipy_core::text::writing::{padded, push, push_padded, written};
use minipy_core::{constructor, getter, method};
use smallvec::SmallVec;
use tracewright::{Args, Frozen, Gc, Object, Str, Value, new};

use crate::catalogue;
use crate::json::{plain_length, stops_in};
use crate::notes::{Part, within};

/// How many open containers are searched one by one for a cycle. Deeper ones go in a set.
const SHALLOW: usize = 16;
/// A dict with up to this many keys, all strings, is sorted on the stack.
const FEW_KEYS: usize = 16;
/// A container polls for signals at its first item, and then this seldom.
const ITEMS_PER_POLL: usize = 16;

/// The attributes of a `JSONEncoder` that steer it.
#[derive(Object)]
#[object(family = catalogue::JSON_ENCODER)]
struct Settings {
    /// It only tells whether to check for cycles.
    markers: Value,
    default: Value,
    quote: Value,
    indent: Option<Gc<Str>>,
    key_separator: Gc<Str>,
    item_separator: Gc<Str>,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

type S = Gc<Settings>;
type FewEntries = SmallVec<[(Gc<Str>, Value); FEW_KEYS]>;

struct Encoder {
    settings: S,
    /// Whether `quote` is one of ours, and if so whether it escapes all but ASCII.
    only_ascii: Option<bool>,
    level: usize,
    /// The identities of the containers being written. The stack keeps them alive.
    shallow: SmallVec<[u64; SHALLOW]>,
    deep: HashSet<u64>,
    out: Vec<u8>,
}

fn write_escape(out: &mut Vec<u8>, code: u32) -> PyResult<()> {
    if let Some(nth) = b"\"\\\x08\x0C\n\r\t".iter().position(|&byte| u32::from(byte) == code) {
        return push(out, &[b'\\', b"\"\\bfnrt"[nth]]);
    } else if let Some(high) = code.checked_sub(0x10000) {
        return write_escape(out, 0xD800 | high >> 10)
            .and_then(|()| write_escape(out, 0xDC00 | high & 0x3FF));
    }
    let [a, b, c, d] = [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[(code >> shift & 0xF) as usize]);
    push(out, &[b'\\', b'u', a, b, c, d])
}

#[inline(always)]
fn write_quoted(out: &mut Vec<u8>, text: &[u8], only_ascii: bool) -> PyResult<()> {
    // Most strings fit in 16 bytes with their quotes, and have nothing to escape. The padding counts as a stop.
    if let Some(bytes) = padded(text).filter(|_| text.len() <= 14) {
        let [low, high] = [bytes as u64, (bytes >> 64) as u64].map(|word| stops_in(word, true, only_ascii));
        if (u128::from(high) << 64 | u128::from(low)).trailing_zeros() as usize / 8 == text.len() {
            let quote = u128::from(b'"');
            return push_padded(out, (quote << (8 * text.len()) | bytes) << 8 | quote, text.len() + 2);
        }
    }
    write_any_quoted(out, text, only_ascii)
}

#[inline(never)]
fn write_any_quoted(out: &mut Vec<u8>, mut text: &[u8], only_ascii: bool) -> PyResult<()> {
    push(out, b"\"")?;
    loop {
        let (plain, rest) = text.split_at(plain_length(text, true, only_ascii));
        push(out, plain)?;
        let Some(&lead) = rest.first() else { return push(out, b"\"") };
        let special;
        (special, text) = rest.split_at(width(lead));
        write_escape(out, decode(special))?;
    }
}

pub(super) fn quoted(text: Gc<Str>, only_ascii: bool) -> PyResult<Gc<Str>> {
    written(|out| write_quoted(out, text.as_bytes(), only_ascii))
}

fn construct(arguments: Args) -> PyResult<S> {
    let &[markers, default, quote, indent, key_separator, item_separator, sorts, skips, allows_nan] =
        arguments.as_slice()
    else {
        return Err(error!(
            TypeError,
            "make_encoder() takes exactly 9 arguments ({} given)",
            arguments.len()
        ));
    };
    let (key_separator, item_separator) = (from_argument(key_separator)?, from_argument(item_separator)?);
    let (sorts_keys, skips_keys, allows_nan) = (truth(sorts)?, truth(skips)?, truth(allows_nan)?);
    if markers != NONE && !plain(markers).is::<Dict>() {
        return Err(type_error_about("make_encoder() argument 1 must be dict or None, not {}", markers));
    }
    let indent = if indent == NONE { None } else { Some(from_argument(indent)?) };
    Ok(new!(Settings {
        markers,
        default,
        quote,
        indent,
        key_separator,
        item_separator,
        sorts_keys,
        skips_keys,
        allows_nan
    }))
}

/// Gives a tuple of pieces of text, which here is always one.
fn encode(settings: S, value: Value, level: i64) -> PyResult<Tuple> {
    let mut encoder = Encoder {
        settings,
        only_ascii: settings.quote.downcast::<Builtin>().and_then(|builtin| match builtin.name.as_bytes() {
            b"encode_basestring" => Some(false),
            b"encode_basestring_ascii" => Some(true),
            _ => None,
        }),
        level: level.clamp(0, u32::MAX.into()) as usize,
        shallow: SmallVec::new(),
        deep: HashSet::new(),
        out: Vec::new(),
    };
    let text = written(|out| {
        std::mem::swap(out, &mut encoder.out);
        let outcome = encoder.value(value);
        std::mem::swap(out, &mut encoder.out);
        outcome
    });
    Ok(singleton_tuple(Value::object(text?)))
}

pub(crate) const ENCODER: TypeDef = TypeDef::new(
    "Encoder",
    &[
        constructor!("Encoder(*settings)", construct),
        method!("__call__(obj, _current_indent_level)", encode),
        getter!("markers", |settings: S| settings.markers),
        getter!("default", |settings: S| settings.default),
        getter!("encoder", |settings: S| settings.quote),
        getter!("indent", |settings: S| or_none(settings.indent)),
        getter!("key_separator", |settings: S| settings.key_separator),
        getter!("item_separator", |settings: S| settings.item_separator),
        getter!("sort_keys", |settings: S| settings.sorts_keys),
        getter!("skipkeys", |settings: S| settings.skips_keys),
    ],
)
.module("_json");

impl Encoder {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> PyResult<()> {
        push(&mut self.out, bytes)
    }

    #[inline(always)]
    fn string(&mut self, text: Gc<Str>) -> PyResult<()> {
        match self.only_ascii {
            Some(only_ascii) => write_quoted(&mut self.out, text.as_bytes(), only_ascii),
            None => self.string_by_guest(text),
        }
    }

    #[cold]
    fn string_by_guest(&mut self, text: Gc<Str>) -> PyResult<()> {
        let quoted = call1(self.settings.quote, Value::object(text))?;
        let complaint = "encoder() must return a string, not {}";
        self.write(
            plain(quoted).downcast::<Str>().ok_or_else(|| type_error_about(complaint, quoted))?.as_bytes(),
        )
    }

    /// Writes a number, a bool or None, and says whether it was one.
    fn scalar(&mut self, value: Value) -> PyResult<bool> {
        match (value, value.as_int(), value.as_float()) {
            (NONE, ..) => self.write(b"null"),
            (TRUE, ..) => self.write(b"true"),
            (FALSE, ..) => self.write(b"false"),
            (_, Some(number), _) => self.write(itoa::Buffer::new().format(number).as_bytes()),
            (.., Some(number)) if !number.is_finite() && !self.settings.allows_nan => Err(error!(
                ValueError,
                "Out of range float values are not JSON compliant: {}",
                repr_text(value)?
            )),
            (.., Some(number)) if number.is_nan() => self.write(b"NaN"),
            (.., Some(number)) if number.is_infinite() => {
                self.write(&b"-Infinity"[usize::from(number > 0.0)..])
            }
            (.., Some(number)) => self.write(float_repr(number).as_bytes()),
            _ if value.family() == family::BIG_INT => self.write(repr(value)?.as_bytes()),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    #[inline(always)]
    fn value(&mut self, value: Value) -> PyResult<()> {
        match value.downcast::<Str>() {
            Some(text) => self.string(text),
            None => self.other_value(value),
        }
    }

    fn other_value(&mut self, value: Value) -> PyResult<()> {
        let base = plain(value);
        if let Some(text) = base.downcast::<Str>() {
            return self.string(text);
        }
        if !matches!(base.family(), family::LIST | family::DICT) && self.scalar(base)? {
            return Ok(());
        }
        let is_checked = self.settings.markers != NONE;
        if is_checked && !self.open(value.identity()) {
            return Err(value_error("Circular reference detected"));
        }
        guard_recursion(|| match base.family() {
            family::LIST | family::TUPLE => self.array(value),
            family::DICT => self.object(value),
            _ => within(value, Part::Role("object"), self.value(call1(self.settings.default, value)?)),
        })?;
        if is_checked && (self.deep.is_empty() || !self.deep.remove(&value.identity())) {
            self.shallow.pop();
        }
        Ok(())
    }

    /// Notes that a container is being written, unless it already is.
    #[inline]
    fn open(&mut self, identity: u64) -> bool {
        if self.shallow.contains(&identity) {
            return false;
        } else if self.shallow.len() == SHALLOW {
            return self.deep.insert(identity);
        }
        self.shallow.push(identity);
        true
    }

    #[inline(always)]
    fn new_line(&mut self) -> PyResult<()> {
        self.settings.indent.map_or(Ok(()), |indent| self.indented_line(indent))
    }

    fn indented_line(&mut self, indent: Gc<Str>) -> PyResult<()> {
        self.write(b"\n")?;
        (0..if indent.is_empty() { 0 } else { self.level }).try_for_each(|_| self.write(indent.as_bytes()))
    }

    /// Writes the brackets, and between them each item with `write_item`.
    #[inline(always)]
    fn enclose<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = T>,
        write_item: impl Fn(&mut Encoder, T) -> PyResult<()>,
    ) -> PyResult<()> {
        self.write(&[open])?;
        self.level += 1;
        let (mut is_empty, separator) = (true, self.settings.item_separator);
        for (nth, item) in items.enumerate() {
            if !std::mem::take(&mut is_empty) {
                self.write(separator.as_bytes())?;
            }
            self.new_line()?;
            write_item(self, item)?;
            if nth % ITEMS_PER_POLL == 0 {
                check_interrupt()?;
            }
        }
        self.level -= 1;
        if !is_empty {
            self.new_line()?;
        }
        self.write(&[close])
    }

    fn array(&mut self, sequence: Value) -> PyResult<()> {
        let item = |this: &mut Encoder, (nth, item)| within(sequence, Part::Item(nth), this.value(item));
        match sequence.downcast::<List>() {
            Some(list) => self.enclose(*b"[]", list.iter().enumerate(), item),
            None => self.enclose(*b"[]", to_tuple(sequence)?.iter().enumerate(), item),
        }
    }

    fn object(&mut self, mapping: Value) -> PyResult<()> {
        match mapping.downcast::<Dict>() {
            Some(dict) if !self.settings.sorts_keys => return self.members(mapping, dict.iter()),
            Some(dict) if let Some(entries) = few_sorted(dict) => {
                return self
                    .members(mapping, entries.iter().map(|&(key, value)| (Value::object(key), value)));
            }
            None if from_argument::<Gc<Dict>>(mapping)?.len() == 0 => return self.write(b"{}"),
            _ => {}
        }
        let items = to_list(call_method(mapping, "items", &[])?)?;
        if self.settings.sorts_keys {
            sort_list(items, None, false)?;
        }
        let as_pair = |item: Value| match *plain(item).downcast::<Frozen<Value>>()?.as_slice() {
            [key, value] => Some((key, value)),
            _ => None,
        };
        if !items.iter().all(|item| as_pair(item).is_some()) {
            return Err(value_error("items must return 2-tuples"));
        }
        self.members(mapping, items.iter().filter_map(as_pair))
    }

    fn members(&mut self, mapping: Value, entries: impl Iterator<Item = (Value, Value)>) -> PyResult<()> {
        let skips_keys = self.settings.skips_keys;
        let is_scalar = |key: Value| {
            matches!(plain(key).family(), family::STR | family::INT | family::BIG_INT | family::FLOAT)
                || matches!(key, NONE | TRUE | FALSE)
        };
        self.enclose(
            *b"{}",
            entries.filter(|&(key, _)| !skips_keys || is_scalar(key)),
            |this, (key, value)| {
                this.key(key)?;
                within(mapping, Part::Entry(key), this.value(value))
            },
        )
    }

    /// Writes a key, and the separator after it.
    #[inline(always)]
    fn key(&mut self, key: Value) -> PyResult<()> {
        if let Some(text) = plain(key).downcast::<Str>() {
            self.string(text)?;
        } else {
            self.write(b"\"")?;
            if !self.scalar(plain(key))? {
                return Err(type_error_about("keys must be str, int, float, bool or None, not {}", key));
            }
            self.write(b"\"")?;
        }
        let separator = self.settings.key_separator;
        self.write(separator.as_bytes())
    }
}

/// The entries in order, if there are few and each key is exactly a `str`. They never spill from the stack, where the
/// collector finds them.
fn few_sorted(dict: Gc<Dict>) -> Option<FewEntries> {
    let entries = (dict.len() <= FEW_KEYS)
        .then(|| dict.iter())?
        .map(|(key, value)| Some((key.downcast::<Str>()?, value)));
    let mut entries: FewEntries = entries.collect::<Option<_>>()?;
    entries.sort_unstable_by(|a, b| a.0.as_bytes().cmp(b.0.as_bytes()));
    Some(entries)
}
