//! Compiled modules on the disk: the `.pyc` files of `__pycache__`, which `py_compile` and `importlib` also use.
//!
//! A file has the header of PEP 552, and then the module's code as `marshal` writes it: a sealed image and a file name.
//! The seal gives away a file that is damaged or from another compiler. An import writes the kind of header that has a
//! hash of the source text, so a stale file is never used, whatever the clock says. The cache is only ever a short
//! cut: if it cannot be read or written, the module is compiled.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use minipy_compiler::{Child, Code};
use rustix::fs::OFlags;
use tracewright::intern;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::objects::layout::plain;
use crate::protocol::comparisons::truth;
use crate::runtime::errors::PyResult;
use crate::runtime::settings::{cache_prefix, flag_count, has_flag, to_os_string};
use crate::runtime::state::vm;
use crate::runtime::values::present;

/// `sys.implementation.cache_tag`
pub const TAG: &str = "minipy-314";
/// How a file starts. It changes with the compiler, within a range that CPython and PyPy have not used.
pub const MAGIC: u32 = 0x0A0D_8000 | (minipy_compiler::VERSION_HASH % 0x4000) as u32;

/// The second word of the header, which says what the next two hold.
const TIME_AND_SIZE: u32 = 0;
const UNCHECKED_HASH: u32 = 1;
const CHECKED_HASH: u32 = 3;

/// `marshal`'s tags, and the flag that it may add to one.
const CODE: u8 = b'c';
const STR: u8 = b'u';
const SHORT_ASCII: u8 = b'z';
const NUMBERED: u8 = 0x80;

/// `importlib.util.source_hash`, whose key is the magic number.
pub fn source_hash(key: u64, source: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(source, key).to_le_bytes()
}

/// Where the code of a source file is kept, as `importlib.util.cache_from_source` has it.
pub(super) fn path_for(source_path: &Path) -> Option<PathBuf> {
    let prefix = match present(vm().sys.get(intern("pycache_prefix"))) {
        Some(prefix) => plain(prefix).downcast().map(|prefix| PathBuf::from(to_os_string(prefix))),
        None => cache_prefix(),
    };
    let folder = std::path::absolute(source_path).ok()?.parent()?.to_owned();
    let folder = match prefix {
        Some(prefix) => prefix.join(folder.strip_prefix("/").ok()?),
        None => folder.join("__pycache__"),
    };
    let level = ["", ".opt-1", ".opt-2"][flag_count(b'O').min(2)];
    Some(folder.join(source_path.file_name()?).with_extension(format!("{TAG}{level}.pyc")))
}

/// Whether a string that `marshal` wrote has its full length, which takes one byte or four.
fn is_whole(string: &[u8]) -> bool {
    match *string {
        [tag, length, ref text @ ..] if (tag & !NUMBERED).eq_ignore_ascii_case(&SHORT_ASCII) => {
            text.len() == length.into()
        }
        [_, a, b, c, d, ref text @ ..] => text.len() == u32::from_le_bytes([a, b, c, d]) as usize,
        _ => false,
    }
}

/// The place for the code of one source file.
pub(super) struct Entry<'a> {
    source_path: &'a Path,
    source: &'a [u8],
    path: PathBuf,
}

impl<'a> Entry<'a> {
    pub fn new(source_path: &'a Path, source: &'a [u8]) -> Option<Entry<'a>> {
        Some(Entry { source_path, source, path: path_for(source_path)? })
    }

    pub fn read(&self) -> Option<Child> {
        // Opening a named pipe would wait for a writer.
        let mut file =
            File::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(&self.path).ok()?;
        let status = file.metadata().ok().filter(|status| status.is_file())?;
        // Someone who may write to the folder, but not to the source, must not decide what runs.
        let is_trusted = [0, rustix::process::geteuid().as_raw()].contains(&status.uid())
            || self.source_path.metadata().is_ok_and(|source| source.uid() == status.uid());
        let mut contents = Vec::new();
        if !is_trusted || file.read_to_end(&mut contents).is_err() {
            return None;
        }
        let (header, rest) = contents.split_first_chunk()?;
        let (&[tag, a, b, c, d], rest) = rest.split_first_chunk()?;
        let (image, name) = rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)?;
        if tag & !NUMBERED != CODE || !is_whole(name) || !self.is_fresh(header, &status) {
            return None;
        }
        Code::from_sealed_image(image.to_vec(), &[])
    }

    fn is_fresh(&self, header: &[u8; 16], status: &Metadata) -> bool {
        let word = |nth: usize| u32::from_le_bytes(header.as_chunks().0[nth]);
        match (word(0), word(1)) {
            (MAGIC, CHECKED_HASH) => header[8..] == source_hash(MAGIC.into(), self.source),
            (MAGIC, UNCHECKED_HASH) => true,
            // The header counts whole seconds, so only the files' own times show an edit within the same one.
            (MAGIC, TIME_AND_SIZE) => self.source_path.metadata().is_ok_and(|source| {
                (word(2), word(3)) == (source.mtime() as u32, self.source.len() as u32)
                    && source.modified().ok() <= status.modified().ok()
            }),
            _ => false,
        }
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
        let mut contents = [MAGIC.to_le_bytes(), CHECKED_HASH.to_le_bytes()].concat();
        contents.extend(source_hash(MAGIC.into(), self.source));
        let name = String::from_utf8_lossy(self.source_path.as_os_str().as_bytes());
        for (tag, bytes) in [(CODE, &code.to_sealed_image(&[])[..]), (STR, name.as_bytes())] {
            contents.push(tag);
            contents.extend(i32::try_from(bytes.len()).map_err(io::Error::other)?.to_le_bytes());
            contents.extend(bytes);
        }
        // Only those who may read the source may read its code.
        let mode = self.source_path.metadata()?.mode() & 0o644 | 0o200;
        draft.parent().map(fs::create_dir_all).transpose()?;
        File::options().write(true).create_new(true).mode(mode).open(draft)?.write_all(&contents)
    }
}
