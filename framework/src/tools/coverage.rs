//! `--jit coverage=FILE`: how often each line was reached, in LCOV's format.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Event, Tool};
use crate::driver::probes::{change_tools, tools};
use crate::frame::Location;
use crate::observe::Observer;

/// By the address of a probe's location, which is quicker to hash than its file's name.
#[derive(Default)]
struct Counts(RefCell<HashMap<*const Location, (Location, u64)>>);

impl Tool for Counts {
    fn wants(&self, event: Event, _: &Location) -> bool {
        event == Event::Line
    }

    fn tell(&self, _: Event, place: &Location) {
        self.0.borrow_mut().entry(place).or_insert_with(|| (place.clone(), 0)).1 += 1;
    }
}

pub(crate) struct Coverage {
    counts: Rc<Counts>,
    output: Arc<File>,
}

impl Coverage {
    pub fn start(output: Arc<File>) -> Coverage {
        let counts = Rc::new(Counts::default());
        tools().wants_lines.set(true);
        change_tools(|tools| tools.push(counts.clone()));
        Coverage { counts, output }
    }

    fn write(&self) -> io::Result<()> {
        let (counts, known) = (self.counts.0.borrow(), tools().files.borrow());
        let unreached = |lines: &mut dyn Iterator<Item = &u32>| lines.map(|&line| (line, 0)).collect();
        let mut files: BTreeMap<&str, BTreeMap<u32, u64>> =
            known.iter().map(|(name, file)| (&name[..], unreached(&mut file.lines.iter()))).collect();
        for (place, count) in counts.values() {
            *files.entry(&place.file).or_default().entry(place.line).or_default() += count;
        }
        let mut output = BufWriter::new(&*self.output);
        // The format cannot quote a name, and its readers fail on a file that they cannot open.
        for (name, lines) in files.iter().filter(|file| !file.0.contains(['\n', '\r'])) {
            let Some(path) = &known[*name].path else { continue };
            writeln!(output, "SF:{}", path.display())?;
            lines.iter().try_for_each(|(line, count)| writeln!(output, "DA:{line},{count}"))?;
            let reached = lines.values().filter(|&&count| count != 0).count();
            writeln!(output, "LF:{}\nLH:{reached}\nend_of_record", lines.len())?;
        }
        output.flush()
    }
}

impl Observer for Coverage {
    fn finish(&self) {
        if let Err(error) = self.write() {
            eprintln!("warning: the coverage could not be written: {error}");
        }
    }
}
