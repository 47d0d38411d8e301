"""The opcodes of `co_code`. They are minipy's own, and go by CPython's names where they do the same job."""

import _tracing

__all__ = [
    *("EXTENDED_ARG", "HAVE_ARGUMENT", "cmp_op", "hasarg", "hascompare", "hasconst", "hasexc", "hasfree", "hasjabs"),
    *("hasjrel", "hasjump", "haslocal", "hasname", "opmap", "opname", "stack_effect"),
]  # noqa: PLE0604

_names: list[str] = _tracing.opcode_names
opmap = {name: _names.index(name) for name in _names}
opname = [_names[code] if code in opmap.values() else f"<{code}>" for code in range(256)]


def _codes(names: str) -> list[int]:
    return sorted(opmap[name] for name in names.split())


EXTENDED_ARG = opmap["EXTENDED_ARG"]
HAVE_ARGUMENT = 1
cmp_op = ("<", "<=", "==", "!=", ">", ">=")
hasjump = hasjrel = sorted(code for name, code in opmap.items() if name.startswith("JUMP") or name == "FOR_ITER")
hasname = _codes(
    """LOAD_GLOBAL STORE_GLOBAL DELETE_GLOBAL LOAD_NAME PROBE_NAME STORE_NAME DELETE_NAME LOAD_ATTR STORE_ATTR DELETE_ATTR
    LOAD_METHOD LOAD_SUPER_METHOD IMPORT_NAME IMPORT_FROM CHECK_BOUND LOAD_CELL"""
)
hasfree = _codes("LOAD_FREE STORE_FREE LOAD_CLOSURE")
hasarg = sorted([*hasjump, *hasname, *hasfree, *_codes("RESUME EXTENDED_ARG")])
# Registers and constants are operands, which `co_code` does not hold.
hasconst: list[int] = []
haslocal: list[int] = []
hascompare: list[int] = []
hasjabs: list[int] = []
hasexc: list[int] = []


def stack_effect(opcode: int, oparg: int | None = None, /, *, jump: bool | None = None) -> int:
    raise NotImplementedError("minipy's instructions work on registers, and so have no stack effect")
