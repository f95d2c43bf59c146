"""Pivot tables whose source has changed. Excel refreshes them on opening; until then they must show nothing deleted."""

from collections import Counter

from buddy.office.ooxml.package import RELATION_ID, Element, discard, ensure_child
from buddy.office.xlsx import reference_sites, tables
from buddy.office.xlsx.calculation import dependencies
from buddy.office.xlsx.cells import Cell, Value
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.references import EVERYWHERE, Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.sweep.pivot_caches import Cache
from buddy.office.xlsx.workbook import ORDER, Workbook
from buddy.text.i18n import tr

Record = tuple[Value, ...]


def drop_unused_caches(book: Workbook) -> None:
    """Remove the caches whose pivot tables went with a deleted sheet."""
    used = {cache for _, _, cache in _pivot_tables(book)}
    for relation in book.package.relations(book.part):
        if relation.kind == "pivotCacheDefinition" and relation.part not in used:
            for entry in book.root.findall(f"{{*}}pivotCaches/*[@{RELATION_ID}='{relation.id}']"):
                discard(entry)
                book.package.unrelate(relation)
    book.pivot_caches = book.package.related(book.part, "pivotCacheDefinition")


def sweep(book: Workbook, report: Report) -> None:
    for part in book.pivot_caches:
        root = book.package.xml(part)
        sources = _sources(book, root)
        if not any(sheet.edited or sheet.rearranged for sheet, _ in sources):
            continue
        old, new = (
            _records(book.original, _sources(book.original, book.original.package.xml(part))),
            _records(book, sources),
        )
        if old[:1] == new[:1] and Counter(old) == Counter(new):
            continue
        root.set("refreshOnLoad", "1")
        pivots = [(book.sheet(name), pivot) for name, pivot, cache in _pivot_tables(book) if cache == part]
        cache = Cache(book, root, [pivot for _, pivot in pivots])
        is_a_list = root.find("{*}cacheSource/{*}worksheetSource") is not None and _is_plain(book, root)
        columns = cache.follow_headings(old[0], new[0]) if is_a_list and old and new else {}
        has_lost = bool(Counter(old) - Counter(new))
        if has_lost:
            cache.keep_only(new, columns)
        for sheet, pivot in pivots:
            _tell(sheet, pivot, has_lost, report)
            if has_lost:
                _clear_cells(book, sheet, pivot)
        if is_a_list and new and None in new[0]:
            report.note("A column of a pivot table's source has no heading. Give it one, or Excel cannot refresh it.")


def _pivot_tables(book: Workbook) -> list[tuple[str, Element, str]]:
    """Return each pivot table's sheet, its definition, and its cache's part."""
    package = book.package
    return [
        (name, package.xml(pivot), cache)
        for name, part in book.worksheet_parts().items()
        for pivot in package.related(part, "pivotTable")
        for cache in package.related(pivot, "pivotCacheDefinition")
    ]


def _definition(book: Workbook, source: Element) -> str:
    """Return a source's cells as a formula."""
    if source.get("ref"):
        return tokenizer.sheet_prefix(source.get("sheet", "")) + str(source.get("ref"))
    name = source.get("name", "").lower()
    return next((one.text or "" for one in book.defined_names if one.get("name").lower() == name), name)


def _is_plain(book: Workbook, cache: Element) -> bool:
    return all(len(tokenizer.tokens(_definition(book, one))) == 1 for one in reference_sites.sources_of(cache))


def _sources(book: Workbook, cache: Element) -> list[tuple[Sheet, Area]]:
    """Return the cells that a cache reads. Where a formula works them out, they may be anywhere on its sheets."""
    found, known = [], {name.lower() for name in book.worksheet_parts()}
    for source in reference_sites.sources_of(cache):
        tokens = tokenizer.tokens(_definition(book, source))
        for token in tokens:
            if token.reference and token.sheets and token.sheets[0].lower() in known:
                found.append((book.sheet(token.sheets[0]), token.reference.area if len(tokens) == 1 else EVERYWHERE))
            elif token.kind in ("name", "table") and (table := tables.all_tables(book).get(tables.table_name(token))):
                found.append((book.sheet(table.sheet_name), table.body._replace(top=table.area.top)))
    return list(dict.fromkeys(found))


def _records(book: Workbook, sources: list[tuple[Sheet, Area]]) -> list[Record]:
    """Return the rows that hold something, headings first."""
    records: list[Record] = []
    for sheet, area in sources:
        columns = range(area.left, min(area.right, sheet.last_column()) + 1) if area == EVERYWHERE else area.columns
        for row in sorted(filter(area.rows.__contains__, sheet.rows)):
            record = tuple(book.value(sheet.get(row, column)) for column in columns)
            if any(value is not None for value in record):
                records.append(record)
    return records


def _tell(sheet: Sheet, pivot: Element, is_emptied: bool, report: Report) -> None:
    where = label(sheet, pivot.find("{*}location").get("ref"))
    state = "is empty, since its old figures held what was removed" if is_emptied else "shows its old figures"
    report.note(f"Excel refreshes the pivot table at {where} on opening. Until then it {state}.")
    report.did(tr("{range}: the pivot table is refreshed when Excel opens the file", range=where))


def _clear_cells(book: Workbook, sheet: Sheet, pivot: Element) -> None:
    """Empty the table and the choices shown above it, and drop the results of the formulas that read them."""
    location = pivot.find("{*}location")
    area = Area.parse(location.get("ref"))
    down, across = int(location.get("rowPageCount", 0)), int(location.get("colPageCount", 0))
    # Each filter is a label, a choice and a gap, and one empty row lies under them.
    choices = [(area.top - 2 - up, area.left + 1 + 3 * step) for up in range(down) for step in range(across)]
    places = [place for place in [*choices, *area.places()] if (cell := sheet.get(*place)) and not cell.blank]
    for row, column in places:
        sheet.row(row).cells[column] = Cell(sheet.style_at(row, column))
    sheet.edited.update(places)
    for node in dependencies.Graph(book).affected((sheet, place) for place in places):
        for place, cell in node.sheet.cells(node.outputs):
            cell.store(None)
            node.sheet.edited.add(place)
        node.sheet.modified = True
        ensure_child(book.root, "calcPr", ORDER).set("fullCalcOnLoad", "1")
