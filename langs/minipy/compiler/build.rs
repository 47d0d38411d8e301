//! Gives the crate a hash of its own source, so that it refuses the images of any other version.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| add(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in ["src", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={path}");
        add(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env=COMPILER_HASH={:016x}", hasher.finish());
    Ok(())
}
