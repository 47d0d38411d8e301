//! The pickler. It chooses the opcodes that CPython's does, so equal objects that are shared alike give equal bytes.

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::{List, to_list};
use minipy_core::containers::tuple::to_tuple;
use minipy_core::error;
use minipy_core::numbers::big::to_big;
use minipy_core::numbers::decimal::{float_repr, int_text};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::function::Function;
use minipy_core::objects::layout::{Class, Instance, class_of, plain};
use minipy_core::protocol::calls::{attribute, call_method, call1, lookup_special, optional_attribute};
use minipy_core::protocol::comparisons::truth;
use minipy_core::protocol::conversions::to_str;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::{for_each, iterate, next};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::{check_interrupt, guard_recursion};
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    FALSE, NONE, NOT_IMPLEMENTED, TRUE, Tuple, boolean, empty_tuple, new_str, new_tuple, or_none, pair,
    repr_text,
};
use minipy_core::text::bytes::Bytes;
use minipy_core::text::utf8;
use tracewright::{Frozen, Gc, Str, Value};

use crate::pickle::output::Output;
use crate::pickle::{as_pair, in_python, opcode as op, refusal};

/// The most items that one opcode adds to a container.
const BATCH: usize = 1000;

struct Pickler {
    out: Output,
    protocol: u8,
    fixes_imports: bool,
    /// The reduction functions, by class.
    table: Value,
    /// The position in `kept` of each object that has been written, by its identity.
    memo: Gc<Dict>,
    kept: Gc<List>,
    /// Nothing is entered in the memo.
    is_fast: bool,
    /// The next three are None if the pickler has none.
    persistent_id: Value,
    reducer_override: Value,
    buffer_callback: Value,
}

/// `hooks` are the fields of [`Pickler`] from `memo` on.
pub(super) fn save(
    object: Value,
    protocol: i64,
    fixes_imports: bool,
    table: Value,
    write: Option<Value>,
    hooks: Option<Tuple>,
) -> PyResult {
    let fresh = || [Value::object(Dict::new()), Value::object(List::new()), FALSE, NONE, NONE, NONE];
    let [memo, kept, is_fast, persistent_id, reducer_override, buffer_callback] = hooks
        .map_or_else(|| Ok(fresh()), |hooks| hooks.as_slice().try_into())
        .map_err(|_| type_error("these are no pickler's hooks"))?;
    let mut pickler = Pickler {
        out: Output::new(protocol as u8, write),
        protocol: protocol as u8,
        fixes_imports,
        table,
        memo: from_argument(memo)?,
        kept: from_argument(kept)?,
        is_fast: truth(is_fast)?,
        persistent_id,
        reducer_override,
        buffer_callback,
    };
    pickler.save(object)?;
    pickler.out.finish()
}

pub(super) fn memo_key(object: Value) -> Value {
    Value::int((object.identity() >> 3) as i64)
}

fn class_value(family: u8) -> Value {
    Value::object(builtin_class(family))
}

/// Notes on an error which part of `object` was being written.
#[inline]
fn within<T>(object: Value, outcome: PyResult<T>, part: impl FnOnce() -> String) -> PyResult<T> {
    outcome.inspect_err(|&error| {
        if !error.is(Exc::RecursionError) {
            // The error that is being raised matters more than one from describing it.
            _ = in_python("_add_note", &[Value::object(error), object, new_str(&part())]);
        }
    })
}

fn describe_key(key: Value) -> String {
    format!("item {}", repr_text(key).unwrap_or_default())
}

impl Pickler {
    #[inline]
    fn save(&mut self, object: Value) -> PyResult<()> {
        self.out.boundary()?;
        if self.persistent_id == NONE {
            return self.save_itself(object);
        }
        match call1(self.persistent_id, object)? {
            NONE => self.save_itself(object),
            id if self.protocol == 0 => {
                self.out.line(op::PERSID, &BytesLike::of(in_python("_persistent_text", &[id])?)?)
            }
            id => self.save_itself(id).map(|()| self.out.code(op::BINPERSID)),
        }
    }

    fn save_itself(&mut self, object: Value) -> PyResult<()> {
        if let Some(number) = object.as_int() {
            return self.save_int(number);
        }
        match (object, object.as_float(), self.protocol) {
            (NONE, ..) => self.out.code(op::NONE),
            (TRUE | FALSE, _, 2..) => self.out.code(if object == TRUE { op::NEWTRUE } else { op::NEWFALSE }),
            (TRUE | FALSE, ..) => self.out.line(op::INT, if object == TRUE { b"01" } else { b"00" })?,
            (_, Some(number), 0) => self.out.line(op::FLOAT, float_repr(number).as_bytes())?,
            (_, Some(number), _) => self.out.number(op::BINFLOAT, number.to_bits().swap_bytes(), 8),
            _ if object.family() == family::BIG_INT => self.save_long(object)?,
            _ => match self.position_of(object)? {
                Some(position) => self.refer_to(position)?,
                None if object.family() == family::STR => self.save_str(object)?,
                None => guard_recursion(|| self.save_new(object))?,
            },
        }
        Ok(())
    }

    fn position_of(&self, object: Value) -> PyResult<Option<usize>> {
        Ok(self.memo.get(memo_key(object))?.and_then(Value::as_int).map(|position| position as usize))
    }

    fn with_position(&mut self, [text, short, long]: [u8; 3], position: usize) -> PyResult<()> {
        match (self.protocol, position) {
            (0, _) => self.out.line(text, position.to_string().as_bytes())?,
            (_, ..256) => self.out.number(short, position as u64, 1),
            _ => self.out.number(long, position as u64, 4),
        }
        Ok(())
    }

    fn refer_to(&mut self, position: usize) -> PyResult<()> {
        self.with_position([op::GET, op::BINGET, op::LONG_BINGET], position)
    }

    fn remember(&mut self, object: Value) -> PyResult<()> {
        if self.is_fast {
            return Ok(());
        }
        let position = self.kept.len();
        self.memo.set(memo_key(object), Value::int(position as i64))?;
        self.kept.push(object);
        if self.protocol < 4 {
            return self.with_position([op::PUT, op::BINPUT, op::LONG_BINPUT], position);
        }
        self.out.code(op::MEMOIZE);
        Ok(())
    }

    /// Finishes an object that is made from its parts. If those led back to it, it exists already, and
    /// the opcodes `discard` drop them.
    fn complete(&mut self, object: Value, make: &[u8], discard: impl Iterator<Item = u8>) -> PyResult<()> {
        let Some(position) = self.position_of(object)? else {
            self.out.raw(make)?;
            return self.remember(object);
        };
        discard.for_each(|code| self.out.code(code));
        self.refer_to(position)
    }

    fn save_int(&mut self, number: i64) -> PyResult<()> {
        match number {
            _ if i32::try_from(number).is_err() => self.save_long(Value::int(number))?,
            _ if self.protocol == 0 => self.out.line(op::INT, number.to_string().as_bytes())?,
            0..0x100 => self.out.number(op::BININT1, number as u64, 1),
            0x100..0x1_0000 => self.out.number(op::BININT2, number as u64, 2),
            _ => self.out.number(op::BININT, number as u64, 4),
        }
        Ok(())
    }

    fn save_long(&mut self, number: Value) -> PyResult<()> {
        if self.protocol < 2 {
            return self.out.line(op::LONG, (int_text(number, 10)? + "L").as_bytes());
        }
        let bytes = to_big(number).to_signed_bytes_le();
        let (code, size) = if bytes.len() < 256 { (op::LONG1, 1) } else { (op::LONG4, 4) };
        self.out.number(code, bytes.len() as u64, size);
        self.out.raw(&bytes)
    }

    fn save_str(&mut self, object: Value) -> PyResult<()> {
        let text: Gc<Str> = from_argument(object)?;
        match (self.protocol, text.len()) {
            (0, _) => self.save_escaped(text)?,
            (4.., ..256) => self.out.counted(op::SHORT_BINUNICODE, 1, text.as_bytes())?,
            _ => self.out.counted(op::BINUNICODE, 4, text.as_bytes())?,
        }
        self.remember(object)
    }

    fn save_escaped(&mut self, text: Gc<Str>) -> PyResult<()> {
        self.out.code(op::UNICODE);
        for code in utf8::code_points(text.as_bytes()) {
            match code {
                0x1_0000.. => self.out.raw(format!("\\U{code:08x}").as_bytes())?,
                0x100.. | 0 | 0x0A | 0x0D | 0x1A | 0x5C => {
                    self.out.raw(format!("\\u{code:04x}").as_bytes())?
                }
                _ => self.out.raw(&[code as u8])?,
            }
        }
        self.out.raw(b"\n")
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

    fn save_new(&mut self, object: Value) -> PyResult<()> {
        check_interrupt()?;
        match (object.family(), self.protocol) {
            (family::TUPLE, _) => self.save_tuple(from_argument(object)?),
            (family::LIST, _) => self.save_list(from_argument(object)?),
            (family::DICT, _) => self.save_dict(from_argument(object)?),
            (family::BYTES, 3..) => self.save_data(object, false),
            (family::BYTE_ARRAY, 5..) => self.save_data(object, true),
            (family::BYTES | family::BYTE_ARRAY, _) => {
                self.save_reduction(object, in_python("_reduce_data", &[object])?)
            }
            (family::SET, 4..) => self.save_set(object),
            (family::FROZEN_SET, 4..) => {
                self.out.code(op::MARK);
                within(object, for_each(object, |item| self.save(item)), || "element".into())?;
                self.complete(object, &[op::FROZENSET], [op::POP_MARK].into_iter())
            }
            (kind @ (family::SET | family::FROZEN_SET), _) => {
                let items = new_tuple(&[Value::object(to_list(object)?)]);
                self.save_reduction(object, pair(class_value(kind), items))
            }
            _ => self.save_other(object),
        }
    }

    fn save_tuple(&mut self, tuple: Tuple) -> PyResult<()> {
        let (object, count) = (Value::object(tuple), tuple.len());
        if count == 0 {
            return self.out.raw(if self.protocol == 0 {
                &[op::MARK, op::TUPLE]
            } else {
                &[op::EMPTY_TUPLE]
            });
        }
        let is_short = count <= 3 && self.protocol >= 2;
        if !is_short {
            self.out.code(op::MARK);
        }
        for (nth, item) in tuple.iter().enumerate() {
            within(object, self.save(item), || format!("item {nth}"))?;
        }
        let (make, discard, times) = match self.protocol {
            _ if is_short => ([op::TUPLE1, op::TUPLE2, op::TUPLE3][count - 1], op::POP, count),
            0 => (op::TUPLE, op::POP, count + 1),
            _ => (op::TUPLE, op::POP_MARK, 1),
        };
        self.complete(object, &[make], std::iter::repeat_n(discard, times))
    }

    /// Writes what `pull` gives in batches, for the opcodes that add one item and many. With `marks_all`, even
    /// a batch of one has a mark.
    fn save_batches<T>(
        &mut self,
        [one, many]: [u8; 2],
        marks_all: bool,
        mut pull: impl FnMut() -> PyResult<Option<T>>,
        mut save: impl FnMut(&mut Pickler, T) -> PyResult<()>,
    ) -> PyResult<()> {
        let mut upcoming = pull()?;
        while let Some(first) = upcoming {
            upcoming = pull()?;
            if self.protocol == 0 || (upcoming.is_none() && !marks_all) {
                save(self, first)?;
                self.out.code(one);
                continue;
            }
            self.out.code(op::MARK);
            save(self, first)?;
            for _ in 1..BATCH {
                let Some(item) = upcoming else { break };
                save(self, item)?;
                upcoming = pull()?;
            }
            self.out.code(many);
            check_interrupt()?;
        }
        Ok(())
    }

    fn save_items(
        &mut self,
        object: Value,
        marks_all: bool,
        pull: impl FnMut() -> PyResult<Option<Value>>,
    ) -> PyResult<()> {
        let mut count = 0;
        self.save_batches([op::APPEND, op::APPENDS], marks_all, pull, |this, item| {
            count += 1;
            within(object, this.save(item), || format!("item {}", count - 1))
        })
    }

    fn save_entries(
        &mut self,
        object: Value,
        marks_all: bool,
        pull: impl FnMut() -> PyResult<Option<(Value, Value)>>,
    ) -> PyResult<()> {
        self.save_batches([op::SETITEM, op::SETITEMS], marks_all, pull, |this, (key, value)| {
            this.save(key)?;
            within(object, this.save(value), || describe_key(key))
        })
    }

    fn save_list(&mut self, list: Gc<List>) -> PyResult<()> {
        self.out.raw(if self.protocol == 0 { &[op::MARK, op::LIST] } else { &[op::EMPTY_LIST] })?;
        self.remember(Value::object(list))?;
        let mut items = list.iter();
        self.save_items(Value::object(list), list.len() > 1, || Ok(items.next()))
    }

    fn save_dict(&mut self, dict: Gc<Dict>) -> PyResult<()> {
        self.out.raw(if self.protocol == 0 { &[op::MARK, op::DICT] } else { &[op::EMPTY_DICT] })?;
        self.remember(Value::object(dict))?;
        let (size, mut entries) = (dict.len(), dict.iter());
        self.save_entries(Value::object(dict), size > 1, || {
            if dict.len() != size {
                return Err(error!(RuntimeError, "dictionary changed size during iteration"));
            }
            Ok(entries.next())
        })
    }

    fn save_set(&mut self, set: Value) -> PyResult<()> {
        self.out.code(op::EMPTY_SET);
        self.remember(set)?;
        let items = iterate(set)?;
        let save = |this: &mut Pickler, item| within(set, this.save(item), || "element".into());
        self.save_batches([op::ADDITEMS; 2], true, || next(items), save)
    }

    /// An object for which the format has no opcode.
    fn save_other(&mut self, object: Value) -> PyResult<()> {
        let class = Value::object(class_of(object));
        if self.protocol >= 5 && object.is::<Instance>() && is_pickle_buffer(object)? {
            return self.save_buffer(object);
        }
        let mut reduction = match self.reducer_override {
            NONE => NOT_IMPLEMENTED,
            reducer => call1(reducer, object)?,
        };
        if reduction == NOT_IMPLEMENTED {
            let reducer = match self.table.downcast::<Dict>() {
                _ if object.is::<Function>() || class == class_value(family::CLASS) => None,
                Some(table) => table.get(class)?,
                None => unless_raised(Exc::KeyError, get_item(self.table, class))?,
            };
            reduction = match reducer {
                Some(reducer) => call1(reducer, object)?,
                None if object.is::<Function>() || object.is::<Class>() => {
                    return self.save_global(object, NONE);
                }
                None => call_method(object, "__reduce_ex__", &[Value::int(self.protocol.into())])?,
            };
        }
        if plain(reduction).is::<Str>() {
            return self.save_global(object, reduction);
        }
        self.save_reduction(object, reduction)
    }

    fn save_buffer(&mut self, buffer: Value) -> PyResult<()> {
        let is_read_only = truth(in_python("_is_read_only", &[buffer])?)?;
        if self.buffer_callback == NONE || truth(call1(self.buffer_callback, buffer)?)? {
            return self.save_data(buffer, !is_read_only);
        }
        self.out.raw(&[op::NEXT_BUFFER, op::READONLY_BUFFER][..1 + usize::from(is_read_only)])
    }

    fn save_global(&mut self, object: Value, name: Value) -> PyResult<()> {
        let settings = [object, name, Value::int(self.protocol.into()), boolean(self.fixes_imports)];
        let reference = in_python("_reference", &settings)?;
        if let Some(code) = reference.as_int() {
            match code {
                ..0x100 => self.out.number(op::EXT1, code as u64, 1),
                0x100..0x1_0000 => self.out.number(op::EXT2, code as u64, 2),
                _ => self.out.number(op::EXT4, code as u64, 4),
            }
            return Ok(());
        }
        if let Some(opcodes) = reference.downcast::<Bytes>() {
            self.out.raw(opcodes.data.as_bytes())?;
        } else if let Some(names) = reference.downcast::<List>() {
            names.iter().try_for_each(|name| self.save(name))?;
            self.out.code(op::STACK_GLOBAL);
        } else {
            return self.save_reduction(object, reference);
        }
        self.remember(object)
    }

    fn save_reduction(&mut self, object: Value, reduction: Value) -> PyResult<()> {
        let parts = within(object, parts_of(reduction), || "object".into())?;
        let [maker, arguments, state, items, entries, state_setter] = parts;
        self.save_creation(object, maker, from_argument(arguments)?)?;
        self.complete(object, &[], [op::POP].into_iter())?;
        if items != NONE {
            self.save_items(object, false, || next(items))?;
        }
        if entries != NONE {
            self.save_entries(object, false, || next(entries)?.map(as_entry).transpose())?;
        }
        if state == NONE {
            return Ok(());
        } else if state_setter != NONE {
            self.save_part(object, state_setter, "state setter")?;
            self.save(object)?;
        }
        self.save_part(object, state, "state")?;
        self.out.raw(if state_setter == NONE { &[op::BUILD] } else { &[op::TUPLE2, op::REDUCE, op::POP] })
    }

    fn save_part(&mut self, object: Value, part: Value, role: &str) -> PyResult<()> {
        within(object, self.save(part), || role.into())
    }

    /// The call that makes the object. Two of `copyreg`'s functions have opcodes, and are known by name.
    fn save_creation(&mut self, object: Value, maker: Value, arguments: Tuple) -> PyResult<()> {
        let name = if self.protocol >= 2 { optional_attribute(maker, "__name__")? } else { None };
        let name = name.and_then(Value::downcast::<Str>);
        let code = match (name.as_deref().map(Str::as_bytes), arguments.as_slice()) {
            (Some(b"__newobj__"), &[class, ref rest @ ..])
                if class.is::<Class>() && attribute(object, "__class__")? == class =>
            {
                self.save_part(object, class, "class")?;
                self.save_part(object, new_tuple(rest), "__new__ arguments")?;
                op::NEWOBJ
            }
            (Some(b"__newobj__" | b"__newobj_ex__"), _) => {
                let checked = in_python("_new_arguments", &[object, or_none(name), Value::object(arguments)]);
                let parts = within(object, checked, || "object".into())?;
                if self.protocol < 4 {
                    return self.save_creation(object, in_python("_partial_new", &[parts])?, empty_tuple());
                }
                for (part, role) in
                    to_tuple(parts)?.iter().zip(["class", "__new__ arguments", "__new__ arguments"])
                {
                    self.save_part(object, part, role)?;
                }
                op::NEWOBJ_EX
            }
            _ => {
                self.save_part(object, maker, "reconstructor")?;
                self.save_part(object, Value::object(arguments), "reconstructor arguments")?;
                op::REDUCE
            }
        };
        self.out.code(code);
        Ok(())
    }
}

fn is_pickle_buffer(object: Value) -> PyResult<bool> {
    let class = class_of(object);
    Ok(class.name.get().as_bytes() == b"PickleBuffer"
        && Value::object(class) == library("_pickle", "PickleBuffer")?)
}

fn as_entry(item: Value) -> PyResult<(Value, Value)> {
    as_pair(item).ok_or_else(|| type_error("dict items iterator must return 2-tuples"))
}

/// What `__reduce__` gave, checked and filled up with None.
fn parts_of(reduction: Value) -> PyResult<[Value; 6]> {
    let complain = |complaint: &str, culprit: Value| {
        let name = in_python("_type_name", &[culprit]).and_then(to_str)?;
        Err(refusal("PicklingError", &format!("{complaint}, not {name}")))
    };
    let Some(given) = plain(reduction).downcast::<Frozen<Value>>() else {
        return complain("__reduce__ must return a string or tuple", reduction);
    };
    if !(2..=6).contains(&given.len()) {
        return Err(refusal(
            "PicklingError",
            "tuple returned by __reduce__ must contain 2 through 6 elements",
        ));
    }
    let parts: [Value; 6] = std::array::from_fn(|nth| given.as_slice().get(nth).copied().unwrap_or(NONE));
    let has = |nth: usize, special| {
        (nth > 1 && parts[nth] == NONE) || lookup_special(parts[nth], special).is_some()
    };
    let checks = [
        (0, "first", "callable", has(0, Special::Call)),
        (1, "second", "a tuple", plain(parts[1]).is::<Frozen<Value>>()),
        (3, "fourth", "an iterator", has(3, Special::Next)),
        (4, "fifth", "an iterator", has(4, Special::Next)),
        (5, "sixth", "callable", has(5, Special::Call)),
    ];
    match checks.into_iter().find(|check| !check.3) {
        Some((nth, place, wanted, _)) => complain(
            &format!("{place} item of the tuple returned by __reduce__ must be {wanted}"),
            parts[nth],
        ),
        None => Ok(parts),
    }
}
