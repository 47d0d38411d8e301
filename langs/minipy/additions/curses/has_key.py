"""Tells whether the terminal has a key."""

import _curses


def has_key(ch: int | str) -> bool:
    """Whether the terminal has the key with this code."""
    return _curses.has_key(ord(ch) if isinstance(ch, str) else ch)
