"""The types that the `types` module names."""

import sys

import _runtime
from _collector import async_generator as AsyncGeneratorType
from _generic_alias import GenericAlias
from _generic_alias import Union as UnionType
from _sys import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _generator() -> Any:
    yield


def _closure(held: object) -> Any:
    return lambda: held


class _Slotted:
    __slots__ = ("member",)

    def method(self) -> None:
        pass


def _absent(name: str) -> type:
    """A type of CPython's that no object has here."""
    return type(name, (), {"__module__": "builtins", "__slots__": ()})


FunctionType = LambdaType = type(_generator)
CodeType = type(_generator.__code__)
CellType = type(_closure(None).__closure__[0])
GeneratorType = type(_generator())
CoroutineType = _runtime.coroutine_type
MappingProxyType = type(type.__dict__)
MethodType = type(_Slotted().method)
BuiltinFunctionType = BuiltinMethodType = type(len)
WrapperDescriptorType = MethodDescriptorType = type(str.join)
MethodWrapperType = type(object().__str__)
ClassMethodDescriptorType = _absent("classmethod_descriptor")
CapsuleType = _absent("PyCapsule")
ModuleType = type(sys)
TracebackType = _runtime.traceback_type
FrameType = type(sys._getframe())
GetSetDescriptorType = type(FunctionType.__dict__["__code__"])
MemberDescriptorType = type(_Slotted.__dict__["member"])
EllipsisType = type(Ellipsis)
NoneType = type(None)
NotImplementedType = type(NotImplemented)

__all__ = ["AsyncGeneratorType", "GenericAlias", "SimpleNamespace", "UnionType"]
__all__ += [name for name in list(globals()) if name.endswith("Type") and name not in __all__]
