//! Lays out a release build on Linux so that a program touches few of its pages.
//!
//! The system maps an executable 64 KB or more at a time, and a program runs about a tenth of minipy's functions. Scattered, those
//! bring in most of the rest. So the ones in `hot-functions.txt` are put side by side. Each line is the start of a
//! symbol. The list may be out of date: a line that matches nothing is ignored.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Gives cargo those of the options that the linker is found to take.
pub fn choose_options(out: &Path) -> io::Result<()> {
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    let is_native = env::var_os("HOST") == env::var_os("TARGET");
    if !(is("CARGO_CFG_TARGET_OS", "linux") && is("PROFILE", "release") && is_native) {
        return Ok(());
    }
    let script = out.join("hot.ld");
    let sections: String = include_str!("hot-functions.txt")
        .lines()
        .map(|it| format!("*(.text.{it}* .text.unlikely.{it}*)\n"))
        .collect();
    // The plain `.text` sections are those of the C runtime and of assembly files.
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{\n*(.text)\n{sections}}} }} INSERT BEFORE .text;\n"),
    )?;
    // The loader reads all relocations, which packing shrinks from most of a megabyte to a few pages.
    for option in [format!("-T{}", script.display()), "-Wl,-z,pack-relative-relocs".to_owned()] {
        if links_and_runs(&option, out)? {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
    Ok(())
}

/// Tries an option on an empty program. Not every linker reads scripts, nor every loader packed relocations.
fn links_and_runs(option: &str, out: &Path) -> io::Result<bool> {
    let (source, program) = (out.join("empty.rs"), out.join("empty"));
    fs::write(&source, "#![deny(linker_messages)] fn main() {}")?;
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program).arg(format!("-Clink-arg={option}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(
        env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().split('\x1f').filter(|it| !it.is_empty()),
    );
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}
