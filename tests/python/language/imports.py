"""Packages, relative imports, star imports and failures."""

import sys

import package.inner.leaf
from package import *
from package import sibling
from package.loose import part

print(package.inner.leaf.value, package.inner.leaf.__package__, sibling.__name__, part.__name__)
print(exported, "hidden" in globals(), sys.modules["package.inner"] is package.inner)

for text in [
    "import absent",
    "import package.absent",
    "import package.sibling.below",
    "from sys import absent",
    "from . import anything",
    "import package.broken",
]:
    try:
        exec(text)
    except (ImportError, ZeroDivisionError) as error:
        print(repr(error))
print("package.broken" in sys.modules)
