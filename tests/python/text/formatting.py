"""Format specifications, str.format and the % operator."""

import sys


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


def grid(title, function, *axes):
    """Prints a checksum of the outcomes of all combinations, or each one if the program has an argument."""
    rows = [()]
    for axis in axes:
        rows = [(*row, item) for row in rows for item in axis]
    outcomes = [attempt(function, *row) for row in rows]
    if sys.argv[1:]:
        for row, outcome in zip(rows, outcomes):
            print(title, ascii(row), outcome)
    print(title, len(rows), int.from_bytes("\n".join(outcomes).encode()) % 1000000007)


NUMBERS = [0, -5, 1234567, 10**21, True, 0.0, -0.0, -0.00001, 1234.5678, 100.0, 1e16, 2.5, float("inf"), float("nan")]
LAYOUTS = ["", "12", "012", "é^+13", "=12,", "012,", "08_", " #", "z.1", ".0", "#.0", ".3", "<08", ".7_"]

grid("numbers", lambda value, layout, code: format(value, layout + code), NUMBERS, LAYOUTS, ["", *"dxeFgn%"])
grid("other codes", lambda value, layout, code: format(value, layout + code), [65, -9, 0.5], ["", "#9", "+", "_"], "bocXEGsq")
grid("fixed", lambda n, places: f"{n / 80:.{places}f} {n * 1e-7:.{places}f}", range(0, 400, 7), [0, 1, 2, 3, 9, 19, 20])
grid("strings", format, ["", "é€x"], LAYOUTS + [">5.2s", "d", "^6", "=3", " ", ".", "5ss", ",_", "9" * 30])
grid("objects", format, [None, [1]], ["", "5"])
grid("percent", lambda value, layout, code: f"%{layout}{code}|" % value,
     [0, -42, 10**20, 2.5, -1e-7, float("inf"), "é", None], ["", "7", "-7", "07", "+.3", " #09.2"], "dxXosrafegc")
grid("bytes percent", lambda text, value: text % value, [b"%s", b"%5b", b"%r", b"%03d", b"%c", b"%.1s"], [b"\xe9a", 7, "é"])
grid("operands", lambda text, value: text % value,
     ["", "%", "%%", "%s", "%s %s", "%(a)s", "%(a", "%(b)d", "%*d", "%.*f", "é%y", "%ld"], [(), 1, (-4, 2), {"a": 1}, [1]])
TEMPLATES = ["{}{}", "{1}{0}", "{}{0}", "{0}{}", "{{{}}}", "{", "}", "{0", "{k!r:>{1}}", "{k!x}", "{k!", "{k!rr}", "{2[0]}",
             "{2[a]}", "{0.real}", "{0.}", "{2[0]x}", "{9}", "{z}", "{:{}}", "{:{:{}}}", "{0:{", "{k!a}", "{2[}]}", "{a{}"]
grid("templates", lambda text: text.format(1, 5, {0: "x", "a": "y"}, k="é"), TEMPLATES)
grid("mappings", lambda text: text.format_map({"k": 1}), ["{k:03}", "{}", "{z}"])


class Custom:
    def __format__(self, spec):
        return f"<{spec}>"


value, width = 3.14159, 9
print(f"{value:{width}.2f}|{value=}|{value = :.1f}|{'é'!a}|{Custom():a{width}}|{{}}|{True}|{True:d}|{None}", f"" f"{1}" "x")
print(len(format(0.1, ".2000f")), "%.30e" % 0.1, attempt(format, 1, str(10**15)))
