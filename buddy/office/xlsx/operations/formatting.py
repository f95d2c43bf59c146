"""The operations that change how cells look: format, widths, heights, hide and freeze."""

import itertools
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.operation import Example
from buddy.office.xlsx import layout
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.geometry import column_width
from buddy.office.xlsx.moves import spans
from buddy.office.xlsx.operations import sheet_list
from buddy.office.xlsx.operations.contents import MOST_CELLS, bounded
from buddy.office.xlsx.operations.fields import Lines, OnSheet
from buddy.office.xlsx.references import LAST_ROW, Area, letters
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.styles import CellFormat
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_MOST_COLUMNS = 1000


class Format(CellFormat, OnSheet):
    """Give new dates, money and percentages a `number_format`."""

    op = "format"
    example: ClassVar[Example] = {"range": "A1:D1", "bold": True, "fill": "#FFFF00", "number_format": "#,##0.00"}
    range: str
    merge: bool | None = None

    @property
    def ranges(self) -> list[str]:
        return [self.range] if "!" in self.range else self.range.split(",")


def format_cells(book: Workbook, edit: Format, report: Report) -> None:
    if not (wanted := edit.model_dump(exclude={"sheet", "range"}, exclude_none=True)):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    for part in edit.ranges:
        sheet, area = book.locate(edit.sheet, part)
        if wanted.keys() != {"merge"}:
            _restyle(book, sheet, area, edit)
        if edit.merge:
            layout.merge(book, sheet, area)
        elif edit.merge is False:
            sheet.merges.remove(area)
        settings = ", ".join(f"{name} = {value}" for name, value in wanted.items())
        report.did(
            tr("{range}: formatted ({settings})", range=label(sheet, part.rpartition("!")[2]), settings=settings)
        )
    report.note(f"Formatted {edit.range if '!' in edit.range else label(sheet, edit.range)}.")


def _restyle(book: Workbook, sheet: Sheet, area: Area, edit: Format) -> None:
    filled = bounded(sheet, area)
    formatted = [place for beyond in area.without(filled) for place, _ in sheet.cells(beyond)]
    for row, column in itertools.chain(filled.places(), formatted):
        cell = sheet.get(row, column) or Cell(sheet.style_at(row, column))
        sheet.restyled.setdefault((row, column), cell.style)
        cell.style = book.styles.formatted(cell.style, edit)
        sheet.row(row).cells[column] = cell
    if area.height == LAST_ROW and area.width <= _MOST_COLUMNS:  # so that cells typed in later have it too
        for settings in map(sheet.column, area.columns):
            settings.set("style", str(book.styles.formatted(int(settings.get("style", 0)), edit)))


class Widths(OnSheet):
    """Without `width` the columns fit their contents; 0 hides them."""

    op = "widths"
    example: ClassVar[Example] = {"columns": ["A-D"]}
    columns: Lines
    width: float | None = Field(default=None, ge=0, le=255)


def set_widths(book: Workbook, edit: Widths, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    for column in _columns(edit.columns):
        width = layout.fitting_width(book, sheet, column) if edit.width is None else edit.width
        if edit.width is not None:
            sheet.resized.setdefault(column, column_width(sheet, column))
        layout.set_width(sheet, column, width)
        report.did(tr("{column}: width {width}", column=label(sheet, letters(column)), width=f"{width:g}"))


def _columns(lines: list[int | str]) -> list[int]:
    columns = [column for first, last in spans(lines, rows=False) for column in range(first, last + 1)]
    if len(columns) > _MOST_COLUMNS:
        raise DocumentError(f"Name at most {_MOST_COLUMNS} columns.", "bad_arguments")
    return columns


def _rows(lines: list[int | str]) -> list[int]:
    found = spans(lines, rows=True)
    if sum(last - first + 1 for first, last in found) > MOST_CELLS // 5:
        raise DocumentError(f"Name at most {MOST_CELLS // 5:,} rows.", "bad_arguments")
    return [row for first, last in found for row in range(first, last + 1)]


class Heights(OnSheet):
    """In points. Without `height` the rows fit their contents."""

    op = "heights"
    example: ClassVar[Example] = {"rows": [1, "3-9"], "height": 24}
    rows: Lines
    height: float | None = Field(default=None, gt=0, le=409)


def set_heights(book: Workbook, edit: Heights, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    for number in _rows(edit.rows):
        row = sheet.row(number)
        row.attributes = {name: value for name, value in row.attributes.items() if name not in ("ht", "customHeight")}
        if edit.height:
            row.attributes |= {"ht": f"{edit.height:g}", "customHeight": "1"}
            for column, cell in row.cells.items():
                if book.styles.look(cell.style).wrap:  # the layout check must judge it as new
                    sheet.written.add(cell)
                    sheet.restyled.setdefault((number, column), cell.style)
    where = label(sheet, some(list(map(str, edit.rows)), 20))
    report.did(tr("{rows}: height {height}", rows=where, height=f"{edit.height:g}" if edit.height else tr("to fit")))


class Hide(OnSheet):
    """Hides rows or columns, or with neither the sheet. `"hidden": false` shows them."""

    op = "hide"
    example: ClassVar[Example] = {"columns": ["C"]}
    rows: Lines | None = None
    columns: Lines | None = None
    hidden: bool = True


def hide(book: Workbook, edit: Hide, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    for number in _rows(edit.rows or []):
        sheet.row(number).attributes["hidden"] = f"{edit.hidden:d}"
    for column in _columns(edit.columns or []):
        settings = sheet.column(column)
        settings.set("hidden", f"{edit.hidden:d}")
        if not float(settings.get("width", 0)):
            settings.set("width", str(sheet.default_width))
    if not (lines := [*(edit.rows or ()), *(edit.columns or ())]):
        sheet_list.set_hidden(book, sheet, edit.hidden)
    where = label(sheet, some(list(map(str, lines)), 20)) if lines else sheet.name
    report.did(tr("{range}: hidden", range=where) if edit.hidden else tr("{range}: shown", range=where))


class Freeze(OnSheet):
    """`at` is the first cell that scrolls: "A2" keeps row 1 in view, and "A1" unfreezes."""

    op = "freeze"
    example: ClassVar[Example] = {"at": "A2"}
    at: str


def freeze(book: Workbook, edit: Freeze, report: Report) -> None:
    sheet, at = book.locate(edit.sheet, edit.at)
    layout.freeze(sheet, at.top - 1, at.left - 1)
    report.did(
        tr("{sheet}: frozen rows {rows}, columns {columns}", sheet=sheet.name, rows=at.top - 1, columns=at.left - 1)
    )
