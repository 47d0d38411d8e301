//! `XMLParser`, which tells a target of the parser's events. A plain `TreeBuilder` is told without guest calls.

use std::cell::RefCell;
use std::rc::Rc;

use minipy_core::containers::dict::Dict;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::attribute::set_attribute;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::Class;
use minipy_core::protocol::calls::{attribute, call, call0, call1, optional_attribute};
use minipy_core::protocol::conversions::length;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error, warn};
use minipy_core::runtime::values::{NONE, Tuple, empty_tuple, pair, present, text_of};
use minipy_core::text::bytes::new_bytes;
use minipy_core::{error, getter, method, static_method};
use tracewright::{Array, Frozen, Gc, Mut, Native, Object, Value, intern, new};

use super::builder::TreeBuilder;
use super::element::{MOST_PAIRS, as_instance};
use super::{HOME, parse_error};
use crate::catalogue;
use crate::feeding::{dotted_version, exception_at, feed, guest_text, optional_text, text_or_bytes};
use crate::parser::{Attributes, Event, Fault, Handler, Parser, Position, Sink};

/// How much `_parse_whole` reads at a time.
const READ_SIZE: i64 = 64 << 10;

/// What a target may be told of. All but the last two may also go to a queue of events.
#[derive(Clone, Copy)]
enum Call {
    Start,
    End,
    Comment,
    Instruction,
    StartNamespace,
    EndNamespace,
    Data,
    Doctype,
}

/// By `Call`.
const METHODS: [&str; 8] = ["start", "end", "comment", "pi", "start_ns", "end_ns", "data", "doctype"];
const EVENTS: [&str; 6] = ["start", "end", "comment", "pi", "start-ns", "end-ns"];

#[derive(Object)]
#[object(family = catalogue::TREE_PARSER)]
struct TreeParser {
    /// Absent until `__init__`, which a handler may call again.
    parser: Native<RefCell<Option<Rc<Parser>>>>,
    target: Mut<Value>,
    entities: Mut<Value>,
    /// By `Call`: the target's method, and the name under which the event is queued. Each may be empty.
    methods: Gc<Array<Value>>,
    events: Gc<Array<Value>>,
    /// The `append` of the queue.
    enqueue: Mut<Value>,
}

type P = Gc<TreeParser>;

fn complain(message: &str, fault: Fault, position: Position) -> PyResult<Gc<Exception>> {
    let error = parse_error(message)?;
    let place = pair(Value::int(position.line), Value::int(position.column));
    set_attribute(Value::object(error), intern("code"), Value::int(fault.number()))?;
    set_attribute(Value::object(error), intern("position"), place).map(|()| error)
}

/// The parser gives `uri}local`, which lacks the opening brace.
#[inline]
fn universal_name(name: &str) -> Value {
    Value::object(if name.bytes().any(|byte| byte == b'}') {
        intern(["{", name].concat())
    } else {
        intern(name)
    })
}

fn dict_of(attributes: &Attributes) -> PyResult {
    let dict = Dict::new();
    attributes.iter().try_for_each(|(name, value)| dict.set(universal_name(name), guest_text(value)?))?;
    Ok(Value::object(dict))
}

#[inline]
fn pairs_of(attributes: &Attributes) -> PyResult<Tuple> {
    let (mut pairs, count) = ([[NONE; 2]; MOST_PAIRS], attributes.iter().len());
    for (pair, (name, value)) in pairs.iter_mut().zip(attributes.iter()) {
        *pair = [universal_name(name), guest_text(value)?];
    }
    Ok(if count == 0 { empty_tuple() } else { Frozen::from_slice(pairs[..count].as_flattened()) })
}

/// The sink for one call of `feed` or `close`.
struct Session<'a> {
    object: Value,
    this: P,
    parser: &'a Parser,
    /// The target, if it is exactly of this type.
    builder: Option<Gc<TreeBuilder>>,
}

impl Session<'_> {
    /// Calls the target's method, if it has that.
    fn tell(&self, what: Call, arguments: &[Value]) -> PyResult<Option<Value>> {
        present(self.this.methods.get(what as usize)).map(|method| call(method, arguments)).transpose()
    }

    #[inline]
    fn queue(&self, what: Call, item: Option<Value>) -> PyResult<()> {
        let Some(name) = present(self.this.events.get(what as usize)) else { return Ok(()) };
        call1(self.this.enqueue.get(), pair(name, item.unwrap_or(NONE))).map(drop)
    }

    #[inline]
    fn start(&self, tag: Value, attributes: &Attributes) -> PyResult<Option<Value>> {
        match self.builder {
            Some(builder) if attributes.iter().len() <= MOST_PAIRS && builder.makes_plain_elements() => {
                builder.start(tag, Value::EMPTY, pairs_of(attributes)?).map(Some)
            }
            Some(builder) => builder.start(tag, dict_of(attributes)?, empty_tuple()).map(Some),
            None => self.tell(Call::Start, &[tag, dict_of(attributes)?]),
        }
    }

    #[inline]
    fn data(&self, text: Value) -> PyResult<()> {
        match self.builder {
            Some(builder) => builder.data(text),
            None => self.tell(Call::Data, &[text]).map(drop),
        }
    }

    /// A reference to an entity that the document does not declare, or that is external.
    fn unknown_entity(&self, name: &str) -> PyResult<()> {
        match from_argument::<Gc<Dict>>(self.this.entities.get())?.get(guest_text(name)?)? {
            Some(text) => self.data(text),
            None => {
                let message = format!("undefined entity &{name};");
                Err(exception_at(self.parser, Fault::UndefinedEntity, Some(&message), complain))
            }
        }
    }

    fn doctype(&self, name: &str, public_id: Option<&str>, system_id: Option<&str>) -> PyResult<()> {
        let optional = |text: Option<&str>| text.map_or(Ok(NONE), guest_text);
        let is_told =
            self.tell(Call::Doctype, &[guest_text(name)?, optional(public_id)?, optional(system_id)?])?;
        if is_told.is_none() && optional_attribute(self.object, "doctype")?.is_some() {
            let message = "The doctype() method of XMLParser is ignored.  Define doctype() method on the TreeBuilder target.";
            return warn(Exc::RuntimeWarning, message);
        }
        Ok(())
    }
}

impl Sink for Session<'_> {
    fn wants(&self, handler: Handler) -> bool {
        use Handler::{CharacterData, Default, EndElement, StartDoctypeDecl, StartElement};
        let what = match handler {
            StartElement | EndElement | CharacterData | StartDoctypeDecl | Default => return true,
            Handler::Comment => Call::Comment,
            Handler::ProcessingInstruction => Call::Instruction,
            Handler::StartNamespaceDecl => Call::StartNamespace,
            Handler::EndNamespaceDecl => Call::EndNamespace,
            _ => return false,
        };
        !self.this.methods.get(what as usize).is_empty() || !self.this.events.get(what as usize).is_empty()
    }

    fn joins_lines(&self) -> bool {
        self.builder.is_some()
    }

    fn report(&self, event: &Event) -> PyResult<bool> {
        match *event {
            Event::StartElement(name, attributes) => {
                self.queue(Call::Start, self.start(universal_name(name), attributes)?)
            }
            Event::EndElement(name) => match self.builder {
                Some(builder) => self.queue(Call::End, Some(builder.end()?)),
                None => self.queue(Call::End, self.tell(Call::End, &[universal_name(name)])?),
            },
            Event::Text(text) => self.data(guest_text(text)?),
            Event::Comment(text) => {
                self.queue(Call::Comment, self.tell(Call::Comment, &[guest_text(text)?])?)
            }
            Event::Instruction { target, data } => self.queue(
                Call::Instruction,
                self.tell(Call::Instruction, &[guest_text(target)?, guest_text(data)?])?,
            ),
            Event::StartNamespace { prefix, uri } => {
                let (prefix, uri) =
                    (guest_text(prefix.unwrap_or_default())?, guest_text(uri.unwrap_or_default())?);
                let told = self.tell(Call::StartNamespace, &[prefix, uri])?;
                self.queue(Call::StartNamespace, told.or(Some(pair(prefix, uri))))
            }
            Event::EndNamespace(prefix) => self.queue(
                Call::EndNamespace,
                self.tell(Call::EndNamespace, &[guest_text(prefix.unwrap_or_default())?])?,
            ),
            Event::StartDoctype { name, location, .. } => {
                self.doctype(name, location.public_id.as_deref(), location.system_id.as_deref())
            }
            Event::Default(source) => {
                match source.strip_prefix('&').and_then(|rest| rest.strip_suffix(';')) {
                    Some(name) => self.unknown_entity(name),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
        .map(|()| true)
    }
}

fn blank(class: Gc<Class>) -> Value {
    let [methods, events] = [METHODS.len(), EVENTS.len()].map(|count| Array::filled(count, Value::EMPTY));
    let parser = new!(TreeParser {
        parser: RefCell::new(None),
        target: NONE,
        entities: NONE,
        methods: methods,
        events: events,
        enqueue: NONE,
    });
    as_instance(class, parser)
}

fn initialise(this: P, target: Option<Value>, encoding: Value) -> PyResult<()> {
    let encoding = optional_text(encoding, "XMLParser() argument 'encoding'")?;
    let target = target.filter(|&target| target != NONE).unwrap_or_else(|| Value::object(TreeBuilder::new()));
    for (slot, name) in METHODS.into_iter().enumerate() {
        this.methods.set(slot, optional_attribute(target, name)?.unwrap_or(Value::EMPTY));
    }
    this.target.set(target);
    this.entities.set(Value::object(Dict::new()));
    this.parser.replace(Some(Rc::new(Parser::new(encoding, Some(Some('}'))))));
    Ok(())
}

fn parser_of(this: P) -> PyResult<Rc<Parser>> {
    this.parser.borrow().clone().ok_or_else(|| value_error("XMLParser.__init__() wasn't called"))
}

fn parse(object: Value, data: Value, is_final: bool) -> PyResult<()> {
    let this: P = from_argument(object)?;
    let parser = &*parser_of(this)?;
    feed(
        parser,
        data,
        is_final,
        &Session { object, this, parser, builder: this.target.get().downcast() },
        complain,
    )
}

fn close(object: Value) -> PyResult {
    parse(object, new_bytes(b""), true)?;
    optional_attribute(from_argument::<P>(object)?.target.get(), "close")?.map_or(Ok(NONE), call0)
}

fn flush(object: Value) -> PyResult<()> {
    let parser = parser_of(from_argument(object)?)?;
    parser.configure(|settings| settings.defers = false);
    let outcome = parse(object, new_bytes(b""), false);
    parser.configure(|settings| settings.defers = true);
    outcome
}

fn parse_whole(object: Value, file: Value) -> PyResult {
    let read = attribute(file, "read")?;
    loop {
        let piece = call1(read, Value::int(READ_SIZE))?;
        if piece == NONE || length(piece)? == 0 {
            return close(object);
        }
        parse(object, piece, false)?;
    }
}

fn set_events(this: P, queue: Value, names: Option<Value>) -> PyResult<()> {
    parser_of(this)?;
    this.enqueue.set(attribute(queue, "append")?);
    (0..EVENTS.len()).for_each(|slot| this.events.set(slot, Value::EMPTY));
    let names = match names.filter(|&names| names != NONE) {
        Some(names) => to_tuple(names)?,
        None => Frozen::from_slice(&[Value::object(intern("end"))]),
    };
    for name in names.iter() {
        let text = text_of(text_or_bytes(name).ok_or_else(|| value_error("invalid events sequence"))?);
        let slot = EVENTS.iter().position(|&known| known == text);
        this.events.set(slot.ok_or_else(|| error!(ValueError, "unknown event '{text}'"))?, name);
    }
    Ok(())
}

pub(crate) const TREE_PARSER: TypeDef = TypeDef::new(
    "XMLParser",
    &[
        static_method!("__new__(cls, /, *args, **kwargs)", blank),
        method!("__init__(*, target=, encoding=)", initialise),
        method!("feed(data, /)", |this, data| parse(this, data, false)),
        method!("flush()", flush),
        method!("close()", close),
        method!("_parse_whole(file, /)", parse_whole),
        method!("_setevents(events_queue, events_to_report=, /)", set_events),
        getter!("target", |this: P| this.target.get()),
        getter!("entity", |this: P| this.entities.get()),
        getter!("version", |_: P| format!("Expat {}", dotted_version())),
    ],
)
.subclassable()
.module(HOME);
