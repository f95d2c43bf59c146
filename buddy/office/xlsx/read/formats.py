"""What a reading of formats adds about a whole sheet: widths, page set-up, filters, rules, and faults of layout."""

import itertools
from collections.abc import Iterable, Iterator

from buddy.office.errors import DocumentError
from buddy.office.kinds import kind_of
from buddy.office.ooxml.package import Element, local_name
from buddy.office.xlsx import attachments, geometry, layout, layout_check, printing, tables
from buddy.office.xlsx.pivots import source
from buddy.office.xlsx.pivots.definitions import VALUES, Pivot, all_pivots
from buddy.office.xlsx.read import book as read
from buddy.office.xlsx.read.book import Remark
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, letters
from buddy.office.xlsx.report import some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_MOST = 30


def add_set_up(data: bytes, opened: read.Book, sheets: list[read.Sheet]) -> None:
    """Add remarks on their set-up to these sheets of a workbook, and number their charts."""
    opened.remarks.append(
        Remark("Caution", "values are as displayed, so perhaps rounded; read without formats to copy")
    )
    for sheet in sheets:
        numbers = itertools.count(1)
        sheet.remarks = [
            one._replace(text=f"number {next(numbers)}, {one.text}") if one.label == "Chart" else one
            for one in sheet.remarks
        ]
    if kind_of("export.xls", data) != "xlsx":
        opened.remarks.append(Remark("Not read", "widths and page set-up, which a copy saved as .xlsx shows"))
        return
    try:
        book = Workbook(data)
        for sheet in sheets:
            if sheet.name in book.worksheet_parts():
                found = _remarks(book, book.sheet(sheet.name))
                sheet.remarks += [Remark(name, text) for name, text in found if text]
    except (DocumentError, ValueError, KeyError, IndexError):  # the reader takes files that the editor refuses
        opened.remarks.append(Remark("Not read", "widths and page set-up, which are damaged"))


def _remarks(book: Workbook, sheet: Sheet) -> Iterator[tuple[str, str]]:
    drawings = layout_check.drawings_on(book, sheet)
    filled = printing.content(sheet, drawings)
    widths = ((column, round(geometry.column_width(sheet, column), 1)) for column in filled.columns)
    yield "Widths", some([f"{letters(a)}{f'-{letters(b)}' * (b > a)} {size:g}" for a, b, size in _runs(widths)], 60)
    stated = (
        number for number in sorted(sheet.rows) if geometry.is_on(sheet.rows[number].attributes.get("customHeight"))
    )
    heights = ((row, geometry.row_height(sheet, row)) for row in stated)
    yield "Heights", some([f"{a}{f'-{b}' * (b > a)} are {size:g}" for a, b, size in _runs(heights)], _MOST)
    rows, columns = layout.frozen(sheet)
    yield "Frozen", f"{rows} row(s), {columns} column(s)" * bool(rows or columns)
    yield "Page", ", ".join(_page(book, sheet, filled))
    for root in [sheet.root, *(table.root for table in tables.tables_of(book, sheet))]:
        yield from (("Filter", _filter(element)) for element in root.iterfind("{*}autoFilter"))
    rules = [text for rule in attachments.rules_of(sheet) for text in _rule(rule)]
    yield from (("Rule", text) for text in rules[:_MOST])
    yield "Rule", f"{len(rules) - _MOST} more" * (len(rules) > _MOST)
    yield from (("Pivot fields", _pivot(book, one)) for one in all_pivots(book) if one.sheet_name == sheet.name)
    yield "Layout", some([f"a {one.kind} lies over {one.area}" for one in drawings], _MOST)
    yield from (("Layout", finding.for_model) for finding in layout_check.findings(book, sheet)[:_MOST])


def _runs(sizes: Iterable[tuple[int, float]]) -> Iterator[tuple[int, int, float]]:
    """Yield the first and last of neighbouring lines of one size, and that size."""
    for (_, size), run in itertools.groupby(enumerate(sizes), lambda entry: (entry[1][0] - entry[0], entry[1][1])):
        lines = [line for _, (line, _) in run]
        yield lines[0], lines[-1], size


def _page(book: Workbook, sheet: Sheet, filled: Area) -> Iterator[str]:
    settings, margins = printing.setup(sheet), printing.margins(sheet)
    yield printing.paper(sheet) if "paperSize" in settings else "the printer's paper"
    yield "landscape" if settings.get("orientation") == "landscape" else "portrait"
    if printing.fits_to_pages(sheet):
        yield f"fit_width {settings.get('fitToWidth', 1)}, fit_height {settings.get('fitToHeight', 1)}"
    yield "margins_cm " + " ".join(f"{margins[side] * 2.54:.1f}" for side in ("top", "right", "bottom", "left"))
    yield from (f"print_area {area}" for area in printing.named_areas(book, sheet, printing.PRINT_AREA))
    for area in printing.named_areas(book, sheet, printing.PRINT_TITLES):
        if area.width == LAST_COLUMN:
            yield f"title_rows {area.top}:{area.bottom}"
        elif area.height == LAST_ROW:
            yield f"title_columns {letters(area.left)}:{letters(area.right)}"
    yield f"prints on {printing.pages(book, sheet, filled)}"


def _filter(element: Element) -> str:
    area = Area.parse(element.get("ref", "A1"))
    columns = [
        f"{letters(area.left + int(column.get('colId')))} shows "
        + some(
            [f"{one.get('operator', '')} {one.get('val')}".strip() for one in column.iterfind(".//*[@val]")] or ["some"]
        )
        for column in element.iterfind("{*}filterColumn")
        if len(column)
    ]
    return "; ".join([str(area), *columns])


def _rule(rule: Element) -> Iterator[str]:
    """Describe a conditional format, or a validation other than a drop-down, which every reading shows."""
    is_validation = local_name(rule) == "dataValidation" and rule.get("type", "list") != "list"
    where = some(list(map(str, attachments.areas_of(rule))))
    for one in [rule] if is_validation else rule.iterfind("{*}cfRule"):
        formulas = [
            f"={part.text}" for part in one.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f") if part.text
        ]
        verb = "allows" if is_validation else "is formatted by"
        yield " ".join(filter(None, [where, verb, one.get("type"), one.get("operator"), *formulas]))


def _pivot(book: Workbook, pivot: Pivot) -> str:
    cache = book.package.xml(pivot.cache_part)
    names = [field.get("name") for field in cache.iterfind("{*}cacheFields/*")]
    rows, columns = ([names[field] for field in axis if field != VALUES] for axis in pivot.axes)
    settings = {
        "data": [f"{name}!{area}" for name, area in source.ranges(book, cache)],
        "rows": rows,
        "columns": columns,
        "values": [f"{one.get('subtotal', 'sum')} of {names[int(one.get('fld'))]}" for one in pivot.values],
        "filters": [names[int(page.get("fld"))] for page in pivot.pages],
    }
    return "; ".join([pivot.name, *(f"{name} {', '.join(listed)}" for name, listed in settings.items() if listed)])
