"""Every place in a workbook that holds a formula or a reference: cells, names, rules, tables, charts and controls."""

import functools
import html
import re
from collections.abc import Callable
from typing import NamedTuple

from lxml import etree

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import RELATION_ID, Element
from buddy.office.xlsx.cells import escape
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import Place, address
from buddy.office.xlsx.report import Report, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_NEED_THEIR_CELLS = ("cell", "chart", "pivot table")
_IN_SHEET = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f")
_ATTRIBUTES = (
    *("fmlaLink", "fmlaRange", "fmlaGroup", "fmlaTxbx", "linkedCell", "listFillRange"),
    *("textlink", "macro", "link"),
)
_WITH_ATTRIBUTES = etree.XPath(f"descendant-or-self::*[{' or '.join(f'@{name}' for name in _ATTRIBUTES)}]")
_IN_VML = re.compile(r"(<\w+:Fmla(?:Macro|Link|Range|Group|Txbx|Pict)>)([^<]+)")


class Site(NamedTuple):
    kind: str
    """cell, name, rule, link, table, chart, pivot table or control."""
    name: str
    sheet: Sheet | None
    """Where it is, which is what a reference without a sheet means."""
    place: Place | None = None
    text: str = ""

    def __str__(self) -> str:
        if self.sheet and self.place:
            return f"{tokenizer.sheet_prefix(self.sheet.name)}{address(*self.place)} (={self.text[:80]})"
        return f"the {self.kind} {self.name}".strip() + (f" on {self.sheet.name}" if self.sheet else "")

    def means(self, token: Token, sheet: Sheet) -> bool:
        """Tell whether a reference here is to that sheet, and no other."""
        return [name.lower() for name in token.sheets] == [sheet.name.lower()] if token.prefix else self.sheet is sheet

    def now(self) -> "Site":
        """Return it with the formula that its cell has now."""
        cell = self.sheet.get(*self.place) if self.sheet and self.place else None
        return self._replace(text=cell.formula.text) if cell and cell.formula else self

    def mark_stale(self) -> None:
        """Have a cell's formula calculated again."""
        if self.sheet and self.place and (cell := self.sheet.get(*self.place)) and cell.formula:
            cell.formula.stale = True


Change = Callable[[Site, Token], Token]


def rewrite_all(
    book: Workbook, change: Change, only: Sheet | None = None, *, mentioning: str = "", external: bool = False
) -> None:
    """Pass every token of every formula through `change`, those of defined names first.

    With `only`, just the formulas that belong to one sheet. Cells whose formula lacks the text `mentioning` are passed
    over, and so are references to other files, unless `external`."""

    def visit(site: Site, token: Token) -> Token:
        return token if not external and token.external else change(site, token)

    scope = str(book.names.index(only.name)) if only else ""
    for name in book.defined_names:
        if not only or name.get("localSheetId") == scope:
            _in_text(name, Site("name", name.get("name"), None), visit)
    for sheet in [only] if only else book.sheets():
        _in_cells(sheet, visit, mentioning.lower())
        _around_cells(book, sheet, visit)
    if not only:
        for part in book.chart_sheets:
            _in_drawings(book, part, None, visit)
        _in_pivot_sources(book, visit)


def _changed(text: str, site: Site, change: Change) -> str:
    return tokenizer.rewritten(text, functools.partial(change, site))


def _in_text(element: Element, site: Site, change: Change) -> None:
    if element.text:
        element.text = _changed(element.text, site, change)


def _in_attribute(element: Element, name: str, site: Site, change: Change) -> None:
    if text := element.get(name):
        element.set(name, _changed(text, site, change))


def _in_cells(sheet: Sheet, change: Change, mentioning: str) -> None:
    for place, _, formula in sheet.formulas():
        if mentioning not in formula.text.lower():
            continue
        text = _changed(formula.text, Site("cell", "", sheet, place, formula.text), change)
        if text != formula.text:
            formula.text, sheet.modified = text, True


def _around_cells(book: Workbook, sheet: Sheet, change: Change) -> None:
    package, rule = book.package, Site("rule", "for validation or formatting", sheet)
    for element in sheet.root.iter(*_IN_SHEET):
        _in_text(element, rule, change)
    for element in sheet.root.iter("{*}cfvo"):
        _in_attribute(element, "val", rule, change)
    for element in sheet.root.iter("{*}hyperlink"):
        if RELATION_ID not in element.attrib:  # otherwise it is a place in another file
            old = element.get("location")
            _in_attribute(element, "location", Site("link", f"in {element.get('ref')}", sheet), change)
            if element.get("location") != old:
                element.attrib.pop("display", None)  # it is often the old location, and the cell has the text
    relations = package.relations(sheet.part)

    def related(*kinds: str) -> list[str]:
        return [relation.part for relation in relations if relation.kind in kinds]

    for part in related("table"):
        table = package.xml(part)
        for element in table.iter("{*}calculatedColumnFormula", "{*}totalsRowFormula"):
            _in_text(element, Site("table", table.get("displayName"), sheet), change)
    control = Site("control", "", sheet)
    for root in [sheet.root, *map(package.xml, related("ctrlProp", "drawing"))]:
        for element in _WITH_ATTRIBUTES(root):
            for name in _ATTRIBUTES:
                _in_attribute(element, name, control, change)
    for part in related("vmlDrawing"):  # it is often not well-formed, so it is not parsed
        text = package.parts[part].decode(errors="surrogateescape")
        text = _IN_VML.sub(lambda found: found[1] + escape(_changed(html.unescape(found[2]), control, change)), text)
        package.parts[part] = text.encode(errors="surrogateescape")
    if relations:
        _in_drawings(book, sheet.part, sheet, change)


def chart_parts(book: Workbook, owner: str) -> list[str]:
    drawings = book.package.related(owner, "drawing")
    return [part for drawing in drawings for part in book.package.related(drawing, "chart", "chartEx")]


def _in_drawings(book: Workbook, owner: str, sheet: Sheet | None, change: Change) -> None:
    for part in chart_parts(book, owner):
        for element in book.package.xml(part).iter("{*}f", "{*}sqref"):
            _in_text(element, Site("chart", "", sheet), change)


def sources_of(cache: Element) -> list[Element]:
    """Return the elements that say which cells of this workbook a pivot cache reads."""
    return [source for source in cache.iter("{*}worksheetSource", "{*}rangeSet") if RELATION_ID not in source.attrib]


def pivot_sources(book: Workbook) -> list[Element]:
    return [source for part in book.pivot_caches for source in sources_of(book.package.xml(part))]


def _in_pivot_sources(book: Workbook, change: Change) -> None:
    for source in pivot_sources(book):
        site = Site("pivot table", "", None)
        if source.get("sheet") and source.get("ref"):
            token = change(site, tokenizer.tokens(tokenizer.sheet_prefix(source.get("sheet")) + source.get("ref"))[0])
            source.attrib.update({"sheet": token.sheets[0], "ref": token.text})
        else:
            _in_attribute(source, "name", site, change)


def mark_readers_stale(book: Workbook, name: str) -> None:
    """Have the formulas that use a defined name calculated again, also where they use it through other names."""
    names, fresh = set[str](), {name.lower()}
    while fresh:
        names |= fresh
        fresh = {one.get("name").lower() for one in book.defined_names if _uses(one.text or "", fresh)} - names
    for sheet in book.sheets_with_formulas():
        for _, _, formula in sheet.formulas():
            formula.stale |= _uses(formula.text, names)


def _uses(formula: str, names: set[str]) -> bool:
    return any(map(formula.lower().__contains__, names))


def listed(sites: list[Site]) -> str:
    return some(list(dict.fromkeys(map(str, sites))))


def refuse_broken(book: Workbook, broken: list[Site], lost: str, report: Report) -> None:
    """Raise an error if a reference that became #REF! would spoil a result. Report the others."""
    names = {site.name.lower() for site in broken if site.kind == "name"}
    dependents = [site for site in broken if site.kind in _NEED_THEIR_CELLS]

    def find_users(site: Site, token: Token) -> Token:
        if token.kind == "name" and token.text.lower() in names and site.kind in (*_NEED_THEIR_CELLS, "name"):
            dependents.append(site)
        return token

    if names:
        rewrite_all(book, find_users)
    if dependents:
        raise DocumentError(f"This would break {listed(dependents)}, which uses {lost}. Change or clear that first.")
    if others := [site for site in broken if not site.name.startswith("_xlnm.")]:
        report.note(f"As in Excel, {listed(others)} now refers to #REF!.")
