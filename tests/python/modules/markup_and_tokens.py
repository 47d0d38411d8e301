import bz2
import io
import plistlib
import time
import tokenize
import xml.etree.ElementTree as tree
from xml.dom import minidom

DOCUMENT = """<?xml version="1.0" encoding="latin-1"?>
<!DOCTYPE shop [<!ENTITY sign "caf&#233; <b>&amp;</b>"><!ATTLIST item count CDATA "1">]>
<shop xmlns:p="urn:price"><!-- note --><item p:cost='2 &lt; 3'>&sign;\r\n<![CDATA[<é>]]></item><item count="4"/></shop>
""".encode("latin-1")

print(tree.tostring(tree.fromstring(DOCUMENT)))
print(minidom.parseString(DOCUMENT).documentElement.toxml())
parser = tree.XMLParser()
for byte in DOCUMENT:
    parser.feed(bytes([byte]))
print(tree.tostring(parser.close()) == tree.tostring(tree.fromstring(DOCUMENT)))
for text in ["", "<a>\n</b>", "<a/><b/>", "<a>&x;</a>", "<p:a/>", "<a", "<a>\0</a>", b"<a>\xff</a>", "<a>&#0;</a>"]:
    try:
        tree.fromstring(text)
    except tree.ParseError as error:
        print(error.code, error)
print(plistlib.loads(plistlib.dumps({"a": [1, 2.5, b"x", "<"]})))

data = bytes(n * n % 251 for n in range(200_000))
packed = bz2.compress(data)
print(len(packed), bz2.decompress(packed * 2) == data * 2, bz2.open(io.BytesIO(packed)).read(5))
for damaged in (packed[:-9], b"junk"):
    try:
        bz2.decompress(damaged)
    except (OSError, ValueError) as error:
        print(type(error).__name__, error)

source = """f'{{a}}{b["}"]!r:>{c}}' rt'\\{d=}'\n"""
print([(tokenize.tok_name[each.type], each.string) for each in tokenize.generate_tokens(io.StringIO(source).readline)])
print(time.strftime("%-d|%_m|%^a|%k|%l%P|%g-%V|%10B|%F %T|%%", time.gmtime(1_609_635_845)))
