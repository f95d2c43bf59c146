"""Workbooks of Excel 97-2003 and of WPS, without LibreOffice. xlrd gives their cells, but not their formulas."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import xlrd

from buddy.office.xlsx.number_formats import BUILT_IN, Value, number_format
from buddy.office.xlsx.read.book import NO_STYLE, Book, Border, Look, Remark, Row, Sheet, Style
from buddy.office.xlsx.read.xls_remarks import Records
from buddy.office.xlsx.read.xlsx_remarks import link_remark
from buddy.office.xlsx.read.xlsx_styles import colour_name
from buddy.office.xlsx.references import Area

_HORIZONTAL = dict(enumerate(["left", "center", "right", "fill", "justify", "centerContinuous", "distributed"], 1))
_VERTICAL = {0: "top", 1: "center", 3: "justify", 4: "distributed"}
_LINES = """thin medium dashed dotted thick double hair mediumDashed dashDot mediumDashDot dashDotDot mediumDashDotDot
    slantDashDot"""
_LINE_STYLES = dict(enumerate(_LINES.split(), 1))
_LAST_BUILT_IN_FORMAT = 58


def xls_book(data: bytes) -> Book:
    source = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        ragged_rows=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    )
    styles = {number: _style(source, style) for number, style in enumerate(source.xf_list)}
    records = Records(data, source)
    book = Book([_sheet(sheet, styles) for sheet in source.sheets()], list(records.workbook_remarks()))
    for sheet, start in zip(book.sheets, records.worksheets, strict=False):
        sheet.remarks += records.sheet_remarks(start)
    return book


def _style(book: Any, style: Any) -> Style:
    def rgb(index: int) -> str | None:
        return bytes(colour).hex().upper() if (colour := book.colour_map.get(index)) else None

    code = getattr(book.format_map.get(style.format_key), "format_str", None)
    is_built_in = style.format_key <= _LAST_BUILT_IN_FORMAT
    is_built_in &= code == xlrd.formatting.std_format_strings.get(style.format_key)
    font = book.font_list[style.font_index if style.font_index < len(book.font_list) else 0]
    fill = rgb(style.background.pattern_colour_index) if style.background.fill_pattern == 1 else None
    look = Look(
        font=font.name,
        size=font.height / 20,
        bold=font.weight > 500,
        italic=bool(font.italic),
        underline=bool(font.underline_type),
        color=rgb(font.colour_index),
        fill=fill,
        horizontal=_HORIZONTAL.get(style.alignment.hor_align),
        vertical=_VERTICAL.get(style.alignment.vert_align),
        wrap=bool(style.alignment.text_wrapped),
        shrink=bool(style.alignment.shrink_to_fit),
        indent=style.alignment.indent_level,
        rotation=style.alignment.rotation,
        borders=tuple(
            Border(side, line, rgb(getattr(style.border, f"{side}_colour_index")))
            for side in ("left", "right", "top", "bottom")
            if (line := _LINE_STYLES.get(getattr(style.border, f"{side}_line_style")))
        ),
        built_in_format=style.format_key if is_built_in else 0,
    )
    colour = style.background.fill_pattern and book.colour_map.get(style.background.pattern_colour_index)
    number = number_format(code or BUILT_IN.get(style.format_key, ""))
    return Style(number, colour_name(*colour) if colour else "", bool(font.struck_out), look)


def _sheet(source: Any, styles: dict[int, Style]) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility), partial(_rows, source, styles))
    for row in range(source.nrows):
        if used := [column for column, value in enumerate(source.row_values(row), 1) if value != ""]:
            sheet.height, sheet.width = row + 1, max(sheet.width, used[-1])
    sheet.merged = [Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
    sheet.hidden_columns = [(column + 1, column + 1) for column, about in source.colinfo_map.items() if about.hidden]
    sheet.widths = {column + 1: about.width / 256 for column, about in source.colinfo_map.items()}
    sheet.heights = {row + 1: about.height / 20 for row, about in source.rowinfo_map.items() if about.height_mismatch}
    if source.has_pane_record and source.panes_are_frozen:
        sheet.first_scrolling = source.horz_split_pos + 1, source.vert_split_pos + 1
    for (row, column), note in source.cell_note_map.items():
        sheet.remarks.append(Remark("Note", note.text, Area.of(row + 1, column + 1)))
    for link in source.hyperlink_list:
        address = link.url_or_path or ""
        address = address.decode(source.book.encoding, "replace") if isinstance(address, bytes) else address
        place = Area(link.frowx + 1, link.fcolx + 1, link.lrowx + 1, link.lcolx + 1)
        sheet.remarks.append(link_remark(address, link.textmark or "", place))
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
