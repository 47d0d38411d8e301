"""Pseudo-random patterns against pseudo-random subjects, and the methods of patterns and matches."""

import re

state = 11


def pick(options):
    global state
    state = (state * 1103515245 + 12345) % 2147483648
    return options[(state >> 8) % len(options)]


ATOMS = ["a", "b", "é", "ab", ".", "[ab]", "[^a]", r"\w", r"\W", r"\s", r"\d", "[a-é]", "É", "[αя€a]"]
PLACES = ["^", "$", r"\b", r"\B", r"\Z", "(?<=a)", "(?<!é)"]
COUNTS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{,2}?"]


def pattern(depth):
    way = pick(range(9 if depth else 3))
    if way < 2:
        return pick(ATOMS) + pick(COUNTS + ["*+"])
    if way == 2:
        return pick(PLACES)
    if way < 6:
        return pattern(depth - 1) + pattern(depth - 1)
    if way == 6:
        return pick(["(?=", "(?!", "(?>"]) + pattern(depth - 1) + ")"
    return f"{pick(['(', '(?:'])}{pattern(depth - 1)}{pick(['', '|'])}{pattern(depth - 1)}){pick(COUNTS)}"


for batch in range(6):
    check = 0
    for _ in range(40):
        compiled = re.compile(pattern(3), pick([0, 0, re.I, re.M | re.S, re.A]))
        for _ in range(4):
            text = "".join(pick("aaabbéÉ 1\n€") for _ in range(pick(range(12))))
            found = [(m.regs, m.lastindex) for m in compiled.finditer(text)], compiled.fullmatch(text, 1)
            for byte in repr(found).encode():
                check = (check * 31 + byte) % 1000000007
    print(check)

m = re.search(r"(?P<word>\w+) (x)?(?P<n>\d+)", "— naïve 42!")
print(m, m.groups("-"), m.groupdict(), m.span("n"), m.group(1, 3), m.lastgroup, m.expand(r"\g<n>\1"), m.pos, m.endpos)
print(re.sub(r"(a)|b", r"[\1]", "abc"), re.subn("x*", "-", "axb"), re.sub("b", lambda m: m[0] * 2, "abab", count=1))
print(re.split(r"(,)|;", "a,b;c"), re.split(r"\b", "a b"), re.findall(r"(a)(b)?", "aab"), re.findall(rb"[\x80-\xff]", b"a\xff"))
print(re.match(r"(<)?a(?(1)>|!)", "<a>"), re.match(r"(<)?a(?(1)>)", "a>"), re.match(r"(?i)(é)\1", "éÉ"), re.match(r"(ab)++a", "ababa"))
print(re.match("(?:a|b)*c", "ab" * 200000 + "c").span(), re.compile("a", re.I | re.M), re.compile(b"a").flags)
for action in (lambda: re.match("a", b"a"), lambda: re.match("a", 1), lambda: m.group(9), lambda: re.compile("(")):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)
