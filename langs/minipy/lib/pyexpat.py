"""An XML parser with the interface of Expat. It does not validate, and it reads no external entity or DTD."""

import _io
import codecs
import sys

import _xml_syntax as _syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

XML_PARAM_ENTITY_PARSING_NEVER, XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE, XML_PARAM_ENTITY_PARSING_ALWAYS = range(3)
EXPAT_VERSION, version_info, native_encoding = "minipy", (2, 5, 0), "UTF-8"
errors, model = type(sys)("pyexpat.errors"), type(sys)("pyexpat.model")
vars(errors).update({f"XML_ERROR_{name}": message for name, (_, message) in _syntax.ERRORS.items()})
vars(errors).update(messages=dict(_syntax.ERRORS.values()), codes={text: code for code, text in _syntax.ERRORS.values()})
sys.modules.update({"pyexpat.errors": errors, "pyexpat.model": model})

_HANDLERS = """StartElement EndElement CharacterData Comment ProcessingInstruction StartNamespaceDecl EndNamespaceDecl
StartCdataSection EndCdataSection XmlDecl StartDoctypeDecl EndDoctypeDecl EntityDecl UnparsedEntityDecl NotationDecl
AttlistDecl ElementDecl ExternalEntityRef SkippedEntity NotStandalone Default"""
# Entities may expand to this many characters, and beyond that to this many times the document's length.
_FREE_EXPANSION, _MAX_AMPLIFICATION = 8 << 20, 100


class ExpatError(Exception):
    __module__ = "xml.parsers.expat"


def ErrorString(code: int, /) -> Any:
    return errors.messages.get(code)


def _unquoted(text: str | None) -> Any:
    return text and text[1:-1]


class XMLParserType:
    """Calls its handlers for the parts of one document, which may come in pieces."""

    locals().update({f"{name}Handler": None for name in _HANDLERS.split()})
    DefaultHandlerExpand = None
    ordered_attributes = specified_attributes = namespace_prefixes = buffer_text = False
    buffer_size, ErrorCode = 8192, 0

    def __init__(self, encoding: str | None = None, namespace_separator: str | None = None, intern: Any = None) -> None:
        if namespace_separator is not None and len(namespace_separator) > 1:
            raise ValueError("namespace_separator must be at most one character, omitted, or None")
        self._encoding, self._separator, self.intern = encoding, namespace_separator, {} if intern is None else intern
        self._decoder: Any = None
        self._newlines, self._head = _io.IncrementalNewlineDecoder(None, True), b""
        # `_at` is where the current piece starts in `_text`, which follows `_passed` characters and `_lines` lines.
        self._text, self._at, self._passed, self._lines, self._columns, self._expanded = "", 0, 0, 0, 0, 0
        self._has_root = self._is_finished = self._has_unread_declarations = self._is_standalone = False
        self._base: str | None = None
        # For each open element: its name as written and as reported, and the prefixes that it declares.
        self._open: list[Any] = []
        self._scopes: list[Any] = [{"xml": "http://www.w3.org/XML/1998/namespace"}]
        self._entities: dict[str, Any] = {}
        self._rules: dict[str, Any] = {}
        self._expanding: list[str] = []
        self._held: list[str] = []

    @property
    def CurrentLineNumber(self) -> int:
        return self._lines + self._text.count("\n", 0, self._at) + 1

    @property
    def CurrentColumnNumber(self) -> int:
        start = self._text.rfind("\n", 0, self._at) + 1
        return self._at - start + (0 if start else self._columns)

    ErrorLineNumber, ErrorColumnNumber = CurrentLineNumber, CurrentColumnNumber

    def SetBase(self, base: str, /) -> None:
        self._base = base

    def GetBase(self) -> str | None:
        return self._base

    def SetParamEntityParsing(self, flag: int, /) -> int:
        return int(flag == XML_PARAM_ENTITY_PARSING_NEVER)

    def GetReparseDeferralEnabled(self) -> bool:
        return False

    def SetReparseDeferralEnabled(self, flag: bool, /) -> None:
        """Whatever is complete is always parsed at once."""

    def ExternalEntityParserCreate(self, *arguments: Any) -> Any:
        raise NotImplementedError("minipy does not parse external XML entities")

    def ParseFile(self, file: Any, /) -> int:
        while data := file.read(1 << 16):
            self.Parse(data)
        return self.Parse(b"", True)

    def Parse(self, data: Any, isfinal: bool = False, /) -> int:
        if self._is_finished:
            raise self._error("FINISHED")
        self._lines, self._columns = self.CurrentLineNumber - 1, self.CurrentColumnNumber
        new = self._newlines.decode(data if isinstance(data, str) else self._decode(data, isfinal), isfinal)
        self._text, self._passed, self._at = self._text[self._at :] + new, self._passed + self._at, 0
        if not self._passed:
            self._text = self._text.removeprefix("\ufeff")
        text, forbidden = self._text, _syntax.FORBIDDEN.search(self._text)
        while found := _syntax.PIECE.match(text, self._at, forbidden.start() if forbidden else len(text)):
            self._handle(found.lastgroup, found[0])
            self._at = found.end()
        self._release()
        if forbidden:
            raise self._error("INVALID_TOKEN", forbidden.start() - self._at)
        if isfinal and (self._at < len(text) or self._open or not self._has_root):
            raise self._error("UNCLOSED_TOKEN" if self._at < len(text) else "NO_ELEMENTS")
        self._is_finished = bool(isfinal)
        return 1

    def _decode(self, data: Any, is_final: bool) -> Any:
        """A byte that is wrong becomes a surrogate, which is forbidden."""
        if self._decoder is None:
            data = self._head = self._head + data
            if b">" not in data and not is_final:
                return ""
            declared = _syntax.ENCODING.match(data)
            wide = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}.get(data[:2])
            name = wide or self._encoding or (declared[1].decode() if declared else "utf-8")
            b"<".decode(name, "ignore")
            self._decoder = codecs.getincrementaldecoder(name)("surrogateescape")
        return self._decoder.decode(bytes(data), is_final)

    def _error(self, name: str, offset: int = 0) -> ExpatError:
        self._at += 0 if self._expanding else offset
        self.ErrorCode, message = _syntax.ERRORS[name]
        error = ExpatError(f"{message}: line {self.CurrentLineNumber}, column {self.CurrentColumnNumber}")
        vars(error).update(code=self.ErrorCode, lineno=self.CurrentLineNumber, offset=self.CurrentColumnNumber)
        return error

    def _release(self) -> None:
        if self._held:
            text, self._held = "".join(self._held), []
            self._tell("CharacterDataHandler", text)

    def _tell(self, event: str, *arguments: Any) -> bool:
        """Whether there was a handler to tell."""
        if (handler := getattr(self, event)) is not None:
            self._release()
            handler(*arguments)
        return handler is not None

    def _pass_on(self, source: str) -> None:
        if not self._tell("DefaultHandlerExpand", source):
            self._tell("DefaultHandler", source)

    def _characters(self, text: str) -> None:
        if self.buffer_text:
            self._held.append(text)
        else:
            self._tell("CharacterDataHandler", text)

    def _handle(self, kind: Any, source: str) -> None:
        if not self._open and kind not in ("comment", "instruction"):
            if kind == "text" and not source.strip(" \t\n"):
                return self._pass_on(source)
            if self._has_root or kind not in ("start_tag", "doctype"):
                raise self._error("JUNK_AFTER_DOC_ELEMENT" if self._has_root else "SYNTAX", len(source) - len(source.lstrip()))
        return _READERS[kind](self, source)

    def _match(self, pattern: Any, source: str) -> Any:
        if not (found := pattern.fullmatch(source)):
            raise self._error("INVALID_TOKEN")
        return found

    def _read_text(self, source: str) -> None:
        if "]]>" in source:
            raise self._error("INVALID_TOKEN", source.index("]]>") + 2)
        self._characters(source)

    def _read_cdata(self, source: str) -> None:
        self._tell("StartCdataSectionHandler")
        if text := source[len("<![CDATA[") : -len("]]>")]:
            self._characters(text)
        self._tell("EndCdataSectionHandler")

    def _read_comment(self, source: str) -> None:
        if "--" in source[4:-2]:
            raise self._error("INVALID_TOKEN", source.index("--", 4) + 2)
        if not self._tell("CommentHandler", source[4:-3]):
            self._pass_on(source)

    def _read_instruction(self, source: str) -> None:
        target, data = self._match(_syntax.INSTRUCTION, source).groups("")
        if target.lower() != "xml":
            is_told = self._tell("ProcessingInstructionHandler", target, data)
        elif self._passed + self._at:
            raise self._error("JUNK_AFTER_DOC_ELEMENT" if self._has_root and not self._open else "MISPLACED_XML_PI")
        else:
            given = {name: value[1:-1] for name, value in _syntax.ATTRIBUTE.findall(data)}
            if "version" not in given:
                raise self._error("XML_DECL")
            standalone = {"yes": 1, "no": 0}.get(given.get("standalone", ""), -1)
            self._is_standalone = standalone == 1
            is_told = self._tell("XmlDeclHandler", given["version"], given.get("encoding"), standalone)
        if not is_told:
            self._pass_on(source)

    def _character_of(self, reference: Any) -> str | None:
        """None for an entity that is not predefined."""
        decimal, hexadecimal, name = reference.groups()
        if name:
            return _syntax.PREDEFINED.get(name)
        if not decimal and not hexadecimal:
            raise self._error("INVALID_TOKEN", 1)
        code = int(decimal) if decimal else int(hexadecimal, 16)
        if code > sys.maxunicode or _syntax.FORBIDDEN.match(chr(code)):
            raise self._error("BAD_CHAR_REF")
        return chr(code)

    def _expand(self, name: str, read: Any) -> Any:
        self._expanded += len(self._entities[name])
        if name in self._expanding:
            raise self._error("RECURSIVE_ENTITY_REF")
        if self._expanded > max(_FREE_EXPANSION, _MAX_AMPLIFICATION * (self._passed + self._at)):
            raise self._error("AMPLIFICATION_LIMIT_BREACH")
        self._expanding.append(name)
        result = read(self._entities[name])
        self._expanding.pop()
        return result

    def _read_content(self, text: str) -> None:
        at, depth = 0, len(self._open)
        while len(self._open) >= depth and (found := _syntax.PIECE.match(text, at)):
            self._handle(found.lastgroup, found[0])
            at = found.end()
        if at < len(text) or len(self._open) != depth:
            raise self._error("ASYNC_ENTITY")

    def _read_reference(self, source: str) -> None:
        name = source[1:-1]
        if (character := self._character_of(_syntax.REFERENCE.match(source))) is not None:
            self._characters(character)
        elif isinstance(entity := self._entities.get(name), str):
            self._expand(name, self._read_content)
        elif entity is None and (self._is_standalone or not self._has_unread_declarations):
            raise self._error("UNDEFINED_ENTITY")
        elif entity is not None and (handler := vars(self).get("ExternalEntityRefHandler")):
            self._release()
            if not handler(name, self._base, *entity):
                raise self._error("EXTERNAL_ENTITY_HANDLING")
        elif entity is not None or not self._tell("SkippedEntityHandler", name, 0):
            self._pass_on(source)

    def _attribute_value(self, text: str) -> str:
        if "<" in text:
            raise self._error("INVALID_TOKEN")
        text = text.replace("\n", " ").replace("\t", " ")
        return _syntax.REFERENCE.sub(self._attribute_part, text) if "&" in text else text

    def _attribute_part(self, reference: Any) -> Any:
        if (character := self._character_of(reference)) is not None:
            return character
        if not isinstance(self._entities.get(reference[3]), str):
            raise self._error("UNDEFINED_ENTITY")
        return self._expand(reference[3], self._attribute_value)

    def _attributes(self, element: str, source: str) -> dict[str, str]:
        written = _syntax.ATTRIBUTE.findall(source) if source else []
        attributes = self._distinct([(name, self._attribute_value(value[1:-1])) for name, value in written])
        for name, (kind, default) in self._rules.get(element, {}).items():
            if default is not None and not self.specified_attributes:
                attributes.setdefault(name, default)
            if kind != "CDATA" and name in attributes:
                attributes[name] = " ".join(filter(None, attributes[name].split(" ")))
        return attributes

    def _distinct(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        if len(attributes := dict(pairs)) < len(pairs):
            raise self._error("DUPLICATE_ATTRIBUTE")
        return attributes

    def _qualified(self, name: str, default: str | None) -> str:
        prefix, _, local = name.rpartition(":")
        space, separator = self._scopes[-1].get(prefix) if prefix else default, self._separator
        if prefix and not space:
            raise self._error("UNBOUND_PREFIX")
        suffix = f"{separator}{prefix}" if prefix and self.namespace_prefixes else ""
        return f"{space}{separator}{local}{suffix}" if space else local

    def _read_start_tag(self, source: str) -> None:
        written, rest, is_empty = self._match(_syntax.START_TAG, source).groups()
        name, attributes, declared = written, self._attributes(written, rest), {}
        if self._separator is not None:
            keys = [key for key in attributes if key == "xmlns" or key.startswith("xmlns:")]
            if declared := {key[len("xmlns:") :] or None: attributes.pop(key) or None for key in keys}:
                self._scopes.append(self._scopes[-1] | declared)
            name = self._qualified(written, self._scopes[-1].get(None))
            attributes = self._distinct([(self._qualified(key, None), value) for key, value in attributes.items()])
        self._has_root = True
        self._open.append((written, name, declared))
        for prefix, space in declared.items():
            self._tell("StartNamespaceDeclHandler", prefix, space)
        listed = [part for pair in attributes.items() for part in pair] if self.ordered_attributes else attributes
        self._tell("StartElementHandler", name, listed)
        if is_empty:
            self._close_element()

    def _read_end_tag(self, source: str) -> None:
        if source[2:-1] != self._open[-1][0] != self._match(_syntax.END_TAG, source)[1]:
            raise self._error("TAG_MISMATCH", 2)
        self._close_element()

    def _close_element(self) -> None:
        _, name, declared = self._open.pop()
        self._tell("EndElementHandler", name)
        if declared:
            self._scopes.pop()
            for prefix in reversed(declared):
                self._tell("EndNamespaceDeclHandler", prefix)

    def _read_doctype(self, source: str) -> None:
        if self._open:
            raise self._error("INVALID_TOKEN")
        found = self._match(_syntax.DOCTYPE, source)
        subset, self._has_unread_declarations = found["subset"], found["system"] is not None
        identity = _unquoted(found["system"]), _unquoted(found["public"])
        if not self._tell("StartDoctypeDeclHandler", found["name"], *identity, int(subset is not None)):
            parts = found["name"], found["public"] and "PUBLIC" or found["system"] and "SYSTEM", found["public"], found["system"]
            for word in filter(None, ["<!DOCTYPE", *parts, ">"]):
                self._pass_on(word)
        elif subset:
            self._pass_on(subset)
        for declaration in _syntax.DECLARATION.finditer(subset or ""):
            self._declare(declaration)
        self._tell("EndDoctypeDeclHandler")

    def _declare(self, found: Any) -> None:
        if found["mistake"]:
            raise self._error("SYNTAX")
        self._has_unread_declarations |= bool(found["parameter"])
        if found["notation"]:
            place = self._match(_syntax.EXTERNAL, found["source"].rstrip())
            self._tell("NotationDeclHandler", found["notation"], self._base, _unquoted(place["system"]), _unquoted(place["public"]))
        for name, kind, need, default in _syntax.ATTRIBUTE_RULE.findall(found["list"] or ""):
            value = self._attribute_value(default[1:-1]) if default else None
            self._rules.setdefault(found["element"], {}).setdefault(name, (kind, value))
            self._tell("AttlistDeclHandler", found["element"], name, "".join(kind.split()), value, int(need in ("#REQUIRED", "#FIXED")))
        if name := found["entity"]:
            place = _unquoted(found["system"]), _unquoted(found["public"])
            value = found["value"] and _syntax.REFERENCE.sub(lambda it: it[0] if it[3] else self._character_of(it), found["value"][1:-1])
            if not found["percent"]:
                self._entities.setdefault(name, place if value is None else value)
            if not (found["format"] and self._tell("UnparsedEntityDeclHandler", name, self._base, *place, found["format"])):
                self._tell("EntityDeclHandler", name, int(bool(found["percent"])), value, self._base, *place, found["format"])


_READERS = {kind: getattr(XMLParserType, f"_read_{kind}") for kind in _syntax.PIECE.groupindex}
ParserCreate, error = XMLParserType, ExpatError
__all__ = [name for name in list(globals()) if name[0] != "_" and name not in ("codecs", "sys", "TYPE_CHECKING")]
