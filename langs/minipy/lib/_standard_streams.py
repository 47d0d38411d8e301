"""`sys.stdin`, `sys.stdout` and `sys.stderr`, each of which is made when it is first asked for."""

import _io

import _runtime
import _system
from _stream_bases import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IS_UNBUFFERED = bool(_runtime.flag("u"))


class _SharedOutput(_io.BufferedWriter):
    """Writes to the buffer that `print` uses."""

    __module__ = "_io"

    def write(self, data: Any, /) -> int:
        data = contents(data)
        self._open("write to")  # type: ignore[attr-defined]
        _runtime.write_stdout(data)
        if _IS_UNBUFFERED:
            _runtime.flush_stdout()
        return len(data)

    def flush(self) -> None:
        self._open("flush of")  # type: ignore[attr-defined]
        _runtime.flush_stdout()

    def tell(self) -> int:
        self.flush()
        return super().tell()

    def seek(self, target: int, whence: int = 0, /) -> int:
        self.flush()
        return super().seek(target, whence)

    def close(self) -> None:
        _runtime.set_plain_stdout(None)
        super().close()


_SharedOutput.__name__ = _SharedOutput.__qualname__ = "BufferedWriter"


def make(name: str) -> Any:
    """The stream, or None if the process was started without it."""
    number = ["stdin", "stdout", "stderr"].index(name)
    try:
        raw = _io.FileIO(number, "w" if number else "r", closefd=False)
    except OSError:
        return None
    raw.name = f"<{name}>"
    setting = b"" if _runtime.flag("E") else dict(_system.environment()).get(b"PYTHONIOENCODING", b"")
    encoding, _, errors = setting.decode().partition(":")
    errors = "backslashreplace" if name == "stderr" else errors or ("strict" if encoding else "surrogateescape")
    is_direct, is_plain = bool(number) and _IS_UNBUFFERED, name == "stdout" and not setting
    kinds: list[Any] = [_io.BufferedReader, _SharedOutput, _io.BufferedWriter]
    buffer = raw if is_direct and name == "stderr" else kinds[number](raw)
    by_line = not is_direct and (name == "stderr" or raw.isatty())
    stream: Any = _io.TextIOWrapper(buffer, encoding or "utf-8", errors, "\n", by_line, is_direct)
    stream.mode = "w" if number else "r"
    if is_plain:
        stream._is_stdout = True
        _runtime.set_plain_stdout(stream)
    return stream
