//! The tokens of all that is outside the root element, which is mostly the DTD.

use super::event::Quantifier;
use super::scanner::{Scanned, Scanner, Stop, is_space, starts_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'t> {
    Space,
    Comment(&'t str),
    Instruction(&'t str, &'t str),
    /// The `<` of a start tag, which is left in place.
    Element,
    /// `<!` and a keyword.
    Open(&'t str),
    Close,
    Name(&'t str),
    QuantifiedName(&'t str, Quantifier),
    /// The characters of a name that do not make one.
    Nmtoken(&'t str),
    /// `#` and a name.
    Keyword(&'t str),
    Literal(&'t str),
    Percent,
    Reference(&'t str),
    OpenGroup,
    CloseGroup(Quantifier),
    Bar,
    Comma,
    OpenBracket,
    CloseBracket,
    OpenSection,
    CloseSection,
}

impl<'t> Scanner<'t> {
    pub(super) fn prolog_token(&mut self) -> Scanned<Token<'t>> {
        let (start, first) = (self.at, self.peek()?);
        if self.skip_space() {
            return Ok(Token::Space);
        }
        if !b"<>\"'%#()|,[]".contains(&first) {
            return self.word();
        }
        self.at += 1;
        Ok(match first {
            b'<' => self.markup(start)?,
            b'>' => Token::Close,
            b'(' => Token::OpenGroup,
            b'|' => Token::Bar,
            b',' => Token::Comma,
            b'[' => Token::OpenBracket,
            b']' if self.rest().starts_with("]>") => {
                self.at += 2;
                Token::CloseSection
            }
            b']' if self.rest() == "]" || self.is_at_end() && !self.is_final => return Err(Stop::Partial),
            b']' => Token::CloseBracket,
            b')' => match self.quantifier()? {
                Quantifier::Once => self.followed_by(b">,|)", Token::CloseGroup(Quantifier::Once))?,
                quantifier => Token::CloseGroup(quantifier),
            },
            b'%' if is_space(self.peek()?) || self.peek()? == b'%' => Token::Percent,
            b'%' => Token::Reference(self.entity_name()?),
            b'#' => {
                let name = self.name()?;
                self.followed_by(b")>%|", Token::Keyword(name))?
            }
            _ => {
                let text = self.through(&self.text[start..start + 1])?;
                self.followed_by(b">%[", Token::Literal(text))?
            }
        })
    }

    /// The token, if white space, one of these bytes or the end comes next.
    fn followed_by(&self, followers: &[u8], token: Token<'t>) -> Scanned<Token<'t>> {
        let is_ended = self.peek_past_end()?.is_none_or(|next| is_space(next) || followers.contains(&next));
        if is_ended { Ok(token) } else { self.invalid() }
    }

    fn quantifier(&mut self) -> Scanned<Quantifier> {
        let quantifier = match self.peek_past_end()? {
            Some(b'?') => Quantifier::Optional,
            Some(b'*') => Quantifier::Repeated,
            Some(b'+') => Quantifier::AtLeastOnce,
            _ => return Ok(Quantifier::Once),
        };
        self.at += 1;
        Ok(quantifier)
    }

    fn word(&mut self) -> Scanned<Token<'t>> {
        const FOLLOWERS: &[u8] = b">),|[%";
        let (start, is_name) = (self.at, self.is_at_name());
        self.skip_name_characters(true);
        let word = self.since(start);
        if word.is_empty() {
            return self.invalid();
        }
        let is_qualified = |(_, local): (&str, &str)| local.starts_with(starts_name) && !local.contains(':');
        if !is_name || self.has_namespaces && !word.split_once(':').is_none_or(is_qualified) {
            return self.followed_by(FOLLOWERS, Token::Nmtoken(word));
        }
        match self.quantifier()? {
            Quantifier::Once => self.followed_by(FOLLOWERS, Token::Name(word)),
            quantifier => Ok(Token::QuantifiedName(word, quantifier)),
        }
    }

    /// What follows `<`.
    fn markup(&mut self, start: usize) -> Scanned<Token<'t>> {
        if self.take(b'?')? {
            return self.instruction().map(|(target, data)| Token::Instruction(target, data));
        }
        if !self.take(b'!')? {
            if !self.is_at_name() && self.peek()?.is_ascii() {
                return self.invalid();
            }
            self.at = start;
            return Ok(Token::Element);
        }
        if self.take(b'-')? {
            return self.comment().map(Token::Comment);
        }
        if self.take(b'[')? {
            return Ok(Token::OpenSection);
        }
        let keyword_start = self.at;
        if !self.skip_while(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            return self.invalid();
        }
        let mut ahead = *self;
        let is_apart =
            is_space(ahead.peek()?) || ahead.take(b'%')? && !is_space(ahead.peek()?) && ahead.peek()? != b'%';
        if is_apart { Ok(Token::Open(self.since(keyword_start))) } else { self.invalid() }
    }

    /// Moves past the end of an ignored section, in which others may nest.
    pub(super) fn skip_section(&mut self) -> Scanned<()> {
        let mut depth = 1_usize;
        while depth > 0 {
            depth += self.through("]]>")?.matches("<![").count();
            depth -= 1;
        }
        Ok(())
    }
}
