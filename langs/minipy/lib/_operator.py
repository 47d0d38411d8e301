"""What `operator` does not define itself. Its own functions are Python, and so traces inline them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["index"]


def index(a: Any, /) -> int:
    """Same as a.__index__(), but the result is exactly an int."""
    return range(a).stop


def _compare_digest(a: Any, b: Any, /) -> bool:
    """Return a == b, without stopping at the first difference."""
    if isinstance(a, str) and isinstance(b, str):
        if not (a.isascii() and b.isascii()):
            raise TypeError("comparing strings with non-ASCII characters is not supported")
        a, b = str.encode(a), str.encode(b)
    left, right = bytes(memoryview(a)), bytes(memoryview(b))
    difference = len(left) ^ len(right)
    for first, second in zip(right if difference else left, right):
        difference |= first ^ second
    return difference == 0
