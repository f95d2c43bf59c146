"""Points out what Excel would, had a person made the edits: figures kept as text, and values that a list forbids."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator

from buddy.office.errors import DocumentError
from buddy.office.xlsx import attachments, tables
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.parser import parse
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import Area, Place, address, stacked
from buddy.office.xlsx.report import Report, label, some, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_ALL = slice(None)
_FIGURES_AT = {
    **dict.fromkeys(("SUM", "AVERAGE", "MAX", "MIN", "MEDIAN", "SUBTOTAL", "AGGREGATE", "SUMPRODUCT"), _ALL),
    **dict.fromkeys(("SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"), slice(1)),
    **dict.fromkeys(("SUMIF", "AVERAGEIF"), slice(-1, None)),
}
"""The functions that pass over text, and which of their arguments hold the figures."""
_SUMS = re.compile(rf"(?:{'|'.join(_FIGURES_AT)})\(")
_FIGURE = re.compile(r"[\s(（+\-−－¥￥$€£]*\d[\d\s,.，．']*[\s)）%％\-元€]*")
_DIGITS = re.compile("[0-9]+")

Cells = tuple[Sheet, Area]


def check_sums(book: Workbook, report: Report) -> None:
    """Name the text that looks like numbers in the ranges of sums that were written, or whose cells were."""
    edited = [sheet for sheet in book.loaded.values() if sheet.edited]
    written = {(sheet, place) for sheet in edited for place in sheet.edited if _is_figure(book, sheet.get(*place))}
    ranges: dict[tuple[Sheet, bool], list[Area]] = defaultdict(list)
    for sheet in book.sheets_with_formulas() if written else edited:
        series: dict[tuple[int, str, bool], list[tuple[Place, str]]] = defaultdict(list)
        for place, _, formula in sheet.formulas():
            if ((is_new := place in sheet.edited) or written) and _SUMS.search(formula.text):
                series[place[1], _DIGITS.sub("", formula.text), is_new].append((place, formula.text))
        for (_, _, is_new), members in series.items():
            for source, area in _summed_by_series(book, sheet, members):
                ranges[source, is_new].append(area)
    found = {
        f'{label(sheet, address(*place))} "{book.value(cell)}"': None
        for (sheet, is_new), areas in ranges.items()
        for area in stacked(areas)
        for place, cell in sheet.cells(area)
        if (is_new or (sheet, place) in written) and _is_figure(book, cell)
    }
    if found:
        advice = "Set them as numbers if they are to count, and tell the user."
        report.note(f"A sum passes over text that looks like numbers: {some(list(found))}. {advice}")


def _is_figure(book: Workbook, cell: Cell | None) -> bool:
    return bool(cell and cell.kind != "n" and isinstance(text := book.value(cell), str) and _FIGURE.fullmatch(text))


def _summed_by_series(book: Workbook, sheet: Sheet, members: list[tuple[Place, str]]) -> Iterator[Cells]:
    """Yield what a column's formulas read. One filled formula reads all between its first and last inputs."""
    ((top, _), first), ((bottom, _), last) = members[0], members[-1]
    if len(members) == bottom - top + 1 and tokenizer.copied(first, bottom - top, 0) == last:
        ends = zip(_summed(book, sheet, *members[0]), _summed(book, sheet, *members[-1]), strict=False)
        yield from ((source, start._replace(bottom=end.bottom)) for (source, start), (_, end) in ends)
    else:
        yield from (cells for member in members for cells in _summed(book, sheet, *member))


def _summed(book: Workbook, sheet: Sheet, place: Place, text: str) -> Iterator[Cells]:
    try:
        calls = [node for node in parse(text).walk() if node.kind == "call" and node.function in _FIGURES_AT]
    except DocumentError:  # another program's formula, which is not ours to judge
        return
    for call in calls:
        has_one_range = call.function in ("SUMIF", "AVERAGEIF") and len(call.children) == 2
        for argument in call.children[slice(1) if has_one_range else _FIGURES_AT[call.function]]:
            if argument.kind == "reference" and (cells := _cells_of(book, sheet, argument.token, place[0])):
                yield cells


def _cells_of(book: Workbook, sheet: Sheet, token: Token, row: int) -> Cells | None:
    """Return the cells of a range, of a table's part, or of a name for either."""
    if token.kind == "name":
        names = (name.text or "" for name in book.defined_names if name.get("name").lower() == token.text.lower())
        token = found[0] if len(found := tokenizer.tokens(next(names, ""))) == 1 else token
    if token.reference and (name := (token.sheets or [sheet.name])[0]) in book.worksheet_parts():
        return book.sheet(name), token.reference.area
    table = tables.all_tables(book).get(tables.table_name(token)) if token.kind in ("name", "table") else None
    return (book.sheet(table.sheet_name), area) if table and (area := table.resolve(token, row)) else None


def check_drop_downs(book: Workbook, report: Report) -> None:
    """Name the new values that their cell's list does not offer."""
    for sheet in [sheet for sheet in book.loaded.values() if sheet.edited]:
        places = sorted(sheet.edited)
        for rule in sheet.root.iterfind(".//{*}dataValidation[@type='list']"):
            areas, source = (
                attachments.areas_of(rule),
                "".join(rule.xpath("*[local-name()='formula1']//text()")).strip(),
            )
            wrong: dict[tuple[str, ...], list[str]] = defaultdict(list)
            offers: dict[str, dict[str, str]] = {}
            top, left = attachments.first_cell(areas) if areas else (1, 1)
            for row, column in (place for area in areas for place in _within(places, area)):
                if (own := tokenizer.copied(source, row - top, column - left)) not in offers:
                    offers[own] = {choice.casefold(): choice for choice in _choices(book, sheet, own, row)}
                text = value_text(book, sheet.get(row, column))
                if text and offers[own] and text.casefold() not in offers[own]:
                    wrong[tuple(offers[own].values())].append(f'{label(sheet, address(row, column))} "{text}"')
            for choices, cells in wrong.items():
                report.note(f"The drop-down list forbids {some(cells)}. It offers: {some(list(choices), 20)}.")


def _within(places: list[Place], area: Area) -> list[Place]:
    """Return those of the sorted `places` that lie in the area."""
    near = places[bisect.bisect_left(places, area.corner) : bisect.bisect_right(places, (area.bottom, area.right))]
    return [place for place in near if area.holds(*place)]


def _choices(book: Workbook, sheet: Sheet, source: str, row: int) -> list[str]:
    """Return what a list offers, or nothing if a formula works that out."""
    match tokenizer.tokens(source):
        case [Token(kind="string", text=text)]:
            return [choice.strip() for choice in text[1:-1].replace('""', '"').split(",")]
        case [token] if cells := _cells_of(book, sheet, token, row):
            return [value_text(book, cell) for _, cell in cells[0].cells(cells[1]) if not cell.blank]
        case [Token(function="INDIRECT"), _, argument, _]:  # a list that depends on another cell, or a table's column
            if argument.reference and (cells := _cells_of(book, sheet, argument, row)):
                return _choices(book, sheet, value_text(book, cells[0].get(*cells[1].corner)).partition("(")[0], row)
            return _choices(book, sheet, argument.text.strip('"'), row) if argument.kind == "string" else []
    return []
