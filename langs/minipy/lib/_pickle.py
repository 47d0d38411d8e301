"""The pickler and the unpickler, around the native loops of `_pickling`, which call the private functions."""

import copyreg
import sys

import _pickling  # type: ignore[import-not-found]
from _functions import publish

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn

HIGHEST_PROTOCOL = 5
_MISSING: Any = object()
_registry: Any = copyreg


class PickleError(Exception):
    pass


class PicklingError(PickleError):
    pass


class UnpicklingError(PickleError):
    pass


class PickleBuffer:
    """A buffer that protocol 5 may leave out of the pickle."""

    __module__ = "pickle"
    __slots__ = ("__weakref__", "_view")

    def __init__(self, buffer: Any, /) -> None:
        self._view: memoryview | None = memoryview(buffer)

    def __buffer__(self, flags: int, /) -> memoryview:
        if self._view is None:
            raise ValueError("operation forbidden on released PickleBuffer object")
        return memoryview(self._view)

    def raw(self) -> memoryview:
        view = self.__buffer__(0)
        if not view.contiguous:
            raise BufferError("cannot extract raw buffer from non-contiguous buffer")
        return view.cast("B")

    def release(self) -> None:
        self._view = None

    def __reduce__(self) -> NoReturn:
        raise PicklingError("PickleBuffer can only be pickled with protocol >= 5")


def _protocol_for(protocol: int | None) -> int:
    number = -1 if protocol is None else range(protocol).stop
    if number > HIGHEST_PROTOCOL:
        raise ValueError(f"pickle protocol must be <= {HIGHEST_PROTOCOL}")
    return HIGHEST_PROTOCOL if number < 0 else number


class Pickler:
    """Writes pickles to a binary file."""

    _write: Any = None
    fast = 0

    def __init__(
        self,
        file: Any,
        protocol: int | None = None,
        fix_imports: bool = True,
        buffer_callback: Callable[[PickleBuffer], Any] | None = None,
    ) -> None:
        self._protocol = _protocol_for(protocol)
        if not hasattr(file, "write"):
            raise TypeError("file must have a 'write' attribute")
        if buffer_callback is not None and self._protocol < 5:
            raise ValueError("buffer_callback needs protocol >= 5")
        self._write = file.write
        self._fix_imports = fix_imports
        self._buffer_callback = buffer_callback
        self.bin = int(self._protocol > 0)
        self._positions: dict[int, int] = {}
        self._kept: list[Any] = []

    def clear_memo(self) -> None:
        self._positions, self._kept = {}, []

    @property
    def memo(self) -> dict[int, tuple[int, Any]]:
        """A copy, in the form that the library's own pickler has."""
        return {id(self._kept[position]): (position, self._kept[position]) for position in self._positions.values()}

    @memo.setter
    def memo(self, memo: dict[int, tuple[int, Any]]) -> None:
        if not isinstance(memo, dict):
            raise TypeError(f"'memo' attribute must be a PicklerMemoProxy object or dict, not {type(memo).__name__}")
        self._positions, self._kept = {}, [None] * (max([position for position, _ in memo.values()], default=-1) + 1)
        for position, obj in memo.values():
            self._positions[_pickling.memo_key(obj)] = position
            self._kept[position] = obj

    def persistent_id(self, obj: Any, /) -> Any:
        return None

    def dump(self, obj: Any, /) -> None:
        if self._write is None:
            raise PicklingError(f"Pickler.__init__() was not called by {type(self).__name__}.__init__()")
        identify = self.persistent_id
        is_default = getattr(identify, "__func__", None) is Pickler.persistent_id
        reducer = getattr(self, "reducer_override", None)
        hooks = self._positions, self._kept, self.fast, None if is_default else identify, reducer, self._buffer_callback
        table = getattr(self, "dispatch_table", copyreg.dispatch_table)
        _pickling.save(obj, self._protocol, self._fix_imports, table, self._write, hooks)


def dump(
    obj: Any, file: Any, protocol: int | None = None, *, fix_imports: bool = True, buffer_callback: Any = None
) -> None:
    """Write a pickle of the object to a binary file."""
    Pickler(file, protocol, fix_imports, buffer_callback).dump(obj)


def dumps(obj: Any, protocol: int | None = None, *, fix_imports: bool = True, buffer_callback: Any = None) -> bytes:
    """Return a pickle of the object."""
    if buffer_callback is None:
        return _pickling.save(obj, _protocol_for(protocol), fix_imports, copyreg.dispatch_table)
    import io

    file = io.BytesIO()
    Pickler(file, protocol, fix_imports, buffer_callback).dump(obj)
    return file.getvalue()


def _type_name(obj: Any) -> str:
    cls = type(obj)
    return cls.__qualname__ if cls.__module__ in ("builtins", "__main__") else f"{cls.__module__}.{cls.__qualname__}"


def _add_note(error: BaseException, obj: Any, part: str) -> None:
    """A part that a reduction gave is noted together with the object."""
    error.add_note(f"when serializing {_type_name(obj)} {part}")
    if part != "object" and type(obj) not in (tuple, list, dict, set, frozenset):
        error.add_note(f"when serializing {_type_name(obj)} object")


def _persistent_text(identifier: Any) -> bytes:
    text = str(identifier)
    if not text.isascii():
        raise PicklingError("persistent IDs in protocol 0 must be ASCII strings")
    return text.encode()


def _is_read_only(buffer: PickleBuffer) -> bool:
    view = memoryview(buffer)
    if not view.contiguous:
        raise PicklingError("PickleBuffer can not be pickled when pointing to a non-contiguous buffer")
    return view.readonly


def _reduce_data(data: bytes | bytearray) -> tuple[Any, tuple[Any, ...]]:
    """For the protocols that have no opcode for the type."""
    if not data:
        return type(data), ()
    if isinstance(data, bytearray):
        return bytearray, (bytes(data),)
    import codecs

    return codecs.encode, (data.decode("latin1"), "latin1")


def _new_arguments(obj: Any, maker: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The class, arguments and keywords for `__newobj_ex__`. It is called for `__newobj__` only to say what is wrong."""
    if maker == "__newobj__" and not arguments:
        raise PicklingError("__newobj__ expected at least 1 argument, got 0")
    if maker != "__newobj__" and len(arguments) != 3:
        raise PicklingError(f"__newobj_ex__ expected 3 arguments, got {len(arguments)}")
    places = ("first", type, "class"), ("second", tuple, "tuple"), ("third", dict, "dict")
    for argument, (place, kind, name) in zip(arguments[:1] if maker == "__newobj__" else arguments, places):
        if not isinstance(argument, kind):
            raise PicklingError(f"{place} argument to {maker}() must be a {name}, not {_type_name(argument)}")
    if maker == "__newobj__":
        raise PicklingError(f"first argument to __newobj__() must be {obj.__class__!r}, not {arguments[0]!r}")
    return arguments


def _partial_new(parts: tuple[Any, ...]) -> Any:
    from functools import partial

    cls, arguments, keywords = parts
    return partial(cls.__new__, cls, *arguments, **keywords)


def _follow(holder: Any, path: list[str]) -> Any:
    for name in path:
        holder = getattr(holder, name, _MISSING)
        if holder is _MISSING:
            break
    return holder


def _module(name: str) -> Any:
    module = sys.modules.get(name)
    if module is None:
        __import__(name)
        module = sys.modules[name]
    return module


def _home_of(obj: Any, path: list[str]) -> str:
    """The name of the module in which the path leads to the object."""
    if "<locals>" in path:
        raise PicklingError(f"Can't pickle local object {obj!r}")
    home = getattr(obj, "__module__", None)
    if home is None:
        others = [entry for entry in sys.modules.items() if entry[0] not in ("__main__", "__mp_main__")]
        home = next((name for name, module in others if module is not None and _follow(module, path) is obj), "__main__")
    try:
        found = _follow(_module(home), path)
    except (ImportError, ValueError, KeyError) as error:
        raise PicklingError(f"Can't pickle {obj!r}: {error}")
    if found is not obj:
        complaint = "not found" if found is _MISSING else "not the same object"
        raise PicklingError(f"Can't pickle {obj!r}: it's {complaint} as {home}.{'.'.join(path)}")
    return home


def _reference(obj: Any, name: str | None, protocol: int, fix_imports: bool) -> Any:
    """How to name a global: an extension's code, a list of the module and the name, opcodes, or a reduction."""
    if name is None:
        for singleton in None, NotImplemented, ...:
            if obj is type(singleton):
                return type, (singleton,)
        name = getattr(obj, "__qualname__", None) or obj.__name__
    path = name.split(".")
    home = _home_of(obj, path)
    if protocol >= 2 and (code := _registry._extension_registry.get((home, name))) is not None:
        if not 0 < code < 2**31:
            raise RuntimeError(f"extension code {code} is out of range")
        return int(code)
    if protocol >= 4:
        return [home, name]
    # The older protocols reach a nested name through calls of `getattr`.
    opening = (_global("builtins", "getattr", protocol, fix_imports) + b"(") * (len(path) - 1)
    closing = [b"V" + part.encode("raw-unicode-escape") + b"\ntR" for part in path[1:]]
    return opening + _global(home, path[0], protocol, fix_imports) + b"".join(closing)


def _global(home: str, name: str, protocol: int, fix_imports: bool) -> bytes:
    if protocol < 3 and fix_imports:
        import _compat_pickle as old

        home, name = old.REVERSE_NAME_MAPPING.get((home, name)) or (old.REVERSE_IMPORT_MAPPING.get(home, home), name)
    return b"c%b\n%b\n" % (_identifier(home, "module", protocol), _identifier(name, "global", protocol))


def _identifier(name: str, kind: str, protocol: int) -> bytes:
    try:
        return name.encode("utf-8" if protocol >= 3 else "ascii")
    except UnicodeEncodeError:
        raise PicklingError(f"can't pickle {kind} identifier {name!r} using pickle protocol {protocol}")


class Unpickler:
    """Reads pickles from a binary file."""

    _methods: tuple[Any, ...] = ()
    _protocol = 0

    def __init__(
        self,
        file: Any,
        *,
        fix_imports: bool = True,
        encoding: str = "ASCII",
        errors: str = "strict",
        buffers: Iterable[Any] | None = None,
    ) -> None:
        if not hasattr(file, "read") or not hasattr(file, "readline"):
            raise TypeError("file must have 'read' and 'readline' attributes")
        self._configure(fix_imports, encoding, errors, buffers)
        self._methods = file.read, file.readline, getattr(file, "peek", None)

    def _configure(self, fix_imports: bool, encoding: str, errors: str, buffers: Iterable[Any] | None) -> None:
        self._fix_imports = fix_imports
        self._encoding = encoding
        self._errors = errors
        self._buffers = None if buffers is None else iter(buffers)
        self.memo: dict[int, Any] = {}

    def load(self) -> Any:
        if not self._methods:
            raise UnpicklingError(f"Unpickler.__init__() was not called by {type(self).__name__}.__init__()")
        self._protocol = 0
        return _pickling.load(self, self.memo, *self._methods)

    def find_class(self, module_name: str, global_name: str, /) -> Any:
        """Return the object of this name in this module. A subclass may override it to limit what is loaded."""
        home, name = module_name, global_name
        sys.audit("pickle.find_class", home, name)
        if self._protocol < 3 and self._fix_imports:
            import _compat_pickle as old

            home, name = old.NAME_MAPPING.get((home, name)) or (old.IMPORT_MAPPING.get(home, home), name)
        module = _module(home)
        if self._protocol < 4 or "." not in name:
            return getattr(module, name)
        found = _follow(module, name.split("."))
        if found is _MISSING:
            raise AttributeError(f"Can't resolve path {name!r} on module {home!r}")
        return found

    def persistent_load(self, pid: Any, /) -> Any:
        raise UnpicklingError("A load persistent id instruction was encountered, but no persistent_load function was specified.")

    def _persistent_line(self, line: bytes) -> Any:
        if not line.isascii():
            raise UnpicklingError("persistent IDs in protocol 0 must be ASCII strings")
        return self.persistent_load(line.decode())

    def _old_string(self, data: bytes) -> Any:
        return data if self._encoding == "bytes" else data.decode(self._encoding, self._errors)

    def _quoted_string(self, line: bytes) -> Any:
        if len(line) < 2 or line[0] != line[-1] or line[0] not in b"'\"":
            raise UnpicklingError("the STRING opcode argument must be quoted")
        import codecs

        return self._old_string(codecs.escape_decode(line[1:-1])[0])  # type: ignore[arg-type]

    def _extension(self, code: int) -> Any:
        if code <= 0:
            raise UnpicklingError("EXT specifies code <= 0")
        cache = _registry._extension_cache
        if code not in cache:
            if code not in _registry._inverted_registry:
                raise ValueError(f"unregistered extension code {code}")
            cache[code] = self.find_class(*_registry._inverted_registry[code])
        return cache[code]

    def _next_buffer(self) -> Any:
        if self._buffers is None:
            raise UnpicklingError("pickle stream refers to out-of-band data but no *buffers* argument was given")
        buffer = next(self._buffers, _MISSING)
        if buffer is _MISSING:
            raise UnpicklingError("not enough out-of-band buffers")
        return buffer


def load(
    file: Any, *, fix_imports: bool = True, encoding: str = "ASCII", errors: str = "strict", buffers: Any = None
) -> Any:
    """Return the object of the next pickle in a binary file."""
    return Unpickler(file, fix_imports=fix_imports, encoding=encoding, errors=errors, buffers=buffers).load()


def loads(
    data: Any, /, *, fix_imports: bool = True, encoding: str = "ASCII", errors: str = "strict", buffers: Any = None
) -> Any:
    """Return the object of a pickle."""
    unpickler = object.__new__(Unpickler)
    unpickler._configure(fix_imports, encoding, errors, buffers)
    return _pickling.load(unpickler, unpickler.memo, data)


def _read_only(buffer: Any) -> Any:
    view = memoryview(buffer)
    return buffer if view.readonly else view.toreadonly()


def _instantiate(cls: Any, /, *arguments: Any) -> Any:
    """As Python 2 made instances of its old classes: without `__init__`, unless that has arguments."""
    is_bare = not arguments and isinstance(cls, type) and not hasattr(cls, "__getinitargs__")
    return cls.__new__(cls) if is_bare else cls(*arguments)


def _new_object(cls: Any, arguments: Any, keywords: Any = _MISSING) -> Any:
    opcode, keywords = ("NEWOBJ", {}) if keywords is _MISSING else ("NEWOBJ_EX", keywords)
    for role, value, kind in ("class", cls, type), ("args", arguments, tuple), ("kwargs", keywords, dict):
        if not isinstance(value, kind):
            raise UnpicklingError(f"{opcode} {role} argument must be a {kind.__name__}, not {type(value).__name__}")
    return cls.__new__(cls, *arguments, **keywords)


publish(globals())
