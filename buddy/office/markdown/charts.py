"""A fenced `chart` block: its kind and title on the first line, then its numbers as CSV."""

import csv
import re
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode

from buddy.office.errors import DocumentError
from buddy.office.limits import storable

COLOURS = ("1F4E79", "E08A2E", "3A9188", "B5484D", "7A6BAF", "7F8C99", "5B9BD5", "A3A847")

_HEAD = re.compile(r"(column|bar|line|area|pie|doughnut)\s*(?:[:：]\s*(.*))?", re.IGNORECASE)
_NUMBER = re.compile(r"(-?)[$€£¥￥]?((?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.([0-9]+))?)(%?)")
_FORM = (
    "Its first line is column, bar, line, area, pie or doughnut, a colon and the title. CSV follows, with a header:\n"
    "```chart\ncolumn: Sales\nRegion,2025,2026\nNorth,30,34\n```"
)
_MOST_LABELS = 16


@dataclass(frozen=True)
class ChartBlock:
    kind: str
    title: str
    categories: list[str]
    series: list[tuple[str, list[float | None]]]
    decimals: int
    percent: bool

    @property
    def is_round(self) -> bool:
        return self.kind in ("pie", "doughnut")

    @property
    def has_room_for_values(self) -> bool:
        few = len(self.categories) * len(self.series) <= _MOST_LABELS
        return few and (self.kind in ("column", "bar") or (self.kind == "line" and len(self.series) == 1))

    def shown(self, value: float | None) -> str:
        return "" if value is None else f"{value:,.{self.decimals}{'%' if self.percent else 'f'}}"


def is_chart(node: SyntaxTreeNode) -> bool:
    return node.type == "fence" and node.info.strip() == "chart"


def chart(fence: SyntaxTreeNode) -> ChartBlock:
    first, *lines = [line.strip() for line in storable(fence.content).splitlines() if line.strip()] or [""]
    head, table = _HEAD.fullmatch(first), [[cell.strip() for cell in row] for row in csv.reader(lines)]
    if not head or len(table) < 2 or len(table[0]) < 2:
        raise _wrong("A chart needs a kind, a header and a row of numbers.")
    header, *rows = table
    for row in rows:
        if len(row) != len(header) or not all(_NUMBER.fullmatch(cell) for cell in row[1:] if cell):
            raise _wrong(f"The chart's row {','.join(row)!r} must be a label and {len(header) - 1} plain number(s).")
    numbers = [found for row in rows for cell in row[1:] if (found := _NUMBER.fullmatch(cell))]
    series = [(name, [_value(row[column]) for row in rows]) for column, name in enumerate(header[1:], 1)]
    decimals = max((len(number[3] or "") for number in numbers), default=0)
    percent = all(number[4] for number in numbers)
    made = ChartBlock(head[1].lower(), head[2] or "", [row[0] for row in rows], series, decimals, percent)
    if not numbers or (not percent and any(number[4] for number in numbers)):
        raise _wrong("A chart needs numbers, and either all or none of them are percentages.")
    if made.is_round and (series[1:] or any(number[1] for number in numbers) or not any(series[0][1])):
        raise _wrong("A pie or a doughnut takes one column of positive numbers.")
    return made


def _value(text: str) -> float | None:
    number = _NUMBER.fullmatch(text)
    return float(number[1] + number[2].replace(",", "") + "e-2" * len(number[4])) if number else None


def _wrong(problem: str) -> DocumentError:
    return DocumentError(f"{problem} {_FORM}", "bad_arguments")
