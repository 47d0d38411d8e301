"""Exception groups, and what `except*` does with them."""

from _generic_alias import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


class BaseExceptionGroup(BaseException):
    """Several exceptions that are raised together, under one message. `except*` picks among them."""

    __module__ = "builtins"
    __slots__ = ("_exceptions", "_message")
    __class_getitem__: Any = classmethod(GenericAlias)
    _message: str
    _exceptions: tuple[BaseException, ...]
    message = property(lambda self: self._message)
    exceptions = property(lambda self: self._exceptions)

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) != 2:
            raise TypeError(f"BaseExceptionGroup.__new__() takes exactly 2 arguments ({len(args)} given)")
        message, members = args
        if not isinstance(message, str):
            found = "None" if message is None else type(message).__name__
            raise TypeError(f"BaseExceptionGroup.__new__() argument 1 must be str, not {found}")
        if isinstance(members, dict) or not hasattr(type(members), "__getitem__"):
            raise TypeError("second argument (exceptions) must be a sequence")
        members = tuple(members)
        if not members:
            raise ValueError("second argument (exceptions) must be a non-empty sequence")
        for index, member in enumerate(members):
            if not isinstance(member, BaseException):
                raise ValueError(f"Item {index} of second argument (exceptions) is not an exception")  # noqa: TRY004
        made: Any = cls
        if all(isinstance(member, Exception) for member in members):
            made = ExceptionGroup if cls is BaseExceptionGroup else cls
        elif issubclass(cls, Exception):
            holder = "an ExceptionGroup" if cls is ExceptionGroup else repr(cls.__name__)
            raise TypeError(f"Cannot nest BaseExceptions in {holder}")
        self = BaseException.__new__(made, *args)
        self._message, self._exceptions = message, members
        return self

    def __str__(self) -> str:
        count = len(self._exceptions)
        return f"{self._message} ({count} sub-exception{'s' * (count > 1)})"

    def derive(self, exceptions: Any, /) -> Any:
        return BaseExceptionGroup(self._message, exceptions)

    def split(self, condition: Any, /) -> tuple[Any, Any]:
        return _split(self, _matcher(condition), wants_rest=True)

    def subgroup(self, condition: Any, /) -> Any:
        return _split(self, _matcher(condition), wants_rest=False)[0]


class ExceptionGroup(BaseExceptionGroup, Exception):
    """A group that has only instances of Exception, and is one itself."""

    __module__ = "builtins"


def _are_exception_classes(classes: Any) -> bool:
    members = classes if type(classes) is tuple else (classes,)
    return all(isinstance(each, type) and issubclass(each, BaseException) for each in members)


def _matcher(condition: Any) -> Callable[[BaseException], Any]:
    if _are_exception_classes(condition):
        return lambda error: isinstance(error, condition)
    if callable(condition) and not isinstance(condition, type):
        return lambda error: condition(error)
    raise TypeError(
        "expected an exception type, a tuple of exception types, or a callable (other than a class)"
    )


def _split(
    error: BaseException, matches: Callable[[BaseException], Any], wants_rest: bool
) -> tuple[Any, Any]:
    if matches(error):
        return error, None
    if not isinstance(error, BaseExceptionGroup):
        return None, error
    parts = [_split(member, matches, wants_rest) for member in error._exceptions]
    return _subset(error, [part[0] for part in parts]), _subset(
        error, [part[1] for part in parts if wants_rest]
    )


def _subset(group: BaseExceptionGroup, members: list[Any]) -> Any:
    members = [member for member in members if member is not None]
    if not members:
        return None
    part = group.derive(members)
    if not isinstance(part, BaseExceptionGroup):
        raise TypeError("derive must return an instance of BaseExceptionGroup")
    part.__traceback__, part.__context__, part.__cause__ = (
        group.__traceback__,
        group.__context__,
        group.__cause__,
    )
    notes = getattr(group, "__notes__", None)
    if notes is not None and hasattr(type(notes), "__getitem__"):
        part.__notes__ = list(notes)
    return part


def match_group(error: BaseException | None, classes: Any) -> tuple[Any, Any]:
    """What one `except*` clause catches, and what it leaves."""
    if not _are_exception_classes(classes):
        raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    if any(
        issubclass(each, BaseExceptionGroup) for each in (classes if type(classes) is tuple else (classes,))
    ):
        raise TypeError("catching ExceptionGroups with except* is not allowed. Use except instead.")
    if isinstance(error, BaseExceptionGroup):
        return (error, None) if isinstance(error, classes) else error.split(classes)[:2]
    if isinstance(error, classes):
        return BaseExceptionGroup("", (error,)).with_traceback(error.__traceback__), None
    return None, error


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error._exceptions:
            yield from _leaves(member)
    else:
        yield error


def prepare_reraise(original: BaseException, left: list[BaseException | None]) -> Any:
    """What a `try` statement with `except*` raises, given what its clauses raised and what none caught."""
    errors = [error for error in left if error is not None]
    if not isinstance(original, BaseExceptionGroup):
        return errors[0] if errors else None

    def is_part(error: BaseException) -> bool:
        links = ("__traceback__", "__context__", "__cause__")
        return all(getattr(error, link) is getattr(original, link) for link in links)

    kept = {id(leaf) for error in errors if is_part(error) for leaf in _leaves(error)}
    reraised = _split(original, lambda error: id(error) in kept, wants_rest=False)[0]
    errors = [error for error in errors if not is_part(error)] + ([] if reraised is None else [reraised])
    return BaseExceptionGroup("", errors) if len(errors) > 1 else errors[0] if errors else None
