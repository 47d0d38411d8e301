//! Lines of uuencoded data: a length, and then six bits to a character, counted from the space.

use minipy_core::runtime::errors::PyResult;
use minipy_core::text::bytes::new_bytes;

use super::{ERROR, Encoded};
use crate::arguments::Data;

const LONGEST_LINE: usize = 45;

pub(super) fn encode(Data(data): Data, uses_backtick: bool) -> PyResult {
    if data.len() > LONGEST_LINE {
        return Err(ERROR.error("At most 45 bytes at once"));
    }
    let spell = |sextet: u8| if sextet == 0 && uses_backtick { b'`' } else { b' ' + sextet };
    let mut line = vec![spell(data.len() as u8)];
    for triple in data.chunks(3) {
        let [a, b, c] = std::array::from_fn(|at| triple.get(at).copied().unwrap_or(0));
        line.extend([a >> 2, a << 4 | b >> 4, b << 2 | c >> 6, c].map(|bits| spell(bits & 63)));
    }
    line.push(b'\n');
    Ok(new_bytes(&line))
}

pub(super) fn decode(Encoded(line): Encoded) -> PyResult {
    let (first, rest) = line.split_first().ok_or_else(|| ERROR.error("Missing length byte"))?;
    let length = usize::from(first.wrapping_sub(b' ') & 63);
    let (mut characters, mut data, mut bits, mut count) = (rest.iter(), Vec::new(), 0_u32, 0);
    while data.len() < length {
        // Mailers strip the spaces at the end of a line, which stood for zeroes.
        let sextet = match characters.next() {
            None | Some(b'\r' | b'\n') => 0,
            Some(character @ b' '..=b'`') => (character - b' ') & 63,
            Some(_) => return Err(ERROR.error("Illegal char")),
        };
        (bits, count) = (bits << 6 | u32::from(sextet), count + 6);
        if count >= 8 {
            count -= 8;
            data.push((bits >> count) as u8);
        }
    }
    if characters.all(|character| b" `\r\n".contains(character)) {
        Ok(new_bytes(&data))
    } else {
        Err(ERROR.error("Trailing garbage"))
    }
}
