"""Parameterised built-in types, unions, exception groups and context variables."""

import contextvars
import types

alias = dict[str, list[int]]
print(alias, alias.__origin__, alias.__args__, alias(a=[1]), tuple[()], type[int], alias == dict[str, list[int]])
union = int | None | list[int] | int
print(union, union == None | int | list[int], isinstance(5, int | str), issubclass(bytes, int | str))
print(type(alias) is types.GenericAlias, type(union) is types.UnionType, types.SimpleNamespace(a=1))


class Numbers(list[int]):
    pass


print(Numbers.__bases__, Numbers.__orig_bases__)

group = ExceptionGroup("outer", [ValueError(1), ExceptionGroup("inner", [KeyError(2), ValueError(3)])])
print(group, repr(group.split(ValueError)), group.subgroup(OSError))
print(type(BaseExceptionGroup("", [KeyboardInterrupt()])), type(BaseExceptionGroup("", [KeyError()])))

variable = contextvars.ContextVar("variable", default=0)
token = variable.set(1)
context = contextvars.copy_context()
context.run(variable.set, 2)
print(variable.get(), context[variable])
variable.reset(token)
print(variable.get())
