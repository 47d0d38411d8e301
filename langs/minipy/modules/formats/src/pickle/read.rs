//! The unpickler: a stack machine with marks.

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::set::Set;
use minipy_core::error;
use minipy_core::numbers::big::from_big;
use minipy_core::objects::attribute::{attribute_name, set_attribute};
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::{Class, plain};
use minipy_core::protocol::calls::{attribute, call, call_method, call1, optional_attribute};
use minipy_core::protocol::comparisons::less;
use minipy_core::protocol::items::set_item;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    FALSE, NONE, TRUE, Tuple, empty_tuple, new_str, repr_text, singleton_tuple,
};
use minipy_core::text::bytearray::ByteArray;
use minipy_core::text::bytes::{bytes_of, new_bytes};
use num_bigint::BigInt as Big;
use tracewright::{Buffer, Frozen, Gc, Str, Value, intern};

use crate::pickle::input::{File, Input};
use crate::pickle::{HIGHEST_PROTOCOL, as_pair, in_python, opcode as op, refusal};

struct Unpickler {
    /// The `_pickle.Unpickler`, whose methods a subclass may override.
    owner: Value,
    input: Input,
    memo: Gc<Dict>,
    stack: Gc<Buffer<Value>>,
    /// The height of the stack at each mark.
    marks: Vec<usize>,
}

/// `source` is the pickle or, if there is a `read_line`, a file's `read`.
pub(super) fn load(
    owner: Value,
    memo: Gc<Dict>,
    source: Value,
    read_line: Option<Value>,
    peek: Option<Value>,
) -> PyResult {
    let file =
        read_line.map(|read_line| File { read: source, read_line, peek: peek.filter(|&peek| peek != NONE) });
    let input = Input::new(if file.is_some() { intern("") } else { BytesLike::of(source)?.0 }, file);
    let mut unpickler = Unpickler { owner, input, memo, stack: Buffer::with_capacity(29), marks: Vec::new() };
    loop {
        if !unpickler.input.has(1)? {
            return Err(error!(EOFError, "Ran out of input"));
        }
        match unpickler.input.number(1)? as u8 {
            op::STOP => return unpickler.input.settle().and_then(|()| unpickler.pop()),
            code => match unpickler.produce(code)? {
                Value::EMPTY => unpickler.perform(code)?,
                value => unpickler.push(value)?,
            },
        }
    }
}

fn malformed(message: &str) -> Gc<Exception> {
    refusal("UnpicklingError", message)
}

fn convert(family: u8, value: Value) -> PyResult {
    call1(Value::object(builtin_class(family)), value)
}

fn text_from(bytes: &[u8]) -> PyResult {
    let data = Str::try_new(bytes)?;
    if bytes.is_ascii() || str::from_utf8(bytes).is_ok() {
        return Ok(Value::object(data));
    }
    call_method(bytes_of(data), "decode", &[new_str("utf-8"), new_str("surrogatepass")])
}

fn long_from(bytes: &[u8]) -> Value {
    match bytes.last() {
        Some(&top) if bytes.len() <= 8 => Value::int(
            bytes.iter().rfold(i64::from(top as i8 >> 7), |number, &byte| number << 8 | i64::from(byte)),
        ),
        _ => from_big(Big::from_signed_bytes_le(bytes)),
    }
}

impl Unpickler {
    #[inline]
    fn push(&mut self, value: Value) -> PyResult<()> {
        if !self.stack.push(value) {
            self.stack = self.stack.try_reserve(1)?;
            self.stack.push(value);
        }
        Ok(())
    }

    /// Where the top `count` items start, which must be above the last mark.
    #[inline]
    fn below(&self, count: usize) -> PyResult<usize> {
        let floor = self.marks.last();
        self.stack
            .len()
            .checked_sub(count)
            .filter(|start| floor.is_none_or(|floor| start >= floor))
            .ok_or_else(|| {
                malformed(if floor.is_some() {
                    "unexpected MARK found"
                } else {
                    "unpickling stack underflow"
                })
            })
    }

    fn at(&self, position: usize) -> Value {
        self.stack.get(position).unwrap_or(NONE)
    }

    fn top(&self) -> PyResult {
        Ok(self.at(self.below(1)?))
    }

    fn pop(&mut self) -> PyResult {
        let top = self.top()?;
        self.stack.pop();
        Ok(top)
    }

    fn pop_mark(&mut self) -> PyResult<usize> {
        self.marks.pop().ok_or_else(|| malformed("could not find MARK"))
    }

    /// Takes the items from `start` up off the stack.
    fn take_from(&mut self, start: usize) -> PyResult<Tuple> {
        let range = start..self.stack.len();
        let items = if range.is_empty() { empty_tuple() } else { Frozen::try_copy_of(self.stack, range)? };
        self.stack.truncate(start);
        Ok(items)
    }

    fn take(&mut self, count: usize) -> PyResult<Tuple> {
        self.take_from(self.below(count)?)
    }

    fn take_marked(&mut self) -> PyResult<Tuple> {
        let start = self.pop_mark()?;
        self.take_from(start)
    }

    fn line(&mut self) -> PyResult {
        Ok(bytes_of(Str::try_new(self.input.line()?)?))
    }

    fn ask(&self, method: &str, arguments: &[Value]) -> PyResult {
        call_method(self.owner, method, arguments)
    }

    /// Data after a length of four bytes, which has a sign.
    fn signed_counted(&mut self, name: &str) -> PyResult<&[u8]> {
        let count = usize::try_from(self.input.number(4)? as i32);
        self.input.take(count.map_err(|_| malformed(&format!("{name} pickle has negative byte count")))?)
    }

    fn position(&mut self, code: u8) -> PyResult {
        match code {
            op::GET | op::PUT => convert(family::INT, self.line()?),
            op::BINGET | op::BINPUT => Ok(Value::int(self.input.number(1)? as i64)),
            _ => Ok(Value::int(self.input.number(4)? as i64)),
        }
    }

    /// What the opcode puts on the stack. It is empty, and nothing is done, for one that puts nothing there.
    #[inline(always)]
    fn produce(&mut self, code: u8) -> PyResult {
        Ok(match code {
            op::NONE => NONE,
            op::NEWTRUE => TRUE,
            op::NEWFALSE => FALSE,
            op::BININT1 => Value::int(self.input.number(1)? as i64),
            op::BININT2 => Value::int(self.input.number(2)? as i64),
            op::BININT => Value::int((self.input.number(4)? as i32).into()),
            op::LONG1 => long_from(self.input.counted(1)?),
            op::LONG4 => long_from(self.signed_counted("LONG")?),
            op::BINFLOAT => {
                Value::distinct_float(f64::from_bits((self.input.number(8)? as u64).swap_bytes()))
            }
            op::SHORT_BINUNICODE => text_from(self.input.counted(1)?)?,
            op::BINUNICODE => text_from(self.input.counted(4)?)?,
            op::BINUNICODE8 => text_from(self.input.counted(8)?)?,
            op::SHORT_BINBYTES => new_bytes(self.input.counted(1)?),
            op::BINBYTES => bytes_of(Str::try_new(self.input.counted(4)?)?),
            op::BINBYTES8 => bytes_of(Str::try_new(self.input.counted(8)?)?),
            op::BYTEARRAY8 => Value::object(ByteArray::new(self.input.counted(8)?)?),
            op::EMPTY_TUPLE => Value::object(empty_tuple()),
            op::EMPTY_LIST => Value::object(List::new()),
            op::EMPTY_DICT => Value::object(Dict::new()),
            op::EMPTY_SET => Value::object(Set::new()),
            op::TUPLE1..=op::TUPLE3 => Value::object(self.take(usize::from(code - op::TUPLE1) + 1)?),
            op::TUPLE => Value::object(self.take_marked()?),
            op::LIST => Value::object(List::from_values(self.take_marked()?.as_slice())),
            op::FROZENSET => convert(family::FROZEN_SET, Value::object(self.take_marked()?))?,
            op::DICT => {
                let dict = Value::object(Dict::new());
                set_items(dict, self.take_marked()?, "DICT").map(|()| dict)?
            }
            op::DUP => self.top()?,
            op::GET | op::BINGET | op::LONG_BINGET => {
                let position = self.position(code)?;
                match self.memo.get(position)? {
                    Some(value) => value,
                    None => {
                        return Err(malformed(&format!(
                            "Memo value not found at index {}",
                            repr_text(position)?
                        )));
                    }
                }
            }
            op::REDUCE => {
                let parts = self.take(2)?;
                let arguments = plain(parts.get(1)).downcast::<Frozen<Value>>();
                call(
                    parts.get(0),
                    arguments.ok_or_else(|| type_error("argument list must be a tuple"))?.as_slice(),
                )?
            }
            op::NEWOBJ => {
                let parts = self.take(2)?;
                match parts.get(1).downcast::<Frozen<Value>>().filter(|_| parts.get(0).is::<Class>()) {
                    Some(arguments) => {
                        let all = singleton_tuple(parts.get(0)).try_concat(arguments.as_slice())?;
                        call_method(parts.get(0), "__new__", all.as_slice())?
                    }
                    None => in_python("_new_object", parts.as_slice())?,
                }
            }
            op::MARK | op::MEMOIZE => Value::EMPTY,
            _ => self.produce_rare(code)?,
        })
    }

    #[inline(never)]
    fn produce_rare(&mut self, code: u8) -> PyResult {
        let (method, argument) = match code {
            op::INT => {
                return match self.input.line()? {
                    b"01" => Ok(TRUE),
                    b"00" => Ok(FALSE),
                    digits => convert(family::INT, new_bytes(digits)),
                };
            }
            op::LONG => {
                let digits = self.input.line()?;
                return convert(family::INT, new_bytes(digits.strip_suffix(b"L").unwrap_or(digits)));
            }
            op::FLOAT => return convert(family::FLOAT, self.line()?),
            op::UNICODE => {
                let line = self.input.line()?;
                if line.is_ascii() && !line.contains(&b'\\') {
                    return text_from(line);
                }
                return call_method(new_bytes(line), "decode", &[new_str("raw-unicode-escape")]);
            }
            op::GLOBAL | op::INST => {
                let names = [text_from(self.input.line()?)?, text_from(self.input.line()?)?];
                let class = self.ask("find_class", &names)?;
                if code == op::GLOBAL {
                    return Ok(class);
                }
                return in_python(
                    "_instantiate",
                    singleton_tuple(class).try_concat(self.take_marked()?.as_slice())?.as_slice(),
                );
            }
            op::OBJ => {
                let parts = self.take_marked()?;
                if parts.is_empty() {
                    return Err(malformed("unpickling stack underflow"));
                }
                return in_python("_instantiate", parts.as_slice());
            }
            op::STACK_GLOBAL => {
                let names = self.take(2)?;
                if !names.iter().all(|name| name.is::<Str>()) {
                    return Err(malformed("STACK_GLOBAL requires str"));
                }
                return self.ask("find_class", names.as_slice());
            }
            op::NEWOBJ_EX => return in_python("_new_object", self.take(3)?.as_slice()),
            op::STRING => ("_quoted_string", self.line()?),
            op::BINSTRING => ("_old_string", bytes_of(Str::try_new(self.signed_counted("BINSTRING")?)?)),
            op::SHORT_BINSTRING => ("_old_string", new_bytes(self.input.counted(1)?)),
            op::PERSID => ("_persistent_line", self.line()?),
            op::BINPERSID => ("persistent_load", self.pop()?),
            op::EXT1..=op::EXT4 => {
                ("_extension", Value::int((self.input.number(1 << (code - op::EXT1))? as i32).into()))
            }
            op::NEXT_BUFFER => return self.ask("_next_buffer", &[]),
            op::READONLY_BUFFER => return in_python("_read_only", &[self.pop()?]),
            _ => return Ok(Value::EMPTY),
        };
        self.ask(method, &[argument])
    }

    #[inline]
    fn perform(&mut self, code: u8) -> PyResult<()> {
        match code {
            op::MARK => {
                self.marks.try_reserve(1).map_err(|_| memory_error())?;
                self.marks.push(self.stack.len());
            }
            op::MEMOIZE => self.memo.set(Value::int(self.memo.len() as i64), self.top()?)?,
            op::PUT | op::BINPUT | op::LONG_BINPUT => {
                let position = self.position(code)?;
                if less(position, Value::int(0))? {
                    return Err(value_error("negative PUT argument"));
                }
                self.memo.set(position, self.top()?)?;
            }
            op::APPEND | op::APPENDS => {
                let items = if code == op::APPEND { self.take(1)? } else { self.take_marked()? };
                append_items(self.top()?, items)?;
            }
            op::SETITEM | op::SETITEMS => {
                let items = if code == op::SETITEM { self.take(2)? } else { self.take_marked()? };
                set_items(self.top()?, items, "SETITEMS")?;
            }
            op::ADDITEMS => {
                let (items, target) = (self.take_marked()?, self.top()?);
                match plain(target).downcast::<Set>() {
                    Some(set) => set.update(Value::object(items))?,
                    None => {
                        items.iter().try_for_each(|item| call_method(target, "add", &[item]).map(drop))?
                    }
                }
            }
            op::BUILD => {
                let state = self.pop()?;
                restore(self.top()?, state)?;
            }
            op::POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            op::POP => _ = self.pop()?,
            op::POP_MARK => _ = self.take_marked()?,
            op::FRAME => {
                let length = self.input.number(8)?;
                if length > isize::MAX as usize {
                    return Err(error!(
                        OverflowError,
                        "FRAME length exceeds system's maximum of {} bytes",
                        isize::MAX
                    ));
                }
                self.input.require(length).and_then(|()| check_interrupt())?;
            }
            op::PROTO => match self.input.number(1)? as u8 {
                protocol @ ..=HIGHEST_PROTOCOL => {
                    set_attribute(self.owner, intern("_protocol"), Value::int(protocol.into()))?
                }
                protocol => return Err(error!(ValueError, "unsupported pickle protocol: {protocol}")),
            },
            _ => return Err(malformed(&format!("invalid load key, '{}'.", code.escape_ascii()))),
        }
        Ok(())
    }
}

fn append_items(target: Value, items: Tuple) -> PyResult<()> {
    if let Some(list) = target.downcast::<List>() {
        return list.extend(Value::object(items));
    }
    match optional_attribute(target, "extend")? {
        Some(extend) => call1(extend, Value::object(List::from_values(items.as_slice()))).map(drop),
        None => items.iter().try_for_each(|item| call_method(target, "append", &[item]).map(drop)),
    }
}

fn set_items(target: Value, items: Tuple, opcode: &str) -> PyResult<()> {
    let (entries, []) = items.as_slice().as_chunks::<2>() else {
        return Err(malformed(&format!("odd number of items for {opcode}")));
    };
    entries.iter().try_for_each(|&[key, value]| set_item(target, key, value))
}

fn restore(object: Value, state: Value) -> PyResult<()> {
    if let Some(method) = optional_attribute(object, "__setstate__")? {
        return call1(method, state).map(drop);
    }
    let (attributes, members) = as_pair(state).unwrap_or((state, NONE));
    let entries = |state: Value, name: &str| match plain(state).downcast::<Dict>() {
        Some(dict) => Ok(dict.iter()),
        None => Err(malformed(&format!("{name} is not a dictionary"))),
    };
    if attributes != NONE {
        let (mut entries, target) = (entries(attributes, "state")?, attribute(object, "__dict__")?);
        entries.try_for_each(|(name, value)| set_item(target, name, value))?;
    }
    if members != NONE {
        entries(members, "slot state")?
            .try_for_each(|(name, value)| set_attribute(object, attribute_name(name)?, value))?;
    }
    Ok(())
}
