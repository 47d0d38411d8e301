"""Loads `importlib`'s machinery, sets up its finders, and runs the imports that the VM leaves to it."""

import _imp
import sys

import _runtime
import _specs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

bootstrap = _runtime.load_file("_frozen_importlib", f"{_runtime.library}/importlib/_bootstrap.py")
external = _runtime.load_file("_frozen_importlib_external", f"{_runtime.library}/importlib/_bootstrap_external.py")
bootstrap._bootstrap_external = external
external._set_bootstrap_module(bootstrap)


def _become(blank: Any, kind: Any, *arguments: Any) -> None:
    object.__setattr__(blank, "__class__", kind)
    blank.__init__(*arguments)


def _complete(module: Any, spec: Any, loader: Any, name: str, file: str | None, folders: Any) -> None:
    if file is None:
        _become(loader, bootstrap.BuiltinImporter)
        module.__loader__ = loader = bootstrap.BuiltinImporter
    else:
        _become(loader, external.SourceFileLoader, name, file)
    _become(spec, bootstrap.ModuleSpec, name, loader)
    spec.origin, spec.submodule_search_locations, spec.has_location = file or "built-in", folders, file


def _archive_hook(path: str) -> Any:
    """`zipimport.zipimporter`, which is loaded only for what may be an archive."""
    if external._path_isdir(path):
        raise ImportError("not a Zip file", path=path)
    file = path
    while file and not external._path_isfile(file):
        file = file.rpartition("/")[0]
    if not file:
        raise ImportError("not a Zip file", path=path)
    if "zipimport" not in sys.modules:
        _runtime.load_file("zipimport", f"{_runtime.library}/zipimport.py")
    return sys.modules["zipimport"].zipimporter(path)


def _source_to_code(loader: Any, data: Any, path: Any, *, _optimize: int = -1) -> Any:
    """Unlike `compile`, this may assume that the code's variables are its globals, which makes it faster."""
    file = external._os.fspath(path)
    if type(data) is bytes and type(file) is str and "\0" not in file and _optimize in (-1, 0, 1, 2):
        return _runtime.compile_module(data, file, _optimize)
    return external.SourceLoader.source_to_code(loader, data, path, _optimize=_optimize)


def _get_code(loader: Any, fullname: str | None) -> Any:
    """A loader that nothing has changed reads the binary and the cache as `import` does, with the same checks."""
    if (
        type(loader) is external.SourceFileLoader
        and len(vars(loader)) == 2
        and type(loader.path) is str
        and _imp.check_hash_based_pycs == "default"
        and _steps() == _STEPS
    ):
        return _runtime.code_of_file(loader.get_filename(fullname))
    return external.SourceLoader.get_code(loader, fullname)


def _steps() -> tuple[Any, ...]:
    """What tools replace in order to change the code that is imported."""
    loader = external.SourceFileLoader
    return loader.get_code, loader.get_data, loader.source_to_code, external.cache_from_source


def _compile_bytecode(data: Any, name: Any = None, bytecode_path: Any = None, source_path: Any = None) -> Any:
    """A code object cannot be changed, so one whose source has moved is made anew."""
    code = _unmarshal(data, name, bytecode_path)
    return code if source_path in (None, code.co_filename) else code.replace(co_filename=str(source_path))


def has_hooks() -> bool:
    if vars(_imp)["_frozen"] or _imp.check_hash_based_pycs != "default" or _steps() != _STEPS:
        return True
    return sys.meta_path != _FINDERS or sys.path_hooks != _HOOKS


def find_and_load(name: str, path: Any) -> Any:
    spec = bootstrap._find_spec(name, path)
    return None if spec is None else bootstrap._load_unlocked(spec)


def _find_and_load(name: str, import_: Any, unguarded: Any = bootstrap._find_and_load) -> Any:
    """`importlib.import_module` waits for the same claims on modules as an `import` statement does."""
    try:
        return _runtime.importing(name, unguarded, import_)
    except ModuleNotFoundError as error:
        if error.name == name and name not in sys.modules:
            parent = name.rpartition(".")[0]
            _runtime.refuse_extension(name, getattr(sys.modules.get(parent), "__path__", []) if parent else sys.path)
        raise


bootstrap._find_and_load = _find_and_load
for _name in ("_thread", "_warnings", "_weakref"):
    setattr(bootstrap, _name, __import__(_name))
bootstrap._imp, bootstrap.sys = _imp, sys
external.SourceFileLoader.source_to_code, external.SourceFileLoader.get_code = _source_to_code, _get_code
_unmarshal, external._compile_bytecode = external._compile_bytecode, _compile_bytecode
_STEPS = _steps()
_specs.complete = _complete
while _specs.blanks:
    _complete(*_specs.blanks.pop())
for _name in ("builtins", "sys", "_specs"):
    _specs.describe(__import__(_name), _name, None, None)
# This is all that `_setup` has left to do. It would also probe every module that the program has loaded.
bootstrap._blocking_on = bootstrap._WeakValueDictionary()

_main: Any = sys.modules.get("__main__")
if getattr(_main, "__loader__", 0) is None:
    _file = getattr(_main, "__file__", "<stdin>")
    _main.__loader__ = bootstrap.BuiltinImporter if _file == "<stdin>" else external.SourceFileLoader("__main__", _file)

_FINDERS = [bootstrap.BuiltinImporter, bootstrap.FrozenImporter, external.PathFinder]
_HOOKS = [_archive_hook, external.FileFinder.path_hook(*external._get_supported_file_loaders())]
vars(sys).setdefault("meta_path", list(_FINDERS))
vars(sys).setdefault("path_hooks", list(_HOOKS))
vars(sys).setdefault("path_importer_cache", {})
