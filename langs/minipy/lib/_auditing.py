"""Audit hooks, and the events that native built-ins raise just by being called."""

import sys

import _tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # It takes a built-in's arguments, and gives those of the event.
    Picker = Callable[..., tuple[Any, ...]]

_hooks: list[Any] = []
_audited: dict[Any, tuple[str, Picker]] = {}


def _all(*args: Any) -> tuple[Any, ...]:
    return args


def _first(*names: str) -> Picker:
    """Picks the leading parameters, which have these names. One that is left out is None, or -1 if it is a descriptor."""

    def pick(*args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return (*args[: len(names)], *(kwargs.get(name, -1 if name.endswith("_fd") else None) for name in names[len(args) :]))

    return pick


def _opening(file: Any, mode: str = "r", *_: Any, **__: Any) -> tuple[Any, ...]:
    posix = __import__("posix")
    ways = {"w": posix.O_CREAT | posix.O_TRUNC, "a": posix.O_CREAT | posix.O_APPEND, "x": posix.O_CREAT | posix.O_EXCL}
    creation = sum(flags for letter, flags in ways.items() if letter in mode)
    access = posix.O_RDWR if "+" in mode else posix.O_WRONLY if creation else posix.O_RDONLY
    return getattr(file, "__fspath__", lambda: file)(), mode.replace("b", "").replace("t", ""), creation | access | posix.O_CLOEXEC


def _table() -> list[tuple[str, str, str, Picker]]:
    """Each row has a module, the names of built-ins in it, their event and its arguments."""
    path, moved = _first("path"), _first("src", "dst", "src_dir_fd", "dst_dir_fd")
    return [
        ("_io", "open", "open", _opening),
        ("_io", "FileIO.__init__", "open", lambda _, *args, **kwargs: _opening(*args, **kwargs)),
        ("posix", "open", "open", lambda path, flags, *_, **__: (path, None, flags)),
        ("posix", "chdir fchdir", "os.chdir", path),
        ("posix", "chmod fchmod", "os.chmod", _first("path", "mode", "dir_fd")),
        ("posix", "chown fchown lchown", "os.chown", _first("path", "uid", "gid", "dir_fd")),
        ("posix", "execv execve", "os.exec", _first("path", "argv", "env")),
        ("posix", "link", "os.link", moved),
        ("posix", "rename replace", "os.rename", moved),
        ("posix", "symlink", "os.symlink", lambda src, dst, *_, dir_fd=-1, **__: (src, dst, dir_fd)),
        ("posix", "mkdir", "os.mkdir", lambda path, mode=0o777, *, dir_fd=-1: (path, mode, dir_fd)),
        ("posix", "remove unlink", "os.remove", _first("path", "dir_fd")),
        ("posix", "rmdir", "os.rmdir", _first("path", "dir_fd")),
        ("posix", "truncate ftruncate", "os.truncate", _first("path", "length")),
        ("posix", "utime", "os.utime", _first("path", "times", "ns", "dir_fd")),
        ("posix", "posix_spawn posix_spawnp", "os.posix_spawn", _first("path", "argv", "env")),
        ("posix", "system", "os.system", _first("command")),
        *(("posix", name, f"os.{name}", path) for name in ("listdir", "scandir")),
        *(("posix", name, f"os.{name}", _all) for name in ("fork", "kill", "killpg", "lockf", "putenv", "unsetenv")),
        ("_socket", "socket.__init__", "socket.__new__", lambda self, family=-1, type=-1, proto=-1, *_, **__: (self, family, type, proto)),
        ("_socket", "socket.bind", "socket.bind", _all),
        ("_socket", "socket.connect socket.connect_ex", "socket.connect", _all),
        ("_socket", "socket.sendto", "socket.sendto", lambda self, *args: (self, args[-1])),
        ("_socket", "socket.sendmsg", "socket.sendmsg", lambda self, *args: (self, args[3] if args[3:] else None)),
        ("_socket", "getaddrinfo", "socket.getaddrinfo", lambda host, port, family=0, type=0, proto=0, flags=0: (host, port, family, type, proto)),
        ("_socket", "gethostbyname gethostbyname_ex", "socket.gethostbyname", _all),
        ("_socket", "getnameinfo", "socket.getnameinfo", _first("sockaddr")),
        *(("_socket", name, f"socket.{name}", _all) for name in ("gethostbyaddr", "gethostname", "sethostname", "getservbyname", "getservbyport")),
        *(("fcntl", name, f"fcntl.{name}", _all) for name in ("fcntl", "flock", "ioctl", "lockf")),
        *(("resource", name, f"resource.{name}", _all) for name in ("setrlimit", "prlimit")),
        ("_signal", "pthread_kill", "signal.pthread_kill", _all),
        *(("gc", name, f"gc.{name}", lambda *args: (args,)) for name in ("get_referents", "get_referrers")),
        ("mmap", "mmap", "mmap.__new__", lambda fileno, length, flags=0, prot=0, access=0, offset=0, **_: (fileno, length, access, offset)),
        ("time", "sleep", "time.sleep", _all),
        ("marshal", "dump", "marshal.dumps", lambda value, file, version=5, **_: (value, version)),
        ("marshal", "dumps", "marshal.dumps", lambda value, version=5, **_: (value, version)),
        ("marshal", "load", "marshal.load", _first()),
        ("marshal", "loads", "marshal.loads", _first("bytes")),
        ("_pickle", "Unpickler.find_class", "pickle.find_class", lambda _, module, name: (module, name)),
    ]  # fmt: skip


def _start() -> None:
    for module, names, event, pick in _table():
        for name in names.split():
            built_in = __import__(module)
            for part in name.split("."):
                built_in = getattr(built_in, part)
            _audited[_tracing.audit_calls(built_in)] = event, pick
    _tracing.start_auditing()


def add_hook(hook: Any) -> None:
    try:
        tell("sys.addaudithook", ())
    except Exception:  # noqa: BLE001
        # That is how an earlier hook forbids later ones.
        return
    if not _hooks:
        _start()
    _hooks.append(hook)


def tell(event: str, arguments: tuple[Any, ...]) -> None:
    for hook in _hooks:
        call = _tracing.call_tracing if getattr(hook, "__cantrace__", False) else _tracing.call_unseen
        call(hook, (event, arguments))


def tell_of_call(built_in: Any, /, *args: Any, **kwargs: Any) -> None:
    event, pick = _audited[built_in]
    try:
        arguments = pick(*args, **kwargs)
    except (TypeError, IndexError, AttributeError):
        # The built-in will refuse these arguments, in its own words.
        return
    tell(event, arguments)


def tell_of_import(name: str) -> None:
    tell("import", (name, None, *(vars(sys).get(it) for it in ("path", "meta_path", "path_hooks"))))
