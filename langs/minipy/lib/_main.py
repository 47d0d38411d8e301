"""The less common work of the command, before and after the program."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_sys: Any = sys
# The -X options in force.
extras: dict[str, Any] = {}


def _by_name(extras: list[str]) -> dict[str, Any]:
    return {name: value if is_set else True for name, is_set, value in (it.partition("=") for it in extras)}


def apply_options(given: list[str], implied: list[str], hash_check: str | None) -> None:
    """The lists are the operands of -X, and those that variables of the environment stand for."""
    _sys._xoptions = _by_name(given)
    extras.update(_by_name(implied + given))
    if "int_max_str_digits" in extras:
        try:
            sys.set_int_max_str_digits(int(extras["int_max_str_digits"]))
        except (ValueError, OverflowError):
            source = "-X int_max_str_digits" if "int_max_str_digits" in sys._xoptions else "PYTHONINTMAXSTRDIGITS"
            sys.exit(f"minipy: {source}: invalid limit; must be >= 640 or 0 for unlimited.")
    if "pycache_prefix" in extras:
        prefix = extras["pycache_prefix"]
        sys.pycache_prefix = prefix if prefix not in ("", True) else None
    if (frozen := extras.get("frozen_modules", "off")) not in ("on", "off", "", True):
        sys.exit('minipy: bad value for option -X frozen_modules (expected "on" or "off")')
    if hash_check or frozen != "off":
        __import__("_importing")
        settings: Any = sys.modules["_imp"]
        settings.check_hash_based_pycs = hash_check or "default"
        settings._frozen = settings._frozen_by_default = frozen != "off"
    if "dev" in extras:
        _sys.warnoptions.insert(0, "default")
    if "dev" in extras or "faulthandler" in extras:
        __import__("faulthandler").enable()
    _sys.warnoptions[:] = dict.fromkeys(sys.warnoptions)
    if sys.warnoptions:
        __import__("warnings")


def run_compiled(contents: bytes) -> None:
    """Runs a `.pyc` file as the main program."""
    external, main = __import__("_importing").external, sys.modules["__main__"]
    if not contents.startswith(external.MAGIC_NUMBER):
        raise RuntimeError("Bad magic number in .pyc file")
    try:
        code = external._compile_bytecode(contents[16:])
    except (EOFError, ValueError, ImportError):
        raise RuntimeError("Bad code object in .pyc file") from None
    main.__loader__ = external.SourcelessFileLoader("__main__", main.__file__)
    exec(code, vars(main))  # noqa: S102 (it is the program)


def _shut_down(module: str, function: str) -> None:
    try:
        if sys.modules.get(module) is not None:
            getattr(sys.modules[module], function)()
    except BaseException as error:  # noqa: BLE001 (nothing is left to catch it)
        __import__("_sys").report_unraisable(error, None, f"Exception ignored on {module} shutdown")


def run_exit_handlers() -> None:
    _shut_down("greenlet", "_shutdown")
    _shut_down("threading", "_shutdown")
    _shut_down("atexit", "_run_exitfuncs")


def end_forked_thread() -> None:
    """Ends a child process whose main thread is not the one that ran the program."""
    _shut_down("_thread", "_shutdown")
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    finally:
        __import__("posix")._exit(0)


def run_module(name: str, sets_argv: bool) -> None:
    """Runs `-m NAME`. Tools tell that from a script by the outermost frame, whose file is in no folder."""
    runpy = __import__("runpy")
    for function in (runpy._run_module_as_main, runpy._run_code):
        function.__code__ = function.__code__.replace(co_filename="<frozen runpy>")
    runpy._run_module_as_main(name, sets_argv)
