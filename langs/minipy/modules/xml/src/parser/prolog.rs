//! The grammar of the prolog and of the DTD, as a machine that takes one token at a time.
//!
//! It cannot be a recursive descent, as the input may stop after any token. [`definitions`](super::definitions) acts on
//! what it gathers.

use std::mem;

use super::Subject;
use super::event::{Event, Handler, Location, Particle, Quantifier, Shape};
use super::fault::{Fault, Parsed, append, owned, push};
use super::prolog_tokens::Token;
use super::run::{Phase, Run, Stepped};
use super::scanner::Scanner;

/// What the next token that is not white space should be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    DoctypeOrRoot,
    Root,
    Declaration,
    /// The `>` of a declaration that has been dealt with.
    Close,

    DoctypeName,
    DoctypeId,
    DoctypeSubset,
    DoctypeClose,

    PublicId,
    SystemId,
    /// The system identifier of a notation that has a public one.
    OptionalSystemId,

    EntityName,
    ParameterName,
    EntityDefinition,
    NotationOfEntity,
    NameOfNotation,
    /// The `>` of an external parameter entity.
    EntityClose,

    NotationName,
    NotationId,

    AttlistElement,
    AttributeName,
    AttributeType,
    NotationGroup,
    Alternative,
    AfterAlternative,
    AttributeDefault,
    FixedValue,

    ElementName,
    ContentSpecification,
    /// What follows the outermost `(`, which may be `#PCDATA`.
    FirstParticle,
    Particle,
    AfterParticle,
    MixedName,
    AfterMixedName,

    SectionKeyword,
    IncludedSection,
    IgnoredSection,
    IgnoredText,
}

/// The parts of the declaration that is being read.
#[derive(Default)]
pub(super) struct Parts {
    pub name: String,
    pub location: Location,
    pub is_parameter: bool,
    pub attribute: String,
    pub attribute_type: String,
    pub model: Vec<Particle>,
    /// The open groups of the model: the shape, once a connector has shown it, and the number of children.
    groups: Vec<(Option<Shape>, usize)>,
}

pub(super) struct Prolog {
    expect: Expect,
    /// The handler of the declaration that is being read, which keeps its tokens from the default handler.
    owner: Option<Handler>,
    pub parts: Parts,
    /// Where the external subset is.
    subset: Location,
    open_sections: usize,
}

impl Prolog {
    pub fn new(subject: Subject) -> Prolog {
        let expect = if subject == Subject::Document { Expect::DoctypeOrRoot } else { Expect::Declaration };
        Prolog { expect, owner: None, parts: Parts::default(), subset: Location::default(), open_sections: 0 }
    }

    pub fn is_between_declarations(&self) -> bool {
        self.expect == Expect::Declaration
    }

    pub fn is_ignoring(&self) -> bool {
        self.expect == Expect::IgnoredText
    }

    pub fn is_complete(&self) -> bool {
        self.is_between_declarations() && self.open_sections == 0
    }
}

impl Parts {
    fn add_particle(
        &mut self,
        shape: Shape,
        quantifier: Quantifier,
        name: Option<&str>,
        children: usize,
    ) -> Parsed {
        if let Some((_, count)) = self.groups.last_mut() {
            *count += 1;
        }
        push(&mut self.model, Particle { shape, quantifier, name: name.map(owned).transpose()?, children })
    }

    fn close_group(&mut self, quantifier: Quantifier) -> Parsed {
        let (shape, children) = self.groups.pop().unwrap_or_default();
        self.add_particle(shape.unwrap_or(Shape::Sequence), quantifier, None, children)
    }

    /// A group has only one kind of connector.
    fn connect(&mut self, shape: Shape) -> Parsed {
        let is_consistent =
            self.groups.last_mut().is_some_and(|group| *group.0.get_or_insert(shape) == shape);
        if is_consistent { Ok(()) } else { Err(Fault::Syntax.into()) }
    }
}

impl Run<'_> {
    pub(super) fn prolog(&mut self, scanner: &mut Scanner) -> Stepped {
        let (start, expect) = (scanner.at, self.state.prolog.expect);
        if expect == Expect::IgnoredText {
            scanner.skip_section()?;
            self.state.prolog.expect = Expect::Declaration;
            return Ok(self.pass_on(scanner.since(start))?);
        }
        let token = scanner.prolog_token()?;
        let source = scanner.since(start);
        let is_outside = matches!(expect, Expect::DoctypeOrRoot | Expect::Root | Expect::Declaration);
        if is_outside {
            self.state.prolog.owner = None;
        }
        let is_external = self.parser.subject != Subject::Document;
        match token {
            Token::Space => {}
            Token::Comment(text) if is_outside => return Ok(self.comment(text, source)?),
            Token::Instruction(target, data) if is_outside => {
                return Ok(self.instruction(target, data, source)?);
            }
            Token::Instruction("xml", _) => return Err(Fault::MisplacedXmlPi.into()),
            Token::Reference(name) if is_external || expect == Expect::Declaration => {
                return Ok(self.parameter_entity(name, source)?);
            }
            Token::Reference(_) => return Err(Fault::ParamEntityRef.into()),
            Token::Element if matches!(expect, Expect::DoctypeOrRoot | Expect::Root) => {
                self.external_subset(&Location::default())?;
                self.state.phase = Phase::Content;
                return Ok(());
            }
            _ => self.state.prolog.expect = self.advance(expect, token, scanner)?,
        }
        let is_kept = self.state.prolog.owner.is_some_and(|owner| {
            let is_dropped =
                matches!(owner, Handler::EntityDecl | Handler::AttlistDecl) && self.is_cut_short();
            self.sink.wants(owner) && !is_dropped
        });
        Ok(if is_kept { Ok(()) } else { self.pass_on(source) }?)
    }

    fn advance(&mut self, expect: Expect, token: Token, scanner: &Scanner) -> Parsed<Expect> {
        let next = match (self.state.prolog.owner, expect, token) {
            (_, Expect::Close, Token::Close) => Some(Expect::Declaration),
            (_, Expect::PublicId | Expect::SystemId | Expect::OptionalSystemId, _)
            | (_, Expect::DoctypeId | Expect::EntityDefinition | Expect::NotationId, Token::Name(_)) => {
                self.external_id(expect, token, scanner)?
            }
            (None, ..) => self.between_declarations(expect, token),
            (Some(Handler::EntityDecl), ..) => self.entity(expect, token, scanner)?,
            (Some(Handler::AttlistDecl), ..) => self.attribute_list(expect, token, scanner)?,
            (Some(Handler::ElementDecl), ..) => self.element(expect, token)?,
            (_, Expect::NotationName, Token::Name(name)) if scanner.is_unprefixed(name) => {
                self.name_declaration(name, Expect::NotationId)?
            }
            _ => self.doctype(expect, token)?,
        };
        Ok(next.ok_or(Fault::Syntax)?)
    }

    fn name_declaration(&mut self, name: &str, next: Expect) -> Parsed<Option<Expect>> {
        self.state.prolog.parts.name = owned(name)?;
        Ok(Some(next))
    }

    fn between_declarations(&mut self, expect: Expect, token: Token) -> Option<Expect> {
        let (is_in_document, is_external) = (self.is_in_document(), self.parser.subject != Subject::Document);
        let prolog = &mut self.state.prolog;
        let (owner, next) = match (expect, token) {
            (Expect::DoctypeOrRoot, Token::Open("DOCTYPE")) => {
                (Some(Handler::StartDoctypeDecl), Expect::DoctypeName)
            }
            (Expect::Declaration, Token::Open("ENTITY")) => (Some(Handler::EntityDecl), Expect::EntityName),
            (Expect::Declaration, Token::Open("ATTLIST")) => {
                (Some(Handler::AttlistDecl), Expect::AttlistElement)
            }
            (Expect::Declaration, Token::Open("ELEMENT")) => {
                (Some(Handler::ElementDecl), Expect::ElementName)
            }
            (Expect::Declaration, Token::Open("NOTATION")) => {
                (Some(Handler::NotationDecl), Expect::NotationName)
            }
            (Expect::Declaration, Token::CloseBracket) if is_in_document => {
                (Some(Handler::StartDoctypeDecl), Expect::DoctypeClose)
            }
            (Expect::Declaration, Token::OpenSection) if is_external => (None, Expect::SectionKeyword),
            (Expect::SectionKeyword, Token::Name("INCLUDE")) => (None, Expect::IncludedSection),
            (Expect::SectionKeyword, Token::Name("IGNORE")) => (None, Expect::IgnoredSection),
            (Expect::IgnoredSection, Token::OpenBracket) => (None, Expect::IgnoredText),
            (Expect::IncludedSection, Token::OpenBracket) => {
                prolog.open_sections += 1;
                (None, Expect::Declaration)
            }
            (Expect::Declaration, Token::CloseSection) => {
                prolog.open_sections = prolog.open_sections.checked_sub(1)?;
                (None, Expect::Declaration)
            }
            _ => return None,
        };
        (prolog.owner, prolog.parts) = (owner, Parts::default());
        Some(next)
    }

    fn doctype(&mut self, expect: Expect, token: Token) -> Parsed<Option<Expect>> {
        match (expect, token) {
            (Expect::DoctypeName, Token::Name(name)) => {
                return self.name_declaration(name, Expect::DoctypeId);
            }
            (Expect::DoctypeId | Expect::DoctypeSubset, Token::OpenBracket | Token::Close) => {
                let Parts { name, location, .. } = mem::take(&mut self.state.prolog.parts);
                let has_subset = token == Token::OpenBracket;
                self.offer(Event::StartDoctype { name: &name, location: &location, has_subset })?;
                self.state.prolog.subset = location;
                if has_subset {
                    return Ok(Some(Expect::Declaration));
                }
            }
            (Expect::DoctypeClose, Token::Close) => self.state.prolog.owner = None,
            _ => return Ok(None),
        }
        self.external_subset(&self.state.prolog.subset)?;
        if self.offer(Event::EndDoctype)? {
            self.state.prolog.owner = Some(Handler::EndDoctypeDecl);
        }
        Ok(Some(Expect::Root))
    }

    /// `SYSTEM` or `PUBLIC` and their literals, for the document type, an entity or a notation.
    fn external_id(&mut self, expect: Expect, token: Token, scanner: &Scanner) -> Parsed<Option<Expect>> {
        let owner = self.state.prolog.owner;
        match (expect, token) {
            (Expect::PublicId, Token::Literal(text)) => {
                self.state.prolog.parts.location.public_id = Some(self.public_id(text, scanner)?);
                let is_notation = owner == Some(Handler::NotationDecl);
                return Ok(Some(if is_notation { Expect::OptionalSystemId } else { Expect::SystemId }));
            }
            (Expect::SystemId | Expect::OptionalSystemId, Token::Literal(text)) => {
                self.state.prolog.parts.location.system_id = Some(owned(text)?);
            }
            (Expect::OptionalSystemId, Token::Close) => {}
            (Expect::PublicId | Expect::SystemId | Expect::OptionalSystemId, _) => return Ok(None),
            (_, Token::Name("SYSTEM")) => return Ok(Some(Expect::SystemId)),
            (_, Token::Name("PUBLIC")) => return Ok(Some(Expect::PublicId)),
            _ => return Ok(None),
        }
        self.state.prolog.parts.location.base = self.parser.base.borrow().clone();
        let parts = &self.state.prolog.parts;
        Ok(Some(match owner {
            Some(Handler::NotationDecl) => {
                self.offer(Event::Notation(&parts.name, &parts.location))?;
                if token == Token::Close { Expect::Declaration } else { Expect::Close }
            }
            Some(Handler::EntityDecl) if parts.is_parameter => Expect::EntityClose,
            Some(Handler::EntityDecl) => Expect::NotationOfEntity,
            _ => {
                self.parser.dtd.borrow_mut().may_have_more = true;
                if !self.reads_parameter_entities() {
                    self.note_dependence()?;
                }
                Expect::DoctypeSubset
            }
        }))
    }

    fn entity(&mut self, expect: Expect, token: Token, scanner: &Scanner) -> Parsed<Option<Expect>> {
        match (expect, token) {
            (Expect::EntityName, Token::Percent) => {
                self.state.prolog.parts.is_parameter = true;
                Ok(Some(Expect::ParameterName))
            }
            (Expect::EntityName | Expect::ParameterName, Token::Name(name))
                if scanner.is_unprefixed(name) =>
            {
                self.name_declaration(name, Expect::EntityDefinition)
            }
            (Expect::EntityDefinition, Token::Literal(text)) => {
                self.define_internal_entity(text, scanner).map(|()| Some(Expect::Close))
            }
            (Expect::NotationOfEntity | Expect::EntityClose, Token::Close) => {
                self.define_entity(None, None).map(|()| Some(Expect::Declaration))
            }
            (Expect::NotationOfEntity, Token::Name("NDATA")) => Ok(Some(Expect::NameOfNotation)),
            (Expect::NameOfNotation, Token::Name(name)) if scanner.is_unprefixed(name) => {
                self.define_entity(None, Some(name)).map(|()| Some(Expect::Close))
            }
            _ => Ok(None),
        }
    }

    fn attribute_list(&mut self, expect: Expect, token: Token, scanner: &Scanner) -> Parsed<Option<Expect>> {
        const TYPES: [&str; 8] =
            ["CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS"];
        let parts = &mut self.state.prolog.parts;
        let of_notations = parts.attribute_type.starts_with("NOTATION");
        let (part_of_type, next) = match (expect, token) {
            (Expect::AttlistElement, Token::Name(name)) => {
                return self.name_declaration(name, Expect::AttributeName);
            }
            (Expect::AttributeName, Token::Close) => return Ok(Some(Expect::Declaration)),
            (Expect::AttributeName, Token::Name(name)) => {
                (parts.attribute, parts.attribute_type) = (owned(name)?, String::new());
                return Ok(Some(Expect::AttributeType));
            }
            (Expect::AttributeType, Token::Name(name)) if TYPES.contains(&name) => {
                (name, Expect::AttributeDefault)
            }
            (Expect::AttributeType, Token::Name(name @ "NOTATION")) => (name, Expect::NotationGroup),
            (Expect::AttributeType | Expect::NotationGroup, Token::OpenGroup) => ("(", Expect::Alternative),
            (Expect::Alternative, Token::Name(name)) if scanner.is_unprefixed(name) => {
                (name, Expect::AfterAlternative)
            }
            (Expect::Alternative, Token::Name(name) | Token::Nmtoken(name)) if !of_notations => {
                (name, Expect::AfterAlternative)
            }
            (Expect::AfterAlternative, Token::Bar) => ("|", Expect::Alternative),
            (Expect::AfterAlternative, Token::CloseGroup(Quantifier::Once)) => {
                (")", Expect::AttributeDefault)
            }
            (Expect::AttributeDefault, Token::Keyword("FIXED")) => return Ok(Some(Expect::FixedValue)),
            (Expect::AttributeDefault, Token::Keyword(keyword @ ("IMPLIED" | "REQUIRED"))) => {
                self.define_attribute(None, scanner, keyword == "REQUIRED")?;
                return Ok(Some(Expect::AttributeName));
            }
            (Expect::AttributeDefault | Expect::FixedValue, Token::Literal(text)) => {
                self.define_attribute(Some(text), scanner, expect == Expect::FixedValue)?;
                return Ok(Some(Expect::AttributeName));
            }
            _ => return Ok(None),
        };
        append(&mut parts.attribute_type, part_of_type).map(|()| Some(next))
    }

    fn element(&mut self, expect: Expect, token: Token) -> Parsed<Option<Expect>> {
        use Expect::{
            AfterMixedName, AfterParticle, ContentSpecification, FirstParticle, MixedName, Particle,
        };
        use Quantifier::{Once, Repeated};
        let parts = &mut self.state.prolog.parts;
        let (outcome, next) = match (expect, token) {
            (Expect::ElementName, Token::Name(name)) => {
                return self.name_declaration(name, ContentSpecification);
            }
            (ContentSpecification, Token::Name("EMPTY")) => {
                (parts.add_particle(Shape::Empty, Once, None, 0), AfterParticle)
            }
            (ContentSpecification, Token::Name("ANY")) => {
                (parts.add_particle(Shape::Any, Once, None, 0), AfterParticle)
            }
            (ContentSpecification, Token::OpenGroup) => (push(&mut parts.groups, (None, 0)), FirstParticle),
            (FirstParticle, Token::Keyword("PCDATA")) => (parts.connect(Shape::Mixed), AfterMixedName),
            (FirstParticle | Particle, Token::OpenGroup) => (push(&mut parts.groups, (None, 0)), Particle),
            (FirstParticle | Particle, Token::Name(name)) => {
                (parts.add_particle(Shape::Name, Once, Some(name), 0), AfterParticle)
            }
            (FirstParticle | Particle, Token::QuantifiedName(name, quantifier)) => {
                (parts.add_particle(Shape::Name, quantifier, Some(name), 0), AfterParticle)
            }
            (AfterParticle, Token::Bar) => (parts.connect(Shape::Choice), Particle),
            (AfterParticle, Token::Comma) => (parts.connect(Shape::Sequence), Particle),
            (AfterParticle, Token::CloseGroup(quantifier)) => (parts.close_group(quantifier), AfterParticle),
            (AfterMixedName, Token::Bar) => (Ok(()), MixedName),
            (MixedName, Token::Name(name)) => {
                (parts.add_particle(Shape::Name, Once, Some(name), 0), AfterMixedName)
            }
            (AfterMixedName, Token::CloseGroup(Repeated)) => (parts.close_group(Repeated), AfterParticle),
            (AfterMixedName, Token::CloseGroup(Once)) if parts.model.is_empty() => {
                (parts.close_group(Once), AfterParticle)
            }
            _ => return Ok(None),
        };
        outcome?;
        let parts = &self.state.prolog.parts;
        if parts.groups.is_empty() {
            self.offer(Event::Element(&parts.name, &parts.model))?;
            return Ok(Some(Expect::Close));
        }
        Ok(Some(next))
    }
}
