"""inspect, tokenize, traceback, dataclasses and typing on ordinary definitions."""

import dataclasses
import inspect
import io
import tokenize
import traceback
import typing


def sample(a: int, /, b=(1, 2.5e3), *rest, key: str = "k", **extra) -> None:
    """A docstring
    of two lines."""
    # A comment.

    if a:
        return {b: 0x1F}[a]


print(inspect.signature(sample), inspect.stack()[0].function)
source = inspect.getsource(sample)
for each in tokenize.generate_tokens(io.StringIO(source).readline):
    print(tokenize.tok_name[each.type], repr(each.string), each.start, each.end)

try:
    sample(1)
except KeyError as error:
    print([(entry.name, entry.lineno, entry.line) for entry in traceback.extract_tb(error.__traceback__)])


@dataclasses.dataclass(order=True)
class Link:
    size: int
    following: Link | None = None
    count: typing.ClassVar[int] = 0


print(Link(1, Link(2)), Link(1) < Link(2), [field.name for field in dataclasses.fields(Link)])
print(typing.get_type_hints(Link))
