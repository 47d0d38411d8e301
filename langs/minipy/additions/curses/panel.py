"""Windows in a stack, so that they may overlap."""

from _curses_panel import *
