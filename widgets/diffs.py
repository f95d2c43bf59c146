"""Unified diffs in the theme's colours. Every line keeps its sign, so colour is never the only cue."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.theme import Theme

from buddy.text.plain import revealed

from .colours import Colours

Kind = Literal["file", "hunk", "added", "removed", "same", "remark"]

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class DiffLine(NamedTuple):
    kind: Kind
    text: str
    number: int = 0
    """In the old file for a removed line, otherwise in the new one."""


def diff_lines(diff: str) -> Iterator[DiffLine]:
    """Yield a diff's lines with their kinds.

    Hunks are counted out, since a removed "-- comment" looks just like a file's header."""
    old = new = old_end = new_end = 0
    for text in diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else ():
        in_hunk = old < old_end or new < new_end
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[3])
            old_end, new_end = old + int(hunk[2] or 1), new + int(hunk[4] or 1)
            yield DiffLine("hunk", text)
        elif not in_hunk and text.startswith(("--- ", "+++ ")):
            yield DiffLine("file", text)
        elif text.startswith("+"):
            yield DiffLine("added", text, new * in_hunk)
            new += 1
        elif text.startswith("-"):
            yield DiffLine("removed", text, old * in_hunk)
            old += 1
        elif text.startswith(" "):
            yield DiffLine("same", text, new * in_hunk)
            old, new = old + 1, new + 1
        else:
            yield DiffLine("remark", text)


def diff_style(kind: Kind, colours: Colours) -> Style:
    styles = {"file": Style(bold=True), "added": colours.added, "removed": colours.removed, "same": Style()}
    return styles.get(kind, colours.muted)


def diff_text(diff: str, theme: Theme) -> Text:
    """Return the whole diff, with any character that would not show spelled out: someone may be about to approve it."""
    colours = Colours(theme)
    lines = (Text(revealed(line.text), diff_style(line.kind, colours)) for line in diff_lines(diff))
    return Text("\n", tab_size=4).join(lines)
