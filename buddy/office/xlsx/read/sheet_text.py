"""A sheet as lines of text: CSV, and in the full layout labels in square brackets around it."""

import csv
import io
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from buddy.office.types import View
from buddy.office.xlsx.display import displayed
from buddy.office.xlsx.labels import COLUMNS, label, row_label
from buddy.office.xlsx.read.book import Book, Formula, Remark, Row, Sheet, Style
from buddy.office.xlsx.read.looks import look_labels
from buddy.office.xlsx.read.runs import Runs
from buddy.office.xlsx.references import LAST_ROW, Area, letters

_STRETCH = 200
"""Formulas and notes follow each stretch of this many rows, so that they are on the same page as their cells."""
_MOST_COUNTABLE = 52
_FIGURE = re.compile(r"\s*[-$€£¥￥]*\d[\d,./-]*%?\s*")
"""It reads just like a number or a date, but a formula would not add it up or match it to one."""
_COUNTED = ("Chart", "Pivot table", "Table", "Picture", "Text box", "Note", "Comment")


def summary(book: Book) -> Iterator[str]:
    yield label("Workbook", "; ".join(map(_described, book.sheets)))
    yield from map(_remark, book.remarks)


def _described(sheet: Sheet) -> str:
    counts = Counter(remark.label for remark in sheet.remarks)
    held = [f"{kind.lower()} ×{counts[kind]}" for kind in _COUNTED if counts[kind]]
    size = str(Area(1, 1, sheet.height, sheet.width)) if sheet.height else "no cells"
    return f"{sheet.name} ({', '.join([size, *['hidden'] * sheet.hidden, *held])})"


def _remark(remark: Remark) -> str:
    return label(remark.label, remark.text, str(remark.place or ""))


class SheetText:
    def __init__(self, sheet: Sheet, area: Area, view: View) -> None:
        self._sheet, self._area, self._view = sheet, area, view
        self._formulas, self._fills, self._struck = Runs[Formula](), Runs[str](), Runs[bool]()
        self._figures_as_text = Runs[bool]()
        self._looks = Runs[Style]()
        self._uncalculated = False
        self._line = io.StringIO()
        self._csv = csv.writer(self._line)

    def lines(self) -> Iterator[str]:
        sheet, area, full = self._sheet, self._area, not self._view.plain
        yield f"## Sheet: {sheet.name}" + " (hidden)" * sheet.hidden
        if full:
            yield from self._opening()
        start, last, count = area.top, area.top - 1, 0
        for row in sheet.rows(area.top):
            if row.number > area.bottom:
                break
            if row.number < area.top or not (texts := self._texts(row)):
                continue
            self._write([row_label(row.number, row.hidden), *texts] if full else texts)
            gap = row.number > last + 1 and (count > 0 or not full)
            yield "\n" * gap + self._line.getvalue().removesuffix("\r\n")
            last, count = row.number, count + 1
            if full and count % _STRETCH == 0 and last < min(area.bottom, sheet.height):
                yield from self._labels(start, last)
                start = last + 1
        if full:
            yield from self._labels(start, LAST_ROW + 1)

    def _write(self, cells: list[str]) -> None:
        self._line.seek(0)
        self._line.truncate()
        self._csv.writerow(cells)

    def _opening(self) -> Iterator[str]:
        sheet, area = self._sheet, self._area
        yield from (_remark(remark) for remark in sheet.remarks if not remark.place)
        columns = range(area.left, min(area.right, sheet.width) + 1)
        if hidden := [n for n in columns if any(first <= n <= last for first, last in sheet.hidden_columns)]:
            yield label("Hidden columns", ", ".join(_column_spans(hidden)))
        if len(columns) > _MOST_COUNTABLE:
            yield label("Caution", "it is easy to miscount so many columns, so read those that you need with `range`")
        if columns:
            yield ",".join([COLUMNS, *map(letters, columns)])

    def _texts(self, row: Row) -> list[str]:
        """Return a row's cells from the area's left edge to the last that shows anything."""
        texts: list[str] = []
        left, right, full = self._area.left, self._area.right, not self._view.plain
        for column, value, style, formula in row.cells:
            if not left <= column <= right:
                continue
            text = value if isinstance(value, str) else style.number.text(value, with_units=full)
            if self._view.formats:
                text = displayed(value, style.displayed_format)
                self._looks.add(row.number, column, style)
            if formula and value is None:
                text, self._uncalculated = formula.shown_at(row.number, column), True
            if formula and full:
                self._formulas.add(row.number, column, formula)
            if style.fill and self._view.fills:
                self._fills.add(row.number, column, style.fill)
            if text:
                if style.struck:
                    self._struck.add(row.number, column, True)
                if full and isinstance(value, str) and _FIGURE.fullmatch(value):
                    self._figures_as_text.add(row.number, column, True)
                texts += [""] * (column - left + 1 - len(texts))
                texts[column - left] = text
        return texts

    def _labels(self, first: int, last: int) -> Iterator[str]:
        """Yield the labels of these rows. A run that goes on below is named now, and again when its end is known."""

        def starts_here(place: Area | None) -> bool:
            return bool(place and (shown := place.overlap(self._area)) and first <= shown.top <= last)

        if self._uncalculated:
            self._uncalculated = False
            yield label("Caution", "a cell that shows its formula was never calculated, so its value is not known")
        for formula, area in self._formulas.ended(last):
            filled = "" if area[:2] == area[2:] else ", filled from the first cell"
            yield label("Formula", formula.shown_at(area.top, area.left) + filled, str(area))
        for formula, area in self._formulas.going_on(first):
            going_on = f", filled from the first cell down to row {last} at least"
            yield label(
                "Formula", formula.shown_at(area.top, area.left) + going_on, str(area._replace(bottom=area.top))
            )
        yield from _listed("Merged", filter(starts_here, self._sheet.merged))
        yield from _listed("Struck out", (area for _, area in self._struck.ended(last + 1)))
        yield from _listed("Stored as text", (area for _, area in self._figures_as_text.ended(last + 1)))
        fills = list(self._fills.ended(last + 1))
        for colour in dict.fromkeys(colour for colour, _ in fills):
            yield label("Fill", f"{colour} in {', '.join(str(area) for one, area in fills if one == colour)}")
        yield from look_labels(self._looks.ended(last + 1))
        yield from _placed(remark for remark in self._sheet.remarks if starts_here(remark.place))


def _column_spans(columns: list[int]) -> Iterator[str]:
    for _, run in itertools.groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        first, *rest = (letters(column) for _, column in run)
        yield f"{first}:{rest[-1]}" if rest else first


def _placed(remarks: Iterable[Remark]) -> Iterator[str]:
    """Yield a label for each remark. Controls that read alike share one, since a form may have hundreds."""
    controls: dict[str, list[Area]] = defaultdict(list)
    for remark in remarks:
        if remark.label == "Control" and remark.place:
            controls[remark.text.strip()].append(remark.place)
        else:
            yield _remark(remark)
    for text, places in controls.items():
        where = ", ".join(map(str, sorted(places)))
        yield label("Control", f"{text} in {where}") if places[1:] else label("Control", text, where)


def _listed(name: str, areas: Iterable[Area]) -> Iterator[str]:
    if places := ", ".join(map(str, sorted(areas))):
        yield label(name, places)
