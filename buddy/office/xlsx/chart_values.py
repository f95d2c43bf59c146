"""A chart stores a copy of its cells' values, which previews and other programs draw. This keeps it up to date."""

from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, add_child, local_name
from buddy.office.xlsx import reference_sites
from buddy.office.xlsx.cells import number_text
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_MOST_POINTS = 100_000


def refresh(book: Workbook, *, also_missing: bool = False) -> None:
    """Copy the cells that have changed. `also_missing` adds the copies that a chart was saved without."""
    sheets = {sheet.name.lower(): sheet for sheet in book.loaded.values()}
    for owner in book.package.related(book.part, "worksheet", "chartsheet"):
        for part in reference_sites.chart_parts(book, owner):
            for source in book.package.xml(part).iter("{*}numRef", "{*}strRef", "{*}multiLvlStrRef"):
                ranges = _ranges(source, sheets)
                is_missing = also_missing and source.find(".//{*}pt") is None
                if is_missing or part in book.new_charts or any(_has_changed(*cells) for cells in ranges):
                    _store(book, source, ranges)


def store_names(book: Workbook, chart: Element) -> None:
    """Copy in the names of the series that have none yet. Not every program that writes a chart does so."""
    for source in chart.iterfind(".//{*}ser/{*}tx/{*}strRef"):
        if source.find("{*}strCache") is None:
            _store(book, source, _ranges(source, {sheet.name.lower(): sheet for sheet in book.sheets()}))


def _ranges(source: Element, sheets: dict[str, Sheet]) -> list[tuple[Sheet, Area]]:
    return [
        (sheets[token.sheets[0].lower()], token.reference.area)
        for token in tokenizer.tokens(source.findtext("{*}f") or "")
        if token.reference and token.sheets and token.sheets[0].lower() in sheets
    ]


def _has_changed(sheet: Sheet, area: Area) -> bool:
    return sheet.rearranged or any(area.holds(*place) for place in sheet.edited)


def _store(book: Workbook, source: Element, ranges: list[tuple[Sheet, Area]]) -> None:
    kind, code = local_name(source).removesuffix("Ref"), source.findtext("{*}numCache/{*}formatCode")
    for old in source.findall(f"{{*}}{kind}Cache"):
        source.remove(old)
    if kind == "multiLvlStr" or not 0 < sum(area.size for _, area in ranges) <= _MOST_POINTS:
        return  # without a copy, the chart is drawn from the cells
    cells = [sheet.get(*place) for sheet, area in ranges for place in area.places()]
    cache = add_child(source, f"{kind}Cache", f"{kind}Cache extLst")
    if kind == "num":
        add_child(cache, "formatCode").text = code or book.styles.number_format(cells[0].style if cells[0] else 0)
    add_child(cache, "ptCount", val=len(cells))
    for index, cell in enumerate(cells):
        value = book.value(cell)
        text = (
            storable(value_text(book, cell))
            if kind == "str"
            else number_text(value)
            if isinstance(value, float)
            else ""
        )
        if text:
            add_child(add_child(cache, "pt", idx=index), "v").text = text
