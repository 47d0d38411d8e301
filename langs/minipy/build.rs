//! Compiles and packs the Python half of the standard library, for `src/setup.rs` to put in the binary.
//!
//! It is the `rustpython-pylib` crate's folder, and this crate's `lib` as its subfolder `built-in`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use minipy_compiler::{Mode, Options};

/// Folders that need a display, a network or CPython's own build.
const LEFT_OUT: &[&str] =
    &["__pycache__", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtledemo"];
const BUILT_IN: &str = "built-in/";
const LICENCE: &str = "PSF-LICENSE";

fn gather(folder: &Path, prefix: &str, files: &mut BTreeMap<String, PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if path.is_dir() && !LEFT_OUT.contains(&name.as_str()) {
            gather(&path, &format!("{prefix}{name}/"), files)?;
        } else if name.ends_with(".py") || name == LICENCE {
            files.insert(format!("{prefix}{name}"), path);
        }
    }
    Ok(())
}

/// The file's bytecode. It is empty if the compiler has anything to say, which an import will then report.
fn compile(name: &str, source: &[u8]) -> Vec<u8> {
    let options = Options { drops_annotations: name.starts_with(BUILT_IN), ..Options::new(Mode::Module) };
    let mut warnings = Vec::new();
    let code = minipy_compiler::compile_with(source, options, &mut warnings);
    code.ok().filter(|_| warnings.is_empty()).map_or_else(Vec::new, |code| code.to_image())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lib");
    let mut files = BTreeMap::new();
    gather(Path::new(rustpython_pylib::LIB_PATH), "", &mut files)?;
    files.retain(|name, _| !Path::new("lib").join(name).exists());
    gather(Path::new("lib"), BUILT_IN, &mut files)?;

    let (mut index, mut contents) = (String::new(), Vec::new());
    for (name, path) in files {
        let source = fs::read(path)?;
        let image = compile(&name, &source);
        index += &format!("\n{name}\t{} {} {}", contents.len(), source.len(), image.len());
        contents.extend(source.into_iter().chain(image));
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("library.index"), index)?;
    fs::write(out.join("library.bin"), contents)
}
