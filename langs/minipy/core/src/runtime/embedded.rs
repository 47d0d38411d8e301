//! The library's Python source and its bytecode. They are in the binary, and the source looks like one more folder
//! of the file system.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use minipy_compiler::{Child, Code};
use rustix::io::Errno;

use crate::runtime::resources;
use crate::runtime::state::vm;

pub const FOLDER: &str = "/<minipy>";
/// The built-in modules that are written in Python. It is not on `sys.path`.
pub(super) const BUILT_IN: &str = "/<minipy>/built-in";

/// The library, as the build script of the `minipy` package packs it.
#[derive(Clone, Copy)]
pub struct Library {
    /// For each file, in order: a newline, its path, a tab, and the start and length of its source and of its bytecode in
    /// `contents`. Unlike a table of slices, this needs no relocating at start-up. The sources lie apart from the
    /// bytecode, as they are seldom read, and the system maps the pages around those that are.
    pub index: &'static str,
    pub contents: &'static [u8],
}

impl Library {
    /// What follows the path in each index line that starts with it and then `separator`.
    fn look_up(self, path: &Path, separator: char) -> Option<impl Iterator<Item = &'static str> + use<>> {
        let mut parts = Vec::new();
        for part in path.strip_prefix(FOLDER).ok()? {
            match part.to_str()? {
                ".." => _ = parts.pop()?,
                part => parts.push(part),
            }
        }
        let name = parts.join("/");
        let key = if name.is_empty() && separator == '/' {
            "\n".to_owned()
        } else {
            format!("\n{name}{separator}")
        };
        let start = memchr::memmem::find(self.index.as_bytes(), key.as_bytes())?;
        Some(self.index[start + 1..].lines().map_while(move |line| line.strip_prefix(&key[1..])))
    }

    /// A file's source, and its bytecode, which may be empty.
    pub fn parts(self, path: &Path) -> Option<(&'static [u8], &'static [u8])> {
        let mut numbers = self.look_up(path, '\t')?.next()?.split(' ').flat_map(str::parse::<usize>);
        let mut part = || Some(&self.contents[numbers.next()?..][..numbers.next()?]);
        Some((part()?, part()?))
    }
}

fn library() -> Library {
    vm().setup.lend().library
}

fn parts(path: &Path) -> Option<(&'static [u8], &'static [u8])> {
    // With `MINIPY_LIB` set to the `minipy` package's `lib`, a debug build runs edits to it without being rebuilt.
    if cfg!(debug_assertions)
        && let Some(folder) = std::env::var_os("MINIPY_LIB")
        && let Ok(name) = path.strip_prefix(BUILT_IN)
        && let Ok(source) = std::fs::read(Path::new(&folder).join(name))
    {
        return Some((source.leak(), &[]));
    }
    library().parts(path)
}

pub fn contents(path: &Path) -> Option<&'static [u8]> {
    Some(parts(path)?.0)
}

/// What the build made of a module, with the default options, if it has this source.
pub(super) fn bytecode(path: &Path, source: &[u8]) -> Option<Child> {
    // Comparing the bytes would bring their pages into memory.
    let (_, image) = parts(path).filter(|(own, _)| std::ptr::eq(*own, source) || *own == source)?;
    (!image.is_empty()).then(|| Code::from_image(image))
}

/// Whether the file is of a module that stands for one of CPython's native ones.
pub(crate) fn is_built_in(file: &[u8]) -> bool {
    file.starts_with(BUILT_IN.as_bytes())
}

/// The names in an embedded folder.
pub fn list(path: &Path) -> Option<Vec<&'static str>> {
    let mut names: Vec<_> =
        library().look_up(path, '/')?.filter_map(|rest| rest.split(['/', '\t']).next()).collect();
    names.dedup();
    Some(names)
}

pub(super) fn is_file(path: &Path) -> bool {
    if path.starts_with(FOLDER) { contents(path).is_some() } else { path.is_file() }
}

pub fn is_dir(path: &Path) -> bool {
    if path.starts_with(FOLDER) { library().look_up(path, '/').is_some() } else { path.is_dir() }
}

pub fn read(path: impl AsRef<Path>) -> io::Result<Cow<'static, [u8]>> {
    let path = path.as_ref();
    if let Some(bytes) = contents(path) {
        return Ok(bytes.into());
    }
    resources::before_opening(path.as_os_str(), false);
    let may_retry = |error: &io::Error| Errno::from_io_error(error).is_some_and(resources::after_failure);
    match std::fs::read(path) {
        Err(error) if may_retry(&error) => std::fs::read(path),
        outcome => outcome,
    }
    .map(Cow::Owned)
}
