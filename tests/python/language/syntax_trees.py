"""Source text to a tree, and a changed tree to code."""

import ast

SOURCE = """
@staticmethod
async def f(a, /, b=1, *c: int, d, **e) -> None:
    async with a as (b, *c): await f(x for x in y)
match {1: 2}:
    case {1: int(real=a) | [a], **rest} if a: print(f"{a=} {rest!s:>{a + 1}}")
if not 1 < 2: pass
elif b"": pass
else: print((lambda *a: a)(-1, 2.5, 3j, ...)[1:])
"""
tree = ast.parse(SOURCE)
print(ast.dump(tree, include_attributes=True))
exec(compile(tree, "tree", "exec"))
print(ast.literal_eval("{'a': [1, -2.0, (None, b'x')], 2: {3}}"))

tree = ast.parse("x = 1\nprint(x)\n1 / 0")
tree.body[0].targets[0].id = tree.body[1].value.args[0].id = "@odd name"
try:
    exec(compile(ast.increment_lineno(tree, 40), "tree", "exec"), {})
except ZeroDivisionError as error:
    print(error.__traceback__.tb_next.tb_lineno)

one = ast.Constant(1)
for body in [ast.Name("x", ast.Store()), ast.BoolOp(ast.Or(), [one]), ast.Dict([one], []), ast.Pass(), ast.Constant([])]:
    try:
        compile(ast.fix_missing_locations(ast.Expression(body)), "tree", "eval")
    except (TypeError, ValueError) as error:
        print(type(error).__name__)
