"""Finds what a person would see is wrong with a sheet: ###, cut-off text, covered cells, and too many pages."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from buddy.office.ooxml.package import ensure_child, parse
from buddy.office.xlsx import geometry, layout, printing
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.geometry import Drawn
from buddy.office.xlsx.references import EVERYWHERE, Area, Place, address, letters, stacked
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.text_fit import MARGIN, Fit
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_ROWS_CHECKED = 2000
"""How far down a long sheet its cells are looked at, apart from those that an edit wrote."""
_MOST_TEXTS, _MOST_NEIGHBOURS = 5000, 2000
_LEGIBLE = 0.5

Misfits = dict[Place, float]
"""How much width each cell lacks."""


class Finding(NamedTuple):
    for_model: str
    for_user: str


def findings(book: Workbook, sheet: Sheet) -> list[Finding]:
    """Return each thing that is wrong with a sheet's layout."""
    drawings = drawings_on(book, sheet)
    numbers, texts = _misfits(book, sheet, sheet.cells(EVERYWHERE._replace(bottom=_ROWS_CHECKED)))
    estimate = printing.pages(book, sheet, printing.content(sheet, drawings))
    found = [*_of_cells(sheet, numbers, texts), *_of_drawings(sheet, drawings).values()]
    return [*found, *_of_pages(sheet, estimate)]


def numbers_too_wide(book: Workbook, sheet: Sheet) -> list[Cell]:
    """Return the cells that Excel is sure to show as ###, though their widths are only estimates."""
    cells = [entry for entry in sheet.cells(EVERYWHERE._replace(bottom=_ROWS_CHECKED)) if entry[1].kind == "n"]
    columns, fit = {column for _, column in _misfits(book, sheet, cells)[0]}, Fit(book, sheet)
    return [cell for place, cell in cells if place[1] in columns and fit.shortfall(place, cell) > MARGIN]


def fit_and_check(book: Workbook, report: Report) -> None:
    """Fit what the edits caused and can be fitted, and report the rest of what they caused."""
    for sheet in list(book.loaded.values()):
        drawings = book.package.related(sheet.part, "drawing")
        is_redrawn = any(book.package.read(part) != book.package.parts.original(part) for part in drawings)
        if not (sheet.needs_saving or sheet.is_set_up or is_redrawn):
            continue
        if sheet in book.blank_sheets:
            _fit_new_sheet(book, sheet)
        for finding in [*_fit_cells(book, sheet, report), *_new_findings(book, sheet)]:
            report.note(f"Layout: {finding.for_model}")


def drawings_on(book: Workbook, sheet: Sheet) -> list[Drawn]:
    parts = book.package.related(sheet.part, "drawing")
    return [one for part in parts for one in geometry.drawn(sheet, book.package.xml(part))]


def _fit_new_sheet(book: Workbook, sheet: Sheet) -> None:
    """Give a sheet that the edits made the widths of its contents, and have it print one page wide."""
    for column in sheet.used().columns:
        if "customWidth" not in sheet.column_settings(column):
            layout.widen(sheet, column, layout.fitting_width(book, sheet, column))
    filled = printing.content(sheet, drawings_on(book, sheet))
    if sheet.root.find("{*}sheetPr/{*}pageSetUpPr") is None and printing.pages(book, sheet, filled).across > 1:
        settings = ensure_child(sheet.root, "pageSetup", ORDER)
        settings.attrib.update({"paperSize": "9", "orientation": "landscape", **settings.attrib})
        printing.fit(sheet, 1, 0)
        if printing.pages(book, sheet, filled).scale < _LEGIBLE:
            printing.fit(sheet, 0, 0)


def _fit_cells(book: Workbook, sheet: Sheet, report: Report) -> Iterator[Finding]:
    numbers, texts = _misfits(book, sheet, _affected_cells(sheet))
    before = Fit(book, sheet, as_opened=True)

    def is_new(place: Place) -> bool:
        cell = sheet.rows[place[0]].cells[place[1]]
        return (
            cell in sheet.written or bool(cell.formula and place in sheet.edited) or not before.shortfall(place, cell)
        )

    numbers, texts = ({at: gap for at, gap in found.items() if is_new(at)} for found in (numbers, texts))
    widths: dict[int, float] = {}
    for place in [place for place in numbers if place[1] not in sheet.resized]:
        wanted = math.ceil(geometry.column_width(sheet, place[1]) + numbers.pop(place) + 0.5)
        widths[place[1]] = max(widths.get(place[1], 0), wanted)
    for column, width in widths.items():
        layout.widen(sheet, column, width)
        report.did(tr("{column}: width {width}", column=label(sheet, letters(column)), width=f"{width:g}"))
    after = Fit(book, sheet)
    texts = {at: gap for at in texts if (gap := after.shortfall(at, sheet.rows[at[0]].cells[at[1]]))}
    return _of_cells(sheet, numbers, texts)


def _affected_cells(sheet: Sheet) -> Iterator[tuple[Place, Cell]]:
    """Yield the cells that were written, formatted or narrowed, and text that new cells may have cut off."""
    places = {*sheet.edited, *sheet.restyled}
    for column in sheet.resized:
        places.update(place for place, _ in sheet.cells(Area(1, column, _ROWS_CHECKED, column)))
    for row, column in itertools.islice(sheet.added, _MOST_NEIGHBOURS):
        cells = sheet.rows[row].cells if row in sheet.rows else {}
        if left := max((at for at, cell in cells.items() if at < column and not cell.blank), default=0):
            places.add((row, left))
    rows = sheet.rows
    return ((at, cell) for at in places if at[0] in rows and (cell := rows[at[0]].cells.get(at[1])))


def _misfits(book: Workbook, sheet: Sheet, cells: Iterable[tuple[Place, Cell]]) -> tuple[Misfits, Misfits]:
    """Return the numbers and the texts that do not fit. Of a column's like numbers, only the extremes are measured."""
    alike: dict[tuple[int, int], list[tuple[float, Place]]] = defaultdict(list)
    texts = []
    for place, cell in cells:
        if cell.kind != "n":
            texts.append((place, cell))
        elif isinstance(value := book.value(cell), float):
            alike[place[1], cell.style].append((value, place))
    fit, first_texts = Fit(book, sheet), heapq.nsmallest(_MOST_TEXTS, texts, key=lambda entry: entry[0])
    extremes = {pick(numbers)[1] for numbers in alike.values() for pick in (min, max)}
    figures = [(place, sheet.rows[place[0]].cells[place[1]]) for place in sorted(extremes)]
    numbers, cut = ({at: fit.shortfall(at, cell) for at, cell in kind} for kind in (figures, first_texts))
    return {at: gap for at, gap in numbers.items() if gap}, {at: gap for at, gap in cut.items() if gap}


def _of_cells(sheet: Sheet, numbers: Misfits, texts: Misfits) -> Iterator[Finding]:
    def listed(places: Misfits) -> str:
        return some([label(sheet, area) for area in stacked([Area.of(*place) for place in places])])

    if numbers:
        yield Finding(
            f"The column is too narrow for the number in {listed(numbers)}, which shows as ###. Use widths.",
            tr("{cells}: the column is too narrow, so Excel shows ###.", cells=listed(numbers)),
        )
    if texts:
        yield Finding(
            f"Text is cut off in {listed(texts)}. Use widths, or wrap and heights.",
            tr("{cells}: the text is cut off.", cells=listed(texts)),
        )


def _of_drawings(sheet: Sheet, drawings: list[Drawn]) -> dict[tuple[object, ...], Finding]:
    """Return the findings by what they are about, so that those from before an edit can be told from new ones."""
    found: dict[tuple[object, ...], Finding] = {}
    solid = sorted((one for one in drawings if one.kind != "shape"), key=lambda one: one.area)
    for index, (kind, key, area) in enumerate(solid):
        if covered := [place for place, cell in sheet.cells(area) if not cell.blank]:
            cells = some([address(*place) for place in covered])
            advice = f"The first free row is {sheet.last_row() + 2}."
            found[key, len(covered)] = Finding(
                f"The {kind} at {label(sheet, area)} covers the cells {cells}. {advice}",
                tr("The chart or picture at {area} covers cells that hold data.", area=label(sheet, area)),
            )
        for other in itertools.takewhile(lambda other, end=area.bottom: other.area.top < end, solid[index + 1 :]):  # type: ignore[misc]
            if (shared := area.overlap(other.area)) and min(shared.height, shared.width) > 1:
                found[key, other.key] = Finding(
                    f"The {kind} at {label(sheet, area)} overlaps the {other.kind} at {other.area}.",
                    tr(
                        "The charts or pictures at {one} and {other} overlap.", one=label(sheet, area), other=other.area
                    ),
                )
    return found


def _of_pages(sheet: Sheet, pages: printing.Pages) -> Iterator[Finding]:
    if pages.across > 1 and not (printing.fits_to_pages(sheet) and printing.setup(sheet).get("fitToWidth") != "0"):
        yield Finding(
            f"{sheet.name} is wider than its paper, and prints on {pages}. Use page with fit_width.",
            tr("{sheet} is wider than its paper.", sheet=sheet.name),
        )
    elif pages.down > pages.filled + 1:
        yield Finding(
            f"{sheet.name} prints on {pages}, {pages.down - pages.filled} of them empty. Give page a print_area.",
            tr("{sheet} prints empty pages.", sheet=sheet.name),
        )
    elif pages.scale < _LEGIBLE:
        yield Finding(
            f"{sheet.name} prints at {pages.scale:.0%}, which is too small to read. Give it more pages.",
            tr("{sheet} prints too small to read.", sheet=sheet.name),
        )


def _new_findings(book: Workbook, sheet: Sheet) -> Iterator[Finding]:
    """Yield the findings on drawings and pages that the sheet did not have when it was opened."""
    drawings = drawings_on(book, sheet)
    filled = printing.content(sheet, drawings)
    covering, pages = _of_drawings(sheet, drawings), printing.pages(book, sheet, filled, count_rows=sheet.is_set_up)
    if not (covering or any(_of_pages(sheet, pages))):
        return
    old, old_drawings = _as_opened(book, sheet, max([_ROWS_CHECKED, *(one.area.bottom for one in drawings)]))
    known = _of_drawings(old, old_drawings)
    counts = {key: count for key, count in known if isinstance(count, int)}
    for (key, what), finding in covering.items():
        if what > counts.get(key, 0) if isinstance(what, int) else (key, what) not in known:
            yield finding
    was = printing.pages(book, old, printing.content(old, old_drawings), count_rows=False)
    if sheet.is_set_up or pages.across > was.across or pages.scale < _LEGIBLE <= was.scale:
        yield from _of_pages(sheet, printing.pages(book, sheet, filled))


def _as_opened(book: Workbook, sheet: Sheet, rows: int) -> tuple[Sheet, list[Drawn]]:
    """Return the first rows of the sheet as it came, and its drawings."""
    parts = book.package.parts
    old = Sheet(sheet.name, sheet.part, parts[sheet.part], most_rows=rows)
    drawings = filter(None, map(parts.original, book.package.related(sheet.part, "drawing")))
    return old, [one for xml in drawings for one in geometry.drawn(old, parse(xml))]
