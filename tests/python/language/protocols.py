"""Operators, loops, unpacking and `with`, on objects that do and do not support them."""


class Indexed:
    def __getitem__(self, index):
        if index > 2:
            raise IndexError
        return index * 10


class Odd:
    def __bool__(self):
        return 1

    def __len__(self):
        return -1

    def __iter__(self):
        return 5

    def __repr__(self):
        return 5

    def __index__(self):
        return "x"

    def __hash__(self):
        return 2**70

    def __init__(self, result=None):
        return result


for text in [
    "1 + 'a'", "'a' + 1", "[1] + (2,)", "[1] * 1.5", "None ** 2", "1 @ 2", "1.5 & 1", "-'a'", "~1.5", "1 < 'a'",
    "divmod('a', 1)", "5[0]", "int[0]", "1 in 5", "20 in Indexed()", "list(Indexed())", "iter(5)", "next([])",
    "bool(Odd())", "len(Odd())", "iter(Odd())", "repr(Odd())", "range(Odd())", "hash(Odd())", "Odd(1)",
    "hash([])", "[*5]", "{**5}", "2**53 + 1 > float(2**53)", "3 == 3.0", "bool(NotImplemented)",
    "[n for n in range(10, 0, -3)]", "[n for n in range(0, 10, 4)]", "[n for n in range(3, 3, -1)]",
    "[n for n in range(2**63 - 3, 2**63 - 1)]", "[n for n in range(-2**63, 2**63 - 1, 2**63 - 1)]",
    "[n for n in range(2**63 - 2, 2**63 + 1)]", "[n for n in range(0, -2**63, -2**63)]",
]:  # fmt: skip
    try:
        print(text, "->", eval(text))
    except (TypeError, ValueError) as error:
        print(text, "->", repr(error))

for text in [
    "a, b = 5", "a, b = [1]", "a, b = 1, 2, 3", "a, b = iter('abc')", "a, b, c = Indexed()", "a, *b, c = 'wxyz'",
    "a, *b, c = [1]", "*a, = ()", "a = None; a += 1", "a = (1,); a[0] = 2", "a = (1,); del a[0]", "del a",
    "with 5: pass",
]:  # fmt: skip
    variables = {}
    try:
        exec(text, globals(), variables)
        print(text, "->", variables)
    except (TypeError, ValueError, NameError) as error:
        print(text, "->", repr(error))
