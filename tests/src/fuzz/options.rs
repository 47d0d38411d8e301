//! No text makes the parser of `--jit` options panic, and what it refuses gets one line.

use std::ops::Range;

use fastrand::Rng;
use tracewright::{Options, OptionsError};

use super::{catching, shrink};

/// All but those that would create files.
const WORDS: &str = "off on help stats check-hints threshold bridge-threshold backend eval native stress-guards \
    stress-gc disable maps fold peel --jit --jit= 0 1 -1 +7 1e3 0x10 1000000000 1000000001 4294967296 \
    18446744073709551615 18446744073709551616";
const MARKS: [&str; 12] = ["=", "=", "=", ",", ",", "+", " ", "\n", "\0", "é", "\u{feff}", "\u{1f980}"];

/// Whether the text is accepted.
fn check(pieces: &[&str]) -> Result<bool, String> {
    catching(|| {
        let text = pieces.concat();
        let mut arguments: Vec<String> = text.split(' ').map(str::to_owned).collect();
        let results = [Options::default().parse(&text), Options::from_args(&mut arguments).map(drop)];
        for result in &results {
            if let Err(OptionsError::Invalid(message)) = result
                && message.lines().count() != 1
            {
                return Err(format!("the message is not one line: {message:?}"));
            }
        }
        Ok(results[0].is_ok())
    })
}

pub(super) fn run(seeds: Range<u64>) -> Result<String, String> {
    let (words, mut accepted) = (WORDS.split_whitespace().collect::<Vec<_>>(), 0);
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let (count, mut piece) = (random.usize(..9), |index: usize| {
            let is_word = index.is_multiple_of(2) != (random.u8(..8) == 0);
            if is_word { words[random.usize(..words.len())] } else { MARKS[random.usize(..MARKS.len())] }
        });
        let pieces: Vec<&str> = (0..count).map(&mut piece).collect();
        match check(&pieces) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(failure) => {
                let pieces = shrink(pieces, |pieces| check(pieces).is_err());
                return Err(format!("seed {seed}: {failure}\n{:?}", pieces.concat()));
            }
        }
    }
    Ok(format!("{} texts, of which {accepted} were accepted", seeds.end - seeds.start))
}
