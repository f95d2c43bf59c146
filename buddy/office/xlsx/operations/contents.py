"""The operations that change what cells hold: set, formula and clear."""

import datetime
import re
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PlainValidator

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.operation import Example
from buddy.office.xlsx import attachments, spills, tables, totals
from buddy.office.xlsx.cells import Cell, Formula
from buddy.office.xlsx.formulas import arrays, entry, tokenizer
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.pivots.definitions import Pivot, all_pivots, drop_unused_caches, slicers_of
from buddy.office.xlsx.reference_sites import chart_parts
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, Place, address
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

Constant = str | float | bool | datetime.datetime | datetime.timedelta | None
_LONGEST_TEXT = 32_767
_EXACT_DIGITS = 15
_TIME = re.compile(r"(-?)([0-9]{1,7}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")
MOST_CELLS = 1_000_000
_LOOKS_TYPED = re.compile(r"[=+\-@#]|[0-9.]+$")


def bounded(sheet: Sheet, area: Area) -> Area:
    """Whole rows and columns end where the sheet's data does."""
    if area.bottom == LAST_ROW:
        area = area._replace(bottom=max(sheet.last_row(), area.top))
    if area.right == LAST_COLUMN:
        area = area._replace(right=max(sheet.last_column(), area.left))
    if area.size > MOST_CELLS:
        raise DocumentError(f"{area} has over {MOST_CELLS:,} cells. Do it in parts.", "bad_arguments")
    return area


def pivot_tables(book: Workbook, sheet: Sheet) -> dict[str, Area]:
    roots = map(book.package.xml, book.package.related(sheet.part, "pivotTable"))
    return {root.get("name"): Area.parse(root.find("{*}location").get("ref")) for root in roots}


def check_writable(book: Workbook, sheet: Sheet, area: Area) -> None:
    if not area.on_sheet:
        raise DocumentError("That would go past the edge of the sheet.", "bad_arguments")
    for array in sheet.arrays():
        if array.overlap(area) and not area.covers(array):
            raise DocumentError(
                f"{array} holds one array formula, so it can only change as a whole. Clear all of it first."
            )
    for name, place in pivot_tables(book, sheet).items():
        if place.overlap(area):
            raise DocumentError(f"{place} is the pivot table {name}. Change its source, or write somewhere else.")


def delete_pivots(book: Workbook, sheet: Sheet, pivots: list[Pivot], report: Report) -> None:
    """Remove pivot tables with their cells, and any cache that is then unused."""
    if not pivots:
        return
    charts = (book.package.xml(part) for one in book.worksheet_parts().values() for part in chart_parts(book, one))
    charted = [name.text for root in charts for name in root.iterfind("{*}pivotSource/{*}name")]
    if slicers_of(book, pivots) or any(name.endswith(f"!{pivot.name}") for name in charted for pivot in pivots):
        raise DocumentError("A slicer or a pivot chart uses that pivot table, so only Excel can remove it.")
    for pivot in pivots:
        for place in pivot.places():
            if sheet.get(*place):
                write(report, sheet, place, Cell())
        book.package.unrelate(pivot.relation)
        report.did(tr("{range}: pivot table deleted", range=label(sheet, pivot.area)))
    drop_unused_caches(book)


def make_room(book: Workbook, sheet: Sheet, area: Area) -> None:
    """Prepare cells for being written. As in Excel, a spill gives way."""
    spills.retract(sheet, area.overlap)
    check_writable(book, sheet, area)


def check_visible(sheet: Sheet, area: Area) -> None:
    """Once cells are written: a merged range shows only its first."""
    for merged in sheet.merged(area):
        for place, cell in sheet.cells(shared) if (shared := merged.overlap(area)) else ():
            if place != merged.corner and not cell.blank:
                advice = f'Write to {address(*merged.corner)}, or unmerge them with format and "merge": false.'
                raise DocumentError(f"{address(*place)} is hidden in the merged cells {merged}. {advice}")


def write(report: Report, sheet: Sheet, place: Place, cell: Cell) -> None:
    report.changed(sheet, place, sheet.get(*place), cell)
    sheet.put(*place, cell)


def _parsed(value: object) -> Constant:
    match value:
        case None | bool():
            return value
        case str() if len(value) <= _LONGEST_TEXT:
            return value
        case int() if len(str(abs(value)).rstrip("0")) > _EXACT_DIGITS:
            raise ValueError(f"Excel keeps only {_EXACT_DIGITS} digits of a number, so give {value} as text")
        case int() | float() if abs(value) < 1e308:
            return float(value)
        case {"date": str(text), **others} if not others:
            return datetime.datetime.fromisoformat(text).replace(tzinfo=None)
        case {"time": str(text), **others} if not others and (time := _TIME.fullmatch(text)):
            span = datetime.timedelta(hours=int(time[2]), minutes=int(time[3]), seconds=float(time[4] or 0))
            return -span if time[1] else span
    raise ValueError(
        'a cell holds a number, true, false, null, {"date": "2026-03-01"}, {"time": "9:30"} '
        f"or up to {_LONGEST_TEXT} characters"
    )


class Set(OnSheet):
    """Writes `values`, a list of rows. Text always stays text, even "=A1" or "25". A time or duration is
    {"time": "9:30"}, and null empties a cell."""

    op = "set"
    example: ClassVar[Example] = {"at": "A2", "values": [["Ann", 25, {"date": "2026-03-01"}], ["Bo", 30, None]]}
    at: str
    values: list[list[Annotated[Constant, PlainValidator(_parsed)]]] = Field(min_length=1)


def set_values(book: Workbook, edit: Set, report: Report) -> None:
    sheet, at = book.locate(edit.sheet, edit.at)
    area = Area(at.top, at.left, at.top + len(edit.values) - 1, at.left + max(1, *map(len, edit.values)) - 1)
    if at.size > 1 and not at.covers(area):
        raise DocumentError(
            f"The values fill {area}, which is more than {at}. Give only the first cell.", "bad_arguments"
        )
    make_room(book, sheet, area)
    grow_table(book, sheet, area, report)
    for row, values in enumerate(edit.values, at.top):
        for column, value in enumerate(values, at.left):
            old = sheet.get(row, column)
            if old or value not in (None, ""):
                cell = _constant(book, _style_for(sheet, row, column), value)
                if not (old and _is_same(book, old, cell)):  # the old text may have formatting inside
                    write(report, sheet, (row, column), cell)
    check_visible(sheet, area)
    report.note(f"Set {label(sheet, area)}.")
    totals.count_entries(book, sheet, area, report)
    if any(isinstance(value, str) and value.startswith("=") for values in edit.values for value in values):
        report.note('Text that starts with "=" was stored as text. For a formula, use the op formula.')


def _is_same(book: Workbook, old: Cell, new: Cell) -> bool:
    was, value = book.value(old), book.value(new)
    return not old.formula and (old.style, type(was), was) == (new.style, type(value), value)


def _constant(book: Workbook, style: int, value: Constant) -> Cell:
    if isinstance(value, datetime.datetime):
        code = "yyyy-mm-dd" if value.time() == datetime.time() else "yyyy-mm-dd hh:mm:ss"
        if not book.styles.shows_date(style):
            style = book.styles.with_number_format(style, code)
        value = book.serial(value)
    elif isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
        if ":" not in book.styles.number_format(style):
            style = book.styles.with_number_format(style, "hh:mm:ss" if 0 <= value < 1 else "[h]:mm:ss")
    quoted = isinstance(value, str) and bool(_LOOKS_TYPED.match(value))
    cell = Cell(book.styles.quoted(style, quoted) if style or quoted else 0)
    cell.store(None if value == "" else value)
    return cell


def _style_for(sheet: Sheet, row: int, column: int) -> int:
    """Return a cell's style. A new one at the end of a list looks like those above, unless that is a heading."""
    above = sheet.get(row - 1, column)
    if not above or above.blank or sheet.get(row, column):
        return sheet.style_at(row, column)
    alike = [(cell := sheet.get(row - up, column)) is not None and cell.style == above.style for up in (2, 3)]
    has_figures = any(
        cell.formula or (cell.kind == "n" and cell.content) for cell in sheet.rows[row - 1].cells.values()
    )
    return above.style if all(alike) or (has_figures and (alike[0] or row == 3)) else sheet.style_at(row, column)


def grow_table(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    """Extend a table over the rows that are written right under it, as Excel does."""
    others = tables.tables_of(book, sheet)
    for table in others:
        old = table.area
        added = old._replace(top=old.bottom + 1, bottom=area.bottom)
        if table.has_totals or area.top > added.top or not added.overlap(area):
            continue
        taken = [*sheet.merged(added), *sheet.arrays(), *(other.area for other in others)]
        if all(cell.blank for _, cell in sheet.cells(added)) and not any(map(added.overlap, taken)):
            body, _ = book.grown_tables.get((sheet, old.corner), (table.body, None))
            table.resize(old._replace(bottom=added.bottom))
            book.grown_tables[sheet, old.corner] = body, table.body
            for row in added.rows:
                for column in added.columns:
                    if not sheet.get(row, column):
                        sheet.put(row, column, Cell(sheet.style_at(old.bottom, column)))
                tables.fill_calculated_columns(sheet, table, row, old.bottom)
            report.note(f"The table {table.name} now covers {table.area}.")


class Fill(OnSheet):
    """Write it for the first cell; it is filled as Excel fills, so mind each $. SUM(IF(…)) and the like just work. A
    formula with many results (FILTER, UNIQUE, SORT) goes in its first cell alone, and spills; D2# names the spill."""

    op = "formula"
    example: ClassVar[Example] = {"range": "D2:D9", "formula": "=B2*$C$1"}
    range: str
    formula: str = Field(min_length=1, max_length=8192)
    array: bool = Field(False, description="true, with the exact range, is only for Excel before 2021")


def fill_formula(book: Workbook, edit: Fill, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    area = bounded(sheet, area)
    make_room(book, sheet, area)
    text = entry.stored(book, sheet, area.corner, storable(edit.formula))
    shape = arrays.Shape(text, arrays.range_names(book))
    if not edit.array:
        arrays.check_fillable(text, area, shape)
    if edit.array and area.size > 1 and any(table.area.overlap(area) for table in tables.tables_of(book, sheet)):
        raise DocumentError("A table cannot hold an array formula of several cells. Put it outside the table.")
    for row, column in area.places():
        cell = Cell(_style_for(sheet, row, column))
        if cell.style:
            cell.style = book.styles.quoted(cell.style, False)
            if book.styles.number_format(cell.style) == "@":  # Excel would turn the formula into text when it is edited
                cell.style = book.styles.with_number_format(cell.style, "General")
        if not edit.array:
            own = tokenizer.copied(text, row - area.top, column - area.left)
            cell.formula = shape.formula(own, (row, column))
        elif (row, column) == area.corner:
            cell.formula = Formula(text, area, stale=True)
        write(report, sheet, (row, column), cell)
    report.show_results(sheet, area)
    check_visible(sheet, area)
    tables.adopt_formulas(book, sheet, area)
    totals.count_entries(book, sheet, area, report)


class Clear(OnSheet):
    """Empties cells."""

    op = "clear"
    example: ClassVar[Example] = {"range": "A2:D9"}
    range: str
    what: Literal["contents", "formats", "all"] = Field(
        "contents", description="the first is the default, and all takes notes and drop-downs too"
    )


def clear(book: Workbook, edit: Clear, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    if edit.what != "formats":
        spills.retract(sheet, lambda spill: area.holds(*spill.corner))
        inside = [one for one in all_pivots(book) if one.sheet_name == sheet.name and area.covers(one.area)]
        delete_pivots(book, sheet, inside, report)
        check_writable(book, sheet, area)
    for place, cell in list(sheet.cells(area)):
        if edit.what != "formats" and not cell.blank:
            write(report, sheet, place, cell := Cell(cell.style))
        if edit.what != "contents":
            cell.style, sheet.modified = 0, True
    if edit.what != "contents":
        sheet.merges.remove(area)
        attachments.clear_rules(sheet, area, "conditionalFormatting")
        report.did(tr("{range}: formats cleared", range=label(sheet, area)))
    if edit.what == "all":
        attachments.clear_rules(sheet, area, "dataValidation")
        attachments.clear_remarks(book, sheet, area)
    report.note(f"Cleared {label(sheet, area)}.")
