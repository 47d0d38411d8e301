"""`pyexpat`: events with their positions, the DTD, external entities, encodings, faults and limits."""
from xml.parsers import expat

HANDLERS = [name for name in dir(expat.ParserCreate()) if name.endswith("Handler") and "Default" not in name]
DOCUMENT = b"""<?xml version="1.0" encoding="cp1252"?>
<!DOCTYPE a SYSTEM "subset" [
  <!ELEMENT a (b, (c | d?)*)+> <!ATTLIST a kind (x|y) " y " xmlns:p CDATA #FIXED "urn:p">
  <!ENTITY inner "<p:b>&#38;amp;</p:b>"> <!ENTITY outer SYSTEM "outer"> <!NOTATION n PUBLIC "a  b">
]>
<a price="\x80\r\n5">one\r\ntwo&inner;&outer;&joined;&unknown;<![CDATA[<]]><?pi data?></a>"""
FILES = {
    "subset": b"<!ENTITY % on 'INCLUDE'><!ENTITY % part SYSTEM 'part'><![%on;[<!ENTITY joined '(%part;)'>]]>",
    "part": b"in\r\ncluded",
    "outer": "<?xml encoding='utf-16'?><p:c/>".encode("utf-16"),
}


def show(name):
    return lambda *arguments: print(parsers[-1].CurrentLineNumber, parsers[-1].CurrentByteIndex, name, arguments) or 1


def include(context, base, system_id, public_id):
    parsers.append(parsers[-1].ExternalEntityParserCreate(context))
    parsers[-1].Parse(FILES[system_id], True)
    return parsers.pop() and 1


parsers = [expat.ParserCreate(namespace_separator=" ")]
for name in HANDLERS:
    setattr(parsers[0], name, show(name.removesuffix("Handler")))
parsers[0].ExternalEntityRefHandler = include
parsers[0].SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
parsers[0].Parse(DOCUMENT, True)

LAUGHS = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
for document in [
    b"", b"<a", b"<a>\n</b>", b"<a b='1' b='2'/>", b"<a/><b/>", b"<a>&b;</a>", b"<a>&#0;</a>", b"<a>\xc3", b"<a>\xff</a>",
    b"<a>\xef\xbf\xbe</a>", b"<a><![CDATA[", b" <?xml version='1.0'?>", b"<?xml version='1.0' encoding='cp037'?><a/>",
    b"<p:a/>", b"<a xmlns:p='u' xmlns:q='u' p:b='' q:b=''/>", b"<!DOCTYPE a [<!ENTITY e '&e;'>]><a>&e;</a>",
    b"<!DOCTYPE a [<!ENTITY e '<b>'>]><a>&e;</b></a>", b"<!DOCTYPE a [<!ELEMENT a (b|c,d)>]>",
    f"<!DOCTYPE a [<!ENTITY e0 '{'ha' * 5000}'>{LAUGHS}]><a>&e9;</a>",
    f"<!DOCTYPE a [<!ENTITY e0 '{'ha' * 5000}'>{LAUGHS}]><a b='&e9;'/>",
]:
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(document, True)
    except expat.ExpatError as error:
        print(error.code, error)

parser, seen = expat.ParserCreate(), []
parser.buffer_text = parser.ordered_attributes = True
parser.CharacterDataHandler = seen.append
parser.StartElementHandler = lambda name, attributes: seen.append((attributes, parser.GetInputContext()))
parser.Parse("<a b='1'>x\ny&amp;z</a>", True)
print(seen, sorted(parser.intern), parser.GetInputContext())
