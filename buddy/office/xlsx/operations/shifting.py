"""Inserting and deleting rows and columns."""

import itertools
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import discard
from buddy.office.operation import Example, numbered
from buddy.office.xlsx import attachments, layout, spills, table_shifting, tables, totals
from buddy.office.xlsx.cells import Cell, Row
from buddy.office.xlsx.moves import Deletion, Insertion, Shift, Span, spans
from buddy.office.xlsx.operations.fields import Column, Lines, OnSheet
from buddy.office.xlsx.reference_shift import ReferenceShift
from buddy.office.xlsx.references import EVERYWHERE, LAST_COLUMN, LAST_ROW, Area, letters
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr


class InsertRows(OnSheet):
    """The new rows start at row `at`, and take their neighbours' formats."""

    op = "insert_rows"
    example: ClassVar[Example] = {"at": 3, "count": 2}
    at: int = Field(ge=1, le=LAST_ROW)
    count: int = Field(1, ge=1, le=100_000)


def insert_rows(book: Workbook, edit: InsertRows, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    shift = Insertion(True, edit.at, edit.count, _model_row(book, sheet, edit.at))
    merged = [area for area in sheet.merged(shift.placed(EVERYWHERE, shift.like, shift.like)) if area.height == 1]
    _shift(book, sheet, shift, report)
    like = shift.line(shift.like) or shift.like
    model = sheet.rows.get(like, Row(like))
    looks = {name: value for name, value in model.attributes.items() if name not in ("hidden", "collapsed")}
    for row in range(edit.at, edit.at + edit.count):
        sheet.row(row).attributes = dict(looks)
        sheet.row(row).cells.update({at: Cell(cell.style) for at, cell in model.cells.items() if cell.style})
        for area in merged:
            layout.merge(book, sheet, area._replace(top=row, bottom=row))
        for table in tables.tables_of(book, sheet):
            if row in table.body.rows and like in table.body.rows:
                tables.fill_calculated_columns(sheet, table, row, like)
    where = label(sheet, f"{edit.at}:{edit.at + edit.count - 1}")
    report.did(tr("{rows}: rows inserted", rows=where))
    report.note(f"Inserted the rows {where}.")


def _model_row(book: Workbook, sheet: Sheet, at: int) -> int:
    """Return the row that new rows should look like: the one above, unless that is a heading."""

    def styles(row: int) -> dict[int, int]:
        return {column: cell.style for column, cell in sheet.rows[row].cells.items()} if row in sheet.rows else {}

    headings = {0, 1, layout.frozen(sheet)[0], *(table.area.top for table in tables.tables_of(book, sheet))}
    starts_a_list = styles(at) and styles(at) == styles(at + 1) and styles(at - 1) not in (styles(at), styles(at - 2))
    return at if at - 1 in headings or starts_a_list else at - 1


class InsertColumns(OnSheet):
    """The new columns start at column `at`."""

    op = "insert_columns"
    example: ClassVar[Example] = {"at": "C", "count": 1}
    at: Column
    count: int = Field(1, ge=1, le=1000)


def insert_columns(book: Workbook, edit: InsertColumns, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    shift = Insertion(False, edit.at, edit.count, max(edit.at - 1, 1))
    _shift(book, sheet, shift, report)
    like = shift.line(shift.like) or shift.like
    for row in sheet.rows.values():
        if (model := row.cells.get(like)) and model.style:
            for column in range(edit.at, edit.at + edit.count):
                row.cells.setdefault(column, Cell()).style = model.style
    where = label(sheet, f"{letters(edit.at)}:{letters(edit.at + edit.count - 1)}")
    report.did(tr("{columns}: columns inserted", columns=where))
    report.note(f"Inserted the columns {where}.")


class DeleteRows(OnSheet):
    """Give all in one op, numbered as they are before it."""

    op = "delete_rows"
    example: ClassVar[Example] = {"rows": [3, "7-9"]}
    rows: Lines


def delete_rows(book: Workbook, edit: DeleteRows, report: Report) -> None:
    sheet, shift = book.sheet(edit.sheet), Deletion(True, spans(edit.rows, rows=True))
    for number in (number for first, last in shift.gone for number in range(first, last + 1) if number in sheet.rows):
        report.removed(label(sheet, f"{number}:{number}"), sheet, Area(number, 1, number, LAST_COLUMN))
    _shift(book, sheet, shift, report)
    where = some([f"{first}:{last}" for first, last in shift.gone], 20)
    report.did(tr("{rows}: rows deleted", rows=label(sheet, where)))
    report.note(f"Deleted {sum(last - first + 1 for first, last in shift.gone)} rows of {sheet.name}.")


class DeleteColumns(OnSheet):
    """Deletes whole columns."""

    op = "delete_columns"
    example: ClassVar[Example] = {"columns": ["C", "F-H"]}
    columns: Lines


def delete_columns(book: Workbook, edit: DeleteColumns, report: Report) -> None:
    sheet, shift = book.sheet(edit.sheet), Deletion(False, spans(edit.columns, rows=False))
    used = sheet.used()
    for column in (column for column in used.columns if not shift.line(column)):
        report.removed(label(sheet, f"{letters(column)}:{letters(column)}"), sheet, shift.placed(used, column, column))
    _shift(book, sheet, shift, report)
    where = label(sheet, some([f"{letters(first)}:{letters(last)}" for first, last in shift.gone], 20))
    report.did(tr("{columns}: columns deleted", columns=where))
    report.note(f"Deleted the columns {where}.")


def joined_deletions(edits: Sequence[tuple[int, DeleteRows]]) -> DeleteRows:
    """Return one edit that does what these numbered edits do in turn to one sheet."""
    steps: list[Span] = []
    for number, edit in edits:
        with numbered(number, edit):
            steps += reversed(spans(edit.rows, rows=True))
    reach = max(last for _, last in steps) + sum(last - first + 1 for first, last in steps)
    remaining, gone = list(range(1, min(reach, LAST_ROW) + 1)), []
    for first, last in steps:
        gone += remaining[first - 1 : last]
        del remaining[first - 1 : last]
    runs = [list(run) for _, run in itertools.groupby(enumerate(sorted(gone)), lambda pair: pair[1] - pair[0])]
    return DeleteRows(sheet=edits[0][1].sheet, rows=[f"{run[0][1]}-{run[-1][1]}" for run in runs])


def _shift(book: Workbook, sheet: Sheet, shift: Shift, report: Report) -> None:
    spills.retract(sheet, shift.cuts)
    _check(book, sheet, shift)
    if isinstance(shift, Insertion):
        totals.open_additions(book, sheet, shift, shift.at, report)
    references = ReferenceShift(book, sheet, shift)
    if isinstance(shift, Deletion):
        attachments.delete_pictures(book, sheet, shift)
    sheet.shift(shift)  # first, so that a formula which goes is not asked about
    table_shifting.shift_tables(book, sheet, shift)
    with attachments.moving(book, sheet, shift):
        references.rewrite(report)
    _move_settings(sheet, shift)
    for root in map(book.package.xml, book.package.related(sheet.part, "pivotTable")):
        location = root.find("{*}location")
        location.set("ref", str(shift.area(Area.parse(location.get("ref")))))
    if isinstance(shift, Insertion):
        totals.count_in(book, sheet, shift, shift.placed(EVERYWHERE, shift.at, shift.at + shift.count - 1), report)
        references.tell_of_misses(report)


def _check(book: Workbook, sheet: Sheet, shift: Shift) -> None:
    for root in map(book.package.xml, book.package.related(sheet.part, "pivotTable")):
        if shift.cuts(area := Area.parse(root.find("{*}location").get("ref"))):
            raise DocumentError(f"That would cut through the pivot table {root.get('name')} at {area}.")
    for _, _, formula in sheet.formulas():
        if formula.is_data_table:
            raise DocumentError(f"The sheet has a what-if data table at {formula.array}, which only Excel can move.")
        if formula.array and shift.cuts(formula.array) and shift.area(formula.array):
            raise DocumentError(f"That would cut through the array formula in {formula.array}. Clear it first.")
    if isinstance(shift, Insertion):
        edge = shift.placed(EVERYWHERE, max(shift.at, shift.limit - shift.count + 1), shift.limit)
        if shift.at + shift.count - 1 > shift.limit or any(not cell.blank for _, cell in sheet.cells(edge)):
            raise DocumentError("That would push cells off the edge of the sheet.")


def _move_settings(sheet: Sheet, shift: Shift) -> None:
    table_shifting.shift_filters(sheet.root, shift)
    for page_break in sheet.root.findall(f"{{*}}{'row' if shift.rows else 'col'}Breaks/{{*}}brk"):
        if after := shift.line(int(page_break.get("id", 0)) + 1):
            page_break.set("id", str(after - 1))
        else:
            page_break.getparent().attrib.pop("manualBreakCount", None)
            discard(page_break)
    for run in [] if shift.rows else sheet.root.findall("{*}cols/{*}col"):
        area = Area(1, int(run.get("min")), 1, min(int(run.get("max")), LAST_COLUMN))
        hidden = run.get("hidden") in ("1", "true")
        if moved := shift.area(area) if hidden else next(iter(shift.pieces(area)), None):
            run.attrib.update({"min": str(moved.left), "max": str(moved.right)})
        else:
            discard(run)
    sheet.reindex()
    rows, columns = layout.frozen(sheet)
    if (count := rows if shift.rows else columns) and (now := (shift.span(1, count) or (0, 0))[1]) != count:
        layout.freeze(sheet, *((now, columns) if shift.rows else (rows, now)))
