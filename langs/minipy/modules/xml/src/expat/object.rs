//! The type `xmlparser`: its methods and attributes.

use std::cell::RefCell;

use minipy_core::buffers::access::native_bytes;
use minipy_core::containers::dict::Dict;
use minipy_core::numbers::convert::index_value;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call1, optional_attribute};
use minipy_core::protocol::comparisons::{less, truth};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error, type_error_about, value_error};
use minipy_core::runtime::values::{NONE, new_str};
use minipy_core::text::bytes::bytes_of;
use minipy_core::{error, getter, method};
use tracewright::{Array, Gc, Mut, Native, Object, Str, Value, new};

use super::complain;
use crate::catalogue;
use crate::feeding::{exception_at, exception_of, feed, optional_text};
use crate::parser::{Fault, Handler, Limit, ParameterEntities, Parser, Position};

/// How much `ParseFile` reads at a time.
const READ_SIZE: i64 = 2048;

/// The default handler in force has the slot `Handler::Default`. It is whichever of these two was set last.
const PLAIN_DEFAULT: usize = Handler::Default as usize + 1;
const EXPANDING_DEFAULT: usize = PLAIN_DEFAULT + 1;

#[derive(Object)]
#[object(family = catalogue::EXPAT_PARSER)]
pub(super) struct ExpatParser {
    parser: Native<Box<Parser>>,
    /// By `Handler`. Those that are not set are None.
    pub handlers: Gc<Array<Value>>,
    /// The attribute `intern`: a dict, or None.
    pub names: Value,
    /// Text that has not been reported yet.
    pub buffer: Native<RefCell<String>>,
    pub buffers_text: Mut<bool>,
    pub buffer_size: Mut<usize>,
    pub lists_attributes: Mut<bool>,
    pub omits_defaults: Mut<bool>,
}

type P = Gc<ExpatParser>;

impl ExpatParser {
    fn new(parser: Parser, names: Value) -> P {
        new!(ExpatParser {
            parser: Box::new(parser),
            handlers: Array::filled(EXPANDING_DEFAULT + 1, NONE),
            names: names,
            buffer: RefCell::default(),
            buffers_text: false,
            buffer_size: 8192,
            lists_attributes: false,
            omits_defaults: false,
        })
    }

    fn position(&self) -> Position {
        self.parser.lend().position()
    }

    fn set_handler(&self, slot: usize, handler: Value) -> PyResult<()> {
        if slot == Handler::CharacterData as usize {
            self.flush_text()?;
        }
        self.handlers.set(slot, handler);
        if matches!(slot, PLAIN_DEFAULT | EXPANDING_DEFAULT) {
            self.handlers.set(Handler::Default as usize, handler);
            self.parser.lend().configure(|settings| settings.expands_entities = slot == EXPANDING_DEFAULT);
        }
        Ok(())
    }

    #[cold]
    fn misuse(&self, message: &str) -> Gc<Exception> {
        complain(message, Fault::InvalidArgument, self.position()).unwrap_or_else(|error| error)
    }

    /// Changes the limit on expansion or on memory, by their positions in `Parser::limits`.
    fn change_limit(&self, which: usize, change: impl FnOnce(&Limit)) -> PyResult<()> {
        let parser = self.parser.lend();
        parser
            .limits()
            .map(|limits| change(limits[which]))
            .ok_or_else(|| self.misuse("parser must be a root parser"))
    }
}

pub(super) fn create(encoding: Value, separator: Value, names: Option<Value>) -> PyResult {
    let encoding = optional_text(encoding, "ParserCreate() argument 'encoding'")?;
    let separator = optional_text(separator, "ParserCreate() argument 'namespace_separator'")?;
    if separator.as_ref().is_some_and(|separator| separator.len() > 1) {
        return Err(value_error("namespace_separator must be at most one character, omitted, or None"));
    }
    let names = names.unwrap_or_else(|| Value::object(Dict::new()));
    if names != NONE && !plain(names).is::<Dict>() {
        return Err(type_error("intern must be a dictionary"));
    }
    let parser = Parser::new(encoding, separator.map(|separator| separator.chars().next()));
    Ok(Value::object(ExpatParser::new(parser, names)))
}

fn for_entity(this: P, context: Value, encoding: Value) -> PyResult<P> {
    let context = optional_text(context, "ExternalEntityParserCreate() argument 1")?;
    let encoding = optional_text(encoding, "ExternalEntityParserCreate() argument 2")?;
    let parent = this.parser.lend();
    let parser = parent.for_entity(context.as_deref(), encoding);
    let child =
        ExpatParser::new(parser.map_err(|failure| exception_of(&parent, failure, complain))?, this.names);
    (0..this.handlers.len()).for_each(|slot| child.handlers.set(slot, this.handlers.get(slot)));
    child.buffers_text.set(this.buffers_text.get());
    child.buffer_size.set(this.buffer_size.get());
    child.lists_attributes.set(this.lists_attributes.get());
    child.omits_defaults.set(this.omits_defaults.get());
    Ok(child)
}

fn parse(this: P, data: Value, is_final: bool) -> PyResult<i64> {
    feed(&this.parser.lend(), data, is_final, &*this, complain)?;
    this.flush_text().map(|()| 1)
}

fn parse_file(this: P, file: Value) -> PyResult<i64> {
    let read =
        optional_attribute(file, "read")?.ok_or_else(|| type_error("argument must have 'read' attribute"))?;
    loop {
        let piece = call1(read, Value::int(READ_SIZE))?;
        let piece = native_bytes(piece)?
            .ok_or_else(|| type_error_about("read() did not return a bytes object (type={})", piece))?;
        feed(&this.parser.lend(), bytes_of(piece), piece.is_empty(), &*this, complain)?;
        if piece.is_empty() {
            return this.flush_text().map(|()| 1);
        }
    }
}

fn set_base(this: P, base: Gc<Str>) -> PyResult<()> {
    this.parser.lend().base.replace(optional_text(Value::object(base), "base")?);
    Ok(())
}

fn input_context(this: P) -> PyResult {
    let context = this.parser.lend().context();
    context.map_or(Ok(NONE), |context| Ok(bytes_of(Str::try_new(&context)?)))
}

fn set_parameter_entities(this: P, mode: i64) -> i64 {
    let parser = this.parser.lend();
    let mode = match mode {
        0 => ParameterEntities::Never,
        1 => ParameterEntities::UnlessStandalone,
        _ => ParameterEntities::Always,
    };
    if !parser.has_started.get() {
        parser.configure(|settings| settings.parameter_entities = mode);
    }
    (!parser.has_started.get()).into()
}

fn use_foreign_dtd(this: P, flag: Option<Value>) -> PyResult<()> {
    let (flag, parser) = (flag.map_or(Ok(true), truth)?, this.parser.lend());
    if parser.has_started.get() {
        return Err(exception_at(&parser, Fault::CantChangeFeatureOnceParsing, None, complain));
    }
    parser.uses_foreign_dtd.set(flag);
    Ok(())
}

fn set_threshold<const WHICH: usize>(this: P, threshold: Value) -> PyResult<()> {
    let threshold = index_value(threshold)?;
    if less(threshold, Value::int(0))? {
        return Err(value_error("Cannot convert negative int"));
    }
    this.change_limit(WHICH, |limit| {
        limit.threshold.set(threshold.as_int().map_or(u64::MAX, i64::unsigned_abs))
    })
}

fn set_factor<const WHICH: usize>(this: P, factor: f64) -> PyResult<()> {
    if factor.is_nan() || factor < 1.0 {
        return Err(this.misuse("'max_factor' must be at least 1.0"));
    }
    this.change_limit(WHICH, |limit| limit.factor.set(factor))
}

fn set_buffer_size(this: P, size: Value) -> PyResult<()> {
    let size = index(exact_int(size).ok_or_else(|| type_error("buffer_size must be an integer"))?)?;
    if size <= 0 {
        return Err(value_error("buffer_size must be greater than zero"));
    }
    if size > i32::MAX.into() {
        return Err(error!(ValueError, "buffer_size must not be greater than {}", i32::MAX));
    }
    if size as usize != this.buffer_size.get() {
        this.flush_text()?;
        this.buffer_size.set(size as usize);
    }
    Ok(())
}

fn set_buffering(this: P, is_on: bool) -> PyResult<()> {
    if !is_on {
        this.flush_text()?;
    }
    this.buffers_text.set(is_on);
    Ok(())
}

/// The row for the attribute that holds a handler.
macro_rules! handler {
    ($kind:ident) => {
        handler!(concat!(stringify!($kind), "Handler"), Handler::$kind as usize)
    };
    ($name:expr, $slot:expr) => {
        getter!($name, |this: P| this.handlers.get($slot), |this: P, handler| this
            .set_handler($slot, handler))
    };
}

pub(crate) const EXPAT_PARSER: TypeDef = TypeDef::new(
    "xmlparser",
    &[
        method!("Parse(data, isfinal=, /)", parse),
        method!("ParseFile(file, /)", parse_file),
        method!("SetBase(base, /)", set_base),
        method!("GetBase()", |this: P| this.parser.lend().base.borrow().as_deref().map_or(NONE, new_str)),
        method!("GetInputContext()", input_context),
        method!("ExternalEntityParserCreate(context, encoding=, /)", for_entity),
        method!("SetParamEntityParsing(flag, /)", set_parameter_entities),
        method!("UseForeignDTD(flag=, /)", use_foreign_dtd),
        method!("SetBillionLaughsAttackProtectionActivationThreshold(threshold, /)", set_threshold::<0>),
        method!("SetBillionLaughsAttackProtectionMaximumAmplification(max_factor, /)", set_factor::<0>),
        method!("SetAllocTrackerActivationThreshold(threshold, /)", set_threshold::<1>),
        method!("SetAllocTrackerMaximumAmplification(max_factor, /)", set_factor::<1>),
        method!("GetReparseDeferralEnabled()", |this: P| this.parser.lend().settings.get().defers),
        method!("SetReparseDeferralEnabled(enabled, /)", |this: P, is_on: bool| {
            this.parser.lend().configure(|settings| settings.defers = is_on);
        }),
        getter!("intern", |this: P| this.names),
        getter!("ErrorCode", |this: P| this.parser.lend().fault.get().map_or(0, Fault::number)),
        getter!("ErrorLineNumber", |this: P| this.position().line),
        getter!("ErrorColumnNumber", |this: P| this.position().column),
        getter!("ErrorByteIndex", |this: P| this.position().byte),
        getter!("CurrentLineNumber", |this: P| this.position().line),
        getter!("CurrentColumnNumber", |this: P| this.position().column),
        getter!("CurrentByteIndex", |this: P| this.position().byte),
        getter!("buffer_text", |this: P| this.buffers_text.get(), set_buffering),
        getter!("buffer_size", |this: P| this.buffer_size.get(), set_buffer_size),
        getter!("buffer_used", |this: P| this.buffer.borrow().len()),
        getter!("ordered_attributes", |this: P| this.lists_attributes.get(), |this: P, is_on: bool| {
            this.lists_attributes.set(is_on);
        }),
        getter!("specified_attributes", |this: P| this.omits_defaults.get(), |this: P, is_on: bool| {
            this.omits_defaults.set(is_on);
        }),
        getter!(
            "namespace_prefixes",
            |this: P| this.parser.lend().settings.get().keeps_prefixes,
            |this: P, is_on: bool| this.parser.lend().configure(|settings| settings.keeps_prefixes = is_on)
        ),
        handler!(StartElement),
        handler!(EndElement),
        handler!(CharacterData),
        handler!(ProcessingInstruction),
        handler!(Comment),
        handler!(StartCdataSection),
        handler!(EndCdataSection),
        handler!(StartNamespaceDecl),
        handler!(EndNamespaceDecl),
        handler!(XmlDecl),
        handler!(StartDoctypeDecl),
        handler!(EndDoctypeDecl),
        handler!(ElementDecl),
        handler!(AttlistDecl),
        handler!(EntityDecl),
        handler!(UnparsedEntityDecl),
        handler!(NotationDecl),
        handler!(NotStandalone),
        handler!(ExternalEntityRef),
        handler!(SkippedEntity),
        handler!("DefaultHandler", PLAIN_DEFAULT),
        handler!("DefaultHandlerExpand", EXPANDING_DEFAULT),
    ],
)
.module("pyexpat");
