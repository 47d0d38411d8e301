//! The work around a program: environments, installing packages, and the tools that run in them.

mod folder;
mod tools;

use folder::Folder;

const PACKAGES: &str = "env/lib/python3.14/site-packages";
const USERS_PACKAGES: &str = ".local/lib/minipy3.14/site-packages";
const BASE_PACKAGES: &str = "usr/lib/minipy3.14/site-packages";

#[test]
fn pip_installs_wheels_source_releases_and_editable_projects() {
    let folder = Folder::with_environment("pip", "");
    folder.write("make_packages.py", include_str!("make_packages.py"));
    folder.run("minipy make_packages.py");
    folder.run("env/bin/pip install --isolated --no-index --find-links packages greet --editable ./draft");
    assert_eq!(folder.attempt("env/bin/greet world"), (3, "hello world\n".into()));
    assert_eq!(folder.run("env/bin/draft"), "first draft\n");
    folder.write("draft/src/draft.py", "def main():\n    print('later draft')\n");
    assert_eq!(folder.run(". env/bin/activate; draft; command -v python"), "later draft\n~/env/bin/python\n");

    // An import uses what pip compiled, and does not replace it.
    let kind =
        format!("minipy -c 'print(open(\"{PACKAGES}/__pycache__/words.minipy-314.pyc\", \"rb\").read()[4])'");
    assert_eq!(folder.run(&kind), "0\n");
    assert!(folder.attempt("minipy -c 'import words'").1.contains("No module named 'words'"));
    folder.run("env/bin/pip uninstall --isolated --yes words");
    assert!(folder.attempt("env/bin/greet").1.contains("No module named 'words'"));
}

#[test]
fn an_interpreter_knows_where_it_is() {
    let folder = Folder::with_environment("places", "--without-pip");
    folder.write(
        "show.py",
        "import sys\nprint(sys.executable, sys._base_executable, sys.prefix, sys.base_prefix)",
    );
    assert_eq!(folder.run("minipy show.py"), "~/usr/bin/minipy ~/usr/bin/minipy ~/usr ~/usr\n");
    assert_eq!(folder.run("env/bin/python show.py"), "~/env/bin/python ~/usr/bin/minipy ~/env ~/usr\n");
    folder.run("env/bin/python -m venv --without-pip inner");
    let inner = folder.run("PATH=env/../inner/bin python3 -S show.py");
    assert_eq!(inner, "~/inner/bin/python3 ~/usr/bin/minipy ~/inner ~/usr\n");
    let renamed = "minipy -c 'import os, sys; os.execv(sys.executable, [\"sh\", \"show.py\"])'";
    assert_eq!(folder.run(renamed), "~/usr/bin/minipy ~/usr/bin/minipy ~/usr ~/usr\n");

    folder.run("rm env/bin/python; ln usr/bin/minipy env/bin/python");
    assert_eq!(folder.run("env/bin/python show.py"), "~/env/bin/python ~/usr/bin/minipy ~/env ~/usr\n");
}

#[test]
fn the_path_is_the_same_whether_or_not_site_makes_it() {
    let folder = Folder::with_environment("path", "--without-pip");
    folder.run("minipy -m venv --without-pip --system-site-packages open; mkdir near far");
    folder.write("show.py", "import sys\nprint('site' in sys.modules, *sys.path[1:])");
    folder.write(&format!("{PACKAGES}/b.pth"), "# a comment\n\n../../../../near \r\nabsent\n../../../../far");
    folder.write(&format!("{PACKAGES}/a.pth"), &format!("\u{feff}{}/far\n", folder.0.display()));
    folder.write(&format!("{PACKAGES}/.hidden.pth"), "/usr");
    folder.write(&format!("{USERS_PACKAGES}/module.py"), "");
    folder.write(&format!("{BASE_PACKAGES}/module.py"), "");
    folder.write("custom/sitecustomize.py", "");
    let shared = format!("~/{USERS_PACKAGES} ~/{BASE_PACKAGES}");
    for (command, expected) in [
        ("env/bin/python", format!("~/{PACKAGES} ~/far ~/near")),
        ("open/bin/python", format!("~/open/lib/python3.14/site-packages {shared}")),
        ("minipy", shared.clone()),
        ("minipy -s", format!("~/{BASE_PACKAGES}")),
        ("PYTHONNOUSERSITE=1 minipy", format!("~/{BASE_PACKAGES}")),
    ] {
        assert_eq!(folder.run(&format!("{command} show.py")), format!("False /<minipy> {expected}\n"));
        let through_site = folder.run(&format!("PYTHONPATH=custom {command} show.py"));
        assert_eq!(through_site, format!("True ~/custom /<minipy> {expected}\n"));
    }
    assert_eq!(folder.run("PYTHONPATH=custom env/bin/python -S show.py"), "False ~/custom /<minipy>\n");
}

#[test]
fn code_in_the_packages_folders_runs_at_the_start() {
    let folder = Folder::with_environment("hooks", "--without-pip");
    folder.write("sitecustomize.py", "print('beside the program')");
    folder.write(&format!("{PACKAGES}/hook.pth"), "import hook");
    folder.write(&format!("{PACKAGES}/hook.py"), "print('hook')");
    assert_eq!(folder.run("env/bin/python -c 'import site'"), "hook\n");
    folder.write(&format!("{PACKAGES}/sitecustomize.py"), "print('site')");
    folder.write(&format!("{USERS_PACKAGES}/usercustomize.py"), "print('user')");
    assert_eq!(folder.run("env/bin/python -c pass"), "hook\nsite\n");
    assert_eq!(folder.run("minipy -c pass; minipy -I -c pass; env/bin/python -S -c pass"), "user\n");
}

#[test]
fn a_c_extension_is_refused_by_name() {
    let folder = Folder::with_environment("extensions", "--without-pip");
    folder.write(&format!("{PACKAGES}/fast/__init__.py"), "");
    folder.write(&format!("{PACKAGES}/fast/core.cpython-314-x86_64-linux-gnu.so"), "");
    for program in [
        "import fast.core",
        "import importlib; importlib.import_module(\"fast.core\")",
        "import sys; sys.meta_path.reverse(); from fast import core",
    ] {
        let (_, said) = folder.attempt(&format!("env/bin/python -c '{program}'"));
        assert!(said.contains("ImportError: minipy cannot load C extensions, such as ~/env/"), "{said}");
    }
    let compile = "eval $(minipy -c 'import sysconfig; print(sysconfig.get_config_var(\"CC\"))') -c core.c";
    let (status, said) = folder.attempt(compile);
    assert!(status == 1 && said.contains("needs a C extension"), "{said}");
}

#[test]
fn the_librarys_files_can_be_run_and_copied() {
    let folder = Folder::new("library");
    assert_eq!(folder.run("echo a | minipy '/<minipy>//json/.././base64.py'"), "YQo=\n");
    let copy = "import json, shutil; shutil.copytree(json.__path__[0], \"copy\")";
    assert_eq!(folder.run(&format!("minipy -c '{copy}'; stat -c %a copy copy/tool.py")), "755\n644\n");
}

#[test]
fn a_module_that_hides_the_librarys_is_pointed_out() {
    let folder = Folder::new("hiding");
    folder.write("random.py", "");
    for program in ["import random; random.choice", "from random import choice"] {
        let (_, said) = folder.attempt(&format!("minipy -c '{program}'"));
        assert!(said.contains("(consider renaming '~/random.py' since it has the same name"), "{said}");
    }
}
