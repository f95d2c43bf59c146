"""Finds the lists that new rows or columns belong to, so that their totals count them."""

import re
from collections.abc import Iterator

from buddy.office.xlsx import tables
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.parser import parse
from buddy.office.xlsx.formulas.tokenizer import Reference
from buddy.office.xlsx.moves import Axis
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import EVERYWHERE, LAST_COLUMN, LAST_ROW, Area, Place
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.resizing import Resize, follow, is_in_series, is_range
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_TOTALLING = {
    *("SUM", "SUMIF", "SUMIFS", "SUMPRODUCT", "SUBTOTAL", "AGGREGATE", "COUNT", "COUNTA", "COUNTIF", "COUNTIFS"),
    *("AVERAGE", "AVERAGEIF", "AVERAGEIFS", "MEDIAN", "MAX", "MAXIFS", "MIN", "MINIFS", "STDEV", "STDEV.P", "STDEV.S"),
}
_FINISHING = {"ROUND", "ROUNDUP", "ROUNDDOWN", "INT", "ABS", "IF", "IFERROR", "TEXT"}
"""A total may also use these. A formula with other functions is more than a total."""
_ADDITION = re.compile(r"(?:\+? *[A-Za-z$]+[0-9]+ *)(?:\+ *[A-Za-z$]+[0-9]+ *)+")
_WIDEST_GAP = 20
"""How many empty lines may lie between a list and its total."""


def count_in(book: Workbook, sheet: Sheet, axis: Axis, added: Area, report: Report) -> None:
    """Make inserted cells part of each list that they lie at an end of, within its heading or its total."""
    resizes = _joined_lists(sheet, axis, added)
    if axis.rows:  # a column after a list's labels is as likely to be more labels, such as ids
        for area in dict.fromkeys(area for _, area in _totals_from(sheet, added.bottom + 1)):
            known = any(one.old.covers(area) and one.old.bottom == area.bottom for one in resizes)
            if not known and _is_under_heading(book, sheet, (added.top, area.left)):
                whole = _whole_list(sheet, axis, area)
                resizes.append(Resize(axis, whole, whole._replace(top=added.top)))
        for table in tables.tables_of(book, sheet):
            if (body := table.body).top == added.top and body.bottom > added.bottom:
                resizes.append(Resize(axis, body._replace(top=added.bottom + 1), body))
            elif table.has_totals and body.bottom == added.bottom:
                resizes.append(Resize(axis, body._replace(bottom=added.top - 1), body))
    for resize in resizes:
        follow(book, sheet, resize, report)


def open_additions(book: Workbook, sheet: Sheet, axis: Axis, at: int, report: Report) -> None:
    """Prepare totals such as B2+B3+B4 for an insertion before the line `at`."""
    for place, _, formula in sheet.formulas(axis.placed(EVERYWHERE, at, axis.along(EVERYWHERE)[1])):
        if area := _added_cells(sheet, axis, place, formula.text):
            first, last = axis.along(area)
            is_inside = first < at <= last or (last < at and _is_empty(sheet, axis, area, last + 1, at - 1))
            if is_inside or (axis.rows and at == first and _is_under_heading(book, sheet, area.corner)):
                _write_as_sum(book, sheet, axis, place, area, report)


def _added_cells(sheet: Sheet, axis: Axis, place: Place, text: str) -> Area | None:
    """Return the unbroken run of cells before it that a formula adds one by one, if it does nothing else."""
    if not _ADDITION.fullmatch(text):
        return None
    read = sorted(token.reference.area for token in tokenizer.tokens(text) if token.reference)
    first, line = axis.line_of(read[0].corner) if read else 0, axis.line_of(place)
    run = [axis.placed(Area.of(*place), at, at) for at in range(first, first + len(read))]
    if len(read) < 2 or read != run or first + len(read) > line or is_in_series(sheet, axis, place, text):
        return None
    return axis.placed(Area.of(*place), first, first + len(read) - 1)


def _write_as_sum(book: Workbook, sheet: Sheet, axis: Axis, place: Place, area: Area, report: Report) -> None:
    """Turn the addition of a list into a SUM, which can grow. Point out an addition that may be something else."""
    cells = [cell for _, cell in sheet.cells(area)]
    is_list = axis.rows and (area.size > 2 or not any(cell.formula for cell in cells))  # unlike a subtotal and its tax
    has_text = any(isinstance(book.value(cell), str | bool) for cell in cells)  # + converts it, and SUM does not
    if is_list and not has_text and (total := sheet.get(*place)) and total.formula:
        total.formula.text, sheet.modified = f"SUM({area})", True
        report.note("A total that added its cells one by one is now a SUM, so that it counts the new ones.")
    else:
        where = label(sheet, axis.name(axis.line_of(place)))
        kind = "row" if axis.rows else "column"
        report.note(f"The total that was in {kind} {where} adds cells one by one, and misses the new ones. Check it.")


def _totals_from(sheet: Sheet, row: int) -> Iterator[tuple[Place, Area]]:
    """Yield each total of a list that starts in the row, with that list."""
    mention = re.compile(rf"[A-Za-z$]{row}[:)]")
    for place, _, formula in sheet.formulas():
        if place[0] != row and mention.search(formula.text):
            yield from ((place, area) for area in _totalled(sheet, Axis(rows=True), place) if area.top == row)


def _is_under_heading(book: Workbook, sheet: Sheet, place: Place) -> bool:
    """Return whether the cell above holds a text, or a figure with nothing over it, such as a year."""
    above, higher = (book.value(sheet.get(place[0] - up, place[1])) for up in (1, 2))
    return isinstance(above, str) or (above is not None and higher is None)


def count_entries(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    """Count figures that were written between a list and its total, but leave out a second total of the same list."""
    top = area._replace(bottom=min(area.bottom, area.top + _WIDEST_GAP))  # a few rows show what a column is
    for axis, written in ((Axis(rows=True), area), (Axis(rows=False), top)):
        figures = (place for place, cell in sheet.cells(written) if cell.formula or isinstance(book.value(cell), float))
        if not (figure := next(filter(sheet.added.__contains__, figures), None)):
            continue
        start, stop = axis.along(written)
        for place, _, formula in sheet.formulas(axis.placed(written, stop + 1, stop + _WIDEST_GAP)):
            run = _added_cells(sheet, axis, place, formula.text)
            if run and (last := axis.along(run)[1]) < start and _is_empty(sheet, axis, run, last + 1, start - 1):
                _write_as_sum(book, sheet, axis, place, run, report)
        for resize in _joined_lists(sheet, axis, written):
            end = axis.along(resize.new)[1]
            lines = axis.placed(resize.new, axis.along(resize.old)[1] + 1, end)
            if end == axis.along(resize.old)[1]:  # what is written over a list is its heading
                continue
            if all(cell.blank or place in sheet.added for place, cell in sheet.cells(lines)):
                follow(book, sheet, resize, report)
            else:  # the line was there already, so it may have been left out on purpose
                report.note(f"{label(sheet, area)} lies just outside the total of {resize.old}. Should it count?")
        _leave_out_summary(book, sheet, axis, figure, written, report)
        if axis.rows:
            _leave_out_opening_summary(book, sheet, figure, report)


def _leave_out_opening_summary(book: Workbook, sheet: Sheet, place: Place, report: Report) -> None:
    """Keep a total that is written in a list's first row from being counted as one of its entries."""
    cell, axis, (row, column) = sheet.get(*place), Axis(rows=True), place
    if not (cell and cell.formula and _is_under_heading(book, sheet, place)):
        return
    below = Area(row + 1, column, LAST_ROW, column)
    if not any(token.reference and below.covers(token.reference.area) for token in tokenizer.tokens(cell.formula.text)):
        return
    for total, area in _totals_from(sheet, row):
        if (listed := area.overlap(below)) and _summarises(cell.formula.text, listed, total):
            whole = _whole_list(sheet, axis, listed)
            follow(book, sheet, Resize(axis, whole._replace(top=row), whole), report)
            return


def _leave_out_summary(book: Workbook, sheet: Sheet, axis: Axis, place: Place, written: Area, report: Report) -> None:
    """Keep a subtotal or an average at the end of a list from being counted as one of its entries."""
    cell, line = sheet.get(*place), axis.line_of(place)
    if not (cell and cell.formula):
        return
    end = axis.along(written)[1]
    for total, _, _ in sheet.formulas(axis.placed(Area.of(*place), end + 1, end + _WIDEST_GAP)):
        for area in filter(Area.of(*place).overlap, _totalled(sheet, axis, total)):
            first, stop = axis.along(area)
            listed = axis.placed(area, first, line - 1)
            if first == line or not _summarises(cell.formula.text, listed, total):
                continue
            if _is_empty(sheet, axis, area, end + 1, stop):
                whole = _whole_list(sheet, axis, listed)
                follow(book, sheet, Resize(axis, axis.placed(whole, first, stop), whole), report)
            return


def _summarises(formula: str, listed: Area, total: Place) -> bool:
    """Return whether a formula only sums up the list, or works from its total. A tax on the sum is an entry."""
    found = tokenizer.tokens(formula)
    read = [token.reference.area for token in found if token.reference and not token.prefix]
    if any(area.holds(*total) for area in read):
        return True
    if all(token.reference or token.text == "+" for token in found):
        return len(read) > 1 and len(set(read)) == listed.size and all(map(listed.covers, read))
    if found[0].function not in (*_TOTALLING, "ROUND", "IFERROR"):
        return False
    node = parse(formula)
    while node.function in ("ROUND", "IFERROR"):
        node = node.children[0]
    return node.function in _TOTALLING and any(area.corner == listed.corner and area.size > 1 for area in read)


def _joined_lists(sheet: Sheet, axis: Axis, added: Area) -> list[Resize]:
    start, end = axis.along(added)
    found: list[Resize] = []
    for place in _formulas_near(sheet, axis, added):
        line = axis.line_of(place)
        for area in _totalled(sheet, axis, place):
            first, last = axis.along(area)
            if last < start <= end < line:
                span, gaps = (first, end), [(last + 1, start - 1), (end + 1, line - 1)]
            elif line < start <= end < first:
                span, gaps = (start, last), [(line + 1, start - 1), (end + 1, first - 1)]
            else:
                continue
            known = any(one.old.covers(area) and axis.along(one.old) == (first, last) for one in found)
            beside = axis.placed(area, *span).overlap(added)
            if beside and not known and all(_is_empty(sheet, axis, area, *gap) for gap in gaps):
                whole = _whole_list(sheet, axis, area)
                found.append(Resize(axis, whole, axis.placed(whole, *span)))
    return found


def _formulas_near(sheet: Sheet, axis: Axis, added: Area) -> Iterator[Place]:
    start, end = axis.along(added)
    for first, last in ((end + 1, end + _WIDEST_GAP), (start - _WIDEST_GAP, start - 1)):
        near = axis.placed(added._replace(left=1, right=LAST_COLUMN), first, last)
        yield from (place for place, _, _ in sheet.formulas(near))


def _totalled(sheet: Sheet, axis: Axis, place: Place) -> list[Area]:
    """Return the ranges of its own sheet that a cell totals along the axis."""
    cell = sheet.get(*place)
    if not (cell and cell.formula):
        return []
    text, used = cell.formula.text, tokenizer.functions(cell.formula.text)
    if used.isdisjoint(_TOTALLING) or not used <= _TOTALLING | _FINISHING or is_in_series(sheet, axis, place, text):
        return []
    here, line = Site("cell", "", sheet, place, text), axis.line_of(place)

    def is_list(reference: Reference) -> bool:
        area = reference.area
        in_line = axis.placed(area, line, line).holds(*place)
        if not axis.rows:  # a row's total is in that row, and anything else to its right is another matter
            return in_line and area.height == 1 < area.width
        if area.height == 1:
            return in_line and area.size == 1 and is_range(reference, text)
        beside = (cell for _, cell in sheet.cells(axis.placed(area, line, line)))
        return in_line or all(cell.blank or cell.formula or cell.kind != "n" for cell in beside)

    ranges = (token.reference for token in tokenizer.tokens(text) if token.reference and here.means(token, sheet))
    return [reference.area for reference in ranges if is_list(reference)]


def _is_empty(sheet: Sheet, axis: Axis, area: Area, first: int, last: int) -> bool:
    return last - first < _WIDEST_GAP and all(cell.blank for _, cell in sheet.cells(axis.placed(area, first, last)))


def _whole_list(sheet: Sheet, axis: Axis, area: Area) -> Area:
    """Widen a range to the neighbours that are filled at either of its ends, such as its labels."""
    cross = Axis(not axis.rows)

    def is_filled(line: int) -> bool:
        ends = (sheet.get(*cross.placed(axis.placed(area, end, end), line, line).corner) for end in axis.along(area))
        return any(cell and not cell.blank for cell in ends)

    low, high = cross.along(area)
    while low > 1 and is_filled(low - 1):
        low -= 1
    while high < LAST_ROW and is_filled(high + 1):
        high += 1
    return cross.placed(area, low, high)
