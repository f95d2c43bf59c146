"""Copying a range, as Excel's copy and paste does."""

import copy
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, add_child, ensure_child, local_name
from buddy.office.operation import Example
from buddy.office.xlsx import attachments, calculation, layout, reference_sites, tables, totals
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.operations.contents import bounded, check_visible, grow_table, make_room, write
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import LAST_ROW, Area, stacked
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr


class Copy(OnSheet):
    """Copies cells, as Excel pastes them."""

    op = "copy"
    example: ClassVar[Example] = {"range": "A1:D9", "to": "Sheet2!A1"}
    range: str
    to: str
    what: Literal["all", "values", "formats"] = Field("all", description="the first is the default")


def copy_range(book: Workbook, edit: Copy, report: Report) -> None:
    source, whole = book.locate(edit.sheet, edit.range)
    target, to = book.locate(edit.sheet or source.name, edit.to)
    area = bounded(source, whole)
    to = bounded(target, to) if whole == area else Area.of(*to.corner)
    # A larger target is filled with as many copies as fit.
    tops, lefts = (
        to.rows[:: area.height][: to.height // area.height or 1],
        to.columns[:: area.width][: to.width // area.width or 1],
    )
    filled = Area(to.top, to.left, tops[-1] + area.height - 1, lefts[-1] + area.width - 1)
    cells = _cells(book, source, area, edit, report)
    if edit.what != "formats":
        make_room(book, target, filled)
        if any(not cell.blank for cell in cells.values()):
            grow_table(book, target, filled, report)
    styles = {place: source.style_at(*place) for place in area.places()}
    merges = [merged for merged in source.merged(area) if area.covers(merged)]
    if edit.what != "values":
        target.merges.remove(filled)
        _copy_rules(source, area, target, filled)
    for down, across in ((top - area.top, left - area.left) for top in tops for left in lefts):
        for (row, column), style in styles.items():
            place = row + down, column + across
            old = target.get(*place) or Cell(target.style_at(*place))
            new = old if edit.what == "formats" else _moved(cells.get((row, column), Cell()), down, across)
            new.style = (
                old.style if edit.what == "values" and (old.style or not book.styles.shows_date(style)) else style
            )
            if new is old:
                target.row(place[0]).cells[place[1]] = new
            elif not (new.blank and old.blank and new.style == old.style):
                write(report, target, place, new)
        for merged in merges if edit.what != "values" else ():
            layout.merge(book, target, merged.moved(down, across))
    check_visible(target, filled)
    for column, copied in zip(area.columns, filled.columns, strict=False) if edit.what != "values" else ():
        width = source.column_settings(column).get("width")
        if width and (whole.height == LAST_ROW or not target.column_settings(copied)):
            layout.widen(target, copied, float(width))
    report.did(tr("{source}: copied to {target}", source=label(source, area), target=label(target, filled)))
    report.note(f"Copied {label(source, area)} to {label(target, filled)}.")
    if edit.what != "formats":
        _check_formulas(book, target, filled, report)
        totals.count_entries(book, target, filled, report)


def _check_formulas(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    for table in tables.tables_of(book, sheet):
        if any(table.area.overlap(array) and area.overlap(array) for array in sheet.arrays()):
            raise DocumentError(f'The table {table.name} cannot hold an array formula. Use "what": "values".')
    broken = [
        Site("cell", "", sheet, place, formula.text)
        for place, _, formula in sheet.formulas(area)
        if tokenizer.BROKEN in formula.text
    ]
    if broken:
        advice = (
            'A relative reference moves with the copy, and may fall off the sheet. Fix it with $, or copy "values".'
        )
        report.note(f"These copies refer to #REF!: {reference_sites.listed(broken)}. {advice}")


def _cells(book: Workbook, sheet: Sheet, area: Area, edit: Copy, report: Report) -> dict[tuple[int, int], Cell]:
    """Taken before anything is written, since the two ranges may overlap."""
    if edit.what == "all" and (cut := [a for a in sheet.arrays() if a.overlap(area) and not area.covers(a)]):
        raise DocumentError(f'{cut[0]} holds one array formula. Copy all of it, or use "what": "values".')
    values = calculation.current_values(book, sheet, area, report) if edit.what == "values" else {}
    cells = {place: cell.copy() for place, cell in sheet.cells(area)}
    for place, value in values.items():
        if cells[place].formula or cells[place].kind == "str":
            cells[place] = Cell()
            cells[place].store(value)
    return cells


def _moved(cell: Cell, down: int, across: int) -> Cell:
    moved = cell.copy()
    if formula := moved.formula:
        if formula.is_data_table:
            raise DocumentError('A what-if data table cannot be copied, except with "what": "values".')
        formula.text, formula.stale = tokenizer.copied(formula.text, down, across), True
        formula.array = formula.array and formula.array.moved(down, across)
        moved.store(None)
    return moved


def _copy_rules(source: Sheet, area: Area, target: Sheet, filled: Area) -> None:
    """Conditional formats and validations."""
    copies: list[tuple[Element, list[Area]]] = []
    for rule in source.root.findall("{*}conditionalFormatting") + source.root.findall("{*}dataValidations/*"):
        areas = attachments.areas_of(rule)
        if parts := [part for part in map(area.overlap, areas) if part]:
            steps = [
                (top - area.top, left - area.left)
                for top in filled.rows[:: area.height]
                for left in filled.columns[:: area.width]
            ]
            pasted = stacked([part.moved(*step) for part in parts for step in steps])
            attachments.rebase(
                new := copy.deepcopy(rule), attachments.first_cell(areas), attachments.first_cell(pasted)
            )
            copies.append((new, pasted))
    attachments.clear_rules(target, filled, "dataValidation")  # a cell can have only one
    for rule, pasted in copies:
        _add_rule(target, rule)
        attachments.set_areas(rule, pasted)


def _add_rule(sheet: Sheet, rule: Element) -> None:
    for name in [name for name in rule.attrib if name.endswith("}uid")]:
        del rule.attrib[name]
    if local_name(rule) == "dataValidation":
        validations = ensure_child(sheet.root, "dataValidations", ORDER)
        validations.append(rule)
        validations.set("count", str(len(validations)))
        return
    last = max((int(other.get("priority", 0)) for other in sheet.root.iter("{*}cfRule")), default=0)
    for priority, one in enumerate(rule.iterfind("{*}cfRule"), last + 1):
        one.set("priority", str(priority))
        for link in one.findall("{*}extLst"):  # to a newer rule, which is not copied
            one.remove(link)
    sheet.root.replace(add_child(sheet.root, "conditionalFormatting", ORDER), rule)
