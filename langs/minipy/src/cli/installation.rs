//! Where this interpreter is installed, and the folders of packages that go with it.
//!
//! Loading `site` would double the time of a start. So this does its work where that is only to list folders, and
//! leaves the work to it where there is code to run.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use nix::unistd::{User, getegid, geteuid, getgid, getuid};

const ENVIRONMENT_PACKAGES: &str = "lib/python3.14/site-packages";
/// CPython may have the same prefix, or the same user, and its packages are not for minipy.
const OWN_PACKAGES: &str = "lib/minipy3.14/site-packages";

pub(super) struct Installation {
    /// The path by which it was started, which may be a link.
    pub executable: PathBuf,
    pub base_executable: PathBuf,
    pub base_prefix: PathBuf,
    environment: Option<Environment>,
}

/// A virtual environment.
struct Environment {
    prefix: PathBuf,
    /// The text of `pyvenv.cfg`.
    settings: String,
}

impl Environment {
    fn around(executable: &Path) -> Option<Environment> {
        let folder = executable.parent()?;
        let prefix = folder.parent().unwrap_or(folder);
        let text = [folder, prefix].iter().find_map(|place| fs::read(place.join("pyvenv.cfg")).ok())?;
        Some(Environment { prefix: prefix.to_owned(), settings: String::from_utf8_lossy(&text).into_owned() })
    }

    fn setting(&self, name: &str) -> Option<&str> {
        let mut settings = self.settings.lines().filter_map(|line| line.split_once('='));
        Some(settings.rfind(|(key, _)| key.trim().eq_ignore_ascii_case(name))?.1.trim())
    }

    /// The interpreter of which the environment's is a copy.
    fn original(&self) -> Option<PathBuf> {
        let in_home = self.setting("home").map(|home| Path::new(home).join("minipy"));
        self.setting("executable").map(PathBuf::from).into_iter().chain(in_home).find(|path| path.is_file())
    }
}

impl Installation {
    /// `home` is `PYTHONHOME`.
    pub fn find(home: Option<&Path>) -> Installation {
        let binary = env::current_exe().unwrap_or_default();
        let executable = started_as(&binary).unwrap_or_else(|| binary.clone());
        let environment = Environment::around(&executable);
        let original = match &environment {
            Some(environment) if !executable.is_symlink() || binary.parent() == executable.parent() => {
                environment.original().unwrap_or(binary)
            }
            _ => binary,
        };
        let folder = original.parent().unwrap_or(Path::new("/"));
        let above = folder.parent().filter(|_| folder.ends_with("bin"));
        Installation {
            base_prefix: normalised(home.or(above).unwrap_or(folder)),
            base_executable: if environment.is_some() { original } else { executable.clone() },
            executable,
            environment,
        }
    }

    pub fn prefix(&self) -> &Path {
        self.environment.as_ref().map_or(&self.base_prefix, |environment| &environment.prefix)
    }

    /// `path` with the folders of packages added, or `None` if that takes `site` itself.
    pub fn with_packages(&self, path: &[PathBuf], allows_user: bool) -> Option<Vec<PathBuf>> {
        let mut sites =
            Vec::from_iter(self.environment.as_ref().map(|it| it.prefix.join(ENVIRONMENT_PACKAGES)));
        let sharing = self.environment.as_ref().and_then(|it| it.setting("include-system-site-packages"));
        if sharing.is_none_or(|setting| setting.eq_ignore_ascii_case("true")) {
            if allows_user && getuid() == geteuid() && getgid() == getegid() {
                sites.extend(user_base().map(|base| normalised(&base.join(OWN_PACKAGES))));
            }
            sites.push(self.base_prefix.join(OWN_PACKAGES));
        }
        let mut folders = path.to_vec();
        for site in sites {
            for folder in folders_of(&site)? {
                if !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
        (!folders.iter().any(|folder| may_customise(folder))).then_some(folders)
    }
}

/// The path that the first argument names, if it does lead to this binary.
fn started_as(binary: &Path) -> Option<PathBuf> {
    let identity = |path: &Path| path.metadata().ok().map(|status| (status.dev(), status.ino()));
    let (name, own) = (PathBuf::from(env::args_os().next()?), identity(binary)?);
    let candidates = match name.components().count() {
        0 | 1 => env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).collect(),
        _ => vec![name],
    };
    candidates.iter().map(|path| normalised(path)).find(|path| identity(path) == Some(own))
}

/// What `os.path.abspath` gives.
pub(super) fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

fn user_base() -> Option<PathBuf> {
    let home =
        || env::var_os("HOME").map(PathBuf::from).or_else(|| Some(User::from_uid(getuid()).ok()??.dir));
    let chosen = env::var_os("PYTHONUSERBASE").filter(|base| !base.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(home()?.join(".local")))
}

/// The folder, if it exists, and those that its `.pth` files name. `None` if one of these holds anything but paths.
fn folders_of(site: &Path) -> Option<Vec<PathBuf>> {
    let Ok(entries) = site.read_dir() else { return Some(Vec::new()) };
    let is_list = |name: &OsString| {
        Path::new(name).extension() == Some(OsStr::new("pth")) && !name.as_encoded_bytes().starts_with(b".")
    };
    let mut lists: Vec<_> = entries.flatten().map(|entry| entry.file_name()).filter(is_list).collect();
    lists.sort();
    let mut folders = vec![site.to_owned()];
    for list in lists {
        let text = fs::read_to_string(site.join(list)).ok()?;
        for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
            if line.starts_with("import") {
                return None;
            } else if !line.starts_with('#') && !line.trim().is_empty() {
                folders.extend(Some(normalised(&site.join(line.trim_end()))).filter(|path| path.exists()));
            }
        }
    }
    Some(folders)
}

/// Whether `sitecustomize` or `usercustomize` might be imported from this entry of the path.
fn may_customise(folder: &Path) -> bool {
    let has =
        |name: &str| ["py", "pyc", ""].iter().any(|suffix| folder.join(name).with_extension(suffix).exists());
    folder.metadata().is_ok_and(|status| status.is_file() || has("sitecustomize") || has("usercustomize"))
}
