"""The one model of text, for reading, creating and editing: spans, each with a look."""

import re
from typing import Literal, NamedTuple

Script = Literal["", "super", "sub"]

WORD_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
"""The elements of a Word file that stand for one character, by their local name."""
_FIGURES, _RAISED, _LOWERED = "0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "₀₁₂₃₄₅₆₇₈₉₊₋₋"
_SCRIPT_DIGITS = {"super": str.maketrans(_FIGURES, _RAISED), "sub": str.maketrans(_FIGURES, _LOWERED)}
LEVEL_DIGITS = str.maketrans(f"{_RAISED}{_LOWERED}−", f"{_FIGURES * 2}−".replace("−", "-"))
"""Undoes `script_digits`, character for character, so that an edit finds what a reading shows."""


class Picture(NamedTuple):
    path: str
    description: str = ""
    caption: str = ""


class Look(NamedTuple):
    """How a stretch of text looks. A reader fills in what it knows, and a writer applies what its format can."""

    script: Script = ""
    struck: bool = False
    hidden: bool = False
    font: str = ""
    inserted_by: str | None = None
    deleted_by: str | None = None
    bold: bool = False
    italic: bool = False
    code: bool = False
    link: str = ""
    picture: Picture | None = None
    """A picture that is to take the text's place in a new document."""

    def upright(self) -> "Look":
        """Return the look for words of ours in this text's place: its tracked change, but not its font or script."""
        return self._replace(script="", font="")


NORMAL = Look()


class Span(NamedTuple):
    text: str
    look: Look = NORMAL


def script_digits(text: str, script: Script) -> str:
    """Return a raised or lowered figure in the digits that Unicode has for it. Other text stays as it is."""
    return text.translate(_SCRIPT_DIGITS[script]) if script and re.fullmatch(r"\s*[0-9+\-−]+\s*", text) else text


def with_anchor(address: str, anchor: str | None) -> str:
    """Return a link's whole address. A link within the document has none."""
    return f"{address}#{anchor}" if address and anchor and not address.endswith(f"#{anchor}") else address


def marker(name: str, detail: str = "") -> str:
    return f"[{name}: {detail}]" if detail else f"[{name}]"


def mark(text: str, look: Look) -> Span:
    """Return words of ours that stand for something with this look."""
    return Span(text, look.upright())
