//! The library's Python source, which is in the binary and looks like one more folder of the file system.

use std::borrow::Cow;
use std::io;
use std::path::Path;

pub(crate) const FOLDER: &str = "/<minipy>";

/// For each file: a newline, its path, a tab, and where it starts and ends in `CONTENTS`. Unlike a table of
/// slices, this needs no relocating at start-up.
static INDEX: &str = include_str!(concat!(env!("OUT_DIR"), "/library.index"));
static CONTENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));

/// The rest of the index line that starts with the path and then `separator`.
fn look_up(path: &Path, separator: char) -> Option<&'static str> {
    let name = path.strip_prefix(FOLDER).ok()?.to_str()?;
    INDEX.split_once(&format!("\n{name}{separator}"))?.1.lines().next()
}

fn contents(path: &Path) -> Option<&'static [u8]> {
    let (start, end) = look_up(path, '\t')?.split_once(' ')?;
    CONTENTS.get(start.parse().ok()?..end.parse().ok()?)
}

pub(crate) fn is_file(path: &Path) -> bool {
    contents(path).is_some() || path.is_file()
}

pub(crate) fn is_dir(path: &Path) -> bool {
    look_up(path, '/').is_some() || path.is_dir()
}

pub(crate) fn read(path: impl AsRef<Path>) -> io::Result<Cow<'static, [u8]>> {
    contents(path.as_ref()).map_or_else(|| std::fs::read(path).map(Cow::Owned), |bytes| Ok(bytes.into()))
}
