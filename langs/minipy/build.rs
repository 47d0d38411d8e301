//! Packs the Python half of the standard library, for `runtime/embedded.rs` to put in the binary.
//!
//! It is the `rustpython-pylib` crate's folder, and this crate's `lib` as its subfolder `built-in`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Folders that need a display, a network or CPython's own build.
const LEFT_OUT: &[&str] =
    &["__pycache__", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtledemo"];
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

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lib");
    let mut files = BTreeMap::new();
    gather(Path::new(rustpython_pylib::LIB_PATH), "", &mut files)?;
    files.retain(|name, _| !Path::new("lib").join(name).exists());
    gather(Path::new("lib"), "built-in/", &mut files)?;

    let (mut index, mut contents) = (String::new(), Vec::new());
    for (name, path) in files {
        let start = contents.len();
        contents.extend(fs::read(path)?);
        index += &format!("\n{name}\t{start} {}", contents.len());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("library.index"), index)?;
    fs::write(out.join("library.bin"), contents)
}
