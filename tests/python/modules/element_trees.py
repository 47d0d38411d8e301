"""`xml.etree.ElementTree`: elements as sequences, searching, copying, pickling, and the parser's targets and events."""
import copy, io, pickle, weakref
import xml.etree.ElementTree as ET

TEXT = '<a xmlns:p="u" x="1" p:y="2">t<!--c-->u<b>v</b>w<p:c/><b z="3"><b/></b></a>'
root = ET.fromstring(TEXT)
print(root.get("x"), root.get("{u}y"), root.get("z", 0), root.items(), root.attrib, root.text, list(root.itertext()))
print([each.tag for each in root.iter()], len(root.findall("b")), len(root.findall(".//b")), root.findtext("{u}c"))
root[::2] = root[::-2]
del root[1]
root.insert(-1, ET.Element("n", {"a": "b"}, c="d"))
ET.SubElement(root, "s", attrib={"e": "f"}).tail = "end"
root.remove(root[0])
for twin in [root, copy.copy(root), copy.deepcopy(root), pickle.loads(pickle.dumps(root))]:
    print(ET.tostring(twin), twin[0] is root[0], twin.attrib is root.attrib, weakref.ref(twin)() is twin)


class Node(ET.Element):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.children = "mine"


builder = ET.TreeBuilder(element_factory=Node, insert_comments=True)
node = ET.fromstring(TEXT, ET.XMLParser(target=builder))
print(type(node[1]).__name__, node.children, node[0].text, node[0].tail, ET.tostring(pickle.loads(pickle.dumps(node[1]))))
del node.children
print(hasattr(node, "children"))

events = ET.iterparse(io.StringIO(TEXT), ["start-ns", "end-ns", "comment", "end"])
print([(event, getattr(item, "text", item)) for event, item in events])


class Target:
    def __getattr__(self, name):
        return lambda *arguments: print(name, arguments)


parser = ET.XMLParser(target=Target())
parser.entity["e"] = "known"
parser.feed('<!DOCTYPE a SYSTEM "s"><a xmlns="u" b="c">x\n&e;<?p q?></a>')
parser.close()

deep = ET.fromstring("<a>" * 3000 + "x" + "</a>" * 3000)
print(sum(1 for _ in deep.iter("a")), list(deep.itertext()))

for attempt in [
    lambda: root[9], lambda: root.append("x"), lambda: root.extend([1]), lambda: root.remove(root),
    lambda: delattr(root, "tag"), lambda: setattr(root, "other", 1), lambda: ET.TreeBuilder().end("a"),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__)
try:
    ET.fromstring('<!DOCTYPE a SYSTEM "s">\n<a>&b;</a>')
except ET.ParseError as error:
    print(error, error.msg, error.code, error.position)
