//! The marks between a number's digits, where they may be any.

use crate::runtime::errors::{PyResult, check_room};
use crate::text::utf8;

/// From this size on, a group takes all the digits that are left.
const LAST_GROUP: u8 = 127;

pub struct Punctuation {
    pub point: Vec<u8>,
    pub separator: Vec<u8>,
    /// The sizes of the groups, from the right. The last one repeats.
    pub groups: Vec<u8>,
}

impl Punctuation {
    /// That of the format `n`.
    pub fn of_locale() -> Punctuation {
        let (point, separator, groups) = minipy_sys::locale::punctuation();
        let groups = if separator.is_empty() { Vec::new() } else { groups };
        Punctuation { point: point.into(), separator: separator.into(), groups }
    }

    /// Separates the groups of a whole number, to which it adds zeros until the result has `width` characters.
    pub fn grouped(&self, digits: &[u8], width: usize) -> PyResult<Vec<u8>> {
        check_room(width.max(digits.len()).saturating_mul(4 + 2 * self.separator.len()))?;
        let mut sizes = self.groups.iter().take_while(|&&size| size != 0);
        let mut next_size = |last: usize| match sizes.next() {
            Some(LAST_GROUP..) => usize::MAX,
            Some(&size) => size.into(),
            None => last,
        };
        let (mut reversed, mut digits) = (Vec::with_capacity(32), digits.iter().rev());
        let (mut size, mut in_group, mut length) = (next_size(usize::MAX), 0, 0);
        while digits.len() > 0 || length < width {
            if in_group == size {
                reversed.extend(self.separator.iter().rev());
                (size, in_group, length) = (next_size(size), 0, length + utf8::count(&self.separator));
            }
            reversed.push(*digits.next().unwrap_or(&b'0'));
            (in_group, length) = (in_group + 1, length + 1);
        }
        reversed.reverse();
        Ok(reversed)
    }
}
