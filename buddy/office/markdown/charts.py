"""A fenced `chart` block: its kind and title on the first line, then its numbers as CSV."""

import csv
import re
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.charting.table import DataTable, data_table

COLOURS = ("1F4E79", "E08A2E", "3A9188", "B5484D", "7A6BAF", "7F8C99", "5B9BD5", "A3A847")

_KINDS = r"(?:stacked )?(?:column(?: ?\+ ?line)?|bar|area)|line|pie|doughnut|radar"
_HEAD = re.compile(rf"({_KINDS})\s*(?:[:：]\s*(.*))?", re.IGNORECASE)
_FORM = (
    "Its first line is column, bar, stacked column, stacked bar, column+line, line, area, pie, doughnut or radar, a "
    "colon and the title. CSV follows, with a header:\n```chart\ncolumn: Sales\nRegion,2025,2026\nNorth,30,34\n```"
)
_MOST_LABELS = 16


@dataclass(frozen=True)
class ChartBlock:
    kind: str
    title: str
    rows: list[list[str]]
    """As they were written, with the header first."""
    table: DataTable
    stacked: bool = False
    has_line: bool = False
    """The last series is a line, on an axis of its own."""

    @property
    def categories(self) -> list[str]:
        return [row[0] for row in self.rows[1:]]

    @property
    def series(self) -> list[tuple[str, list[float | None]]]:
        return [(column.name, column.figures) for column in self.table.columns]

    @property
    def is_round(self) -> bool:
        return self.kind in ("pie", "doughnut")

    @property
    def has_room_for_values(self) -> bool:
        few = len(self.categories) * len(self.table.columns) <= _MOST_LABELS
        return few and not (self.stacked or self.has_line)


def is_chart(node: SyntaxTreeNode) -> bool:
    return node.type == "fence" and node.info.strip() == "chart"


def chart(fence: SyntaxTreeNode) -> ChartBlock:
    first, *lines = [line.strip() for line in storable(fence.content).splitlines() if line.strip()] or [""]
    head, rows = _HEAD.fullmatch(first), [[cell.strip() for cell in row] for row in csv.reader(lines)]
    if not head or len(rows) < 2 or len(rows[0]) < 2:
        raise _wrong("A chart needs a kind, a header and a row of numbers.")
    if uneven := [row for row in rows if len(row) != len(rows[0])]:
        raise _wrong(f"The chart's row {','.join(uneven[0])!r} must be a label and {len(rows[0]) - 1} plain number(s).")
    try:
        table = data_table([list(row) for row in rows])
    except DocumentError as error:
        raise _wrong(str(error)) from None
    words = re.findall("[a-z]+", head[1].lower())
    kind = words[words[0] == "stacked"]
    made = ChartBlock(kind, head[2] or "", rows, table, "stacked" in words or kind == "area", words[-1] != kind)
    _check(made)
    return made


def _check(chart: ChartBlock) -> None:
    columns = chart.table.columns
    figures = [figure or 0 for figure in columns[0].figures]
    if chart.has_line and not columns[1:]:
        raise _wrong("column+line needs two columns of numbers. The last is the line.")
    if len({"%" in column.number_format for column in columns[: len(columns) - chart.has_line]}) > 1:
        raise _wrong("On one axis, either all or none of the numbers are percentages. For two axes, use column+line.")
    if chart.is_round and (columns[1:] or min(figures) < 0 or not any(figures)):
        raise _wrong("A pie or a doughnut takes one column of positive numbers.")
    if chart.kind == "radar" and len(figures) < 3:
        raise _wrong("A radar chart needs at least three rows.")


def _wrong(problem: str) -> DocumentError:
    return DocumentError(f"{problem} {_FORM}", "bad_arguments")
