"""`importlib._bootstrap`, which takes this module's place."""

import sys

import _importing

sys.modules[__name__] = _importing.bootstrap
