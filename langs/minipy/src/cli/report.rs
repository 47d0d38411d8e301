//! The text of an uncaught exception: its chain, tracebacks, source lines and carets.

use std::collections::HashMap;
use std::fmt::Write;

use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception::{Exception, exception_class};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, is_instance};
use minipy_core::objects::traceback::Traceback;
use minipy_core::protocol::calls::attribute;
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::embedded;
use minipy_core::runtime::values::{empty_tuple, text_of};
use tracewright::{Gc, Value, Vector};

/// How often in a row the same entry is shown.
const MAX_REPEATS: usize = 3;

/// Writes reports, reading each source file once.
#[derive(Default)]
pub(crate) struct Reporter {
    sources: HashMap<String, Vec<String>>,
    text: String,
}

fn lines_of(source: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(source).trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
}

impl Reporter {
    /// Supplies the text of something that is no file, or that may have changed.
    pub fn add_source(&mut self, file: &str, source: &[u8]) {
        self.sources.insert(file.to_owned(), lines_of(source));
    }

    pub fn report(mut self, error: Gc<Exception>) -> String {
        let (chain, mut seen) = (Vector::new(), std::collections::HashSet::new());
        let mut link = Some(error);
        while let Some(error) = link.filter(|&error| seen.insert(Gc::address(error))) {
            chain.push(error);
            link = error.cause.get().or(error.context.get().filter(|_| !error.suppresses_context.get()));
        }
        while let Some(error) = chain.pop() {
            if !self.text.is_empty() {
                self.text += match error.cause.get() {
                    Some(_) => "\nThe above exception was the direct cause of the following exception:\n\n",
                    None => "\nDuring handling of the above exception, another exception occurred:\n\n",
                };
            }
            self.traceback(error);
            self.summary(Value::object(error));
        }
        self.text
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    fn traceback(&mut self, error: Gc<Exception>) {
        let mut entries = std::iter::successors(error.traceback.get(), |entry| entry.next.get()).peekable();
        if entries.peek().is_some() {
            self.text += "Traceback (most recent call last):\n";
        }
        let mut run = 0;
        while let Some(entry) = entries.next() {
            run += 1;
            if run <= MAX_REPEATS {
                self.entry(entry);
            }
            let is_same = |next: &Gc<Traceback>| {
                next.frame.code == entry.frame.code && next.position().line == entry.position().line
            };
            if !entries.peek().is_some_and(is_same) {
                match std::mem::take(&mut run).saturating_sub(MAX_REPEATS) {
                    0 => {}
                    1 => self.text += "  [Previous line repeated 1 more time]\n",
                    hidden => self.line(format_args!("  [Previous line repeated {hidden} more times]")),
                }
            }
        }
    }

    fn entry(&mut self, entry: Gc<Traceback>) {
        let (file, position) = (text_of(entry.frame.code.file), entry.position());
        self.line(format_args!(
            "  File \"{file}\", line {}, in {}",
            position.line,
            text_of(entry.frame.code.name)
        ));
        let read = |file: &String| lines_of(&embedded::read(file).unwrap_or_default());
        let lines = self.sources.entry(file).or_insert_with_key(read);
        let Some(line) = lines.get((position.line as usize).wrapping_sub(1)).cloned() else { return };
        self.line(format_args!("    {}", line.trim()));
        let (start, end) = (position.column as usize, position.end_column as usize);
        if position.end_line == position.line
            && let (Some(before), Some(culprit)) = (line.get(..start), line.get(start..end))
            && culprit != line.trim()
        {
            self.carets(before.trim_start().chars().count(), culprit.chars().count());
        }
    }

    fn carets(&mut self, indent: usize, width: usize) {
        self.line(format_args!("    {}{}", " ".repeat(indent), "^".repeat(width.max(1))));
    }

    /// Shows where a SyntaxError is, and gives its bare message.
    fn syntax_location(&mut self, error: Value) -> Option<Value> {
        let field = |name| attribute(error, name).ok();
        let number = |name| usize::try_from(field(name)?.as_int()?).ok();
        let line = number("lineno")?;
        let file = field("filename")?.downcast().map_or("<string>".to_owned(), text_of);
        self.line(format_args!("  File \"{file}\", line {line}"));
        if let Some(text) = field("text")?.downcast().map(text_of).filter(|text| !text.trim().is_empty()) {
            self.line(format_args!("    {}", text.trim()));
            let (indent, length) =
                (text.chars().take_while(|c| c.is_whitespace()).count(), text.chars().count());
            if let Some(start) =
                number("offset").map(|offset| offset.min(length + 1)).filter(|&start| start > indent)
            {
                let spans_lines = number("end_lineno").is_some_and(|end| end > line);
                let end =
                    if spans_lines { length } else { number("end_offset").unwrap_or(start).min(length + 1) };
                self.carets(start - 1 - indent, end.saturating_sub(start));
            }
        }
        field("msg")
    }

    fn summary(&mut self, error: Value) {
        let is_syntax = is_instance(error, exception_class(Exc::SyntaxError));
        let shown = is_syntax.then(|| self.syntax_location(error)).flatten().unwrap_or(error);
        let class = class_of(error);
        let mut name = text_of(class.qualified_name.get());
        let module =
            attribute(Value::object(class), "__module__").ok().and_then(Value::downcast).map(text_of);
        if let Some(module) = module.filter(|module| module != "builtins" && module != "__main__") {
            name = format!("{module}.{name}");
        }
        match to_str(shown).map_or("<exception str() failed>".to_owned(), text_of) {
            message if message.is_empty() => self.line(format_args!("{name}")),
            message => self.line(format_args!("{name}: {message}")),
        }
        let notes = attribute(error, "__notes__").and_then(to_tuple).unwrap_or(empty_tuple());
        for note in notes.iter().filter_map(|note| to_str(note).ok()) {
            self.line(format_args!("{}", text_of(note)));
        }
    }
}
