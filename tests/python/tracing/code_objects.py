"""What tools read of code objects, and make from them."""
import cProfile
import dis
import inspect
import io
import marshal
import pstats
import sys
import types

LIMIT = 3


def sample(items, scale=2):
    """Doubles."""
    total = 0
    for item in items:
        if item > LIMIT:
            total += abs(item) * scale
    return lambda: (total, "text", sys.maxsize > 0)


code = sample.__code__
print(sorted({line - code.co_firstlineno for _, _, line in code.co_lines() if line}))
print(len(list(code.co_positions())) * 2 == len(code.co_code) == list(code.co_lines())[-1][1])
print([it.argval for it in dis.get_instructions(sample) if it.opname == "LOAD_GLOBAL"], inspect.getclosurevars(sample).globals)
instructions = list(dis.Bytecode(sample))
print(all(code.co_code[it.offset] == it.opcode == dis.opmap[it.opname] for it in instructions))
print({it.argval for it in instructions if it.opcode in dis.hasjrel} == set(dis.findlabels(code.co_code)))
listing = io.StringIO()
dis.dis(sample, file=listing)
print(all(word in listing.getvalue() for word in ("RETURN_VALUE", "FOR_ITER", "LIMIT", "Disassembly of <code object <lambda>")))

far = compile("for x in y:\n" + "    z = x + 1\n" * 400, "far", "exec")
jumps = [it for it in dis.get_instructions(far) if it.opcode in dis.hasjrel]
print({it.argval for it in jumps} == set(dis.findlabels(far.co_code)), len(jumps))

try:
    sample([1, "x"])
except TypeError as error:
    entry = error.__traceback__.tb_next
    print(list(code.co_positions())[entry.tb_lasti // 2][2:])

fields = """argcount posonlyargcount kwonlyargcount nlocals stacksize flags code consts names varnames filename name qualname
firstlineno linetable exceptiontable freevars cellvars"""
rebuilt = types.CodeType(*(getattr(code, f"co_{name}") for name in fields.split()))
inner = next(it for it in code.co_consts if isinstance(it, types.CodeType))
retexted = inner.replace(co_consts=tuple("other" if it == "text" else it for it in inner.co_consts))
for copy in (
    rebuilt,
    marshal.loads(marshal.dumps(code)),
    code.replace(co_names=tuple("float" if it == "abs" else it for it in code.co_names)),
    code.replace(co_consts=tuple(retexted if it is inner else it for it in code.co_consts)),
):
    print(copy == code, types.FunctionType(copy, globals(), argdefs=(2,))([1, 5])())


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(abs(n - 2))


with cProfile.Profile() as profile:
    fibonacci(14)
    [].append(1)
for (_, _, name), (primitive, calls, own, total, callers) in sorted(pstats.Stats(profile).stats.items(), key=lambda it: it[0][2]):
    print(name, primitive, calls, 0 <= own <= total, sorted(caller[2] for caller in callers))
