//! Compiles and runs one-file programs that use the framework and this crate.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

/// A folder for one program at a time, which is removed when this is dropped.
pub struct Scratch {
    folder: PathBuf,
    /// The `--extern` and `-L` arguments.
    libraries: Vec<String>,
}

fn succeed(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed:\n{}", String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Scratch {
    /// Has cargo build the libraries for the host, with debug assertions, and say where they are.
    pub fn new() -> Result<Scratch, String> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--lib", "--message-format=json-render-diagnostics"]);
        let messages =
            succeed(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).env_remove("CARGO_BUILD_TARGET"))?;
        let library = |name: &str| {
            let is_wanted = |path: &&str| {
                let file = path.rsplit('/').next().and_then(|file| file.strip_suffix(".rlib"));
                file.is_some_and(|file| file.split('-').next() == Some(&format!("lib{name}")))
            };
            messages.split('"').find(is_wanted).ok_or(format!("cargo did not build {name}"))
        };
        let (framework, tests) = (library("tracewright")?, library("tracewright_tests")?);
        let libraries = vec![
            format!("--extern=tracewright={framework}"),
            format!("--extern=tracewright_tests={tests}"),
            format!("-Ldependency={}", Path::new(framework).with_file_name("").display()),
        ];
        let name = format!("scratch-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = Path::new(tests).with_file_name(name);
        std::fs::create_dir_all(&folder)
            .map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        Ok(Scratch { folder, libraries })
    }

    /// Compiles a program, in place of the last.
    pub fn compile(&self, program: &str, checks_overflow: bool) -> Result<(), String> {
        self.compile_with(program, &[&format!("-Coverflow-checks={checks_overflow}")]).map(drop)
    }

    /// Compiles with any arguments for rustc, and gives the folder that holds the output.
    pub fn compile_with(&self, program: &str, arguments: &[&str]) -> Result<&Path, String> {
        let source = self.folder.join("main.rs");
        std::fs::write(&source, program)
            .map_err(|error| format!("cannot write {}: {error}", source.display()))?;
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2024", "-Cstrip=debuginfo", "-Awarnings"]).args(arguments);
        succeed(rustc.args(&self.libraries).arg("main.rs").current_dir(&self.folder))?;
        Ok(&self.folder)
    }

    /// Runs the program.
    pub fn run(&self, arguments: &[&str]) -> Output {
        Command::new(self.folder.join("main"))
            .args(arguments)
            .output()
            .expect("the program has been compiled")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
