"""globals, locals, eval and exec, and function objects made by hand."""

level = "global"


def snapshot(first):
    captured = 2

    def inner():
        return captured

    return sorted(locals()), eval("first + captured"), dir()


print(snapshot(1))


class Body:
    level = "class"
    seen = eval("level"), sorted(name for name in locals() if not name.startswith("__"))


print(Body.seen, locals() is globals(), vars() is globals())

own = {"level": "own"}
exec("def read():\n    return level\ntotal = 0\nfor i in range(3000):\n    total += i", own)
print(own["read"](), own["total"], own["read"].__globals__ is own)
own["level"] = "changed"
print(own["read"]())

code = compile("level + '!'", "<test>", "eval")
print(eval(code), eval(code, own), eval(code, {}, {"level": "local"}), code.co_filename)
print(type(snapshot)(own["read"].__code__, {"level": "made"})())

try:
    eval("len", {"__builtins__": {}})
except NameError as error:
    print(error, error.name)
try:
    exec("x = = 1")
except SyntaxError as error:
    print(error.filename, error.lineno)
