//! Puts the crates and the Python library together as one VM.

use minipy_core::runtime::bootstrap::start_vm;
use minipy_core::runtime::catalogue::Catalogue;
use minipy_core::runtime::embedded::Library;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::settings::Settings;
use minipy_core::runtime::state::Setup;

use crate::sys::start_sys;

static CATALOGUES: &[&Catalogue] = &[
    &minipy_builtins::CATALOGUE,
    &minipy_os::CATALOGUE,
    &minipy_io::CATALOGUE,
    &minipy_formats::CATALOGUE,
    &minipy_utilities::CATALOGUE,
    &minipy_xml::CATALOGUE,
    &minipy_decimal::CATALOGUE,
    &minipy_text::CATALOGUE,
    &minipy_binary::CATALOGUE,
    &minipy_regex::CATALOGUE,
    &minipy_time::CATALOGUE,
    &minipy_foreign::CATALOGUE,
    &minipy_sqlite::CATALOGUE,
    &crate::catalogue::CATALOGUE,
];

pub(crate) static LIBRARY: Library = Library {
    index: include_str!(concat!(env!("OUT_DIR"), "/library.index")),
    contents: include_bytes!(concat!(env!("OUT_DIR"), "/library.bin")),
};

/// Makes this thread's VM, with `builtins` and `sys` in it.
pub(crate) fn start_python(settings: Settings) -> PyResult<()> {
    start_vm(Setup { catalogues: CATALOGUES, library: LIBRARY, settings })?;
    start_sys()
}
