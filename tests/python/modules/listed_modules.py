"""One real use of each library module that no other case exercises."""

import argparse
import asyncio
import difflib
import doctest
import gzip
import importlib
import logging
import os
import pathlib
import pprint
import shutil
import statistics
import subprocess
import sys
import tempfile
import textwrap
import threading
import tomllib
import unittest
import urllib.parse
import uuid
import warnings
from decimal import Decimal


def double(n):
    """
    >>> double(2)
    4
    >>> double(None)
    Traceback (most recent call last):
    TypeError: unsupported operand type(s) for *: 'NoneType' and 'int'
    """
    return n * 2


print(doctest.testmod())

parser = argparse.ArgumentParser(prog="tool", color=False)
parser.add_argument("-n", type=int, nargs="+")
print(parser.parse_args(["-n", "1", "2"]), parser.format_usage())


async def produce(queue, delay):
    await asyncio.sleep(delay)
    await queue.put(delay)


async def main():
    queue = asyncio.Queue()
    async with asyncio.TaskGroup() as group:
        for delay in (0.01, 0):
            group.create_task(produce(queue, delay))
    try:
        await asyncio.wait_for(asyncio.Event().wait(), 0.001)
    except TimeoutError:
        return [await queue.get(), await queue.get()]


print(asyncio.run(main()))

with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    (folder / "a/b").mkdir(parents=True)
    with gzip.open(folder / "a/b/c.gz", "wt") as file:
        file.write("é\n" * 3)
    shutil.copytree(folder / "a", folder / "d")
    shutil.move(folder / "d/b", folder / "e")
    print(sorted(str(path.relative_to(folder)) for path in folder.rglob("*")))
    (folder / "a/link").symlink_to("b")
    print((shutil.copytree(folder / "a", folder / "f", symlinks=True) / "link").readlink())
    descriptor = os.open(folder, os.O_RDONLY)
    os.rename("f", "g", src_dir_fd=descriptor, dst_dir_fd=descriptor)
    print(os.readlink("g/link", dir_fd=descriptor), os.close(descriptor))
    print(gzip.decompress((folder / "e/c.gz").read_bytes()))
    (folder / "plugin.py").write_text("answer = 42")
    sys.path.insert(0, name)
    print(importlib.import_module("plugin").answer)

emulator = os.environ.get("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "").split()
child = subprocess.run([*emulator, sys.executable, "-c", "exit(len(input()))"], input="four", text=True, timeout=60)
print(child.returncode, subprocess.check_output("echo a | tr a b", shell=True))

logging.basicConfig(stream=sys.stdout, format="%(levelname)s %(funcName)s %(message)s")
logging.getLogger("case").warning("%d left", 3)
with warnings.catch_warnings(record=True, action="always") as caught:
    warnings.warn("old", DeprecationWarning)
print(caught[0].category.__name__, caught[0].filename == __file__)

local = threading.local()
with threading.Lock(), threading.RLock():
    local.name = threading.current_thread().name
print(local.name, unittest.FunctionTestCase(lambda: 1 / 0).run())
print(list(difflib.ndiff(["one", "two"], ["one", "too"])), textwrap.wrap("a few short words", 9))
pprint.pprint(tomllib.loads("a = 1979-05-27T07:32:00Z\n[b]\nc = [1.5, 'x']"), width=60)
print(urllib.parse.urlsplit("https://example.com/a?b=c%20d"), uuid.uuid5(uuid.NAMESPACE_DNS, "example.com"))
print(uuid.uuid4().version, statistics.stdev([Decimal(1), Decimal("2.5"), Decimal(7)]))
