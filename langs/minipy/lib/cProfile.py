"""Profiles a program: how often each function is called, and how long it takes. `pstats` shows the results."""

import os
import sys

import _lsprof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

__all__ = ["Profile", "run", "runctx"]


def label(code: Any) -> tuple[str, int, str]:
    """The key of a function in `pstats`."""
    return ("~", 0, code) if isinstance(code, str) else (code.co_filename, code.co_firstlineno, code.co_name)


class Profile(_lsprof.Profiler):
    """A profiler, which is also a context manager."""

    def __enter__(self) -> Self:
        self.enable()
        return self

    def __exit__(self, *_: object) -> None:
        self.disable()

    def snapshot_stats(self) -> None:
        """Sets `stats` from what has been counted so far."""
        entries = self.getstats()
        self.stats: dict[Any, Any] = {
            label(it.code): (it.callcount - it.reccallcount, it.callcount, it.inlinetime, it.totaltime, {}) for it in entries
        }
        for caller in entries:
            for it in caller.calls or ():
                if label(it.code) in self.stats:
                    callers, key = self.stats[label(it.code)][4], label(caller.code)
                    figures = it.callcount, it.callcount - it.reccallcount, it.inlinetime, it.totaltime
                    callers[key] = tuple(map(sum, zip(figures, callers.get(key, (0, 0, 0, 0)), strict=True)))

    def create_stats(self) -> None:
        """Stops, and sets `stats`."""
        self.disable()
        self.snapshot_stats()

    def print_stats(self, sort: Any = -1) -> None:
        """Prints the results, sorted by one key of `pstats` or a tuple of them."""
        keys = sort if isinstance(sort, tuple) else (sort,)
        __import__("pstats").Stats(self).strip_dirs().sort_stats(*keys).print_stats()

    def dump_stats(self, file: Any) -> None:
        """Writes the results where `pstats.Stats` can read them."""
        self.create_stats()
        with open(file, "wb") as output:
            __import__("marshal").dump(self.stats, output)

    def runcall(self, func: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Profiles one call, and gives its result."""
        with self:
            return func(*args, **kwargs)

    def runctx(self, cmd: Any, globals: Any, locals: Any) -> Self:
        """Profiles a statement."""
        self.runcall(exec, cmd, globals, locals)
        return self

    def run(self, cmd: Any) -> Self:
        """Profiles a statement in the module `__main__`."""
        return self.runctx(cmd, vars(sys.modules["__main__"]), None)


def runctx(statement: Any, globals: Any, locals: Any, filename: Any = None, sort: Any = -1) -> None:
    """Profiles a statement, and prints the results or writes them to a file."""
    profile = Profile()
    try:
        profile.runctx(statement, globals, locals)
    except SystemExit:
        pass
    finally:
        if filename is None:
            profile.print_stats(sort)
        else:
            profile.dump_stats(filename)


def run(statement: Any, filename: Any = None, sort: Any = -1) -> None:
    """As `runctx`, in the module `__main__`."""
    runctx(statement, vars(sys.modules["__main__"]), None, filename, sort)


def main() -> None:
    argparse, pstats = __import__("argparse"), __import__("pstats")
    parser = argparse.ArgumentParser("cProfile", description="Profiles a script or a module.")
    parser.add_argument("-o", "--outfile", type=os.path.abspath, help="write the results to this file, for pstats")
    parser.add_argument("-s", "--sort", choices=sorted(pstats.Stats.sort_arg_dict_default), default="cumulative", metavar="KEY")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module's name")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    sys.argv[:] = [options.program, *options.arguments]
    if options.is_module:
        statement = "run_module(program, run_name='__main__', alter_sys=True)"
    else:
        sys.path.insert(0, os.path.dirname(options.program))
        statement = "run_path(program, run_name='__main__')"
    runctx(statement, {**vars(__import__("runpy")), "program": options.program}, None, options.outfile, options.sort)


if __name__ == "__main__":
    main()
