//! A VM that keeps making, heating and dropping code levels off in memory.
//!
//! This is the only test in its file, since it measures the whole process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tracewright::testing::run_with;
use tracewright_tests::register_vm::{assemble, call_main};

/// Counts Rust's memory, which holds the traces and their resume data.
struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The size of the executable mappings that have no file.
fn machine_code() -> usize {
    let size = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (start, end) = words[0].split_once('-').filter(|_| words[1] == "r-xp" && words.len() == 5)?;
        Some(usize::from_str_radix(end, 16).ok()? - usize::from_str_radix(start, 16).ok()?)
    };
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().filter_map(size).sum()
}

const SOURCE: &str = "def main n; set i 0; set one 1; set sum 0
    top:; unless i < n end; global g; call x step i; add sum sum x; add sum sum g; add i i one; jump top
    end:; return sum
    def step i; set two 2; set one 1; mod r i two; pair p r i; unless r < one odd; return two; odd:; left x p; return x";

const PROGRAMS: usize = 3000;

#[test]
fn machine_code_resume_data_and_the_heap_level_off() {
    let (peaks, stats) = run_with("threshold=3,bridge-threshold=2", || {
        let round = |_| {
            assert_eq!(call_main(assemble(SOURCE), 20), Ok("30".to_owned()));
            LIVE.load(Relaxed)
        };
        let phase = || {
            [(0..PROGRAMS).map(round).max().unwrap(), machine_code(), tracewright::heap::stats().footprint]
        };
        [phase(), phase(), phase(), phase()]
    });
    assert!(stats.loops.min(stats.bridges) >= 4 * PROGRAMS as u64, "{stats}");
    // The heap grows by 2 MB at a time, and a debug build's quarantine keeps it doing so.
    let measures = [("Rust's memory", 0), ("machine code", 0), ("the heap", 2 << 20)];
    for (index, (what, step)) in measures.into_iter().enumerate() {
        let (early, late) = (peaks[0][index].max(peaks[1][index]), peaks[2][index].max(peaks[3][index]));
        assert!(early > 0 && late <= early + early / 4 + step, "{what} grew from {early} to {late} bytes");
    }
    assert!(peaks[3][1] < stats.code_bytes as usize / 3, "{peaks:?} with {stats}");
}
