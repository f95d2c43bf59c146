"""Refreshes the pivot tables whose source has changed. Those that only Excel can work out are marked as out of date."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.xlsx import calculation, lists, reference_sites
from buddy.office.xlsx.cells import Cell, Value
from buddy.office.xlsx.pivots import source
from buddy.office.xlsx.pivots.cache import Cache
from buddy.office.xlsx.pivots.definitions import Unworkable, all_pivots
from buddy.office.xlsx.pivots.grid import Grid
from buddy.office.xlsx.pivots.source import Source
from buddy.office.xlsx.read.xlsx_remarks import OUT_OF_DATE
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_MOST_ROUNDS = 4


def refresh_all(book: Workbook, report: Report) -> None:
    """Refresh each cache that needs it, and then the formulas that read its tables, which may feed another."""
    for _ in range(_MOST_ROUNDS):
        if not [part for part in book.pivot_caches if _refresh(book, part, report)]:
            return
        calculation.calculate(book, report)


def _refresh(book: Workbook, part: str, report: Report) -> bool:
    root, parts = book.package.xml(part), book.worksheet_parts()
    sheets = [(book.loaded.get(parts[name]), area) for name, area in source.ranges(book, root)]
    reach = [(sheet, area._replace(bottom=area.bottom + 1)) for sheet, area in sheets if sheet]
    is_touched = any(one.rearranged or any(area.holds(*place) for place in one.edited) for one, area in reach)
    if not (is_touched or _is_redefined(book, part)):
        return False
    _take_in_new_rows(book, root, report)
    new = source.read_all(book, root)
    old: list[Source] = book.pivot_sources.get(part) or source.read_all(book.original, book.original.package.xml(part))
    book.pivot_sources[part] = new
    if len(old) == len(new) and all(map(Source.same_as, old, new)):
        return False
    cache = Cache(book, part, [pivot for pivot in all_pivots(book) if pivot.cache_part == part])
    grids = [Grid(book, pivot, cache) for pivot in cache.pivots]
    present = {value for one in new for value in one.all_values()}
    gone = {value for one in old for value in one.all_values()} - present
    try:
        _fill(book, cache, old, new)
    except Unworkable as reason:
        cache.forget(gone, present)
        for grid in grids:
            _leave_to_excel(book, grid, str(reason), gone, report)
        return True
    for grid in grids:
        _write(book, grid, gone, report)
    if cache.unlisted:
        names = some(list(dict.fromkeys(map(str, cache.unlisted))))
        report.note(f"As in Excel, a pivot table's filter hides new items until they are ticked: {names}. Say so.")
    if None in new[0].headings:
        report.note("A column of a pivot table's source has no heading. Give it one, or Excel cannot refresh it.")
    return True


def _is_redefined(book: Workbook, part: str) -> bool:
    """Return whether the name that a cache reads may have come to mean other cells."""
    names = {one.get("name", "").lower() for one in reference_sites.sources_of(book.package.xml(part))}
    return not names.isdisjoint(book.redefined)


def _take_in_new_rows(book: Workbook, cache: Element, report: Report) -> None:
    """Extend a plain range over the rows that were written right under it, as a table would grow."""
    if (stated := cache.find("{*}cacheSource/{*}worksheetSource[@ref]")) is None or not source.is_a_list(book, cache):
        return
    [(name, area)] = source.ranges(book, cache)
    sheet, bottom = book.sheet(name), area.bottom
    while True:
        filled = {at for at, cell in sheet.cells(area._replace(top=bottom + 1, bottom=bottom + 1)) if not cell.blank}
        if 2 * len(filled) < area.width or not filled <= sheet.added or lists.is_total(book, sheet, area, bottom + 1):
            break
        bottom += 1
    if bottom > area.bottom:
        stated.set("ref", str(area := area._replace(bottom=bottom)))
        report.note(f"A pivot table's source now takes in the new rows: {label(sheet, area)}.")


def _fill(book: Workbook, cache: Cache, old: list[Source], new: list[Source]) -> None:
    if not (len(old) == len(new) == 1 and source.is_a_list(book, cache.root)):
        raise Unworkable("a source that is no plain list, such as a data model or a range that a formula gives")
    places = cache.follow_headings(old[0].headings, new[0].headings)
    if any(len(pivot.fields) != len(cache.fields) for pivot in cache.pivots):
        raise DocumentError("A pivot table does not match its cache. Ask the user to refresh and save it in Excel.")
    [(name, area)] = source.ranges(book, cache.root)
    if any(not cell.content for _, cell, _ in book.sheet(name).formulas(area)):
        raise Unworkable("formulas in its source that have no result yet")
    cache.fill(new[0], places)


def _write(book: Workbook, grid: Grid, gone: set[Value], report: Report) -> None:
    try:
        grid.write(report)
    except Unworkable as reason:
        _leave_to_excel(book, grid, str(reason), gone, report)
        return
    where = label(book.sheet(grid.pivot.sheet_name), grid.pivot.area)
    report.note(f"Refreshed the pivot table at {where}.")
    report.did(tr("{range}: pivot table refreshed", range=where))


def _leave_to_excel(book: Workbook, grid: Grid, reason: str, gone: set[Value], report: Report) -> None:
    """Ask Excel to refresh a table on opening. Until then it is marked, and must show nothing that was deleted."""
    pivot = grid.pivot
    book.package.xml(pivot.cache_part).attrib.update({"refreshOnLoad": "1", "refreshedBy": OUT_OF_DATE})
    pivot.root.set("tag", OUT_OF_DATE)
    grid.drop_outdated_layout()
    sheet = book.sheet(pivot.sheet_name)
    cells = {place: cell for place in pivot.places() if (cell := sheet.get(*place)) and not cell.blank}
    shown, names = {book.value(cell) for cell in cells.values()}, [one for one in gone if isinstance(one, str) and one]
    texts = "\n".join(value for value in shown if isinstance(value, str)).casefold()
    if is_emptied := bool(shown & gone) or any(name.casefold() in texts for name in names if len(name) > 1):
        for place, cell in cells.items():
            sheet.put(*place, Cell(cell.style))
    where = label(sheet, pivot.area)
    state = "is empty, since it showed what was removed" if is_emptied else "shows its old figures"
    problem = f"The pivot table at {where} has {reason}, so only Excel can refresh it, which it does on opening."
    report.note(f"{problem} Until then it {state}. Tell the user.")
    report.did(tr("{range}: the pivot table is refreshed when Excel opens the file", range=where))
