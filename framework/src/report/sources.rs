//! The guest's text. Each file is taken when its code first runs, as it may be edited or removed before the VM ends.

use hashbrown::HashMap;

use crate::frame::Location;

pub(super) const LONGEST_LINE: usize = 240;
const LARGEST_FILE: u64 = 64 << 20;

/// The lines of each file. One that could not be had has none.
#[derive(Default)]
pub(super) struct Sources(HashMap<String, Vec<String>>);

impl Sources {
    pub fn has(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    /// Takes the text that the VM has given, or else reads the file.
    pub fn add(&mut self, file: &str, given: Option<String>) {
        let text = given.or_else(|| read(file)).unwrap_or_default();
        let shorten = |line: &str| line.trim_end().chars().take(LONGEST_LINE).collect();
        self.0.insert(file.to_owned(), text.trim_start_matches('\u{feff}').lines().map(shorten).collect());
    }

    pub fn line(&self, location: &Location) -> &str {
        let lines = self.0.get(&location.file).map_or(&[][..], Vec::as_slice);
        lines.get((location.line as usize).wrapping_sub(1)).map_or("", String::as_str)
    }
}

fn read(file: &str) -> Option<String> {
    std::fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= LARGEST_FILE)?;
    Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned())
}
