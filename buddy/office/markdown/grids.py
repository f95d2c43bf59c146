"""A Markdown table, with the alignment and the width that suit each column."""

import re
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode

from buddy.office.markdown.spans import ems, plain, spans
from buddy.office.text.spans import Span

Row = list[list[Span]]

_FIGURE = re.compile(r"[-+−(]?[$€£¥￥]?[0-9][0-9,]*(?:\.[0-9]+)?[%)]?|[-–—]?")
_WORD = re.compile(r"[!-~]+")
_PADDING, _LONGEST_WORD, _WIDEST = 1.6, 12, 36
"""In ems."""


@dataclass(frozen=True)
class Grid:
    rows: list[Row]
    """The first is the header."""
    alignments: list[str]

    def widths(self, total: float, font_size: float) -> list[float]:
        """Short columns and single words stay on one line, and the longer columns share the rest."""
        columns = [[plain(cell) for cell in column] for column in zip(*self.rows, strict=True)]
        wanted = [_widest("\n".join(column).split("\n"), _WIDEST) for column in columns]
        words = [_widest(_WORD.findall(" ".join(column)), _LONGEST_WORD) for column in columns]
        least = [max(word, min(want, 4 + _PADDING)) for word, want in zip(words, wanted, strict=True)]
        room = total / font_size
        if sum(least) < room < sum(wanted):
            share = (room - sum(least)) / (sum(wanted) - sum(least))
            wanted = [low + (want - low) * share for low, want in zip(least, wanted, strict=True)]
        elif room <= sum(least):
            wanted = least
        scale = total / sum(wanted)
        return [want * scale for want in wanted]


def grid(table: SyntaxTreeNode) -> Grid:
    lines = [row.children for part in table.children for row in part.children]
    rows = [[spans(cell) for cell in line] for line in lines]
    given = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in lines[0]]
    return Grid(rows, [side or _side(rows, column) for column, side in enumerate(given)])


def _side(rows: list[Row], column: int) -> str:
    """Figures line up on the right, except in the first column, where they are labels."""
    texts = [plain(row[column]) for row in rows[1:]]
    return "right" if column and any(texts) and all(map(_FIGURE.fullmatch, texts)) else "left"


def _widest(texts: list[str], limit: int) -> float:
    return min(max(map(ems, texts), default=0), limit) + _PADDING
