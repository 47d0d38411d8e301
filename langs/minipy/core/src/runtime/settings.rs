//! What the command line and the environment have set, and the system's strings as Python sees them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use tracewright::{Gc, Str, Value};

use crate::runtime::state::vm;
use crate::text::utf8::{self, code_points};

/// A byte that is not UTF-8 becomes the surrogate that is this much greater.
const ESCAPED_BYTE: u32 = 0xDC00;

#[derive(Default)]
pub struct Settings {
    /// The one-letter options, each as often as it was given. `w` stands for `-X warn_default_encoding`.
    pub flags: Vec<u8>,
    /// The folders of `PYTHONPATH`.
    pub python_path: Vec<PathBuf>,
    /// The first entry of `sys.path` at the start, if that is the program's.
    pub program_folder: Option<PathBuf>,
    /// `PYTHONPYCACHEPREFIX`
    pub cache_prefix: Option<PathBuf>,
}

pub fn flag_count(letter: u8) -> usize {
    vm().setup.lend().settings.flags.iter().filter(|&&flag| flag == letter).count()
}

pub fn has_flag(letter: u8) -> bool {
    flag_count(letter) > 0
}

pub fn python_path() -> Vec<PathBuf> {
    vm().setup.lend().settings.python_path.clone()
}

pub fn cache_prefix() -> Option<PathBuf> {
    vm().setup.lend().settings.cache_prefix.clone()
}

pub fn from_os_string(text: impl AsRef<OsStr>) -> Value {
    let mut bytes = Vec::new();
    for chunk in text.as_ref().as_bytes().utf8_chunks() {
        bytes.extend(chunk.valid().as_bytes());
        chunk.invalid().iter().for_each(|&byte| utf8::push(&mut bytes, ESCAPED_BYTE + u32::from(byte)));
    }
    Value::object(Str::new(&bytes))
}

pub fn to_os_string(text: Gc<Str>) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for code in code_points(text.as_bytes()) {
        match code.wrapping_sub(ESCAPED_BYTE) {
            byte @ 0x80..=0xFF => bytes.push(byte as u8),
            _ => utf8::push(&mut bytes, code),
        }
    }
    OsString::from_vec(bytes)
}
