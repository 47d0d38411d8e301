"""Codecs, error handlers, surrogates and the character database."""

import codecs
import unicodedata


def attempt(function, *arguments):
    try:
        return ascii(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {ascii(str(error))}"


print(ascii(["\ud800", "a\udfff\ufffd" "\U0000d801", r"\ud800", "\\ud800\udc00", f"\ud800{1:\udc80>3}"]), len("\ud83d\ude00"))

codecs.register_error("positions", lambda error: (f"<{error.start}-{error.end}>", error.end))
TEXT = "a+é€😀\udc80\\\n"
for encoding in ["utf-8", "utf-7", "utf-16", "utf-16-be", "utf-32-le", "cp1252", "ascii", "unicode_escape", "raw_unicode_escape"]:
    encoded = TEXT.encode(encoding, "replace")
    print(encoding, encoded, ascii(encoded.decode(encoding)))
    for errors in ["strict", "backslashreplace", "namereplace", "surrogatepass", "positions"]:
        print(" ", attempt(TEXT.encode, encoding, errors), attempt(b"+\x81\xd8\x00\xd8\\u1".decode, encoding, errors))

for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-7", "unicode_escape"]:
    decoder = codecs.getincrementaldecoder(encoding)()
    print(ascii([decoder.decode(bytes([byte])) for byte in "a€😀.".encode(encoding)]))

print(attempt("a".encode, "rot13"), codecs.encode("abc", "rot13"), attempt(b"a".decode, "nothing"), "bücher.de".encode("idna"))
print(codecs.escape_decode(rb"a\x41\101\n\\"), rb"\N{DIGIT ONE}\u0032".decode("unicode_escape"))
error = UnicodeTranslateError("aé", 1, 2, "why")
print(error, error.object == "aé", error.encoding)

for character in "A٣½²万(ǖﬁ\u0301\u0378":
    names = "category bidirectional combining east_asian_width mirrored decomposition".split()
    print(*[ascii(getattr(unicodedata, name)(character)) for name in names], end=" ")
    print(*[getattr(unicodedata, name)(character, None) for name in ("name", "decimal", "digit", "numeric")])
print(ascii([unicodedata.normalize(form, "ǖﬁe\u0301\ud800") for form in ("NFC", "NFD", "NFKC", "NFKD")]))

print(ascii(["aé€😀b"[::-1], "aé€😀b"[3:0:-1], "A\u0345Σ aΣ'a".swapcase(), "abcaé".translate({97: "zz", 98: None, 99: 100, 233: 65})]))
print(ascii([" a\u2003b\u20ac c ".split(None, 2), "a--b----c".split("--"), "banana".replace("a", "o"), "a\x85b\u20acc\r\n".splitlines(True)]))
