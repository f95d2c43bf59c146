"""Sorting the rows of a range."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from buddy.office.errors import DocumentError
from buddy.office.operation import Example
from buddy.office.xlsx import attachments, calculation, reference_sites, tables
from buddy.office.xlsx.calculation import dependencies
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.collation import sort_keys
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.moves import Reordering
from buddy.office.xlsx.operations.contents import bounded, check_writable
from buddy.office.xlsx.operations.fields import Column, OnSheet, listed
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import Area, letters
from buddy.office.xlsx.report import Report, label, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr
from buddy.text.plain import one_line


class SortKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: Column
    descending: bool = False


def _sort_key(value: object) -> object:
    return value if isinstance(value, dict) else {"column": value}


class Sort(OnSheet):
    """Leave out the header and totals, and include every column of the list."""

    op = "sort"
    example: ClassVar[Example] = {"range": "A2:D9", "by": [{"column": "C", "descending": True}, {"column": "A"}]}
    range: str
    by: Annotated[list[Annotated[SortKey, BeforeValidator(_sort_key)]], BeforeValidator(listed), Field(min_length=1)]


def sort(book: Workbook, edit: Sort, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    area = bounded(sheet, area)
    _check(book, sheet, area, edit)
    order = list(area.rows)
    for key in reversed(edit.by):
        values = calculation.current_values(book, sheet, area._replace(left=key.column, right=key.column), report)
        keyed = {row: value for (row, _), value in values.items() if value is not None}
        ranks = dict(zip(keyed, sort_keys(keyed.values()), strict=True))
        filled = sorted((row for row in order if row in ranks), key=ranks.__getitem__, reverse=key.descending)
        order = [*filled, *(row for row in order if row not in ranks)]
    move = Reordering(area, order)
    dependencies.mark_stale(book, dependencies.Graph(book))
    with attachments.moving(book, sheet, move):
        reference_sites.rewrite_all(book, lambda site, token: _follow(site, token, sheet, move))
    _move_cells(sheet, move, report)
    keys = ", ".join(f"{letters(key.column)} {'↓' if key.descending else '↑'}" for key in edit.by)
    report.did(tr("{range}: sorted by {columns}", range=label(sheet, area), columns=keys))
    report.note(f"Sorted {label(sheet, area)}.{_ends(book, sheet, area, edit.by[0].column)}")


def _ends(book: Workbook, sheet: Sheet, area: Area, column: int) -> str:
    """Describe the first and last values, where a heading or a total that was sorted too usually lands."""
    cells = [cell for _, cell in sheet.cells(area._replace(left=column, right=column)) if not cell.blank]
    if not cells:
        return ""
    first, last = (one_line(value_text(book, cell), 80) for cell in (cells[0], cells[-1]))
    return f" Column {letters(column)} now runs from {first} to {last}."


def _check(book: Workbook, sheet: Sheet, area: Area, edit: Sort) -> None:
    check_writable(book, sheet, area)
    if outside := [key.column for key in edit.by if key.column not in area.columns]:
        raise DocumentError(f"Column {letters(outside[0])} is not in {area}. Give a column's letter.", "bad_arguments")
    for what, blocks in (("merged cells", sheet.merged()), ("array formula in", sheet.arrays())):
        for block in blocks:
            if block.overlap(area) and not (block.height == 1 and area.covers(block)):
                raise DocumentError(f"Sorting would tear apart the {what} {block}.")
    for table in tables.tables_of(book, sheet):
        if (shared := table.area.overlap(area)) and not table.body.covers(shared):
            raise DocumentError(
                f"Leave out the header and totals of the table {table.name}: its rows are {table.body}."
            )


def _follow(site: Site, token: Token, sheet: Sheet, move: Reordering) -> Token:
    reference = token.reference
    if not reference or not site.means(token, sheet) or site.kind == "table":
        return token
    area, relative = reference.area, not (reference.fixed[0] or reference.fixed[2])
    if site.kind in ("rule", "name") and not (reference.fixed[0] and reference.fixed[2]):
        return token  # it is relative to whichever cell it is used for
    if site.place and site.sheet is sheet and site.place[0] in move.rows:
        row, moves = site.place[0], move.within.holds(*site.place)
        if relative and area.top == area.bottom == row:
            return token.pointing_at(reference.copied(move.rows[row] - row, 0)) if moves else token
        if moves and area.overlap(move.within) and area.height < move.within.height and not reference.fixed[2]:
            advice = 'Turn such formulas into values first, with copy and "what": "values".'
            raise DocumentError(f"{site} uses other rows of the range, so sorting would change its meaning. {advice}")
    if area.height == 1 and move.within.covers(area):
        return token.pointing_at(reference._replace(area=move.area(area)))
    if move.scatters(area):
        raise DocumentError(
            f"{site} uses {area}, whose rows the sort would scatter. Sort a smaller range, or change it."
        )
    return token


def _move_cells(sheet: Sheet, move: Reordering, report: Report) -> None:
    area = move.within
    taken: dict[int, dict[int, Cell]] = {row: {} for row in area.rows}
    for row, column in dict(sheet.cells(area)):
        taken[row][column] = sheet.row(row).cells.pop(column)
    beside = [column for row in area.rows for column, cell in sheet.row(row).cells.items() if not cell.blank]
    settings = {row: sheet.row(row).attributes for row in area.rows}
    for old, new in move.rows.items():
        sheet.row(new).cells.update(taken[old])
        if not beside:  # heights and hiding belong to the whole row
            sheet.row(new).attributes = settings[old]
        if old != new:
            sheet.changed.update((new, column) for column in taken[old].keys() | taken[new].keys())
        for cell in taken[old].values():
            if cell.formula and old != new:
                cell.formula.array, cell.formula.stale = cell.formula.array and move.area(cell.formula.array), True
    if touching := sorted({area.left - 1, area.right + 1} & set(beside)):
        report.note(
            f"Column {letters(touching[0])} has data beside the sorted range, and it did not move with its rows."
        )
