//! The signatures of built-ins, parsed at compile time, and binding a call's arguments to one.

use tracewright::{Args, Frozen, Gc, Str, Traced, Value, traced};

use crate::error;
use crate::objects::exception::Exception;
use crate::runtime::docstrings::Entry;
use crate::runtime::errors::PyResult;
use crate::runtime::values::{Tuple, text_of};

/// The most named parameters that a built-in may have.
const MAX_NAMED: usize = 10;

/// The keyword arguments of a call.
#[derive(Clone, Copy)]
pub struct Keywords {
    /// Interned strings.
    pub names: Option<Tuple>,
    pub values: Args,
}

impl Keywords {
    pub const NONE: Keywords = Keywords { names: None, values: Args::NONE };

    /// Splits arguments, of which `names` names the last, into the positional ones and the keywords.
    pub fn split(args: Args, names: Option<Tuple>) -> (Args, Keywords) {
        let count = args.len() - names.map_or(0, |names| names.len());
        (args.take(count), Keywords { names, values: args.skip(count) })
    }

    pub fn len(self) -> usize {
        self.values.len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn name(self, index: usize) -> Gc<Str> {
        self.names.and_then(|names| names.get(index).downcast()).expect("a keyword is a string")
    }

    pub fn value(self, index: usize) -> Value {
        self.values.get(index)
    }

    pub fn iter(self) -> impl Iterator<Item = (Gc<Str>, Value)> {
        (0..self.len()).map(move |index| (self.name(index), self.value(index)))
    }

    /// Calls `then` with the keywords whose names pass `keep`.
    pub fn filter<R>(self, keep: impl Fn(Gc<Str>) -> bool, then: impl FnOnce(Keywords) -> R) -> R {
        let kept: Vec<usize> = (0..self.len()).filter(|&index| keep(self.name(index))).collect();
        if kept.is_empty() {
            return then(Keywords::NONE);
        }
        let names = Frozen::from_fn(kept.len(), |index| Value::object(self.name(kept[index])));
        let values = Frozen::from_fn(kept.len(), |index| self.value(kept[index]));
        Args::with(values.as_slice(), |values| then(Keywords { names: Some(names), values }))
    }
}

/// A call's arguments, in the order of a built-in's parameters.
pub struct Bound {
    named: [Value; MAX_NAMED],
    taken: usize,
    pub rest: Args,
    pub keywords: Keywords,
}

impl Bound {
    pub fn empty() -> Bound {
        Bound { named: [Value::EMPTY; MAX_NAMED], taken: 0, rest: Args::NONE, keywords: Keywords::NONE }
    }

    #[inline]
    pub fn take_named(&mut self) -> Value {
        self.taken += 1;
        self.named[self.taken - 1]
    }
}

/// A call's arguments where the caller left them, for a traced built-in with keywords or over three parameters.
#[derive(Clone, Copy, Traced)]
pub struct Placed {
    pub(crate) args: Args,
    /// Four bits for each named parameter: one more than its place in `args`, or zero if it was left out.
    pub(crate) places: u64,
}

/// The `places` of arguments that are in the order of the parameters.
const IN_ORDER: u64 = 0xA987654321;

#[traced]
impl Placed {
    /// The argument for the parameter at this position of the signature, which may be empty. A receiver counts.
    #[inline(always)]
    pub fn get(self, position: u64) -> Value {
        let place = (self.places >> (4 * position) & 15) as usize;
        if place == 0 { Value::EMPTY } else { self.args.get(place - 1) }
    }
}

impl Bound {
    pub(crate) fn with_placed(&self, body: impl FnOnce(Placed) -> PyResult) -> PyResult {
        Args::with(&self.named, |args| body(Placed { args, places: IN_ORDER }))
    }
}

/// What a text such as `sorted(iterable, /, *, key=, reverse=)` says. The counts include the receiver.
#[derive(Clone, Copy)]
pub struct Signature {
    text: &'static str,
    /// Where each named parameter's name starts and ends in the text.
    spans: [(u8, u8); MAX_NAMED],
    receivers: u8,
    /// How many of the positional parameters are required.
    pub(crate) required: u8,
    positional_only: u8,
    pub positional: u8,
    named: u8,
    takes_rest: bool,
    takes_keywords: bool,
}

impl Signature {
    pub const fn parse(text: &'static str, has_receiver: bool) -> Signature {
        let receivers = has_receiver as u8;
        let mut signature = Signature {
            text,
            spans: [(0, 0); MAX_NAMED],
            receivers,
            required: receivers,
            positional_only: receivers,
            positional: receivers,
            named: receivers,
            takes_rest: false,
            takes_keywords: false,
        };
        let bytes = text.as_bytes();
        let (mut at, mut start, mut after_star) = (0, 0, false);
        while at < bytes.len() {
            match bytes[at] {
                b'(' | b' ' => start = at + 1,
                b',' | b')' if start == at => {}
                b',' | b')' => match (bytes[start], bytes[start + 1 - (at == start + 1) as usize]) {
                    (b'/', _) => signature.positional_only = signature.named,
                    (b'*', b'*') if at > start + 1 => signature.takes_keywords = true,
                    (b'*', _) => (after_star, signature.takes_rest) = (true, at > start + 1),
                    _ => {
                        assert!((signature.named as usize) < MAX_NAMED && at < 256, "too many parameters");
                        let mut end = start;
                        while end < at && bytes[end] != b'=' {
                            end += 1;
                        }
                        let is_optional = end < at;
                        signature.spans[signature.named as usize] = (start as u8, end as u8);
                        signature.named += 1;
                        signature.positional += !after_star as u8;
                        signature.required += (!after_star && !is_optional) as u8;
                    }
                },
                _ => {}
            }
            at += 1;
        }
        signature
    }

    pub(crate) const fn is_fixed_at(self, count: u8) -> bool {
        self.named == count && !self.takes_rest && !self.takes_keywords
    }

    pub(crate) fn refuses_keywords(self) -> bool {
        self.named == self.positional_only && !self.takes_keywords
    }

    /// How many positional arguments it takes, up to `limit`.
    pub(crate) fn most_positional(self, limit: u8) -> u8 {
        if self.takes_rest { limit } else { limit.min(self.positional) }
    }

    pub fn name(&self) -> &'static str {
        self.text.split_once('(').map_or(self.text, |(name, _)| name)
    }

    /// The parameters as `inspect` reads them, after `first`. A default that `entry` leaves out shows as `...`.
    pub(crate) fn parameter_list(&self, first: Option<&str>, entry: Option<Entry>) -> String {
        let written = self.text.split_once('(').map_or("", |(_, rest)| rest.trim_end_matches(')'));
        let default_of = |name: &str| entry.and_then(|entry| entry.default_of(name)).unwrap_or("...");
        let own = written
            .split(", ")
            .filter(|part| !part.is_empty())
            .map(|part| part.to_owned() + part.strip_suffix('=').map_or("", default_of));
        let mark = (self.receivers == 1 && self.positional_only == 1).then_some("/");
        let parts: Vec<String> =
            first.into_iter().chain(mark.filter(|_| first.is_some())).map(Into::into).chain(own).collect();
        format!("({})", parts.join(", "))
    }

    fn parameter(&self, position: usize) -> &'static [u8] {
        let (start, end) = self.spans[position];
        &self.text.as_bytes()[start.into()..end.into()]
    }

    /// Binds the arguments, and hands them to `body`. `title` gives the function's name for messages.
    #[inline]
    pub fn bind(
        &self,
        args: Args,
        keywords: Keywords,
        title: &dyn Fn() -> String,
        body: impl FnOnce(&mut Bound) -> PyResult,
    ) -> PyResult {
        let count = args.len().min(usize::from(self.positional));
        let is_short = count < usize::from(self.required);
        if args.len() > count && !self.takes_rest || is_short && keywords.is_empty() {
            return Err(self.count_error(args.len(), &title()));
        }
        let mut bound = Bound { rest: args.skip(count), ..Bound::empty() };
        for position in 0..count {
            bound.named[position] = args.get(position);
        }
        if keywords.is_empty() {
            return body(&mut bound);
        }
        if self.takes_keywords && self.named == self.positional_only && !is_short {
            bound.keywords = keywords;
            return body(&mut bound);
        }
        self.bind_keywords(&mut bound, keywords, title)?;
        if bound.named[..usize::from(self.required)].contains(&Value::EMPTY) {
            return Err(self.count_error(args.len(), &title()));
        }
        if !self.takes_keywords {
            return body(&mut bound);
        }
        keywords.filter(
            |name| self.position_of(name).is_none(),
            |keywords| {
                bound.keywords = keywords;
                body(&mut bound)
            },
        )
    }

    /// The `places` of a call with `count` arguments, of which `names` names the last, unless it does not fit.
    #[inline]
    pub(crate) fn places(&self, count: usize, names: Option<Tuple>) -> Option<u64> {
        let names = names.as_ref().map_or(&[][..], |names| names.as_slice());
        let positional = Some(count - names.len()).filter(|&given| given <= self.positional.into())?;
        let mut places = IN_ORDER & ((1 << (4 * positional)) - 1);
        for (place, name) in (positional as u64 + 1..).zip(names) {
            let shift = 4 * self.position_of(name.downcast()?)?;
            if places >> shift & 15 != 0 {
                return None;
            }
            places |= place << shift;
        }
        (positional..self.required.into())
            .all(|position| places >> (4 * position) & 15 != 0)
            .then_some(places)
    }

    fn position_of(&self, name: Gc<Str>) -> Option<usize> {
        (self.positional_only.into()..self.named.into())
            .find(|&position| self.parameter(position) == name.as_bytes())
    }

    fn bind_keywords(
        &self,
        bound: &mut Bound,
        keywords: Keywords,
        title: &dyn Fn() -> String,
    ) -> PyResult<()> {
        for (name, value) in keywords.iter() {
            match self.position_of(name) {
                Some(position) if bound.named[position].is_empty() => bound.named[position] = value,
                Some(position) => {
                    let (function, name) = (self.shown_name(&title()), text_of(name));
                    let position = position + 1 - usize::from(self.receivers);
                    return Err(error!(
                        TypeError,
                        "argument for {function}() given by name ('{name}') and position ({position})"
                    ));
                }
                None if self.takes_keywords => {}
                None if self.named == self.positional_only => {
                    return Err(error!(TypeError, "{}() takes no keyword arguments", title()));
                }
                None => {
                    let (function, name) = (self.shown_name(&title()), text_of(name));
                    return Err(error!(
                        TypeError,
                        "{function}() got an unexpected keyword argument '{name}'"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Messages name a class in place of its `__init__`.
    fn shown_name(&self, title: &str) -> String {
        title.strip_suffix(".__init__").unwrap_or(self.name()).to_owned()
    }

    #[cold]
    fn count_error(&self, given: usize, title: &str) -> Gc<Exception> {
        let receivers = usize::from(self.receivers);
        if given < receivers {
            return error!(TypeError, "unbound method {title}() needs an argument");
        }
        let (name, given) = (self.shown_name(title), given - receivers);
        let (least, most) =
            (usize::from(self.required) - receivers, usize::from(self.positional) - receivers);
        let is_exact = least == most && !self.takes_rest;
        let only_positional = self.named == self.positional_only;
        let (limit, bound) = if given < least { (least, "at least ") } else { (most, "at most ") };
        let plural = if limit == 1 { "" } else { "s" };
        if is_exact && only_positional && most <= 1 {
            let expected = if most == 0 { "no arguments" } else { "exactly one argument" };
            error!(TypeError, "{title}() takes {expected} ({given} given)")
        } else if only_positional || given + receivers < usize::from(self.positional_only.min(self.required))
        {
            let bound = if is_exact { "" } else { bound };
            error!(TypeError, "{name} expected {bound}{limit} argument{plural}, got {given}")
        } else if given < least {
            let missing = self.parameter(given + receivers).escape_ascii();
            error!(TypeError, "{name}() missing required argument '{missing}' (pos {})", given + 1)
        } else if most == 0 {
            error!(TypeError, "{name}() takes no positional arguments")
        } else {
            error!(TypeError, "{name}() takes at most {limit} argument{plural} ({given} given)")
        }
    }
}
