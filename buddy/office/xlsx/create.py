"""A workbook from CSV. A cell becomes a number or a date only if nothing is lost by it, and never a formula."""

import csv
import io
import re
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import Package, local_name
from buddy.office.xlsx.csv_cells import SHEET_HEADING, Rows, Typed, Typing, read_date, split_delimiter, unguarded
from buddy.office.xlsx.figures import read_figure
from buddy.office.xlsx.labels import without_labels
from buddy.office.xlsx.references import letters
from buddy.office.xlsx.sheet_names import check_sheet_name
from buddy.office.xlsx.styles import FONT_ORDER
from buddy.text.plain import text_width

_LONGEST_CELL, _MOST_COLUMNS, _WIDEST_COLUMN = 32_767, 16_384, 60
_PERIOD = re.compile(r"(?:19|20)[0-9]{2}(?:-[0-9]{2}-[0-9]{2})?")
_LOWEST_HEADER = 4
_PAGE_WIDTH = 90
"""Of upright A4, in characters."""
_ADVICE = "Write the table with commas between its cells, and a point for decimals."


def write(text: str) -> bytes:
    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    delimiter, text = split_delimiter(without_labels(storable(text)))
    for name, hidden, rows in _sheets(text, delimiter):
        check_sheet_name(name, workbook.sheetnames)
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if hidden and len(workbook.sheetnames) > 1 else "visible"
        _fill(sheet, rows, Typing(rows, delimiter, None if delimiter == ";" else ".", _ADVICE).typed(rows))
    return saved(workbook)


def saved(workbook: Workbook) -> bytes:
    """Return the workbook as a file, with each font's settings in the order of the schema, which openpyxl ignores."""
    workbook.properties.creator = None
    workbook.save(file := io.BytesIO())
    package = Package(file.getvalue())
    for font in package.xml("xl/styles.xml").iterfind("{*}fonts/{*}font"):
        font[:] = sorted(font, key=lambda setting: FONT_ORDER.split().index(local_name(setting)))
    return package.save({})


def _sheets(text: str, delimiter: str) -> list[tuple[str, bool, Rows]]:
    """Return each sheet's name, whether it is hidden, and its rows. A line `## Sheet: NAME` starts one."""
    sheets: list[tuple[str, bool, Rows]] = [("Sheet1", False, [])]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        for row in reader:
            if heading := SHEET_HEADING.fullmatch(delimiter.join(row)):
                sheets.append((heading[1], bool(heading[2]), []))
            elif len(row) > _MOST_COLUMNS or any(len(cell) > _LONGEST_CELL for cell in row):
                raise csv.Error(f"Excel holds {_MOST_COLUMNS} columns, and {_LONGEST_CELL} characters in a cell")
            elif row or sheets[-1][2]:
                sheets[-1][2].append(row)
    except csv.Error as error:
        raise DocumentError(
            f"An xlsx file is made from CSV. Line {reader.line_num}: {error}.", "bad_arguments"
        ) from None
    return sheets if sheets[0][2] or len(sheets) == 1 else sheets[1:]


def _fill(sheet: Any, rows: Rows, typed: list[list[Typed | None]]) -> None:
    widths: dict[int, int] = {}
    header = _header(rows)
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(map(unguarded, row), 1):
            if text:
                _put(sheet.cell(number, column), text, typed[number - 1][column - 1])
                if number >= header:  # a title runs on over the empty cells beside it
                    widths[column] = max(widths.get(column, 8), *map(text_width, text.split("\n")))
    for column, width in widths.items():
        sheet.column_dimensions[letters(column)].width = min(width, _WIDEST_COLUMN) + 3
    if header:
        _mark_header(sheet, header)
        _align(sheet, rows, header)
    _set_up_page(sheet, sum(min(width, _WIDEST_COLUMN) + 3 for width in widths.values()))


def _header(rows: Rows) -> int:
    """Return the number of the row that names the columns, below any title, or 0 if there is none."""
    first = next((number for number, row in enumerate(rows[:_LOWEST_HEADER]) if any(row[1:])), 0)
    if first + 1 >= len(rows):
        return 0
    figures = [text for text in rows[first] if read_figure(text) or read_date(text)]
    are_periods = len(figures) > 1 and all(map(_PERIOD.fullmatch, figures)) and rows[first][0] not in figures
    return first + 1 if any(rows[first]) and (not figures or are_periods) else 0


def _mark_header(sheet: Any, header: int) -> None:
    sheet.freeze_panes = f"A{header + 1}"
    sheet.print_title_rows = f"{header}:{header}"
    for cell in sheet[header]:
        cell.font = Font(name="Calibri", size=11, bold=True)
        cell.fill = PatternFill("solid", fgColor="DDE6F0")
    if header > 1:
        sheet["A1"].font = Font(name="Calibri", size=14, bold=True)
        sheet["A1"].alignment = Alignment()


def _align(sheet: Any, rows: Rows, header: int) -> None:
    """Align each heading with its values, and keep text clear of the figures or dates on its left."""
    previous = ""
    for column, heading in enumerate(sheet[header], 1):
        numbers = (n for n, row in enumerate(rows, 1) if n > header and len(row) >= column and row[column - 1])
        cells = (sheet.cell(number, column) for number in numbers)
        first = next(cells, None)
        side = "center" if first is None else "left" if isinstance(first.value, str) else "right"
        indent = int((previous, side) == ("right", "left"))
        heading.alignment = Alignment(side, "center", wrap_text=heading.alignment.wrap_text, indent=indent)
        if indent and first:
            indented = {wrap: Alignment("left", wrap_text=wrap, indent=1) for wrap in (False, True)}
            for cell in (first, *cells):
                cell.alignment = indented[bool(cell.alignment.wrap_text)]
        previous = side


def _set_up_page(sheet: Any, width: int) -> None:
    """All the columns print on one page, unless that would make them too small to read."""
    sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
    sheet.page_setup.orientation = "landscape" if width > _PAGE_WIDTH else "portrait"
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = width < 2.5 * _PAGE_WIDTH


def _put(cell: Any, text: str, typed: Typed | None) -> None:
    if typed:
        cell.value, cell.number_format = typed
        return
    cell.value = text
    cell.data_type = "s"
    if text[0] in "=+-@" or text.isdigit():
        cell.quotePrefix = True  # so that it is still text after someone edits the cell
    if "\n" in text or text_width(text) > _WIDEST_COLUMN:
        cell.alignment = Alignment(wrap_text=True)
