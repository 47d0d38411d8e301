"""`ast.parse` reads the signatures of type comments."""
import ast

for text in [
    "() -> int", "(int, List[a, b], *str, **Any) -> Dict[str, int]", "(...) -> None", "(**a) -> (b, c)\n",
    "(a,\n b) -> c  # why", "", "int", "(a)", "(a) ->", "(a,) -> b", "(*a, b) -> c", "(*a, *b) -> c", "(**a, *b) -> c",
    "(a b) -> c", "(a]) -> c", "(*) -> c", "(a) -> b c",
]:
    try:
        tree = ast.parse(text, mode="func_type")
    except SyntaxError:
        print(ascii(text), "is refused")
    else:
        print(ast.unparse(tree), [(it.lineno, it.col_offset) for it in (*tree.argtypes, tree.returns)])
try:
    compile("() -> a", "<text>", "func_type")
except ValueError as error:
    print(error)
