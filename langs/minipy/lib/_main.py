"""The less common work of the command, before and after the program."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_sys: Any = sys


def apply_options(extras: list[str]) -> None:
    """`extras` are the operands of -X."""
    _sys._xoptions = {name: value if is_set else True for name, is_set, value in (it.partition("=") for it in extras)}
    if "int_max_str_digits" in sys._xoptions:
        sys.set_int_max_str_digits(int(sys._xoptions["int_max_str_digits"]))
    if isinstance(prefix := sys._xoptions.get("pycache_prefix"), str):
        sys.pycache_prefix = prefix
    if "dev" in sys._xoptions:
        _sys.warnoptions.insert(0, "default")
    if sys.warnoptions:
        __import__("warnings")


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
