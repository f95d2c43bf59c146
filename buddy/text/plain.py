"""Making text from outside safe to show in a terminal."""

import re
import unicodedata

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"(?P<path>[A-Za-z]:\\[^\s`]*)|[`*_\[\]<>&~|]")


def printable(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides; keep newlines and tabs."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def revealed(text: str) -> str:
    """Spell out every character that does not show as itself, for text that someone is about to approve."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def text_width(text: str) -> int:
    """Return a text's width in Latin letters, of which a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def one_line(text: str, width: int = 80) -> str:
    line = " ".join(printable(text[: width * 8]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def markdown_escaped(text: str) -> str:
    """Return Markdown that shows `text` as it is written.

    A Windows path becomes code, as its backslashes are no escapes."""
    return _MARKUP.sub(lambda found: f"`{found[0]}`" if found["path"] else f"\\{found[0]}", text)
