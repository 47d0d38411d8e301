//! What the parser reports, and to whom.

use std::ops::Range;

use minipy_core::runtime::errors::PyResult;

/// The kinds of event, each of which a sink may or may not want.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handler {
    StartElement,
    EndElement,
    CharacterData,
    ProcessingInstruction,
    Comment,
    StartCdataSection,
    EndCdataSection,
    StartNamespaceDecl,
    EndNamespaceDecl,
    XmlDecl,
    StartDoctypeDecl,
    EndDoctypeDecl,
    ElementDecl,
    AttlistDecl,
    EntityDecl,
    UnparsedEntityDecl,
    NotationDecl,
    NotStandalone,
    ExternalEntityRef,
    SkippedEntity,
    /// It gets the source of whatever no other handler wants.
    Default,
}

/// The attributes of a start tag: those that it specifies, and then the defaults.
#[derive(Default)]
pub(crate) struct Attributes {
    pub(super) text: String,
    /// The name and the value of each, in `text`.
    pub(super) spans: Vec<(Range<usize>, Range<usize>)>,
    pub specified: usize,
}

impl Attributes {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.spans.iter().map(|(name, value)| (&self.text[name.clone()], &self.text[value.clone()]))
    }
}

/// Where an external entity or a notation is to be found.
#[derive(Clone, Default)]
pub(crate) struct Location {
    pub base: Option<String>,
    pub system_id: Option<String>,
    pub public_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Empty = 1,
    Any,
    Mixed,
    Name,
    Choice,
    Sequence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Once,
    Optional,
    Repeated,
    AtLeastOnce,
}

/// A node of a content model. A model lists each after its children.
pub(crate) struct Particle {
    pub shape: Shape,
    pub quantifier: Quantifier,
    pub name: Option<String>,
    pub children: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    StartElement(&'a str, &'a Attributes),
    EndElement(&'a str),
    Text(&'a str),
    Instruction {
        target: &'a str,
        data: &'a str,
    },
    Comment(&'a str),
    StartCdata,
    EndCdata,
    StartNamespace {
        prefix: Option<&'a str>,
        uri: Option<&'a str>,
    },
    EndNamespace(Option<&'a str>),
    Declaration {
        version: Option<&'a str>,
        encoding: Option<&'a str>,
        standalone: Option<bool>,
    },
    StartDoctype {
        name: &'a str,
        location: &'a Location,
        has_subset: bool,
    },
    EndDoctype,
    Element(&'a str, &'a [Particle]),
    Attribute {
        element: &'a str,
        name: &'a str,
        kind: &'a str,
        default: Option<&'a str>,
        is_required: bool,
    },
    Entity {
        name: &'a str,
        is_parameter: bool,
        value: Option<&'a str>,
        location: &'a Location,
        notation: Option<&'a str>,
    },
    UnparsedEntity {
        name: &'a str,
        location: &'a Location,
        notation: &'a str,
    },
    Notation(&'a str, &'a Location),
    NotStandalone,
    /// The context is absent for a parameter entity or the external subset.
    ExternalEntity {
        context: Option<&'a str>,
        location: &'a Location,
    },
    SkippedEntity {
        name: &'a str,
        is_parameter: bool,
    },
    Default(&'a str),
}

impl Event<'_> {
    #[inline]
    pub fn handler(&self) -> Handler {
        match self {
            Event::StartElement(..) => Handler::StartElement,
            Event::EndElement(_) => Handler::EndElement,
            Event::Text(_) => Handler::CharacterData,
            Event::Instruction { .. } => Handler::ProcessingInstruction,
            Event::Comment(_) => Handler::Comment,
            Event::StartCdata => Handler::StartCdataSection,
            Event::EndCdata => Handler::EndCdataSection,
            Event::StartNamespace { .. } => Handler::StartNamespaceDecl,
            Event::EndNamespace(_) => Handler::EndNamespaceDecl,
            Event::Declaration { .. } => Handler::XmlDecl,
            Event::StartDoctype { .. } => Handler::StartDoctypeDecl,
            Event::EndDoctype => Handler::EndDoctypeDecl,
            Event::Element(..) => Handler::ElementDecl,
            Event::Attribute { .. } => Handler::AttlistDecl,
            Event::Entity { .. } => Handler::EntityDecl,
            Event::UnparsedEntity { .. } => Handler::UnparsedEntityDecl,
            Event::Notation(..) => Handler::NotationDecl,
            Event::NotStandalone => Handler::NotStandalone,
            Event::ExternalEntity { .. } => Handler::ExternalEntityRef,
            Event::SkippedEntity { .. } => Handler::SkippedEntity,
            Event::Default(_) => Handler::Default,
        }
    }
}

/// Whoever the parser reports to. It may run guest code, which may use the parser for anything but more parsing.
pub(crate) trait Sink {
    fn wants(&self, handler: Handler) -> bool;

    /// For `NotStandalone` and `ExternalEntity`, the result says whether parsing may go on.
    fn report(&self, event: &Event) -> PyResult<bool>;

    /// Whether text may come in pieces of many lines. Otherwise each line feed is a piece of its own, as with expat.
    fn joins_lines(&self) -> bool;
}
