"""Pickles of the Python class `Element`, which has a `__dict__`, still open. With `--write`, it stores them."""
import pathlib, pickle, sys
import xml.etree.ElementTree as ET

FILE = pathlib.Path(__file__).with_name("0.1.0") / "elements.pickle"


class Noted(ET.Element):
    pass


class Slotted(ET.Element):
    __slots__ = ("slot",)


def tree(protocol):
    root = ET.fromstring('<a x="1">t<b/>u</a>')
    root.extend([Noted("n"), ET.Comment("c")] + [Slotted("s")] * (protocol >= 2))
    root.extra, root[1].note = 5, root
    if protocol >= 2:
        root[3].slot = 7
    return root


if "--write" in sys.argv:
    FILE.write_bytes(pickle.dumps([pickle.dumps(tree(protocol), protocol) for protocol in range(6)]))
for data in pickle.loads(FILE.read_bytes()):
    root = pickle.loads(data)
    print(ET.tostring(root), root.extra, type(root[1]).__name__, root[1].note is root, getattr(root[-1], "slot", None))
