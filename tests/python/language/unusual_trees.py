"""Syntax trees that no source text gives, and the options of `ast.parse`."""
import ast


def run(source, **changes):
    """Runs the source with other names and constants in place of those given."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field, value in ast.iter_fields(node):
            if isinstance(value, str) and value in changes:
                setattr(node, field, changes[value])
    names = {}
    exec(compile(tree, "<tree>", "exec"), names)
    return names["result"]


SCOPES = """
class C[T]:
    v: int = 1
    if v:
        w: T
    def f(self, v):
        return [super().__init__() or v for _ in "a"], list(v for _ in "a"), sorted(locals())
result = C().f(2), vars(C)["v"], C.__annotations__, C.f.__code__.co_varnames[:2]
"""
for name in ".1", ".class", ".namespace", "<reached>", "<type parameters>", "a b", "":
    print(run(SCOPES, v=name))

print(run("result = 'v'", v=(1, frozenset([(2,)]), frozenset())))
print(run("import os.path as v\nresult = v.sep", v="a.b"))

ANNOTATIONS = """f'{a!r:>{b}}{{ {c=}' lambda~a,/,b=1,*c,d,**e:0 lambda*,a:0 [a~for~a,b~in~c~if~d] f(a~for~a~in~b)
    {a:b~for~a~in~(c~if~d~else~e)} (a~for~a~in~b) t'{a}b' a[1:2,*b]"""
for text in ANNOTATIONS.replace("{{ ", "{{~").split():
    print(run(f"from __future__ import annotations\ndef f(a: {text.replace('~', ' ')}): pass\nresult = f.__annotations__"))

TYPED = """
def f(a,  # type: int
      b=1):  # type: ignore[misc]
    # type: (...) -> str
    for c in (d):  # type: float
        e = (1)  # type: bool
    with g as h:  # type: bytes
        pass
"""
tree = ast.parse(TYPED, type_comments=True)
print([(type(node).__name__, node.type_comment) for node in ast.walk(tree) if "type_comment" in node._fields], tree.type_ignores)

for source, minor in ("(a := 1)", 7), ("(a := 1)", 8), ("type A = B", 11), ("with (a as b, c as d): pass", 8):
    try:
        print(type(ast.parse(source, feature_version=(3, minor))).__name__)
    except SyntaxError:
        print("refused")
