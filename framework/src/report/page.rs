//! Writes the report as one HTML page. Whatever comes from the guest or the VM passes through [`Text`].
//!
//! Listings are inert templates until their trace is opened, which keeps a page of many traces quick.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use super::findings::{self, Finding};
use super::journal::{Journal, TraceId};
use super::notes::LineId;
use super::profile::{Bar, Profile};
use super::sources::LONGEST_LINE;
use super::{disassembly, listing};
use crate::vm::Phase;

/// The most operations that a page lists. The traces that took least time go without.
const MOST_OPERATIONS: usize = 600_000;
const HOTTEST_LINES: usize = 10;
/// The part of the whole time below which the flame graph leaves a bar out.
const THINNEST_BAR: f64 = 0.001;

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

/// A link that opens a trace, and marks a guest line in it.
fn link(trace: TraceId, line: LineId, text: impl Display) -> String {
    format!("<a href=#t{trace}.{}>{text}</a>", line.0)
}

struct Page<'a> {
    out: &'a mut dyn Write,
    journal: &'a Journal,
    /// The time of each trace, with its calls.
    times: Vec<f64>,
}

pub(super) fn write(out: &mut dyn Write, journal: &Journal, findings: &[Finding]) -> io::Result<()> {
    let times = journal.traces.iter().map(|trace| journal.times_of(trace)).map(|(own, calls)| own + calls);
    let mut page = Page { out, journal, times: times.collect() };
    let command: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    write!(
        page.out,
        "<!doctype html>\n<html lang=en><meta charset=utf-8><title>JIT report</title>\
         <meta name=viewport content='width=device-width,initial-scale=1'>\
         <meta http-equiv=Content-Security-Policy \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\
         <style>{}</style>\n<header><h1>JIT report</h1><nav><a href=#overview>Findings</a> <a href=#profile>Profile</a> \
         <a href=#loops>Loops and functions</a></nav>\
         <input id=filter type=search placeholder='Filter loops by function, file or source' aria-label=Filter>\
         </header><p class=command><code>{}</code></p>\n",
        include_str!("page.css"),
        Text(command.join(" ").chars().take(LONGEST_LINE).collect::<String>())
    )?;
    writeln!(page.out, "<div id=overview><section>")?;
    page.findings(findings)?;
    writeln!(page.out, "</section><section>")?;
    page.time()?;
    let profile = Profile::by_line(journal);
    page.hottest_lines(&profile)?;
    writeln!(page.out, "</section></div>")?;
    page.flame_graph(&profile.by_function())?;
    page.loops()?;
    page.listings()?;
    page.places()?;
    writeln!(page.out, "<script>{}</script></html>", include_str!("page.js"))
}

impl Page<'_> {
    fn line(&self, line: LineId) -> String {
        let location = &self.journal.places[line];
        let text = self.journal.sources.line(location);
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
            let note = journal.places[*note];
            let link = trace.map(|trace| link(trace, note.line, "See the trace")).unwrap_or_default();
            writeln!(
                self.out,
                "<li class=finding><h3>{} <span class=cost>about {}</span></h3>\
                 <dl><dt>Guest<dd>{}<dt>Interpreter<dd><span class=rust>{}</span></dl>\
                 <p>{} {link}</p><p class=advice>{}</p></li>",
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

    fn hottest_lines(&mut self, profile: &Profile) -> io::Result<()> {
        let mut traces: Vec<TraceId> = (0..self.journal.traces.len()).collect();
        self.sort_by_heat(&mut traces);
        writeln!(
            self.out,
            "<h2>Hottest lines <small>without the guest code that they call</small></h2><table id=hottest>"
        )?;
        for (line, time) in profile.hottest_lines().into_iter().take(HOTTEST_LINES) {
            let trace = traces.iter().find(|&&id| self.journal.traces[id].lines.contains(&line));
            let link = trace.map(|&id| link(id, line, "trace")).unwrap_or_default();
            let (time, line) = (milliseconds(time), self.line(line));
            writeln!(self.out, "<tr><td>{time}<th>{line}<td>{link}")?;
        }
        writeln!(self.out, "</table>")
    }

    /// The script lays the bars out.
    fn flame_graph(&mut self, profile: &Profile) -> io::Result<()> {
        let total = self.journal.total_time();
        writeln!(
            self.out,
            "<h2 id=profile>Profile <small>callers above callees; click to zoom</small></h2><div id=flames>"
        )?;
        let mut bar = |name: &str, file: &str, depth: usize, start: f64, time: f64| {
            let (name, file, shown) = (Text(name), Text(file), milliseconds(time));
            writeln!(
                self.out,
                "<button data-depth={depth} data-start={start} data-time={time} title='{name} {file}\n{shown}'>\
                 {name} <small>{shown}</small></button>"
            )
        };
        bar("all", "", 0, 0.0, total)?;
        for Bar { entry, depth, start, time } in profile.bars() {
            if time >= total * THINNEST_BAR {
                bar(entry.function, entry.file, depth + 1, start, time)?;
            }
        }
        writeln!(self.out, "</div>")
    }

    fn loops(&mut self) -> io::Result<()> {
        let traces = &self.journal.traces;
        let mut by_heat: Vec<TraceId> = (0..traces.len()).collect();
        self.sort_by_heat(&mut by_heat);
        // For each root: the time and the traces of its tree.
        let mut trees = vec![(0.0, Vec::new()); traces.len()];
        for &id in &by_heat {
            trees[traces[id].root].0 += self.times[id];
            trees[traces[id].root].1.push(id);
        }
        let mut roots: Vec<TraceId> = by_heat.into_iter().filter(|&id| traces[id].parent.is_none()).collect();
        roots.sort_by(|&a, &b| trees[b].0.total_cmp(&trees[a].0));
        writeln!(
            self.out,
            "<section id=loops><h2>Loops and functions <small>{}, with {} bridges</small> \
             <small id=matches role=status></small></h2>",
            Count(roots.len() as u64),
            Count((traces.len() - roots.len()) as u64)
        )?;
        for root in roots {
            let (trace, (time, members)) = (&traces[root], &trees[root]);
            let fate = trace.invalidated_by.map(|field| format!(" <em>invalidated by {}</em>", Text(field)));
            writeln!(
                self.out,
                "<details class=tree><summary><span class=what>{}{}{}</span><span>{} bridges</span><span>{}</span></summary>",
                self.line(trace.start),
                self.first_guest_line(root).unwrap_or_default(),
                fate.unwrap_or_default(),
                Count(members.len() as u64 - 1),
                milliseconds(*time)
            )?;
            members.iter().try_for_each(|&id| self.trace(id))?;
            writeln!(self.out, "</details>")?;
        }
        writeln!(self.out, "</section>")
    }

    /// The loop of a built-in has no line of its own, and is told from others by the guest code that it runs.
    fn first_guest_line(&self, id: TraceId) -> Option<String> {
        let (places, trace) = (&self.journal.places, &self.journal.traces[id]);
        let mut lines = trace.recorded.ops.iter().map(|op| places[places.note_of(op)].line);
        let line = lines.find(|&line| places[line].line > 0).filter(|_| places[trace.start].line == 0)?;
        Some(format!("with {}", self.line(line)))
    }

    fn runs(&self, id: TraceId) -> u64 {
        let counters = &self.journal.traces[id].counters;
        counters.entries.get() + counters.rounds.get()
    }

    fn sort_by_heat(&self, traces: &mut [TraceId]) {
        traces
            .sort_by(|&a, &b| self.times[b].total_cmp(&self.times[a]).then(self.runs(b).cmp(&self.runs(a))));
    }

    fn trace(&mut self, id: TraceId) -> io::Result<()> {
        let (journal, trace) = (self.journal, &self.journal.traces[id]);
        let what = match trace.parent {
            Some((parent, guard)) => {
                let note = journal.places[journal.places.note_of(&journal.traces[parent].optimised[guard])];
                let (parent, line) = (link(parent, note.line, parent), self.line(note.line));
                format!("bridge {id} from {parent}, at {line} <span class=rust>{}</span>", Text(note.rust))
            }
            None => format!("trace {id}"),
        };
        let lines: Vec<String> = trace.lines.iter().map(|line| line.0.to_string()).collect();
        writeln!(
            self.out,
            "<details class=trace id=t{id} data-lines='{}'><summary><span class=what>{what}</span>\
             <span>{} runs</span><span>{}</span></summary></details>",
            lines.join(" "),
            Count(self.runs(id)),
            milliseconds(self.times[id])
        )
    }

    fn listings(&mut self) -> io::Result<()> {
        let (journal, mut operations) = (self.journal, 0);
        let mut listed: Vec<TraceId> = (0..journal.traces.len()).collect();
        self.sort_by_heat(&mut listed);
        listed.retain(|&id| {
            operations += journal.traces[id].recorded.ops.len() + journal.traces[id].optimised.ops.len();
            operations <= MOST_OPERATIONS
        });
        let codes: Vec<&[u8]> = listed.iter().map(|&id| &journal.traces[id].machine_code[..]).collect();
        for (id, code) in listed.into_iter().zip(disassembly::disassemble(&codes)) {
            let trace = &journal.traces[id];
            let code = listing::machine_code(journal, trace, &code);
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
        for location in &self.journal.places.lines {
            let text = self.journal.sources.line(location);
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
