"""Each sum in a chain of appends keeps its own text, however it is read and whatever is built on it later."""
import gc, re


def build(piece, rounds):
    text, kept, total = "", [], 0
    for n in range(rounds):
        text += piece + str(n % 10)
        total += ord(text[-1]) + ord(text[len(text) // 2]) + text.endswith("7") + text.rfind(piece)
        if n % 97 == 0:
            kept.append((n, text, text + "!", text + "?"))
    return text, kept, total


for piece in ("ab", "é€😀"):
    text, kept, total = build(piece, 1500)
    gc.collect()
    print(len(text), total, text.isascii())
    for n, prefix, first, second in kept:
        whole = "".join(piece + str(k % 10) for k in range(n + 1))
        assert prefix == whole and hash(prefix) == hash(whole) and {whole: 1}[prefix]
        assert first == whole + "!" and second == whole + "?" and list(second) == [*whole, "?"]
    print(len(re.findall("7", text)), (text + text).count("9"), gc.get_referents(text), text + "" is text)

data = b""
for n in range(1500):
    data += bytes([n % 256])
    assert data[-1] == n % 256 and data[n // 2] == n // 2 % 256
print(len(data), sum(data))

rows = [chr(0xE0 + k) + "a€" * 200 + str(k) for k in range(20)]
print(all(row[column] == list(row)[column] for column in range(0, 400, 37) for row in rows))
print(rows[3].rfind("a"), rows[3].rfind("€", 0, 301), rows[3].rindex("ã"), rows[3].find("€", 250))
