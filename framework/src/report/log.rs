//! `--jit log`: each trace before and after optimisation, in the IR's text form.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use tracewright_jit::ir::Trace;

use crate::frame::Location;
use crate::observe::{Compilation, Observer};

pub(crate) struct Log(pub Arc<File>);

impl Log {
    fn write(&self, text: &str) {
        // A log that cannot be written is no reason to stop the program.
        let _ = (&*self.0).write_all(text.as_bytes());
    }
}

impl Observer for Log {
    fn optimised(&self, compilation: &Compilation, optimised: &mut Trace) {
        let Compilation { id, guard, start, recorded } = compilation;
        let what = match guard {
            Some(guard) => format!("bridge {} from guard {} of {}", id.0, guard.op.0, guard.code.0),
            None => format!("trace {}", id.0),
        };
        self.write(&format!("# {what}: {}\n## recorded\n{recorded}\n## optimised\n{optimised}\n", start()));
    }

    fn aborted(&self, start: &dyn Fn() -> Location, reason: &'static str, _: Option<usize>) {
        self.write(&format!("# abort: {}: {reason}\n\n", start()));
    }
}
