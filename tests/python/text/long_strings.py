"""Long strings: sums that share a buffer, and indexing beyond ASCII."""

text = ""
saved = []
for number in range(3000):
    text += f"{number}é,"
    if number % 700 == 0:
        saved.append(text)
print(len(text), [len(old) for old in saved], all(text.startswith(old) for old in saved))

left, right = text + "L", text + "R"
left += "l"
right += "r"
print(left[-3:], right[-3:], text[-3:])

plain = "".join(list(text))
print(type(text), type(text) is str, isinstance(text, str), text == plain, plain == text, hash(text) == hash(plain))
print({plain: 1}[text], {text: 2}[plain], text in {plain}, [plain].index(text), sorted([right, left, text])[0] == plain)
print(str(text) == plain, f"{text}" == plain, "%s" % text == plain, repr(text) == repr(plain), text in plain, bool(text))
print(len(text * 2), len("x" + text), len(text + text), len("-".join([text, text])), max(text), text.__class__)


class Holder:
    def __repr__(self):
        return text + "!"


class Name(str):
    pass


holder = Holder()
setattr(holder, text, 3)
print(getattr(holder, plain), len(repr(holder)), len(Name(text)), type(Name(text) + "x"), int(" " * 2000 + "1" + "2"))
print((lambda **keywords: len(*keywords))(**{text: 1}), eval("1" + " " * 2000 + "+" + "2"))

others = [plain[start:] + "€" for start in range(12)]
total = 0
for step in range(2000):
    other = others[step % 12 if step % 100 == 0 else 0]
    index = step * 7919 % len(other)
    total += ord(other[index]) + ord(other[-index]) + len(other[index : index + 5].encode()) + other.find(",", index)
print(total)
