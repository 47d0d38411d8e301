//! Compiles and packs the Python half of the standard library, for `src/setup.rs` to put in the binary.
//!
//! It is the `rustpython-pylib` crate's folder with `corrections` applied and `additions` put in, and this crate's `lib` as
//! its subfolder `built-in`.

mod corrections;
mod link;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use minipy_compiler::{Mode, Options};

/// Folders that need a display, a network or CPython's own build.
const LEFT_OUT: &[&str] = &["__pycache__", "idlelib", "test", "tkinter", "turtledemo"];
/// Modules that are no part of Python's library.
const FOREIGN: &[&str] = &["_dummy_os.py", "_dummy_thread.py", "_pycodecs.py", "dummy_threading.py"];
/// The files other than modules that the library reads, by how their names end.
const DATA: &[&str] =
    &["PSF-LICENSE", ".css", ".whl", "activate", "activate.csh", "activate.fish", "Activate.ps1"];
const BUILT_IN: &str = "built-in/";
const DOCSTRINGS: &str = "built-in/docstrings/";

/// Paths on the disk, by their names in the library.
type Files = BTreeMap<String, PathBuf>;

fn gather(folder: &Path, prefix: &str, files: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if path.is_dir() && !LEFT_OUT.contains(&name.as_str()) {
            gather(&path, &format!("{prefix}{name}/"), files)?;
        } else if name.ends_with(".py")
            || name.ends_with(".fix")
            || DATA.iter().any(|end| name.ends_with(end))
            || prefix == DOCSTRINGS
        {
            files.insert(format!("{prefix}{name}"), path);
        }
    }
    Ok(())
}

/// The file's bytecode. It is empty if the compiler has anything to say, which an import will then report.
fn compile(name: &str, source: &[u8]) -> Vec<u8> {
    if !name.ends_with(".py") {
        return Vec::new();
    }
    let options = Options { drops_annotations: name.starts_with(BUILT_IN), ..Options::new(Mode::Module) };
    let mut warnings = Vec::new();
    let code = minipy_compiler::compile_with(source, options, &mut warnings);
    code.ok().filter(|_| warnings.is_empty()).map_or_else(Vec::new, |code| code.to_image())
}

fn corrected(name: &str, source: &Path, fix: &Path) -> io::Result<Vec<u8>> {
    let failure = |reason| io::Error::other(format!("{}: {reason}", fix.display()));
    let source =
        corrections::apply(&fs::read_to_string(source)?, &fs::read_to_string(fix)?).map_err(failure)?;
    match minipy_compiler::parse(source.as_bytes(), Options::new(Mode::Module), &mut Vec::new()) {
        Ok(_) => Ok(source.into_bytes()),
        Err(error) => Err(failure(format!("line {} of {name}: {}", error.line, error.message))),
    }
}

/// The places of the modules, each given as its image, name and source. Side by side, the images that most programs load
/// bring few others into memory.
fn most_imported_first(modules: &[(Vec<u8>, String, Vec<u8>)]) -> Vec<usize> {
    let package = |name: &str| name.split(['/', '.', ',', ' ']).next().unwrap_or_default().to_owned();
    let mut imports = BTreeMap::<String, usize>::new();
    for (_, name, source) in modules {
        for line in String::from_utf8_lossy(source).lines() {
            let imported = line.strip_prefix("import ").or(line.strip_prefix("from ")).map(package);
            if let Some(imported) = imported.filter(|imported| *imported != package(name)) {
                *imports.entry(imported).or_default() += 1;
            }
        }
    }
    let mut places: Vec<_> = (0..modules.len()).collect();
    places.sort_by_cached_key(|&place| {
        let name = &modules[place].1;
        (!name.starts_with(BUILT_IN), Reverse(imports.get(&package(name)).copied()))
    });
    places
}

fn main() -> io::Result<()> {
    println!(
        "cargo::rerun-if-changed=lib\ncargo::rerun-if-changed=corrections\ncargo::rerun-if-changed=additions"
    );
    let (mut files, mut fixes) = (Files::new(), Files::new());
    gather(Path::new("corrections"), "", &mut fixes)?;
    gather(Path::new(rustpython_pylib::LIB_PATH), "", &mut files)?;
    files.retain(|name, _| !FOREIGN.contains(&name.as_str()) && !Path::new("lib").join(name).exists());
    gather(Path::new("additions"), "", &mut files)?;
    gather(Path::new("lib"), BUILT_IN, &mut files)?;

    let mut modules = Vec::new();
    for (name, path) in files {
        let source = match fixes.remove(&name.replace(".py", ".fix")) {
            Some(fix) => corrected(&name, &path, &fix)?,
            None => fs::read(path)?,
        };
        let image = if name.ends_with(".py") { compile(&name, &source) } else { Vec::new() };
        modules.push((image, name, source));
    }
    if let Some(fix) = fixes.values().next() {
        return Err(io::Error::other(format!("{}: the library has no such module", fix.display())));
    }
    let (mut index, mut contents) = (String::new(), Vec::<u8>::new());
    let mut image_starts = vec![0; modules.len()];
    for place in most_imported_first(&modules) {
        image_starts[place] = contents.len();
        contents.extend(&modules[place].0);
    }
    for ((image, name, source), image_start) in modules.iter().zip(image_starts) {
        index += &format!("\n{name}\t{} {} {image_start} {}", contents.len(), source.len(), image.len());
        contents.extend(source);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    link::choose_options(&out)?;
    fs::write(out.join("library.index"), index)?;
    fs::write(out.join("library.bin"), contents)
}
