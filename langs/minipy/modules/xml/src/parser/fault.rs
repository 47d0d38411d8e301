//! The ways in which parsing fails, with the numbers and messages by which programs know expat's.

use std::collections::TryReserveError;

use minipy_core::objects::exception::Exception;
use tracewright::Gc;

macro_rules! faults {
    ($($name:ident: $message:literal,)*) => {
        /// In the order of their numbers, which start at one. Some are never raised, and are here for `pyexpat.errors`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fault { $($name,)* }

        impl Fault {
            pub const ALL: &[Fault] = &[$(Fault::$name,)*];

            pub fn message(self) -> &'static str {
                match self { $(Fault::$name => $message,)* }
            }
        }
    };
}

faults! {
    NoMemory: "out of memory",
    Syntax: "syntax error",
    NoElements: "no element found",
    InvalidToken: "not well-formed (invalid token)",
    UnclosedToken: "unclosed token",
    PartialChar: "partial character",
    TagMismatch: "mismatched tag",
    DuplicateAttribute: "duplicate attribute",
    JunkAfterDocElement: "junk after document element",
    ParamEntityRef: "illegal parameter entity reference",
    UndefinedEntity: "undefined entity",
    RecursiveEntityRef: "recursive entity reference",
    AsyncEntity: "asynchronous entity",
    BadCharRef: "reference to invalid character number",
    BinaryEntityRef: "reference to binary entity",
    AttributeExternalEntityRef: "reference to external entity in attribute",
    MisplacedXmlPi: "XML or text declaration not at start of entity",
    UnknownEncoding: "unknown encoding",
    IncorrectEncoding: "encoding specified in XML declaration is incorrect",
    UnclosedCdataSection: "unclosed CDATA section",
    ExternalEntityHandling: "error in processing external entity reference",
    NotStandalone: "document is not standalone",
    UnexpectedState: "unexpected parser state - please send a bug report",
    EntityDeclaredInPe: "entity declared in parameter entity",
    FeatureRequiresXmlDtd: "requested feature requires XML_DTD support in Expat",
    CantChangeFeatureOnceParsing: "cannot change setting once parsing has begun",
    UnboundPrefix: "unbound prefix",
    UndeclaringPrefix: "must not undeclare prefix",
    IncompletePe: "incomplete markup in parameter entity",
    XmlDecl: "XML declaration not well-formed",
    TextDecl: "text declaration not well-formed",
    Publicid: "illegal character(s) in public id",
    Suspended: "parser suspended",
    NotSuspended: "parser not suspended",
    Aborted: "parsing aborted",
    Finished: "parsing finished",
    SuspendPe: "cannot suspend in external parameter entity",
    ReservedPrefixXml: "reserved prefix (xml) must not be undeclared or bound to another namespace name",
    ReservedPrefixXmlns: "reserved prefix (xmlns) must not be declared or undeclared",
    ReservedNamespaceUri: "prefix must not be bound to one of the reserved namespace names",
    InvalidArgument: "invalid argument",
    NoBuffer: "a successful prior call to function XML_GetBuffer is required",
    AmplificationLimitBreach: "limit on input amplification factor (from DTD and entities) breached",
    NotStarted: "parser not started",
}

impl Fault {
    pub fn number(self) -> i64 {
        self as i64 + 1
    }
}

pub(crate) enum Failure {
    /// The parser's position is that of the fault.
    Document(Fault),
    /// A handler raised.
    Guest(Gc<Exception>),
    OutOfMemory,
}

pub(crate) type Parsed<T = ()> = Result<T, Failure>;

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Failure::Document(fault)
    }
}

impl From<Gc<Exception>> for Failure {
    fn from(error: Gc<Exception>) -> Failure {
        Failure::Guest(error)
    }
}

impl From<TryReserveError> for Failure {
    fn from(_: TryReserveError) -> Failure {
        Failure::OutOfMemory
    }
}

impl From<hashbrown::TryReserveError> for Failure {
    fn from(_: hashbrown::TryReserveError) -> Failure {
        Failure::OutOfMemory
    }
}

/// `push_str`, for text whose length the document chooses.
#[inline]
pub(super) fn append(text: &mut String, more: &str) -> Parsed {
    text.try_reserve(more.len())?;
    text.push_str(more);
    Ok(())
}

pub(super) fn owned(text: &str) -> Parsed<String> {
    let mut copy = String::new();
    append(&mut copy, text).map(|()| copy)
}

/// `push`, for a list whose length the document chooses.
#[inline]
pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> Parsed {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}
