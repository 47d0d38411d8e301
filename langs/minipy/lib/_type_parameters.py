"""What compiled code calls for type parameters and `type` statements.

Bounds, defaults and values arrive as functions, which run when the attribute is first read.
"""

from _typing import Generic, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _defer(made: Any, module: str = "typing", **evaluators: Any) -> Any:
    made.__module__ = module
    made._deferred = {name: evaluate for name, evaluate in evaluators.items() if evaluate is not None}
    for name in made._deferred:
        delattr(made, name)
    return made


def variable(name: str, default: Any, bound: Any = None) -> Any:
    return _defer(TypeVar(name, infer_variance=True), __default__=default, __bound__=bound)


def constrained_variable(name: str, default: Any, constraints: Any) -> Any:
    return _defer(TypeVar(name, infer_variance=True), __default__=default, __constraints__=constraints)


def variable_tuple(name: str, default: Any) -> Any:
    return _defer(TypeVarTuple(name), __default__=default)


def parameter_specification(name: str, default: Any) -> Any:
    return _defer(ParamSpec(name, infer_variance=True), __default__=default)


def alias(name: str, value: Any, parameters: tuple[Any, ...] = ()) -> Any:
    made = TypeAliasType(name, None, type_params=parameters)
    return _defer(made, value.__globals__.get("__name__"), __value__=value)


def with_generic_base(build_class: Any, parameters: tuple[Any, ...]) -> Any:
    """`build_class`, with `Generic[...]` as one more base."""
    arguments = tuple(next(iter(each)) if isinstance(each, TypeVarTuple) else each for each in parameters)
    base = Generic.__class_getitem__(arguments)
    return lambda *args, **keywords: build_class(*args, base, **keywords)
