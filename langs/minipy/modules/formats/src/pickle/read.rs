//! Runs a pickle, which is a program for a stack machine with marks.

use minipy_core::buffers::view::Shape;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::Set;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call, call_method, call1, call2};
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::set_item;
use minipy_core::protocol::iteration::next;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{FALSE, NONE, TRUE, Tuple, empty_tuple};
use minipy_core::text::bytearray::ByteArray;
use tracewright::{Buffer, Frozen, Gc, Str, Value, intern};

use crate::pickle::buffer::view_of_buffer;
use crate::pickle::globals::{Global, table_entry};
use crate::pickle::input::Input;
use crate::pickle::rebuild::{add_items, append_items, instantiate, new_object, restore};
use crate::pickle::text::{
    data_from, decimal_from, decoded, escaped_text_from, float_from, int_or_bool_from, long_from, text_from,
    unquoted,
};
use crate::pickle::unpickler::{Unpickler, refuse_persistent_id};
use crate::pickle::{HIGHEST_PROTOCOL, as_pair, given, opcode as op, unpickling_error};

/// How many opcodes run between checks for a signal.
const POLL_INTERVAL: usize = 4096;

/// How the names of classes and functions are looked up.
#[derive(Clone, Copy)]
pub(super) enum Finder {
    Standard,
    /// A subclass's `find_class`.
    Method(Value),
    /// These built-ins, and nothing else.
    Only(&'static [&'static str]),
}

struct Reader {
    settings: Gc<Unpickler>,
    finder: Finder,
    persistent_load: Option<Value>,
    input: Input,
    stack: Gc<Buffer<Value>>,
    /// The height of the stack at each mark.
    marks: Vec<usize>,
}

pub(super) fn read_pickle(
    settings: Gc<Unpickler>,
    input: Input,
    finder: Finder,
    persistent_load: Option<Value>,
) -> PyResult {
    settings.protocol.set(0);
    let stack = Buffer::with_capacity(29);
    let mut reader = Reader { settings, finder, persistent_load, input, stack, marks: Vec::new() };
    loop {
        for _ in 0..POLL_INTERVAL {
            match reader.input.opcode()? {
                op::STOP => return reader.input.settle().and_then(|()| reader.pop()),
                code => reader.step(code)?,
            }
        }
        check_interrupt()?;
    }
}

impl Reader {
    #[inline(always)]
    fn push(&mut self, value: Value) -> PyResult<()> {
        if !self.stack.push(value) {
            self.stack = self.stack.try_reserve(1)?;
            self.stack.push(value);
        }
        Ok(())
    }

    #[cold]
    fn underflow(&self) -> Gc<Exception> {
        unpickling_error(if self.marks.is_empty() {
            "unpickling stack underflow"
        } else {
            "unexpected MARK found"
        })
    }

    /// The position that is `count` below `height`, which must be above the last mark.
    #[inline(always)]
    fn below(&self, height: usize, count: usize) -> PyResult<usize> {
        let floor = self.marks.last().copied().unwrap_or(0);
        if height >= floor + count { Ok(height - count) } else { Err(self.underflow()) }
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Value {
        self.stack.get(position).unwrap_or(NONE)
    }

    #[inline(always)]
    fn top(&self) -> PyResult {
        Ok(self.at(self.below(self.stack.len(), 1)?))
    }

    #[inline(always)]
    fn pop(&mut self) -> PyResult {
        let top = self.top()?;
        self.stack.pop();
        Ok(top)
    }

    /// Takes the top two items, and gives the lower first.
    #[inline]
    fn pop_two(&mut self) -> PyResult<(Value, Value)> {
        let second = self.pop()?;
        Ok((self.pop()?, second))
    }

    #[inline]
    fn pop_mark(&mut self) -> PyResult<usize> {
        self.marks.pop().ok_or_else(|| unpickling_error("could not find MARK"))
    }

    /// Takes the items from `start` up off the stack.
    #[inline]
    fn take_from(&mut self, start: usize) -> PyResult<Tuple> {
        let range = start..self.stack.len();
        let items = if range.is_empty() { empty_tuple() } else { Frozen::try_copy_of(self.stack, range)? };
        self.stack.truncate(start);
        Ok(items)
    }

    fn take_marked(&mut self) -> PyResult<Tuple> {
        let start = self.pop_mark()?;
        self.take_from(start)
    }

    /// Where the items start that an opcode adds to the container beneath them: at the mark, or else `count` down.
    #[inline]
    fn start_of_items(&mut self, is_marked: bool, count: usize) -> PyResult<(Value, usize)> {
        let start = if is_marked { self.pop_mark()? } else { self.below(self.stack.len(), count)? };
        Ok((self.at(self.below(start, 1)?), start))
    }

    #[inline]
    fn set_items(&mut self, target: Value, start: usize, opcode: &str) -> PyResult<()> {
        if (self.stack.len() - start) % 2 == 1 {
            return Err(unpickling_error(format!("odd number of items for {opcode}")));
        }
        let dict = target.downcast::<Dict>();
        if let Some(dict) = dict.filter(|dict| dict.len() == 0) {
            dict.reserve((self.stack.len() - start) / 2)?;
        }
        for position in (start..self.stack.len()).step_by(2) {
            let (key, value) = (self.at(position), self.at(position + 1));
            dict.map_or_else(|| set_item(target, key, value), |dict| dict.set(key, value))?;
        }
        self.stack.truncate(start);
        Ok(())
    }

    #[inline(always)]
    fn recall(&self, position: usize) -> PyResult {
        let missing = || unpickling_error(format!("Memo value not found at index {}", position as i64));
        self.settings.memo.get(position).ok_or_else(missing)
    }

    /// The opcodes that the binary protocols use most.
    #[inline(always)]
    fn step(&mut self, code: u8) -> PyResult<()> {
        let value = match code {
            op::NONE => NONE,
            op::NEWTRUE => TRUE,
            op::NEWFALSE => FALSE,
            op::BININT1 => Value::int(self.input.number::<1>()? as i64),
            op::BININT2 => Value::int(self.input.number::<2>()? as i64),
            op::BININT => Value::int((self.input.number::<4>()? as i32).into()),
            op::LONG1 => long_from(self.input.counted::<1>()?)?,
            op::BINFLOAT => {
                Value::distinct_float(f64::from_bits((self.input.number::<8>()? as u64).swap_bytes()))
            }
            op::SHORT_BINUNICODE => text_from(self.input.counted::<1>()?)?,
            op::BINUNICODE => text_from(self.input.counted::<4>()?)?,
            op::SHORT_BINBYTES => data_from(self.input.counted::<1>()?)?,
            op::EMPTY_TUPLE => Value::object(empty_tuple()),
            op::EMPTY_LIST => Value::object(List::new()),
            op::EMPTY_DICT => Value::object(Dict::new()),
            op::TUPLE1..=op::TUPLE3 => Value::object(
                self.take_from(self.below(self.stack.len(), usize::from(code - op::TUPLE1) + 1)?)?,
            ),
            op::BINGET => self.input.number::<1>().and_then(|position| self.recall(position))?,
            op::LONG_BINGET => self.input.number::<4>().and_then(|position| self.recall(position))?,
            op::NEWOBJ => self.pop_two().and_then(|(class, arguments)| new_object(class, arguments, None))?,
            op::MEMOIZE => return self.settings.memo.push(self.top()?),
            op::BINPUT => return self.settings.memo.put(self.input.number::<1>()?, self.top()?),
            op::LONG_BINPUT => return self.settings.memo.put(self.input.number::<4>()?, self.top()?),
            op::MARK => {
                self.marks.try_reserve(1).map_err(|_| memory_error())?;
                self.marks.push(self.stack.len());
                return Ok(());
            }
            op::APPEND | op::APPENDS => {
                let (target, start) = self.start_of_items(code == op::APPENDS, 1)?;
                let items = self.take_from(start)?;
                return if items.is_empty() { Ok(()) } else { append_items(target, items) };
            }
            op::SETITEM | op::SETITEMS => {
                let (target, start) = self.start_of_items(code == op::SETITEMS, 2)?;
                return self.set_items(target, start, "SETITEMS");
            }
            op::BUILD => return self.pop().and_then(|state| restore(self.top()?, state)),
            _ => return self.step_rarely(code),
        };
        self.push(value)
    }

    #[inline(never)]
    fn step_rarely(&mut self, code: u8) -> PyResult<()> {
        match code {
            op::PUT => {
                let position = index(decimal_from(self.input.filled_line()?)?)?;
                let position = position.try_into().map_err(|_| value_error("negative PUT argument"))?;
                self.settings.memo.put(position, self.top()?)
            }
            op::ADDITEMS => {
                let (target, start) = self.start_of_items(true, 0)?;
                let items = self.take_from(start)?;
                if items.is_empty() { Ok(()) } else { add_items(target, items) }
            }
            op::POP if self.marks.last() == Some(&self.stack.len()) => self.pop_mark().map(drop),
            op::POP => self.pop().map(drop),
            op::POP_MARK => self.pop_mark().map(|start| self.stack.truncate(start)),
            op::FRAME => self.input.open_frame(),
            op::PROTO => match self.input.number::<1>()? as u8 {
                protocol @ ..=HIGHEST_PROTOCOL => {
                    self.settings.protocol.set(protocol);
                    Ok(())
                }
                protocol => Err(error!(ValueError, "unsupported pickle protocol: {protocol}")),
            },
            _ => self.produce(code).and_then(|value| self.push(value)),
        }
    }

    /// What one of the other opcodes puts on the stack.
    fn produce(&mut self, code: u8) -> PyResult {
        match code {
            op::INT => int_or_bool_from(self.input.filled_line()?),
            op::LONG => self
                .input
                .filled_line()
                .and_then(|line| decimal_from(line.strip_suffix(b"L").unwrap_or(line))),
            op::LONG4 => long_from(self.input.signed_counted("LONG")?),
            op::FLOAT => float_from(self.input.filled_line()?).map(Value::distinct_float),
            op::UNICODE => escaped_text_from(self.input.line()?),
            op::BINUNICODE8 => text_from(self.input.counted::<8>()?),
            op::BINBYTES => data_from(self.input.counted::<4>()?),
            op::BINBYTES8 => data_from(self.input.counted::<8>()?),
            op::BYTEARRAY8 => ByteArray::new(self.input.counted::<8>()?).map(Value::object),
            op::STRING => unquoted(self.input.line()?).and_then(|data| self.old_string(data)),
            op::BINSTRING => {
                data_from(self.input.signed_counted("BINSTRING")?).and_then(|data| self.old_string(data))
            }
            op::SHORT_BINSTRING => {
                data_from(self.input.counted::<1>()?).and_then(|data| self.old_string(data))
            }
            op::EMPTY_SET => Ok(Value::object(Set::new())),
            op::TUPLE => self.take_marked().map(Value::object),
            op::LIST => self.take_marked().map(|items| Value::object(List::from_values(items.as_slice()))),
            op::FROZENSET => {
                call1(Value::object(builtin_class(family::FROZEN_SET)), Value::object(self.take_marked()?))
            }
            op::DICT => {
                let (dict, start) = (Value::object(Dict::new()), self.pop_mark()?);
                self.set_items(dict, start, "DICT").and(Ok(dict))
            }
            op::DUP => self.top(),
            op::GET => index(decimal_from(self.input.filled_line()?)?)
                .and_then(|position| self.recall(position as usize)),
            op::REDUCE => {
                let (maker, arguments) = self.pop_two()?;
                let arguments = plain(arguments).downcast::<Frozen<Value>>();
                call(maker, arguments.ok_or_else(|| type_error("argument list must be a tuple"))?.as_slice())
            }
            op::NEWOBJ_EX => {
                let (keywords, (class, arguments)) = (self.pop()?, self.pop_two()?);
                new_object(class, arguments, Some(keywords))
            }
            op::GLOBAL => self.named_global("utf-8"),
            op::INST => {
                let start = self.pop_mark()?;
                instantiate(self.named_global("ascii")?, self.take_from(start)?)
            }
            op::OBJ => {
                let start = self.pop_mark()?;
                let class = self.stack.get(start).ok_or_else(|| self.underflow())?;
                let arguments = self.take_from(start + 1)?;
                self.stack.pop();
                instantiate(class, arguments)
            }
            op::STACK_GLOBAL => {
                let (module, name) = self.pop_two()?;
                let names = module.downcast::<Str>().zip(name.downcast::<Str>());
                let (module, name) = names.ok_or_else(|| unpickling_error("STACK_GLOBAL requires str"))?;
                self.find(Global { module, name })
            }
            op::EXT1 => self.input.number::<1>().and_then(|code| self.extension(code as i32)),
            op::EXT2 => self.input.number::<2>().and_then(|code| self.extension(code as i32)),
            op::EXT4 => self.input.number::<4>().and_then(|code| self.extension(code as i32)),
            op::PERSID => match self.input.line()? {
                line if line.is_ascii() => text_from(line).and_then(|id| self.persistent(id)),
                _ => Err(unpickling_error("persistent IDs in protocol 0 must be ASCII strings")),
            },
            op::BINPERSID => self.pop().and_then(|id| self.persistent(id)),
            op::NEXT_BUFFER => match given(self.settings.buffers.get()) {
                Some(buffers) => {
                    next(buffers)?.ok_or_else(|| unpickling_error("not enough out-of-band buffers"))
                }
                None => Err(unpickling_error(
                    "pickle stream refers to out-of-band data but no *buffers* argument was given",
                )),
            },
            op::READONLY_BUFFER => self.pop().and_then(read_only),
            _ => Err(unpickling_error(format!("invalid load key, '{}'.", escaped(code)))),
        }
    }

    /// What a `str` of Python 2 becomes.
    fn old_string(&self, data: Value) -> PyResult {
        let encoding = self.settings.encoding.get().unwrap_or_else(|| intern("ASCII"));
        if encoding.as_bytes() == b"bytes" {
            return Ok(data);
        }
        let errors = self.settings.errors.get().unwrap_or_else(|| intern("strict"));
        call_method(data, "decode", &[Value::object(encoding), Value::object(errors)])
    }

    fn persistent(&self, id: Value) -> PyResult {
        self.persistent_load.map_or_else(refuse_persistent_id, |load| call1(load, id))
    }

    fn named_global(&mut self, encoding: &str) -> PyResult {
        let mut name = || match self.input.filled_line()? {
            line if line.is_ascii() => from_argument(text_from(line)?),
            line => from_argument(decoded(line, encoding, "strict")?),
        };
        let global = Global { module: name()?, name: name()? };
        self.find(global)
    }

    fn find(&self, global: Global) -> PyResult {
        let Global { module, name } = global;
        match self.finder {
            Finder::Standard => self.settings.find_class(global),
            Finder::Method(method) => call2(method, Value::object(module), Value::object(name)),
            Finder::Only(names) => match names.iter().find(|it| it.as_bytes() == name.as_bytes()) {
                Some(name) if module.as_bytes() == b"builtins" => library("builtins", name),
                _ => Err(unpickling_error(format!("{module}.{name} is not allowed"))),
            },
        }
    }

    fn extension(&self, code: i32) -> PyResult {
        let key = Value::int(code.into());
        if code <= 0 {
            return Err(unpickling_error("EXT specifies code <= 0"));
        } else if !matches!(self.finder, Finder::Only(_))
            && let Some(object) = table_entry("copyreg", "_extension_cache", key)?
        {
            return Ok(object);
        }
        let entry = table_entry("copyreg", "_inverted_registry", key)?;
        let entry = entry.ok_or_else(|| error!(ValueError, "unregistered extension code {code}"))?;
        let names =
            as_pair(entry).and_then(|(module, name)| plain(module).downcast().zip(plain(name).downcast()));
        let (module, name) = names
            .ok_or_else(|| error!(ValueError, "_inverted_registry[{code}] isn't a 2-tuple of strings"))?;
        let object = self.find(Global { module, name })?;
        set_item(library("copyreg", "_extension_cache")?, key, object).and(Ok(object))
    }
}

fn escaped(code: u8) -> String {
    if (b' '..=b'~').contains(&code) && !b"'\\".contains(&code) {
        char::from(code).to_string()
    } else {
        format!("\\x{code:02x}")
    }
}

fn read_only(buffer: Value) -> PyResult {
    let view = view_of_buffer(buffer)?;
    let outcome = match view.is_read_only {
        true => Ok(buffer),
        false => view.reshaped(Shape { is_read_only: true, ..view.shape() }).map(Value::object),
    };
    view.release().and(outcome)
}
