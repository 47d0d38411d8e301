//! Files whose names the system's tools fix.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, Mutex};

/// The file in which Linux `perf` looks for the names of code that is in no executable. The process has one, however
/// many VMs it runs.
pub fn perf_map() -> io::Result<Arc<File>> {
    static MAP: Mutex<Option<Arc<File>>> = Mutex::new(None);
    let mut map = MAP.lock().expect("no holder panics");
    if let Some(file) = &*map {
        return Ok(file.clone());
    }
    // Anyone may have left a link under this name.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file =
        File::options().write(true).create(true).truncate(true).custom_flags(libc::O_NOFOLLOW).open(path)?;
    Ok(map.insert(Arc::new(file)).clone())
}
