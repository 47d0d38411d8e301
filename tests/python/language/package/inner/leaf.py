from ..sibling import base

value = base + 1
