"""Shows minipy's bytecode, which is for a register machine: an instruction names the registers that it reads and writes."""

import sys
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

COMPILER_FLAG_NAMES = {
    1: "OPTIMIZED",
    2: "NEWLOCALS",
    4: "VARARGS",
    8: "VARKEYWORDS",
    16: "NESTED",
    32: "GENERATOR",
    64: "NOFREE",
    128: "COROUTINE",
    256: "ITERABLE_COROUTINE",
    512: "ASYNC_GENERATOR",
    0x4000000: "HAS_DOCSTRING",
    0x8000000: "METHOD",
}

Positions = namedtuple(
    "Positions", ["lineno", "end_lineno", "col_offset", "end_col_offset"], defaults=[None, None, None, None]
)


_CODE = type((lambda: None).__code__)
_Instruction = namedtuple(
    "_Instruction",
    "opname opcode arg argval argrepr offset start_offset starts_line line_number label positions cache_info",
)


class Instruction(_Instruction):
    """One instruction. `argval` is the name, constant or offset that it refers to, and `argrepr` has all its operands."""

    __slots__ = ()

    oparg = property(lambda self: self.arg)
    baseopcode = property(lambda self: self.opcode)
    baseopname = property(lambda self: self.opname)
    cache_offset = end_offset = property(lambda self: self.offset + 2)
    is_jump_target = property(lambda self: self.label is not None)
    jump_target = property(lambda self: self.argval if self.opcode in __import__("opcode").hasjump else None)


def __getattr__(name: str) -> Any:
    """`inspect` imports this module, and most programs never need the opcodes."""
    opcode = __import__("opcode")
    if name == "__all__":
        return [*opcode.__all__, *(it for it in globals() if it[0] != "_" and it not in ("sys", "namedtuple", "TYPE_CHECKING"))]
    if name not in opcode.__all__:
        raise AttributeError(f"module 'dis' has no attribute {name!r}")
    return getattr(opcode, name)


def _code_of(x: Any) -> CodeType:
    x = getattr(x, "__func__", x)
    for attribute in ("__code__", "gi_code", "ag_code", "cr_code"):
        x = getattr(x, attribute, x)
    if isinstance(x, str):
        try:
            return compile(x, "<disassembly>", "eval")
        except SyntaxError:
            return compile(x, "<disassembly>", "exec")
    if not isinstance(x, _CODE):
        raise TypeError(f"don't know how to disassemble {type(x).__name__} objects")
    return x


def _unpack_opargs(code: bytes) -> Iterator[tuple[int, int, int, int | None]]:
    """The offset, the offset of its first prefix, the opcode and the argument of each unit that is no prefix."""
    opcode = __import__("opcode")
    start = argument = 0
    for offset in range(0, len(code), 2):
        argument = argument << 8 | code[offset + 1]
        if code[offset] != opcode.EXTENDED_ARG:
            yield offset, start, code[offset], argument if code[offset] in opcode.hasarg else None
            start, argument = offset + 2, 0


def findlabels(code: bytes) -> list[int]:
    """The offsets that the jumps in this `co_code` go to."""
    opcode = __import__("opcode")
    jumps = [(at, op, distance or 0) for at, _, op, distance in _unpack_opargs(code) if op in opcode.hasjump]
    return list({at + 2 + distance * (-2 if opcode.opname[op] == "JUMP_BACKWARD" else 2): None for at, op, distance in jumps})


def findlinestarts(code: CodeType) -> Iterator[tuple[int, int | None]]:
    """The offset at which each run of one line starts, with that line."""
    return ((start, line) for start, _, line in code.co_lines())


def get_instructions(x: Any, *, first_line: int | None = None, show_caches: Any = None, adaptive: bool = False) -> Iterator[Instruction]:
    """The instructions of a function, a generator, a code object or source text."""
    code: Any = _code_of(x)
    names, shift = __import__("opcode").opname, 0 if first_line is None else first_line - code.co_firstlineno
    listing = {offset: rest for offset, *rest in code._listing()}
    targets = {*findlabels(code.co_code), *(target for _, _, target in code._handlers())}
    labels = {offset: number for number, offset in enumerate(sorted(targets), 1)}
    starts, positions, line = dict(findlinestarts(code)), list(code.co_positions()), None
    for offset, start, op, argument in _unpack_opargs(code.co_code):
        text, kind, subject = listing.get(start, ("", "", None))
        note = f"to L{labels[subject]}" if kind == "target" else repr(subject) if kind == "constant" else subject
        line = starts.get(start, line)
        yield Instruction(
            *(names[op], op, argument, subject if kind else argument, f"{text} ({note})" if kind else text, offset, start),
            *(start in starts, line and line + shift, labels.get(start), Positions(*positions[offset // 2]), None),
        )


def disassemble(co: Any, lasti: int = -1, *, file: Any = None, show_offsets: bool = False, **_: bool) -> None:
    """Prints the instructions of a code object, and marks the one at `lasti`."""
    labels = {}
    for it in get_instructions(co):
        labels[it.start_offset] = label = "" if it.label is None else f"L{it.label}:"
        line = ("--" if it.line_number is None else it.line_number) if it.starts_line else ""
        columns = f"{line:>4} {label:>6} {f'{it.offset:>5} ' * show_offsets}{'-->' * (it.start_offset == lasti):3}"
        print("\n" * (it.starts_line and it.offset > 0) + f"{columns} {it.opname:<20} {it.argrepr}".rstrip(), file=file)
    for number, (start, end, target) in enumerate(co._handlers()):
        print("ExceptionTable:\n" * (number == 0) + f"  {start} to {end} -> {labels[target][:-1]}", file=file)


disco = disassemble


def distb(tb: Any = None, *, file: Any = None, **options: bool) -> None:
    """Prints the innermost function of a traceback, or of the last one that the prompt showed."""
    tb = tb or getattr(getattr(sys, "last_exc", None), "__traceback__", None)
    if tb is None:
        raise RuntimeError("no last traceback to disassemble")
    while tb.tb_next:
        tb = tb.tb_next
    disassemble(tb.tb_frame.f_code, tb.tb_lasti, file=file, **options)


def dis(x: Any = None, *, file: Any = None, depth: int | None = None, **options: bool) -> None:
    """Prints the instructions of a function, a class, a module or source text, and of the functions within them."""
    if x is None:
        return distb(file=file, **options)
    if isinstance(x, (type, type(sys))):
        for name, member in sorted(vars(x).items()):
            if isinstance(member, (type, classmethod, staticmethod)) or hasattr(member, "__code__"):
                print(f"Disassembly of {name}:", file=file)
                dis(member, file=file, depth=depth, **options)
                print(file=file)
        return None
    code = _code_of(x)
    disassemble(code, file=file, **options)
    for inner in code.co_consts if depth is None or depth > 0 else ():
        if isinstance(inner, _CODE):
            print(f"\nDisassembly of {inner!r}:", file=file)
            dis(inner, file=file, depth=depth and depth - 1, **options)
    return None


def pretty_flags(flags: int) -> str:
    """The names of the bits of `co_flags`."""
    return ", ".join(COMPILER_FLAG_NAMES.get(1 << n, hex(1 << n)) for n in range(32) if flags >> n & 1) or "0x0"


def code_info(x: Any) -> str:
    """A description of a function's code."""
    code = _code_of(x)
    facts = {
        "Name": code.co_name, "Filename": code.co_filename, "Argument count": code.co_argcount,
        "Positional-only arguments": code.co_posonlyargcount, "Kw-only arguments": code.co_kwonlyargcount,
        "Number of locals": code.co_nlocals, "Stack size": code.co_stacksize, "Flags": pretty_flags(code.co_flags),
    }  # fmt: skip
    tables = {
        "Constants": tuple(map(repr, code.co_consts)), "Names": code.co_names, "Variable names": code.co_varnames,
        "Free variables": code.co_freevars, "Cell variables": code.co_cellvars,
    }  # fmt: skip
    lines = [f"{title + ':':<18} {value}" for title, value in facts.items()]
    for title, rows in tables.items():
        lines += [f"{title}:", *(f"{number:4}: {row}" for number, row in enumerate(rows))] if rows else []
    return "\n".join(lines)


def show_code(co: Any, *, file: Any = None) -> None:
    """Prints `code_info`."""
    print(code_info(co), file=file)


class Bytecode:
    """The instructions of a function, a generator, a code object or source text."""

    def __init__(self, x: Any, *, first_line: int | None = None, current_offset: int | None = None, **_: bool) -> None:
        self.codeobj, self.current_offset, self._original = _code_of(x), current_offset, x
        self.first_line = self.codeobj.co_firstlineno if first_line is None else first_line

    @classmethod
    def from_traceback(cls, tb: Any, **_: bool) -> Bytecode:
        while tb.tb_next:
            tb = tb.tb_next
        return cls(tb.tb_frame.f_code, current_offset=tb.tb_lasti)

    def __iter__(self) -> Iterator[Instruction]:
        return get_instructions(self.codeobj, first_line=self.first_line)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._original!r})"

    def info(self) -> str:
        return code_info(self.codeobj)

    def dis(self) -> str:
        output = __import__("io").StringIO()
        disassemble(self.codeobj, -1 if self.current_offset is None else self.current_offset, file=output)
        return str(output.getvalue())


def _find_imports(co: CodeType) -> Iterator[tuple[str, int, Any]]:
    """For `modulefinder`. An import follows the loads of its level and of the names that it wants."""
    instructions = list(get_instructions(co))
    for level, wanted, it in zip(instructions, instructions[1:], instructions[2:], strict=False):
        if it.opname == "IMPORT_NAME":
            yield it.argval, level.argval, wanted.argval


def _find_store_names(co: CodeType) -> Iterator[str]:
    return (it.argval for it in get_instructions(co) if it.opname in ("STORE_NAME", "STORE_GLOBAL"))


if __name__ == "__main__":
    with open(sys.argv[1] if sys.argv[1:] else 0, "rb") as _file:
        dis(compile(_file.read(), str(_file.name), "exec"))
