//! Recovers the surrogates of string literals, which the parser turns into U+FFFD.

/// The value of a literal in UTF-8 that allows surrogates. `source` is how the literal is written.
///
/// Each U+FFFD in `value` comes from the next place in the source that spells either it or a surrogate.
pub(crate) fn restore(value: &str, mut source: &str) -> Vec<u8> {
    let mut pieces = value.split(char::REPLACEMENT_CHARACTER);
    let mut out = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let code = next_replaced(&mut source).unwrap_or(char::REPLACEMENT_CHARACTER.into());
        out.extend([0xE0 | (code >> 12) as u8, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]);
        out.extend(piece.as_bytes());
    }
    out
}

fn next_replaced(source: &mut &str) -> Option<u32> {
    loop {
        let rest = &source[source.find(['\\', char::REPLACEMENT_CHARACTER])?..];
        let number = |end| rest.get(2..end).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let (code, length) = match rest.as_bytes() {
            [b'\\', b'u', ..] => (number(6), 2),
            [b'\\', b'U', ..] => (number(10), 2),
            [b'\\', b'\\', ..] => (None, 2),
            [b'\\', name @ ..] => {
                let spelling = b"N{REPLACEMENT CHARACTER}";
                (
                    name.get(..spelling.len())
                        .filter(|name| name.eq_ignore_ascii_case(spelling))
                        .map(|_| 0xFFFD),
                    1,
                )
            }
            _ => (Some(0xFFFD), 3),
        };
        *source = &rest[length..];
        if let Some(0xD800..0xE000 | 0xFFFD) = code {
            return code;
        }
    }
}
