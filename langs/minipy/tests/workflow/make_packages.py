"""Writes a wheel, a source release and a project's folder into the current folder, so that no index is needed."""

import pathlib
import tarfile

# The projects carry their own build backend, as any other would have to be fetched.
BACKEND = '''
import base64, hashlib, os, pathlib, tomllib, zipfile

def write_wheel(folder, project, files, tag="py3-none-any"):
    stem = f"{project['name']}-1.0"
    needs = "".join(f"Requires-Dist: {name}\\n" for name in project.get("dependencies", []))
    scripts = "".join(f"{name} = {target}\\n" for name, target in project.get("scripts", {}).items())
    files = files | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\\nName: {project['name']}\\nVersion: 1.0\\n{needs}",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: {tag}\\n",
        f"{stem}.dist-info/entry_points.txt": f"[console_scripts]\\n{scripts}",
    }
    record = ""
    with zipfile.ZipFile(f"{folder}/{stem}-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, text in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(text.encode())}\\n"
            wheel.writestr(name, text)
        wheel.writestr(f"{stem}.dist-info/RECORD", f"{record}{stem}.dist-info/RECORD,,\\n")
    return f"{stem}-{tag}.whl"

def project():
    return tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]

def build_wheel(folder, config_settings=None, metadata_directory=None):
    return write_wheel(folder, project(), {path.name: path.read_text() for path in pathlib.Path("src").glob("*.py")})

def build_editable(folder, config_settings=None, metadata_directory=None):
    return write_wheel(folder, project(), {f"{project()['name']}.pth": os.path.abspath("src")})
'''


def make_project(name, source):
    folder = pathlib.Path(name)
    (folder / "src").mkdir(parents=True)
    (folder / "backend.py").write_text(BACKEND)
    (folder / "src" / f"{name}.py").write_text(source)
    (folder / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = ["words"]\nscripts.{name} = "{name}:main"\n'
    )


backend = {}
exec(BACKEND, backend)
pathlib.Path("packages").mkdir()
backend["write_wheel"]("packages", {"name": "words"}, {"words.py": "GREETING = 'hello'"})
for machine in ("x86_64", "aarch64"):
    only_for_cpython = {"words.py": "GREETING = 'the wrong wheel'"}
    backend["write_wheel"]("packages", {"name": "words"}, only_for_cpython, f"cp314-cp314-linux_{machine}")

make_project("greet", "import sys, words\ndef main():\n    print(words.GREETING, *sys.argv[1:])\n    return 3\n")
with tarfile.open("packages/greet-1.0.tar.gz", "w:gz") as release:
    release.add("greet", "greet-1.0")
make_project("draft", "def main():\n    print('first draft')\n")
