"""Tuples whose items have names, such as `os.stat_result`. They load much faster than `collections.namedtuple`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def record(full_name: str, fields: str, extras: str = "") -> Any:
    """A class of tuples of `fields`. The `extras` follow them in the constructor's sequence, but are only attributes."""
    names, hidden = tuple(fields.split()), tuple(extras.split())

    def construct(cls: Any, sequence: Any, dict: Any = None) -> Any:
        items = tuple(sequence)
        if not len(names) <= len(items) <= len(names) + len(hidden):
            bound = f"an at least {len(names)}" if len(items) < len(names) else f"an at most {len(names) + len(hidden)}"
            raise TypeError(
                f"{full_name}() takes {bound if hidden else f'a {len(names)}'}-sequence ({len(items)}-sequence given)"
            )
        self: Any = tuple.__new__(cls, items[: len(names)])
        if hidden:
            missing = hidden[len(items) - len(names) :]
            self._extras = items[len(names) :] + tuple([dict.get(name) if dict else None for name in missing])
        return self

    def describe(self: Any) -> str:
        return f"{full_name}({', '.join([f'{name}={self[at]!r}' for at, name in enumerate(names)])})"

    def reduce(self: Any) -> Any:
        return type(self), (tuple(self), {name: self._extras[at] for at, name in enumerate(hidden)})

    def item(at: int) -> property:
        return property(lambda self: self[at])

    def extra(at: int, name: str) -> property:
        """One that shares a field's name is a more exact form of it."""
        fallback = names.index(name) if name in names else None
        return property(lambda self: self[fallback] if fallback and self._extras[at] is None else self._extras[at])

    module, _, name = full_name.rpartition(".")
    body: dict[str, Any] = {name: item(at) for at, name in enumerate(names)}
    body |= {name: extra(at, name) for at, name in enumerate(hidden)}
    body.update(__new__=construct, __repr__=describe, __reduce__=reduce, __module__=module, __match_args__=names)
    body.update(n_sequence_fields=len(names), n_fields=len(names) + len(hidden), n_unnamed_fields=0)
    return type(name, (tuple,), body if hidden else {**body, "__slots__": ()})
