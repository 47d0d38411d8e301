"""What is made only when it is first asked for is there, however it is asked for."""

import copyreg
import io

names = copyreg.__builtins__
print(names["open"] is io.open, "input" in names, names.get("aiter").__name__, "no_such_name" in names)
print(eval("__builtins__['ExceptionGroup']", {}).__name__)
print({"anext", "breakpoint", "help", "quit"} <= dict(names).keys())


class Text(str):
    pass


for value in ["", 1, 1 << 70, 1.5, [], {}, (), range(1), object(), ValueError()]:
    kind = type(value)
    print(kind.__name__, value.__doc__ == kind.__doc__ == vars(kind)["__doc__"] == dict(vars(kind))["__doc__"])
print(type("".__doc__), Text().__doc__, type(io)("module").__doc__)
