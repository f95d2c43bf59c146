"""The operations that change what cells hold: set, formula and clear."""

import datetime
import re

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.xlsx import attachments, layout, spills, tables, totals
from buddy.office.xlsx.cells import Cell, Formula
from buddy.office.xlsx.formulas import arrays, entry, tokenizer
from buddy.office.xlsx.operations.definitions import Clear, Constant, Fill, Set
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, Place, address
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

MOST_CELLS = 1_000_000
_LOOKS_TYPED = re.compile(r"[=+\-@#]|[0-9.]+$")
_DATE_WIDTHS = {"yyyy-mm-dd": 12, "yyyy-mm-dd hh:mm:ss": 20}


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
                cell = _constant(book, sheet, column, _style_for(sheet, row, column), value)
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


def _constant(book: Workbook, sheet: Sheet, column: int, style: int, value: Constant) -> Cell:
    if isinstance(value, datetime.datetime):
        code = "yyyy-mm-dd" if value.time() == datetime.time() else "yyyy-mm-dd hh:mm:ss"
        if not book.styles.shows_date(style):
            style = book.styles.with_number_format(style, code)
            layout.widen(sheet, column, _DATE_WIDTHS[code])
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
    """A new cell at the end of a list looks like those above it, unless all that is above is a heading."""
    above = sheet.get(row - 1, column)
    if not above or above.blank or sheet.get(row, column):
        return sheet.style_at(row, column)
    alike = [(cell := sheet.get(row - up, column)) is not None and cell.style == above.style for up in (2, 3)]
    has_figures = any(
        cell.formula or (cell.kind == "n" and cell.content) for cell in sheet.rows[row - 1].cells.values()
    )
    return above.style if all(alike) or (has_figures and (alike[0] or row == 3)) else sheet.style_at(row, column)


def grow_table(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    """As in Excel, rows that are written right under a table join it."""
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


def clear(book: Workbook, edit: Clear, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    if edit.what != "formats":
        spills.retract(sheet, lambda spill: area.holds(*spill.corner))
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
