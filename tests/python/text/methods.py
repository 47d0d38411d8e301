"""The methods and operators of str and bytes, on ASCII and other text."""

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


TEXTS = ["", "a", " a  b\tc\n", "abcabc", "aaa", "é€😀é a", "x\r\ny\rz\x0b\u2028w\n", "-12", "\x1c\xa0q\u2003"]
PARTS = ["", "a", "aa", "bc", "é", " "]
BOUNDS = [None, 0, 2, -2, 6, 7, -100, 10**30]

for kind, convert in [("str", str), ("bytes", str.encode)]:
    texts, parts = [convert(text) for text in TEXTS], [convert(part) for part in PARTS]
    grid(kind + " search", lambda t, p, a, b: (t.find(p, a, b), t.rfind(p, a, b), t.count(p, a, b), t.startswith(p, a, b),
                                              t.endswith(p, a, b)), texts[3:6], parts[:5], BOUNDS, BOUNDS[:4])
    for name in "index rindex partition rpartition strip lstrip rstrip removeprefix removesuffix __contains__".split():
        grid(f"{kind} {name}", lambda t, p: getattr(t, name)(p), texts, parts + [1.5])
    grid(kind + " split", lambda t, p, n: (t.split(p, n), t.rsplit(p, n)), texts, parts + [None], [-1, 0, 1])
    grid(kind + " replace", lambda t, a, b, n: t.replace(a, b, n), texts, parts, parts[::4], [-1, 0, 2])
    grid(kind + " affix", lambda t, p: (t.startswith(p), t.endswith(p)), texts, parts + [(), tuple(parts[1:]), 1])
    grid(kind + " trim", lambda t: (t.strip(), t.lstrip(), t.rstrip(), t.splitlines(), t.splitlines(True), list(t)), texts)
    grid(kind + " pad", lambda t, n: (t.center(n), t.ljust(n), t.rjust(n, parts[1]), t.zfill(n), t.expandtabs(n)), texts, [-1, 4, 9])
    grid(kind + " slice", lambda t, a, b, c: t[a:b:c], texts[5:6], BOUNDS, BOUNDS, [None, 2, -1, -3])
    grid(kind + " item", lambda t, i: t[i], texts, BOUNDS + [True, "a"])
    grid(kind + " operators", lambda a, b: (a + b, a < b, a <= b, a == b, a != b, a > b, a >= b, a.join([b, b, a])), texts, parts)
    grid(kind + " repeat", lambda t, n: (t * n, n * t), texts, [-1, 0, 1, 3, True, 10**30, 1.0])
    grid(kind + " join", texts[1].join, [[], [1], 5, tuple(parts), parts[3]])

WORDS = TEXTS + ["Hello wORLD", "Ab Cd", "AB1", "it's", "ΟΔΟΣ Σ", "ß ǆ ﬁ İ ǅ", "²", "½", "三", "٣", "_x1", "1x", "'\"\\", "\0\x7f\xad"]
WORDS += [chr(code) for code in [*range(0, 128, 3), 0xD800, 0x10FFFF]]
SHARED = "lower upper title capitalize swapcase isalpha isalnum isdigit isspace islower isupper istitle isascii __repr__"
for name in (SHARED + " casefold isdecimal isnumeric isprintable isidentifier __len__").split():
    grid(name, lambda word: getattr(word, name)(), WORDS)
for name in SHARED.split():
    grid("bytes " + name, lambda word: getattr(word.encode(errors="ignore"), name)(), WORDS)

CODECS = ["utf-8", "ASCII", "latin_1"]
HANDLERS = ["strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass", "other"]
grid("encode", str.encode, ["a", "aé", "€😀b", chr(0xDC80)], CODECS, HANDLERS + ["xmlcharrefreplace"])
grid("decode", bytes.decode, [b"a", b"\xc3\xa9", b"a\xff", b"\xe2\x82", b"\xe2\x82a", b"\xed\xa0\x80"], CODECS, HANDLERS)
grid("bytes", bytes, [3, -1, [1, 255], [256], "a", None, b"x", range(3), 1.5])
grid("hex", b"\x01\xab\xcd\xef\x00".hex, [":", b"-", "ab"], [1, 2, -2, 0])
grid("fromhex", bytes.fromhex, ["", "01 aB", "0", "0g"])
grid("ord", ord, ["a", "€", "", "ab", b"\xff", 1])
grid("chr", chr, [0, 233, 0x1F600, -1, 0x110000, 1.0])
print("abcd".translate(str.maketrans("ab", "é€", "c")), "ab".translate(str.maketrans({"a": "xy", 98: None})))
print(b"abc".translate(bytes.maketrans(b"a", b"z"), b"c"), str(b"\xc3\xa9", "utf-8"), str(b"a"), bytes("é", "utf-8"), 97 in b"a")
print(attempt(lambda: "a" * 10**15), attempt("a".ljust, 10**15), attempt(lambda: "ab" * 2**62), attempt(lambda: "a" + 1))
