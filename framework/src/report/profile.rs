//! The samples as whole guest stacks, from which the flame graph and `--jit profile` are made.

use std::collections::BTreeMap;

use super::journal::Journal;
use super::notes::{LineId, PathId};
use super::sampler::Work;
use crate::vm::Phase;

/// A frame of a sampled stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Entry<'a> {
    pub function: &'a str,
    pub file: &'a str,
    /// `None` for a function as a whole, and for the framework's own work.
    pub line: Option<LineId>,
}

impl Entry<'_> {
    const fn named(function: &str) -> Entry<'_> {
        Entry { function, file: "", line: None }
    }
}

/// The nanoseconds of each stack, whose outermost frame comes first.
pub(super) struct Profile<'a>(pub BTreeMap<Vec<Entry<'a>>, f64>);

impl<'a> Profile<'a> {
    pub fn by_line(journal: &'a Journal) -> Profile<'a> {
        let mut stacks = BTreeMap::new();
        for (&(meter, ref reading), time) in &journal.samples {
            // Compiled code keeps its cell up to date only for calls, but its meter is always right.
            let innermost = match journal.meters[meter].work {
                Work::Own(path) => reading.innermost.map(|_| path),
                Work::Transfer => None,
                Work::Phase | Work::Call(_) => reading.innermost,
            };
            let paths = reading.callers.iter().copied().chain(innermost);
            let mut stack: Vec<Entry> = paths.flat_map(|path| entries(journal, path)).collect();
            if meter == Phase::Compiling as usize {
                stack.push(Entry::named("(JIT)"));
            } else if meter == Phase::Collecting as usize {
                stack.push(Entry::named("(collector)"));
            } else if stack.is_empty() {
                stack.push(Entry::named("(outside guest code)"));
            }
            *stacks.entry(stack).or_default() += time;
        }
        Profile(stacks)
    }

    pub fn by_function(&self) -> Profile<'a> {
        let mut stacks = BTreeMap::new();
        for (stack, time) in &self.0 {
            *stacks.entry(stack.iter().map(|&entry| Entry { line: None, ..entry }).collect()).or_default() +=
                time;
        }
        Profile(stacks)
    }

    /// Each line with the time that it was innermost, longest first.
    pub fn hottest_lines(&self) -> Vec<(LineId, f64)> {
        let mut times: BTreeMap<LineId, f64> = BTreeMap::new();
        for (stack, time) in &self.0 {
            if let Some(line) = stack.last().and_then(|entry| entry.line) {
                *times.entry(line).or_default() += time;
            }
        }
        let mut lines = Vec::from_iter(times);
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        lines
    }

    /// The bars of a flame graph, each before those that it calls.
    pub fn bars(&self) -> Vec<Bar<'a>> {
        let (mut bars, mut open, mut start) = (Vec::<Bar>::new(), Vec::<usize>::new(), 0.0);
        for (stack, time) in &self.0 {
            open.truncate(
                open.iter().zip(stack).take_while(|&(&bar, entry)| bars[bar].entry == *entry).count(),
            );
            for (depth, &entry) in stack.iter().enumerate().skip(open.len()) {
                open.push(bars.len());
                bars.push(Bar { entry, depth, start, time: 0.0 });
            }
            open.iter().for_each(|&bar| bars[bar].time += time);
            start += time;
        }
        bars
    }
}

pub(super) struct Bar<'a> {
    pub entry: Entry<'a>,
    pub depth: usize,
    /// The time of all that lies to its left.
    pub start: f64,
    pub time: f64,
}

fn entries(journal: &Journal, path: PathId) -> Vec<Entry<'_>> {
    let places = &journal.places;
    if places[path].length == 0 {
        return vec![Entry::named("(more calls)")];
    }
    let lines = places.prefixes(path).map(|path| places[path].line);
    let entry =
        |line: LineId| Entry { function: &places[line].function, file: &places[line].file, line: Some(line) };
    let mut entries: Vec<Entry> = lines.map(entry).collect();
    entries.reverse();
    entries
}
