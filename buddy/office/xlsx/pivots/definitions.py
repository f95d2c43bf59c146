"""A workbook's pivot tables, as their definitions describe them."""

from dataclasses import dataclass
from functools import cached_property

from buddy.office.ooxml.package import RELATION_ID, Element, Relation, discard
from buddy.office.xlsx.references import Area, Place
from buddy.office.xlsx.workbook import Workbook

VALUES = -2
"""The number of the field that stands on an axis for the table's values, when it has several."""
ORDER = """
    location pivotFields rowFields rowItems colFields colItems pageFields dataFields formats conditionalFormats
    chartFormats pivotHierarchies pivotTableStyleInfo filters rowHierarchiesUsage colHierarchiesUsage extLst
"""


class Unworkable(Exception):
    """Only Excel can work this pivot table out. The message says what it has that we lack."""


def flag(element: Element, name: str, default: bool = False) -> bool:
    return element.get(name) in ("1", "true") if name in element.attrib else default


@dataclass
class Pivot:
    sheet_name: str
    relation: Relation
    root: Element
    cache_part: str

    @property
    def name(self) -> str:
        return str(self.root.get("name"))

    @property
    def location(self) -> Element:
        return self.root.find("{*}location")

    @property
    def area(self) -> Area:
        """Its cells, without the filters above it."""
        return Area.parse(self.location.get("ref"))

    @cached_property
    def fields(self) -> list[Element]:
        return list(self.root.iterfind("{*}pivotFields/*"))

    @cached_property
    def values(self) -> list[Element]:
        return list(self.root.iterfind("{*}dataFields/*"))

    @cached_property
    def pages(self) -> list[Element]:
        return list(self.root.iterfind("{*}pageFields/*"))

    @cached_property
    def axes(self) -> tuple[list[int], list[int]]:
        """The numbers of the fields on the rows, and on the columns."""
        rows, columns = ([int(one.get("x")) for one in self.root.iterfind(f"{{*}}{a}Fields/*")] for a in ("row", "col"))
        return rows, columns

    def items(self, field: int) -> list[Element]:
        """Return a field's items in their order. After them come entries for its subtotals."""
        return list(self.fields[field].iterfind("{*}items/*"))

    def choice_cells(self) -> list[Place]:
        """Return where each filter shows its choice. Its label is on the left, and an empty row lies under them all."""
        area, count = self.area, len(self.pages)
        down, across = (int(self.location.get(name, 0)) for name in ("rowPageCount", "colPageCount"))
        down, across = down or count, across or 1
        by_rows = flag(self.root, "pageOverThenDown")
        steps = (divmod(number, across) if by_rows else divmod(number, down)[::-1] for number in range(count))
        places = [(area.top - 1 - down + row, area.left + 1 + 3 * column) for row, column in steps]
        return [place for place in places if place[0] > 0]

    def places(self) -> list[Place]:
        """Return all of its cells, with those of its filters."""
        above = [(row, column - step) for row, column in self.choice_cells() for step in (1, 0)]
        return [*above, *self.area.places()]


def all_pivots(book: Workbook) -> list[Pivot]:
    package = book.package
    return [
        Pivot(name, relation, package.xml(relation.part), cache)
        for name, part in (book.worksheet_parts().items() if book.pivot_caches else ())
        for relation in package.relations(part)
        if relation.kind == "pivotTable"
        for cache in package.related(relation.part, "pivotCacheDefinition")
    ]


def drop_unused_caches(book: Workbook) -> None:
    """Remove the caches whose pivot tables have all gone."""
    used = {pivot.cache_part for pivot in all_pivots(book)}
    for relation in book.package.relations(book.part):
        if relation.kind == "pivotCacheDefinition" and relation.part not in used:
            for entry in book.root.findall(f"{{*}}pivotCaches/*[@{RELATION_ID}='{relation.id}']"):
                discard(entry)
                book.package.unrelate(relation)
    book.pivot_caches = book.package.related(book.part, "pivotCacheDefinition")


def slicers_of(book: Workbook, pivots: list[Pivot]) -> list[Element]:
    """Return the caches of the slicers and timelines that control any of these pivot tables."""
    ids = {entry.get("name"): entry.get("sheetId") for entry in book.entries}
    wanted = {(ids[pivot.sheet_name], pivot.name) for pivot in pivots}
    return [
        slicer
        for slicer in map(book.package.xml, book.package.related(book.part, "slicerCache", "timelineCache"))
        if any((one.get("tabId"), one.get("name")) in wanted for one in slicer.iter("{*}pivotTable"))
    ]
