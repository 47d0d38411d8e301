"""A frame's line stays right as it makes one call after another."""
import sys


def lines():
    frame, found = sys._getframe(1), []
    while frame:
        found.append(frame.f_lineno)
        frame = frame.f_back
    return found


def items():
    yield lines()
    yield lines()


def descend(depth):
    if depth:
        first = descend(depth - 1)
        second = descend(depth - 1)
        return first + second
    frame, source = sys._getframe(), items()
    seen = [lines(), next(source), [frame.f_lineno]]
    return seen + [next(source), [frame.f_lineno]]


results = {str(descend(2)) for _ in range(300)}
print(*results)
