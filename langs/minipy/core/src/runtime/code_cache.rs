//! Compiled modules on the disk.
//!
//! The code of `folder/name.py` is kept in `folder/__pycache__/name.minipy`, as an image that is sealed with the source
//! text. So a file that is stale, damaged or from another version is never used, whatever the clock says. The cache is
//! only ever a short cut: if it cannot be read or written, the module is compiled.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use minipy_compiler::{Child, Code, Options};
use rustix::fs::OFlags;
use tracewright::intern;

use crate::objects::layout::plain;
use crate::protocol::comparisons::truth;
use crate::runtime::errors::PyResult;
use crate::runtime::settings::{cache_prefix, has_flag, to_os_string};
use crate::runtime::state::vm;
use crate::runtime::values::present;

/// The place for the code of one source file.
pub(super) struct Entry<'a> {
    source_path: &'a Path,
    source: &'a [u8],
    /// The options that the code depends on.
    options: String,
    path: PathBuf,
}

impl<'a> Entry<'a> {
    pub fn new(source_path: &'a Path, source: &'a [u8], options: Options) -> Option<Entry<'a>> {
        let prefix = match present(vm().sys.get(intern("pycache_prefix"))) {
            Some(prefix) => plain(prefix).downcast().map(|prefix| PathBuf::from(to_os_string(prefix))),
            None => cache_prefix(),
        };
        let folder = std::path::absolute(source_path).ok()?.parent()?.to_owned();
        let folder = match prefix {
            Some(prefix) => prefix.join(folder.strip_prefix("/").ok()?),
            None => folder.join("__pycache__"),
        };
        let extension = ["minipy", "opt-1.minipy", "opt-2.minipy"][usize::from(options.optimisation)];
        let path = folder.join(source_path.file_name()?).with_extension(extension);
        Some(Entry { source_path, source, options: format!("{options:?}"), path })
    }

    fn companions(&self) -> [&[u8]; 2] {
        [self.source, self.options.as_bytes()]
    }

    pub fn read(&self) -> Option<Child> {
        // Opening a named pipe would wait for a writer.
        let mut file =
            File::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(&self.path).ok()?;
        let status = file.metadata().ok().filter(|status| status.is_file())?;
        // Someone who may write to the folder, but not to the source, must not decide what runs.
        let is_trusted = [0, rustix::process::geteuid().as_raw()].contains(&status.uid())
            || self.source_path.metadata().is_ok_and(|source| source.uid() == status.uid());
        let mut image = Vec::new();
        file.read_to_end(&mut image).ok().filter(|_| is_trusted)?;
        Code::from_sealed_image(image, &self.companions())
    }

    /// Stores the code, unless the program has asked for no such files.
    pub fn write(&self, code: &Code) -> PyResult<()> {
        if present(vm().sys.get(intern("dont_write_bytecode"))).map_or(Ok(has_flag(b'B')), truth)? {
            return Ok(());
        }
        // Readers see the old file or the new one, and no other writer has this name.
        let draft = self.path.with_added_extension(std::process::id().to_string());
        if self.write_draft(&draft, code).and_then(|()| fs::rename(&draft, &self.path)).is_err() {
            _ = fs::remove_file(&draft);
        }
        Ok(())
    }

    fn write_draft(&self, draft: &Path, code: &Code) -> io::Result<()> {
        // Only those who may read the source may read its code.
        let mode = self.source_path.metadata()?.mode() & 0o644;
        draft.parent().map(fs::create_dir_all).transpose()?;
        let mut file = File::options().write(true).create_new(true).mode(mode).open(draft)?;
        file.write_all(&code.to_sealed_image(&self.companions()))
    }
}
