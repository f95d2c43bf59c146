"""Keys by name."""

import re

from buddy.toolkit.tool import ToolError

ENTER = "\r"
ABANDON_LINE = "\x03"

_NAMED = {
    "enter": ENTER,
    "tab": "\t",
    "space": " ",
    "escape": "\x1b",
    "backspace": "\x7f",
    "delete": "\x1b[3~",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[1~",
    "end": "\x1b[4~",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
}
_SYNONYMS = {"esc": "escape", "return": "enter", "ctrl+m": "enter", "ctrl+j": "enter"}


def key_code(key: str) -> str:
    """Return what a terminal sends for a named key, or for one character."""
    if len(key) == 1 and key.isprintable():
        return key
    name = re.sub(r"^(c|ctrl)-", "ctrl+", key.lower())
    name = _SYNONYMS.get(name, name)
    if name in _NAMED:
        return _NAMED[name]
    if re.fullmatch(r"ctrl\+[a-z\\\]]", name):
        return chr(ord(name[-1]) & 0x1F)
    raise ToolError(
        f"There is no key {key!r}. Use one character, ctrl+LETTER or: {', '.join(_NAMED)}.", "bad_arguments"
    )
