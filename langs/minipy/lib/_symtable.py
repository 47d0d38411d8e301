"""The compiler's scopes, in the shape that `symtable` expects."""

import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEF_GLOBAL, DEF_LOCAL, DEF_PARAM, DEF_NONLOCAL, USE = 1, 2, 4, 8, 16
DEF_FREE_CLASS, DEF_IMPORT, DEF_ANNOT, DEF_COMP_ITER, DEF_TYPE_PARAM, DEF_COMP_CELL = (64 << n for n in range(6))
DEF_BOUND = DEF_LOCAL | DEF_PARAM | DEF_IMPORT
SCOPE_OFF, SCOPE_MASK = 12, 15
LOCAL, GLOBAL_EXPLICIT, GLOBAL_IMPLICIT, FREE, CELL = range(1, 6)
TYPE_FUNCTION, TYPE_CLASS, TYPE_MODULE, TYPE_ANNOTATION = range(4)
TYPE_TYPE_ALIAS, TYPE_TYPE_PARAMETERS, TYPE_TYPE_VARIABLE = range(4, 7)

_FLAGS = {
    "parameter": DEF_PARAM, "assigned": DEF_LOCAL, "imported": DEF_IMPORT, "used": USE, "annotated": DEF_ANNOT,
    "global": DEF_GLOBAL, "nonlocal": DEF_NONLOCAL, "named": DEF_LOCAL,
}
_BOUND_IN = {"comprehension": DEF_COMP_ITER, "generator": DEF_COMP_ITER, "type parameters": DEF_TYPE_PARAM}
_TYPES = {"module": TYPE_MODULE, "class": TYPE_CLASS, "type parameters": TYPE_TYPE_PARAMETERS}


class _Table:
    def __init__(self, kind: int, name: str, line: int, parent: _Table | None) -> None:
        self.type, self.name, self.lineno, self.id, self._parent = kind, name, line, id(self), parent
        self.symbols: dict[str, int] = {}
        self.children: list[_Table] = []
        self.nested: int = 0
        if parent is not None:
            self.nested = int(parent.nested or parent.type not in (TYPE_MODULE, TYPE_CLASS))
            # The compiler comes to a body's annotations last.
            is_late = kind == TYPE_ANNOTATION and parent.children and parent.children[-1].lineno > line
            earlier = [child for child in parent.children if child.lineno < line] if is_late else parent.children
            parent.children.insert(len(earlier), self)

    def __repr__(self) -> str:
        return f"<symtable entry {self.name}({self.id}), line {self.lineno}>"

    @property
    def varnames(self) -> list[str]:
        return [name for name, flags in self.symbols.items() if flags & DEF_PARAM]

    def _enter(self, name: str, flags: int, scope: int) -> None:
        self.symbols[name] = flags | scope << SCOPE_OFF

    def _mark(self, name: str, flags: int, scope: int) -> None:
        self._enter(name, self.symbols.get(name, 0) & (1 << SCOPE_OFF) - 1 | flags, scope)

    def _capture(self, name: str, owner: _Table) -> None:
        """Marks a variable in each table on the way out to its owner."""
        table = self._parent
        while table is not None and table is not owner:
            if name not in table.symbols:
                table._enter(name, 0, FREE)
            elif table.type == TYPE_CLASS:
                table.symbols[name] |= DEF_FREE_CLASS
            table = table._parent
        if owner.type != TYPE_CLASS and name in owner.symbols:
            owner._mark(name, 0, CELL)


def _new_table(kind: str, name: str, line: int, parent: Any) -> _Table:
    if kind == "generator":
        table = _Table(TYPE_FUNCTION, "genexpr", line, parent)
        table._enter(".0", DEF_PARAM, LOCAL)
    elif kind == "deferred":
        is_variable = parent.type == TYPE_TYPE_PARAMETERS and parent.name != name
        sort = TYPE_ANNOTATION if not name else TYPE_TYPE_VARIABLE if is_variable else TYPE_TYPE_ALIAS
        table = _Table(sort, name or "__annotate__", line, parent)
        table._enter(".format", DEF_PARAM | USE, LOCAL)
    else:
        table = _Table(_TYPES.get(kind, TYPE_FUNCTION), name or ("lambda" if parent else "top"), line, parent)
    return table


def _ensure_annotations(function: _Table) -> None:
    """Python puts a table of annotations before that of each `def`, even if it has none."""
    parent: Any = function._parent
    parent.children.pop()
    if [(child.type, child.lineno) for child in parent.children[-1:]] != [(TYPE_ANNOTATION, function.lineno)]:
        table = _new_table("deferred", "", function.lineno, parent)
        if parent.type == TYPE_CLASS:
            table._enter("__classdict__", USE, FREE)
    parent.children.append(function)


def _flags(kind: str, facts: list[str], is_shared: bool) -> int:
    flags = 0
    for fact in facts:
        flags |= _FLAGS[fact]
    if "named" in facts:
        return flags | (DEF_NONLOCAL if is_shared else DEF_GLOBAL)
    return flags | _BOUND_IN.get(kind, 0) if flags & DEF_LOCAL else flags


def symtable(source: Any, filename: Any, startstr: str, /) -> _Table:
    """The table of a source text's outermost scope."""
    if isinstance(startstr, str) and startstr not in ("exec", "eval", "single"):
        raise ValueError("symtable() arg 3 must be 'exec' or 'eval' or 'single'")
    tables: list[_Table] = []
    captures, inlined = [], []
    annotations_are_strings, scopes = _runtime.list_scopes(source, filename, startstr)
    for kind, name, line, outer, symbols in scopes:
        parent = None if outer is None else tables[outer]
        # A list, set or dict comprehension has no table of its own.
        is_inlined = kind == "comprehension"
        table = parent if parent and is_inlined else _new_table(kind, name, line if parent else 0, parent)
        tables.append(table)
        if kind == "function" and name and not annotations_are_strings:
            _ensure_annotations(table)
        elif parent and table.type == TYPE_ANNOTATION and annotations_are_strings:
            parent.children.remove(table)
        for symbol, owner, facts in symbols:
            flags = _flags(kind, facts, owner is not None)
            if owner is not None and tables[owner] is not table:
                scope = FREE
                captures.append((table, symbol, tables[owner]))
            elif flags & DEF_GLOBAL:
                scope = GLOBAL_EXPLICIT
            else:
                scope = LOCAL if flags & DEF_BOUND or owner is not None else GLOBAL_IMPLICIT
            if is_inlined:
                inlined.append((table, symbol, flags, scope))
            elif not (kind == "deferred" and symbol == "NotImplementedError"):
                table._enter(symbol, flags or USE, scope)
            if flags & DEF_GLOBAL:
                tables[0]._mark(symbol, DEF_GLOBAL, GLOBAL_EXPLICIT)
    for table, symbol, flags, scope in inlined:
        if symbol not in table.symbols:
            table._enter(symbol, flags, scope)
    for table, symbol, owner in captures:
        table._capture(symbol, owner)
    return tables[0]
