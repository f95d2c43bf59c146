"""Workbooks of Excel 97-2003 and of WPS, without LibreOffice: all but their formulas and drawings."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import xlrd

from buddy.office.xlsx.number_formats import BUILT_IN, Value, number_format
from buddy.office.xlsx.read.book import NO_STYLE, Book, Remark, Row, Sheet, Style
from buddy.office.xlsx.read.xlsx_styles import colour_name
from buddy.office.xlsx.references import Area


def xls_book(data: bytes) -> Book:
    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        ragged_rows=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    )
    styles = {number: _style(book, style) for number, style in enumerate(book.xf_list)}
    lacking = Remark("Not read", "formulas, charts and text boxes, which in this format need LibreOffice")
    return Book([_sheet(sheet, styles) for sheet in book.sheets()], [lacking])


def _style(book: Any, style: Any) -> Style:
    known = book.format_map.get(style.format_key)
    code = (known and known.format_str) or BUILT_IN.get(style.format_key, "")
    colour = style.background.fill_pattern and book.colour_map.get(style.background.pattern_colour_index)
    struck = any(font.struck_out for font in book.font_list[style.font_index : style.font_index + 1])
    return Style(number_format(code), colour_name(*colour) if colour else "", struck)


def _sheet(source: Any, styles: dict[int, Style]) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility), partial(_rows, source, styles))
    for row in range(source.nrows):
        if used := [column for column, value in enumerate(source.row_values(row), 1) if value != ""]:
            sheet.height, sheet.width = row + 1, max(sheet.width, used[-1])
    sheet.merged = [Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
    sheet.hidden_columns = [(column + 1, column + 1) for column, about in source.colinfo_map.items() if about.hidden]
    for (row, column), note in source.cell_note_map.items():
        sheet.remarks.append(Remark("Note", note.text, Area(row + 1, column + 1, row + 1, column + 1)))
    return sheet


def _rows(source: Any, styles: dict[int, Style], first: int) -> Iterator[Row]:
    for row in range(first - 1, source.nrows):
        about = source.rowinfo_map.get(row)
        styled = [(cell, styles.get(cell.xf_index, NO_STYLE)) for cell in source.row(row)]
        cells = [(column, _value(cell, style, source), style, None) for column, (cell, style) in enumerate(styled, 1)]
        yield Row(row + 1, bool(about and about.hidden), list(cells))


def _value(cell: Any, style: Style, sheet: Any) -> Value:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            return style.number.typed(cell.value, bool(sheet.book.datemode))
        case xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
    return cell.value or None
