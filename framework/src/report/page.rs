//! Writes the report as one HTML page. Whatever comes from the guest or the VM passes through [`Text`].
//!
//! Listings are inert templates until their trace is opened, which keeps a page of many traces quick.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use hashbrown::HashMap;

use super::findings::{self, Finding};
use super::journal::{Journal, TraceId};
use super::notes::{LineId, NoteId};
use super::{disassembly, listing};
use crate::vm::Phase;

/// The most operations that a page lists. The traces that took least time go without.
const MOST_OPERATIONS: usize = 600_000;
const LONGEST_LINE: usize = 240;
const LARGEST_SOURCE: u64 = 64 << 20;

/// Text that stays text, in an element or an attribute.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", c as u32),
            '\n' | '\t' => f.write_char(c),
            _ => f.write_char(if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }),
        })
    }
}

/// Text in which backquotes surround code.
fn prose(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.split('`').enumerate().try_for_each(|(index, part)| match index % 2 {
            0 => Text(part).fmt(f),
            _ => write!(f, "<code>{}</code>", Text(part)),
        })
    })
}

/// A number with commas between its thousands.
pub(super) struct Count(pub u64);

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            0..1000 => write!(f, "{}", self.0),
            _ => write!(f, "{},{:03}", Count(self.0 / 1000), self.0 % 1000),
        }
    }
}

pub(super) fn milliseconds(nanoseconds: f64) -> String {
    format!("{:.*} ms", usize::from(nanoseconds < 1e8), nanoseconds / 1e6 + 0.0)
}

/// The text of each of the journal's lines, from the VM or else from the file.
fn source_lines(journal: &Journal) -> Vec<String> {
    let read = |file: &str| {
        std::fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= LARGEST_SOURCE)?;
        Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned())
    };
    let mut files: HashMap<&str, Vec<String>> = HashMap::new();
    let texts = journal.places.lines.iter().map(|location| {
        let lines = files.entry(&location.file).or_insert_with(|| {
            let given = journal.places.sources.get(&location.file).cloned().flatten();
            let source = given.or_else(|| read(&location.file)).unwrap_or_default();
            let shorten = |line: &str| line.trim_end().chars().take(LONGEST_LINE).collect();
            source.trim_start_matches('\u{feff}').lines().map(shorten).collect()
        });
        lines.get((location.line as usize).wrapping_sub(1)).cloned().unwrap_or_default()
    });
    texts.collect()
}

struct Page<'a> {
    out: &'a mut dyn Write,
    journal: &'a Journal,
    sources: Vec<String>,
    /// The time of each trace, with its calls.
    times: Vec<f64>,
}

pub(super) fn write(out: &mut dyn Write, journal: &Journal, findings: &[Finding]) -> io::Result<()> {
    let times = journal.traces.iter().map(|trace| journal.times_of(trace)).map(|(own, calls)| own + calls);
    let mut page = Page { out, journal, sources: source_lines(journal), times: times.collect() };
    let command: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    write!(
        page.out,
        "<!doctype html>\n<html lang=en><meta charset=utf-8><title>JIT report</title>\
         <meta name=viewport content='width=device-width,initial-scale=1'>\
         <meta http-equiv=Content-Security-Policy \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\
         <style>{}</style>\n<h1>JIT report</h1><p class=command><code>{}</code></p>\n",
        include_str!("page.css"),
        Text(command.join(" ").chars().take(LONGEST_LINE).collect::<String>())
    )?;
    page.findings(findings)?;
    page.time()?;
    page.loops()?;
    page.listings()?;
    page.places()?;
    writeln!(page.out, "<script>{}</script></html>", include_str!("page.js"))
}

impl Page<'_> {
    fn line(&self, line: LineId) -> String {
        let (location, text) = (&self.journal.places.lines[line.0 as usize], &self.sources[line.0 as usize]);
        format!(
            "<span class=guest>{}</span> <code class=source>{}</code>",
            Text(location),
            Text(text.trim_start())
        )
    }

    fn findings(&mut self, findings: &[Finding]) -> io::Result<()> {
        writeln!(self.out, "<h2>Findings</h2>")?;
        let journal = self.journal;
        for remark in findings::remarks(journal, findings) {
            writeln!(self.out, "<p>{}</p>", prose(remark))?;
        }
        writeln!(self.out, "<ol id=findings>")?;
        for Finding { title, evidence, advice, note, trace, cost } in findings {
            let note = journal.places.notes[note.0 as usize];
            let link = trace.map(|trace| format!(" <a href=#t{trace}>See the trace</a>")).unwrap_or_default();
            writeln!(
                self.out,
                "<li class=finding><h3>{} <span class=cost>about {}</span></h3>\
                 <dl><dt>Guest<dd>{}<dt>Interpreter<dd><span class=rust>{}</span></dl>\
                 <p>{}{link}</p><p class=advice>{}</p></li>",
                prose(title),
                milliseconds(*cost),
                self.line(note.line),
                Text(note.maker()),
                prose(evidence),
                prose(advice)
            )?;
        }
        writeln!(self.out, "</ol>")
    }

    fn time(&mut self) -> io::Result<()> {
        let (journal, total) = (self.journal, self.journal.total_time().max(1.0));
        let compiled: f64 = journal.traces.iter().map(|trace| journal.times_of(trace).0).sum();
        let parts = [
            ("Interpreter", journal.time(Phase::Interpreting)),
            ("Compiled code", compiled),
            ("Calls from compiled code", self.times.iter().sum::<f64>() - compiled),
            ("Entering and leaving compiled code", journal.time(Phase::Crossing)),
            ("JIT: recording and compiling", journal.time(Phase::Compiling)),
            ("Collector", journal.time(Phase::Collecting)),
        ];
        writeln!(
            self.out,
            "<h2>Time <small>{} of processor time</small></h2><table id=time>",
            milliseconds(total)
        )?;
        for (name, time) in parts {
            let (time, share) = (time.max(0.0), 100.0 * time.max(0.0) / total + 0.0);
            let time = milliseconds(time);
            writeln!(
                self.out,
                "<tr><th>{name}<td>{time}<td>{share:.0}%<td><div style='width:{share:.1}%'></div>"
            )?;
        }
        writeln!(self.out, "</table>")
    }

    fn loops(&mut self) -> io::Result<()> {
        let traces = &self.journal.traces;
        let mut trees = vec![(0.0, 0); traces.len()];
        for (trace, time) in traces.iter().zip(&self.times) {
            trees[trace.root].0 += time;
            trees[trace.root].1 += u64::from(trace.parent.is_some());
        }
        let mut roots: Vec<TraceId> = (0..traces.len()).filter(|&id| traces[id].parent.is_none()).collect();
        roots.sort_by(|&a, &b| trees[b].0.total_cmp(&trees[a].0).then(self.runs(b).cmp(&self.runs(a))));
        writeln!(
            self.out,
            "<h2>Loops and functions <small>{}, with {} bridges</small></h2>\
             <input id=filter type=search placeholder='Filter by function, file or source' aria-label=Filter>",
            Count(roots.len() as u64),
            Count((traces.len() - roots.len()) as u64)
        )?;
        for root in roots {
            let (trace, (time, bridges)) = (&traces[root], trees[root]);
            let fate = trace.invalidated_by.map(|field| format!(" <em>invalidated by {}</em>", Text(field)));
            writeln!(
                self.out,
                "<details class=tree><summary><span class=what>{}{}</span><span>{} bridges</span><span>{}</span></summary>",
                self.line(trace.start),
                fate.unwrap_or_default(),
                Count(bridges),
                milliseconds(time)
            )?;
            // A chain of bridges can be deeper than a browser lets elements nest.
            let mut pending = vec![(root, 0)];
            while let Some((id, depth)) = pending.pop() {
                self.trace(id, depth)?;
                pending.extend(traces[id].bridges.iter().rev().map(|&(_, bridge)| (bridge, depth + 1)));
            }
            writeln!(self.out, "</details>")?;
        }
        Ok(())
    }

    fn runs(&self, id: TraceId) -> u64 {
        let counters = &self.journal.traces[id].counters;
        counters.entries.get() + counters.rounds.get()
    }

    fn trace(&mut self, id: TraceId, depth: usize) -> io::Result<()> {
        let journal = self.journal;
        let what = match journal.traces[id].parent {
            Some((parent, guard)) => {
                let note =
                    journal.places.notes[NoteId::of(&journal.traces[parent].optimised[guard]).0 as usize];
                format!(
                    "bridge {id} from {parent}, at {} <span class=rust>{}</span>",
                    self.line(note.line),
                    Text(note.rust)
                )
            }
            None => format!("trace {id}"),
        };
        writeln!(
            self.out,
            "<details class=trace id=t{id} style=--depth:{depth}><summary><span class=what>{what}</span>\
             <span>{} runs</span><span>{}</span></summary></details>",
            Count(self.runs(id)),
            milliseconds(self.times[id])
        )
    }

    fn listings(&mut self) -> io::Result<()> {
        let (journal, mut operations) = (self.journal, 0);
        let mut listed: Vec<TraceId> = (0..journal.traces.len()).collect();
        listed
            .sort_by(|&a, &b| self.times[b].total_cmp(&self.times[a]).then(self.runs(b).cmp(&self.runs(a))));
        listed.retain(|&id| {
            operations += journal.traces[id].recorded.ops.len() + journal.traces[id].optimised.ops.len();
            operations <= MOST_OPERATIONS
        });
        let codes: Vec<&[u8]> = listed.iter().map(|&id| &journal.traces[id].machine_code[..]).collect();
        for (id, code) in listed.into_iter().zip(disassembly::disassemble(&codes)) {
            let trace = &journal.traces[id];
            let [recorded, optimised, code] =
                [listing::recorded(journal, trace), listing::optimised(journal, trace), code].map(Text);
            writeln!(
                self.out,
                "<template id=l{id}><i>{recorded}</i><i>{optimised}</i><i>{code}</i></template>"
            )?;
        }
        Ok(())
    }

    fn places(&mut self) -> io::Result<()> {
        write!(self.out, "<template id=lines>")?;
        for (location, text) in self.journal.places.lines.iter().zip(&self.sources) {
            let (function, file, line) = (Text(&location.function), Text(&location.file), location.line);
            write!(
                self.out,
                "<i data-function='{function}' data-file='{file}' data-line={line}>{}</i>",
                Text(text)
            )?;
        }
        write!(self.out, "</template>\n<template id=notes>")?;
        for note in &self.journal.places.notes {
            write!(self.out, "<i data-line={}>{}</i>", note.line.0, Text(note.rust))?;
        }
        writeln!(self.out, "</template>")
    }
}
