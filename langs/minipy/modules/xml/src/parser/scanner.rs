//! The lexical pieces that content and the DTD share: names, references, comments and processing instructions.

use memchr::memmem;

use super::input::is_legal;

/// Why there is no token.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// The text ends inside it.
    Partial,
    /// The character at this offset cannot be part of it.
    Invalid(usize),
}

pub(super) type Scanned<T> = Result<T, Stop>;

#[derive(Clone, Copy)]
pub(super) enum Reference<'t> {
    /// Absent if the number is not that of a legal character.
    Character(Option<char>),
    Entity(&'t str),
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'t> {
    pub text: &'t str,
    pub at: usize,
    /// No more text will follow.
    pub is_final: bool,
    /// Colons are not ordinary characters of names.
    pub has_namespaces: bool,
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// The production `NameStartChar`, without the colon.
pub(super) fn starts_name(character: char) -> bool {
    matches!(character,
        'a'..='z' | 'A'..='Z' | '_' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

/// The production `NameChar`, without the colon.
pub(super) fn continues_name(character: char) -> bool {
    starts_name(character)
        || matches!(character, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

/// A table that is true of these bytes.
pub(super) const fn set_of(members: &[u8]) -> [bool; 256] {
    let (mut set, mut at) = ([false; 256], 0);
    while at < members.len() {
        set[members[at] as usize] = true;
        at += 1;
    }
    set
}

const NAME_BYTES: [bool; 256] = set_of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");

impl<'t> Scanner<'t> {
    #[inline]
    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    #[inline]
    pub fn since(&self, start: usize) -> &'t str {
        &self.text[start..self.at]
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    #[inline]
    pub fn peek(&self) -> Scanned<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Stop::Partial)
    }

    /// The next byte, for a token that may end with the text if that is final.
    pub fn peek_past_end(&self) -> Scanned<Option<u8>> {
        if self.is_final { Ok(self.peek().ok()) } else { self.peek().map(Some) }
    }

    pub fn invalid<T>(&self) -> Scanned<T> {
        Err(if self.is_at_end() { Stop::Partial } else { Stop::Invalid(self.at) })
    }

    #[inline]
    pub fn take(&mut self, byte: u8) -> Scanned<bool> {
        let is_there = self.peek()? == byte;
        self.at += usize::from(is_there);
        Ok(is_there)
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Scanned<()> {
        if self.take(byte)? { Ok(()) } else { self.invalid() }
    }

    /// Says whether it skipped any.
    #[inline]
    pub fn skip_while(&mut self, test: impl Fn(u8) -> bool) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        let count = rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len());
        self.at += count;
        count > 0
    }

    #[inline]
    pub fn skip_space(&mut self) -> bool {
        self.skip_while(is_space)
    }

    /// Gives what comes before `end`, and moves past both.
    pub fn through(&mut self, end: &str) -> Scanned<&'t str> {
        let rest = self.rest();
        let length = memmem::find(rest.as_bytes(), end.as_bytes()).ok_or(Stop::Partial)?;
        self.at += length + end.len();
        Ok(&rest[..length])
    }

    #[inline]
    pub fn is_at_name(&self) -> bool {
        self.rest().starts_with(|first| starts_name(first) || first == ':' && !self.has_namespaces)
    }

    #[inline]
    pub fn skip_name_characters(&mut self, with_colons: bool) {
        loop {
            self.skip_while(|byte| NAME_BYTES[usize::from(byte)]);
            match self.rest().chars().next() {
                Some(':') if with_colons => self.at += 1,
                Some(character @ '\u{80}'..) if continues_name(character) => self.at += character.len_utf8(),
                _ => break,
            }
        }
    }

    /// A name that can have no prefix. The caller checks what follows it.
    #[inline]
    pub fn name(&mut self) -> Scanned<&'t str> {
        let start = self.at;
        if !self.is_at_name() {
            return self.invalid();
        }
        self.skip_name_characters(!self.has_namespaces);
        Ok(self.since(start))
    }

    #[inline]
    pub fn qualified_name(&mut self) -> Scanned<&'t str> {
        let start = self.at;
        self.name()?;
        if self.take(b':')? {
            self.name()?;
        }
        Ok(self.since(start))
    }

    /// What follows `&` or `%` in a reference to an entity.
    pub fn entity_name(&mut self) -> Scanned<&'t str> {
        let name = self.name()?;
        self.expect(b';').map(|()| name)
    }

    /// What follows `&`.
    pub fn reference(&mut self) -> Scanned<Reference<'t>> {
        if !self.take(b'#')? {
            return self.entity_name().map(Reference::Entity);
        }
        let (radix, start) = (if self.take(b'x')? { 16 } else { 10 }, self.at);
        if !self.skip_while(|byte| char::from(byte).is_digit(radix)) {
            return self.invalid();
        }
        let character = u32::from_str_radix(self.since(start), radix).ok().and_then(char::from_u32);
        self.expect(b';')?;
        Ok(Reference::Character(character.filter(|&character| is_legal(character))))
    }

    /// What follows `<!-`.
    pub fn comment(&mut self) -> Scanned<&'t str> {
        self.expect(b'-')?;
        let text = self.through("--")?;
        self.expect(b'>').map(|()| text)
    }

    /// What follows `<?`: the target and the data.
    pub fn instruction(&mut self) -> Scanned<(&'t str, &'t str)> {
        let target = self.name()?;
        if target.eq_ignore_ascii_case("xml") && target != "xml" {
            return self.invalid();
        }
        if self.skip_space() {
            return Ok((target, self.through("?>")?));
        }
        self.expect(b'?')?;
        self.expect(b'>').map(|()| (target, ""))
    }
}
