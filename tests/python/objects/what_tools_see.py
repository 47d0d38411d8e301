"""What linters, test tools and serialisers ask of built-in objects."""
import builtins
import codecs
import inspect
import io
import json
import operator
import sys
import types
import typing


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except Exception as error:
        return type(error).__name__, str(error)


def kind_of_error(action, *arguments):
    return outcome(action, *arguments)[0]


print([str(inspect.signature(it)) for it in (map, sorted, operator.itemgetter, operator.methodcaller)])
print({kind_of_error(inspect.signature, it) for it in (dict, int, range, max, getattr, bytearray)})
print(inspect.signature(type("Plain", (), {})), [[*inspect.signature(it).parameters] for it in (property, io.BufferedReader)])
print([getattr(builtins, name) for name in ("None", "True", "False")])
print(type(__builtins__).__name__, json.__builtins__ is vars(builtins))

module = types.ModuleType("made")
print(module)
module.__loader__ = "a loader"
print(module)


class Annotated:
    __annotate__ = staticmethod(lambda format: {"a": int})


print(type(Annotated.__annotate__).__name__, Annotated.__annotations__)


class Sized:
    def __sizeof__(self):
        return self.size

    def __getattribute__(self, name):
        return -1 if name == "size" else None


print(outcome(sys.getsizeof, Sized()), sys.getsizeof(int) > 0)
print(outcome(types.new_class, "Sub", (typing.TypeVar,)))
print(outcome(types.new_class, "Sub", (typing.ParamSpec("P").args,)))
type Row[*Ts] = tuple[*Ts]
print([*Row], {"winreg", "json"} <= sys.stdlib_module_names)

print(outcome(operator.delitem, (), 0), outcome(operator.delitem, types.MappingProxyType({}), "a"))
print(kind_of_error(delattr, codecs.getincrementalencoder("gbk")(), "errors"))
print(kind_of_error(delattr, io.TextIOWrapper(io.BytesIO()), "_CHUNK_SIZE"))
codecs.register_error("far", lambda error: ("", 1 << 70))
print(kind_of_error(b"\xff".decode, "gbk", "far"))

for source in (b"\xff\0", b"# coding: ascii\n'\xe9'", b"\n\xe9"):
    try:
        compile(source, "<text>", "exec")
    except SyntaxError as error:
        print(error.lineno, error.msg)

data = bytearray(b"-" * 5 + b"a" + b"-" * 100 + b"a")
del data[:2]
print([data.find(ord("a"), *limits) for limits in [(), (3,), (4,), (0, 3), (4, 104), (-1,), (9, 2), (200,)]])
