//! The counters behind `--jit stats`.

use std::fmt;
use std::time::Duration;

use super::engine::engine;
use crate::heap;
use crate::vm::vm;

/// What this VM's JIT and collector have done. It displays as one line of JSON.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Traces compiled for loops and functions.
    pub loops: u64,
    /// Traces compiled for guards.
    pub bridges: u64,
    /// Recordings that were given up.
    pub aborts: u64,
    /// Failures of guards that had no bridge.
    pub deopts: u64,
    /// Those of them that `stress-guards` caused.
    pub forced_deopts: u64,
    /// Traces discarded, with their bridges, as something that they took for constant changed.
    pub invalidations: u64,
    /// Machine code made, in total.
    pub code_bytes: u64,
    /// Collections, minor and major.
    pub collections: u64,
    /// How often a thread handed the lock to another at a poll.
    pub thread_switches: u64,
    /// Time spent optimising and assembling.
    pub compile_time: Duration,
    /// Time spent collecting.
    pub collection_time: Duration,
}

/// This VM's counters so far. It waits for the traces that are being compiled in the background.
pub fn stats() -> Stats {
    super::compile::attach_all();
    let heap = heap::stats();
    let thread_switches = vm().thread_switches.get();
    Stats {
        collections: heap.collections,
        collection_time: heap.time,
        thread_switches,
        ..*engine().stats.borrow()
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Stats {
            loops,
            bridges,
            aborts,
            deopts,
            forced_deopts,
            invalidations,
            code_bytes,
            collections,
            ..
        } = self;
        let [compile_ms, gc_ms] =
            [self.compile_time, self.collection_time].map(|time| time.as_secs_f64() * 1e3);
        write!(f, r#"{{"loops": {loops}, "bridges": {bridges}, "aborts": {aborts}, "deopts": {deopts}, "#)?;
        write!(
            f,
            r#""forced_deopts": {forced_deopts}, "invalidations": {invalidations}, "code_bytes": {code_bytes}, "#
        )?;
        write!(f, r#""collections": {collections}, "thread_switches": {}, "#, self.thread_switches)?;
        write!(f, r#""compile_ms": {compile_ms:.3}, "gc_ms": {gc_ms:.3}}}"#)
    }
}
