#!/usr/bin/env python3
"""Finds guest values that a VM keeps in Rust-owned memory, where the collector cannot see them.

An unoptimised build with v0 symbol names has a symbol for every container that the code uses, with its
item type. This lists the VM's functions that use a container of `Value` or `Gc`. It needs binutils.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

FLAGS = ["-Copt-level=0", "-Csymbol-mangling-version=v0", "-Clink-dead-code"]
PREFIX = 230
CONTAINER = re.compile(
    r"\b(?:alloc::(?:vec::Vec|boxed::Box|rc::Rc|sync::Arc|collections::[\w:]+::(?:VecDeque|BTree\w+|BinaryHeap|LinkedList))"
    r"|(?:std::collections|hashbrown|indexmap)::[\w:]*(?:Hash|Index)(?:Map|Set)|smallvec::SmallVec|std::thread::local::LocalKey)<"
)
# These copy a slice's items to memory of their own.
COPYING = re.compile(r"^<\[(.*)\]>::(?:sort|sort_by|sort_by_key|sort_by_cached_key|to_vec|concat|repeat)\b")
VALUE = re.compile(r"tracewright::heap::(?:value::Value\b|object::Gc<)")
# The collector knows what these hold, and a function's type holds nothing.
SAFE = re.compile(r"tracewright::(?:heap::(?:root::Root|weak::Weak)|traced_fn::TracedFn)<")
SIGNATURE = re.compile(r"\b(?:fn|Fn|FnMut|FnOnce)[(<]")
CRATES = r"(?:core|alloc|std|hashbrown|indexmap|smallvec|tracewright\w*)::"
LIBRARY = re.compile(rf"^(?:<\[|[<&\[(*]*(?:mut |const |dyn )?{CRATES})")
OWN_TRAIT = re.compile(rf" as (?!{CRATES})[\w:]+>::\w+$")
# Each function has a section of its own. This matches the start of a section's references, or one of them.
# Code that a dependency has instantiated already keeps its older mangling, which spells types out in drop glue.
SYMBOL = re.compile(
    r"^Relocation section '(?:\.rela\.text\.(?:unlikely\.)?)?(\S+)'|[ .](_R\w+|_ZN[\w$.]+) [-+] ", re.MULTILINE
)


def bracketed(text: str, start: int) -> str:
    """The text from `start` to the bracket that closes the one before it."""
    depth = 1
    for match in re.finditer(r"->|[<>]", text[start:]):
        depth += {"<": 1, ">": -1, "->": 0}[match[0]]
        if depth == 0:
            return text[start : start + match.start()]
    return text[start:]


def holds_values(items: str) -> bool:
    while match := SAFE.search(items):
        items = items[: match.start()] + items[match.end() + len(bracketed(items, match.end())) + 1 :]
    return bool(VALUE.search(SIGNATURE.split(items)[0]))


def containers(symbol: str) -> Iterator[str]:
    """The containers of guest values that a symbol names."""
    if "tracewright::heap::" not in symbol:
        return
    for match in CONTAINER.finditer(symbol):
        items = bracketed(symbol, match.end())
        if holds_values(items):
            yield f"{match[0]}{items}>"
    if (copying := COPYING.match(symbol)) and holds_values(copying[1]):
        yield copying[0]


def tool(command: list[str], text: str = "") -> str:
    """What a program prints. If it fails, there are no symbols, which is reported."""
    try:
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout
    except FileNotFoundError:
        sys.exit(f"{command[0]} is missing; install binutils")


def findings(library: Path) -> set[tuple[str, str]]:
    """Each function outside the standard library and the framework, with each such container that it uses."""
    listed = SYMBOL.findall(tool(["readelf", "--relocs", "--wide", str(library)]))
    # readelf cuts a section's name short. Any function that starts alike is as good for telling whose it is.
    symbols = tool(["readelf", "--syms", "--wide", str(library)])
    whole = {name[:PREFIX]: name for name in re.findall(r" (_R\w+)$", symbols, re.MULTILINE)}
    listed = [(whole.get(start[:PREFIX], start), reference) for start, reference in listed]
    mangled = sorted({start or reference for start, reference in listed})
    if not any(reference.startswith("_R") for _, reference in listed):
        sys.exit(f"{library}: no v0 symbols found; build it with {' '.join(FLAGS)}")
    readable = tool(["c++filt", "--format=rust", "--no-recurse-limit", "--no-verbose"], "\n".join(mangled))
    names = dict(zip(mangled, readable.splitlines(), strict=True))
    found: set[tuple[str, str]] = set()
    function = ""
    for start, reference in listed:
        function = names[start] if start else function
        is_own = not function.startswith(".") and (not LIBRARY.match(function) or OWN_TRAIT.search(function))
        if reference and is_own:
            found.update((function, container) for container in containers(names[reference]))
    return found


def cargo(package: str, target: list[str], flags: list[str]) -> str:
    command = ["cargo", "rustc", "--package", package, *target, "--message-format=json-render-diagnostics"]
    result = subprocess.run([*command, "--", *FLAGS, *flags], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"cargo could not build {package}")
    return result.stdout


def build(package: str, scratch: Path) -> Iterator[Path]:
    """Builds a package's library, or else its programs, with readable symbols, beside its usual build."""
    packages = json.loads(tool(["cargo", "metadata", "--no-deps", "--format-version=1"]) or "{}").get("packages", [])
    targets = [target for each in packages if each["name"] == package for target in each["targets"]]
    programs = [target["name"] for target in targets if "bin" in target["kind"]]
    if not programs or any("lib" in target["kind"] for target in targets):
        yield Path(re.findall(r'"([^"]+\.rlib)"', cargo(package, ["--lib"], []))[-1])
        return
    for name in programs:
        cargo(package, ["--bin", name], ["-Ccodegen-units=1", f"--emit=obj={scratch / name}.o"])
        yield scratch / f"{name}.o"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vm", nargs="+", help="a cargo package, or an .rlib or .o file")
    parser.add_argument("--allow", action="append", default=[], metavar="TEXT", help="pass lines that hold this text")
    arguments = parser.parse_args()
    lines = set()
    with tempfile.TemporaryDirectory() as scratch:
        files: list[Path] = []
        for vm in arguments.vm:
            files += [Path(vm)] if Path(vm).is_file() else build(vm, Path(scratch))
        for function, container in set().union(*map(findings, files)):
            line = f"{function}: {re.sub(r'[a-z_0-9]+::(?=[A-Za-z])', '', container)}"
            if not any(allowed in line for allowed in arguments.allow):
                lines.add(line)
    for line in sorted(lines):
        print(line)
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())
