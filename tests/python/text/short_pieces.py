"""Pieces of every short length, and numbers on either side of the quick ways to write them."""

import hashlib
import json
import random

rng = random.Random(5)


def show(name, texts):
    print(name, hashlib.md5("\n".join(texts).encode()).hexdigest())


pieces = ["abcdefghijklmnopqrs"[:length] for length in range(19)]
pieces += [piece[:at] + odd + piece[at:] for piece in pieces for odd in "\"'\\\0\x7fé" for at in (0, len(piece))]
show("json", [json.dumps(pieces), json.dumps(pieces, ensure_ascii=False)])
print(list(json.loads(json.dumps(dict.fromkeys(pieces)))) == list(dict.fromkeys(pieces)))
show("repr", [repr(pieces), repr([piece.encode() for piece in pieces])])
show("padding", [f"{piece:>18}|{piece:é^20}|{len(piece + piece)}" + "%s%-3s" % (piece, piece) for piece in pieces])

floats = [0.0, -0.0, 0.5, 1.5, 2.5, 0.125, 9.9999995, 1e-5, 1.5e-5, 1e-4, 1e15, 1e16, 1e22, 5e-324, 2.0**52, 2.0**64]
floats += [rng.uniform(-10, 10) * 10.0 ** rng.randint(-22, 20) for _ in range(150)] + [float("inf"), float("nan")]
for spec in ["", "f", ".0f", "#.0f", ",.2f", ".19f", ".1%", ".0%", "z.1f", "e", ".0e", ".16e", "g", ".3"]:
    show(spec, [format(number, spec) for number in floats])
show("mod", [repr((a % b, a // b)) for a in floats for b in (1.0, -0.3, 139968.0, 1e-9)])


class Odd(list):
    def __repr__(self):
        return "<" + super().__repr__() + ">"


nest = [1.5, None, True, (1,), (), {"k": [2**70, b"x"]}, Odd([Odd()]), {1}]
nest[5]["self"] = (nest, nest[5])
print(nest, "%(a)s %(b)5d %(a)r" % {"a": "x", "b": 3})

text = ""
for number in range(3000):
    text = f"{text}{number},"
print(text == ",".join(map(str, range(3000))) + ",")
