"""Loads mutated pickles and marshalled data, which may raise but must not crash or hang: `pickles.py SEED ROUNDS`.

Whatever loads is written again. Only harmless names can be found.
"""

import array
import collections
import copyreg
import io
import marshal
import pickle
import random
import sys
import warnings
from typing import Any


class Sealed(type):
    """A stream may set the attributes of a class that it has found, which would spoil later rounds."""

    def __setattr__(cls, name: str, value: Any) -> None:
        raise AttributeError(name)


class Plain(metaclass=Sealed):
    pass


class Slotted(metaclass=Sealed):
    __slots__ = ("first", "second")


class Items(list[Any], metaclass=Sealed):
    def __setstate__(self, state: Any) -> None:
        self.state = state


def sized(kind: type) -> Any:
    """`bytes` or `bytearray`, but for the call with a count, which could take all the memory."""
    return lambda data=b"", *rest: kind(b"" if isinstance(data, int) else data, *rest)


HARMLESS: dict[str, Any] = {
    each.__name__: each
    for each in (Plain, Slotted, Items, object, set, frozenset, list, dict, complex, slice, ValueError, OSError)
} | {
    "bytes": sized(bytes),
    "bytearray": sized(bytearray),
    "iter": lambda items: iter(items),
    "encode": lambda text, encoding: text.encode("latin-1"),
    "Ellipsis": ...,
    "deque": collections.deque,
    "OrderedDict": collections.OrderedDict,
    "array": array.array,
    "_array_reconstructor": vars(array)["_array_reconstructor"],
    "_reconstructor": vars(copyreg)["_reconstructor"],
}
OPCODES = b"().012FIJKLMNPQRSTUVXabcd}eghijl]opqrst)uGBC" + bytes(range(0x80, 0x99))
TAGS = b"0NFTS.iIlfgxysutaAzZ()[{<>:cr"


class Careful(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in HARMLESS:
            raise pickle.UnpicklingError(name)
        return HARMLESS[name]

    def persistent_load(self, pid: Any) -> Any:
        return pid


def make_value(rng: random.Random, depth: int, made: list[Any], is_plain: bool) -> Any:
    def parts() -> list[Any]:
        return [make_value(rng, depth - 1, made, is_plain) for _ in range(rng.randrange(5))]

    scalars = [None, True, ..., rng.getrandbits(rng.choice([4, 12, 31, 63, 200])) - 5, rng.random(), 2j]
    scalars += ["text", "é\n\\\ud800\U0001f600", rng.randbytes(rng.randrange(5)), rng.choice(made)]
    value: Any
    match rng.randrange(5 if is_plain else 11) if depth else 0:
        case 0:
            return rng.choice(scalars)
        case 1:
            made.append(value := [])
            value += parts()
        case 2:
            value = tuple(parts())
        case 3:
            value = dict(zip("abcd", parts()))
        case 4:
            value = rng.choice([set, frozenset])(rng.sample(scalars[:-1], 3))
        case 5:
            made.append(value := Plain())
            vars(value).update(zip("abcd", parts()))
        case 6:
            value = Slotted()
            value.first = parts()  # type: ignore[attr-defined]
        case 7:
            value = rng.choice([Items, collections.deque, iter, ValueError])(parts())
        case 8:
            value = collections.OrderedDict(enumerate(parts()))
        case 9:
            value = array.array(rng.choice("bHiqd"), range(rng.randrange(4)))
        case _:
            value = bytearray(rng.randbytes(3))
    made.append(value)
    return value


def mutate(rng: random.Random, data: bytes, codes: bytes) -> bytes:
    result = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 2, 5])):
        start = rng.randrange(len(result) + 1)
        span = slice(start, start + rng.choice([0, 1, 1, 4, 30]))
        source = rng.randrange(len(data))
        pieces = [b"", rng.randbytes(1), bytes([rng.choice(codes)]), data[source : source + 20], b"\xff" * 8, b"\n"]
        result[span] = rng.choice(pieces)
    return bytes(result)


def try_pickle(rng: random.Random) -> None:
    protocol = rng.randrange(6)
    try:
        whole = pickle.dumps(make_value(rng, 3, [0], False), protocol, fix_imports=False)
    except TypeError:
        assert protocol < 2
        return
    # Without its frame, a stream that has changed length gets past the first check.
    data = mutate(rng, whole[:2] + whole[11:] if whole[2:3] == b"\x95" and rng.random() < 0.8 else whole, OPCODES)
    file: Any = io.BytesIO(data)
    if rng.random() < 0.5:
        file = io.BufferedReader(file, rng.choice([1, 7, 4096]))
    try:
        value = Careful(file, encoding=rng.choice(["ASCII", "bytes"]), buffers=[bytearray(2), b"ab"]).load()
        again = pickle.dumps(value, protocol, fix_imports=False)
    except Exception:
        assert data != whole, data
        return
    if data == whole:
        Careful(io.BytesIO(again)).load()


def try_marshal(rng: random.Random) -> None:
    whole = marshal.dumps(make_value(rng, 3, [0], True), rng.randrange(3, 6))
    data = mutate(rng, whole, TAGS + bytes(tag | 0x80 for tag in TAGS))
    try:
        value = marshal.loads(data) if rng.random() < 0.5 else marshal.load(io.BytesIO(data))
    except (ValueError, EOFError, TypeError, OverflowError):
        assert data != whole, data
        return
    marshal.dumps(value)


def main() -> None:
    warnings.simplefilter("ignore")
    seed, rounds = map(int, sys.argv[1:])
    rng = random.Random(seed)
    for _ in range(rounds):
        try_pickle(rng)
        try_marshal(rng)


main()
