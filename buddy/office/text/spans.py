"""Text with the formatting that changes its meaning, and how that is written for the model."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from buddy.office.markdown.pipe_tables import markdown_table
from buddy.office.text.symbols import decode_symbols

Script = Literal["", "super", "sub"]

MERGED = "[same as above]"
WIDEST_TABLE = 256

_SCRIPT_DIGITS = {
    "super": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    "sub": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}
_CLEAR_AS_IT_IS = re.compile(r"st|nd|rd|th|[®™©°*†‡]+|\[[^\[\]]*\]")


class Look(NamedTuple):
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


def marker(name: str, detail: str = "") -> str:
    return f"[{name}: {detail}]" if detail else f"[{name}]"


def mark(text: str, look: Look) -> Span:
    """Words of ours in the place of something. They share its tracked change, but not its font."""
    return Span(text, look._replace(script="", font=""))


def render(spans: Iterable[Span], plain: bool) -> str:
    """With `plain`, tracked changes read as accepted and nothing is named in brackets."""
    decoded = (Span(decode_symbols(text, look.font, plain), look._replace(font="")) for text, look in spans if text)
    pieces = []
    for (inserted_by, deleted_by), changed in groupby(decoded, lambda s: (s.look.inserted_by, s.look.deleted_by)):
        alike = groupby(changed, lambda span: span.look)
        text = "".join(_formatted("".join(span.text for span in same), look, plain) for look, same in alike)
        if plain:
            text = text if deleted_by is None else ""
        else:
            for change, author in (("inserted", inserted_by), ("deleted", deleted_by)):
                if author is not None:
                    text = marker(f"{change} by {author}" if author else change, text)
        pieces.append(text)
    return "".join(pieces)


def _formatted(text: str, look: Look, plain: bool) -> str:
    if not (words := text.strip()):
        return text
    shown = words
    if look.script and re.fullmatch(r"[0-9+\-−]+", words):
        shown = words.translate(_SCRIPT_DIGITS[look.script])
    elif look.script and not _CLEAR_AS_IT_IS.fullmatch(words) and (not plain or words[0].isdigit()):
        shown = f"{'^' if look.script == 'super' else '_'}({words})"
    if look.struck:
        shown = f"~~{shown}~~"
    if look.hidden and not plain:
        shown = marker("hidden", shown)
    return text.replace(words, shown, 1)


def paragraph(text: str, label: str = "", level: int = 0, heading: int = 0) -> str:
    """`label` is its bullet or number, and `level` how deep in the list it is."""
    text = text.rstrip()
    if not text and (label == "-" or not label):
        return ""
    if heading:
        return " ".join(filter(None, ["#" * min(heading, 6), label, text.strip()]))
    return f"{'   ' * min(level, 8)}{label} {text}".rstrip() if label else text


def slide_heading(number: int, title: str = "", hidden: bool = False) -> str:
    return f"## Slide {number}{' (hidden)' * hidden}: {' '.join(title.split())}".removesuffix(": ")


def table(rows: Iterable[list[str]]) -> str:
    """Short rows are filled up, since Markdown drops the cells that its first row has no heading for."""
    rows = list(rows)
    width = max(map(len, rows), default=0)
    return markdown_table(row + [""] * (width - len(row)) for row in rows)
