"""Fuzzes the XML parser: `minipy xml_parser.py SEED ROUNDS`.

Each round damages a well-formed document. The parser must accept or refuse it in the same way whether it comes whole or
in pieces, the default handler must get all of an accepted one, and its tree must survive being written and read again.
With a third argument it prints each outcome, to be compared with what CPython prints.
"""

import random
import sys
import xml.etree.ElementTree as ET
from collections.abc import Callable
from typing import Any
from xml.parsers import expat

DOCUMENTS = [
    '<?xml version="1.0" standalone="no"?>\n<!--c--><a b="1" c=\'&lt;&#65;\n\'>x\r\ny<d/><![CDATA[z]]]><?p q?></a>\n',
    '<p:a xmlns:p="u" xmlns="v" p:b="1" b="2" xml:lang="en"><c xmlns="">é&#x20AC;]]</c><p:d xmlns:p="w"/></p:a>',
    '<!DOCTYPE a [<!ENTITY e "<b>&f;</b>"><!ENTITY f "v&#38;#60;&#13;"><!ENTITY g SYSTEM "g">]><a b="&f;">&e;&g;</a>',
    "<!DOCTYPE a [<!ELEMENT a (b,(c|d?)*)+><!ELEMENT b (#PCDATA|c)*><!ELEMENT c EMPTY><!NOTATION n PUBLIC 'n'>]><a/>",
    "<!DOCTYPE a [<!ATTLIST a b NMTOKENS ' x  y' c (m|1) #IMPLIED d NOTATION (n) #FIXED 'n'>]><a c=' m '><a/></a>",
    "<!DOCTYPE a PUBLIC 'p' 's' [<!ENTITY % p '<!ENTITY e \"v\">'>%p;<!ENTITY u SYSTEM 'u' NDATA n>]><a>&e;&x;&i;</a>",
]
ENTITIES = {
    "g": "<?xml encoding='utf-8'?>text<b/>&f;",
    "s": "<!ENTITY % k 'INCLUDE'><![%k;[<!ENTITY i '%k;'>]]><![IGNORE[<![x]]>]]><!ATTLIST a z CDATA 'z'>",
}
PIECES = [*"<>&;\"'%#[]()|,?*!-=/: \r\n\0aé", "]]>", "<a>", "</a>", "&e;", "&#0;", "%p;", "<!--", "<?xml ", " xmlns:p='u'"]
HANDLERS = [name for name in dir(expat.ParserCreate()) if name.endswith("Handler") and "Default" not in name]


def damage(text: str, dice: random.Random) -> str:
    for _ in range(dice.choice([0, 1, 1, 1, 2, 4])):
        at, source = dice.randrange(len(text) + 1), dice.choice(DOCUMENTS)
        start = dice.randrange(len(source))
        new = dice.choice(["", dice.choice(PIECES), dice.choice(PIECES), source[start : start + dice.randrange(30)]])
        text = text[:at] + new + text[at + dice.choice([0, 0, 1, 1, 5]) :]
    return text


def outcome(data: bytes, size: int, separator: str | None, entities: dict[str, str]) -> list[Any]:
    """The events, or the error with its place."""
    events: list[Any] = []
    parsers = [expat.ParserCreate(namespace_separator=separator)]

    def recorder(name: str) -> Callable[..., int]:
        def record(*arguments: Any) -> int:
            if name == "CharacterDataHandler" and events and events[-1][0] == name:
                events[-1] = (name, events[-1][1] + arguments[0])
            else:
                events.append((name, *arguments))
            return 1

        return record

    def include(context: str | None, base: str | None, system_id: str | None, public_id: str | None) -> int:
        parsers.append(parsers[-1].ExternalEntityParserCreate(context))
        feed(parsers[-1], entities.get(system_id or "", "").encode(), size)
        parsers.pop()
        return 1

    for name in HANDLERS:
        setattr(parsers[0], name, recorder(name))
    if entities:
        parsers[0].ExternalEntityRefHandler = include
        parsers[0].SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
    try:
        feed(parsers[0], data, size)
    except expat.ExpatError as error:
        return ["refused", str(error)]
    except (LookupError, ValueError):
        return ["refused", "encoding"]
    return ["parsed", *events]


def feed(parser: Any, data: bytes, size: int) -> None:
    for at in range(0, len(data), size):
        parser.Parse(data[at : at + size])
    parser.Parse(b"", True)


def check_source(text: str) -> None:
    parser = expat.ParserCreate()
    pieces: list[str] = []
    parser.DefaultHandler = pieces.append
    parser.Parse(text, True)
    assert "".join(pieces) == text, text


def check_tree(text: str) -> None:
    try:
        written = ET.tostring(ET.fromstring(text), "unicode").replace("\r", "")
    except ET.ParseError:
        return
    assert ET.tostring(ET.fromstring(written), "unicode") == written, text


def main(seed: int, rounds: int, is_shown: bool) -> None:
    dice = random.Random(seed)
    for _ in range(rounds):
        text, separator = damage(dice.choice(DOCUMENTS), dice), dice.choice([None, " "])
        entities = {name: damage(entity, dice) for name, entity in ENTITIES.items()} if dice.random() < 0.5 else {}
        data = text.encode(dice.choice(["utf-8", "utf-8", "utf-8", "utf-16", "latin-1"]))
        whole = outcome(data, len(data) + 1, separator, entities)
        if is_shown:
            print(ascii([data, separator, entities]), ascii(whole), sep="\t")
            continue
        assert outcome(data, dice.choice([1, 2, 7]), separator, entities) == whole, (data, separator, entities)
        if whole[0] == "parsed" and not entities and data == text.encode():
            check_source(text)
            check_tree(text)


main(int(sys.argv[1]), int(sys.argv[2]), len(sys.argv) > 3)
