//! Reading short texts from the left, for the parsers of dates and of zones' rules.

/// What is left to read.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    pub fn is_at_digit(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_digit())
    }

    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Passes the byte if it comes next.
    pub fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.take(1).is_some()
    }

    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// Up to `most` bytes that pass the test.
    pub fn run(&mut self, most: usize, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let count = self.0.iter().take(most).take_while(|byte| test(byte)).count();
        self.take(count).unwrap_or_default()
    }

    /// A number of `least` to `most` ASCII digits.
    #[inline]
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        let digits = self.run(most, u8::is_ascii_digit);
        (digits.len() >= least)
            .then(|| digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
    }

    /// One to six digits after a decimal point, as millionths.
    pub fn fraction(&mut self) -> Option<i64> {
        let before = self.0.len();
        let number = self.number(1, 6)?;
        Some(number * 10_i64.pow((6 + self.0.len() - before) as u32))
    }

    /// 1 or -1, if a sign comes next.
    pub fn sign(&mut self) -> Option<i64> {
        if self.eat(b'-') { Some(-1) } else { self.eat(b'+').then_some(1) }
    }
}
