//! Writes the objects for which the format has no opcodes: as a name, or as a call and what to do with its result.

use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::to_list;
use minipy_core::error;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::function::Function;
use minipy_core::objects::layout::{Class, Instance, class_of, plain};
use minipy_core::protocol::calls::{attribute, call_method, call1, lookup_special, optional_attribute};
use minipy_core::protocol::conversions::index;
use minipy_core::protocol::items::get_item;
use minipy_core::protocol::iteration::next;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::state::builtin_class;
use minipy_core::runtime::values::{
    ELLIPSIS, NONE, NOT_IMPLEMENTED, Tuple, empty_tuple, new_tuple, repr_text, singleton_tuple,
};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Frozen, Gc, Str, Value, intern};

use crate::notes::{Part, qualified_type, within};
use crate::pickle::globals::{Global, table_entry};
use crate::pickle::write::{BATCH, Writer, check_size};
use crate::pickle::{as_pair, call_spread, opcode as op, pickling_error};

impl Writer {
    /// A built-in container, in a protocol that is older than its opcode.
    pub(super) fn save_as_call(&mut self, object: Value) -> PyResult<()> {
        let class = Value::object(class_of(object));
        let (maker, arguments) = match object.family() {
            family::SET | family::FROZEN_SET => (class, singleton_tuple(Value::object(to_list(object)?))),
            kind => match BytesLike::of(object)?.0 {
                data if data.is_empty() => (class, empty_tuple()),
                data if kind == family::BYTE_ARRAY => (class, singleton_tuple(bytes_of(data))),
                _ => {
                    let latin_1 = Value::object(intern("latin1"));
                    let text = call_method(object, "decode", &[latin_1])?;
                    (library("_codecs", "encode")?, Frozen::from_slice(&[text, latin_1]))
                }
            },
        };
        self.save_creation(object, maker, arguments)?;
        self.remember(object)
    }

    pub(super) fn save_other(&mut self, object: Value) -> PyResult<()> {
        let (class, instance) = (class_of(object), object.downcast::<Instance>());
        // One whose `__dict__` has been asked for may share that with other objects.
        let instance =
            instance.filter(|it| it.attributes.view().is_empty() && self.plain_test.passes_instance(*it));
        if let Some(instance) = instance.filter(|_| self.plain_class == Some(class)) {
            return within(object, Part::Role("object"), self.save_plain(instance, class));
        }
        let overridden =
            self.options.reducer_override.map_or(Ok(NOT_IMPLEMENTED), |reducer| call1(reducer, object))?;
        let reduction = if overridden != NOT_IMPLEMENTED {
            overridden
        } else if object.is::<Function>() || class == builtin_class(family::CLASS) {
            return self.save_global(object, None);
        } else if let Some(reducer) = self.registered_reducer(class)? {
            call1(reducer, object)?
        } else if object.is::<Class>() {
            return self.save_global(object, None);
        } else if let Some(instance) =
            instance.filter(|_| self.has_no_hooks() && self.plain_test.passes_class(class))
        {
            self.plain_class = Some(class);
            return within(object, Part::Role("object"), self.save_plain(instance, class));
        } else {
            call_method(object, "__reduce_ex__", &[Value::int(self.options.protocol.into())])?
        };
        self.plain_class = None;
        if plain(reduction).is::<Str>() {
            return self.save_global(object, Some(reduction));
        }
        within(object, Part::Role("object"), self.save_reduction(object, reduction))
    }

    /// Whether nothing would see the parts of a plain instance's reduction, which then need not be made.
    fn has_no_hooks(&self) -> bool {
        let options = &self.options;
        let has_table = options.dispatch_table.is_some_and(|table| !table.is::<Dict>());
        options.protocol >= 2
            && !options.is_fast
            && !has_table
            && options.persistent_id.or(options.reducer_override).is_none()
    }

    fn registered_reducer(&self, class: Gc<Class>) -> PyResult<Option<Value>> {
        let table = self.options.dispatch_table.map_or_else(|| library("copyreg", "dispatch_table"), Ok)?;
        match table.downcast::<Dict>() {
            Some(table) => table.get(Value::object(class)),
            None => unless_raised(Exc::KeyError, get_item(table, Value::object(class))),
        }
    }

    /// Writes what the instance's reduction would give.
    fn save_plain(&mut self, instance: Gc<Instance>, class: Gc<Class>) -> PyResult<()> {
        let (object, attributes) = (Value::object(instance), &instance.attributes);
        self.save_part(object, Value::object(class), "class")?;
        self.out.raw(&[op::EMPTY_TUPLE, op::NEWOBJ])?;
        self.remember(object)?;
        let count = attributes.len();
        if count == 0 {
            return Ok(());
        }
        self.out.code(op::EMPTY_DICT)?;
        self.put(self.memo.skip())?;
        let entries = (0..count).scan(0, |position, _| {
            let entry = attributes.entry(*position)?;
            *position = entry.next;
            Some((entry.key, entry.value))
        });
        // Counting attributes takes a walk, so a change is looked for only at the end.
        let outcome = self.save_entries(|| Value::object(Dict::new()), || count, entries);
        let outcome = outcome.and_then(|()| check_size(attributes.len(), count));
        within(object, Part::Role("state"), outcome)?;
        self.out.code(op::BUILD)
    }

    fn save_global(&mut self, object: Value, name: Option<Value>) -> PyResult<()> {
        // The types of the singletons have no names that could be imported.
        if let Some(&singleton) =
            [NONE, NOT_IMPLEMENTED, ELLIPSIS].iter().find(|&&it| Value::object(class_of(it)) == object)
        {
            self.save_creation(
                object,
                Value::object(builtin_class(family::CLASS)),
                singleton_tuple(singleton),
            )?;
            return self.remember(object);
        }
        let (global, protocol) = (Global::of(object, name)?, self.options.protocol);
        if protocol >= 2
            && let Some(code) = table_entry("copyreg", "_extension_registry", global.key())?
        {
            return match index(code)? {
                code @ 1..0x100 => self.out.number(op::EXT1, code as u64, 1),
                code @ 0x100..0x1_0000 => self.out.number(op::EXT2, code as u64, 2),
                code @ 0x1_0000..0x8000_0000 => self.out.number(op::EXT4, code as u64, 4),
                code => Err(error!(RuntimeError, "extension code {code} is out of range")),
            };
        }
        if protocol >= 4 {
            self.save(Value::object(global.module))?;
            self.save(Value::object(global.name))?;
            self.out.code(op::STACK_GLOBAL)?;
        } else {
            self.save_old_global(global)?;
        }
        self.remember(object)
    }

    /// The older protocols reach a nested name through calls of `getattr`.
    fn save_old_global(&mut self, global: Global) -> PyResult<()> {
        let protocol = self.options.protocol;
        for _ in global.split().1 {
            self.save(library("builtins", "getattr")?)?;
            self.out.raw(if protocol < 2 { &[op::MARK] } else { &[] })?;
        }
        let (outermost, names) = global.split();
        let Global { module, name } =
            if protocol < 3 && self.options.fixes_imports { outermost.in_python_2()? } else { outermost };
        self.out.code(op::GLOBAL)?;
        for (text, kind) in [(module, "module"), (name, "global")] {
            let bytes = text.as_bytes();
            if bytes.contains(&b'\n')
                || if protocol < 3 { !bytes.is_ascii() } else { str::from_utf8(bytes).is_err() }
            {
                let text = repr_text(Value::object(text))?;
                return Err(pickling_error(format!(
                    "can't pickle {kind} identifier {text} using pickle protocol {protocol}"
                )));
            }
            self.out.raw(bytes)?;
            self.out.code(b'\n')?;
        }
        for name in names {
            self.save(Value::object(name))?;
            self.out.raw(&[if protocol < 2 { op::TUPLE } else { op::TUPLE2 }, op::REDUCE])?;
        }
        Ok(())
    }

    fn save_reduction(&mut self, object: Value, reduction: Value) -> PyResult<()> {
        let [maker, arguments, state, items, entries, state_setter] = parts_of(reduction)?;
        self.save_creation(object, maker, from_argument(arguments)?)?;
        self.remember(object)?;
        if items != NONE {
            self.save_batches([op::APPEND, op::APPENDS], items, |this, nth, item| {
                within(object, Part::Item(nth), this.save(item))
            })?;
        }
        if entries != NONE {
            self.save_batches([op::SETITEM, op::SETITEMS], entries, |this, _, entry| {
                let (key, value) =
                    as_pair(entry).ok_or_else(|| type_error("dict items iterator must return 2-tuples"))?;
                this.save(key)?;
                within(object, Part::Entry(key), this.save(value))
            })?;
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

    /// Writes what an iterator gives in batches, for the opcodes that add one item and many.
    fn save_batches(
        &mut self,
        [one, many]: [u8; 2],
        iterator: Value,
        save: impl Fn(&mut Writer, usize, Value) -> PyResult<()>,
    ) -> PyResult<()> {
        let mut count = 0;
        while let Some(first) = next(iterator)? {
            let mut upcoming = if self.options.protocol == 0 { None } else { next(iterator)? };
            let is_alone = upcoming.is_none();
            self.out.raw(if is_alone { &[] } else { &[op::MARK] })?;
            save(self, count, first)?;
            count += 1;
            while let Some(item) = upcoming {
                save(self, count, item)?;
                count += 1;
                upcoming = if count % BATCH == 0 { None } else { next(iterator)? };
            }
            self.out.code(if is_alone { one } else { many })?;
            check_interrupt()?;
            if self.options.protocol > 0 && count % BATCH != 0 {
                break;
            }
        }
        Ok(())
    }

    fn save_part(&mut self, object: Value, part: Value, role: &'static str) -> PyResult<()> {
        within(object, Part::Role(role), self.save(part))
    }

    /// The call that makes the object. Two of `copyreg`'s functions have opcodes, and are known by name.
    fn save_creation(&mut self, object: Value, maker: Value, arguments: Tuple) -> PyResult<()> {
        let name = if self.options.protocol >= 2 { optional_attribute(maker, "__name__")? } else { None };
        let name = name.and_then(Value::downcast::<Str>);
        match name.as_deref().map(Str::as_bytes) {
            Some(b"__newobj__") => self.save_new_object(object, arguments),
            Some(b"__newobj_ex__") => self.save_new_with_keywords(object, arguments),
            _ => self.save_call(object, maker, arguments),
        }
    }

    fn save_call(&mut self, object: Value, maker: Value, arguments: Tuple) -> PyResult<()> {
        self.save_part(object, maker, "reconstructor")?;
        self.save_part(object, Value::object(arguments), "reconstructor arguments")?;
        self.out.code(op::REDUCE)
    }

    fn save_new_object(&mut self, object: Value, arguments: Tuple) -> PyResult<()> {
        let &[class, ref rest @ ..] = arguments.as_slice() else {
            return Err(pickling_error("__newobj__ expected at least 1 argument, got 0"));
        };
        if !class.is::<Class>() {
            return Err(wrong_type("first argument to __newobj__() must be a class", class));
        }
        let own = optional_attribute(object, "__class__")?.unwrap_or(Value::object(class_of(object)));
        if own != class {
            let (own, class) = (repr_text(own)?, repr_text(class)?);
            return Err(pickling_error(format!("first argument to __newobj__() must be {own}, not {class}")));
        }
        self.save_part(object, class, "class")?;
        self.save_part(object, new_tuple(rest), "__new__ arguments")?;
        self.out.code(op::NEWOBJ)
    }

    fn save_new_with_keywords(&mut self, object: Value, arguments: Tuple) -> PyResult<()> {
        let &[class, positional, keywords] = arguments.as_slice() else {
            return Err(pickling_error(format!(
                "__newobj_ex__ expected 3 arguments, got {}",
                arguments.len()
            )));
        };
        if !class.is::<Class>() {
            return Err(wrong_type("first argument to __newobj_ex__() must be a class", class));
        }
        let Some(rest) = plain(positional).downcast::<Frozen<Value>>() else {
            return Err(wrong_type("second argument to __newobj_ex__() must be a tuple", positional));
        };
        let Some(named) = plain(keywords).downcast::<Dict>() else {
            return Err(wrong_type("third argument to __newobj_ex__() must be a dict", keywords));
        };
        if self.options.protocol < 4 {
            let all =
                Frozen::from_slice(&[attribute(class, "__new__")?, class]).try_concat(rest.as_slice())?;
            return self.save_call(
                object,
                call_spread(library("functools", "partial")?, all, named)?,
                empty_tuple(),
            );
        }
        self.save_part(object, class, "class")?;
        self.save_part(object, positional, "__new__ arguments")?;
        self.save_part(object, keywords, "__new__ arguments")?;
        self.out.code(op::NEWOBJ_EX)
    }
}

fn wrong_type(complaint: &str, culprit: Value) -> Gc<Exception> {
    pickling_error(format!("{complaint}, not {}", qualified_type(culprit)))
}

/// What `__reduce__` gave, checked and filled up with None.
fn parts_of(reduction: Value) -> PyResult<[Value; 6]> {
    let Some(given) = plain(reduction).downcast::<Frozen<Value>>() else {
        return Err(wrong_type("__reduce__ must return a string or tuple", reduction));
    };
    if !(2..=6).contains(&given.len()) {
        return Err(pickling_error("tuple returned by __reduce__ must contain 2 through 6 elements"));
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
        Some((nth, place, wanted, _)) => Err(wrong_type(
            &format!("{place} item of the tuple returned by __reduce__ must be {wanted}"),
            parts[nth],
        )),
        None => Ok(parts),
    }
}
