//! Writes the values for which the format has opcodes. `reduce` has the others.
//!
//! It chooses the opcodes that CPython's pickler does, so equal objects that are shared alike give equal bytes.

use hashbrown::HashSet;
use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::List;
use minipy_core::containers::reduction::PlainTest;
use minipy_core::error;
use minipy_core::numbers::big::{integer, signed_bytes};
use minipy_core::numbers::decimal::{float_repr, int_text};
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::call1;
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::{length, to_str};
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::family;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::values::{FALSE, NONE, TRUE, Tuple, type_name};
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

use crate::catalogue;
use crate::notes::{Part, within};
use crate::pickle::buffer::PickleBuffer;
use crate::pickle::memo::{Place, Written};
use crate::pickle::output::Output;
use crate::pickle::{opcode as op, pickling_error};

/// The most items that one opcode adds to a container.
pub(super) const BATCH: usize = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub protocol: u8,
    pub fixes_imports: bool,
    /// Nothing is entered in the memo.
    pub is_fast: bool,
    pub buffer_callback: Option<Value>,
    pub persistent_id: Option<Value>,
    pub reducer_override: Option<Value>,
    /// The reduction functions by class, if they are not `copyreg`'s.
    pub dispatch_table: Option<Value>,
}

pub(super) struct Writer {
    pub out: Output,
    pub options: Options,
    pub memo: Gc<Written>,
    pub plain_test: PlainTest,
    /// The last class whose instances were found to be plain, if no guest code has run since.
    pub plain_class: Option<Gc<Class>>,
    /// Without a memo, the addresses of the objects that are being written.
    open: HashSet<u64>,
}

/// Gives the pickle, unless it goes to a file's `write`.
pub(super) fn write_pickle(
    object: Value,
    options: Options,
    memo: Gc<Written>,
    write: Option<Value>,
) -> PyResult {
    let out = Output::new(options.protocol, write)?;
    let mut writer =
        Writer { out, options, memo, plain_test: PlainTest::get(), plain_class: None, open: HashSet::new() };
    writer.save(object)?;
    writer.out.finish()
}

pub(super) fn check_size(size: usize, expected: usize) -> PyResult<()> {
    if size == expected {
        Ok(())
    } else {
        Err(error!(RuntimeError, "dictionary changed size during iteration"))
    }
}

impl Writer {
    #[inline]
    pub fn save(&mut self, object: Value) -> PyResult<()> {
        self.out.boundary()?;
        match self.options.persistent_id {
            None => self.save_itself(object),
            Some(identify) => self.save_identified(object, identify),
        }
    }

    #[inline(never)]
    fn save_identified(&mut self, object: Value, identify: Value) -> PyResult<()> {
        match call1(identify, object)? {
            NONE => self.save_itself(object),
            id if self.options.protocol > 0 => {
                self.save_itself(id).and_then(|()| self.out.code(op::BINPERSID))
            }
            id => match to_str(id)? {
                text if text.as_bytes().is_ascii() => self.out.line(op::PERSID, text.as_bytes()),
                _ => Err(pickling_error("persistent IDs in protocol 0 must be ASCII strings")),
            },
        }
    }

    fn save_itself(&mut self, object: Value) -> PyResult<()> {
        if let Some(number) = object.as_int() {
            return self.save_int(number);
        } else if let Some(text) = object.downcast::<Str>() {
            return self.save_str(text);
        }
        match (object, object.as_float(), self.options.protocol) {
            (NONE, ..) => self.out.code(op::NONE),
            (TRUE | FALSE, _, 2..) => self.out.code(if object == TRUE { op::NEWTRUE } else { op::NEWFALSE }),
            (TRUE | FALSE, ..) => self.out.line(op::INT, if object == TRUE { b"01" } else { b"00" }),
            (_, Some(number), 0) => self.out.line(op::FLOAT, float_repr(number).as_bytes()),
            (_, Some(number), _) => self.out.number(op::BINFLOAT, number.to_bits().swap_bytes(), 8),
            _ if object.family() == family::BIG_INT => self.save_long(object),
            _ => match self.memo.position_of(object) {
                Some(position) => self.refer_to(position),
                None if self.options.is_fast => self.save_unremembered(object),
                None => guard_recursion(|| self.save_new(object)),
            },
        }
    }

    #[cold]
    fn save_unremembered(&mut self, object: Value) -> PyResult<()> {
        if !self.open.insert(object.identity()) {
            let (kind, address) = (type_name(object), object.identity());
            return Err(error!(
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {kind} at {address:#x}"
            ));
        }
        guard_recursion(|| self.save_new(object))?;
        self.open.remove(&object.identity());
        Ok(())
    }

    #[inline(always)]
    fn with_position(&mut self, [text, short, long]: [u8; 3], position: usize) -> PyResult<()> {
        match (self.options.protocol, position) {
            (0, _) => self.out.line(text, itoa::Buffer::new().format(position).as_bytes()),
            (_, ..256) => self.out.number(short, position as u64, 1),
            _ => self.out.number(long, position as u64, 4),
        }
    }

    #[inline(always)]
    fn refer_to(&mut self, position: usize) -> PyResult<()> {
        self.with_position([op::GET, op::BINGET, op::LONG_BINGET], position)
    }

    /// Has the unpickler put the top of its stack at the memo's newest position.
    #[inline(always)]
    pub fn put(&mut self, position: usize) -> PyResult<()> {
        match self.options.protocol {
            4.. => self.out.code(op::MEMOIZE),
            _ => self.with_position([op::PUT, op::BINPUT, op::LONG_BINPUT], position),
        }
    }

    /// Enters in the memo an object that has just been made. If its own parts led back to it, it exists already, and
    /// takes the place of the new one.
    #[inline]
    pub fn remember(&mut self, object: Value) -> PyResult<()> {
        if self.options.is_fast {
            return Ok(());
        }
        match self.memo.enter(object)? {
            Place::New(position) => self.put(position),
            Place::Old(position) => self.out.code(op::POP).and_then(|()| self.refer_to(position)),
        }
    }

    /// Finishes an immutable container from its items. If those led back to it, the opcode `discard` drops them.
    fn complete(&mut self, object: Value, make: u8, discard: u8, times: usize) -> PyResult<()> {
        let Some(position) = self.memo.position_of(object) else {
            self.out.code(make)?;
            return self.remember(object);
        };
        (0..times).try_for_each(|_| self.out.code(discard))?;
        self.refer_to(position)
    }

    #[inline]
    fn save_int(&mut self, number: i64) -> PyResult<()> {
        match number {
            _ if i32::try_from(number).is_err() => self.save_long(Value::int(number)),
            _ if self.options.protocol == 0 => {
                self.out.line(op::INT, itoa::Buffer::new().format(number).as_bytes())
            }
            0..0x100 => self.out.number(op::BININT1, number as u64, 1),
            0x100..0x1_0000 => self.out.number(op::BININT2, number as u64, 2),
            _ => self.out.number(op::BININT, number as u64, 4),
        }
    }

    fn save_long(&mut self, number: Value) -> PyResult<()> {
        if self.options.protocol < 2 {
            return self.out.line(op::LONG, (int_text(number, 10)? + "L").as_bytes());
        } else if let Some(number) = number.as_int() {
            let size = (64 - (number ^ number >> 63).leading_zeros() as usize) / 8 + 1;
            return self.out.counted(op::LONG1, 1, &number.to_le_bytes()[..size]);
        }
        let bytes = signed_bytes(&integer(number).as_big());
        let (code, size) = if bytes.len() < 256 { (op::LONG1, 1) } else { (op::LONG4, 4) };
        self.out.number(code, bytes.len() as u64, size)?;
        self.out.raw(&bytes)
    }

    #[inline]
    fn save_str(&mut self, text: Gc<Str>) -> PyResult<()> {
        // A string has no parts, so it can be entered before it is written, and one search does for both.
        let position =
            match (!self.options.is_fast).then(|| self.memo.enter(Value::object(text))).transpose()? {
                Some(Place::Old(position)) => return self.refer_to(position),
                Some(Place::New(position)) => Some(position),
                None => None,
            };
        match (self.options.protocol, text.len()) {
            (0, _) => self.save_escaped(text)?,
            (4.., ..256) => self.out.counted(op::SHORT_BINUNICODE, 1, text.as_bytes())?,
            _ => self.out.counted(op::BINUNICODE, 4, text.as_bytes())?,
        }
        position.map_or(Ok(()), |position| self.put(position))
    }

    fn save_escaped(&mut self, text: Gc<Str>) -> PyResult<()> {
        self.out.code(op::UNICODE)?;
        for code in utf8::code_points(text.as_bytes()) {
            match code {
                0x1_0000.. => self.out.raw(format!("\\U{code:08x}").as_bytes())?,
                0x100.. | 0 | 0x0A | 0x0D | 0x1A | 0x5C => {
                    self.out.raw(format!("\\u{code:04x}").as_bytes())?
                }
                _ => self.out.code(code as u8)?,
            }
        }
        self.out.code(b'\n')
    }

    fn save_data(&mut self, object: Value, is_mutable: bool) -> PyResult<()> {
        let data = BytesLike::of(object)?;
        match data.len() {
            _ if is_mutable => self.out.counted(op::BYTEARRAY8, 8, &data)?,
            ..256 => self.out.counted(op::SHORT_BINBYTES, 1, &data)?,
            _ => self.out.counted(op::BINBYTES, 4, &data)?,
        }
        self.remember(object)
    }

    fn save_buffer(&mut self, buffer: Gc<PickleBuffer>) -> PyResult<()> {
        if self.options.protocol < 5 {
            return Err(pickling_error("PickleBuffer can only be pickled with protocol >= 5"));
        }
        let (view, object) = (buffer.view()?, Value::object(buffer));
        if !view.is_contiguous() {
            return Err(pickling_error(
                "PickleBuffer can not be pickled when pointing to a non-contiguous buffer",
            ));
        } else if self.options.buffer_callback.map_or(Ok(true), |callback| truth(call1(callback, object)?))? {
            return self.save_data(object, !view.is_read_only);
        }
        self.out.raw(&[op::NEXT_BUFFER, op::READONLY_BUFFER][..1 + usize::from(view.is_read_only)])
    }

    fn save_new(&mut self, object: Value) -> PyResult<()> {
        match (object.family(), self.options.protocol) {
            (family::TUPLE, _) => self.save_tuple(from_argument(object)?),
            (family::LIST, _) => self.save_list(from_argument(object)?),
            (family::DICT, _) => self.save_dict(from_argument(object)?),
            (family::BYTES, 3..) => self.save_data(object, false),
            (family::BYTE_ARRAY, 5..) => self.save_data(object, true),
            (family::SET, 4..) => self.save_set(object),
            (family::FROZEN_SET, 4..) => {
                self.out.code(op::MARK)?;
                for_each(object, |item| within(object, Part::Role("element"), self.save(item)))?;
                self.complete(object, op::FROZENSET, op::POP_MARK, 1)
            }
            (family::BYTES | family::BYTE_ARRAY | family::SET | family::FROZEN_SET, _) => {
                self.save_as_call(object)
            }
            (catalogue::PICKLE_BUFFER, _) => self.save_buffer(from_argument(object)?),
            _ => self.save_other(object),
        }
    }

    fn save_tuple(&mut self, tuple: Tuple) -> PyResult<()> {
        let (object, count, protocol) = (Value::object(tuple), tuple.len(), self.options.protocol);
        if count == 0 {
            return self.out.raw(if protocol == 0 { &[op::MARK, op::TUPLE] } else { &[op::EMPTY_TUPLE] });
        }
        let is_short = count <= 3 && protocol >= 2;
        if !is_short {
            self.out.code(op::MARK)?;
        }
        for (nth, item) in tuple.iter().enumerate() {
            within(object, Part::Item(nth), self.save(item))?;
        }
        match protocol {
            _ if is_short => self.complete(object, op::TUPLE1 + count as u8 - 1, op::POP, count),
            0 => self.complete(object, op::TUPLE, op::POP, count + 1),
            _ => self.complete(object, op::TUPLE, op::POP_MARK, 1),
        }
    }

    /// Writes the `count` items of a built-in container for the opcodes that add one item and many. `save_next` tells
    /// whether there was another, as guest code may change the container.
    #[inline(always)]
    fn save_counted(
        &mut self,
        one: Option<u8>,
        many: u8,
        count: usize,
        mut save_next: impl FnMut(&mut Writer) -> PyResult<bool>,
    ) -> PyResult<()> {
        if let Some(one) = one.filter(|_| self.options.protocol == 0 || count == 1) {
            for _ in 0..count {
                if !save_next(self)? {
                    break;
                }
                self.out.code(one)?;
                check_interrupt()?;
            }
            return Ok(());
        }
        // After a full batch of a dict or a set CPython starts another, even if that will be empty.
        let batches =
            if many == op::APPENDS || count == 0 { count.div_ceil(BATCH) } else { count / BATCH + 1 };
        for _ in 0..batches {
            self.out.code(op::MARK)?;
            for _ in 0..BATCH {
                if !save_next(self)? {
                    break;
                }
            }
            self.out.code(many)?;
            check_interrupt()?;
        }
        Ok(())
    }

    fn save_list(&mut self, list: Gc<List>) -> PyResult<()> {
        self.out.raw(if self.options.protocol == 0 { &[op::MARK, op::LIST] } else { &[op::EMPTY_LIST] })?;
        self.remember(Value::object(list))?;
        let mut position = 0;
        // The list may grow while it is written.
        while position < list.len() {
            self.save_counted(Some(op::APPEND), op::APPENDS, list.len() - position, |this| {
                let Some(item) = list.get(position) else { return Ok(false) };
                position += 1;
                within(Value::object(list), Part::Item(position - 1), this.save(item)).and(Ok(true))
            })?;
        }
        Ok(())
    }

    fn save_dict(&mut self, dict: Gc<Dict>) -> PyResult<()> {
        self.out.raw(if self.options.protocol == 0 { &[op::MARK, op::DICT] } else { &[op::EMPTY_DICT] })?;
        self.remember(Value::object(dict))?;
        self.save_entries(|| Value::object(dict), || dict.len(), dict.iter())
    }

    /// Fills the dict that has just been written. `dict` gives it, for an error's note.
    #[inline(always)]
    pub fn save_entries(
        &mut self,
        dict: impl Fn() -> Value,
        size: impl Fn() -> usize,
        mut entries: impl Iterator<Item = (Value, Value)>,
    ) -> PyResult<()> {
        let count = size();
        self.save_counted(Some(op::SETITEM), op::SETITEMS, count, |this| {
            let Some((key, value)) = entries.next() else { return Ok(false) };
            this.save(key)?;
            this.save(value).or_else(|error| within(dict(), Part::Entry(key), Err(error)))?;
            check_size(size(), count).and(Ok(true))
        })
    }

    fn save_set(&mut self, set: Value) -> PyResult<()> {
        self.out.code(op::EMPTY_SET)?;
        self.remember(set)?;
        let items = iterate(set)?;
        self.save_counted(None, op::ADDITEMS, length(set)? as usize, |this| {
            let Some(item) = next(items)? else { return Ok(false) };
            within(set, Part::Role("element"), this.save(item)).and(Ok(true))
        })
    }
}
