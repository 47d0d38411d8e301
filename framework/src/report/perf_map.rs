//! `--jit perf-map`: names compiled code for Linux `perf`.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use crate::observe::{Compilation, Observer, Product};

pub(crate) struct PerfMap(pub Arc<File>);

impl Observer for PerfMap {
    fn compiled(&self, compilation: &Compilation, product: &Product) {
        let Some((address, code)) = (product.machine_code)() else { return };
        let what = if compilation.guard.is_some() { "bridge" } else { "trace" };
        let line =
            format!("{address:x} {:x} {} [{what} {}]\n", code.len(), (compilation.start)(), compilation.id.0);
        // A map that cannot be written is no reason to stop the program.
        let _ = (&*self.0).write_all(line.as_bytes());
    }
}
