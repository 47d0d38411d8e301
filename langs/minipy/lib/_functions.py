"""Makes Python functions act as built-in ones, which do not become methods when a class has them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class builtin_function_or_method:
    __slots__ = ("__dict__", "__weakref__", "__wrapped__")

    def __init__(self, function: Any, name: str, module: str) -> None:
        self.__wrapped__ = function
        vars(self).update(__name__=name, __qualname__=name, __module__=module, __doc__=function.__doc__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __reduce__(self) -> Any:
        return vars(self)["__name__"]

    def __repr__(self) -> str:
        return f"<built-in function {vars(self)['__name__']}>"


def publish(names: dict[str, Any], module: str = "") -> None:
    """Converts the public functions that a module has defined."""
    for name, value in list(names.items()):
        if type(value) is type(publish) and name[0] != "_" and value.__globals__ is names:
            names[name] = builtin_function_or_method(value, name, module or names["__name__"])
