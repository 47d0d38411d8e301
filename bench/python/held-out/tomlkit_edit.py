"""tomlkit edits a lock file, and keeps its comments and layout."""

import random
import zlib

import tomlkit

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


def package(number):
    needs = ", ".join(f'"{words(1)}"' for _ in range(4))
    return f'[package.p{number}] # {words(4)}\nname = "{words(2)}"\nsize = {RANDOM.randrange(10**6)}\nneeds = [{needs}]\nsource = {{ kind = "git", weight = 0.5 }}\n\n'


TEXT = "".join(map(package, range(35)))


def tomlkit_edit():
    document = tomlkit.parse(TEXT)
    for entry in document["package"].values():
        entry["size"] += 1
        entry["needs"].append("extra")
    return zlib.crc32(tomlkit.dumps(document).encode())


pyperf.Runner().bench_func("tomlkit_edit", tomlkit_edit)
print("check", tomlkit_edit())
