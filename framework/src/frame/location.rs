//! Places in guest programs, as logs, reports and profilers name them.

use std::fmt;

/// A line of a guest program: what [`Frame::location`](crate::Frame::location) gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub(crate) function: String,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) is_implied: bool,
}

impl Location {
    /// A line, counted from 1, in a guest function. Give an empty `file` if the code has no source.
    pub fn new(function: impl fmt::Display, file: impl fmt::Display, line: u32) -> Location {
        Location { function: function.to_string(), file: file.to_string(), line, is_implied: false }
    }

    /// Says whether the step stands for nothing that was written on the line, as an implicit return does. No
    /// [tool](crate::tools) is then told that the line has been reached.
    pub fn implied(self, is_implied: bool) -> Location {
        Location { is_implied, ..self }
    }

    /// The name of the function.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// It is empty if the code has no source.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// It is zero for a frame that is no guest code.
    pub fn line(&self) -> u32 {
        self.line
    }
}

/// Always one line, whatever the names hold.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Location { function, file, line, .. } = self;
        let text = match (file.is_empty(), line) {
            (true, 0) => function.clone(),
            (true, _) => format!("{function}:{line}"),
            (false, _) => format!("{function} {file}:{line}"),
        };
        f.write_str(&text.replace(char::is_control, "\u{fffd}"))
    }
}
