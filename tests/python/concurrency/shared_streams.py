"""Threads share files, hashes, compressors and imports, and nothing is lost or seen half made."""
import hashlib
import importlib
import os
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor

with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
    for mode, convert in [("w", str), ("wb", str.encode)]:
        with open(f"{folder}/log", mode, buffering=64) as file:
            list(pool.map(lambda name: [file.write(convert(f"{name} {n:03}\n")) for n in range(500)], "abcd"))
        with open(f"{folder}/log", "rb", buffering=64) as file:
            lines = sum(pool.map(lambda _: list(iter(lambda: file.read(6), b"")), range(4)), [])
        print(len(lines), len(set(lines)))

    digest, compressor, block = hashlib.sha256(), zlib.compressobj(), b"x" * 100_000
    list(pool.map(lambda size: digest.update(block[:size]), [100_000, 10] * 10))
    print(digest.digest() == hashlib.sha256(b"x" * 1_000_100).digest())
    pieces = list(pool.map(compressor.compress, [block] * 8))
    print(len(zlib.decompress(b"".join(filter(None, pieces)) + compressor.flush())))

    sources = {
        "slow": "import time\nprint('loading')\ntime.sleep(0.05)\nanswer = 42",
        "ping": "import time\ntime.sleep(0.05)\nimport pong\nanswer = 1",
        "pong": "import time\ntime.sleep(0.05)\nimport ping\nanswer = 2",
    }
    for name, source in sources.items():
        with open(os.path.join(folder, name + ".py"), "w") as file:
            file.write(source)
    sys.path.insert(0, folder)
    print(list(pool.map(lambda load: load("slow").answer, [__import__, importlib.import_module] * 2)))
    print([module.answer for module in list(pool.map(__import__, ["ping", "pong"]))])
