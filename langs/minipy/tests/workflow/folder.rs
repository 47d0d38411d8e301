//! A folder in which a test works as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// It starts with nothing but an installed minipy, as `usr/bin/minipy`. It is also the user's home.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(name: &str) -> Folder {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("workflow").join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(path.join("usr/bin")).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_minipy"), path.join("usr/bin/minipy")).unwrap();
        Folder(path.canonicalize().unwrap())
    }

    /// The same, with an environment in `env`.
    pub fn with_environment(name: &str, options: &str) -> Folder {
        let folder = Folder::new(name);
        folder.run(&format!("minipy -m venv {options} env"));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A line of the shell. Of the test's own variables, it sees only those that tell pip of an index.
    pub fn shell(&self, line: &str) -> Command {
        let is_kept =
            |name: &str| name.starts_with("PIP_") || name.starts_with("SSL_") || name.ends_with("_proxy");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", line]).current_dir(&self.0).stdin(Stdio::null()).env_clear();
        shell.envs(std::env::vars_os().filter(|(name, _)| is_kept(&name.to_string_lossy())));
        shell.env("HOME", &self.0).env("PATH", format!("{}/usr/bin:/usr/bin:/bin", self.0.display()));
        shell
    }

    /// The exit status, and both outputs. The folder's own path is shown as `~`.
    pub fn attempt(&self, line: &str) -> (i32, String) {
        let output = self.shell(line).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (output.status.code().unwrap_or(-1), text.replace(self.0.to_str().unwrap(), "~"))
    }

    /// The outputs of a line that must succeed.
    pub fn run(&self, line: &str) -> String {
        let (status, text) = self.attempt(line);
        assert_eq!(status, 0, "{line}\n{text}");
        text
    }
}
