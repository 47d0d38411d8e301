//! The file in which Linux `perf` looks for the names of code that is in no executable.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

/// One for the process, however many VMs it runs.
static MAP: Mutex<Option<File>> = Mutex::new(None);

pub(crate) fn open_perf_map() -> io::Result<()> {
    let mut map = MAP.lock().expect("no holder panics");
    if map.is_none() {
        // `perf` fixes the name, and anyone may have put a link there.
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let mut options = File::options();
        *map =
            Some(options.write(true).create(true).truncate(true).custom_flags(libc::O_NOFOLLOW).open(path)?);
    }
    Ok(())
}

pub(crate) fn name_code(address: usize, size: usize, name: &str) {
    if let Some(file) = &mut *MAP.lock().expect("no holder panics") {
        // A map that cannot be written is no reason to stop the program.
        let _ = file.write_all(format!("{address:x} {size:x} {name}\n").as_bytes());
    }
}
