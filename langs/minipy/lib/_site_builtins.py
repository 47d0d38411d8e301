"""The built-ins that CPython's `site` adds for use at the prompt."""

import _sitebuiltins

import _runtime

exit, quit = (_sitebuiltins.Quitter(name, "Ctrl-D (i.e. EOF)") for name in ("exit", "quit"))
help = _sitebuiltins._Helper()
copyright = _sitebuiltins._Printer("copyright", __import__("sys").copyright)
credits = _sitebuiltins._Printer("credits", "minipy runs on Tracewright, with Ruff's parser and CPython's library.")
license = _sitebuiltins._Printer("license", "", ["PSF-LICENSE"], [_runtime.library])
