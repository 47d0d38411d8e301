//! The compiled modules that minipy keeps in `__pycache__`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use tracewright::testing::process::command;

const MINIPY: &str = env!("CARGO_BIN_EXE_minipy");
const ENTRY: &str = "__pycache__/part.minipy-314.pyc";

/// A new folder whose module `part` prints the word.
fn folder_with(name: &str, word: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("code_cache").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    write_part(&folder, word);
    folder
}

fn write_part(folder: &Path, word: &str) {
    fs::write(folder.join("part.py"), format!("def say():\n    print('{word}', __debug__)\nsay()\n"))
        .unwrap();
}

fn minipy(folder: &Path, arguments: &[&str]) -> std::process::Command {
    let mut minipy = command(MINIPY);
    minipy
        .current_dir(folder)
        .env_remove("PYTHONDONTWRITEBYTECODE")
        .env_remove("PYTHONPYCACHEPREFIX")
        .args(arguments);
    minipy
}

/// All that it prints.
fn run(folder: &Path, arguments: &[&str]) -> String {
    let output = minipy(folder, arguments).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn import(folder: &Path) -> String {
    run(folder, &["-c", "import part"])
}

#[test]
fn an_entry_is_used_until_the_source_changes_whatever_its_time() {
    let folder = folder_with("stale", "one");
    let inode = || folder.join(ENTRY).metadata().unwrap().ino();
    assert_eq!(import(&folder), "one True\n");
    let (first, time) = (inode(), folder.join("part.py").metadata().unwrap().modified().unwrap());
    assert_eq!((import(&folder).as_str(), inode()), ("one True\n", first));
    assert_eq!(run(&folder, &["-O", "-c", "import part"]), "one False\n");
    assert_eq!(inode(), first);

    write_part(&folder, "two");
    fs::File::options().write(true).open(folder.join("part.py")).unwrap().set_modified(time).unwrap();
    assert_eq!(import(&folder), "two True\n");
}

#[test]
fn a_damaged_or_foreign_entry_is_replaced() {
    let (folder, other) = (folder_with("damaged", "own"), folder_with("foreign", "alien"));
    assert_eq!((import(&folder), import(&other)), ("own True\n".into(), "alien True\n".into()));
    let sound = fs::read(folder.join(ENTRY)).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    for bytes in
        [&[][..], &sound[..9], &sound[..sound.len() - 1], &flipped, &fs::read(other.join(ENTRY)).unwrap()]
    {
        for program in ["import part", "import importlib; importlib.import_module('part')"] {
            fs::write(folder.join(ENTRY), bytes).unwrap();
            assert_eq!(run(&folder, &["-c", program]), "own True\n");
            assert_eq!(fs::read(folder.join(ENTRY)).unwrap(), sound);
        }
    }
}

#[test]
fn what_py_compile_wrote_is_used_until_an_edit_even_within_the_second() {
    let folder = folder_with("stamped", "one");
    let touch = |name, nanoseconds| {
        let time = SystemTime::UNIX_EPOCH + Duration::new(1_700_000_000, nanoseconds);
        fs::File::options().write(true).open(folder.join(name)).unwrap().set_modified(time).unwrap();
    };
    touch("part.py", 0);
    assert_eq!(
        run(
            &folder,
            &[
                "-c",
                "import py_compile as p; p.compile('part.py', invalidation_mode=p.PycInvalidationMode.TIMESTAMP)"
            ]
        ),
        ""
    );
    touch(ENTRY, 100_000_000);
    let compiled = fs::read(folder.join(ENTRY)).unwrap();
    assert_eq!((import(&folder), run(&folder, &[ENTRY])), ("one True\n".into(), "one True\n".into()));
    assert_eq!(fs::read(folder.join(ENTRY)).unwrap(), compiled);

    write_part(&folder, "two");
    touch("part.py", 200_000_000);
    assert_eq!(import(&folder), "two True\n");
}

#[test]
fn an_unchecked_hash_is_checked_on_request() {
    let folder = folder_with("unchecked", "one");
    assert_eq!(run(&folder, &["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "."]), "");
    write_part(&folder, "two");
    assert_eq!(import(&folder), "one True\n");
    assert_eq!(run(&folder, &["--check-hash-based-pycs", "always", "-c", "import part"]), "two True\n");
}

#[test]
fn a_cache_that_cannot_be_written_does_no_harm() {
    let folder = folder_with("blocked", "fine");
    fs::write(folder.join("__pycache__"), "a file in the folder's place").unwrap();
    assert_eq!(import(&folder), "fine True\n");
    fs::remove_file(folder.join("__pycache__")).unwrap();
    fs::create_dir_all(folder.join(ENTRY)).unwrap();
    assert_eq!(import(&folder), "fine True\n");
    assert_eq!(folder.join("__pycache__").read_dir().unwrap().count(), 1);
}

#[test]
fn many_processes_may_fill_it_at_once() {
    let folder = folder_with("crowd", "all");
    let start = |_| minipy(&folder, &["-c", "import part"]).stdout(Stdio::piped()).spawn().unwrap();
    for child in (0..8).map(start).collect::<Vec<_>>() {
        assert_eq!(child.wait_with_output().unwrap().stdout, b"all True\n");
    }
    assert_eq!(folder.join("__pycache__").read_dir().unwrap().count(), 1);
}

#[test]
fn a_program_can_refuse_it_or_move_it() {
    let folder = folder_with("options", "hi");
    assert_eq!(run(&folder, &["-B", "-c", "import part"]), "hi True\n");
    assert_eq!(run(&folder, &["-c", "import sys; sys.dont_write_bytecode = True; import part"]), "hi True\n");
    assert_eq!(run(&folder, &["-X", "pycache_prefix=elsewhere", "-c", "import part"]), "hi True\n");
    let moved = folder.join("elsewhere").join(folder.canonicalize().unwrap().strip_prefix("/").unwrap());
    assert!(moved.join("part.minipy-314.pyc").exists() && !folder.join("__pycache__").exists());
}

#[test]
fn an_entry_is_as_private_as_its_source_and_importlib_shares_it() {
    let folder = folder_with("private", "secret");
    fs::set_permissions(folder.join("part.py"), fs::Permissions::from_mode(0o600)).unwrap();
    let hooked =
        "import sys; sys.path_hooks.append(sys.path_hooks[0]); import part; print(part.say.__module__)";
    assert_eq!(run(&folder, &["-c", hooked]), "secret True\npart\n");
    assert_eq!(folder.join(ENTRY).metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn cached_code_keeps_its_positions_docstrings_and_warnings() {
    let folder = folder_with("notes", "");
    fs::write(folder.join("part.py"), "def f():\n    'Halves.'\n    return (1 /\n        0)\n").unwrap();
    fs::write(folder.join("odd.py"), "x = 1\nx is 1\n").unwrap();
    let program = ["-c", "import odd, part; print(part.f.__doc__); part.f()"];
    let first = run(&folder, &program);
    assert!(
        ["Halves.", "line 3, in f", "~~^", "SyntaxWarning"].iter().all(|part| first.contains(part)),
        "{first}"
    );
    assert_eq!(run(&folder, &program), first);
}
