"""Makes an xlsx copy of a workbook in another format, from what our readers give, and says what the copy lacks."""

import copy
import functools
import re
from collections import Counter
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.hyperlink import Hyperlink

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.types import Made, View
from buddy.office.xlsx.create import saved
from buddy.office.xlsx.read.book import Book, Look, Remark, Sheet, Style
from buddy.office.xlsx.read.opening import open_book
from buddy.office.xlsx.references import address, letters
from buddy.office.xlsx.results import with_results
from buddy.office.xlsx.sheet_names import check_sheet_name
from buddy.text.plain import text_width

_KEPT = ("Note", "Link")
_WIDEST, _ROWS_MEASURED, _LONGEST_CELL = 60, 2000, 32_767
_DATE_FORMATS = {
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
    "time": "hh:mm:ss",
    "timedelta": "[h]:mm:ss",
}


def as_xlsx(data: bytes) -> Made:
    book, workbook = open_book(data, View(quick=True)), Workbook()
    workbook.remove(workbook.worksheets[0])
    first = book.sheet(None)
    for sheet in book.sheets:
        target = workbook.create_sheet(_free_name(sheet.name, workbook.sheetnames))
        target.sheet_state = "hidden" if sheet.hidden and sheet is not first else "visible"
        _copy_cells(sheet, target)
        _copy_layout(sheet, target)
    workbook.active = book.sheets.index(first)
    lost = "; ".join(_losses(book))
    note = f"The copy was converted to xlsx, and the original is unchanged. The copy lacks: {lost}. Tell the user."
    return Made(with_results(saved(workbook)), [note])


def _free_name(name: str, taken: list[str]) -> str:
    """Return the sheet's name, or the nearest that Excel allows. Exporting programs do not check."""
    try:
        check_sheet_name(name, taken)
    except DocumentError:
        return re.sub(r"[\\/?*\[\]:'\s]+", " ", storable(name))[:13].strip() + f" ({len(taken) + 1})"
    return name


def _copy_cells(sheet: Sheet, target: Any) -> None:
    @functools.cache
    def stored(style: Style, kind: str) -> Any:
        """Return openpyxl's numbers for a style. Setting them on each cell is many times quicker than the style."""
        model: Any = Cell(target, 1, 1)
        _apply(style, kind, model)
        return model._style

    for row in sheet.rows(1):
        if row.hidden:
            target.row_dimensions[row.number].hidden = True
        for column, value, style, formula in row.cells:
            if value in (None, "") and not (formula or style.look):
                continue
            cell = target.cell(row.number, column)
            if formula:
                cell.value = formula.text
            elif not isinstance(value, str):
                cell.value = value
            elif len(value) > _LONGEST_CELL:
                problem = (
                    f"{sheet.name}!{cell.coordinate} has more than the {_LONGEST_CELL} characters that a cell holds."
                )
                raise DocumentError(f"{problem} Read the file, and make a new one with write_file.")
            elif value:
                cell.value = storable(value)
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
            cell._style = copy.copy(stored(style, type(value).__name__))


def _apply(style: Style, kind: str, cell: Any) -> None:
    look = style.look or Look()
    cell.font = Font(
        name=look.font or "Calibri",
        size=look.size or 11,
        bold=look.bold,
        italic=look.italic,
        underline="single" if look.underline else None,
        strike=style.struck,
        color=look.color and f"FF{look.color}",
    )
    if look.fill:
        cell.fill = PatternFill("solid", fgColor=f"FF{look.fill}")
    cell.border = Border(**{side: Side(line, color and f"FF{color}") for side, line, color in look.borders})  # type: ignore[arg-type]
    cell.alignment = Alignment(look.horizontal, look.vertical, look.rotation, look.wrap, look.shrink, look.indent)
    code = style.number.code
    cell.number_format = _DATE_FORMATS.get(kind, code) if code == "General" else code
    if look.built_in_format:
        cell._style.numFmtId = look.built_in_format


def _copy_layout(sheet: Sheet, target: Any) -> None:
    target.merged_cells = MultiCellRange({str(area) for area in sheet.merged})
    for column, width in (_fitting_widths(sheet) | sheet.widths).items():
        target.column_dimensions[letters(column)].width = width
    for first, last in sheet.hidden_columns:
        for column in range(first, last + 1):
            target.column_dimensions[letters(column)].hidden = True
    for row, height in sheet.heights.items():
        target.row_dimensions[row].height = height
    target.freeze_panes = address(*sheet.first_scrolling)
    for remark in sheet.remarks:
        if remark.place and remark.label == "Note":
            target.cell(*remark.place.corner).comment = Comment(storable(remark.text), "")
        elif remark.place and remark.label == "Link":
            cell = target.cell(*remark.place.corner)
            value, (outside, anchor) = cell.value, remark.link
            cell.hyperlink = Hyperlink(cell.coordinate, location=anchor or None, target=outside or None)
            if value is None:  # openpyxl has written the address into it
                cell.value = None


def _fitting_widths(sheet: Sheet) -> dict[int, float]:
    """Return widths that show the cells, for a sheet that states none. A title may run on over the empty cells."""
    widths: dict[int, float] = {}
    spanning = {area.corner for area in sheet.merged if area.width > 1}
    for row in sheet.rows(1) if not sheet.widths else ():
        if row.number > _ROWS_MEASURED:
            break
        for column, value, style, _ in row.cells if row.cells[1:] or sheet.width == 1 else ():
            if (row.number, column) not in spanning:
                width = max(map(text_width, style.number.text(value, with_units=True).split("\n")))
                widths[column] = max(widths.get(column, 9), min(width * 1.2 + 3, _WIDEST))
    return widths


def _losses(book: Book) -> list[str]:
    def described(remarks: list[Remark]) -> list[str]:
        named = [one.text for one in remarks if one.label in ("Not read", "Also holds")]
        counts = Counter(one.label.lower() for one in remarks if one.label not in ("Not read", "Also holds", *_KEPT))
        return [*named, *(f"{label} ×{count}" for label, count in counts.items())]

    losses = described(book.remarks)
    losses += [f"on {sheet.name}, {', '.join(lost)}" for sheet in book.sheets if (lost := described(sheet.remarks))]
    return [*losses, book.unread_formatting]
