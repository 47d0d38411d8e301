//! `--jit profile`: the profile in speedscope's JSON, once by function and once by line.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use hashbrown::HashMap;

use super::journal::Journal;
use super::profile::{Entry, Profile};

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

fn string(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        text.chars().try_for_each(|c| match c {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", c as u32),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    })
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

fn frame(journal: &Journal, entry: Entry) -> String {
    let (function, file) = (entry.function, string(entry.file));
    match entry.line.map_or(0, |line| journal.places[line].line) {
        0 => format!(r#"{{"name":{},"file":{file}}}"#, string(function)),
        line => {
            format!(r#"{{"name":{},"file":{file},"line":{line}}}"#, string(&format!("{function}:{line}")))
        }
    }
}

pub(super) fn write(out: &mut dyn Write, journal: &Journal) -> io::Result<()> {
    let (mut frames, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |entry| {
        *numbers.entry(entry).or_insert_with(|| {
            frames.push(frame(journal, entry));
            frames.len() - 1
        })
    };
    let lines = Profile::by_line(journal);
    let profiles = [("Functions", &lines.by_function()), ("Lines", &lines)].map(|(name, Profile(stacks))| {
        let samples = list(stacks.keys().map(|stack| list(stack.iter().copied().map(&mut number))));
        let (weights, total) = (list(stacks.values()), journal.total_time());
        format!(
            r#"{{"type":"sampled","name":"{name}","unit":"nanoseconds","startValue":0,"endValue":{total},"samples":{samples},"weights":{weights}}}"#
        )
    });
    let (profiles, frames) = (list(profiles), list(frames));
    writeln!(
        out,
        r#"{{"$schema":"{SCHEMA}","exporter":"tracewright","profiles":{profiles},"shared":{{"frames":{frames}}}}}"#
    )
}
